-- An expression together with its named inputs, as kernels/algo/expression.h takes them. `map`, the
-- reductions and `compact` evaluate one for each element.
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local expressions = require "kiln.algo.expression"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local programs = require "kiln.cl.program"
local quirks = require "kiln.cl.quirks"
local stream = require "kiln.cl.stream"
local tables = require "kiln.util.tables"
local types = require "kiln.cl.types"

local class_of = native.object.class_of

local formulas = {}

---It depends on the inputs' types but not on their values, and is cached.
---@class kiln.Formula
---@field expression kiln.Expression
---@field names string[]  In order.
---@field value_types table<string, kiln.Type>  Of the inputs that are not buffers.
---@field defines table
---@field has_vector_math boolean  Whether to try kernels/algo/vector_math.h.

local MAX_NAMES = 48

---@param words string
---@return table<string, true>
local function set_of(words)
   local set = {}
   for word in words:gmatch "%S+" do
      set[word] = true
   end
   return set
end

local KEYWORDS = set_of [[auto bool break case const constant continue default do else enum extern
   false for generic global goto if inline kernel local pipe private read_only read_write register
   restrict return signed sizeof static struct switch true typedef union unsigned void volatile while
   write_only]]
local VECTOR_MATH = set_of [[sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 expm1 log log2
   log10 log1p pow hypot]]

