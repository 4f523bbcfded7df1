-- Draws the editor's visible text on a grid, and handles scrolling and the pointer.
local MessageRows = require "kiln.features.editor.message_rows"
local colors = require "kiln.features.editor.colors"
local panels = require "kiln.ui.panels"
local popups = require "kiln.features.editor.popups"
local theme = require "kiln.ui.theme"

local view = {}

---@class kiln.TextGrid
---@field font string
---@field message_font string
---@field cell number  Its width.
---@field row number  Its height.
---@field inset number  From a row's top to its text.
---@field area number[]
---@field left number  Where the text's area starts, after the line numbers.
---@field x number  The position of cell 0, including the scroll offset.
---@field y number  The position of line 1.
---@field messages kiln.MessageRows
---@field top fun(line: integer): number  Its position, below the messages of the lines above.
---@field line_at fun(y: number): integer  It may be outside the document.
---@field first integer  The first visible line.
---@field last integer
---@field cells integer  The number of visible cells.

---What a feature needs to draw on the editor's text.
---@class kiln.EditorText
---@field grid kiln.TextGrid
---@field tab kiln.Tab
---@field marks table<integer, kiln.Mark>
---@field is_shown fun(path: string): boolean  Whether that is the tab's file.
---@field pointed { line: integer, column: integer }?  The character under the pointer.

