-- The panel that shows the session's log, and the warnings in the status line.
local Warnings = require "kiln.features.log.warnings"

---@type kiln.Feature
return {
   name = "log",
   new = Warnings.new,
   panel = {
      title = "Log",
      dock = "under_stage",
      size = 120,
      keys = { "f4" },
      order = 130,
      button_order = 10,
      draw = function(ui, warnings, ...)
         warnings.session.log:draw(ui, ...)
      end,
   },
   commands = {
      {
         name = "warnings",
         title = "Show the warnings in the log",
         keys = {},
         order = 135,
         run = Warnings.show_in_log,
      },
   },
   on_warning = Warnings.add,
   status = Warnings.add_to_status,
   update = Warnings.update,
}
