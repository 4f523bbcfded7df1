local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local reduce = require "kiln.algo.reduce"
local slices = require "kiln.algo.slices"
local types = require "kiln.cl.types"

local histogram = {}

local MAX_BINS = 1 << 24 -- The largest range in which a float holds every integer.
local MAX_COUNT = (1 << 32) - 1
local LOCAL_BINS, CACHED_BINS = 4096, 1024
local GPU_BATCH, CPU_BATCH, LEAST_CPU_SPAN = 8, 256, 1 << 14
local OPTIONS = { min = "number", max = "number", into = "buffer" }

---bins / width in fixed point.
---@param bins integer
---@param width integer  Unsigned.
---@return integer whole
---@return integer fraction  64 bits.
local function divide(bins, width)
   local whole = width > 0 and bins // width or 0
   local rest, fraction = bins - whole * width, 0
   for _ = 1, 64 do
      local fits = rest < 0 or not math.ult(rest << 1, width)
      rest, fraction = (rest << 1) - (fits and width or 0), fraction << 1 | (fits and 1 or 0)
   end
   return whole, fraction
end

---@param call kiln.AlgoCall
---@param buffer kiln.Buffer
---@param options table
---@return number least
---@return number most
local function find_bounds(call, buffer, options)
   local bounds = {}
   for i, name in ipairs { "min", "max" } do
      local bound = options[name] or reduce[name](buffer)
      if bound ~= bound or math.abs(bound) == math.huge then
         local cause = options[name] and ("option '%s'"):format(name)
            or ("the buffer's %s"):format(name)
         call:raise("%s is not finite; give finite options 'min' and 'max'", cause)
      end
      bounds[i] = arguments.value(call.who, "option '" .. name .. "'", buffer.type, bound)
   end
   local least, most = bounds[1], bounds[2]
   local is_reversed = most < least
   if buffer.type.scalar == "ulong" then
      is_reversed = math.ult(most, least)
   end
   if is_reversed and options.min and options.max then
      call:raise("option 'min' is %s, which is above option 'max', %s", options.min, options.max)
   elseif is_reversed then -- All values lie beyond the one bound that was given.
      least = options.min and least or most
      most = least
   end
   return least, most
end

---@param call kiln.AlgoCall
---@param buffer kiln.Buffer
---@param bins integer
---@param options table
---@return number[] # RANGE_PARAMETERS of the kernel.
---@return boolean? by_value
local function describe_range(call, buffer, bins, options)
   local scalar = buffer.type.scalar --[[@as string]]
   if not (arguments.is_float(scalar) or options.min or options.max) then
      local bits = 8 * buffer.type.size - (scalar:find "^u" and 0 or 1)
      return { 0, (bits < 32 and math.min(bins, 1 << bits) or bins) - 1, 0, 0, 0 }, true
   end
   local least, most = find_bounds(call, buffer, options)
   if not arguments.is_float(scalar) then
      local width = most == least and 1 or most - least
      return {
         least,
         most,
         width,
         divide(bins, width --[[@as integer]]),
      }
   elseif most == least then
      return { least, most, 1, 1 }
   end
   local limit = scalar == "float" and 126 or 1022
   local power = math.max(math.min(math.log(most - least, 2) // 1, limit), -limit)
   local unit = 2 ^ -power
   return { least, most, unit, most * unit - least * unit }
end

---@param call kiln.AlgoCall
---@param buffer kiln.Buffer
---@param bins integer
---@return boolean # Whether counting by value is sure to count something.
local function starts_in_a_bin(call, buffer, bins)
   return buffer.type.scalar == "uchar" and bins > 255 or math.ult(call:fetch(buffer, 0), bins)
end

---@class kiln.HistogramPlan
---@field program kiln.Program
---@field range table
---@field span integer  Numbers for each work-group.
---@field slices integer?  Without them, the groups add to one histogram.

---@param call kiln.AlgoCall
---@param scalar string
---@param length integer
---@param bins integer
---@param is_by_value boolean?
---@return kiln.HistogramPlan
local function make_plan(call, scalar, length, bins, is_by_value)
   local group, batch = call.is_gpu and call.group or 1, call.is_gpu and GPU_BATCH or CPU_BATCH
   -- A CPU's atomics are slow, but it needs so few groups that each can have all the bins.
   local has_slices = not call.is_gpu and call.max_iterations == math.maxinteger
   local span = has_slices and math.max(Call.ceil_div(length, call.units), 2 * bins, LEAST_CPU_SPAN)
      or math.max(Call.ceil_div(length, 8 * call.units), math.min(bins, LOCAL_BINS))
   span = math.min(
      Call.ceil_div(span, group * batch),
      call.max_iterations // (4 * batch),
      (1 << 31) // (group * batch)
   )
   span = span * group * batch
   local is_cached = not has_slices and bins > LOCAL_BINS
   local program = call:program("histogram.cl", {
      SCALAR = scalar,
      IS_FLOAT = arguments.is_float(scalar),
      BY_VALUE = is_by_value,
      GROUP = group,
      BATCH = batch,
      LOCAL_BINS = is_cached and CACHED_BINS or LOCAL_BINS,
      IS_CACHED = is_cached,
      HAS_SLICES = has_slices,
   })
   local groups = Call.ceil_div(length, span)
   return {
      program = program,
      range = Call.groups(groups, group),
      span = span,
      slices = has_slices and groups or nil,
   }
end

function histogram.histogram(buffer, bins, options)
   local who = "algo.histogram"
   local call <close> = Call.begin(who, arguments.buffer(who, "the buffer", buffer).context)
   local scalar = arguments.element(who, "the buffer", buffer, arguments.SCALARS)
   bins = check.whole(who, "the number of bins", bins, 1)
   options = check.options(who, options, OPTIONS)
   local length = #buffer
   if bins > MAX_BINS then
      call:raise("there can be at most %d bins, but got %d", MAX_BINS, bins)
   elseif length > MAX_COUNT then
      call:raise(
         "a uint counts only to %d, but the buffer has %d elements; use slices",
         MAX_COUNT,
         length
      )
   elseif options.into then
      arguments.buffer(who, "option 'into'", options.into, call.context)
      arguments.same_type(who, "option 'into'", options.into, "the counts", types.vector("uint", 1))
      arguments.same_length(who, "option 'into'", options.into, "there are bins", bins)
      arguments.disjoint(who, "the buffer", buffer, "option 'into'", options.into)
   end
   local counts = options.into or call:result("uint", { bins })
   if length == 0 then
      counts:fill(0)
      return counts
   end

   local range, is_by_value = describe_range(call, buffer, bins, options)
   local output = call:output(counts)
   local node = call:descend(call:descend(nil, who, scalar), length, is_by_value and -bins or bins)
   local plan = call:plan(node, make_plan, call, scalar, length, bins, is_by_value)
   local partials = slices.partials(call, output, plan.slices or 1)
   if not plan.slices then
      call:clear(output)
   end
   plan.program.count_in_bins(
      plan.range,
      call:input(buffer),
      length,
      plan.span,
      partials,
      bins,
      table.unpack(range)
   )
   slices.add(call, partials, output, "uint")
   if
      is_by_value
      and not starts_in_a_bin(call, buffer, bins)
      and not output:bytes():find "[^\0]"
   then
      call:raise(
         "integers are counted by value, but none is from 0 to %d; "
            .. "give min = %s and max = %s to cut their range into bins",
         bins - 1,
         reduce.min(buffer),
         reduce.max(buffer)
      )
   end
   return counts
end

return histogram
