-- `@use`, and the graph's edits of those lines.
local SketchRunner = require "support.sketch_runner"
local expect = require "support.expect"
local luaunit = require "luaunit"
local native = require "kiln.native"
local random = require "support.random"
local wiring = require "kiln.sketch.bare.wiring"

local suite = {}

local equal = luaunit.assertEquals

local function pass(name, parameters, value)
   local code =
      "#include <kiln/pixel.h>\nkernel void %s(%s) { write_imagef(dst, pixel_id(), (float4)(%s)); }\n"
   return code:format(name, parameters, value)
end

local SRC, DST = "read_only image2d_t src, ", "write_only image2d_t dst"

local FILES = {
   ["lib/fill.cl"] = pass("fill", DST .. ", float value /* @param 1 0..100 */", "value"),
   ["lib/add.cl"] = pass(
      "add",
      SRC .. DST .. " /* @size src */, float amount /* @param 1 0..100 */",
      "pixel_read(src) + amount"
   ),
   ["lib/join.cl"] = pass(
      "join",
      SRC .. "read_only image2d_t other, " .. DST,
      "10 * pixel_read(src) + pixel_read(other)"
   ),
   ["lib/twice.cl"] = "// @use add.cl src=src dst=middle amount=step\n// @use add.cl src=middle dst=dst amount=step\n",
   ["lib/count.cl"] = [[
kernel void init(global float *out, float first /* @param 5 */) { out[get_global_id(0)] = first; }
kernel void count(global const float *previous, global float *out)
{ out[get_global_id(0)] = previous[get_global_id(0)] + 1; }]],
   ["lib/kinds.cl"] = pass(
      "kinds",
      DST
         .. ", float3 tint /* @color #000000 */, int is_on /* @toggle */, "
         .. "int shape /* @choice disc ring */, float2 at, float clock",
      "tint.x, is_on + shape, at.y, clock"
   ),
   ["lib/loop.cl"] = "// @use loop.cl\n",
   ["my photo.png"] = native.picture.encode_png("\255\0\0\255\255\0\0\255\255\0\0\255", 3, 1, 4),
   ["other.png"] = native.picture.encode_png("\0\0\0\255", 1, 1, 4),
}

local function start(code, options)
   local runner = SketchRunner.new("k.cl", FILES, options)
   runner.box:write("k.cl", code)
   return runner
end

local function red(runner, name)
   local pixel = runner:kept(name or "out"):get(0)
   return type(pixel) == "table" and pixel[1] or pixel
end

function suite.test_each_use_has_its_own_controls_and_runs_at_its_place()
   local runner = start([[
// @use lib/fill.cl dst=a value=2
// @use lib/add.cl src=a dst=b amount=3 -- a comment
]] .. pass("own", "read_only image2d_t b, " .. DST, "10 * pixel_read(b)") .. [[
// Not this one: @use lib/fill.cl dst=dst
// @use lib/add.cl src=dst dst=c
// @use lib/add.cl as last src=c dst=out
]])
      :load()
      :step()
   equal(red(runner), 52)
   equal(select(2, runner:controls()), { "fill.value", "add.amount", "add2.amount", "last.amount" })
   runner:param("add2.amount").value = 7
   equal(red(runner:step()), 58)
end

function suite.test_uses_nest_share_a_renamed_control_and_may_work_in_place()
   local runner = start [[
// @use lib/fill.cl dst=out
// @use lib/twice.cl src=out dst=out step=4
// @use lib/add.cl src=out dst=out amount=shared
// @use lib/add.cl src=out dst=out amount=shared
]]
   equal(red(runner:load():step():step()), 11)
   equal((runner:controls()), { ["fill.value"] = 1, ["twice.step"] = 4, shared = 1 })
end

function suite.test_each_use_has_its_own_init_and_previous()
   local runner = start "// @use lib/count.cl out=a first=100\n// @use lib/count.cl\n"
   runner:load():step():step()
   equal({ red(runner, "a"), red(runner) }, { 102, 7 })
end

function suite.test_every_kind_of_control_can_be_set_and_a_parameter_can_be_the_clock()
   local runner =
      start "// @use lib/kinds.cl dst=out tint=#ff0000 is_on=on shape=ring at=2,3 clock=time\n"
   equal(runner:load():step({ time = 9 }):kept("out"):get(0), { 1, 2, 3, 9 })
end

function suite.test_a_file_is_a_control_and_gives_its_size_to_what_follows()
   local code = '// @use lib/add.cl src="my photo.png" dst=a\n// @use lib/add.cl src=my_photo dst=small @size 1/3\n'
      .. "// @use lib/add.cl src=a dst=out\n"
   local runner = start(code):load():step()
   equal(
      { red(runner), runner:kept("out").shape, runner:kept("small").shape },
      { 3, { 3, 1 }, { 1, 1 } }
   )
   equal(runner:param("my_photo").value, "my photo.png")
   runner = start(code, { settings = { my_photo = runner.box:path "other.png" } }):load():step()
   equal({ red(runner), runner:kept("out").shape }, { 2, { 1, 1 } })
