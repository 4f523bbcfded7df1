-- A control for each of the sketch's parameters.
local color_picker = require "kiln.ui.color_picker"
local panels = require "kiln.ui.panels"
local paths = require "kiln.util.paths"
local slider = require "kiln.ui.slider"
local text_field = require "kiln.ui.text_field"
local theme = require "kiln.ui.theme"
local widgets = require "kiln.ui.widgets"

local controls = {}

---@class kiln.ControlRow
---@field ui kiln.Ui
---@field model kiln.Controls
---@field param kiln.ParamState
---@field id string
---@field value any

local ROW, FIELD_WIDTH, GAP = theme.row, 84, 8

---The name, and once the value has been changed a button that resets it.
---@param row kiln.ControlRow
---@param x number
---@param y number
---@param w number
local function draw_name(row, x, y, w)
   local ui = row.ui
   local right = ui:label("body", row.param.name, x, y, w - 22, ROW, theme.text)
   local style = { icon = "undo", is_flat = true, tip = "Reset to the default" }
   if
      not row.model:is_default(row.param)
      and widgets.button(ui, row.id .. " reset", right + 2, y + 2, 20, 20, style)
   then
      row.model:set(row.param, row.param.default)
   end
end

---@param row kiln.ControlRow
---@param x number
---@param y number
---@param w number
---@param component integer?
local function draw_number_field(row, x, y, w, component)
   local number = component and row.value[component] or row.value
   local style =
      { is_flat = true, exact = math.type(number) == "float" and ("%.9g"):format(number) or nil }
   local id = row.id .. " field" .. (component or "")
   local entered = text_field.draw(row.ui, id, x, y + 1, w, ROW - 2, slider.format(number), style)
   if entered then
      row.model:enter(row.param, entered, component)
   end
end

---One scale for all of a vector's components.
---@param param kiln.ParamState
---@return kiln.Scale
local function vector_scale(param)
   local largest, has_negative = 0.0, false
   for _, component in ipairs(param.default) do
      largest, has_negative =
         math.max(largest, math.abs(component) + 0.0), has_negative or component < 0
   end
   return slider.scale(param, has_negative and -largest or largest)
end

---@param row kiln.ControlRow
---@param changes table<integer, number>
local function set_components(row, changes)
   local vector = {}
   for i, component in ipairs(row.value) do
      vector[i] = changes[i] or component
   end
   row.model:set(row.param, vector)
end

local PAD_SIZE = 64

---A square in which both components of a 2D vector are dragged at once. Down is positive, as in
---the picture.
---@param row kiln.ControlRow
---@param scale kiln.Scale
---@param x number
---@param y number
local function draw_pad(row, scale, x, y)
   local ui, travel = row.ui, PAD_SIZE - 12
   local is_hot, is_held = ui:interact(row.id .. " pad", x, y, PAD_SIZE, PAD_SIZE)
   if is_held then
      local across, down =
         panels.clamp((ui.x - x - 6) / travel, 0, 1), panels.clamp((ui.y - y - 6) / travel, 0, 1)
      set_components(row, { slider.value(scale, across), slider.value(scale, down) })
   end
   ui:box(x, y, PAD_SIZE, PAD_SIZE, theme.well, is_hot and theme.faint or theme.border)
   ui.painter.rect(x + PAD_SIZE / 2, y + 1, 1, PAD_SIZE - 2, theme.border)
   ui.painter.rect(x + 1, y + PAD_SIZE / 2, PAD_SIZE - 2, 1, theme.border)
   local left, top =
      slider.position(scale, row.value[1]) * travel, slider.position(scale, row.value[2]) * travel
   ui.painter.rect(x + left + 2, y + top + 2, 8, 8, theme.accent, 4)
end

---Each draws its kind of parameter and returns where it ends.
---@type table<string, fun(row: kiln.ControlRow, x: number, y: number, w: number): number>
local KINDS = {}

function KINDS.number(row, x, y, w)
   draw_name(row, x, y, w - FIELD_WIDTH)
   draw_number_field(row, x + w - FIELD_WIDTH + 6, y, FIELD_WIDTH)
   local scale = slider.scale(row.param, row.param.default)
   local moved = slider.draw(row.ui, row.id, x, y + ROW, w, slider.position(scale, row.value))
   if moved then
      row.model:set(row.param, slider.value(scale, moved))
   end
   return y + ROW + slider.HEIGHT
end

