-- Checks and compiles the OpenCL C expressions that scripts pass, and explains their errors.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local scan = require "kiln.compiler.scan"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local expressions = {}

---@class kiln.Expression
---@field what string  Such as "the operator".
---@field code string  On one line.
---@field header string?  As `#include` takes it.
---@field names string[]?  The identifiers that it may use.
---@field takes_values boolean?  Whether the script can add identifiers through named inputs.
---@field is_64_bit boolean?  Whether it works with 64-bit numbers.
---@field is_test boolean?  Whether the result is converted to bool.

local MAX_BYTES = 4096 -- Compilers recurse over an expression, and a long one can exhaust their stack.
local MAX_NESTING = 100
local MAX_SHOWN = 70
local MAX_CACHED = 256
local WIDE = { long = true, ulong = true, double = true }
local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

---Caches the one-line form of valid expressions, since most are used again in every frame.
local normalized, normalized_count = {}, 0

---@param code string
---@return string
local function quote(code)
   return '"' .. text.to_utf8(#code > MAX_SHOWN and code:sub(1, MAX_SHOWN) .. "..." or code) .. '"'
end

---Lua and Python operators, each with its C equivalent.
local FOREIGN = {
   { "%*%*", "**", "pow(a, b)" },
   { "~=", "~=", "!=" },
   { "%f[%w_.]and [%w_(]", "and", "&&" },
   { "%f[%w_.]or [%w_(]", "or", "||" },
   { "%f[%w_.]not [%w_(]", "not", "!" },
}

---Checks the brackets, and rejects two operators that are valid C but always mistakes here: "x = 1"
---would be true for every element, and "(x, y)" would discard x.
---@param code string
---@return string?
local function find_structure_error(code)
   local open, takes_list = {}, {}
   code = code:gsub("'.'", "0"):gsub("[<>][<>]=", "="):gsub("[=!<>]=", "<")
   for at, mark in code:gmatch "()([][(){},=])" do
      if CLOSERS[mark] then
         open[#open + 1] = mark
         takes_list[#open] = mark == "{" or code:sub(math.max(1, at - 2), at - 1):find "[%w_)] ?$"
      elseif mark == "," then
         if not takes_list[#open] then
            return "has a comma that would drop what is before it; write a vector as (float2)(a, b)"
         end
      elseif mark == "=" then
         if open[#open] ~= "{" then
            return "cannot assign; give only the value, or compare with =="
         end
      elseif CLOSERS[table.remove(open)] ~= mark then
         return ("has an unmatched %s"):format(mark)
      end
      if #open > MAX_NESTING then
         return ("nests brackets more than %d deep"):format(MAX_NESTING)
      end
   end
   return open[1] and ("is missing a %s"):format(CLOSERS[open[#open]])
end

---Finds syntax that would escape from the macro that the expression is pasted into, or that C would
---read differently than intended.
---@param code string
---@return string?
local function find_syntax_error(code)
   if code == "" then
      return "is empty"
   elseif code:find ";" or code:find "^return%f[^%w_]" then
      return "must be one expression, with no ; or return; put functions in a file, and name it in option 'header'"
   end
   local stray = code:match '[#\\"%c]'
      or code:match "%?%?"
      or code:match "%%[:>]"
      or code:match "<%%"
   if stray then
      return ("cannot contain %s"):format(stray:find "%c" and "control characters" or stray)
   end
   for _, foreign in ipairs(FOREIGN) do
      if code:find(foreign[1]) then
         return ("is OpenCL C, which has no '%s'; use %s"):format(foreign[2], foreign[3])
      end
   end
   return find_structure_error(code)
end

---@param who string
---@param name string
---@return string
local function format_header(who, name)
   local own = name:match "^<(kiln/[%w_./]+)>$" or name:match "^kiln/[%w_./]+$"
   if own and native.system.embedded("kernels/" .. own) then
      return "<" .. own .. ">"
   end
   local path = paths.from_caller(who, name)
   local real = native.file.real_path(path)
   if not real then
      files.depend_on(path, "kernel")
      errors.raise("%s: there is no header %s%s", who, path, files.suggest(path))
   elseif real:find '["\\%c]' then
      errors.raise(
         "%s: #include cannot name %s; rename it without quotes and backslashes",
         who,
         real
      )
   end
   return '"' .. real .. '"'
end

---@param who string
---@param what string
---@param code any
---@param header string?  The option of that name.
---@return kiln.Expression
function expressions.check(who, what, code, header)
   if type(code) ~= "string" then
      check.refuse(who, what, "a string of OpenCL C", code)
   elseif #code > MAX_BYTES then
      errors.raise("%s: %s is longer than %s", who, what, text.bytes(MAX_BYTES))
   end
   if not normalized[code] then
      local masked, unclosed = scan.mask(text.normalize(code))
      local line = text.trim((masked:gsub("%s+", " ")))
      local problem = unclosed and "has an unterminated comment" or find_syntax_error(line)
      if problem then
         errors.raise("%s: %s %s %s", who, what, quote(line), problem)
      elseif normalized_count == MAX_CACHED then
         normalized, normalized_count = {}, 0
      end
      normalized[code], normalized_count = line, normalized_count + 1
   end
   return { what = what, code = normalized[code], header = header and format_header(who, header) }
end

---Returns a type's name in OpenCL C, and records whether the expression uses 64-bit numbers.
---@param call kiln.AlgoCall
---@param expression kiln.Expression
---@param type kiln.Type
---@return string
function expressions.use_type(call, expression, type)
   local builtin, scalar = types.state(type).builtin, type.scalar
   if not builtin and not expression.header then
      call:raise(
         "%s needs the definition of %s; name its file in option 'header'",
         expression.what,
         type.name
      )
   end
   expression.is_64_bit = expression.is_64_bit or not scalar or WIDE[scalar]
   return builtin or type.name
end

---@param expression kiln.Expression
---@param message string  The compiler's.
---@return string
local function find_remedy(expression, message)
   local name = message:match "undeclared identifier '([%w_]+)'"
   local is_call = message:find "declaration of function"
      or message:find "called but never defined"
      or name and expression.code:find("%f[%w_]" .. name .. " ?%(")
   if is_call then
      return expression.header and "; the header has no such function"
         or "; a function of your own needs option 'header'"
   elseif name and name:lower() == "pi" then
      return "; use M_PI_F, or M_PI for a double"
   elseif name == "math" or name == "np" then
      return "; functions have no prefix, as in sin(x)"
   elseif name and expression.takes_values and not text.nearest(name, expression.names) then
      local known = text.list(expression.names, "or")
      return ("; use %s, or add it to the inputs, as in { %s = ... }"):format(known, name)
   elseif name then
      return "; " .. text.suggest(name, expression.names)
   elseif message:find "call to 'abs' is ambiguous" then
      return "; abs is for integers, so use fabs"
   elseif message:find "is ambiguous" then
      return "; give it arguments of one type that it takes, as in max(x, 0.0) or sin((float)i)"
   elseif message:find "^invalid operands.*'[fd][lo][ou]" and expression.code:find "[%%^]" then
      return "; for floats, use pow(a, b) in place of ^ and fmod(a, b) in place of %"
   elseif
      expression.what == "the operator"
      and expression.code:find "^[%a%p]+$"
      and not expression.code:find "%f[%a][ab]%f[%A]"
   then
      return '; write it out in a and b, as in "a + b" or "max(a, b)"'
   elseif expression.is_test and message:find "vector.*'bool'" then
      return "; a test must be a scalar, so wrap it in any() or all()"
   elseif message:find "^subscripted value" then
      return "; an input is one element, not an array; pass slices to read its neighbours"
   end
   return ""
end

---Returns the code to compile. Unless it uses 64-bit numbers, 0.5 becomes 0.5f: a double would be
---slow on GPUs, and a compile error next to a float vector.
---@param expression kiln.Expression
---@return string
function expressions.to_text(expression)
   local code = expression.code
   if not expression.is_64_bit and code:find "[.eEpP]" then
      code = code:gsub("%f[%w_.](0[xX][%x.]+[pP][+-]?%d+)%f[^%w_.]", "%1f")
      code = code:gsub("%f[%w_.]([%d.]+[eE][+-]?%d+)%f[^%w_.]", "%1f")
      code = code:gsub("%f[%w_.]%d*%.%d*%f[^%w_.]", function(number)
         return number ~= "." and number .. "f"
      end)
   end
   return expression.is_test and ("(bool)(%s)"):format(code) or code
end

---Builds a program that contains the expression. Compile errors are raised at the script's line.
---@param call kiln.AlgoCall
---@param expression kiln.Expression
---@param file string
---@param defines table
---@return kiln.Program
function expressions.build(call, expression, file, defines)
   defines.KILN_HEADER = expression.header
   local is_built, result = pcall(call.program, call, file, defines)
   if is_built then
      return result
   end
   local place, message = ("\n" .. tostring(result)):match "\n([^\n]-): error: ([^\n]*)"
   if not message then
      error(result, 0)
   elseif expression.header and place:find(expression.header:sub(2, -2), 1, true) then
      call:raise("its header does not build\n%s", result)
   end
   message = message:gsub("( is ambiguous); .*", "%1") -- `find_remedy` has a better hint.
   if message:find "kiln_type_code" then
      message = "it must give a number or a vector; store anything else with algo.map first"
   end
   message = message:gsub("(%w+) __attribute__%(%(ext_vector_type%((%d+)%)%)%)", "%1%2")
   message = message:gsub("__private ", ""):gsub(" %(vector of %d+ '[%w ]+' values%)", "")
   message = message:gsub(
      "^returning ('.-') from a function with incompatible result type",
      "cannot store %1 as"
   )
   return call:raise(
      "in %s %s: %s%s",
      expression.what,
      quote(expression.code),
      message,
      find_remedy(expression, message)
   )
end

return expressions
