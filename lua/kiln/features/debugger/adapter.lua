-- kiln debug --dap: the debugger for an editor. The work-item is the only thread.
local Breakpoints = require "kiln.features.debugger.breakpoints"
local Protocol = require "kiln.features.debugger.protocol"
local Record = require "kiln.features.debugger.trace.record"
local Terminal = require "kiln.features.debugger.terminal"
local cli_values = require "kiln.cli.values"
local closer = require "kiln.util.closer"
local contexts = require "kiln.cl.context"
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local tables = require "kiln.util.tables"
local target = require "kiln.features.debugger.target"
local values = require "kiln.features.debugger.trace.values"

---@class kiln.Adapter
---@field protocol kiln.Protocol
---@field defaults kiln.CommandLine
---@field breakpoints kiln.Breakpoints
---@field debugger kiln.Debugger?
---@field terminal kiln.DebugTerminal  For the commands that the editor's console passes on.
---@field first_line integer  1, or 0 if the editor counts from that.
---@field first_column integer
---@field stops_on_entry boolean?
---@field is_configured boolean?
---@field handles (fun(first: integer, count: integer): table[])[]  Valid until it moves.
---@field builtin_paths table  Paths by source reference, and the other way round.
---@field afterwards fun()?  Runs once the response has been sent.
local Adapter = {}
Adapter.__index = Adapter

local THREAD, MAX_CHILDREN, PREVIEW = 1, 10000, 16
local REASONS = { breakpoint = "breakpoint", watchpoint = "data breakpoint", fault = "exception" }
REASONS.start, REASONS.nan, REASONS.limit = "entry", "goto", "pause"
local CONSOLE_COMMANDS = { item = true, nan = true, turn = true, watch = true, delete = true }

---@return kiln.Debugger
function Adapter:require_debugger()
   return self.debugger or error("no sketch has been launched", 0)
end

---@param line string
function Adapter:print(line)
   self.protocol:notify("output", { category = "console", output = line .. "\n" })
end

function Adapter:announce_stop()
   local stop = self:require_debugger().stop
   local lines = self.terminal:explain()
   self.handles = {}
   for _, line in ipairs(lines) do
      self:print(line)
   end
   self.protocol:notify("stopped", {
      reason = REASONS[stop.reason] or "step",
      text = stop.text,
      description = stop.reason == "end" and "Finished" or nil,
      threadId = THREAD,
      allThreadsStopped = true,
   })
end

---Moves once the response has been sent, since a stop must follow that.
---@param method string
---@param ... any
function Adapter:move(method, ...)
   local debugger, arguments = self:require_debugger(), { ... }
   function self.afterwards()
      if method == "continue" and debugger.stop.reason == "end" then
         self.protocol:notify("exited", { exitCode = 0 })
         return self.protocol:notify "terminated"
      end
      local has_moved, failure = pcall(debugger[method], debugger, table.unpack(arguments))
      if not has_moved then
         self:print(tostring(failure))
         debugger:arrive(debugger.position)
      end
      self:announce_stop()
   end
end

function Adapter:start_if_ready()
   if self.debugger and self.is_configured then
      local stops = self.stops_on_entry
      if stops or stops == nil and not self.breakpoints.list[1] then
         self.debugger.has_moved = true
         self.afterwards = function()
            self:announce_stop()
         end
      else
         self:move "continue"
      end
   end
end

---Takes out a breakpoint that cannot be set.
---@param breakpoint kiln.Breakpoint
---@return table
function Adapter:verify(breakpoint)
   local debugger, is_valid = self.debugger, false
   local place = "The sketch has not been launched yet." ---@type any
   if debugger then
      is_valid, place = pcall(
         debugger.check_breakpoint,
         debugger,
         breakpoint.path,
         breakpoint.line,
         breakpoint.condition
      )
      self.breakpoints:remove(function(other)
         return other == breakpoint and not is_valid
      end)
   end
   return {
      id = breakpoint.number,
      verified = is_valid,
      line = (is_valid and place.line or breakpoint.line) - 1 + self.first_line,
      message = not is_valid and place or nil,
   }
end

