-- The main loop of `kiln live`. Everything else in the window is a feature: see features.lua.
--
-- The script runs on this thread. Whenever it would wait for the device or the compiler, C calls
-- `pump_events`, which handles input and draws the last finished picture. So `pump_events` never
-- touches the sketch or the device. It records requests, and `run_iteration` carries them out
-- between frames.
local Features = require "kiln.app.features"
local FileWatcher = require "kiln.app.file_watcher"
local Log = require "kiln.app.log"
local OpenSketch = require "kiln.app.open_sketch"
local Playback = require "kiln.app.playback"
local Ui = require "kiln.ui.context"
local devices = require "kiln.cl.devices"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local screenshot = require "kiln.app.screenshot"
local units = require "kiln.util.units"
local window_layout = require "kiln.app.layout"

local now = native.system.now

---A view that fills the window in place of the sketch. The sketch does not run meanwhile.
---@class kiln.Screen
---@field draw fun(ui: kiln.Ui)
---@field drop fun(path: string)

---@class kiln.SessionOptions
---@field display kiln.Display
---@field interop kiln.Interop
---@field command_line kiln.CommandLine
---@field has_terminal boolean?  Standard input is a terminal that supports line editing.
---@field print_report fun(report: string)

---@class kiln.Session: kiln.SessionOptions
---@field features kiln.Features
---@field ui kiln.Ui
---@field layout kiln.Layout
---@field log kiln.Log
---@field playback kiln.Playback
---@field open_sketch kiln.OpenSketch
---@field screen kiln.Screen?
---@field deferred fun()[]
---@field notification { text: string, is_problem: boolean?, ends: number }?
---@field frame_size integer[]  The space for the picture. `kiln.Frames` has the sketch's own size.
---@field sized_for string  The window's size when `frame_size` was taken, and whether the panels were hidden.
---@field previous_size { sized_for: string?, frame_size: integer[]? }?  So that showing them restores it.
---@field fixed_frames { size: integer[], rate: number }?  Overrides the window's size and the clock.
---@field printed_report string?  The error that was last printed.
---@field drawn_key string?  What `redraw_key` was at the last draw.
---@field next_draw number
---@field needs_draw boolean
---@field is_closing boolean
local Session = {}
Session.__index = Session

local NOTIFICATION_SECONDS = 4
local BUSY_INTERVAL = 0.002
local DRAW_INTERVAL = 1 / 75
local FEW_CORES = 4

---@param options kiln.SessionOptions
---@param feature_modules string[]
---@return kiln.Session
function Session.new(options, feature_modules)
   local self = setmetatable(options, Session) --[[@as kiln.Session]]
   self.ui, self.log, self.playback = Ui.new(self.display.painter), Log.new(), Playback.new()
   self.features = Features.new(feature_modules, self)
   self.layout = window_layout.new_layout(self.features, self.command_line.hide_ui)
   self.deferred, self.next_draw, self.needs_draw, self.is_closing = {}, 0, true, false
   return self
end

---@param options kiln.SketchOptions
function Session:open(options)
   function options.make_canvas(...)
      return self.interop:canvas(...)
   end
   self.open_sketch = OpenSketch.new(options, self)
   self.printed_report, self.playback.is_paused = nil, false
   native.window.set_title(self.display.window, paths.name(options.path) .. " - Kiln")
   self.features:open()
end

---Opens another sketch, between frames.
---@param options kiln.SketchOptions
function Session:switch(options)
   self.screen, self.open_sketch.is_leaving, self.needs_draw = nil, true, true
   self:defer(function()
      self.features:call "close"
      self.open_sketch:close()
      self:open(options)
   end)
end

---Most models are replaced with the sketch, so ask again rather than keep the result.
---@param name string  Of a feature.
---@return any
function Session:model(name)
   return self.features.models[name]
end

---Shows a message over the stage, and adds it to the log.
---@param message string
---@param is_problem boolean?
---@param seconds number?
function Session:show_message(message, is_problem, seconds)
   local ends = now() + (seconds or NOTIFICATION_SECONDS)
   self.notification = { text = message:match "[^\n]*", is_problem = is_problem, ends = ends }
   self:log_message(message, is_problem)
