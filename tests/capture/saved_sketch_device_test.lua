-- A capture that is cloned, or saved as a sketch and run, gives the bytes of the original launches.
local Capture = require "kiln.capture"
local Sandbox = require "support.sandbox"
local SavedSketch = require "kiln.capture.saved_sketch"
local expect = require "support.expect"
local kiln = require "kiln"
local literals = require "kiln.capture.lua_literals"
local luaunit = require "luaunit"
local stream = require "kiln.cl.stream"

local suite = {}

local equal = luaunit.assertEquals

local function preview(action, take)
   local _ <close> = stream.preview(function(record)
      take(Capture.of(record))
   end)
   action()
end

local function contents(capture)
   local list = {}
   for i, memory in ipairs(capture.memories) do
      list[i] = memory:bytes()
   end
   return list
end

-- Saves and clones the one launch of `action`, and compares the memory after each has run.
-- `between` runs before the saved sketch does.
local function round_trip(action, between)
   local box, original, clone, saved, replayed = Sandbox.new()
   preview(action, function(capture)
      original, clone, saved = capture, capture:clone(), SavedSketch.write(capture, box.folder)
   end)
   local outputs = contents(original)
   luaunit.assertNotEquals(contents(clone), outputs)
   clone:run()
   equal(contents(clone), outputs)
   clone:close()
   equal(contents(original), outputs)

   if between then
      between()
   end
   preview(assert(loadfile(saved.script)), function(capture)
      replayed = capture
   end)
   for i, argument in ipairs(original.launches[1].arguments) do
      if tostring(argument):find "^buffer" or tostring(argument):find "^image" then
         equal(replayed.launches[1].arguments[i]:bytes(), argument:bytes(), "argument " .. i)
      end
   end
   return box:read "main.lua", box, saved
end

function suite.test_every_kind_of_argument_and_a_source_whose_files_are_gone()
   local own = Sandbox.new {
      ["inc/gain.h"] = "#pragma once\ntypedef struct { char on; float2 by; } Gain;",
      ["inc/one.h"] = "#define ONE 1",
      ["a.cl"] = [[
#include <gain.h>
#include <gain.h>
#include <kiln/debug.h>
#include NUMBERS
kernel void mix_in(global float *out, global const float *tail, global const float *none, Gain gain,
                   read_only image2d_t picture, sampler_t edge, local float *scratch) {
    int i = get_global_id(0);
    scratch[get_local_id(0)] = tail[i] * gain.by.y + (none ? ONE : TWICE(OFFSET));
    out[i] += scratch[get_local_id(0)] + read_imagef(picture, edge, (int2)(9, 0)).x;
}]],
   }
   local program = kiln.program(own:path "a.cl", {
      defines = { OFFSET = 50, NUMBERS = '"one.h"', ["TWICE(x)"] = "(2 * (x))" },
      include = own:path "inc",
      options = "-cl-mad-enable",
   })
   local whole, picture = kiln.buffer("float", 512), kiln.image("rgba32f", 2, 1)
   whole:write({ 1, 2, 3, 4, 5, 6 }, 256)
   picture:set(1, 0, { 0.5, 0, 0, 0 })
   local script, box, saved = round_trip(function()
      program.mix_in(
         { 4, group = 2, offset = 2 },
         whole:slice(0, 6),
         whole:slice(256, 6),
         kiln.null,
         { on = 1, by = { 0, 10 } },
         picture,
         kiln.sampler {},
         kiln.local_array(2)
      )
   end, function()
      assert(os.remove(own:path "inc/gain.h") and os.remove(own:path "inc/one.h"))
   end)
   kiln.expect(whole:slice(0, 6), { 0, 0, 130.5, 140.5, 150.5, 160.5 })
   expect.contains(
      script,
      "OFFSET = 50",
      'options = "-cl-mad-enable"',
      "   { 4, group = { 2 }, offset = { 2 } },\n",
      "   tail = memory.out:slice(256, 6),\n",
      "   gain = { by = { 0, 10 }, on = 1 },\n"
   )
   expect.contains(box:read "a.cl", '#include "gain.h"', "#include <kiln/debug.h>")
   equal(box:kiln { "run", "main.lua" }, { status = 0, stdout = "", stderr = "" })

   local place = saved:locate(box:path "gain.h", 3, 9)
   equal({ place.path, place.line, place.column }, { own:path "inc/gain.h", 2, 9 })
   luaunit.assertNil(saved:locate(own:path "a.cl", 1, 1))
end

function suite.test_aliases_structs_and_padding_keep_every_byte()
   local program = kiln.compile [[
typedef struct { char tag; float3 at; } Body;
typedef union { float real; uint bits; } Word;
kernel void mix_up(global Body *bodies, global const uint *words, global float3 *points,
                   global float3 *same, global const void *any, global int *empty, Word word, long3 far) {
    bodies[1].at = points[1] + words[0] + words[7];
    points[0].x = 5;
    same[2].y = same[0].x + ((global const uchar *)any)[2] + word.bits % 7 + far.x % 1000 + far.z;
}]]
   local noise = ("\1\2\3\4\5\6\7\8"):rep(16)
   local bodies = kiln.buffer(kiln.type(program, "Body"), noise, 2, 2)
   local points, large = kiln.buffer("float3", noise), kiln.buffer("uchar", noise:rep(64))
   local script, box = round_trip(function()
      program.mix_up {
         1,
         bodies = bodies,
         words = bodies:as "uint",
         points = points,
         same = points,
         any = large:slice(3, 5),
         empty = kiln.buffer("int", 0),
         word = { bits = 0x7F800001 },
         far = { math.mininteger, 0, true },
      }
   end)
   expect.contains(script, '{ type = kiln.type(program, "Body") }', "same = memory.points,")
   equal(kiln.load(box:path "any.npy"):read(), { 4, 5, 6, 7, 8 })
