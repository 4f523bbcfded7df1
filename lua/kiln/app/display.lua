-- Wraps the native window: gives events and a painter in UI units, scaled for the monitor.
local native = require "kiln.native"
local painters = require "kiln.app.painter"
local theme = require "kiln.ui.theme"

---@class kiln.Display
---@field window kiln.Window
---@field metrics kiln.WindowMetrics
---@field scale number
---@field painter kiln.Painter
---@field native_painter kiln.NativePainter
local Display = {}
Display.__index = Display

---@return number? # From KILN_SCALE, which overrides the monitor's.
function Display.forced_scale()
   local scale = tonumber(os.getenv "KILN_SCALE" or "")
   return scale and math.max(0.5, math.min(scale, 8))
end

---Follows the window's size and its monitor's scale.
---@return string? failure
function Display:refresh()
   self.metrics = native.window.metrics(self.window)
   local scale = Display.forced_scale() or math.max(self.metrics.scale, 0.5)
   if scale == self.scale then
      return nil
   end
   local painter, failure = painters.new(self.native_painter, scale)
   if not painter then
      return failure
   end
   function painter.clipboard()
      return native.window.clipboard(self.window)
   end
   function painter.copy(text)
      native.window.set_clipboard(self.window, text)
   end
   self.scale, self.painter = scale, painter
end

---@param request kiln.WindowRequest
---@return kiln.Display? display
---@return string? failure
function Display.open(request)
   request.use_egl = os.getenv "KILN_GL" == "egl"
   local window, failure = native.window.open(request)
   if not window then
      return nil, failure
   end
   local native_painter, problem = native.painter.create()
   local self = setmetatable({ window = window, native_painter = native_painter }, Display)
   failure = problem or self:refresh()
   return not failure and self or nil, failure
end

---A window that is smaller already, as `--size` may ask, stays so.
---@param width number  In the UI's units.
---@param height number
function Display:set_min_size(width, height)
   native.window.set_min_size(
      self.window,
      math.min(math.floor(width * self.scale), self.metrics.width),
      math.min(math.floor(height * self.scale), self.metrics.height)
   )
end

---@param seconds number  The longest to wait for the first event.
---@param has_new_frame boolean?  Whether a frame is about to be shown, so the wait follows the monitor's refresh.
---@return kiln.InputEvent[]
function Display:wait(seconds, has_new_frame)
   if has_new_frame then
      native.window.pace(self.window)
   end
   local events, is_changed = native.window.wait(self.window, seconds), false
   for _, event in ipairs(events) do
      is_changed = is_changed or event.kind == "redraw" or event.kind == "close"
      if event.kind == "move" then
         event.x, event.y = event.x / self.scale, event.y / self.scale
      end
   end
   if is_changed then
      self:refresh()
   end
   -- Exit, as Xlib does. Without a window, Kiln cannot ask about unsaved text.
   if self.metrics.is_lost then
      io.stderr:write "kiln: lost the connection to the Wayland compositor\n"
      native.system.exit_now(1)
   end
   return events
end

---@return number width  In the UI's units.
---@return number height
function Display:size()
   return self.metrics.width / self.scale, self.metrics.height / self.scale
end

function Display:begin()
   native.painter.begin(
      self.native_painter,
      self.metrics.width,
      self.metrics.height,
      self.scale,
      theme.stage
   )
end

---@param cursor string?
function Display:present(cursor)
   native.painter.flush(self.native_painter)
   native.window.set_cursor(self.window, cursor)
   native.window.swap(self.window)
end

return Display
