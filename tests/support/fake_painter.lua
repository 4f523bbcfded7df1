-- A painter that records what it is asked to draw. Every character is ADVANCE wide, and arguments
-- are checked as strictly as the real painter checks them.
local fake_painter = { ADVANCE = 7, LINE_HEIGHT = 14 }

local FONTS = require("kiln.ui.theme").fonts

local function check(color, ...)
   assert(math.tointeger(color), "a colour must be an integer")
   for i = 1, select("#", ...) do
      assert(math.type((select(i, ...))), "a length must be a number")
   end
end

-- As in the real fonts, a byte that is not part of a UTF-8 character is a character of its own.
local function measure(font, text, limit)
   assert(FONTS[font:gsub(" %d+$", "")] and type(text) == "string")
   local width, fitting = 0, 0
   while fitting < #text and width + fake_painter.ADVANCE <= (limit or math.huge) do
      local is_wide = text:byte(fitting + 1) > 127 and utf8.len(text, fitting + 1, fitting + 1)
      fitting = fitting + (is_wide and #utf8.char(utf8.codepoint(text, fitting + 1)) or 1)
      width = width + fake_painter.ADVANCE
   end
   return width, fitting
end

function fake_painter.new()
   local painter = { scale = 1, measure = measure }
   function painter.begin()
      painter.rects, painter.texts, painter.pictures = {}, {}, {}
   end
   function painter.rect(x, y, w, h, color)
      check(color, x, y, w, h)
      table.insert(painter.rects, { x = x, y = y, w = w, h = h, color = color })
   end
   function painter.line(x0, y0, x1, y1, color, thickness)
      check(color, x0, y0, x1, y1, thickness)
   end
   function painter.clip(x, y, w, h)
      check(0, x, y, w, h)
   end
   function painter.text(font, text, x, y, color)
      check(color, x, y)
      local w = measure(font, text)
      table.insert(painter.texts, { text = text, x = x, y = y, w = w, color = color })
      return x + w
   end
   function painter.picture(surface, x, y, w, h, is_smooth)
      check(0, x, y, w, h)
      assert(surface)
      table.insert(painter.pictures, { x = x, y = y, w = w, h = h, is_smooth = is_smooth })
   end
   function painter.height()
      return fake_painter.LINE_HEIGHT
   end
   function painter.clipboard()
      return painter.copied
   end
   function painter.copy(text)
      painter.copied = text
   end
   return painter
end

return fake_painter
