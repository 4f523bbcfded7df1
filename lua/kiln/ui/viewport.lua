-- A picture that can be zoomed down to single pixels and panned.
local orbit = require "kiln.ui.orbit"
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"

local viewport = {}

---@class kiln.Picture
---@field name string
---@field surface any  For the painter.
---@field width integer
---@field height integer
---@field zoom number?  Screen pixels for each picture pixel; nil to fit the area.
---@field center_x number?  The picture coordinates at the centre of the area.
---@field center_y number?
---@field display kiln.ViewDisplay?  For a scene or a plot, which has no surface, size or zoom.
---@field view kiln.View?  For that display.
---@field is_dragged boolean?  The pointer has moved since the press.

---@class kiln.Pointing
---@field picture kiln.Picture
---@field x number  In the picture's pixels; may be outside it.
---@field y number
---@field is_held boolean  A press that began here, and that is not panning.
---@field is_clicked boolean?  The left button was released without a drag.
---@field gesture kiln.OrbitGesture?  For the camera, if the sketch reads that.
---@field scroll number  Wheel steps that did not zoom.

local MAX_ZOOM, ZOOM_STEP, GRID_ZOOM = 256, 1.25, 16
local FINE_SIDE = 256 -- A fitted picture this large is filtered; a smaller one shows cells.

---@param ui kiln.Ui
---@param picture kiln.Picture
---@param area number[]
---@return number left
---@return number top
---@return number size  Of one pixel, in units.
local function place(ui, picture, area)
   local x, y, w, h = table.unpack(area)
   local size = picture.zoom and picture.zoom / ui.painter.scale
      or math.min(w / picture.width, h / picture.height)
   local center_x = picture.zoom and picture.center_x or picture.width / 2
   local center_y = picture.zoom and picture.center_y or picture.height / 2
   return x + w / 2 - center_x * size, y + h / 2 - center_y * size, size
end

---Nearest-neighbour sampling shows exact data, but at a fractional zoom below 3x it looks uneven.
---@param picture kiln.Picture
---@param zoom number
---@return boolean
local function is_smooth(picture, zoom)
   if not picture.zoom and math.min(picture.width, picture.height) >= FINE_SIDE then
      return math.abs(zoom - 1) > 0.001
   end
   return zoom < 3 and math.abs(zoom - math.floor(zoom + 0.5)) > 0.001
end

---Zooms about the pointer, and pans by its movement.
---@param ui kiln.Ui
---@param picture kiln.Picture
---@param area number[]
---@param wheel_steps number
---@param is_panning boolean
local function navigate(ui, picture, area, wheel_steps, is_panning)
   local x, y, w, h = table.unpack(area)
   local left, top, size = place(ui, picture, area)
   local fitted = math.min(w / picture.width, h / picture.height)
   local new_size = panels.clamp(
      size * ZOOM_STEP ^ wheel_steps,
      math.min(fitted, size),
      math.max(fitted, MAX_ZOOM / ui.painter.scale)
   )
   if wheel_steps < 0 and new_size <= fitted * 1.001 or not picture.zoom and wheel_steps <= 0 then
      picture.zoom = nil
      return
   end
   local moved_x, moved_y = is_panning and ui.dx or 0, is_panning and ui.dy or 0
   local center_x = (ui.x - moved_x - left) / size + (x + w / 2 - ui.x) / new_size
   local center_y = (ui.y - moved_y - top) / size + (y + h / 2 - ui.y) / new_size
   picture.center_x, picture.center_y =
      panels.clamp(center_x, 0, picture.width), panels.clamp(center_y, 0, picture.height)
   picture.zoom = new_size * ui.painter.scale
end

