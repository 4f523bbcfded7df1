-- Points, lines, meshes and volumes, by the pixels that they draw.
local SketchRunner = require "support.sketch_runner"
local colormaps = require "kiln.sketch.colormaps"
local kiln = require "kiln"
local luaunit = require "luaunit"
local scene_view = require "kiln.features.scene.view"

local suite = {}

local SIZE, NAN = 64, 0 / 0
local BLACK, RED, GREEN, BLUE, WHITE = "000000", "ff0000", "00ff00", "0000ff", "ffffff"

local function hex(r, g, b)
   return ("%02x%02x%02x"):format(r, g, b)
end

local function level_color(name, level)
   return hex(string.pack("<I4", colormaps.colors(name)[level + 1]):byte(1, 3))
end

-- With a field of view of 90 degrees from z = 1, the plane z = 0 spans -1 to 1.
local function look(runner)
   local bytes, shot = scene_view.pixels(runner.sketch.views.list[1], SIZE, SIZE), {}
   function shot.rgb(x, y)
      local at = 4 * (math.floor((1 - y) * SIZE / 2) * SIZE + math.floor((x + 1) * SIZE / 2))
      return bytes:byte(at + 1, at + 3)
   end
   function shot.at(x, y)
      return hex(shot.rgb(x, y))
   end
   function shot.count(color)
      local count = 0
      for at = 1, #bytes, 4 do
         count = count + (hex(bytes:byte(at, at + 2)) == color and 1 or 0)
      end
      return count
   end
   return shot
end

local runner

-- Runs `action` as a frame of a new sketch. Returns its picture, or nil and the report.
local function try(action, is_fitted)
   runner = SketchRunner.new("main.lua", {}, { paints = true })
   runner.sketch.frame_function = function()
      kiln.camera(not is_fitted and { position = { 0, 0, 1 }, fov = 90 } or nil)
      action()
   end
   local report = runner:try_step()
   return not report and look(runner) or nil, report
end

local function draw(shape, memory, options)
   return assert(try(function()
      kiln[shape](memory, options)
   end))
end

local function refusal(shape, memory, options)
   return select(
      2,
      try(function()
         kiln[shape](memory, options)
      end)
   )
end

local function positions(list, ...)
   return kiln.buffer("float3", list, ...)
end

local PAIR = { { -0.5, 0.5, 0 }, { 0.5, -0.5, 0 } }
local SQUARE = { { -0.5, 0.5, 0 }, { 0.5, 0.5, 0 }, { -0.5, -0.5, 0 }, { 0.5, -0.5, 0 } }

function suite.test_points_have_their_places_colors_and_sizes()
   local shot = draw("points", positions(PAIR), {
      color = kiln.buffer("uchar4", { { 255, 0, 0, 255 }, { 0, 255, 0, 255 } }),
      size = kiln.buffer("short", { 20, 10 }),
   })
   luaunit.assertEquals(
      { shot.at(-0.5, 0.5), shot.at(0.5, -0.5), shot.at(0, 0) },
      { RED, GREEN, BLACK }
   )
   luaunit.assertAlmostEquals(shot.count(RED), math.pi * 100, 12)
   luaunit.assertAlmostEquals(shot.count(GREEN), math.pi * 25, 6)
   shot = draw("points", positions { { 0, 0, -1 } }, { radius = 0.5, lit = false })
   luaunit.assertAlmostEquals(shot.count(WHITE), math.pi * 64, 12)
end

function suite.test_fields_slices_and_rows_can_be_positions()
   local program =
      kiln.compile "typedef struct { int id; float mass; float3 place; } Body; kernel void f(global Body *b) {}"
   local bodies = kiln.buffer(kiln.type(program, "Body"), {
      { id = 0, mass = 99, place = { 0, 0, 0 } },
      { id = 1, mass = 2, place = PAIR[1] },
      { id = 2, mass = 7, place = PAIR[2] },
   })
   local shot = draw("points", bodies:slice(1, 2), { field = "place", color = "mass", size = 6 })
   luaunit.assertEquals(
      { shot.at(-0.5, 0.5), shot.at(0.5, -0.5), shot.at(0, 0) },
      { level_color("viridis", 0), level_color("viridis", 255), BLACK }
   )
   luaunit.assertStrContains(refusal("points", bodies, { field = "plaec" }), "did you mean 'place'")
   shot = draw(
      "points",
      kiln.buffer("float", { -0.5, 0.5, 0, 0.5, -0.5, 0 }, 3, 2),
      { size = 6, count = 1 }
   )
   luaunit.assertEquals({ shot.at(-0.5, 0.5), shot.at(0.5, -0.5) }, { WHITE, BLACK })
