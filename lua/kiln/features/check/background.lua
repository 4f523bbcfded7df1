-- Checks each kernel's first launch after the sketch opens and after each save, without being
-- asked. The work waits until the saves have stopped, and the sketch keeps running.
local Capture = require "kiln.capture"
local FirstLaunches = require "kiln.features.check.first_launches"
local findings = require "kiln.features.sanitizer.findings"
local links = require "kiln.ui.links"
local native = require "kiln.native"
local object = require "kiln.cl.object"

local now = native.system.now

---@class kiln.BackgroundCheck
---@field findings kiln.Finding[]  Of the code as it is saved. Each change makes a new list.
---@field private session kiln.Session
---@field private reloader kiln.Reloader
---@field private first_launches kiln.FirstLaunches
---@field private replay kiln.Replay?
---@field private killed kiln.Replay?  To be closed once its worker has ended.
---@field private replayed table<kiln.CapturedLaunch, kiln.FirstLaunch>
---@field private saves integer  Of the reloader, when last seen.
---@field private script_saves integer
---@field private is_stale boolean?  A save has not been built yet, so any launch may be of old code.
---@field private is_off boolean?
---@field private has_run_frame boolean?  Since the last save or load.
---@field private retries integer  How many more frames may make the deferred copies.
---@field private quiet_at number  When the last save is long enough ago.
---@field private stopped_at table<string, true>  The "file:line" of each error since the last save.
---@field private is_logged table<string, true>
local BackgroundCheck = {}
BackgroundCheck.__index = BackgroundCheck

local QUIET_SECONDS = 1
local MAX_RETRIES = 4 -- Kernels may take turns, from frame to frame.

---The kinds of fault that also stop a frame.
local STOPS_FRAME =
   { ["out-of-bounds"] = true, misaligned = true, sampler = true, assertion = true }

---@param session kiln.Session
---@return kiln.BackgroundCheck
function BackgroundCheck.new(session)
   local self = setmetatable({
      session = session,
      reloader = session.open_sketch.reloader,
      is_off = session.command_line.no_guard,
      findings = {},
      replayed = {},
      stopped_at = {},
      is_logged = {},
   }, BackgroundCheck)
   self.saves, self.script_saves, self.quiet_at, self.retries = 0, 0, 0, 0
   self.first_launches = FirstLaunches.new(function(kernel, reason)
      self:log_left_out(kernel, reason)
   end)
   return self
end

---@private
---@param message string  It would otherwise come again with every save.
function BackgroundCheck:log_once(message)
   if not self.is_logged[message] then
      self.is_logged[message] = true
      self.session:log_message(message)
   end
end

---@package
---@param kernel string
---@param reason string
function BackgroundCheck:log_left_out(kernel, reason)
   self:log_once(("%s() was not checked for races: %s"):format(kernel, reason))
end

---Stops the check under way. Its launches keep their inputs, for the next one.
---@private
function BackgroundCheck:cancel()
   if self.replay and self.replay:kill() then -- An edit must not wait until a GPU has let go of it.
      local _ <close> = self.killed
      self.killed = self.replay
   elseif self.replay then
      self.replay:close()
   end
   self.replay, self.replayed = nil, {}
end

