-- Checks captured launches for the window: saves them as a sketch in a temporary folder, runs that
-- in a worker, and moves the findings back to the user's files.
local Check = require "kiln.features.check"
local SavedSketch = require "kiln.capture.saved_sketch"
local TemporaryFolder = require "kiln.util.temporary_folder"
local findings = require "kiln.features.sanitizer.findings"
local memory_files = require "kiln.capture.memory_file"
local stream = require "kiln.cl.stream"

---@class kiln.Replay
---@field findings kiln.Finding[]  Empty until there is a `status`.
---@field owners table<kiln.Finding, kiln.CapturedLaunch>
---@field notes string[]  Why the check is incomplete.
---@field printed string[]  The first lines of whatever else the worker has said.
---@field status integer?  The worker's, once it has ended.
---@field writer thread?  Until the memory is in its files.
---@field private launches kiln.CapturedLaunch[]
---@field private is_background boolean?
---@field package folder kiln.TemporaryFolder?  Nil once closed.
---@field package saved kiln.SavedSketch
---@field private job kiln.Check?
local Replay = {}
Replay.__index = Replay

local MAX_PRINTED = 12
local BACKGROUND_TIMEOUT = 30 -- Nobody is watching, so nobody would stop a kernel that hangs.

---Does nothing until `update`. The capture's memory must not change while there is a `writer`.
---@param capture kiln.Capture  Its launches are all on one device.
---@param is_background boolean?  The worker gets a low priority and a time limit.
---@return kiln.Replay
function Replay.new(capture, is_background)
   local self = setmetatable({ findings = {}, owners = {}, notes = {}, printed = {} }, Replay)
   self.launches, self.is_background = capture.launches, is_background
   self.folder = TemporaryFolder.new()
   self.writer = coroutine.create(function()
      local pending = {}
      self.saved = SavedSketch.write(capture, self.folder.path, function(...)
         pending[#pending + 1] = { ... }
      end)
      for _, file in ipairs(pending) do
         memory_files.write_in_steps(coroutine.yield, table.unpack(file))
      end
   end)
   return self
end

---@private
function Replay:start_worker()
   local device = self.launches[1].build.context.device
   local words = { self.saved.script, "--device", tostring(device.index) }
   words[4] = self.is_background and "--timeout=" .. BACKGROUND_TIMEOUT or nil
   self.job = Check.start {
      words = words,
      is_one_launch = true,
      is_background = self.is_background,
      printed = "dropped",
      take_line = function(line)
         self.printed[#self.printed + 1] = #self.printed < MAX_PRINTED and line or nil
      end,
   }
   self.notes = self.job.notes
end

---Writes a few megabytes, and after the last starts the worker.
---@private
function Replay:write_some()
   local _ <close> = stream.mute()
   local writer = assert(self.writer)
   local has_written, problem = coroutine.resume(writer)
   if not self.folder then -- The window runs while memory is read, and may have closed this.
      coroutine.close(writer)
   elseif not has_written then
      self:close()
      error(problem, 0)
   elseif coroutine.status(writer) == "dead" then
      self.writer = nil
      self:start_worker()
   end
end

---@private
---@param finding kiln.Finding
---@return kiln.CapturedLaunch # Programs may have kernels of the same name, so the file counts too.
function Replay:find_owner(finding)
   local place, named = self.saved:locate(finding.file, finding.line), nil
   for _, launch in ipairs(self.launches) do
      for _, inclusion in ipairs(launch.kernel == finding.kernel and launch.source.inclusions or {}) do
         if place and inclusion.path == place.path then
            return launch
         end
         named = named or launch
      end
   end
   return named or self.launches[1]
end

---@private
---@param list kiln.Finding[]
function Replay:take_findings(list)
   for _, finding in ipairs(list) do
      local owner = self:find_owner(finding)
      findings.relocate(finding, self.saved, owner.source.main.path)
      finding.launch = owner.caller and { file = owner.caller.name, line = owner.caller.line }
      self.owners[finding] = owner
   end
   self.findings = list
end

---Call between frames until there is a `status`. Raises if the launches cannot be saved.
function Replay:update()
   local job = self.job
   if self.writer then
      self:write_some()
   elseif job then
      job:poll()
      self.status = job.status
      if job.status then
         self:take_findings(job.findings)
         self:close()
      end
   end
end

---Ends the worker without waiting, unlike `close`, which must still follow.
---@return boolean # Whether that would have to wait.
function Replay:kill()
   local process = self.job and self.job.worker.process
   if process then
      process:signal "kill"
   end
   return process ~= nil and not process:wait(0)
end

---Ends the worker and removes the folder. It does not use the device.
function Replay:close()
   if self.writer and coroutine.status(self.writer) ~= "running" then
      pcall(coroutine.close, self.writer)
   end
   local _ <close> = self.folder
   local _ <close> = self.job
   self.writer, self.job, self.folder = nil, nil, nil
end
Replay.__close = Replay.close

return Replay
