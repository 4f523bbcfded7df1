-- The ways to another sketch: New, Open, Recent and the gallery. startup.lua shows the gallery
-- before there is a sketch.
local chooser_commands = require "kiln.features.gallery.chooser_commands"

local NOTE_SECONDS, MIN_LOG_HEIGHT = 10, 240

---@class kiln.GalleryState
---@field session kiln.Session
---@field has_opened_log boolean?  The log was opened for a sample, so the next sketch closes it again.

---@param state kiln.GalleryState
local function toggle(state)
   local session = state.session
   session.ui.overlay = nil
   if session.screen then
      session.screen = nil
      return
   end
   local gallery = require("kiln.features.gallery.model").new(session.open_sketch.sketch.path)
   session.screen = {
      draw = function(ui)
         require("kiln.features.gallery.panel").draw(ui, gallery)
         if gallery.choice then
            session:switch { path = gallery.choice.path, choice = gallery.choice }
         elseif gallery.is_closed then
            session.screen = nil
         end
      end,
      drop = function(path)
         gallery:drop(path)
      end,
   }
end

---@param state kiln.GalleryState
local function introduce_sample(state)
   local session = state.session
   local layout, choice = session.layout, session.open_sketch.options.choice or {}
   if choice.note then
      session.print_report("kiln: note: " .. choice.note)
      session:show_message(choice.note, false, NOTE_SECONDS)
   end
   if choice.prints and not layout.open.log then
      layout.open.log, layout.sizes.log = true, math.max(layout.sizes.log, MIN_LOG_HEIGHT)
      state.has_opened_log = true
   elseif state.has_opened_log and not choice.prints then
      layout.open.log, state.has_opened_log = false, false
   end
end

---@param state kiln.GalleryState
---@param name string  Of a chooser.
---@param first kiln.Action[]?
local function show_chooser(state, name, first)
   local session, chooser = state.session, require("kiln.features.gallery.choosers")[name]
   session.ui.overlay = chooser(session.open_sketch.sketch.path, function(choice)
      session:switch { path = choice.path, choice = choice }
   end, first)
end

---@type kiln.Command[]
local commands = {
   {
      name = "gallery",
      title = "Open the gallery of samples",
      keys = { "ctrl+o" },
      order = 260,
      group = "Sketches",
      button = { icon = "gallery", order = 20 },
      is_global = true,
      run = toggle,
   },
   {
      name = "sketches",
      title = "New, open and recent sketches",
      keys = {},
      order = 261,
      run = function(state)
         local all = state.session.features.commands
         show_chooser(
            state,
            "recent",
            { all:action "new", all:action "open", all:action "gallery" }
         )
      end,
   },
}
for i, command in ipairs(chooser_commands) do
   commands[#commands + 1] = {
      name = command.name,
      title = command.title,
      keys = { command.key },
      order = 250 + i,
      group = "Sketches",
      run = function(state)
         show_chooser(state, command.name)
      end,
   }
end

---@type kiln.Feature
return {
   name = "gallery",
   new = function(session)
      return { session = session }
   end,
   outlives_sketch = true,
   commands = commands,
   gestures = { { "Drop a .lua or .cl file", "Open it", "Sketches" } },
   open = introduce_sample,
}
