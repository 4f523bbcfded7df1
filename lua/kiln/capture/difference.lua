-- Measures how two arrays of elements differ, and formats the result as text or a picture. A NaN
-- equals any NaN, 0 equals -0, and padding is ignored.
--
--    local found = difference.between(now, before, { tolerance = tolerances.DEFAULT })
--    if found.count > 0 then print(difference.describe(found, "x")) end
local columns = require "kiln.cl.columns"
local elements = require "kiln.cl.elements"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local region = require "kiln.cl.region"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"
local tolerances = require "kiln.capture.tolerance"
local types = require "kiln.cl.types"

local difference = {}

local CHUNK_BYTES = 1 << 20

---A memory, its bytes, or a function that gives those of `count` elements from `first`.
---@alias kiln.ElementSource kiln.Memory|string|fun(first: integer, count: integer): string

---@class kiln.DifferenceOptions
---@field type kiln.Type?  This and `shape` default to those of a side that is a memory.
---@field shape integer[]?  Or else to the length of a string.
---@field tolerance kiln.Tolerance?  By default none.
---@field least_error number?  The least absolute error that a scaled tolerance allows.
---@field zeros_magnitude number?  The magnitude to assume if the reference is all zeros.
---@field grades boolean?  Keep what `difference.picture` needs: a byte for each element.

---@class kiln.FirstDifference
---@field index integer  From 0.
---@field position integer[]?  Its coordinates, if there is more than one.
---@field member string  Such as ".v.x"; empty for a scalar.
---@field actual string  Both numbers, in the fewest digits that are exact.
---@field expected string

---Plain data.
---@class kiln.Difference
---@field total integer  Elements compared.
---@field shape integer[]
---@field count integer  Of the elements that are out of tolerance.
---@field not_finite integer  How many of those involve a NaN or an infinity.
---@field first kiln.FirstDifference?
---@field absolute number  The largest errors among finite numbers, tolerated or not.
---@field relative number  Where the expected number is not 0.
---@field ulp number  0 for integers.
---@field grades string?

---@param side kiln.ElementSource
---@param size integer  Of an element.
---@return fun(first: integer, count: integer): string
local function reader(side, size)
   if type(side) == "function" then
      return side
   elseif native.object.class_of(side) == "buffer" and side.type.size == size then
      local buffer = side --[[@as kiln.Buffer]]
      return function(first, count)
         local _ <close> = stream.mute()
         return buffer:bytes(first, count)
      end
   elseif type(side) ~= "string" then
      local _ <close> = stream.mute()
      side = side:bytes()
   end
   return function(first, count)
      return side:sub(first * size + 1, (first + count) * size)
   end
end

