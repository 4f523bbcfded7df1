-- The pictures, scenes and plots that a sketch shows. Each is double-buffered: the back page is
-- displayed only if the frame succeeds, so an error leaves the last good one on screen.
local buffers = require "kiln.cl.buffer"
local cameras = require "kiln.sketch.camera"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local present = require "kiln.sketch.present"
local stream = require "kiln.cl.stream"

---Where pixels are painted: a plain buffer, or something that OpenGL can draw.
---@class kiln.Canvas
---@field pixels kiln.Memory
---@field is_shared boolean?  With OpenGL.
---@field surface kiln.Surface?  For the painter.
---@field paint fun(self: kiln.Canvas, prepare: fun(pixels: kiln.Memory): fun())  `prepare` returns what enqueues.
---@field publish fun(self: kiln.Canvas, pass: kiln.PicturePass?)  Once the device has finished.
---@field read fun(self: kiln.Canvas): string  The published pixels, as RGBA.
---@field release fun(self: kiln.Canvas)

---@alias kiln.CanvasMaker fun(context: kiln.Context, width: integer, height: integer): kiln.Canvas

---A user's fragment shader for a picture.
---@class kiln.PicturePass
---@field shader kiln.Shader
---@field uniforms table<string, number[]>
---@field make_canvas kiln.CanvasMaker  Of canvases that apply the pass when they are published.

---@alias kiln.PassBuilder fun(views: kiln.Views, options: table): kiln.PicturePass?

---The front or back buffer of a view.
---@class kiln.Page
---@field canvas kiln.Canvas
---@field extent kiln.Buffer  Where an automatic range was measured.
---@field options table  As the script gave them.
---@field mapping kiln.ColorMapping
---@field pass kiln.PicturePass?
---@field source kiln.Memory?  A copy of what was shown, for reading exact values.

---A type of view. A feature draws those that are not pictures: see `kiln.ViewDisplay`.
---@class kiln.ViewKind
---@field name string
---@field display string?  Unless it is a picture, the module that is its `kiln.ViewDisplay`.
---@field publish fun(page: table, view: kiln.View)  Once the device has finished; it may raise.
---@field release fun(page: table)
---@field settle (fun(page: table): boolean)?  After display. Returns whether it changed anything.

---@class kiln.View
---@field name string
---@field kind kiln.ViewKind
---@field width integer  The size of what was last painted.
---@field height integer
---@field front kiln.Page|table|nil  On display. Scenes and plots define their own page contents.
---@field back kiln.Page|table|nil
---@field changes table?  Options that the user has chosen in the window.
---@field is_painted boolean  Since the last commit.
---@field is_stale boolean  Left from before the script was loaded again.

---@class kiln.Views
---@field list kiln.View[]  In the order they were first shown.
---@field make_canvas kiln.CanvasMaker?  Nil if there is no window and no output file.
---@field keeps_sources boolean?
---@field on_show fun(view: kiln.View, memory: kiln.Memory, layer: integer?, vertex_count: integer?)?
---@field default_name string?  For views that are shown without one.
---@field version integer  Incremented whenever the display changes.
---@field generation integer  Incremented by each load of the script.
---@field is_loading boolean  The script's top level is running.
---@field time number  The time of the current frame.
---@field camera kiln.CameraState
---@field camera_seen string?  The camera's signature when a successful frame last read it.
---@field next_camera_seen string?  The same, for any frame.
---@field shaders table<string, any>  The user's files, and what was built from them.
---@field loads_shaders boolean?  Whether the script's top level has used a shader file.
local Views = {}
Views.__index = Views

local MAX_VIEWS = 16

---@type kiln.ViewKind
Views.PICTURE = {
   name = "picture",
   publish = function(page)
      page.canvas:publish(page.pass)
   end,
   release = function(page)
      page.canvas:release()
   end,
}

---@param make_canvas kiln.CanvasMaker?
---@return kiln.Views
function Views.new(make_canvas)
   local self = { list = {}, version = 0, make_canvas = make_canvas, generation = 0, time = 0.0 }
   self.camera, self.shaders, self.is_loading = cameras.new(), {}, false
   return setmetatable(self, Views)
end

