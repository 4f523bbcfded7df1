-- The editor panel, driven by keys and the pointer without a display.
local Rig = require "support.editing"
local actions = require "kiln.features.editor.actions"
local colors = require "kiln.features.editor.colors"
local files = require "kiln.util.files"
local links = require "kiln.ui.links"
local luaunit = require "luaunit"
local random = require "support.random"
local text = require "kiln.util.text"
local theme = require "kiln.ui.theme"

local equal = luaunit.assertEquals
local suite = {}

function suite.test_typing_indents_blocks()
   equal(
      Rig.open(""):type("void f() {\nif (a) { // b\nx;\n}\n}"):text(),
      "void f() {\n    if (a) { // b\n        x;\n    }\n}"
   )
   equal(
      Rig.open("", "a.lua"):type("if a then\nending()\nelse\nb()\nend\n"):text(),
      "if a then\n   ending()\nelse\n   b()\nend\n"
   )
   equal(Rig.open("a\n\tb {}"):keys("ctrl+end left enter"):type("c"):text(), "a\n\tb {\n\t\tc\n\t}")
   equal(Rig.open("{\n\n  b\n}"):keys("down enter"):type("a"):text(), "{\n\n  a\n  b\n}")
end

function suite.test_brackets_close_wrap_and_go_in_pairs()
   equal(Rig.open(""):type("f(a[{"):text(), "f(a[{}])")
   equal(Rig.open(""):type("f(a["):keys("backspace"):type(");"):text(), "f(a);")
   equal(Rig.open(""):type("if (a) {\nb = '}'; // }"):text(), "if (a) {\n    b = '}'; // }\n}")
   equal(Rig.open(""):type("f(b"):keys("left"):type("a"):keys("right"):type(")"):text(), "f(ab)")
   equal(Rig.open("g(f(x)"):keys("end left"):type(")"):text(), "g(f(x))")
   equal(Rig.open("x"):type("("):text(), "(x")
   equal(Rig.open(""):type('"(" /* [ */ // {'):text(), '"(" /* [ */ // {')
   equal(Rig.open("// ()"):keys("end left backspace"):text(), "// )")
   equal(Rig.open("// a"):keys("end shift+left"):type("("):text(), "// (")
   local rig = Rig.open("a +\nb"):keys("ctrl+a"):type "(["
   equal({ rig:text(), rig.document:selected() }, { "([a +\nb])", "a +\nb" })
   equal(rig:keys("ctrl+z"):text(), "(a +\nb)")
   rig.harness.painter.copied = "("
   equal(rig:keys("ctrl+a ctrl+v"):text(), "(")
end

function suite.test_line_commands()
   local rig = Rig.open("a\n    b\n\nc"):keys "shift+down shift+down shift+down"
   equal(rig:keys("ctrl+/"):text(), "// a\n//     b\n\nc")
   equal(rig:keys("ctrl+shift+7 tab"):text(), "    a\n        b\n\nc")
   equal(rig:keys("shift+tab shift+tab ctrl+home alt+down ctrl+d"):text(), "b\na\na\n\nc")
   equal(rig:keys("ctrl+x ctrl+home ctrl+v"):text(), "a\nb\na\n\nc")
end

function suite.test_keys_select_copy_and_undo_by_words()
   local rig = Rig.open "one.twö three\nab\nlonger line"
   rig:keys "ctrl+right ctrl+right ctrl+shift+right ctrl+c"
   equal(rig.harness.painter.copied, "twö")
   equal(rig:keys("right down down ctrl+v"):text(), "one.twö three\nab\nlonger twöline")
   rig:keys("ctrl+a"):type "é€ x"
   equal(rig:keys("ctrl+z"):text(), "é€")
   equal(rig:keys("ctrl+y backspace backspace backspace"):text(), "é")
end

function suite.test_pointer_selects_characters_words_and_lines()
   local rig = Rig.open "int alpha;\n\tbeta = 1;\n"
   local x, y = rig:point(1, 5)
   rig.harness:drag(x, y, rig:point(2, 7))
   equal(rig.document:selected(), "alpha;\n\tbe")
   rig.editor.now = function()
      return 0
   end
   rig.harness:click(rig:point(2, 6))
   rig.harness:click(rig:point(2, 6))
   equal(rig.document:selected(), "beta")
   rig.harness:click(rig:point(2, 6))
   equal(rig.document:selected(), "\tbeta = 1;\n")
end

function suite.test_find_replace_and_go_to_line()
   local rig = Rig.open "X x xx\n%. x\n"
   rig:keys("ctrl+f"):type "x\n\n"
   equal({ rig.document:range() }, { 1, 5, 1, 6 })
   rig:keys "shift+enter shift+enter shift+enter"
   equal({ rig.document:range() }, { 2, 4, 2, 5 })
   rig:keys "ctrl+h"
   rig.harness:click_on "Aa"
   rig.harness:click_on "Word"
   rig:keys("ctrl+h tab"):type "%1\n"
   equal(rig:text(), "X x xx\n%. %1\n")
   equal(rig:keys("ctrl+enter"):text(), "X %1 xx\n%. %1\n")
   luaunit.assertNotNil(rig.harness:find "1 match replaced")
   rig:keys("escape ctrl+g"):type "2:3\n!"
   equal(rig:text(), "X %1 xx\n%.! %1\n")
   rig:keys("ctrl+f"):type "nowhere"
   luaunit.assertNotNil(rig.harness:find "No match")
