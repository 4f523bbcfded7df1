local expect = require "support.expect"
local experiment = require "support.experiment"

local suite = {}

local SMALL = { "--set", "count=2000" }

function suite.test_errors_are_measured_in_ulps()
   local printed = experiment.run(
      "portability",
      SMALL,
      [[
      -- Rounding to a float alone costs up to half an ulp, and two steps more cost two.
      local case, rounded, stepped = { lane = 3 }, kiln.buffer("float4", exact):read(), {}
      for i, value in ipairs(rounded) do
         local bits = string.unpack("i4", string.pack("f", value[3]))
         stepped[i] = { 0, 0, (string.unpack("f", string.pack("i4", bits + 2))) }
      end
      assert(math.abs(worst_error(case, rounded) - 0.495) <= 0.005)
      assert(math.abs(worst_error(case, stepped) - 2.495) <= 0.005)
      assert(worst_error(case, { { 0, 0, 0 / 0 } }) == math.huge)

      assert(#columns == #kiln.devices())
      for _, found in ipairs(columns) do
         assert(found.errors[1] > 0.4 and found.errors[1] <= 4, "sin")
         assert(found.answers[2] == 1 and found.answers[4] == 1, "fma and isnan")
         assert(found.answers[3] == 1 or not found.device.single_fp_config.denorm, "subnormals")
      end
      ]]
   )
   expect.contains(printed, "native_exp", "local memory, KiB", "its worst is")
end

function suite.test_a_wrong_function_is_an_error()
   expect.contains(experiment.run_broken("portability", SMALL, "exp(v.y)", "exp2(v.y)"), "differ")
end

return suite
