-- The debugger in the window. The UI only records requests, and draws the `view`. `update` carries
-- them out between frames, on the latest recording of a frame. Until the debugger is opened, nothing
-- is recorded and none of its other modules is loaded.
local closer = require "kiln.util.closer"
local native = require "kiln.native"

local now = native.system.now

---Puts a debugger somewhere in its recording, or raises.
---@alias kiln.DebugStart fun(debugger: kiln.Debugger)

---@class kiln.DebugModel
---@field session kiln.Session
---@field open_sketch kiln.OpenSketch
---@field breakpoints kiln.Breakpoints?
---@field start kiln.DebugStart?  Repeated on each new recording, until the user moves.
---@field is_starting boolean?  `start` has not been tried yet.
---@field actions fun(debugger: kiln.Debugger)[]
---@field debugger kiln.Debugger?
---@field view kiln.DebugView?
---@field problem string?
---@field recording kiln.LaunchRecording?
---@field fresh kiln.LaunchRecording?  Replaces that at the next update.
---@field is_current boolean?  No frame has run since the latest recording.
---@field has_asked boolean?  For a frame to record.
---@field next_recording number  While the sketch runs.
---@field clicked kiln.Click?  The last that it has seen.
---@field answer { name: string, value: kiln.Value, stop: kiln.Stop }?  To a typed expression.
---@field pictured kiln.Pictured?
---@field view_name string?  Of that picture.
local Model = {}
Model.__index = Model

local INTERVAL, IDLE_SHARE, MAX_INTERVAL = 0.25, 4, 2

---@return any # Of the module with the ways to start.
local function starts()
   return (require "kiln.features.debugger.starts")
end

---@param session kiln.Session
---@return kiln.DebugModel
function Model.new(session)
   local self = { session = session, open_sketch = session.open_sketch, actions = {} }
   self.next_recording = 0
   return setmetatable(self, Model)
end

---@return kiln.Breakpoints
function Model:get_breakpoints()
   self.breakpoints = self.breakpoints or require("kiln.features.debugger.breakpoints").new()
   return self.breakpoints
end

---@param start kiln.DebugStart
---@param pixel { x: integer?, y: integer? }?  To outline in the picture.
function Model:begin(start, pixel)
   self.open_sketch.pictures.marks.debugger = pixel and pixel.x and { pixel.x, pixel.y } or nil
   self.start, self.is_starting, self.has_asked, self.actions = start, true, false, {}
   self.problem = nil
   self.session:show_panel "debugger"
end