end

function suite.test_every_kind_of_image()
   for kind, made in pairs {
      image1d_t = { "r32f", 3 },
      image1d_buffer_t = { "rgba8", 3, { buffer = true } },
      image1d_array_t = { "r32f", 3, { layers = 2 } },
      image2d_array_t = { "rgba8", 3, 2, { layers = 2 } },
      image3d_t = { "rgba32f", 3, 2, 2 },
   } do
      local has_kind, picture = pcall(kiln.image, table.unpack(made))
      if has_kind then
         local at = kind:find "^image1d_a" and "(int2)(1)" or kind:find "1d" and "1" or "(int4)(1)"
         local code =
            "kernel void f(read_only %s in, global float4 *out) { *out = read_imagef(in, %s); }"
         picture:write(("\1\2\3\63"):rep(#picture * picture.type.size // 4))
         round_trip(function()
            kiln.compile(code:format(kind, at)).f(1, picture, kiln.buffer("float4", 1))
         end)
      end
   end
end

function suite.test_several_launches_share_their_memory()
   local code = "kernel void f(global int *x) { *x = *x * 10 + N; }"
   local x, launches, box = kiln.buffer("int", { 7 }), {}, Sandbox.new()
   preview(function()
      kiln.compile(code, { defines = { N = 1 } }).f(1, x)
      kiln.compile(code, { defines = { N = 2 } }).f(1, x)
   end, function(capture)
      table.insert(launches, capture.launches[1])
   end)
   local clone <close> = Capture.new(launches):clone()
   local saved = SavedSketch.write(clone, box.folder)
   clone:run()
   equal(
      { x:get(0), clone.memories[1]:get(0), dofile(saved.script).x:get(0) },
      { 712, 71212, 71212 }
   )
end

function suite.test_names_and_text_stay_text()
   local name = '"]] os.exit(9) --\n\\é.cl'
   local own = Sandbox.new {
      [name] = [[
typedef struct { int end, nil; } Pair;
kernel void repeat(global int *end, global int *End, global int *memory, Pair then) {
    *end = sizeof(WORDS) + then.end + *End + *memory;
}]],
   }
   local program =
      kiln.program(own:path(name), { defines = { WORDS = [["\"]=] os.exit(9) --é"]] } })
   round_trip(function()
      local x, y, z = kiln.buffer("int", 1), kiln.buffer("int", { 1 }), kiln.buffer("int", { 2 })
      program["repeat"](1, x, y, z, { ["end"] = 3, ["nil"] = 4 })
   end)
end

function suite.test_a_check_of_the_saved_sketch_names_the_users_files()
   luaunit.skipIf(expect.driver ~= "pocl", "once is enough")
   local own = Sandbox.new {
      ["lib/my peek.h"] = "#pragma once\n\nint peek(global int *p) { return p[1]; }",
      ["a.cl"] = '#include "lib/my peek.h"\nkernel void f(global int *x) { *x = (peek(x) & 0) + N; }'
         .. "kernel void unused() {}",
   }
   local program = kiln.program(own:path "a.cl", { defines = { N = 1 } })
   local saved
   do
      local _ <close> = stream.measure() -- Without checks.
      saved = select(
         3,
         round_trip(function()
            program.f(1, kiln.buffer("int", 2):slice(0, 1))
         end)
      )
   end
   local check <close> = require("kiln.features.check").start {
      words = { saved.script },
      is_one_launch = true,
      take_line = error,
   }
   while not check.status do
      check:poll()
      require("kiln.native").system.sleep(0.01)
   end
   equal({ check.status, check.notes, #check.findings }, { 0, {}, 1 })
   local findings = require "kiln.features.sanitizer.findings"
   findings.relocate(check.findings[1], saved, own:path "a.cl")
   expect.contains(
      findings.format(check.findings[1]),
      own:path "lib/my peek.h:3:34: error: f() read x[1], but x has 1 int\n"
   )
end

function suite.test_numbers_keep_their_bits()
   local nan = string.unpack("<d", "\1\2\3\4\5\6\xF8\x7F")
   for _, number in ipairs {
      nan,
      -nan,
      1 / 0,
      -1 / 0,
      -0.0,
      0.1,
      5e-324,
      2.0 ^ 63,
      -2.0 ^ 63,
      1 << 63,
   } do
      local read = load("return " .. literals.value(number))()
      equal({ math.type(read), ("d"):pack(read) }, { math.type(number), ("d"):pack(number) })
   end
end

function suite.test_only_shared_virtual_memory_with_pointers_is_refused()
   local has_svm, data = pcall(kiln.svm, "int", { 7, 8, 9 })
   luaunit.skipIf(not has_svm, "the device has no shared virtual memory")
   local program = kiln.compile [[
typedef struct { int pad; ulong at; } Link;
kernel void add(global int *to, global const int *from, Link link) { *to += from[1]; }]]
   round_trip(function()
      program.add(1, data, kiln.buffer("int", { 1, 2 }), { pad = 0, at = 5 })
   end)
   for name, action in pairs {
      link = function()
         program.add(1, data, data, { pad = 0, at = data.address + 4 })
      end,
      from = function()
         program.add(1, data, kiln.buffer("long", { data.address }):as "int", { pad = 0, at = 0 })
      end,
   } do
      local _, message = pcall(round_trip, action)
      expect.contains(message, ("'%s' of add() holds a pointer into shared virtual"):format(name))
   end
end

return suite
