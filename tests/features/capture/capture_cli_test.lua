-- kiln capture as a command: choosing launches, folders, statuses, and what it says.
local Sandbox = require "support.sandbox"
local capturing = require "support.capturing"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local native = require "kiln.native"

local suite = {}

local equal, APPLICATION = luaunit.assertEquals, capturing.APPLICATION

local function listing(box, folder)
   local names = native.file.list(box:path(folder)) or {}
   table.sort(names)
   return names
end

local function capture_file(options, code, build_options, input)
   local box = Sandbox.new { ["k.cl"] = code or capturing.SCALE }
   local command = { APPLICATION, "file", "k.cl", build_options or "-DEXTRA=0" }
   return capturing.run(box, options, command, input or "64\n"), box
end

function suite.test_the_list_adds_up_child_processes()
   local twice = { "sh", "-c", '"$0" sequence; "$0" sequence; exit 7', APPLICATION }
   local result = capturing.run(Sandbox.new(), { "--list" }, twice)
   equal({ result.status, result.stdout }, { 7, ("10609 169 e4b9ed1c\n"):rep(2) })
   local time = " +[%d.]+ %S+s"
   luaunit.assertStrMatches(
      result.stderr,
      "kernel +global size +group +launches +first +total +median\n.*"
   )
   luaunit.assertStrMatches(result.stderr, ".*\nadd +8 +driver's +6 +1" .. time:rep(2) .. "\n.*")
   luaunit.assertStrMatches(
      result.stderr,
      ".*\nsquare +4 to 8 +driver's +6 +2" .. time:rep(2) .. "\n.*"
   )
end