---Lists the launches' findings. Several builds of one file may have the same fault.
---@private
function BackgroundCheck:gather()
   local list, is_listed = {}, {}
   for _, launch in ipairs(self.first_launches.list) do
      for _, finding in ipairs(launch.findings) do
         local key = table.concat({ findings.location(finding), finding.kind, finding.kernel }, " ")
         list[#list + 1], is_listed[key] = not is_listed[key] and finding or nil, true
      end
   end
   self.findings = list
end

---@private
---@param is_built boolean  The programs are as their files say.
function BackgroundCheck:follow_saves(is_built)
   local saves, script_saves = self.reloader:count_saves()
   if saves ~= self.saves then
      self:cancel()
      self.findings, self.stopped_at, self.is_stale = {}, {}, true
   end
   if script_saves ~= self.script_saves then
      self.first_launches:forget_all()
   end
   self.saves, self.script_saves = saves, script_saves
   if self.is_stale and is_built then
      self.first_launches:forget_replaced()
      self.is_stale, self.has_run_frame, self.quiet_at = false, false, now() + QUIET_SECONDS
      self:gather()
   end
end

---@private
---@return table # Observes the frame or the load that is about to run, until it is closed.
function BackgroundCheck:observe()
   local first_launches = self.first_launches
   local may_copy = now() >= self.quiet_at or self.session.playback.is_paused
   if self.reloader:is_loading() then
      return first_launches:observe_all(false)
   elseif not self.has_run_frame then
      self.retries = MAX_RETRIES
      -- A sketch's very first frame may launch kernels that no later one does.
      return first_launches:observe_all(not may_copy and self.session.open_sketch.sketch.index > 0)
   elseif may_copy and next(first_launches.deferred) then
      self.retries = self.retries - 1
      return first_launches:observe_all(false)
   end
   return first_launches:observe_new()
end

---Runs a frame or a load of the script.
---@param run fun(): string?
---@return string? report
function BackgroundCheck:record(run)
   local reloader = self.reloader
   if self.is_off or reloader:is_substituting() then
      return run()
   end
   local is_load = reloader:is_loading()
   self:follow_saves(is_load or not reloader:is_building())
   local _ <close> = not self.is_stale and self:observe()
   local report = run()
   if is_load or not self.has_run_frame then
      self.quiet_at = now() + QUIET_SECONDS
   end
   self.has_run_frame = not is_load
   if self.retries == 0 then
      self.first_launches:abandon_deferred()
   end
   local place = report and links.parse(report:match "[^\n]*")
   if place then
      self.stopped_at[place.file .. ":" .. place.line] = true
   end
   return report
end

---Starts on the launches that wait. Those on another device than the first are left for later.
---@private
function BackgroundCheck:start()
   local launches, device = {}, nil
   for _, first in ipairs(self.first_launches.list) do
      local inputs = first.inputs
      if inputs then
         local launch = inputs.launches[1]
         local context = launch.build.context
         if not object.is_live(context) or inputs:unsupported_reason() then
            first.inputs = nil
            inputs:close()
            self:log_left_out(first.kernel, "the script has released its context or an argument")
         elseif context.device == (device or context.device) then
            launches[#launches + 1], self.replayed[launch], device = launch, first, context.device
         end
      end
   end
   if launches[1] then
      self.replay = require("kiln.features.check.replay").new(Capture.new(launches), true)
   end
end

---@private
---@param replay kiln.Replay
function BackgroundCheck:report(replay)
   for _, finding in ipairs(replay.findings) do
      -- A finding with no line is a guard's, and guards also watch the frames.
      local is_known = STOPS_FRAME[finding.kind]
         and (not finding.line or self.stopped_at[finding.file .. ":" .. finding.line])
      if not is_known then
         table.insert(self.replayed[replay.owners[finding]].findings, finding)
      end
   end
   local is_reported = {}
   for _, finding in ipairs(self.findings) do
      is_reported[finding] = true
   end
   self:gather()
   for _, finding in ipairs(self.findings) do
      if not is_reported[finding] then
         self.session:report_problem(findings.format(finding))
      end
   end
   for _, note in ipairs(replay.notes) do
      self:log_once("The check for races is incomplete: " .. note)
   end
   if replay.status ~= 0 and #replay.notes == 0 then
      self:log_once("The check for races failed: " .. (replay.printed[1] or "its process ended"))
   end
end

---@private
---@return boolean is_finished
function BackgroundCheck:advance()
   local replay = self.replay
   local awaits_frame = next(self.first_launches.deferred)
      and self.reloader:can_step()
      and not self.session.playback.is_paused
   if self.session:model("verdict"):is_busy() then -- A worker would disturb its timing.
      self:cancel()
   elseif replay then
      replay:update()
      if replay.status then
         self:report(replay)
         return true
      end
   elseif not awaits_frame then
      self:start()
   elseif self.session.open_sketch.sketch.is_still then -- It runs no further frame by itself.
      self.session.playback.needs_redraw = true
   end
   return false
end

---@private
function BackgroundCheck:finish()
   for _, first in pairs(self.replayed) do
      local _ <close> = first.inputs
      first.inputs = nil
   end
   self:cancel()
end

---Call between frames. It never waits for the worker.
---@return boolean is_changed
function BackgroundCheck:update()
   if self.is_off then
      return false
   end
   if self.killed and not self.killed:kill() then
      self.killed:close()
      self.killed = nil
   end
   local reloader, count = self.reloader, #self.findings
   self:follow_saves(not (reloader:is_building() or reloader:report()))
   if not self.is_stale and now() >= self.quiet_at and not reloader:is_reloading() then
      local has_advanced, result = pcall(self.advance, self)
      if not has_advanced then
         self:log_once("The check for races failed: " .. tostring(result))
      end
      if result or not has_advanced then
         self:finish()
      end
   end
   return #self.findings ~= count
end

---@return boolean # Whether inputs are being written, a part in each `update`.
function BackgroundCheck:is_busy()
   return self.replay ~= nil and self.replay.writer ~= nil
end

---It may be called in the middle of a frame.
function BackgroundCheck:stop()
   self.is_off = true
   self:cancel()
   local _ <close> = self.killed
end

function BackgroundCheck:close()
   self:stop()
   self.first_launches:forget_all()
end

return BackgroundCheck