---@param path string
---@return table
function Adapter:source_of(path)
   if not files.embedded(path) then
      return { name = paths.name(path), path = native.file.real_path(path) or path }
   end
   local list = self.builtin_paths
   if not list[path] then
      list[#list + 1], list[path] = path, #list + 1
   end
   return { name = paths.name(path), path = path, sourceReference = list[path] }
end

---@param list fun(first: integer, count: integer): table[]
---@return integer
function Adapter:add_handle(list)
   self.handles[#self.handles + 1] = list
   return #self.handles
end

---@param name string
---@param value kiln.Value
---@return table # A variable.
function Adapter:describe(name, value)
   local count = values.count_parts(value.type)
   local function list_parts(first, wanted)
      local list = {}
      for index = first + 1, math.min(count, first + wanted) do
         local part, label = values.part(value, index)
         list[#list + 1] = self:describe(label:gsub("^%.", ""), part)
      end
      return list
   end
   return {
      name = name,
      value = values.format(value, { events = self:require_debugger().events, limit = PREVIEW }),
      type = values.type_name(value.type),
      variablesReference = count > 0 and self:add_handle(list_parts) or 0,
      indexedVariables = value.type.element and not value.type.is_vector and count or nil,
   }
end

---@param id any
---@return integer level
function Adapter:level_of(id)
   return self:require_debugger().frames[id or 1] and (id or 1)
      or error("there is no such frame", 0)
end

---@param given any
---@param read kiln.ValueReader
---@param name string
---@param separator string  Joins the numbers of a list.
---@return any
local function read_setting(given, read, name, separator)
   if given then
      local value, wanted =
         read(type(given) == "table" and table.concat(given, separator) or tostring(given))
      return value or error(("'%s' takes %s"):format(name, wanted), 0)
   end
end

local REQUESTS = {}

---@param self kiln.Adapter
---@param arguments table
function REQUESTS.initialize(self, arguments)
   self.first_line = arguments.linesStartAt1 == false and 0 or 1
   self.first_column = arguments.columnsStartAt1 == false and 0 or 1
   function self.afterwards()
      self.protocol:notify "initialized"
   end
   return {
      supportsStepBack = true,
      supportsConditionalBreakpoints = true,
      supportsConfigurationDoneRequest = true,
      supportsEvaluateForHovers = true,
      supportsTerminateRequest = true,
   }
end

---@param self kiln.Adapter
---@param arguments table
function REQUESTS.launch(self, arguments)
   local defaults = self.defaults
   local wanted = {
      file = arguments.program or defaults.file,
      arguments = arguments.args or defaults.arguments,
      settings = tables.copy(defaults.settings),
      preset = arguments.preset or defaults.preset,
      kernel = arguments.kernel or defaults.kernel,
      size = read_setting(arguments.size, cli_values.size, "size", "x") or defaults.size,
      item = read_setting(arguments.item, cli_values.item, "item", ",") or defaults.item,
      launch = read_setting(arguments.launch, cli_values.count_from(1), "launch", "")
         or defaults.launch,
   }
   for name, value in pairs(arguments.set or {}) do
      wanted.settings[name] = type(value) == "table" and table.concat(value, ",") or tostring(value)
   end
   if self.debugger or type(wanted.file) ~= "string" then
      error(
         self.debugger and "a sketch has been launched already"
            or "give the sketch's file as 'program'",
         0
      )
   end
   local fault
   do -- What the script and its kernels print must stay out of the protocol.
      native.system.divert_stdout(true)
      local _ <close> = closer(function()
         pcall(contexts.finish_all)
         native.system.divert_stdout(false)
      end)
      self.debugger, fault = target.open(wanted, self.breakpoints)
   end
   self.stops_on_entry, self.terminal =
      arguments.stopOnEntry, Terminal.new(self.debugger, function(line)
         self:print(line)
      end)
   local _ = fault and self:print(fault)
   for _, breakpoint in ipairs(self.breakpoints.list) do
      self.protocol:notify(
         "breakpoint",
         { reason = "changed", breakpoint = self:verify(breakpoint) }
      )
   end
   self:start_if_ready()
end

---@param self kiln.Adapter
function REQUESTS.configurationDone(self)
   if not self.is_configured then
      self.is_configured = true
      self:start_if_ready()
   end
end

---@param self kiln.Adapter
---@param arguments table
function REQUESTS.setBreakpoints(self, arguments)
   local source, list = arguments.source, {}
   local path = self.builtin_paths[source.sourceReference] or source.path or source.name
   self.breakpoints:remove(function(breakpoint)
      return breakpoint.path == path
   end)
   for i, wanted in ipairs(arguments.breakpoints or {}) do
      local condition = wanted.condition and wanted.condition:find "%S" and wanted.condition or nil
      local line = wanted.line + 1 - self.first_line
      list[i] =
         self:verify(self.breakpoints:add { path = path, line = line, condition = condition })
   end
   return { breakpoints = list }
end

function REQUESTS.setExceptionBreakpoints()
   return { breakpoints = {} }
end

---@param self kiln.Adapter
function REQUESTS.threads(self)
   local record = self.debugger and self.debugger.record
   local name = record and ("%s(), %s"):format(record.program.kernel, Record.name_item(record.item))
   return { threads = { { id = THREAD, name = name or "work-item" } } }
end

---@param self kiln.Adapter
---@param arguments table
function REQUESTS.stackTrace(self, arguments)
   local debugger, list = self:require_debugger(), {}
   local first, count = arguments.startFrame or 0, arguments.levels or 0
   for level = first + 1, math.min(#debugger.frames, count > 0 and first + count or math.huge) do
      local frame = debugger.frames[level]
      local place = debugger.program:locate(frame.site.line, frame.site.column)
      list[#list + 1] = {
         id = level,
         name = frame.enter.owner,
         source = self:source_of(place.path),
         line = place.line - 1 + self.first_line,
         column = place.column - 1 + self.first_column,
      }
   end
   return { stackFrames = list, totalFrames = #debugger.frames }
end

---@param self kiln.Adapter
---@param arguments table
function REQUESTS.scopes(self, arguments)
   local debugger, level = self:require_debugger(), self:level_of(arguments.frameId)
   local scopes = { { name = "Locals", presentationHint = "locals", expensive = false } }
   scopes[1].variablesReference = self:add_handle(function()
      local list = {}
      for i, variable in ipairs(debugger:variables(level)) do
         list[i] = self:describe(variable.object.name, variable.value)
      end
      return list
   end)
   if debugger.program.has_local_memory then
      scopes[2] = { name = "Local memory", expensive = true }
      scopes[2].variablesReference = self:add_handle(function()
         local list = {}
         for _, object in ipairs(debugger.program.objects) do
            list[#list + 1] = object.space == "local"
                  and self:describe(object.name, debugger:local_value(object, debugger.position))
               or nil
         end
         return list
      end)
   end
   return { scopes = scopes }
end

---@param self kiln.Adapter
---@param arguments table
function REQUESTS.variables(self, arguments)
   local list = self.handles[arguments.variablesReference] or error("the work-item has moved on", 0)
   local count = (arguments.count or 0) > 0 and arguments.count or MAX_CHILDREN
   return { variables = list(arguments.start or 0, count) }
end

---@param self kiln.Adapter
---@param arguments table
function REQUESTS.evaluate(self, arguments)
   local debugger, expression = self:require_debugger(), arguments.expression
   local level, word = self:level_of(arguments.frameId), expression:match "^%s*(%a+)%s+[%w_*(]"
   if arguments.context == "repl" and (CONSOLE_COMMANDS[word] or expression == "nan") then
      local stop = debugger.stop
      self.terminal.level = level
      self.terminal:run(expression)
      self.afterwards = stop ~= debugger.stop and function()
         self:announce_stop()
      end or nil
      return { result = "", variablesReference = 0 }
   end
   local value = debugger:evaluate(expression, level)
   local variable = self:describe(expression, value)
   variable.result, variable.name, variable.value = debugger:format(value), nil, nil
   return variable
end

---@param self kiln.Adapter
---@param arguments table
function REQUESTS.source(self, arguments)
   local path = self.builtin_paths[arguments.sourceReference] or error("there is no such source", 0)
   return { content = files.embedded(path) }
end

---@param self kiln.Adapter
function REQUESTS.continue(self)
   self:move "continue"
   return { allThreadsContinued = true }
end

for name, move in pairs {
   next = { "step" },
   stepIn = { "step", true },
   stepOut = { "finish" },
   stepBack = { "step_back" },
   reverseContinue = { "continue_back" },
} do
   REQUESTS[name] = function(self)
      self:move(table.unpack(move))
   end
end

function REQUESTS.pause() end -- It stands still whenever it takes a request.

---@param self kiln.Adapter
function REQUESTS.terminate(self)
   function self.afterwards()
      self.protocol:notify "terminated"
   end
end

function REQUESTS.disconnect() end

---Until the editor disconnects. Raises if the input is not the protocol.
---@param input file*
---@param output file*
---@param defaults kiln.CommandLine
function Adapter.serve(input, output, defaults)
   local self = { protocol = Protocol.new(input, output), defaults = defaults, handles = {} }
   self.breakpoints, self.builtin_paths, self.first_line, self.first_column =
      Breakpoints.new(), {}, 1, 1
   setmetatable(self, Adapter)
   for request in self.protocol.receive, self.protocol do
      local succeeded = false
      local result = ("Kiln does not support '%s'"):format(request.command) ---@type any
      if REQUESTS[request.command] then
         succeeded, result = pcall(REQUESTS[request.command], self, request.arguments or {})
      end
      if request.type == "request" then
         self.protocol:respond(
            request,
            succeeded and result or nil,
            not succeeded and tostring(result) or nil
         )
      end
      local afterwards = self.afterwards
      self.afterwards = nil
      if request.command == "disconnect" then
         return
      elseif afterwards then
         afterwards()
      end
   end
end

return Adapter
