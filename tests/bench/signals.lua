-- algo.fft beside VkFFT, and kiln.algo's grid and BVH on their own. Every figure is the median wall
-- time of single calls, each from an idle device until it is idle again.
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local kiln = require "kiln"
local measure = require "bench.measure"

local benches = {}

local WARM_UP, ROUNDS = 3, 15
local is_gpu = kiln.device().type == "gpu"

local function milliseconds(call, prepare)
   local samples = {}
   for round = 1 - WARM_UP, ROUNDS do
      if prepare then
         prepare()
      end
      kiln.finish()
      local start = kiln.now()
      call()
      kiln.finish()
      samples[#samples + 1] = round > 0 and kiln.now() - start or nil
   end
   return measure.median(samples) * 1e3
end

-- As plain_fft.c.
local TIME_FFT = [[
local algo, kiln = require "kiln.algo", require "kiln"
local noise = algo.random(kiln.buffer(arg[1] .. "2", tonumber(arg[2]), tonumber(arg[3])))
local points = noise:clone()
for round = 0, 15 do
   points:copy_from(noise)
   kiln.finish()
   local start = kiln.now()
   algo.fft(points)
   kiln.finish()
   print(round == 0 and "first" or "seconds", kiln.now() - start)
end]]

-- In a process with empty caches, so that the first result includes its builds.
local function time_cold(command, case)
   local box = Sandbox.new { ["fft.lua"] = TIME_FFT }
   for _, name in ipairs { "XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH" } do
      command[name] = box:path "cache"
   end
   local result = box:run(table.move(case, 1, 3, #command + 1, command))
   local samples = measure.collect(result.stdout)
   if result.status ~= 0 then
      return ("ended with status %d"):format(result.status)
   end
   local seconds = measure.median(samples.seconds)
   return ("%.3f ms, first %.2f s"):format(seconds * 1e3, samples.first[1]), seconds
end

function benches.fft()
   local long, side = 1 << (is_gpu and 24 or 20), is_gpu and 4096 or 1024
   for _, case in ipairs {
      { "float", 1 << 16, 1 },
      { "float", long, 1 },
      { "float", 100003, 1 },
      { "float", 1920, 1080 },
      { "float", side, side },
      { "double", 1000000, 1 },
   } do
      local own, ours = time_cold({ Sandbox.KILN, "run", "fft.lua", "--" }, case)
      local peer, theirs = time_cold({ "timeout", "60", measure.tool "plain_fft" }, case)
      local ratio = ours and theirs and (": %.2fx its time"):format(ours / theirs) or ""
      measure.row(
         ("fft of %s2 %d x %d"):format(table.unpack(case)),
         "%s; VkFFT %s%s",
         own,
         peer,
         ratio
      )
   end
end

local function report(name, call)
   measure.row(name, "%.3f ms", milliseconds(call))
end

local QUERIES = [[
#include <kiln/bvh.h>
#include <kiln/grid.h>
kernel void count(global const Grid *grid, global const float4 *points, global int *found) {
    int i = grid_particle(grid, get_global_id(0)), count = 0;
    for (GridSearch near = grid_search3(grid, points[i].xyz); grid_next(&near);)
        count++;
    found[i] = count;
}
kernel void terrain(global float4 *corners, int side) {
    int i = get_global_id(0), corner = i % 3 + i / 3 % 2;
    float2 p = (float2)(i / 6 % side + corner % 2, i / 6 / side + corner / 2) / side;
    corners[i] = (float4)(p.x, 0.05f * sin(20 * p.x) * cos(17 * p.y), p.y, 0);
}
kernel void look(global const Bvh *bvh, global float *depth) {
    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    float3 eye = (float3)(0.5f, 0.5f, -0.3f), aim = (float3)(x, 0, y) / side;
    depth[y * side + x] = bvh_trace(bvh, eye, aim - eye, 0, RAY_MISS).distance;
}]]

function benches.spatial()
   local program, side = kiln.compile(QUERIES), is_gpu and 1024 or 256
   local count, square = side * side, ("%d^2"):format(side)
   local points, found =
      algo.random(kiln.buffer("float4", count), { seed = 1 }), kiln.buffer("int", count)
   local radius = (30 / count / (4 / 3 * math.pi)) ^ (1 / 3)
   local grid = algo.grid(points, radius)
   report(("grid of %s particles"):format(square), function()
      algo.grid(points, radius, { into = grid })
   end)
   report("about 30 neighbours for each", function()
      program.count(count, grid, points, found)
   end)
   local corners, depth = kiln.buffer("float4", 6 * count), kiln.buffer("float", side, side)
   program.terrain(#corners, corners, side)
   local bvh = algo.bvh(corners)
   report(("bvh of 2 x %s triangles"):format(square), function()
      algo.bvh(corners, { into = bvh })
   end)
   report(("%s camera rays"):format(square), function()
      program.look({ depth, group = 8 }, bvh, depth)
   end)
end

return benches
