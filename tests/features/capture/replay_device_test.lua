-- On every driver, a captured launch replays exactly, and the application computes what it did alone.
local Sandbox = require "support.sandbox"
local capabilities = require "kiln.cl.capabilities"
local capturing = require "support.capturing"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local random = require "support.random"

local suite = {}

local equal = luaunit.assertEquals

local GAIN = [[
typedef struct { char is_on; float2 by; int steps[2]; } Gain;
typedef struct { char tag; float mass; } Body;
]]

local function run_alone(scenario, files)
   local alone = Sandbox.new(files):run { capturing.APPLICATION, scenario }
   luaunit.skipIf(alone.status == 9, "this driver cannot run it: " .. alone.stderr)
   equal(alone.status, 0, alone.stderr)
   return alone.stdout
end

-- Also runs it with checks, which must find nothing and change nothing.
local function round_trip(scenario, launches, files)
   local printed, box = run_alone(scenario, files), Sandbox.new(files)
   local result = capturing.scenario(box, { "saved", "--launch", launches or "1" }, scenario)
   equal({ result.status, result.stdout }, { 0, printed }, result.stderr)
   local guarded = capturing.scenario(Sandbox.new(files), { "--guard" }, scenario)
   equal({ guarded.status, guarded.stdout }, { 0, printed }, guarded.stderr)
   luaunit.assertStrMatches(guarded.stderr, ".*kiln: no fault in %d+ launche?s? of %d kernels?\n")
   return capturing.assert_replays(box, "saved"), box
end

function suite.test_structs_local_memory_offsets_and_a_header_that_is_gone()
   local script, box = round_trip("arguments", "1", { ["inc/gain.h"] = GAIN })
   expect.contains(
      script,
      'SCALE = "0.5f"',
      'options = "-cl-mad-enable"',
      'params.bias = kiln.param("bias", 0.1)',
      'params.size = kiln.param("size", { 8, 6 }, { integer = true })',
      "{ 8, 4, group = { 4, 1 }, offset = { 0, 2 } }",
      "gain = { by = { 2.0, 0.1 }, is_on = 1, steps = { 5, 6 } }",
      "none = kiln.null",
      "big = 0xFFFFFFFFFFFFFFFE,",
      "tile = kiln.local_array(4)",
      'kiln.show(memory.out, { name = "out" })'
   )
   equal({ box:read "inc/gain.h", box:read "saved/gain.h" }, { nil, GAIN })
   equal(kiln.load(box:path "saved/table.npy").shape, { 8, 6 })
   expect.contains(box:read "saved/bodies.npy", "[('tag', '|i1'), ('', '|V3'), ('mass', '<f4')]")
end

