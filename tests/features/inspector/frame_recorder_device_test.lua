local FrameRecorder = require "kiln.features.inspector.frame_recorder"
local algo = require "kiln.algo"
local diagrams = require "kiln.features.inspector.diagram"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local native = require "kiln.native"
local stream = require "kiln.cl.stream"

local suite = {}

local program = kiln.compile [[
kernel void add(global const int *src, global int *dst, int amount) {
    dst[get_global_id(0)] = src[get_global_id(0)] + amount;
}
kernel void bump(global int *data) { data[get_global_id(0)]++; }
kernel void paint(write_only image2d_t out, float2 tint, constant int *unused) {
    write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), (float4)(tint, 0, 1));
}
]]
local add, bump = program.add, program.bump

local PAST_BUDGET = (16 << 20) + 1 -- Ints.

local function run(capture, frame)
   do
      local _ <close> = capture:record()
      frame()
   end
   kiln.finish()
   capture:commit()
   return capture.graph
end

local function run_and_fail(capture, frame)
   local _ <close> = capture:record()
   frame()
   kiln.finish()
end

-- Each node as "name(parameter:producer ...) outputs".
local function outline(graph)
   local lines = {}
   for i, node in ipairs(graph.nodes) do
      local inputs, outputs = {}, {}
      for j, input in ipairs(node.inputs) do
         inputs[j] = input.label .. ":" .. (input.wire.producer or "-")
      end
      for j, wire in ipairs(node.outputs) do
         outputs[j] = " " .. wire.label
      end
      lines[i] = ("%s(%s)%s"):format(node.name, table.concat(inputs, " "), table.concat(outputs))
   end
   return lines
end

local function first_on(capture, wire)
   local memory = capture:contents(wire)
   return memory and memory:get(0)
end

local function held_bytes()
   collectgarbage()
   collectgarbage()
   return native.memory.total_bytes()
end

function suite.test_graph_and_contents()
   local capture, a, b = FrameRecorder.new(), kiln.buffer("int", 4), kiln.buffer("int", 4)
   local graph = run(capture, function()
      a:write { 1, 2, 3, 4 }
      add(4, a, b, 10)
      bump(4, b)
      a:copy_from(b)
      a:fill(0, 0, 2)
      b:read()
   end)
   luaunit.assertEquals(outline(graph), {
      "write() src",
      "add(src:1) dst",
      "bump(data:2) data",
      "copy(source:3) buffer",
      "fill(target:4) buffer",
      "read(source:3)",
   })
   local contents = {}
   for i, wire in ipairs(graph.wires) do
      contents[i] = table.concat(capture:contents(wire):read(), " ")
   end
   luaunit.assertEquals(
      contents,
      { "1 2 3 4", "11 12 13 14", "12 13 14 15", "12 13 14 15", "0 0 14 15" }
   )
   luaunit.assertEquals(graph.wires[3].consumers, { 4, 6 })
   luaunit.assertEquals({ graph.nodes[1].is_kernel, graph.nodes[2].is_kernel }, { false, true })
   luaunit.assertEquals({ graph.omitted, graph.wires[1].description }, { 0, "int[4]" })
end

function suite.test_images_and_values()
   local capture, image = FrameRecorder.new(), kiln.image("rgba8", 4, 2)
   for _ = 1, 3 do -- The third frame reuses the snapshots of the first.
      local node = run(capture, function()
         program.paint(image, image, { 1, 0.2 }, kiln.null)
         image:fill(0)
      end).nodes[1]
      luaunit.assertEquals(node.values, { { label = "tint", text = "1, 0.2" } })
      luaunit.assertEquals({ node.range, node.outputs[1].description }, { "4 x 2", "rgba8[4 x 2]" })
      luaunit.assertEquals(first_on(capture, node.outputs[1]), { 255, 51, 0, 255 })
   end
end

function suite.test_keys_survive_swaps_and_other_commands()
   local capture, a, b, keys = FrameRecorder.new(), kiln.buffer("int", 4), kiln.buffer("int", 4), {}
   for frame = 1, 2 do
      keys[frame] = {}
      local graph = run(capture, function()
         for _ = 2, frame do
            a:read()
         end
         for _ = 1, 3 do
            add(4, a, b, 1)
            a, b = b, a
         end
      end)
      for i = 1, 3 do
         keys[frame][graph.nodes[frame - 1 + i].outputs[1].key] = i
      end
   end
   luaunit.assertEquals(keys[1], keys[2])
   luaunit.assertItemsEquals(keys[1], { 1, 2, 3 })
end

function suite.test_views_connect_where_they_overlap()
   local whole, out = kiln.buffer("int", 12), kiln.buffer("int", 12)
   local graph = run(FrameRecorder.new(), function()
      bump(4, whole:slice(0, 4))
      bump(4, whole:slice(4, 4))
      whole:slice(8, 4):read()
      add(4, whole:as "uint", out, 0)
      whole:slice(0, 2):fill(1)
      whole:slice(2, 2):fill(2)
      whole:slice(0, 4):read()
   end)
   luaunit.assertEquals(outline(graph), {
      "bump(data:-) data",
      "bump(data:-) data",
      "read(source:-)",
      "add(src:1 src:2) dst",
      "fill() buffer",
      "fill() buffer",
      "read(source:5 source:6)",
   })
