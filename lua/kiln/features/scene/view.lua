-- Draws a scene in the window and for screenshots.
local Renderer = require "kiln.features.scene.render"
local cameras = require "kiln.sketch.camera"
local native = require "kiln.native"
local orbit = require "kiln.ui.orbit"
local scenes = require "kiln.features.scene"
local theme = require "kiln.ui.theme"

local scene_view =
   { hint = "Drag to turn, right-drag to pan, wheel to zoom. Ctrl+0 fits.", has_camera = true }

---For screenshots and --out.
---@type table<kiln.View, kiln.SceneRenderer>
local still_renderers = setmetatable({}, { __mode = "k" })

---@param ui kiln.Ui
---@param picture kiln.Picture|{ renderer: kiln.SceneRenderer? }
---@param area number[]
local function paint(ui, picture, area)
   local x, y, w, h = table.unpack(area)
   local scale = ui.painter.scale
   -- Round as the painter does, so that the picture is not resampled.
   local width = math.floor((x + w) * scale + 0.5) - math.floor(x * scale + 0.5)
   local height = math.floor((y + h) * scale + 0.5) - math.floor(y * scale + 0.5)
   picture.renderer = picture.renderer or Renderer.new(true)
   local is_drawn, target =
      pcall(Renderer.draw, picture.renderer, picture.view.front.scene, width, height, scale)
   if is_drawn then
      ui.painter.picture(target, x, y, w, h, false)
   else
      ui:label("body", tostring(target), x, y, w, h, theme.error, 0.5)
   end
end

---The buttons and the wheel move the camera, unless the sketch reads them; with Ctrl they always do.
function scene_view.draw(ui, picture, area, handled_inputs)
   local x, y, w, h = table.unpack(area)
   local is_hot, is_held, is_clicked = ui:interact(picture, x, y, w, h, true)
   picture.is_dragged = is_held
      and not ui.pressed
      and (picture.is_dragged or ui.dx ~= 0 or ui.dy ~= 0)
   local wheel_steps, zooms = ui:take_scroll(x, y, w, h), ui.down.ctrl or not handled_inputs.scroll
   local is_dragging = is_held and (ui.down.ctrl or not handled_inputs[ui.active_button])
   local gesture = orbit.gesture(ui, area, is_dragging, zooms and wheel_steps or 0)
   if gesture then
      cameras.apply_gesture(picture.view.front.scene.views.camera, gesture)
   end
   if #ui.events == 0 then -- Otherwise another UI pass follows before the buffers are swapped.
      paint(ui, picture, area)
   end
   return is_hot
         and {
            picture = picture,
            x = (ui.x - x) * ui.painter.scale,
            y = (ui.y - y) * ui.painter.scale,
            is_held = is_held and not is_dragging,
            is_clicked = is_clicked and not picture.is_dragged,
            scroll = zooms and 0 or wheel_steps,
         }
      or nil
end

---@param picture kiln.Picture|{ renderer: kiln.SceneRenderer? }
function scene_view.pick(picture, x, y)
   local scene, renderer = picture.view.front.scene, picture.renderer
   local layers = scene.front.frame.layers[1] and scene.front.frame.layers
      or scene.front.load.layers
   local found, vertex, best = nil, nil, math.huge
   for number, layer in ipairs(renderer and renderer.uniforms and layers or {}) do
      if renderer and layer.slot and layer.shape ~= "volume" then
         local camera = renderer.uniforms
         local index, score = native.scene.pick(layer.slot.vertices.surface, layer.vertex_count, {
            view = camera.view,
            scale = {
               camera.projection[1] * renderer.width / 2,
               camera.projection[6] * renderer.height / 2,
            },
            pointer = { x - renderer.width / 2, renderer.height / 2 - y },
         })
         if index and score < best then
            found, vertex, best = number, index, score
         end
      end
   end
   return found, vertex
end

function scene_view.decorate(ui, picture, area)
   orbit.draw_axes(ui, cameras.pose(picture.view.front.scene.views.camera), area)
end

function scene_view.pixels(view, width, height)
   still_renderers[view] = still_renderers[view] or Renderer.new(false)
   local target = still_renderers[view]:draw(view.front.scene, width, height, 1)
   return assert(native.target.read(target))
end

function scene_view.fit(picture)
   local views = picture.view.front.scene.views
   local bounds = scenes.bounds(views)
   if bounds then
      cameras.fit(views.camera, bounds)
   end
end

return scene_view
