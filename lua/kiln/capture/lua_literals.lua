-- Formats plain values as Lua source that evaluates to exactly the same values. Strings are always
-- escaped.
local text = require "kiln.util.text"

local literals = {}

---@param content string
---@return string
local function string_literal(content)
   local escaped = content:gsub('[%c"\\\128-\255]', function(character)
      return character:find '["\\]' and "\\" .. character or ("\\x%02X"):format(character:byte())
   end)
   return '"' .. escaped .. '"'
end

---@param name string
---@return string # As it stands before `=` in a table.
function literals.key(name)
   local is_identifier = name:find "^[A-Za-z_][A-Za-z0-9_]*$" and load("local " .. name) -- No keyword.
   return is_identifier and name or ("[%s]"):format(string_literal(name))
end

---@param name string
---@return string # `.name` or `["name"]`.
function literals.index(name)
   return (literals.key(name):gsub("^[^[]", ".%0"))
end

---@param value table
---@return string[] # The items of its sequence, and then "key = value" for each string key.
function literals.fields(value)
   local parts = {}
   for i, item in ipairs(value) do
      parts[i] = literals.value(item)
   end
   for _, name in ipairs(text.sorted_keys(value)) do
      parts[#parts + 1] = ("%s = %s"):format(literals.key(name), literals.value(value[name]))
   end
   return parts
end

local SHORT_TABLE, LINE = 56, 96

---@param fields string[]  Lua source.
---@param indent string  Of the line that it starts on.
---@return string # A table of them, on several lines if one would be long.
function literals.wrapped(fields, indent)
   local joined, lines = table.concat(fields, ", "), { "{" }
   if #joined <= SHORT_TABLE then
      return ("{ %s }"):format(joined)
   end
   for _, field in ipairs(fields) do
      local fits = #lines > 1 and #lines[#lines] + #field < LINE
      lines[#lines + (fits and 0 or 1)] = (fits and lines[#lines] .. " " or indent .. "   ")
         .. field
         .. ","
   end
   return ("%s\n%s}"):format(table.concat(lines, "\n"), indent)
end

---@param value any  A string, a number, a boolean, or a table: its sequence and its string keys.
---@return string
function literals.value(value)
   if type(value) == "table" then
      return "{ " .. table.concat(literals.fields(value), ", ") .. " }"
   elseif type(value) == "string" then
      return string_literal(value)
   elseif value ~= value then -- `0 / 0` would lose the sign and the payload.
      return ('(string.unpack("<d", %s))'):format(string_literal(string.pack("<d", value)))
   elseif value == math.huge or value == -math.huge then
      return value > 0 and "math.huge" or "-math.huge"
   elseif value == math.mininteger and math.type(value) == "integer" then
      return "math.mininteger"
   end
   return type(value) == "number" and text.exact_number(value) or tostring(value)
end

return literals
