-- The debugger's commands in gdb's words, and their output.
local Breakpoints = require "kiln.features.debugger.breakpoints"
local Record = require "kiln.features.debugger.trace.record"
local cli_values = require "kiln.cli.values"
local loops = require "kiln.features.debugger.loops"
local stack = require "kiln.features.debugger.stack"
local target = require "kiln.features.debugger.target"
local text = require "kiln.util.text"
local values = require "kiln.features.debugger.trace.values"

---@class kiln.DebugTerminal
---@field debugger kiln.Debugger
---@field print fun(line: string)
---@field level integer  Of the selected frame, from 1.
---@field printed integer  How many values have been.
---@field record kiln.ItemRecord?  This and the next three, as they were last printed.
---@field stop kiln.Stop?
---@field mismatch string?
---@field entered integer?
local Terminal = {}
Terminal.__index = Terminal

local LIST_LINES = 5

---@param debugger kiln.Debugger
---@param print fun(line: string)
---@return kiln.DebugTerminal
function Terminal.new(debugger, print)
   return setmetatable({ debugger = debugger, print = print, level = 1, printed = 0 }, Terminal)
end

---@param level integer
---@return string # "blur (src=src + 0, radius=2) at blur.cl:7"
function Terminal:describe_frame(level)
   local debugger, parts = self.debugger, {}
   local frame = debugger.frames[level]
   for _, object in ipairs(stack.variables(debugger.program, frame)) do
      local value = object.position and debugger.events:variable(object, debugger.position)
      parts[#parts + 1] = value
         and ("%s=%s"):format(
            object.name,
            values.format(value, { events = debugger.events, limit = 8 })
         )
   end
   local place = debugger.program:locate(frame.site.line)
   return ("%s (%s) at %s:%d"):format(
      frame.enter.owner,
      table.concat(parts, ", "),
      place.path,
      place.line
   )
end

---@param line integer  In the source's text.
function Terminal:print_line(line)
   local place = self.debugger.program:locate(line)
   self.print(("%d\t%s"):format(place.line, text.to_utf8(place.content or "")))
end

---@return string[] # What is new about the work-item, and why it stands where it does.
function Terminal:explain()
   local debugger, lines = self.debugger, {}
   local record, stop, who = debugger.record, debugger.stop, Record.name_item(debugger.record.item)
   if record ~= self.record then
      local launch = record.replay.launch
      local caller = launch.caller
         and (", launched at %s:%d"):format(launch.caller.name, launch.caller.line)
      lines[1] = ("%s() over %s%s: %s"):format(
         launch.kernel,
         text.shape(launch.range),
         caller or "",
         who
      )
   end
   if record.mismatch and (record ~= self.record or not self.mismatch) then
      lines[#lines + 1] = ("Warning: %s."):format(record.mismatch)
   end
   if stop ~= self.stop and stop.reason == "watchpoint" then
      lines[#lines + 1] = ("Watchpoint %d: %s"):format(
         stop.breakpoint.number,
         stop.breakpoint.watched.expression
      )
      lines[#lines + 1] = stop.old and "Old value = " .. debugger:format(stop.old)
      lines[#lines + 1] = "New value = " .. debugger:format(stop.new)
   elseif stop ~= self.stop then
      lines[#lines + 1] = stop.reason == "end"
            and ("End of the record: %s has finished."):format(who)
         or stop.reason == "fault" and "Error: " .. stop.text
         or stop.reason == "start" and record == self.record and "Start of the record."
         or stop.text
   end
   self.record, self.mismatch, self.stop = record, record.mismatch, stop
   return lines
end

function Terminal:print_stop()
   local debugger = self.debugger
   local record, stop, frame = debugger.record, debugger.stop, debugger.frames[1]
   for _, line in ipairs(self:explain()) do
      self.print(line)
   end
   if stop.reason ~= "step" or frame.entered ~= self.entered then
      local label = stop.reason == "breakpoint"
         and ("Breakpoint %d, "):format(stop.breakpoint.number)
      self.print((label or "") .. self:describe_frame(1))
   end
   local is_inside = stop.reason == "fault" or stop.reason == "nan"
   self:print_line(is_inside and record:at(stop.clock).site.line or frame.site.line)
   self.entered, self.level = frame.entered, 1
end

---@param label string
---@param value kiln.Value
---@param is_hexadecimal boolean?
function Terminal:print_value(label, value, is_hexadecimal)
   self.printed = self.printed + 1
   self.print(
      ("%s$%d = %s"):format(label, self.printed, self.debugger:format(value, is_hexadecimal))
   )
end

---@param word string
---@param default integer?
---@return integer
local function read_count(word, default)
   local count = word == "" and default or word:find "^%d+$" and math.tointeger(tonumber(word))
   return count or error(("expected a whole number, but got '%s'"):format(word), 0)
end

---@param method string  Of the debugger.
---@param ... any
---@return fun(terminal: kiln.DebugTerminal, rest: string)
local function moving(method, ...)
   local arguments = { ... }
   return function(terminal, rest)
      local debugger = terminal.debugger
      for _ = 1, read_count(rest, 1) do
         debugger[method](debugger, table.unpack(arguments))
         if debugger.stop.reason ~= (method:find "^step" and "step" or "breakpoint") then
            break
         end
      end
      terminal:print_stop()
   end
end

---@param where string  "FILE:LINE", "LINE", a function, or "" for the current line.
---@return string path
---@return integer? line
function Terminal:read_place(where)
   local program = self.debugger.program
   where = text.trim(where):gsub('^"(.*)"', "%1")
   local here = program:locate(self.debugger.frames[self.level].site.line)
   local path, line = where:match "^(.+):(%d+)$"
   if where == "" or where:find "^%d+$" then
      path, line = here.path, where == "" and here.line or where
   end
   for number in pairs(program:sites_of_kind "enter") do
      local place = program.sites[number].owner == where
         and program:locate(program.sites[number].line)
      path, line = place and place.path or path, place and place.line or line
   end
   return path, math.tointeger(tonumber(line))
end

---@param where string
function Terminal:list(where)
   local program, is_empty = self.debugger.program, true
   local path, line = self:read_place(where)
   local is_file = Breakpoints.file_matcher(path or "")
   for other in ipairs(line and program.build.source.lines or {}) do
      local place = program:locate(other)
      if is_file[place.path] and math.abs(place.line - line) <= LIST_LINES then
         self:print_line(other)
         is_empty = false
      end
   end
   if is_empty then
      error(("the program has no line or function '%s'"):format(where), 0)
   end
end

---@param rest string
function Terminal:add_breakpoint(rest)
   local debugger = self.debugger
   local where, condition = (" " .. rest):match "^(.-)%s+if%f[^%w_]%s*(.*)"
   local path, line = self:read_place(where or rest)
   if not line or condition == "" then
      error("give a place, as in `break blur.cl:12`, `break 12 if i == 3` or `break FUNCTION`", 0)
   end
   local place = debugger:check_breakpoint(path, line, condition)
   local added = debugger.breakpoints:add { path = path, line = place.line, condition = condition }
   self.print(("Breakpoint %d at %s:%d"):format(added.number, place.path, place.line))
end

---@param wants_parameters boolean
function Terminal:print_variables(wants_parameters)
   local is_empty = true
   for _, variable in ipairs(self.debugger:variables(self.level)) do
      if (variable.object.position ~= nil) == wants_parameters then
         self.print(("%s = %s"):format(variable.object.name, self.debugger:format(variable.value)))
         is_empty = false
      end
   end
   if is_empty then
      self.print(wants_parameters and "No arguments." or "No locals.")
   end
end

function Terminal:print_breakpoints()
   for _, point in ipairs(self.debugger.breakpoints.list) do
      local what = point.watched and "watch " .. point.watched.expression
         or ("break %s:%d%s"):format(
            point.path,
            point.line,
            point.condition and " if " .. point.condition or ""
         )
      self.print(("%d\t%s"):format(point.number, what))
   end
   if not self.debugger.breakpoints.list[1] then
      self.print "No breakpoints or watchpoints."
   end
end

---@param level integer
function Terminal:select_frame(level)
   if not self.debugger.frames[level] then
      error(("there is no frame #%d; `backtrace` lists them"):format(level - 1), 0)
   end
   self.level = level
   self.print(("#%d  %s"):format(level - 1, self:describe_frame(level)))
   self:print_line(self.debugger.frames[level].site.line)
end

---@param rest string
---@param what string
---@return string
local function require_text(rest, what)
   return rest ~= "" and rest or error("give " .. what, 0)
end

---@class kiln.DebugCommand
---@field [1] string  Its usage.
---@field [2] string  Its help.
---@field [3] fun(terminal: kiln.DebugTerminal, rest: string): string?
---@field short string?

---@type kiln.DebugCommand[]
local COMMANDS = {
   {
      "break FILE:LINE [if CONDITION]",
      "stop at a line or a function",
      Terminal.add_breakpoint,
      short = "b",
   },
   {
      "watch VARIABLE",
      "stop where it changes",
      function(self, rest)
         local added = self.debugger:watch(require_text(rest, "a variable"), self.level)
         self.print(("Watchpoint %d: %s"):format(added.number, rest))
      end,
   },
   {
      "delete [N]",
      "remove a breakpoint, or all",
      function(self, rest)
         local number = rest ~= "" and read_count(rest)
         local was_found = self.debugger.breakpoints:remove(function(breakpoint)
            return not number or breakpoint.number == number
         end)
         return (was_found or not number) and "" or error("there is no breakpoint " .. rest, 0)
      end,
      short = "d",
   },
   { "continue [N]", "run to the next breakpoint or failed check", moving "continue", short = "c" },
   { "next [N]", "run to the next line, over calls", moving "step", short = "n" },
   { "step [N]", "run to the next line, into calls", moving("step", true), short = "s" },
   {
      "finish",
      "run until the function returns",
      function(self)
         local value = self.debugger:finish(self.level)
         self:print_stop()
         return value and self:print_value("Value returned is ", value)
      end,
   },
   {
      "reverse-continue [N]",
      "go back to the last breakpoint",
      moving "continue_back",
      short = "rc",
   },
   { "reverse-next [N]", "go back a line, over calls", moving "step_back", short = "rn" },
   { "reverse-step [N]", "go back a line, into calls", moving("step_back", true), short = "rs" },
   {
      "reverse-finish",
      "go back to the call",
      function(self)
         self.debugger:finish_back(self.level)
         self:print_stop()
      end,
   },
   {
      "turn N",
      "go to that turn of the current loop",
      function(self, rest)
         local run = loops.innermost(self.debugger) or error("the work-item is not in a loop", 0)
         loops.go_to_turn(self.debugger, run, read_count(rest))
         self:print_stop()
      end,
   },
   {
      "nan",
      "go to the operation that made the work-item's NaN",
      function(self)
         self.debugger:find_nan()
         self:print_stop()
      end,
   },
   {
      "item X,Y",
      "start again with another work-item",
      function(self, rest)
         local item, wanted = cli_values.item(rest)
         target.open_item(self.debugger, self.debugger.command, item or error("give " .. wanted, 0))
         self:print_stop()
      end,
   },
   {
      "print [/x] EXPRESSION",
      "evaluate OpenCL C; /x shows integers in hexadecimal",
      function(self, rest)
         local expression = rest:match "^/x%s+(.*)"
         local value =
            self.debugger:evaluate(require_text(expression or rest, "an expression"), self.level)
         self:print_value("", value, expression ~= nil)
      end,
      short = "p",
   },
   {
      "info locals|args|breakpoints",
      "list them",
      function(self, rest)
         local function asks_for(word)
            return rest ~= "" and word:sub(1, #rest) == rest
         end
         if asks_for "locals" or asks_for "args" then
            return self:print_variables(asks_for "args")
         end
         return asks_for "breakpoints" and (self:print_breakpoints() or "")
            or error("give `info locals`, `info args` or `info breakpoints`", 0)
      end,
      short = "i",
   },
   {
      "backtrace",
      "show the call stack",
      function(self)
         for level in ipairs(self.debugger.frames) do
            self.print(("#%d  %s"):format(level - 1, self:describe_frame(level)))
         end
      end,
      short = "bt",
   },
   {
      "frame [N]",
      "select a frame, for print and info",
      function(self, rest)
         self:select_frame(read_count(rest, self.level - 1) + 1)
      end,
      short = "f",
   },
   {
      "up [N]",
      "select the caller",
      function(self, rest)
         self:select_frame(self.level + read_count(rest, 1))
      end,
   },
   {
      "down [N]",
      "select the callee",
      function(self, rest)
         self:select_frame(self.level - read_count(rest, 1))
      end,
   },
   { "list [PLACE]", "show the source around a line or a function", Terminal.list, short = "l" },
   {
      "quit",
      "end",
      function()
         return "quit"
      end,
      short = "q",
   },
}

COMMANDS[#COMMANDS + 1] = {
   "help",
   "show this list",
   function(self)
      for _, command in ipairs(COMMANDS) do
         self.print(("%-32s%-4s%s"):format(command[1], command.short or "", command[2]))
      end
   end,
}

---@type string[]
Terminal.WORDS = {}
for i, command in ipairs(COMMANDS) do
   Terminal.WORDS[i] = command[1]:match "^%S+"
end

---@param word string  A command, its short form, or a start that only it has.
---@return kiln.DebugCommand
local function find_command(word)
   local found = {}
   word = word == "where" and "backtrace" or word
   for i, command in ipairs(COMMANDS) do
      if Terminal.WORDS[i] == word or command.short == word then
         return command
      end
      found[#found + 1] = Terminal.WORDS[i]:sub(1, #word) == word and command or nil
   end
   local nearest = text.nearest(word, Terminal.WORDS)
   local remedy = nearest and ("did you mean '%s'?"):format(nearest) or "`help` lists them"
   if #found ~= 1 then
      error(("there is no command '%s'; %s"):format(word, remedy), 0)
   end
   return found[1]
end

---Raises what is wrong with the line.
---@param line string
---@return string? # "quit" to end.
function Terminal:run(line)
   local word, rest = text.trim(line):match "^([%w-]*)%s*(.*)"
   if word ~= "" or not (rest == "" or rest:find "^#") then
      return find_command(word ~= "" and word or rest)[3](self, rest)
   end
end

return Terminal
