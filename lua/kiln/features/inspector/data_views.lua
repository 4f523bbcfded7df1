-- Draws memory as a histogram, or as a table that reads only the visible rows.
local panels = require "kiln.ui.panels"
local slider = require "kiln.ui.slider"
local text_field = require "kiln.ui.text_field"
local theme = require "kiln.ui.theme"

local data_views = {}

local LINE = 18

---@param ui kiln.Ui
---@param histogram { counts: integer[], min: number, max: number }
---@param area number[]  x, y, w, h
function data_views.histogram(ui, histogram, area)
   local x, y, w, h = area[1] + 10, area[2] + 10, area[3] - 20, area[4] - 16 - LINE
   local counts, min, max = histogram.counts, histogram.min + 0.0, histogram.max + 0.0
   local each, most = w / #counts, math.max(1, table.unpack(counts))
   for i, count in ipairs(counts) do
      local left = x + (i - 1) * each
      local is_hot = ui:is_over(left, y, each, h)
      -- A non-empty bin is always visible, so that single outliers can be seen.
      local height = count > 0 and math.max(2, h * count / most) or 0
      ui.painter.rect(
         left,
         y + h - height,
         math.max(1, each - 1),
         height,
         is_hot and theme.text or theme.accent
      )
      if is_hot then
         local bin = max / #counts - min / #counts -- The whole span may be too much for a float.
         local from = min * (1 - (i - 1) / #counts) + max * ((i - 1) / #counts)
         local to = from + bin
         ui.tip = ("%d from %s to %s"):format(count, slider.format(from), slider.format(to))
      end
   end
   ui.painter.rect(x, y + h, w, 1, theme.faint)
   ui:label("small", slider.format(min), x, y + h + 2, w / 2, LINE, theme.dim)
   ui:label("small", slider.format(max), x + w / 2, y + h + 2, w / 2, LINE, theme.dim, 1)
end

---@param ui kiln.Ui
---@param detail kiln.WireDetail
---@return number[] # The index column's width, then each of the others'.
local function column_widths(ui, detail)
   local state = ui:state "table widths"
   if state.rows ~= detail.rows or not state.widths then
      -- Columns only grow while the same wire is shown, so that they do not jitter between frames.
      local longest = state.title == detail.title .. detail.subtitle and state.longest or { 8 }
      for i, heading in ipairs(detail.columns) do
         longest[i + 1] = math.max(longest[i + 1] or 4, #heading)
      end
      for _, row in ipairs(detail.rows or {}) do
         longest[1] =
            math.max(longest[1], #tostring(row.index) + (row.place and #row.place + 3 or 0))
         for i, cell in ipairs(row.cells) do
            longest[i + 1] = math.max(longest[i + 1] or 0, #cell)
         end
      end
      state.rows, state.longest, state.title, state.widths =
         detail.rows, longest, detail.title .. detail.subtitle, {}
      for i = 1, #detail.columns + 1 do
         state.widths[i] = longest[i] * ui.painter.measure("code", "0") + 16
      end
   end
   return state.widths
end

---@param ui kiln.Ui
---@param cells string[]
---@param widths number[]
---@param left number
---@param y number
---@param visible number[]  The visible range of x.
---@param color integer
local function draw_cells(ui, cells, widths, left, y, visible, color)
   for i, cell in ipairs(cells) do
      local width = widths[i + 1] or 0
      if left + width > visible[1] and left < visible[2] then
         local is_special = cell == "nan" or cell:find "^-?inf$"
         ui:label("code", cell, left, y, width - 4, LINE, is_special and theme.error or color, 1)
      end
      left = left + width
   end
end

---Call before the rows are drawn.
---@param ui kiln.Ui
---@param model kiln.Inspector
---@param rows { index: integer }[]
---@param widths number[]
---@param area number[]  Of the cells, which may start left of the clip.
local function point_at_cell(ui, model, rows, widths, area)
   local is_hot, _, was_clicked = ui:interact("table cells", table.unpack(area))
   local row, left = math.floor((ui.y - area[2]) / LINE), area[1]
   for column = 1, is_hot and rows[row + 1] and #widths - 1 or 0 do
      if left <= ui.x and ui.x < left + widths[column + 1] then
         ui.painter.rect(
            left + 4,
            area[2] + row * LINE,
            widths[column + 1] - 4,
            LINE,
            theme.hover,
            2
         )
         ui.cursor, ui.tip = "hand", "Debug the work-item that wrote this"
         local _ = was_clicked and model:debug_cell(rows[row + 1].index, column)
      end
      left = left + widths[column + 1]
   end
end

---@param ui kiln.Ui
---@param model kiln.Inspector
---@param detail kiln.WireDetail
---@param area number[]  x, y, w, h
function data_views.table(ui, model, detail, area)
   local x, y, w, h = table.unpack(area)
   local state, widths, total_width = ui:state "table", column_widths(ui, detail), 12
   for _, width in ipairs(widths) do
      total_width = total_width + width
   end
   local top = y + LINE + 8
   local visible = math.max(1, math.floor((y + h - top - (total_width > w and 8 or 0)) / LINE))
   local vertical, horizontal = ui:take_scroll(x, y, w, h)
   local entered = text_field.draw(
      ui,
      "table index",
      x + 3,
      y + 3,
      widths[1] - 6,
      LINE + 2,
      "",
      { placeholder = "go to" }
   )
   local wanted = tonumber(entered or "") or model.first_row + (state.part or 0) - 3 * vertical
   local first, draw_down = panels.scroll_bar(
      ui,
      "table down",
      { x, top, w, y + h - top },
      2,
      wanted,
      visible,
      detail.count
   )
   local draw_across
   state.across, draw_across = panels.scroll_bar(
      ui,
      "table across",
      area,
      1,
      (state.across or 0) - horizontal * panels.WHEEL_STEP,
      w,
      total_width
   )
   model:change("first_row", math.floor(first + 0.5))
   state.part = first - math.floor(first + 0.5) -- A touchpad scrolls by less than a row.
   model:change("row_count", visible)

   local rows, left = detail.rows or {}, x + widths[1]
   ui.painter.rect(x, top - 2, w, 1, theme.border)
   for i = 1, math.min(#rows, visible) do
      local right = ui.painter.text(
         "code",
         tostring(rows[i].index),
         x + 8,
         top + (i - 1) * LINE + 2,
         theme.dim
      )
      if rows[i].place then
         ui.painter.text(
            "code",
            " (" .. rows[i].place .. ")",
            right,
            top + (i - 1) * LINE + 2,
            theme.faint
         )
      end
   end
   ui:push_clip(left, y, w - widths[1] - 8, h)
   point_at_cell(ui, model, rows, widths, { left - state.across, top, total_width, visible * LINE })
   draw_cells(ui, detail.columns, widths, left - state.across, y + 4, { left, x + w }, theme.dim)
   for i = 1, math.min(#rows, visible) do
      draw_cells(
         ui,
         rows[i].cells,
         widths,
         left - state.across,
         top + (i - 1) * LINE,
         { left, x + w },
         theme.text
      )
   end
   ui:pop_clip()
   draw_down()
   draw_across()
end

return data_views
