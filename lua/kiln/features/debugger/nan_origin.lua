-- Follows a NaN back through operands, variables, memory, work-items and launches, to the operation
-- that made it. A NaN that was made earlier but did not flow there is passed by.
local Record = require "kiln.features.debugger.trace.record"
local columns = require "kiln.cl.columns"
local elements = require "kiln.cl.elements"
local gather = require "kiln.features.debugger.trace.gather"
local nans = require "kiln.cl.nans"
local stack = require "kiln.features.debugger.stack"
local stream = require "kiln.cl.stream"
local values = require "kiln.features.debugger.trace.values"
local writers = require "kiln.features.debugger.writers"

local nan_origin = {}

local MAX_HOPS, MAX_VISITS, MAX_SKIPPED_STORES = 100000, 32, 64

---@param record kiln.ItemRecord
---@param event kiln.TraceEvent
---@return integer? offset
---@return integer? size
local function find_nan(record, event)
   if event.site.type then
      return values.find_nan(values.of_event(record.program, event))
   end
end

---@param record kiln.ItemRecord
---@param target kiln.TraceTarget
---@param before integer
---@return integer? # The last store of a NaN. Those that follow it changed other parts.
local function find_store(record, target, before)
   for _ = 1, MAX_SKIPPED_STORES do
      local clock = record:find { target = target, to = before }
      if not clock or find_nan(record, record:at(clock)) then
         return clock
      end
      before = clock
   end
end

---@param object integer
---@param offset integer
---@param size integer
---@return kiln.TraceTarget
local function part_of(object, offset, size)
   return { size = size, biases = { [object] = -offset } }
end

---@param events kiln.Events
---@param site kiln.TracedSite
---@param clock integer  Of its user.
---@return kiln.Value? # Nil unless it was evaluated in the same run of its statement.
---@return integer? clock  Nil for a variable.
local function operand_value(events, site, clock)
   if site.kind == "reference" then
      local object = events.program.objects[site.object]
      return not site.is_target and object.is_private and events:variable(object, clock) or nil
   end
   local found = site.type and events:last(site.number, clock)
   if found and found > (events:last(site.step or site.frame, clock) or -1) then
      return values.of_event(events.program, events:at(found)), found
   end
end

---@param events kiln.Events
---@param event kiln.TraceEvent
---@return table<integer, true> # The sites that its value comes from.
local function list_operands(events, event)
   local program, site = events.program, event.site
   local position = site.object and program.objects[site.object].position
   if position then
      local call =
         stack.latest(events, stack.sites_calling(program, "call", site.frame), event.clock)
      local argument = call and events:at(call).site.arguments[position] or 0
      return argument > 0 and { [argument] = true } or {}
   end
   local user, before = site.value or site.number, program.sites[site.number - 1]
   local callee = before
      and before.kind == "return"
      and before.value == site.number
      and before.callee
   if callee then
      local last = assert(stack.latest(events, stack.steps_of(program, callee), event.clock))
      local step = events:at(last).site.number
      return program:select("results " .. step, function(other)
         return other.is_result and other.step == step
      end)
   end
   return program:select("operands " .. user, function(other)
      return other.user == user and other.value == other.number
   end)
end

---@param record kiln.ItemRecord
---@param event kiln.TraceEvent
---@return integer? # The event that passed the NaN on to it.
local function find_operand(record, event)
   local events, variable = record:window(event.clock), nil
   for number in pairs(list_operands(events, event)) do
      local site = record.program.sites[number]
      local value, clock = operand_value(events, site, event.clock)
      local offset, size
      if value then
         offset, size = values.find_nan(value)
      end
      if offset and clock then
         return clock
      end
      variable = offset and part_of(site.object, offset, size --[[@as integer]]) or variable
   end
   return variable and find_store(record, variable, event.clock)
end

---A sampler may have blended in a neighbour.
---@param image kiln.Memory
---@param index integer
---@return integer? # The nearest pixel with a NaN.
local function find_pixel(image, index)
   local row, plane = image.shape[1], image.shape[1] * (image.shape[2] or 1)
   for _, z in ipairs { 0, -plane, plane } do
      for _, y in ipairs { 0, -row, row } do
         for _, x in ipairs { 0, -1, 1 } do
            local found = elements.rows(image, columns.of(image.type), index + x + y + z, 1)[1]
            if found and table.concat(found.cells):find "nan" then
               return found.index
            end
         end
      end
   end
   return (nans.find(image, image.type, true))
end

---@param moment kiln.Moment  A load from local memory.
---@param target kiln.TraceTarget
---@return kiln.Moment?
local function find_in_group(moment, target)
   local record, replay = moment.record, moment.record.replay
   local barriers = record:barriers_before(moment.clock)
   -- A store after the last barrier would be a race, so those before it count first.
   for limit = math.max(barriers - 1, 0), barriers do
      local map = gather.writers(replay, target, target.size, { record = record, barriers = limit })
      local _ <close> = map.buffer
      local rank = gather.writer(map, 0)
      local other = rank
         and rank ~= replay:rank_of(record.item)
         and Record.new(replay, replay:item_of(rank))
      if other then
         local passed, to = record.program:sites_of_kind "barrier", -1
         for _ = 0, limit do
            to = other:find { sites = passed, from = to + 1, nth = 1 } or other.length
         end
         local clock = find_store(other, target, to)
         if clock then
            return { command = moment.command, record = other, clock = clock }
         end
      end
   end
