-- The built-in reductions. kernels/algo/reduce.cl brings a buffer down to one vector, and its lanes
-- are folded here. `algo.reduce` must keep the order of the elements, so it is with the scans.
local Job = require "kiln.algo.job"
local arguments = require "kiln.algo.arguments"
local native = require "kiln.native"
local types = require "kiln.core.types"

local reduce = {}

reduce.tuning = { group = 256, groups_per_unit = 8, width = 4 }

local CPU_WIDTH = 16
local MAX_TURNS = 4096 -- The rounding errors are themselves summed in floats, so keep runs short.
local LOCAL_BYTES = 16384
local SLOT_BYTES = 8 -- For each lane of a value, and again of an extra.

---@class kiln.Reduction
---@field x kiln.Buffer
---@field y kiln.Buffer?
---@field defines table  Those that choose the kind.
---@field value string  The scalars of what the kernel leaves.
---@field extra string?

---@param job kiln.Job
---@param vectors integer
---@param group integer
---@return integer # Vectors for each group.
local function choose_span(job, vectors, group)
   if not job.is_gpu then
      return math.max(MAX_TURNS, Job.pieces(vectors, job.max_turns // 2))
   end
   local turns = Job.pieces(vectors, group * job.units * reduce.tuning.groups_per_unit)
   return group * math.min(math.max(turns, 4), MAX_TURNS)
end

---@param job kiln.Job
---@param reduction kiln.Reduction
---@return number[] values  One for each lane.
---@return number[] extras
local function run(job, reduction)
   local x, defines = reduction.x, reduction.defines
   local scalar, room = arguments.numbers(job.who, "the buffer", job.context, x.type)
   local width = job.is_gpu and math.max(reduce.tuning.width, room) or CPU_WIDTH
   local slot = SLOT_BYTES * width
   local group = job.is_gpu and math.min(job.group, reduce.tuning.group, LOCAL_BYTES // (2 * slot))
      or 1
   defines.SCALAR, defines.WIDTH, defines.GROUP = scalar, width, group
   defines.IS_FLOAT = arguments.is_float(scalar)
   local program = job:program("reduce.cl", defines)

   local count = #x * room
   local span = choose_span(job, count // width, group)
   local groups = math.max(Job.pieces(count // width, span), 1)
   local partials = job:scratch("uchar", 2 * slot * groups)
   x = job:input(x)
   program.reduce_spans(
      Job.groups(groups, group),
      x,
      reduction.y and job:input(reduction.y) or x,
      count,
      span,
      partials
   )
   local result = partials
   if groups > 1 then
      result = job:scratch("uchar", 2 * slot)
      program.reduce_partials(Job.groups(1, group), partials, groups, result)
   end

   local value, extra =
      types.vector(reduction.value, width), types.vector(reduction.extra or "int", width)
   local bytes = result:bytes()
   return native.type.unpack(value, bytes:sub(1, value.size))[1],
      native.type.unpack(extra, bytes:sub(slot + 1, slot + extra.size))[1]
end

---A number for a scalar, and a sequence for a vector, from what `fold` makes of each one's lanes.
---@param type kiln.Type
---@param fold fun(first: integer, step: integer): number
---@return number|number[]
local function by_lane(type, fold)
   local results = {}
   for lane = 1, type.lanes do
      results[lane] = fold(lane, type.lanes == 3 and 4 or type.lanes)
   end
   return type.lanes == 1 and results[1] or results
end

---@param values number[]
---@param lost number[]
---@param first integer
---@param step integer
---@return number sum
---@return number lost  What rounding took from it.
local function add_floats(values, lost, first, step)
   local sum, missing = 0.0, 0.0
   for lane = first, #values, step do
      local rounded = sum + values[lane]
      local arrived = rounded - sum
      missing = missing + (sum - (rounded - arrived)) + (values[lane] - arrived) + lost[lane]
      sum = rounded
   end
   return sum, missing == missing and missing or 0.0 -- Beside an infinity it is NaN.
end

---@param job kiln.Job
---@param x kiln.Buffer
---@param y kiln.Buffer?
---@return number|number[]
local function total(job, x, y)
   local scalar = arguments.numbers(job.who, "the buffer", job.context, x.type)
   local is_float = arguments.is_float(scalar)
   local values, lost = { is_float and 0.0 or 0 }, { 0.0 }
   if #x > 0 then
      values, lost = run(job, {
         x = x,
         y = y,
         defines = { NEUTRAL = 0, PRODUCTS = y ~= nil },
         value = is_float and scalar or "long",
         extra = is_float and scalar or nil,
      })
   end
   return by_lane(x.type, function(first, step)
      if is_float then
         local sum, missing = add_floats(values, lost, first, step)
         return sum + missing
      end
      local sum = 0
      for lane = first, #values, step do
         sum = sum + values[lane]
      end
      return sum
   end)
end

function reduce.sum(buffer)
   local who = "algo.sum"
   local job <close> = Job.begin(who, arguments.buffer(who, "the buffer", buffer).context)
   return total(job, buffer)
end

function reduce.dot(x, y)
   local who = "algo.dot"
   local job <close> = Job.begin(who, arguments.buffer(who, "the first buffer", x).context)
   arguments.buffer(who, "the second buffer", y, job.context)
   arguments.same_type(who, "the second buffer", y, "the first", x.type)
   arguments.same_length(who, "the second buffer", y, "the first", #x)
   local lanes, sum = total(job, x, y), 0
   for _, lane in ipairs(type(lanes) == "table" and lanes or { lanes }) do
      sum = sum + lane
   end
   return sum
end

---@param scalar string
---@param before "<"|">"
---@return string # The number that loses to every other.
local function loser(scalar, before)
   if arguments.is_float(scalar) then
      return "NAN"
   end
   local name = scalar:upper():gsub("SHORT", "SHRT")
   return before == "<" and name .. "_MAX" or scalar:find "^u" and "0" or name .. "_MIN"
end

---@param scalar string
---@param before "<"|">"
---@return fun(a: number, b: number): boolean # Whether a beats b. NaN beats nothing.
local function comparison(scalar, before)
   return function(a, b)
      if a ~= a or b ~= b then
         return a == a
      elseif before == ">" then
         a, b = b, a
      end
      return scalar == "ulong" and math.ult(a, b) or scalar ~= "ulong" and a < b
   end
end

---@param who string
---@param buffer any
---@param before "<"|">"
---@param is_indexed boolean?
---@return any
---@return number?
local function find_extreme(who, buffer, before, is_indexed)
   local job <close> = Job.begin(who, arguments.buffer(who, "the buffer", buffer).context)
   local scalar = is_indexed and arguments.element(who, "the buffer", buffer, arguments.SCALARS)
      or arguments.numbers(who, "the buffer", job.context, buffer.type)
   if #buffer == 0 then
      return nil
   end
   local defines = { BEFORE = before, NEUTRAL = loser(scalar, before), INDEXED = is_indexed }
   local values, indices =
      run(job, { x = buffer, defines = defines, value = scalar, extra = "long" })
   local beats, best = comparison(scalar, before), 1
   local value = by_lane(buffer.type, function(first, step)
      best = first
      for lane = first + step, #values, step do
         local is_earlier_tie = values[lane] == values[best] and indices[lane] < indices[best]
         best = (is_earlier_tie or beats(values[lane], values[best])) and lane or best
      end
      return values[best]
   end)
   if not is_indexed then
      return value
   elseif value ~= value then
      return nil
   end
   return indices[best], value --[[@as number]]
end

function reduce.min(buffer)
   return find_extreme("algo.min", buffer, "<")
end

function reduce.max(buffer)
   return find_extreme("algo.max", buffer, ">")
end

function reduce.argmin(buffer)
   return find_extreme("algo.argmin", buffer, "<", true)
end

function reduce.argmax(buffer)
   return find_extreme("algo.argmax", buffer, ">", true)
end

return reduce
