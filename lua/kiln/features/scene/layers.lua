-- Turns the arguments of kiln.points, lines, mesh and volume into a layer, without any device work.
local check = require "kiln.util.check"
local colormaps = require "kiln.sketch.colormaps"
local errors = require "kiln.util.errors"
local param_kinds = require "kiln.sketch.param_kinds"
local present = require "kiln.sketch.present"
local sources = require "kiln.features.scene.sources"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"
local volume_options = require "kiln.features.scene.volume_options"

local layers = {}

---The sources in the script's memory. A layer drops these references once it is packed.
---@class kiln.LayerInput
---@field context kiln.Context
---@field positions kiln.ValueSource?
---@field colors kiln.ValueSource?
---@field sizes kiln.ValueSource?
---@field normals kiln.ValueSource?
---@field uv kiln.ValueSource?
---@field indices kiln.ValueSource?
---@field colormap string?  If the colours go through one.
---@field range number[]?
---@field topology "list"|"indexed"|"strips"|"grid"|nil
---@field grid integer[]
---@field height number
---@field texture kiln.Memory?
---@field texture_mapping kiln.ColorMapping?
---@field has_normals boolean?
---@field has_uv boolean?

---@class kiln.Layer
---@field who string
---@field shape "points"|"lines"|"mesh"|"volume"
---@field options table  With numbers checked and defaults filled in.
---@field input kiln.LayerInput?
---@field vertex_count integer
---@field primitive_count integer
---@field color number[]  For all vertices, unless each has its own.
---@field background number[]?
---@field cells integer[]?  Of a volume.
---@field call kiln.DrawCall?  This and the fields below are set by packing.
---@field slot kiln.LayerSlot?
---@field program kiln.ShaderUse?

local MAX_VERTICES = 1 << 28 -- OpenGL's index count is a signed 32-bit integer.
local VALUES = "buffer|image|string|table"
local BLENDS = { solid = true, alpha = true, add = true }
local EDGES = { wrap = true, clamp = true, mirror = true, zero = true }
local DEFAULT_COLORS =
   { points = { 1, 1, 1, 1 }, lines = { 1, 1, 1, 1 }, mesh = { 0.8, 0.8, 0.8, 1 } }

local COMMON = { name = "string", background = "string|table", colormap = "string" }
COMMON.range, COMMON.field = "table|string", "string"
local GEOMETRY = { count = "number", color = VALUES, opacity = "number", blend = "string" }
GEOMETRY.vertex, GEOMETRY.fragment, GEOMETRY.uniforms = "string", "string", "table"

local OPTIONS = {
   points = {
      size = "number|" .. VALUES,
      radius = "number|" .. VALUES,
      scale = "number",
      soft = "boolean",
      lit = "boolean",
   },
   lines = { indices = "buffer", strip = "boolean", width = "number" },
   mesh = {
      indices = "buffer",
      normals = VALUES,
      uv = VALUES,
      texture = "buffer|image",
      edge = "string",
      height = "number",
      lit = "boolean",
      wireframe = "boolean",
   },
   volume = {
      mode = "string",
      slices = "table",
      density = "number",
      box = "table",
      outline = "boolean",
   },
}
for shape, own in pairs(OPTIONS) do
   for name, kinds in pairs(present.merge(COMMON, shape ~= "volume" and GEOMETRY or {})) do
      own[name] = kinds
   end
end

---@param layer kiln.Layer
---@param name string
---@param default number
---@param least number
---@param greatest number?
local function check_number(layer, name, default, least, greatest)
   local value = layer.options[name] or default
   if not (value >= least and value <= (greatest or 1e30)) then
      local expected = greatest and ("from %g to %g"):format(least, greatest)
         or least == 0 and "a finite number from 0 up"
         or "a finite number"
      check.refuse(layer.who, ("option '%s'"):format(name), expected, value)
   end
   layer.options[name] = value
end

