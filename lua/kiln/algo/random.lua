-- `algo.random`.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local quirks = require "kiln.cl.quirks"
local types = require "kiln.cl.types"

local random = {}

local WHO = "algo.random"
local OPTIONS = {
   seed = "number",
   stream = "number",
   distribution = "string",
   min = "number",
   max = "number",
   mean = "number",
   deviation = "number",
}

---The options that belong to the other distribution.
local FOREIGN = { uniform = { "mean", "deviation" }, normal = { "min", "max" } }

local CPU_PARTS = 1024

---The kernel's type for each scalar, and the functions of <kiln/random.h> that draw it.
local WORD = { type = "uint", uniform = "random_uint" }
local LONG_WORD = { type = "ulong", uniform = "random_ulong" }
local KINDS = {
   int = WORD,
   uint = WORD,
   long = LONG_WORD,
   ulong = LONG_WORD,
   float = { type = "float", uniform = "random_float", normal = "random_normal2" },
   double = { type = "double", uniform = "random_double", normal = "random_normal_double2" },
}

---As Lua writes them: the greatest ulong has the bits of -1.
local INTEGER_LIMITS = {
   int = { -0x80000000, 0x7FFFFFFF },
   uint = { 0, 0xFFFFFFFF },
   long = { math.mininteger, math.maxinteger },
   ulong = { 0, -1 },
}
local FLOAT_LIMITS = { float = 3.4e38, double = 1.79e308 }

---Calls with no seed or stream count down from the last stream, to avoid those that kernels use.
local unnamed_stream = 0

---@param options table
---@param name string
---@param default integer
---@return integer
local function whole_option(options, name, default)
   local value = options[name] or default
   return math.tointeger(value)
      or check.refuse(WHO, "option '" .. name .. "'", "a whole number", value) --[[@as integer]]
end

---@param scalar string
---@param options table
---@return integer low
---@return integer choices  0 for every value of the type.
local function integer_range(scalar, options)
   local least, most = table.unpack(INTEGER_LIMITS[scalar])
   local low = whole_option(options, "min", options.max and 0 or least)
   local high = whole_option(options, "max", most)
   -- Offsets from the minimum compare the same way for signed and unsigned types.
   if math.ult(most - least, high - least) or math.ult(high - least, low - least) then
      errors.raise(
         "%s: min and max must be values of %s with min <= max, but are %d and %d",
         WHO,
         scalar,
         low,
         high
      )
   elseif not options.min and not options.max then
      return 0, 0
   end
   local mask = KINDS[scalar] == WORD and 0xFFFFFFFF or -1
   return low & mask, (high - low + 1) & mask
end

---@param scalar string
---@param options table
---@return number, number # The minimum and maximum, or the mean and the standard deviation.
local function float_range(scalar, options)
   local is_normal = options.distribution == "normal"
   local first, second = options.min or options.mean or 0, options.max or options.deviation or 1
   local width, limit = second + 0.0 - (is_normal and 0 or first), FLOAT_LIMITS[scalar]
   local is_finite = math.abs(first) < limit and math.abs(second) < limit and width < limit
   if not is_finite or width < 0 then
      local rule = is_normal and "mean and deviation must be finite %ss with deviation >= 0"
         or "min, max and their distance must be finite %ss with min <= max"
      errors.raise("%s: %s, but got %s and %s", WHO, rule:format(scalar), first, second)
   end
   return first, second
end

---@param call kiln.AlgoCall
---@param scalar string
---@param draw string  A function of <kiln/random.h>.
---@return { program: kiln.Program, size: integer, per_item: integer, has_loop: boolean }
local function make_plan(call, scalar, draw)
   local kind, size, is_below = KINDS[scalar], types.scalar_size(scalar), draw == "random_below"
   local each = is_below and 2 or 16 // size
   local has_loop = not call.is_gpu and quirks.of(call.context.device).has_scalar_math
   local parts = has_loop and CPU_PARTS or 1
   local program = call:program("random.cl", {
      TYPE = kind.type,
      EACH = each,
      DRAW = draw,
      IS_NORMAL = draw == kind.normal,
      IS_REAL = kind.normal ~= nil,
      IS_BELOW = is_below,
      PARTS = parts,
      VECTOR_MATH = has_loop,
   })
   return { program = program, size = size, per_item = each * parts, has_loop = has_loop }
end

---@param buffer kiln.Buffer
---@param options table?
---@return kiln.Buffer
function random.random(buffer, options)
   arguments.buffer(WHO, "the first argument", buffer)
   options = check.options(WHO, options, OPTIONS)
   local scalar, distribution = buffer.type.scalar, options.distribution or "uniform"
   ---@cast scalar string
   local kind = KINDS[scalar]
   if not kind then
      local label = types.label(buffer.type)
      errors.raise(
         "%s: the buffer must hold 32- or 64-bit numbers or vectors, but holds %s; use :as to fill its bytes",
         WHO,
         label
      )
   end
   arguments.supported(WHO, buffer.context, buffer.type)
   for _, name in ipairs(check.choice(WHO, "distribution", distribution, FOREIGN)) do
      if options[name] then
         local other = distribution == "normal" and "uniform" or "normal"
         errors.raise("%s: option '%s' needs distribution = \"%s\"", WHO, name, other)
      end
   end
   if distribution == "normal" and not kind.normal then
      errors.raise("%s: normal numbers need a buffer of float or double, not of %s", WHO, scalar)
   end
   local first, second = (kind.normal and float_range or integer_range)(scalar, options)
   local seed, stream = whole_option(options, "seed", 0), whole_option(options, "stream", 0)
   if not options.seed and not options.stream then
      unnamed_stream = unnamed_stream - 1
      stream = unnamed_stream
   end

   local call <close> = Call.begin(WHO, buffer.context)
   -- One word an element would favour some values when there are many to choose from.
   local draw = kind == WORD and second ~= 0 and "random_below" or kind[distribution]
   local plan = call:cached(draw, scalar, make_plan, call, scalar, draw)
   local count = #buffer * buffer.type.size // plan.size -- With the padding of 3-vectors.
   local items = Call.ceil_div(count, plan.per_item)
   local range = plan.has_loop and Call.groups(items, 1) or call:range(items)
   plan.program.fill(range, call:output(buffer), count, seed, stream, first, second)
   return buffer
end

return random
