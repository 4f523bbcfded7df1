local expect = require "support.expect"
local experiment = require "support.experiment"
local luaunit = require "luaunit"

local suite = {}

local SMALL = { "--set", "side=128", "--set", "largest=1024", "--set", "seconds=0.001" }

-- Perlin noise is 0 at the corners of its cells, and octave k of 4 has a corner every 16 / 2^k
-- pixels. So a pixel sees only the octaves that are too coarse to have a corner there.
local CHECKS = [[
   local one_octave = kiln.buffer("float", side, side)
   program.compute(range, one_octave, 1, false)
   program.compute(range, exact, 4, false)
   assert(exact:get(16, 48) == 0 and one_octave:get(1, 3) ~= 0)
   assert(math.abs(exact:get(8, 24) - one_octave:get(1, 3)) < 1e-6)
   local sum = 0
   for k = 0, 3 do
      sum = sum + one_octave:get(3 << k, 5 << k) / (1 << k)
   end
   assert(math.abs(exact:get(24, 40) - sum) < 1e-6)

   -- The error of linear filtering falls with the square of the texture's size.
   local gain = errors[3] / errors[4]
   assert(gain > 3 and gain < 5, gain)]]

function suite.test_textures_converge_on_the_sum_of_octaves()
   expect.contains(experiment.run("noise", SMALL, CHECKS), "Scattered", "From a texture of 1024,")
end

function suite.test_missing_the_texels_centres_is_an_error()
   if not os.getenv "KILN_TEST_THOROUGH" then
      return luaunit.skip "takes a second build; KILN_TEST_THOROUGH=1 runs it"
   end
   expect.contains(experiment.run_broken("noise", SMALL, "p + 0.5f", "p"), "kiln.expect: element")
end

return suite
