-- Bandwidth by stride, order and data layout:  kiln run coalescing.lua --out chart.png
-- Bandwidth here counts only the bytes that the kernel asked for, out of a buffer too large for
-- the caches. `kiln live coalescing.lua` shows the charts. Try --set mebibytes=16, which may fit.
local kiln = require "kiln"
local program, device = kiln.program "coalescing.cl", kiln.device()
local is_card = device.type == "gpu" and not device.host_unified_memory
local usual = math.min(is_card and 1024 or 256, device.global_mem_size // 8 >> 20)
local size = kiln.param("mebibytes", usual, { min = 1, max = 4096, integer = true, log = true })
local seconds = kiln.param("seconds", 0.2, { min = 0.001, max = 2, log = true }).value
local READS, FIELDS = 8, 8 -- As in the kernels.
local group = math.min(256, program.structs_all.work_group_size)

local data, arrays = kiln.buffer("uint", size.value << 18), kiln.buffer("uint", size.value << 18)
local structs = data:as(kiln.type(program, "Record"))
local sums = kiln.buffer("uint", #structs)
program.make_records(#structs, structs, arrays)

-- Each of its work-items reads `reads` elements and writes one of the sums.
local function variant(name, expected, reads, kernel, source, ...)
   local out, more = sums:slice(0, #expected), { ... }
   local function run()
      kernel({ #out, group = group }, source, out, table.unpack(more))
   end
   return { name = name, run = run, bytes = 4 * (reads + 1) * #out, expect = { [out] = expected } }
end

local function predict(reads, stride)
   local expected = kiln.buffer("uint", reads // READS)
   program.predict({ #expected, group = group }, expected, stride, #data)
   return expected
end

-- Every stride crosses the whole buffer, so a longer one makes fewer reads.
local patterns = {}
for power = 0, 6 do
   local stride = 1 << power
   local expected = predict(#data // stride, stride)
   patterns[power + 1] =
      variant("stride " .. stride, expected, READS, program.read_strided, data, stride)
end
table.insert(
   patterns,
   variant("random", predict(#data // 16, 0), READS, program.read_random, data, #data)
)
print(("%s, %d MiB\n"):format(device.name, size.value))
local by_pattern = kiln.bench(patterns, { name = "Pattern", seconds = seconds, plot = "bandwidth" })
print()

local firsts, totals = kiln.buffer("uint", #structs), kiln.buffer("uint", #structs)
program.structs_one({ #structs, group = group }, structs, firsts)
program.structs_all({ #structs, group = group }, structs, totals)
local by_layout = kiln.bench({
   variant("structs, 1 field", firsts, 1, program.structs_one, structs),
   variant("arrays, 1 field", firsts, 1, program.arrays_one, arrays),
   variant("structs, all 8", totals, FIELDS, program.structs_all, structs),
   variant("arrays, all 8", totals, FIELDS, program.arrays_all, arrays),
}, { name = "Layout", seconds = seconds, plot = "bandwidth" })

print "\nOf the bandwidth of stride 1, beside the coalescing that the line profile counts,"
for _, each in ipairs { patterns[2], patterns[4], patterns[6], patterns[8] } do
   local share = by_pattern[each.name].bytes_per_second / by_pattern[1].bytes_per_second
   local format, used =
      "  %-9s keeps %4.1f%%; a warp uses %4.1f%% of its sectors", kiln.profile(each.run).coalescing
   print(format:format(each.name, 100 * share, 100 * used))
end
if by_pattern["stride 64"].median < 50e-6 then
   print "Some times are so short that starting the kernel counts; a larger buffer tells more."
end
for _, fields in ipairs { "1 field", "all 8" } do
   local before, after = by_layout["structs, " .. fields], by_layout["arrays, " .. fields]
   if after.speedup_low > before.speedup_high or after.speedup_high < before.speedup_low then
      local gain = after.speedup / before.speedup
      print(("For %s, arrays are %.2f times as fast as structs."):format(fields, gain))
   else
      print(("For %s, arrays are not measurably faster or slower than structs."):format(fields))
   end
end
