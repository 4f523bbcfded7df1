-- Launches for planted.cl. Each case is named for the kind of advice that its `slow` must get, at the
-- line that has this name in a comment.
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local devices = require "kiln.cl.devices"
local kiln = require "kiln"

local PATH = Sandbox.ROOT .. "/tests/support/planted.cl"

---@param side integer  Of a matrix; a power of two. The other sizes follow from it.
return function(side)
   local file <close> = assert(io.open(PATH))
   local source = file:read "a"
   local program, n, cases = kiln.program(PATH), side * side, {}
   local floats, out = kiln.buffer("float", 8 * n), kiln.buffer("float", n)
   local random = algo.random(kiln.buffer("uint", n), { seed = 1 })
   local function add(kind, slow, fixed)
      local _, before = source:sub(1, source:find("// " .. kind .. "\n")):gsub("\n", "")
      local case = { kind = kind, line = before + 1 }
      for name, launch in pairs { slow = slow, fixed = fixed } do
         case[name] = function()
            return launch[1](table.unpack(launch, 2))
         end
      end
      cases[#cases + 1] = case
   end
   local function pair(kind, kernel, range, ...)
      add(kind, { program[kernel], range, ... }, { program[kernel .. "_fixed"], range, ... })
   end
   local each, words = { n, group = 256 }, out:as "uint"
   pair("stride", "stride", { n // 16, group = 256 }, floats, out, n // 16, 16)
   local bodies = floats:as(kiln.type(program, "Body"))
   add("field", { program.field, each, bodies, out }, { program.field_fixed, each, floats, out })
   pair("bank_conflict", "bank_conflict", { side, side // 4, group = { 32, 8 } }, floats, out, side)
   pair("divergence", "divergence", each, words, 100)
   if devices.has_double(kiln.device()) then
      pair("double", "doubles", each, out, 100)
   end
   pair("atomics", "atomics", { n // 16, group = 256 }, random, kiln.buffer("uint", 32), n)
   pair(
      "repeated_reads",
      "repeated_reads",
      { side // 2, side // 2, group = { 16, 16 } },
      floats,
      floats:slice(n, n),
      out,
      side // 2
   )
   local sorted = random:clone()
   algo.map(sorted, "i")
   add(
      "scattered",
      { program.gather, each, floats, random, out, n - 1 },
      { program.gather, each, floats, sorted, out, n - 1 }
   )
   local copy = kiln.buffer("float", 8 * n)
   add(
      "few_groups",
      { program.few_groups, { 256, group = 256 }, floats, copy, 8 * n },
      { program.few_groups, each, floats, copy, 8 * n }
   )
   add(
      "small_groups",
      { program.small_groups, { n, group = 8 }, words, 100 },
      { program.small_groups, each, words, 100 }
   )
   if kiln.device().platform.name:find "^NVIDIA" then
      pair("registers", "registers", each, random, words, 100)
   end
   return cases
end
