-- One file in the editor. Keeps its text and the file on disk synchronised without losing changes
-- to either.
local Document = require "kiln.features.editor.text.document"
local Highlighter = require "kiln.features.editor.text.highlighter"
local Journal = require "kiln.features.editor.journal"
local Names = require "kiln.features.editor.text.names"
local edits = require "kiln.features.editor.text.edits"
local files = require "kiln.util.files"
local languages = require "kiln.features.editor.text.languages"
local line_endings = require "kiln.features.editor.text.line_endings"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local read_only = require "kiln.util.read_only"
local text = require "kiln.util.text"

---Its document, highlighter and language are nil until it is first shown.
---@class kiln.Tab: kiln.Code
---@field path string
---@field name string
---@field key string  Its path with symbolic links resolved.
---@field roles table<kiln.FileRole, true>
---@field names kiln.Names
---@field journal kiln.Journal
---@field encoding kiln.Encoding
---@field base string  The digest of the file that the text came from.
---@field saved_version integer?  The document's version when it last matched the file.
---@field disk_version string|false  Of the file when it was last read or written.
---@field seen_version string|false|nil  At the last poll.
---@field shifts integer[][]  Lines inserted and deleted since the sketch read the text.
---@field on_rerun fun(tab: kiln.Tab)  Called when the sketch should read the file again.
---@field scroll_x number  In cells.
---@field scroll_y number  In lines.
---@field reveal true|"center"|"exact"|nil  The view is to scroll to the caret.
---@field is_read_only boolean?
---@field is_conflicted boolean?  Both the text and the file on disk have changed.
---@field notice { text: string, is_problem: boolean? }?
---@field has_checked_journals boolean?  Its journals have been looked for.
---@field has_journal_failed boolean?  The journal has failed.
local Tab = {}
Tab.__index = Tab

---@param path string
---@return string
function Tab.key_of(path)
   local folder = native.file.real_path(paths.folder(path))
   return native.file.real_path(path) or folder and paths.join(folder, paths.name(path)) or path
end

---@param path string
---@return string|false
local function version_of(path)
   local status = native.file.status(path)
   return status and status.version or false
end

---Nothing is read until `open`.
---@param path string
---@param journals string?  Their folder.
---@param on_rerun fun(tab: kiln.Tab)
---@return kiln.Tab
function Tab.new(path, journals, on_rerun)
   local self =
      { path = path, key = Tab.key_of(path), name = paths.name(path), on_rerun = on_rerun }
   self.roles, self.shifts, self.scroll_x, self.scroll_y = {}, {}, 0, 0
   self.journal = Journal.new(journals, self.key)
   return setmetatable(self, Tab)
end

---@return { text: string, encoding: kiln.Encoding, digest: string }?
---@return string? reason
function Tab:read()
   local bytes, reason = files.embedded(self.path), "it is not a regular file" ---@type string?, string?
   local status = native.file.status(self.key)
   if not bytes and (not status or status.kind == "file") then
      bytes, reason = files.read(self.key, files.MAX_SOURCE_BYTES)
   end
   if not bytes then
      return nil, reason
   end
   local content, encoding_or_reason = text.decode(bytes)
   return content
      and { text = content, encoding = encoding_or_reason, digest = files.digest(bytes) },
      encoding_or_reason
end

