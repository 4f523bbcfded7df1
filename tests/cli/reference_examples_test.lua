-- Each Lua example in the reference runs, and prints what its `-->` comments say.
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"

local suite = {}

local pages <close> = assert(io.popen "ls docs/api*.md")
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
         local result = Sandbox.new({ ["example.lua"] = code })
            :kiln { "run", "example.lua", "--frames", "2" }
         result.stdout = result.stdout:gsub("\t", " ")
         luaunit.assertEquals(result, { status = 0, stdout = expected, stderr = "" }, code)
      end
   end
end
assert(next(suite), "the reference has no examples")

return suite
