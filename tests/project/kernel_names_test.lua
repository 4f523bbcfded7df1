-- The front end adds kernels/checks to programs that may include Kiln's other kernels and headers.
local luaunit = require "luaunit"

local suite = {}

-- Macros in capitals do not count: a program is preprocessed before anything is added to it.
local function names_in(find_arguments)
   local names = {}
   local pipe <close> = assert(io.popen(("find %s -type f -exec cat {} +"):format(find_arguments)))
   for name in pipe:read("a"):gmatch "%f[%w_]kiln_%l[%w_]*" do
      names[name] = true
   end
   luaunit.assertNotNil(next(names), find_arguments)
   return names
end

function suite.test_added_code_shares_no_name_with_the_kernels_that_it_is_added_to()
   local added, shared = names_in "kernels/checks src/frontend", {}
   for name in pairs(names_in "kernels lua/kiln/algo ! -path 'kernels/checks/*'") do
      shared[#shared + 1] = added[name] and name
   end
   luaunit.assertEquals(shared, {})
end

return suite
