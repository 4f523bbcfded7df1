-- The painter as the UI wants it: in the UI's units, with the theme's fonts by name.
local native = require "kiln.native"
local theme = require "kiln.ui.theme"

local painters = {}

---@param brush kiln.NativePainter
---@param scale number
---@return kiln.Painter? painter
---@return string? failure
function painters.new(brush, scale)
   local fonts, heights, measure, text = {}, {}, native.font.measure, native.painter.text
   for name, style in pairs(theme.fonts) do
      local font, failure = native.font.open(style.pattern, math.floor(style.size * scale + 0.5))
      if not font then
         return nil, failure
      end
      fonts[name], heights[name] = font, native.font.height(font) / scale
   end
   ---@type table<string, any>
   local painter = { scale = scale, clipboard = function() end }
   for _, name in ipairs { "rect", "line", "clip", "picture", "mask" } do
      local call = native.painter[name]
      painter[name] = function(...)
         call(brush, ...)
      end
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
   return painter
end

return painters