function suite.test_the_list_has_the_times_of_the_applications_own_events()
   local box = Sandbox.new {
      ["a.lua"] = [[
local kiln = require "kiln"
local spin = kiln.compile("kernel void spin(global uint *x, int n) { while (n--) *x = *x * 3 + n; }").spin
local x, times, total = kiln.buffer("uint", 1), {}, 0
for i = 1, 201 do
   times[i] = spin({ 1, event = true }, x, i * 1000):duration()
   total = total + times[i]
end
table.sort(times)
print(total, times[101])]],
   }
   local result = capturing.run(box, { "--list" }, { Sandbox.KILN, "run", "--no-guard", "a.lua" })
   local wanted = { result.stdout:match "(%S+)%s(%S+)" }
   local got = { result.stderr:match "\nspin .- 201 +1 +(%S+) (%S+) +(%S+) (%S+)\n" }
   local UNITS = { s = 1, ms = 1e-3, ["µs"] = 1e-6 }
   for i, seconds in ipairs(wanted) do
      luaunit.assertAlmostEquals(got[2 * i - 1] * UNITS[got[2 * i]] / seconds, 1, 0.01)
   end
   equal(#wanted, 2)
end

function suite.test_the_list_counts_every_one_of_many_launches_and_marks_its_estimates()
   local result = capturing.scenario(Sandbox.new(), { "--list" }, "launches")
   luaunit.assertStrMatches(result.stderr, ".*\nadd +64 +driver's +200000 +1 +~%S+ %S+ +~%S+ %S+\n")
end

function suite.test_launches_are_chosen_by_kernel_and_by_number_across_processes()
   local box = Sandbox.new()
   capturing.scenario(box, { "each" }, "sequence")
   equal(listing(box, "each"), { "add", "square" })
   equal(listing(box, "each/add"), { "add.cl", "capture.json", "expected", "main.lua", "x.npy" })
   expect.contains(capturing.assert_replays(box, "each/square"), "launch 1 of square()", "{ 4 },")

   capturing.scenario(box, { "third", "--kernel", "add", "--launch", "3" }, "sequence")
   expect.contains(capturing.assert_replays(box, "third"), 'kiln.param("amount", 3.0)')
   local twice = { "sh", "-c", '"$0" sequence; "$0" sequence', APPLICATION }
   capturing.run(box, { "across", "--launch", "6..7" }, twice)
   expect.contains(capturing.assert_replays(box, "across"), "launches 6 to 7", "memory.x_2")
end

function suite.test_a_replay_fails_on_another_result_but_not_under_other_parameters()
   local _, box = capture_file { "saved", "--kernel", "scale" }
   box:write("saved/scale.cl", (capturing.SCALE:gsub("EXTRA", "(i == 5)")))
   local result = box:kiln { "run", "saved/main.lua" }
   equal(result.status, 1)
   expect.contains(
      result.stderr,
      "differs from expected/x.npy: x[5] is 24, not 18; 1 of 64 elements"
   )
   result = box:kiln { "run", "saved/main.lua", "--set", "by=2" }
   equal(result, {
      status = 0,
      stdout = "expected/x.npy: not compared, since by is 2.0, and was 3.0\n",
      stderr = "",
   })
   for _, command in ipairs { "check", "profile" } do
      result = box:kiln { command, "saved/main.lua" }
      equal(result.status, 0, result.stderr)
      expect.contains(result.stderr, "warning: the result differs")
   end
   box:write(
      "saved/main.lua",
      (box:read("saved/main.lua"):gsub("device = ", "tolerance = 6.5, %0"))
   )
   expect.contains(box:kiln({ "run", "saved/main.lua" }).stderr, "this tolerance cannot fail")
   box:write("saved/main.lua", (box:read("saved/main.lua"):gsub("= 6%.5", "= { relative = 0.4 }")))
   expect.contains(
      box:kiln({ "run", "saved/main.lua" }).stdout,
      "64 elements, within the tolerance"
   )
end

function suite.test_the_application_keeps_its_streams_environment_descriptors_and_status()
   local script = "cat; echo warned >&2; ls /proc/$$/fd; grep 'Sig[BI]' /proc/self/status; "
      .. "env | grep -v '^OPENCL_LAYERS=\\|^KILN_CAPTURE=' | sort | cksum; exit 42"
   local box = Sandbox.new()
   local command = { "env", "-u", "POCL_PREGION_VALUE_REMAT", "sh", "-c", script }
   local alone = box:run(command, "typed\n")
   command = {
      "env",
      "-u",
      "POCL_PREGION_VALUE_REMAT",
      Sandbox.KILN,
      "capture",
      "--list",
      "--",
      "sh",
      "-c",
      script,
   }
   local result = box:run(command, "typed\n")
   equal({ result.status, result.stdout }, { 42, alone.stdout })
   expect.contains(result.stderr, "warned\n", "layer was never loaded into sh", "ocl-icd 2.3")
end

function suite.test_a_launch_that_crashes_the_application_is_saved()
   luaunit.skipIf(not expect.may_crash, "it has a wild pointer")
   local wild = capturing.SCALE:gsub("x%[i%]", "x[i - (1L << 50)]")
   local box = Sandbox.new { ["k.cl"] = wild }
   local command = { "sh", "-c", 'exec "$0" file k.cl -DEXTRA=0 2>/dev/null', APPLICATION }
   local result = capturing.run(box, { "saved", "--kernel", "scale" }, command, "64\n")
   luaunit.assertNotEquals(result.status, 0)
   expect.contains(result.stderr, "has no results to compare: the application ended during it")
   equal(listing(box, "saved"), { "capture.json", "main.lua", "scale.cl", "x.npy" })
   expect.contains(
      box:kiln({ "run", "saved/main.lua" }).stderr,
      "scale.cl:4:5: error: out-of-bounds"
   )
end

function suite.test_a_signal_reaches_the_application_and_a_launch_that_hangs_is_saved()
   luaunit.skipIf(not expect.may_crash, "it has an endless loop")
   local endless =
      "kernel void scale(volatile global float *x, float by) { while (*x > 0) continue; }"
   local box = Sandbox.new { ["k.cl"] = endless }
   local script = [[
echo 1 | "$0" capture saved --launch 1 -- "$1" file k.cl "" & kiln=$!
until [ "$(cat .kiln-*/new/x.npy 2>/dev/null | wc -c)" = 384 ]; do sleep 0.05; done
sleep 0.3; kill -TERM $kiln; wait $kiln]]
   local result = box:run { "timeout", "60", "sh", "-c", script, Sandbox.KILN, APPLICATION }
   equal(result.status, 143)
   expect.contains(result.stderr, "wrote saved/main.lua", "was ended by signal 15")
   equal(kiln.load(box:path "saved/x.npy"):get(63), 64)
end

function suite.test_the_application_outlives_kiln()
   local box = Sandbox.new { ["k.cl"] = capturing.SCALE }
   local script = '{ echo 64; until [ -e go ]; do sleep 0.05; done; echo 64; } | "$0" file k.cl -DEXTRA=0 &\n'
      .. "until grep -q 192 out; do sleep 0.05; done; kill -KILL $PPID; touch go; wait; echo ended"
   local session <close> = capturing.start(
      box,
      { "saved", "--launch", "2" },
      { "sh", "-c", script, APPLICATION }
   )
   session:await("out", "3 192")
   session:await("out", "3 192")
   session:await("out", "ended")
end

function suite.test_a_folder_is_not_overwritten_without_force()
   local _, box = capture_file { "saved", "--kernel", "scale" }
   box:write("saved/scale.cl", "edited")
   box:write("saved/notes.txt", "mine")
   local command = { APPLICATION, "file", "k.cl", "-DEXTRA=0" }
   local result = capturing.run(box, { "saved", "--kernel", "scale" }, command, "64\n")
   equal({ result.status, result.stdout, box:read "saved/scale.cl" }, { 2, "", "edited" })
   expect.contains(result.stderr, "saved is not empty", "--force")
   capturing.run(box, { "saved", "--kernel", "other", "--force" }, command, "64\n")
   equal(box:read "saved/scale.cl", "edited")
   capturing.run(box, { "saved", "--kernel", "scale", "--force" }, command, "64\n")
   equal({ box:read "saved/scale.cl", box:read "saved/notes.txt" }, { capturing.SCALE, "mine" })
   equal(
      listing(box, "saved"),
      { "capture.json", "expected", "main.lua", "notes.txt", "scale.cl", "x.npy" }
   )
end

function suite.test_a_failed_write_leaves_nothing_and_the_application_goes_on()
   local box = Sandbox.new()
   local limited =
      { "sh", "-c", 'trap "" XFSZ; ulimit -f 65536; exec "$0" large 80 1', APPLICATION }
   local result = capturing.run(box, { "saved", "--launch", "1" }, limited)
   equal(result.status, 0)
   expect.contains(result.stderr, "cannot save saved/x.npy: File too large")
   equal(listing(box, "."), { ".stderr", ".stdin", ".stdout" })
end

function suite.test_memory_past_the_limit_is_refused()
   luaunit.skipIf(kiln.device().type ~= "cpu" or expect.driver ~= "pocl", "it would be allocated")
   local result = capturing.scenario(Sandbox.new(), { "saved" }, "large", "512", "33")
   equal(result.status, 0)
   expect.contains(result.stderr, "first(): its memory, 16.5 GiB, exceeds the limit of 16 GiB")
end

function suite.test_names_and_options_stay_text()
   local code =
      "kernel void scale(global float *end, float nil) { end[get_global_id(0)] *= nil + EXTRA; }"
   local box, name = Sandbox.new { ["k.cl"] = code }, 'a\nos.exit(9) --"]]'
   assert(
      os.execute(("cp %s %s"):format(Sandbox.quote(APPLICATION), Sandbox.quote(box:path(name))))
   )
   local options = "-DEXTRA=0 -DUNUSED=]]..os.exit(9)..[[ -g"
   capturing.run(
      box,
      { "saved", "--kernel", "scale" },
      { "./" .. name, "file", "k.cl", options },
      "64\n"
   )
   expect.contains(
      capturing.assert_replays(box, "saved"),
      '["end"] = memory["end"]',
      'params["nil"].value'
   )
end

function suite.test_source_as_people_save_it()
   local code = "\xEF\xBB\xBF// caf\xE9\r\n" .. capturing.SCALE:gsub("\n", "\r\n")
   local _, box = capture_file({ "saved", "--kernel", "scale" }, code)
   capturing.assert_replays(box, "saved")
   local result = capture_file({ "--guard" }, code, nil, "65\n")
   expect.contains(result.stderr, "k.cl:5:5: error: out-of-bounds")
end

function suite.test_guard_finds_a_kernel_inside_the_applications_source_or_writes_a_copy()
   local box = Sandbox.new {
      ["host.c"] = "// A host.\n" .. capturing.SCALE:gsub("[^\n]+", '    "%0\\n"'),
      ["k.text"] = capturing.SCALE,
   }
   local command = { APPLICATION, "file", "k.text", "-DEXTRA=0" }
   expect.contains(capturing.run(box, { "--guard" }, command, "65\n").stderr, "host.c:5:10: error:")
   os.remove(box:path "host.c")
   local path =
      capturing.run(box, { "--guard" }, command, "65\n").stderr:match "^(/%S+/scale.cl):4:5"
   equal(box:run({ "cat", path }).stdout, capturing.SCALE)
end

function suite.test_says_why_nothing_was_captured()
   local box = Sandbox.new()
   for reason, options in pairs {
      ["has no kernel 'sqare'; did you mean 'square'?"] = { "--kernel", "sqare" },
      ["there is no launch 9: the application had 6 launches"] = { "--launch", "9" },
      ["there is no launch 4: add() had 3 launches"] = { "--kernel", "add", "--launch", "4..5" },
   } do
      local result = capturing.scenario(box, { "saved", table.unpack(options) }, "sequence")
      equal({ result.status, box:read "saved" }, { 0 })
      expect.contains(result.stderr, reason)
   end
   equal(capturing.run(box, { "--guard" }, { "true" }).status, 1)
end

function suite.test_wrong_usage_runs_nothing()
   local box =
      Sandbox.new { file = "", ["bad/capture.json"] = '{ "version": 1,\n "programs": [3] }' }
   box:write("new/capture.json", '{ "version": 2 }')
   for reason, options in pairs {
      ["give a folder"] = {},
      ["--list writes nothing"] = { "saved", "--list" },
      ["give --list or --guard, not both"] = { "--list", "--guard" },
      ["--inject takes no --kernel"] = { "saved", "--inject", "--kernel", "a" },
      ["N or N..M"] = { "saved", "--launch", "3..2" },
      ["at most 1000 launches"] = { "saved", "--launch", "1..1001" },
      ["file is not a folder"] = { "file" },
      ["cannot write file/below"] = { "file/below" },
      ["saved has no capture.json"] = { "saved", "--inject" },
      ["bad/capture.json is damaged"] = { "bad", "--inject" },
      ["from a newer Kiln"] = { "new", "--inject" },
   } do
      local result = capturing.run(box, options, { "echo", "ran" })
      equal({ result.status ~= 0, result.stdout }, { true, "" }, reason)
      expect.contains(result.stderr, reason)
   end
   expect.contains(
      box:kiln({ "capture", "saved", "./app" }).stderr,
      "put the application and its own after --"
   )
   expect.contains(
      capturing.run(box, { "--list" }, { "bad" }).stderr,
      "cannot run bad",
      "write ./bad"
   )
end

function suite.test_a_capture_of_version_1_replays_and_is_injected()
   local box = Sandbox.new { ["k.cl"] = capturing.SCALE }
   box:run { "cp", "-r", Sandbox.ROOT .. "/tests/fixtures/version1.capture", "saved" }
   capturing.assert_replays(box, "saved")
   box:write("saved/scale.cl", (capturing.SCALE:gsub("EXTRA", "1")))
   local command = { APPLICATION, "file", "k.cl", "-DEXTRA=0" }
   expect.contains(capturing.run(box, { "saved", "--inject" }, command, "64\n").stdout, "4 256")
end

return suite
