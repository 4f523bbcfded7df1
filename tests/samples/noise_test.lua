local expect = require "support.expect"
local experiment = require "support.experiment"
local luaunit = require "luaunit"

local suite = {}

local SMALL = { "--set", "side=128", "--set", "largest=1024", "--set", "seconds=0.001" }

-- At eight times the size, one octave has 16 pixels to a cell, as the coarsest of four has.
local CHECKS = [[
   local one = kiln.buffer("float", 8 * side, 8 * side)
   program.compute({ one, group = group }, one, 1, false)
   assert(one:get(16, 48) == 0 and one:get(8, 24) ~= 0, "Perlin noise is 0 at a cell's corners")
   program.compute(range, exact, 4, false)
   local octave = one:read()
   kiln.expect(exact, function(x, y)
      local sum = 0
      for k = 0, 3 do
         sum = sum + octave[(y << k) * 8 * side + (x << k) + 1] / (1 << k)
      end
      return sum
   end, 1e-6)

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

function suite.test_the_conclusions_follow_the_ratios_and_their_noise()
   if not os.getenv "KILN_TEST_THOROUGH" then
      return luaunit.skip "takes two more runs; KILN_TEST_THOROUGH=1 runs it"
   end
   expect.contains(experiment.conclusions("noise", SMALL, 1.01), "it is 5.00 times as fast.")
   expect.contains(experiment.conclusions("noise", SMALL, 100), "it is about as fast.")
end

return suite
