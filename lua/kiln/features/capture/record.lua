-- kiln capture DIR: which launches are taken, into which folders, and what is said about them.
local Recording = require "kiln.features.capture.recording"
local StagedFolder = require "kiln.util.staged_folder"
local arguments = require "kiln.features.capture.arguments"
local devices = require "kiln.cl.devices"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"

---@class kiln.CaptureRecord: kiln.CaptureMode
---@field application kiln.Application
---@field folder string
---@field kernel string?
---@field span [integer, integer]?  Nil for each kernel's first launch, each in its own folder.
---@field recording kiln.AppRecording?  Until its last launch.
---@field target string  Its folder.
---@field is_taken table<string, true>  Names of folders, in lower case.
---@field taken integer  How many launches the layer has offered.
---@field is_abandoned boolean?
local Record = {}
Record.__index = Record

---@param application kiln.Application
---@param command_line kiln.CommandLine
---@return kiln.CaptureRecord
function Record.new(application, command_line)
   StagedFolder.new(command_line.folder):close() -- Fails now, rather than after a long run.
   local self = setmetatable({ application = application, is_taken = {}, taken = 0 }, Record)
   self.folder, self.kernel = command_line.folder, command_line.kernel
   self.span = command_line.launches or self.kernel and { 1, 1 }
   return self
end

---@param kernel kiln.AppKernel
---@return kiln.KernelPlan?
function Record:plan(kernel)
   if not self.span then
      return { counter = self.application:counter(kernel), first = 1, last = 1 }
   elseif not self.kernel or self.kernel == kernel.name then
      return { counter = self.application:counter(true), first = self.span[1], last = self.span[2] }
   end
end

---@param kernel kiln.AppKernel
---@return string
function Record:folder_for(kernel)
   if self.span then
      return self.folder
   end
   local stem = #kernel.name <= 100 and kernel.name:match "^[%w_]+$" or paths.safe_stem(kernel.name)
   local name, number = stem, 1
   while self.is_taken[name:lower()] do
      number = number + 1
      name = ("%s-%d"):format(stem, number)
   end
   self.is_taken[name:lower()] = true
   return paths.join(self.folder, name)
end

---@param first kiln.AppLaunch
---@param last kiln.AppLaunch
---@return string # "launch 3 of blur()"
function Record:name_of(first, last)
   local numbers = first == last and ("launch %d"):format(first.number)
      or ("launches %d to %d"):format(first.number, last.number)
   local form = (self.kernel or not self.span) and "%s of %s()"
      or first == last and "%s, %s()"
      or "%s"
   return form:format(numbers, first.kernel)
end

function Record:commit()
   local recording <close> = self.recording
   self.recording = nil
   local launches = recording and recording.launches or {}
   if recording and launches[1] then
      local first, last = launches[1], launches[1]
      for _, launch in ipairs(launches) do -- Threads and processes may come out of turn.
         first, last =
            launch.number < first.number and launch or first,
            launch.number > last.number and launch or last
      end
      local name = self:name_of(first, last)
      local title = "Captured by Kiln %s from %s: %s."
      local bytes = recording:commit(
         title:format(native.system.version, paths.name(self.application.words[1]), name)
      )
      local device = launches[1].device
      local hint = device ~= devices.default()
            and ("; run it with --device %d"):format(device.index)
         or ""
      self.application.say(
         "wrote %s: %s, with %s of inputs%s",
         paths.join(self.target, "main.lua"),
         name,
         text.bytes(bytes),
         hint
      )
   end
end

---Raises if the recording is of no use.
---@param launch kiln.AppLaunch
---@param extents table<integer, kiln.Extent>
---@param conversation kiln.Conversation
function Record:save(launch, extents, conversation)
   local recording = assert(self.recording)
   recording:save_inputs(launch, extents, conversation)
   local has_run, failure = conversation:order "run" ---@type any, any
   local is_rejected = failure and failure:find "^clEnqueueNDRangeKernel"
   if not (is_rejected and self.span and self.span[1] < self.span[2]) then
      recording:add_launch(launch, extents)
   end
   if has_run then
      has_run, failure = pcall(recording.save_outputs, recording, launch, extents, conversation)
   end
   if not has_run then
      local name = self:name_of(launch, launch)
      self.application.say(
         "note: %s has no results to compare: %s",
         name,
         failure or "the application ended during it"
      )
   end
end

---@param kernel kiln.AppKernel
---@param conversation kiln.Conversation
---@param failure string?
function Record:take(kernel, conversation, failure)
   local application, number = self.application, conversation:number()
   local is_read, launch, extents = pcall(function()
      local read = failure and error(failure, 0)
         or arguments.read_launch(application, kernel, conversation)
      if not self.recording then
         self.target = self:folder_for(kernel)
         self.recording = Recording.new(self.target, self.span and self.span[1] < self.span[2])
      end
      read.number = number
      return read, self.recording:find_extents(read, conversation)
   end)
   local problem = not is_read and launch
   if is_read and not self.is_abandoned then
      for _, option in ipairs(kernel.program.refused) do
         application:say_once(
            "warning: the sketch leaves out '%s', which is not an OpenCL compiler option",
            option
         )
      end
      problem = select(2, pcall(self.save, self, launch, extents, conversation))
      if problem then
         self.recording:close()
         self.recording, self.is_abandoned = nil, self.span ~= nil
      end
   end
   if problem then
      local refused = { number = number, kernel = kernel.name }
      application.say("cannot capture %s: %s", self:name_of(refused, refused), problem)
   end
   self.taken = self.taken + 1
   if not self.span or self.taken > self.span[2] - self.span[1] then
      self:commit()
   end
end

---@return string
function Record:explain_nothing()
   local application, count, names = self.application, self.application:count(true), {}
   for _, kernel in ipairs(application.kernels) do
      names[kernel.name] = true
   end
   if count > 0 then
      local subject = self.kernel and self.kernel .. "()" or "the application"
      return ("there is no launch %d: %s had %s"):format(
         self.span[1],
         subject,
         text.count(count, "launch")
      )
   elseif not self.kernel or not next(names) then
      return ("%s loaded OpenCL, but launched no kernel"):format(application.words[1])
   end
   return names[self.kernel] and ("%s() was never launched; see --list"):format(self.kernel)
      or ("the application has no kernel '%s'; %s"):format(
         self.kernel,
         text.suggest(self.kernel, text.sorted_keys(names))
      )
end

function Record:finish()
   local is_committed, problem = pcall(self.commit, self)
   if not is_committed or self.taken == 0 then
      self.application.say("%s", problem or ("nothing was captured: " .. self:explain_nothing()))
   end
end

return Record
