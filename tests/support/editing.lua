-- The editor panel over real files, with a stand-in for the window and the sketch.
local Editor = require "kiln.features.editor.model"
local FileWatcher = require "kiln.app.file_watcher"
local Sandbox = require "support.sandbox"
local UiHarness = require "support.ui_harness"
local panel = require "kiln.features.editor.panel"
local ui_models = require "support.ui_models"

local Rig = {}
Rig.__index = Rig

-- `source` is a sandbox, or the content of a new one's file.
function Rig.open(source, name)
   name = name or "a.cl"
   local sandbox = type(source) == "string" and Sandbox.new { [name] = source } or source
   local self = setmetatable({ sandbox = sandbox, name = name, messages = {} }, Rig)
   local watcher = FileWatcher.new()
   watcher.files[sandbox:path(name)] = { roles = { kernel = true }, version = "1" }
   local function no() end
   local reloader = { is_loading = no, is_load_due = no, note_drag = no }
   function reloader.each_program()
      return pairs {}
   end
   function reloader.report()
      return self.report
   end
   local session = ui_models.session()
   local models = session.features.models
   session.open_sketch = { sketch = { path = sandbox:path(name) }, reloader = reloader }
   session.open_sketch.file_watcher, models.inspector, models.watch = watcher, {}, { by_line = {} }
   function session.defer(_, action)
      action()
   end
   function session.show_message(_, message)
      table.insert(self.messages, message)
   end
   self.harness = UiHarness.new(function(ui)
      return self.editor and panel.draw(ui, self.editor, 0, 0, ui.width, ui.height)
   end)
   session.ui, self.session, self.watcher = self.harness.ui, session, watcher
   self.editor = Editor.new(session)
   models.editor, models.check = self.editor, { findings = {} }
   self.editor:show()
   self:poll()
   self.tab = self.editor.tab
   self.document = self.tab.document
   return self
end

-- Long enough for a change on disk to be noticed.
function Rig:poll()
   for _ = 1, 2 do
      self.editor.next_poll = 0
      self.editor:poll(false)
   end
   self.harness:send()
end

function Rig:keys(names)
   self.harness:keys(names)
   return self
end

function Rig:type(text)
   for character in text:gmatch(utf8.charpattern) do
      if character == "\n" then
         self:keys "enter"
      else
         self.harness:send(
            { kind = "key", name = character, is_down = true },
            { kind = "text", text = character }
         )
      end
   end
   return self
end

function Rig:text()
   return self.editor.tab.document:text()
end

function Rig:on_disk()
   return self.sandbox:read(self.name)
end

-- The middle of a cell, both counted from 1, before any scrolling.
function Rig:point(line, cell)
   return 47 + (cell - 0.75) * 7, 34 + (line - 0.5) * 17
end

-- As if the process had been killed.
function Rig:kill()
   for _, tab in ipairs(self.editor.tabs) do
      tab.journal:abandon()
   end
end

return Rig
