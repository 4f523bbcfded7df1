-- Everything that the editor can do, and the keys that do it while it has the keyboard.
local Tab = require "kiln.features.editor.tab"
local brackets = require "kiln.features.editor.text.brackets"
local characters = require "kiln.features.editor.text.characters"
local edits = require "kiln.features.editor.text.edits"
local files = require "kiln.util.files"
local motions = require "kiln.features.editor.text.motions"
local paths = require "kiln.util.paths"

local actions = {}

---@alias kiln.EditorFunction fun(tab: kiln.Tab, editor: kiln.Editor)
---@alias kiln.EditorAction { run: kiln.EditorFunction, edits: boolean? }

---@type table<string, kiln.EditorAction>
actions.BY_KEY = {}

---The actions as commands of the window.
---@type kiln.Command[]
actions.COMMANDS = {}

---@param name string?  Nil for keys that need no listing.
---@param title string?
---@param keys string  Keys after "|" are not listed in the help. They are equivalents on other keyboard layouts.
---@param action kiln.EditorAction
local function define(name, title, keys, action)
   for key in keys:gmatch "[^%s|]+" do
      actions.BY_KEY[key] = action
   end
   if name and title then
      local command =
         { name = "editor_" .. name, title = "Editor: " .. title, keys = {}, is_local = true }
      for key in keys:match("[^|]*"):gmatch "%S+" do
         command.keys[#command.keys + 1] = key
      end
      function command.run(editor)
         editor:show()
         editor:perform(action)
      end
      table.insert(actions.COMMANDS, command)
   end
end

---@param run function
---@param argument any  Follows the tab.
---@return kiln.EditorAction
local function editing(run, argument)
   return {
      edits = true,
      run = function(tab)
         run(tab, argument)
      end,
   }
end

---@param method string  Of the editor.
---@param argument any
---@return kiln.EditorAction
local function editor_method(method, argument)
   return {
      run = function(_, editor)
         editor[method](editor, argument)
      end,
   }
end

for name, motion in pairs(motions) do
   local modifier, key = name:match "^(.-)([%w_]+)$"
   for shift, extends in pairs { [""] = false, ["shift+"] = true } do
      define(nil, nil, modifier .. shift .. key, {
         run = function(tab, editor)
            local document = tab.document
            local line, column, goal = motion(document, editor.page)
            if not extends and document:has_selection() and (name == "left" or name == "right") then
               local first, from, last, after = document:range()
               line, column = name == "left" and first or last, name == "left" and from or after
            end
            tab.scroll_y = tab.scroll_y + (name:find "^page" and line - document.line or 0)
            document:move_to(line, column, extends)
            document.goal = goal
         end,
      })
   end
end

define(nil, nil, "enter shift+enter", editing(edits.newline))
define(nil, nil, "backspace shift+backspace", editing(brackets.backspace))
define(nil, nil, "delete", editing(edits.erase, "right"))
define(nil, nil, "ctrl+backspace", editing(edits.erase, "ctrl+left"))
define(nil, nil, "ctrl+delete", editing(edits.erase, "ctrl+right"))
define(nil, nil, "escape", editor_method "escape")

---With nothing selected, it copies or cuts the whole line.
---@param is_cut boolean
---@return kiln.EditorAction
local function copying(is_cut)
   return {
      edits = is_cut,
      run = function(tab, editor)
         local document = tab.document
         local line, is_whole = document.line, not document:has_selection()
         local text = is_whole and document.lines[line] .. "\n" or document:selected()
         editor.session.ui.painter.copy(text)
         editor.copied_line = is_whole and text or nil
         if is_cut then
            if is_whole then
               edits.select_lines(document, line, line)
            end
            document:begin()
            document:insert ""
         end
      end,
   }
end

---@type kiln.EditorFunction
local function paste(tab, editor)
   local document, text = tab.document, editor.session.ui.painter.clipboard() or ""
   local line, column = document.line, document.column
   if #text > files.MAX_SOURCE_BYTES then
      return tab:show_error "The clipboard text is larger than the 16 MiB limit for a source file."
   end
   document:begin()
   if text == editor.copied_line and not document:has_selection() then
      document:insert(text, line, 1, line, 1)
      document:select(line + 1, column)
   elseif text ~= "" then
      document:insert(text)
   end
end

---@type kiln.EditorFunction
local function select_all(tab)
   tab.document:move_to(1, 1)
   tab.document:move_to(math.maxinteger, math.maxinteger, true)
end

---@type kiln.EditorFunction
local function go_to_bracket(tab)
   local pair = tab.highlighter:catch_up(tab.document.line) and tab.highlighter:pair(1 << 20)
   if pair then
      tab.document:move_to(pair[3], pair[4])
   end
end

---@type kiln.EditorFunction
local function go_to_problem(tab, editor)
   local best, least, document = nil, math.huge, tab.document
   for line, mark in pairs(editor:marks()) do
      local distance = (line - document.line - 1) % #document.lines
      if mark.kind ~= "value" and distance < least then
         best, least = line, distance
      end
   end
   if best then
      document:move_to(best, editor:marks()[best].column or 1)
   end
end

---@type kiln.EditorFunction
local function open_include(tab, editor)
   local line = tab.document.lines[tab.document.line]:sub(1, characters.LONG)
   local name = line:match '^%s*#%s*include%s*["<]([^">]+)'
   if name then
      local own = files.EMBEDDED .. "kernels/" .. name
      editor:jump { file = files.embedded(own) and own or paths.join(paths.folder(tab.path), name) }
   end
end

define("undo", "undo", "ctrl+z", editing(Tab.undo, false))
define("redo", "redo", "ctrl+y ctrl+shift+z", editing(Tab.undo, true))
define("cut", "cut", "ctrl+x | shift+delete", copying(true))
define("copy", "copy", "ctrl+c | ctrl+insert", copying(false))
define("paste", "paste", "ctrl+v | shift+insert", { edits = true, run = paste })
define("select_all", "select all", "ctrl+a", { run = select_all })
define("find", "find", "ctrl+f", editor_method("open_bar", "find"))
define("replace", "find and replace", "ctrl+h", editor_method("open_bar", "replace"))
define("next_match", "next match", "ctrl+n", editor_method("find", 1))
define("previous_match", "previous match", "ctrl+shift+n", editor_method("find", -1))
define("line", "go to line", "ctrl+g", editor_method("open_bar", "line"))
define("bracket", "go to the matching bracket", "ctrl+b", { run = go_to_bracket })
define("problem", "go to the next problem", "ctrl+j", { run = go_to_problem })
define("include", "open the include on this line", "ctrl+enter", { run = open_include })
define("complete", "complete the name", "ctrl+space", editor_method("complete", true))
define(
   "comment",
   "comment or uncomment",
   "ctrl+/ ctrl+shift+c | ctrl+shift+/ ctrl+shift+7 ctrl+shift+:",
   editing(edits.toggle_comment)
)
define("indent", "indent", "tab", editing(edits.indent))
define("outdent", "outdent", "shift+tab", editing(edits.outdent))
define("lines_up", "move the lines up", "alt+up", editing(edits.move_lines, -1))
define("lines_down", "move the lines down", "alt+down", editing(edits.move_lines, 1))
define("duplicate", "duplicate the lines", "ctrl+d", editing(edits.duplicate_lines))
define("next_tab", "next file", "ctrl+tab | ctrl+page_down", editor_method("cycle", 1))
define("previous_tab", "previous file", "ctrl+shift+tab | ctrl+page_up", editor_method("cycle", -1))
define(
   "larger",
   "larger text",
   "ctrl+= | ctrl++ ctrl+shift+= ctrl+shift++",
   editor_method("zoom", 1)
)
define("smaller", "smaller text", "ctrl+- | ctrl+6", editor_method("zoom", -1))
define("usual_size", "default text size", "ctrl+0", editor_method "zoom")
define("revert", "revert to the saved file", "", editing(Tab.reload))

return actions
