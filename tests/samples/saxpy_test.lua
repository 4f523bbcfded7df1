local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"

local suite = {}

function suite.test_it_doubles()
   local result = Sandbox.new():kiln { "run", Sandbox.ROOT .. "/samples/saxpy.lua" }
   luaunit.assertEquals(result, { status = 0, stdout = "2.0\t4.0\t6.0\n", stderr = "" })
end

return suite
