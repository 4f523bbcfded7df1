-- The editor never loses work: saving, outside changes, quitting and the journal.
local Journal = require "kiln.features.editor.journal"
local Rig = require "support.editing"
local Sandbox = require "support.sandbox"
local files = require "kiln.util.files"
local luaunit = require "luaunit"
local native = require "kiln.native"
local random = require "support.random"

local equal = luaunit.assertEquals
local suite = {}

local function shell(rig, command)
   local result = rig.sandbox:run { "sh", "-c", command }
   equal(result.status, 0, result.stderr)
   return result.stdout
end

local function journal_of(rig)
   return files.read(rig.tab.journal.slot .. ".txt", 1 << 30)
end

function suite.test_saving_changes_only_what_was_edited()
   for _, case in ipairs {
      { "a\r\nb\r\n", "a\r\né\r\nb\r\n" },
      { "a\rb", "a\ré\rb" },
      { "a\nb\r\nc\rd\x1A", "a\né\nb\r\nc\rd\x1A" },
      { "\xEF\xBB\xBFa\n\xE9\xFF\xC3", "\xEF\xBB\xBFa\né\n\xE9\xFF\xC3" },
      { "\xFF\xFEa\0\r\0\n\0", "\xFF\xFEa\0\r\0\n\0\xE9\0\r\0\n\0" },
      { "", "\né" },
   } do
      local rig = Rig.open(case[1]):keys("end"):type "\né"
      luaunit.assertTrue(rig.editor:save())
      equal(rig:on_disk(), case[2])
      rig:keys("ctrl+z ctrl+z").editor:save()
      equal(rig:on_disk(), case[1])
   end
end

function suite.test_a_drag_outlasts_the_news_of_the_last_save_but_not_an_outside_change()
   local rig = Rig.open("0"):type "1"
   local editor = rig.editor
   editor:save()
   editor.number = editor:number_at(1, 1)
   rig:poll()
   editor:drag_number(5)
   equal(rig.tab.document:text(), "15")
   editor:save()
   assert(files.replace(rig.tab.key, "other"))
   rig:poll()
   editor:drag_number(9)
   equal(rig.tab.document:text(), "other")
end

function suite.test_saving_keeps_permissions_and_links()
   local sandbox = Sandbox.new { ["réal dir/b.cl"] = "b", ["c.cl"] = "c" }
   sandbox:run { "sh", "-c", "chmod 750 r*/b.cl && ln -s r*/b.cl a.cl" }
   local rig = Rig.open(sandbox):type "x"
   rig.editor:save()
   equal(
      shell(rig, "stat -c %F a.cl; stat -c %a r*/b.cl; ls -A r*; cat r*/b.cl"),
      "symbolic link\n750\nb.cl\nxb"
   )
   shell(rig, "rm r*/b.cl")
   rig:type("y").editor:save()
   equal(shell(rig, "stat -c %F a.cl; cat r*/b.cl; ln -sf c.cl a.cl"), "symbolic link\nxyb")
   rig:poll()
   equal(rig:text(), "c")
end

function suite.test_a_failed_save_says_so_and_keeps_the_text()
   local rig = Rig.open("a", "sub/a.cl"):type "x"
   shell(rig, "rm -r sub")
   luaunit.assertFalse(rig.editor:save())
   equal(rig.messages, { "Cannot save a.cl: No such file or directory. Your text is still here." })
   equal(
      { rig:text(), rig.tab:is_modified(), Journal.parse(journal_of(rig)).lines },
      { "xa", true, { "xa" } }
   )
   shell(rig, "mkdir sub")
   equal({ rig.editor:save(), rig:on_disk(), rig.tab.notice }, { true, "xa" })
end

function suite.test_a_binary_file_is_never_written()
   local rig = Rig.open("a\0b"):type "x"
   rig.editor:save()
   equal(rig:on_disk(), "a\0b")
   luaunit.assertStrMatches(rig.tab.notice.text, "Cannot read a.cl: .*not a text file.*")
end

function suite.test_an_outside_change_reloads_a_clean_tab()
   local rig = Rig.open("a\nb\n"):keys "down end"
   rig.sandbox:write("a.cl", "new\na\nb\n")
   rig:poll()
   equal({ rig:text(), rig.tab:is_modified(), rig.document.line }, { "new\na\nb\n", false, 3 })
end

