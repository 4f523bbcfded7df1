-- Runs the sketch's frames in the window, redraws the paused frame, and chooses the frame size.
local native = require "kiln.native"
local replay = require "kiln.sketch.undo.replay"
local resize = require "kiln.sketch.undo.resize"

local now = native.system.now

---@class kiln.Frames
---@field open_sketch kiln.OpenSketch
---@field session kiln.Session
---@field size integer[]  `frame.width` and `frame.height`.
---@field available_size integer[]?  The space for the picture at the last update.
---@field resize_due number?
---@field keeps_size boolean?  Resizing would have lost the sketch's state.
---@field last_input kiln.FrameInput?
---@field redraw_report string?  Of the last redraw.
---@field reported table?  The last frame that was reported as impossible to redraw.
local Frames = {}
Frames.__index = Frames

local SETTLE_SECONDS = 0.15 -- Dragging a window's edge gives many sizes.

---@param open_sketch kiln.OpenSketch
---@param session kiln.Session
---@return kiln.Frames
function Frames.new(open_sketch, session)
   return setmetatable({ open_sketch = open_sketch, session = session }, Frames)
end

---@param dt number
---@param is_paused boolean
function Frames:step(dt, is_paused)
   local open_sketch, sketch = self.open_sketch, self.open_sketch.sketch
   local input = open_sketch.input:take()
   input.dt, input.width, input.height = dt, table.unpack(self.size)
   self.redraw_report, self.last_input = nil, input
   open_sketch.reloader:step(function()
      return (is_paused and replay.step or sketch.step)(sketch, input)
   end)
end

function Frames:redraw()
   local sketch, skip_reason = self.open_sketch.sketch, nil
   self.open_sketch.reloader:step(function()
      self.redraw_report, skip_reason = replay.redraw(sketch, self.size)
      return self.redraw_report or skip_reason -- Features must not count it as a complete frame.
   end)
   self.open_sketch.reloader:set_frame_report(self.redraw_report)
   if skip_reason and self.reported ~= sketch.last_frame then
      self.reported = sketch.last_frame
      self.session:show_message(
         ("The sketch %s, so changes show only after a step (F10)"):format(skip_reason)
      )
   end
end

---Runs the frame that failed again, and undoes it.
---@return string? report
function Frames:retry()
   local sketch = self.open_sketch.sketch
   if self.redraw_report then
      return (replay.redraw(sketch, self.size))
   end
   local time, index = sketch.time, sketch.index
   local report = replay.and_undo(sketch, function()
      return sketch:step(assert(self.last_input))
   end)
   sketch.time, sketch.index = time, index
   return report
end

---@return boolean
function Frames:can_resize()
   local is_lossless
   self.session.features:run_wrapped(function()
      is_lossless = resize.is_lossless(self.open_sketch.sketch, self.size, self.available_size)
      return "undone" -- Features must not count these trial runs as frames.
   end)
   return is_lossless
end

---Call between frames.
---@param available_size integer[]
---@param playback kiln.Playback
function Frames:update(available_size, playback)
   local sketch, reloader = self.open_sketch.sketch, self.open_sketch.reloader
   -- A failed redraw changes no state, so its error does not stop the next frame.
   if self.redraw_report and (not playback.is_paused or playback.steps > 0) then
      reloader:set_frame_report(nil)
      self.redraw_report = nil
   end
   if available_size ~= self.available_size then
      self.available_size, self.resize_due = available_size, now() + SETTLE_SECONDS
   end
   if
      sketch.index == 0
      or not self.size
      or available_size[1] == self.size[1] and available_size[2] == self.size[2]
   then
      self.size, self.resize_due, self.keeps_size = available_size, nil, false
   end
   local is_due = self.resize_due and now() >= self.resize_due
   if is_due and reloader:can_step() and not reloader:has_new_code() then
      self.resize_due, self.keeps_size = nil, not self:can_resize()
      self.size, playback.needs_redraw = self.keeps_size and self.size or available_size, true
   end
end

return Frames
