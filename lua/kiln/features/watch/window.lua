-- The sidebar's section with the values that one work-item gave to WATCH.
local Watch = require "kiln.features.watch.model"
local panel = require "kiln.features.watch.panel"

---@type kiln.Feature
return {
   name = "watch",
   new = Watch.new,
   section = {
      title = "Work-item",
      order = 10,
      is_shown = function(watch)
         return watch.is_available
      end,
      draw = panel.draw,
   },
   update = Watch.update,
   wrap_run = Watch.record,
   close = Watch.close,
}
