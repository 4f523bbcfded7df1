local expect = require "support.expect"
local experiment = require "support.experiment"

local suite = {}

local SMALL = { "--set", "items=512", "--set", "steps=5", "--set", "seconds=0.001" }

function suite.test_every_way_does_the_work_of_its_own_number()
   local printed = experiment.run(
      "divergence",
      SMALL,
      [[
      program.branch(range, deal(32, 4), out, steps)
      kiln.expect(out, function(i)
         local x, way = i, i // 4 % 32
         for _ = 1, steps do
            x = ((x ~ x >> 15) * (0x2c1b3c6d + 2 * way) + 1) & 0xffffffff
         end
         return x
      end)
      assert(takers > 96 and takers < 160, "the coins are not fair")]]
   )
   expect.contains(printed, "the rest wrote nothing", "runs of 16", "32 ways take")
end

function suite.test_a_lane_that_writes_out_of_turn_is_an_error()
   local message = experiment.run_broken("divergence", SMALL, "way[i] == 1", "way[i & ~1] == 1")
   expect.contains(message, "kiln.expect: element")
end

function suite.test_the_conclusions_follow_the_ratios_and_their_noise()
   expect.contains(
      experiment.conclusions("divergence", SMALL, 1.01),
      "32 ways take 0.17 times as long"
   )
   expect.contains(experiment.conclusions("divergence", SMALL, 100), "32 ways take about as long")
end

return suite
