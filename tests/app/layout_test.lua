-- The whole window, without a display.
local UiHarness = require "support.ui_harness"
local excerpt = require "kiln.util.excerpt"
local help = require "kiln.ui.help"
local luaunit = require "luaunit"
local param_kinds = require "kiln.sketch.param_kinds"
local random = require "support.random"
local ui_models = require "support.ui_models"
local window_layout = require "kiln.app.layout"

local equal = luaunit.assertEquals
local suite = {}

local function open(declarations)
   local scene, calls = ui_models.scene(declarations)
   return UiHarness.new(function(ui)
      window_layout.draw(ui, scene)
   end, 1000, 900),
      scene,
      calls
end

local function overlap(a, b)
   return a[1] < b[1] + b[3] and b[1] < a[1] + a[3] and a[2] < b[2] + b[4] and b[2] < a[2] + a[4]
end

function suite.test_panels_tile_any_window_from_800x600_to_4k()
   random.seed(1)
   for _ = 1, 1000 do
      local width, height =
         random.pick { 800, 3840, math.random(800, 3840) },
         random.pick { 600, 2160, math.random(600, 2160) }
      local session, covered = ui_models.session(), 0
      local layout = session.layout
      for _, name in ipairs { "controls", "inspector", "log", "editor" } do
         layout.open[name], layout.sizes[name] = random.chance(0.7), math.random(-500, 4000)
      end
      local areas = window_layout.arrange(session, width, height)
      for _, area in pairs(areas) do
         local x, y, w, h = table.unpack(area)
         luaunit.assertTrue(
            x >= 0 and y >= 36 and w >= 64 and h >= 64 and x + w <= width and y + h <= height - 24
         )
         covered = covered + w * h
         for _, other in pairs(areas) do
            luaunit.assertTrue(other == area or not overlap(area, other))
         end
      end
      equal(covered, width * (height - 60))
   end
end

function suite.test_a_narrow_window_puts_the_controls_under_the_picture_beside_the_editor()
   local harness, scene = open()
   local function sizes(width)
      local areas = window_layout.arrange(scene, width, 600)
      return { areas.editor[3], areas.stage[3], areas.stage[4], areas.controls[3] }
   end
   scene.layout.open = { editor = true, controls = true }
   equal(sizes(1280), { 568, 448, 540, 264 })
   equal(sizes(800), { 448, 352, 270, 352 })
   scene.layout.open.inspector = true
   equal(sizes(800), { 448, 352, 160, 352 })
   scene.layout.open.editor, harness.width, harness.height = false, 800, 600
   harness:send()
   for _, text in ipairs { "sketch.lua", "Timeline", "Editor", "Debugger", "Inspector", "Log", "?" } do
      luaunit.assertNotNil(harness:find(text), text)
   end
end

function suite.test_help_lists_every_key_once_under_a_heading()
   local commands, listed, count = ui_models.session().features.commands, {}, 0
   for _, group in ipairs(commands:help_groups()) do
      for _, entry in ipairs(group) do
         listed[group.title .. ": " .. entry[1]], count = entry[2], count + 1
      end
   end
   equal(listed["Time: F10"], "Step one frame")
   equal(listed["Panels: F3"], "Show or hide the inspector")
   equal(listed["Debugger: F9"], "Step over")
   equal(listed["Picture: Right drag"], "Pan the scene")
   for _, command in ipairs(commands.list) do
      count = count - (command.keys[1] and 1 or 0)
   end
   for _, feature in ipairs(require "kiln.features.list") do
      count = count - #(require(feature).gestures or {})
   end
   equal(count, 0)
end

function suite.test_dividers_resize_their_panels()
   local harness, scene = open()
   harness:drag(736, 200, 600, 200)
   harness:drag(300, 536, 300, 500)
   harness:drag(300, 656, 300, 576)
   equal(scene.layout.sizes, {
      controls = 400,
      log = 156,
      inspector = 300,
      timeline = 150,
      debugger = 210,
      line_profile = 240,
   })
end

function suite.test_toolbar_and_inspector_buttons()
   local harness, scene, calls = open()
   harness:click(48, 18)
   harness:click_on "Controls"
   harness:click_on "1×"
   harness:click_on "0.25×"
   harness:click_on "Histogram"
   harness:click_on "Save as .npy"
   harness:click_on "a"
   equal(calls, { { "run", "pause" }, { "run", "controls" } })
   local inspector = scene.features.models.inspector
   equal(
      { scene.playback.speed, inspector.tab, inspector.saves, inspector.selected },
      { 0.25, "Histogram", 1, "a0" }
   )
