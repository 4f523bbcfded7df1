local annotations = require "kiln.sketch.bare.annotation"
local expect = require "support.expect"
local luaunit = require "luaunit"
local text = require "kiln.util.text"

local suite = {}

local function parse(comment)
   local annotation, problem = annotations.parse(comment)
   luaunit.assertNil(problem, comment)
   luaunit.assertStrMatches(comment:sub(annotation.at, annotation.at), "@")
   annotation.at = nil
   return annotation
end

function suite.test_forms()
   for comment, wanted in pairs {
      [" @param 12 1..100 log"] = { default = { 12 }, min = 1, max = 100, log = true },
      ["@param -0.5f -1.0f .. 1e3"] = { default = { -0.5 }, min = -1, max = 1000 },
      ["how fast: @param .5 0..1. -- m/s, @home"] = { default = { 0.5 }, min = 0, max = 1 },
      ["@param (1, 2,3) 0..0x10 // remark"] = { default = { 1, 2, 3 }, min = 0, max = 16 },
      ["@param 7"] = { default = { 7 } },
      ["@ param 2..3"] = { min = 2, max = 3 },
   } do
      wanted.tag = "param"
      luaunit.assertEquals(parse(comment), wanted)
   end
   luaunit.assertEquals(parse "@color #FF8800 ", { tag = "color", default = "#ff8800" })
   luaunit.assertEquals(parse "@toggle --", { tag = "toggle", default = false })
   luaunit.assertEquals(parse "@toggle on", { tag = "toggle", default = true })
   luaunit.assertEquals(parse("@choice a, b caf\xE9").choices, { "a", "b", "café" })
   luaunit.assertEquals(parse("@file my cat @2x.png -- a cat").path, "my cat @2x.png")
   luaunit.assertEquals(parse('@file "../é a.png"').path, "../é a.png")
end

function suite.test_prose_is_no_annotation()
   for _, comment in ipairs { "", "the count", "ask me@example.org", "runs @ half rate", "@60Hz" } do
      luaunit.assertEquals({ annotations.parse(comment) }, {}, comment)
   end
end

-- `^` marks where the message must point.
function suite.test_mistakes()
   for marked, fragment in pairs {
      ["^@parm 1 0..2"] = "did you mean @param?",
      ["^@Colour #ffffff"] = "did you mean @color?",
      ["^@slider 1"] = "use @choice, @color, @count, @file, @group, @param, @repeat, @size, @toggle or @use",
      ["^@param"] = "@param is empty",
      ["@param ^twelve 1..100"] = "'twelve' is not a number",
      ["@param ^1e999"] = "'1e999' is not a number",
      ["@param 1 ^0-5"] = "unexpected '0-5'",
      ["@param 1 ^0...5"] = "'0...5' is not a range",
      ["@param 1 ^0.."] = "'0..' is not a range",
      ["@param 1 ^5..0"] = "smaller number first",
      ["@param 1 ^9 0..5"] = "the default 9 is outside the range 0..5",
      ["@param 1 0..5 ^log"] = "above 0",
      ["@param 1 1..5 ^lgo"] = "unexpected 'lgo'",
      ["@param 1 1..5 ^@toggle"] = "one annotation",
      ["@color ^orange"] = "#rrggbb",
      ["@color ^#f80"] = "#rrggbb",
      ["@toggle ^maybe"] = "unexpected 'maybe'",
      ["^@choice one"] = "two or more",
      ["@choice a b ^a"] = "listed twice",
      ["^@file "] = "takes a file name",
      ["^@choice " .. ("a "):rep(3000)] = "at most 4096 bytes",
   } do
      local annotation, problem = annotations.parse((marked:gsub("%^", "")))
      luaunit.assertNil(annotation, marked)
      expect.contains(problem.message, fragment)
      luaunit.assertEquals(problem.at, marked:find "%^", marked)
   end
end

local function pick(list)
   return list[math.random(#list)]
end

function suite.test_random_ranges_read_back_exactly()
   math.randomseed(41)
   for _ = 1, 2000 do
      local numbers = {}
      for i = 1, math.random(3, 6) do
         numbers[i] =
            pick { math.random(-99, 99) * 8 + i, (math.random() - 0.5) * 10 ^ math.random(-20, 20) }
      end
      table.sort(numbers)
      local min, max = table.remove(numbers, 1), table.remove(numbers)
      local log, words = min > 0 and pick { true, false } or nil, {}
      for i, number in ipairs(numbers) do
         words[i] = text.exact_number(number)
      end
      local comment = table.concat {
         pick { "", " ", "some words ", "/" },
         "@param",
         pick { " ", "\t", "\n  " },
         table.concat(words, pick { " ", ",", ", " }),
         " ",
         text.exact_number(min),
         pick { "..", " .. ", " ..", ".. " },
         text.exact_number(max),
         log and " log" or "",
         pick { "", " ", " -- 1..2 log" },
      }
      local wanted = { tag = "param", default = numbers, min = min, max = max, log = log }
      luaunit.assertEquals(parse(comment), wanted, comment)
   end
end

function suite.test_random_text_is_read_soundly_or_explained()
   math.randomseed(42)
   local tags = { "@param ", "@param ", "@color ", "@toggle ", "@choice ", "@file ", "@" }
   local pieces = { " ", " ", " ", "..", ".", "1", "0", "-", "--", "e", "f", ",", "(", "log", "#" }
   table.move({ "ff8800", "@", "%s", "\xFF", "\n", '"', "on", "5" }, 1, 8, #pieces + 1, pieces)
   local counts = { read = 0, refused = 0 }
   for _ = 1, 20000 do
      local comment = pick(tags)
      for _ = 1, math.random(0, 7) do
         comment = comment .. pick(pieces)
      end
      local annotation, problem = annotations.parse(comment)
      if problem then
         counts.refused = counts.refused + 1
         luaunit.assertTrue(problem.at >= 1 and problem.at <= #comment, comment)
         luaunit.assertNil(problem.message:find "\0", comment)
      elseif annotation and annotation.min then
         counts.read = counts.read + 1
         luaunit.assertTrue(annotation.min < annotation.max, comment)
         for _, number in ipairs(annotation.default or {}) do
            luaunit.assertTrue(annotation.min <= number and number <= annotation.max, comment)
         end
      end
   end
   luaunit.assertTrue(counts.read > 0 and counts.refused > 0)
end

return suite
