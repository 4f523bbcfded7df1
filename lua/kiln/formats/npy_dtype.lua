-- NumPy's dtypes, to and from the scalars of Kiln's types.
local elements = require "kiln.formats.elements"
local errors = require "kiln.util.errors"
local header = require "kiln.formats.npy_header"
local types = require "kiln.cl.types"

local dtype = {}

local NATIVE, FOREIGN = "<", ">"
if string.pack("=I2", 1) ~= "\1\0" then
   NATIVE, FOREIGN = FOREIGN, NATIVE
end

local CODES = {
   char = "i1",
   uchar = "u1",
   short = "i2",
   ushort = "u2",
   int = "i4",
   uint = "u4",
   long = "i8",
   ulong = "u8",
   half = "f2",
   float = "f4",
   double = "f8",
}

local SCALARS = { b1 = "uchar", c8 = "float", c16 = "double" }
for scalar, code in pairs(CODES) do
   SCALARS[code] = scalar
end

local OTHER_KINDS = {
   O = "Python objects",
   S = "text",
   U = "text",
   M = "dates",
   m = "time spans",
   V = "bare bytes",
   f = "long doubles",
   c = "long doubles",
}

---The scalars of one item of the array. Fields that hold no numbers are skipped.
---@param who string
---@param descr any
---@return kiln.ElementLayout
function dtype.layout(who, descr)
   local layout, parts = { size = 0 }, 0
   local function add_simple(part, name)
      local order, kind, digits = part:match "^([<>|=]?)(%a)(%d*)"
      local scalar = kind and SCALARS[kind .. digits]
      if not OTHER_KINDS[kind] and not scalar or #digits > 9 then
         header.refuse(who)
      elseif not scalar and (part == descr or digits == "" or kind == "O") then
         errors.raise(
            "%s: the array holds %s (%s); convert it with .astype(numpy.float32) or the like",
            who,
            OTHER_KINDS[kind],
            part:sub(1, 20)
         )
      elseif not scalar then
         layout.size = layout.size + tonumber(digits) * (kind == "U" and 4 or 1)
         return
      end
      for _, lane in ipairs(kind == "c" and { "[0]", "[1]" } or { "" }) do
         local size = types.scalar_size(scalar)
         local swapped = order == FOREIGN and size > 1
         layout[#layout + 1] =
            { label = name .. lane, scalar = scalar, offset = layout.size, swapped = swapped }
         layout.size = layout.size + size
      end
   end

   local function add(part, name, shape, axis)
      parts = parts + 1
      if parts > 4 * elements.MAX_SCALARS or #name > 1000 then
         errors.raise("%s: the dtype is too large; save its fields as separate arrays", who)
      elseif shape[axis] then
         for i = 0, shape[axis] - 1 do
            add(part, ("%s[%d]"):format(name, i), shape, axis + 1)
         end
      elseif type(part) == "string" then
         add_simple(part, name)
      elseif type(part) == "table" and header.is_shape(part[2]) then -- A subarray within a subarray.
         add(part[1], name, part[2], 1)
      else
         for _, entry in ipairs(type(part) == "table" and part or { {} }) do
            local field = type(entry) == "table" and entry or {}
            -- A field with a title is named by a pair.
            local key = type(field[1]) == "table" and field[1][2] or field[1]
            if type(key) ~= "string" or not header.is_shape(field[3] or {}) then
               header.refuse(who)
            end
            add(field[2], name == "" and key or name .. "." .. key, field[3] or {}, 1)
         end
      end
   end
   add(descr, "", {}, 1)
   return layout
end

---@param type kiln.Type
---@param is_padded boolean?
---@return string? descr
---@return integer[] axes
---@return integer size  That `descr` and `axes` cover.
local function describe(type, is_padded)
   local state = types.state(type)
   if state.element then
      local descr, axes, size = describe(state.element, is_padded)
      if is_padded and size < state.element.size then
         return nil, {}, 0
      end
      return descr, { state.count, table.unpack(axes) }, size * state.count
   elseif not state.fields then
      local code = CODES[state.scalar]
      local descr = ("'%s%s'"):format(code:find "1" and "|" or NATIVE, code)
      local size = types.scalar_size(state.scalar) * state.count
      return descr, { state.count > 1 and state.count or nil }, size
   end
   local fields, covered = {}, 0
   local function pad(offset)
      fields[#fields + 1] = is_padded
            and offset > covered
            and ("('', '|V%d')"):format(offset - covered)
         or nil
   end
   for _, field in ipairs(state.fields) do
      local descr, axes, size = describe(field.type, is_padded)
      if not descr or is_padded and field.offset < covered then
         return nil, {}, 0
      end
      pad(field.offset)
      local shape = #axes > 0 and ", " .. header.tuple(axes) or ""
      fields[#fields + 1], covered =
         ("('%s', %s%s)"):format(field.name, descr, shape), field.offset + size
   end
   pad(state.size)
   return "[" .. table.concat(fields, ", ") .. "]", {}, state.size
end

---The dtype of `type` without its padding, as Python source, and the axes that it adds.
---@param type kiln.Type
---@return string descr
---@return integer[] axes
function dtype.describe(type)
   local descr, axes = describe(type)
   return assert(descr), axes
end

---@param struct kiln.Type
---@return string? # Nil if it has a union or an array of 3-vectors, or is too large to load.
function dtype.describe_padded(struct)
   return struct.size <= elements.MAX_SCALARS and describe(struct, true) or nil
end

return dtype
