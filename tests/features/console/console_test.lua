-- The console's prompt and keys, the command palette and the help, without a window.
local Log = require "kiln.app.log"
local Prompt = require "kiln.features.console.prompt"
local TerminalInput = require "kiln.features.console.terminal_input"
local UiHarness = require "support.ui_harness"
local help = require "kiln.ui.help"
local luaunit = require "luaunit"
local palette = require "kiln.ui.palette"
local prompt_row = require "kiln.features.console.panel"
local random = require "support.random"
local terminal_keys = require "kiln.features.console.terminal_keys"
local ui_models = require "support.ui_models"

local equal = luaunit.assertEquals
local suite = {}

local function new_prompt(entries)
   local function nothing() end
   return Prompt.new {
      history = function()
         return entries
      end,
      submit = function(entry)
         entries[#entries + 1] = entry
      end,
      complete = nothing,
      echo = nothing,
      is_busy = nothing,
   }
end

local function send(prompt, ...)
   local rest = ""
   for _, bytes in ipairs { ... } do
      local keys
      keys, rest = terminal_keys.decode(rest .. bytes)
      for _, key in ipairs(keys) do
         prompt[key.text and "type" or "press"](prompt, key.text or key.chord)
      end
   end
   return prompt.before .. "|" .. prompt.after
end

function suite.test_editing_keys()
   for bytes, line in pairs {
      ["aé€\27[D\127"] = "a|€",
      ["one two.three\23"] = "one two.|",
      ["one two\27[1;5D\11"] = "one |",
      ["one two\1\27f\21"] = "| two",
      ["ab\27OH\27[3~\5\27[15~c"] = "bc|",
      ["a\tb"] = "a\tb|",
   } do
      equal(send(new_prompt {}, bytes), line)
   end
end

function suite.test_keys_may_be_split_anywhere()
   random.seed(9)
   local keys = {
      "a",
      "é",
      "€",
      "😀",
      " ",
      "\127",
      "\27[D",
      "\27OC",
      "\27[1;5D",
      "\27[3~",
      "\1",
      "\27b",
   }
   for _ = 1, 300 do
      local bytes = table.concat(random.list(12, function()
         return random.pick(keys)
      end))
      local cut = math.random(#bytes)
      equal(send(new_prompt {}, bytes:sub(1, cut), bytes:sub(cut + 1)), send(new_prompt {}, bytes))
   end
end

function suite.test_any_bytes_leave_a_row_that_is_safe_to_draw()
   random.seed(10)
   local prompt = new_prompt {}
   for _ = 1, 500 do
      send(prompt, random.bytes(20))
      local row = table.concat { prompt:row() }
      luaunit.assertTrue(utf8.len(row) ~= nil and not row:find "%c", row)
   end
end

function suite.test_the_caret_stays_in_the_terminals_row()
   equal({ TerminalInput.crop("abcdefgh", "ijklmnop", 6) }, { "fgh", "ijk" })
   equal({ TerminalInput.crop("é", "ijklmnop", 6) }, { "é", "ijklm" })
   equal({ TerminalInput.crop("ab日本語c", "", 6) }, { "本語c", "" })
end

function suite.test_history_follows_what_is_typed()
   local prompt = new_prompt { "alpha", "beta", "also", "x = beta" }
   equal(send(prompt, "al\27[A"), "also|")
   equal(send(prompt, "\27[A\27[A"), "alpha|")
   equal(send(prompt, "\27[B\27[B"), "al|")
   equal(send(prompt, "\21et\18\18"), "beta|")
end

function suite.test_the_row_under_the_log()
   local log, entries = Log.new(), {}
   log:set_footer(prompt_row.footer(new_prompt(entries)))
   local harness = UiHarness.new(function(ui)
      log:draw(ui, 0, 0, 400, 200)
   end)
   harness:click(200, 190)
   harness:enter "for i = 1, 2 do"
   luaunit.assertNotNil(harness:find "  ... ")
   harness:enter "end"
   harness:type "dropped"
   harness:keys "space escape f2"
   harness:enter "1"
   equal(entries, { "for i = 1, 2 do\nend", "1" })
   for _, key in ipairs(harness.unused_keys) do
      luaunit.assertTrue(not key.is_down or key.name == "f2", key.name)
   end
   harness:keys "escape"
   equal(harness.ui.focus, nil)

   log:add_reply(("é"):rep(150), 0)
   local lines = random.list(log:length(), function(i)
      return assert(utf8.len(log:line(i).text)) and log:line(i).text
   end)
   equal({ table.concat(lines), #lines > 1 }, { ("é"):rep(150), true })
end

function suite.test_the_palette_finds_every_command_by_its_title()
   local commands = ui_models.session().features.commands
   local actions = commands:actions()
   equal(#palette.search(actions, ""), #commands.list)
   for query, name in pairs {
      flscr = "fullscreen",
      ["PIC save"] = "screenshot",
      f10 = "step",
      console = "console",
   } do
      equal(palette.search(actions, query)[1].action.name, name)
   end
   for _, action in ipairs(actions) do
      equal(palette.search(actions, action.title)[1].action.title, action.title)
   end
   equal(palette.search(actions, "%["), {})
end

function suite.test_the_palette_runs_what_is_chosen()
   local ran
   local actions = random.list(40, function(i)
      return {
         title = "Action " .. i,
         keys = "F" .. i,
         run = function()
            ran = i
         end,
      }
   end)
   local harness = UiHarness.new(function() end, 320, 240)
   harness.ui.overlay = palette.overlay(actions)
   harness:keys "page_down page_down up"
   local chosen = harness:find "F28"
   luaunit.assertTrue(chosen.y > 50 and chosen.y < 230)
   harness:keys "enter"
   equal({ ran, harness.ui.overlay }, { 28 })
   harness.ui.overlay = palette.overlay(actions)
   harness:type "act 39"
   harness:click_on "Action 39"
   equal({ ran, harness.ui.overlay }, { 39 })
end

function suite.test_help_reaches_its_last_entry_in_any_window()
   local groups = random.list(5, function(group)
      local entries = random.list(10, function(i)
         return { "Ctrl+" .. i, "Does " .. (group - 1) * 10 + i }
      end)
      entries.title = "Group " .. group
      return entries
   end)
   for _, size in ipairs { { 320, 240, "end" }, { 1280, 760, "" } } do
      local harness = UiHarness.new(function() end, size[1], size[2])
      harness.ui.overlay = help.overlay(groups)
      harness:send()
      harness:keys(size[3])
      local last = harness:find "Does 50"
      luaunit.assertTrue(last.y > 0 and last.y < size[2] - 20 and last.x + last.w < size[1])
   end
end

return suite
