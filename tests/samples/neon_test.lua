local Sandbox = require "support.sandbox"
local kiln = require "kiln"
local luaunit = require "luaunit"
local samples = require "kiln.features.gallery.samples"
local SketchRunner = require "support.sketch_runner"

local suite = {}

-- From inside Kiln, as the gallery runs it, where its video is not a file.
function suite.test_it_lights_the_edges_of_its_video_at_that_size()
   local runner = SketchRunner.new("unused.cl", {})
   runner.sketch.path = samples.find("neon").path
   local out = runner:load():step():kept "out"
   luaunit.assertEquals(out.shape, { 480, 270 })
   local box = Sandbox.new()
   box:run {
      "ffmpeg",
      "-i",
      Sandbox.ROOT .. "/samples/showpieces/balls.mp4",
      "-frames:v",
      "1",
      "first.png",
   }
   local video, lit, edges = kiln.load(box:path "first.png"):read(), out:read(), 0
   for i = 2, #video - 1 do
      local light = lit[i][1] + lit[i][2] + lit[i][3]
      if i % 480 > 1 and math.abs(video[i + 1][1] - video[i - 1][1]) > 60 then
         edges = edges + 1
         luaunit.assertTrue(light > 0.3)
      elseif i < 480 * 20 then -- The sky.
         luaunit.assertTrue(light < 0.05)
      end
   end
   luaunit.assertTrue(edges > 20, edges)
end

return suite
