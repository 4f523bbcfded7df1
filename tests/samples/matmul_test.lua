local expect = require "support.expect"
local experiment = require "support.experiment"
local luaunit = require "luaunit"

local suite = {}

-- The script holds every variant to `product`, and this holds that to plain Lua.
local CHECKS = [[
   local left, right, found = a:read(), b:read(), product:read()
   for place = 0, n * n - 1, 97 do
      local row, column, sum = place // n, place % n, 0
      for k = 0, n - 1 do
         sum = sum + left[row * n + k + 1] * right[k * n + column + 1]
      end
      assert(sum > 0 and math.abs(found[place + 1] / sum - 1) < 1e-5)
   end
   for _, candidate in ipairs(best.candidates) do
      assert(candidate.status == "ok" or candidate.status == "dropped", candidate.reason)
   end]]

function suite.test_every_step_gives_the_product()
   local is_thorough = os.getenv "KILN_TEST_THOROUGH"
   local arguments = { "--set", is_thorough and "size=256" or "size=128", "--set", "seconds=0.001" }
   if not is_thorough then -- One candidate of the twelve.
      table.move({ "-DROWS=4", "-DWIDTH=8", "-DLOCAL=0" }, 1, 3, #arguments + 1, arguments)
   end
   local printed = experiment.run("matmul", arguments, CHECKS)
   expect.contains(printed, "register-blocked", "algo.matmul", "The winner here")
end

function suite.test_the_conclusions_follow_the_ratios_and_their_noise()
   if not os.getenv "KILN_TEST_THOROUGH" then
      return luaunit.skip "takes two more runs; KILN_TEST_THOROUGH=1 runs it"
   end
   local small =
      { "--set", "size=128", "--set", "seconds=0.001", "-DROWS=4", "-DWIDTH=8", "-DLOCAL=0" }
   expect.contains(experiment.conclusions("matmul", small, 1.01), " 1.50\n")
   expect.contains(experiment.conclusions("matmul", small, 100), " 1.50  (within the noise)")
end

return suite
