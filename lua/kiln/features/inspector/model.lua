-- The inspector's model. It records frames while the panel is open, and analyses the selected wire.
-- The UI only records requests. `update` does the device work between frames.
local FrameRecorder = require "kiln.features.inspector.frame_recorder"
local MainView = require "kiln.features.inspector.main_view"
local Pictures = require "kiln.app.pictures"
local Thumbnails = require "kiln.features.inspector.thumbnails"
local Views = require "kiln.sketch.views"
local diagrams = require "kiln.features.inspector.diagram"
local element_columns = require "kiln.cl.columns"
local elements = require "kiln.cl.elements"
local nans = require "kiln.cl.nans"
local native = require "kiln.native"
local statistics = require "kiln.features.inspector.statistics"
local stream = require "kiln.cl.stream"

---The UI sets `selected`, `tab`, `choice`, `first_row`, `row_count` and `fills_stage` through `change`.
---@class kiln.Inspector
---@field session kiln.Session
---@field open_sketch kiln.OpenSketch
---@field graph kiln.Graph?
---@field patch kiln.Patch?  Of a bare kernel.
---@field edits kiln.PatchEdits?  Of that patch.
---@field thumbnails kiln.Thumbnails
---@field main_view kiln.MainView
---@field fills_stage boolean?  The main view shows the selected wire.
---@field selected string?  The key of a wire or a node.
---@field launch kiln.GraphNode?  The one that the selection stands for.
---@field detail kiln.WireDetail?
---@field tab string
---@field choice string?
---@field first_row integer
---@field row_count integer
---@field is_open boolean
---@field frame_recorder kiln.FrameRecorder
---@field timer kiln.FrameTimer
---@field kernel_seconds number?  For the status line.
---@field next_timing number
---@field views kiln.Views
---@field pictures kiln.Pictures
---@field extracted kiln.Buffer?
---@field is_stale boolean  The selection or the tab has changed.
---@field measured { graph: kiln.Graph?, key: string?, next_time: number }
---@field scanned { graph: kiln.Graph?, next_time: number, has_nan: table<string, boolean> }  By wire.
---@field check kiln.LaunchCheck?
---@field shows_check boolean?  In place of the wire.
---@field checked_saves integer?  How many saves there had been when its launch was made.
---@field checks_load boolean?  The launch to check is made by a script with no frame function.
---@field wants_frame boolean  The requested data was not recorded, so another frame must run.
local Inspector = {}
Inspector.__index = Inspector

local TIMING_INTERVAL = 0.5 -- Events slow launches down, so most frames are not timed.
local MAX_TIMED = 1000 -- A frame with more commands is never timed.
local REFRESH_INTERVAL, REFRESH_SHARE, MAX_SCAN_INTERVAL = 0.1, 0.2, 2
local COLOR = "colour"

---@param session kiln.Session
---@return kiln.Inspector
function Inspector.new(session)
   local views = Views.new(session.open_sketch.sketch.views.make_canvas)
   return setmetatable({
      session = session,
      open_sketch = session.open_sketch,
      is_open = false,
      frame_recorder = FrameRecorder.new(),
      timer = FrameRecorder.timer(MAX_TIMED),
      next_timing = 0,
      views = views,
      thumbnails = Thumbnails.new(views.make_canvas),
      main_view = MainView.new(session.open_sketch),
      pictures = Pictures.new(views, error),
      tab = "Picture",
      first_row = 0,
      row_count = 0,
      is_stale = false,
      wants_frame = false,
      measured = { next_time = 0 },
      scanned = { next_time = 0, has_nan = {} },
   }, Inspector)
end

