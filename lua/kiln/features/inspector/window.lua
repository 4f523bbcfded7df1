-- The inspector's panel, and the command that checks the launch selected in it.
local Inspector = require "kiln.features.inspector.model"
local native = require "kiln.native"
local panel = require "kiln.features.inspector.panel"

---@type kiln.Feature
return {
   name = "inspector",
   new = Inspector.new,
   panel = {
      title = "Inspector",
      dock = "bottom",
      size = 220,
      min_size = 150,
      keys = { "f3" },
      order = 120,
      button_order = 20,
      draw = panel.draw,
   },
   commands = {
      {
         name = "check",
         title = "Check the selected launch for faults",
         keys = { "f6" },
         order = 150,
         run = function(inspector)
            inspector.session:show_panel "inspector"
            inspector:check_launch()
         end,
      },
   },
   gestures = {
      { "Double-click a node", "Open its source" },
      { "Drag from a port", "Wire a bare kernel's @use lines" },
      { "A, B, Delete", "Add, bypass or delete a node" },
   },
   status = function(inspector, status)
      status.kernel_seconds = inspector.kernel_seconds
   end,
   update = function(inspector)
      inspector:set_open(inspector.session:shows_panel "inspector")
      return inspector:update(native.system.now())
   end,
   before_frame = function(inspector)
      if inspector.wants_frame then
         inspector.wants_frame = false
         inspector.session:request_rerun()
      end
   end,
   wrap_run = Inspector.record,
   close = function(inspector)
      inspector:set_open(false)
      inspector:dismiss_check()
   end,
   quit = Inspector.dismiss_check,
}
