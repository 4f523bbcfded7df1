-- The editor panel: tabs, banners, the text and a status line.
local colors = require "kiln.features.editor.colors"
local find_bar = require "kiln.features.editor.find_bar"
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"
local view = require "kiln.features.editor.text_view"
local widgets = require "kiln.ui.widgets"

local panel = {}

local TABS, FOOTER, MAX_TAB_WIDTH = 30, 22, 220

---@param ui kiln.Ui
---@param editor kiln.Editor
local function take_keys(ui, editor)
   if ui.typed ~= "" then
      editor:type(ui.typed)
      ui.typed = ""
   end
   if ui.key and ui.key.is_down and editor:press(ui.key) then
      ui.key = nil
   end
end

---@param tabs kiln.Tab[]
---@param tab kiln.Tab
---@return string # With its folder, if another has the same name.
local function title_of(tabs, tab)
   for _, other in ipairs(tabs) do
      if other ~= tab and other.name == tab.name then
         return tab.path:match "[^/]*/[^/]*$" or tab.name
      end
   end
   return tab.name
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param x number
---@param y number
---@param w number
local function draw_tabs(ui, editor, x, y, w)
   local state, left = ui:state "editor tabs", 0
   local down, across = ui:take_scroll(x, y, w, TABS)
   local offset =
      panels.clamp((state.offset or 0) - (down + across) * 40, 0, (state.width or 0) - w)
   state.offset = offset
   ui.painter.rect(x, y, w, TABS, theme.panel)
   ui.painter.rect(x, y + TABS - 1, w, 1, theme.border)
   for _, tab in ipairs(editor.tabs) do
      local title, at = title_of(editor.tabs, tab), x + left - offset
      local width = math.min(ui.painter.measure("body", title) + 34, MAX_TAB_WIDTH)
      local is_hot, is_held = ui:interact(tab, at, y, width, TABS)
      if is_held and ui.pressed then
         editor:choose(tab)
         ui.focus = editor
      end
      if tab == editor.tab then
         ui.painter.rect(at, y, width, TABS, theme.well)
         ui.painter.rect(at, y, width, 2, ui.focus == editor and theme.accent or theme.faint)
         if state.shown ~= tab then
            state.shown, state.offset = tab, panels.clamp(offset, left + width - w, left)
         end
      end
      local color = (tab == editor.tab or is_hot) and theme.text
         or tab.path:find "^%[" and theme.faint
         or theme.dim
      ui:label("body", title, at + 14, y, width - 32, TABS, color)
      if tab:is_modified() then
         ui.painter.rect(
            at + width - 15,
            y + 12,
            7,
            7,
            tab.is_conflicted and theme.error or theme.accent,
            4
         )
      end
      ui.tip, left = is_hot and tab.path ~= title and tab.path or ui.tip, left + width
   end
   state.width, ui.is_changing = left, ui.is_changing or state.offset ~= offset
end

---@param ui kiln.Ui
---@param message string
---@param color integer
---@param buttons string[]
---@param area number[]  x, y, w
---@return number bottom
---@return integer? # The button that was clicked.
local function draw_banner(ui, message, color, buttons, area)
   local x, y, w = table.unpack(area)
   local room, clicked = w - 6, nil
   for _, text in ipairs(buttons) do
      room = room - widgets.button_width(ui, text) - 4
   end
   local is_stacked = room < 140 -- The buttons go under the message.
   local lines = panels.wrap(ui, "body", message, (is_stacked and w or room) - 18)
   local h = #lines * 17 + 16 + (is_stacked and 26 or 0)
   local top = y + (is_stacked and h - 30 or (h - 24) // 2)
   ui.painter.rect(x, y, w, h, color & ~0xFF | 0x24)
   for i, line in ipairs(lines) do
      ui:label("body", line, x + 12, y + 8 + (i - 1) * 17, w, 17, color)
   end
   for i, text in ipairs(buttons) do
      local width = widgets.button_width(ui, text)
      if widgets.button(ui, "editor " .. text, x + room, top, width, 24, { text = text }) then
         clicked = i
      end
      room = room + width + 4
   end
   return y + h, clicked
end

---@param ui kiln.Ui
---@param tab kiln.Tab
---@param x number
---@param y number
---@param w number
---@return number bottom
local function draw_banners(ui, tab, x, y, w)
   local clicked
   if tab.is_conflicted then
      local message = tab.name .. " has changed on disk."
      y, clicked = draw_banner(
         ui,
         message,
         theme.warning,
         { "Keep mine", "Load theirs" },
         { x, y, w }
      )
      if clicked then
         tab[clicked == 1 and "keep_own_text" or "reload"](tab)
      end
   end
   if tab.notice then
      local color = tab.notice.is_problem and theme.error or theme.note
      y, clicked =
         draw_banner(ui, tab.notice.text, color, tab.is_read_only and {} or { "OK" }, { x, y, w })
      tab.notice = not clicked and tab.notice or nil
   end
   return y
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param x number
---@param y number
---@param w number
local function draw_footer(ui, editor, x, y, w)
   local tab = editor:current()
   local document = tab.document
   local cell, mark =
      document:cell_at(document.line, document.column), editor:marks()[document.line]
   local place = ("%d:%d   ·   %s"):format(document.line, cell + 1, tab.language.name)
   local room = w - ui.painter.measure("small", place) - 36
   ui.painter.rect(x, y, w, FOOTER, theme.panel)
   ui.painter.rect(x, y, w, 1, theme.border)
   ui:label("small", place, x, y, w - 12, FOOTER, theme.dim, 1)
   local values = mark and mark.kind == "value" and mark.text -- They may not fit beside the line.
   local message = values
      or tab:is_previewed() and "Running unsaved text; Ctrl+S saves it"
      or tab:is_modified() and "Ctrl+S saves and reloads"
   ui:label("small", message or "", x + 12, y, room, FOOTER, values and colors.value or theme.dim)
end

---@param ui kiln.Ui
---@param editor kiln.Editor
---@param x number
---@param y number
---@param w number
---@param h number
function panel.draw(ui, editor, x, y, w, h)
   editor:current()
   if editor.wants_focus and not ui.is_blocked then
      ui.focus, editor.wants_focus = editor, false
   end
   if ui.focus == editor and not ui.is_blocked then
      take_keys(ui, editor)
      local is_left = ui.pressed and not ui:is_over(x, y, w + 4, h)
      ui.focus = not is_left and editor or nil
   end
   if ui.focus ~= editor then
      editor.completion, editor.call = nil, nil
   end
   ui.painter.rect(x, y, w, h, theme.well)
   ui.painter.rect(x + w - 1, y, 1, h, theme.border)
   w = w - 1
   ui:push_clip(x, y, w, h)
   draw_tabs(ui, editor, x, y, w)
   local tab = editor:current()
   local top = find_bar.draw(ui, editor, x, draw_banners(ui, tab, x, y + TABS, w), w)
   view.draw(ui, editor, tab, { x, top, w, math.max(1, y + h - FOOTER - top) })
   draw_footer(ui, editor, x, y + h - FOOTER, w)
   ui:pop_clip()
   ui.is_focus_drawn = ui.is_focus_drawn or ui.focus == editor
   ui.is_changing = ui.is_changing or editor.wants_focus and not ui.is_blocked or false
end

return panel
