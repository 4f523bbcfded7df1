-- kiln profile
local Recorder = require "kiln.features.profile.recorder"
local Totals = require "kiln.features.profile.totals"
local Trace = require "kiln.features.profile.trace"
local messages = require "kiln.cli.messages"
local format_profile = require "kiln.features.profile.report"
local json = require "kiln.cli.json"
local native = require "kiln.native"
local run = require "kiln.cli.run"
local stream = require "kiln.cl.stream"
local usage = require "kiln.cli.usage"

local now = native.system.now

local DEFAULT_FRAMES = 60
---A frame with at most this many commands is processed while the device runs the next one.
local MAX_DEFERRED = 16

---@param path string
---@return kiln.Trace
local function open_trace(path)
   usage.check_output("--trace", path, { ".json" })
   local trace, reason = Trace.open(path)
   return trace or messages.stop(messages.FAILED, "cannot save %s: %s", path, reason)
end

---Records the time of the load and of each frame. Each ends with `stream.finish_and_check`.
---@param recorder kiln.SpanRecorder
---@param totals kiln.Totals
---@param trace kiln.Trace?
---@return table
local function follow_frames(recorder, totals, trace)
   local start, index, deferred, paused = now(), -1, 0, 0
   return stream.add_checker {
      prepare = function()
         if deferred > 0 then
            recorder:flush(math.min(deferred, #recorder.pending))
         end
      end,
      check = function()
         local seconds = now() - start
         if #recorder.pending > MAX_DEFERRED then
            recorder:flush()
         end
         deferred = #recorder.pending
         if index >= 0 then
            totals.frames:add(seconds - (recorder.paused - paused))
         end
         if trace then
            trace:add_script_slice(index < 0 and "load" or "frame " .. index, start, seconds)
         end
         start, index, paused = now(), index + 1, recorder.paused
      end,
   }
end

---@param profile kiln.Profile
---@param trace kiln.Trace
---@param path string
---@return boolean saved
local function save_trace(profile, trace, path)
   local saved, reason = trace:commit()
   if not saved then
      messages.report(("kiln: cannot save %s: %s"):format(path, reason))
   elseif trace.left_out > 0 then
      local note = "the trace ends after %d events; the table covers the whole run"
      profile.notes[#profile.notes + 1] = note:format(Trace.MAX_EVENTS)
   end
   return saved or false
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   if command_line.warp and not command_line.lines then
      messages.stop(messages.WRONG_USAGE, "--warp needs --lines")
   end
   command_line.frames = command_line.frames or DEFAULT_FRAMES
   local profiler = (command_line.lines or command_line.counts)
      and require("kiln.features.line_profile").new(command_line.warp)
   local trace <close> = command_line.trace and open_trace(command_line.trace)
   local totals, started = Totals.new(), now()
   local recorder = Recorder.new { totals, trace }

   local function conclude(status)
      recorder:flush()
      local profile = totals:summarize()
      profile.file, profile.finished, profile.seconds =
         command_line.file, status == messages.OK, now() - started
      if recorder.lost > 0 then
         table.insert(
            profile.notes,
            ("the driver gave no times for %d commands"):format(recorder.lost)
         )
      end
      native.system.divert_stdout(false)
      if status == messages.WRONG_USAGE or not profile.finished and #profile.devices == 0 then
         return status
      end
      local is_saved = not trace or save_trace(profile, trace, command_line.trace)
      local lines = profiler
         and require "kiln.features.line_profile.attach"(profile, profiler, command_line)
      if command_line.json then
         json.print(profile)
      else
         print(format_profile(profile) .. (lines and "\n\n" .. lines or ""))
      end
      return profile.finished and not is_saved and messages.FAILED or status
   end

   local function on_exit(status)
      local succeeded, result = pcall(conclude, status)
      return succeeded and result or messages.INTERRUPTED
   end
   native.system.divert_stdout(command_line.json or false)
   recorder:follow_builds()
   local status
   do
      local _ <close> = profiler
         and stream.preview(function(record)
            profiler:follow(record, function()
               return recorder:pause()
            end)
         end)
      local _ <close> = recorder:record()
      local _ <close> = follow_frames(recorder, totals, trace)
      native.interrupt.catch(true)
      status = run(command_line, on_exit)
   end
   native.interrupt.catch(false)
   return conclude(native.interrupt.take() and messages.INTERRUPTED or status)
end
