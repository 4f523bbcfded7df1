-- The registry of the window's features, without a display.
local Sandbox = require "support.sandbox"
local UiHarness = require "support.ui_harness"
local feature_list = require "kiln.features.list"
local luaunit = require "luaunit"
local ui_models = require "support.ui_models"
local window_layout = require "kiln.app.layout"

local equal = luaunit.assertEquals
local suite = {}

local CLOCK = [[
local theme = require "kiln.ui.theme"

return {
   name = "clock",
   panel = {
      title = "Clock",
      dock = "%s",
      size = 90,
      keys = { "%s" },
      draw = function(ui, session, x, y, w, h)
         ui:label("body", "t = " .. session.open_sketch.sketch.time, x, y, w, h, theme.text)
      end,
   },
}
]]

-- Writes the feature's folder, and adds its line to the list.
local function add_clock(dock, key)
   local sandbox = Sandbox.new { ["kiln/features/clock/window.lua"] = CLOCK:format(dock, key) }
   local modules, path = { table.unpack(feature_list) }, package.path
   table.insert(modules, "kiln.features.clock.window")
   package.path, package.loaded[modules[#modules]] = sandbox:path "?.lua", nil
   local succeeded, session = pcall(ui_models.scene, {}, modules)
   package.path = path
   assert(succeeded, session)
   session.features.commands.run = nil -- The real one, in place of the recorder.
   local harness = UiHarness.new(function(ui)
      window_layout.draw(ui, session)
   end, 1200, 900)
   session.ui = harness.ui
   return session, harness
end

function suite.test_one_folder_and_one_line_add_a_panel()
   for _, dock in ipairs { "left", "right", "bottom", "under_stage" } do
      local session, harness = add_clock(dock, "f20")
      local function is_shown()
         harness:send()
         return harness:find "t = 1" ~= nil
      end
      equal(is_shown(), false)
      session:press { name = "f20", is_down = true }
      equal(is_shown(), true)
      local covered = 0
      for _, area in pairs(window_layout.arrange(session, 1200, 900)) do
         covered = covered + area[3] * area[4]
      end
      equal(covered, 1200 * (900 - 60))

      harness:click_on "Clock"
      equal(is_shown(), false)
      session:press { name = "k", ctrl = true, is_down = true }
      harness:type "hide the clock"
      harness:keys "enter"
      equal(is_shown(), true)
      session:press { name = "f1", is_down = true }
      harness:send()
      luaunit.assertNotNil(harness:find "Show or hide the clock")
   end
end

function suite.test_a_key_that_is_taken_is_refused()
   luaunit.assertErrorMsgContains("two commands have the key f3", add_clock, "left", "f3")
end

function suite.test_the_order_of_commands_and_toolbar_buttons()
   local commands = ui_models.session().features.commands
   local function names(list)
      local all = {}
      for i, command in ipairs(list) do
         all[i] = command.name
      end
      return table.concat(all, " ")
   end
   equal(
      names(commands.list):match "^.- editor_undo",
      "pause step reset faster slower fit actual editor save controls debugger debug_continue "
         .. "debug_reverse debug_next debug_back debug_in debug_out debug_nan line_profile inspector "
         .. "log warnings timeline check flip hide fullscreen "
         .. "screenshot record console unshow new open recent gallery sketches palette help quit editor_undo"
   )
   local panels = {}
   for _, command in ipairs(commands.buttons) do
      panels[#panels + 1] = command.title:find "^Show or hide" and command or nil
   end
   equal(names(panels), "log inspector controls debugger editor line_profile timeline")
end

function suite.test_hooks_follow_the_list_and_models_follow_the_sketch()
   local calls = {}
   for _, name in ipairs { "outer", "inner" } do
      package.loaded[name] = {
         name = name,
         outlives_sketch = name == "outer",
         new = function()
            return { name = name }
         end,
         wrap_run = function(model, run)
            table.insert(calls, model.name)
            return run() .. " " .. name
         end,
         may_quit = function()
            table.insert(calls, "ask " .. name)
            return name == "inner"
         end,
      }
   end
   local session = ui_models.session { "outer", "inner" }
   local features = session.features
   features:open()
   local outer, inner = session:model "outer", session:model "inner"
   features:open()
   equal({ session:model "outer" == outer, session:model "inner" == inner }, { true, false })
   local report = features:run_wrapped(function()
      return "report"
   end)
   equal({ report, features:all "may_quit" }, { "report inner outer", false })
   equal(calls, { "outer", "inner", "ask outer", "ask inner" })
end

return suite
