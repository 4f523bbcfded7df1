-- Icons made of strokes, so that they are sharp at any scale and need no font.
local icons = {}

---Each is a list of polylines: x, y pairs relative to the icon's centre.
---@type table<string, number[][]>
local STROKES = {
   play = { { -3, -5, 5, 0, -3, 5, -3, -5 }, { -2, -3, 3, 0, -2, 3, -2, -2, 1, 0, -1, 1, -1, -1 } },
   pause = { { -3.5, -5, -3.5, 5, -2.5, 5, -2.5, -5 }, { 2.5, -5, 2.5, 5, 3.5, 5, 3.5, -5 } },
   step = { { -4, -4.5, 2, 0, -4, 4.5, -4, -4.5 }, { 4.5, -5, 4.5, 5 } },
   reset = { { 4, -4.5, -2, 0, 4, 4.5, 4, -4.5 }, { -4.5, -5, -4.5, 5 } },
   camera = {
      { -6, -3, -3, -3, -2, -5, 2, -5, 3, -3, 6, -3, 6, 5, -6, 5, -6, -3 },
      { -1.5, 1, 0, -0.5, 1.5, 1, 0, 2.5, -1.5, 1 },
   },
   record = { { -6, -4, 2, -4, 2, 4, -6, 4, -6, -4 }, { 2, -1, 6, -3.5, 6, 3.5, 2, 1 } },
   fullscreen = {
      { -5, -2, -5, -5, -2, -5 },
      { 2, -5, 5, -5, 5, -2 },
      { 5, 2, 5, 5, 2, 5 },
      { -2, 5, -5, 5, -5, 2 },
   },
   gallery = {
      { -5, -5, -1.5, -5, -1.5, -1.5, -5, -1.5, -5, -5 },
      { 1.5, -5, 5, -5, 5, -1.5, 1.5, -1.5, 1.5, -5 },
      { -5, 1.5, -1.5, 1.5, -1.5, 5, -5, 5, -5, 1.5 },
      { 1.5, 1.5, 5, 1.5, 5, 5, 1.5, 5, 1.5, 1.5 },
   },
   folder = { { -6, -4.5, -2, -4.5, -0.5, -2.5, 6, -2.5, 6, 4.5, -6, 4.5, -6, -4.5 } },
   open = { { -3.5, -1.5, 0, 2, 3.5, -1.5 } },
   closed = { { -1.5, -3.5, 2, 0, -1.5, 3.5 } },
   cross = { { -3.5, -3.5, 3.5, 3.5 }, { -3.5, 3.5, 3.5, -3.5 } },
   undo = {
      { -1.5, -4.5, -4, -2, -1.5, 0.5 },
      { -4, -2, 1.5, -2, 3.5, -0.8, 4, 1, 3.5, 2.8, 1.5, 4, -1.5, 4 },
   },
}

---@param ui kiln.Ui
---@param name string
---@param x number  Of its centre.
---@param y number
---@param color integer
function icons.draw(ui, name, x, y, color)
   local line = ui.painter.line
   for _, points in ipairs(STROKES[name]) do
      for i = 1, #points - 2, 2 do
         line(x + points[i], y + points[i + 1], x + points[i + 2], y + points[i + 3], color, 1.4)
      end
   end
end

return icons
