-- Every kind of control, over real parameters. The panel is 212 wide, so a slider's knob travels
-- from x = 6 to 206; the first slider is at y = 32.
local Sandbox = require "support.sandbox"
local UiHarness = require "support.ui_harness"
local color_picker = require "kiln.ui.color_picker"
local controls = require "kiln.features.controls.panel"
local help = require "kiln.ui.help"
local luaunit = require "luaunit"
local panels = require "kiln.ui.panels"
local param_kinds = require "kiln.sketch.param_kinds"
local random = require "support.random"
local slider = require "kiln.ui.slider"
local ui_models = require "support.ui_models"

local equal = luaunit.assertEquals
local suite = {}

local UNIT = { min = 0, max = 1 }

local function open(...)
   local model, complaints = ui_models.controls { ... }
   local harness = UiHarness.new(function(ui)
      panels.scroll(ui, "panel", 0, 0, 230, 300, function(x, y)
         return controls.draw(ui, model, x, y, 212) - y
      end)
   end)
   harness.model, harness.complaints = model, complaints
   return harness,
      function(name)
         model:apply()
         return model.params.by_name[name or "a"].value
      end
end

function suite.test_linear_slider_follows_the_pointer_and_stops_at_its_ends()
   local harness, value = open { "a", 0.5, { min = -1, max = 1 } }
   harness:press(56, 32)
   equal(value(), -0.5)
   harness:move(5000, 500)
   equal(value(), 1)
   harness:send { kind = "leave" }
   harness:move(-50, 32)
   harness:button(false)
   harness:move(100, 32)
   equal(value(), -1)
end

function suite.test_a_file_shows_its_name_and_edits_its_path()
   local harness, value = open { "a", "", { file = true } }
   local folder = ("/a long folder"):rep(5)
   harness.model:accept_dropped_file(folder .. "/été.png")
   harness:send()
   harness:click_on "été.png"
   harness:keys "end"
   harness:enter "2"
   equal(value(), folder .. "/été.png2")
end

function suite.test_a_typed_name_may_be_that_of_a_file_beside_the_present_one()
   local box = Sandbox.new { ["a.png"] = "", ["b.png"] = "" }
   local model = ui_models.controls { { "a", box:path "a.png", { file = true } } }
   model:enter(model:list()[1], "b.png")
   equal(model:value(model:list()[1]), box:path "b.png")
end

function suite.test_a_dropped_file_goes_to_the_control_that_it_suits()
   local FILE = { file = true }
   for dropped, case in pairs {
      ["/new.JPG"] = { "a.obj", "b.mp4", "c.png", "d.jpg", wanted = 3 },
      ["/new.glb"] = { "a.png", "", "c.obj", wanted = 3 },
      ["/new.mov"] = { "a.obj", "", "c.png", wanted = 3 },
      ["/new.csv"] = { "a.npy", "b.csv", wanted = 2 },
      ["/new.stl"] = { "a.png", "", wanted = 2 },
      ["/new"] = { "a.png", "b.obj", wanted = 1 },
   } do
      local model = ui_models.controls(random.list(#case, function(i)
         return { "p" .. i, case[i], FILE }
      end))
      luaunit.assertTrue(model:accept_dropped_file(dropped))
      for i, param in ipairs(model:list()) do
         equal(model:value(param), i == case.wanted and dropped or case[i])
      end
   end
   luaunit.assertFalse(ui_models.controls({ { "title", "a.png" } }):accept_dropped_file "/b.png")
end

function suite.test_log_and_integer_sliders()
   local harness, value = open(
      { "a", 1.0, { min = 0.01, max = 100, log = true } },
      { "n", 3, { min = 0, max = 10 } }
   )
   harness:click(156, 32)
   harness:click(149, 80)
   equal({ value(), value "n", math.type(value "n") }, { 10, 7, "integer" })
end

function suite.test_shift_drags_finely_from_where_the_knob_is()
   local harness, value = open { "a", 0.5, UNIT }
   harness:drag(20, 32, 120, 32, { shift = true })
   equal(value(), 0.55)
end