end

---Adds a message to the log.
---@param message string
---@param is_problem boolean?
function Session:log_message(message, is_problem)
   self.needs_draw = true
   self.log:add_note(message, is_problem)
end

---Writes an error or a warning to both the terminal and the log.
---@param report string
function Session:report_problem(report)
   self.print_report(report)
   self.log:add_report(report)
   self.features:call("on_report", report)
   self.needs_draw = true
end

---Reports a warning about the sketch, which the status line then shows.
---@param report string
function Session:warn(report)
   self:report_problem(report)
   self.features:call("on_warning", report)
end

---@param action fun()  Runs between frames.
function Session:defer(action)
   self.deferred[#self.deferred + 1] = action
end

---@param name string
---@return boolean
function Session:shows_panel(name)
   return self.layout.open[name] and not self.layout.is_hidden or false
end

---@param name string
function Session:show_panel(name)
   self.layout.open[name], self.layout.is_hidden, self.needs_draw = true, false, true
end

---Makes the next draw skip its wait, for an answer to input that has been drawn already.
function Session:draw_at_once()
   self.needs_draw, self.next_draw = true, 0
end

---Makes the sketch run again even if it is paused or static, so that it shows a change.
function Session:request_rerun()
   if not self.open_sketch.sketch.frame_function then
      self.open_sketch.reloader:request_load()
   end
   self.playback.needs_redraw = true
end

---@return kiln.Status
function Session:status()
   local open_sketch = self.open_sketch
   local state = open_sketch:state(self.playback.is_paused)
   local seconds = open_sketch.reloader:reload_seconds()
   local status = {
      state = state,
      detail = state == "failed" and "fix it and save"
         or open_sketch.sketch.is_init_stale and "init has changed: Ctrl+R runs it"
         or open_sketch.frames.keeps_size and "the sketch keeps its size: Ctrl+R fits the window"
         or state ~= "building" and seconds and "reloaded in " .. units.time(seconds)
         or nil,
      device = devices.default(),
      interop = self.interop,
      frame_rate = self.playback.frame_rate,
   }
   self.features:call("status", status)
   return status
end

---Returns a string that changes whenever the sketch's progress requires a redraw.
---@return string
function Session:redraw_key()
   local open_sketch = self.open_sketch
   return ("%s %d %d %s %s"):format(
      open_sketch:state(self.playback.is_paused),
      open_sketch.sketch.views.version,
      open_sketch.sketch.index,
      open_sketch.reloader:reload_seconds(),
      open_sketch.reloader:report() or ""
   )
end

---@param path string  Of a dropped file that no widget took.
function Session:drop(path)
   if self.screen then
      self.screen.drop(path)
   elseif paths.is_sketch(path) then
      self:switch { path = path }
   elseif not self.features:any("on_drop", path) then
      local message = "%s is not a .lua or .cl file, and the sketch has no file control"
      self:show_message(message:format(paths.name(path)), true)
   end
end

---@param key kiln.InputEvent
---@param is_covered boolean?  A `kiln.Screen` covers the sketch.
function Session:press(key, is_covered)
   local command = self.features.commands:for_key(key, self.open_sketch.sketch.handled_inputs)
   if is_covered and key.is_down and not (command and command.is_global) then
      return
   elseif not command then
      -- Keys typed into a widget do not go to the sketch.
      if not (key.is_down and self.ui.focus) then
         self.open_sketch.input:key(key)
      end
   elseif command.repeats or not key.is_repeat then
      self.features.commands:run(command.name)
   end
end

---@param redraw_key string
function Session:draw(redraw_key)
   local display, ui = self.display, self.ui
   local width, height = display:size()
   ui.painter, self.drawn_key, self.needs_draw, self.next_draw =
      display.painter, redraw_key, false, now() + DRAW_INTERVAL
   repeat
      local screen, pointing = self.screen, nil
      display:begin()
      self.open_sketch.pictures:refresh()
      ui:pass(width, height, screen and screen.draw or function()
         pointing = window_layout.draw(ui, self)
      end)
      self.open_sketch.input:point(pointing, ui.down)
      if ui.key then
         self:press(ui.key, screen ~= nil)
      elseif ui.dropped then
         self:drop(ui.dropped)
      end
      self.open_sketch.input:set_paused(self.playback.is_paused)
   until #ui.events == 0
   display:present(ui.cursor)
end

---Handles input, and redraws if anything has changed.
---@param seconds number  The longest to wait for input.
---@param has_new_frame boolean?
function Session:pump_events(seconds, has_new_frame)
   local events = self.display:wait(seconds, has_new_frame)
   for _, event in ipairs(events) do
      self.is_closing, self.needs_draw = self.is_closing or event.kind == "close", true
      self.ui:feed(event)
   end
   local output, dropped = native.system.take_stdout()
   if output ~= "" then
      self.log:add_output(output, dropped)
      self.needs_draw = self.needs_draw or self.layout.open.log
   end
   if self.notification and now() > self.notification.ends then
      self.notification, self.needs_draw = nil, true
   end
   local redraw_key = self:redraw_key()
   self.needs_draw = self.needs_draw or self.ui.is_changing or redraw_key ~= self.drawn_key
   -- Input takes effect in a draw, and hiding the window releases its keys.
   local may_draw = self.display.metrics.is_visible or #self.ui.events > 0
   if self.needs_draw and may_draw and (has_new_frame or now() >= self.next_draw) then
      self:draw(redraw_key)
   end
   self.needs_draw = self.features:any("poll", #events > 0) or self.needs_draw
   self.is_closing = self.is_closing and self.features:all "may_quit"
end

---The frame's size follows the window's, and fills it while the panels are hidden. It does not
---follow each panel: opening one must not restart a simulation that depends on it.
function Session:update_frame_size()
   local metrics, scale = self.display.metrics, self.display.scale
   local size = metrics.width
      .. "x"
      .. metrics.height
      .. (self.layout.is_hidden and " hidden" or "")
   if size ~= self.sized_for and metrics.width > 0 and metrics.height > 0 then
      local stage, before =
         window_layout.arrange(self, self.display:size()).stage, self.previous_size
      self.previous_size = { sized_for = self.sized_for, frame_size = self.frame_size }
      self.frame_size = before and before.sized_for == size and before.frame_size
         or {
            math.max(1, math.floor(stage[3] * scale + 0.5)),
            math.max(1, math.floor(stage[4] * scale + 0.5)),
         }
      self.sized_for = size
   end
end

---Calls `work`, and shows any error as a message instead of closing the window.
---@param work fun(...): boolean?  Returns whether the window needs drawing.
function Session:run_protected(work, ...)
   local succeeded, result = pcall(work, ...)
   if not succeeded then
      self:show_message(tostring(result), true)
   elseif result then
      self.needs_draw = true
   end
end

function Session:run_background_work()
   local pictures = self.open_sketch.pictures
   self.open_sketch.sketch.views.keeps_sources = not self.layout.is_hidden
   self:run_protected(pictures.update, pictures, now())
   for update, model in self.features:each "update" do
      self:run_protected(update, model)
   end
   self:run_protected(self.save_screenshot, self)
   while #self.deferred > 0 do
      self:run_protected(table.remove(self.deferred, 1))
      self.needs_draw = true
   end
end

---Saves one file for any number of pending requests, since each save stalls the window.
function Session:save_screenshot()
   local open_sketch = self.open_sketch
   if not open_sketch.wants_screenshot or open_sketch:awaits_first_picture() then
      return
   end
   open_sketch.wants_screenshot = false
   local path = open_sketch:unused_path("", "png")
   local saved, reason = screenshot.save(open_sketch.sketch.views, path, self.frame_size)
   self:show_message(
      saved and "Saved " .. path or ("Cannot save %s: %s"):format(path, reason),
      not saved
   )
end

---Prints each error once.
function Session:report_new_error()
   local reloader = self.open_sketch.reloader
   local report = reloader:report()
   if
      report ~= self.printed_report
      and (report or not (reloader:is_building() or reloader:is_load_due()))
   then
      self.printed_report = report
      if report then
         self:report_problem(report)
      end
   end
end

---@return number # Seconds until a frame is due.
function Session:time_to_frame()
   local open_sketch, playback = self.open_sketch, self.playback
   if self.screen or not open_sketch.reloader:can_step() then
      playback:stop_clock()
      return math.huge
   elseif open_sketch.reloader:has_new_code() then
      return 0
   end
   local has_changes = playback.needs_redraw
      or self:is_pausing()
      or open_sketch.sketch.handled_inputs.mouse and open_sketch.input.is_changed
   if open_sketch.sketch.is_still and not has_changes then
      playback:stop_clock()
      return math.huge
   end
   -- A frame of the old code would only delay the new.
   return open_sketch.file_watcher.is_saving and BUSY_INTERVAL or playback:wait(now())
end

function Session:step()
   local open_sketch = self.open_sketch
   local dt = self.playback:begin_frame(now(), self.display.metrics.refresh_rate)
   if not dt then
      return open_sketch.frames:redraw()
   elseif self.fixed_frames then
      dt = self.playback.speed / self.fixed_frames.rate
   end
   local is_first = open_sketch.sketch.index == 0
   open_sketch.frames:step(dt, self.playback.is_paused)
   local warning = is_first
      and not open_sketch.reloader:report()
      and open_sketch.sketch.params:check_settings()
   if warning then
      self:warn("kiln: warning: " .. warning)
   end
end

---Pausing runs one more frame, which is recorded so that it can be redrawn.
---@return boolean # Whether that frame is due.
function Session:is_pausing()
   local reloader = self.open_sketch.reloader
   return self.playback.is_paused
      and not (self.open_sketch.sketch.last_frame or self.screen or reloader:is_load_due())
      and reloader:can_step()
end

function Session:run_iteration()
   self:update_frame_size()
   self:run_background_work()
   local open_sketch, reloader = self.open_sketch, self.open_sketch.reloader
   -- Changes made after pausing must not affect the frame that the sketch pauses on.
   if not self:is_pausing() then
      self.features:call "before_frame"
      if open_sketch.sketch.handled_inputs.camera and open_sketch.pictures:take_camera_move() then
         self:request_rerun()
      end
      reloader:update(now())
   end
   local fixed = self.fixed_frames
   open_sketch.frames:update(fixed and fixed.size or self.frame_size, self.playback)
   if self:is_pausing() then
      self.playback:ask_for_step()
   end
   local is_due = self:time_to_frame() <= 0
   if is_due then
      self:step()
   end
   self:report_new_error()
   reloader:time_reload(now())
   self.features:call("after_frame", is_due)
   if is_due then
      self:pump_events(0, true)
      local device = devices.default()
      if
         reloader:is_building()
         and device.type ~= "gpu"
         and device.max_compute_units <= FEW_CORES
      then
         self.playback:yield_cores(now())
      end
   else
      local is_busy = reloader:is_building()
         or reloader:awaits_true_build()
         or reloader:has_variable_numbers() and self:time_to_frame() < math.huge -- It plays.
         or open_sketch.file_watcher.is_saving
         or self.features:any "is_busy"
         or self.needs_draw and self.display.metrics.is_visible
      local is_urgent = self.next_draw == 0 and self.display.metrics.is_visible
      local wait = is_urgent and 0 or is_busy and BUSY_INTERVAL or FileWatcher.INTERVAL
      self:pump_events(math.min(self:time_to_frame(), wait))
   end
end

function Session:run()
   native.hooks.set_idle(function()
      self:pump_events(0)
      if self.is_closing and self.features:all "quit" then -- The current wait may never end.
         native.interrupt.request "to quit" -- Otherwise flushing a full pipe would block.
         native.system.exit_now(0)
      end
   end)
   self:pump_events(0)
   while not self.is_closing do
      self:run_iteration()
   end
   native.hooks.set_idle(nil)
   self.features:call "quit"
end

return Session
