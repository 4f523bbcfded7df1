-- kiln run
local Sketch = require "kiln.live.sketch"
local Views = require "kiln.live.views"
local console = require "kiln.cli.console"
local leave = require "kiln.cli.leave"
local native = require "kiln.native"
local paths = require "kiln.core.paths"

local STEP = 1 / 60

---Refuses before a long run what would fail after it.
---@param path string
local function check_output(path)
   local folder = native.file.status(paths.folder(path))
   if paths.extension(path) ~= "png" then
      console.stop(console.WRONG_USAGE, "--out writes PNG files; give %s the ending .png", path)
   elseif not folder or folder.kind ~= "folder" then
      console.stop(console.WRONG_USAGE, "--out: there is no folder %s", paths.folder(path))
   elseif (native.file.status(path) or {}).kind == "folder" then
      console.stop(console.WRONG_USAGE, "--out: %s is a folder; give a file name", path)
   end
end

---@param sketch kiln.Sketch
---@param command_line kiln.CommandLine
---@return string? report
local function play(sketch, command_line)
   local width, height = table.unpack(command_line.size or Sketch.DEFAULT_SIZE)
   local report = sketch:load()
   for index = 1, command_line.frames do
      if not report and sketch.frame_function then
         -- Summing steps would drift off the multiples of 1/60.
         report =
            sketch:step { time = (index - 1) * STEP, dt = STEP, width = width, height = height }
      end
      local complaint = not report and index == 1 and sketch.params:check_settings()
      if complaint then
         console.stop(console.WRONG_USAGE, "%s", complaint)
      elseif report or not sketch.frame_function then
         break
      end
   end
   return report
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   local out = command_line.out
   if out then
      check_output(out)
   end
   local sketch = Sketch.new {
      path = command_line.file,
      arguments = command_line.arguments,
      settings = command_line.settings,
      preset = command_line.preset,
      make_canvas = out and Views.plain_canvas,
   }
   leave.guard_exit()

   local report = play(sketch, command_line)
   if report then
      console.report(report)
      return sketch.params.bad_setting and console.WRONG_USAGE or console.FAILED
   elseif out then
      local saved, reason = require("kiln.app.snapshot").save(sketch.views, out, command_line.size)
      if not saved then
         console.stop(console.FAILED, "cannot save %s: %s", out, reason)
      end
   end
   if sketch.is_bare and not out and native.system.is_terminal(io.stderr) then
      console.report "kiln: note: it ran; add --out FILE.png to save the picture"
   end
   leave.settle()
   return console.OK
end
