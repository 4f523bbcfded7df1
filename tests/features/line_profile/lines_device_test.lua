-- The figures of each line, against those worked out by hand and by an interpreter.
local Sandbox = require "support.sandbox"
local counted = require "support.counted"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local random = require "support.random"
local warp_kernels = require "support.warp_kernels"

local suite = {}

local is_slow = expect.driver == "rusticl" or expect.driver == "oclgrind"
local FIRST_SEED = tonumber(os.getenv "KILN_TEST_SEED" or 1)
local COUNT = tonumber(os.getenv "KILN_TEST_COUNT" or is_slow and 1 or 4)
local box, serial = Sandbox.new(), 0

local function compile(source, options)
   serial = serial + 1
   box:write(serial .. ".cl", source)
   return kiln.program(box:path(serial .. ".cl"), { options = options or "-w" })
end

local function by_number(profile)
   local lines = {}
   for _, line in ipairs(profile.lines) do
      lines[line.line] = line
   end
   return lines
end

local function profile(warp, kernel, ...)
   local arguments = { ... }
   local found = kiln.profile(function()
      kernel(table.unpack(arguments))
   end, { warp = warp })
   return by_number(found), found
end

function suite.test_kernels_that_were_worked_out_by_hand()
   luaunit.skipIf(is_slow, "its groups or its local memory are too small")
   local cases = counted(1024)
   luaunit.assertEquals(#cases, 12)
   for _, case in ipairs(cases) do
      local line = by_number(kiln.profile(case.run, { warp = 32 }))[case.line]
      luaunit.assertEquals(line[case.field], case.value, case.name)
   end
end

function suite.test_random_kernels_run_as_in_an_interpreter_with_masks()
   luaunit.skipIf(expect.driver == "oclgrind", "it runs some optimised switch statements wrongly")
   local out = kiln.buffer("uint", 1000)
   for seed = FIRST_SEED, FIRST_SEED + COUNT - 1 do
      random.seed(seed)
      local warp, group = random.pick { 8, 32, 64 }, is_slow and 24 or random.pick { 24, 64, 96 }
      local source, totals = warp_kernels.make(3 * group, group, warp)
      local lines, compared = profile(warp, compile(source).k, { 3 * group, group = group }, out), 0
      for number, wanted in pairs(totals) do
         local line, where =
            lines[number] or { executions = 0 },
            ("seed %d, line %d of\n%s"):format(seed, number, source)
         luaunit.assertEquals(line.executions, wanted.lanes, where)
         if wanted.steps > 0 then
            compared = compared + 1
            luaunit.assertAlmostEquals(
               line.active_lanes,
               wanted.lanes / wanted.steps / warp,
               1e-6,
               where
            )
            luaunit.assertAlmostEquals(
               line.sectors_per_request or 0,
               wanted.sectors / wanted.steps,
               1e-6,
               where
            )
         end
      end
      luaunit.assertTrue(compared > 2)
   end
end

function suite.test_flops_and_bytes_are_exact_for_vectors_structs_copies_and_conditions()
   local program = compile [[
typedef struct { float4 position; float mass[4]; } Body;
#define TWICE(v) ((v) + (v))
kernel void k(global float4 *v, global Body *bodies, global half *halves, constant float *table) {
    local float tile[16];
    int i = get_global_id(0);
    float4 a = v[i] * 2.0f + (1.0f + 2.0f);
    a.xy = TWICE(v[i].zw);
    Body body = bodies[i];
    a.z += dot(a, body.position) - sin(a.w);
    a.w = i % 4 == 0 && table[i] < 1 ? vload_half(i, halves) : -a.w;
    event_t copied = async_work_group_copy(tile, (global float *)bodies, 12, 0);
    wait_group_events(1, &copied);
    global float4 *to = i < 8 ? &v[(int)tile[3] + i] : v + i;
    vstore3(mad(a, a, a).xyz, 0, (global float *)to);
}]]
   local v, bodies = kiln.buffer("float4", 32), kiln.buffer(kiln.type(program, "Body"), 32)
   local lines = profile(
      32,
      program.k,
      { 32, group = 16 },
      v,
      bodies,
      kiln.buffer("half", 32),
      kiln.buffer("float", 32)
   )
   local found = {}
   for number = 6, 14 do
      local line = lines[number]
      found[number] = { line.flops.float }
      for space, traffic in pairs(line.bytes) do
         found[number][space] = traffic.read + traffic.written > 0
               and { traffic.read, traffic.written }
            or nil
      end
   end
   luaunit.assertEquals(found, {
      [6] = { 32 * 8, global = { 32 * 16, 0 } },
      [7] = { 32 * 2, global = { 32 * 16, 0 } },
      [8] = { 0, global = { 32 * 32, 0 } },
      [9] = { 32 * (7 + 3) },
      [10] = { 0, constant = { 8 * 4, 0 }, global = { 8 * 2, 0 } },
      [11] = { 0, global = { 2 * 48, 0 }, ["local"] = { 0, 2 * 48 } },
      [12] = { 0 },
      [13] = { 0, ["local"] = { 8 * 4, 0 } },
      [14] = { 32 * 8, global = { 0, 32 * 12 } },
   })
   luaunit.assertEquals(
      { lines[7].coalescing, lines[7].stride_bytes, lines[6].active_lanes },
      { 0.5, 16, 0.5 }
   )
end

function suite.test_a_slice_keeps_its_alignment_and_the_memory_is_changed_once()
   local kernel = compile "kernel void k(global int *a) {\n a[get_global_id(0)] += 1;\n}".k
   local whole = kiln.buffer("int", 64)
   local lines = profile(32, kernel, { 32, group = 32 }, whole)
   luaunit.assertEquals(
      { lines[2].coalescing, lines[2].stride, whole:get(0), whole:get(32) },
      { 1, 1, 1, 0 }
   )
   local cast = compile "kernel void k(global const int *a) { *(global int *)a += 1; }".k
   profile(32, cast, 1, whole)
   luaunit.assertEquals(whole:get(0), 2)
   local has_svm, shared = pcall(kiln.svm, "int", 64)
   if has_svm then
      luaunit.assertEquals(
         profile(32, kernel, { 32, group = 32 }, shared:slice(1, 32))[2].coalescing,
         0.8
      )
   end
end

function suite.test_a_large_range_is_counted_exactly_and_sampled()
   luaunit.skipIf(is_slow, "too slow")
   local kernel = compile [[
kernel void k(global int *out) {
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    for (int k = 0; k < i % 5; k++)
        out[i] += k;
    if (i == 1234567)
        out[i] = -1;
    if (i < 0)
        out[0] = 2;
}]].k
   local lines, found = profile(32, kernel, { 2000, 1000 }, kiln.buffer("int", 2000, 1000))
   luaunit.assertEquals(
      { lines[2].executions, lines[4].executions, lines[6].executions, lines[8].executions },
      { 2e6, 4e6, 1, 0 }
   )
   luaunit.assertTrue(found.sample.sampled_groups < found.sample.groups)
   luaunit.assertAlmostEquals(lines[4].active_lanes / lines[2].active_lanes, 0.5, 0.01)
   expect.contains(
      tostring(found),
      "a sample of",
      "Never ran: " .. box:path(serial .. ".cl") .. ":8"
   )
end

function suite.test_a_long_work_item_is_counted_past_the_end_of_its_log()
   luaunit.skipIf(is_slow, "too slow")
   local kernel = compile [[
kernel void k(global int *out, int n) {
    for (int k = 0; k < n; k++)
        out[get_global_id(0) * 2] ^= k;
}]].k
   local lines, found = profile(32, kernel, { 32, group = 32 }, kiln.buffer("int", 64), 100000)
   luaunit.assertEquals(
      { lines[3].executions, lines[3].active_lanes, lines[3].coalescing, found.sample.truncated },
      { 3200000, 1, 0.5, true }
   )
end

function suite.test_launches_of_several_sizes_give_their_mean()
   local kernel = compile "kernel void k(global int *a) {\n a[get_global_id(0)] = 1;\n}".k
   local out = kiln.buffer("int", 64)
   local found = kiln.profile(function()
      for i = 1, 40 do
         kernel(i % 4 == 0 and 64 or 32, out)
      end
   end)
   luaunit.assertEquals({ found.lines[1].executions, found.sample.launches }, { 40, 40 })
   luaunit.assertTrue(found.sample.measured_launches < 15)
end

function suite.test_every_unusual_construct_can_be_counted()
   luaunit.skipIf(is_slow, "too slow to compile")
   local path = Sandbox.ROOT .. "/tests/compiler/frontend/constructs.cl"
   local file <close> = assert(io.open(path))
   local program, count, input = kiln.program(path, { options = "-w" }), 0, kiln.buffer("int", 64)
   for name in file:read("a"):gmatch "kernel [^\n]-void ([%w_]+)%(PARAMETERS%)" do
      count = count + 1
      if os.getenv "KILN_TEST_THOROUGH" or count % 3 == 2 then
         local _, found = profile(
            8,
            program[name],
            { 16, group = 8 },
            kiln.buffer("int", 16 * 128),
            input,
            input,
            kiln.local_array(16)
         )
         local total = 0
         for _, line in ipairs(found.lines) do
            total = total + line.cost
            luaunit.assertEquals(line.active_lanes ~= nil, line.executions > 0, name .. line.line)
         end
         luaunit.assertAlmostEquals(total, 1, 1e-9, name)
      end
   end
   luaunit.assertTrue(count > 5)
end

function suite.test_mistakes_are_named()
   expect.error(function()
      kiln.profile(5)
   end, "kiln.profile", "function")
   expect.error(function()
      kiln.profile(print, { warp = 0 })
   end, "from 1 to 128")
   expect.error(function()
      kiln.profile(function()
         compile "kernel void k() {}".k(0)
      end)
   end, "launched no work-items")
   local kernel = compile "kernel void k(global int *a) { int kiln = 1; *a = kiln; }".k
   expect.error(function()
      kiln.profile(function()
         kernel(1, kiln.buffer("int", 1))
      end)
   end, "k() cannot be profiled", "the name 'kiln'")
end

return suite
