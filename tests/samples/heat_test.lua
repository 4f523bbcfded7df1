local luaunit = require "luaunit"
local sample = require "support.sample"

local suite = {}

function suite.test_heat_spreads_evenly_from_the_torch()
   local stage = sample.play(sample.open "heat", 20, { mouse = { 200, 300 } })
   local grid = stage:kept("grid").now
   luaunit.assertTrue(grid:get(200, 300) > grid:get(212, 300) and grid:get(212, 300) > 0)
   luaunit.assertAlmostEquals(grid:get(212, 300), grid:get(200, 288), 1e-6)
   luaunit.assertEquals(grid:get(400, 100), 0)
end

return suite
