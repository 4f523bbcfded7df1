-- algo.fft beside clFFT, and the rest of kiln.algo's signal and spatial part on its own. Every figure
-- is the median wall time of single calls, each from an idle device until it is idle again.
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local kiln = require "kiln"
local measure = require "bench.measure"

local benches = {}

local WARM_UP, ROUNDS = 3, 15 -- As in plain_fft.c.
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

function benches.fft()
   local long, side = 1 << (is_gpu and 24 or 20), is_gpu and 4096 or 1024
   for _, case in ipairs {
      { "float", 1 << 16, 1 },
      { "float", long, 1 },
      { "float", 256, 256 },
      { "float", side, side },
      { "double", long, 1 },
   } do
      local scalar, width, height = table.unpack(case)
      local noise <close> = algo.random(kiln.buffer(scalar .. "2", width, height), { seed = 1 })
      local points <close> = noise:clone()
      local ours = milliseconds(function()
         algo.fft(points)
      end, function()
         points:copy_from(noise)
      end)
      local peer = Sandbox.new()
         :run { measure.tool "plain_fft", scalar, tostring(width), tostring(height) }
      local theirs = peer.status == 0 and measure.median(measure.collect(peer.stdout).seconds) * 1e3
      local verdict = theirs and ("clFFT %.3f ms: %.2fx its time"):format(theirs, ours / theirs)
         or ("clFFT ended with status %d"):format(peer.status)
      measure.row(
         ("fft of %d x %d %s2"):format(width, height, scalar),
         "%.3f ms, %s",
         ours,
         verdict
      )
   end
end

local function report(name, call)
   measure.row(name, "%.3f ms", milliseconds(call))
end

function benches.signals()
   local side = is_gpu and 8192 or 2048
   local field, other = kiln.buffer("float", side, side), kiln.buffer("float", side, side)
   local picture, size = kiln.image("rgba8", 1920, 1080), ("%d x %d floats"):format(side, side)
   report("copy of " .. size, function()
      other:copy_from(field)
   end)
   for _, distribution in ipairs { "normal", "uniform" } do
      report(("%s %s"):format(distribution, size), function()
         algo.random(field, { distribution = distribution })
      end)
   end
   report("transpose of " .. size, function()
      algo.transpose(field, { into = other })
   end)
   report("blur by 2 of " .. size, function()
      algo.blur(field, 2, { into = other })
   end)
   report("blur by 2 of 1920 x 1080 rgba8", function()
      algo.blur(picture, 2)
   end)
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
