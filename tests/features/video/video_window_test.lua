-- Videos in kiln live: the clock's keys, reloads, and a source that stalls.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"
local videos = require "support.videos"

local suite = {}

-- Each run prints its label, the video's frame, and the frame that its time calls for.
local SCRIPT = videos.PRELUDE
   .. [[
local clip = %s
kiln.frame(function(frame)
   local picture = kiln.keep("sized", kiln.buffer, "uchar", frame.width)
   picture:fill(1)
   print(("%s %%d %%d"):format(number(clip), math.floor((frame.time + 0.001) * 25) %% 40))
   io.stdout:flush()
   kiln.show(clip)
end)]]

local function wait_for_right_frame(live, label, other_than)
   return live:wait("the right frame", function()
      local got, wanted = live:stdout():match(label .. " (%d+) (%d+)\n$")
      return got and got == wanted and tonumber(got) ~= other_than and tonumber(got)
   end)
end

-- The ids of its ffmpeg processes, with those that have ended and are not yet collected.
local function decoders(live)
   return live.sandbox:run({ "pgrep", "-P", live.pid, "-x", "ffmpeg" }).stdout
end

function suite.test_it_follows_the_clock_and_outlasts_reloads()
   local box = Sandbox.new()
   videos.make(box, "a.mp4", 40, 25)
   local function save(label, clip)
      box:write("s.lua", SCRIPT:format(clip or 'kiln.video "a.mp4"', label))
   end
   save "one"
   local live <close> = Live.start(box, { "s.lua" })
   live:wait_for_output "one 3%d %d+\n.*one 1?%d %d+\n" -- It has looped.
   live:pause()
   local paused = wait_for_right_frame(live, "one")
   for _ = 1, 2 do
      live:keys "F10"
      luaunit.assertEquals(wait_for_right_frame(live, "one", paused), (paused + 1) % 40)
      paused = (paused + 1) % 40
   end

   local before = decoders(live)
   luaunit.assertNotEquals(before, "")
   for label, clip in pairs { two = false, kept = 'kiln.keep("v", kiln.video, "a.mp4")' } do
      for again = 1, 2 do
         save(label .. again, clip or nil)
         luaunit.assertEquals(wait_for_right_frame(live, label .. again), paused)
      end
   end
   live:resize(900, 600)
   live:wait_until_idle()
   luaunit.assertEquals(decoders(live), before)

   save "three"
   wait_for_right_frame(live, "three")
   live:keys "ctrl+r"
   live:wait_for_output "three 0 0\n$"
   videos.make(box, "b.mp4", 2, 60, ",negate -pix_fmt yuv420p")
   os.rename(box:path "b.mp4", box:path "a.mp4")
   live:wait_for_output "three 255 0\n$"
   save("none", 'kiln.image("rgba8", 128, 16)')
   live:wait("the decoders to end", function()
      return decoders(live) == ""
   end)
   live:quit()
   luaunit.assertNotStrContains(live:stderr(), "a.mp4")
end

function suite.test_a_stalled_fifo_holds_nothing()
   local box = Sandbox.new { ["s.lua"] = SCRIPT:format('kiln.video "pipe"', "run") }
   videos.make(box, "a.y4m", 5, 1, " -pix_fmt gray")
   box:run { "mkfifo", "pipe" }
   local header, frames = box:read("a.y4m"):match "^(.-\n)(.*)"
   local size = #frames // 5
   local live <close> = Live.start(box, { "s.lua" })
   live:wait_for_stderr "pipe: waiting for its first picture"

   -- The frames are a millisecond apart, so that each is late.
   local pipe <close> = assert(io.open(box:path "pipe", "wb"))
   pipe:write(header:gsub("F1:1", "F1000:1"), frames:sub(1, 3 * size)):flush()
   live:wait_for_output "run 2 1%d\n"
   live:pause()
   pipe:write(frames:sub(3 * size + 1, 5 * size)):flush()
   live:wait_for_output "run 4 %d+\n$"
   live:quit()
end

return suite
