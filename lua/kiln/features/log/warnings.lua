-- The warnings that the status line counts. Unchanged source is not built again, and so does not
-- warn again. A warning therefore stays until its own file changes, or any file if it names none.
local links = require "kiln.ui.links"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"

---@class kiln.Warnings
---@field session kiln.Session
---@field list { line: string, summary: string, file: string?, version: string?, saves: integer }[]
---@field saves integer  The sketch's count of saves at the last update.
local Warnings = {}
Warnings.__index = Warnings

local MAX_WARNINGS = 100

---@param session kiln.Session
---@return kiln.Warnings
function Warnings.new(session)
   return setmetatable({ session = session, list = {}, saves = 0 }, Warnings)
end

---@param path string?
---@return string?
local function version_of(path)
   local status = path and native.file.status(path)
   return status and status.version or nil
end

---@private
---@param line string
function Warnings:add_line(line)
   local list, place, message = self.list, links.parse(line)
   local index = 1
   while list[index] and list[index].line ~= line do
      index = index + 1
   end
   if index <= MAX_WARNINGS then
      local summary = place and ("%s:%d: %s"):format(paths.name(place.file), place.line, message)
         or line:gsub("^kiln: ", "")
      list[index] = {
         line = line,
         summary = summary:gsub("warning: ", "", 1),
         file = place and place.file,
         version = version_of(place and place.file),
         saves = self.session.open_sketch.reloader:count_saves(),
      }
   end
end

---@param report string  It may hold several warnings, or only a note.
function Warnings:add(report)
   local has_severity = false
   for line in report:gmatch "[^\n]+" do
      local head = line:match "^[^|]*" -- Without any excerpt of source.
      if head:find "%f[%a]warning: " then
         self:add_line(line)
      end
      has_severity = has_severity or head:find "%f[%a]warning: " or head:find "%f[%a]note: "
   end
   if not has_severity then
      self:add_line(report:match "[^\n]*")
   end
end

---Forgets those that a save has outdated.
---@return boolean is_changed
function Warnings:update()
   local saves, old = self.session.open_sketch.reloader:count_saves(), self.list
   if saves == self.saves then
      return false
   end
   self.saves, self.list = saves, {}
   for _, warning in ipairs(old) do
      if
         warning.saves == saves
         or warning.version and warning.version == version_of(warning.file)
      then
         table.insert(self.list, warning)
      end
   end
   return #self.list ~= #old
end

---Moves them from the status line to the log, which has their whole text.
function Warnings:show_in_log()
   self.list, self.session.log.wants_end = {}, true
   self.session:show_panel "log"
end

---@param status kiln.Status
function Warnings:add_to_status(status)
   local count = #self.list
   if count > 0 and not status.warning then
      local amount = text.count(count, "warning"):gsub("^" .. MAX_WARNINGS, "%0+")
      status.warning = { text = amount .. " · " .. self.list[1].summary, command = "warnings" }
   end
end

return Warnings
