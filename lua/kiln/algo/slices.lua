-- A job with a long axis and a small result would leave most of a device idle. So that axis is cut
-- into slices, each slice gets a result of its own, and those are added in a fixed order.
local Call = require "kiln.algo.call"

local slices = {}

local GPU_ITEMS, LEAST_ACROSS, CPU_ACROSS = 8, 8, 1024

---The buffer for `count` results, one after another: the result itself if there is only one.
---@param call kiln.AlgoCall
---@param result kiln.Buffer
---@param count integer
---@return kiln.Buffer
function slices.partials(call, result, count)
   return count == 1 and result or call:scratch(result.type, count * #result)
end

---@param call kiln.AlgoCall
---@param scalar string
---@param length integer  Of the result.
---@param count integer
---@return { kernel: kiln.Kernel, range: table, across: integer }
local function make_plan(call, scalar, length, count)
   local group = call.is_gpu and call.group or 1
   local across = math.max(math.min(CPU_ACROSS, call.max_iterations // (2 * count)), 1)
   if call.is_gpu then
      local lanes = math.min(Call.ceil_power(count // GPU_ITEMS), group // LEAST_ACROSS)
      across = math.min(Call.ceil_power(length), group // lanes)
   end
   return {
      kernel = call:program("slices.cl", { SCALAR = scalar, GROUP = group }).add_slices,
      range = Call.groups(Call.ceil_div(length, across), group),
      across = across,
   }
end

---@param call kiln.AlgoCall
---@param partials kiln.Buffer
---@param result kiln.Buffer
---@param scalar string  The type in which to add.
function slices.add(call, partials, result, scalar)
   if partials == result then
      return
   end
   local length = #result
   local count, node = #partials // length, call:descend(nil, "slices", scalar)
   local plan = call:plan(call:descend(node, length, count), make_plan, call, scalar, length, count)
   plan.kernel(plan.range, partials, count, length, plan.across, result)
end

return slices
