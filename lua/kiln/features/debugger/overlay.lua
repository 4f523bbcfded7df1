-- The debugger on the editor's text: breakpoints, the current line, values, loops' scrubbers, and the
-- value of the expression under the pointer.
local theme = require "kiln.ui.theme"

local overlay = {}

local STRIP, DOT, TRACK, REACH = 15, 9, 64, 200
local CURRENT_TINT, DIMMING, AHEAD_ALPHA, MAX_SHARE = 0x22, 0xB0, 0x80, 0.42

---Edits move lines, so a breakpoint follows its line's text.
---@param breakpoint kiln.Breakpoint|{ content: string }
---@param lines string[]
local function follow_edits(breakpoint, lines)
   for distance = 0, REACH do
      for _, line in ipairs { breakpoint.line + distance, breakpoint.line - distance } do
         if lines[line] == breakpoint.content then
            breakpoint.line = line
            return
         end
      end
   end
   breakpoint.line = math.min(breakpoint.line, #lines)
   breakpoint.content = lines[breakpoint.line]
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param text kiln.EditorText
---@return fun()
local function place_breakpoints(ui, model, text)
   local grid, lines, set = text.grid, text.tab.document.lines, {}
   for _, breakpoint in ipairs(model.breakpoints and model.breakpoints.list or {}) do
      if text.is_shown(breakpoint.path) then
         follow_edits(breakpoint, lines)
         set[breakpoint.line] = breakpoint
      end
   end
   local is_hot, _, was_clicked =
      ui:interact("breakpoints", grid.area[1], grid.area[2], STRIP, grid.area[4])
   local pointed = is_hot and grid.line_at(ui.y)
   if was_clicked and set[pointed] then
      model:get_breakpoints():remove(function(breakpoint)
         return breakpoint == set[pointed]
      end)
   elseif was_clicked and lines[pointed] then
      model:get_breakpoints():add { path = text.tab.path, line = pointed, content = lines[pointed] }
   end
   ui.cursor, ui.tip =
      is_hot and "hand" or ui.cursor, is_hot and "Breakpoint; F5 runs to it" or ui.tip
   return function()
      for line = grid.first, grid.last do
         if set[line] or line == pointed then
            local y, color = grid.top(line) + (grid.row - DOT) / 2, theme.error
            ui.painter.rect(
               grid.area[1] + 5,
               y,
               DOT,
               DOT,
               set[line] and color or color & ~0xFF | 0x60,
               DOT / 2
            )
         end
      end
   end
end

---@class kiln.OverlayRow
---@field y number
---@field line integer
---@field sites kiln.TracedSite[]
---@field summary kiln.LineSummary

---@param view kiln.DebugView
---@param text kiln.EditorText
---@return kiln.OverlayRow[] # The visible lines that have code, and are as they were built.
local function list_rows(view, text)
   local rows, grid, tab = {}, text.grid, text.tab
   for path, lines in pairs(view.lines.index(view.program)) do
      for number, sites in pairs(text.is_shown(path) and lines or {}) do
         local line = tab:map_line(number)
         local is_visible = line >= grid.first and line <= grid.last
         if
            is_visible and view.program:locate(sites[1].line).content == tab.document.lines[line]
         then
            local y = grid.top(line)
            rows[#rows + 1] =
               { y = y, line = line, sites = sites, summary = view.lines:summarize(sites) }
         end
      end
   end
   return rows
end

---@param text kiln.EditorText
---@param line integer
---@param column integer
---@return number
local function x_at(text, line, column)
   local document = text.tab.document
   return text.grid.x
      + document:cell_at(line, math.min(column, #document.lines[line] + 1)) * text.grid.cell
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param loop kiln.LoopSummary
---@param count integer
---@param area number[]
---@return fun()
local function place_scrubber(ui, model, loop, count, area)
   local x, y, w, h = table.unpack(area)
   local id = "turns " .. loop.site.number
   local is_hot, is_held = ui:interact(id, x - 6, y, w + 12, h)
   local state, turn = ui:state(id), loop.turn
   state.x = ui.pressed and x or state.x -- The values beside it change in width.
   if is_held then
      turn = math.floor(1.5 + (count - 1) * math.max(0, math.min((ui.x - state.x) / w, 1)))
      if turn ~= state.turn or ui.pressed then
         model.actions, state.turn = {}, turn
         model:request(function(debugger)
            require("kiln.features.debugger.loops").go_to_turn(debugger, loop, turn)
         end)
      end
   end
   ui.cursor, ui.tip =
      is_hot and "sideways" or ui.cursor, is_hot and "Drag to another turn of the loop" or ui.tip
   return function()
      local left, share = is_held and state.x or x, count > 1 and (turn - 1) / (count - 1) or 1
      ui.painter.rect(left, y + h / 2 - 1, w, 3, theme.hover, 1)
      ui.painter.rect(left, y + h / 2 - 1, w * share, 3, theme.accent, 1)
      ui.painter.rect(
         left + w * share - 4,
         y + h / 2 - 4,
         9,
         9,
         is_hot and theme.text or theme.accent,
         5
      )
   end
end

---Values that do not fit beside a line cover its end, unless the pointer is on the line.
---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param text kiln.EditorText
---@param row kiln.OverlayRow
---@return fun()?
local function place_values(ui, model, text, row)
   local grid, summary, view = text.grid, row.summary, assert(model.view)
   local loop, label = summary.loop, summary.text
   local count = loop and (loop.count or view.turn_counts[loop.began])
   if loop then
      label = ("turn %d%s  %s"):format(loop.turn, count and "/" .. count or "", label)
   end
   if label == "" or text.marks[row.line] and not loop then
      return nil
   end
   local lead, right = count and TRACK + 12 or 0, grid.area[1] + grid.area[3] - 12
   local natural, width =
      x_at(text, row.line, math.maxinteger) + 2 * grid.cell,
      ui.painter.measure(grid.font, label) + lead
   local x = math.max(
      math.min(natural, right - width),
      math.min(natural, right - (right - grid.left) * MAX_SHARE)
   )
   local is_in_the_way = x < natural and not loop and text.pointed and text.pointed.line == row.line
   x = is_in_the_way and natural or x
   local draw_scrubber = loop
      and count
      and place_scrubber(ui, model, loop, count, { x, row.y, TRACK, grid.row })
   return function()
      if x < natural then
         ui.painter.rect(x - 8, row.y, right - x + 20, grid.row - 1, theme.raised, 3)
      end
      local color = label:find "%f[%w]nan%f[^%w]" and theme.nan or theme.good
      color = summary.is_ahead and color & ~0xFF | AHEAD_ALPHA or color
      ui:label(grid.font, label, x + lead, row.y, right - x - lead, grid.row, color)
      local _ = draw_scrubber and draw_scrubber()
   end
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param text kiln.EditorText
---@param row kiln.OverlayRow  Under the pointer.
---@return integer? first  The columns of the expression there.
---@return integer? after
local function point_at_expression(ui, model, text, row)
   local view, values = assert(model.view), require "kiln.features.debugger.trace.values"
   local site, first, after = view.lines:find_expression(row.sites, text.pointed.column)
   if not site then
      return nil
   end
   local value, event = assert(view.lines:value_of(site))
   local source = view.program:text_of(site)
   local name = event and event.object > 0 and site.kind == "store" and view.lines:name_place(event)
      or source
   local can_show = require("kiln.features.debugger.pictures").can_show(value.type)
   name = #name > 48 and name:sub(1, 47) .. "…" or name
   ui.tip = ("%s = %s%s"):format(
      name,
      values.format(value, { events = view.events, limit = 12 }),
      can_show and "      right-click: picture" or ""
   )
   if can_show and ui.pressed == "right" then
      local shown = site.is_target and view.program.sites[site.user] or site
      local place = view.program:locate(shown.line, shown.column)
      model:picture {
         text = view.program:text_of(shown),
         place = place,
         kind = shown.kind --[[@as kiln.EventKind]],
      }
   end
   return first, after
end

---@param ui kiln.Ui
---@param text kiln.EditorText
---@param view kiln.DebugView
---@param row kiln.OverlayRow
local function draw_row(ui, text, view, row)
   local grid, line = text.grid, row.sites[1].line
   local x, w = grid.area[1], grid.area[3]
   if row.summary.is_skipped then
      ui.painter.rect(grid.left, row.y, x + w - grid.left, grid.row, theme.well & ~0xFF | DIMMING)
   end
   for level, frame in ipairs(view.frames) do
      if (level == 1 and view.focus or frame.site).line == line then
         local color = level == 1 and theme.accent or theme.dim
         ui.painter.rect(x, row.y, w, grid.row, color & ~0xFF | CURRENT_TINT)
         ui.painter.rect(x, row.y, 3, grid.row, color)
      end
   end
   local focus = view.stop.reason ~= "write" and view.focus
   if focus and focus.line == line then
      local first = view.program:locate(line, focus.column).column
      local after = focus.end_line > line and math.maxinteger
         or first + focus.end_column - focus.column
      local left = x_at(text, row.line, first)
      local color = view.stop.reason == "nan" and theme.nan or theme.error
      ui.painter.rect(left, row.y + grid.row - 2, x_at(text, row.line, after) - left, 2, color)
   end
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param text kiln.EditorText
---@return fun()? draw
function overlay.place(ui, model, text)
   local view, draws = model.view, {}
   for _, row in ipairs(view and list_rows(view, text) or {}) do
      local draw_values, first, after = place_values(ui, model, text, row), nil, nil
      if text.pointed and text.pointed.line == row.line then
         first, after = point_at_expression(ui, model, text, row)
      end
      draws[#draws + 1] = function()
         draw_row(ui, text, assert(view), row)
         if first and after then
            local left = x_at(text, row.line, first)
            ui.painter.rect(
               left,
               row.y,
               x_at(text, row.line, after) - left,
               text.grid.row,
               0xFFFFFF24,
               2
            )
         end
         local _ = draw_values and draw_values()
      end
   end
   if view or text.tab.language.name ~= "Lua" then
      draws[#draws + 1] = place_breakpoints(ui, model, text)
   end
   return function()
      for _, draw in ipairs(draws) do
         draw()
      end
   end
end

return overlay
