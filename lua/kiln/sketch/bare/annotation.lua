-- Reads the annotation in one comment. docs/reference/bare-kernels.md and wiring.md describe each.
local text = require "kiln.util.text"

local annotations = {}

---@class kiln.Annotation
---@field tag "param"|"color"|"toggle"|"choice"|"file"|"count"|"size"|"repeat"|"group"|"use"
---@field at integer  Of the `@`, in the comment.
---@field default number[]|string|boolean|nil
---@field min number?
---@field max number?
---@field log boolean?
---@field choices string[]?
---@field path string?
---@field count integer?
---@field size kiln.SizeRule?
---@field group integer[]?
---@field control string?  That gives the count of a `@repeat`.
---@field through string?  The name of the last kernel that it repeats,
---@field last kiln.KernelSignature?  and that kernel.
---@field arguments kiln.UseArgument[]?  This and the next two, of a `@use`.
---@field alias string?
---@field is_bypassed boolean?
---@field is_inherited boolean?  It comes from a used file, and gives way to any other.

---Either a shape, or a multiple of another memory's, by default the picture's.
---@alias kiln.SizeRule { shape: integer[]?, scale: number?, of: string? }

---@alias kiln.UseArgument { key: string, value: string, is_quoted: boolean, at: integer }

---@alias kiln.Word { text: string, at: integer }

local MAX_LENGTH = 4096

annotations.IS_FOR_KERNEL = { ["repeat"] = true, group = true }

---@param at integer
---@param format string
---@param ... any
local function fail(at, format, ...)
   error({ at = at, message = format:format(...) }, 0)
end

