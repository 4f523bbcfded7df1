-- Sums a tally's sites by the user's lines, and over the whole kernel.
local cost = require "kiln.features.line_profile.cost"

local lines = {}

local SPACES = { "global", "constant", "local", "private", "image" }

---@param number number
---@return number # An integer, if it is whole.
local function tidy(number)
   return math.tointeger(number) or number
end

---@class kiln.SiteSums
---@field flops table<string, number>
---@field bytes table<string, kiln.Traffic>
---@field active_lanes number?
---@field coalescing number?
---@field sectors_per_request number?
---@field bank_conflicts number?

---@param entries kiln.SiteTally[]
---@return table<string, number> flops
---@return table<string, kiln.Traffic> bytes
local function sum_work(entries)
   local flops, bytes = { half = 0, float = 0, double = 0 }, {}
   for _, space in ipairs(SPACES) do
      bytes[space] = { read = 0, written = 0 }
   end
   for _, entry in ipairs(entries) do
      local site, traffic = entry.site, bytes[entry.space]
      if site.precision then
         flops[site.precision] = tidy(flops[site.precision] + entry.count * site.flops)
      elseif traffic then
         traffic.read = tidy(traffic.read + (site.kind ~= "write" and entry.bytes or 0))
         traffic.written = tidy(traffic.written + (site.is_write and entry.bytes or 0))
      end
   end
   return flops, bytes
end

---@param part number
---@param whole number
---@return number?
local function ratio(part, whole)
   return whole > 0 and math.floor(1e9 * part / whole + 0.5) / 1e9 or nil -- Without the noise of scaling.
end

---@param tally kiln.Tally
---@param entries kiln.SiteTally[]
---@return kiln.SiteSums
function lines.sum(tally, entries)
   local lanes, slots, useful, sectors, requests, ways, local_requests = 0, 0, 0, 0, 0, 0, 0
   for _, entry in ipairs(entries) do
      local block, seen = tally.sites[entry.site.block], entry.seen
      if entry.site.kind ~= "block" and block.seen then
         lanes, slots = lanes + block.count, slots + block.steps * tally.warp
      end
      if seen and entry.space == "global" then
         useful, sectors, requests =
            useful + seen.useful_bytes, sectors + seen.sectors, requests + seen.steps
      elseif seen and entry.space == "local" then
         ways, local_requests = ways + seen.ways, local_requests + seen.steps
      end
   end
   local sums = { active_lanes = ratio(lanes, slots), bank_conflicts = ratio(ways, local_requests) }
   sums.coalescing, sums.sectors_per_request =
      ratio(useful, sectors * cost.SECTOR), ratio(sectors, requests)
   sums.flops, sums.bytes = sum_work(entries)
   return sums
end

---@param entries kiln.SiteTally[]
---@return kiln.SiteTally? # The global access with a stride that wastes the most, or has the widest.
local function find_strided(entries)
   local found, most = nil, -1
   for _, entry in ipairs(entries) do
      local seen = entry.space == "global" and entry.seen
      local waste = seen
         and seen.stride
         and math.floor(seen.sectors * cost.SECTOR - seen.useful_bytes + 0.5)
            + (seen.stride ~= 0 and 0.5 or 0)
      if waste and waste > most then
         found, most = entry, waste
      end
   end
   return found
end

---@param tally kiln.Tally  With times.
---@return kiln.ProfiledLine[] # In the order of the program's text.
---@return table<kiln.ProfiledLine, kiln.SiteTally[]>
---@return table<string, kiln.ProfiledLine> # By the program's `key_of`.
function lines.of(tally)
   local list, by_place, entries_of, positions, total = {}, {}, {}, {}, 0
   for _, entry in ipairs(tally.sites) do
      local place = entry.site.kind ~= "block" and tally.program:locate(entry.site.line)
      if place then
         local key = tally.program:key_of(entry.site.line)
         local line = by_place[key]
            or { file = place.path, line = place.line, executions = 0, cost = 0 }
         if not by_place[key] then
            by_place[key], list[#list + 1], entries_of[line], positions[line] =
               line, line, {}, entry.site.line
         end
         table.insert(entries_of[line], entry)
         line.executions = math.max(line.executions, tidy(tally.sites[entry.site.block].count))
         line.cost, total = line.cost + cost.sum(entry.time), total + cost.sum(entry.time)
      end
   end
   for _, line in ipairs(list) do
      for name, value in pairs(lines.sum(tally, entries_of[line])) do
         line[name] = value
      end
      local strided = find_strided(entries_of[line])
      line.stride_bytes = strided and strided.seen.stride
      line.stride = strided and tidy(line.stride_bytes / strided.site.size)
      line.cost = total > 0 and line.cost / total or 0
   end
   table.sort(list, function(a, b)
      return positions[a] < positions[b]
   end)
   return list, entries_of, by_place
end

---@class kiln.Work
---@field instructions number
---@field operations table<string, number>  By name.
---@field flops number
---@field bytes table<string, kiln.Traffic>
---@field unsized boolean

---@param tally kiln.Tally
---@return kiln.Work
function lines.work(tally)
   local flops, bytes = sum_work(tally.sites)
   local work = { instructions = 0, operations = {}, bytes = bytes, unsized = false }
   work.flops = flops.half + flops.float + flops.double
   for _, entry in ipairs(tally.sites) do
      local site = entry.site
      local count = site.cost and tally.sites[site.block].count or 0
      if count > 0 then
         work.operations[site.name] = tidy((work.operations[site.name] or 0) + count)
         work.instructions, work.unsized =
            tidy(work.instructions + count), work.unsized or entry.is_unsized or false
      end
   end
   return work
end

return lines