---Runs a frame or a load of the script, recording as much as is wanted.
---@param action fun(): string?
---@return string? report
function Inspector:record(action)
   local check, reloader = self.check, self.open_sketch.reloader
   local is_awaited = check
      and check.state == "waiting"
      and (self.checks_load or not reloader:is_loading())
   self.checked_saves = is_awaited and reloader:count_saves() or self.checked_saves
   local _ <close> = check and is_awaited and check:watch() or nil
   local now = native.system.now()
   local recorder = self.is_open and self.frame_recorder or now >= self.next_timing and self.timer
   if not recorder then
      return action()
   end
   local report
   do
      local _ <close> = recorder:record()
      report = action()
   end
   -- Skip the graph of a load, since the next frame would replace it at once.
   local sketch = self.open_sketch.sketch
   if reloader:is_loading() and sketch.frame_function then
      return report
   elseif not report then
      recorder:commit()
      self.graph, self.next_timing =
         self.is_open and self.frame_recorder.graph or nil, now + TIMING_INTERVAL
      self.kernel_seconds = (recorder == self.frame_recorder and self.graph or recorder).seconds
   end
   if self.graph and sketch.patch and not report then
      diagrams.name_wires(self.graph, sketch.patch)
   end
   if self.is_open and self.patch ~= sketch.patch then
      self.patch = sketch.patch
      self.edits = self.patch
         and require("kiln.features.inspector.patch_edits").new(self.session, self.patch)
   end
   return report
end

---@param field string
---@param value any
function Inspector:change(field, value)
   if self[field] ~= value then
      self[field], self.is_stale = value, true
      self.first_row = field == "selected" and 0 or self.first_row
      self.shows_check = self.shows_check and field ~= "selected"
   end
end

---Call between frames.
---@param is_open boolean
function Inspector:set_open(is_open)
   if is_open and not self.is_open then
      self.wants_frame = true
   elseif self.is_open and not is_open then
      self.frame_recorder:clear()
      self.thumbnails:clear()
      self.main_view:hide()
      self.views:mark_stale()
      self.views:drop_stale()
      self.graph, self.detail, self.extracted, self.measured = nil, nil, nil, { next_time = 0 }
   end
   self.is_open = is_open
end

---@return kiln.Wire?
function Inspector:selected_wire()
   for _, wire in ipairs(self.graph and self.graph.wires or {}) do
      if wire.key == self.selected then
         return wire
      end
   end
end

---@return kiln.PatchNode? # The patch's node that is selected.
function Inspector:selected_node()
   for _, node in ipairs(self.selected and self.patch and self.patch.nodes or {}) do
      if diagrams.key_of(node) == self.selected then
         return node
      end
   end
end

---The node that is selected, or else the launch that wrote or first read the selected wire.
---@return kiln.GraphNode?
function Inspector:selected_launch()
   local nodes, wire = self.graph and self.graph.nodes or {}, self:selected_wire()
   for _, index in ipairs(wire and { wire.producer or 0, table.unpack(wire.consumers) } or {}) do
      if nodes[index] and nodes[index].is_kernel then
         return nodes[index]
      end
   end
   local patch_node = self.graph and self:selected_node()
   if patch_node then
      return nodes[diagrams.commands_of(self.graph, patch_node)[1]]
   end
   for _, node in ipairs(nodes) do
      if node.is_kernel and node.key == self.selected then
         return node
      end
   end
end

function Inspector:dismiss_check()
   if self.check then
      self.check:close()
   end
   self.check, self.shows_check = nil, false
end

---Checks the selected launch. With no selection, it checks the launch that stopped the sketch, or
---else the frame's first.
function Inspector:check_launch()
   self.session:defer(function()
      local node, reloader = self:selected_launch(), self.open_sketch.reloader
      local report = reloader:report() or ""
      local failed = report:match "^[^\n]-: error: [^\n]- in ([%w_]+)%(%)"
         or report:match "^[^\n]-:%d+: ([%w_]+)%(%) " -- From a guard.
      local key = node and node.key or failed and failed .. "#1"
      self:dismiss_check()
      self.check = require("kiln.features.check.model").new(self.session, key)
      self.checks_load = not self.open_sketch.sketch.frame_function
      self.shows_check, self.wants_frame = true, true
      reloader:set_frame_report(nil)
   end)
