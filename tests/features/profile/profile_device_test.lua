-- kiln profile and kiln devices --bench, on each driver.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local json = require "dkjson"
local luaunit = require "luaunit"

local suite = {}

local HAS_TIMERS = expect.driver ~= "rusticl"
local ODD_NAME = 'sax "py" é\\.cl'

local box = Sandbox.new {
   [ODD_NAME] = [[
kernel void saxpy(float a, global const float *x, global float *y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}
]],
   ["main.lua"] = ([[
local kiln = require "kiln"
local saxpy = kiln.program(%q).saxpy
local x, y, queue = kiln.buffer("float", 1024), kiln.buffer("float", 1024), kiln.queue()
local total = 0
kiln.frame(function(frame)
   x:write(("\0"):rep(4096))
   local first <close> = saxpy({ x, event = true }, 2, x, y)
   local second <close> = saxpy({ x, event = true, queue = queue }, 2, x, y)
   total = total + first:duration() + second:duration()
   local resume = kiln.now() + 0.02
   while kiln.now() < resume do end
   y:read(0, 10)
   local _ <close> = y:map "read"
   print("total " .. total)
   if frame.index == 1 and arg[1] then load(arg[1])() end
end)
]]):format(ODD_NAME),
}

local function profile(...)
   local result = box:kiln { "profile", "main.lua", "--json", ... }
   return result, json.decode(result.stdout)
end

local function by_name(rows)
   local named = {}
   for _, row in ipairs(rows) do
      named[row.name] = row
   end
   return named
end

-- Slices by the name of their track.
local function read_trace(name)
   local tracks, names = {}, {}
   for _, event in ipairs(assert(json.decode(box:read(name))).traceEvents) do
      if event.ph == "X" then
         table.insert(tracks[names[event.tid]], event)
      elseif event.name == "thread_name" then
         names[event.tid], tracks[event.args.name] = event.args.name, {}
      end
   end
   return tracks
end

