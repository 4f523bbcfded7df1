local Inspector = require "kiln.features.inspector.model"
local Pictures = require "kiln.app.pictures"
local Thumbnails = require "kiln.features.inspector.thumbnails"
local Views = require "kiln.sketch.views"
local kiln = require "kiln"
local luaunit = require "luaunit"
local native = require "kiln.native"
local random = require "support.random"

local equal = luaunit.assertEquals
local suite = {}

local function reds(memory)
   local samples, values = Thumbnails.sample(memory), {}
   for i, pixel in ipairs(samples:read()) do
      values[i] = pixel[1]
   end
   return values, { samples.width, samples.height }
end

local function counting(count)
   return random.list(count, function(i)
      return i
   end)
end

function suite.test_a_large_picture_is_averaged_and_keeps_its_shape()
   local values, size = reds(kiln.buffer("int", counting(256 * 4)):as("int", 256, 4))
   equal(size, { 128, 2 })
   for i, value in ipairs(values) do
      equal(value, (i - 1) // 128 * 512 + (i - 1) % 128 * 2 + (1 + 2 + 257 + 258) / 4)
   end
end

function suite.test_lists_wrap_and_volumes_give_their_middle_slice()
   equal({ reds(kiln.buffer("half", counting(5))) }, { { 1, 2, 3, 4, 5, 5 }, { 3, 2 } })
   local whole = kiln.buffer("int", counting(13))
   equal({ reds(whole:slice(1, 12):as("int", 2, 2, 3)) }, { { 6, 7, 8, 9 }, { 2, 2 } })
   equal(reds(kiln.buffer("int2", { { 7, 8 }, { 9, 10 } })), { 7, 9 })
   equal(Thumbnails.sample(whole:slice(0, 0)), nil)
end

function suite.test_colours_run_from_zero_to_one()
   local buffer, image = kiln.buffer("uchar4", 1, 1), kiln.image("rgba8", 1, 1)
   for _, memory in ipairs { buffer, image } do
      memory:fill { 255, 51, 0, 255 }
      local pixel = Thumbnails.sample(memory):get(0)
      for channel, expected in ipairs { 1, 0.2, 0 } do
         luaunit.assertAlmostEquals(pixel[channel], expected, 1e-6)
      end
   end
end

local function open()
   local sketch = { views = Views.new(Views.plain_canvas) }
   local open_sketch = { sketch = sketch, reloader = { is_loading = function() end } }
   open_sketch.pictures = Pictures.new(sketch.views, error)
   local inspector = Inspector.new { open_sketch = open_sketch }
   inspector:set_open(true)
   local memory = kiln.buffer("float4", 4, 4)
   local function run(red)
      inspector:record(function()
         memory:fill { red, 0, 0, 1 }
         memory:fill { 0, 1, 0, 1 }
      end)
   end
   return inspector, run
end

local function first_pixel(views)
   return { views.list[1].front.canvas:read():byte(1, 3) }
end

function suite.test_only_requested_wires_get_thumbnails_and_not_in_every_frame()
   local inspector, run = open()
   local thumbnails, key = inspector.thumbnails, "fill#1>target"
   run(1)
   inspector:update(0)
   equal(thumbnails.by_key, {})
   equal(thumbnails:request(key), nil)
   inspector:update(0)
   equal({ thumbnails:request(key).width, thumbnails.by_key["fill#2>target"] }, { 4 })
   run(0.2)
   inspector:update(0.01)
   equal(first_pixel(thumbnails.by_key[key].views), { 255, 0, 0 })
   inspector:update(2)
   equal(first_pixel(thumbnails.by_key[key].views), { 51, 0, 0 })
   thumbnails:begin_pass()
   inspector:update(4)
   equal(thumbnails.by_key, {})
end

function suite.test_the_main_view_follows_the_selection_and_closing_frees_everything()
   local function held_bytes()
      collectgarbage()
      collectgarbage()
      return native.memory.total_bytes()
   end
   local inspector, run = open()
   local pictures, held = inspector.open_sketch.pictures, {}
   for round = 1, 2 do
      inspector:set_open(true)
      run(1)
      inspector.thumbnails:request "fill#1>target"
      inspector:change("fills_stage", true)
      for key, color in pairs { ["fill#1>target"] = { 255, 0, 0 }, ["fill#2>target"] = { 0, 255, 0 } } do
         inspector:change("selected", key)
         inspector:update(round)
         equal(first_pixel(pictures.views), color)
      end
      inspector:set_open(false)
      luaunit.assertIs(pictures.views, inspector.open_sketch.sketch.views)
      held[round] = held_bytes()
   end
   equal(
      { held[2], inspector.thumbnails.by_key, inspector.main_view.views.list },
      { held[1], {}, {} }
   )
end

return suite
