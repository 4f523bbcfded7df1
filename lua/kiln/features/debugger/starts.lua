-- The places at which the window's debugger starts. Each is found again in every new recording, so
-- that the values follow the sketch and each save.
local Breakpoints = require "kiln.features.debugger.breakpoints"
local columns = require "kiln.cl.columns"
local files = require "kiln.util.files"
local nans = require "kiln.cl.nans"
local stream = require "kiln.cl.stream"
local types = require "kiln.cl.types"
local values = require "kiln.features.debugger.trace.values"
local writers = require "kiln.features.debugger.writers"

local starts = {}

---@param debugger kiln.Debugger
---@param after integer
---@param part kiln.MemoryPart
---@param what string
local function show_writer(debugger, after, part, what)
   local moment, reason = writers.find(debugger.recording, after, part)
   if not moment then
      error(("no kernel of this frame wrote %s: it was %s"):format(what, reason), 0)
   end
   local event, message = moment.record:at(moment.clock), nil
   if event.site.kind == "store" then
      local object = moment.record.program.objects[event.object]
      local shape = moment.command.spans[object.position].shape
      message = ("It wrote %s."):format(values.name_place(object, event.offset, event.size, shape))
   end
   debugger:jump(moment, "write", message)
end

---@param click kiln.Click
---@return kiln.DebugStart
function starts.at_click(click)
   return function(debugger)
      local shown = (debugger.recording.shown[click.view] or {})[click.layer or 1]
      local span = shown and shown.span
      local index = span
         and (click.vertex or click.x < span.shape[1] and click.y * span.shape[1] + click.x)
      if not index or index >= shown.count then
         error("the last frame did not show that", 0)
      end
      local size = span.size // shown.count
      local part = { root = span.root, first = span.first + index * size, size = size }
      show_writer(debugger, shown.after, part, click.vertex and "that point" or "that pixel")
   end
end

---@param view kiln.View?
---@return kiln.DebugStart
function starts.at_first_nan(view)
   local click
   return function(debugger)
      local _ <close> = stream.mute()
      local source = view and view.front and view.front.source
      local index = not click and source and nans.find(source, source.type, true)
      if source and index then
         click = { view = view, x = index % source.width, y = index // source.width }
      elseif not click then
         error("the picture has no NaN; the inspector (F3) marks the wires that have one", 0)
      end
      starts.at_click(click)(debugger)
   end
end

---An element of a wire in the inspector.
---@class kiln.InspectorCell
---@field launch string  Its key.
---@field parameter string
---@field is_output boolean  As it is after that launch.
---@field index integer
---@field column integer?

---@param cell kiln.InspectorCell
---@return kiln.DebugStart
function starts.at_cell(cell)
   return function(debugger)
      local command = debugger.recording:find(cell.launch)
      local launch = command and writers.open(command).launch
      for position, parameter in ipairs(launch and launch.parameters or {}) do
         local span = command and parameter.name == cell.parameter and command.spans[position]
         if command and launch and span then
            local type = launch.arguments[position].type
            local column = span.stride == type.size and columns.of(type)[cell.column]
            local part = {
               root = span.root,
               first = span.first + cell.index * span.stride,
               size = span.stride,
            }
            if column then
               part.first, part.size = part.first + column.offset, types.scalar_size(column.scalar)
            end
            return show_writer(
               debugger,
               command.index - (cell.is_output and 0 or 1),
               part,
               "that element"
            )
         end
      end
      error("no kernel of this frame uses that wire", 0)
   end
end

---@param report string  Of a failed check.
---@return kiln.DebugStart
function starts.at_fault(report)
   local kernel, item = report:match "^[^\n]- in ([%w_]+)%(%)", {}
   for id in report:match "\n  work%-item (.-), work%-group":gmatch "%d+" do
      item[#item + 1] = tonumber(id)
   end
   return function(debugger)
      for _, command in ipairs(debugger.recording.commands) do
         if
            command.kernel == kernel
            and command.inputs
            and writers.open(command):has_item(item)
         then
            debugger:open(command, item)
            if debugger:find_fault() then
               return
            end
         end
      end
      local _ = debugger.record or error(("the last frame did not launch %s()"):format(kernel), 0)
      debugger:continue()
   end
end

---The first launch that has a breakpoint, or else the first of the user's.
---@type kiln.DebugStart
function starts.at_breakpoint(debugger)
   local first, tried = nil, {}
   for _, command in ipairs(debugger.recording.commands) do
      local build = command.inputs and command.inputs.launches[1].build
      if build and not tried[command.kernel] and not files.is_builtin(build.source.main.path) then
         first, tried[command.kernel] = first or command, true
         for _, point in ipairs(debugger.breakpoints.list) do
            if Breakpoints.resolve(writers.open(command).program, point.path, point.line)[1] then
               debugger:open(command)
               debugger.searches_range = true
               return debugger:continue()
            end
         end
      end
   end
   if not first then
      error("the last frame launched no kernel", 0)
   end
   debugger:open(first)
end

---@param program kiln.TracedProgram
---@param old kiln.Place
---@return integer # The nearest line with the same text, since edits move lines.
local function follow_line(program, old)
   local found
   for _, site in ipairs(program.sites) do
      local place = site.kind == "step" and program:locate(site.line)
      local is_same = place and place.path == old.path and place.content == old.content
      if
         place
         and is_same
         and (not found or math.abs(place.line - old.line) < math.abs(found - old.line))
      then
         found = place.line
      end
   end
   return found or old.line
end

---The same run of the same statement, as nearly as there is one.
---@param view kiln.DebugView
---@param item integer[]?  By default, the same.
---@return kiln.DebugStart
function starts.at_anchor(view, item)
   local statement, old, key = view.frames[1].statement, view.program, view.command.key
   local pass, stop = view.events:count(statement.number, view.position + 1), view.stop
   local place, own_item = old:locate(statement.line), view.record.item
   local focus = stop.reason == "nan" and view.focus
   local focus_pass = focus and view.events:count(focus.number, stop.clock + 1)
   return function(debugger)
      local command = debugger.recording:find(key)
         or error("the last frame did not make that launch", 0)
      debugger:open(command, item or own_item)
      local program, record = debugger.program, debugger.record
      local site = program == old and statement
         or Breakpoints.resolve(program, place.path, follow_line(program, place))[1]
      local count = site and math.min(pass, record.whole:total(site.number)) or 0
      if count > 0 then
         debugger:arrive(assert(record:find { sites = { [site.number] = true }, nth = count }))
      elseif item then
         debugger.stop.text = ("It does not run line %d."):format(place.line)
      end
      if stop.reason == "fault" and not item then
         debugger:find_fault()
      end
      local again = focus
         and program == old
         and not item
         and record:find { sites = { [focus.number] = true }, nth = focus_pass or nil }
      if again and record:at(again).bytes == view.focus_bytes then
         debugger:show { reason = "nan", clock = again, text = stop.text }
      end
   end
end

---A click on the picture of a value, whose pixels are work-items.
---@param view kiln.DebugView
---@param click kiln.Click
---@return kiln.DebugStart
function starts.at_item(view, click)
   local replay = view.record.replay
   local plane = replay.range.size[1] * replay.range.size[2]
   local rank = math.min(click.y * click.view.width + click.x, plane - 1)
   local item = replay:item_of(replay:rank_of(view.record.item) // plane * plane + rank)
   return starts.at_anchor(view, item)
end

return starts
