-- The controls and panels that the user has changed, kept for when the sketch is next opened in the
-- window. docs/reference/window.md gives the format. The files' times give the recent sketches.
local files = require "kiln.util.files"
local json = require "kiln.util.json"
local native = require "kiln.native"
local param_kinds = require "kiln.sketch.param_kinds"
local paths = require "kiln.util.paths"

---@class kiln.Settings
---@field session kiln.Session
---@field sketch_path string
---@field path string?  Nil if nothing may be written.
---@field controls table<string, kiln.RememberedValue>
---@field written string  The settings as text, when they were last loaded or saved.
---@field due number
local Settings = {}
Settings.__index = Settings

local VERSION, MAX_BYTES, INTERVAL = 1, 1 << 20, 0.25

---@param value any
---@return table # Empty unless the value is a table.
local function members(value)
   return type(value) == "table" and value or {}
end

---Invalid entries are ignored.
---@param stored table
function Settings:apply(stored)
   for name, control in pairs(members(stored.controls)) do
      local default, value = members(control).default, members(control).value
      if type(name) == "string" and type(default) == "string" and type(value) == "string" then
         self.controls[name] = { default = default, value = value }
      end
   end
   local layout = self.session.layout
   for _, feature in ipairs(self.session.features.panels) do
      local name = feature.name
      local panel = members(members(stored.panels)[name])
      if type(panel.open) == "boolean" then
         layout.open[name] = panel.open
         layout.sizes[name] = math.type(panel.size) and panel.size or layout.sizes[name]
      end
   end
end

---@return string
function Settings:format()
   local layout, panels = self.session.layout, {}
   for _, feature in ipairs(self.session.features.panels) do
      local name = feature.name
      panels[name] = { open = layout.open[name] or false, size = layout.sizes[name] }
   end
   local controls = setmetatable(self.controls, json.OBJECT)
   local stored =
      { version = VERSION, sketch = self.sketch_path, controls = controls, panels = panels }
   return json.format(json.from_lua(stored, { "version", "sketch", "panels" }), "") .. "\n"
end

---@return string?
local function settings_folder()
   local state = paths.state_folder()
   return state and state .. "/sketches"
end

---@param path string?
---@return table stored  Empty if the file is missing or damaged.
---@return string? content  Nil then.
local function read(path)
   local content = path and files.read(path, MAX_BYTES)
   local root = content and json.parse(content)
   return members(root and json.to_lua(root)), root and content
end

---@param path string
---@param content string
---@return boolean? saved
---@return string? reason
local function write(path, content)
   local made, reason = files.make_folders(paths.folder(path))
   if not made then
      return nil, reason
   end
   return files.replace(path, content, { durable = false })
end

---@param limit integer
---@return string[] # The paths of those that still exist, the latest first.
function Settings.recent_sketches(limit)
   local folder, found, sketches = settings_folder(), {}, {}
   for _, name in ipairs(folder and native.file.list(folder) or {}) do
      local path = folder .. "/" .. name
      local status = paths.extension(name) == "json" and native.file.status(path)
      if status and status.kind == "file" then
         found[#found + 1] = { path = path, time = status.modified }
      end
   end
   table.sort(found, function(a, b)
      return a.time > b.time
   end)
   for _, file in ipairs(found) do
      local sketch = #sketches < limit and read(file.path).sketch
      local status = type(sketch) == "string" and native.file.status(sketch)
      sketches[#sketches + 1] = status and status.kind == "file" and sketch or nil
   end
   return sketches
end

---Gives the session's new sketch what was stored for it.
---@param session kiln.Session
---@return kiln.Settings
function Settings.open(session)
   local sketch, folder = session.open_sketch.sketch, settings_folder()
   local self = setmetatable({ session = session, controls = {}, due = 0 }, Settings)
   self.sketch_path = native.file.real_path(sketch.path) or sketch.path
   self.path = folder and ("%s/%s.json"):format(folder, files.digest(self.sketch_path))
   local stored, content = read(self.path)
   if math.type(stored.version) and stored.version > VERSION then
      self.path = nil
   else
      self:apply(stored)
   end
   if self.path and not files.embedded(sketch.path) then
      -- This makes it the most recent. A failure matters only once there is a change to save.
      local least = json.from_lua({ version = VERSION, sketch = self.sketch_path }, { "version" })
      write(self.path, content or json.format(least, "") .. "\n")
   end
   sketch.params.remembered, self.written = self.controls, self:format()
   return self
end

function Settings:save()
   local content = self:format()
   if self.path and content ~= self.written then
      self.written = content
      local saved, reason = write(self.path, content)
      if not saved then
         local warning = "kiln: warning: controls and panels will not be remembered: %s: %s"
         self.session:report_problem(warning:format(self.path, reason))
         self.path = nil
      end
   end
end

---Call whenever the window has taken input, before the controls are applied.
function Settings:poll()
   local controls = self.session:model "controls" ---@type kiln.Controls
   for param in pairs(controls.pending) do
      self.controls[param.name] = param.kind ~= "button"
            and not controls:is_default(param)
            and {
               default = param_kinds.format(param, param.default),
               value = param_kinds.format(param, controls:value(param)),
            }
         or nil
   end
   if native.system.now() >= self.due then
      self.due = native.system.now() + INTERVAL
      self:save()
   end
end

return Settings
