local luaunit = require "luaunit"
local sample = require "support.sample"

local suite = {}

function suite.test_a_twist_turns_each_vertex_about_the_upright_axis()
   local runner = sample.play(sample.open("jelly", { wobble = 0, twist = 2 }), 31)
   local model, positions = runner:kept("model"):read(), runner:kept("positions"):read()
   luaunit.assertEquals(#positions, 180 * 14)
   for i, p in ipairs(model) do
      local angle = math.atan(p[3], p[1]) + 2 * math.sin(0.5) * p[2]
      local radius = math.sqrt(p[1] ^ 2 + p[3] ^ 2)
      luaunit.assertAlmostEquals(
         positions[i],
         { radius * math.cos(angle), p[2], radius * math.sin(angle), 1 },
         1e-4
      )
   end
end

return suite
