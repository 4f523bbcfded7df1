-- A list of actions that typing narrows: the command palette, and the choosers built like it.
local fuzzy = require "kiln.ui.fuzzy"
local panels = require "kiln.ui.panels"
local text_field = require "kiln.ui.text_field"
local theme = require "kiln.ui.theme"

local palette = {}

---@class kiln.Action
---@field title string
---@field keys string  Or any other text for the right of its row.
---@field name string?  Another search term for it.
---@field run fun(): kiln.PaletteStep?

---Keeps the palette open after an action.
---@class kiln.PaletteStep
---@field text string?  Replaces what was typed.
---@field failure string?

---@class kiln.PaletteSource
---@field title string?
---@field text string?  In the field at the start.
---@field placeholder string?
---@field rows fun(typed: string): kiln.PaletteRow[], string  Also what to say if there are none.

---@alias kiln.PaletteRow { action: kiln.Action, matched: table<integer, true>, score: number, place: integer }

local ROW, FIELD, MARGIN, TITLE, MAX_ROWS = 26, 30, 8, 26, 14
local MOVES = { up = -1, down = 1, page_up = -MAX_ROWS, page_down = MAX_ROWS }
local LIST = "palette list"

---@param actions kiln.Action[]
---@param query string
---@return kiln.PaletteRow[] # The best first.
function palette.search(actions, query)
   local rows = {}
   for place, action in ipairs(actions) do
      local score, matched = fuzzy.match(query, action.title)
      for _, other in ipairs { action.keys, action.name } do
         local is_named = query:find "%S"
            and (" " .. other):lower():find(" " .. query:lower(), 1, true)
         score = is_named and math.max(score or 0, 4 * #query - 1) or score
      end
      score = action.title == query and math.huge or score
      rows[#rows + 1] = score
         and { action = action, matched = matched, score = score, place = place }
   end
   table.sort(rows, function(a, b)
      return a.score > b.score or a.score == b.score and a.place < b.place
   end)
   return rows
end

---@param ui kiln.Ui
---@param row kiln.PaletteRow
---@param x number
---@param y number
---@param w number
local function draw_row(ui, row, x, y, w)
   local painter, title = ui.painter, row.action.title
   local keys_width = math.min(painter.measure("small", row.action.keys), w / 2)
   local room = w - keys_width - 12
   ui:label("small", row.action.keys, x + w - keys_width, y, keys_width, ROW, theme.dim)
   ui:label("body", title, x, y, room, ROW, theme.text)
   for at in pairs(row.matched) do
      local left, right =
         painter.measure("body", title:sub(1, at - 1)), painter.measure("body", title:sub(1, at))
      if right < room then
         painter.rect(x + left, y + ROW - 6, right - left, 1, theme.accent)
      end
   end
end

---@param ui kiln.Ui
---@param rows kiln.PaletteRow[]
---@param chosen integer
---@param area number[]  x, y, w, h
---@return kiln.PaletteRow? clicked
local function draw_rows(ui, rows, chosen, area)
   local clicked, x, y, w, h = nil, table.unpack(area)
   panels.scroll(ui, LIST, x, y, w, h, function(left, top)
      local first = math.floor((y - top) / ROW) + 1
      for i = first, math.min(#rows, first + MAX_ROWS) do
         local row, row_y = rows[i], top + (i - 1) * ROW
         local is_hot, _, was_clicked = ui:interact(row, left, row_y, w, ROW)
         clicked = was_clicked and row or clicked
         if i == chosen or is_hot then
            local color = i == chosen and theme.hover or theme.raised
            ui.painter.rect(left, row_y, w, ROW, color, theme.radius)
         end
         draw_row(ui, row, left + 10, row_y, w - 26)
      end
      return #rows * ROW
   end)
   return clicked
end

---@param source kiln.PaletteSource
---@return fun(ui: kiln.Ui)
function palette.chooser(source)
   local field, query, rows, chosen = { before = source.text or "", after = "" }, nil, {}, 1
   local when_empty, failure
   return function(ui)
      local key = text_field.take_input(ui, field)
      local is_moved = MOVES[key] or query ~= field.before .. field.after
      if query ~= field.before .. field.after then
         query, chosen, failure = field.before .. field.after, 1, nil
         rows, when_empty = source.rows(query)
      end
      chosen = panels.clamp(chosen + (MOVES[key] or 0), 1, #rows)

      local w, y = math.min(520, ui.width - 24), math.min(56, ui.height // 12)
      local x, field_y = (ui.width - w) // 2, y + MARGIN + (source.title and TITLE or 0)
      local list_y = field_y + FIELD + MARGIN
      local list_h = ROW
         * panels.clamp(math.min(#rows, MAX_ROWS), 1, (ui.height - list_y - 20) // ROW)
      local complaint = failure and panels.wrap(ui, "body", failure, w - 36) or {}
      local h = list_y + list_h + #complaint * ROW + MARGIN - y
      local scroll = ui:state(LIST)
      if is_moved then
         scroll.offset = panels.clamp(scroll.offset or 0, chosen * ROW - list_h, (chosen - 1) * ROW)
         scroll.total = #rows * ROW
      end
      ui.painter.rect(0, 0, ui.width, ui.height, theme.shade)
      ui:box(x, y, w, h, theme.panel, theme.hover)
      if source.title then
         ui:label("bold", source.title, x + 18, y + 4, w - 36, TITLE, theme.text)
         ui:label("small", "Esc closes", x + 18, y + 4, w - 36, TITLE, theme.dim, 1)
      end
      ui:box(x + MARGIN, field_y, w - 2 * MARGIN, FIELD, theme.well, theme.accent)
      text_field.draw_line(ui, field, x + MARGIN + 4, field_y, w - 2 * MARGIN - 8, FIELD)
      if query == "" then
         ui:label("body", source.placeholder or "", x + 24, field_y, w - 48, FIELD, theme.faint)
      end
      if #rows == 0 then
         ui:label("body", when_empty, x + 18, list_y, w - 36, ROW, theme.dim)
      end
      for i, line in ipairs(complaint) do
         ui:label("body", line, x + 18, list_y + list_h + (i - 1) * ROW, w - 36, ROW, theme.error)
      end
      local picked = draw_rows(ui, rows, chosen, { x + MARGIN, list_y, w - 2 * MARGIN, list_h })
         or key == "enter" and rows[chosen]
      ui:interact(field, x, y, w, h) -- Only a click outside closes it.
      local overlay = ui.overlay
      if picked or key == "escape" then
         ui.overlay, ui.is_changing = nil, true
      end
      local step = picked and picked.action.run()
      if type(step) == "table" then
         ui.overlay, failure = overlay, step.failure
         field = step.text and { before = step.text, after = "" } or field
      end
   end
end

---@param actions kiln.Action[]
---@param placeholder string?
---@return fun(ui: kiln.Ui)
function palette.overlay(actions, placeholder)
   return palette.chooser {
      placeholder = placeholder or "Type to find an action",
      rows = function(typed)
         return palette.search(actions, typed), "Nothing has those letters"
      end,
   }
end

return palette
