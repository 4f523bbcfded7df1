-- Child processes. No shell is involved, so arguments need no quoting. A child ends
-- when it is closed or collected, and by default when Kiln ends in any way.
local files = require "kiln.util.files"
local native = require "kiln.native"
local tables = require "kiln.util.tables"

---@class kiln.Process
---@field handle userdata
local Process = {}
Process.__index = Process

---The running binary, even if its file has since been replaced.
Process.KILN = "/proc/self/exe"

local POLL_INTERVAL = 0.005

---@class kiln.ProcessOptions
---@field environment table<string, string|false>?  Changes to Kiln's own; false removes one.
---@field takes_input boolean?  From `write`. Otherwise it reads nothing.
---@field outlives boolean?  It keeps running if Kiln crashes or is killed.
---@field is_background boolean?  It gets a lower priority than Kiln.
---@field is_foreground boolean?  It gets Kiln's input and signals, and the environment that Kiln got.
---@field output string?  A file that standard output is appended to, in place of Kiln's own.
---@field errors string?  The same for standard error.
---@field pipes_output boolean?  Standard output goes to `read`.
---@field pipes_errors boolean?

---@return string[] # Without what Kiln has set for its own drivers.
local function first_environment()
   local entries = {}
   for entry in assert(files.read("/proc/self/environ", math.maxinteger)):gmatch "[^\0]+" do
      entries[#entries + 1] = entry
   end
   return entries
end

---@param base string[]
---@param changes table<string, string|false>
---@return string[]
local function changed_environment(base, changes)
   local entries = {}
   for _, entry in ipairs(base) do
      if changes[entry:match "^[^=]*"] == nil then
         entries[#entries + 1] = entry
      end
   end
   for name, value in pairs(changes) do
      entries[#entries + 1] = value and name .. "=" .. value or nil
   end
   return entries
end

---@param arguments string[]  The first is searched for on PATH.
---@param options kiln.ProcessOptions?
---@return kiln.Process? process
---@return string? reason
function Process.start(arguments, options)
   options = options or {}
   local request = tables.copy(options)
   request.arguments = arguments
   local base = options.is_foreground and first_environment() or native.process.environment()
   request.environment = changed_environment(base, options.environment or {})
   local handle, reason = native.process.start(request)
   return handle and setmetatable({ handle = handle }, Process), reason
end

---Waits until the child has taken the bytes.
---@param bytes string
---@return boolean? written
---@return string? reason
function Process:write(bytes)
   return native.process.write(self.handle, bytes)
end

---@return string? # What the child has piped since the last call, if anything. Does not wait.
function Process:read()
   return native.process.read(self.handle)
end

function Process:close_input()
   native.process.close_input(self.handle)
end

---@param name "kill"|"stop"|"continue"
function Process:signal(name)
   native.process.signal(self.handle, name)
end

---@param seconds number?  The longest to wait: 0 polls, and nil waits indefinitely.
---@return integer? status  128 plus the number of a fatal signal; nil while it runs.
function Process:wait(seconds)
   local deadline = native.system.now() + (seconds or math.huge)
   local status = native.process.poll(self.handle)
   while not status and native.system.now() < deadline do
      native.system.sleep(POLL_INTERVAL)
      status = native.process.poll(self.handle)
   end
   return status
end

---@return integer? # The signal that has ended it, if one has.
function Process:fatal_signal()
   return (select(2, native.process.poll(self.handle)))
end

function Process:close()
   native.object.release(self.handle)
end
Process.__close = Process.close

return Process
