-- Searches on a real driver. Nothing here crashes or hangs: tests/cli/tune_test.lua has that.
local Sandbox = require "support.sandbox"
local dkjson = require "dkjson"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}

-- Only inputs that are restored for each run give 7 plus the index.
local ADD = [[
kernel void add(global int *x, global uint *noise, int turns) {
    int i = get_global_id(0);
    uint h = noise[i];
    for (int turn = 0; turn < turns; turn++) h = h * h + turn;
    noise[i] = h;
#if MODE == 2
    nonsense;
#endif
    x[i] += MODE == 1 && i == 5 ? 0 : i;
}]]

local SLOW = expect.driver == "oclgrind" and 300 or 60000
local ITEMS = expect.driver == "oclgrind" and 16 or 1024

local function by_value(best, name)
   local found = {}
   for _, candidate in ipairs(best.candidates) do
      found[candidate.values[name]] = candidate
   end
   return found
end

function suite.test_the_fastest_right_candidate_wins_and_is_stored()
   local box, x, noise = Sandbox.new(), kiln.buffer("int", ITEMS), kiln.buffer("uint", ITEMS)
   x:fill(7)
   local function sum(i)
      return 7 + i
   end
   local function tune(ways)
      return kiln.tune {
         ADD,
         defines = { MODE = { 0, 1, 2 } },
         values = { way = ways },
         where = function(c)
            return c.MODE == ({ wrong = 1, broken = 2 })[c.way]
               or c.MODE == 0 and c.way ~= "wrong" and c.way ~= "broken"
         end,
         run = function(c, program)
            local turns = c.way == "slow" and SLOW or c.way == "fast" and 1 or 0
            local group = c.way == 'uneven, "odd"' and 3 or 16
            program.add { { x, group = group }, x = x, noise = noise, turns = turns }
         end,
         expect = { [x] = sum },
         file = box:path "results.json",
         jobs = 2,
         quiet = true,
      }
   end
   local ways = { "slow", "fast", 'uneven, "odd"', "wrong", "broken" }
   local best = tune(ways)
   local found = by_value(best, "way")
   luaunit.assertEquals({ best.values.way, best.stored, #best.candidates }, { "fast", false, 5 })
   luaunit.assertTrue(
      found.slow.seconds > best.seconds and found.fast.finalist and found.fast.runs >= 3
   )
   luaunit.assertEquals({ found.wrong.status, found.broken.status }, { "wrong", "unbuilt" })
   expect.contains(found.wrong.reason, "x[5] is 7, not 12")
   expect.contains(found.broken.reason, "tune_test.lua:18:", "nonsense")
   luaunit.assertEquals(found[ways[3]].status, "refused")
   expect.contains(found[ways[3]].reason, "group 3 does not divide")
   expect.contains(tostring(best), "5 candidates", "winner", "way=wrong wrong: x[5]")
   kiln.expect(x, 7)
   best:run()
   kiln.expect(x, sum)

   x:fill(7)
   local stored = box:read "results.json"
   local again = tune(ways)
   luaunit.assertTrue(again.stored)
   luaunit.assertEquals(again.candidates, best.candidates)
   luaunit.assertEquals(box:read "results.json", stored)
   luaunit.assertTrue(tune({ "slow", "wrong" }).stored)

   best:save(box:path "all.csv")
   expect.contains(
      box:read "all.csv",
      "MODE,way,status,seconds,low,high,runs,reason\n0,fast,ok,",
      '"uneven, ""odd""",refused,,,,,'
   )
   best:save(box:path "all.json")
   local rows = dkjson.decode(box:read "all.json").candidates
   luaunit.assertEquals(
      { #rows, rows[1].values, rows[1].seconds },
      { 5, { MODE = 0, way = "fast" }, best.seconds }
   )
   expect.error(function()
      best:save(box:path "results.json")
   end, "where the search keeps its results")
   expect.error(function()
      return best.MODE
   end, "use .values.MODE")
end

local built = kiln.compile [[
kernel void lanes(global int *x, int step) { x[get_global_id(0)] += step + get_local_size(0) / 16; }
kernel void total(global const int *x, local int *part, write_only image2d_t out) {
    part[0] = x[0];
    write_imagef(out, (int2)(get_global_id(0), 0), (float4)(part[0]));
}
kernel void sized(global int *x) { x[get_global_id(0)] += get_local_size(0); }
kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }
]]

function suite.test_built_kernels_groups_and_parameters_against_the_first_that_runs()
   local whole, out = kiln.buffer("int", 64), kiln.image("r32f", 4, 1)
   local part, step = whole:slice(32, 32), kiln.param("step", 2, { choices = { 1, 2 } })
   local best = kiln.tune {
      values = { step },
      groups = { 5, 8, 16 },
      run = function()
         built.lanes(part, part, step.value)
         built.total({ 4, 1, group = 1 }, whole:slice(32, 1), kiln.local_array(1), out)
      end,
      where = function(c)
         return step.value == 1 or c.group == 8
      end,
      file = false,
      quiet = true,
      expect = { out },
      retune = true,
   }
   local statuses = {}
   for _, candidate in ipairs(best.candidates) do
      statuses[candidate.values.step .. " " .. candidate.values.group] = candidate.status
   end
   luaunit.assertEquals(
      statuses,
      { ["1 5"] = "refused", ["1 8"] = "ok", ["1 16"] = "wrong", ["2 8"] = "wrong" }
   )
   best:run()
   luaunit.assertEquals({ whole:get(31), whole:get(32), out:get(3, 0), step.value }, { 0, 1, 1, 2 })
end

function suite.test_mistakes_are_named_before_anything_is_built()
   local x = kiln.buffer("int", 4)
   local function run(_, program)
      program.add(x, x, x, 0)
   end
   local mistakes = {
      ["nothing to vary"] = { defines = {} },
      ["did you mean 'defines'"] = { define = {} },
      ["a list of at least one value"] = { defines = { MODE = {} } },
      ["cannot name a macro"] = { defines = { ["a b"] = { 1 } } },
      ["no OpenCL compiler option"] = { options = { "", "fast" } },
      ["'MODE' is declared twice"] = { values = { MODE = 1 } },
      ["rules out every candidate"] = { where = function() end },
      ["launched no kernel"] = { run = function() end },
      ["did you mean 'local'"] = { strategy = "locale" },
      ["cannot be swept"] = { values = { kiln.param("words", "text") } },
      ["names no output"] = { expect = {} },
      ["but the reference 1"] = { expect = { [x] = { 1 } } },
      ["more than 0"] = { seconds = 0 },
      ["cannot read"] = { "absent.cl" },
      ["did you mean 'MODE'"] = {
         where = function(c)
            return c.MOD
         end,
      },
      ["has no kernel 'ad'"] = {
         run = function(_, program)
            program.ad(x)
         end,
      },
      ["may only launch kernels"] = {
         run = function()
            x:fill(0)
         end,
      },
   }
   for fragment, changes in pairs(mistakes) do
      local request = { ADD, defines = { MODE = { 0 } }, run = run, file = false }
      for name, value in pairs(changes) do
         request[name] = value
      end
      expect.contains(select(2, pcall(kiln.tune, request)), "tune_test.lua:", fragment)
   end
   x:fill(3)
   built.twice(x, x) -- Launches are real again.
   kiln.expect(x, 6)
end

function suite.test_an_automatic_group_runs_once_and_changes_no_result()
   local x, plain = kiln.buffer("int", 64), kiln.buffer("int", 64)
   x:fill(3)
   built.twice({ x, group = "auto", event = true }, x):wait()
   built.twice { { 64, group = "auto" }, x = x }
   built.twice({ 0, group = "auto" }, x)
   kiln.expect(x, 12)

   x:fill(0)
   built.sized({ 64, group = "auto" }, x)
   built.sized(64, plain)
   kiln.expect(x, plain)
   expect.error(function()
      built.twice({ 64, group = "auto" }, 1)
   end, "argument 1 'x'")
   expect.error(function()
      built.twice({ 64, group = "Auto" }, x)
   end, 'did you mean "auto"')
end

return suite