function suite.test_figures_and_trace_agree_with_what_the_script_did()
   local result, report = profile("--frames", "3", "--trace", "a trace.json")
   luaunit.assertEquals(result.status, 0, result.stderr)
   local kernel, transfers = report.kernels[1], by_name(report.transfers)
   luaunit.assertEquals({ kernel.name, kernel.program, kernel.calls }, { "saxpy", ODD_NAME, 6 })
   luaunit.assertEquals(
      { transfers.write.bytes, transfers.read.bytes, transfers.map.bytes, report.frames.calls },
      { 3 * 4096, 3 * 40, 3 * 4096, 3 }
   )
   luaunit.assertEquals(report.devices[1].clock, HAS_TIMERS and "device" or "host")
   if HAS_TIMERS then
      luaunit.assertAlmostEquals(kernel.total, tonumber(result.stderr:match ".*total (%S+)"), 1e-12)
   else
      expect.contains(report.notes[1], "timers are fake")
   end
   local pause
   for _, gap in ipairs(report.gaps) do
      pause = gap.after == "saxpy" and gap.before == "read" and gap or pause
   end
   luaunit.assertTrue(pause.calls == 3 and pause.min > 0.019 and report.devices[1].idle > 0.057)

   local tracks = read_trace "a trace.json"
   luaunit.assertEquals(tracks.builds[1].name, ODD_NAME)
   luaunit.assertEquals(#tracks["queue 1"], 3)
   for i, launch in ipairs(tracks["queue 1"]) do
      local frame = by_name(tracks.host)["frame " .. i - 1]
      luaunit.assertTrue(launch.ts >= frame.ts and launch.ts + launch.dur <= frame.ts + frame.dur)
   end
   local ended = 0
   for _, slice in ipairs(tracks["default queue"]) do
      luaunit.assertTrue(slice.ts >= ended - 1e-4)
      ended = slice.ts + slice.dur
   end
end

function suite.test_peaks_are_remembered_for_benchmarks()
   box:write(
      "bench.lua",
      [[
local kiln = require "kiln"
local x = kiln.buffer("float", 1024)
local function fill() x:fill(1) end
local results = kiln.bench({ one = fill, two = fill }, { bytes = 4096, seconds = 0.01 })
io.stderr:write(results.one.bytes_share and results.one.bytes_per_second / results.one.bytes_share or "none")
]]
   )
   local function kiln(words)
      words.XDG_CACHE_HOME = box:path "cache"
      return box:kiln(words)
   end
   local before = kiln { "run", "bench.lua" }
   luaunit.assertEquals(before.stderr, "none")
   expect.contains(before.stdout, "baseline", "B/s", "kiln devices --bench")
   luaunit.assertEquals(before.stdout:find "timers are fake" == nil, HAS_TIMERS)

   local listing = kiln { "devices", "--bench", "--json" }
   luaunit.assertEquals(listing.status, 0, listing.stderr)
   local peak = json.decode(listing.stdout).platforms[1].devices[1].peak
   -- Work that the compiler had removed would give rates beyond any device.
   luaunit.assertTrue(peak.flops_per_second > 0 and peak.flops_per_second < 1e15)
   luaunit.assertTrue(peak.bytes_per_second > 0 and peak.bytes_per_second < 3e13)
   local after = kiln { "run", "bench.lua" }
   expect.contains(after.stdout, "of peak")
   luaunit.assertAlmostEquals(tonumber(after.stderr) / peak.bytes_per_second, 1, 1e-9)

   local result = kiln { "profile", "main.lua", "--counts", "--json", "--frames", "3" }
   luaunit.assertEquals(result.status, 0, result.stderr)
   local row = json.decode(result.stdout).kernels[1]
   local bound = peak.flops_per_second / peak.bytes_per_second > 1 / 6 and "memory" or "compute"
   local counts, mean = row.counts, row.total / row.calls
   luaunit.assertEquals(
      { counts.launches, counts.flops, counts.flops_high, counts.bytes.global, counts.bound },
      { 6, 2048, 2048, { read = 8192, written = 4096 }, bound }
   )
   local least = math.max(12288 / peak.bytes_per_second, 2048 / peak.flops_per_second)
   luaunit.assertAlmostEquals(counts.intensity, 1 / 6, 1e-9)
   luaunit.assertAlmostEquals(counts.roof_share * mean / least, 1, 1e-9)
end

-- The rest does not depend on the driver, and Oclgrind starts fastest.
if expect.driver ~= "oclgrind" then
   return suite
end

function suite.test_the_table_names_everything()
   local result = box:kiln { "profile", "main.lua", "--frames", "2" }
   expect.contains(
      result.stdout,
      "total ",
      "1 build in",
      "2 frames of",
      "\nsaxpy  ",
      "B/s",
      "saxpy and read"
   )
end

function suite.test_a_script_that_ends_early_still_gets_its_report()
   for ending, status in pairs {
      ["error 'oops'"] = 1,
      ["os.exit(7)"] = 7,
      ["os.exit(true)"] = 0,
      ["io.popen 'kill -INT $PPID':close() while true do end"] = 130,
   } do
      local result, report = profile("--trace", "early.json", "--", ending)
      luaunit.assertEquals({ result.status, report.kernels[1].calls }, { status, 4 }, result.stderr)
      luaunit.assertEquals(
         { report.finished, #read_trace("early.json")["queue 1"] },
         { status == 0, 2 }
      )
      os.remove(box:path "early.json")
   end
end

function suite.test_a_bad_trace_path_is_refused_before_the_run_and_a_failed_load_spares_the_old_trace()
   for path, fragment in pairs {
      ["main.lua"] = "the ending .json",
      ["no/x.json"] = "there is no folder no",
   } do
      local result = profile("--trace", path)
      luaunit.assertEquals({ result.status, result.stdout }, { 2, "" })
      expect.contains(result.stderr, fragment)
   end
   box:write("old.json", "old")
   box:write("broken.lua", "(")
   local result = box:kiln { "profile", "broken.lua", "--trace", "old.json" }
   luaunit.assertEquals({ result.status, box:read "old.json" }, { 1, "old" })
end

function suite.test_counts_cover_every_address_space_and_vector_operators()
   box:write(
      "spaces.lua",
      [=[
local kiln = require "kiln"
local program = kiln.compile [[
kernel void spaces(global float *a, constant float *c, global int *n, read_only image2d_t from,
                   write_only image2d_t to) {
    local float shared[16];
    int i = get_global_id(0);
    shared[i] = c[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 v = mad(vload4(i, a), read_imagef(from, (int2)(i, 0)), (float4)shared[15 - i]);
    atomic_inc(n);
    write_imagef(to, (int2)(i, 0), v);
}
kernel void add(global float4 *a, global float4 *b) { a[get_global_id(0)] += b[get_global_id(0)]; }
]]
local a, b = kiln.buffer("float", 64), kiln.buffer("float4", 10)
local from, to = kiln.image("rgba8", 16, 1), kiln.image("rgba32f", 16, 1)
program.spaces({ 16, group = 16 }, a, a, kiln.buffer("int", 1), from, to)
program.add(b, b, b:clone())
]=]
   )
   local cache = box:path "without peaks"
   local result = box:kiln { "profile", "spaces.lua", "--counts", "--json", XDG_CACHE_HOME = cache }
   local counted = json.decode(result.stdout)
   expect.contains(result.stderr, "Measuring the peaks")
   luaunit.assertEquals(counted.builds.calls, 1)
   local kernels = by_name(counted.kernels)
   local spaces, add = kernels.spaces.counts, kernels.add.counts
   luaunit.assertEquals(spaces.bytes, {
      global = { read = 16 * (16 + 4), written = 16 * 4 },
      constant = { read = 64, written = 0 },
      ["local"] = { read = 64, written = 64 },
      private = { read = 0, written = 0 },
      image = { read = 16 * 4, written = 16 * 16 },
   })
   luaunit.assertEquals(
      { spaces.flops, spaces.flops_high, spaces.operations.barrier },
      { 128, 128, 16 }
   )
   luaunit.assertEquals({ add.flops, add.flops_high }, { 40, 40 })
   result = box:kiln { "profile", "spaces.lua", "--counts", XDG_CACHE_HOME = cache }
   expect.contains(result.stdout, "320 / 160", "of the memory roof")
end

return suite
