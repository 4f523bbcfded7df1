-- kiln.load and memory:save, beside the fastest library that does the same in host memory.
local Process = require "kiln.util.process"
local Sandbox = require "support.sandbox"
local json = require "dkjson"
local kiln = require "kiln"
local measure = require "bench.measure"
local native = require "kiln.native"

local benches = {}

local SEED = os.getenv "KILN_BENCH_SEED" or "1"
local MIN_ROUNDS, MAX_ROUNDS, SECONDS_A_CASE = 3, 25, 0.15
local WHEELS = { "opencv-python-headless", "pillow", "numpy", "pandas" }

local function peer_python(box)
   local venv = os.getenv "KILN_BENCH_WHEELS" or Sandbox.ROOT .. "/build-wheels"
   local python = venv .. "/bin/python"
   if not native.file.status(venv .. "/bin/f2py") then
      measure.run(box, { "/usr/bin/python3", "-m", "venv", venv })
      measure.run(box, { python, "-m", "pip", "install", table.unpack(WHEELS) })
   end
   return python
end

local function ask(peer, command)
   local answer = ""
   if command then
      assert(peer:write(command .. "\n"))
   end
   while not answer:find "\n" do
      native.system.sleep(0.0005)
      answer = answer .. (peer:read() or assert(not peer:wait(0), "the peer has failed") and "")
   end
   return json.decode(answer)
end

local function seconds(action)
   local start = kiln.now()
   action()
   kiln.finish()
   return kiln.now() - start
end

-- Returns Kiln's median time, and the fastest peer's with its name.
local function time_case(box, peer, case)
   local function load()
      return kiln.load(box:path(case.load), { type = case.type })
   end
   local source <close> = case.save and load()
   local function work()
      local made = source and source:save(box:path(case.save)) or not source and load()
      for _, memory in pairs(type(made) == "table" and made or { made or nil }) do
         memory:release()
      end
   end
   local own, others, stop = {}, {}, kiln.now() + SECONDS_A_CASE
   while #own < MIN_ROUNDS or #own < MAX_ROUNDS and kiln.now() < stop do
      own[#own + 1] = seconds(work)
      for name, time in pairs(ask(peer, "time")) do
         others[name] = others[name] or {}
         table.insert(others[name], time)
      end
   end
   local best, fastest = math.huge, nil
   for name, times in pairs(others) do
      if measure.median(times) < best then
         best, fastest = measure.median(times), name
      end
   end
   return measure.median(own), best, fastest
end

-- Without wheels, the peers are the system's libraries, which Kiln itself uses.
for group, has_wheels in pairs {
   load_pictures = true,
   save_pictures = true,
   load_arrays = true,
   load_tables = true,
   load_other_pictures = false,
   load_meshes = false,
} do
   benches[group] = function()
      local box = Sandbox.new()
      local script = Sandbox.ROOT .. "/tests/bench/media_peer.py"
      local python = has_wheels and peer_python(box) or "/usr/bin/python3"
      local command = { python, script, group, SEED, box.folder }
      local peer <close> =
         assert(Process.start(command, { takes_input = true, pipes_output = true }))
      print(("%s, seed %s (target: 1.2 times the fastest peer)"):format(group, SEED))
      local case, ratios, sizes = ask(peer), {}, {}
      while case.name do
         local own, best, fastest = time_case(box, peer, case)
         local size = case.save and #box:read(case.save) / #box:read(fastest .. "." .. case.save)
         ratios[#ratios + 1], sizes[#sizes + 1] = own / best, size
         local row = "%.2f ms, %s %.2f ms: %.2f" .. (size and "; size %.3f" or "")
         measure.row(case.name, row, own * 1e3, fastest, best * 1e3, own / best, size)
         case = ask(peer, "next")
      end
      measure.summary("time", ratios)
      if sizes[1] then
         measure.summary("size", sizes)
      end
   end
end

function benches.mapped()
   print "array[i] on mapped memory, with its loop (target: 60 ns)"
   local count = 1 << 18
   for type in ("uchar int long half float double float4"):gmatch "%S+" do
      local array <close> = kiln.buffer(type, count):map "read_write"
      local value, reads, writes = type == "float4" and { 1, 2, 3, 4 } or 77, {}, {}
      for round = 1, MIN_ROUNDS do
         writes[round] = seconds(function()
            for i = 0, count - 1 do
               array[i] = value
            end
         end)
         reads[round] = seconds(function()
            for i = 0, count - 1 do
               local _ = array[i]
            end
         end)
      end
      local read, write = measure.median(reads) / count, measure.median(writes) / count
      measure.row(type, "read %.0f ns, write %.0f ns", read * 1e9, write * 1e9)
   end
end

local WEAVE = [[
kernel void weave(global uchar4 *out, float time) {
    uint x = get_global_id(0), y = get_global_id(1), t = time * 60;
    out[y * get_global_size(0) + x] = (uchar4)(x + t, x * y / 512 + 3 * t, (x ^ y) - t, 255);
}]]

-- Each is a whole command. Kiln's movie is compared with ffmpeg's of the same frames from a file.
function benches.out()
   local box, frames = Sandbox.new { ["weave.cl"] = WEAVE }, 60
   math.randomseed(tonumber(SEED))
   local size = ("%dx%d"):format(2 * math.random(560, 720), 2 * math.random(320, 400))
   print(("kiln run --out, %d frames of %s (target: 1.2 times ffmpeg alone)"):format(frames, size))
   local function time(command)
      return seconds(function()
         measure.run(box, command)
      end)
   end
   for _, path in ipairs { "weave.cl", Sandbox.ROOT .. "/samples/rings.cl" } do
      local function run(...)
         return time { Sandbox.KILN, "run", path, "--size", size, "--frames", frames, ... }
      end
      run("--out", "%d.png")
      time { "ffmpeg", "-y", "-i", "%d.png", "-pix_fmt", "rgb0", "-f", "rawvideo", "frames" }
      local alone = { "ffmpeg", "-y" }
      local values = { size = size, fps = 60, preset = "medium", movie = "alone.mp4" }
      for word in require("kiln.features.movie.encoder").MP4:gmatch "%S+" do
         alone[#alone + 1] = word:gsub("{(%a+)}", values):gsub("pipe:0", "frames")
      end
      local plain, pictures = run(), run("--out", "new%d.png")
      local movies, alones = {}, {}
      for round = 1, MIN_ROUNDS do
         movies[round], alones[round] = run("--out", "a.mp4"), time(alone)
      end
      local movie, ffmpeg = measure.median(movies), measure.median(alones)
      local row = "no output %.2f s, PNG %.2f s, MP4 %.2f s, ffmpeg %.2f s: %.2f"
      measure.row(path:match "[^/]*$", row, plain, pictures, movie, ffmpeg, movie / ffmpeg)
      measure.run(box, { "sh", "-c", "rm *.png" })
   end
end

return benches
