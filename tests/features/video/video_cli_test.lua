-- kiln.video under kiln run, where every frame must be exactly the right one.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local ffmpeg = require "kiln.util.ffmpeg"
local is_video = require "kiln.formats.is_video"
local luaunit = require "luaunit"
local videos = require "support.videos"

local suite = {}

local function run(box, code, words)
   box:write("s.lua", videos.PRELUDE .. code)
   return box:kiln { "run", "s.lua", table.unpack(words or {}) }
end

local function output_of(...)
   local result = run(...)
   luaunit.assertEquals({ result.status, result.stderr }, { 0, "" })
   return result.stdout
end

-- The frames that a video shows at those times, as the window's clock would ask for them.
local function frames_at(box, arguments, times)
   local code = [[
      local clip = kiln.video(%s)
      kiln.frame(function() io.write(number(clip), " ") end)
      local sketch = require("kiln.sketch.current").sketch()
      for _, time in ipairs { %s } do
         assert(not sketch:step { time = time, dt = 0, width = 1, height = 1 })
      end
      sketch.frame_function = nil]]
   local numbers = {}
   for word in output_of(box, code:format(arguments, table.concat(times, ", "))):gmatch "%d+" do
      numbers[#numbers + 1] = tonumber(word)
   end
   return numbers
end

local H264 = " -pix_fmt yuv420p -c:v libx264 -g 12 -x264-params bframes=3:b-adapt=0:scenecut=0"

function suite.test_seeks_are_exact_in_each_container()
   local box = Sandbox.new()
   math.randomseed(22)
   for name, options in pairs {
      ["b.mp4"] = H264,
      ["open.mkv"] = H264 .. ":open-gop=1",
      ["b.ts"] = H264,
      ["untimed.avi"] = H264,
      ["f%03d.png"] = " -start_number 7",
   } do
      videos.make(box, name, 150, 30, options)
      local times, wanted = {}, {}
      for _, start in ipairs { math.random(5, 40), math.random(90, 130), math.random(50, 80), 148 } do
         for frame = start, start + 3 do
            times[#times + 1], wanted[#wanted + 1] = frame .. "/30", frame % 150
         end
      end
      luaunit.assertEquals(frames_at(box, ("%q"):format(name), times), wanted, name)
   end
end

function suite.test_a_variable_rate_and_the_end()
   local box = Sandbox.new()
   -- Frame n starts at n * n / 100 seconds.
   videos.make(box, "v.mkv", 20, 100, ",setpts=N*N " .. ffmpeg.passthrough "" .. H264)
   local times, wanted = {}, {}
   for i = 0, 80 do
      times[i + 1], wanted[i + 1] = i .. "/20", math.min(math.floor(math.sqrt(5 * i)), 19)
   end
   luaunit.assertEquals(frames_at(box, '"v.mkv", { loop = false }', times), wanted)
end

function suite.test_an_edit_list_hides_its_first_frames()
   local box = Sandbox.new()
   videos.make(box, "whole.mp4", 40, 10, H264)
   videos.ffmpeg(box, "-ss 0.5 -i whole.mp4 -c copy", "cut.mp4")
   luaunit.assertEquals(frames_at(box, '"cut.mp4"', { 0, 0.1, 3.4, 3.5 }), { 5, 6, 39, 5 })
end

function suite.test_a_gif_and_the_rate_of_a_sequence()
   local box = Sandbox.new()
   videos.make(box, "a.gif", 5, 10, "")
   videos.make(box, "100%% %d.jpg", 5, 10, " -start_number 0")
   for _, arguments in ipairs { '"a.gif"', '"100%% %d.jpg", { fps = 10 }' } do
      luaunit.assertEquals(frames_at(box, arguments, { 0, 0.15, 0.4, 0.5, 1.2 }), { 0, 1, 4, 0, 2 })
   end
end

local SHOW = [[
   local clip = kiln.video(arg[1] or "a.mp4")
   kiln.frame(function() kiln.show(clip) end)]]
local INFO = [[
   local info = kiln.media_info(kiln.video "%s")
   io.write(("%%d %%.3f %%.3f"):format(info.frames, info.fps, info.duration))]]

function suite.test_a_movie_takes_the_rate_and_length_of_the_video()
   local box = Sandbox.new()
   videos.make(box, "a.mp4", 10, "30000/1001", H264)
   output_of(box, SHOW, { "--out", "out.mp4" })
   luaunit.assertEquals(output_of(box, INFO:format "out.mp4"), "10 29.970 0.334")
   local times = {}
   for i = 0, 9 do
      times[i + 1] = i .. " * 1001 / 30000"
   end
   luaunit.assertEquals(frames_at(box, '"out.mp4"', times), { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 })
   output_of(box, SHOW, { "--fps", "15", "--skip", "1", "--frames", "3", "--out", "f%d.png" })
   luaunit.assertEquals(frames_at(box, '"f%d.png", { fps = 1 }', { 0, 1, 2, 3 }), { 2, 4, 6, 2 })
end

function suite.test_colour_matrices_and_ranges()
   local box = Sandbox.new()
   -- Y, Cb and Cr are 120, 90 and 170. The expected colours come from the standards' formulas.
   for _, case in ipairs {
      { "16x16 -colorspace bt709", 0.2126, 0.0722 },
      { "16x16 -colorspace bt709 -color_range pc", 0.2126, 0.0722, is_full = true },
      { "16x16 -colorspace bt2020nc", 0.2627, 0.0593 },
      { "16x720 -colorspace smpte170m", 0.299, 0.114 },
      { "16x16", 0.299, 0.114 },
      { "16x720", 0.2126, 0.0722 },
   } do
      local pixels, kr, kb = 16 * tonumber(case[1]:match "x(%d+)"), case[2], case[3]
      box:write("yuv", ("\120"):rep(pixels) .. ("\90"):rep(pixels // 4) .. ("\170"):rep(pixels // 4))
      videos.ffmpeg(box, "-f rawvideo -s " .. case[1] .. " -i yuv -c:v ffv1", "c.mkv")
      local y, scale =
         case.is_full and 120 or (120 - 16) * 255 / 219, case.is_full and 1 or 255 / 224
      local r, b = y + 2 * (1 - kr) * 42 * scale, y - 2 * (1 - kb) * 38 * scale
      local wanted = { r, (y - kr * r - kb * b) / (1 - kr - kb), b, 255 }
      local got = output_of(box, 'print(table.unpack(kiln.video("c.mkv"):get(8, 8)))'):gmatch "%d+"
      for _, value in ipairs(wanted) do
         luaunit.assertAlmostEquals(tonumber(got()), value, 1, case[1])
      end
   end
end

function suite.test_rotation()
   local box = Sandbox.new()
   videos.make(box, "a.mp4", 2, 1, ",transpose=cclock -pix_fmt yuv420p")
   -- The track's matrix, as a phone that is held upright writes it.
   local identity = string.pack(">" .. ("i4"):rep(5), 1 << 16, 0, 0, 0, 1 << 16)
   local content = box:read "a.mp4"
   local at = content:find(identity, content:find "tkhd", true)
   local turned = string.pack(">" .. ("i4"):rep(5), 0, 1 << 16, 0, -(1 << 16), 0)
   box:write("a.mp4", content:sub(1, at - 1) .. turned .. content:sub(at + #turned))
   luaunit.assertEquals(frames_at(box, '"a.mp4"', { 1, 0 }), { 1, 0 })
end

function suite.test_each_frame_starts_with_the_picture_whatever_the_last_one_wrote()
   local box = Sandbox.new()
   videos.make(box, "a.mp4", 4, 1)
   local code = [[kiln.frame(function()
      local clip = kiln.video "a.mp4"
      io.write(number(clip))
      clip:fill { 255, 255, 255, 255 }
   end)]]
   luaunit.assertEquals(output_of(box, code, { "--fps", "2", "--frames", "5" }), "00112")
end

function suite.test_a_fifo()
   local box = Sandbox.new()
   videos.make(box, "a.y4m", 6, 10)
   box:run { "sh", "-c", "mkfifo pipe; timeout 60 sh -c 'cat a.y4m >pipe' &" }
   luaunit.assertEquals(frames_at(box, '"pipe"', { 0, 0.05, 0.1, 0.35, 9 }), { 0, 0, 1, 3, 5 })
end

function suite.test_names_are_only_names()
   local box = Sandbox.new()
   videos.make(box, "a.mp4", 2, 1)
   local code = ""
   for _, name in ipairs { "-i.mp4", "concat:a|b.mp4", "$(x) 'y', %d.mp4", "pipe:0" } do
      box:write(name, box:read "a.mp4")
      code = code .. ("io.write(kiln.media_info(kiln.video(%q)).frames)"):format(name)
   end
   luaunit.assertEquals(output_of(box, code), "2222")
end

function suite.test_refusals_name_the_file()
   local box = Sandbox.new {
      ["list.mp4"] = "ffconcat version 1.0\nfile a.mp4\n",
      ["hls.m3u8"] = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.mp4\n#EXT-X-ENDLIST\n",
      ["text.mkv"] = "hello",
      ["gap1.png"] = "",
      ["gap3.png"] = "",
      ["bad1.png"] = "\137PNG\r\n\26\n",
   }
   local wanted = {
      ["list.mp4"] = "it is a playlist",
      ["hls.m3u8"] = "it is a playlist",
      ["text.mkv"] = "ffmpeg cannot decode it (Invalid data",
      ["gap%d.png"] = "gap2.png is missing",
      ["none%d.png"] = "no file has such a name",
      ["bad%d.png"] = "ffmpeg cannot decode it",
      ["a.mp5"] = "No such file or directory; did you mean 'a.mp4'?",
   }
   for name, options in pairs {
      ["a.mp4"] = "",
      ["b.mp4"] = " -movflags faststart",
      ["a.mkv"] = "",
      ["a.gif"] = "",
   } do
      videos.make(box, name, 200, 30, options)
      box:write("cut-" .. name, box:read(name):sub(1, -300))
      wanted["cut-" .. name] = "the file is truncated"
   end
   local code = ""
   for name in pairs(wanted) do
      code = code .. ("print(select(2, pcall(kiln.video, %q)))"):format(name)
   end
   local output = output_of(box, code)
   for name, reason in pairs(wanted) do
      expect.contains(output, ("kiln.video: %s: %s"):format(name, reason))
   end
   local result = box:kiln { "run", "s.lua", PATH = box.folder }
   expect.contains(result.stdout, "it needs ffprobe", "install ffmpeg")
end

function suite.test_a_video_is_opened_once_until_it_is_released()
   local box = Sandbox.new()
   videos.make(box, "a.mp4", 2, 1)
   local code = [[
      local clip = kiln.video "a.mp4"
      print(clip == kiln.video "a.mp4", clip == kiln.video("a.mp4", { loop = false }))
      clip:release()
      print(number(kiln.video "a.mp4"))]]
   luaunit.assertEquals(output_of(box, code), "true\tfalse\n0\n")
end

function suite.test_is_video()
   for _, path in ipairs { "a.MP4", "a.gif", "x/f%04d.exr", "/dev/video12" } do
      luaunit.assertTrue(is_video(path), path)
   end
   for _, path in ipairs { "a.png", "mp4", "%d/a.png", "50%%d.png", "/dev/video", "a.wav" } do
      luaunit.assertFalse(is_video(path), path)
   end
end

function suite.test_out_never_replaces_what_the_sketch_reads()
   local box = Sandbox.new()
   videos.make(box, "a.mp4", 3, 30, H264)
   videos.make(box, "f%03d.png", 3, 30, " -start_number 1")
   local before = { box:read "a.mp4", box:read "f001.png" }
   for source, out in pairs {
      ['video "a.mp4"'] = "./a.mp4",
      ['video "f%03d.png"'] = "f%03d.png",
      ['load "f001.png"'] = "f001.png",
   } do
      local code = ("local clip = kiln.%s kiln.frame(function() kiln.show(clip) end)"):format(
         source
      )
      local result = run(box, code, { "--out", out })
      luaunit.assertEquals(result.status, 2)
      expect.contains(result.stderr, "--out: the sketch reads")
      luaunit.assertTrue(box:read "a.mp4" == before[1] and box:read "f001.png" == before[2])
   end
end

return suite