end

function suite.test_completion_offers_own_names_and_built_ins()
   local rig = Rig.open("int get_far;" .. ("\n"):rep(100) .. "int get_near;\n")
   rig:keys("ctrl+end"):poll()
   rig:type "get_"
   equal(
      { table.unpack(rig.editor.completion.names, 1, 3) },
      { "get_near", "get_far", "get_global_id" }
   )
   rig:keys("down enter"):type " smoo"
   rig:keys("tab"):type " mi\n// ge"
   equal({ rig.document.lines[102], rig.editor.completion }, { "get_far smoothstep mi" })
   equal(Rig.open("", "a.lua"):type("kiln.buf"):keys("tab"):text(), "kiln.buffer")
end

-- What is drawn, with single spaces between the pieces.
local function shown(rig)
   return (table.concat(rig.harness:texts(), " "):gsub(" +", " "))
end

function suite.test_completion_shows_signatures()
   local own = "// Not this.\n\n// Fades. Slowly.\nstatic float __attribute__((pure)) fade(float t, // (s)\n"
      .. "   int n) { return t; }\n#define TWICE(x) x x\n"
   for _, case in ipairs {
      { own, "fad", "float fade( float t, int n) Fades. 7:4" },
      { own, "TW", "TWICE( x)" },
      { "", "noise_perl", "float noise_perlin2( float2 p) In <kiln/noise.h>." },
      { "", "group_sum_ul", "ulong group_sum_ulong( ulong value, local ulong *scratch)" },
      { "", "get_work_d", "uint get_work_dim() Returns the number of dimensions in use." },
      { "", "smoo", "floatn smoothstep( floatn" },
      { "", "kiln.comp", "kiln.compile( source, options) Builds OpenCL C from a string.", "a.lua" },
      { "-- Adds.\nfunction M.plus(a, b) end\n", "M.pl", "M.plus( a, b) Adds.", "a.lua" },
   } do
      local rig = Rig.open(case[1], case[4]):keys "ctrl+end"
      rig:poll()
      luaunit.assertStrContains(shown(rig:type(case[2])), case[3])
   end
end

function suite.test_the_argument_being_typed_is_highlighted()
   local rig = Rig.open("void f(int a, int b, int c);\n"):keys "ctrl+end"
   rig:poll()
   for _, step in ipairs {
      { "f(", "int a," },
      { "(float2)(1, 2) + g(',', ", "int a," },
      { "3), ", "int b," },
      { "noise_perlin2(", "float2 p)" },
      { "p),\n", "int c)" },
   } do
      equal(rig:type(step[1]).harness:find(step[2]).color, theme.accent, step[1])
   end
   luaunit.assertNil(rig:keys("escape").harness:find "int c)")
   luaunit.assertNotNil(rig:type("1").harness:find "int c)")
   luaunit.assertNil(rig:type(")").harness:find "int c)")
end

function suite.test_a_long_message_is_wrapped_below_its_line_and_covers_nothing()
   local message = "use of undeclared identifier 'radius'; did you mean the built-in 'radians'?"
   for _, width in ipairs { 220, 360, 800 } do
      local rig = Rig.open(("first\n"):rep(50) .. "wrong\nnext\nlast")
      rig.harness.width = width
      rig.report = ("%s:2:1: error: %s\n%s:51:1: error: %s"):format(
         rig.tab.path,
         message,
         rig.tab.path,
         message
      )
      luaunit.assertStrContains(shown(rig:keys "ctrl+end"), "wrong " .. message .. " next")
      local wrong, next = rig.harness:find "wrong", rig.harness:find "next"
      for _, drawn in ipairs(rig.harness.painter.texts) do
         if drawn.color == colors.error then
            luaunit.assertTrue(
               drawn.x + drawn.w <= width and drawn.y >= wrong.y and drawn.y < next.y
            )
         end
      end
      equal(next.y - wrong.y == 17, width == 800)
      for y, line in pairs { [wrong.y] = 51, [next.y - 17] = 51, [next.y] = 52 } do
         rig.harness:click(next.x + 100, y + 5)
         equal(rig.document.line, line)
      end
   end
end

