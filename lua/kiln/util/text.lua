-- Decoding, measuring and formatting text, and spelling suggestions.
local native = require "kiln.native"

local text = {}

---@alias kiln.Encoding "utf-8"|"utf-8-bom"|"utf-16le"|"utf-16be"

local BYTE_ORDER_MARKS =
   { ["utf-8-bom"] = "\xEF\xBB\xBF", ["utf-16le"] = "\xFF\xFE", ["utf-16be"] = "\xFE\xFF" }

---A file's text, by its byte order mark. Unless that says UTF-16, the bytes stay as they are.
---@param bytes string
---@return string? content
---@return kiln.Encoding|string encoding_or_reason
function text.decode(bytes)
   local content, encoding = bytes, "utf-8" ---@type string?, string
   for name, mark in pairs(BYTE_ORDER_MARKS) do
      if bytes:sub(1, #mark) == mark then
         content, encoding = bytes:sub(#mark + 1), name
      end
   end
   if encoding:find "^utf%-16" then
      content = native.text.convert(content --[[@as string]], encoding, "utf-8")
   end
   if not content then
      return nil, "its UTF-16 is truncated or damaged; save it again, as UTF-8"
   elseif content:find("\0", 1, true) then
      return nil,
         "it holds a NUL byte, so it is not a text file in UTF-8, or in UTF-16 with a byte order "
            .. "mark; save it as UTF-8"
   end
   return content, encoding
end

---The inverse of `decode`.
---@param content string
---@param encoding kiln.Encoding
---@return string? # Nil if the text has bytes that UTF-16 cannot hold.
function text.encode(content, encoding)
   if encoding:find "^utf%-16" then
      return native.text.convert("\u{FEFF}" .. content, "utf-8", encoding)
   end
   return (BYTE_ORDER_MARKS[encoding] or "") .. content
end

---Removes a byte order mark and turns every line ending into "\n".
---@param content string
---@return string
function text.normalize(content)
   return (content:gsub("^\xEF\xBB\xBF", ""):gsub("\r\n?", "\n"))
end

---A final line ending does not start another line.
---@param content string
---@return string[]
function text.lines(content)
   local lines = {}
   for line in (content:gsub("\n$", "") .. "\n"):gmatch "([^\n]*)\n" do
      lines[#lines + 1] = line
   end
   return lines
end

---@param content string
---@return string
function text.trim(content)
   local first = content:find "%S"
   return first and content:match(".*%S", first) or ""
end

---Text that is not UTF-8 is taken to be Latin-1.
---@param content string
---@return string
function text.to_utf8(content)
   if utf8.len(content) then
      return content
   end
   return (content:gsub("[\x80-\xFF]", function(byte)
      return utf8.char(byte:byte())
   end))
end

---In a terminal's columns.
---@param content string
---@return integer
function text.width(content)
   return (native.text.width(content))
end

---The most of a line's start that fits in `columns`.
---@param line string
---@param columns integer
---@return string
function text.fit_start(line, columns)
   return line:sub(1, select(2, native.text.width(line, columns)))
end

---The most of a line's end that fits in `columns`.
---@param line string
---@param columns integer
---@return string
function text.fit_end(line, columns)
   local excess = text.width(line) - columns
   local dropped = text.fit_start(line, excess)
   if text.width(dropped) < excess then -- The cut falls inside a wide character.
      dropped = text.fit_start(line, excess + 1)
   end
   return line:sub(#dropped + 1)
end

---@param count integer
---@param noun string
---@return string # "1 byte", "2 bytes"
function text.count(count, noun)
   return ("%d %s%s"):format(count, noun, count == 1 and "" or noun:find "ch$" and "es" or "s")
end

---@param noun string
---@return string # "a buffer", "an image"
function text.with_article(noun)
   return (noun:find "^[aeio]" and "an " or "a ") .. noun
end

---@param bytes number
---@return string
function text.bytes(bytes)
   local units, unit = { "bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" }, 1
   while bytes >= 1024 and unit < #units do
      bytes, unit = bytes / 1024, unit + 1
   end
   return ("%.4g %s"):format(bytes, units[unit])
end

---@param items any[]
---@param conjunction string
---@return string # "a, b or c"
function text.list(items, conjunction)
   if #items < 2 then
      return tostring(items[1] or "")
   end
   return ("%s %s %s"):format(table.concat(items, ", ", 1, #items - 1), conjunction, items[#items])
end

---@param sizes integer[]
---@return string # "640 x 480"
function text.shape(sizes)
   return table.concat(sizes, " x ")
end

---The shortest decimal that reads back as `number`, whatever the locale.
---@param number number
---@return string
function text.exact_number(number)
   if math.type(number) == "integer" then
      return ("%d"):format(number)
   elseif number ~= number then
      return "nan"
   end
   local digits
   for precision = 15, 17 do
      digits = ("%." .. precision .. "g"):format(number)
      if tonumber(digits) == number then
         break
      end
   end
   digits = digits:gsub("[^%w+-]+", ".")
   return digits:find "^-?%d+$" and digits .. ".0" or digits
end

---The string keys of a table, in order.
---@param map table
---@return string[]
function text.sorted_keys(map)
   local keys = {}
   for key in next, map do
      if type(key) == "string" then
         keys[#keys + 1] = key
      end
   end
   table.sort(keys)
   return keys
end

---The edit distance between two words, where swapping adjacent letters is one edit.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
   local older, previous = {}, {}
   for j = 0, #b do
      previous[j] = j
   end
   for i = 1, #a do
      local row = { [0] = i }
      for j = 1, #b do
         local replace = previous[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1)
         row[j] = math.min(previous[j] + 1, row[j - 1] + 1, replace)
         if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
            row[j] = math.min(row[j], older[j - 2] + 1)
         end
      end
      older, previous = previous, row
   end
   return previous[#b]
end

---The candidate that `word` is most likely a typo of.
---@param word any
---@param candidates string[]
---@return string?
function text.nearest(word, candidates)
   if type(word) ~= "string" or #word > 100 then
      return nil
   end
   local best, least = nil, math.min(#word, math.max(2, #word // 3) + 1)
   for _, candidate in ipairs(candidates) do
      local edits = distance(word:lower(), candidate:lower())
      if edits < least then
         best, least = candidate, edits
      end
   end
   return best
end

---The candidate that means the same as `word`.
---@param word any
---@param candidates string[]
---@return string?
local function synonym(word, candidates)
   local key = type(word) == "string" and word:lower():gsub("^clk?_", "")
   local meant = require("kiln.util.synonyms")[key]
   for _, candidate in ipairs(candidates) do
      if candidate == meant then
         return candidate
      end
   end
end

---@param content string
---@param first integer
---@param last integer
---@return integer
function text.count_newlines(content, first, last)
   return select(2, content:sub(first, last):gsub("\n", ""))
end

---The line and column of a position.
---@param content string
---@param position integer
---@return integer line
---@return integer column
function text.line_at(content, position)
   local line_start = content:sub(1, position - 1):match ".*\n()" or 1
   return text.count_newlines(content, 1, line_start - 1) + 1, position - line_start + 1
end

local MAX_LISTED = 24

---The remedy for a name that is not among `candidates`.
---@param word any
---@param candidates string[]
---@return string
function text.suggest(word, candidates)
   local nearest = synonym(word, candidates) or text.nearest(word, candidates)
   if nearest then
      return ("did you mean '%s'?"):format(nearest)
   elseif #candidates == 0 then
      return "there are none"
   elseif #candidates > MAX_LISTED then
      return ("use one of %s, ..."):format(table.concat(candidates, ", ", 1, MAX_LISTED))
   end
   return "use " .. text.list(candidates, "or")
end

return text
