-- Strict JSON as a tree that loses nothing: numbers keep their digits, and values their lines.
-- dkjson rounds numbers, confuses [] with {}, drops nulls and has no limit on nesting.
local scan = require "kiln.core.compiler.scan"
local text = require "kiln.core.text"

local json = {}

json.MAX_DEPTH = 32

---@class kiln.JsonNode
---@field kind "object"|"array"|"string"|"number"|"boolean"|"null"
---@field value any  A table of nodes for an object or an array.
---@field digits string?  Of a number, as it was written.
---@field line integer?

---@class kiln.JsonReader
---@field content string
---@field at integer
---@field line integer
local Reader = {}
Reader.__index = Reader

---@param format string
---@param ... any
function Reader:refuse(format, ...)
   local line, column = scan.line_at(self.content, self.at)
   error({ line = line, column = column, message = format:format(...) }, 0)
end

---Skips white space.
---@return string # The next character; "" at the end.
function Reader:peek()
   local next_at = self.content:find("[^ \t\n]", self.at) or #self.content + 1
   self.line = self.line + scan.count_newlines(self.content, self.at, next_at - 1)
   self.at = next_at
   return self.content:sub(next_at, next_at)
end

---@param wanted string
function Reader:expected(wanted)
   local found = self:peek()
   if found == "" then
      self.at = #self.content:match "^.*[^ \t\n]" + 1
      self:refuse("expected %s, but the file ends here", wanted)
   end
   local hint = found == "/" and "; JSON has no comments"
      or found:find "['\xE2]" and '; JSON has only plain " quotes'
      or found:find "[]}]" and self.content:sub(1, self.at - 1):find ",%s*$" and "; remove the last comma"
      or ""
   self:refuse("expected %s%s", wanted, hint)
end

local ESCAPES = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
ESCAPES['"'], ESCAPES["\\"], ESCAPES["/"] = '"', "\\", "/"

---@return string
function Reader:escape()
   local content, at = self.content, self.at
   local high, low = content:match("^\\u([dD][89abAB]%x%x)\\u([dD][c-fC-F]%x%x)", at)
   local code = tonumber(content:match("^\\u(%x%x%x%x)", at) or "", 16)
   if high then
      self.at = at + 12
      return utf8.char(0x10000 + (tonumber(high, 16) - 0xD800 << 10) + tonumber(low, 16) - 0xDC00)
   elseif code and (code < 0xD800 or code > 0xDFFF) then
      self.at = at + 6
      return utf8.char(code)
   end
   local character = ESCAPES[content:sub(at + 1, at + 1)]
      or self:refuse "this is no JSON escape; write a backslash as \\\\"
   self.at = at + 2
   return character --[[@as string]]
end

