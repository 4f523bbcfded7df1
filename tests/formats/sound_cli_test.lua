-- kiln.load of sound files.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"
local videos = require "support.videos"

local suite = {}

-- Sample i of channel c, both from 0, is (i % 100 + 1000 c) / 32768.
local function wave(channels, count)
   local samples = {}
   for n = 0, channels * count - 1 do
      samples[n + 1] = string.pack("<i2", n // channels % 100 + 1000 * (n % channels))
   end
   local format =
      string.pack("<I2I2I4I4I2I2", 1, channels, 8000, 16000 * channels, 2 * channels, 16)
   return string.pack(
      "<c4s4",
      "RIFF",
      string.pack("<c8s4c4s4", "WAVEfmt ", format, "data", table.concat(samples))
   )
end

local function output_of(box, code)
   box:write("s.lua", 'local kiln = require "kiln"\n' .. code)
   local result = box:kiln { "run", "s.lua" }
   luaunit.assertEquals({ result.status, result.stderr }, { 0, "" })
   return result.stdout
end

function suite.test_samples_channels_and_rates()
   local box =
      Sandbox.new { ["1.wav"] = wave(1, 800), ["2.wav"] = wave(2, 800), ["3.wav"] = wave(3, 800) }
   videos.ffmpeg(box, "-i 2.wav", "-2.flac")
   local output = output_of(
      box,
      [[
      local function show(path, options, ...)
         local sound = kiln.load(path, options)
         local info, value = kiln.media_info(sound), sound:get(...)
         value = type(value) == "table" and value[2] or value
         local shape = table.concat(sound.shape, "x")
         io.write(("%s[%s] %d %d "):format(sound.type.name, shape, info.rate, info.channels))
         print(("%g %.0f"):format(info.duration, value * 32768))
      end
      show("1.wav", nil, 7)
      show("-2.flac", nil, 799)
      show("3.wav", nil, 2, 5)
      show("2.wav", { channels = 1 }, 7)
      show("2.wav", { rate = 16000 }, 100)]]
   )
   luaunit.assertEquals(
      output,
      "float[800] 8000 1 0.1 7\nfloat2[800] 8000 2 0.1 1099\nfloat[3x800] 8000 3 0.1 2005\n"
         .. "float[800] 8000 1 0.1 507\nfloat2[1600] 16000 2 0.1 1050\n"
   )
end

function suite.test_truncated_files_are_refused()
   local box = Sandbox.new { ["a.wav"] = wave(1, 40000) }
   for _, name in ipairs { "a.flac", "a.mp3", "a.m4a", "a.wav" } do
      if not box:read(name) then
         videos.ffmpeg(box, "-i a.wav", name)
      end
      box:write("cut-" .. name, box:read(name):sub(1, #box:read(name) * 2 // 3))
      local output =
         output_of(box, ("kiln.load %q print(pcall(kiln.load, %q))"):format(name, "cut-" .. name))
      expect.contains(output, "kiln.load: cut-" .. name .. ": the file is truncated")
   end
end

return suite
