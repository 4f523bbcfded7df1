-- The layout of a traced kernel's log, which kernels/checks/events.h, record.h and gather.h use.
--
-- In order: a header, the last stores to global memory, a row for each site and each object, each
-- site's last value, each variable's bytes, a sink, the window's events and values, and the answers.
local log = {}

---@param names string
---@return table<string, integer> # The place of each, in words. "A:3" takes three.
---@return integer words
local function lay_out_row(names)
   local places, words = {}, 0
   for name, count in names:gmatch "([%u_]+):?(%d*)" do
      places[name], words = words, words + (tonumber(count) or 1)
   end
   return places, words
end

local HEADER, HEADER_WORDS = lay_out_row [[
   BOX_FIRST:3 BOX_SIZE:3 IS_ONE_ITEM MAX_LOOP_TURNS
   IS_RECORDING START MAX_EVENTS MAX_COUNT STOP_AT MAY_STOP COPY_LOCAL_AT
   CLOCK EVENT_COUNT USED HAS_FINISHED OUTPUT_COUNT
   TARGET_SIZE SEARCH_FROM SEARCH_TO SEARCH_NTH FOUND MATCHES
   GATHERED OCCURRENCE STRIDE REACHED GATHERED_SIZE NOTES_WRITERS MAX_BARRIERS
   MIN_RANK FIRST_HIT FAULT:3]]
log.SITE, log.SITE_WORDS =
   lay_out_row "FLAGS LAST_VALUE TURNS COUNT COUNT_BEFORE LAST_CLOCK LAST_EVENT:4"
log.OBJECT, log.OBJECT_WORDS = lay_out_row [[
   VARIABLE CAPACITY HAS_MASK IS_OUTPUT IS_TARGET BIAS LOCAL_COPY ADDRESS EXTENT PLACED_AT]]

local FLAGS = { STORES = 1, DECLARES = 2, IS_TURN = 4, IS_SOUGHT = 8 }
local DEFAULTS = { MAX_LOOP_TURNS = -1, MAX_COUNT = -1, STOP_AT = -1, MAX_BARRIERS = -1 }

log.MAX_OUTPUTS, log.WINDOW, log.EVENT_BYTES = 64, 1 << 15, 32
local ONLY_WINDOW, BYTES_PER_EVENT, ALIGNMENT, FAULT_BYTES = 1 << 18, 32, 128, 16

---Offsets in bytes.
---@class kiln.LogLayout
---@field outputs integer
---@field sites integer
---@field objects integer
---@field sink integer
---@field events integer
---@field values integer
---@field answers integer
---@field window integer  In events.
---@field last_values integer[]  By site.
---@field variables table<integer, integer>  By object. Its mask of written bytes follows each.
---@field rows string?  The sites' rows, if none is sought.

---@param site kiln.TracedSite
---@return integer
local function value_capacity(site)
   if site.is_fault then
      return FAULT_BYTES
   end
   local size = site.type and site.type.size or 0
   return site.kind == "store" and site.name and math.max(size, ALIGNMENT) or size -- As vstore16.
end

