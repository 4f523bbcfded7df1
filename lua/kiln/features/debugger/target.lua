-- Runs a sketch without a window up to the launch that `kiln debug` asks for, and opens a debugger.
local Breakpoints = require "kiln.features.debugger.breakpoints"
local Debugger = require "kiln.features.debugger"
local Recording = require "kiln.features.debugger.recording"
local Sketch = require "kiln.sketch"
local compile = require "kiln.compiler.compile"
local files = require "kiln.util.files"
local kernels = require "kiln.cl.kernel"
local picks = require "kiln.features.debugger.picks"
local script = require "kiln.sketch.script"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"

local target = {}

local STEP, MAX_IDLE_FRAMES = 1 / 60, 100

---@class kiln.DebugTarget
---@field file string
---@field arguments string[]?
---@field settings table<string, string>?
---@field preset string?
---@field size integer[]?
---@field kernel string?
---@field launch integer?  Among those of `kernel`, or else among all.
---@field item integer[]?

---A 1D launch over a 2D buffer takes X,Y too, as `--item` does for WATCH.
---@param debugger kiln.Debugger
---@param command kiln.RecordedCommand
---@param item integer[]?
function target.open_item(debugger, command, item)
   local launch = command.inputs and command.inputs.launches[1]
   local found = item and launch and picks.find_item(launch, item)
   debugger:open(command, found or item)
   debugger.searches_range = not item
end

---@param wanted kiln.DebugTarget
---@param seen table<string, integer>  Launches, by kernel.
---@return string
local function explain_absence(wanted, seen)
   local count = 0
   for name, launches in pairs(seen) do
      count = count + ((wanted.kernel or name) == name and launches or 0)
   end
   local what = wanted.kernel and wanted.kernel .. "()" or "kernels"
   if count > 0 and wanted.launch then
      return ("%s launches %s %s, so there is no launch %d"):format(
         wanted.file,
         what,
         text.count(count, "time"),
         wanted.launch
      )
   elseif wanted.kernel and next(seen) then
      return ("%s does not launch %s; %s"):format(
         wanted.file,
         what,
         text.suggest(wanted.kernel, text.sorted_keys(seen))
      )
   end
   return wanted.file .. " launches no kernel of its own"
end

---Raises if it cannot. The sketch's own errors come whole, as in `kiln run`.
---@param wanted kiln.DebugTarget
---@param breakpoints kiln.Breakpoints?
---@return kiln.Debugger
---@return string? fault  The first that the checks have found up to that launch.
function target.open(wanted, breakpoints)
   compile.stop_caching()
   require("kiln.features.sanitizer").enable { has_assertions = true }
   local sketch = Sketch.new {
      path = wanted.file,
      arguments = wanted.arguments,
      settings = wanted.settings,
      preset = wanted.preset,
   }
   local debugger = Debugger.new(Recording.new(), breakpoints or Breakpoints.new())
   local seen, matches, is_chosen, is_done, failure, fault = {}, 0, false, false, nil, nil
   local function stop()
      error("the debugger has stopped the script", 0)
   end
   local _ <close> = script.exit:set(stop)
   local _ <close> = stream.preview(function(record)
      local state = kernels.state(record.kernel)
      local is_own = not files.is_builtin(state.program.build_request.folder)
      local matches_too = wanted.kernel == state.name
         or not wanted.kernel and (wanted.launch or is_own)
      seen[state.name], matches = (seen[state.name] or 0) + 1, matches + (matches_too and 1 or 0)
      is_chosen = matches_too and matches == (wanted.launch or 1)
      if is_done then
         stop()
      end
   end)
   -- A work-item that does not end can be debugged too, if the real launch is not started.
   local function on_launch(command, has_run)
      if is_chosen then
         local is_open, reason = pcall(target.open_item, debugger, command, wanted.item)
         failure, is_done =
            not is_open and reason or nil, has_run or not is_open or debugger.record.is_running
         fault = has_run and stream.find_cause() or nil
         if is_done then
            stop()
         end
      end
   end
   local function run(action)
      local _ <close> = debugger.recording:observe(on_launch)
      return action()
   end
   local report, idle = run(function()
      return sketch:load()
   end), 0
   local width, height = table.unpack(wanted.size or Sketch.DEFAULT_SIZE)
   while not (is_done or report) and sketch.frame_function and idle < MAX_IDLE_FRAMES do
      local before = matches
      debugger.recording:close()
      debugger.recording = Recording.new()
      report = run(function()
         return sketch:step { time = sketch.index * STEP, dt = STEP, width = width, height = height }
      end)
      idle = matches > before and 0 or idle + 1
   end
   if failure or not is_done then
      local is_stopped = report and report:find("the debugger has stopped the script", 1, true)
      error(failure or not is_stopped and report or explain_absence(wanted, seen), 0)
   end
   return debugger, fault
end

return target
