-- Exports a script, builds the C with every warning an error, and runs it.
local luaunit = require "luaunit"

local exporting = {}

function exporting.succeed(result)
   luaunit.assertEquals(result.status, 0, result.stdout .. result.stderr)
   return result
end

-- Returns how the program in `folder` ran.
function exporting.build_and_run(box, folder)
   local flags = { "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-lOpenCL" }
   exporting.succeed(
      box:run { "cc", folder .. "/main.c", "-o", folder .. "/a", table.unpack(flags) }
   )
   return box:run { folder .. "/a" }
end

-- Asserts that the program gets Kiln's bytes. Returns main.c, and how many results it compared.
function exporting.round_trip(box, file, ...)
   exporting.succeed(box:kiln { "export", file, "out", "--force", ... })
   local printed = exporting.succeed(exporting.build_and_run(box, "out")).stdout
   local same, all = printed:match "Results identical to Kiln's: (%d+) of (%d+)"
   luaunit.assertTrue(same ~= nil and same == all, printed)
   return box:read "out/main.c", tonumber(all)
end

return exporting
