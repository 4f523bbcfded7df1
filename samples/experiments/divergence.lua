-- What a branch costs, by how it splits a warp:  kiln run divergence.lua --out chart.png
-- Every item does the same work in every variant; only the pattern of the branches changes.
-- `kiln live divergence.lua` shows the charts. On a CPU, try --set steps=4 --set items=4194304.
local kiln = require "kiln"
local program, device = kiln.program "divergence.cl", kiln.device()
local is_card = device.type == "gpu" and not device.host_unified_memory
local items = kiln.param("items", is_card and 1 << 20 or 1 << 13, { min = 256, integer = true })
local steps = kiln.param("steps", 2000, { min = 1, max = 20000, integer = true, log = true }).value
local seconds = kiln.param("seconds", 0.2, { min = 0.001, max = 2, log = true }).value
local range = { items.value // 256 * 256, group = math.min(256, program.branch.work_group_size) }
local out = kiln.buffer("uint", range[1])

local function deal(ways, run)
   local way = kiln.buffer("uint", #out)
   program.deal(range, way, ways, run)
   return way
end

-- A masked lane goes through the motions of the other way, but leaves no trace.
local coins, marks, writes = deal(2, 0), kiln.buffer("int", 256), kiln.buffer("uint", 1)
marks:fill(-1)
program.write_if(marks, coins, marks, writes)
local expected, takers = {}, 0
for i, coin in ipairs(coins:read(0, #marks)) do
   expected[i], takers = coin == 1 and i - 1 or -1, takers + coin
end
kiln.expect(marks, expected)
kiln.expect(writes, takers)
print(device.name)
print(("%d of %d lanes took a branch and wrote; the rest wrote nothing.\n"):format(takers, #marks))

local function variant(name, kernel, way)
   local reference = kiln.buffer("uint", #out)
   program.no_branch(range, way, reference, steps)
   local function run()
      kernel(range, way, out, steps)
   end
   return { name = name, run = run, expect = { [out] = reference } }
end

local by_run, by_ways = { variant("1 way", program.branch, deal(1, 1)) }, {}
for power = 8, 0, -1 do
   table.insert(by_run, variant("runs of " .. (1 << power), program.branch, deal(2, 1 << power)))
end
table.insert(by_run, variant("random", program.branch, coins))
local two = kiln.bench(by_run, { name = "Two ways", seconds = seconds, plot = true })
print()

for power = 0, 5 do
   local name = power == 0 and "1 way" or (1 << power) .. " ways"
   table.insert(by_ways, variant(name, program.branch, deal(1 << power, 1)))
end
table.insert(by_ways, variant("32 in runs of 256", program.branch, deal(32, 256)))
table.insert(by_ways, variant("32 with no branch", program.no_branch, deal(32, 1)))
local many = kiln.bench(by_ways, { name = "Many ways", seconds = seconds, plot = true })

local width = 1 -- Of the shortest run that, like all longer ones, costs little extra.
for power = 0, 7 do
   width = two["runs of " .. (1 << power)].speedup_high < 0.8 and 2 << power or width
end
if width == 1 then
   print "\nNeighbours can part at little cost: they do not run this kernel in lockstep."
elseif 1 / many["32 ways"].speedup < 6 then -- Eight or more lanes in lockstep would lose more than that.
   print "\nShort runs cost extra, but many ways little more: suspect mispredicted jumps."
else
   print(("\nRuns shorter than %d cost extra: that many items run in lockstep."):format(width))
end

print "\nActive lanes of a warp, by the line profile, and the time that they predict in lockstep:"
for _, each in ipairs { by_run[2], by_run[7], by_run[11], by_ways[4], by_ways[6], by_ways[7] } do
   local active, result = kiln.profile(each.run).active_lanes, two[each.name] or many[each.name]
   local format = "  %-18s %5.1f%% active: %5.2f times as long; measured %5.2f"
   print(format:format(each.name, 100 * active, 1 / active, 1 / result.speedup))
end
print()

local function cost(result)
   local is_clear = result.speedup_low > 1 or result.speedup_high < 1
   return is_clear and ("%.2f times as long"):format(1 / result.speedup) or "about as long"
end
print(("A random branch takes %s as none."):format(cost(two.random)))
local mixed, sorted = cost(many["32 ways"]), cost(many["32 in runs of 256"])
print(("32 ways take %s as one; sorted into runs, %s."):format(mixed, sorted))
