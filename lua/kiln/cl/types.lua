-- OpenCL C types. Equal types are the same object, so `==` tells whether a layout has changed.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local text = require "kiln.util.text"

local types = {}

---@class kiln.TypeField
---@field name string
---@field offset integer
---@field type kiln.Type
---@field optional boolean?  A member of a union.

---@class kiln.TypeState
---@field name string
---@field size integer
---@field layout integer?  Equal for types that differ only in name.
---@field builtin string?  Of a scalar or vector: its own name, behind any typedef.
---@field scalar string?
---@field scalar_code integer?
---@field count integer?  Components of a vector, or elements of an array.
---@field element kiln.Type?
---@field fields kiln.TypeField[]?

---In the order of `Scalar` in src/data/types.h.
types.SCALARS =
   { "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double" }
types.LANES = { 1, 2, 3, 4, 8, 16 }
local SCALAR_SIZES = { 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8 }

---@type table<string, { code: integer, lanes: integer }>
local BUILTINS = {}
for code, scalar in ipairs(types.SCALARS) do
   for _, lanes in ipairs(types.LANES) do
      BUILTINS[lanes == 1 and scalar or scalar .. lanes] = { code = code, lanes = lanes }
   end
end

local interned = setmetatable({}, { __mode = "v" })

---@type fun(type: kiln.Type): kiln.TypeState
types.state = object.state

---@param structure string  Describes the whole layout, but not the name.
---@param state kiln.TypeState
---@return kiln.Type
local function intern(structure, state)
   state.layout = native.system.hash(structure) -- The same in every process, for checkpoints.
   local key = state.layout .. " " .. state.name
   local found = interned[key] or native.type.create(state)
   interned[key] = found
   return found
end

---@type table<string, kiln.Type>
local plain_builtins = {}

---A scalar or vector type, or nil if there is none of that name.
---@param name string
---@param alias string?  The name of a typedef for it.
---@return kiln.Type?
function types.builtin(name, alias)
   if not alias and plain_builtins[name] then
      return plain_builtins[name]
   end
   name = name:gsub("^unsigned ", "u")
   local builtin = BUILTINS[name]
   local found = builtin
      and intern(name, {
         name = alias or name,
         builtin = name,
         size = SCALAR_SIZES[builtin.code] * (builtin.lanes == 3 and 4 or builtin.lanes),
         scalar = types.SCALARS[builtin.code],
         scalar_code = builtin.code - 1,
         count = builtin.lanes,
      })
   if not alias then
      plain_builtins[name] = found
   end
   return found
end

---@param scalar string
---@param lanes integer
---@return kiln.Type
function types.vector(scalar, lanes)
   return assert(types.builtin(lanes == 1 and scalar or scalar .. lanes))
end

---@param scalar string
---@return integer bytes
function types.scalar_size(scalar)
   return SCALAR_SIZES[BUILTINS[scalar].code]
end

---@param scalar string
---@return boolean
function types.is_real(scalar)
   return scalar == "float" or scalar == "double" or scalar == "half"
end

local WHITES = { char = 127, uchar = 255, short = 32767, ushort = 65535 }

---The value of full intensity in a colour channel. Nil for integers of 32 bits or more.
---@param scalar string?
---@return integer?
function types.white(scalar)
   return scalar and types.is_real(scalar) and 1 or WHITES[scalar]
end

---@param count integer
---@param name string  Of a type as the source spells it, or "byte".
---@return string # "4 floats", "4 elements of type Body"
function types.count(count, name)
   local builtin = types.builtin(name)
   if name == "byte" or builtin and builtin.name ~= "half" then
      return text.count(count, builtin and builtin.name or name)
   end
   return ("%s of type %s"):format(text.count(count, "element"), name)
end

---@param element kiln.Type
---@param count integer
---@param alias string?
---@return kiln.Type
function types.array(element, count, alias)
   local inner = types.state(element)
   local base, dimensions = inner.name:match "^([^[]*)(.*)"
   return intern(("%d[%d]"):format(inner.layout, count), {
      name = alias or ("%s[%d]%s"):format(base, count, dimensions),
      size = inner.size * count,
      element = element,
      count = count,
   })
end

---@param name string
---@param size integer
---@param fields kiln.TypeField[]
---@return kiln.Type
function types.struct(name, size, fields)
   local parts = { tostring(size) }
   for _, field in ipairs(fields) do
      parts[#parts + 1] = ("%s@%d:%d"):format(
         field.name,
         field.offset,
         types.state(field.type).layout
      )
   end
   return intern("{" .. table.concat(parts, " "), { name = name, size = size, fields = fields })
end

local OTHER_LANGUAGES = {
   float32 = "float",
   float64 = "double",
   int32 = "int",
   int64 = "long",
   uint32 = "uint",
   uint64 = "ulong",
   byte = "uchar",
   bool = "uchar",
   size_t = "ulong",
   vec2 = "float2",
   vec3 = "float3",
   vec4 = "float4",
}

---The type that a script means by a name or a `kiln.type`.
---@param who string
---@param value any
---@return kiln.Type
function types.check(who, value)
   if type(value) ~= "string" then
      if native.object.class_of(value) ~= "type" then
         check.refuse(who, "the type", 'a name such as "float" or a kiln.type', value)
      end
      return value
   end
   local found = types.builtin(value)
   if not found then
      local nearest = OTHER_LANGUAGES[value] or text.nearest(value, text.sorted_keys(BUILTINS))
      local remedy = nearest and ("did you mean '%s'?"):format(nearest)
         or ("for a struct or typedef use kiln.type(program, %q)"):format(value)
      errors.raise("%s: '%s' is not an OpenCL scalar or vector type; %s", who, value, remedy)
   end
   return found --[[@as kiln.Type]]
end

---The name, and what a typedef stands for: "real (float)".
---@param type kiln.Type
---@return string
function types.label(type)
   local state = types.state(type)
   if state.builtin and state.builtin ~= state.name then
      return ("%s (%s)"):format(state.name, state.builtin)
   end
   return state.name
end

---A struct's fields as C would declare them.
---@param type kiln.Type
---@return string
function types.outline(type)
   local parts = {}
   for i, field in ipairs(types.state(type).fields or {}) do
      parts[i] = ("%s %s;"):format(types.state(field.type).name, field.name)
   end
   return "{ " .. table.concat(parts, " ") .. " }"
end

local fields = object.plain_fields("name", "size", "scalar", "element")

function fields.lanes(_, state)
   return state.scalar and state.count
end

function fields.length(_, state)
   return state.element and state.count
end

function fields.fields(_, state)
   local copies = state.fields and {}
   for i, field in ipairs(state.fields or {}) do
      copies[i] = { name = field.name, offset = field.offset, type = field.type }
   end
   return copies
end

object.define("type", {
   permanent = true,
   fields = fields,
   describe = function(self, state)
      return state.fields and state.name .. " " .. types.outline(self) or types.label(self)
   end,
})

return types