end

function suite.test_a_fraction_is_one_of_the_input_even_for_the_picture()
   local runner = start '// @use lib/add.cl src="my photo.png" dst=out @size 2/3\n'
   equal(runner:load():step({ width = 30, height = 30 }):kept("out").shape, { 2, 1 })
end

function suite.test_a_bypassed_use_passes_its_input_on_and_keeps_its_controls()
   local runner =
      start "// @use lib/fill.cl dst=a value=2\n// @use lib/twice.cl src=a dst=out bypass\n"
   equal({ red(runner:load():step()), runner:param("twice.step").value }, { 2, 1 })
   equal(red(runner:load("// @use lib/fill.cl dst=out bypass\n"):step()), 0)
end

function suite.test_mistakes_name_their_place_on_the_line()
   for line, message in pairs {
      ["lib/ad.cl dst=out"] = { "k.cl:1:4:", "did you mean lib/add.cl?" },
      ["lib/add.cl dst=out amout=2"] = {
         "k.cl:1:28:",
         "has no parameter 'amout'; did you mean 'amount'?",
      },
      ["lib/add.cl dst=out amount=101"] = { "k.cl:1:28:", "it takes 0..100" },
      ["lib/add.cl dst=out dst=b"] = { "k.cl:1:28:", "given twice" },
      ["lib/add.cl dst=out src=3"] = { "k.cl:1:28:", "'src' is memory" },
      ["lib/add.cl dst=out src=none.png"] = { "k.cl:1:28:", "none.png: No such file" },
      ["lib/fill.cl dst=soft\n// @use lib/add.cl dst=out src=sotf"] = {
         "k.cl:2:28:",
         "nothing writes 'sotf'",
         "did you mean 'soft'?",
      },
      ["lib/add.cl dst=out src=./lib"] = { "k.cl:1:28:", "as in frame%04d.png" },
      ["lib/join.cl dst=out src=other.png other=other.jpg"] = { "the name of another file" },
      ["lib/add.cl dst=out now"] = { "k.cl:1:28:", "unexpected 'now'" },
      ["lib/add.cl"] = { "k.cl:1:4:", "give the last @use dst=out" },
      ["lib/kinds.cl dst=out shape=square"] = { "k.cl:1:30:", "it takes disc or ring" },
      ["lib/loop.cl"] = { "loop.cl:1:4:", "uses itself" },
      ["lib/count.cl\n// @use lib/add.cl src=out dst=b"] = {
         "k.cl:2:20:",
         "'out' is read_only image2d_t here, but global float*",
      },
   } do
      expect.contains(start("// @use " .. line .. "\n"):try_load(), table.unpack(message))
   end
end

local function port(patch, name)
   local title, parameter = name:match "(.*)%.(.*)"
   for _, node in ipairs(patch.nodes) do
      for _, list in ipairs(node.title == title and { node.inputs, node.outputs } or {}) do
         for _, each in ipairs(list) do
            if each.name == parameter then
               return each
            end
         end
      end
   end
   return patch.out
end

-- Applies an edit with ports and nodes by name, and returns the text or the reason.
local function edit(runner, action, ...)
   local patch, arguments = runner.sketch.patch, { ... }
   for i, name in ipairs(arguments) do
      local found = not name:find "/" and port(patch, name)
      arguments[i] = not found and name
         or (action == "remove" or action == "bypass") and found.node
         or found
   end
   local changed, reason = wiring[action](patch, runner.box:read "k.cl", table.unpack(arguments))
   if changed then
      runner:load(changed):step()
   end
   return changed or reason
end

local CHAIN =
   "// Mine.\n// @use lib/fill.cl dst=a value=2 -- stays\n// @use lib/add.cl src=a dst=out @size 2x2\n"

function suite.test_edits_change_only_what_they_must()
   local runner = start(CHAIN):load()
   equal(
      edit(runner, "insert", "lib/add.cl", "add.src"),
      "// Mine.\n// @use lib/fill.cl dst=a value=2 -- stays\n// @use lib/add.cl as add2 src=a dst=add2\n"
         .. "// @use lib/add.cl src=add2 dst=out @size 2x2\n"
   )
   equal(red(runner), 4)
   expect.contains(edit(runner, "bypass", "add2.dst"), "dst=add2 bypass\n")
   equal(red(runner), 3)
   equal(edit(runner, "remove", "add2.dst"), CHAIN)
   expect.contains(edit(runner, "disconnect", "add.src"), "add.cl dst=out @size 2x2")
   equal(red(runner), 1)
   equal(
      edit(runner, "connect", "fill.dst", "add.src"),
      (CHAIN:gsub("src=a dst=out", "dst=out src=a"))
   )
   equal(
      edit(runner, "remove", "add.dst"),
      "// Mine.\n// @use lib/fill.cl dst=out value=2 -- stays\n"
   )
   expect.contains(edit(runner, "remove", "fill.dst"), "the picture needs a source")
end