---@param who string
---@param name string
---@param value any
---@return number[]
local function check_color(who, name, value)
   local lanes = type(value) == "table" and #value == 3 and { 0, 0, 0 } or { 0, 0, 0, 0 }
   local color = param_kinds.accept({ name = name, kind = "color", default = lanes }, value)
   if not color then
      check.refuse(who, ("option '%s'"):format(name), '"#rrggbb", or three or four numbers', value)
   end
   color[4] = color[4] or 1
   return color
end

---Scalars go through a colormap. So does the length of a vector, if a colormap or range is given.
---@param layer kiln.Layer
---@param colors kiln.ValueSource
local function take_colors(layer, colors)
   local input, options = assert(layer.input), layer.options
   input.colors = colors
   if colors.lanes <= 2 or options.colormap or options.range then
      input.colormap = options.colormap or "viridis"
      input.range = present.check_range(layer.who, options.range or "auto")
   end
end

---@param layer kiln.Layer
---@param name string
---@param least_lanes integer
---@param most_lanes integer
---@return kiln.ValueSource?
local function attribute(layer, name, least_lanes, most_lanes)
   local value, positions = layer.options[name], assert(layer.input.positions)
   if value == nil or type(value) == "number" then
      return nil
   end
   local source = sources.option(layer.who, name, value, positions, layer.vertex_count)
   if source.lanes < least_lanes or source.lanes > most_lanes then
      local needed = text.count(least_lanes, "number")
      errors.raise(
         "%s: option '%s' needs %s for each vertex, but got %s",
         layer.who,
         name,
         needed,
         source.label
      )
   end
   return source
end

---@param layer kiln.Layer
---@param available integer
---@param noun string
---@return integer
local function count_of(layer, available, noun)
   local count = check.whole(layer.who, "option 'count'", layer.options.count or available, 0)
   if count > available then
      errors.raise(
         "%s: option 'count' is %d, but there are only %d %s",
         layer.who,
         count,
         available,
         noun
      )
   elseif count > MAX_VERTICES then
      errors.raise(
         "%s: at most %d %s can be drawn; lower option 'count'",
         layer.who,
         MAX_VERTICES,
         noun
      )
   end
   return count
end

---@param layer kiln.Layer
---@param count integer
---@param corners integer
---@param noun string
local function group(layer, count, corners, noun)
   if count % corners ~= 0 then
      local remedy = noun == "indices" and "give complete primitives"
         or corners == 2 and "for one line through them all, add strip = true"
         or "for a grid, give the buffer a width and a height"
      local made = corners == 2 and "lines of 2" or "triangles of 3"
      errors.raise("%s: %d %s do not make %s each; %s", layer.who, count, noun, made, remedy)
   end
   layer.primitive_count = count // corners
end

---@param layer kiln.Layer
---@param corners integer
local function connect_by_indices(layer, corners)
   local input, who = assert(layer.input), layer.who
   local indices = sources.of(who, "option 'indices'", layer.options.indices)
   if types.is_real(indices.scalar) then
      errors.raise("%s: option 'indices' must hold integers, but got %s", who, indices.label)
   elseif indices.memory.context ~= input.context then
      errors.raise("%s: option 'indices' belongs to another context than the positions", who)
   elseif indices.lanes > 1 and indices.lanes ~= corners then
      local message = "%s: option 'indices' must hold single integers or %d each, but got %s"
      errors.raise(message, who, corners, indices.label)
   elseif input.positions.count > MAX_VERTICES then
      errors.raise("%s: at most %d positions can be drawn", who, MAX_VERTICES)
   end
   input.indices, input.topology, layer.vertex_count = indices, "indexed", input.positions.count
   group(layer, count_of(layer, indices.count * indices.lanes, "indices"), corners, "indices")
end

---For each shape: checks its own options, and sets its topology.
---@type table<string, fun(layer: kiln.Layer, input: kiln.LayerInput, options: table)>
local SHAPES = {}

