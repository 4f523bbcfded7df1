-- Scrolling, folding, the log, the viewport, and the inspector's views.
local Log = require "kiln.app.log"
local UiHarness = require "support.ui_harness"
local data_views = require "kiln.features.inspector.data_views"
local luaunit = require "luaunit"
local panels = require "kiln.ui.panels"
local random = require "support.random"
local ui_models = require "support.ui_models"
local viewport = require "kiln.ui.viewport"

local equal, near = luaunit.assertEquals, luaunit.assertAlmostEquals
local suite = {}

function suite.test_scrolling_by_wheel_and_bar_stays_within_the_content()
   local top, total = nil, 1000
   local harness = UiHarness.new(function(ui)
      panels.scroll(ui, "list", 0, 0, 100, 200, function(_, y)
         top = y
         return total
      end)
   end)
   harness:wheel(500, 50, -1)
   harness:wheel(50, 50, 1)
   equal(top, 0)
   harness:wheel(50, 50, -1)
   equal(top, -panels.WHEEL_STEP)
   harness:drag(95, 20, 95, 60) -- The thumb travels 160 for 800.
   near(top, -panels.WHEEL_STEP - 200, 1)
   harness:wheel(50, 50, -100)
   equal(top, -800)
   total = 50
   harness:send()
   equal(top, 0)
end

function suite.test_section_folds()
   local bottom
   local harness = UiHarness.new(function(ui)
      bottom = panels.section(ui, "Title", 0, 0, 200, function(_, y)
         return y + 100
      end)
   end)
   equal(bottom, 137)
   harness:click_on "Title"
   equal(bottom, 31)
   harness:click_on "Title"
   equal(bottom, 137)
end

function suite.test_long_label_is_cut_and_becomes_a_tip()
   local harness = UiHarness.new(function(ui)
      ui:label("body", "éééééééé", 0, 0, 35, 20, 0xFF)
   end)
   equal(harness:texts(), { "éééé…" })
   harness:move(5, 5)
   equal(harness:texts(), { "éééé…", "éééééééé" })
end

function suite.test_wrapping_loses_nothing_whatever_the_bytes()
   local ui = UiHarness.new(function() end).ui
   equal(
      panels.wrap(ui, "code", "one two three éééééééé", 49),
      { "one two ", "three ", "ééééééé", "é" }
   )
   equal(panels.wrap(ui, "code", "\xFF\xFF\xFF", 14), { "\xFF\xFF", "\xFF" })
   random.seed(1)
   for _ = 1, 300 do
      local text = random.bytes(math.random(0, 40))
      equal(table.concat(panels.wrap(ui, "code", text, math.random(-10, 100))), text)
   end
end

local function lines_of(log)
   return random.list(log:length(), function(i)
      return log:line(i).text
   end)
end

function suite.test_log_joins_lines_however_they_are_split()
   local output = "one\n\ntwo é\tx\n" .. ("é"):rep(150) .. "x" .. ("é"):rep(150) .. "\nlast"
   random.seed(2)
   for _ = 1, 100 do
      local log, from = Log.new(), 1
      while from <= #output do
         local length = math.random(0, 9)
         log:add_output(output:sub(from, from + length - 1))
         from = from + length
      end
      equal(
         lines_of(log),
         { "one", "", "two é    x", ("é"):rep(150) .. "x" .. ("é"):rep(49) .. "…", "last" }
      )
   end
end

function suite.test_log_tells_of_dropped_output()
   local log = Log.new()
   log:add_output "open"
   log:add_output("torn\nwhole\n", 12)
   equal(
      lines_of(log),
      { "open", "… 12 bytes omitted; the terminal has the full output", "whole" }
   )
end

