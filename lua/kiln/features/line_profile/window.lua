-- The line profile's panel, and its heat in the editor.
local Model = require "kiln.features.line_profile.model"

---@type kiln.Feature
return {
   name = "line_profile",
   new = Model.new,
   panel = {
      title = "Profile",
      dock = "bottom",
      size = 240,
      min_size = 110,
      keys = { "shift+f8" },
      order = 120,
      button_order = 45,
      draw = function(...)
         require("kiln.features.line_profile.panel").draw(...)
      end,
   },
   draw_over_text = function(ui, model, text)
      return model.kernels[1] and require "kiln.features.line_profile.gutter"(ui, model, text)
   end,
   update = Model.update,
   is_busy = Model.is_busy,
   before_frame = Model.ask_for_frame,
   wrap_run = Model.record,
   close = Model.close,
}
