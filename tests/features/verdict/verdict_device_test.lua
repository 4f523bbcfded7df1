-- The verdict on an edit, without a window.
local Detector = require "kiln.features.verdict"
local conclusion = require "kiln.features.verdict.conclusion"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local programs = require "kiln.cl.program"
local stream = require "kiln.cl.stream"

local suite = {}

-- Stands for a script that is saved again and again.
local EditedScript = {}
EditedScript.__index = EditedScript

function EditedScript.new()
   local self = setmetatable({ lines = {} }, EditedScript)
   self.detector = Detector.new(function(version_lists, verdict, worst_output)
      table.insert(self.lines, version_lists[1].name .. ": " .. conclusion.to_text(verdict))
      local _ <close> = self.worst_output
      self.worst_output = worst_output
   end)
   return self
end

-- Runs one frame of the new code, and returns what is then said.
function EditedScript:save(code, frame, can_wait)
   self.program = kiln.compile(code)
   self.detector:note_script_save()
   return self:frame(frame, can_wait)
end

function EditedScript:frame(frame, can_wait, max_commands)
   self.lines = {}
   self.detector:watch(function()
      local report = frame(self.program)
      kiln.finish()
      return report
   end, can_wait, max_commands)
   self.detector:note_intermittent()
   self.detector:end_save { programs.state(self.program) }
   while self.detector:is_busy() do
      self.detector:advance(0.01)
   end
   return table.concat(self.lines, "\n")
end

local function adder(amount, parameters)
   return ("kernel void add(%s) { int i = get_global_id(0); x[i] += %s; }\n"):format(
      parameters or "global float *x",
      amount
   )
end

function suite.test_old_versions_do_not_keep_their_builds()
   local script, x = EditedScript.new(), kiln.buffer("float", 8)
   local held = setmetatable({}, { __mode = "v" })
   for amount = 101, 104 do
      script:save(adder(amount), function(program)
         program.add(8, x)
      end)
      held[amount] = programs.state(script.program).build
   end
   collectgarbage()
   collectgarbage()
   luaunit.assertEquals(
      { held[101] == nil, held[102] == nil, held[104] == nil },
      { true, true, false }
   )
end

