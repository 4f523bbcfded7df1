-- Detects from a frame's launches which kernels a save has changed, and starts a comparison for
-- each.
local Capture = require "kiln.capture"
local History = require "kiln.features.verdict.history"
local Stopwatch = require "kiln.capture.timing.stopwatch"
local closer = require "kiln.util.closer"
local compile = require "kiln.compiler.compile"
local fingerprint = require "kiln.compiler.frontend.fingerprint"
local kernels = require "kiln.cl.kernel"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"

---A kernel's first launch in a frame.
---@class kiln.SeenLaunch
---@field version_list kiln.VersionList
---@field version kiln.Version
---@field event kiln.Event?
---@field change "code"|"group"|nil
---@field has_own_range boolean?  The old version needs the range that it had.
---@field inputs kiln.Capture?
---@field skip_reason string?
---@field is_deferred boolean?

---@class kiln.Detector
---@field history kiln.VersionHistory
---@field trials kiln.Trial[]  A queue. The first one is running.
---@field on_verdict fun(version_lists: kiln.VersionList[], verdict: kiln.Verdict, worst_output: kiln.WorstOutput?)
---@field max_bytes integer?  Overrides the default limit.
---@field is_script_saved boolean?  The script was saved, and has not run a frame since.
---@field is_repeated boolean?  If this run has a temporary build, the true one gets a run like it.
---@field has_deferred boolean  A comparison was deferred to the next frame.
---@field unparsed table<kiln.Build, true>  To be parsed between frames.
---@field parsing thread?
---@field launched table<kiln.VersionList, true>?  By the last frame or load, if all of it was observed.
local Detector = {}
Detector.__index = Detector

-- The limit for a launch's inputs. With the copies for running, comparing and display, up to five
-- times as much is used.
local MAX_BYTES, MEMORY_SHARE = 256 << 20, 32
-- What can be copied in about a millisecond.
local QUICK_BYTES = { gpu = 32 << 20, other = 1 << 20 }
local USE_LINE = "//%s*@use[^\n]*\n?" -- Changing one edits no kernel.

---@param on_verdict fun(version_lists: kiln.VersionList[], verdict: kiln.Verdict, worst_output: kiln.WorstOutput?)
---@return kiln.Detector
function Detector.new(on_verdict)
   local self =
      { history = History.new(), trials = {}, on_verdict = on_verdict, has_deferred = false }
   self.unparsed = setmetatable({}, { __mode = "k" })
   return setmetatable(self, Detector)
end

---Builds without checks have not been parsed yet, and parsing in a frame would delay its picture.
---@param old kiln.Build
---@param new kiln.Build
---@return boolean # Whether comparing them has to wait for `advance`.
function Detector:request_outlines(old, new)
   local missing = fingerprint.find_unparsed(old, new)
   for _, build in ipairs(missing) do
      self.unparsed[build] = true
   end
   return #missing > 0
end

---From now on, ranges and defines may differ because of an edit.
function Detector:note_script_save()
   self.is_script_saved, self.history.is_seen = true, {}
end

---Call when a save has had its first frame.
---@param programs kiln.ProgramState[]  Those that the load and that frame made.
function Detector:end_save(programs)
   if self.is_script_saved then
      self.history:carry_over(programs)
   end
   self.is_script_saved, self.history.is_seen = false, nil
end

---@param seen_launches kiln.SeenLaunch[]
---@param replaced kiln.VersionList
---@return integer held  Bytes of inputs that trials hold or are about to.
---@return integer copied  Of those, in this frame.
function Detector:count_bytes(seen_launches, replaced)
   local waiting, copied = 0, 0
   for _, trial in ipairs(self.trials) do
      waiting = waiting + (trial.version_list ~= replaced and trial.inputs.bytes or 0)
   end
   for _, seen_launch in ipairs(seen_launches) do
      copied = copied + (seen_launch.inputs and seen_launch.inputs.bytes or 0)
   end
   return waiting + copied, copied
end

