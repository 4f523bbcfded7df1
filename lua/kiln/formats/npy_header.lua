-- The header of a .npy file: a Python literal that gives the array's dtype, order and shape.
local errors = require "kiln.util.errors"
local text = require "kiln.util.text"

local header = {}

local MAGIC = "\x93NUMPY"
local MAX_BYTES, MAX_DEPTH, MAX_AXES = 1 << 20, 80, 64
local ALIGNMENT = 64

---@class kiln.NpyHeader
---@field descr string|table
---@field fortran_order boolean
---@field shape integer[]  Slowest axis first.
---@field size integer  Where the data starts.

local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

---Escapes stay as they are: no name that has one can be a struct's field.
---@param source string
---@param position integer  Of the opening quote.
---@return string? value
---@return integer? position
local function parse_string(source, position)
   local stops = "[\\" .. source:sub(position, position) .. "]"
   local stop = source:find(stops, position + 1)
   while stop and source:sub(stop, stop) == "\\" do
      stop = source:find(stops, stop + 2)
   end
   return stop and source:sub(position + 1, stop - 1), stop and source:match("^%s*()", stop + 1)
end

---Tuples and lists become sequences. What only a field's title can be, such as None, stays text.
---@param source string
---@param position integer
---@param depth integer
---@return any value
---@return integer? position  Nil if the text is no literal.
local function parse(source, position, depth)
   position = source:match("^%s*[ub]()['\"]", position)
      or source:match("^%s*()", position)
      or position
   local opener = source:sub(position, position)
   if opener == "'" or opener == '"' then
      return parse_string(source, position)
   elseif not CLOSERS[opener] then
      local word, after = source:match("^([-+%w.]+)%s*()", position)
      if word == "True" or word == "False" then
         return word == "True", after
      end
      local number = word and word:find "^%d+L?$" and math.tointeger(tonumber(word:match "%d+"))
      return number or word, after
   end
   local items, ending = {}, "^%s*%" .. CLOSERS[opener] .. "%s*()"
   position = position + 1
   while depth < MAX_DEPTH and not source:find(ending, position) do
      local key, value, after = #items + 1, parse(source, position, depth + 1)
      if after and opener == "{" then
         key = source:sub(after, after) == ":" and value
         value, after = parse(source, after + 1, depth + 1)
      end
      if not (key and after and source:find("^[,)%]}]", after)) then
         return nil
      end
      items[key], position = value, source:match("^,?()", after)
   end
   return items, source:match(ending, position)
end

---@param shape any
---@return boolean
function header.is_shape(shape)
   if type(shape) ~= "table" or #shape > MAX_AXES then
      return false
   end
   for _, size in ipairs(shape) do
      if not math.type(size) then
         return false
      end
   end
   return true
end

---@param who string
function header.refuse(who)
   errors.raise("%s: the header is damaged; save the array again with numpy.save", who)
end

---@param input kiln.Input
---@return kiln.NpyHeader
function header.read(input)
   local who = input.who
   local function read(position, size)
      if position + size > input.size then
         errors.raise("%s: the file is truncated within its header; save or copy it again", who)
      end
      return errors.check(who, input.reader.read(input.file, position, size))
   end
   local start = read(0, math.min(input.size, #MAGIC))
   if start:find "^PK" then
      errors.raise('%s: it is an archive of arrays; give kind = "npz"', who)
   elseif start ~= MAGIC:sub(1, #start) then
      errors.raise(
         '%s: its content is not .npy; for bare numbers give kind = "raw" and a type',
         who
      )
   end
   local version = read(#MAGIC, 2):byte()
   if version < 1 or version > 3 then
      errors.raise("%s: it has format version %d, but Kiln reads 1 to 3", who, version)
   end
   local length_size = version == 1 and 2 or 4
   local length = string.unpack("<I" .. length_size, read(8, length_size))
   if length > MAX_BYTES then
      errors.raise("%s: the header has %d bytes, over the limit of 1 MiB", who, length)
   end
   local source = text.to_utf8(read(8 + length_size, length))
   local fields, after = parse(source, 1, 0)
   local is_valid = after == #source + 1
      and type(fields) == "table"
      and fields.descr
      and type(fields.fortran_order) == "boolean"
      and header.is_shape(fields.shape)
   if not is_valid then
      header.refuse(who)
   end
   fields.size = 8 + length_size + length
   return fields
end

---@param shape integer[]
---@return string
function header.tuple(shape)
   return "(" .. table.concat(shape, ", ") .. (#shape == 1 and ",)" or ")")
end

---@param descr string  As Python source.
---@param shape integer[]
---@return string
function header.format(descr, shape)
   local fields = ("{'descr': %s, 'fortran_order': False, 'shape': %s, }"):format(
      descr,
      header.tuple(shape)
   )
   local version = fields:find "[\x80-\xFF]" and 3 or #fields > 0xFFFF - ALIGNMENT and 2 or 1
   local length_size = version == 1 and 2 or 4
   local padding = (" "):rep(-(8 + length_size + #fields + 1) % ALIGNMENT)
   return MAGIC .. string.pack("<BBs" .. length_size, version, 0, fields .. padding .. "\n")
end

return header