---@return string
function Reader:string()
   local parts = {}
   self.at = self.at + 1
   while true do
      local stop = self.content:find('["\\\0-\31]', self.at) or #self.content + 1
      local mark = self.content:sub(stop, stop)
      parts[#parts + 1], self.at = self.content:sub(self.at, stop - 1), stop
      if mark == '"' then
         self.at = stop + 1
         return table.concat(parts)
      elseif mark == "\\" then
         parts[#parts + 1] = self:escape()
      elseif mark == "\n" or mark == "" then
         self:refuse 'the string has no closing "'
      else
         self:refuse("write this control character as \\u%04x", mark:byte())
      end
   end
end

---Calls `read_item` for each item up to `closer`.
---@param closer string
---@param read_item fun()
function Reader:items(closer, read_item)
   self.at = self.at + 1
   local is_first = true
   while self:peek() ~= closer do
      if not is_first then
         if self:peek() ~= "," then
            self:expected(("',' or '%s'"):format(closer))
         end
         self.at = self.at + 1
      end
      is_first = false
      read_item()
   end
   self.at = self.at + 1
end

---@param depth integer
---@return table<string, kiln.JsonNode>
function Reader:object(depth)
   local members = {}
   self:items("}", function()
      if self:peek() ~= '"' then
         self:expected "a name in double quotes"
      end
      local key_at, key = self.at, self:string()
      if members[key] then
         self.at = key_at
         self:refuse("%s is given twice; remove or rename one", json.quote(key))
      elseif self:peek() ~= ":" then
         self:expected "':'"
      end
      self.at = self.at + 1
      members[key] = self:value(depth + 1)
   end)
   return members
end

---@param word string
---@return boolean
local function is_number(word)
   local whole, rest = word:match "^%-?(%d+)(.*)"
   return whole ~= nil
      and not whole:find "^0%d"
      and rest:gsub("^%.%d+", ""):gsub("^[eE][+-]?%d+$", "") == ""
end

---@param depth integer
---@return kiln.JsonNode
function Reader:value(depth)
   local first = self:peek()
   local node = { line = self.line }
   if depth > json.MAX_DEPTH then
      self:refuse("values are nested more than %d deep", json.MAX_DEPTH)
   elseif first == "{" then
      node.kind, node.value = "object", self:object(depth)
   elseif first == "[" then
      local items = {}
      node.kind, node.value = "array", items
      self:items("]", function()
         table.insert(items, self:value(depth + 1))
      end)
   elseif first == '"' then
      node.kind, node.value = "string", self:string()
   else
      local word = self.content:match("^[%w.+-]*", self.at)
      if word == "true" or word == "false" then
         node.kind, node.value = "boolean", word == "true"
      elseif word == "null" then
         node.kind = "null"
      elseif is_number(word) then
         node.kind, node.value, node.digits = "number", tonumber(word), word
      else
         self:expected(word:find "^[%d.+-]" and "a number such as 0.5" or "a value")
      end
      self.at = self.at + #word
   end
   return node
end

---@param content string  With plain line endings, and not blank.
---@return kiln.JsonNode?
---@return { line: integer, column: integer, message: string }? problem
function json.parse(content)
   local reader = setmetatable({ content = content, at = 1, line = 1 }, Reader)
   local is_read, result = pcall(function()
      local root = reader:value(1)
      if reader:peek() ~= "" then
         reader:expected "the end of the file"
      end
      return root
   end)
   if is_read then
      return result
   end
   return nil, type(result) == "table" and result or error(result, 0)
end

---@param value string|number|boolean|any[]  Numbers must be finite.
---@return kiln.JsonNode
function json.from_lua(value)
   if type(value) ~= "table" then
      local digits = type(value) == "number" and text.exact_number(value) or nil
      return { kind = type(value), value = value, digits = digits }
   end
   local items = {}
   for i, item in ipairs(value) do
      items[i] = json.from_lua(item)
   end
   return { kind = "array", value = items }
end

---@param content string
---@return string
function json.quote(content)
   local SHORT = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\t"] = "\\t" }
   local escaped = content:gsub('["\\\0-\31\127]', function(character)
      return SHORT[character] or ("\\u%04x"):format(character:byte())
   end)
   return '"' .. escaped .. '"'
end

---One member to a line, sorted by name, so that equal content is equal text.
---@param node kiln.JsonNode
---@param first_key string?  A member to put before the others.
---@param indent string?
---@return string
function json.format(node, first_key, indent)
   indent = indent or ""
   local parts = {}
   if node.kind == "array" then
      for i, item in ipairs(node.value) do
         parts[i] = json.format(item, nil, indent)
      end
      return "[" .. table.concat(parts, ", ") .. "]"
   elseif node.kind == "object" then
      local inner = indent .. "  "
      for _, key in ipairs(text.sorted_keys(node.value)) do
         local member = inner .. json.quote(key) .. ": " .. json.format(node.value[key], nil, inner)
         table.insert(parts, key == first_key and 1 or #parts + 1, member)
      end
      return #parts == 0 and "{}" or "{\n" .. table.concat(parts, ",\n") .. "\n" .. indent .. "}"
   end
   return node.kind == "string" and json.quote(node.value)
      or node.kind == "null" and "null"
      or node.digits
      or tostring(node.value)
end

return json