function suite.test_sliders_give_acceptable_rising_values_at_any_magnitude()
   for _, declaration in ipairs {
      { 1.7e308 },
      { -1.7e308 },
      { 1e-320 },
      { 1.0, { min = 1e-300, max = 1e300, log = true } },
      { 0.0, { min = -1e300, max = 1e300 } },
      { math.maxinteger },
      { math.maxinteger, { integer = true } },
      { math.mininteger, { integer = true } },
      { 0, { min = math.mininteger, max = math.maxinteger, integer = true } },
      { 0, { min = -1e30, max = 1e30, integer = true } },
   } do
      local spec = param_kinds.specify("a", table.unpack(declaration))
      local scale, last = slider.scale(spec, spec.default), -math.huge
      for step = 0, 10 do
         local value = slider.value(scale, step / 10)
         luaunit.assertTrue(
            param_kinds.accept(spec, value) and value > last,
            spec.default .. " " .. step
         )
         luaunit.assertAlmostEquals(slider.position(scale, value), step / 10, 0.01)
         last = value
      end
   end
end

function suite.test_typed_entry_refusal_and_reset()
   local harness, value = open { "a", 0.5, UNIT }
   harness:click_on "0.5"
   harness:enter " 0,25 "
   equal(value(), 0.25)
   harness:click_on "0.25"
   harness:enter "7"
   equal({ value(), harness.complaints }, { 0.25, { "a must be a number from 0 to 1" } })
   harness:click_on "0.25"
   harness:type "1"
   harness:keys "escape"
   equal(value(), 0.25)
   harness:click(18, 12)
   equal(value(), 0.5)
end

function suite.test_editing_keys_move_by_characters()
   local harness, value = open { "a", "né€😀" }
   harness:click(100, 36)
   harness:keys "end backspace left"
   harness:type "ü"
   harness:keys "home delete right"
   harness.painter.copied = "→\nsecond line"
   harness:keys "ctrl+v enter"
   equal(value(), "é→ü€")
   harness:click(100, 36)
   harness:keys "backspace tab"
   equal(value(), "")
end

function suite.test_text_that_is_not_utf8_can_be_edited()
   local harness, value = open { "a", "\xFFab\xFF" }
   harness:click(100, 36)
   harness:keys "end backspace home delete enter"
   equal(value(), "ab")
end

function suite.test_refused_paste_keeps_the_text()
   local harness, value = open { "a", "kept" }
   harness:click(100, 36)
   harness.painter.copied = ("x"):rep(2000)
   harness:keys "ctrl+v enter"
   equal(value(), "kept")
end

function suite.test_leaving_a_field_enters_what_was_typed_and_only_that()
   local harness, value = open({ "a", 0.5, UNIT }, { "b", 1 / 3, UNIT })
   harness:click_on "0.5"
   harness:type "0.75"
   harness:keys "ctrl+a"
   harness:click_on "0.33333"
   harness:click(500, 500)
   equal({ value(), value "b" }, { 0.75, 1 / 3 })
end

function suite.test_field_that_is_scrolled_away_keeps_its_text()
   local harness, value = open(table.unpack(random.list(30, function(i)
      return { "p" .. i, i + 0.5 }
   end)))
   harness:click_on "1.5"
   harness:type "9"
   harness:wheel(100, 100, -10)
   harness:keys "enter"
   equal(value "p1", 9)
end

function suite.test_field_leaves_releases_and_shortcuts_to_the_window()
   local harness = open { "a", "text" }
   harness:click(100, 36)
   harness:keys "space f2 ctrl+q ctrl+a"
   local seen = {}
   for i, key in ipairs(harness.unused_keys) do
      seen[i] = (key.is_down and "+" or "-") .. key.name
   end
   equal(table.concat(seen, " "), "-space +f2 -f2 +q -q -a")
end

function suite.test_overlay_has_the_keys_before_a_field()
   local harness, value = open { "a", "text" }
   harness:click(100, 36)
   harness:type "new"
   harness.ui.overlay = help.overlay {}
   harness:keys "escape"
   luaunit.assertNil(harness.ui.overlay)
   harness:keys "enter"
   equal(value(), "new")
end

function suite.test_toggle_and_button_need_a_release_over_them()
   local harness, value = open({ "a", false }, { "go", false, { button = true } })
   harness:drag(200, 12, 500, 12)
   equal(value(), false)
   harness:click(200, 12)
   harness:click_on "go"
   equal({ value(), value "go" }, { true, true })
end

