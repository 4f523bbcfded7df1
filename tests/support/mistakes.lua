-- Tables of wrong calls.
local expect = require "support.expect"

local mistakes = {}

-- Each case is { callable, arguments, fragment... }, and must fail at the caller's line.
function mistakes.check(cases)
   for _, case in ipairs(cases) do
      expect.error(function()
         case[1](table.unpack(case[2]))
      end, table.unpack(case, 3))
   end
end

return mistakes