---Copies the launch's inputs, or records why the versions cannot be compared.
---@param seen_launch kiln.SeenLaunch
---@param record kiln.LaunchRecord
---@param seen_launches kiln.SeenLaunch[]  The earlier launches of the frame.
---@param can_wait boolean
function Detector:capture_inputs(seen_launch, record, seen_launches, can_wait)
   local versions, device = seen_launch.version_list.versions, record.kernel.context.device
   local old, new = versions[#versions], seen_launch.version
   local limit = self.max_bytes or math.min(MAX_BYTES, device.global_mem_size // MEMORY_SHARE)
   local capture = Capture.of(record)
   local bytes = capture.bytes
   local held, copied = self:count_bytes(seen_launches, seen_launch.version_list)
   if not History.has_same_signature(old, new) then
      seen_launch.skip_reason = "its parameters changed"
   elseif seen_launch.has_own_range and old.shapes ~= new.shapes then
      seen_launch.skip_reason = "the size of its memory changed too"
   elseif held + bytes > limit then
      local others = held > 0 and " with the other changed kernels'" or ""
      seen_launch.skip_reason = ("its memory%s takes %s, and the limit is %s"):format(
         others,
         text.bytes(held + bytes),
         text.bytes(limit)
      )
   elseif can_wait and copied + bytes > (QUICK_BYTES[device.type] or QUICK_BYTES.other) then
      seen_launch.is_deferred = true
   else
      seen_launch.skip_reason = capture:unsupported_reason()
      if not seen_launch.skip_reason then
         local has_room, inputs = pcall(capture.clone, capture)
         seen_launch.inputs = has_room and inputs or nil
         seen_launch.skip_reason = not has_room
               and "there is not enough device memory to copy its inputs"
            or nil
      end
   end
end

---@param version_list kiln.VersionList
---@param record kiln.LaunchRecord
---@param can_wait boolean
---@return kiln.SeenLaunch
function Detector:describe_launch(version_list, record, can_wait)
   local old, new = version_list.versions[#version_list.versions], History.version_of(record)
   local seen_launch = { version_list = version_list, version = new }
   if old and can_wait and self:request_outlines(old.build, new.build) then
      seen_launch.is_deferred = true
   elseif old then
      local is_script_saved = self.is_script_saved or version_list.missed_script_save
      seen_launch.has_own_range = is_script_saved or old.required ~= new.required
      seen_launch.change = not fingerprint.is_same(old.build, new.build, version_list.name)
            and "code"
         or is_script_saved and not History.has_same_group(old, new) and "group"
         or nil
   end
   return seen_launch
end

---@param version_list kiln.VersionList
function Detector:cancel_trials(version_list)
   for i = #self.trials, 1, -1 do
      if self.trials[i].version_list == version_list then
         table.remove(self.trials, i):close()
      end
   end
end

---@param seen_launch kiln.SeenLaunch
function Detector:add_version(seen_launch)
   local version_list, new, event = seen_launch.version_list, seen_launch.version, seen_launch.event
   local old = version_list.versions[#version_list.versions]
   if
      event
      and not new.build.is_temporary
      and Stopwatch.has_real_timers(new.build.context.device)
   then
      local _ <close> = stream.mute() -- Checks or not, the time only has to be rough.
      local is_known, seconds = pcall(function() -- The script may have released the event.
         return event:duration()
      end)
      new.seconds = is_known and seconds or nil
   end
   local is_launched_otherwise = old
      and seen_launch.has_own_range
      and not (
         History.has_same_group(old, new)
         and text.shape(old.range.size) == text.shape(new.range.size)
      )
   History.add(
      version_list,
      new,
      old and not History.has_same_signature(old, new) or is_launched_otherwise
   )
   self:cancel_trials(version_list)
   if seen_launch.inputs then
      local Trial = require "kiln.features.verdict.trial"
      local trial = Trial.start(seen_launch.inputs, old, new, seen_launch.has_own_range)
      self.trials[#self.trials + 1], trial.version_list = trial, version_list
   elseif old then
      new.verdict = { skip_reason = seen_launch.skip_reason }
      self.on_verdict({ version_list }, new.verdict)
   end
end

---@param old kiln.Build
---@param new kiln.Build
---@return boolean # Whether every kernel is as it was.
local function is_same_program(old, new)
   for _, kernel in ipairs(new.kernels) do
      if not fingerprint.is_same(old, new, kernel.name) then
         return false
      end
   end
   return true
end

---Changed kernels that this frame did not launch get their verdict in a later frame.
---@param seen_launches kiln.SeenLaunch[]
function Detector:finish_frame(seen_launches)
   local untouched = {}
   self.has_deferred = false
   for _, seen_launch in ipairs(seen_launches) do
      local versions = seen_launch.version_list.versions
      local old, new = versions[#versions], seen_launch.version
      seen_launch.version_list.missed_script_save = nil
      if seen_launch.is_deferred then
         self.has_deferred = true
      elseif not old or seen_launch.change then
         self:add_version(seen_launch)
      else
         local is_edited = old.source.text:gsub(USE_LINE, "") ~= new.source.text:gsub(USE_LINE, "")
         untouched[#untouched + 1] = is_edited
               and is_same_program(assert(old.build), assert(new.build))
               and seen_launch.version_list
            or nil
         History.refresh(old, new)
      end
   end
   if #untouched > 0 then
      self.on_verdict(untouched, { is_same_code = true })
   end
end

---@param kernel kiln.Kernel
---@return boolean?
local function is_temporary(kernel)
   return kernels.state(kernel).program.build.is_temporary
end

---Observes a frame or a load. A version is only recorded if that succeeds, so a faulty version is
---never run again.
---@param action fun(): string?
---@param can_wait boolean  Another frame follows, so parsing and large copies need not hold up this one.
---@param max_commands integer?  How many to observe. Of the rest, only a kernel's first launch is.
---@return string? report
function Detector:watch(action, can_wait, max_commands)
   local seen_launches, is_seen, latest, left = {}, {}, nil, max_commands or math.huge
   local watching
   local _ <close> = closer(function()
      for _, seen_launch in ipairs(seen_launches) do
         local _ <close> = seen_launch.inputs
      end
   end)
   local function preview(record)
      local version_list = not is_seen[record.kernel]
         and self.history:version_list_of(record.kernel)
      if
         self.is_repeated
         and version_list
         and not version_list.is_intermittent
         and is_temporary(record.kernel)
      then
         version_list = nil
      end
      local may_defer = can_wait and version_list and not version_list.is_intermittent or false
      latest = version_list
            and not is_seen[version_list]
            and self:describe_launch(version_list, record, may_defer)
         or nil
      is_seen[record.kernel], is_seen[version_list or record.kernel] = true, true
      if latest and latest.change then
         self:capture_inputs(latest, record, seen_launches, may_defer and not self.has_deferred)
      end
      seen_launches[#seen_launches + 1] = latest
   end
   local function stop_watching()
      local _ <close> = watching
      watching = nil
   end
   local function observe(record)
      if latest and record.kind == "launch" then
         latest.event, latest = record.event, nil
      end
      left = left - 1
      if left <= 0 then
         stop_watching()
      end
   end
   local function start_watching()
      watching = watching or stream.surround(preview, observe)
   end
   local report
   do
      local _ <close> = closer(stop_watching)
      local _ <close> = stream.before_first_launches(start_watching)
      if left > 0 then
         start_watching()
      end
      report = action()
   end
   self.launched = not report and left > 0 and is_seen or nil
   if report then
      self.has_deferred = false
   else
      local seen = seen_launches
      seen_launches = {}
      self:finish_frame(seen)
   end
   return report
end

---Call after watching a frame. The next one may not launch a kernel that this one left out, so such
---a kernel's comparison is never deferred.
function Detector:note_intermittent()
   for _, version_list in ipairs(self.launched and self.history.version_lists or {}) do
      version_list.is_intermittent = version_list.is_intermittent or not self.launched[version_list]
   end
   self.launched = nil
end

---@return boolean
function Detector:is_parsing()
   return self.parsing ~= nil or next(self.unparsed) ~= nil
end

---@return boolean # Whether `advance` has work.
function Detector:is_busy()
   return #self.trials > 0 or self:is_parsing()
end

function Detector:continue_parsing()
   self.parsing = self.parsing
      or compile.in_background(function()
         while next(self.unparsed) do
            local build = assert(next(self.unparsed))
            self.unparsed[build] = nil
            fingerprint.parse(build)
         end
      end)
   assert(coroutine.resume(self.parsing))
   self.parsing = coroutine.status(self.parsing) ~= "dead" and self.parsing or nil
end

---Call between frames while it `is_busy`.
---@param seconds number
---@return boolean # Whether it is waiting for the compiler.
function Detector:advance(seconds)
   if self:is_parsing() or #self.trials == 0 then
      self:continue_parsing()
      return true
   end
   local trial = self.trials[1]
   local verdict = trial:advance(seconds)
   if verdict then
      local _ <close> = trial
      local worst_output = verdict.output and trial.worst_output or nil
      table.remove(self.trials, 1)
      trial.new.verdict, trial.worst_output =
         verdict, not worst_output and trial.worst_output or nil
      self.on_verdict({ trial.version_list }, verdict, worst_output)
   end
   return compile.running > 0
end

function Detector:close()
   if self.parsing then
      coroutine.close(self.parsing)
   end
   while #self.trials > 0 do
      table.remove(self.trials):close()
   end
end

return Detector