---A moving picture would leave the values behind, so this pauses the sketch.
---@param action fun(debugger: kiln.Debugger)
function Model:request(action)
   self.session.playback.is_paused = self.open_sketch.sketch.frame_function ~= nil
   self.actions[#self.actions + 1] = action
end

---@return boolean # Whether a failed check has stopped the sketch, and the debugger is not at it.
function Model:can_debug_failure()
   local report = self.open_sketch.reloader:report()
   local is_there = self.is_starting or self.view and self.view.stop.reason == "fault"
   return report ~= nil and not is_there and report:find "\n  work%-item [%d(]" ~= nil
end

---@param method string  Of `kiln.Debugger`.
---@param argument any
function Model:move(method, argument)
   if self:can_debug_failure() and (method == "continue" or not self.debugger) then
      return self:begin(starts().at_fault(self.open_sketch.reloader:report()))
   elseif not self.debugger and not self.is_starting then
      self:begin(starts().at_breakpoint)
      return self:request(function() end)
   end
   self:request(function(debugger)
      debugger[method](debugger, argument)
   end)
end

---From the pixel under the pointer, else from the current work-item, else from the picture's first.
function Model:find_nan()
   local pictures = self.open_sketch.pictures
   local probe, chosen = pictures.wanted and pictures.probe, pictures.view_of[pictures:chosen()]
   if probe and probe.has_nan then
      self:begin(starts().at_click(probe), probe)
   elseif not self.debugger then
      self:begin(starts().at_first_nan(chosen))
   end
   self:request(function(debugger)
      debugger:find_nan()
   end)
end

---@param cell kiln.InspectorCell
function Model:show_cell(cell)
   self:begin(starts().at_cell(cell))
end

---@param pictured kiln.Pictured?
function Model:picture(pictured)
   self.pictured = pictured
   if self.view then
      self.view.is_pictured = false
   end
end

---Runs a frame or a load, and records it if the debugger wants that.
---@param run fun(): string?
---@return string? report
function Model:record(run)
   local is_due = self.is_starting
      or self.session.playback.is_paused
      or now() >= self.next_recording
   local reloader, sketch = self.open_sketch.reloader, self.open_sketch.sketch
   if
      not self.start
      or not (is_due or reloader:has_new_code() or reloader:is_loading() or sketch.is_still)
   then
      self.is_current = false
      return run()
   end
   local recording, views = require("kiln.features.debugger.recording").new(), sketch.views
   local report
   do
      local _ <close> = recording:observe()
      local _ <close> = closer(function()
         views.on_show = nil
      end)
      function views.on_show(...)
         recording:add_shown(...)
      end
      report = run()
   end
   local is_wanted = report and report:find "\n  work%-item [%d(]"
      or not report and not (reloader:is_loading() and sketch.frame_function)
   local _ <close> = is_wanted and self.fresh or not is_wanted and recording or nil
   if is_wanted then
      self.fresh, self.is_current = recording, true
   end
   return report
end

function Model:ask_for_frame()
   local open_sketch = self.open_sketch
   if not self.is_starting or self.is_current or self.has_asked then
      return
   end
   self.has_asked = true
   if open_sketch.reloader:has_frame_failed() then
      self:record(function()
         return open_sketch.frames:retry()
      end)
   else
      self.session:request_rerun()
   end
end

---@private
---@param action fun(debugger: kiln.Debugger)
---@return boolean succeeded
function Model:attempt(action)
   local succeeded, failure = pcall(action, self.debugger)
   self.problem = not succeeded and tostring(failure):gsub("^%l", string.upper) or nil
   return succeeded
end

---Puts a new debugger where the user had the last, or where `start` says.
---@private
function Model:restart()
   local began, old = now(), self.fresh and self.recording
   self.recording, self.fresh = self.fresh or self.recording, nil
   local _ <close> = old
   local report = self.open_sketch.reloader:report()
   if not self.is_starting and self:can_debug_failure() then
      self.start, self.is_starting = starts().at_fault(report), true
      self.open_sketch.pictures.marks.debugger = nil
   end
   self.debugger = require("kiln.features.debugger").new(self.recording, self:get_breakpoints())
   if not self:attempt(self.start) then
      self.debugger, self.actions = nil, {}
   end
   local pause = math.min((now() - began) * IDLE_SHARE, MAX_INTERVAL)
   self.next_recording = now() + math.max(INTERVAL, pause)
end

---@private
function Model:show_position()
   local debugger = assert(self.debugger)
   local stop = debugger.stop
   local site = (stop.reason == "fault" or stop.reason == "nan")
      and debugger.record:at(stop.clock).site
   site = site or debugger.frames[1].site
   local place = debugger.program:locate(site.line, site.column)
   self.session:model("editor"):jump { file = place.path, line = place.line, keeps_focus = true }
   self.session:draw_at_once()
end

function Model:stop()
   local _ <close> = self.recording
   local _ <close> = self.fresh
   self.start, self.is_starting, self.is_current, self.actions = nil, nil, nil, {}
   self.debugger, self.view, self.problem, self.recording, self.fresh, self.pictured =
      nil, nil, nil, nil, nil, nil
   self.open_sketch.pictures.marks.debugger = nil
   if self.view_name then
      require("kiln.features.debugger.pictures").show(self.open_sketch.sketch.views, self.view_name)
      self.view_name = nil
   end
end
Model.close = Model.stop

---@private
function Model:take_click()
   local clicked = self.open_sketch.pictures.clicked
   local is_new = clicked and clicked ~= self.clicked and not self.session.layout.is_hidden
   self.clicked = clicked
   if clicked and is_new and not clicked.is_for_sketch then
      local view = self.view
      local is_own = view and clicked.view.name == self.view_name
      self:begin(is_own and starts().at_item(view, clicked) or starts().at_click(clicked), clicked)
   end
end

---@return boolean is_changed
function Model:update()
   self:take_click()
   if not self.start then
      return false
   elseif not self.session.layout.open.debugger then
      self:stop()
      return true
   end
   -- Pausing runs one more frame, and the picture will be that one's.
   local can_start = self.is_current and not self.session:is_pausing()
   local restarts = self.is_starting and can_start or not self.is_starting and self.fresh ~= nil
   local is_shown = restarts and self.is_starting
   if restarts then
      self:restart()
      is_shown, self.is_starting = is_shown or self.is_starting, false
   end
   local View, has_acted = require "kiln.features.debugger.view", false
   while
      self.debugger
      and not (self.is_starting or self.session:is_pausing())
      and self.actions[1]
   do
      local stop = self.debugger.stop
      self:attempt(table.remove(self.actions, 1))
      has_acted, is_shown = true, is_shown or stop ~= self.debugger.stop
   end
   if restarts or has_acted then
      local old = self.view
      self.view = self.debugger and View.new(self.debugger, old)
      if self.view and has_acted then
         self.start = starts().at_anchor(self.view)
      end
      if self.view and is_shown then
         self:show_position()
      end
      return true
   end
   return self.view ~= nil and not self.is_starting and self.view:complete(self)
end

---@return boolean
function Model:is_busy()
   return self.view ~= nil and not self.view:is_complete()
      or self.fresh ~= nil and not self.is_starting
end

return Model
