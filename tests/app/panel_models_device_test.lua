-- What stands behind the stage and the inspector, when memory changes or goes under them.
local Inspector = require "kiln.features.inspector.model"
local Pictures = require "kiln.app.pictures"
local Views = require "kiln.sketch.views"
local kiln = require "kiln"
local luaunit = require "luaunit"

local equal = luaunit.assertEquals
local suite = {}

local function show(views, memory)
   views.keeps_sources = true
   views:show(memory)
   memory.context:finish()
   views:commit()
end

function suite.test_readout_of_a_picture_that_shrinks()
   local views = Views.new(Views.plain_canvas)
   local pictures = Pictures.new(views, error)
   show(views, kiln.buffer("float", { 1, 2, 3, 4.5 }, 2, 2))
   pictures:refresh()
   local pointing = { picture = pictures.list[1], x = 1.5, y = 1.5 }
   pictures:readout(pointing)
   pictures:update(0)
   local readout = pictures:readout(pointing)
   equal({ readout.x, readout.y, readout.labels, readout.values }, { 1, 1, { "value" }, { "4.5" } })
   show(views, kiln.buffer("float", { 1 }, 1, 1))
   pictures:update(1)
   luaunit.assertNil(pictures.probe)
end

function suite.test_readout_labels_channels_in_the_order_of_memory()
   local views = Views.new(Views.plain_canvas)
   local pictures = Pictures.new(views, error)
   local made, image = pcall(kiln.image, "bgra8", 1, 1)
   luaunit.skipIf(not made, "the device has no bgra8 images")
   image:write "\1\2\3\4"
   show(views, image)
   pictures:refresh()
   pictures:readout { picture = pictures.list[1], x = 0, y = 0 }
   pictures:update(0)
   equal(pictures.probe.labels, { "b", "g", "r", "a" })
   equal(pictures.probe.values, { "1", "2", "3", "4" })
end

function suite.test_picture_whose_context_is_released()
   local views, context = Views.new(Views.plain_canvas), kiln.context()
   local pictures = Pictures.new(views, error)
   show(views, context:buffer("float", { 1, 2 }, 2, 1))
   context:release()
   pictures:refresh()
   equal(pictures.list[1].width, 2)
   pictures:readout { picture = pictures.list[1], x = 0, y = 0 }
   equal({ pictures:update(0), pictures:color_mapping() }, { false })
end

local function inspect(memory, tab)
   local sketch = { views = Views.new(Views.plain_canvas) }
   local reloader = { is_loading = function() end }
   local inspector = Inspector.new { open_sketch = { sketch = sketch, reloader = reloader } }
   inspector:set_open(true)
   inspector:record(function()
      memory:read()
   end)
   inspector:change("tab", tab)
   inspector:change("selected", inspector.graph.wires[1].key)
   inspector:update(0)
   return inspector
end

function suite.test_histogram_of_large_ulongs_and_then_of_released_memory()
   local memory = kiln.buffer("ulong", { 1, math.mininteger })
   local inspector = inspect(memory, "Histogram")
   equal({ inspector.detail.histogram.min, inspector.detail.histogram.max }, { 1, 2.0 ^ 63 })
   memory:release()
   inspector:change("tab", "Picture")
   inspector:update(1)
   luaunit.assertStrContains(inspector.detail.problem, "released")
end

function suite.test_a_check_is_outdated_by_a_save_after_its_launch()
   local inspector, saves = inspect(kiln.buffer("int", 1), "Table"), 3
   local function nothing() end
   local reloader = inspector.open_sketch.reloader
   reloader.is_building = nothing
   function reloader.count_saves()
      return saves
   end
   local check = { state = "waiting", watch = nothing, update = nothing }
   inspector.check = check
   inspector:record(function()
      check.state = "running"
   end)
   inspector:update(1)
   luaunit.assertEvalToFalse(check.is_outdated)
   saves = 4
   inspector:update(2)
   luaunit.assertTrue(check.is_outdated)
end

return suite
