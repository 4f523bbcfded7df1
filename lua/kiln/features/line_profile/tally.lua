-- What each site does in a mean launch: its exact count, and the sample's totals scaled to that.
local tally = {}

local SUMS = { "steps", "lanes", "sectors", "lines", "useful_bytes", "new_sectors", "new_bytes" }
table.move({ "repeats", "ways", "cycles", "same_sector" }, 1, 4, #SUMS + 1, SUMS)

---@class kiln.SiteTally
---@field site kiln.CountedSite
---@field count number  How often work-items ran it.
---@field steps number  How often warps did. If it was not sampled, as if they were full.
---@field seen kiln.WarpTotals?  Of a block, a call or an access that was sampled.
---@field space string?  This and what follows, of an access.
---@field bytes number
---@field object integer?
---@field buffer_bytes integer?  Of that object.
---@field is_unsized boolean?
---@field time kiln.SiteTime

---@class kiln.Tally
---@field program kiln.CountedProgram
---@field sites kiln.SiteTally[]
---@field warp integer
---@field largest kiln.Measurement  That stands for the most work.
---@field groups number

---A measurement, and how many launches it stands for.
---@alias kiln.WeightedMeasurement { measurement: kiln.Measurement, launches: integer }

---@param program kiln.CountedProgram
---@param site kiln.CountedSite
---@param measurement kiln.Measurement
---@return number
local function count_in(program, site, measurement)
   return measurement.counts[site.counter or program.sites[site.block].counter]
end

---@param program kiln.CountedProgram
---@param site kiln.CountedSite
---@param list kiln.WeightedMeasurement[]
---@param count number  In the mean launch.
---@return kiln.WarpTotals?
local function scale_seen(program, site, list, count)
   local sums, most = { lanes = 0 }, 0
   for _, each in ipairs(list) do
      local seen = each.measurement.seen[site.number]
      local weight = seen and each.launches * count_in(program, site, each.measurement) or 0
      for _, name in ipairs(weight > 0 and SUMS or {}) do
         sums[name] = (sums[name] or 0) + (seen[name] or 0) * (weight / seen.lanes)
      end
      if weight > most then
         most, sums.span, sums.stride, sums.object, sums.example =
            weight, seen.span, seen.stride, seen.object, seen.example
      end
   end
   local scale = most > 0 and count / sums.lanes
   for _, name in ipairs(scale and SUMS or {}) do
      sums[name] = sums[name] * scale
   end
   return scale and sums or nil
end

---@param arguments { pixel: integer? }[]
---@return integer? # The size of a pixel, if all images agree.
local function common_pixel(arguments)
   local size
   for _, argument in ipairs(arguments) do
      if argument.pixel and size and argument.pixel ~= size then
         return nil
      end
      size = size or argument.pixel
   end
   return size
end

---@param entry kiln.SiteTally
---@param program kiln.CountedProgram
---@param arguments table[]
local function complete_access(entry, program, arguments)
   local site, number = entry.site, entry.seen and entry.seen.object or 0
   local object, argument, size = program.objects[number], arguments[number] or {}, entry.site.size
   entry.object, entry.buffer_bytes = object and number, argument.bytes
   entry.space = site.space == "generic" and (object and object.space or "global") or site.space
   if site.space == "image" then
      local pixel = argument.pixel or common_pixel(arguments)
      size, entry.is_unsized = pixel or 0, not pixel and entry.count > 0
   end
   entry.bytes = entry.count * size
end

---@param program kiln.CountedProgram
---@param list kiln.WeightedMeasurement[]
---@return kiln.Tally
function tally.of(program, list)
   local result, launches, most = { program = program, sites = {}, groups = 0 }, 0, -1
   for _, each in ipairs(list) do
      local work = each.launches * count_in(program, program.entry, each.measurement)
      if work > most then
         most, result.largest, result.warp = work, each.measurement, each.measurement.warp
      end
      launches, result.groups =
         launches + each.launches, result.groups + each.launches * each.measurement.groups
   end
   result.groups = result.groups / launches
   for number, site in ipairs(program.sites) do
      local count = 0
      for _, each in ipairs(list) do
         count = count + (0.0 + each.launches) * count_in(program, site, each.measurement)
      end
      local entry = { site = site, count = count / launches }
      entry.seen = site.order and scale_seen(program, site, list, entry.count)
      entry.steps = entry.seen and entry.seen.steps
         or not site.counter and result.sites[site.block].steps
         or entry.count / result.warp
      if site.space then
         complete_access(entry, program, result.largest.arguments)
      end
      result.sites[number] = entry
   end
   return result
end

return tally
