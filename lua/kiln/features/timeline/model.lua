-- The model behind the timeline panel. It exists only while the panel is open.
local Recorder = require "kiln.features.profile.recorder"
local closer = require "kiln.util.closer"
local native = require "kiln.native"

local now = native.system.now

---@class kiln.Timeline: kiln.SpanSink
---@field frames kiln.TimelineFrame[]  Oldest first.
---@field pinned kiln.TimelineFrame?  Shown in place of the latest.
---@field recorder kiln.SpanRecorder
---@field current kiln.TimelineFrame?  Being recorded.
---@field builds string[]  Since the last frame.
---@field following table  Closed to stop recording builds.
---@field next_refresh number
---@field refreshed kiln.TimelineFrame?
local Timeline = {}
Timeline.__index = Timeline

Timeline.MAX_FRAMES, Timeline.MAX_SPANS = 120, 500
local MAX_BUILDS = 4
local REFRESH_SECONDS = 0.25 -- Numbers that change faster cannot be read.

---@return kiln.Timeline
function Timeline.open()
   local self = setmetatable({ frames = {}, builds = {}, next_refresh = 0 }, Timeline)
   self.recorder = Recorder.new { self }
   self.following = self.recorder:follow_builds()
   return self
end

function Timeline:close()
   local _ <close> = self.following
end

---@param span kiln.Span
function Timeline:add_command(span)
   local frame = self.current --[[@as kiln.TimelineFrame]]
   local name = span.operation.name
   local total = frame.totals[name] or { name = name, calls = 0, seconds = 0 }
   total.calls, total.seconds = total.calls + 1, total.seconds + span.seconds
   frame.totals[name], frame.busy = total, frame.busy + span.seconds
   frame.has_fake_timers = frame.has_fake_timers or span.track.clock == "host"
   if #frame.spans == Timeline.MAX_SPANS then
      frame.omitted = frame.omitted + 1
      return
   end
   frame.spans[#frame.spans + 1] = {
      name = name,
      track = span.track.name,
      start = span.start - frame.start,
      seconds = span.seconds,
      called = (span.began or span.enqueued) - frame.start,
      returned = span.enqueued - frame.start,
   }
end

function Timeline:add_build(name, _, seconds)
   if #self.builds < MAX_BUILDS then
      self.builds[#self.builds + 1] = ("%s, %.0f ms"):format(name, seconds * 1e3)
   end
end

---@private
---@param frame kiln.TimelineFrame
function Timeline:add_frame(frame)
   self.frames[#self.frames + 1] = frame
   if #self.frames > Timeline.MAX_FRAMES then
      table.remove(self.frames, 1)
   end
end

---@param title string
---@return kiln.TimelineFrame
local function new_frame(title)
   return {
      title = title,
      start = now(),
      seconds = 0,
      busy = 0,
      spans = {},
      totals = {},
      omitted = 0,
      builds = {},
   }
end

---Adds a frame that ran before the panel was opened.
---@param title string
---@param seconds number
function Timeline:add_duration(title, seconds)
   local frame = new_frame(title)
   frame.seconds, frame.is_unrecorded = seconds, true
   self:add_frame(frame)
end

---Records a frame or a load, until the result is closed.
---@param title string
---@return table
function Timeline:record(title)
   local frame = new_frame(title)
   local recording = self.recorder:record()
   self.current = frame
   return closer(function()
      do
         local _ <close> = recording
      end
      frame.seconds = now() - frame.start
      self.recorder:flush()
      frame.builds, self.builds, self.current = self.builds, {}, nil
      self:add_frame(frame)
   end)
end

---@return kiln.TimelineFrame?
function Timeline:shown()
   return self.pinned or self.refreshed
end

---@return boolean # Whether the panel should be drawn again.
function Timeline:update()
   local latest = self.frames[#self.frames]
   if self.refreshed == latest or now() < self.next_refresh then
      return false
   end
   self.refreshed, self.next_refresh = latest, now() + REFRESH_SECONDS
   return true
end

return Timeline
