-- kiln build
local compile = require "kiln.core.compiler.compile"
local console = require "kiln.cli.console"
local kiln = require "kiln"
local paths = require "kiln.core.paths"
local programs = require "kiln.core.program"
local signatures = require "kiln.core.compiler.signature"

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   local path = command_line.file
   if paths.extension(path) == "lua" then
      console.stop(
         console.WRONG_USAGE,
         "build takes an OpenCL C file; for a script use kiln run %s",
         path
      )
   end
   compile.saves_builds = false -- On PoCL that would take longer than the build.
   local is_built, result = pcall(kiln.program, path)
   if not is_built then
      console.report(tostring(result))
      return console.FAILED
   end
   local kernels = programs.state(result).build.kernels
   for _, kernel in ipairs(kernels) do
      print(signatures.format(kernel.name, kernel.parameters))
   end
   if #kernels == 0 then
      console.report(path .. ": note: it compiles, but defines no kernel")
   end
   return console.OK
end
