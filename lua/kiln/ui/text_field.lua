-- One line of editable text. A click selects all of it, so that typing replaces it.
local theme = require "kiln.ui.theme"

local text_field = {}

local MAX_BYTES = 1000

---@class kiln.FieldState
---@field before string  The text up to the caret,
---@field after string  and from it on.
---@field is_selected boolean
---@field original string

-- A script's text need not be UTF-8, so any byte may start a character.
local LAST, FIRST = ".[\x80-\xBF]*$", "^.[\x80-\xBF]*"

---@type table<string, fun(before: string, after: string): string, string>
local EDITS = {
   backspace = function(before, after)
      return before:gsub(LAST, ""), after
   end,
   delete = function(before, after)
      return before, (after:gsub(FIRST, ""))
   end,
   left = function(before, after)
      return before:gsub(LAST, ""), (before:match(LAST) or "") .. after
   end,
   right = function(before, after)
      return before .. (after:match(FIRST) or ""), (after:gsub(FIRST, ""))
   end,
   home = function(before, after)
      return "", before .. after
   end,
   ["end"] = function(before, after)
      return before .. after, ""
   end,
}

---@param state kiln.FieldState
---@param text string
local function insert(state, text)
   local before, after = state.before, state.after
   if state.is_selected then
      before, after = "", ""
   end
   if #before + #after + #text <= MAX_BYTES and utf8.len(text) then
      state.before, state.after, state.is_selected = before .. text, after, false
   end
end

---@param ui kiln.Ui
---@param state kiln.FieldState
---@param key kiln.InputEvent
local function press(ui, state, key)
   if key.ctrl and key.name == "a" then
      state.is_selected = true
   elseif key.ctrl and key.name == "v" then
      insert(state, (ui.painter.clipboard() or ""):match "^%C*")
   elseif state.is_selected and (key.name == "backspace" or key.name == "delete") then
      insert(state, "")
   elseif EDITS[key.name] then
      local name = state.is_selected and key.name == "left" and "home" or key.name
      state.before, state.after = EDITS[name](state.before, state.after)
      state.is_selected = false
   end
end

---@param key kiln.InputEvent
---@return boolean # Whether it is left to the window even while text is being typed.
local function is_shortcut(key)
   local name = key.name or ""
   return name:find "^f%d" ~= nil
      or key.ctrl and name ~= "a" and name ~= "v" and not EDITS[name]
      or false
end

---@param ui kiln.Ui
---@param state kiln.FieldState
---@param is_over boolean
---@return string? entered
local function edit(ui, state, is_over)
   if ui.typed ~= "" then
      insert(state, ui.typed)
   end
   local key, name = ui.key, nil
   if key and key.is_down and not is_shortcut(key) then
      ui.key, name = nil, key.name
      press(ui, state, key)
   end
   local is_left = ui.pressed and not is_over
   if name == "enter" or name == "tab" or name == "escape" or is_left then
      ui.focus = nil
      local entered = state.before .. state.after
      return name ~= "escape" and (name == "enter" or entered ~= state.original) and entered or nil
   end
end

---@param ui kiln.Ui
---@param state kiln.FieldState
---@param x number
---@param y number
---@param w number
---@param h number
local function draw_editing(ui, state, x, y, w, h)
   local painter = ui.painter
   ui:box(x, y, w, h, theme.well, theme.accent)
   ui:push_clip(x + 2, y, w - 4, h)
   local caret, whole = painter.measure("code", state.before), state.before .. state.after
   local left = x + 6 - math.max(0, caret - (w - 14))
   if state.is_selected then
      painter.rect(left, y + 4, painter.measure("code", whole), h - 8, theme.accent_shade)
   end
   painter.text("code", whole, left, y + (h - painter.height "code") / 2, theme.text)
   painter.rect(left + caret, y + 4, 1, h - 8, theme.accent)
   ui:pop_clip()
end

---@class kiln.FieldStyle
---@field is_flat boolean?  Looks like a right-aligned label until the pointer comes.
---@field placeholder string?
---@field exact string?  What to edit, if the text on show is rounded.

---@param ui kiln.Ui
---@param id any
---@param x number
---@param y number
---@param w number
---@param h number
---@param text string
---@param style kiln.FieldStyle
---@return string? # What was entered, once Enter is pressed or the pointer leaves with a change.
function text_field.draw(ui, id, x, y, w, h, text, style)
   local is_hot, _, was_clicked = ui:interact(id, x, y, w, h)
   local entered
   if ui.focus == id then
      ui.is_focus_drawn = true
      entered = not ui.is_blocked and edit(ui, ui:state(id), is_hot) or nil
   elseif was_clicked then
      local state = ui:state(id)
      ui.focus, state.original = id, style.exact or text
      state.before, state.after, state.is_selected = state.original, "", true
   end
   ui.cursor = is_hot and "text" or ui.cursor
   if ui.focus == id then
      draw_editing(ui, ui:state(id), x, y, w, h)
      return nil
   end
   if is_hot or not style.is_flat then
      ui:box(x, y, w, h, theme.well, is_hot and theme.faint or theme.border)
   end
   if text == "" then
      ui:label("body", style.placeholder or "", x + 7, y, w - 14, h, theme.faint)
   else
      ui:label("code", text, x + 6, y, w - 12, h, theme.text, style.is_flat and 1 or 0)
   end
   return entered
end

return text_field
