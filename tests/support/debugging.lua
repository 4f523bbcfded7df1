-- Opens debuggers on the launches of a function.
local Breakpoints = require "kiln.features.debugger.breakpoints"
local Debugger = require "kiln.features.debugger"
local Recording = require "kiln.features.debugger.recording"
local Terminal = require "kiln.features.debugger.terminal"

local debugging = {}

function debugging.record(action)
   local recording = Recording.new()
   local _ <close> = recording:observe()
   action()
   return recording
end

-- On the last launch.
function debugging.open(item, action)
   local recording = debugging.record(action)
   local debugger = Debugger.new(recording, Breakpoints.new())
   debugger:open(recording.kept[#recording.kept], item)
   debugger.searches_range = not item
   return debugger
end

-- The line that it stands at, counted in the kernel's own text.
function debugging.line(debugger)
   return debugger.program.build.source.numbers[debugger.frames[1].site.line]
end

-- Runs the terminal's commands, which are separated by semicolons, and returns what they print.
function debugging.type(debugger, commands)
   local lines = {}
   local terminal = Terminal.new(debugger, function(line)
      lines[#lines + 1] = line .. "\n"
   end)
   terminal:explain()
   for command in commands:gmatch "[^;]+" do
      terminal:run(command)
   end
   return table.concat(lines)
end

return debugging
