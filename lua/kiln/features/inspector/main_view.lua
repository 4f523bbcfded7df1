-- Shows a wire on the stage in place of the sketch's views, with their zoom, readout and colour mapping.
local Thumbnails = require "kiln.features.inspector.thumbnails"
local Views = require "kiln.sketch.views"
local element_columns = require "kiln.cl.columns"
local present = require "kiln.sketch.present"
local statistics = require "kiln.features.inspector.statistics"
local stream = require "kiln.cl.stream"

---@class kiln.MainView
---@field open_sketch kiln.OpenSketch
---@field views kiln.Views
---@field extracted kiln.Buffer?
---@field shown { wire: kiln.Wire?, choice: string? }
local MainView = {}
MainView.__index = MainView

---@param open_sketch kiln.OpenSketch
---@return kiln.MainView
function MainView.new(open_sketch)
   local own = open_sketch.sketch.views
   local views = Views.new(own.make_canvas)
   views.camera, views.keeps_sources = own.camera, true
   return setmetatable({ open_sketch = open_sketch, views = views, shown = {} }, MainView)
end

---@param wire kiln.Wire
---@param memory kiln.Memory
---@param name string
---@param choice string?  The label of a column; otherwise the colour or the first column.
---@return boolean is_changed
function MainView:show(wire, memory, name, choice)
   if self.shown.wire == wire and self.shown.choice == choice or #memory == 0 then
      return false
   end
   local _ <close> = stream.mute()
   local columns = element_columns.of(memory.type)
   local is_whole = Thumbnails.is_color(memory)
      or #columns == 1 and pcall(present.color_mapping, memory, {})
   local chosen = not is_whole and columns[1]
   for _, column in ipairs(columns) do
      chosen = column.label == choice and column or chosen
   end
   self.shown = { wire = wire, choice = choice }
   self.extracted = chosen and statistics.extract(memory, chosen, self.extracted) or nil
   self.views:mark_stale()
   self.views:show(self.extracted or memory, { name = name })
   memory.context:finish()
   self.views:commit()
   self.views:drop_stale()
   self.open_sketch.pictures.views = self.views
   return true
end

---@return boolean is_changed
function MainView:hide()
   if not self.shown.wire then
      return false
   end
   self.open_sketch.pictures.views, self.shown, self.extracted =
      self.open_sketch.sketch.views, {}, nil
   self.views:mark_stale()
   self.views:drop_stale()
   return true
end

return MainView
