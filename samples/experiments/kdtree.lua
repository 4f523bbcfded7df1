-- Tracing a kd-tree with one kernel or with two:  kiln run kdtree.lua --out chart.png
-- One big kernel needs registers for both walking the tree and testing triangles. Two small ones
-- may need fewer, but pass their work through memory. A register cap buys occupancy with spills.
-- Try --set batch=1 or batch=32, and on NVIDIA --set cap=24.
local algo = require "kiln.algo"
local build = require "kdtree_build"
local kiln = require "kiln"
local device = kiln.device()

local function whole(name, default, min, max)
   return kiln.param(name, default, { min = min, max = max, integer = true }).value
end
local triangles = whole("triangles", 20000, 1, 200000)
local wanted = whole("rays", device.type == "gpu" and 1 << 20 or 1 << 15, 256, 1 << 22)
local side = 16 * math.ceil(math.sqrt(wanted) / 16) -- A square of them, in whole groups.
local batch, cap = whole("batch", 8, 1, 32), whole("cap", 32, 16, 255)
local seconds = kiln.param("seconds", 1, { min = 0.001, max = 10, log = true }).value
local DEPTH, count = 24, side * side

-- The scene is foliage: clumps of small triangles that face every way.
math.randomseed(1)
local function near(point, reach)
   local function shift(axis)
      return point[axis] + reach * (math.random() - math.random())
   end
   return { shift(1), shift(2), shift(3) }
end
local points, clump = {}, nil
for i = 0, triangles - 1 do
   clump = i % 200 == 0 and near({ 0, 0, 0 }, 1.1) or clump
   local centre = near(clump, 0.25)
   for corner = 1, 3 do
      points[3 * i + corner] = near(centre, 0.06)
   end
end

local defines = { DEPTH = DEPTH, BATCH = batch }
local program = kiln.program("kdtree.cl", { defines = defines })
local tree, corners = build(points, DEPTH), kiln.buffer("float3", points)
local nodes = kiln.buffer(kiln.type(program, "Node"), tree.nodes)
local lists = kiln.buffer("int", tree.lists)
local bvh, low, high = algo.bvh(corners), tree.low, tree.high
local rays = kiln.buffer(kiln.type(program, "Ray"), count)
local jobs = kiln.buffer(kiln.type(program, "Job"), count)
local next_jobs, next_count = jobs:clone(), kiln.buffer("int", 1)
local leaves = kiln.buffer(kiln.type(program, "Span"), batch * count)
local distances, expected = kiln.buffer("float", count), kiln.buffer("float", count)
local group = math.min(128, program.trace.work_group_size)

local function in_one(kernels)
   kernels.trace({ count, group = group }, nodes, lists, corners, low, high, rays, distances)
end

local rounds
local function in_two(kernels)
   local left = count
   rounds = 0
   while left > 0 do
      local range = { left, group = group, pad = true }
      next_count:fill(0)
      kernels.traverse(range, nodes, low, high, rays, jobs, left, rounds == 0, leaves)
      kernels.intersect(
         range,
         nodes,
         lists,
         corners,
         rays,
         jobs,
         left,
         leaves,
         next_jobs,
         next_count,
         distances
      )
      jobs, next_jobs, left, rounds = next_jobs, jobs, next_count:get(0), rounds + 1
   end
end

local variants, names = {}, {}
local function add(name, method, kernels)
   local function run()
      method(kernels)
   end
   variants[#variants + 1], names[#names + 1] = { name = name, run = run }, name
end
add("one kernel", in_one, program)
add("two kernels", in_two, program)
local has_cap = device.compute_capability_major_nv ~= nil
if has_cap then
   local options = "-cl-nv-maxrregcount=" .. cap
   local capped = kiln.program("kdtree.cl", { defines = defines, options = options })
   add("one kernel, capped", in_one, capped)
   add("two kernels, capped", in_two, capped)
end

local series = {}
for i, label in ipairs { "camera rays", "scattered rays" } do
   program.make_rays(count, side, i == 2, bvh, rays, expected)
   distances:fill(-1)
   local results = kiln.bench(variants, {
      expect = { [distances] = expected },
      tolerance = 1e-5,
      clock = "host", -- Waiting for each round's count is part of the price.
      seconds = seconds,
      quiet = true,
   })
   local rates = { label = label, y = {}, low = {}, high = {} }
   for k, result in ipairs(results) do
      rates.y[k] = count / result.median / 1e6
      rates.low[k], rates.high[k] = count / result.high / 1e6, count / result.low / 1e6
   end
   series[i] = { rates = rates, results = results, rounds = rounds }
end

local function say(format, ...)
   print(format:format(...))
end
say("%s: %d triangles, %d nodes, %d rays", device.name, triangles, #nodes, count)
print "Every variant finds the same hits as algo.bvh.\n"
say("%-20s %12s %15s", "million rays/s", "camera rays", "scattered rays")
for k, name in ipairs(names) do
   say("%-20s %12.2f %15.2f", name, series[1].rates.y[k], series[2].rates.y[k])
end
say("%-20s %12d %15d\n", "rounds of two", series[1].rounds, series[2].rounds)

local ROW = "%-18s %13s %10s %18s %10s"
say(ROW, "kernel", "private bytes", "registers", "spilled, reloaded", "occupancy")
local is_nominal
for _, limit in ipairs { false, has_cap and cap or nil } do
   for _, name in ipairs { "trace", "traverse", "intersect" } do
      local facts = program[name]:inspect { group = group, max_registers = limit or nil }
      local spills = facts.registers and ("%d, %d"):format(facts.spill_stores, facts.spill_loads)
      local occupancy = facts.occupancy and ("%.0f%%"):format(100 * facts.occupancy.fraction)
      local title = limit and ("%s, cap %d"):format(name, limit) or name
      say(ROW, title, facts.private_bytes, facts.registers or "-", spills or "-", occupancy or "-")
      is_nominal = facts.private_nominal
   end
end

local function against_one_kernel(result)
   if result.speedup_low <= 1 and result.speedup_high >= 1 then
      return "no measurable difference"
   end
   local ratio = math.max(result.speedup, 1 / result.speedup)
   return ("%.2f times %s"):format(ratio, result.speedup > 1 and "faster" or "slower")
end
print "\nAgainst one kernel:"
for k = 2, #names do
   local camera = against_one_kernel(series[1].results[k])
   local scattered = against_one_kernel(series[2].results[k])
   say("  %s: %s on camera rays, %s on scattered rays.", names[k], camera, scattered)
end
say("The stack takes %d bytes of private memory, spills or none.", DEPTH * leaves.type.size)
if is_nominal then
   print "This driver gives the same private size for every kernel, so that column says nothing."
end
if not has_cap then
   print "This driver has no register cap, and reports no registers or spills; NVIDIA's does."
end

kiln.plot({ series[1].rates, series[2].rates }, {
   title = "Rays in a kd-tree on " .. device.name,
   categories = names,
   y_label = "million rays a second",
})
