-- kiln capture. All that it prints goes to standard error, as standard output is the application's.
local Application = require "kiln.features.capture.application"
local StagedFolder = require "kiln.util.staged_folder"
local messages = require "kiln.cli.messages"

local MAX_LAUNCHES = 1000

---@param command_line kiln.CommandLine
---@return string mode
local function choose_mode(command_line)
   local modes = {}
   for _, name in ipairs { "list", "inject", "guard" } do
      modes[#modes + 1] = command_line[name] and name or nil
   end
   local mode, folder, span = modes[1] or "record", command_line.folder, command_line.launches
   local needs_folder = mode == "record" or mode == "inject"
   local chooses = command_line.kernel or span or command_line.force
   local problem = #command_line.arguments == 0
         and "give the application after --, as in kiln capture --list -- ./app"
      or #modes > 1 and ("give --%s or --%s, not both"):format(modes[1], modes[2])
      or needs_folder and not folder and "give a folder, as in kiln capture DIR -- ./app; or --list"
      or not needs_folder and folder and ("--%s writes nothing, so it takes no folder"):format(mode)
      or mode ~= "record" and chooses and ("--%s takes no --kernel, --launch or --force"):format(
         mode
      )
      or command_line.compiler_options[1] and ("%s: the application gives the compiler's options"):format(
         command_line.compiler_options[1]
      )
      or span and span[2] - span[1] >= MAX_LAUNCHES and ("--launch takes at most %d launches"):format(
         MAX_LAUNCHES
      )
      or mode == "record" and StagedFolder.find_problem(folder, command_line.force, "a capture")
   if problem then
      messages.stop(messages.WRONG_USAGE, "%s", problem)
   end
   return mode
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   local Mode = require("kiln.features.capture." .. choose_mode(command_line))
   local application <close> = Application.new(command_line.arguments, command_line.reject_binaries)
   return application:run(Mode.new(application, command_line))
end