local WHEEL_LINES, DOUBLE_CLICK = 3, 0.4
local PIXELS_PER_STEP, CATCH_UP_EFFORT, BRACKET_REACH = 5, 800, 3000
local TINT = 0x1C

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param tab kiln.Tab
---@param area number[]
---@return kiln.TextGrid
local function measure(ui, editor, tab, area)
   local font, scale = "code " .. editor.font_size, ui.painter.scale
   local grid = { font = font, cell = ui.painter.measure(font, "0"), area = area }
   grid.row = math.floor(ui.painter.height(font) * 1.2 * scale + 0.5) / scale
   grid.inset = (grid.row - ui.painter.height(font)) / 2
   grid.left = area[1] + math.max(3, #tostring(#tab.document.lines)) * grid.cell + 26
   grid.cells = math.max(1, math.floor((area[1] + area[3] - grid.left - 14) / grid.cell))
   grid.message_font = "body " .. editor.font_size
   local state, marks = ui:state "editor messages", editor:marks()
   local key = ("%d %d %f"):format(tab.document.changes, grid.cells, grid.cell)
   if state.marks ~= marks or state.key ~= key then
      state.marks, state.key, state.rows =
         marks, key, MessageRows.new(ui, tab.document, marks, grid)
   end
   grid.messages = state.rows
   function grid.top(line)
      return grid.y + (grid.messages:row_of(line) - 1) * grid.row
   end
   function grid.line_at(y)
      return grid.messages:line_at(math.floor((y - grid.y) / grid.row) + 1)
   end
   editor.page = math.max(1, math.floor(area[4] / grid.row) - 1)
   return grid
end

---@param tab kiln.Tab
---@param grid kiln.TextGrid
local function place(tab, grid)
   local count, rows = #tab.document.lines, grid.area[4] / grid.row
   tab.scroll_y = panels.clamp(tab.scroll_y, 0, grid.messages:row_of(count + 2) - rows)
   grid.x, grid.y =
      grid.left + 4 - tab.scroll_x * grid.cell, grid.area[2] + 4 - tab.scroll_y * grid.row
   grid.first = math.max(1, grid.messages:line_at(math.floor(tab.scroll_y)))
   grid.last = math.min(count, grid.messages:line_at(math.ceil(tab.scroll_y + rows)))
end

---@param tab kiln.Tab
---@param grid kiln.TextGrid
local function reveal_caret(tab, grid)
   local document, rows = tab.document, (grid.area[4] - 4) / grid.row
   local line, cell = document.line, document:cell_at(document.line, document.column)
   local margin = tab.reveal == "exact" and 0 or math.min(2, rows // 4)
   local row, last_row = grid.messages:row_of(line), grid.messages:row_of(line + 1) - 1
   local top = math.min(math.max(tab.scroll_y, last_row + margin - rows), row - 1 - margin)
   tab.scroll_y = top ~= tab.scroll_y
         and tab.reveal == "center"
         and math.max(row - rows // 2, math.min(last_row - rows, row - 1))
      or top
   if cell < tab.scroll_x or cell > tab.scroll_x + grid.cells then
      local side = cell < tab.scroll_x and grid.cells // 4 or grid.cells - math.min(4, grid.cells)
      tab.scroll_x = cell <= grid.cells and 0 or cell - side
   end
   tab.reveal = nil
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param tab kiln.Tab
---@param grid kiln.TextGrid
---@return fun()[] # What draws the scroll bars.
local function scroll(ui, editor, tab, grid)
   local document, area, bars = tab.document, grid.area, {}
   local down, across = ui:take_scroll(table.unpack(area))
   if ui.down.ctrl and down ~= 0 then
      editor:zoom(down > 0 and 1 or -1)
      down, ui.is_changing = 0, true
   elseif ui.down.shift then
      down, across = 0, across + down
   end
   local rows, widest = area[4] / grid.row, tab.scroll_x > 0 and tab.scroll_x + grid.cells or 0
   tab.scroll_y, bars[1] = panels.scroll_bar(
      ui,
      "editor rows",
      area,
      2,
      tab.scroll_y - down * WHEEL_LINES,
      rows,
      grid.messages:row_of(#document.lines + 2)
   )
   place(tab, grid)
   for number = grid.first, grid.last do
      local length = #document.lines[number]
      if length > grid.cells // 2 then -- Tabs rarely more than double a line's width.
         widest =
            math.max(widest, length > 200 and length + 4 or document:cell_at(number, length + 1))
      end
   end
   local text_area = { grid.left, area[2], area[1] + area[3] - grid.left - 10, area[4] }
   tab.scroll_x, bars[2] = panels.scroll_bar(
      ui,
      "editor cells",
      text_area,
      1,
      tab.scroll_x - across * 6,
      grid.cells,
      widest
   )
   place(tab, grid)
   return bars
end

---@param ui kiln.Ui
---@param document kiln.Document
---@param grid kiln.TextGrid
---@return integer line
---@return integer column  Of the nearest gap between characters.
---@return integer under  The column of the character under the pointer.
local function pointed(ui, document, grid)
   local line = document:clamp(grid.line_at(ui.y), 1)
   local cell = (ui.x - grid.x) / grid.cell
   local is_below = ui.y >= grid.top(#document.lines + 1)
   local column = is_below and #document.lines[line] + 1
      or document:column_at(line, math.floor(cell + 0.5))
   return line, column, is_below and column or document:column_at(line, math.floor(cell))
end

---Selects by characters, words or lines, as the press that began the drag says.
---@param ui kiln.Ui
---@param editor kiln.Editor
---@param document kiln.Document
---@param grid kiln.TextGrid
local function drag_selection(ui, editor, document, grid)
   local state, line, column, under = ui:state(editor), pointed(ui, document, grid)
   if ui.pressed then
      local is_again = state.x
         and editor.now() - state.time < DOUBLE_CLICK
         and math.abs(ui.x - state.x) + math.abs(ui.y - state.y) < 5
      state.clicks = is_again and not ui.down.shift and state.clicks % 3 + 1 or 1
      state.x, state.y, state.time = ui.x, ui.y, editor.now()
      state.unit = (ui.x < grid.left or state.clicks == 3) and "line"
         or state.clicks == 2 and "word"
   end
   if not state.unit then
      return document:move_to(line, column, not ui.pressed or ui.down.shift)
   end
   editor:select_around(line, under, state.unit)
   local range = { document:range() }
   state.origin = ui.pressed and range or state.origin
   local origin = state.origin
   if range[1] < origin[1] or range[1] == origin[1] and range[2] < origin[2] then
      document:select(range[1], range[2], origin[3], origin[4])
   else
      document:select(range[3], range[4], origin[1], origin[2])
   end
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param tab kiln.Tab
---@param grid kiln.TextGrid
---@return kiln.DraggedNumber? # One that is being dragged, or could be.
local function point(ui, editor, tab, grid)
   local state, area, document = ui:state(editor), grid.area, tab.document
   local is_hot, is_held = ui:interact(editor, table.unpack(area))
   local number
   if is_hot and ui.down.ctrl and ui.x >= grid.left and (ui.pressed or not is_held) then
      local line, _, under = pointed(ui, document, grid)
      number = editor:number_at(line, under)
   end
   if is_held and ui.pressed then
      editor:close_popups()
      ui.focus, editor.number, document.step = editor, number, nil
      state.steps, state.is_number, state.scrolled = 0, number ~= nil, editor.now()
   elseif is_held and state.is_number then
      state.steps = state.steps + ui.dx / PIXELS_PER_STEP / (ui.down.shift and 10 or 1)
      editor:drag_number(ui.down.shift and state.steps or math.floor(state.steps + 0.5))
      number = editor.number
   end
   if is_held and not state.is_number then
      local beyond = ui.y - panels.clamp(ui.y, area[2], area[2] + area[4])
      local seconds = math.min(editor.now() - state.scrolled, 0.1)
      tab.scroll_y, state.scrolled = tab.scroll_y + beyond * seconds, editor.now()
      ui.is_changing = ui.is_changing
         or beyond ~= 0 and grid.first > 1 and grid.last < #document.lines
      drag_selection(ui, editor, document, grid)
      tab.reveal = (ui.dx ~= 0 or ui.dy ~= 0) and not state.unit and "exact" or nil
   end
   ui.cursor = number and "sideways" or is_hot and ui.x >= grid.left and "text" or ui.cursor
   return number
end

---@param ui kiln.Ui
---@param grid kiln.TextGrid
---@param line integer
---@param mark kiln.Mark
---@param x number  Where it goes if it is beside the line.
local function draw_message(ui, grid, line, mark, x)
   local y, right, rows = grid.top(line), grid.area[1] + grid.area[3], grid.messages.texts[line]
   local font, color = mark.kind == "value" and grid.font or grid.message_font, colors[mark.kind]
   for i, text in ipairs(rows or {}) do
      local left = grid.left + 4
      ui:label(font, text:match "^ *(.*)", left, y + i * grid.row, right - left, grid.row, color)
   end
   if not rows and (mark.kind ~= "value" or right - x - 12 > 4 * grid.cell) then
      ui:label(font, mark.text, x, y, right - x - 10, grid.row, color)
   end
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param tab kiln.Tab
---@param grid kiln.TextGrid
---@param number kiln.DraggedNumber?
local function draw_text(ui, editor, tab, grid, number)
   local painter, document, marks = ui.painter, tab.document, editor:marks()
   local has_focus, right = ui.focus == editor, grid.area[1] + grid.area[3]
   local first_cell = math.floor(tab.scroll_x)
   local last_cell = first_cell + grid.cells + 2
   local function x_at(line, column)
      return grid.x + document:cell_at(line, column) * grid.cell
   end
   local function fill(line, from, after, color, extra)
      local x = math.max(x_at(line, from), grid.left)
      local w = math.min(x_at(line, after) + (extra or 0), right) - x
      painter.rect(x, grid.top(line), math.max(w, 0), grid.row, color, 2)
   end
   local first, from, last, after = document:range()
   for line = math.max(first, grid.first), document:has_selection() and math.min(last, grid.last) or 0 do
      local color = (has_focus or editor.bar) and colors.selection or colors.idle_selection
      local stop = line == last and after or #document.lines[line] + 1
      fill(line, line == first and from or 1, stop, color, line < last and grid.cell / 2 or 0)
   end
   local pair = has_focus and not document:has_selection() and tab.highlighter:pair(BRACKET_REACH)
   if pair then
      fill(pair[1], pair[2], pair[2] + 1, colors.bracket)
      fill(pair[3], pair[4], pair[4] + 1, colors.bracket)
   end
   if number then
      fill(number.line, number.first, number.first + #number.shown, theme.accent_shade)
   end
   local search = editor.bar and editor.bar.kind ~= "line" and editor.search
   for line = grid.first, grid.last do
      local y, mark, text = grid.top(line), marks[line], document.lines[line]
      if search then
         local start = math.max(1, document:column_at(line, first_cell) - #search.text)
         for _, at in
            ipairs(
               search:in_line(text:sub(start, document:column_at(line, last_cell) + #search.text))
            )
         do
            fill(line, start + at - 1, start + at - 1 + #search.text, colors.match)
         end
      end
      for _, run in ipairs(tab.highlighter:runs(line, first_cell, last_cell)) do
         if run.cell > last_cell then
            break
         elseif run.cell + #run.text >= first_cell then
            painter.text(
               grid.font,
               run.text,
               grid.x + run.cell * grid.cell,
               y + grid.inset,
               colors[run.kind]
            )
         end
      end
      if mark then
         draw_message(ui, grid, line, mark, x_at(line, #text + 1) + 2 * grid.cell)
         if mark.column then
            local start = x_at(document:clamp(line, mark.column))
            painter.rect(start, y + grid.row - 2, grid.cell, 2, colors[mark.kind])
         end
      end
   end
   if has_focus then
      local y = grid.top(document.line)
      painter.rect(x_at(document.line, document.column) - 1, y, 2, grid.row, theme.accent)
   end
end

---The rows' backgrounds and numbers.
---@param ui kiln.Ui
---@param editor kiln.Editor
---@param document kiln.Document
---@param grid kiln.TextGrid
local function draw_rows(ui, editor, document, grid)
   local painter, marks, x, w = ui.painter, editor:marks(), grid.area[1], grid.area[3]
   for line = grid.first, grid.last do
      local y, mark, label = grid.top(line), marks[line], tostring(line)
      local color = mark and colors[mark.kind]
         or line == document.line and theme.text
         or theme.faint
      if mark and mark.kind ~= "value" then
         local h = grid.top(line + 1) - y
         painter.rect(x, y, w, h, color & ~0xFF | TINT)
         painter.rect(x, y, 3, h, color)
      elseif line == document.line and not document:has_selection() then
         painter.rect(x, y, w, grid.row, colors.current_line)
      end
      painter.text(grid.font, label, grid.left - 12 - #label * grid.cell, y + grid.inset, color)
   end
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param tab kiln.Tab
---@param grid kiln.TextGrid
---@return fun()[] # What draws the features' additions.
local function place_overlays(ui, editor, tab, grid)
   local text, list = { grid = grid, tab = tab, marks = editor:marks() }, {}
   function text.is_shown(path)
      return editor.tabs:find(path) == tab
   end
   if ui:is_over(table.unpack(grid.area)) and ui.x >= grid.left and not ui.active then
      local line, _, column = pointed(ui, tab.document, grid)
      text.pointed = column <= #tab.document.lines[line] and { line = line, column = column } or nil
   end
   for place_overlay, model in editor.session.features:each "draw_over_text" do
      list[#list + 1] = place_overlay(ui, model, text)
   end
   return list
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param tab kiln.Tab
---@param area number[]
function view.draw(ui, editor, tab, area)
   local grid = measure(ui, editor, tab, area)
   if tab.reveal then
      reveal_caret(tab, grid)
   end
   ui:push_clip(table.unpack(area))
   local bars = scroll(ui, editor, tab, grid)
   local draw_popups = popups.place(ui, editor, tab, grid)
   local overlays = place_overlays(ui, editor, tab, grid)
   local number = point(ui, editor, tab, grid)
   local is_colored = tab.highlighter:catch_up(grid.last, CATCH_UP_EFFORT)
   ui.is_changing = ui.is_changing or not is_colored or tab.reveal ~= nil
   draw_rows(ui, editor, tab.document, grid)
   ui:push_clip(grid.left, area[2], area[1] + area[3] - grid.left, area[4])
   draw_text(ui, editor, tab, grid, number)
   ui:pop_clip()
   table.move({ bars[1], bars[2], draw_popups }, 1, 3, #overlays + 1, overlays)
   for _, draw in ipairs(overlays) do
      draw()
   end
   ui:pop_clip()
end

return view
