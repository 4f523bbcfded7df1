-- The debugger's panel, its keys, and its values in the editor.
local Model = require "kiln.features.debugger.model"

---@param name string
---@param title string
---@param key string
---@param order integer
---@param ... any  A method of `kiln.Debugger`, and its arguments.
---@return kiln.Command
local function moving(name, title, key, order, ...)
   local move = { ... }
   return {
      name = "debug_" .. name,
      title = "Debugger: " .. title,
      keys = { key },
      order = order,
      repeats = true,
      run = function(model)
         model:move(table.unpack(move))
      end,
   }
end

---@type kiln.Feature
return {
   name = "debugger",
   new = Model.new,
   panel = {
      title = "Debugger",
      dock = "bottom",
      size = 210,
      min_size = 110,
      keys = { "ctrl+shift+d" },
      order = 110,
      button_order = 35,
      draw = function(...)
         require("kiln.features.debugger.panel").draw(...)
      end,
   },
   commands = {
      moving("continue", "start, or run to a breakpoint", "f5", 111, "continue"),
      moving("reverse", "run back to a breakpoint", "shift+f5", 112, "continue_back"),
      moving("next", "step over", "f9", 113, "step"),
      moving("back", "step back", "shift+f9", 114, "step_back"),
      moving("in", "step into a call", "ctrl+f9", 115, "step", true),
      moving("out", "step out", "ctrl+shift+f9", 116, "finish"),
      {
         name = "debug_nan",
         title = "Debugger: find what made a NaN",
         keys = { "n", "ctrl+f5" },
         order = 117,
         run = Model.find_nan,
      },
   },
   gestures = {
      { "Click a pixel or point", "Debug the work-item that wrote it" },
      { "Click the gutter", "Set or remove a breakpoint" },
   },
   draw_over_text = function(...)
      return require("kiln.features.debugger.overlay").place(...)
   end,
   report_button = function(model)
      return model:can_debug_failure() and { text = "Debug (F5)", command = "debug_continue" }
         or nil
   end,
   update = Model.update,
   is_busy = Model.is_busy,
   before_frame = Model.ask_for_frame,
   wrap_run = Model.record,
   close = Model.close,
}
