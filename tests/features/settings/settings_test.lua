-- The controls and panels that the window remembers for a sketch.
local Controls = require "kiln.features.controls.model"
local Settings = require "kiln.features.settings.model"
local SketchRunner = require "support.sketch_runner"
local files = require "kiln.util.files"
local luaunit = require "luaunit"
local ui_models = require "support.ui_models"

local suite = {}

local SCRIPT = [[
local kiln = require "kiln"
local gain = kiln.param("gain", 0.2, { min = 0, max = 1 })
kiln.param("lit", true)
kiln.param("tint", "#ff0000")
]]
local DEFAULTS = { gain = 0.2, lit = true, tint = { 1, 0, 0 } }
local FIXTURE = assert(files.read("tests/fixtures/version1.settings.json", 1 << 20))

-- Opens a sketch that has that text stored for it.
local function open(stored, options)
   local runner = SketchRunner.new("s.lua", { ["s.lua"] = SCRIPT }, options)
   local session = ui_models.session()
   session.open_sketch = { sketch = runner.sketch }
   session.features.models.controls = Controls.new(runner.sketch.params, session)
   local path = Settings.open(session).path
   assert(files.make_folders(path:match "(.*)/") and files.replace(path, stored))
   return runner, Settings.open(session), path
end

function suite.test_version_1()
   local runner, settings = open(FIXTURE)
   local wanted = { gain = 0.7000000000000001, lit = false, tint = { 0, 0.5, 1 } }
   luaunit.assertEquals(runner:load():controls(), wanted)
   local layout = settings.session.layout
   luaunit.assertEquals(
      { layout.open.log, layout.sizes.log, layout.sizes.controls },
      { true, 90.5, 300 }
   )

   settings.session:model("controls"):set(runner:param "gain", 0.1 + 0.2)
   settings.session:model("controls"):set(runner:param "lit", true)
   settings:poll()
   settings:save()
   wanted.gain, wanted.lit = 0.1 + 0.2, true
   luaunit.assertEquals(open(files.read(settings.path, 1 << 20)):load():controls(), wanted)
end

function suite.test_opening_a_sketch_makes_it_the_most_recent_and_stores_no_defaults()
   local _, settings, path = open ""
   luaunit.assertEquals(Settings.recent_sketches(1), { settings.sketch_path })
   luaunit.assertNotStrContains(files.read(path, 1 << 20), "panels")
   luaunit.assertEquals(files.read(select(3, open(FIXTURE)), 1 << 20), FIXTURE)
end

function suite.test_a_path_that_is_not_utf8_does_not_spoil_the_file()
   local _, settings = open(FIXTURE)
   settings.sketch_path = "/caf\xE9.lua"
   luaunit.assertEquals(open(settings:format()):load():controls().lit, false)
end

function suite.test_the_command_line_and_edits_win()
   luaunit.assertEquals(open(FIXTURE, { settings = { gain = "1" } }):load():controls().gain, 1)
   luaunit.assertEquals(open(FIXTURE):load((SCRIPT:gsub("0%.2", "0.3"))):controls().gain, 0.3)
   luaunit.assertEquals(
      open(FIXTURE):load((SCRIPT:gsub("max = 1", "max = 0.5"))):controls().gain,
      0.2
   )
   local runner = open(FIXTURE, { preset = "a" })
   runner.box:write("s.lua.presets.json", '{ "version": 1, "presets": { "a": { "values": {} } } }')
   luaunit.assertEquals(runner:load():controls(), DEFAULTS)
end

function suite.test_a_value_that_stops_the_script_has_its_control()
   local runner = open(FIXTURE)
   luaunit.assertStrContains(runner:try_load(SCRIPT .. "assert(gain.value < 0.5)"), "assertion")
   runner.sketch.params.list[1].value = 0.4
   luaunit.assertEquals(runner:load():controls().gain, 0.4)
end

function suite.test_damage_is_ignored_and_a_newer_file_is_left_alone()
   local odd = '{"version":1,"controls":{"gain":{"value":3},"lit":7},"panels":{"log":{"size":"x"}}}'
   for _, stored in ipairs { "", FIXTURE:sub(1, 300), ("["):rep(1 << 19), "7", odd } do
      luaunit.assertEquals(open(stored):load():controls(), DEFAULTS)
   end
   local newer = FIXTURE:gsub('"version":1', '"version":2')
   local runner, settings, path = open(newer)
   luaunit.assertEquals(runner:load():controls(), DEFAULTS)
   settings.session.layout.open.log = true
   settings:poll()
   settings:save()
   luaunit.assertEquals(files.read(path, 1 << 20), newer)
end

return suite