---@type kiln.CanvasMaker
function Views.plain_canvas(context, width, height)
   return {
      pixels = buffers.new(context, "uint", width, height),
      paint = function(self, prepare)
         prepare(self.pixels)()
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

---@param who string
---@param kind kiln.ViewKind
---@param name string
---@return kiln.View
function Views:named(who, kind, name)
   name = name == "" and self.default_name or name
   for _, view in ipairs(self.list) do
      if view.name == name and view.kind == kind then
         return view
      end
   end
   if #self.list >= MAX_VIEWS then
      errors.raise("%s: at most %d views can be shown; reuse a name", who, MAX_VIEWS)
   end
   self.list[#self.list + 1] =
      { name = name, kind = kind, width = 1, height = 1, is_painted = false, is_stale = false }
   return self.list[#self.list]
end

---Returns the back page of a scene or a plot. It still has its contents from two frames ago.
---@param who string
---@param kind kiln.ViewKind
---@param name string?
---@return table page
---@return boolean is_first  Whether this is the frame's first call for that view.
---@return kiln.View view
function Views:page(who, kind, name)
   local view = self:named(who, kind, name or "")
   local is_first = not view.is_painted
   view.back, view.is_painted, view.is_stale = view.back or {}, true, false
   return view.back, is_first, view
end

---@return kiln.View? # The first that is a picture.
function Views:first_picture()
   for _, view in ipairs(self.list) do
      if view.kind == Views.PICTURE then
         return view
      end
   end
end

---Applies the user's choices from the window, and discards them once they do not suit the memory.
---@param view kiln.View
---@param memory kiln.Memory
---@param options table
---@return kiln.ColorMapping?
local function changed_mapping(view, memory, options)
   if view.changes then
      local suits, mapping =
         pcall(present.color_mapping, memory, present.merge(options, view.changes))
      view.changes = suits and view.changes or nil
      return suits and mapping or nil
   end
end

---@param page kiln.Page
---@param memory kiln.Memory
local function keep_source(page, memory)
   local old = page.source
   if
      old
      and present.fits(old, memory)
      and old.type == memory.type
      and present.format(old) == present.format(memory)
   then
      old:copy_from(memory)
   else
      page.source = memory:clone()
   end
end

---@param view kiln.View
---@param memory kiln.Memory
---@param options table
---@param mapping kiln.ColorMapping
---@param pass kiln.PicturePass?
function Views:paint(view, memory, options, mapping, pass)
   local _ <close> = stream.mute()
   local old = view.back
   if old and not (present.fits(old.canvas.pixels, memory) and not old.pass == not pass) then
      view.back.canvas:release()
      view.back = nil
   end
   view.back = view.back
      or {
         canvas = (pass or self).make_canvas(memory.context, memory.width, memory.height),
         extent = present.new_extent(memory.context),
      }
   local page = view.back --[[@as kiln.Page]]
   page.options, page.mapping, page.pass = options, mapping, pass
   if page.canvas.is_shared then
      stream.clear_for_sharing(memory.context)
   end
   -- First, so that the device copies while the host is busy acquiring the texture.
   if self.keeps_sources then
      keep_source(page, memory)
   else
      page.source = nil
   end
   native.context.flush(memory.context)
   page.canvas:paint(function(pixels)
      return present.prepare(memory, mapping, page.extent, pixels)
   end)
end

local OPTIONS = { name = "string", colormap = "string", range = "table|string", channel = "string" }
OPTIONS.fragment, OPTIONS.uniforms = "string", "table"

---@param memory any
---@param options table?
---@param build_pass kiln.PassBuilder?  Needed for the options `fragment` and `uniforms`.
function Views:show(memory, options, build_pass)
   check.kind("kiln.show", "the picture", memory, "buffer|image")
   memory, options = present.as_pixels(memory), check.options("kiln.show", options, OPTIONS)
   local pass = (options.fragment or options.uniforms) and assert(build_pass)(self, options)
   options = present.merge(options, { uniforms = false })
   local mapping = present.color_mapping(memory, options)
   if native.memory.is_mapped(memory) then
      errors.raise "kiln.show: the buffer is mapped; close the map first"
   end
   local view = self:named("kiln.show", Views.PICTURE, options.name or "")
   if self.make_canvas then
      self:paint(view, memory, options, changed_mapping(view, memory, options) or mapping, pass)
   end
   if self.on_show then
      self.on_show(view, memory)
   end
   view.width, view.height = memory.width, memory.height
   view.is_painted, view.is_stale = true, false
end

---Paints a view again from its kept source, after its `changes` have changed.
---@param view kiln.View
function Views:repaint(view)
   local page = view.front
   if page and page.source then
      local mapping = changed_mapping(view, page.source, page.options)
         or present.color_mapping(page.source, page.options)
      self:paint(view, page.source, page.options, mapping, page.pass)
      view.is_painted = true
      page.source.context:finish()
      self:commit()
   end
end

---Puts what was painted on display. The device must have finished.
function Views:commit()
   self.is_loading, self.camera_seen = false, self.next_camera_seen
   for _, view in ipairs(self.list) do
      if view.is_painted and view.back then
         view.kind.publish(view.back, view)
         view.front, view.back = view.back, view.front
         self.version = self.version + 1
      end
      view.is_painted = false
   end
end

---Forgets what was painted since the last commit.
function Views:roll_back()
   self.is_loading = false
   for _, view in ipairs(self.list) do
      view.is_painted = false
   end
end

---The views stay on display until `drop_stale`, unless they are shown again first.
function Views:mark_stale()
   self.generation, self.is_loading = self.generation + 1, true
   self.shaders, self.loads_shaders = {}, nil
   for _, view in ipairs(self.list) do
      view.is_stale = true
   end
end

---@param is_unwanted fun(view: kiln.View): boolean
function Views:drop(is_unwanted)
   for i = #self.list, 1, -1 do
      local view = self.list[i]
      if is_unwanted(view) then
         table.remove(self.list, i)
         self.version = self.version + 1
         for _, page in pairs { view.front, view.back } do
            view.kind.release(page)
         end
      end
   end
end

---@param view kiln.View
local function is_stale(view)
   return view.is_stale
end

function Views:drop_stale()
   self.is_loading = false
   self:drop(is_stale)
   for _, view in ipairs(self.list) do
      if view.front and view.kind.settle and view.kind.settle(view.front) then
         self.version = self.version + 1
      end
   end
end

return Views
