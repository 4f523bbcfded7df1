-- An immediate-mode UI: widgets are functions that draw and handle input in one pass. It depends
-- only on a painter and events, so it runs without a display.
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"

---@class kiln.Painter
---@field rect fun(x: number, y: number, w: number, h: number, color: integer, radius: number?, right_color: integer?)
---@field line fun(x0: number, y0: number, x1: number, y1: number, color: integer, thickness: number)
---@field text fun(font: string, text: string, x: number, y: number, color: integer, runs_up: boolean?): number
---@field measure fun(font: string, text: string, limit: number?): number, integer  Width and bytes that fit.
---@field height fun(font: string): number
---@field clip fun(x: number, y: number, w: number, h: number)
---@field picture fun(surface: any, x: number, y: number, w: number, h: number, smooth: boolean)
---@field mask fun(bytes: string, columns: integer, rows: integer, ...: number)  Then x, y, w, h and a colour.
---@field clipboard fun(): string?
---@field copy fun(text: string)  To the clipboard.
---@field scale number  Pixels in a unit.

---@class kiln.InputEvent
---@field kind "move"|"leave"|"button"|"scroll"|"key"|"text"|"drop"|"redraw"|"close"
---@field x number?
---@field y number?
---@field name string?
---@field is_down boolean?
---@field is_repeat boolean?
---@field shift boolean?
---@field ctrl boolean?
---@field alt boolean?
---@field text string?
---@field path string?

---@class kiln.Ui
---@field painter kiln.Painter
---@field events kiln.InputEvent[]  Not yet seen by a pass.
---@field x number  The pointer.
---@field y number
---@field dx number  How far it moved since the last pass.
---@field dy number
---@field down table<string, boolean>  Buttons, and the keys "ctrl" and "shift".
---@field pressed string?  The button that went down in this pass.
---@field released string?
---@field key kiln.InputEvent?  Of this pass, until a widget takes it.
---@field dropped string?  The path of a file that was dropped in this pass, until a widget takes it.
---@field typed string
---@field scroll_x number
---@field scroll_y number
---@field active any  The widget that is being dragged.
---@field active_button string?  The button that drags it.
---@field focus any  The widget that has the keyboard.
---@field overlay fun(ui: kiln.Ui)?  Drawn last. It gets all input.
---@field is_focus_drawn boolean
---@field is_blocked boolean
---@field cursor string?
---@field tip string?
---@field jump kiln.FilePlace?  A message that was clicked, until the editor goes there.
---@field is_changing boolean  Another pass should follow.
---@field memory table<any, table>
---@field clips number[][]
---@field width number
---@field height number
local Ui = {}
Ui.__index = Ui

local NOWHERE, TIP_LINE, MAX_TIP_BYTES = -1e6, 16, 2000

---@param painter kiln.Painter
---@return kiln.Ui
function Ui.new(painter)
   return setmetatable(
      { painter = painter, events = {}, x = NOWHERE, y = NOWHERE, down = {}, memory = {} },
      Ui
   )
end