end

function suite.test_wire_from_before_the_frame()
   local capture, a, b =
      FrameRecorder.new(), kiln.buffer("int", { 5, 5, 5, 5 }), kiln.buffer("int", 4)
   local function frame()
      add(4, a, b, 1)
      add(4, a, b, 2)
      bump(4, a)
   end
   local wire = run(capture, frame).wires[1]
   luaunit.assertEquals({ wire.producer, wire.consumers }, { nil, { 1, 2, 3 } })
   luaunit.assertNil(capture:contents(wire))
   capture.selected = wire.key
   luaunit.assertEquals(first_on(capture, run(capture, frame).wires[1]), 6)
   wire = run(capture, function()
      add(4, a, a, 1) -- Its first reader changes it.
   end).wires[1]
   luaunit.assertEquals({ wire.key, first_on(capture, wire) }, { capture.selected, 7 })
end

function suite.test_memory_is_an_input_unless_the_kernel_replaces_it()
   local a, b = kiln.buffer("int", 4), kiln.buffer("int", 4)
   local graph = run(FrameRecorder.new(), function()
      bump(4, a)
      add(4, a, b, 1)
      add(4, b, a, 1)
      add(2, a, b, 1) -- Half of it.
      add(4, a, b, 1) -- Nothing else would read what is there.
   end)
   luaunit.assertEquals(outline(graph), {
      "bump(data:-) data",
      "add(src:1) dst",
      "add(src:2) dst",
      "add(src:3 dst:2) dst",
      "add(src:3 dst:4) dst",
   })
end