end

---@param result table  From `statistics.measure`.
---@param scalar string
---@return [string, string][]
local function list_figures(result, scalar)
   local function format(value)
      return value and elements.format(scalar, value) or "none"
   end
   return {
      { "min", format(result.min) },
      { "max", format(result.max) },
      { "mean", result.mean and ("%.7g"):format(result.mean) or "none" },
      { "NaN", tostring(result.nan) },
      { "inf", tostring(result.infinite) },
   }
end

---@param result table  From `statistics.measure`.
---@param scalar string
---@return { counts: integer[], min: number, max: number }?
local function histogram_of(result, scalar)
   local function real(value)
      return scalar == "ulong" and value < 0 and value + 2.0 ^ 64 or value
   end
   return result.min
      and { counts = result.histogram, min = real(result.min), max = real(result.max) }
end

---Computes the statistics of the red, green and blue channels together.
---@param memory kiln.Memory
---@param columns kiln.Column[]
---@return table
local function measure_color(memory, columns)
   local total, sum, finite = { nan = 0, infinite = 0 }, 0, 0
   for channel = 1, 3 do
      local part = statistics.measure(memory, columns[channel])
      total.nan, total.infinite = total.nan + part.nan, total.infinite + part.infinite
      local min, max = part.min, part.max
      if min and max then
         local count = #memory - part.nan - part.infinite
         total.min, total.max = math.min(total.min or min, min), math.max(total.max or max, max)
         sum, finite = sum + part.mean * count, finite + count
         total.mean = sum / finite
      end
   end
   return total
end

---@param memory kiln.Memory
---@param column kiln.Column?  Nil for the colour.
---@return kiln.Picture?
function Inspector:make_picture(memory, column)
   self.extracted = column and statistics.extract(memory, column, self.extracted) or self.extracted
   self.views:show(column and self.extracted or memory)
   memory.context:finish()
   self.views:commit()
   self.pictures:refresh()
   return self.pictures.list[1]
end

