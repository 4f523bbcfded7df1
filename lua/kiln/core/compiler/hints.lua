-- Remedies for the compiler's least helpful errors: those that habits from GLSL and C bring on.
local hints = {}

local UNKNOWN_NAME = {
   "^use of undeclared identifier '([%w_]+)'",
   "^unknown type name '([%w_]+)'",
   "^implicit declaration of function '([%w_]+)'",
}

local VECTOR_SCALARS = { [""] = "float", i = "int", u = "uint", d = "double", b = "int" }

local GLSL_FUNCTIONS = {
   mod = "GLSL's mod(x, y) is x - y * floor(x / y); fmod keeps the sign of x",
   inversesqrt = "OpenCL C calls it rsqrt",
   reflect = "GLSL's reflect(v, n) is v - 2 * dot(n, v) * n",
   texture = "read an image with read_imagef(image, sampler, position)",
   texelFetch = "read an image with read_imagef(image, position)",
}

---Built-ins that exist, but take other arguments than in GLSL.
local OTHER_ARGUMENTS = {
   abs = "abs is for integers, and fabs for floats",
   atan = "with two arguments it is atan2(y, x)",
   fract = "with one argument, write x - floor(x)",
}

---@param name string
---@param called boolean
---@return string?
local function for_unknown_name(name, called)
   local prefix, lanes = name:match "^([iudb]?)vec([234])$"
   if prefix then
      local type = VECTOR_SCALARS[prefix] .. lanes
      return ("OpenCL C calls it %s, and makes one with (%s)(...)"):format(type, type)
   elseif name:find "^mat[234]$" then
      return ("#include <kiln/matrix.h> has M%s"):format(name:sub(2))
   end
   return called and GLSL_FUNCTIONS[name] or nil
end

---@param code string
---@return boolean # Whether it starts as GLSL's and C++'s `float(x)` does.
local function is_constructor(code)
   local scalar = code:match "^u?(%l+)%d*%s*%("
   return (" char short int long half float double "):find(" " .. (scalar or "?") .. " ", 1, true)
      ~= nil
end

---@param message string
---@param code string
---@return string?
local function find(message, code)
   for _, pattern in ipairs(UNKNOWN_NAME) do
      local name = message:match(pattern)
      if name then
         return for_unknown_name(name, code:find "^[%w_]+%s*%(" ~= nil)
      end
   end
   local ambiguous = message:match "^call to '([%w_]+)' is ambiguous"
   local callee = ambiguous or message:match "^no matching function for call to '([%w_]+)'"
   local target = message:match "^invalid conversion between ext%-vector type '(%l+%d+)'"
   if OTHER_ARGUMENTS[callee] then
      return OTHER_ARGUMENTS[callee]
   elseif ambiguous then
      return "give its arguments one type: 1 is an int, 1.0 a double and 1.0f a float"
   elseif message:find "^scalar operand type has greater rank.*'float%d+'.*'double'" then
      return "0.5 is a double, so write 0.5f"
   elseif target then
      return ("use convert_%s(...)"):format(target)
   elseif message:find "expected expression$" and is_constructor(code) then
      return ("the type goes in brackets: (%s)(...)"):format(code:match "^%w+")
   end
end

---@param message string  An error of the compiler's.
---@param code string  The line that it points at, from its column on.
---@return string # The message, with a remedy if one is known.
function hints.add(message, code)
   local hint = find(message, code)
   return hint and message:gsub("; did you mean .*", "") .. "; " .. hint or message
end

return hints