---@param own_slot string?  Of its journal before a restart.
function Tab:open(own_slot)
   if self.document then
      return
   end
   self.disk_version = version_of(self.key)
   self.seen_version = self.disk_version
   local disk, reason = self:read()
   local document = Document.new(disk and disk.text or "")
   self.document, self.saved_version, self.language =
      document, 0, languages.of(self.path, self.roles.shader)
   self.highlighter, self.names = Highlighter.new(document, self.language), Names.new(self)
   self.encoding, self.base = disk and disk.encoding or "utf-8", disk and disk.digest or "0"
   table.insert(document.listeners, function(splice)
      local shift = #splice.lines ~= splice.count and { splice.first, splice.count, #splice.lines }
      if shift and splice.count == 1 and splice.lines[2] and not splice.lines[1]:find "%S" then
         shift = { splice.first, 0, #splice.lines - 1 } -- The line's text has been pushed down.
      end
      self.shifts[#self.shifts + 1] = shift or nil
   end)
   local unsaved = self.journal:recover(own_slot)
   if unsaved then
      self:restore(unsaved)
   elseif files.embedded(self.path) then
      local notice = files.is_sample(self.path)
            and "This sample is read-only. Ctrl+O, then Enter, offers a copy to edit."
         or "This header is part of Kiln, so it is read-only."
      self.is_read_only, self.notice = true, { text = notice }
   elseif not disk then
      self.is_read_only = true
      self:show_error("Cannot read %s: %s.", self.name, reason)
   end
   self.indent = edits.guess_indent(document.lines) or self.language.indent
   table.insert(document.listeners, function(splice)
      self:write_journal(splice)
   end)
end

---@param unsaved kiln.Unsaved
function Tab:restore(unsaved)
   self.document:assign(unsaved.lines, unsaved.endings)
   if not self:is_modified() then
      return self.journal:discard()
   end
   self.document:move_to(unsaved.line, 1)
   self.is_conflicted = self.base ~= unsaved.base and self.disk_version ~= false
   self.base, self.encoding, self.reveal = unsaved.base, unsaved.encoding, "center"
   self.notice = { text = "Your unsaved text is back. Ctrl+Z shows the saved file." }
end

---@param format string
---@param ... any
function Tab:show_error(format, ...)
   self.notice = { text = format:format(...), is_problem = true }
end

---@param splice kiln.Splice?
function Tab:write_journal(splice)
   local written, reason = self.journal:write(self.document, self, splice)
   if not written and not self.has_journal_failed then
      self:show_error("Unsaved text would not survive a crash (%s). Save often.", reason)
   end
   self.has_journal_failed = not written
end

---@return boolean
function Tab:is_modified()
   return self.document ~= nil and self.document.version ~= self.saved_version
end

---@return boolean # Whether the sketch runs text that is not saved.
function Tab:is_previewed()
   return files.get_unsaved(self.key) ~= nil
end

---Makes the sketch run the current text without saving it.
function Tab:preview()
   files.set_unsaved(self.key, self:is_modified() and self.document:text() or nil)
   self.shifts = {}
   self.on_rerun(self)
end

---Maps a line of the text that the sketch runs to its current line.
---@param line integer
---@return integer
function Tab:map_line(line)
   for _, shift in ipairs(self.shifts) do
      local first, old, new = table.unpack(shift)
      line = line >= first + old and line + new - old
         or math.min(line, math.max(first + new - 1, 1))
   end
   return math.min(line, #self.document.lines)
end

---Records that the text matches the file.
function Tab:mark_saved()
   self.saved_version, self.document.step = self.document.version, nil
   self.shifts, self.is_conflicted, self.notice = {}, false, nil
   files.set_unsaved(self.key, nil)
   self.journal:discard()
end

---@param is_redo boolean?
---@return kiln.UndoStep? # Nil if there was nothing to undo.
function Tab:undo(is_redo)
   local step = self.document:undo(is_redo)
   if step and (step.kind == "number" or self:is_previewed() and not self:is_modified()) then
      self:preview()
   end
   if step and not self:is_modified() then
      local is_conflicted = self.is_conflicted
      self:mark_saved()
      self.disk_version = not is_conflicted and self.disk_version or "unread"
   end
   return step
end

---Replaces the text with the file's. This can be undone.
function Tab:reload()
   self.disk_version = version_of(self.key)
   local disk, reason = self:read()
   if not disk then
      return self:show_error("Cannot read %s: %s. Its last text is still here.", self.name, reason)
   end
   self.document:assign(line_endings.split(disk.text))
   self.encoding, self.base, self.is_read_only = disk.encoding, disk.digest, false
   if self:is_previewed() then
      self.on_rerun(self)
   end
   self:mark_saved()
end

---Resolves a conflict in favour of the editor's text. The next save overwrites the file.
function Tab:keep_own_text()
   self.disk_version = version_of(self.key)
   local disk = self:read()
   self.base, self.saved_version, self.is_conflicted = disk and disk.digest or "0", nil, false
   self:write_journal()
end

---@param is_urgent boolean?  Otherwise a change must last for two polls, since a save has several steps.
---@return boolean is_changed
---@return boolean? is_reloaded  The text has been replaced.
function Tab:poll(is_urgent)
   local key = native.file.real_path(self.path)
   if key and key ~= self.key then -- A link now leads elsewhere.
      files.set_unsaved(key, files.get_unsaved(self.key))
      files.set_unsaved(self.key, nil)
      self.key = key
   end
   local version, seen = version_of(self.key), self.seen_version
   self.seen_version = version
   if version == self.disk_version or version ~= seen and not is_urgent then
      return false
   end
   local disk = self:read()
   self.disk_version = version
   if disk and disk.digest == self.base then
      self.is_conflicted, self.notice = false, nil
   elseif not version then
      self.is_conflicted = false
      self:show_error("%s was deleted from the disk. Ctrl+S writes it again.", self.name)
   elseif not self:is_modified() or disk and disk.text == self.document:text() then
      self:reload()
      return true, true
   else
      self.is_conflicted = true
   end
   return true
end

---@return boolean is_saved  If not, the tab says why.
function Tab:save()
   self:poll(true)
   if self.is_read_only or self.is_conflicted then
      return false
   end
   local bytes = text.encode(self.document:text(), self.encoding)
   local saved, reason = bytes, "UTF-16 cannot hold the bytes that are marked red" ---@type any, string?
   if bytes and bytes == files.read(self.key, files.MAX_SOURCE_BYTES) then
      self.on_rerun(self) -- The watcher will see no change.
   elseif bytes then
      saved, reason = files.replace(self.key, bytes)
   end
   if not (bytes and saved) then
      reason = read_only.remedy(self.key) or reason
      self:show_error("Cannot save %s: %s. Your text is still here.", self.name, reason)
      return false
   end
   self.base, self.disk_version = files.digest(bytes), "unread" -- Another save may have followed.
   self:mark_saved()
   return true
end

return Tab