function SHAPES.points(layer, input, options)
   layer.vertex_count = count_of(layer, input.positions.count, "positions")
   layer.primitive_count = layer.vertex_count
   if options.size and options.radius then
      errors.raise(
         "%s: give a size in pixels or a radius in the scene's units, not both",
         layer.who
      )
   end
   local name = options.radius and "radius" or "size"
   input.sizes = attribute(layer, name, 1, 1)
   options[name] = input.sizes and 1 or options[name]
   check_number(layer, name, 3, 0)
   check_number(layer, "scale", 1, 0)
   if options.soft == nil then
      options.soft = options.blend ~= "solid"
   end
   if options.lit == nil then
      options.lit = options.radius ~= nil and not options.soft
   end
end

function SHAPES.lines(layer, input, options)
   check_number(layer, "width", 1, 0.1, 64)
   if options.indices and options.strip then
      errors.raise(
         "%s: indices come in pairs, one for each line; leave out option 'strip'",
         layer.who
      )
   elseif options.indices then
      return connect_by_indices(layer, 2)
   end
   local positions = assert(input.positions)
   local count = count_of(layer, positions.count, "positions")
   layer.vertex_count, input.topology = count, options.strip and "strips" or "list"
   if options.strip then
      local length = positions.count == #positions.memory and positions.memory.width or count
      input.grid = { math.max(length, 1), 1 }
      layer.primitive_count = count - (count + input.grid[1] - 1) // input.grid[1]
   else
      group(layer, count, 2, "positions")
   end
end

---@param layer kiln.Layer
---@param input kiln.LayerInput
local function connect_grid(layer, input)
   local width = math.max(input.positions.memory.width, 1)
   local rows = count_of(layer, input.positions.count, "positions") // width
   input.topology, layer.vertex_count = "grid", rows * width
   layer.primitive_count = 2 * (width - 1) * math.max(rows - 1, 0)
end

function SHAPES.mesh(layer, input, options)
   local positions, who = assert(input.positions), layer.who
   local is_grid = #positions.memory.shape == 2 and positions.count == #positions.memory
   check_number(layer, "height", 1, -1e30)
   input.height = options.height * positions.unit
   input.grid = is_grid and { math.max(positions.memory.width, 1), positions.memory.height }
      or input.grid
   if options.indices then
      connect_by_indices(layer, 3)
   elseif is_grid then
      connect_grid(layer, input)
   else
      input.topology, layer.vertex_count = "list", count_of(layer, positions.count, "positions")
      group(layer, layer.vertex_count, 3, "positions")
   end
   if options.lit == nil then
      options.lit = not options.wireframe
   end
   input.normals, input.uv = attribute(layer, "normals", 3, 4), attribute(layer, "uv", 2, 4)
   local has_shader = options.vertex or options.fragment
   input.has_normals = options.lit or has_shader
   input.has_uv = (options.texture or has_shader) and (input.uv ~= nil or is_grid)
   -- A grid's implicit coordinates end at the texture's edge, where wrapping would blend in the far
   -- side.
   options.edge = options.edge or (input.uv or has_shader) and "wrap" or "clamp"
   check.choice(who, "edge", options.edge, EDGES)
   if options.texture then
      if not input.has_uv then
         errors.raise("%s: a texture needs option 'uv', unless the mesh is a grid", who)
      end
      local is_mapped = not sources.is_named(options.color)
      local style = is_mapped and { colormap = options.colormap, range = options.range } or {}
      input.texture, input.texture_mapping =
         options.texture, present.color_mapping(options.texture, style, who)
      layer.color, options.is_textured = { 1, 1, 1, 1 }, true
   elseif positions.lanes == 1 and not options.color then
      take_colors(layer, positions)
   end
end

