-- `algo.convolve` and `algo.blur`.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local destination = require "kiln.algo.destination"
local errors = require "kiln.util.errors"
local image_formats = require "kiln.cl.image_formats"
local kernels = require "kiln.cl.kernel"
local native = require "kiln.native"
local region = require "kiln.cl.region"
local transfer = require "kiln.cl.transfer"
local types = require "kiln.cl.types"

local filter = {}

local OPTIONS = { edge = "string", into = "buffer|image" }
local EDGES = { clamp = 0, wrap = 1, mirror = 2, zero = 3 }
local AXES = { x = 1, y = 2, z = 3 }
local MAX_RADIUS = 1024 -- Keeps a work-item within rusticl's limit on loop iterations.
local RADIUS_IN_DEVIATIONS = 4 -- The radius of a Gaussian, in standard deviations.
-- On a CPU, in scalars: the most in local memory, those summed at once, and those in the first cache.
local CPU_WINDOW, CPU_SUMS, CPU_CACHED = 1 << 17, 128, 1 << 13
local LEAST_CPU_WIDTH, MOST_CPU_WIDTH = 32, 256
local RANGES =
   { char = { -128, 127 }, uchar = { 0, 255 }, short = { -32768, 32767 }, ushort = { 0, 65535 } }

---@alias kiln.Filterable kiln.Buffer|kiln.Image
---@alias kiln.Weights number|string  A Gaussian's deviation, or a list as packed doubles.

---@param memory kiln.Filterable
---@return boolean
local function is_image(memory)
   return native.object.class_of(memory) == "image"
end

---@param who string
---@param memory any
---@return integer # How many axes it has, apart from an image's layers.
local function check_memory(who, memory)
   check.kind(who, "the first argument", memory, "buffer|image")
   transfer.check_unmapped(who, memory)
   local scalar = memory.type.scalar
   local format = is_image(memory) and image_formats.parse(memory.format)
   if format and (not scalar or format.is_packed) then
      errors.raise(
         "%s: the channels of an %s image are packed; use a format such as rgba8",
         who,
         memory.format
      )
   elseif not scalar or scalar:find "long" then
      errors.raise(
         "%s: the buffer must hold floats, doubles, integers of up to 32 bits or vectors of them, but holds %s",
         who,
         types.label(memory.type)
      )
   end
   arguments.supported(who, memory.context, memory.type)
   return #memory.shape - (format and memory.kind:find "array" and 1 or 0)
end

---Takes one setting for all axes, or `{ x =, y =, z = }` for some of them.
---@param who string
---@param given any
---@param axes integer
---@param make fun(who: string, setting: any): kiln.Weights?
---@return table<integer, kiln.Weights>
local function weights_by_axis(who, given, axes, make)
   local by_axis = {}
   if type(given) ~= "table" or rawlen(given) > 0 or next(given) == nil then
      local weights = make(who, given)
      return { weights, axes > 1 and weights or nil, axes > 2 and weights or nil }
   end
   for name, setting in next, given do
      local axis = check.choice(who, "axis", name, AXES)
      if axis > axes then
         errors.raise(
            "%s: there is no %s axis in memory of %d dimension%s",
            who,
            name,
            axes,
            axes > 1 and "s" or ""
         )
      end
      by_axis[axis] = make(who, setting)
   end
   return by_axis
end

---@param who string
---@param given any
---@return string # In reverse order, as convolution applies them.
local function listed_weights(who, given)
   check.kind(who, "the weights", given, "table")
   local count, weights = rawlen(given), {}
   if type(rawget(given, 1)) == "table" then
      errors.raise(
         "%s: the filter must be separable; give one row of weights, or { x = {...}, y = {...} }",
         who
      )
   elseif count % 2 == 0 or count > 2 * MAX_RADIUS + 1 then
      errors.raise(
         "%s: the number of weights must be odd, so that one is the centre, and at most %d, but is %d",
         who,
         2 * MAX_RADIUS + 1,
         count
      )
   end
   for i = 1, count do
      local weight = rawget(given, i)
      local is_finite = type(weight) == "number" and math.abs(weight) < 3.4e38
      weights[count + 1 - i] = is_finite and weight
         or check.refuse(who, "weight " .. i, "a finite number", weight)
   end
   return ("d"):rep(count):pack(table.unpack(weights))
end

