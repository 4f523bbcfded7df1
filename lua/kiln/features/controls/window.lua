-- The sidebar, and its section with the sketch's parameters.
local Controls = require "kiln.features.controls.model"
local panel = require "kiln.features.controls.panel"
local sidebar = require "kiln.features.controls.sidebar"
local theme = require "kiln.ui.theme"

---@param controls kiln.Controls
local function apply_to_sketch(controls)
   local session, count = controls.session, #controls:list()
   if controls:has_press() then -- A redraw would undo what it does.
      session.playback:ask_for_step()
   end
   local is_changed, needs_load = controls:apply()
   if needs_load then
      session.open_sketch.reloader:request_load()
   end
   if is_changed then
      session.open_sketch.reloader:set_frame_report(nil) -- The old value may have stopped the sketch.
      session:request_rerun()
   end
   if not controls.section_heights and not session.open_sketch:awaits_first_picture() then
      controls.section_heights = {}
   end
   session.needs_draw = session.needs_draw or #controls:list() ~= count
end

---@type kiln.Feature
return {
   name = "controls",
   new = function(session)
      return Controls.new(session.open_sketch.sketch.params, session)
   end,
   panel = {
      title = "Controls",
      dock = "right",
      size = theme.sidebar_width,
      min_size = 200,
      is_open = true,
      keys = { "f2" },
      order = 110,
      button_order = 30,
      draw = sidebar.draw,
   },
   section = { title = "Parameters", order = 20, draw = panel.draw },
   gestures = {
      { "Shift+Drag", "Move a slider finely" },
      { "Click a value", "Type a new one" },
      { "Drop a file", "Give it to a file control" },
   },
   before_frame = apply_to_sketch,
   on_drop = Controls.accept_dropped_file,
   save_state = Controls.save_state,
   restore_state = Controls.restore_state,
}
