-- Sound files, as float samples. ffmpeg decodes them into a raw file.
local TemporaryFolder = require "kiln.util.temporary_folder"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local ffmpeg = require "kiln.util.ffmpeg"
local inputs = require "kiln.formats.input"
local object = require "kiln.cl.object"
local raw = require "kiln.formats.raw"
local text = require "kiln.util.text"

local sound = {}

sound.LOAD_OPTIONS = { rate = "number", channels = "number" }

local MAX_RATE, MAX_CHANNELS = 768000, 64
local MAX_BYTES = 1 << 30
local TYPES = { "float", "float2" }

---@param input kiln.Input
---@param options table
---@return kiln.Memory
function sound.load(input, options)
   local who, source = input.who, ffmpeg.input(input.path)
   local report =
      ffmpeg.probe(who, source, "a:0", "stream=codec_name,sample_rate,channels,duration")
   local rate, channels = report:match "|sample_rate=(%d+)|channels=(%d+)"
   if not rate then
      errors.raise("%s: it has no sound", who)
   end
   rate = check.whole(who, "the rate", options.rate or tonumber(rate), 1, MAX_RATE)
   channels = check.whole(
      who,
      "the number of channels",
      options.channels or tonumber(channels),
      1,
      MAX_CHANNELS
   )

   local folder <close> = TemporaryFolder.new()
   local path = folder.path .. "/samples"
   -- Without the last option a mix of floats would be louder than its channels.
   local output = "-map 0:a:0 -ar %d -ac %d -rematrix_maxval 1 -fs %d -f f32le pipe:1"
   ffmpeg.run(
      who,
      { "ffmpeg -nostdin -v warning", source, output:format(rate, channels, MAX_BYTES) },
      path
   )
   local decoded <close> = inputs.open(who, input.context, path)
   if decoded.size >= MAX_BYTES then
      local message =
         "%s: its samples exceed the limit of %s; choose a lower `rate`, or `channels = 1`"
      errors.raise(message, who, text.bytes(MAX_BYTES))
   end
   local count = decoded.size // (4 * channels)
   -- ffmpeg says nothing of a truncated FLAC file, whose header has the exact length.
   if count / rate < tonumber(report:match "=flac|.*|duration=([%d.]+)" or 0) - 0.01 - 1 / rate then
      errors.raise("%s: the file is truncated; copy or export it again", who)
   end
   local shape = TYPES[channels] and { count } or { channels, count }
   local samples =
      raw.load(decoded, { type = TYPES[channels] or "float", shape = shape, endian = "little" })
   object.state(samples).media = { rate = rate, channels = channels, duration = count / rate }
   return samples
end

return sound