function suite.test_choices_side_by_side_and_in_a_menu()
   local long = { "the first long one", "the second long one", "the third long one" }
   local harness, value = open(
      { "a", 1, { choices = { 1, 2, "x" } } },
      { "b", long[1], { choices = long } },
      { "c", false }
   )
   harness:click_on "2"
   luaunit.assertNil(harness:find(long[2]))
   harness:click_on(long[1])
   harness:click_on(long[2]) -- Over the toggle.
   equal({ value(), value "b", value "c" }, { 2, long[2], false })
   harness:click_on(long[2])
   harness:click_on "x" -- Only closes the menu.
   equal({ value(), harness.ui.overlay }, { 2 })
end

function suite.test_pad_and_vectors()
   local harness, value = open({ "a", { 0.5, 0.5 }, UNIT }, { "b", { 0.125, 0.375, 0.625 }, UNIT })
   harness:drag(30, 50, 19, 500)
   equal(value(), { 0.25, 1 })
   harness:click_on "0.375"
   harness:enter "0,75"
   harness:drag(100, harness:find("z").y + 7, -10, 0)
   equal(value "b", { 0.125, 0.75, 0 })
end

function suite.test_colour_by_hex_and_by_sliders_that_remember_the_hue_of_black()
   local harness, value = open { "a", "#ff000080" }
   harness:click_on "#ff000080"
   harness:enter "00ff00"
   equal(value(), { 0, 1, 0, 1 })
   harness:click(200, 12)
   local brightness = harness:find("V").y + 7
   harness:drag(100, brightness, 0, 0)
   equal(value(), { 0, 0, 0, 1 })
   harness:drag(100, brightness, 500, 0)
   harness:drag(100, harness:find("A").y + 7, 0, 0)
   equal(color_picker.hex(value()), "#00ff0000")
end

function suite.test_hsv_round_trip()
   equal(color_picker.to_hsv { 0, 0.5, 0.5 }, { 0.5, 1, 0.5 })
   random.seed(4)
   for _ = 1, 2000 do
      local color = random.list(3, function()
         return random.pick { 0, 1, math.random(), math.random() }
      end)
      luaunit.assertAlmostEquals(
         color_picker.from_hsv(table.unpack(color_picker.to_hsv(color))),
         color,
         1e-12
      )
   end
end

function suite.test_similar_names_are_different_controls()
   local harness, value = open({ "a 1", 0.5, UNIT }, { "a", { 0.5, 0.5, 0.5 }, UNIT })
   harness:drag(100, 32, 500, 32)
   equal({ value "a 1", value "a" }, { 1, { 0.5, 0.5, 0.5 } })
end

function suite.test_drag_ends_when_its_parameter_changes_kind_or_vanishes()
   local harness, value = open { "a", 0.5, UNIT }
   harness:press(100, 32)
   ui_models.declare(harness.model, { { "a", false } })
   harness:move(200, 12)
   harness:button(false)
   equal(value(), false)
   harness:press(200, 12)
   ui_models.declare(harness.model, { { "b", false } })
   harness.model:apply()
   harness:button(false)
   equal({ value "b", harness.ui.active }, { false })
end

function suite.test_press_after_a_lost_release_goes_to_what_is_under_it()
   local harness, value = open({ "a", 0.5, UNIT }, { "b", false })
   harness:press(56, 32)
   harness:send(
      { kind = "move", x = 200, y = 60 },
      { kind = "button", name = "left", is_down = true }
   )
   harness:button(false)
   equal({ value(), value "b" }, { 0.25, true })
end

function suite.test_changes_wait_for_apply()
   local model = ui_models.controls { { "a", 0.5, UNIT } }
   local param = model:list()[1]
   model:set(param, 0.5)
   equal({ model:apply() }, { false, false })
   model:set(param, 1.0)
   model:set(param, 2.0) -- Refused, without undoing the one before.
   equal({ param.value, model:value(param), model:is_default(param) }, { 0.5, 1, false })
   param.is_read_by_load = true
   equal({ model:apply() }, { true, true })
   equal(param.value, 1)
end

function suite.test_waiting_value_is_converted_or_dropped_after_a_reload()
   local model = ui_models.controls { { "a", "text" }, { "b", 0.5 } }
   local a, b = table.unpack(model:list())
   model:set(a, "#00ff00")
   model:set(b, 9.0)
   ui_models.declare(model, { { "a", "#ff0000" }, { "b", 0.5, UNIT } })
   model:apply()
   equal({ a.value, b.value }, { { 0, 1, 0 }, 0.5 })
end

return suite