end

function suite.test_solid_points_hide_and_additive_points_add()
   local line = positions { { 0, 0, 0 }, { 0, 0, -1 } }
   local colors = kiln.buffer("float3", { { 1, 0, 0 }, { 0, 1, 0 } })
   luaunit.assertEquals(draw("points", line, { color = colors, size = 9 }).at(0, 0), RED)
   local shot = draw("points", line, { color = colors, size = 40, blend = "add" })
   local red, green = shot.rgb(0, 0)
   luaunit.assertTrue(red > 245 and green == red and shot.rgb(0.4, 0) < 80)
   -- Each is too faint for 8 bits.
   local faint = { size = 9, blend = "add", soft = false, opacity = 1 / 1024 }
   luaunit.assertAlmostEquals(draw("points", kiln.buffer("float4", 256), faint).rgb(0, 0), 64, 3)
end

function suite.test_lines_join_pairs_strips_and_indices()
   local function sides(options)
      options.width = 4
      local shot = draw("lines", positions(SQUARE), options)
      return { shot.at(0, 0.5), shot.at(0, 0), shot.at(0, -0.5), shot.at(-0.5, 0) }
   end
   luaunit.assertEquals(sides {}, { WHITE, BLACK, WHITE, BLACK })
   luaunit.assertEquals(sides { strip = true }, { WHITE, WHITE, WHITE, BLACK })
   luaunit.assertEquals(
      sides { indices = kiln.buffer("int2", { { 0, 2 }, { -1, 1 } }) },
      { BLACK, BLACK, BLACK, WHITE }
   )
end

function suite.test_lists_grids_and_indices_make_the_same_lit_square()
   local grid = draw("mesh", positions(SQUARE, 2, 2), { color = "#ff0000", lit = false })
   luaunit.assertEquals({ grid.count(RED), grid.count(BLACK) }, { 32 * 32, 64 * 64 - 32 * 32 })
   local order, list = { 0, 2, 1, 1, 2, 3 }, {}
   for i, index in ipairs(order) do
      list[i] = SQUARE[index + 1]
   end
   local facing, tilted = kiln.buffer("float3", 4), kiln.buffer("float3", 4)
   facing:fill { 0, 0, 1 }
   tilted:fill { 1, -1, 1 }
   local expected = draw("mesh", positions(SQUARE, 2, 2), { normals = facing }).rgb(0.2, 0.1)
   luaunit.assertTrue(
      draw("mesh", positions(SQUARE, 2, 2), { normals = tilted }).rgb(0.2, 0.1) < expected - 30
   )
   for _, shot in ipairs {
      draw("mesh", positions(SQUARE, 2, 2)),
      draw("mesh", positions(list)),
      draw("mesh", positions(SQUARE), { indices = kiln.buffer("ushort", order) }),
   } do
      luaunit.assertAlmostEquals(shot.rgb(0.2, 0.1), expected, 1)
   end
   local wire = draw("mesh", positions(list), { wireframe = true })
   luaunit.assertTrue(wire.at(0.3, -0.1) == BLACK and wire.count(BLACK) < 64 * 64 - 120)
end

