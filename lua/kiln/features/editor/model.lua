-- The model behind the editor panel. All of it may run in the middle of a frame, so it asks for
-- reloads through the session.
local Number = require "kiln.features.editor.text.number"
local Search = require "kiln.features.editor.text.search"
local Tabs = require "kiln.features.editor.tabs"
local actions = require "kiln.features.editor.actions"
local brackets = require "kiln.features.editor.text.brackets"
local characters = require "kiln.features.editor.text.characters"
local edits = require "kiln.features.editor.text.edits"
local line_endings = require "kiln.features.editor.text.line_endings"
local links = require "kiln.ui.links"
local marks = require "kiln.features.editor.marks"
local native = require "kiln.native"
local quit_dialog = require "kiln.features.editor.quit_dialog"
local text = require "kiln.util.text"

local now = native.system.now

---@class kiln.Completion
---@field names string[]
---@field owner string  What qualifies them, as in "kiln.".
---@field first integer  The column at which they would start.
---@field index integer
---@field is_explicit boolean?

---@class kiln.Editor
---@field session kiln.Session
---@field tabs kiln.Tabs
---@field tab kiln.Tab?
---@field font_size integer
---@field page integer  The number of visible lines.
---@field wants_focus boolean?
---@field search kiln.TextSearch
---@field bar { kind: string, is_new: boolean, status: string?, is_problem: boolean? }?
---@field completion kiln.Completion?
---@field call kiln.TypedCall?  Shown while its arguments are typed.
---@field number kiln.DraggedNumber?
---@field open_sketch kiln.OpenSketch?  The sketch that the tabs were last synchronised with.
---@field warnings table<kiln.Tab, { text: string, version: string? }>
---@field marked { [integer]: any, marks: table<integer, kiln.Mark> }?  Cached, with their inputs.
---@field copied_line string?  What was copied with nothing selected.
---@field next_poll number
---@field is_quit_confirmed boolean?  The user has chosen to save or discard unsaved text.
local Editor = { now = now }
Editor.__index = Editor

local POLL_INTERVAL, NAME_BYTES = 0.1, 8000
local FONT_SIZE, MIN_FONT_SIZE, MAX_FONT_SIZE = 12, 8, 32

---@param session kiln.Session
---@return kiln.Editor
function Editor.new(session)
   local self =
      { session = session, search = Search.new(), warnings = {}, next_poll = 0, page = 20 }
   self.tabs = Tabs.new(function(tab)
      self.warnings[tab] = nil
      session:defer(function()
         for role in pairs(next(tab.roles) and tab.roles or { script = true }) do
            session.open_sketch.file_watcher:touch(role)
         end
      end)
   end)
   self.font_size = FONT_SIZE
   return setmetatable(self, Editor)
end

