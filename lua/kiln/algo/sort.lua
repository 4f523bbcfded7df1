-- A stable radix sort, from the lowest digit up. Each pass counts the digits in spans of the keys,
-- scans those counts into places, and moves the keys there.
local Job = require "kiln.algo.job"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.core.check"
local scan = require "kiln.algo.scan"

local sort = {}

sort.tuning = {
   nvidia = { group = 256, item_bytes = 64, groups_per_unit = 16, match = 1 },
   -- This fits the 32 KiB of local memory that every GPU has.
   gpu = { group = 256, item_bytes = 32, groups_per_unit = 16, match = 0 },
   cpu = { least_span = 1 << 14, spans_per_unit = 4 },
}

local MAX_RADIX = 256
local MAX_SPAN = 1 << 30
local UNSIGNED = { [4] = "uint", [8] = "ulong" }
local INFINITE = { float = "0x7f800000u", double = "0x7ff0000000000000ul" }

---@class kiln.SortPlan
---@field program kiln.Program
---@field group integer
---@field span integer
---@field radix integer

---@param job kiln.Job
---@param count integer
---@param defines table
---@return kiln.SortPlan
local function plan_for_cpu(job, count, defines)
   local tuning = sort.tuning.cpu
   local span = math.max(Job.pieces(count, job.units * tuning.spans_per_unit), tuning.least_span)
   span = math.min(span, job.max_turns - 2 * MAX_RADIX, MAX_SPAN)
   defines.RADIX = MAX_RADIX
   return {
      program = job:program("sort_cpu.cl", defines),
      group = 1,
      span = span,
      radix = MAX_RADIX,
   }
end

---@param job kiln.Job
---@param count integer
---@param defines table
---@param widest integer  In bytes, of a key and a value.
---@return kiln.SortPlan
local function plan_for_gpu(job, count, defines, widest)
   local tuning = job.is_nvidia and sort.tuning.nvidia or sort.tuning.gpu
   local group = job.is_nvidia and tuning.group or math.min(tuning.group, job.group)
   defines.GROUP, defines.ITEMS, defines.RADIX =
      group, tuning.item_bytes // widest, math.min(group, MAX_RADIX)
   defines.WIDEST, defines.NVIDIA, defines.MATCH = UNSIGNED[widest], job.is_nvidia, tuning.match
   local tile = group * defines.ITEMS
   local tiles =
      math.min(Job.pieces(count, tile * job.units * tuning.groups_per_unit), job.max_turns // 200)
   defines.SINGLE = tuning.groups_per_unit >= 200
   local program = job:program("sort_gpu.cl", defines, tuning.options)
   return { program = program, group = group, span = tile * tiles, radix = defines.RADIX }
end

---@param job kiln.Job
---@param keys kiln.Buffer
---@param values kiln.Buffer?  Of 4 or 8 bytes each.
---@param bits integer
---@param is_descending boolean?
local function sort_pairs(job, keys, values, bits, is_descending)
   local count, scalar, size = #keys, keys.type.scalar, keys.type.size
   local defines =
      { KEY = UNSIGNED[size], INFINITE = INFINITE[scalar], INDEX = Job.index_type(count) }
   defines.VALUE = values and UNSIGNED[values.type.size]
   local plan = job.is_gpu
         and plan_for_gpu(job, count, defines, math.max(size, values and values.type.size or 0))
      or plan_for_cpu(job, count, defines)
   local sign = (scalar == "int" or scalar == "long") and 1 << (8 * size - 1) or 0
   local flip = is_descending and sign ~ (-1 >> (64 - 8 * size)) or sign

   local spans = Job.pieces(count, plan.span)
   local range, counts =
      Job.groups(spans, plan.group), job:scratch(defines.INDEX, plan.radix * spans)
   local home = { keys = keys, values = values or keys }
   local from, to = home, { keys = job:scratch(keys.type, count) }
   to.values = values and job:scratch(values.type, count) or to.keys
   for shift = 0, bits - 1, math.tointeger(math.log(plan.radix, 2)) do
      local mask = (plan.radix - 1) & (-1 >> (64 - bits + shift))
      plan.program.count_digits(range, from.keys, count, plan.span, flip, shift, mask, counts)
      scan.scan(counts, { exclusive = true })
      plan.program.move_keys(
         range,
         from.keys,
         count,
         plan.span,
         flip,
         shift,
         mask,
         counts,
         to.keys,
         from.values,
         to.values
      )
      from, to = to, from
   end
   if from ~= home then
      keys:slice():copy_from(from.keys)
      if values then
         values:slice():copy_from(from.values)
      end
   end
end

---@param job kiln.Job
---@param keys kiln.Buffer
---@param bits any
---@return integer
local function check_bits(job, keys, bits)
   local all = 8 * keys.type.size
   if bits == nil then
      return all
   elseif not keys.type.scalar:find "^u" then
      job:raise("option 'bits' needs uint or ulong keys, but they are %s", keys.type.name)
   elseif check.whole(job.who, "option 'bits'", bits, 0) > all then
      job:raise("option 'bits' is %d, but %s has only %d", bits, keys.type.name, all)
   end
   return math.tointeger(bits) --[[@as integer]]
end

function sort.sort(keys, values, options)
   local who = "algo.sort"
   local job <close> = Job.begin(who, arguments.buffer(who, "the keys", keys).context)
   arguments.element(who, "the keys", keys, arguments.NUMBERS)
   if options == nil and type(values) == "table" and rawlen(values) == 0 then
      values, options = nil, values
   end
   options = check.options(who, options, { descending = "boolean", bits = "number" })
   local bits = check_bits(job, keys, options.bits)
   if values ~= nil then
      arguments.buffer(who, "the values", values, job.context)
      arguments.same_length(who, "the values", values, "the keys", #keys)
      arguments.apart(who, "the keys", keys, "the values", values)
   end
   if #keys < 2 then
      return keys, values
   elseif not values or UNSIGNED[values.type.size] then
      sort_pairs(job, job:output(keys), values and job:output(values), bits, options.descending)
   else
      local indices = require("kiln.algo.map").iota(job:scratch(Job.index_type(#keys), #keys))
      sort_pairs(job, job:output(keys), indices, bits, options.descending)
      require("kiln.algo.move").rearrange(job, values, indices)
   end
   return keys, values
end

return sort
