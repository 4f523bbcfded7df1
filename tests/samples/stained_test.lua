local luaunit = require "luaunit"
local sample = require "support.sample"

local suite = {}

function suite.test_its_picture_has_the_symmetry_of_its_mirrors()
   local out = sample.play(sample.open "stained", 1):kept "out"
   local pixels, low, high = out:read(), math.huge, 0
   luaunit.assertEquals(out.shape, { 480, 270 })
   for i = 1, #pixels, 97 do
      luaunit.assertAlmostEquals(pixels[i], pixels[#pixels + 1 - i], 0.02)
      low, high = math.min(low, pixels[i][1]), math.max(high, pixels[i][1])
   end
   luaunit.assertTrue(high - low > 0.5)
end

return suite
