-- What appears at the caret: the list of completions, and the signature of the call being typed.
local colors = require "kiln.features.editor.colors"
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"

local popups = {}

local LIST_ROWS, MAX_SIGNATURE_ROWS, MAX_CELLS, PADDING, MARGIN = 8, 8, 72, 3, 12

---@alias kiln.PopupText { font: string, text: string, x: number, row: integer, color: integer }

---@class kiln.PopupTexts
---@field [integer] kiln.PopupText
---@field rows integer
---@field width number

---Wraps each overload between its parameters.
---@param ui kiln.Ui
---@param grid kiln.TextGrid
---@param signature kiln.FunctionSignature?
---@param argument integer?  The one to highlight. Only the first overload is then shown.
---@return kiln.PopupTexts
local function lay_out(ui, grid, signature, argument)
   local texts, room = { rows = 0, width = 0 }, grid.area[3] - 2 * grid.cell - 2 * MARGIN
   room = math.min(room, MAX_CELLS * grid.cell)
   local function add(font, text, x, color)
      local width = ui.painter.measure(font, text)
      if x == 0 or x + width > room then
         x, texts.rows = math.min(x, 2 * grid.cell), texts.rows + 1
      end
      texts[#texts + 1] = { font = font, text = text, x = x, row = texts.rows, color = color }
      texts.width = math.max(texts.width, math.min(x + width, room))
      return x + width
   end
   for _, overload in ipairs(signature or {}) do
      local count = #overload
      local x = add(grid.font, overload.head .. (count > 0 and "(" or "()"), 0, theme.text)
      local active = argument and overload[count] == "..." and math.min(argument, count) or argument
      for i, parameter in ipairs(overload) do
         if texts.rows > MAX_SIGNATURE_ROWS then
            add(grid.font, "…", x, theme.dim)
            break
         end
         local color = i == active and theme.accent or theme.dim
         x = add(grid.font, parameter .. (i < count and "," or ")"), x, color) + grid.cell
      end
      if argument then
         break
      end
   end
   if signature and signature.note then
      for _, line in ipairs(panels.wrap(ui, grid.message_font, signature.note, room)) do
         add(grid.message_font, line:match "^ *(.*)", 0, colors.comment)
      end
   end
   return texts
end

---@param ui kiln.Ui
---@param grid kiln.TextGrid
---@param texts kiln.PopupTexts
---@param x number
---@param y number
local function draw_texts(ui, grid, texts, x, y)
   for _, part in ipairs(texts) do
      local top, w = y + (part.row - 1) * grid.row, texts.width - part.x
      ui:label(part.font, part.text, x + grid.cell + part.x, top, w, grid.row, part.color)
   end
end

---@param document kiln.Document
---@param grid kiln.TextGrid
---@param column integer
---@param w number
---@return number # The left edge of a popup whose text starts under that column, if there is room.
local function left_at(document, grid, column, w)
   local x = grid.x + (document:cell_at(document.line, column) - 1) * grid.cell
   return math.max(grid.area[1], math.min(x, grid.area[1] + grid.area[3] - w - MARGIN))
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param tab kiln.Tab
---@param grid kiln.TextGrid
---@return fun()? draw
---@return boolean? is_above
local function place_completion(ui, editor, tab, grid)
   local completion, document, area = assert(editor.completion), tab.document, grid.area
   local texts =
      lay_out(ui, grid, tab.names:signature(completion.owner .. completion.names[completion.index]))
   local w = texts.width + 2 * grid.cell
   for _, name in ipairs(completion.names) do
      w = math.min(math.max(w, (#name + 2) * grid.cell + 8), area[3])
   end
   -- The list stays next to the caret, so it does not move with the height of the signature.
   local line_top = grid.top(document.line)
   local above, below = line_top - area[2], area[2] + area[4] - line_top - grid.row
   local is_above = above > below and below < (LIST_ROWS + MAX_SIGNATURE_ROWS) * grid.row
   local texts_h = texts.rows > 0 and texts.rows * grid.row + 2 * PADDING or 0
   local fitting = math.floor(((is_above and above or below) - texts_h) / grid.row) - 1
   local count = math.min(#completion.names, LIST_ROWS, math.max(fitting, 3))
   local h, x = count * grid.row + 2 * PADDING, left_at(document, grid, completion.first, w)
   local top = is_above and line_top - h - 2 or line_top + grid.row + 2
   local skipped = math.max(0, completion.index - count)
   local _, _, was_clicked = ui:interact("editor completion", x, top + PADDING, w, count * grid.row)
   if was_clicked then
      return editor:accept(skipped + math.floor((ui.y - top - PADDING) / grid.row) + 1)
   end
   local function draw()
      ui:box(x, is_above and top - texts_h or top, w, h + texts_h, theme.panel, theme.hover)
      for i = skipped + 1, skipped + count do
         local name, y = completion.names[i], top + PADDING + (i - skipped - 1) * grid.row
         if i == completion.index then
            ui.painter.rect(x + PADDING, y, w - 2 * PADDING, grid.row, colors.selection, 3)
         end
         local color = colors[tab.language.words[name] or "plain"]
         ui:label(grid.font, name, x + grid.cell, y, w - grid.cell, grid.row, color)
      end
      if texts.rows > 0 then
         ui.painter.rect(x, is_above and top or top + h, w, 1, theme.hover)
         draw_texts(ui, grid, texts, x, (is_above and top - texts_h or top + h) + PADDING)
      end
   end
   return draw, is_above
end

---Above the line if there is room, and never on the side that has the completions.
---@param ui kiln.Ui
---@param call kiln.TypedCall
---@param document kiln.Document
---@param grid kiln.TextGrid
---@param is_list_above boolean?  Nil if there is no list.
local function draw_call(ui, call, document, grid, is_list_above)
   local texts = lay_out(ui, grid, call.signature, call.argument)
   local w, h = texts.width + 2 * grid.cell, texts.rows * grid.row + 2 * PADDING
   local line_top, x = grid.top(document.line), left_at(document, grid, call.column, w)
   local is_above = line_top - h - 2 >= grid.area[2]
   if is_above ~= is_list_above then
      local top = is_above and line_top - h - 2 or line_top + grid.row + 2
      ui:box(x, top, w, h, theme.panel, theme.hover)
      draw_texts(ui, grid, texts, x, top + PADDING)
   end
end

---Call before the text takes the pointer.
---@param ui kiln.Ui
---@param editor kiln.Editor
---@param tab kiln.Tab
---@param grid kiln.TextGrid
---@return fun() draw
function popups.place(ui, editor, tab, grid)
   local draw_list, is_list_above
   if editor.completion then
      draw_list, is_list_above = place_completion(ui, editor, tab, grid)
   end
   return function()
      if editor.call then
         draw_call(ui, editor.call, tab.document, grid, is_list_above)
      end
      if editor.completion and draw_list then
         draw_list()
      end
   end
end

return popups
