-- kiln debug
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local shutdown = require "kiln.cli.shutdown"
local target = require "kiln.features.debugger.target"
local text = require "kiln.util.text"

local PROMPT, HISTORY_SIZE = "(kiln) ", 500

-- The script may redirect or replace these.
local stdin, stdout = io.stdin, io.stdout

---@param words string[]
---@return fun(): string? # An empty line repeats the last, as in gdb.
local function terminal_lines(words)
   local editor, failure = native.line_editor.create(HISTORY_SIZE)
   if not editor then
      messages.stop(messages.FAILED, "%s", failure)
   end
   ---@cast editor kiln.LineEditor
   local function complete(start)
      local found = {}
      for _, word in ipairs(words) do
         found[#found + 1] = word:sub(1, #start) == start and word or nil
      end
      return #found == 1 and found[1]:sub(#start + 1) .. " " or nil,
         found[2] and table.concat(found, "  ")
   end
   local last = ""
   return function()
      local line, is_cancelled = native.line_editor.read(editor, PROMPT, complete)
      if line and line:find "%S" then
         native.line_editor.remember(editor, line)
         last = line
      end
      return is_cancelled and ""
         or line and (line:find "%S" and line or last:find "^%s*[bwd]" and "" or last)
   end
end

---@return fun(): string?
local function piped_lines()
   local waiting = {}
   return function()
      if not waiting[1] then
         local line = stdin:read "L"
         if line and line:find "\0" then
            messages.stop(
               messages.FAILED,
               "the input contains NUL bytes; give it as UTF-8 text, not UTF-16"
            )
         end
         waiting = line and text.lines(text.normalize(line)) or {}
      end
      return table.remove(waiting, 1)
   end
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   if command_line.dap then
      local adapter = require "kiln.features.debugger.adapter"
      local succeeded, failure = pcall(adapter.serve, stdin, stdout, command_line)
      shutdown.finish()
      return succeeded and messages.OK or messages.stop(messages.FAILED, "%s", failure)
   elseif not command_line.file then
      messages.stop(messages.WRONG_USAGE, "missing argument 'FILE'\nSee `kiln debug --help`.")
   end
   local is_open, debugger, fault = pcall(target.open, command_line)
   if not is_open then
      shutdown.finish()
      local failure = tostring(debugger)
      messages.report(failure:find "^[^\n]-:%d+:" and failure or "kiln: " .. failure)
      return messages.FAILED
   elseif fault then
      messages.report(fault)
      messages.report "`item` goes to the work-item that failed, and `continue` to the place."
   end
   local Terminal = require "kiln.features.debugger.terminal"
   local terminal = Terminal.new(debugger, function(line)
      stdout:write(line, "\n")
   end)
   terminal:print_stop()
   stdout:flush()
   local is_terminal = native.system.is_terminal(stdin)
   for line in is_terminal and terminal_lines(Terminal.WORDS) or piped_lines() do
      local succeeded, result = pcall(terminal.run, terminal, line)
      stdout:flush()
      if not succeeded then
         messages.report("kiln: " .. tostring(result))
      elseif result == "quit" then
         break
      end
   end
   shutdown.finish()
   return messages.OK
end