---@param event kiln.InputEvent
function Ui:feed(event)
   self.events[#self.events + 1] = event
end

---@param event kiln.InputEvent
---@return boolean # Whether the pass must end here, so that a quick click is not lost.
function Ui:apply_event(event)
   local kind = event.kind
   if kind == "move" then
      self.dx, self.dy = self.dx + event.x - self.x, self.dy + event.y - self.y
      self.x, self.y = event.x, event.y
   elseif kind == "leave" and not self.active then
      self.x, self.y = NOWHERE, NOWHERE
   elseif kind == "scroll" then
      self.scroll_x, self.scroll_y = self.scroll_x + event.x, self.scroll_y + event.y
   elseif kind == "text" then
      self.typed = self.typed .. event.text
   elseif kind == "drop" then
      self.dropped = event.path
      return true
   elseif kind == "button" then
      if event.is_down and event.name == self.active_button then
         self.active = nil -- Its release was lost.
      end
      self.down[event.name], self.down.ctrl, self.down.shift =
         event.is_down, event.ctrl, event.shift
      self[event.is_down and "pressed" or "released"] = event.name
      return true
   elseif kind == "key" then
      if event.name == "ctrl" or event.name == "shift" then
         self.down[event.name] = event.is_down
      end
      self.key = event
      return true
   end
   return kind == "scroll"
end

---Takes the next events and calls `draw`. Another pass is due while `is_changing` is true.
---@param width number
---@param height number
---@param draw fun(ui: kiln.Ui)
function Ui:pass(width, height, draw)
   self.dx, self.dy, self.scroll_x, self.scroll_y, self.typed, self.dropped = 0, 0, 0, 0, "", nil
   self.pressed, self.released, self.key, self.cursor, self.tip = nil, nil, nil, nil, nil
   local ends_pass = false
   while #self.events > 0 and not ends_pass do
      ends_pass = self:apply_event(table.remove(self.events, 1))
   end
   self.width, self.height, self.clips = width, height, { { 0, 0, width, height } }
   self.is_changing = ends_pass or #self.events > 0

   local overlay, focus = self.overlay, self.focus
   self.is_blocked, self.is_focus_drawn = overlay ~= nil, false
   draw(self)
   self.is_blocked = false
   if overlay then
      overlay(self)
      local is_escape = self.key and self.key.is_down and self.key.name == "escape"
      if is_escape or self.pressed and not self.active then
         self.overlay, self.key = nil, nil
      end
   end
   if self.focus == focus and not self.is_focus_drawn then
      self.focus = nil
   end
   if self.active and not self.down[self.active_button] then
      self.active = nil
   end
   self:draw_tip()
end

function Ui:draw_tip()
   if not self.tip or self.active then
      return
   end
   local lines, width = {}, 0
   for line in self.tip:sub(1, MAX_TIP_BYTES):gmatch "[^\n]+" do
      for _, part in ipairs(panels.wrap(self, "small", line, self.width - 24)) do
         lines[#lines + 1], width = part, math.max(width, self.painter.measure("small", part) + 16)
      end
   end
   local x, h = math.max(4, math.min(self.x - 8, self.width - width - 4)), #lines * TIP_LINE + 6
   local y = self.y + 24 + h > self.height and self.y - 8 - h or self.y + 20
   self:box(x, y, width, h, theme.raised, theme.hover)
   for i, line in ipairs(lines) do
      self:label("small", line, x + 8, y + 3 + (i - 1) * TIP_LINE, width, TIP_LINE, theme.text)
   end
end

---A table that the widget `id` finds again in the next pass.
---@param id any
---@return table
function Ui:state(id)
   self.memory[id] = self.memory[id] or {}
   return self.memory[id]
end

---Restricts drawing and pointer input to a rectangle, until `pop_clip`.
---@param x number
---@param y number
---@param w number
---@param h number
function Ui:push_clip(x, y, w, h)
   local outer = self.clips[#self.clips]
   local left, top = math.max(x, outer[1]), math.max(y, outer[2])
   local right, bottom = math.min(x + w, outer[1] + outer[3]), math.min(y + h, outer[2] + outer[4])
   self.clips[#self.clips + 1] = { left, top, math.max(0, right - left), math.max(0, bottom - top) }
   self.painter.clip(table.unpack(self.clips[#self.clips]))
end

function Ui:pop_clip()
   self.clips[#self.clips] = nil
   self.painter.clip(table.unpack(self.clips[#self.clips]))
end

---@param y number
---@param h number
---@return boolean # Whether any of these rows is inside the clip.
function Ui:shows(y, h)
   local clip = self.clips[#self.clips]
   return y < clip[2] + clip[4] and y + h > clip[2]
end

---@param x number
---@param y number
---@param w number
---@param h number
---@return boolean
function Ui:is_over(x, y, w, h)
   local px, py = self.x, self.y
   if px < x or py < y or px >= x + w or py >= y + h or self.is_blocked then
      return false
   end
   local clip = self.clips[#self.clips]
   return px >= clip[1] and py >= clip[2] and px < clip[1] + clip[3] and py < clip[2] + clip[4]
end

---The first widget under a press keeps the pointer until the button is released.
---@param id any
---@param x number
---@param y number
---@param w number
---@param h number
---@param any_button boolean?
---@return boolean is_hot
---@return boolean is_held
---@return boolean was_clicked
function Ui:interact(id, x, y, w, h, any_button)
   local is_over = self:is_over(x, y, w, h)
   if is_over and not self.active and (self.pressed == "left" or any_button and self.pressed) then
      self.active, self.active_button = id, self.pressed
   end
   local is_held = self.active == id
   return is_held or is_over and not self.active,
      is_held,
      is_held and is_over and self.released == "left"
end

---Consumes the wheel movement over an area.
---@param x number
---@param y number
---@param w number
---@param h number
---@return number vertical
---@return number horizontal
function Ui:take_scroll(x, y, w, h)
   if not self:is_over(x, y, w, h) then
      return 0, 0
   end
   local vertical, horizontal = self.scroll_y, self.scroll_x
   self.scroll_x, self.scroll_y = 0, 0
   return vertical, horizontal
end

---A rounded box with an outline.
---@param x number
---@param y number
---@param w number
---@param h number
---@param fill integer
---@param outline integer
function Ui:box(x, y, w, h, fill, outline)
   self.painter.rect(x, y, w, h, outline, theme.radius + 1)
   self.painter.rect(x + 1, y + 1, w - 2, h - 2, fill, theme.radius)
end

---One line, centred between top and bottom, and cut short with an ellipsis.
---@param font string
---@param text string
---@param x number
---@param y number
---@param w number
---@param h number
---@param color integer
---@param align number?  0 for left, which is the default, 0.5 for centred, 1 for right.
---@return number # Where the text ends.
function Ui:label(font, text, x, y, w, h, color, align)
   local painter = self.painter
   local width, fitting = painter.measure(font, text, w + 0.01)
   if fitting < #text then
      local dots = painter.measure(font, "…")
      width, fitting = painter.measure(font, text, w - dots)
      if not self.tip and self:is_over(x, y, w, h) then
         self.tip = text
      end
      text, width = w >= dots and text:sub(1, fitting) .. "…" or "", width + dots
   end
   return painter.text(
      font,
      text,
      x + (w - width) * (align or 0),
      y + (h - painter.height(font)) / 2,
      color
   )
end

-- Window tests pass Lua that wraps these methods, to learn where the widgets are.
local probe = os.getenv "KILN_UI_PROBE"
if probe then
   assert(load(probe, "=[kiln] probe"))(Ui) -- Named as Kiln's own code, which is never interrupted.
end

return Ui