---@return table # Everything except the text, which is in the journals.
function Editor:save_state()
   local all = { font_size = self.font_size, has_focus = self.session.ui.focus == self }
   for _, tab in ipairs(self.tabs) do
      local document = tab.document
      all[#all + 1] = document
         and {
            path = tab.path,
            roles = tab.roles,
            slot = tab.journal.slot,
            place = { document.line, document.column, tab.scroll_x, tab.scroll_y },
            is_current = tab == self.tab,
         }
   end
   return all
end

---@param saved table
function Editor:restore_state(saved)
   self.font_size, self.wants_focus = saved.font_size, saved.has_focus
   for _, old in ipairs(saved) do
      local tab = self.tabs:add(old.path)
      tab.roles = old.roles
      tab:open(old.slot)
      tab.document:move_to(old.place[1], old.place[2])
      tab.scroll_x, tab.scroll_y, tab.reveal = old.place[3], old.place[4], nil
      self.tab = old.is_current and tab or self.tab
   end
end

---Call when the text or the caret changes, other than by typing or dragging a number.
function Editor:close_popups()
   self.completion, self.call, self.number = nil, nil, nil
end

---@param tab kiln.Tab
function Editor:choose(tab)
   tab:open()
   self:close_popups()
   self.tab, self.next_poll = tab, 0
end

---@return kiln.Tab
function Editor:current()
   if not self.tab then
      self:choose(self.tabs:add(self.session.open_sketch.sketch.path))
   end
   return self.tab
end

function Editor:show()
   self.session:show_panel "editor"
   self.wants_focus = true
end

---@param direction integer
function Editor:cycle(direction)
   for i, tab in ipairs(self.tabs) do
      if tab == self.tab then
         return self:choose(self.tabs[(i - 1 + direction) % #self.tabs + 1])
      end
   end
end

---@param steps integer?  Nil for the default size.
function Editor:zoom(steps)
   local size = steps and self.font_size + steps or FONT_SIZE
   self.font_size = math.max(MIN_FONT_SIZE, math.min(size, MAX_FONT_SIZE))
end

---@param place kiln.FilePlace
function Editor:jump(place)
   if not self.tabs:find(place.file) and not Tabs.can_open(place.file) then
      return self.session:show_message("There is no file " .. place.file, true)
   end
   local tab = self.tabs:add(place.file)
   self:choose(tab)
   self:show()
   self.wants_focus = not place.keeps_focus
   if place.line then
      local line = tab:map_line(math.max(1, place.line))
      tab.document:move_to(line, place.column or tab.document.lines[line]:match "^%s*()")
      tab.reveal = "center"
   end
end

---Keeps the warnings of a report, for as long as their files stay as they are.
---@param report string
function Editor:add_warnings(report)
   for line in report:gmatch "[^\n]+" do
      local place, message = links.parse(line)
      local status = place and message:find "^warning: " and native.file.status(place.file)
      if place and status then
         local tab = self.tabs:add(place.file)
         local old = self.warnings[tab]
         local before = old and old.version == status.version and old.text:sub(-20000) or ""
         self.warnings[tab] = { text = before .. "\n" .. line, version = status.version }
      end
   end
end

---@return table<integer, kiln.Mark>
function Editor:marks()
   local session, tab = self.session, self:current()
   local check, warnings = session:model("inspector").check, self.warnings[tab]
   local sources = {
      report = session.open_sketch.reloader:report(),
      warnings = warnings and warnings.version == tab.seen_version and warnings.text or nil,
      findings = session:model("check").findings,
      asked_findings = check and not check.is_outdated and check.findings or nil,
      watched = session:model("watch").by_line,
   }
   local inputs = { tab, tab.shifts, #tab.shifts, sources.watched, sources.findings }
   inputs[6], inputs[7], inputs[8] =
      sources.report or "", sources.warnings or "", sources.asked_findings or ""
   for i, input in ipairs(inputs) do
      self.marked = self.marked and self.marked[i] == input and self.marked or nil
   end
   if not self.marked then
      inputs.marks = marks.gather(tab, sources, function(path)
         return self.tabs:find(path) == tab
      end)
      self.marked = inputs
   end
   return self.marked.marks
end

---@param action kiln.EditorAction
function Editor:perform(action)
   local tab = self:current()
   if not (action.edits and tab.is_read_only) then
      self:close_popups()
      tab.reveal = true
      action.run(tab, self)
   end
end

---@param is_requested boolean?  Otherwise it needs two letters, and ignores comments and strings.
function Editor:complete(is_requested)
   local tab = self:current()
   local document = tab.document
   local line, column = document.lines[document.line], document.column
   local kind = tab.highlighter:token_at(document.line, column - 1)
   local is_due = line:sub(math.max(1, column - 2), column - 1):find "^[%w_][%w_.]$"
      and not line:find("^" .. characters.WORD, column)
      and kind ~= "comment"
      and kind ~= "string"
   if (is_requested or is_due) and not tab.is_read_only then
      local names, first, owner = tab.names:complete()
      self.completion = names[1]
         and { names = names, owner = owner, first = first, index = 1, is_explicit = is_requested }
   end
   self.call = tab.names:call()
end

---@param index integer
function Editor:accept(index)
   local document, completion = self.tab.document, assert(self.completion)
   document:begin()
   document:insert(
      completion.names[index],
      document.line,
      completion.first,
      document.line,
      document.column
   )
   self.completion = nil
end

---@param typed string
function Editor:type(typed)
   self:perform {
      edits = true,
      run = function(tab)
         brackets.type(tab, typed)
         self:complete()
      end,
   }
end

---@param key kiln.InputEvent
---@return boolean # False if the window should handle the key.
function Editor:press(key)
   local chord = (key.ctrl and "ctrl+" or "")
      .. (key.alt and "alt+" or "")
      .. (key.shift and "shift+" or "")
      .. key.name
   local completion, call, action = self.completion, self.call, actions.BY_KEY[chord]
   if completion and (chord == "up" or chord == "down") then
      completion.index = (completion.index - (chord == "up" and 2 or 0)) % #completion.names + 1
      completion.is_explicit = true
   elseif completion and (chord == "tab" or chord == "enter" and completion.is_explicit) then
      self:accept(completion.index)
   elseif (completion or call) and chord == "escape" then
      self:close_popups()
   elseif action then
      self:perform(action)
      if completion and chord == "backspace" then
         self:complete()
      elseif call and (chord == "backspace" or chord == "enter") then
         self.call = self:current().names:call()
      end
   else
      return not key.ctrl and not key.name:find "^f%d"
   end
   return true
end

function Editor:escape()
   local tab = self:current()
   if not self.bar then
      tab.document:move_to(tab.document.line, tab.document.column)
      tab.notice = tab.is_read_only and tab.notice or nil
   end
   self.bar, self.wants_focus, tab.reveal = nil, true, nil
end

---@param kind "find"|"replace"|"line"
function Editor:open_bar(kind)
   local document = self:current().document
   if kind ~= "line" and document:has_selection() and document.line == document.anchor_line then
      self.search.text = document:selected():sub(1, 1000)
   end
   self.bar, self.wants_focus = { kind = kind, is_new = true }, false
end

---@param direction integer
---@param replaces "one"|"all"|nil
function Editor:find(direction, replaces)
   local tab, search, bar = self:current(), self.search, self.bar or {}
   if replaces and tab.is_read_only then
      return
   elseif replaces == "all" then
      bar.status, bar.is_problem =
         text.count(search:replace_all(tab.document), "match") .. " replaced", false
      return
   end
   local is_found = replaces and search:replace(tab.document) or search:go(tab.document, direction)
   bar.is_problem = not is_found and search.text ~= ""
   bar.status, tab.reveal = bar.is_problem and "No match" or nil, "center"
end

---@param line integer
---@param column integer
---@param unit "word"|"line"
function Editor:select_around(line, column, unit)
   local document = self:current().document
   if unit == "line" then
      return edits.select_lines(document, line, line)
   end
   local first, after = characters.word(document.lines[line], column)
   document:move_to(line, first)
   document:move_to(
      line,
      after > first and after or characters.after(document.lines[line], first),
      true
   )
end

---@param line integer
---@param column integer
---@return kiln.DraggedNumber?
function Editor:number_at(line, column)
   return not self.tab.is_read_only and Number.at(self.tab, line, column) or nil
end

---@param steps number
function Editor:drag_number(steps)
   if self.number and self.number:set(steps) then
      self.session.open_sketch.reloader:note_drag()
      self.tab:preview()
   end
end

---Saves every modified file, since a kernel and its script often change together.
---@return boolean is_saved
function Editor:save()
   local modified, failed = self.tabs:modified(), nil
   for _, tab in ipairs(#modified > 0 and modified or { self:current() }) do
      failed = not tab:save() and not tab.is_read_only and tab or failed
   end
   if failed then
      self:choose(failed)
      self:show()
      local reason = failed.is_conflicted
         and failed.name .. " was not saved: it has changed on disk"
      self.session:show_message(reason or failed.notice.text, true)
   end
   self.completion, self.call = nil, nil
   return not failed
end

---Changes a file for another feature, and makes the sketch run the result. The file is saved only
---if that saves none of the user's own typing.
---@param path string
---@param edit fun(tab: kiln.Tab): kiln.UndoStep?
---@return boolean is_changed
function Editor:edit_file(path, edit)
   local tab = self.tabs:add(path)
   tab:open()
   tab:poll(true)
   if tab.is_read_only then
      self.session:show_message(tab.notice.text, true)
      return false
   end
   local was_saved = not tab:is_modified()
   local step = edit(tab)
   if not step then
      return false
   end
   self:close_popups()
   local should_save = was_saved and step.kind == "rewrite"
   if not (should_save and tab:save()) then
      tab:preview()
      if should_save and tab.notice then
         self.session:show_message(tab.notice.text, true)
      end
   end
   return true
end

---Changes a file's text in one undo step, and reloads the sketch. The editor stays as it is shown.
---@param path string
---@param change fun(text: string): string?  Lines end in "\n" on both sides. Nil changes nothing.
---@return boolean is_changed  A read-only file is not, and the user is told why.
function Editor:rewrite(path, change)
   return self:edit_file(path, function(tab)
      local document = tab.document
      local version, new = document.version, change(table.concat(document.lines, "\n"))
      if new then
         document:assign(line_endings.split(new), nil, "rewrite")
      end
      return document.version ~= version and document.undos[#document.undos] or nil
   end)
end

---@param path string
---@return boolean is_changed
function Editor:undo_in(path)
   return self:edit_file(path, function(tab)
      return tab:undo()
   end)
end

---@param path string
---@return boolean is_changed
function Editor:redo_in(path)
   return self:edit_file(path, function(tab)
      return tab:undo(true)
   end)
end

---@return boolean # If not, the user is being asked.
function Editor:may_quit()
   local session, modified = self.session, self.tabs:modified()
   if #modified == 0 or self.is_quit_confirmed then
      return true
   end
   session.needs_draw = true
   session.ui.overlay = quit_dialog.overlay(modified, function(answer)
      for _, tab in ipairs(answer == "discard" and modified or {}) do
         tab.journal:discard()
      end
      self.is_quit_confirmed = answer == "discard" or self:save()
      session.is_closing = self.is_quit_confirmed
   end)
   return false
end

---Call whenever the window has taken input.
---@param has_input boolean
---@return boolean needs_draw
function Editor:poll(has_input)
   local session, is_changed = self.session, false
   local jump = session.ui.jump
   if jump then
      session.ui.jump = nil
      self:jump(jump)
   end
   if self.open_sketch ~= session.open_sketch then
      self.tab, self.open_sketch, self.next_poll =
         not self.open_sketch and self.tab or nil, session.open_sketch, 0
   end
   if now() >= self.next_poll then
      local count = #self.tabs
      local restored = self.tabs:sync(session.open_sketch, self.tab)
      if restored then
         self:choose(restored)
         session.layout.open.editor, is_changed = true, true
         session:show_message(("Unsaved text of %s is back in the editor"):format(restored.name))
      end
      for _, tab in ipairs(self.tabs) do
         if tab.document then
            local has_changes, is_reloaded = tab:poll()
            is_changed = is_changed or has_changes
            if is_reloaded then
               self:close_popups()
            end
         end
      end
      is_changed, self.next_poll = is_changed or count ~= #self.tabs, now() + POLL_INTERVAL
   end
   if has_input and self.number and session.ui.active == self then
      session:draw_at_once() -- A step of the drag takes effect only in a draw.
   end
   if not has_input and session.ui.focus == self and self.tab then
      self.tab.names:build_index(NAME_BYTES)
   end
   return is_changed and session.layout.open.editor or false
end

return Editor
