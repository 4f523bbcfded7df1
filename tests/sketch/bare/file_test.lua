-- `@file` in a bare kernel.
local SketchRunner = require "support.sketch_runner"
local expect = require "support.expect"
local luaunit = require "luaunit"
local native = require "kiln.native"

local suite = {}

local PASS = [[
kernel void f(global float4 *out, sampler_t s,
              read_only image2d_t cat, // @file mon chat é.png
              constant float *gains)   // @file ../gains.csv
{
   if (get_global_id(0) + get_global_id(1) == 0)
      out[0] = read_imagef(cat, s, (int2)(1, 0)) * gains[1];
}]]

local function png(second_pixel)
   return native.picture.encode_png("\0\0\0\255" .. second_pixel, 2, 1, 4)
end

local function start()
   return SketchRunner.new("k.cl", {
      ["k.cl"] = '#include "lib/pass.h"',
      ["lib/pass.h"] = PASS,
      ["lib/mon chat é.png"] = png "\255\0\51\255",
      ["gains.csv"] = "1\n10\n",
   })
end

function suite.test_files_are_found_beside_the_comment_and_read_when_they_change()
   local runner = start():load():step()
   luaunit.assertAlmostEquals(runner:kept("out"):get(0), { 10, 0, 2, 10 }, 1e-5)
   local cat = runner:kept "cat"
   luaunit.assertIs(runner:load():step({ width = 5 }):kept "cat", cat)
   os.remove(runner.box:path "lib/mon chat é.png")
   expect.contains(runner:try_load(), "lib/pass.h:2:43: error: ", "mon chat é.png", "No such file")
   runner.box:write("lib/mon chat é.png", png "\0\255\0\0")
   luaunit.assertAlmostEquals(runner:load():step():kept("out"):get(0), { 0, 10, 0, 0 }, 1e-5)
end

function suite.test_a_file_of_the_wrong_kind()
   local runner = start()
   runner.box:write("lib/pass.h", (PASS:gsub("mon chat é.png", "../gains.csv")))
   expect.contains(runner:try_load(), "pass.h:2:43: error: ", "is not a picture", "global pointer")
end

function suite.test_a_picture_as_integers_and_as_a_buffer()
   local runner = SketchRunner.new("k.cl", { ["a.png"] = png "\1\2\3\4" }):load [[
      kernel void f(global float4 *out, sampler_t s, read_only image2d_t a, // @file a.png
                    global const uchar4 *b)                                 // @file a.png
      { out[0] = convert_float4(read_imageui(a, s, (int2)(1, 0))) + 10 * convert_float4(b[1]); }]]
   luaunit.assertEquals(
      runner:step({ width = 1, height = 1 }):kept("out"):get(0),
      { 11, 22, 33, 44 }
   )
end

local TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 2 0\nvn 0 0 1\nf 1//1 2//1 3//1\n"

function suite.test_a_mesh_gives_the_range_and_its_parts_by_name_and_follows_its_control()
   local code = [[
      kernel void f(global const float4 *model, // @file a.obj
                    global const float4 *normals, global float4 *positions) {
         positions[get_global_id(0)] += normals[get_global_id(0)] * model[get_global_id(0)].y;
      }]]
   local runner = SketchRunner.new(
      "k.cl",
      { ["a.obj"] = TRIANGLE, ["b.obj"] = TRIANGLE:gsub("0 2 0", "0 5 0") }
   )
   luaunit.assertEquals(
      runner:load(code):step():step():kept("positions"):read(),
      { { 0, 0, 0, 1 }, { 1, 0, 0, 1 }, { 0, 2, 4, 1 } }
   )
   runner:param("model").value = "b.obj"
   luaunit.assertEquals(runner:load():step():kept("positions"):get(2), { 0, 5, 5, 1 })
   local wrong = code:gsub("float4 %*model", "float2 *model")
   expect.contains(
      runner:try_load(wrong),
      "k.cl:1:",
      "'model' gets the mesh's positions; declare it as global float4*"
   )
end

function suite.test_a_mesh_gets_smooth_normals_if_it_has_none_or_only_those_of_facets()
   local facet =
      "facet normal %s\nouter loop\nvertex 0 0 0\nvertex %s\nvertex %s\nendloop\nendfacet\n"
   local runner = SketchRunner.new("k.cl", {
      ["a.obj"] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 3 4\n",
      ["a.stl"] = "solid\n"
         .. facet:format("0 0 1", "1 0 0", "0 1 0")
         .. facet:format("1 0 0", "0 1 0", "0 0 1")
         .. "endsolid\n",
   })
   for _, name in ipairs { "a.obj", "a.stl" } do
      runner:load(([[
         kernel void f(global const float4 *model, /* @file %s */ global const float4 *normals,
                       global float4 *positions) { positions[get_global_id(0)] = normals[get_global_id(0)]; }
         ]]):format(name))
      local normals = runner:step():kept "positions"
      luaunit.assertEquals(#normals, 4, name)
      luaunit.assertAlmostEquals(normals:get(0), { 0.5 ^ 0.5, 0, 0.5 ^ 0.5, 0 }, 1e-5, name)
   end
end

return suite