---@param ui kiln.Ui
---@param picture kiln.Picture
---@param area number[]
local function draw_grid(ui, picture, area)
   local x, y, w, h = table.unpack(area)
   local left, top, size = place(ui, picture, area)
   local hair, color = 1 / ui.painter.scale, 0x00000038
   local from_x, from_y = math.max(x, left), math.max(y, top)
   local width = math.min(x + w, left + picture.width * size) - from_x
   local height = math.min(y + h, top + picture.height * size) - from_y
   for column = math.max(1, math.ceil((x - left) / size)), math.min(picture.width - 1, (x + w - left) // size) do
      ui.painter.rect(left + column * size, from_y, hair, height, color)
   end
   for row = math.max(1, math.ceil((y - top) / size)), math.min(picture.height - 1, (y + h - top) // size) do
      ui.painter.rect(from_x, top + row * size, width, hair, color)
   end
end

---The wheel zooms and the left button pans, unless `handled_inputs` says that the sketch reads them;
---with Ctrl, and for the middle button, they always do. If the sketch reads the camera, they move
---that unless Ctrl is held.
---@param ui kiln.Ui
---@param picture kiln.Picture
---@param area number[]  x, y, w, h
---@param handled_inputs table<string, boolean>
---@return kiln.Pointing?
function viewport.draw(ui, picture, area, handled_inputs)
   local x, y, w, h = table.unpack(area)
   if w < 1 or h < 1 then
      return nil
   end
   local is_hot, is_held, is_clicked = ui:interact(picture, x, y, w, h, true)
   picture.is_dragged = is_held
      and not ui.pressed
      and (picture.is_dragged or ui.dx ~= 0 or ui.dy ~= 0)
   local wheel_steps = ui:take_scroll(x, y, w, h)
   local orbits = handled_inputs.camera and not ui.down.ctrl
   local is_orbiting = orbits and is_held and not handled_inputs[ui.active_button]
   local is_panning = is_held
      and not orbits
      and (ui.down.ctrl or not handled_inputs[ui.active_button])
      and ui.active_button ~= "right"
   local zooms = ui.down.ctrl or not handled_inputs.scroll
   if zooms and not orbits and wheel_steps ~= 0 or is_panning and not ui.pressed then
      navigate(ui, picture, area, zooms and wheel_steps or 0, is_panning)
   end

   local left, top, size = place(ui, picture, area)
   local zoom = size * ui.painter.scale
   ui:push_clip(x, y, w, h)
   ui.painter.picture(
      picture.surface,
      left,
      top,
      picture.width * size,
      picture.height * size,
      is_smooth(picture, zoom)
   )
   if picture.zoom and zoom >= GRID_ZOOM then
      draw_grid(ui, picture, area)
   end
   ui:pop_clip()
   return is_hot
         and {
            picture = picture,
            x = (ui.x - left) / size,
            y = (ui.y - top) / size,
            gesture = orbits and orbit.gesture(ui, area, is_orbiting, zooms and wheel_steps or 0)
               or nil,
            is_held = is_held
               and not is_orbiting
               and not (is_panning and (picture.zoom or ui.down.ctrl)),
            is_clicked = is_clicked and not picture.is_dragged,
            scroll = zooms and 0 or wheel_steps,
         }
      or nil
end

---Outlines a pixel in black and white, so that it is visible on any picture.
---@param ui kiln.Ui
---@param picture kiln.Picture
---@param area number[]
---@param pixel integer[]
function viewport.mark(ui, picture, area, pixel)
   if not pixel[2] or pixel[1] >= picture.width or pixel[2] >= picture.height then
      return
   end
   local left, top, size = place(ui, picture, area)
   ui:push_clip(table.unpack(area))
   for ring, color in ipairs { 0x000000FF, 0xFFFFFFFF, 0x000000FF } do
      local side = math.max(size, 7) + 2 * ring
      local x, y =
         left + (pixel[1] + 0.5) * size - side / 2, top + (pixel[2] + 0.5) * size - side / 2
      for _, far in ipairs { 0, side - 1 } do
         ui.painter.rect(x, y + far, side, 1, color)
         ui.painter.rect(x + far, y, 1, side, color)
      end
   end
   ui:pop_clip()
end

---Chooses the grid that gives `count` pictures of one aspect ratio the largest size.
---@param count integer
---@param aspect number
---@param w number
---@param h number
---@return integer columns
---@return integer rows
function viewport.grid(count, aspect, w, h)
   local best, best_size = 1, 0
   for columns = 1, count do
      local size = math.min(w / columns / aspect, h / math.ceil(count / columns))
      if size >= best_size then
         best, best_size = columns, size
      end
   end
   return best, math.ceil(count / best)
end

---A small dark label over a picture.
---@param ui kiln.Ui
---@param font string
---@param text string
---@param x number
---@param y number
---@param limit number  Of its width.
---@param color integer?
function viewport.badge(ui, font, text, x, y, limit, color)
   local w = math.min(ui.painter.measure(font, text) + 16, limit)
   ui.painter.rect(x, y, w, 22, theme.badge, theme.radius)
   ui:label(font, text, x + 8, y, w - 16, 22, color or theme.text)
end

return viewport