function suite.test_output_of_a_kernel_that_works_in_place()
   local script, whole, launches = EditedScript.new(), kiln.buffer("float", 512), 0
   local x = whole:slice(256, 64):as("float", 8, 8)
   local _ <close> = stream.observe(function(record)
      launches = launches + (record.kind == "launch" and 1 or 0)
   end)
   local function frame(program)
      program.add(64, x)
   end
   luaunit.assertEquals(script:save(adder "1", frame), "")
   expect.contains(script:save(adder "2 - 1", frame), "add: ", "%), output unchanged")
   luaunit.assertEquals(
      script:save("// Adds.\n" .. adder "2  -  1 /* one */", frame),
      "add: no measurable change: the code is the same"
   )
   expect.contains(
      script:save(adder "i < 3 ? 1.5f : 1", frame),
      "output differs in 3 values, max 0.5"
   )
   local shown = script.worst_output.memories
   luaunit.assertEquals({ shown.Old:get(2), shown.New:get(2), shown.New:get(3) }, { 4, 4.5, 4 })
   luaunit.assertEquals(shown.Difference.shape, { 8, 8 })
   luaunit.assertEquals(shown.Difference:get(2)[1], 255)
   luaunit.assertEquals(shown.Difference:get(3), { 0, 0, 0, 255 })
   luaunit.assertEquals({ x:get(2), x:get(3), whole:get(0), launches }, { 4.5, 4, 0, 4 })
   luaunit.assertEquals(#script.detector.history.version_lists[1].versions, 3)

   luaunit.assertEquals(
      script:save(adder("n", "global float *x, int n"), function(program)
         program.add(64, x, 1)
      end),
      "add: not compared: its parameters changed"
   )
end

function suite.test_only_edited_kernels_that_ran_well_are_judged()
   local script, x = EditedScript.new(), kiln.buffer("float", 64)
   local other = "kernel void other(global float *x) { x[0] = 0; }"
   local function frame(program)
      program.other(1, x)
      program.add(64, x)
   end
   script:save(adder "1" .. other, frame)
   luaunit.assertEquals(
      script:save(adder "100" .. other, function(program)
         frame(program)
         return "a guard's finding"
      end),
      ""
   )
   luaunit.assertStrMatches(script:save(adder "3" .. other, frame), "add: [^\n]* 64 values, max 2")
end

function suite.test_what_the_old_version_does_wrong_on_the_copies_stays_out_of_the_sketch()
   luaunit.skipIf(expect.driver ~= "pocl", "only guard pages make the write harmless")
   local _ <close> = require("kiln.cl.guards").enable()
   local _ <close> = require("kiln.compiler.build").instrument:set(nil) -- Guards watch such launches.
   local script, x = EditedScript.new(), kiln.buffer("float", 1024)
   local function frame(program)
      program.add(8, x)
      return stream.finish_and_check()
   end
   script:save(adder "1; if (x[i] == 2) x[1024] = 0", frame)
   expect.contains(script:save(adder "1", frame), "output unchanged")
   luaunit.assertNil(frame(script.program))
   luaunit.assertEquals(x:get(0), 3)
end

function suite.test_both_versions_run_without_checks()
   local script, x = EditedScript.new(), kiln.buffer("float", 8)
   local function frame(program)
      program.add(8, x)
   end
   script:save(adder "1", frame)
   local kinds = {}
   local Capture = require "kiln.capture"
   local find_handle = Capture.find_handle
   local _ <close> = require "kiln.util.closer"(function()
      Capture.find_handle = find_handle
   end)
   function Capture.find_handle(build, name)
      kinds[#kinds + 1] = build.kernels[1].checks and "checked" or "plain"
      return find_handle(build, name)
   end
   expect.contains(script:save(adder "2", frame), "output differs")
   luaunit.assertNotNil(programs.state(script.program).build.kernels[1].checks)
   luaunit.assertEquals({ table.unpack(kinds, #kinds - 1) }, { "plain", "plain" })
end

function suite.test_shared_virtual_memory_is_compared_unless_it_holds_a_pointer()
   local has_svm, x = pcall(kiln.svm, "float", 8)
   luaunit.skipIf(not has_svm, "the device has no shared virtual memory")
   local script = EditedScript.new()
   local function frame(program)
      program.add(1, x)
   end
   script:save(adder "1", frame)
   expect.contains(script:save(adder "2 - 1", frame), "output unchanged")
   luaunit.assertEquals(x:get(0), 2)
   x:as("ulong"):set(1, x.address)
   expect.contains(
      script:save(adder "3", frame),
      "not compared: argument 'x' of add() holds a pointer"
   )
end

function suite.test_large_memory_waits_for_the_second_frame_or_is_refused()
   local script, x = EditedScript.new(), kiln.buffer("float", 9 << 20)
   local function frame(program)
      program.add(64, x)
   end
   script.detector.max_bytes = 64 << 20
   script:save(adder "1", frame)
   luaunit.assertEquals(script:save(adder "3", frame, true), "")
   luaunit.assertTrue(script.detector.has_deferred)
   script.detector.max_bytes = 1 << 20
   luaunit.assertEquals(
      script:frame(frame, true),
      "add: not compared: its memory takes 36 MiB, and the limit is 1 MiB"
   )
   luaunit.assertFalse(script.detector.has_deferred)
end

function suite.test_a_build_without_checks_is_parsed_between_frames()
   local script, x = EditedScript.new(), kiln.buffer("float", 64)
   local function frame(program)
      program.add(64, x)
      script.was_parsed = programs.state(program).build.parsed ~= nil
   end
   local _ <close> = require("kiln.compiler.build").instrument:set(nil) -- As with --no-guard.
   script:save(adder "1", frame, true)
   luaunit.assertNil(programs.state(script.program).build.parsed)
   for _, case in ipairs {
      { "#define UNUSED 1\n" .. adder "1", "the code is the same" },
      { adder "3", "output differs in 64 values, max 2" },
   } do
      luaunit.assertEquals(script:save(case[1], frame, true), "")
      luaunit.assertFalse(script.was_parsed)
      expect.contains(script:frame(frame, true), case[2])
   end
   expect.contains(script:save(adder "4", frame, false), "output differs") -- No frame follows.
end

function suite.test_only_first_launches_are_observed_in_a_frame_that_is_not_scanned()
   local script, x = EditedScript.new(), kiln.buffer("float", 64)
   local observed = 0
   local version_list_of = script.detector.history.version_list_of
   function script.detector.history.version_list_of(...)
      observed = observed + 1
      return version_list_of(...)
   end
   local function frame(program)
      program.add(64, x)
   end
   for _, case in ipairs { { "1", "^$" }, { "3", "max 2$" }, { "1", "max 2$" } } do
      luaunit.assertEquals(script:save(adder(case[1]), function() end), "")
      luaunit.assertStrContains(script:frame(frame, false, 0), case[2], true)
      luaunit.assertEquals(script:frame(frame, false, 0), "")
   end
   luaunit.assertEquals(observed, 3)
end

function suite.test_a_kernel_launched_some_frames_after_the_save_keeps_its_old_range()
   local script, x = EditedScript.new(), kiln.buffer("float", 64)
   script:save(adder "1", function(program)
      program.add(64, x)
   end)
   script:save(adder "1; x[i + 32] += 1", function() end)
   local said = script:frame(function(program)
      program.add(32, x)
   end, false, 0)
   expect.contains(said, "output unchanged")
end

function suite.test_a_kernel_that_some_frames_leave_out_is_compared_at_once()
   local script, x = EditedScript.new(), kiln.buffer("float", 64)
   local function frame(program)
      program.add(64, x)
   end
   script:save(adder "1", frame, true)
   script:frame(function() end, true)
   expect.contains(script:save(adder "3", frame, true), "output differs in 64 values, max 2")
end

function suite.test_each_version_runs_with_its_own_range()
   local script, x = EditedScript.new(), kiln.buffer("float", 64)
   local pairwise = "kernel void add(global float *x) { int i = 2 * get_global_id(0); "
      .. "x[i] += 1; x[i + 1] += 1; }"
   local function over(range)
      return function(program)
         program.add(range, x)
      end
   end
   script:save(adder "1", over(64))
   expect.contains(script:save(pairwise, over(32)), "output unchanged")
   luaunit.assertEquals(script:save(pairwise, over(16)), "")
   expect.contains(script:save(pairwise, over { 16, group = 4 }), "output unchanged")
   x = kiln.buffer("float", 32)
   expect.contains(script:save(adder "1", over(32)), "not compared: the size of its memory changed")
end

function suite.test_a_large_gain_and_a_large_loss()
   -- Enough work to outweigh a launch, on each kind of device.
   local items = ({ oclgrind = 2, nvidia = 1 << 16 })[expect.driver] or 1024
   local script, x = EditedScript.new(), kiln.buffer("uint", items)
   local function churn(turns)
      return ([[kernel void churn(global uint *x) {
         uint v = x[get_global_id(0)];
         for (int i = 0; i < %d; i++) v = (v ^ v >> 7) * 2654435761u + i;
         x[get_global_id(0)] = v; }]]):format(turns)
   end
   local function frame(program)
      program.churn(items, x)
   end
   script:save(churn(12000), frame)
   luaunit.assertStrMatches(script:save(churn(1), frame), "churn: [%d.]+× faster %(±%d+%%%), .*")
   expect.contains(script:save(churn(12000), frame), "× slower")
   local versions = script.detector.history.version_lists[1].versions
   luaunit.assertTrue(versions[3].seconds > versions[2].seconds)
end

function suite.test_the_order_of_atomics_is_not_blamed_on_the_edit()
   local items = expect.driver == "oclgrind" and 64 or 1 << 16
   local script, order = EditedScript.new(), kiln.buffer("int", items)
   local code = "kernel void queue(global int *count, global int *order) "
      .. "{ order[atomic_add(count, %s)] = get_global_id(0); }"
   local function frame(program)
      program.queue({ items, group = 8 }, kiln.buffer("int", 1), order)
   end
   script:save(code:format "1", frame)
   local summary = script:save(code:format "2 - 1", frame)
   luaunit.assertTrue(
      (summary:find "unchanged" or summary:find "run to run anyway" or summary:find "its atomics")
         ~= nil,
      summary
   )
end

return suite
