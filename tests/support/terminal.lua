-- A command on a real pseudo-terminal, through util-linux's `script`.
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"
local native = require "kiln.native"

local Terminal = {}
Terminal.__index = Terminal

local PATIENCE = 60
local started = 0

-- `command` is as for Sandbox:run. Hold the result in a <close> variable.
function Terminal.open(sandbox, command)
   started = started + 1
   local self =
      setmetatable({ sandbox = sandbox, log = ".terminal" .. started, seen = 0 }, Terminal)
   command.TERM, command.NO_COLOR = command.TERM or "xterm", "1"
   local inner = "stty cols 200 rows 50; " .. sandbox:command_line(command)
   local outer = { SHELL = "/bin/sh", "script", "-qfec", inner, "/dev/null" }
   local record_id = ("echo $$ >%s; "):format(Sandbox.quote(sandbox:path(self.log .. ".pid")))
   self.keys = assert(io.popen(record_id .. sandbox:command_line(outer) .. " >" .. self.log, "w"))
   return self
end

function Terminal:press(keys)
   assert(self.keys:write(keys))
   self.keys:flush()
   return self
end

-- All that has been printed, without escape sequences.
function Terminal:output()
   return ((self.sandbox:read(self.log) or ""):gsub("\r", ""):gsub("\27%[[%d;?]*[%a@]", ""))
end

-- Waits for each fragment in turn, past what was seen before. Returns the text that it passed.
function Terminal:see(...)
   local first, deadline = self.seen + 1, native.system.now() + PATIENCE
   for _, fragment in ipairs { ... } do
      while not self:output():find(fragment, self.seen + 1, true) do
         if native.system.now() > deadline then
            luaunit.fail(("waited in vain for %q in:\n%s"):format(fragment, self:output()))
         end
         native.system.sleep(0.005)
      end
      self.seen = select(2, self:output():find(fragment, self.seen + 1, true))
   end
   return self:output():sub(first, self.seen)
end

-- Waits for the command to end.
function Terminal:status()
   local _, _, status = self.keys:close()
   luaunit.assertNotStrContains(self:output(), "Sanitizer")
   return status
end

-- Hangs up on a command that a failed test has left running.
function Terminal:__close()
   if io.type(self.keys) == "file" then
      os.execute("kill " .. self.sandbox:read(self.log .. ".pid"))
      self.keys:close()
   end
end

return Terminal
