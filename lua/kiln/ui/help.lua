-- The overlay that lists every key.
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"

local help = {}

local ROW, KEYS_WIDTH = 22, 190

---@param entries [string, string][]  The keys or gesture, and what it does.
---@return fun(ui: kiln.Ui)
function help.overlay(entries)
   return function(ui)
      local w, h = math.min(560, ui.width - 24), math.min(#entries * ROW + 68, ui.height - 24)
      local x, y = (ui.width - w) // 2, (ui.height - h) // 2
      ui.painter.rect(0, 0, ui.width, ui.height, theme.shade)
      ui:box(x, y, w, h, theme.panel, theme.hover)
      ui:label("bold", "Keys and mouse", x + 20, y + 12, w - 40, 28, theme.text)
      ui:label("small", "Esc closes", x + 20, y + 12, w - 40, 28, theme.dim, 1)
      panels.scroll(ui, "help", x + 20, y + 48, w - 26, h - 60, function(left, top, width)
         for i, entry in ipairs(entries) do
            local row = top + (i - 1) * ROW
            ui:label("body", entry[1], left, row, KEYS_WIDTH - 10, ROW, theme.accent)
            ui:label(
               "body",
               entry[2],
               left + KEYS_WIDTH,
               row,
               width - KEYS_WIDTH - 10,
               ROW,
               theme.text
            )
         end
         return #entries * ROW
      end)
   end
end

return help
