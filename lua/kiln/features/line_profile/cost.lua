-- The model of a kernel's time, which docs/guide/line-profile.md states.
local cost = {}

---@class kiln.Machine
---@field bytes_per_second number
---@field flops_per_second number
---@field double_flops_per_second number?
---@field units integer
---@field hertz number

---Stands in for a GPU when the device is not one.
---@type kiln.Machine
cost.TYPICAL_GPU = {
   bytes_per_second = 500e9,
   flops_per_second = 10e12,
   double_flops_per_second = 10e12 / 32,
   units = 40,
   hertz = 1.8e9,
}

cost.SECTOR, cost.LINE = 32, 128
---A cycle of the cache or the banks takes as long as this many flops.
local CYCLE_FLOPS = 256
local IMAGE_CYCLES, SHARED_CACHE_SPEEDUP, DOUBLE_CONVERSION = 4, 3, 16
local BUILTIN_STACK = 40 -- Bytes that `sin` may need by itself.

---In seconds, for the whole device.
---@class kiln.SiteTime
---@field arithmetic number
---@field cache number  Cycles of the first-level cache and of local memory.
---@field memory number
---@field serial number  Of atomic functions that wait for each other.

---@param device kiln.Device
---@param peak kiln.Peaks?
---@return kiln.Machine
function cost.machine_of(device, peak)
   local megahertz = device.max_clock_frequency or 0
   return peak
         and {
            bytes_per_second = peak.bytes_per_second,
            flops_per_second = peak.flops_per_second,
            double_flops_per_second = peak.double_flops_per_second,
            units = device.max_compute_units,
            hertz = megahertz > 300 and 1e6 * megahertz or cost.TYPICAL_GPU.hertz,
         }
      or cost.TYPICAL_GPU
end

---@param machine kiln.Machine
---@param cycles number
---@return number seconds
function cost.of_cycles(machine, cycles)
   return cycles * CYCLE_FLOPS / machine.flops_per_second
end

---@param entry kiln.SiteTally
---@param warp integer
---@param machine kiln.Machine
---@param precision string?
---@return number seconds
function cost.of_arithmetic(entry, warp, machine, precision)
   local flops, rate = entry.site.cost or 0, machine.flops_per_second
   if precision == "double" then
      local slowdown = rate / (machine.double_flops_per_second or rate)
      flops = entry.site.name == "convert" and flops / 4 * math.max(2 * slowdown, DOUBLE_CONVERSION)
         or flops * slowdown
   end
   return entry.steps * warp * flops / rate
end

---@param entry kiln.SiteTally  An access.
---@return number # If neighbouring lanes had neighbouring addresses.
function cost.least_cycles(entry)
   local lines = math.max(entry.steps, entry.bytes / cost.LINE)
   return entry.space == "local" and lines or entry.steps + lines
end

---@param entry kiln.SiteTally
---@param is_on_stack boolean?
---@return number
local function count_cycles(entry, is_on_stack)
   local seen, space = entry.seen, entry.space
   if space == "private" then
      return is_on_stack and cost.least_cycles(entry) or 0
   elseif space == "image" then
      return IMAGE_CYCLES * entry.steps
   elseif not seen then
      return cost.least_cycles(entry)
   end
   return space == "local" and seen.cycles or seen.steps + seen.lines
end

---@param entry kiln.SiteTally
---@return number # Bytes that go between the work-group's compute unit and the rest of the device.
local function count_fetched(entry)
   local space = entry.space
   if space == "private" or space == "local" then
      return 0
   end
   return entry.seen and space ~= "image" and entry.seen.new_sectors * cost.SECTOR or entry.bytes
end

---@param entry kiln.SiteTally  An atomic function on global memory.
---@param machine kiln.Machine
---@return number seconds
local function time_contention(entry, machine)
   local seen = assert(entry.seen)
   local updates = math.min(entry.count, seen.sectors * seen.repeats / seen.steps)
   local busiest = math.max(seen.same_sector / seen.steps, 1 / (seen.span // cost.SECTOR + 1))
   return updates * busiest / machine.hertz
end

---Gives each site its `time`.
---@param tally kiln.Tally
---@param machine kiln.Machine
---@param stack_bytes integer?  A private array that fits is taken to be there, not in registers.
---@return kiln.SiteTime # The sums.
function cost.apply(tally, machine, stack_bytes)
   local fetched, total = {}, { arithmetic = 0, cache = 0, memory = 0, serial = 0 }
   for _, entry in ipairs(tally.sites) do
      local key = entry.object and (entry.site.is_write and -entry.object or entry.object)
      if key then
         fetched[key] = (fetched[key] or 0) + count_fetched(entry)
      end
   end
   for _, entry in ipairs(tally.sites) do
      local site, time = entry.site, { cache = 0, memory = 0, serial = 0 }
      time.arithmetic = cost.of_arithmetic(entry, tally.warp, machine, site.precision)
      if entry.space then
         local bytes, all =
            count_fetched(entry),
            entry.object and fetched[site.is_write and -entry.object or entry.object]
         -- Each byte comes from memory once. Other groups get it from the cache that they share.
         local first = entry.buffer_bytes
               and all > entry.buffer_bytes
               and bytes * entry.buffer_bytes / all
            or bytes
         bytes = site.is_write
               and entry.space == "global"
               and entry.seen
               and entry.seen.sectors * cost.SECTOR
            or bytes
         time.memory = (first + (bytes - first) / SHARED_CACHE_SPEEDUP) / machine.bytes_per_second
         local array = tally.program.objects[site.variable]
         local size = array and array.value_type and array.value_type.size or 0
         local is_on_stack = size > BUILTIN_STACK and size <= (stack_bytes or 0)
         time.cache = cost.of_cycles(machine, count_cycles(entry, is_on_stack))
         time.serial = site.is_atomic
               and entry.space == "global"
               and entry.seen
               and time_contention(entry, machine)
            or 0
      end
      entry.time = time
      for part, seconds in pairs(time) do
         total[part] = total[part] + seconds
      end
   end
   return total
end

---@param time kiln.SiteTime
---@return number
function cost.sum(time)
   return time.arithmetic + time.cache + time.memory + time.serial
end

---The compute units, the memory and the atomic functions work at the same time, but not perfectly.
---@param total kiln.SiteTime
---@param saved table<string, number>?  To take off its parts.
---@return number seconds
function cost.of_kernel(total, saved)
   local function left(part)
      return math.max(total[part] - (saved and saved[part] or 0), 0)
   end
   return math.sqrt((left "arithmetic" + left "cache") ^ 2 + left "memory" ^ 2 + left "serial" ^ 2)
end

return cost
