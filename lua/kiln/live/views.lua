-- The pictures that a sketch shows. Each is painted behind the one on display and takes its
-- place only when the frame has succeeded, so a mistake leaves the last good picture.
local buffers = require "kiln.core.buffer"
local check = require "kiln.core.check"
local errors = require "kiln.core.errors"
local native = require "kiln.native"
local present = require "kiln.live.present"
local stream = require "kiln.core.stream"

---Where pixels are painted: a plain buffer, or something that OpenGL can draw.
---@class kiln.Canvas
---@field pixels kiln.Memory
---@field paint fun(self: kiln.Canvas, enqueue: fun())
---@field publish fun(self: kiln.Canvas)  Called once the device has finished.
---@field read fun(self: kiln.Canvas): string  The published pixels, as RGBA.
---@field release fun(self: kiln.Canvas)

---@alias kiln.CanvasMaker fun(context: kiln.Context, width: integer, height: integer): kiln.Canvas

---@class kiln.View
---@field name string
---@field width integer  This and the height, of what was last painted.
---@field height integer
---@field front kiln.Canvas?
---@field back kiln.Canvas?
---@field is_painted boolean  Since the last commit.
---@field is_stale boolean  Left from before the script was loaded again.

---@class kiln.Views
---@field list kiln.View[]  In the order they were first shown.
---@field make_canvas kiln.CanvasMaker?  Nil if nobody will look.
local Views = {}
Views.__index = Views

local MAX_VIEWS = 16

---@param make_canvas kiln.CanvasMaker?
---@return kiln.Views
function Views.new(make_canvas)
   return setmetatable({ list = {}, make_canvas = make_canvas }, Views)
end

---@type kiln.CanvasMaker
function Views.plain_canvas(context, width, height)
   return {
      pixels = buffers.new(context, "uint", width, height),
      paint = function(_, enqueue)
         enqueue()
      end,
      publish = function() end,
      read = function(self)
         return self.pixels:bytes()
      end,
      release = function(self)
         self.pixels:release()
      end,
   }
end

---@param name string
---@return kiln.View
function Views:named(name)
   for _, view in ipairs(self.list) do
      if view.name == name then
         return view
      end
   end
   if #self.list >= MAX_VIEWS then
      errors.raise("kiln.show: at most %d views can be shown; use a name again", MAX_VIEWS)
   end
   self.list[#self.list + 1] =
      { name = name, width = 1, height = 1, is_painted = false, is_stale = false }
   return self.list[#self.list]
end

---@param canvas kiln.Canvas
---@param memory kiln.Memory
---@return boolean
local function fits(canvas, memory)
   local pixels = canvas.pixels
   local _, is_live = native.object.class_of(pixels)
   return is_live
      and pixels.context == memory.context
      and pixels.width == memory.width
      and pixels.height == memory.height
end

local OPTIONS = { name = "string", colormap = "string", range = "table|string", channel = "string" }

---@param memory any
---@param options table?
function Views:show(memory, options)
   check.kind("kiln.show", "the picture", memory, "buffer|image")
   options = check.options("kiln.show", options, OPTIONS)
   local look = present.look(memory, options)
   if native.memory.is_mapped(memory) then
      errors.raise "kiln.show: the buffer is mapped; close the map first"
   end
   local view = self:named(options.name or "")
   if self.make_canvas then
      local _ <close> = stream.mute()
      if view.back and not fits(view.back, memory) then
         view.back:release()
         view.back = nil
      end
      view.back = view.back or self.make_canvas(memory.context, memory.width, memory.height)
      view.back:paint(present.prepare(memory, look, view.back.pixels))
   end
   view.width, view.height, view.is_painted, view.is_stale =
      memory.width, memory.height, true, false
end

---Puts what was painted on display. The device must have finished.
function Views:commit()
   for _, view in ipairs(self.list) do
      if view.is_painted and view.back then
         view.back:publish()
         view.front, view.back = view.back, view.front
      end
      view.is_painted = false
   end
end

---Forgets what was painted since the last commit.
function Views:roll_back()
   for _, view in ipairs(self.list) do
      view.is_painted = false
   end
end

---The views stay on display until `drop_stale`, unless they are shown again first.
function Views:mark_stale()
   for _, view in ipairs(self.list) do
      view.is_stale = true
   end
end

function Views:drop_stale()
   for i = #self.list, 1, -1 do
      local view = self.list[i]
      if view.is_stale then
         table.remove(self.list, i)
         for _, canvas in pairs { view.front, view.back } do
            canvas:release()
         end
      end
   end
end

return Views
