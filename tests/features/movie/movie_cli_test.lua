-- Sequences and movies from kiln run, read back with ffmpeg and ImageMagick.
local Process = require "kiln.util.process"
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"
local native = require "kiln.native"
local numbered = require "kiln.util.numbered"

local suite = {}

-- Frame i is flat (20 i, 200, 40). `arg[1]` is Lua that runs in each frame.
local SCRIPT = [[
local kiln = require "kiln"
kiln.frame(function(frame)
   index, time, width, height = frame.index, frame.time, frame.width, frame.height
   assert(load(arg[1] or ""))()
   local picture = kiln.buffer("uchar4", width, height)
   picture:fill { 20 * index % 256, 200, 40, 255 }
   kiln.show(picture)
end)]]

local function render(box, out, words)
   local command = { "run", "s.lua", "--size", "33x17", "--frames", "4", "--out=" .. out }
   for key, word in pairs(words or {}) do
      command[math.type(key) and key + 7 or key] = word
   end
   return box:kiln(command)
end

local function new_box(files)
   local box = Sandbox.new(files)
   box:write("s.lua", SCRIPT)
   return box
end

local function listing(box)
   return (
      box:run({ "ls", "-A", "-I", ".std*", "-I", "s.lua", LC_ALL = "C" }).stdout:gsub("\n", " ")
   )
end

