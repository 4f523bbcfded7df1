-- The model for the Work-item section. While a work-item is picked, frames are recorded, and their
-- launches are periodically replayed on copies. Loads and paused frames are always recorded, since
-- some of them cannot be run again.
local Capture = require "kiln.capture"
local frontend = require "kiln.compiler.frontend"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local programs = require "kiln.cl.program"
local stream = require "kiln.cl.stream"
local watch_sites = require "kiln.features.watch.sites"

---@alias kiln.RecordedFrame { launches: kiln.Capture[], bytes: integer, note: string? }

---@class kiln.Watch
---@field is_available boolean  Some program has a WATCH.
---@field pick kiln.Pick?
---@field launches kiln.WatchedLaunch[]
---@field note string?
---@field pictured { ordinal: integer, kernel: string, line: integer, expression: string, number: integer? }?
---@field open_sketch kiln.OpenSketch
---@field playback kiln.Playback
---@field by_line table<string, table<integer, kiln.WatchedSite[]>>  `launches` by file and line.
---@field recordings { load: kiln.RecordedFrame?, frame: kiln.RecordedFrame? }  The latest of each.
---@field is_paused boolean
---@field is_stale boolean  `launches` does not match the recordings or the picked work-item.
---@field should_print boolean
---@field next_time number
---@field clicked kiln.Click?  The last that it has seen.
---@field view_name string?  Of the picture of a value.
local Watch = {}
Watch.__index = Watch

local MAX_PER_KERNEL, MAX_BYTES = 8, 1 << 30
local INTERVAL = 0.1 -- Numbers that change faster cannot be read.

---@param session kiln.Session
---@return kiln.Watch
function Watch.new(session)
   local pick = session.open_sketch.options.item
   local self = { open_sketch = session.open_sketch, playback = session.playback, pick = pick }
   self.launches, self.by_line = {}, {}
   self.recordings, self.is_paused, self.is_stale, self.next_time = {}, false, false, 0
   self.is_available, self.should_print = false, pick ~= nil
   return setmetatable(self, Watch)
end

---@param recording kiln.RecordedFrame?
local function release(recording)
   for _, launch in ipairs(recording and recording.launches or {}) do
      launch:close()
   end
end

