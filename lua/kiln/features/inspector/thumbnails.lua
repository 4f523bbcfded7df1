-- Small pictures of the wires that are in sight. The UI asks for them, and `update` makes them
-- between frames.
local Views = require "kiln.sketch.views"
local buffers = require "kiln.cl.buffer"
local column_pass = require "kiln.algo.column_pass"
local element_columns = require "kiln.cl.columns"
local image_formats = require "kiln.cl.image_formats"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local present = require "kiln.sketch.present"
local programs = require "kiln.cl.program"
local stream = require "kiln.cl.stream"

---@class kiln.WireThumbnail
---@field views kiln.Views
---@field samples kiln.Buffer?
---@field picture { surface: any, width: integer, height: integer }?
---@field graph kiln.Graph?  That it was last made for.

---@class kiln.Thumbnails
---@field make_canvas kiln.CanvasMaker
---@field by_key table<string, kiln.WireThumbnail>
---@field requested table<string, true>  By the last pass of the UI.
---@field next_time number
local Thumbnails = {}
Thumbnails.__index = Thumbnails

local WIDTH, HEIGHT = 128, 72
local INTERVAL, SHARE = 1 / 15, 0.05 -- They take at most this share of the time.

---@param make_canvas kiln.CanvasMaker
---@return kiln.Thumbnails
function Thumbnails.new(make_canvas)
   return setmetatable(
      { make_canvas = make_canvas, by_key = {}, requested = {}, next_time = 0 },
      Thumbnails
   )
end

---@param memory kiln.Memory
---@return boolean # Otherwise its first column is shown through a colormap.
function Thumbnails.is_color(memory)
   local lanes = memory.type.lanes
   return (lanes == 3 or lanes == 4)
      and #memory.shape == 2
      and pcall(present.color_mapping, memory, {})
end

---One dimension wraps into a square, and three give their middle slice.
---@param memory kiln.Memory
---@param into kiln.Buffer?  Reused if it has the right size.
---@return kiln.Buffer? # Of float4. Nil if the memory is empty, or an image that is not 2D.
function Thumbnails.sample(memory, into)
   local context, shape, format = memory.context, memory.shape, present.format(memory)
   local column = element_columns.of(memory.type, 1)[1]
   if
      #memory == 0
      or not column
      or format and (memory --[[@as kiln.Image]]).kind ~= "image2d_t"
   then
      return nil
   end
   local columns = shape[2] and shape[1] or math.ceil(math.sqrt(#memory))
   local rows = shape[2] or (#memory - 1) // columns + 1
   local step = math.max(columns / WIDTH, rows / HEIGHT, 1)
   local width, height =
      math.max(math.floor(columns / step + 0.5), 1), math.max(math.floor(rows / step + 0.5), 1)
   if
      not (
         into
         and object.is_live(into)
         and into.context == context
         and into.width == width
         and into.height == height
      )
   then
      into = buffers.new(context, "float4", width, height)
   end

   local is_color = Thumbnails.is_color(memory)
   local unit = is_color and 1 / select(2, present.channels(memory)) or 1
   local kernel = programs.builtin(context, "thumbnail.cl", {
      READ_IMAGE = format and "read_image" .. image_formats.parse(format).access,
      SCALAR = not format and column.scalar,
      IS_HALF = not format and column.scalar == "half",
   }).sample
   -- A fixed group: PoCL compiles again for each new one.
   local range = { width, height, group = { math.min(32, kernel.work_group_size), 1 }, pad = true }
   if format then
      kernel(range, into, { width, height }, { columns, rows }, unit, memory)
   else
      local first = (shape[3] or 0) // 2 * columns * rows
      local root, offset = column_pass.locate(memory, column.offset + first * memory.type.size)
      local layout = { offset, memory.type.size, #memory - first, is_color and 3 or 1 }
      kernel(range, into, { width, height }, { columns, rows }, unit, root, layout)
   end
   return into
end

---Call before each pass of the UI that draws the graph.
function Thumbnails:begin_pass()
   self.requested = {}
end

---@param key string  Of a wire.
---@return { surface: any, width: integer, height: integer }?
function Thumbnails:request(key)
   self.requested[key] = true
   return self.by_key[key] and self.by_key[key].picture
end

---@param key string
function Thumbnails:drop(key)
   local thumbnail = self.by_key[key]
   self.by_key[key] = nil
   thumbnail.views:mark_stale()
   thumbnail.views:drop_stale()
   if thumbnail.samples then
      object.release(thumbnail.samples)
   end
end

function Thumbnails:clear()
   self.requested = {}
   for key in pairs(self.by_key) do
      self:drop(key)
   end
end

---@param thumbnail kiln.WireThumbnail
---@param memory kiln.Memory
---@return boolean
local function paint(thumbnail, memory)
   thumbnail.samples = Thumbnails.sample(memory, thumbnail.samples)
   if thumbnail.samples then
      thumbnail.views:show(
         thumbnail.samples,
         { channel = not Thumbnails.is_color(memory) and "x" or nil }
      )
   end
   return thumbnail.samples ~= nil
end

---@param recorder kiln.FrameRecorder
---@param now number
---@return boolean is_changed
function Thumbnails:update(recorder, now)
   local graph, requested, painted = recorder.graph, self.requested, {}
   local is_due = now >= self.next_time
   for key in pairs(requested) do
      is_due = is_due or not self.by_key[key]
   end
   if not is_due then
      return false
   end
   for key in pairs(self.by_key) do
      if not requested[key] then
         self:drop(key)
      end
   end
   local _ <close> = stream.mute()
   local started, is_first = native.system.now(), false
   for _, wire in ipairs(graph.wires) do
      local thumbnail = self.by_key[wire.key]
      if requested[wire.key] and not (thumbnail and thumbnail.graph == graph) then
         is_first = is_first or not thumbnail
         thumbnail = thumbnail or { views = Views.new(self.make_canvas) }
         self.by_key[wire.key], thumbnail.graph = thumbnail, graph
         local memory = recorder:contents(wire)
         -- A failed allocation is not the script's error. The node just has no thumbnail.
         local succeeded, is_painted = pcall(paint, thumbnail, memory)
         painted[thumbnail] = succeeded and is_painted
      end
   end
   for thumbnail, is_painted in pairs(painted) do
      if is_painted then
         thumbnail.samples.context:finish()
         thumbnail.views:commit()
         local view = thumbnail.views.list[1]
         thumbnail.picture =
            { surface = view.front.canvas.surface, width = view.width, height = view.height }
      else
         thumbnail.picture = nil
      end
   end
   if next(painted) then -- The first of each may include a build.
      self.next_time = now
         + math.max(
            INTERVAL,
            is_first and 0 or math.min((native.system.now() - started) / SHARE, 1)
         )
   end
   return next(painted) ~= nil
end

return Thumbnails
