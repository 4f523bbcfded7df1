-- Scenes: the views that kiln.points, lines, mesh and volume add layers to. Each frame draws its
-- layers anew; those from the script's top level stay until it is loaded again.
local Interop = require "kiln.sketch.interop"
local cameras = require "kiln.sketch.camera"
local errors = require "kiln.util.errors"
local layers = require "kiln.features.scene.layers"
local native = require "kiln.native"
local pack = require "kiln.features.scene.pack"
local shaders = require "kiln.features.scene.shaders"

local scenes = {}

local MAX_LAYERS = 256

---The layers that one load or one frame drew.
---@class kiln.Batch
---@field layers kiln.Layer[]
---@field slots kiln.LayerSlot[]
---@field generation integer?  Of the script that drew them.

---The front and back pages of a scene's view share this state.
---@class kiln.SceneState
---@field views kiln.Views
---@field front table<"load"|"frame", kiln.Batch>
---@field back table<"load"|"frame", kiln.Batch>
---@field phase "load"|"frame"  Which batch is being drawn.
---@field time number
---@field version integer

---@return kiln.Batch
local function new_batch()
   return { layers = {}, slots = {} }
end

---@param batch kiln.Batch
---@param kept integer  How many slots stay.
local function trim(batch, kept)
   for i = #batch.slots, kept + 1, -1 do
      pack.release(table.remove(batch.slots))
      batch.layers[i] = nil
   end
end

---@param scene kiln.SceneState
---@return kiln.Layer[] # The layers on display. An empty layer has no slot.
function scenes.layers(scene)
   local all = { table.unpack(scene.front.load.layers) }
   return table.move(scene.front.frame.layers, 1, #scene.front.frame.layers, #all + 1, all)
end

---@param layer kiln.Layer
---@return { least: number[], greatest: number[], radius: number }?
local function measure(layer)
   local box = layer.options.box
   if box then
      return { least = box[1], greatest = box[2], radius = cameras.distance(box[1], box[2]) / 2 }
   end
   local found = { native.scene.measure(layer.slot.vertices.surface, layer.vertex_count) }
   if found[1] and found[1] >= 0 then
      local options = layer.options
      local has_one_radius = options.radius and not layer.call.size.lanes
      return {
         radius = found[1] + (has_one_radius and options.radius * options.scale or 0),
         least = { table.unpack(found, 2, 4) },
         greatest = { table.unpack(found, 5, 7) },
      }
   end
end

---Returns the bounding sphere of all scenes on display. It reads only OpenGL's data, because the
---device may be busy.
---@param views kiln.Views
---@return kiln.SceneBounds?
function scenes.bounds(views)
   local parts, center, radius, depth = {}, {}, 0, 0
   for _, view in ipairs(views.list) do
      local scene = view.kind == scenes.KIND and (view.front or view.back)
      for _, layer in ipairs(scene and scenes.layers(scene.scene) or {}) do
         parts[#parts + 1] = layer.slot and measure(layer) or nil
      end
   end
   for axis = 1, 3 do
      local least, greatest = math.huge, -math.huge
      for _, part in ipairs(parts) do
         least, greatest =
            math.min(least, part.least[axis]), math.max(greatest, part.greatest[axis])
      end
      center[axis], depth = (least + greatest) / 2, greatest - least
   end
   for _, part in ipairs(parts) do
      local middle = {}
      for axis = 1, 3 do
         middle[axis] = (part.least[axis] + part.greatest[axis]) / 2
      end
      radius = math.max(radius, cameras.distance(middle, center) + part.radius)
   end
   return parts[1] and { center = center, radius = radius, is_flat = depth == 0 } or nil
end

---@param views kiln.Views
---@param is_final boolean
local function place_camera(views, is_final)
   local bounds = not views.camera.is_placed and scenes.bounds(views)
   if bounds then
      cameras.start(views.camera, bounds)
      views.camera.is_placed = is_final and bounds.radius > 0 -- Points may start coincident.
   end
end

---@type kiln.ViewKind
scenes.KIND = {
   name = "scene",
   display = "kiln.features.scene.view",
   publish = function(page)
      local scene = page.scene ---@type kiln.SceneState
      local phase, batch = scene.phase, scene.back[scene.phase]
      for _, layer in ipairs(batch.layers) do
         if layer.slot then
            pack.publish(layer)
         end
      end
      trim(batch, #batch.layers)
      scene.front[phase], scene.back[phase] = batch, scene.front[phase]
      if phase == "load" then
         trim(scene.back.load, 0)
         place_camera(scene.views, false) -- The first frame may add layers.
      end
      scene.time, scene.version = scene.views.time, scene.version + 1
   end,
   settle = function(page)
      local scene, is_changed = page.scene, false
      for _, batch in pairs(scene.front) do
         if batch.generation ~= scene.views.generation and batch.layers[1] then
            trim(batch, 0)
            scene.version, is_changed = scene.version + 1, true
         end
      end
      place_camera(scene.views, true)
      return is_changed
   end,
   release = function(page)
      for _, batches in ipairs { page.scene.front, page.scene.back } do
         trim(batches.load, 0)
         trim(batches.frame, 0)
      end
   end,
}

---@param views kiln.Views
---@param layer kiln.Layer
---@return kiln.Batch
local function open_batch(views, layer)
   local page, is_first, view = views:page(layer.who, scenes.KIND, layer.options.name)
   page.scene = page.scene
      or view.front and view.front.scene
      or {
         views = views,
         front = { load = new_batch(), frame = new_batch() },
         back = { load = new_batch(), frame = new_batch() },
         version = 0,
      }
   local scene = page.scene
   scene.phase = views.is_loading and "load" or "frame"
   local batch = scene.back[scene.phase]
   if is_first then
      batch.layers, batch.generation = {}, views.generation
   elseif #batch.layers >= MAX_LAYERS then
      local message =
         "%s: a scene takes at most %d calls at a time; to animate, draw inside kiln.frame"
      errors.raise(message, layer.who, MAX_LAYERS)
   end
   return batch
end

---@param views kiln.Views
---@param shape "points"|"lines"|"mesh"|"volume"
---@param memory any
---@param options any
function scenes.add(views, shape, memory, options)
   local layer = layers.describe(shape, memory, options)
   local is_empty = layer.primitive_count == 0
      or layer.vertex_count == 0 and not layer.input.indices
   if shape ~= "volume" then
      layer.program = shaders.use(views, layer.who, layer.shape, layer.options)
   end
   if not views.make_canvas then
      return
   end
   Interop.current(layer.who)
   if layer.vertex_count == 0 and not is_empty then
      errors.raise("%s: there are indices, but no positions for them to refer to", layer.who)
   end
   local batch = open_batch(views, layer)
   local index = #batch.layers + 1
   batch.slots[index] = batch.slots[index] or {}
   if not is_empty then
      pack.layer(layer, batch.slots[index])
   end
   local positions = layer.input.positions
   if views.on_show and positions then
      views.on_show(
         views:named(layer.who, scenes.KIND, layer.options.name or ""),
         positions.memory,
         index,
         positions.count
      )
   end
   batch.layers[index], layer.input = layer, nil
end

return scenes