---@param recording kiln.RecordedFrame
---@return fun(record: kiln.LaunchRecord)
local function recorder(recording)
   local counts = {}
   return function(record)
      if not watch_sites.are_reachable(record) then
         return
      end
      counts[record.kernel] = (counts[record.kernel] or 0) + 1
      if counts[record.kernel] > MAX_PER_KERNEL or recording.bytes > MAX_BYTES then
         recording.note = "Later launches of the frame are left out."
         return
      end
      local capture = Capture.of(record)
      local reason = capture:unsupported_reason()
      if reason then
         recording.note = ("WATCH is off: %s."):format(reason)
         return
      end
      -- A failed allocation is not the sketch's error.
      local has_room, launch = pcall(capture.clone, capture)
      recording.note = not has_room and "There is not enough device memory to copy a launch."
         or recording.note
      if has_room then
         recording.launches[#recording.launches + 1], recording.bytes =
            launch, recording.bytes + launch.bytes
      end
   end
end

---Runs a frame or a load of the script, recording it if that may be wanted.
---@param action fun(): string?
---@return string? report
function Watch:record(action)
   local is_load, recordings = self.open_sketch.reloader:is_loading(), self.recordings
   local recording = (is_load or self.is_paused or self.pick) and { launches = {}, bytes = 0 }
      or nil
   release(recordings.frame)
   release(is_load and recordings.load or nil)
   recordings.load, recordings.frame =
      is_load and recording or recordings.load, not is_load and recording or nil
   self.is_stale = true
   local _ <close> = recording and stream.preview(recorder(recording))
   return action()
end

---@param pick kiln.Pick?
function Watch:choose(pick)
   self.pick, self.is_stale, self.should_print = pick, true, true
   self.pictured, self.next_time = pick and self.pictured or nil, 0
end

---Shows or hides the picture of a value.
---@param launch kiln.WatchedLaunch
---@param site kiln.WatchedSite
function Watch:picture(launch, site)
   self.pictured = not self:is_pictured(launch, site)
         and {
            ordinal = launch.ordinal,
            kernel = launch.kernel,
            line = site.line,
            expression = site.expression,
         }
      or nil
   self.is_stale, self.next_time = true, 0
end

---@param launch kiln.WatchedLaunch
---@param site kiln.WatchedSite
---@return boolean
function Watch:is_pictured(launch, site)
   local wanted = self.pictured
   return wanted ~= nil and wanted.ordinal == launch.ordinal and wanted.number == site.number
end

---Edits move lines, so the expression must match and the nearest line wins.
---@param launch kiln.CapturedLaunch
---@param ordinal integer
---@return integer? # The number of the site whose picture is wanted.
function Watch:find_pictured(launch, ordinal)
   local wanted, best = self.pictured, nil
   if not wanted or wanted.ordinal ~= ordinal or wanted.kernel ~= launch.kernel then
      return nil
   end
   local program = require("kiln.features.debugger.trace.program").of(launch.build, launch.kernel)
   local function distance(site)
      return math.abs(frontend.locate(launch.build.source, site).line - wanted.line)
   end
   for _, site in ipairs(program and program.sites or {}) do
      local is_same = site.kind == "watch" and frontend.expression(site) == wanted.expression
      if is_same and (not best or distance(site) < distance(best)) then
         best = site
      end
   end
   wanted.number = best and best.number
   return wanted.number
end

---@param picture kiln.Buffer?
function Watch:show(picture)
   local name = picture and self.pictured and ("WATCH(%s)"):format(self.pictured.expression)
   require("kiln.features.debugger.pictures").show(
      self.open_sketch.sketch.views,
      self.view_name,
      name,
      picture
   )
   self.view_name = name
end

---@return kiln.Capture[]
---@return string? note
function Watch:recorded()
   local all, note = {}, nil
   for _, recording in ipairs {
      self.recordings.load or self.recordings.frame,
      self.recordings.load and self.recordings.frame,
   } do
      table.move(recording.launches, 1, #recording.launches, #all + 1, all)
      note = recording.note or note
   end
   if self.open_sketch.reloader:has_frame_failed() and not self.recordings.frame then
      note = "The frame that failed was not recorded. Save to run it again."
   end
   return all, note
end

---@param recorded kiln.Capture[]
---@return table<integer, integer> # By ordinal, for the kernels that have several launches.
local function number_launches(recorded)
   local numbers, counts = {}, {}
   for ordinal, capture in ipairs(recorded) do
      local kernel = capture.launches[1].kernel
      counts[kernel] = (counts[kernel] or 0) + 1
      numbers[ordinal] = counts[kernel]
   end
   for ordinal, capture in ipairs(recorded) do
      numbers[ordinal] = counts[capture.launches[1].kernel] > 1 and numbers[ordinal] or nil
   end
   return numbers
end

function Watch:replay()
   local replay, watch =
      require "kiln.features.watch.replay", require "kiln.features.watch.watched_values"
   local pick, started, launches, picture = self.pick, native.system.now(), {}, nil
   local recorded, note = self:recorded()
   local numbers = number_launches(recorded)
   for ordinal, capture in ipairs(pick and recorded or {}) do
      local launch = capture.launches[1]
      if object.is_live(launch.build.context) then
         local watched, painted, reason =
            replay.run(capture, pick --[[@as kiln.Pick]], self:find_pictured(launch, ordinal))
         launches[#launches + 1], picture, note = watched, painted or picture, reason or note
         if watched then
            watched.ordinal, watched.number = ordinal, numbers[ordinal]
         end
      end
   end
   stream.find_cause() -- Discards faults of the replay, which the original launch has reported.
   self.launches, self.by_line, self.note = launches, watch.by_line(launches), note
   self:show(picture)
   if self.should_print and #launches > 0 then
      for _, launch in ipairs(launches) do
         print(watch.format(launch))
      end
      io.stdout:flush()
      self.should_print = false
   end
   local now = native.system.now()
   self.next_time = now + math.max(INTERVAL, math.min(now - started, 1))
end

---Call between frames.
---@return boolean is_changed
function Watch:update()
   local open_sketch, playback, was_available = self.open_sketch, self.playback, self.is_available
   self.is_available, self.is_paused = false, playback.is_paused
   for build in programs.builds() do
      self.is_available = self.is_available or watch_sites.exist(build)
   end
   local clicked = open_sketch.pictures.clicked
   if clicked and clicked ~= self.clicked and clicked.x and self.is_available then
      self:choose { clicked.x, clicked.y, width = clicked.view.width, height = clicked.view.height }
   end
   self.clicked = clicked
   local is_pausing = playback.is_paused and not open_sketch.sketch.last_frame
   local awaits_frame = open_sketch.reloader:can_step()
      and (is_pausing or not self.recordings.frame)
   if self.is_available and self.pick and awaits_frame and open_sketch.sketch.is_still then
      playback.needs_redraw = true
   end
   open_sketch.pictures.marks.watch = self.is_available and self.pick or nil
   local is_due = self.is_stale and native.system.now() >= self.next_time
   local is_cleared = not self.pick and (#self.launches > 0 or self.view_name)
   if not (is_due and (self.pick and not awaits_frame or is_cleared)) then
      return was_available ~= self.is_available
   end
   self.is_stale = false
   self:replay()
   return true
end

function Watch:close()
   release(self.recordings.load)
   release(self.recordings.frame)
end

return Watch
