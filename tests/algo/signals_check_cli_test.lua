-- The GPU kernels of kiln.algo's signal and spatial part, and the headers that share memory, have no
-- overruns, races or reads of undefined values.
local Sandbox = require "support.sandbox"
local json = require "dkjson"
local luaunit = require "luaunit"

local suite = {}

local SCRIPT = [=[
local algo, kiln = require "kiln.algo", require "kiln"
local function noise(...)
   return algo.random(kiln.buffer(...))
end
algo.random(kiln.buffer("float", 7), { distribution = "normal" })
algo.random(kiln.buffer("int", 7), { min = 1, max = 6 })
algo.transpose(noise("float", 33, 5))
algo.transpose(noise("float8", 3, 2))
algo.ifft(algo.fft(noise("float", 8, 4)))
algo.irfft(noise("float2", 19, 20), { width = 37, rows = true })
algo.blur(noise("float", 9, 3), { x = 0.3, y = 1.5 }, { edge = "mirror" })
algo.convolve(kiln.image("rgba8", 3, 3), { x = { 1, 2, 1 } })

require("kiln.algo.call").forced = "cpu" -- For the sort, whose GPU kernels are checked elsewhere.
local points = noise("float4", 33)
kiln.compile([[
#include <kiln/atomic.h>
#include <kiln/bvh.h>
#include <kiln/grid.h>
#include <kiln/group.h>
#include <kiln/noise.h>
#include <kiln/quaternion.h>
#include <kiln/random.h>
#include <kiln/colormap.h>
kernel void use(global const Grid *grid, global const Bvh *bvh, global const float4 *points, global float *out) {
    local float scratch[11];
    float3 p = points[get_global_id(0)].xyz;
    float sum = bvh_trace(bvh, p, (float3)(0, 1, 0), 0, RAY_MISS).uv.x;
    Random rng = random_stream(1, 2);
    if (get_global_id(0) == 0)
        sum += noise_curl3(quat_apply(quat_between(p, random_in_sphere(&rng)), random_normal3(&rng))).x;
    if (get_global_id(0) == 1)
        sum += colormap_turbo(noise_perlin2(random_float4(&rng).xy) + noise_fbm2(p.xy, 1)).x;
    for (GridSearch near = grid_search3(grid, p); grid_next(&near);)
        sum += near.distance_squared;
    atomic_add_float(out, group_sum_float(group_scan_exclusive_float(sum, scratch), scratch));
    atomic_max_float(out + 1, sum);
}]]).use({ 33, group = 11 }, algo.grid(points, 0.3), algo.bvh(points), points, kiln.buffer("float", 2))]=]

function suite.test_kiln_check_finds_nothing()
   local result = Sandbox.new({ ["all.lua"] = SCRIPT }):kiln { "check", "all.lua", "--json" }
   luaunit.assertEquals(result.status, 0, result.stdout .. result.stderr)
   local report = json.decode(result.stdout)
   luaunit.assertEquals(
      { report.finished, #report.findings, #report.notes },
      { true, 0, 0 },
      result.stdout
   )
end

return suite
