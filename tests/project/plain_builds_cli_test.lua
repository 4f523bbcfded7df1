-- The other tests build these with checks, which hides the driver's warnings.
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"
local native = require "kiln.native"

local suite = {}

function suite.test_samples_and_headers_build_without_warnings()
   local box, count = Sandbox.new(), 0
   for _, folder in ipairs { "samples", "samples/lib", "samples/showpieces", "kernels/kiln" } do
      for _, name in ipairs(native.file.list(Sandbox.ROOT .. "/" .. folder)) do
         if name:find "%.cl$" or name:find "%.h$" then
            local result = box:kiln { "build", ("%s/%s/%s"):format(Sandbox.ROOT, folder, name) }
            luaunit.assertEquals(result.status, 0, result.stderr)
            luaunit.assertNotStrContains(result.stderr, "warning")
            count = count + 1
         end
      end
   end
   luaunit.assertTrue(count > 25)
end

return suite