function suite.test_a_file_outlives_the_wire_that_names_it()
   local runner = start [[
// @use lib/add.cl src="my photo.png" dst=a
// @use lib/join.cl src=my_photo other=a dst=out
]]
   runner:load()
   expect.contains(edit(runner, "disconnect", "add.src"), 'join.cl src="my photo.png" other=a')
   equal(red(runner), 11)
   expect.contains(
      edit(runner, "disconnect", "join.src"),
      '// @use lib/copy.cl src="my photo.png"\n'
   )
   equal({ red(runner), runner.sketch.patch.files[1].title }, { 1, "my photo.png" })
   edit(runner, "remove", "copy.dst")
   equal(runner.sketch.patch.files, {})
end

function suite.test_a_wire_from_a_later_node_reorders_the_lines_unless_it_is_a_cycle()
   local runner =
      start(CHAIN .. "// @use lib/fill.cl value=50\n// @use lib/add.cl src=out\n"):load()
   expect.contains(
      edit(runner, "connect", "add2.dst", "add.src"),
      "a cycle: add2 needs the result of add"
   )
   expect.contains(edit(runner, "connect", "add.dst", "add.src"), "a cycle")
   edit(runner, "connect", "fill2.dst", "add.src")
   equal(red(runner), 51)
end

function suite.test_a_kernel_in_the_text_keeps_its_names()
   local own = "// Doubles.\n"
      .. pass("own", "read_only image2d_t in, " .. DST, "2 * pixel_read(in) + 1"):gsub("dst", "out")
   local runner = start(own .. "kernel void flat(global float *numbers) {}\n"):load()
   expect.contains(edit(runner, "insert", "lib/add.cl"), "{}\n// @use lib/add.cl src=out dst=out\n")
   equal(red(runner), 2)
   expect.contains(
      edit(runner, "insert", "lib/fill.cl", "own.in"),
      "pixel.h>\n// @use lib/fill.cl dst=in\nkernel"
   )
   equal(red(runner), 4)
   expect.contains(
      edit(runner, "connect", "flat.numbers", "add.src"),
      "numbers is float*, but src takes image"
   )
   expect.contains(edit(runner, "remove", "own.out"), "own is in the text")
   expect.contains(
      select(2, wiring.bypass(runner.sketch.patch, "\n" .. own, runner.sketch.patch.nodes[1])),
      "has changed"
   )
end

-- The model is a graph, and the picture must be what that computes, whatever the text has become.
function suite.test_random_edits_agree_with_a_model_of_the_graph()
   random.seed(tonumber(os.getenv "KILN_TEST_SEED") or 22)
   local runner = start("// @use lib/fill.cl dst=out\n"):load()
   local wires, is_bypassed, applied = { ["picture.out"] = "fill" }, {}, 0
   local function value_of(title)
      local src = title and not title:find "^fill" and value_of(wires[title .. ".src"]) or 0
      return not title and 0
         or is_bypassed[title] and src
         or title:find "^join" and 10 * src + value_of(wires[title .. ".other"])
         or title:find "^copy" and src
         or src + 1
   end
   local function titles()
      local set = {}
      for _, node in ipairs(runner.sketch.patch.nodes) do
         set[node.title] = true
      end
      return set
   end
   for _ = 1, tonumber(os.getenv "KILN_TEST_COUNT") or 60 do
      local nodes, before, known = runner.sketch.patch.nodes, runner.box:read "k.cl", titles()
      local node, target = random.pick(nodes), random.pick(nodes)
      local input = target.inputs[1]
            and random.chance(0.7)
            and target.title .. "." .. random.pick(target.inputs).name
         or "picture.out"
      local action = random.pick {
         "insert",
         "insert",
         "connect",
         "connect",
         "connect",
         "disconnect",
         "remove",
         "bypass",
      }
      local file, output = random.pick { "add", "join" }, node.title .. ".dst"
      local arguments = {
         insert = { "lib/" .. file .. ".cl", input },
         connect = { output, input },
         disconnect = { input },
      }
      edit(runner, action, table.unpack(arguments[action] or { output }))
      if runner.box:read "k.cl" ~= before then
         local new
         for title in pairs(titles()) do
            new = not known[title] and title or new
         end
         if action == "bypass" then
            is_bypassed[node.title] = not is_bypassed[node.title]
         elseif action == "remove" then
            for at, from in pairs(wires) do
               wires[at] = from ~= node.title and from or wires[node.title .. ".src"]
            end
            wires[node.title .. ".src"], wires[node.title .. ".other"], is_bypassed[node.title] =
               nil, nil, nil
         elseif action == "disconnect" then
            wires[input] = nil
         elseif new then
            wires[new .. ".src"], wires[input] =
               action == "insert" and wires[input] or action == "connect" and node.title or nil, new
         else
            wires[input] = node.title
         end
         applied = applied + 1
         equal(
            red(runner),
            value_of(wires["picture.out"]),
            ("%s %s %s\n%s\n%s"):format(action, output, input, before, runner.box:read "k.cl")
         )
      end
   end
   luaunit.assertTrue(applied > 20)
end

return suite
