-- Each Lua example in the reference runs, and prints what its `-->` comments say.
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"

local suite = {}

-- Each call of an algorithm builds a program, which would take PoCL a second.
local QUICK_BUILDS = (os.getenv "KILN_TEST_DRIVERS" or "oclgrind"):find "oclgrind"
   and Sandbox.icd_folder "oclgrind"

local pages <close> = assert(io.popen "ls docs/api*.md docs/algo*.md")
for path in pages:lines() do
   local page <close> = assert(io.open(path))
   local number = 0
   for code in page:read("a"):gmatch "\n```lua\n(.-\n)```" do
      number = number + 1
      suite[("test_%s_%d"):format(path:match("([^/]*)%.md$"):gsub("-", "_"), number)] = function()
         local expected = ""
         for line in code:gmatch "%-%-> ([^\n]*\n)" do
            expected = expected .. line
         end
         local command = { "run", "example.lua", "--frames", "2" }
         command.OCL_ICD_VENDORS = path:find "algo" and QUICK_BUILDS or nil
         local result = Sandbox.new({ ["example.lua"] = code }):kiln(command)
         result.stdout = result.stdout:gsub("\t", " ")
         luaunit.assertEquals(result, { status = 0, stdout = expected, stderr = "" }, code)
      end
   end
end
assert(next(suite), "the reference has no examples")

return suite