function suite.test_only_the_scripts_own_fills_and_copies_are_drawn()
   local a, b = kiln.buffer("int", 4), kiln.buffer("int", 4)
   local copy_as_kiln =
      load("local to, from = ...; to:copy_from(from)", "=[kiln] lua/kiln/algo/x.lua")
   local graph = run(FrameRecorder.new(), function()
      a:fill(1)
      copy_as_kiln(b, a)
      add(4, b, kiln.buffer("int", 4), 1)
      a:copy_from(b)
      algo.histogram(a, 4)
   end)
   local nodes, transfers = diagrams.new(graph).nodes, {}
   for _, node in ipairs(nodes) do
      transfers[#transfers + 1] = node.is_dim and node.title or nil
   end
   luaunit.assertEquals(transfers, { "fill", "copy" })
   luaunit.assertIs(nodes[2].inputs[1].source, nodes[1].outputs[1])
end

function suite.test_past_the_budget_only_the_selected_wire_is_copied()
   local capture, big <close> = FrameRecorder.new(), kiln.buffer("int", PAST_BUDGET)
   local function frame()
      bump(4, big)
      bump(4, big)
   end
   local before, wires = held_bytes(), { table.unpack(run(capture, frame).wires, 2) }
   luaunit.assertEquals(held_bytes(), before)
   luaunit.assertNil(capture:contents(wires[1]))
   luaunit.assertIs(capture:contents(wires[2]), big)
   capture.selected = wires[1].key
   wires = { table.unpack(run(capture, frame).wires, 2) }
   luaunit.assertEquals({ first_on(capture, wires[1]), first_on(capture, wires[2]) }, { 3, 4 })
   run_and_fail(capture, frame)
   luaunit.assertEquals({ first_on(capture, wires[1]), first_on(capture, wires[2]) }, { 3 })
   capture:clear()
   luaunit.assertEquals(held_bytes(), before)
end

function suite.test_snapshots_are_reused_and_outlast_failed_frames()
   local capture, data, seen = FrameRecorder.new(), kiln.buffer("int", 4), {}
   local function frame()
      bump(4, data)
   end
   local before = held_bytes()
   for i = 1, 4 do
      seen[i] = capture:contents(run(capture, frame).wires[2])
   end
   luaunit.assertIs(seen[3], seen[1])
   luaunit.assertIs(seen[4], seen[2])
   local graph = capture.graph
   for _ = 1, 3 do
      run_and_fail(capture, frame)
      luaunit.assertIs(capture.graph, graph)
      luaunit.assertEquals(first_on(capture, graph.wires[2]), 4)
   end
   luaunit.assertEquals(held_bytes(), before + 2 * 16)
   capture:clear()
   luaunit.assertEquals({ held_bytes(), capture.graph.nodes }, { before, {} })
   luaunit.assertNil(capture:contents(graph.wires[2]))
end

function suite.test_clearing_during_a_frame()
   local capture, data = FrameRecorder.new(), kiln.buffer("int", 4)
   local before = held_bytes()
   local graph = run(capture, function()
      bump(4, data)
      capture:clear()
      bump(4, data)
   end)
   luaunit.assertEquals({ held_bytes(), graph.nodes, data:get(0) }, { before, {}, 2 })
end

function suite.test_other_queues()
   local capture, data = FrameRecorder.new(), kiln.buffer("int", 4)
   local queue <close> = kiln.queue()
   local graph = run(capture, function()
      for _ = 1, 20 do
         bump({ 4, queue = queue }, data)
      end
   end)
   for i = 1, 20 do
      luaunit.assertEquals(first_on(capture, graph.wires[i + 1]), i)
   end
end

function suite.test_a_flood_is_counted_but_not_kept()
   local capture, data, input = FrameRecorder.new(), kiln.buffer("int", 4), kiln.buffer("int", 4)
   local sizes = {}
   local graph = run(capture, function()
      add(4, input, data, 0)
      for round = 1, 2 do
         for _ = 1, 2048 do
            bump(4, data)
         end
         held_bytes()
         sizes[round] = collectgarbage "count"
      end
      bump(4, input)
   end)
   luaunit.assertEquals({ #graph.nodes, graph.omitted }, { 256, 4098 - 256 })
   luaunit.assertTrue(sizes[2] - sizes[1] < 32, "KiB kept for 2048 more launches")
   luaunit.assertNil(capture:contents(graph.wires[1]))
   luaunit.assertEquals(first_on(capture, graph.nodes[256].outputs[1]), 255)
end

function suite.test_times_add_up_to_those_of_the_events()
   local capture, timer, data = FrameRecorder.new(), FrameRecorder.timer(), kiln.buffer("int", 4)
   local events, total = {}, 0
   run(timer, function()
      run(capture, function()
         for i = 1, 2500 do
            events[i] = bump({ 4, event = true }, data)
         end
      end)
   end)
   local graph = capture.graph
   if expect.driver == "rusticl" then -- Its timers are fake.
      luaunit.assertEquals({ timer.seconds, graph.seconds, graph.nodes[1].seconds }, {})
      return
   end
   for _, event in ipairs(events) do
      total = total + event:duration()
   end
   luaunit.assertAlmostEquals(timer.seconds, total, 1e-9)
   luaunit.assertAlmostEquals(graph.seconds, total, 1e-9)
   luaunit.assertEquals(graph.nodes[7].seconds, events[7]:duration())
end

function suite.test_a_timer_stops_watching_a_frame_with_too_many_commands()
   local timer, data = FrameRecorder.timer(3), kiln.buffer("int", 4)
   run(timer, function()
      for _ = 1, 9 do
         bump(4, data)
      end
      luaunit.assertEquals(#timer.pending.events, expect.driver == "rusticl" and 0 or 4)
   end)
   luaunit.assertNil(timer.seconds)
end

function suite.test_an_input_that_a_map_changes_later_is_not_shown_as_the_launch_saw_it()
   local capture, input, out = FrameRecorder.new(), kiln.buffer("int", 4), kiln.buffer("int", 4)
   run(capture, function()
      add(4, input, out, 3)
      local map <close> = input:map()
      map[0] = 9
   end)
   luaunit.assertNil(capture:contents(capture.graph.nodes[1].inputs[1].wire))
end

function suite.test_released_and_mapped_things_give_nil()
   local capture, context = FrameRecorder.new(), kiln.context()
   local foreign, input, out =
      context:buffer("int", 4), kiln.buffer("int", 4), kiln.buffer("int", 4)
   local wires = run(capture, function()
      foreign:fill(1)
      local _ <close> = add({ 4, event = true }, input, out, 3)
      out:release()
      context:release()
   end).wires
   luaunit.assertNil(capture:contents(wires[1]))
   luaunit.assertEquals(first_on(capture, wires[3]), 3)
   luaunit.assertIs(capture:contents(wires[2]), input)
   do
      local _ <close> = input:map "read"
      luaunit.assertNil(capture:contents(wires[2]))
   end
   input:release()
   luaunit.assertNil(capture:contents(wires[2]))
   for _ = 1, 2 do
      luaunit.assertEquals(run(capture, kiln.finish).wires, {})
   end
end

function suite.test_garbage_is_not_held()
   local capture, before = FrameRecorder.new(), held_bytes()
   local graph = run(capture, function()
      bump(4, kiln.buffer("int", PAST_BUDGET))
   end)
   luaunit.assertEquals({ #graph.wires, held_bytes() }, { 2, before })
end

function suite.test_muted_commands_and_snapshots_stay_out_of_the_stream()
   local data, seen = kiln.buffer("int", 4), 0
   local _ <close> = stream.observe(function()
      seen = seen + 1
   end)
   local graph = run(FrameRecorder.new(), function()
      bump(4, data)
      local _ <close> = stream.mute()
      data:read()
   end)
   luaunit.assertEquals({ #graph.nodes, seen }, { 1, 1 })
end

return suite
