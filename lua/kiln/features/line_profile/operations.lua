-- What an operator or a built-in is called in a profile, how many flops it is, and what it costs.
local operations = {}

---The names are LLVM's; on floating-point numbers they get an "f".
local OPERATORS = {
   ["+"] = "add",
   ["++"] = "add",
   ["-"] = "sub",
   ["--"] = "sub",
   ["*"] = "mul",
   ["/"] = "div",
   ["%"] = "rem",
   ["<<"] = "shl",
   [">>"] = "shr",
   ["&"] = "and",
   ["|"] = "or",
   ["^"] = "xor",
   ["?"] = "select",
   ["unary -"] = "neg",
   ["unary ~"] = "xor",
}

---@param names string
---@param value any
---@param into table
local function fill(into, value, names)
   for name in names:gmatch "%S+" do
      into[name] = value
   end
end

---For each component, and once for the call. Any other function of floats is one for each component.
local FLOPS = { dot = { 2, -1 }, cross = { 0, 9 } }
fill(FLOPS, { 2, 0 }, "fma mad length")
fill(FLOPS, { 3, 0 }, "mix distance normalize")
fill(FLOPS, { 0, 0 }, "fneg fcmp select bitselect shuffle shuffle2 signbit printf prefetch convert")

---The time for one component, in flops at the device's peak rate. Others take as long as their flops.
local COSTS = { convert = 4, div = 16, rem = 16, fneg = 0 }
fill(COSTS, 16, "fdiv sqrt rsqrt exp2 barrier work_group_barrier")
fill(
   COSTS,
   40,
   "sin cos tan sincos sinpi cospi tanpi asin acos atan atan2 sinh cosh tanh exp exp10"
)
fill(COSTS, 40, "expm1 log log2 log10 log1p cbrt hypot fmod remainder erf erfc")
fill(COSTS, 120, "pow powr pown rootn asinh acosh atanh tgamma lgamma")
local FAST_COST, HAS_ROOT = 16, { length = true, distance = true, normalize = true }
local IS_FLOATING = { half = true, float = true, double = true }

---@param written string  An operator, or a built-in's name.
---@param is_floating boolean?
---@return string
local function name_of(written, is_floating)
   if written:find "^%a[%w_]*$" then
      return written:find "^convert" and "convert" or written
   end
   local name = OPERATORS[written] or OPERATORS[written:match "^(.+)=$"] or "cmp"
   return is_floating and name ~= "select" and "f" .. name or name == "cmp" and "icmp" or name
end

---@class kiln.Operation
---@field name string
---@field precision "half"|"float"|"double"?
---@field flops integer
---@field cost number  As in `COSTS`, for all components.

---@param written string
---@param type kiln.ValueType?  In which it computes.
---@return kiln.Operation
function operations.describe(written, type)
   local scalar, lanes = type and (type.element or type).scalar, type and type.count or 1
   local precision = IS_FLOATING[scalar] and scalar or nil
   local name = name_of(written, precision ~= nil)
   local plain = name:gsub("^fast_", "")
   local each, once = table.unpack(FLOPS[plain] or { name:find "^is" and 0 or 1, 0 })
   local flops = precision and each * lanes + once or 0
   local cost = (name:find "^native_" or name:find "^half_") and FAST_COST or COSTS[name]
   cost = cost and cost * lanes or math.max(flops, lanes) + (HAS_ROOT[plain] and FAST_COST or 0)
   return { name = name, precision = precision, flops = flops, cost = cost }
end

return operations