function suite.test_log_is_bounded_follows_its_end_and_clears()
   local log = Log.new()
   local harness = UiHarness.new(function(ui)
      log:draw(ui, 0, 0, 400, 200)
   end)
   log:add_output(table.concat(random.list(5000, tostring), "\n") .. "\n")
   harness:send()
   equal({ log:length(), log:line(1).text }, { Log.MAX_LINES, "3001" })
   luaunit.assertTrue(harness:find "5000" and #harness:texts() < 20)
   harness:wheel(100, 100, 10)
   log:add_note "newest"
   harness:send()
   luaunit.assertNil(harness:find "newest")
   harness:click_on "Clear"
   equal(log:length(), 0)
end

local function open_viewport(handled_inputs)
   local picture, harness = ui_models.picture("", 100, 50), UiHarness.new(function() end)
   function harness.draw(ui)
      harness.pointing = viewport.draw(ui, picture, { 0, 0, 400, 400 }, handled_inputs or {})
   end
   harness:send()
   return harness, picture
end

function suite.test_picture_fits_and_zooms_about_the_pointer()
   local harness, picture = open_viewport()
   equal(harness.painter.pictures, { { x = 0, y = 100, w = 400, h = 200, is_smooth = false } })
   for _, turns in ipairs { 1, 5, -2, 1000 } do
      harness:wheel(120, 180, turns)
      near({ harness.pointing.x, harness.pointing.y }, { 30, 20 }, 1e-9)
   end
   equal(picture.zoom, 256)
   harness:wheel(120, 180, -1000)
   luaunit.assertNil(picture.zoom)
end

function suite.test_only_a_fine_fitted_picture_is_smoothed_at_large_and_whole_zooms()
   local function is_smooth(height, fitted, zoom)
      local picture = ui_models.picture("", 512, height)
      picture.zoom, picture.center_x, picture.center_y = zoom, 0, 0
      local harness = UiHarness.new(function(ui)
         viewport.draw(ui, picture, { 0, 0, 512 * fitted, height * fitted }, {})
      end)
      harness:send()
      return harness.painter.pictures[1].is_smooth
   end
   for fitted, expected in pairs { [0.5] = true, [1] = false, [2] = true, [3.5] = true } do
      equal(is_smooth(256, fitted), expected, fitted)
   end
   for zoom, expected in pairs { [1] = false, [1.5] = true, [2] = false, [3.5] = false } do
      equal(is_smooth(255, zoom), expected, zoom)
      equal(is_smooth(256, 1, zoom), expected, zoom)
   end
end

function suite.test_panning_carries_the_pixel_and_cannot_lose_the_picture()
   local harness, picture = open_viewport()
   harness:wheel(200, 200, 4)
   harness:drag(200, 200, 230, 190)
   near({ harness.pointing.x, harness.pointing.y }, { 50, 25 }, 1e-9)
   harness:drag(200, 200, 9000, -9000)
   equal({ picture.center_x, picture.center_y }, { 0, 50 })
end

function suite.test_sketch_gets_the_input_that_it_reads_unless_ctrl_is_down()
   local harness, picture = open_viewport { left = true, scroll = true }
   harness:wheel(200, 200, 1)
   harness:press(200, 200)
   equal({ harness.pointing.is_held, picture.zoom }, { true })
   harness:button(false)
   harness:send { kind = "key", name = "ctrl", is_down = true }
   harness:wheel(200, 200, 1)
   harness:press(200, 200, { ctrl = true })
   equal({ harness.pointing.is_held, picture.zoom }, { false, 5 })
end

function suite.test_grid_makes_pictures_largest()
   equal({ viewport.grid(2, 1, 800, 400) }, { 2, 1 })
   equal({ viewport.grid(2, 4, 800, 400) }, { 1, 2 })
   equal({ viewport.grid(4, 1, 500, 500) }, { 2, 2 })
end

local function open_table(count)
   local model = ui_models.inspector(count, "Table")
   return UiHarness.new(function(ui)
      data_views.table(ui, model, model.detail, { 0, 0, 400, 206 })
   end),
      model
end

function suite.test_table_of_100_million_rows()
   local harness, model = open_table(100000000)
   equal(model.row_count, 10)
   harness:drag(395, 30, 395, 900)
   luaunit.assertNotNil(harness:find "x99999999")
   for typed, first in pairs { ["-5"] = 0, ["1e999"] = 99999990, ["9223372036854775807"] = 99999990 } do
      harness:click_on "go to"
      harness:enter(typed)
      equal(model.first_row, first)
   end
   harness:click_on "go to"
   harness:enter "76543210"
   harness:wheel(200, 100, -1)
   equal(model.first_row, 76543213)
   for _ = 1, 10 do
      harness:wheel(200, 100, -0.1)
   end
   equal(model.first_row, 76543216)
end

function suite.test_empty_table()
   local harness, model = open_table(0)
   harness:wheel(200, 100, -5)
   equal({ model.first_row, harness:texts() }, { 0, { "go to", "x", "y" } })
end

function suite.test_histogram_shows_an_outlier_and_its_bin()
   local harness = UiHarness.new(function(ui)
      data_views.histogram(
         ui,
         { counts = { 1000000, 0, 0, 1 }, min = -1.6e308, max = 1.6e308 },
         { 0, 0, 420, 134 }
      )
   end)
   local bars = harness.painter.rects
   equal({ bars[1].h, bars[2].h, bars[4].h }, { 100, 0, 2 })
   harness:move(350, 50)
   equal(harness.ui.tip, "1 from 8e+307 to 1.6e+308")
end

function suite.test_log_wraps_reports_and_notes_so_that_the_remedy_shows()
   for _, add in ipairs { Log.add_report, Log.add_note } do
      local log = Log.new()
      add(log, ("word "):rep(30) .. "remedy")
      equal({ log:length(), log:line(2).text }, { 2, "  " .. ("word "):rep(10) .. "remedy" })
   end
end

return suite
