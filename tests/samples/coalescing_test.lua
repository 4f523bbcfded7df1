local expect = require "support.expect"
local experiment = require "support.experiment"

local suite = {}

local SMALL = { "--set", "mebibytes=1", "--set", "seconds=0.001" }

function suite.test_the_kernels_read_what_they_are_said_to()
   local printed = experiment.run(
      "coalescing",
      SMALL,
      [[
      kiln.expect(firsts, function(i) return 8 * i end)
      kiln.expect(totals, function(i) return 64 * i + 28 end)

      local count = #data // 4 // READS
      patterns[3].run()
      kiln.expect(sums:slice(0, count), function(i) return 4 * (8 * i + 28 * count) end)
      assert(patterns[3].bytes == #data + 4 * count)

      -- Sums of eight independent, evenly spread places have a known mean and variance.
      local places, mean, variance = predict(#data // 16, 0):read(), 0, 0
      for _, sum in ipairs(places) do
         mean = mean + sum / #data / #places
         variance = variance + (sum / #data - 4) ^ 2 / #places
      end
      assert(math.abs(mean - 4) < 0.1 and math.abs(variance - 8 / 12) < 0.1, "not random")]]
   )
   expect.contains(printed, "stride 64", "random", "arrays, all 8", "For all 8, arrays are")
end

function suite.test_the_conclusions_follow_the_ratios_and_their_noise()
   expect.contains(
      experiment.conclusions("coalescing", SMALL, 1.01),
      "For all 8, arrays are 1.33 times"
   )
   expect.contains(
      experiment.conclusions("coalescing", SMALL, 100),
      "For all 8, arrays are not measurably"
   )
end

return suite
