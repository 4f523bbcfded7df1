-- Questions that a replay answers without a record: a site's value in many work-items, who wrote each
-- element, and where a condition holds. See kernels/checks/gather.h.
local Replay = require "kiln.features.debugger.trace.replay"
local faults = require "kiln.features.sanitizer.faults"
local log = require "kiln.features.debugger.trace.log"
local stream = require "kiln.cl.stream"

local gather = {}

---@param replay kiln.TraceReplay
---@param program kiln.TracedProgram
---@param fault { site: integer, object: integer, is_misuse: boolean, offset: integer, size: integer }
---@return string # "out-of-bounds read of x[9] in blur(): x has 8 floats"
function gather.describe_fault(replay, program, fault)
   local logged = { kind = fault.is_misuse and "misuse" or "outside", site = fault.site, count = 1 }
   logged.object, logged.offset, logged.size = fault.object, fault.offset, fault.size
   local kernel = { name = program.kernel, parameters = replay.launch.parameters }
   kernel.source, kernel.parsed = program.build.source, program.parsed
   return (select(2, faults.describe(logged, kernel)))
end

---@class kiln.GatherRequest
---@field box kiln.Box
---@field site kiln.TracedSite?  Either this,
---@field probe kiln.TracedProgram?  or that program's probe.
---@field occurrence integer?  By default, each work-item's last.
---@field max_turns integer?  Give it unless the box is the whole range.

---@class kiln.Gathered
---@field buffer kiln.Buffer  A log, which is the caller's to release.
---@field program kiln.TracedProgram
---@field type kiln.ValueType
---@field count integer  Of work-items, in the order of the box.
---@field first integer  Where their values are in the buffer, `type.size` apart.
---@field reached integer  Where each has a byte that says whether it has a value.
---@field size integer  Of a value, as the device has it.
---@field fault string?  Of the probe.

---@param replay kiln.TraceReplay
---@param request kiln.GatherRequest
---@return kiln.Gathered
function gather.run(replay, request)
   local _ <close> = stream.mute()
   local program, box, occurrence = request.probe or replay.program, request.box, request.occurrence
   local site = request.site or program.sites[next(program:sites_of_kind "probe")]
   local type, count = assert(site.type), box.size[1] * box.size[2] * box.size[3]
   local first = program.layout.answers
   local header =
      { GATHERED = site.number, STRIDE = type.size, REACHED = first + count * type.size }
   header.MAX_LOOP_TURNS, header.OCCURRENCE = request.max_turns, not request.probe and occurrence
   header.SEARCH_FROM, header.SEARCH_TO = occurrence, occurrence and occurrence + 1 or -1
   -- For a few work-items, a build that exists is quicker than a faster one.
   local is_few = request.max_turns and not (request.probe or program.only_appends)
   local buffer = replay:run {
      program = program,
      box = box,
      variant = is_few and { records = true } or { sites = { [site.number] = true } },
      header = header,
      answer_bytes = count * (type.size + 1),
   }
   local bytes = buffer:bytes(0, log.HEADER_BYTES)
   local code = log.field(bytes, "FAULT")
   return {
      buffer = buffer,
      program = program,
      type = type,
      count = count,
      first = first,
      reached = header.REACHED,
      size = log.field(bytes, "GATHERED_SIZE"),
      fault = code > 0 and gather.describe_fault(replay, program, {
         site = code >> 14,
         object = code >> 1 & 0x1FFF,
         is_misuse = code & 1 == 1,
         offset = log.field(bytes, "FAULT", 1),
         size = log.field(bytes, "FAULT", 2),
      }) or nil,
   }
end

---@param replay kiln.TraceReplay
---@param request kiln.GatherRequest
---@return (kiln.Value|false)[] # False for a work-item that did not get there.
---@return string? fault
function gather.values(replay, request)
   local _ <close> = stream.mute()
   local found, list = gather.run(replay, request), {}
   local buffer <close> = found.buffer
   local bytes = buffer:bytes(found.first, found.count * (found.type.size + 1))
   for i = 1, found.count do
      local at = (i - 1) * found.type.size
      list[i] = bytes:byte(found.reached - found.first + i) == 1
         and {
            type = found.type,
            bytes = bytes:sub(at + 1, at + found.size),
            program = found.program,
         }
   end
   return list, found.fault
end

---@param replay kiln.TraceReplay
---@param probe kiln.TracedProgram
---@param box kiln.Box
---@param header table
---@return string # The log's header.
local function test_condition(replay, probe, box, header)
   local _ <close> = stream.mute()
   local request = { program = probe, box = box, variant = { sites = {} }, header = header }
   request.answer_bytes = 0
   local buffer <close> = replay:run(request)
   return buffer:bytes(0, log.HEADER_BYTES)
end

---@param record kiln.ItemRecord
---@param probe kiln.TracedProgram  With a condition.
---@param from integer?  The first pass of its site to try, from 1. Without it, the last that holds
---@param to integer?  before this one is found.
---@return integer? # The pass.
function gather.find_pass(record, probe, from, to)
   local header = { SEARCH_FROM = from, SEARCH_TO = to or -1, SEARCH_NTH = from and 1 }
   header.MAX_LOOP_TURNS = record.max_turns
   local bytes = test_condition(record.replay, probe, Replay.box_of(record.item), header)
   return log.field(bytes, "FOUND") > 0 and log.field(bytes, "FOUND") or nil
end

---@param replay kiln.TraceReplay
---@param probe kiln.TracedProgram  With a condition.
---@param least_rank integer
---@return integer? # The rank of the first work-item, from that one on, in which it ever holds.
function gather.find_item(replay, probe, least_rank)
   local bytes =
      test_condition(replay, probe, replay.range, { SEARCH_TO = -1, MIN_RANK = least_rank })
   local inverse = log.field(bytes, "FIRST_HIT")
   return inverse > 0 and ~inverse & 0xFFFFFFFF or nil
end

---@class kiln.WriterMap
---@field buffer kiln.Buffer  A log, which is the caller's to release.
---@field first integer

---Finds the last writer of each part of a target, in the whole range or in the group of one work-item.
---@param replay kiln.TraceReplay
---@param target kiln.TraceTarget
---@param stride integer  The size of a part.
---@param within { record: kiln.ItemRecord, barriers: integer }?  Its group, up to after that many barriers.
---@return kiln.WriterMap
function gather.writers(replay, target, stride, within)
   local program, header = replay.program, { NOTES_WRITERS = true, STRIDE = stride }
   local variant = within and not program.only_appends and { records = true }
      or { finds_writers = true }
   variant.sites = variant.finds_writers
      and program:select("shared stores", function(site)
         return site.kind == "store" and site.space and site.space ~= "private"
      end)
   if within then
      header.MAX_BARRIERS, header.MAX_LOOP_TURNS = within.barriers, within.record.max_turns
   end
   local buffer = replay:run {
      box = within and Replay.box_of(within.record.item) or replay.range,
      variant = variant,
      header = header,
      target = target,
      answer_bytes = 4 * ((target.size + stride - 1) // stride),
   }
   return { buffer = buffer, first = program.layout.answers }
end

---@param map kiln.WriterMap
---@param index integer  Of a part.
---@return integer? rank
function gather.writer(map, index)
   local _ <close> = stream.mute()
   local rank = string.unpack("I4", map.buffer:bytes(map.first + 4 * index, 4))
   return rank > 0 and rank - 1 or nil
end

return gather
