-- The few changes that would speed a kernel up most. Each rule names a cause and the time that its
-- remedy would save, and the model turns that into a gain.
local cost = require "kiln.features.line_profile.cost"

local advice = {}

local MAX_FINDINGS, LEAST_GAIN, MAX_GAIN = 3, 1.15, 30

---@class kiln.Slowness
---@field kind string
---@field line integer  In the source's text.
---@field message string
---@field remedy string
---@field saved table<string, number>?  Parts of a `kiln.SiteTime`. Either this,
---@field gain number?  or this.
---@field least_gain number?  For a remedy that is much work, or often does not pay.

---@class kiln.AdviceContext
---@field tally kiln.Tally  With the times of `machine`.
---@field machine kiln.Machine
---@field total kiln.SiteTime
---@field seconds number  By the model.
---@field facts kiln.KernelFacts?

---@alias kiln.Rule fun(context: kiln.AdviceContext, add: fun(finding: kiln.Slowness))

---@param tally kiln.Tally  Its sites get other times.
---@param machine kiln.Machine
---@param facts kiln.KernelFacts?
---@return kiln.Advice[] # The greatest gain first.
function advice.of(tally, machine, facts)
   local total, list = cost.apply(tally, machine, facts and facts.private_bytes), {}
   local context = {
      tally = tally,
      machine = machine,
      facts = facts,
      total = total,
      seconds = cost.of_kernel(total),
   }
   local function add(finding)
      local gain = finding.gain or context.seconds / cost.of_kernel(total, finding.saved)
      local place = tally.program:locate(finding.line)
      list[#list + 1] = gain >= (finding.least_gain or LEAST_GAIN)
            and {
               kind = finding.kind,
               file = place.path,
               line = place.line,
               message = finding.message,
               remedy = finding.remedy,
               gain = gain,
            }
         or nil
   end
   for _, family in ipairs { "memory", "control", "device" } do
      for _, rule in ipairs(require("kiln.features.line_profile.advice." .. family)) do
         rule(context, add)
      end
   end
   table.sort(list, function(a, b)
      return a.gain > b.gain or a.gain == b.gain and a.line < b.line
   end)
   for _, each in ipairs(list) do
      each.gain = math.min(each.gain, MAX_GAIN)
   end
   return { table.unpack(list, 1, math.min(#list, MAX_FINDINGS)) }
end

return advice
