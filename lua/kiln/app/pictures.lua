-- The model for the sketch's views: what to draw, the values under the pointer, and the user's
-- choice of channel and range. The UI only records requests. `update` does the device work between
-- frames.
local Views = require "kiln.sketch.views"
local cameras = require "kiln.sketch.camera"
local colormaps = require "kiln.sketch.colormaps"
local image_formats = require "kiln.cl.image_formats"
local object = require "kiln.cl.object"
local present = require "kiln.sketch.present"
local stream = require "kiln.cl.stream"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"
local view_displays = require "kiln.app.view_displays"

---On a pixel, or on a vertex of a scene.
---@class kiln.Click
---@field view kiln.View
---@field x integer?
---@field y integer?
---@field layer integer?  Among those of a frame, or else of the load.
---@field vertex integer?
---@field is_for_sketch boolean?  The sketch reads the button.

---The values of one pixel.
---@class kiln.Readout
---@field view kiln.View
---@field x integer
---@field y integer
---@field version integer  Of the views.
---@field labels string[]
---@field values string[]
---@field has_nan boolean

---@class kiln.Pictures
---@field list kiln.Picture[]
---@field marks table<string, integer[]?>  Pixels to outline, by feature.
---@field views kiln.Views
---@field by_view table<kiln.View, kiln.Picture>
---@field view_of table<kiln.Picture, kiln.View>
---@field selected kiln.Picture?
---@field show_error fun(message: string)
---@field restyled table<kiln.View, true>
---@field wanted { view: kiln.View, x: integer, y: integer }?  The pixel under the pointer.
---@field probe kiln.Readout?
---@field measured { view: kiln.View, range: number[], version: integer, time: number }?
---@field wants_range boolean
---@field reported_camera string?
---@field clicked kiln.Click?  The last.
local Pictures = {}
Pictures.__index = Pictures

local COLORMAPS = text.sorted_keys(colormaps.STOPS)
local RANGE_INTERVAL = 0.1 -- Numbers that change faster cannot be read.

---@param views kiln.Views
---@param show_error fun(message: string)
---@return kiln.Pictures
function Pictures.new(views, show_error)
   local self =
      { views = views, show_error = show_error, list = {}, restyled = {}, wants_range = false }
   self.marks, self.by_view, self.view_of =
      {}, setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
   return setmetatable(self, Pictures)
end

