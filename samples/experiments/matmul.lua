-- A matrix product, from naive to tuned:  kiln run matmul.lua --out chart.png
-- Each step reuses more of what it has read. The search runs once; its results are kept beside
-- this file. `kiln live matmul.lua` shows the charts. Try another --device: does the winner change?
local algo = require "kiln.algo"
local kiln = require "kiln"
local device = kiln.device()
local is_card = device.type == "gpu" and not device.host_unified_memory
local SIZES = { 64, 128, 256, 512, 1024, 2048, 4096, 8192 }
local n = kiln.param("size", is_card and 4096 or 512, { choices = SIZES }).value
local seconds = kiln.param("seconds", 0.2, { min = 0.001, max = 2, log = true }).value
local SIDE = device.software and 4 or 16 -- Of a group. llvmpipe allows only small ones.

local a = algo.random(kiln.buffer("float", n, n), { seed = 1 })
local b = algo.random(kiln.buffer("float", n, n), { seed = 2 })
local out, product = kiln.buffer("float", n, n), algo.matmul(a, b)

print(("%s, %d x %d\n"):format(device.name, n, n))
local best = kiln.tune {
   "matmul.cl",
   defines = { SIDE = SIDE, ROWS = { 4, 8 }, WIDTH = { 4, 8, 16 }, LOCAL = { 1, 0 } },
   where = function(c)
      return SIDE * math.max(c.ROWS, c.WIDTH) <= n -- One group must fit the matrix.
   end,
   run = function(c, program)
      program.tunable({ n // c.WIDTH, n // c.ROWS, group = SIDE }, a, b, out, n)
   end,
   expect = { [out] = product },
}

-- Each work-item of the kernel makes `rows` x `width` elements.
local function variant(name, kernel, rows, width)
   local function run()
      kernel({ n // width, n // rows, group = SIDE }, a, b, out, n)
   end
   return { name = name, run = run }
end

local function library()
   algo.matmul(a, b, { into = out })
end

local program, winner = best.program, best.values
print()
local steps = {
   variant("naive", program.naive, 1, 1),
   variant("tiled", program.tiled, 1, 1),
   variant("register-blocked", program.blocked, 4, 4),
   variant("vectorised", program.vectorised, 4, 4),
   variant("tuned", program.tunable, winner.ROWS, winner.WIDTH),
   { name = "algo.matmul", run = library },
}
local results = kiln.bench(steps, {
   name = "Matrix product",
   expect = { [out] = product },
   flops = 2 * n ^ 3,
   seconds = seconds,
   plot = "arithmetic",
})
best:plot { title = "Candidates" }

print "\nEach step's speed, over that of the step before:"
for i = 2, 5 do
   local before, after = results[i - 1], results[i]
   local is_clear = after.speedup_low > before.speedup_high
      or after.speedup_high < before.speedup_low
   local doubt = is_clear and "" or "  (within the noise)"
   print(("  %-16s %5.2f%s"):format(after.name, after.speedup / before.speedup, doubt))
end
print "\nWhy, by the line profile: the bytes read for each flop."
for i = 1, 5 do
   local profile = kiln.profile(steps[i].run)
   local global, shared =
      profile.bytes.global.read / profile.flops.float,
      profile.bytes["local"].read / profile.flops.float
   print(
      ("  %-16s %6.3f from global memory, %6.3f from local"):format(steps[i].name, global, shared)
   )
end
local way = winner.LOCAL == 1 and "through local memory" or "straight from global memory"
local share = results.tuned.speedup / results["algo.matmul"].speedup
print(("The winner here makes %d rows of float%d, %s."):format(winner.ROWS, winner.WIDTH, way))
print(("It has %.0f%% of algo.matmul's speed."):format(100 * share))