function KINDS.vector(row, x, y, w)
   draw_name(row, x, y, w)
   local scale, top = vector_scale(row.param), y + ROW
   if #row.value == 2 then
      draw_pad(row, scale, x, top)
      x, w, top = x + PAD_SIZE + GAP, w - PAD_SIZE - GAP, top + PAD_SIZE / 2 - ROW
   end
   local field_width = 58
   for i, component in ipairs(row.value) do
      row.ui:label(
         "small",
         #row.value <= 4 and ("xyzw"):sub(i, i) or ("%x"):format(i - 1),
         x,
         top,
         12,
         ROW,
         theme.dim
      )
      local position = slider.position(scale, component)
      local moved =
         slider.draw(row.ui, row.id .. " " .. i, x + 14, top + 4, w - field_width - 10, position)
      if moved then
         set_components(row, { [i] = slider.value(scale, moved) })
      end
      draw_number_field(row, x + w - field_width + 6, top, field_width, i)
      top = top + ROW
   end
   return #row.value == 2 and y + ROW + PAD_SIZE or top
end

function KINDS.color(row, x, y, w)
   local ui, state = row.ui, row.ui:state(row.id)
   draw_name(row, x, y, w - FIELD_WIDTH - 36)
   local hex = color_picker.hex(row.value)
   local entered = text_field.draw(
      ui,
      row.id .. " hex",
      x + w - FIELD_WIDTH - 36,
      y + 1,
      FIELD_WIDTH,
      ROW - 2,
      hex,
      { is_flat = true }
   )
   if entered then
      row.model:enter(row.param, entered:gsub("^%x+$", "#%0"), nil)
   end
   local is_hot, _, was_clicked = ui:interact(row.id, x + w - 32, y + 2, 32, ROW - 4)
   ui:box(
      x + w - 32,
      y + 2,
      32,
      ROW - 4,
      color_picker.pack(row.value),
      is_hot and theme.text or theme.faint
   )
   state.is_open = was_clicked ~= (state.is_open or false)
   if not state.is_open then
      return y + ROW
   end
   local changed, bottom = color_picker.draw(ui, row.id .. " picker", x, y + ROW + 4, w, row.value)
   if changed then
      row.model:set(row.param, changed)
   end
   return bottom
end

function KINDS.toggle(row, x, y, w)
   draw_name(row, x, y, w - 36)
   local changed = widgets.toggle(row.ui, row.id, x, y, w, row.value)
   if changed ~= nil then
      row.model:set(row.param, changed)
   end
   return y + ROW
end

function KINDS.button(row, x, y, w)
   if widgets.button(row.ui, row.id, x, y + 2, w, ROW, { text = row.param.name }) then
      row.model:set(row.param, true)
   end
   return y + ROW + 2
end

function KINDS.choice(row, x, y, w)
   draw_name(row, x, y, w)
   local chosen = widgets.choice(row.ui, row.id, x, y + ROW, w, row.param.choices, row.value)
   if chosen then
      row.model:set(row.param, chosen)
   end
   return y + 2 * ROW
end

function KINDS.text(row, x, y, w)
   local ui, param = row.ui, row.param
   draw_name(row, x, y, w)
   local shown = param.file and row.value:match "[^/]+$" or row.value -- Folders would hide it.
   local style = { exact = row.value, placeholder = param.file and "Drop a file here" or nil }
   local entered =
      text_field.draw(ui, row.id, x, y + ROW, param.file and w - ROW - 4 or w, ROW, shown, style)
   if entered then
      row.model:enter(param, entered)
   end
   if param.file then
      local browse = { icon = "folder", tip = "Choose a file, or drop one on this control" }
      if widgets.button(ui, row.id .. " browse", x + w - ROW, y + ROW, ROW, ROW, browse) then
         ui.overlay = row.model:file_chooser(param)
      end
      if ui.dropped and ui:is_over(x, y, w, 2 * ROW + GAP) and not paths.is_sketch(ui.dropped) then
         row.model:set(param, ui.dropped)
         ui.dropped = nil
      end
   end
   return y + 2 * ROW
end

---@param ui kiln.Ui
---@param model kiln.Controls
---@param x number
---@param y number
---@param w number
---@return number bottom
function controls.draw(ui, model, x, y, w)
   local params = model:list()
   if #params == 0 then
      return panels.hint(
         ui,
         "kiln.param in a script, or a number among a bare kernel's parameters, becomes a control here.",
         x,
         y,
         w
      )
   end
   local heights = ui:state "control heights"
   for _, param in ipairs(params) do
      local known = heights[param.name]
      -- Rows that are not visible are skipped, unless one may have the pointer or the keyboard.
      if not known or ui:shows(y, known) or ui.active or ui.focus then
         -- Names cannot contain "=", so the ids of different controls never collide.
         local id = param.kind .. "=" .. param.name .. "="
         local row = { ui = ui, model = model, param = param, id = id, value = model:value(param) }
         heights[param.name] = KINDS[param.kind](row, x, y, w) - y + GAP
      end
      y = y + heights[param.name]
   end
   return y
end

return controls
