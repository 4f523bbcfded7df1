-- The stage is the middle of the window. It shows the views side by side, and any error that has
-- stopped the sketch.
local links = require "kiln.ui.links"
local panels = require "kiln.ui.panels"
local text = require "kiln.util.text"
local theme = require "kiln.ui.theme"
local viewport = require "kiln.ui.viewport"
local widgets = require "kiln.ui.widgets"

local stage = {}

local LINE, GAP, NOTIFICATION_ROW, BUTTON_ROW = 17, 2, 22, 32
local READOUT_ROW, SWATCH = 22, 12
local SEVERITY_COLORS = { error = theme.error, warning = theme.warning, note = theme.note }

---@param line string
---@param is_first boolean
---@return integer
function stage.report_color(line, is_first)
   return SEVERITY_COLORS[line:match "^%S.-: (%a+): "]
      or is_first and theme.error
      or line:find "^ +| +%^$" and theme.accent
      or line:find "^ *%d+ | " and theme.text
      or theme.dim
end

---Drops the start of a source line whose caret would be past the last column.
---@param source string
---@param caret string
---@param columns integer
---@return string source
---@return string caret
local function reveal_caret(source, caret, columns)
   local gutter, excess = caret:find "|" + 1, #caret - columns * 3 // 4
   -- A script's own message may only resemble a source excerpt.
   local is_excerpt = source:match "^ *%d+ | ()" == gutter + 1
   if #caret <= columns or not is_excerpt or text.width(source) <= gutter + excess then
      return source, caret
   end
   local dropped = text.fit_start(source:sub(gutter + 1), excess + 1)
   return source:sub(1, gutter) .. "…" .. source:sub(gutter + #dropped + 1),
      caret:sub(1, gutter) .. caret:sub(gutter + math.max(text.width(dropped), 1))
end

---Messages are wrapped. Source lines are not, since that would misplace their carets.
---@param ui kiln.Ui
---@param report string
---@param width number
---@return { text: string, color: integer, place: kiln.FilePlace? }[]
local function lay_out_report(ui, report, width)
   local state = ui:state "report"
   if state.report == report and state.width == width and state.scale == ui.painter.scale then
      return state.lines
   end
   local lines, columns = {}, math.floor(width / ui.painter.measure("code", "0"))
   for line in report:sub(1, 20000):gsub("\t", "  "):gmatch "[^\n]+" do
      local color, above = stage.report_color(line, #lines == 0), lines[#lines]
      local place = line:find "^ *%d* | " and above and above.place or links.parse(line)
      if above and line:find "^ +| +%^$" and columns > 20 then
         above.text, line = reveal_caret(above.text, line, columns)
      end
      for _, part in
         ipairs(line:find "^ *%d* | " and { line } or panels.wrap(ui, "code", line, width))
      do
         lines[#lines + 1] = { text = part, color = color, place = place }
      end
   end
   state.report, state.width, state.scale, state.lines = report, width, ui.painter.scale, lines
   return lines
end

---@param ui kiln.Ui
---@param report string
---@param area number[]
---@param share number  The fraction of the area's height that it may cover.
---@return number[] # Where it goes.
---@return fun() draw
local function place_report(ui, report, area, share)
   local pad = theme.padding
   local x, w = area[1] + pad, area[3] - 2 * pad
   local lines = lay_out_report(ui, report, math.max(40, w - 3 * pad))
   local h = math.min(#lines * LINE + 2 * pad, math.max(area[4] * share - pad, 3 * LINE))
   local y = area[2] + area[4] - h - pad
   return { x, y, w, h }, function()
      ui.painter.rect(x, y, w, h, theme.well, theme.radius)
      ui.painter.rect(x, y, 3, h, theme.error, 1)
      panels.scroll(ui, "report lines", x + 3, y + pad, w - 3, h - 2 * pad, function(left, top)
         for i, line in ipairs(lines) do
            links.row(ui, line.place, left + 6, top + (i - 1) * LINE, w - 20, LINE)
            ui.painter.text("code", line.text, left + pad, top + (i - 1) * LINE + 1, line.color)
         end
         return #lines * LINE
      end)
   end
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param area number[]  Of the report, with a row for them above it.
local function draw_report_buttons(ui, session, area)
   local right, y = area[1] + area[3] + 4, area[2] + 4
   for describe, model in session.features:each "report_button" do
      local button = describe(model)
      local width = button and widgets.button_width(ui, button.text) + 4 or 0
      right = right - width
      if button and widgets.button(ui, button.text, right, y, width - 4, theme.row, button) then
         session.features.commands:run(button.command)
      end
   end
end

---A swatch, the pixel's position and its values, in as many rows as they need.
---@param ui kiln.Ui
---@param picture kiln.Picture
---@param readout kiln.Readout
---@param x number
---@param y number
---@param limit number  Of its width.
local function draw_readout(ui, picture, readout, x, y, limit)
   local painter, fields =
      ui.painter, { { "x", tostring(readout.x) }, { "y", tostring(readout.y) } }
   for i, value in ipairs(readout.values) do
      fields[i + 2] = { readout.labels[i], value }
   end
   if readout.has_nan then
      fields[#fields + 1] = { "Ctrl+F5 finds the cause", "" }
   end
   local start = SWATCH + 12
   local left, top, width = start, 0, 0
   for _, field in ipairs(fields) do
      local w = painter.measure("small", field[1]) + painter.measure("code", field[2]) + 16
      if left > start and left + w > limit then
         left, top = start, top + LINE
      end
      field.x, field.y, left, width = x + left, y + top, left + w, math.max(width, left + w)
   end
   painter.rect(x, y, math.min(width, limit), top + READOUT_ROW, theme.badge, theme.radius)
   for _, field in ipairs(fields) do
      local room = x + limit - field.x
      local after = ui:label("small", field[1], field.x, field.y, room, READOUT_ROW, theme.dim) + 5
      ui:label("code", field[2], after, field.y, x + limit - after, READOUT_ROW, theme.text)
   end
   -- The swatch is the picture itself, enlarged, so it has exactly the colour on show.
   x, y = x + 5, y + (READOUT_ROW - SWATCH) / 2
   painter.rect(x - 1, y - 1, SWATCH + 2, SWATCH + 2, theme.faint)
   ui:push_clip(x, y, SWATCH, SWATCH)
   local size = 2 * SWATCH
   x, y = x - SWATCH / 2 - readout.x * size, y - SWATCH / 2 - readout.y * size
   painter.picture(picture.surface, x, y, picture.width * size, picture.height * size, false)
   ui:pop_clip()
end

---@param ui kiln.Ui
---@param pictures kiln.Pictures
---@param picture kiln.Picture
---@param cell number[]
---@param pointing kiln.Pointing?
local function draw_badges(ui, pictures, picture, cell, pointing)
   local x, y, limit = cell[1] + 8, cell[2] + 8, cell[3] - 16
   local name = picture.display and picture.display.has_title and "" or picture.name
   local caption = name .. (picture.zoom and ("  %.0f%%"):format(picture.zoom * 100) or "")
   if caption ~= "" then
      local is_chosen = #pictures.list > 1 and picture == pictures:chosen()
      viewport.badge(
         ui,
         "body",
         caption:gsub("^ +", ""),
         x,
         y,
         limit,
         is_chosen and theme.accent or nil
      )
      y = y + 26
   end
   if picture.display and picture.display.decorate then
      picture.display.decorate(ui, picture, cell)
   end
   local readout = pointing and not picture.display and pictures:readout(pointing)
   if readout then
      draw_readout(ui, picture, readout, x, y, limit)
   end
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param area number[]
---@return kiln.Pointing?
local function draw_pictures(ui, session, area)
   local x, y, w, h = table.unpack(area)
   local pictures, handled_inputs =
      session.open_sketch.pictures, session.open_sketch.sketch.handled_inputs
   local list, found = pictures.list, nil
   local aspect = list[1].display and 4 / 3 or list[1].width / list[1].height
   local columns, rows = viewport.grid(#list, aspect, w, h)
   local cell_width, cell_height = (w + GAP) / columns, (h + GAP) / rows
   for i, picture in ipairs(list) do
      local cell = {
         x + (i - 1) % columns * cell_width,
         y + (i - 1) // columns * cell_height,
         cell_width - GAP,
         cell_height - GAP,
      }
      local pointing
      if not picture.display then
         pointing = viewport.draw(ui, picture, cell, handled_inputs)
         for _, mark in pairs(session.layout.is_hidden and {} or pictures.marks) do
            viewport.mark(ui, picture, cell, mark)
         end
      elseif cell[3] >= 1 and cell[4] >= 1 then
         pointing = picture.display.draw(ui, picture, cell, handled_inputs)
      end
      if pointing and pointing.gesture then
         pictures:move_camera(pointing.gesture)
      end
      if pointing and pointing.is_clicked then
         pictures:click(pointing, handled_inputs.left and not ui.down.ctrl)
      end
      -- Select on release, because the press commits a range being typed for another picture.
      if pointing and ui.released then
         pictures:choose(picture)
      end
      if not session.layout.is_hidden then
         draw_badges(ui, pictures, picture, cell, pointing)
      end
      found = pointing or found
   end
   return found
end

---Draws it in the top right corner, wrapped to fit the stage.
---@param ui kiln.Ui
---@param notification { text: string, is_problem: boolean? }
---@param area number[]  x, y, w, h
local function draw_notification(ui, notification, area)
   local x, y, w, h = table.unpack(area)
   local color = notification.is_problem and theme.error or nil
   local rows = panels.wrap(ui, "body", notification.text, w - 32)
   for i = 1, math.min(#rows, math.max(1, (h - 8) // NOTIFICATION_ROW)) do
      local row = rows[i]:gsub(" $", "") -- The space at a break may not fit.
      local width = math.min(ui.painter.measure("body", row) + 16, w - 16)
      local top = y + 8 + (i - 1) * NOTIFICATION_ROW
      viewport.badge(ui, "body", row, x + w - width - 8, top, w - 16, color)
   end
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param status kiln.Status
---@param area number[]  x, y, w, h
---@return kiln.Pointing?
function stage.draw(ui, session, status, area)
   local has_pictures, pointing = #session.open_sketch.pictures.list > 0, nil
   local report = session.open_sketch.reloader:report()
   local covered, draw_report
   if report then
      covered, draw_report = place_report(ui, report, area, has_pictures and 0.45 or 0.9)
      if session.features:any "report_button" then
         covered[2], covered[4] = covered[2] - BUTTON_ROW, covered[4] + BUTTON_ROW
      end
   end
   local was_blocked = ui.is_blocked
   ui.is_blocked = was_blocked or covered and ui:is_over(table.unpack(covered)) or false
   if has_pictures then
      pointing = draw_pictures(ui, session, area)
   elseif not report then
      local is_busy = status.state == "building" or status.state == "starting"
      local message = is_busy and "Building and running…"
         or "Nothing to show yet: call kiln.show, kiln.points or another view."
      ui:label("body", message, area[1], area[2], area[3], area[4], theme.dim, 0.5)
   end
   ui.is_blocked = was_blocked
   if draw_report then
      draw_report()
      draw_report_buttons(ui, session, covered)
   end
   if session.notification then
      draw_notification(ui, session.notification, area)
   end
   return pointing
end

return stage
