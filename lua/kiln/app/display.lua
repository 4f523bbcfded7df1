-- The window as the UI wants it: events and a painter in the UI's units, at the monitor's scale.
local native = require "kiln.native"
local theme = require "kiln.ui.theme"

---@class kiln.Display
---@field window kiln.Window
---@field metrics kiln.WindowMetrics
---@field scale number
---@field painter kiln.Painter
---@field brush kiln.NativePainter
---@field fonts table<string, kiln.Font>
local Display = {}
Display.__index = Display

---@return number? # From KILN_SCALE, which overrides the monitor's.
function Display.forced_scale()
   local scale = tonumber(os.getenv "KILN_SCALE" or "")
   return scale and math.max(0.5, math.min(scale, 8))
end

---@return kiln.Painter
function Display:make_painter()
   local brush, fonts, draw, heights = self.brush, self.fonts, native.painter, {}
   local scale, measure, text = self.scale, native.font.measure, draw.text
   ---@type table<string, any>
   local painter = { scale = scale }
   for _, name in ipairs { "rect", "line", "clip", "picture" } do
      local call = draw[name]
      painter[name] = function(...)
         call(brush, ...)
      end
   end
   for name, font in pairs(fonts) do
      heights[name] = native.font.height(font) / scale
   end
   function painter.text(font, ...)
      return text(brush, fonts[font], ...)
   end
   function painter.measure(font, content, limit)
      local width, fitting = measure(fonts[font], content, limit and limit * scale)
      return width / scale, fitting
   end
   function painter.height(font)
      return heights[font]
   end
   function painter.clipboard()
      return native.window.clipboard(self.window)
   end
   return painter
end

---Follows the window's size and its monitor's scale.
---@return string? failure
function Display:refresh()
   self.metrics = native.window.metrics(self.window)
   local scale = Display.forced_scale() or math.max(self.metrics.scale, 0.5)
   if scale == self.scale then
      return nil
   end
   local fonts = {}
   for name, style in pairs(theme.fonts) do
      local font, failure = native.font.open(style.pattern, math.floor(style.size * scale + 0.5))
      if not font then
         return failure
      end
      fonts[name] = font
   end
   self.scale, self.fonts = scale, fonts
   self.painter = self:make_painter()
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
   local brush, problem = native.painter.create()
   local self = setmetatable({ window = window, brush = brush }, Display)
   failure = problem or self:refresh()
   return not failure and self or nil, failure
end

---@param seconds number  The longest to wait for the first event.
---@return kiln.InputEvent[]
function Display:wait(seconds)
   local events, is_changed = native.window.wait(self.window, seconds), false
   for _, event in ipairs(events) do
      is_changed = is_changed or event.kind == "redraw"
      if event.kind == "move" then
         event.x, event.y = event.x / self.scale, event.y / self.scale
      end
   end
   if is_changed then
      self:refresh()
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
      self.brush,
      self.metrics.width,
      self.metrics.height,
      self.scale,
      theme.stage
   )
end

---@param cursor string?
function Display:present(cursor)
   native.painter.flush(self.brush)
   native.window.set_cursor(self.window, cursor)
   native.window.swap(self.window)
end

return Display
