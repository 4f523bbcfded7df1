-- Runs `kiln capture` on tests/application, and on other programs.
local Process = require "kiln.util.process"
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"
local native = require "kiln.native"

local capturing = {}

capturing.APPLICATION = Sandbox.BUILD .. "/tests/application"

-- For the scenario "file". It is built with -DEXTRA=0.
capturing.SCALE = [[
// Scales.
kernel void scale(global float *x, float by) {
    int i = get_global_id(0);
    x[i] *= by + EXTRA;
}
]]

local function join(options, command)
   local words = { "capture", table.unpack(options) }
   words[#words + 1] = "--"
   for key, value in pairs(command) do
      words[type(key) == "string" and key or #options + 2 + key] = value
   end
   return words
end

-- `command` is as for Sandbox:run.
function capturing.run(box, options, command, input)
   return box:kiln(join(options, command), input)
end

function capturing.scenario(box, options, ...)
   return capturing.run(box, options, { capturing.APPLICATION, ... })
end

-- The sketch compares at least one result, and all are equal. Returns its script.
function capturing.assert_replays(box, folder)
   local result = box:kiln { "run", folder .. "/main.lua" }
   luaunit.assertEquals(result.status, 0, result.stderr)
   luaunit.assertStrMatches(result.stdout:gsub("[^\n]*%.npy: %d+ elements?, equal\n", "+"), "%++")
   return box:read(folder .. "/main.lua")
end

-- A `kiln capture` whose application reads what the test writes. Hold it in a <close> variable.
local Session = {}
Session.__index = Session

function capturing.start(box, options, command)
   local words = join(options, command)
   table.insert(words, 1, Sandbox.KILN)
   local streams =
      { takes_input = true, output = box:write("out", ""), errors = box:write("err", "") }
   local process = assert(Process.start({ "sh", "-c", box:command_line(words) }, streams))
   return setmetatable({ box = box, process = process, seen = { out = 0, err = 0 } }, Session)
end

-- Waits until "out" or "err" has the text, after what earlier calls found.
function Session:await(stream, fragment)
   local deadline = native.system.now() + 60
   repeat
      local _, stop = self.box:read(stream):find(fragment, self.seen[stream] + 1, true)
      if stop then
         self.seen[stream] = stop
         return
      end
      native.system.sleep(0.01)
   until native.system.now() > deadline
   luaunit.fail(("no '%s' in:\n%s%s"):format(fragment, self.box:read "out", self.box:read "err"))
end

-- Of the scenario "file": one launch, whose results start so.
function Session:launch(results)
   assert(self.process:write "64\n")
   self:await("out", results)
end

function Session:finish()
   self.process:close_input()
   return self.process:wait(60)
end

function Session:__close()
   self.process:close()
end

return capturing