---Call before each pass of the UI.
function Pictures:refresh()
   self.list, self.wanted, self.wants_range = {}, nil, false
   for _, view in ipairs(self.views.list) do
      if view.front and view.kind ~= Views.PICTURE then
         local picture = self.by_view[view]
            or { name = view.name, view = view, display = view_displays.of(view) }
         self.list[#self.list + 1], self.by_view[view], self.view_of[picture] =
            picture, picture, view
      elseif view.front then
         local picture, canvas = self.by_view[view] or { name = view.name }, view.front.canvas
         local width, height = canvas.pixels.width, canvas.pixels.height
         picture.zoom = picture.width == width and picture.height == height and picture.zoom or nil
         picture.surface, picture.width, picture.height = canvas.surface, width, height
         self.list[#self.list + 1], self.by_view[view], self.view_of[picture] =
            picture, picture, view
      end
   end
end

---@return kiln.Picture?
function Pictures:chosen()
   for _, picture in ipairs(self.list) do
      if picture == self.selected then
         return picture
      end
   end
   return self.list[1]
end

---@param picture kiln.Picture
function Pictures:choose(picture)
   self.selected = picture
end

---Moves the camera.
---@param gesture kiln.OrbitGesture
function Pictures:move_camera(gesture)
   cameras.apply_gesture(self.views.camera, gesture)
end

---Ctrl+0: undoes all zooming, and fits the camera to the scene.
function Pictures:fit()
   local has_camera = false
   for _, picture in ipairs(self.list) do
      picture.zoom = nil
      if picture.display then
         picture.display.fit(picture)
         has_camera = has_camera or picture.display.has_camera or false
      end
   end
   if not has_camera then
      cameras.start(self.views.camera)
   end
end

---Whether the camera has moved since the sketch read it and since the last call.
---@return boolean
function Pictures:take_camera_move()
   local signature = cameras.signature(self.views.camera)
   local is_new = signature ~= (self.reported_camera or self.views.next_camera_seen)
   self.reported_camera = signature ~= self.views.next_camera_seen and signature or nil
   return is_new
end

---@param pointing kiln.Pointing
---@param is_for_sketch boolean?
function Pictures:click(pointing, is_for_sketch)
   local picture, x, y = pointing.picture, math.floor(pointing.x), math.floor(pointing.y)
   local click = { view = self.view_of[picture], is_for_sketch = is_for_sketch }
   if picture.display then
      click.layer, click.vertex = picture.display.pick(picture, x, y)
   elseif x >= 0 and y >= 0 and x < picture.width and y < picture.height then
      click.x, click.y = x, y
   end
   self.clicked = (click.x or click.vertex) and click or self.clicked
end

---@param pointing kiln.Pointing
---@return kiln.Readout? # It may be of an earlier position of the pointer.
function Pictures:readout(pointing)
   local picture, x, y = pointing.picture, math.floor(pointing.x), math.floor(pointing.y)
   if x < 0 or y < 0 or x >= picture.width or y >= picture.height then
      return nil
   end
   local view, probe = self.view_of[picture], self.probe
   self.wanted = { view = view, x = x, y = y }
   return probe and probe.view == view and probe or nil
end

---@param view kiln.View?
---@return kiln.Memory? # The copy of the displayed memory, unless its context was released.
local function source_of(view)
   local source = view and view.kind == Views.PICTURE and view.front and view.front.source
   return source and object.is_live(source) and source or nil
end

---@param mapping kiln.ColorMapping
---@return integer[]
local function bar_colors(mapping)
   if not mapping.channel then
      return { 0x000000FF, 0xFFFFFFFF }
   end
   local stops, colors = {}, colormaps.colors(mapping.colormap)
   for level = 0, 255, 15 do
      stops[#stops + 1] = string.unpack(">I4", string.pack("<I4", colors[level + 1]))
   end
   return stops
end

---@return kiln.ColorMappingModel? # Of the chosen picture.
function Pictures:color_mapping()
   local view = self.view_of[self:chosen()]
   local source = source_of(view)
   if not source then
      return nil
   end
   local mapping, count = view.front.mapping, present.channels(source)
   local channels = { "rgb", table.unpack({ "r", "g", "b", "a" }, 1, count) }
   local measured = self.measured and self.measured.view == view and self.measured.range or nil
   self.wants_range = not mapping.range
   return {
      description = ("%s[%s]"):format(
         present.format(source) or source.type.name,
         text.shape(source.shape)
      ),
      channels = count > 1 and channels or {},
      channel = channels[mapping.channel and mapping.channel + 2 or 1],
      colormaps = mapping.channel and COLORMAPS,
      colormap = mapping.colormap,
      is_automatic = not mapping.range,
      range = mapping.range or measured,
      colors = bar_colors(mapping),
      is_changed = view.changes ~= nil,
   }
end

---@param changes table?  Nil restores the sketch's own options.
function Pictures:restyle(changes)
   local view = self.view_of[self:chosen()]
   local source, merged = source_of(view), nil
   if changes and changes.channel == "rgb" then
      merged = { channel = false, colormap = false, range = false }
   elseif changes then
      merged = tables.copy(view.changes or {})
      for name, value in pairs(changes) do
         merged[name] = value
      end
   end
   if
      merged
      and source
      and not pcall(present.color_mapping, source, present.merge(view.front.options, merged))
   then
      self.show_error "A range needs two different numbers"
   else
      view.changes, self.restyled[view] = merged, true
   end
end

---@return boolean is_changed
function Pictures:read_values()
   local wanted, probe = self.wanted, self.probe or {}
   local source, version = source_of(wanted and wanted.view), self.views.version
   -- The picture may have shrunk since it was pointed at.
   if not wanted or not source or wanted.x >= source.width or wanted.y >= source.height then
      self.probe = nil
      return false
   elseif
      probe.view == wanted.view
      and probe.x == wanted.x
      and probe.y == wanted.y
      and probe.version == version
   then
      return false
   end
   local columns = require("kiln.cl.columns").of(source.type)
   local row =
      require("kiln.cl.elements").rows(source, columns, wanted.y * source.width + wanted.x, 1)[1]
   local format = image_formats.parse(present.format(source) or "")
   local letters, labels = format and format.channels:gsub("^s", "") or "rgba", {}
   for i = 1, #row.cells do -- In the order of memory.
      labels[i] = #row.cells == 1 and "value" or letters:sub(i, i)
   end
   self.probe = {
      view = wanted.view,
      x = wanted.x,
      y = wanted.y,
      version = version,
      labels = labels,
      values = row.cells,
      has_nan = table.concat(row.cells):find "nan" ~= nil,
   }
   return probe.x ~= wanted.x
      or probe.y ~= wanted.y
      or probe.view ~= wanted.view
      or table.concat(probe.values, " ") ~= table.concat(row.cells, " ")
end

---@param now number
---@return boolean is_changed
function Pictures:read_range(now)
   local view, old = self.view_of[self:chosen()], self.measured
   local is_current = old
      and old.view == view
      and (old.version == self.views.version or now - old.time < RANGE_INTERVAL)
   if not self.wants_range or is_current or not source_of(view) or view.front.mapping.range then
      return false
   end
   self.measured = {
      view = view,
      range = present.read_extent(view.front.extent),
      version = self.views.version,
      time = now,
   }
   return true
end

---@param now number
---@return boolean is_changed
function Pictures:update(now)
   local restyled = self.restyled
   if not self.wanted and not self.probe and not self.wants_range and not next(restyled) then
      return false
   end
   local _ <close> = stream.mute()
   self.restyled = {}
   for view in pairs(restyled) do
      if source_of(view) then
         self.views:repaint(view)
      end
   end
   local has_values = self:read_values()
   return self:read_range(now) or has_values
end

return Pictures