---@param who string
---@param deviation any
---@return number? # Nil if it would change nothing.
local function gaussian_weights(who, deviation)
   local is_valid = type(deviation) == "number"
      and deviation >= 0
      and deviation <= MAX_RADIUS / RADIUS_IN_DEVIATIONS
   if not is_valid then
      check.refuse(
         who,
         "the deviation",
         ("a number from 0 to %d"):format(MAX_RADIUS // RADIUS_IN_DEVIATIONS),
         deviation
      )
   end
   return RADIUS_IN_DEVIATIONS * deviation >= 0.5 and deviation or nil
end

---@param deviation number
---@return number[]
local function sample_gaussian(deviation)
   local radius, weights, total = math.floor(RADIUS_IN_DEVIATIONS * deviation + 0.5), {}, 0
   for i = 1, 2 * radius + 1 do
      weights[i] = math.exp(-((i - 1 - radius) / deviation) ^ 2 / 2)
      total = total + weights[i]
   end
   for i, weight in ipairs(weights) do
      weights[i] = weight / total
   end
   return weights
end

---@param call kiln.AlgoCall
---@param real string
---@param weights kiln.Weights
---@return kiln.Buffer
local function upload(call, real, weights)
   local list
   if type(weights) == "number" then
      list = sample_gaussian(weights)
   else
      list = { ("d"):rep(#weights // 8):unpack(weights) }
      list[#list] = nil -- The position after them.
   end
   return call:constants(real, #list, function(buffer)
      buffer:write(list)
   end)
end

---@class kiln.FilterPass
---@field inner integer
---@field length integer
---@field planes integer
---@field weights kiln.Weights

---Integers and halves are filtered as floats, and rounded by the last pass.
---@param scalar string
---@return string
local function precision_of(scalar)
   return scalar == "double" and scalar or "float"
end

---@param call kiln.AlgoCall
---@param from string
---@param to string
---@return { kernel: kiln.Kernel, group: integer?, window: integer? }
local function make_plan(call, from, to)
   local real, range = precision_of(from), RANGES[to] or {}
   local size = types.scalar_size(real)
   local group, window
   if call.is_gpu then
      group = call:fit_tile(call.group, function(items)
         return 16 * items * size
      end)
   else
      window = call:fit_tile(CPU_WINDOW, function(scalars)
         return scalars * size
      end)
      window = math.max(window, 4 * MAX_RADIUS) -- Room for the longest filter.
   end
   local program = call:program("filter.cl", {
      REAL = real,
      FROM = from,
      TO = to,
      FROM_HALF = from == "half",
      TO_HALF = to == "half",
      TO_INTEGER = to ~= real and to ~= "half",
      LEAST = range[1],
      MOST = range[2],
      GROUP = group,
   })
   return { kernel = program.filter, group = group, window = window }
end

---@param call kiln.AlgoCall
---@param pass kiln.FilterPass
---@param edge integer
---@param from kiln.Buffer
---@param to kiln.Buffer
local function run_pass(call, pass, edge, from, to)
   local scalar = from.type.scalar --[[@as string]]
   local real, written = precision_of(scalar), to.type.scalar
   local node = call:descend(call:descend(nil, "filter", scalar), "to", written)
   local plan = call:plan(node, make_plan, call, scalar, written)
   -- Writing the weights would block in every frame.
   node = call:descend(call:descend(nil, "weights", real), "of", pass.weights)
   local weights = call:plan(node, upload, call, real, pass.weights)
   local inner, length, planes, taps, group =
      pass.inner, pass.length, pass.planes, #weights, plan.group
   if group then
      local log_width = region.bits_for(math.min(inner, 32, group))
      local across, down = (inner - 1 >> log_width) + 1, Call.ceil_div(length, 8 * group >> log_width)
      local range = across * down * planes * group
      plan.kernel(range, from, to, inner, length, weights, taps, edge, log_width, across, down)
      return
   end
   local width, room = MOST_CPU_WIDTH, plan.window - CPU_SUMS
   while
      width > LEAST_CPU_WIDTH and taps * width > CPU_CACHED
      or width > 1 and 2 * taps * width > room
   do
      width = width // 2
   end
   width = math.min(width, inner)
   local lines = math.min(math.max(CPU_CACHED // width, 4 * taps), room // width - taps + 1, length)
   local range =
      { Call.ceil_div(inner, width), Call.ceil_div(length, lines), planes, group = { 1, 1, 1 } }
   local window = kernels.local_array(Call.ceil_div((lines + taps - 1) * width + CPU_SUMS, 16))
   plan.kernel(range, from, to, inner, length, weights, taps, edge, width, lines, window)
end

---@param call kiln.AlgoCall
---@param passes kiln.FilterPass[]
---@param edge integer
---@param from kiln.Buffer
---@param to kiln.Buffer  It may share memory with `from`.
local function run_passes(call, passes, edge, from, to)
   if #passes == 1 and arguments.overlap(from, to) then
      from = call:copy(from)
   end
   for i, pass in ipairs(passes) do
      local real, count =
         precision_of(to.type.scalar --[[@as string]]), pass.inner * pass.length * pass.planes
      local target = i < #passes and call:scratch(real, count) or to
      run_pass(call, pass, edge, from, target)
      from = target
   end
end

---@param who string
---@param memory kiln.Filterable
---@param setting any
---@param options table?
---@param make fun(who: string, setting: any): kiln.Weights?
---@return kiln.Filterable
local function apply(who, memory, setting, options, make)
   local weights = weights_by_axis(who, setting, check_memory(who, memory), make)
   options = check.options(who, options, OPTIONS)
   local edge = check.choice(who, "edge", options.edge or "clamp", EDGES)
   local call <close> = Call.begin(who, memory.context)
   local result = destination.shaped(call, options.into or memory, memory.type, memory.shape)
   if #memory == 0 then
      return result
   end
   local scalar = memory.type.scalar --[[@as string]]
   local passes, inner = {}, memory.type.size // types.scalar_size(scalar)
   local planes = #memory
   for axis, length in ipairs(memory.shape) do
      planes = planes // length
      passes[#passes + 1] = weights[axis]
         and { inner = inner, length = length, planes = planes, weights = weights[axis] }
      inner = inner * length
   end
   passes[1] = passes[1] or { inner = 1, length = inner, planes = 1, weights = ("d"):pack(1) }

   local source = is_image(memory) and call:copy(memory --[[@as kiln.Buffer]])
      or call:input(memory --[[@as kiln.Buffer]])
   local target = is_image(result) and call:scratch(memory.type, #memory) or call:output(result)
   run_passes(call, passes, edge, source, target)
   if is_image(result) then
      result:copy_from(target)
   end
   return result
end

---@param memory kiln.Filterable
---@param weights table
---@param options table?
---@return kiln.Filterable
function filter.convolve(memory, weights, options)
   return apply("algo.convolve", memory, weights, options, listed_weights)
end

---@param memory kiln.Filterable
---@param deviation number|table
---@param options table?
---@return kiln.Filterable
function filter.blur(memory, deviation, options)
   return apply("algo.blur", memory, deviation, options, gaussian_weights)
end

return filter