function suite.test_sub_buffers_overlap_as_they_did_and_the_rest_of_their_pool_is_left_out()
   local script, box = round_trip "aliases"
   expect.contains(script, "a = memory.a:slice(0, 16)", "same = memory.a:slice(0, 16)")
   local pool = kiln.load(box:path "saved/a.npy")
   equal({ #pool, pool:get(0) }, { 1032, 1024 })
   equal(kiln.load(box:path "saved/ragged.npy"):read(), { 100, 101, 102, 103, 104, 105, 0, 0 })
end

function suite.test_host_pointers_maps_and_memory_that_the_host_may_not_read()
   luaunit.skipIf(expect.driver == "oclgrind", "it is too large for a simulator")
   local _, box = round_trip "host_memory"
   equal(kiln.load(box:path "saved/own.npy"):get(699999), 5)
   kiln.expect(kiln.load(box:path "saved/hidden.npy"), function(i)
      return i + 3
   end)
end

function suite.test_images_and_samplers()
   expect.contains(
      round_trip "images",
      'kiln.image("rgba8", 1000, 700)',
      'kiln.image("rgba32f", 4, 3, 2)',
      'kiln.image("rgba8", 2, 2, { layers = 3 })',
      'kiln.sampler { edge = "wrap", filter = "linear", normalized = true }',
      'kiln.show(memory.small, { name = "small" })'
   )
end

function suite.test_a_launch_waits_for_another_queue()
   local _, box = round_trip "queues"
   equal(kiln.load(box:path "saved/x.npy"):read(), { 10, 20, 30, 40 })
   local listed = capturing.scenario(box, { "--list" }, "queues")
   expect.contains(listed.stdout, "properties 0\n")
end

function suite.test_threads_that_share_a_queue_and_a_buffer()
   luaunit.skipIf(expect.driver == "oclgrind", "it is not thread-safe")
   local script = round_trip("threads", "300..340")
   equal(select(2, script:gsub("program%.add {", "")), 41)
end

function suite.test_units_that_were_compiled_apart_and_linked()
   local _, box = round_trip "link"
   equal(kiln.load(box:path "saved/expected/x.npy"):get(0), (1 + 1) * 3 - 100)
end

function suite.test_a_sequence_has_what_the_host_wrote_between_its_launches()
   local script, box = round_trip("sequence", "1..6")
   expect.contains(script, "amount = 2.0", 'memory.x:copy_from(kiln.load("x-2.npy"')
   equal(kiln.load(box:path "saved/expected/y.npy"):read(0, 2), { 103 ^ 2, 7 ^ 2 })
   -- An edit of the first kernel reaches the last result, as they share their memory.
   box:write(
      "saved/add.cl",
      (box:read("saved/add.cl"):gsub("%+= amount", "+= amount + (amount > 2)"))
   )
   expect.contains(box:kiln({ "run", "saved/main.lua" }).stderr, "x-2[0] is 104, not 103")
end

function suite.test_a_launch_that_waits_for_a_user_event_is_refused_and_runs()
   luaunit.skipIf(expect.driver == "oclgrind", "it aborts")
   local printed, box = run_alone "user_event", Sandbox.new()
   local result = capturing.scenario(box, { "saved" }, "user_event")
   equal({ result.status, result.stdout }, { 0, printed })
   expect.contains(result.stderr, "cannot capture launch 1 of scale(): it waits for a user event")
   luaunit.assertNil(box:read "saved")
end

function suite.test_shared_virtual_memory_is_refused_by_name()
   luaunit.skipIf(not pcall(kiln.svm, "float", 1), "the device has none")
   local result = capturing.scenario(Sandbox.new(), { "saved" }, "svm")
   equal({ result.status, result.stdout }, { 0, "8\n" })
   expect.contains(result.stderr, "scale(): argument 'x' is shared virtual memory")
   result = capturing.scenario(Sandbox.new(), { "--guard" }, "svm")
   equal({ result.status, result.stdout }, { 1, "8\n" })
   expect.contains(result.stderr, "scale() runs unchecked", "no launch was checked")
end

function suite.test_a_cached_binary_is_traced_to_its_source()
   local box = Sandbox.new()
   run_alone "binary"
   expect.contains(capturing.scenario(box, { "--list" }, "binary").stderr, "from source")
   expect.contains(capturing.scenario(box, { "saved" }, "binary").stderr, "from binary")
   capturing.assert_replays(box, "saved/scale")

   local stranger = { capturing.APPLICATION, "binary", XDG_CACHE_HOME = box:path "other" }
   local result = capturing.run(box, { "unknown" }, stranger)
   equal({ result.status, result.stdout:sub(1, 6) }, { 0, "3 192 " })
   expect.contains(result.stderr, "from binary", "scale(): the application loaded it as a binary")
   result = capturing.run(box, { "rejected", "--reject-binaries" }, stranger)
   expect.contains(result.stderr, "from source")
   capturing.assert_replays(box, "rejected/scale")
end

function suite.test_spirv()
   luaunit.skipIf(not capabilities.SPIRV.is_supported(kiln.device()), "the device lacks SPIR-V")
   local box = Sandbox.new { ["k.cl"] = capturing.SCALE }
   local steps = "clang-15 -c -O2 -emit-llvm -fno-discard-value-names -Xclang -no-opaque-pointers "
      .. "-target spir64 -DEXTRA=%d k.cl && llvm-spirv-15 k.bc -o %s"
   local made = box:run { "sh", "-c", steps:format(0, "k.spv") }
   luaunit.skipIf(made.status == 127, "llvm-spirv-15 is not installed")
   capturing.scenario(box, { "saved", "--kernel", "scale" }, "spirv", "k.spv")
   expect.contains(capturing.assert_replays(box, "saved"), 'kiln.program("scale.spv")')
   box:run { "sh", "-c", steps:format(1, "saved/scale.spv") }
   expect.contains(
      capturing.scenario(box, { "saved", "--inject" }, "spirv", "k.spv").stdout,
      "4 256"
   )
end

local SCALARS = { "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float" }

-- Kiln is the application here. Each kernel copies its arguments' bytes, so any change shows.
local function random_launch(number)
   local parameters, body, arguments = { "global uint *out" }, {}, { "out" }
   for i = 1, math.random(1, 6) do
      local scalar, lanes = random.pick(SCALARS), random.pick { 1, 1, 2, 4, 8 }
      local name = scalar .. (lanes > 1 and lanes or "")
      local size = string.packsize(random.PACK_CODES[scalar]) * lanes
      if random.chance(0.5) then
         local values = random.list(lanes, function()
            return ("%q"):format(random.scalar(scalar))
         end)
         parameters[i + 1], arguments[i + 1] =
            ("%s a%d"):format(name, i), ("{ %s }"):format(table.concat(values, ", "))
         arguments[i + 1] = lanes == 1 and values[1] or arguments[i + 1]
         body[i] = ("MIX(&a%d, private, %d)"):format(i, size)
      else
         local count = math.random(1, 40)
         parameters[i + 1] = ("global %s *a%d"):format(name, i)
         arguments[i + 1] = ("kiln.buffer(%q, %q)"):format(name, random.bytes(size * count))
         body[i] = ("MIX(a%d, global, %d) *(global uchar *)a%d += 1;"):format(i, size * count, i)
      end
   end
   local kernel = ("kernel void k%d(%s) { %s }"):format(
      number,
      table.concat(parameters, ", "),
      table.concat(body, " ")
   )
   return kernel,
      ("program.k%d({ 1, group = 1 }, %s)"):format(number, table.concat(arguments, ", "))
end

function suite.test_random_signatures_and_values()
   random.seed(tonumber(os.getenv "KILN_TEST_SEED") or 21)
   local kernels =
      { "#define MIX(p, s, n) for (int j = 0; j < n; j++) *out = *out * 31 + ((s uchar *)p)[j];" }
   local lines = {
      'local kiln = require "kiln"',
      'local program, out = kiln.program "k.cl", kiln.buffer("uint", 1)',
   }
   for number = 1, 8 do
      kernels[#kernels + 1], lines[#lines + 1] = random_launch(number)
   end
   lines[#lines + 1] = "print(out:get(0))"
   local box =
      Sandbox.new { ["k.cl"] = table.concat(kernels, "\n"), ["a.lua"] = table.concat(lines, "\n") }
   local command = { Sandbox.KILN, "run", "--no-guard", "a.lua" }
   local result = capturing.run(box, { "saved", "--launch", "1..8" }, command)
   equal(result.status, 0, result.stderr)
   equal(kiln.load(box:path "saved/expected/out.npy"):get(0), tonumber(box:run(command).stdout))
   capturing.assert_replays(box, "saved")
end

return suite
