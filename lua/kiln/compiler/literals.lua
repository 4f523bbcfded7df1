-- Tells whether an edit has changed only numbers, and replaces those with values from the host.
-- Whether that is allowed where they stand is for the front end to say.
local literals = {}

---@alias kiln.LiteralType "int"|"uint"|"long"|"ulong"|"float"|"double"

---@class kiln.Literal
---@field first integer  With its minus sign, and the spaces before.
---@field after integer
---@field type kiln.LiteralType
---@field bits integer

---The `index`th literal of a line of a source's text.
---@alias kiln.LiteralPlace { line: integer, index: integer }

---@param token string  In lower case.
---@param sign integer
---@return kiln.LiteralType?
---@return integer? bits
local function read_float(token, sign)
   local digits, suffix = token:match "^(.-)(f?)$"
   local value = digits:find(token:find "^0x" and "p" or "[.e]") and tonumber(digits)
   if value and suffix == "f" then
      return "float", string.unpack("I4", string.pack("f", sign * value))
   elseif value then
      return "double", string.unpack("i8", string.pack("d", sign * value))
   end
end

---@param token string  In lower case.
---@param sign integer
---@return kiln.LiteralType? # The first that C allows and that holds it.
---@return integer? bits
local function read_integer(token, sign)
   local digits, suffix = token:match "^(.-)(u?l?u?)$"
   local hex, octal = digits:match "^0x0*(%x+)$", digits:match "^0([0-7]+)$"
   local value = hex and #hex <= 15 and tonumber(hex, 16)
      or octal and #octal <= 20 and tonumber(octal, 8)
      or (digits == "0" or digits:find "^[1-9]%d*$") and #digits <= 18 and tonumber(digits, 10)
   if not value or suffix:find "u.*u" then
      return nil
   end
   local is_long = suffix:find "l" or value >> ((hex or octal or suffix:find "u") and 32 or 31) > 0
   local is_unsigned = suffix:find "u" or not is_long and value >> 31 > 0
   return (is_unsigned and "u" or "") .. (is_long and "long" or "int"), sign * value
end

---A wrong guess is safe: without its minus, the marked text does not parse.
---@param before string
---@return boolean
local function expects_operand(before)
   return before:find "^%s*$" ~= nil
      or before:find "[-+*/%%=<>([{,?:&|^]%s*$" ~= nil and not before:find "%-$"
      or before:find "%f[%w_]return%s*$" ~= nil
      or before:find "^%s*#%s*define%s+[%w_]+%s+$" ~= nil
end

local LOOK_BACK = 100 -- Keeps a line with a large table from taking quadratic time.

---@param line string
---@return kiln.Literal[]
local function find(line)
   local list, at = {}, 1
   while true do
      local first, last = line:find("%f[%w_.]%.?%d[%w_.]*", at)
      if not (first and last) then
         return list
      end
      while line:find("^[eEpP][-+]", last) do
         last = select(2, line:find("^[%w_.]*", last + 2))
      end
      local token = line:sub(first, last):lower()
      local is_negative = line:sub(first - 1, first - 1) == "-"
         and expects_operand(line:sub(math.max(1, first - LOOK_BACK), first - 2))
      local type, bits = read_integer(token, is_negative and -1 or 1)
      if not type then
         type, bits = read_float(token, is_negative and -1 or 1)
      end
      first, at = is_negative and first - 1 or first, last + 1
      while first > 1 and line:find("^[ \t]", first - 1) do
         first = first - 1
      end
      list[#list + 1] = type and { first = first, after = at, type = type, bits = bits }
   end
end

---@param old string
---@param new string
---@param number integer  Of the line.
---@param changed kiln.LiteralPlace[]  Gets the literals that are written differently.
---@return boolean # Whether all else is equal, and their types too.
local function compare_lines(old, new, number, changed)
   local before, after, old_at, new_at = find(old), find(new), 1, 1
   for index, a in ipairs(#before == #after and before or {}) do
      local b = after[index]
      if a.type ~= b.type or old:sub(old_at, a.first - 1) ~= new:sub(new_at, b.first - 1) then
         return false
      elseif old:sub(a.first, a.after - 1) ~= new:sub(b.first, b.after - 1) then
         changed[#changed + 1] = { line = number, index = index }
      end
      old_at, new_at = a.after, b.after
   end
   return old:sub(old_at) == new:sub(new_at)
end

---@param old kiln.Source
---@param new kiln.Source
---@return kiln.LiteralPlace[]? # In order. Nil if anything else differs, or the type of one.
function literals.compare(old, new)
   if #old.lines ~= #new.lines then
      return nil
   end
   local changed = {}
   for i, line in ipairs(new.lines) do
      if
         old.numbers[i] ~= new.numbers[i]
         or old.inclusions[i].path ~= new.inclusions[i].path
         or line ~= old.lines[i] and not compare_lines(old.lines[i], line, i, changed)
      then
         return nil
      end
   end
   return changed
end

---@class kiln.Marking
---@field lines table<integer, string>  Those that have a marked literal.
---@field numbers { bits: integer, text: string }[]  By lane, from 1.
---@field shifts table<integer, [integer, integer][]>  By line: a marked column, and what to add from there on.

---Replaces literals with expressions of the same type: see kernels/checks/numbers.h.
---@param source kiln.Source
---@param places kiln.LiteralPlace[]  In order.
---@return kiln.Marking
function literals.mark(source, places)
   local lines, numbers, shifts = {}, {}, {}
   for lane, place in ipairs(places) do
      local written = source.lines[place.line]
      local line, literal = lines[place.line] or written, find(written)[place.index]
      local cast = (literal.type:find "long" or literal.type == "double") and "" or "(unsigned)"
      local head = line:sub(1, literal.first - 1 + #line - #written)
         .. (" as_%s(%skiln_number(%d))"):format(literal.type, cast, lane - 1)
      lines[place.line] = head .. written:sub(literal.after)
      numbers[lane] = { bits = literal.bits, text = written:sub(literal.first, literal.after - 1) }
      shifts[place.line] = shifts[place.line] or {}
      table.insert(shifts[place.line], { #head + 1, literal.after - #head - 1 })
   end
   return { lines = lines, numbers = numbers, shifts = shifts }
end

---@param code string  Preprocessed.
---@param numbers { text: string }[]
---@return string # With those literals in place of their markers.
function literals.unmark(code, numbers)
   return (
      code:gsub("as_%a+%([%a()]*kiln_number%((%d)%)%)", function(lane)
         return numbers[tonumber(lane) + 1].text
      end)
   )
end

return literals