function suite.test_a_texture_lies_upright_and_heights_rise()
   local texture =
      kiln.buffer("float3", { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 }, { 1, 1, 1 } }, 2, 2)
   local shot = draw("mesh", positions(SQUARE, 2, 2), { texture = texture, lit = false })
   luaunit.assertEquals(
      { shot.at(-0.4, 0.4), shot.at(0.4, 0.4), shot.at(-0.4, -0.4) },
      { RED, GREEN, BLUE }
   )
   -- A ramp from y = 0 under the camera to y = 1 at z = -1.
   shot = draw(
      "mesh",
      kiln.buffer("float", { 2, 2, 0, 0 }, 2, 2),
      { height = 0.5, color = "#ffffff", lit = false }
   )
   luaunit.assertEquals(shot.count(WHITE), 0) -- Seen edge-on.
   shot = draw(
      "mesh",
      kiln.buffer("float", { 2, 2, -2, -2 }, 2, 2),
      { height = 0.5, color = "#ffffff", lit = false }
   )
   luaunit.assertEquals({ shot.at(0, 0.45), shot.at(0, 0.55) }, { WHITE, BLACK })
end

-- The square's u runs from 0 to `repeats`.
local function draw_textured(texture, repeats, edge)
   local uv = kiln.buffer("float2", { { 0, 0.5 }, { repeats, 0.5 }, { 0, 0.5 }, { repeats, 0.5 } })
   local options = { texture = texture, uv = uv, edge = edge, lit = false, background = "#ffffff" }
   return draw("mesh", positions(SQUARE, 2, 2), options)
end

function suite.test_a_texture_repeats_unless_another_edge_is_given()
   local red, green = { 1, 0, 0 }, { 0, 1, 0 }
   local texture = kiln.buffer("float3", { red, red, red, red, green, green, green, green }, 8, 1)
   for edge, outside in pairs {
      [false] = { RED, GREEN },
      mirror = { GREEN, RED },
      clamp = { GREEN, GREEN },
      zero = { BLACK, BLACK },
   } do
      local shot = draw_textured(texture, 2, edge or nil)
      luaunit.assertEquals({ shot.at(-0.375, 0), shot.at(-0.125, 0) }, { RED, GREEN })
      luaunit.assertEquals({ shot.at(0.125, 0), shot.at(0.375, 0) }, outside, edge)
   end
end

function suite.test_a_texture_finer_than_the_pixels_is_averaged()
   local white, black = { 1, 1, 1 }, { 0, 0, 0 }
   local shot = draw_textured(kiln.buffer("float3", { white, black, black, black }, 4, 1), 100)
   for x = -0.4, 0.4, 0.1 do
      luaunit.assertAlmostEquals(shot.rgb(x, 0), 64, 2)
   end
end

function suite.test_volumes_are_sliced_and_marched_around_solids()
   local cells = kiln.buffer("float", { 0, 1, 2, 3, 9, 9, 9, 9 }, 2, 2, 2)
   local box = { { -0.5, -0.5, -0.02 }, { 0.5, 0.5, 0 } }
   local shot =
      draw("volume", cells, { slices = { z = 0 }, box = box, range = { 0, 3 }, colormap = "gray" })
   luaunit.assertEquals(
      { shot.at(0.25, -0.25), shot.at(-0.25, 0.25), shot.at(0.25, 0.25) },
      { "555555", "aaaaaa", WHITE }
   )
   cells:fill(1)
   local fog = {
      box = { { -0.5, -0.5, -1 }, { 0.5, 0.5, 0 } },
      range = { 0, 1 },
      colormap = "gray",
      density = 1,
   }
   luaunit.assertAlmostEquals(draw("volume", cells, fog).rgb(0, 0), 255 * (1 - math.exp(-1)), 2)
   shot = assert(try(function()
      kiln.volume(cells, fog)
      kiln.points(positions { { 0, 0, -0.5 } }, { color = "#000000", size = 8 })
   end))
   luaunit.assertAlmostEquals(shot.rgb(0, 0), 255 * (1 - math.exp(-0.5)), 2)
   fog.mode, fog.range = "max", { 0, 2 }
   luaunit.assertAlmostEquals(draw("volume", cells, fog).rgb(0, 0), 64, 2)
end