---@param layer kiln.Layer
---@param memory any
local function describe_geometry(layer, memory)
   local who, options = layer.who, layer.options
   local positions = sources.positions(who, memory, options.field)
   local is_height = layer.shape == "mesh" and not options.indices and #memory.shape == 2
   positions = is_height and positions or sources.by_rows(positions)
   if positions.lanes == 1 and not is_height then
      errors.raise(
         "%s: a position needs two to four numbers, but got %s; use float4, or for packed triples "
            .. ':as("float", 3, count)',
         who,
         positions.label
      )
   end
   layer.input = { context = memory.context, positions = positions, grid = { 1, 1 }, height = 1 }
   -- A word such as "red" cannot name a vector component, so it was meant as a colour.
   local is_color_word = type(options.color) == "string"
      and not memory.type.fields
      and options.color:find "^%a%a+$"
   local color = options.color
      and (is_color_word or not sources.is_named(options.color))
      and check_color(who, "color", options.color)
   check_number(layer, "opacity", 1, 0)
   options.blend = options.blend
      or (options.opacity < 1 or color and color[4] < 1) and "alpha"
      or "solid"
   check.choice(who, "blend", options.blend, BLENDS)
   layer.color = DEFAULT_COLORS[layer.shape]
   SHAPES[layer.shape](layer, layer.input, options)
   layer.color = color or layer.color
   if options.color and not color then
      take_colors(layer, assert(attribute(layer, "color", 1, 4)))
   end
end

---@param layer kiln.Layer
---@param memory any
local function describe_volume(layer, memory)
   local who, options = layer.who, layer.options
   check.kind(who, "the volume", memory, "buffer|image")
   if #memory.shape ~= 3 then
      local remedy = present.format(memory) and ""
         or ('; give it a shape with :as("%s", width, height, depth)'):format(memory.type.name)
      errors.raise(
         "%s: a volume needs a width, a height and a depth, but its shape is %s%s",
         who,
         text.shape(memory.shape),
         remedy
      )
   elseif #memory > 1 << 30 then
      errors.raise("%s: a volume has at most %d cells", who, 1 << 30)
   end
   layer.input = { context = memory.context, grid = { 1, 1 }, height = 1 }
   layer.cells, layer.vertex_count, layer.primitive_count = memory.shape, #memory, #memory
   take_colors(layer, sources.of(who, "the cells", memory, options.field))
   options.mode = options.mode or options.slices and "slices" or "cloud"
   check.choice(who, "mode", options.mode, { cloud = true, max = true, slices = true })
   if options.slices and options.mode ~= "slices" then
      errors.raise('%s: mode "%s" has no slices; to see both, call it twice', who, options.mode)
   end
   check_number(layer, "density", 10, 0)
   options.slices, options.box =
      options.mode == "slices" and volume_options.slices(layer) or nil, volume_options.box(layer)
end

---A model's fields are the defaults for the options. One without triangles is drawn as points.
---@param shape "points"|"mesh"
---@param model kiln.Model
---@param options table
---@return "points"|"mesh" shape
local function take_model(shape, model, options)
   options.color = options.color or model.colors
   if shape == "points" or not (options.indices or model.indices) then
      options.normals, options.uv, options.texture, options.wireframe = nil, nil, nil, nil
      return "points"
   end
   for _, name in ipairs { "indices", "normals", "uv", "texture" } do
      options[name] = options[name] or model[name]
   end
   return shape
end

---@param shape "points"|"lines"|"mesh"|"volume"
---@param memory any
---@param options any
---@return kiln.Layer
function layers.describe(shape, memory, options)
   local who = "kiln." .. shape
   options = check.options(who, options, OPTIONS[shape])
   local is_model = errors.kind_of(memory) == "table" and memory.positions
   if is_model and (shape == "mesh" or shape == "points") then
      shape, memory = take_model(shape --[[@as any]], memory, options), memory.positions
      options = check.options(who, options, OPTIONS[shape])
   end
   local layer = { who = who, shape = shape, options = options }
   check.choice(who, "colormap", options.colormap or "gray", colormaps.STOPS)
   layer.background = options.background and check_color(who, "background", options.background)
   if shape == "volume" then
      describe_volume(layer, memory)
   else
      describe_geometry(layer, memory)
   end
   -- What is on display must not keep the script's memory alive.
   options.color, options.indices, options.normals, options.uv, options.texture =
      nil, nil, nil, nil, nil
   return layer
end

return layers
