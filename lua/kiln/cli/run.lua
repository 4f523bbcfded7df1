-- kiln run
local Sketch = require "kiln.sketch"
local Views = require "kiln.sketch.views"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local numbered = require "kiln.util.numbered"
local shutdown = require "kiln.cli.shutdown"

local DEFAULT_FPS = 60

---A movie or a sequence gets the rate and the length of the sketch's video, unless they are given.
---@param sketch kiln.Sketch  That has been loaded.
---@param command_line kiln.CommandLine
---@param output kiln.Output?
---@return number fps
---@return integer frames  With those that are skipped.
local function choose_timing(sketch, command_line, output)
   local saves_all = output and (output.movie or output.is_sequence)
   local video = saves_all and sketch.videos and sketch.videos:longest()
   local fps = output and output:choose_fps(command_line.fps, video and video.fps or DEFAULT_FPS)
      or command_line.fps
      or DEFAULT_FPS
   local length = video and math.ceil(video.duration * fps - 1e-6) or 0
   return fps,
      math.max(command_line.skip + (command_line.frames or 1), command_line.frames and 0 or length)
end

---@param sketch kiln.Sketch
---@param command_line kiln.CommandLine
---@param output kiln.Output?
---@return string? report
local function run_frames(sketch, command_line, output)
   local width, height = table.unpack(command_line.size or Sketch.DEFAULT_SIZE)
   local inputs = output and require("kiln.cli.protected_inputs").watch()
   local report = sketch:load()
   local fps, frames = choose_timing(sketch, command_line, output)
   local step, skip, total = 1 / fps, command_line.skip, sketch.frame_function and frames or 1
   local progress <close> = total > 1
      and require("kiln.util.progress").new {
         title = output and "Rendering" or "Running",
         total = total,
         unit = "frame",
      }
   for index = 1, total do
      if not report and sketch.frame_function then
         -- Summing steps would drift off their multiples.
         report =
            sketch:step { time = (index - 1) * step, dt = step, width = width, height = height }
      end
      local bad_setting = not report and index == 1 and sketch.params:check_settings()
      if bad_setting then
         messages.stop(messages.WRONG_USAGE, "%s", bad_setting)
      elseif report then
         if output then
            output:flush()
         end
         return report
      elseif output and inputs and (index > skip or not sketch.frame_function) then
         local path = output.path
         inputs:check(output.is_sequence and numbered.path(path, output.frames) or path)
         output:add(sketch.views)
      end
      if progress then
         progress:update(index)
      end
   end
   if output then
      output:finish(sketch.views, progress or nil)
   end
end

---@param command_line kiln.CommandLine
---@param on_exit (fun(status: integer): integer)?  Gives the final status if the script calls `os.exit`.
---@return integer status
return function(command_line, on_exit)
   local out = command_line.out
   local output <close> = out and require("kiln.cli.output").open(command_line)
   if (command_line.interop or "auto") ~= "auto" then
      local failure = require("kiln.sketch.interop").require_path(command_line.interop)
      if failure then
         messages.stop(messages.FAILED, "%s", failure)
      end
   end
   local _ <close> = require("kiln.cli.debugging").start(command_line)
   local sketch = Sketch.new {
      path = command_line.file,
      arguments = command_line.arguments,
      settings = command_line.settings,
      preset = command_line.preset,
      is_test = command_line.command == "run",
      make_canvas = out and Views.plain_canvas,
   }
   shutdown.guard_exit(function(status)
      local is_saved, stop = pcall(function()
         return output and output:flush()
      end)
      if stop and not is_saved then
         messages.report(stop.message)
         status = stop.status
      end
      return on_exit and on_exit(status) or status
   end)

   local report = run_frames(sketch, command_line, output or nil)
   if report then
      messages.report(report)
      return sketch.params.bad_setting and messages.WRONG_USAGE or messages.FAILED
   end
   if sketch.is_bare and not out and native.system.is_terminal(io.stderr) then
      messages.report "kiln: note: it ran; add --out FILE.png to save the picture"
   end
   shutdown.finish()
   return messages.OK
end