function suite.test_an_outside_change_to_a_modified_tab_asks()
   for answer, expected in pairs { ["Keep mine"] = "mine a", ["Load theirs"] = "theirs" } do
      local rig = Rig.open("a"):type "mine "
      rig.sandbox:write("a.cl", "theirs")
      equal({ rig.editor:save(), rig:on_disk(), rig:text() }, { false, "theirs", "mine a" })
      rig:poll()
      rig.harness:click_on(answer)
      equal({ rig.editor:save(), rig:on_disk() }, { true, expected })
      equal(answer == "Keep mine" and rig:text() or rig:keys("ctrl+z"):text(), "mine a")
   end
end

local function replacing(old, new)
   return function(text)
      return (text:gsub(old, new))
   end
end

function suite.test_a_rewrite_of_a_saved_file_is_saved_and_so_are_its_undo_and_redo()
   local rig = Rig.open(Sandbox.new { ["a.cl"] = "", ["b.cl"] = "a\r\nb\r\nc\n" })
   local editor, path = rig.editor, rig.sandbox:path "b.cl"
   rig.name, rig.session.layout.open.editor = "b.cl", false
   luaunit.assertTrue(editor:rewrite(path, replacing("^a\n", "use\na\n")))
   luaunit.assertTrue(editor:rewrite(path, replacing("a\nb", "x\ny")))
   luaunit.assertFalse(editor:rewrite(path, function() end))
   luaunit.assertFalse(editor:rewrite(path, replacing("absent", "")))
   equal(rig:on_disk(), "use\r\nx\r\ny\r\nc\n")
   equal({ editor:undo_in(path), rig:on_disk() }, { true, "use\r\na\r\nb\r\nc\n" })
   equal({ editor:undo_in(path), editor:undo_in(path) }, { true, false })
   equal({ editor:redo_in(path), rig:on_disk() }, { true, "use\r\na\r\nb\r\nc\n" })
   rig.sandbox:write("b.cl", "outside")
   editor:rewrite(path, replacing("side", "er"))
   equal({ rig:on_disk(), editor.tab, rig.session.layout.open.editor }, { "outer", rig.tab, false })
end

function suite.test_a_rewrite_never_saves_what_the_user_has_typed()
   local rig = Rig.open("a\nb"):type "x"
   local editor, path = rig.editor, rig.tab.path
   local function check(running)
      equal({ files.read_source(path), rig:on_disk() }, { running, "a\nb" })
      equal(rig.watcher:take(), { kernel = true })
   end
   editor:rewrite(path, replacing("b", "c"))
   check "xa\nc"
   equal({ rig.document.line, rig.document.column }, { 1, 2 })
   for _, step in ipairs { "undo xa\nb", "undo a\nb", "redo xa\nb", "redo xa\nc" } do
      editor[step:sub(1, 4) .. "_in"](editor, path)
      check(step:sub(6))
   end
end

function suite.test_a_rewrite_that_cannot_be_saved_says_why()
   local rig = Rig.open("a", "sub/a.cl")
   local sample = files.EMBEDDED .. "samples/rings.cl"
   luaunit.assertFalse(rig.editor:rewrite(sample, replacing("a", "b")))
   luaunit.assertStrContains(rig.messages[1], "This sample is read-only")
   shell(rig, "rm -r sub")
   luaunit.assertTrue(rig.editor:rewrite(rig.tab.path, replacing("a", "b")))
   luaunit.assertStrContains(rig.messages[2], "Cannot save a.cl")
   equal(files.get_unsaved(rig.tab.key), "b")
end

