-- Chooses the work-groups whose events are logged, within a bounded log.
local log = require "kiln.features.line_profile.log"

local sample = {}

---In words. Between these, the log has room for one group in `SHARE`, or for a few, or for more if
---they differ in length.
local LEAST, MOST, SHARE, FEW_GROUPS, MORE_GROUPS = 1 << 18, 1 << 23, 256, 4, 64

---One from each run of neighbouring groups, at a place that does not follow the range's width.
---@param groups integer
---@return kiln.SampleSlot[]
---@return integer shift
function sample.candidates(groups)
   local shift, slots = 0, {}
   while (groups - 1) >> shift >= log.SLOTS do
      shift = shift + 1
   end
   for stratum = 0, (groups - 1) >> shift do
      local members = math.min(1 << shift, groups - (stratum << shift))
      slots[stratum + 1] =
         { stratum = stratum, member = (stratum * 0x9E3779B97F4A7C15 >> 32) % members }
   end
   return slots, shift
end

---Takes candidates evenly from the shortest log to the longest, so that a few stand for all.
---@param candidates kiln.SampleSlot[]  With their lengths.
---@param launch { groups: integer, items: integer, may_vary: boolean }  `items` are in a group.
---@param first integer  The first free word of the log.
---@return kiln.SampleSlot[] # In the order of the range.
---@return integer words  Of the whole log.
function sample.choose(candidates, launch, first)
   local total, chosen, needed = 0, {}, 0
   for _, slot in ipairs(candidates) do
      slot.capacity = slot.length + (launch.may_vary and slot.length // 4 or 0) + 3
      total = total + slot.capacity * launch.items
   end
   table.sort(candidates, function(a, b)
      return a.length < b.length or a.length == b.length and a.stratum < b.stratum
   end)
   local mean, are_alike =
      total / #candidates, candidates[1].length == candidates[#candidates].length
   local wanted = math.max(launch.groups / SHARE, are_alike and FEW_GROUPS or MORE_GROUPS)
   local budget = math.max(LEAST, math.min(mean * wanted, MOST))
   local count = math.max(1, math.min(math.floor(budget / mean + 1e-6), #candidates))
   for i = 1, count do -- Not at even steps, which could always meet one column of the range.
      local within = (i * 0.6180339887) % 1
      chosen[i] =
         candidates[1 + (i - 1) * #candidates // count + math.floor(within * (#candidates // count))]
      needed = needed + chosen[i].capacity * launch.items
   end
   table.sort(chosen, function(a, b)
      return a.stratum < b.stratum
   end)
   local scale = math.min(2 * MOST / needed, 1)
   for _, slot in ipairs(chosen) do
      slot.first, slot.capacity = first, math.max(math.floor(slot.capacity * scale), 3)
      first = first + slot.capacity * launch.items
   end
   return chosen, first
end

return sample