local function probe(box, name)
   local entries = "stream=width,height,nb_read_frames:format=duration"
   local command = { "ffprobe", "-v", "error", "-count_frames", "-show_entries", entries }
   table.move({ "-of", "csv=p=0", "file:" .. name }, 1, 3, #command + 1, command)
   return (box:run(command).stdout:gsub("\n", " "))
end

local function decode(box, name)
   return box:run({ "ffmpeg", "-i", "file:" .. name, "-f", "rawvideo", "-pix_fmt", "rgb24", "-" }).stdout
end

function suite.test_patterns()
   luaunit.assertEquals({ numbered.parse "%d/f%04d.png" }, { { "%d/f", ".png" }, { 4 } })
   luaunit.assertEquals({ numbered.parse "50%%done.png" }, { { "50%done.png" }, {} })
   luaunit.assertEquals({ numbered.parse "%s%%%d%.png" }, { { "%s%", "%.png" }, { 0 } })
end

function suite.test_a_sequence_after_skipped_frames()
   local box = new_box()
   local result = render(box, "f%03d.png", { "--skip", "2", "--fps", "4", "--", "print(time)" })
   luaunit.assertEquals(
      result,
      { status = 0, stdout = "0.0\n0.25\n0.5\n0.75\n1.0\n1.25\n", stderr = "" }
   )
   luaunit.assertEquals(listing(box), "f000.png f001.png f002.png f003.png ")
   local pixels = box:run({ "convert", "f000.png", "f003.png", "-depth", "8", "rgb:-" }).stdout
   luaunit.assertTrue(pixels == ("\40\200\40"):rep(33 * 17) .. ("\100\200\40"):rep(33 * 17))
end

function suite.test_frames_are_saved_or_fail_before_the_next_ones_error()
   for code, status in pairs { ["error 'oops'"] = 1, ["os.exit(7)"] = 7 } do
      local box, words = new_box(), { "--", ("if index == 2 then %s end"):format(code) }
      luaunit.assertEquals(render(box, "f%d.png", words).status, status)
      luaunit.assertEquals(listing(box), "f0.png f1.png ")

      box:run { "mkdir", "g1.png" }
      local result = render(box, "g%d.png", words)
      luaunit.assertEquals(result.status, 1)
      luaunit.assertEquals(result.stderr, "kiln: cannot save g1.png: Is a directory\n")
   end
   local box = new_box { ["f3.png/file"] = "" }
   expect.contains(render(box, "f%d.png").stderr, "cannot save f3.png")
end

function suite.test_an_mp4_of_odd_size_and_odd_name_is_true_and_repeatable()
   local box, name = new_box(), "-é http:%d $(x).MP4"
   luaunit.assertEquals(
      render(box, name, { "--fps", "8" }),
      { status = 0, stdout = "", stderr = "" }
   )
   luaunit.assertEquals(listing(box), name .. " ")
   luaunit.assertEquals(probe(box, name), "34,18,4 0.500000 ")
   local pixels, first = decode(box, name), box:read(name)
   for frame = 0, 3 do
      local at = 3 * (frame * 34 * 18 + 6 * 34 + 10)
      for channel, level in ipairs { 20 * frame, 200, 40 } do
         luaunit.assertAlmostEquals(pixels:byte(at + channel), level, 6)
      end
   end
   local tags = "stream=color_range,color_space,color_transfer,color_primaries"
   luaunit.assertEquals(
      box:run({ "ffprobe", "-show_entries", tags, "-of", "csv=p=0", "file:" .. name }).stdout,
      "tv,bt709,iec61966-2-1,bt709\n"
   )
   render(box, name, { "--fps", "8" })
   luaunit.assertTrue(box:read(name) == first)
end

function suite.test_a_gif_has_exact_colours_and_its_first_size()
   local box = new_box()
   local result = render(box, "x.gif", { "--", "if index == 2 then width, height = 11, 40 end" })
   luaunit.assertEquals(result.status, 0)
   expect.contains(result.stderr, "frame 2 is 11 x 40, but the movie is 33 x 17")
   local wanted = {}
   for frame = 0, 3 do
      local color, black = string.char(20 * frame, 200, 40), ("\0\0\0"):rep(11)
      wanted[frame + 1] = (frame == 2 and black .. color:rep(11) .. black or color:rep(33)):rep(17)
   end
   local pixels = box:run({ "convert", "x.gif", "-coalesce", "-depth", "8", "rgb:-" }).stdout
   luaunit.assertTrue(pixels == table.concat(wanted))
   luaunit.assertEquals(box:run({ "identify", "-format", "%T ", "x.gif" }).stdout, "2 2 2 2 ")
end

function suite.test_a_gif_that_is_shorter_than_one_of_its_frames()
   for _, case in ipairs { { "1", "240" }, { "2", "240" }, { "1", "1000" } } do
      local box = new_box()
      luaunit.assertEquals(
         render(box, "x.gif", { "--frames", case[1], "--fps", case[2] }).status,
         0
      )
      luaunit.assertEquals(box:run({ "identify", "-format", "%w ", "x.gif" }).stdout, "33 ")
   end
end

function suite.test_a_script_that_fails_leaves_the_older_movie()
   local box = new_box { ["x.mp4"] = "old" }
   local result = render(box, "x.mp4", { "--", "assert(index < 2, 'oops')" })
   expect.contains(result.stderr, "oops")
   luaunit.assertEquals({ result.status, box:read "x.mp4", listing(box) }, { 1, "old", "x.mp4 " })
end

function suite.test_a_killed_render_leaves_the_older_movie_and_nothing_else()
   local box = new_box { ["x.mp4"] = "old" }
   local command = { Sandbox.KILN, "run", box:path "s.lua", "--size", "32x32", "--frames", "1e9" }
   local report = "if index == 200 then print 'far' io.stdout:flush() end"
   table.move({ "--out", box:path "x.mp4", "--", report }, 1, 4, #command + 1, command)
   local log = box:path ".stdlog"
   local child <close> = assert(Process.start(command, { output = log, errors = log }))
   local deadline = native.system.now() + 120
   while not (box:read ".stdlog" or ""):find "far" do
      luaunit.assertTrue(not child:wait(0.02) and native.system.now() < deadline)
   end
   child:close()
   luaunit.assertEquals({ box:read "x.mp4", listing(box) }, { "old", "x.mp4 " })
end

function suite.test_a_missing_ffmpeg_is_explained_before_the_script_runs()
   local result = render(new_box(), "x.gif", { "--", "print 'ran'", PATH = "/nowhere" })
   luaunit.assertEquals({ result.status, result.stdout }, { 1, "" })
   expect.contains(result.stderr, "need ffmpeg", "apt install ffmpeg", "frame%04d.png")
end

function suite.test_what_ffmpeg_says_of_its_failure_is_passed_on()
   local box = new_box { ["x.mp4"] = "old" }
   local full_disk = [[for last; do :; done; [ $# = 1 ] || echo part >"$last"
      cat >/dev/null; echo 'Error writing trailer: No space left' >&2]]
   for script, message in pairs {
      ["echo 'Unknown encoder' >&2; exit 3"] = "ffmpeg failed with status 3: Unknown encoder",
      ["exit 228"] = "ffmpeg failed with status 228",
      ["kill -9 $$"] = "ffmpeg was ended by signal 9",
      ["cat >/dev/null"] = "ffmpeg ended without making the movie",
      [full_disk] = "No space left",
   } do
      box:write("bin/ffmpeg", "#!/bin/sh\n" .. script)
      box:run { "chmod", "+x", "bin/ffmpeg" }
      local result = render(box, "x.mp4", { PATH = box:path "bin:" .. os.getenv "PATH" })
      expect.contains(result.stderr, "cannot save x.mp4", message)
      luaunit.assertEquals({ result.status, box:read "x.mp4" }, { 1, "old" })
   end
end

function suite.test_wrong_usage()
   local box = new_box()
   for message, case in pairs {
      ["--fps takes a number"] = { "x.mp4", { "--fps", "0" } },
      ["--skip takes a whole number from 0 up"] = { "x.mp4", { "--skip", "1.5" } },
      ["two numbers"] = { "%d-%d.png" },
      [".png, .mp4 or .gif"] = { "x.avi" },
   } do
      local result = render(box, table.unpack(case))
      luaunit.assertEquals(result.status, 2)
      expect.contains(result.stderr, message)
   end
end

return suite