---@param who string
---@param named table
---@return string[] # In order.
local function check_names(who, named)
   local names = {}
   for name in next, named do
      if type(name) ~= "string" or not name:find "^[%a_][%w_]*$" then
         errors.raise(
            "%s: the inputs must have the names that the expression uses, as in { x = buffer, a = 2 }",
            who
         )
      elseif KEYWORDS[name] or types.builtin(name) or name:lower():find "^kiln_" then
         errors.raise("%s: '%s' is a reserved word in OpenCL C; choose another name", who, name)
      end
      names[#names + 1] = name
   end
   if #names > MAX_NAMES then
      errors.raise("%s: at most %d inputs can be named, but got %d", who, MAX_NAMES, #names)
   end
   table.sort(names)
   return names
end

---The type in which the expression sees a Lua number, boolean or sequence.
---@param who string
---@param name string
---@param value any
---@param real string  "float" or "double".
---@param result string?  The scalar type of the result, if it is known.
---@return kiln.Type
local function type_of_value(who, name, value, real, result)
   if math.type(value) == "float" then
      return types.vector(real, 1)
   elseif math.type(value) or type(value) == "boolean" then
      local is_long = math.type(value) and (value < -(1 << 31) or value >= 1 << 31)
      local is_uint = is_long and result == "uint" and value >> 32 == 0
      return types.vector(is_uint and "uint" or is_long and "long" or "int", 1)
   end
   local lanes = errors.kind_of(value) == "table" and rawlen(value) or 0
   if lanes < 2 or not types.builtin("int" .. lanes) then
      check.refuse(
         who,
         "'" .. name .. "'",
         "a buffer, a number or a vector of 2, 3, 4, 8 or 16",
         value
      )
   end
   local is_whole = result and not arguments.is_float(result)
   for lane = 1, lanes do
      is_whole = is_whole and math.type(rawget(value, lane)) == "integer"
   end
   return types.vector(is_whole and result or real, lanes)
end

---@param call kiln.AlgoCall
---@param expression kiln.Expression
---@param what string
---@param type kiln.Type
---@return string
local function element_name(call, expression, what, type)
   if type.scalar then
      arguments.numbers(call.who, what, call.context, type)
   end
   return expressions.use_type(call, expression, type)
end

---@param call kiln.AlgoCall
---@param expression kiln.Expression
---@return boolean
local function wants_vector_math(call, expression)
   local device, calls_any = call.context.device, false
   for name in expression.code:gmatch "([%w_]+) ?%(" do
      calls_any = calls_any or VECTOR_MATH[name] ~= nil
   end
   -- A header may give those names a meaning of its own.
   return calls_any and not (call.is_gpu or expression.header) and quirks.of(device).has_scalar_math
end

---@param call kiln.AlgoCall
---@param expression kiln.Expression
---@param named table<string, any>
---@param result kiln.Type?
---@return kiln.Formula
local function make(call, expression, named, result)
   local names, scalar = check_names(call.who, named), result and result.scalar
   local real = scalar == "double" and "double" or "float"
   for _, value in next, named do
      real = class_of(value) == "buffer" and value.type.scalar == "double" and "double" or real
   end

   local parameters, passed, declared, values, value_types = { "" }, { "" }, {}, {}, {}
   local is_scalar = not result or result.lanes == 1
   for i, name in ipairs(names) do
      local value, own = rawget(named, name), "kiln_" .. i
      local is_buffer = class_of(value) == "buffer"
      local type = is_buffer and value.type or type_of_value(call.who, name, value, real, scalar)
      local type_name = element_name(call, expression, "'" .. name .. "'", type)
      parameters[i + 1] = (is_buffer and "global const %s *%s" or "%s %s"):format(type_name, own)
      passed[i + 1], declared[i] = own, type_name .. " " .. name
      values[i], value_types[name] =
         is_buffer and own .. "[at]" or own, not is_buffer and type or nil
      is_scalar = is_scalar and type.lanes == 1
   end
   expression.names, expression.takes_values = { table.unpack(names) }, true
   if rawget(named, "i") == nil then
      table.insert(declared, 1, "long i")
      table.insert(values, 1, "at")
      table.insert(expression.names, "i")
   end
   local element = result and element_name(call, expression, "the target", result)
   return {
      expression = expression,
      names = names,
      value_types = value_types,
      has_vector_math = is_scalar and wants_vector_math(call, expression),
      defines = {
         KILN_EXPRESSION = expressions.to_text(expression),
         KILN_PARAMETERS = table.concat(parameters, ", "),
         KILN_ARGUMENTS = table.concat(passed, ", "),
         KILN_NAMES = table.concat(declared, ", "),
         ["KILN_VALUES(at)"] = table.concat(values, ", "),
         KILN_ELEMENT = element,
      },
   }
end

---Checks the inputs, and returns the formula for their types.
---@param call kiln.AlgoCall
---@param expression kiln.Expression
---@param named table<string, any>
---@param result kiln.Type?  Without it, the expression keeps its own type.
---@param count integer  The length that the buffers must have,
---@param length_source string  and where that comes from, for messages.
---@return kiln.Formula
function formulas.find(call, expression, named, result, count, length_source)
   local who = call.who
   local node = call:descend(nil, expression.what, expression.code)
   node = call:descend(node, expression.header or false, result or false)
   for name, value in next, named do
      local class, is_live = class_of(value)
      local state = class == "buffer" and memories.state(value)
      local is_usable = state and is_live and state.context == call.context and state.count == count
      if type(name) ~= "string" then
         check_names(who, named)
      elseif state and (not is_usable or native.memory.is_mapped(value)) then
         arguments.buffer(who, "'" .. name .. "'", value, call.context)
         arguments.same_length(who, "'" .. name .. "'", value, length_source, count)
      end
      local kind = state and state.type
         or type_of_value(who, name, value, "float", result and result.scalar).name
      node = call:descend(node, name, kind)
   end
   return call:plan(node, make, call, expression, named, result)
end

---The kernel arguments for KILN_PARAMETERS.
---@param call kiln.AlgoCall
---@param formula kiln.Formula
---@param named table<string, any>
---@param output kiln.Buffer?  What the kernel writes, element by element.
---@return any ...
function formulas.arguments(call, formula, named, output)
   local given = {}
   for i, name in ipairs(formula.names) do
      local value, type = rawget(named, name), formula.value_types[name]
      given[i] = type and arguments.value(call.who, "'" .. name .. "'", type, value)
         or call:input(value, output, true)
   end
   return table.unpack(given)
end

---@param who string
---@param named any
---@param remedy string
---@return kiln.Buffer # The input buffer whose name comes first.
function formulas.first_buffer(who, named, remedy)
   check.kind(who, "the inputs", named, "table")
   local first
   for name, value in next, named do
      if type(name) ~= "string" then
         check_names(who, named)
      elseif class_of(value) == "buffer" and not (first and first < name) then
         first = name
      end
   end
   if not first then
      errors.raise("%s: no input is a buffer, so the length is unknown; %s", who, remedy)
   end
   return arguments.buffer(who, "'" .. first .. "'", rawget(named, first))
end

---Builds a program that includes expression.h.
---@param call kiln.AlgoCall
---@param formula kiln.Formula
---@param file string
---@param extra table  More macros.
---@param culprit kiln.Expression?  The one to blame for errors, if not the formula's.
---@return kiln.Program
---@return boolean? has_vector_math
function formulas.build(call, formula, file, extra, culprit)
   local defines = tables.copy(formula.defines)
   for macro, value in pairs(extra) do
      defines[macro] = value
   end
   if formula.has_vector_math then
      -- This fails if the expression has a mistake, or makes vectors to call those functions on.
      defines.KILN_VECTOR_MATH = true
      local is_built, program = pcall(call.program, call, file, defines)
      if is_built then
         return program, true
      end
      defines.KILN_VECTOR_MATH = nil
   end
   return expressions.build(call, culprit or formula.expression, file, defines)
end

---@param call kiln.AlgoCall
---@param formula kiln.Formula
---@return kiln.Program
local function build_type_finder(call, formula)
   return expressions.build(call, formula.expression, "expression_type.cl", {
      KILN_EXPRESSION = formula.defines.KILN_EXPRESSION,
      KILN_DECLARATIONS = formula.defines.KILN_NAMES:gsub(",", ";"),
   })
end

---By build, which an edit of the expression's header replaces.
---@type table<kiln.Build, kiln.Type>
local own_types = setmetatable({}, { __mode = "k" })

---Asks the device's compiler.
---@param call kiln.AlgoCall
---@param formula kiln.Formula
---@return kiln.Type
local function find_own_type(call, formula)
   local program = call:cached("type finder", formula, build_type_finder, call, formula)
   local build = assert(programs.state(program).build)
   if not own_types[build] then
      local _ <close> = stream.mute()
      local answer = call:scratch("int", 1)
      program.find_type(1, answer)
      local code = answer:get(0)
      own_types[build] = types.vector(arguments.SCALARS[code // 32], code % 32)
   end
   return own_types[build]
end

---The formula for a reduction, and the type that its expression has in OpenCL C.
---@param call kiln.AlgoCall
---@param code string
---@param named table<string, any>
---@param header string?
---@param count integer
---@return kiln.Formula
---@return kiln.Type
function formulas.find_untyped(call, code, named, header, count)
   local expression = expressions.check(call.who, "the expression", code, header)
   local formula = formulas.find(call, expression, named, nil, count, "the other buffers")
   return formula, find_own_type(call, formula)
end

return formulas
