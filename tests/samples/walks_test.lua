local luaunit = require "luaunit"
local sample = require "support.sample"

local suite = {}

-- A step is uniform from -1 to 1, so its variance is 1/3. The flow maps (x, y) to
-- (0.99 x + shear y, 0.99 y), which gives the second moments exactly.
function suite.test_the_spread_follows_the_theory()
   local FRAMES, SHEAR = 20, 0.05
   local walkers = sample.play(sample.open("walks", { shear = SHEAR }), FRAMES):kept "walkers"
   local xx, xy, yy = 0, 0, 0
   for _ = 1, FRAMES do
      xx = 0.99 ^ 2 * xx + 2 * 0.99 * SHEAR * xy + SHEAR ^ 2 * yy + 1 / 3
      xy = 0.99 ^ 2 * xy + 0.99 * SHEAR * yy
      yy = 0.99 ^ 2 * yy + 1 / 3
   end
   local found, count = { 0, 0, 0 }, #walkers
   for _, at in ipairs(walkers:read()) do
      for i, product in ipairs { at[1] * at[1], at[1] * at[2], at[2] * at[2] } do
         found[i] = found[i] + product / count
      end
   end
   luaunit.assertAlmostEquals(found, { xx, xy, yy }, 0.12)
end

return suite