function suite.test_bad_data_is_explained_or_left_out()
   luaunit.assertStrContains(
      refusal(
         "mesh",
         positions(SQUARE),
         { indices = kiln.buffer("uint", { 0, 1, 2, 1, 4000000000, 3 }) }
      ),
      "element 4 of the indices holds 4000000000, but there are 4 positions"
   )
   luaunit.assertStrContains(
      refusal("points", positions(SQUARE), { color = kiln.buffer("float4", 3) }),
      "has 3 values, but 4 are drawn"
   )
   luaunit.assertStrContains(
      refusal("points", positions(SQUARE), { count = 5 }),
      "only 4 positions"
   )
   luaunit.assertStrContains(
      refusal("mesh", positions(SQUARE)),
      "4 positions do not make triangles"
   )
   for _, shape in ipairs { "points", "lines", "mesh" } do
      luaunit.assertEquals(
         draw(shape, kiln.buffer("float4", 0), { background = "#0000ff" }).count(BLUE),
         SIZE * SIZE
      )
   end
   local broken = positions({ SQUARE[1], SQUARE[2], SQUARE[3], { NAN, 0, math.huge } }, 2, 2)
   local shot = draw("mesh", broken)
   luaunit.assertTrue(shot.rgb(-0.3, 0.3) > 100 and shot.at(0.3, -0.3) == BLACK)
   luaunit.assertEquals(draw("points", broken, { size = 2 }).count(WHITE), 12)
end

function suite.test_the_camera_starts_fitted_to_what_is_finite()
   local far = positions { { 990, 5, 3 }, { 1010, 5, 3 }, { NAN, 0, 0 }, { 0, math.huge, 0 } }
   local shot = assert(try(function()
      kiln.points(far, { size = 6 })
   end, true))
   luaunit.assertEquals(
      { shot.at(-0.9, 0), shot.at(0.9, 0), shot.at(0, 0) },
      { WHITE, WHITE, BLACK }
   )
end

function suite.test_the_top_level_is_fitted_before_the_first_frame_widens_the_view()
   runner = SketchRunner.new("main.lua", {}, { paints = true }):load [[
      local kiln = require "kiln"
      kiln.points(kiln.buffer("float2", { { 100, 0 }, { 102, 0 } }), { size = 6 })
      kiln.frame(function() kiln.points(kiln.buffer("float2", { { 200, 0 } })) end)]]
   luaunit.assertEquals({ look(runner).at(-0.9, 0), look(runner).at(0.9, 0) }, { WHITE, WHITE })
   luaunit.assertEquals(runner:step().sketch.views.camera.target, { 150, 0, 0 })
end

local LAYERED = [[
local kiln = require "kiln"
kiln.camera { position = { 0, 0, 1 }, fov = 90 }
kiln.points(kiln.buffer("float2", { { 0, 0 } }), { size = 6 })
kiln.frame(function(frame)
   kiln.points(kiln.buffer("float2", { { -0.5, 0.5 }, { 0.5, -0.5 } }), { size = 6, count = frame.index % 2 + 1 })
   assert(frame.index < 2)
end)]]

function suite.test_the_top_level_stays_and_a_failed_frame_changes_nothing()
   runner = SketchRunner.new("main.lua", {}, { paints = true }):load(LAYERED)
   local function dots()
      local shot = look(runner)
      return { shot.at(0, 0), shot.at(-0.5, 0.5), shot.at(0.5, -0.5) }
   end
   runner:step()
   luaunit.assertEquals(dots(), { WHITE, WHITE, BLACK })
   luaunit.assertNotNil(runner:step():try_step())
   luaunit.assertEquals(dots(), { WHITE, WHITE, WHITE })
   runner.sketch:reset()
   runner:load((LAYERED:gsub("\nkiln.points[^\n]*", ""))):step()
   luaunit.assertEquals(dots(), { BLACK, WHITE, BLACK })
end

local SHADED = [[
local kiln = require "kiln"
kiln.camera { position = { 0, 0, 1 }, fov = 90 }
kiln.points(kiln.buffer("float2", 1), { size = 6, color = "#00ff00", %s })]]