---@param type kiln.Type
---@param offset integer
---@return string # The member at that offset, in OpenCL C syntax.
local function member_at(type, offset)
   local state = types.state(type)
   for _, field in ipairs(state.fields or {}) do
      if offset >= field.offset and offset < field.offset + field.type.size then
         return "." .. field.name .. member_at(field.type, offset - field.offset)
      end
   end
   if state.element then
      local size = state.element.size
      return ("[%d]%s"):format(offset // size, member_at(state.element, offset % size))
   elseif not state.scalar or state.count == 1 then
      return ""
   end
   local lane = offset // types.scalar_size(state.scalar)
   return "." .. columns.lane_name(lane, state.count)
end

---@param part table  From `native.difference.measure`.
---@param type kiln.Type
---@param shape integer[]
---@param start integer  The index of the chunk's first element.
---@param chunks [string, string]
---@return kiln.FirstDifference
local function describe_first(part, type, shape, start, chunks)
   local column = { offset = 0, scalar = types.SCALARS[part.scalar_code + 1] }
   local index = start + part.first // type.size
   return {
      index = index,
      position = #shape > 1 and elements.coordinates(shape, index) or nil,
      member = member_at(type, part.first % type.size),
      actual = elements.cells(chunks[1], part.first, { column })[1],
      expected = elements.cells(chunks[2], part.first, { column })[1],
   }
end

---@param element kiln.Type
---@param total integer
---@return fun(): integer?, integer # The first element of each chunk, and its length.
local function each_chunk(element, total)
   local step = CHUNK_BYTES // element.size + 1
   local first = -step
   return function()
      first = first + step
      return first < total and first or nil, math.min(step, total - first)
   end
end

---Whether the tolerance is so wide that all zeros would pass, though the reference is not all zeros.
---@param reference kiln.ElementSource
---@param element kiln.Type
---@param total integer
---@param tolerance kiln.Tolerance
---@return boolean
function difference.admits_zeros(reference, element, total, tolerance)
   if tolerance.scaled then
      return false
   end
   local read, has_nonzero = reader(reference, element.size), false
   for first, count in each_chunk(element, total) do
      local admits, has_more =
         native.difference.admits_zeros(element, read(first, count), tolerance)
      if not admits then
         return false
      end
      has_nonzero = has_nonzero or has_more
   end
   return has_nonzero
end

---@param shape integer[]
---@return kiln.Difference # That of equal elements.
function difference.none(shape)
   local found = { total = region.volume(shape), shape = shape, count = 0, not_finite = 0 }
   found.absolute, found.relative, found.ulp = 0, 0, 0
   return found
end

---Both sides must hold as many bytes. Buffers are read a piece at a time. Waits for the device.
---@param actual kiln.ElementSource
---@param expected kiln.ElementSource
---@param options kiln.DifferenceOptions?
---@return kiln.Difference
function difference.between(actual, expected, options)
   options = options or {}
   local memory = type(actual) == "userdata" and actual or type(expected) == "userdata" and expected
   local state = memory and object.state(memory) or {}
   local element, tolerance = options.type or state.type, options.tolerance or tolerances.EXACT
   local shape = options.shape or state.shape or { #actual // element.size }
   local found = difference.none(shape)
   local total = found.total
   local read_actual, read_expected = reader(actual, element.size), reader(expected, element.size)
   -- Fitting a scaled tolerance reads the whole reference, so it waits until it is needed.
   local is_unfitted, grades = tolerance.scaled, {}
   local allowed = is_unfitted and { absolute = 0, relative = tolerance.relative, ulp = 0 }
      or tolerance
   for first, count in each_chunk(element, total) do
      local chunks = { read_actual(first, count), read_expected(first, count) }
      local function measure()
         return native.difference.measure(element, chunks[2], allowed, chunks[1], options.grades)
      end
      local part, graded = measure()
      if is_unfitted and part.count > 0 then
         local whole, least = read_expected(0, total), options.least_error
         allowed = tolerances.fit(tolerance, element, whole, least, options.zeros_magnitude)
         is_unfitted, part, graded = false, measure()
      end
      if part.count > 0 and not found.first then
         found.first = describe_first(part, element, shape, first, chunks)
      end
      found.count, found.not_finite = found.count + part.count, found.not_finite + part.not_finite
      found.absolute = math.max(found.absolute, part.absolute)
      found.relative = math.max(found.relative, part.relative)
      found.ulp = math.max(found.ulp, part.ulp)
      grades[#grades + 1] = graded
   end
   found.grades = options.grades and table.concat(grades) or nil
   return found
end

---@param found kiln.Difference
---@param name string  Of the memory; may be empty.
---@return string # "x[130].y (at 2, 4)"
function difference.format_first(found, name)
   local first = found.first --[[@as kiln.FirstDifference]]
   local position = first.position and (" (at %s)"):format(table.concat(first.position, ", "))
   return ("%s[%d]%s%s"):format(name, first.index, first.member, position or "")
end

---@param found { absolute: number, relative: number, ulp: number, not_finite?: integer }
---@return string # "largest error 0.5, relative 0.25, 1048576 ULP"
function difference.format_errors(found)
   local parts = {}
   if found.absolute > 0 then
      parts[1] = ("largest error %.3g"):format(found.absolute)
         -- There is none where 0 was expected.
         .. (found.relative > 0 and (", relative %.3g"):format(found.relative) or "")
         .. (found.ulp > 0 and (", %.10g ULP"):format(found.ulp) or "")
   end
   if (found.not_finite or 0) > 0 then
      parts[#parts + 1] = ("NaN or infinity in %s"):format(text.count(found.not_finite, "element"))
   end
   return #parts > 0 and table.concat(parts, "; ") or "no error"
end

---@param found kiln.Difference
---@return string # "3 of 100 elements differ"
function difference.format_count(found)
   local verb = found.count == 1 and "differs" or "differ"
   return ("%d of %s %s"):format(found.count, text.count(found.total, "element"), verb)
end

---One line about a difference whose count is not 0.
---@param found kiln.Difference
---@param name string  Of the memory; may be empty.
---@return string
function difference.describe(found, name)
   return ("%s is %s, not %s; %s; %s"):format(
      difference.format_first(found, name),
      found.first.actual,
      found.first.expected,
      difference.format_count(found),
      difference.format_errors(found)
   )
end

---The grades of src/data/difference.h.
local EQUAL, TOLERATED, OF_ONE, NOT_FINITE = 0, 1, 128, 255
local SHADES = 20 -- Grades from dark red to white: three decimal orders.

---@param largest number  The absolute error that is drawn white.
---@return table<string, string> # A pixel for each grade.
local function make_palette(largest)
   local top, palette = math.floor(OF_ONE + 2 * math.log(largest, 2)), {}
   for grade = TOLERATED + 1, NOT_FINITE - 1 do
      local heat = 1 + 2 * (grade - math.min(math.max(top, 2), NOT_FINITE - 1) + SHADES) / SHADES
      local function channel(from)
         return math.floor(255 * math.min(math.max(heat - from, 0), 1))
      end
      palette[string.char(grade)] =
         string.char(math.max(channel(0), 160), channel(1), channel(2), 255)
   end
   palette[string.char(EQUAL)] = "\0\0\0\255"
   palette[string.char(TOLERATED)] = "\20\40\90\255"
   palette[string.char(NOT_FINITE)] = "\255\0\255\255"
   return palette
end

---A pixel for each element: black if equal, blue if tolerated, red to white as the error grows,
---magenta for NaN or infinity. The layers of a 3D shape are stacked; a 1D one is folded to a square.
---@param found kiln.Difference  With its `grades`.
---@return string pixels  8-bit RGBA, from the top.
---@return integer width
---@return integer height
function difference.picture(found)
   local total = math.max(found.total, 1)
   local width = #found.shape > 1 and math.max(found.shape[1], 1) or math.ceil(math.sqrt(total))
   local height = (total + width - 1) // width
   local pixels =
      found.grades:gsub(".", make_palette(math.min(math.max(found.absolute, 1e-30), 1e30)))
   return pixels .. ("\0\0\0\0"):rep(width * height - found.total), width, height
end

return difference
