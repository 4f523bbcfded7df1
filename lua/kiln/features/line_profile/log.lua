-- The layout of a counted kernel's log, which kernels/checks/counts.h uses. It is in 32-bit words:
-- a header, two numbers for each counter, the slots of the sample, the totals, the picture and the
-- events.
local log = {}

log.SLOTS = 1024
local ROWS, ALIGNMENT = 64, 1024
local HEADER = { SHIFT = 0, IS_TRIAL = 1, RUNS_ALL = 2, ASKS_GROUP = 3, GROUP = 4 }
HEADER.ROW_ITEMS, HEADER.PICTURE_STEP, HEADER.PICTURE_SIZE = 7, 8, 9
local HEADER_WORDS, SLOT_WORDS = 16, 4

---@param counters integer
---@return table<string, integer> # For the header file.
function log.defines(counters)
   local at = { COUNTERS = counters, ROWS = ROWS, SLOT_WORDS = SLOT_WORDS }
   at.MEMBER, at.FIRST, at.CAPACITY, at.LENGTH = 0, 1, 2, 3
   at.USUAL, at.WEIGHTS, at.SLOTS =
      HEADER_WORDS, HEADER_WORDS + counters, HEADER_WORDS + 2 * counters
   at.TOTALS = at.SLOTS + SLOT_WORDS * log.SLOTS
   at.PICTURE = (at.TOTALS + 2 * ROWS * counters + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT
   for name, place in pairs(HEADER) do
      at[name] = place
   end
   return at
end

---One work-group of each run of `1 << SHIFT`.
---@class kiln.SampleSlot
---@field stratum integer  Which run, from 0.
---@field member integer  From 0.
---@field length integer?  The most words that one of its work-items logs.
---@field first integer?  With `capacity`, where its events go.
---@field capacity integer?

---@class kiln.CountRequest
---@field header table<string, integer|integer[]>
---@field usual integer[]?  By counter.
---@field weights integer[]?
---@field slots kiln.SampleSlot[]

---@param buffer kiln.Buffer  Of zeros.
---@param counters integer
---@param request kiln.CountRequest
function log.write(buffer, counters, request)
   local at, words = log.defines(counters), {}
   for i = 1, at.SLOTS + SLOT_WORDS * (#request.slots > 0 and request.slots[#request.slots].stratum + 1 or 0) do
      words[i] = 0
   end
   local function put(place, values)
      table.move(values, 1, #values, place + 1, words)
   end
   for name, value in pairs(request.header) do
      put(HEADER[name], type(value) == "table" and value or { value })
   end
   put(at.USUAL, request.usual or {})
   put(at.WEIGHTS, request.weights or {})
   for _, slot in ipairs(request.slots) do
      put(
         at.SLOTS + SLOT_WORDS * slot.stratum,
         { slot.member + 1, slot.first or 0, slot.capacity or 0 }
      )
   end
   buffer:write(words)
end

---@param bytes string  The start of a log.
---@return integer[]
function log.group(bytes)
   local x, y, z = string.unpack("I4I4I4", bytes, 4 * HEADER.GROUP + 1)
   return { x, y, z }
end

---@param bytes string
---@param counters integer
---@param slots kiln.SampleSlot[]  Each gets its `length`.
function log.read_lengths(bytes, counters, slots)
   local at = log.defines(counters)
   for _, slot in ipairs(slots) do
      slot.length =
         string.unpack("I4", bytes, 4 * (at.SLOTS + SLOT_WORDS * slot.stratum + at.LENGTH) + 1)
   end
end

---@param bytes string
---@param counters integer
---@return integer[] # By counter.
function log.totals(bytes, counters)
   local first, totals, format = 4 * log.defines(counters).TOTALS + 1, {}, "<" .. ("i8"):rep(ROWS)
   for counter = 1, counters do
      local rows, total = { format:unpack(bytes, first + 8 * ROWS * (counter - 1)) }, 0
      for row = 1, ROWS do
         total = total + rows[row]
      end
      totals[counter] = total
   end
   return totals
end

return log