end

function suite.test_overlay_blocks_what_is_under_it()
   local harness, scene, calls = open()
   harness.ui.overlay = help.overlay(scene.features.commands:help_groups())
   harness:wheel(100, 300, 3)
   luaunit.assertNotNil(harness:find "Space, Ctrl+P")
   harness:send { kind = "key", name = "escape", is_down = false } -- The sketch may have seen it go down.
   equal({ #harness.unused_keys, harness.ui.overlay ~= nil }, { 1, true })
   harness:click(48, 18)
   equal({ calls, scene.open_sketch.pictures.list[1].zoom, harness.ui.overlay }, { {} })
end

function suite.test_presets_apply_save_and_take_two_clicks_to_delete()
   local harness, scene, calls = open { { "p", 1 } }
   scene.features.models.presets.names = { "name", "name delete" }
   harness:send()
   harness:click_on "name"
   local row = harness:find("name").y + 7
   harness:click(976, row)
   equal(#calls, 1)
   harness:click(976, row)
   harness:click(800, row + 54)
   harness:type "dusk"
   harness:click(100, 300)
   harness:click_on "dusk"
   harness:keys "enter"
   equal(calls, { { "apply", "name" }, { "remove", "name" }, { "save", "dusk" } })
   luaunit.assertNil(harness:find "dusk")
end

function suite.test_typed_range_goes_to_the_picture_that_it_was_typed_for()
   local harness, scene, calls = open()
   harness:click_on "7.5"
   harness:type "3"
   harness:click_on "right"
   harness:click_on "g"
   equal(
      calls,
      { { "restyle left", { range = { -2.5, 3 } } }, { "restyle right", { channel = "g" } } }
   )
   equal(scene.open_sketch.pictures:chosen().name, "right")
end

function suite.test_report_wraps_messages_and_keeps_the_caret_under_its_character()
   local harness, scene = open()
   local source = ("é"):rep(130) .. "@ rest"
   scene.report = "a.cl:1:261: error: "
      .. ("word "):rep(40)
      .. "\n"
      .. excerpt.format(1, source, 261)
   harness:send()
   local words, columns = 0, {}
   for _, drawn in ipairs(harness.painter.texts) do
      local count, before, mark =
         select(2, drawn.text:gsub("word", "")), drawn.text:match "^(.*)([@^])"
      luaunit.assertTrue(count == 0 or drawn.x + drawn.w < 736)
      words, columns[mark or ""] = words + count, before and utf8.len(before)
   end
   equal({ words, columns["^"] }, { 40, columns["@"] })
   luaunit.assertTrue(columns["^"] < 90)
end

function suite.test_report_that_only_looks_like_an_excerpt()
   local harness, scene = open()
   for _, first in ipairs { "x", "1234567é", "    1 | \x80\x80" } do
      scene.report = first .. "\n      | " .. (" "):rep(200) .. "^"
      harness:send()
      luaunit.assertNotNil(harness:find(first))
   end
end

local DECLARATIONS = {
   { 0.5 },
   { -1.7e308 },
   { 1e-320 },
   { math.mininteger, { integer = true } },
   { 1, { min = 1e-300, max = 1e300, log = true } },
   { { 0, 1e308 } },
   { { 1, 2, 3, 4, 5 }, { integer = true } },
   { "#10203040" },
   { { -1e308, 9, 1e308 }, { color = true } },
   { true },
   { false, { button = true } },
   { "\xFF\0é" },
   { 1, { choices = { 1, "\xC3", 2.5 } } },
   { 1, { choices = random.list(60, math.abs) } },
}
local KEYS = {
   "enter",
   "tab",
   "escape",
   "backspace",
   "delete",
   "left",
   "right",
   "home",
   "end",
   "a",
   "v",
   "shift",
   "ctrl",
}
local TYPED = { "1", "-", "1e999", "0x7fffffffffffffff", "nan", "é", "#", "%", ",", " ", "ff00ff" }
local ODD_NUMBERS = { 0, -1, 0 / 0, math.huge, 1e300, 1e-9 }

local function odd_text()
   return table.concat(random.list(math.random(0, 6), function()
      return random.pick {
         random.bytes(9),
         ("\xFE"):rep(150),
         "\n",
         "\n    1 | é",
         "\n      | " .. (" "):rep(100) .. "^\n",
      }
   end))
end

local function change_scene(harness, scene)
   local function size(usual)
      return random.pick { 1, math.random(300), usual, usual + math.random() * 1000, usual * 2 }
   end
   harness.width, harness.height = size(800), size(600)
   harness.painter.scale, harness.painter.copied = random.pick { 1, 1.5, 2 }, odd_text()
   local declarations = {}
   for _, name in ipairs { "a", "a 1", "a1", "a reset", "é%s" } do
      declarations[#declarations + 1] = random.chance(0.8)
            and { name, table.unpack(random.pick(DECLARATIONS)) }
         or nil
   end
   ui_models.declare(scene.features.models.controls, declarations)
   scene.open_sketch.pictures.selected, scene.open_sketch.pictures.list =
      nil, random.list(math.random(4), function()
         return ui_models.picture(odd_text(), random.pick { 1, 640, 100000 }, random.pick { 1, 480 })
      end)
   scene.features.models.inspector = ui_models.inspector(
      random.pick { 0, 1, 1 << 40 },
      random.pick { "Picture", "Histogram", "Table" }
   )
   scene.features.models.inspector.detail.problem = random.chance(0.1) and odd_text() or nil
   scene.open_sketch.sketch.path, scene.notification = odd_text(), { text = odd_text() }
   scene.report = random.chance(0.4) and odd_text() or nil
   scene.features.models.presets.names, scene.features.models.presets.problem =
      { odd_text(), "name" }, random.chance(0.2) and odd_text() or nil
   scene.figures.frame_rate, scene.figures.kernel_seconds =
      random.pick(ODD_NUMBERS), random.pick(ODD_NUMBERS)
   scene.open_sketch.sketch.handled_inputs =
      { left = random.chance(0.3), scroll = random.chance(0.3) }
   scene.log:add_output(odd_text(), math.random(0, 1))
   scene.log:add_report(odd_text())
   harness.ui:state("section Parameters").is_folded = false
   harness.ui.overlay = random.chance(0.05) and help.overlay(scene.features.commands:help_groups())
      or harness.ui.overlay
end

-- Aimed at the controls or at something that was drawn, or few would hit anything.
local function random_events(harness, scene)
   local left, top, width =
      table.unpack(window_layout.arrange(scene, harness.width, harness.height).controls)
   local controls = { { x = left + 12, y = top + 30, w = width - 24, h = 200 } }
   local target, roll =
      random.pick(random.pick { harness.painter.texts, harness.painter.rects, controls }),
      math.random(10)
   local x, y = target.x + math.random() * target.w, target.y + math.random() * (target.h or 14)
   local move = {
      kind = "move",
      x = math.max(-9999, math.min(9999, x)),
      y = math.max(-9999, math.min(9999, y)),
   }
   local function button(name, is_down)
      return {
         kind = "button",
         name = name,
         is_down = is_down,
         shift = random.chance(0.2),
         ctrl = random.chance(0.1),
      }
   end
   local function key(name, is_down)
      return { kind = "key", name = name, is_down = is_down, ctrl = random.chance(0.2) }
   end
   if harness.ui.focus and roll <= 7 then
      return { kind = "text", text = random.pick(TYPED) }, key(random.pick(KEYS), true)
   elseif roll <= 3 then
      return move, button("left", true), button("left", false)
   elseif roll <= 6 then
      return move, button(random.pick { "left", "left", "right", "middle" }, random.chance(0.6))
   elseif roll <= 8 then
      return move,
         { kind = "scroll", x = math.random(-1, 1), y = random.pick { 1, -1, 0.1, 1e4, -1e4 } }
   end
   return random.pick { move, { kind = "leave" }, key(random.pick(KEYS), random.chance(0.5)) }
end

function suite.test_monkey_raises_nothing_and_leaves_acceptable_values()
   random.seed(7)
   local harness, scene, calls = open()
   local changes = 0
   for round = 1, 400 do
      if round > 80 and changes > 20 and #calls > 10 then -- Any new button changes its luck.
         break
      end
      change_scene(harness, scene)
      for _ = 1, 25 do
         harness:send(random_events(harness, scene))
         changes = changes
            + (random.chance(0.5) and scene.features.models.controls:apply() and 1 or 0)
      end
      for _, param in ipairs(scene.features.models.controls:list()) do
         equal(param_kinds.accept(param, param.value), param.value)
      end
   end
   luaunit.assertTrue(
      changes > 20 and #calls > 10,
      ("the monkey made only %d changes and %d calls"):format(changes, #calls)
   )
end

function suite.test_a_notification_wider_than_the_stage_shows_its_end()
   local harness, scene = open()
   scene.notification = { text = ("w"):rep(100) .. " max 0.02" }
   harness:send()
   luaunit.assertNotNil(harness:find "max 0.02")
   luaunit.assertNotNil(harness:find(("w"):rep(100)))
end

return suite
