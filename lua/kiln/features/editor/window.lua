-- The editor's panel and commands.
local Editor = require "kiln.features.editor.model"
local actions = require "kiln.features.editor.actions"
local panel = require "kiln.features.editor.panel"

---@type kiln.Feature
return {
   name = "editor",
   new = Editor.new,
   outlives_sketch = true,
   panel = {
      title = "Editor",
      dock = "left",
      size = 360, -- About 40 columns.
      share = 0.56,
      min_size = 220,
      keys = { "ctrl+e" },
      order = 100,
      button_order = 40,
      on_toggle = function(editor, is_open)
         editor.wants_focus = is_open
      end,
      draw = panel.draw,
   },
   commands = {
      {
         name = "save",
         title = "Save the editor's files and reload",
         keys = { "ctrl+s" },
         order = 105,
         run = Editor.save,
      },
      table.unpack(actions.COMMANDS),
   },
   gestures = { { "Ctrl+Drag a number", "Editor: change it while the sketch runs" } },
   poll = Editor.poll,
   on_report = Editor.add_warnings,
   may_quit = Editor.may_quit,
   save_state = Editor.save_state,
   restore_state = Editor.restore_state,
}
