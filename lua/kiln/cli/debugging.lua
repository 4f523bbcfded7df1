-- Switches on the debugging aids that the command line asks for, and loads no others.
local debugging = {}

---They stay on for as long as the process runs.
---@param command_line kiln.CommandLine
---@param session kiln.Session?  Of `kiln live`.
function debugging.start(command_line, session)
   if command_line.guard then
      require("kiln.core.guards").enable()
   end
end

return debugging
