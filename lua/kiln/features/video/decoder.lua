-- One run of ffmpeg, which decodes a video from some frame to its end. Pictures come through one
-- pipe, and their timestamps through another, among ffmpeg's errors.
local errors = require "kiln.util.errors"
local ffmpeg = require "kiln.util.ffmpeg"
local native = require "kiln.native"
local numbered = require "kiln.util.numbered"

local queues = native.picture_queue

---@class kiln.VideoDecoder
---@field source kiln.VideoSource
---@field first integer  The index of the frame that it starts at.
---@field time integer?  Of the last picture that was taken.
---@field log string  The first errors.
---@field private process kiln.Process
---@field private queue userdata
---@field private times integer[]  Of the pictures that have not been taken.
---@field private unread string  The start of a line.
local Decoder = {}
Decoder.__index = Decoder

local MAX_LOG_BYTES = 1000
local UNUSED_TIMES = "monotonically increasing dts to muxer" -- A complaint about the output.
local MAX_PIXELS = 8192 * 8192

-- The filter prints only the frames that have the key.
local PRINT_TIME = "metadata=add:key=kiln:value=1,metadata=print:key=kiln:direct=1:file='pipe\\:2'"
-- Without these flags, colours are rounded coarsely and their edges are blocky.
local CONVERT =
   "scale=%s:in_color_matrix=%s:flags=bilinear+accurate_rnd+full_chroma_int,format=rgba"
-- Each thread of a codec would hold back one picture.
local LOW_DELAY = "-analyzeduration 100000 -fpsprobesize 0 -thread_type slice"
local OUTPUT = "-c:v pam -threads 1 -flush_packets 1 -f image2pipe pipe:1"

---@param source kiln.VideoSource
---@param first integer
---@param keyframe integer
---@return string options
---@return string[] input
---@return string filters  They give each frame its time in microseconds, and drop the early ones.
local function plan(source, first, keyframe)
   local path, times = source.path, source.times
   if not times then
      local input = ffmpeg.input(path, source.kind == "camera" and "v4l2" or nil)
      return LOW_DELAY, input, "settb=AVTB"
   end
   local filters, step = "settb=AVTB", 1e6 / source.fps
   if source.kind == "sequence" then
      local texts, digits = numbered.parse(path)
      local before, after = texts[1]:gsub("%%", "%%%%"), texts[2]:gsub("%%", "%%%%")
      local options = "-xerror -pattern_type sequence -start_number %d"
      return options:format(source.first_number + first - 1),
         ffmpeg.input(("%s%%0%dd%s"):format(before, digits[1], after), "image2"),
         ("setpts=round((PTS+%d)*%.17g)"):format(first - 1, step)
   elseif source.is_counted then
      filters = ("setpts=round(N*%.17g)"):format(step)
   end
   filters = filters .. (first > 1 and ",select='gte(pts,%d)'" or ""):format(times[first] - 1)
   local seek = ("-seek_timestamp 1 -noaccurate_seek -ss %dus"):format(times[keyframe] + 1)
   return keyframe > 1 and seek or "", ffmpeg.input(path), filters
end

---@param source kiln.VideoSource
---@param first integer
---@param keyframe integer  The index of the last one up to `first`.
---@param shape integer[]?  Of the pictures; by default, that of the first.
---@return kiln.VideoDecoder
function Decoder.start(source, first, keyframe, shape)
   local who, options, input, filters = source.who, plan(source, first, keyframe)
   local convert = CONVERT:format(
      table.concat(shape or { "iw", "ih" }, ":"),
      source.is_bt709 and "bt709" or "auto"
   )
   local words = {
      "ffmpeg -nostdin -v error -copyts -max_pixels " .. MAX_PIXELS,
      options,
      input,
      ("-map 0:V:0 -vf %s,%s,%s"):format(filters, PRINT_TIME, convert),
      ffmpeg.passthrough(who),
      OUTPUT,
   }
   local self = { source = source, first = first, log = "", times = {}, unread = "" }
   self.queue = errors.check(who, queues.create())
   self.process = ffmpeg.start(who, words, queues.inlet(self.queue))
   queues.close_inlet(self.queue)
   return setmetatable(self, Decoder)
end

---@private
function Decoder:read_log()
   local text = self.unread .. (self.process:read() or "")
   local lines = text:match "^.*\n" or ""
   self.unread = text:sub(#lines + 1)
   for line in lines:gmatch "[^\n]+" do
      local time = line:match "frame:%d+ +pts:(%S+)"
      if time then
         self.times[#self.times + 1] = math.tointeger(time)
            or self.times[#self.times]
            or self.time
            or 0
      elseif line ~= "kiln=1" and not line:find(UNUSED_TIMES) and #self.log < MAX_LOG_BYTES then
         self.log = self.log .. line .. "\n"
      end
   end
end

---Does not wait. Raises if ffmpeg has failed, once its pictures have been taken.
---@return integer|false|nil time  Of the next picture; nil if that is still to come, false if there is none.
---@return integer? later  That of the one after it, if it has come too.
function Decoder:peek()
   local count, has_ended, failure = queues.status(self.queue)
   local status = has_ended and self.process:wait(0)
   self:read_log() -- A picture's time is written before it.
   if count > 0 then
      return self.times[1] or self.time or 0, count > 1 and self.times[2] or nil
   elseif failure then
      errors.raise("%s: %s", self.source.who, failure)
   elseif status and status ~= 0 then
      ffmpeg.fail(self.source.who, self.process, self.log)
   elseif status then
      return false
   end
end

---@return integer[] # That of the next picture.
function Decoder:shape()
   return { queues.front_size(self.queue) }
end

---Removes the next picture.
---@param pixels kiln.HostArray?  Gets it.
function Decoder:take(pixels)
   queues.pop(self.queue, pixels)
   self.time = table.remove(self.times, 1) or self.time or 0
end

function Decoder:close()
   self.process:close()
   native.object.release(self.queue)
end

return Decoder
