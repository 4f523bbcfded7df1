-- One open video: finds the picture for a time, and writes it to the video's image.
local Decoder = require "kiln.features.video.decoder"
local contexts = require "kiln.cl.context"
local errors = require "kiln.util.errors"
local ffmpeg = require "kiln.util.ffmpeg"
local host_arrays = require "kiln.cl.host_array"
local images = require "kiln.cl.image"
local memory = require "kiln.cl.memory"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local region = require "kiln.cl.region"
local sources = require "kiln.features.video.source"
local tables = require "kiln.util.tables"
local transfer = require "kiln.cl.transfer"

---@class kiln.VideoPlayer
---@field source kiln.VideoSource
---@field loops boolean
---@field image kiln.Image?  Made when the first picture has given the size.
---@field pictures integer  How often `pixels` has changed.
---@field is_late boolean?  The picture for the last time has not come yet.
---@field has_failed boolean?
---@field private pixels kiln.HostArray?  The latest picture.
---@field private decoder kiln.VideoDecoder?
---@field private spare kiln.VideoDecoder?  Started early, so that a loop has no gap.
---@field private index integer  Of the frame that was wanted last.
---@field private origin number?  A stream's timestamp at the sketch's time 0.
---@field time number  The last that was asked for.
---@field private has_warned boolean?
local Player = {}
Player.__index = Player

local SEEK_MICROSECONDS = 1e6 -- Decoding less than this is quicker than starting ffmpeg again.
local SPARE_SECONDS = 1

---@param source kiln.VideoSource
---@param loops boolean
---@return kiln.VideoPlayer
function Player.new(source, loops)
   return setmetatable(
      { source = source, loops = loops, pictures = 0, index = 1, time = 0 },
      Player
   )
end

---@param sorted integer[]
---@param limit number
---@return integer # The index of the last value up to `limit`, or else 1.
local function last_up_to(sorted, limit)
   return math.max(tables.count_below(sorted, limit // 1 + 1), 1)
end

---@private
---@param index integer
---@return integer # The index of the last keyframe up to it.
function Player:keyframe(index)
   local keyframes = self.source.keyframes or { 1 }
   return keyframes[last_up_to(keyframes, index)]
end

---@private
---@param first integer
---@return kiln.VideoDecoder
function Player:start(first)
   return Decoder.start(self.source, first, self:keyframe(first), self.image and self.image.shape)
end

---@private
---@param decoder kiln.VideoDecoder
function Player:switch(decoder)
   if self.decoder then
      self.decoder:close()
   end
   self.decoder = decoder
end

---Takes the decoder's next picture.
---@private
function Player:take()
   local who, decoder = self.source.who, self.decoder --[[@as kiln.VideoDecoder]]
   if not self.image then
      local source = self.source
      local state = images.describe(who, contexts.default(), "rgba8", "image2d_t", decoder:shape())
      self.image = memory.allocate(who, state)
      object.state(self.image).media =
         { duration = source.duration, fps = source.fps, frames = source.times and #source.times }
      self.pixels = host_arrays.scratch(who, 4 * region.volume(state.shape))
   end
   decoder:take(self.pixels)
   self.pictures = self.pictures + 1
   if decoder.log ~= "" and decoder.first == 1 and not self.has_warned then -- Seeks cause harmless ones.
      self.has_warned = true
      local reason = decoder.log:match("[^\n]*"):gsub("^%[.-%] ", ""):gsub("%c", " ")
      errors.warn(
         ("kiln: warning: %s: some frames may be damaged (%s)"):format(self.source.path, reason)
      )
   end
end

---Takes the pictures that have come, up to a timestamp.
---@private
---@param wanted number
---@return boolean # Whether no better one can come.
function Player:decode_to(wanted)
   local decoder = self.decoder --[[@as kiln.VideoDecoder]]
   while not (decoder.time and decoder.time >= wanted - 1) do
      local time, later = decoder:peek()
      if time == nil then
         return false
      elseif later and later <= wanted + 1 and decoder.time then
         decoder:take()
      elseif time and time <= wanted + 1 then
         self:take()
      elseif decoder.time then
         break
      elseif decoder.first > 1 then -- Some containers seek too far, or mark false keyframes.
         self:switch(self:start(self:keyframe(self:keyframe(decoder.first) - 1)))
         return false
      elseif time then
         self:take()
      else
         errors.raise("%s: it has no frame that ffmpeg can decode", self.source.who)
      end
   end
   return true
end

---@private
---@param time number
---@return boolean
function Player:follow_file(time)
   local source, decoder = self.source, self.decoder
   local times, duration = assert(source.times), source.duration
   time = time + sources.tolerance(source.fps)
   time = self.loops and time % duration or time
   local index = last_up_to(times, times[1] + time * 1e6)
   local is_far = decoder
      and decoder.time
      and times[self:keyframe(index)] > decoder.time + SEEK_MICROSECONDS
   if self.spare and index < self.index and times[index] < times[1] + SEEK_MICROSECONDS then
      self:switch(self.spare)
      self.spare = nil
   elseif not decoder or index < self.index or is_far then
      self:switch(self:start(index))
   end
   self.index = index
   if
      self.loops
      and not self.spare
      and index > 1
      and self.image
      and time > duration - SPARE_SECONDS
   then
      self.spare = self:start(1)
   end
   return self:decode_to(times[index])
end

---A stream starts at the time at which it is opened, and goes on from where it is after a reset.
---A camera gives its newest picture whenever the clock moves.
---@private
---@param time number
---@return boolean
function Player:follow_stream(time)
   local decoder = self.decoder or self:start(1)
   self.decoder = decoder
   if not decoder.time then
      if not self:decode_to(decoder:peek() or 0) or not decoder.time then
         return false
      end
   elseif self.source.kind == "camera" then
      local pictures = self.pictures
      if time ~= self.time or self.is_late then
         self:decode_to(math.huge)
         return self.pictures > pictures or decoder:peek() == false
      end
      return true
   end
   if not self.origin or time < self.time then
      self.origin = decoder.time - time * 1e6
   end
   local wanted = self.origin + time * 1e6
   -- The next timestamp is not known in advance, so only a near one ends the search early.
   local slack = sources.tolerance() * 1e6
   return self:decode_to(wanted + slack) or decoder.time >= wanted - slack
end

---Makes the picture for `time` the latest, if it comes soon enough.
---@param time number
---@param deadline number  By `native.system.now`.
function Player:seek(time, deadline)
   local follow = self.source.times and self.follow_file or self.follow_stream
   self.has_failed = true -- Unless this returns.
   repeat
      self.is_late, self.time = not follow(self, time), time
      local is_done = not self.is_late or native.system.now() >= deadline
      if not is_done then
         native.system.wait(ffmpeg.POLL_SECONDS)
      end
   until is_done
   self.has_failed = false
end

---Writes the latest picture to the image.
function Player:upload()
   local place = region.run(self.source.who, self.image)
   transfer.submit(
      "kiln.video",
      { kind = "write", place = place, size = place.size, host = self.pixels },
      {}
   )
end

---The image stays, with its last picture.
function Player:close()
   for _, decoder in pairs { self.decoder, self.spare } do
      decoder:close()
   end
   if self.pixels then
      object.release(self.pixels)
   end
end

return Player