function suite.test_only_shortcuts_reach_the_window()
   local rig = Rig.open("a"):type(" q"):keys "tab escape ctrl+h tab escape f4 ctrl+s"
   local passed = {}
   for _, key in ipairs(rig.harness.unused_keys) do
      passed[#passed + 1] = key.is_down and key.name or nil
   end
   equal(passed, { "f4", "s" })
   local commands = rig.session.features.commands
   equal(commands:for_key({ name = "h", ctrl = true, is_down = true }, {}).name, "hide")
   commands:run "editor_select_all"
   equal(rig.document:selected(), rig:text())
end

function suite.test_marks_stand_on_their_lines_and_follow_edits()
   local rig = Rig.open "a\nb\nc\nd\n"
   local path, models = rig.tab.path, rig.session.features.models
   rig.report = path .. ":2:1: error: bad b\n    2 | b\nother.cl:1:1: error: elsewhere"
   models.inspector.check = { findings = { { file = path, line = 3, message = "a race" } } }
   local site = { expression = "d", count = 2, values = { { text = "1" }, { text = "2" } } }
   models.watch.by_line = { [path] = { [4] = { site } } }
   rig.editor:add_warnings(path .. ":1:1: warning: odd a")
   rig:keys "down enter"
   for message, expected in pairs {
      ["odd a"] = { 1, colors.warning },
      ["bad b"] = { 3, colors.error },
      ["a race"] = { 4, colors.error },
      ["d = 1, 2"] = { 5, colors.value },
   } do
      rig:keys "ctrl+end"
      local drawn = assert(rig.harness:find(message), message)
      equal({ (drawn.y - 34) // 17 + 1, drawn.color }, expected)
   end
   luaunit.assertNil(rig.harness:find "elsewhere")
   rig.editor:jump(links.parse(rig.report))
   equal(rig.document.line, 3)
   equal(rig:keys("ctrl+j").document.line, 4)
   equal(links.parse "  called from my dir/a.lua:7", { file = "my dir/a.lua", line = 7 })
   luaunit.assertNil((links.parse "at 12:30: lunch"))
end

function suite.test_dragging_a_number_previews_it_in_one_undo_step()
   local rig = Rig.open "x = 1.50f;"
   local x, y = rig:point(1, 6)
   rig.harness:press(x, y, { ctrl = true })
   for step = 1, 3 do
      rig.watcher.changed = {}
      rig.harness:move(x + 10 * step, y)
      equal(files.read_source(rig.tab.path), ("x = 1.5%df;"):format(2 * step))
      equal(rig.watcher.changed, { kernel = true })
   end
   rig.harness:button(false)
   equal({ rig:on_disk(), rig:text() }, { "x = 1.50f;", "x = 1.56f;" })
   rig:keys "ctrl+z"
   equal(
      { rig:text(), files.read_source(rig.tab.path), rig.tab:is_modified() },
      { "x = 1.50f;", "x = 1.50f;", false }
   )
   rig:keys("ctrl+y").editor:save()
   equal({ rig:on_disk(), files.get_unsaved(rig.tab.key) }, { "x = 1.56f;" })
end

function suite.test_embedded_headers_are_read_only()
   local rig = Rig.open("#include <kiln/noise.h>"):keys "ctrl+enter"
   rig:type("x\n"):keys "ctrl+x ctrl+/ delete"
   equal(rig:text(), files.embedded(files.EMBEDDED .. "kernels/kiln/noise.h"))
   equal({ rig.editor:save(), rig.editor:may_quit() }, { true, true })
end

function suite.test_the_caret_stays_in_sight_in_a_huge_file()
   local rig = Rig.open(("int x;\n"):rep(20000) .. ("a + "):rep(100000) .. "last")
   rig:keys "ctrl+end ctrl+="
   luaunit.assertNotNil(rig.harness:find "20001")
   luaunit.assertStrContains(table.concat(rig.harness:texts()), "a + last")
   luaunit.assertTrue(#table.concat(rig.harness:texts()) < 1000)
   equal(rig.editor.font_size, 13)
end

function suite.test_monkey_raises_nothing_and_undo_restores_the_file()
   local original = "kernel void f() {\r\n\tx = 1.5; /* é\xFF\r\n */ get_x(2);\r\n}"
      .. (" y"):rep(1100)
   local keys = text.sorted_keys(actions.BY_KEY)
   random.seed(1)
   local rig = Rig.open(original)
   rig.report = rig.tab.path .. ":2:3: error: " .. ("a long message "):rep(9)
   for _ = 1, 1500 do
      local roll, x, y = math.random(10), math.random(-20, 300), math.random(30, 160)
      if roll <= 5 then
         rig:keys(random.pick(keys):gsub("%+%+$", "+="))
      elseif roll <= 7 then
         rig:type(random.pick { "ge", "}", "é", " ", "12", "/*", "\n", "mix(", ")" })
      elseif roll <= 9 then
         rig.harness:drag(
            x,
            y,
            x + math.random(-50, 50),
            y + math.random(0, 30),
            { ctrl = random.chance(0.5) }
         )
      else
         rig.harness:wheel(x, y, math.random(-9, 9))
      end
      rig.harness.width = random.chance(0.02) and random.pick { 220, 800 } or rig.harness.width
   end
   luaunit.assertTrue(rig.document.changes > 100)
   while rig.document.undos[1] do
      rig.tab:undo()
   end
   equal({ rig:text(), rig:on_disk(), files.get_unsaved(rig.tab.key) }, { original, original })
end

return suite
