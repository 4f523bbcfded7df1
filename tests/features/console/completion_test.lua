local Evaluator = require "kiln.features.console.evaluator"
local Sandbox = require "support.sandbox"
local completion = require "kiln.features.console.completion"
local kiln = require "kiln"
local luaunit = require "luaunit"
local stream = require "kiln.cl.stream"

local suite = {}

local user_calls = 0
local function trap()
   user_calls = user_calls + 1
end

local Shape = { area = trap, sides = 4 }
local released = kiln.buffer("int", 1)
released:release()
local evaluator = Evaluator.new({
   kiln = kiln,
   b = kiln.buffer("float", 4),
   released = released,
   p = kiln.compile "kernel void blur(int n) {} kernel void blend(int n) {}",
   rate = kiln.param("rate", 1),
   list = { { inner = 1 }, ["two words"] = { deep = 1 } },
   square = setmetatable({ side = 1 }, { __index = Shape }),
   sly = setmetatable(
      { real = 1 },
      { __index = trap, __pairs = trap, __call = trap, __eq = trap, __len = trap }
   ),
   word = "text",
   trap = trap,
}, "input")
assert(evaluator:compile "local word_count, list_too, empty = 1, { other = 1 }")()

local function offers(code, expected)
   luaunit.assertEquals(table.concat(completion.candidates(evaluator, code), " "), expected, code)
end

function suite.test_globals_locals_and_keywords()
   offers("w", "while word word_count")
   offers("f(1, 'a' ..wor", "word word_count")
   offers("emp", "empty")
   offers("if x then -- note\n  list_too.o", "other")
end

function suite.test_tables_and_what_they_inherit()
   offers("square.si", "side sides")
   offers("square:", "area")
   offers("list[1].", "inner")
   offers("list['two words'].", "deep")
   offers("word:up", "upper")
   offers("missing.field.", "")
   offers("1.", "")
end

function suite.test_kiln_objects()
   offers("kiln.prog", "program")
   offers("b:re", "read release")
   offers("b.s", "shape")
   offers("b.type.s", "scalar size")
   offers("p.bl", "blend blur")
   offers("p.blur.work", "work_group_size")
   offers("b.context.device.max_work_item", "max_work_item_dimensions max_work_item_sizes")
   offers("kiln.device().platform.na", "name")
   offers("rate.", "name value")
   offers("released.context.d", "device")
end

function suite.test_file_names_in_strings()
   local sandbox = Sandbox.new { ["é one.cl"] = "", ["è/two.cl"] = "", [".hidden"] = "" }
   local names, typed = completion.candidates(evaluator, 'kiln.program "' .. sandbox:path "")
   luaunit.assertEquals(names, { "è/", "é one.cl" })
   luaunit.assertEquals(completion.shared_rest(names, typed), "")
   luaunit.assertEquals(
      completion.shared_rest(completion.candidates(evaluator, "'" .. sandbox:path "é o")),
      "ne.cl"
   )
   offers("-- wor", "")
   offers("[[ wor", "")
end

function suite.test_no_text_fails_runs_user_code_or_reaches_the_device()
   local commands = 0
   local _ <close> = stream.observe(function()
      commands = commands + 1
   end)
   offers("sly.", "real")
   local PIECES =
      "sly trap b p blur read square area kiln device released nope . . . : .. () ( ) [ ] [1] ['real'] ' -- [[ é"
   local pieces = { " ", "\n" }
   for piece in PIECES:gmatch "%S+" do
      pieces[#pieces + 1] = piece
   end
   math.randomseed(3)
   for _ = 1, 5000 do
      local code = ""
      for _ = 1, math.random(6) do
         code = code .. pieces[math.random(#pieces)]
      end
      completion.candidates(evaluator, code .. ".")
      local _, typed = completion.candidates(evaluator, code)
      luaunit.assertEquals(code:sub(#code - #typed + 1), typed)
   end
   luaunit.assertEquals({ user_calls, commands }, { 0, 0 })
end

function suite.test_listing_fills_columns_downwards()
   luaunit.assertEquals(
      completion.listing({ "a", "béé", "c", "d", "e" }, 15),
      "a    c    e\nbéé  d"
   )
   luaunit.assertEquals(completion.listing({ "long name", "b" }, 3), "long name\nb")
end

return suite