end

---@param recording kiln.LaunchRecording
---@param moment kiln.Moment
---@param event kiln.TraceEvent  A load.
---@return kiln.Moment?
---@return string? ending
local function follow_load(recording, moment, event)
   local record, command, object =
      moment.record, moment.command, moment.record.program.objects[event.object]
   local span = object and object.is_parameter and command.spans[object.position]
   local memory = span and record.replay.launch.arguments[object.position]
   local offset, size = event.offset, event.size
   if memory and not object.value_type then
      offset = find_pixel(memory, offset) or offset
   elseif #event.bytes == size then
      local inner, width = find_nan(record, event)
      offset, size = offset + inner, width --[[@as integer]]
   end
   local part = span and { root = span.root, first = span.first + offset, size = size }
   local target = part and writers.target_of(command, part) or part_of(event.object, offset, size)
   local shared = object
      and not object.is_private
      and record.program.runs_groups
      and find_in_group(moment, target)
   local own = not shared and find_store(record, target, event.clock)
   if shared or own then
      return shared or { command = command, record = record, clock = own }
   end
   local place, earlier, reason =
      values.name_place(object, offset, size, memory and memory.shape or nil), nil, nil
   if part then
      earlier, reason = writers.find(recording, command.index - 1, part)
   end
   if earlier and find_nan(earlier.record, earlier.record:at(earlier.clock)) then
      return earlier
   end
   return nil, ("%s held NaN%s"):format(place, reason and ", which was " .. reason or "")
end

---@param record kiln.ItemRecord
---@param event kiln.TraceEvent
---@return string
local function describe_operation(record, event)
   local events, program, parts = record:window(event.clock), record.program, {}
   local operands = list_operands(events, event)
   for number, site in ipairs(program.sites) do
      local value = operands[number]
         and site.frame == event.site.frame
         and operand_value(events, site, event.clock)
      local part = value
         and ("%s = %s"):format(program:text_of(site), values.format(value, { events = events }))
      parts[#parts + 1] = part ~= parts[#parts] and part or nil
   end
   local source = program:text_of(event.site)
   if event.site.object and program.objects[event.site.object].position then
      return ("the argument %s is NaN"):format(source)
   end
   return ("%s makes NaN%s"):format(
      source,
      parts[1] and ", from " .. table.concat(parts, " and ") or ""
   )
end

---A NaN that goes round a loop would take a hop for each turn, so this bisects the turns instead.
---@param record kiln.ItemRecord
---@param event kiln.TraceEvent
---@return integer # An occurrence of its site that has a NaN, where the one before has none.
local function bisect(record, event)
   local sites, found = { [event.site.number] = true }, event.clock
   local clean, spoilt = 0, record:window(found):count(event.site.number, found + 1)
   while spoilt - clean > 1 do
      local middle = (clean + spoilt) // 2
      local clock = assert(record:find { sites = sites, nth = middle })
      if find_nan(record, record:at(clock)) then
         spoilt, found = middle, clock
      else
         clean = middle
      end
   end
   return found
end

---@param record kiln.ItemRecord
---@param near integer
---@return integer? # That event if it has a NaN; else the last such store to global memory, or the first NaN.
function nan_origin.find_start(record, near)
   if find_nan(record, record:at(near)) then
      return near
   end
   local program, found = record.program, nil
   for number, object in ipairs(program.objects) do
      local clock = object.is_output
         and find_store(record, part_of(number, 0, math.maxinteger >> 1), record.length)
      found = clock and math.max(found or clock, clock) or found
   end
   for clock = 0, found and -1 or record.whole.stop - 1 do
      if find_nan(record, record.whole:at(clock)) then
         return clock
      end
   end
   return found
end

---@param recording kiln.LaunchRecording
---@param moment kiln.Moment  Its event has a NaN.
---@return kiln.Moment
---@return string # What happened there.
function nan_origin.follow(recording, moment)
   local _ <close> = stream.mute()
   local visits = {}
   for _ = 1, MAX_HOPS do
      local record = moment.record
      local event = record:at(moment.clock)
      visits[event.site] = (visits[event.site] or 0) + 1
      if visits[event.site] % MAX_VISITS == 0 then
         moment.clock = bisect(record, event)
         event = record:at(moment.clock)
      end
      if event.site.kind == "load" then
         local earlier, ending = follow_load(recording, moment, event)
         if not earlier then
            return moment, ending --[[@as string]]
         end
         moment = earlier
      else
         local clock = find_operand(record, event)
            or event.site.is_partial
               and find_store(record, part_of(event.object, event.offset, event.size), event.clock)
         if not clock then
            return moment, describe_operation(record, event)
         end
         moment = { command = moment.command, record = record, clock = clock }
      end
   end
   return moment, "the NaN is older, but Kiln has followed it no further"
end

return nan_origin