function suite.test_quitting_asks()
   for answer, expected in pairs {
      Save = { true, "xa", 0 },
      Discard = { true, "a", 0 },
      Cancel = { false, "a", 1 },
   } do
      local rig = Rig.open("a"):type "x"
      luaunit.assertFalse(rig.editor:may_quit())
      rig:type("d ").harness:click_on(answer)
      equal({ rig.session.is_closing or false, rig:on_disk(), #rig.tab.journal:slots() }, expected)
   end
   local rig = Rig.open("a", "sub/a.cl"):type "x"
   shell(rig, "rm -r sub")
   rig.editor:may_quit()
   equal({ rig:keys("enter").session.is_closing, rig:text() }, { false, "xa" })
end

function suite.test_unsaved_text_comes_back()
   local first = Rig.open("\xEF\xBB\xBFa\r\n\xE9"):type("one\ntwo"):keys "ctrl+z"
   first:kill()
   local second = Rig.open(first.sandbox)
   equal({ second:text(), second.tab.is_conflicted }, { "one\r\na\r\n\xE9", false })
   second:kill() -- Before any edit of its own.
   local third = Rig.open(first.sandbox)
   third.editor:save()
   equal({ third:on_disk(), third.tab.journal:slots() }, { "\xEF\xBB\xBFone\r\na\r\n\xE9", {} })
end

function suite.test_unsaved_text_of_a_file_that_changed_meanwhile_asks()
   local first = Rig.open("a"):type "mine "
   first:kill()
   first.sandbox:write("a.cl", "theirs")
   local second = Rig.open(first.sandbox)
   equal({ second:text(), second.editor:save(), second:on_disk() }, { "mine a", false, "theirs" })
   luaunit.assertNotNil(second.harness:find "Keep mine")
end

function suite.test_two_kilns_keep_their_own_text()
   local one = Rig.open("a"):type "1"
   local two = Rig.open(one.sandbox)
   equal(two:type("2"):text(), "2a")
   one:kill()
   two:kill()
   local texts = { Rig.open(one.sandbox), Rig.open(one.sandbox), Rig.open(one.sandbox) }
   luaunit.assertItemsEquals(
      { texts[1]:text(), texts[2]:text(), texts[3]:text() },
      { "1a", "2a", "a" }
   )
   texts[1].editor:save()
   texts[2]:poll()
   luaunit.assertTrue(texts[2].tab.is_conflicted)
end

function suite.test_version_1_opens_and_a_later_one_is_left_alone()
   local fixture = assert(files.read("tests/fixtures/version1.unsaved.txt", 1000))
   local first = Rig.open("\xEF\xBB\xBFint a;\r\n"):type "x"
   local path = first.tab.journal.slot .. ".txt"
   first:kill()
   local newer = fixture:gsub("text 1", "text 2")
   files.replace(path, newer)
   local second = Rig.open(first.sandbox):type("y"):keys "ctrl+z"
   equal({ second:text(), (files.read(path, 1000)) }, { "int a;\r\n", newer })
   files.replace(path, fixture)
   luaunit.assertTrue(Rig.open(first.sandbox).editor:save())
   equal(first:on_disk(), "\xEF\xBB\xBF// first\r\n// caf\xE9\r\nint b;\r\nedit 1 1 n\n")
end

function suite.test_a_journal_cut_anywhere_gives_some_earlier_text()
   random.seed(1)
   local rig, texts = Rig.open "a\nb", {}
   table.insert(rig.document.listeners, function()
      texts[table.concat(rig.document.lines, "\n")] = true
   end)
   rig:type "!"
   for _ = 1, 60 do
      rig:type(random.pick { "x", "\n", "edit 1 1 n" })
         :keys(random.pick { "up", "backspace", "ctrl+x", "ctrl+d" })
   end
   local content = journal_of(rig)
   equal(Journal.parse(content).lines, rig.document.lines)
   for _ = 1, 200 do
      local cut = math.random(#content)
      local unsaved = Journal.parse(content:sub(1, cut))
      luaunit.assertTrue(not unsaved or texts[table.concat(unsaved.lines, "\n")])
      Journal.parse(
         content:sub(1, cut) .. random.pick { "9", "\n", ("9"):rep(30) } .. content:sub(cut + 1)
      )
   end
end

function suite.test_a_journal_stays_small_and_says_when_it_fails()
   local rig = Rig.open(("x"):rep(1 << 20)):type "twelve keys!"
   luaunit.assertTrue(native.file.status(rig.tab.journal.slot .. ".txt").size < 7 << 20)
   equal(Journal.parse(journal_of(rig)).lines, rig.document.lines)
   rig = Rig.open "a"
   rig.tab.journal = Journal.new(rig.sandbox:path "a.cl/below", rig.tab.key)
   luaunit.assertStrContains(rig:type("x").tab.notice.text, "would not survive a crash")
end

function suite.test_the_sketch_has_the_first_tab_and_headers_the_last()
   local rig = Rig.open(Sandbox.new { ["a.cl"] = "", ["b.lua"] = "" })
   local header = require("kiln.util.files").EMBEDDED .. "kernels/kiln/color.h"
   rig.editor:choose(rig.editor.tabs:add(header))
   rig.session.open_sketch.sketch.path = rig.sandbox:path "b.lua"
   rig:poll()
   local order = {}
   for i, tab in ipairs(rig.editor.tabs) do
      order[i] = tab.path:match "[^/]*$"
   end
   luaunit.assertEquals(order, { "b.lua", "a.cl", "color.h" })
end

return suite
