-- kiln.load of pictures and meshes, beside a library that only reads them into host memory.
local Sandbox = require "support.sandbox"
local kiln = require "kiln"
local measure = require "bench.measure"

local ROUNDS = 5
local CASES = "png:OpenCV jpg:OpenCV tif:tiff webp:webp exr:OpenCV bmp:OpenCV "
   .. "obj:assimp ply:assimp stl:assimp glb:assimp"

return function()
   local box = Sandbox.new()
   local peer = box:write("peer.py", assert(io.open "tests/bench/media_peer.py"):read "a")
   measure.run(box, { "/usr/bin/python3", peer })
   print "Loading 3840x2160 pictures and 498,002 triangles; best of 5 (target: 1.2 times the library)"
   for extension, library in CASES:gmatch "(%w+):(%w+)" do
      local name, own, alone = "a." .. extension, math.huge, math.huge
      for _ = 1, ROUNDS do
         local start = kiln.now()
         kiln.load(box:path(name))
         kiln.finish()
         own = math.min(own, kiln.now() - start)
         collectgarbage()
         local samples = measure.run(box, { "/usr/bin/python3", peer, name, library })
         alone = math.min(alone, samples.seconds[1])
      end
      measure.row(name, "%.0f ms, %s %.0f ms: %.2f", own * 1e3, library, alone * 1e3, own / alone)
   end
end