---@param detail kiln.WireDetail
---@param memory kiln.Memory
function Inspector:fill(detail, memory)
   local columns, chosen = element_columns.of(memory.type), nil
   detail.count, detail.choices =
      #memory, { self.tab == "Picture" and Thumbnails.is_color(memory) and COLOR or nil }
   for i, column in ipairs(columns) do
      detail.columns[i] = column.label ~= "" and column.label or "value"
      detail.choices[#detail.choices + 1] = detail.columns[i]
      chosen = detail.columns[i] == self.choice and column or chosen
   end
   if not chosen then
      self.choice, chosen = detail.choices[1], detail.choices[1] ~= COLOR and columns[1] or nil
   end

   -- Scrolling the table of a huge buffer must not measure it again.
   local key, measured, old = self.selected .. self.tab .. self.choice, self.measured, self.detail
   if old and old.figures and measured.graph == self.graph and measured.key == key then
      detail.figures, detail.histogram, detail.picture = old.figures, old.histogram, old.picture
   else
      local result = chosen and statistics.measure(memory, chosen) or measure_color(memory, columns)
      detail.figures = list_figures(result, (chosen or columns[1]).scalar)
      detail.histogram = chosen and histogram_of(result, chosen.scalar)
      detail.picture = self.tab == "Picture" and #memory > 0 and self:make_picture(memory, chosen)
         or nil
      measured.key = key
   end
   if self.tab == "Table" then
      local first = math.min(self.first_row, #memory)
      detail.rows = elements.rows(memory, columns, first, math.min(self.row_count, #memory - first))
   end
end

---@param wire kiln.Wire
---@return string
function Inspector:moment_of(wire)
   return wire.producer and "after " .. self.graph.nodes[wire.producer].name or "before this frame"
end

---@param wire kiln.Wire
---@return kiln.WireDetail
function Inspector:describe(wire)
   local detail = { title = wire.label, count = 0, columns = {}, choices = {} }
   detail.subtitle = wire.description .. " " .. self:moment_of(wire)
   local memory = self.frame_recorder:contents(wire)
   if memory then
      local succeeded, problem = pcall(self.fill, self, detail, memory)
      detail.problem = not succeeded and tostring(problem):match "[^\n]*" or nil
   else
      self.wants_frame = self.frame_recorder.selected ~= self.selected
      detail.problem = self.wants_frame and "It will be kept in the next frame."
         or "This content is not available: it was released, or changed before it could be copied."
   end
   return detail
end

---@param now number
---@return boolean is_changed
function Inspector:scan_wires(now)
   local graph, has_nan = self.graph, {}
   if not graph or graph == self.scanned.graph or now < self.scanned.next_time then
      return false
   end
   local _ <close> = stream.mute()
   for _, wire in ipairs(graph.wires) do
      local memory = self.frame_recorder:contents(wire)
      has_nan[wire.key] = memory and nans.find(memory, memory.type, true) ~= nil
   end
   local pause = math.min((native.system.now() - now) / REFRESH_SHARE, MAX_SCAN_INTERVAL)
   self.scanned =
      { graph = graph, has_nan = has_nan, next_time = now + math.max(TIMING_INTERVAL, pause) }
   return true
end

---Opens the debugger on the work-item that wrote a cell of the selected wire.
---@param index integer
---@param column integer?
function Inspector:debug_cell(index, column)
   local wire, nodes = self:selected_wire(), self.graph and self.graph.nodes or {}
   local producer = wire and nodes[wire.producer]
   local node = wire and (producer and producer.is_kernel and producer or nodes[wire.consumers[1]])
   if wire and node then
      local label = node == producer and wire.key:match ">(.*)"
      for _, input in ipairs(label and {} or node.inputs) do
         label = input.wire == wire and input.label or label
      end
      self.session:model("debugger"):show_cell {
         launch = node.key,
         parameter = label,
         is_output = node == producer,
         index = index,
         column = column,
      }
   end
end

---@return boolean is_changed
function Inspector:update_main_view()
   local wire = self.fills_stage and self:selected_wire()
   local memory = wire and self.frame_recorder:contents(wire)
   if not wire then
      return self.main_view:hide()
   end
   return memory ~= nil
      and self.main_view:show(wire, memory, wire.label .. " " .. self:moment_of(wire), self.choice)
end

---@param now number
---@return boolean is_changed
function Inspector:update(now)
   local check, reloader = self.check, self.open_sketch.reloader
   if check and check.state ~= "waiting" then
      local is_edited = reloader:count_saves() ~= self.checked_saves or reloader:is_building()
      check.is_outdated = check.is_outdated or is_edited
   end
   local has_changes = check ~= nil and check:update()
   has_changes = self:scan_wires(now) or has_changes
   if self.is_open then
      has_changes = self.thumbnails:update(self.frame_recorder, now) or has_changes
      has_changes = self:update_main_view() or has_changes
   end
   local is_due = self.measured.graph ~= self.graph and now >= self.measured.next_time
   if not self.is_open or not (self.is_stale or is_due) then
      return has_changes
   end
   local _ <close> = stream.mute()
   self.is_stale = false
   local wire, selected = self:selected_wire(), self.selected
   local detail = wire and self:describe(wire)
   self.detail, self.frame_recorder.selected, self.launch = detail, selected, self:selected_launch()
   self.measured.graph = self.graph
   self.measured.next_time = now
      + math.max(REFRESH_INTERVAL, (native.system.now() - now) / REFRESH_SHARE)
   return true
end

function Inspector:save()
   self.session:defer(function()
      local _ <close> = stream.mute()
      local wire = self:selected_wire()
      local memory = wire and self.frame_recorder:contents(wire)
      if wire and memory then
         local path = self.open_sketch:unused_path("-" .. wire.label:gsub("[^%w_]", "_"), "npy")
         memory:save(path)
         self.session:show_message("Saved " .. path)
      end
   end)
end

return Inspector
