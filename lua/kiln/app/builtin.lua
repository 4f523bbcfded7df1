-- The window's own commands and sidebar section, registered like those of any feature.
local color_mapping_panel = require "kiln.app.color_mapping_panel"
local help = require "kiln.ui.help"
local native = require "kiln.native"

local HELP_NOTE =
   "A sketch that reads a key, a button or the wheel gets it. The forms with Ctrl always work."

---@param session kiln.Session
local function show_actual_size(session)
   for _, picture in ipairs(session.open_sketch.pictures.list) do
      if not picture.display then
         picture.zoom, picture.center_x, picture.center_y = 1, picture.width / 2, picture.height / 2
      end
   end
end

---@param ui kiln.Ui
---@param overlay fun(ui: kiln.Ui)
local function toggle_overlay(ui, overlay)
   ui.overlay = not ui.overlay and overlay or nil
end

---@type kiln.Command[]
local COMMANDS = {
   {
      name = "pause",
      title = "Pause or play",
      keys = { "space", "ctrl+p" },
      order = 10,
      group = "Time",
      run = function(session)
         session.playback.is_paused = not session.playback.is_paused
      end,
   },
   {
      name = "step",
      title = "Step one frame",
      keys = { "f10" },
      order = 20,
      group = "Time",
      repeats = true,
      run = function(session)
         local playback = session.playback
         playback.steps, playback.is_paused = playback.is_paused and playback.steps + 1 or 0, true
      end,
   },
   {
      name = "reset",
      title = "Reset time and kept values",
      keys = { "ctrl+r" },
      order = 30,
      group = "Time",
      run = function(session)
         session:defer(function()
            session.open_sketch:reset()
         end)
      end,
   },
   {
      name = "faster",
      title = "Faster",
      keys = { "ctrl+up" },
      order = 40,
      group = "Time",
      run = function(session)
         session.playback:change_speed(1)
      end,
   },
   {
      name = "slower",
      title = "Slower",
      keys = { "ctrl+down" },
      order = 50,
      group = "Time",
      run = function(session)
         session.playback:change_speed(-1)
      end,
   },
   {
      name = "fit",
      title = "Fit the picture or scene to the window",
      keys = { "ctrl+0" },
      order = 60,
      group = "Picture",
      run = function(session)
         session.open_sketch.pictures:fit()
      end,
   },
   {
      name = "actual",
      title = "Show the picture at 100%",
      keys = { "ctrl+1" },
      order = 70,
      group = "Picture",
      run = show_actual_size,
   },
   {
      name = "hide",
      title = "Hide or show everything except the picture",
      keys = { "tab", "ctrl+h" },
      order = 200,
      group = "Panels",
      run = function(session)
         session.layout.is_hidden = not session.layout.is_hidden
      end,
   },
   {
      name = "fullscreen",
      title = "Fullscreen",
      keys = { "f11" },
      order = 210,
      group = "Panels",
      button = { icon = "fullscreen", order = 30 },
      is_global = true,
      run = function(session)
         local window = session.display.window
         native.window.set_fullscreen(window, not native.window.metrics(window).is_fullscreen)
      end,
   },
   {
      name = "screenshot",
      title = "Save the picture beside the sketch",
      keys = { "f12" },
      order = 220,
      group = "Picture",
      button = { icon = "camera", order = 50 },
      run = function(session)
         session.open_sketch.wants_screenshot = true
      end,
   },
   {
      name = "palette",
      title = "Find any action by name",
      keys = { "ctrl+k", "ctrl+shift+p" },
      order = 300,
      run = function(session)
         local palette = require "kiln.ui.palette"
         toggle_overlay(session.ui, palette.overlay(session.features.commands:actions()))
      end,
   },
   {
      name = "help",
      title = "List the keys",
      keys = { "f1" },
      order = 310,
      button = { text = "?", is_square = true, order = 10 },
      run = function(session)
         toggle_overlay(
            session.ui,
            help.overlay(session.features.commands:help_groups(), HELP_NOTE)
         )
      end,
   },
   {
      name = "quit",
      title = "Quit",
      keys = { "ctrl+q" },
      order = 320,
      group = "Sketches",
      is_global = true,
      run = function(session)
         session.is_closing = true
      end,
   },
}

local GESTURES = {
   { "Wheel, Ctrl+Wheel", "Zoom the picture or scene", "Picture" },
   { "Drag, Ctrl+Drag", "Pan the picture; turn the scene", "Picture" },
   { "Right drag", "Pan the scene", "Picture" },
}

---@type kiln.Feature
return {
   name = "builtin",
   commands = COMMANDS,
   gestures = GESTURES,
   section = {
      title = "Picture",
      order = 50,
      draw = function(ui, session, ...)
         return color_mapping_panel.draw(ui, session.open_sketch.pictures, ...)
      end,
   },
}