---@param rest string
---@param pattern string
---@return kiln.Word[]
local function split(rest, pattern)
   local words = {}
   for at, word in rest:gmatch("()(" .. pattern .. ")") do
      words[#words + 1] = { text = word, at = at }
   end
   return words
end

---Parses a finite C number, with or without a suffix.
---@param word string
---@return number?
local function to_number(word)
   local number = tonumber(word) or tonumber(word:match "^(.*[%d.])[fFuUlL]$" or "")
   return number and math.abs(number + 0.0) < 1e300 and number or nil
end

---@param extra kiln.Word?
---@param form string
local function check_end(extra, form)
   if extra then
      fail(extra.at, "unexpected '%s'; write %s, and put a comment after --", extra.text, form)
   end
end

local PARAM_FORM = "@param DEFAULT MIN..MAX [log]"

---@param word kiln.Word
---@return number? min
---@return number? max
local function read_range(word)
   local low, high = word.text:gsub("\0", ""):match "^(.-)%.%.([^.].*)$"
   local min, max = to_number(low or ""), to_number(high or "")
   if not min or not max or word.text:find "%.%.%." then
      fail(
         word.at,
         "'%s' is not a range; write MIN..MAX, as in 0..0.5",
         (word.text:gsub("\0", " "))
      )
   elseif min >= max then
      fail(word.at, "the range %s..%s is empty; put the smaller number first", low, high)
   end
   return min, max
end

---Each gets the comment with everything but the annotation's arguments replaced by spaces.
---@type table<string, fun(rest: string, at: integer): table>
local READERS = {}
annotations.READERS = READERS -- By tag.

function READERS.param(rest, at)
   -- Zero bytes hold `0 .. 1` together as one word.
   rest = rest
      :gsub("%f[%s](%s+)%.%.", function(space)
         return ("\0"):rep(#space) .. ".."
      end)
      :gsub("%.%.(%s+)", function(space)
         return ".." .. ("\0"):rep(#space)
      end)
   local words, found, i = split(rest, "[^%s,()]+"), {}, 1
   while words[i] and to_number(words[i].text) do
      found.default = found.default or {}
      found.default[i], i = to_number(words[i].text), i + 1
   end
   local range = words[i] and words[i].text:find("..", 1, true) and words[i]
   if range then
      found.min, found.max = read_range(range)
      i = i + 1
   elseif not found.default then
      local first = words[1] and ("'%s' is not a number"):format(words[1].text)
      fail(first and words[1].at or at, "%s; write %s", first or "@param is empty", PARAM_FORM)
   end
   if words[i] and words[i].text == "log" then
      if not range or found.min <= 0 then
         fail(words[i].at, "a log scale needs a range above 0, as in 0.01..100")
      end
      found.log, i = true, i + 1
   end
   check_end(words[i], PARAM_FORM)
   for lane, number in ipairs(range and found.default or {}) do
      if number < found.min or number > found.max then
         local message = "the default %s is outside the range %s..%s"
         fail(words[lane].at, message, words[lane].text, found.min, found.max)
      end
   end
   return found
end

function READERS.color(rest, at)
   local words = split(rest, "%S+")
   local digits = words[1] and words[1].text:match "^#(%x+)$" or ""
   if #digits ~= 6 and #digits ~= 8 then
      fail(words[1] and words[1].at or at, "@color takes #rrggbb or #rrggbbaa, as in #ff8800")
   end
   check_end(words[2], "@color #rrggbb")
   return { default = "#" .. digits:lower() }
end

local SWITCHES = { on = true, ["true"] = true, ["1"] = true }
SWITCHES.off, SWITCHES["false"], SWITCHES["0"] = false, false, false

function READERS.toggle(rest)
   local words = split(rest, "%S+")
   local default = words[1] and SWITCHES[words[1].text]
   check_end(words[default == nil and 1 or 2], "@toggle or @toggle on")
   return { default = default or false }
end

function READERS.choice(rest, at)
   local choices, seen = {}, {}
   for i, word in ipairs(split(rest, "[^%s,|]+")) do
      if seen[word.text] then
         fail(word.at, "the choice '%s' is listed twice", word.text)
      end
      choices[i], seen[word.text] = text.to_utf8(word.text), true
   end
   if #choices < 2 then
      fail(at, "@choice takes two or more names, as in @choice plain dotted striped")
   end
   return { choices = choices }
end

local MAX_COUNT = 1 << 28

function READERS.count(rest, at)
   local words = split(rest, "%S+")
   local count = math.tointeger(words[1] and to_number(words[1].text) or 0)
   if not count or count < 1 or count > MAX_COUNT then
      local message = "@count takes a whole number from 1 to %d, as in @count 100000"
      fail(words[1] and words[1].at or at, message, MAX_COUNT)
   end
   check_end(words[2], "@count N")
   return { count = count }
end

local NAME = "^[%a_][%w_]*$"

---@param word string
---@return integer[]? # From "640x480", "640" or the like.
local function read_shape(word)
   local shape = {}
   for side in (word:gsub("×", "x") .. "x"):gmatch "(.-)[xX]" do
      shape[#shape + 1] = side:find "^%d+$" and math.tointeger(tonumber(side)) or 0
   end
   local is_valid = #shape <= 2 and math.min(table.unpack(shape)) > 0
   return is_valid and shape[1] <= MAX_COUNT // (shape[2] or 1) and shape or nil
end

local SIZE_FORM = "@size 512x512, @size 1000, @size 1/2, @size NAME or @size 1/2 NAME"

function READERS.size(rest, at)
   local words = split(rest, "%S+")
   local first = words[1] or { text = "", at = at }
   local above, below = first.text:match "^(%d%d?%d?%d?)/(%d%d?%d?%d?)$"
   local size = { shape = read_shape(first.text), scale = above and above / below }
   local named = words[size.scale and 2 or 1]
   size.of = named and not size.shape and named.text:match(NAME) or nil
   if
      not (
         size.shape
         or size.of and not above
         or size.scale and size.scale > 0 and size.scale < math.huge
      )
   then
      fail(
         first.at,
         "'%s' is not a size of at most %d elements; write %s",
         first.text,
         MAX_COUNT,
         SIZE_FORM
      )
   end
   check_end(words[size.scale and size.of and 3 or 2], SIZE_FORM)
   return { size = size }
end

annotations.MAX_REPEATS = 10000

READERS["repeat"] = function(rest, at)
   local words = split(rest, "%S+")
   local word = words[1] or { text = "", at = at }
   local count, control = word.text:find "^%d+$" and tonumber(word.text), word.text:match(NAME)
   if not (control or count and count <= annotations.MAX_REPEATS) then
      local message = "@repeat takes a whole number up to %d, or a control's name, as in @repeat 20"
      fail(word.at, message, annotations.MAX_REPEATS)
   end
   local through = words[3] and words[2].text == "through" and words[3].text or nil
   check_end(words[through and 4 or 2], "@repeat N [through KERNEL]")
   return { count = count or nil, control = control, through = through }
end

function READERS.group(rest, at)
   local words = split(rest, "%S+")
   local group = read_shape(words[1] and words[1].text or "")
   if not group then
      fail(words[1] and words[1].at or at, "@group takes a work-group size, as in @group 16x16")
   end
   check_end(words[2], "@group WxH")
   return { group = group }
end

local USE_FORM = "@use FILE [as NAME] PARAMETER=VALUE ... [bypass] [@size SIZE]"

---@param rest string
---@return kiln.Word[] # A part in double quotes may have spaces.
function annotations.split_quoted(rest)
   local words = split(
      rest:gsub('".-"', function(quoted)
         return ("_"):rep(#quoted)
      end),
      "%S+"
   )
   for _, word in ipairs(words) do
      word.text = rest:sub(word.at, word.at + #word.text - 1)
   end
   return words
end

function READERS.use(rest, at)
   local words, found, i, is_given = annotations.split_quoted(rest), { arguments = {} }, 2, {}
   found.path = words[1] and words[1].text:gsub('^"(.*)"$', "%1") or ""
   if not found.path:find "%.cl$" or found.path:find "%c" then
      fail(
         words[1] and words[1].at or at,
         "@use takes a .cl file, as in @use lib/blur.cl src=photo.png dst=out"
      )
   end
   while words[i] do
      local word = words[i]
      local key, value = word.text:match "^([%a_][%w_]*)=(.+)$"
      if word.text == "@size" then
         found.size = READERS.size((" "):rep(word.at + 4) .. rest:sub(word.at + 5), word.at).size
         break
      elseif word.text == "as" and words[i + 1] and words[i + 1].text:find(NAME) then
         found.alias, i = words[i + 1].text, i + 1
      elseif word.text == "bypass" then
         found.is_bypassed = true
      elseif is_given[key] then
         fail(word.at, "'%s' is given twice; keep one", key)
      else
         check_end(not key and word or nil, USE_FORM)
         local quoted = value:match '^"(.*)"$'
         table.insert(
            found.arguments,
            { key = key, value = quoted or value, is_quoted = quoted ~= nil, at = word.at }
         )
         is_given[key] = true
      end
      i = i + 1
   end
   return found
end

function READERS.file(rest, at)
   local path = text.trim(rest):gsub('^"(.*)"$', "%1")
   if path == "" or path:find "%c" then
      fail(at, "@file takes a file name, as in @file cat.png")
   end
   return { path = path }
end

---@param comment string
---@param from integer
---@return integer? at
---@return string tag
---@return integer after
local function find_tag(comment, from)
   for at, space, tag, after in comment:gmatch("()@( ?)(%a[%w_]*)()", from) do
      -- Neither "me@example.org" nor "runs @ half rate" is an annotation.
      local follows_word = at > 1 and comment:find("^[%w_]", at - 1)
      if not follows_word and (space == "" or READERS[tag]) then
         return math.tointeger(at), tag, after --[[@as integer]]
      end
   end
   return nil, "", 0
end

---@param comment string
---@return kiln.Annotation?
local function read(comment)
   local at, tag, after = find_tag(comment, 1)
   if not at then
      return nil
   elseif not READERS[tag] then
      local known = text.sorted_keys(READERS)
      local nearest = text.nearest(tag, known)
      local remedy = nearest and ("did you mean @%s?"):format(nearest)
         or "use @" .. table.concat(known, ", @", 1, #known - 1) .. " or @" .. known[#known]
      fail(at, "@%s is not an annotation; %s", tag, remedy)
   elseif #comment > MAX_LENGTH then
      fail(at, "a comment with an annotation can be at most %d bytes long", MAX_LENGTH)
   end
   local rest = (" "):rep(after - 1) .. comment:sub(after)
   rest = rest:sub(1, (rest:find "%s%-%-%f[%s\0]" or rest:find "%s//" or 0) - 1)
   local second, second_tag = find_tag(rest, after)
   if second and tag ~= "use" and (tag ~= "file" or READERS[second_tag]) then
      local owner = annotations.IS_FOR_KERNEL[tag] and "comment" or "parameter"
      fail(second, "a %s takes one annotation, and this one has @%s already", owner, tag)
   end
   local found = READERS[tag](rest, at)
   found.tag, found.at = tag, at
   return found
end

---@param comment string  Without its `//`, `/*` or `*/`.
---@return kiln.Annotation? annotation  Nil if there is none, or it is bad.
---@return { at: integer, message: string }? problem
function annotations.parse(comment)
   local is_read, result = pcall(read, comment)
   if is_read then
      return result
   end
   return nil, type(result) == "table" and result or error(result, 0)
end

---Whether two annotations are equal, apart from their positions.
---@param a any
---@param b any
---@return boolean
function annotations.agree(a, b)
   if type(a) ~= "table" or type(b) ~= "table" then
      return a == b
   end
   for _, side in ipairs { a, b } do
      for key in pairs(side) do
         if key ~= "at" and not annotations.agree(a[key], b[key]) then
            return false
         end
      end
   end
   return true
end

return annotations