---@param sites kiln.TracedSite[]
---@param objects kiln.TracedObject[]
---@param only_appends boolean  Then the only window is a larger one.
---@return kiln.LogLayout
function log.lay_out(sites, objects, only_appends)
   local layout, used, largest = { last_values = {}, variables = {} }, 8 * HEADER_WORDS, ALIGNMENT
   local function take(size, alignment)
      alignment = alignment or math.max(math.min(size & -size, ALIGNMENT), 8)
      local at = (used + alignment - 1) // alignment * alignment
      used = at + size
      return at
   end
   layout.outputs = take(log.MAX_OUTPUTS * log.EVENT_BYTES)
   layout.sites = take(8 * log.SITE_WORDS * (#sites + 1))
   layout.objects = take(8 * log.OBJECT_WORDS * (#objects + 1))
   for number, site in ipairs(sites) do
      local capacity = value_capacity(site)
      layout.last_values[number], largest = take(capacity), math.max(largest, capacity)
   end
   for number, object in ipairs(objects) do
      layout.variables[number] = object.is_private and take(2 * object.value_type.size) or nil
   end
   layout.sink = take(largest, ALIGNMENT)
   layout.window = only_appends and ONLY_WINDOW or log.WINDOW
   layout.events = take(layout.window * log.EVENT_BYTES)
   layout.values = take(layout.window * BYTES_PER_EVENT + largest, ALIGNMENT)
   layout.answers = take(0, ALIGNMENT)
   return layout
end

---@param program kiln.TracedProgram
---@return table<string, integer|boolean|string> # For the headers.
function log.defines(program)
   local layout = program.layout
   local defines = {
      OUTPUTS = layout.outputs // 8,
      SITES = layout.sites // 8,
      OBJECTS = layout.objects // 8,
      EVENTS = layout.events // 8,
      WINDOW = layout.window,
      SINK = layout.sink,
      VALUES = layout.values,
      VALUE_BYTES = layout.answers - layout.values,
      ANSWERS = layout.answers,
      SITE_WORDS = log.SITE_WORDS,
      OBJECT_WORDS = log.OBJECT_WORDS,
      OBJECT_COUNT = #program.objects,
      MAX_OUTPUTS = log.MAX_OUTPUTS,
   }
   for _, names in ipairs { HEADER, log.SITE, log.OBJECT, FLAGS } do
      for name, value in pairs(names) do
         defines[name] = value
      end
   end
   return defines
end

---@param places table<string, integer>
---@param words integer
---@param fields table<string, any>  Integers, booleans or lists of integers.
---@return string
local function pack_row(places, words, fields)
   local row = {}
   for i = 1, words do
      row[i] = 0
   end
   for name, value in pairs(fields) do
      for i, word in ipairs(type(value) == "table" and value or { value }) do
         row[places[name] + i] = word == true and 1 or word or 0
      end
   end
   return ("i8"):rep(words):pack(table.unpack(row))
end

local KIND_FLAGS = { store = FLAGS.STORES, declare = FLAGS.DECLARES, turn = FLAGS.IS_TURN }
local SITE_START, SITE_REST = "i8i8i8", ("\0"):rep(8 * (log.SITE_WORDS - 3))

---@param program kiln.TracedProgram
---@param sought table<integer, true>
---@return string
local function pack_sites(program, sought)
   local rows = { ("\0"):rep(8 * log.SITE_WORDS) }
   for number, site in ipairs(program.sites) do
      local flags = (KIND_FLAGS[site.kind] or 0) | (sought[number] and FLAGS.IS_SOUGHT or 0)
      rows[number + 1] = SITE_START:pack(flags, program.layout.last_values[number], site.turn or 0)
         .. SITE_REST
   end
   return table.concat(rows)
end

---Bytes of memory, as the objects that overlap them see them. An image counts pixels instead.
---@class kiln.TraceTarget
---@field size integer
---@field biases table<integer, integer>  By object: where that starts, from the target's start.

---@class kiln.LogRequest
---@field header table<string, integer|boolean|integer[]>
---@field sought table<integer, true>?  Sites.
---@field target kiln.TraceTarget?
---@field local_copies table<integer, integer>?  By object, where its copy goes.

---@param program kiln.TracedProgram
---@param request kiln.LogRequest
---@return string # The start of a log, before a launch.
function log.pack(program, request)
   local layout, header, target = program.layout, request.header, request.target
   for name, value in pairs(DEFAULTS) do
      header[name] = header[name] or value
   end
   header.TARGET_SIZE = target and target.size or 0
   layout.rows = layout.rows or pack_sites(program, {})
   local parts = { pack_row(HEADER, HEADER_WORDS, header) }
   parts[2] = ("\0"):rep(layout.sites - #parts[1])
   parts[3] = request.sought and pack_sites(program, request.sought) or layout.rows
   parts[4] = ("\0"):rep(layout.objects - layout.sites - #parts[3] + 8 * log.OBJECT_WORDS)
   for number, object in ipairs(program.objects) do
      local bias = target and target.biases[number]
      parts[#parts + 1] = pack_row(log.OBJECT, log.OBJECT_WORDS, {
         VARIABLE = layout.variables[number],
         CAPACITY = object.is_private and object.value_type.size,
         HAS_MASK = object.starts_unset,
         IS_OUTPUT = object.is_output,
         IS_TARGET = bias ~= nil,
         BIAS = bias,
         LOCAL_COPY = request.local_copies and request.local_copies[number],
      })
   end
   return table.concat(parts)
end

log.HEADER_BYTES = 8 * HEADER_WORDS

---@param bytes string  The start of a log.
---@param name string  Of a field of the header.
---@param word integer?  From 0.
---@return integer
function log.field(bytes, name, word)
   return (string.unpack("i8", bytes, 8 * (HEADER[name] + (word or 0)) + 1))
end

return log