function suite.test_users_shaders_draw_and_are_diagnosed()
   runner = SketchRunner.new("main.lua", {
      ["shift.vert"] = "\xEF\xBB\xBFin vec4 position;\r\nuniform mat4 view, projection; uniform vec2 shift;\r\n"
         .. "void main() { gl_Position = projection * view * (position + vec4(shift, 0, 0)); }",
      ["tint.frag"] = "#version 330 core\nuniform vec3 tint; out vec4 c;\nvoid main() { c = vec4(tint, 1); }",
      ["bad.frag"] = "out vec4 c;\nvoid main() {\n    c = vec4(missing);\n}",
      ["unfed.frag"] = "out vec4 c;\nin vec3 normal;\nvoid main() { c = vec4(normal, 1); }",
      ["fed.frag"] = "in vec4 v_color; in vec3 v_position; in vec3 v_normal; in vec2 v_uv; in float idle;\n"
         .. "out vec4 c; void main() { c = v_color + vec4(v_position + v_normal, v_uv.x); }",
      ["swap.frag"] = "in vec2 v_uv; uniform sampler2D picture; out vec4 c;\n"
         .. "void main() { c = texture(picture, v_uv).bgra; }",
   }, { paints = true })
   runner:load(SHADED:format 'fragment = "fed.frag"')
   runner:load(SHADED:format 'vertex = "shift.vert", uniforms = { shift = { 0.5, 0.5 } }')
   luaunit.assertEquals({ look(runner).at(0.5, 0.5), look(runner).at(0, 0) }, { GREEN, BLACK })
   runner:load(SHADED:format 'fragment = "tint.frag", uniforms = { tint = { 0, 0, 1 } }')
   for options, message in pairs {
      ['fragment = "bad.frag"'] = "bad.frag:3:14: error: [^\n]*\n    3 |     c = vec4%(missing%);\n",
      ['fragment = "unfed.frag"'] = "unfed.frag:2:9: error: the vertex stage has no output 'normal'",
      ['color = "red"'] = "'color' must be \"#rrggbb\"",
      ['fragment = "tint.frag"'] = "uniform 'tint' has no value",
      ['fragment = "tint.frag", uniforms = { tint = 1 }'] = "must be 3 numbers",
      ['fragment = "tint.frag", uniforms = { tnit = 1 }'] = "no uniform 'tnit'",
      ['fragment = "tnt.frag"'] = "did you mean 'tint.frag'",
   } do
      luaunit.assertStrContains(runner:try_load(SHADED:format(options)), message, true)
   end
   luaunit.assertEquals(look(runner).at(0, 0), BLUE)
   runner:load [[local kiln = require "kiln"
      kiln.show(kiln.buffer("float3", { { 1, 0, 0 }, { 0, 1, 0 } }, 1, 2), { fragment = "swap.frag" })]]
   luaunit.assertEquals(runner:pixels(), "\0\0\255\255\0\255\0\255")
end

function suite.test_a_bare_kernel_draws_points_and_reads_the_camera()
   runner = SketchRunner.new("dots.cl", {}, { paints = true }):load [[
      kernel void place(global float4 *positions, // @count 2
                        global float4 *colors, global float *sizes, float3 camera_up) {
         int i = get_global_id(0);
         positions[i] = (float4)(2 * i - 1, 0, 0, 1);
         colors[i] = (float4)(1 - i, i * (camera_up.y > 0.9f), 0, 1);
         sizes[i] = 6;
      }]]
   local shot = look(runner:step())
   luaunit.assertEquals(
      { shot.at(-0.9, 0), shot.at(0.9, 0), #runner:kept "colors" },
      { RED, GREEN, 2 }
   )
   luaunit.assertTrue(runner.sketch.handled_inputs.camera)
end

function suite.test_a_model_is_drawn_with_its_own_arrays()
   local model = {
      positions = positions { { -0.5, -0.5, 0 }, { 0.5, -0.5, 0 }, { 0, 0.5, 0 } },
      indices = kiln.buffer("uint", { 2, 1, 0 }),
      colors = positions { { 1, 0, 0 }, { 1, 0, 0 }, { 1, 0, 0 } },
   }
   luaunit.assertEquals(draw("mesh", model, { lit = false }).at(0, 0), RED)
   luaunit.assertEquals(draw("mesh", model, { lit = false, color = "#00ff00" }).at(0, 0), GREEN)
   model.indices = nil
   for _, shape in ipairs { "mesh", "points" } do
      local shot = draw(shape, model)
      luaunit.assertEquals({ shot.at(0, 0), shot.at(0, 0.5) }, { BLACK, RED })
   end
end

return suite
