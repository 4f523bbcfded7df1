-- kiln.video: the videos that a sketch has open, and how long it waits for their pictures.
local Player = require "kiln.features.video.player"
local Variables = require "kiln.sketch.undo.variables"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local sources = require "kiln.features.video.source"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"

---@class kiln.Videos
---@field sketch kiln.Sketch
---@field players table<string, kiln.VideoPlayer>  By path and options.
---@field opened table<kiln.VideoPlayer, true>  Since the last load began.
---@field is_sweep_due boolean?
local Videos = {}
Videos.__index = Videos

local MAX_VIDEOS = 32
-- How long the window waits for a picture at `open`, while it still takes input.
local OPEN_SECONDS = { file = 10, stream = 1 }

---@param key string
function Videos:remove(key)
   local player = self.players[key]
   self.players[key], self.opened[player] = nil, nil
   player:close()
end

---Closes the videos whose images the script has released.
function Videos:remove_released()
   for key, player in pairs(self.players) do
      if player.image and not object.is_live(player.image) then
         self:remove(key)
      end
   end
end

---The same path and options give the same image, also after a reload. The video plays until a reload
---no longer opens or keeps that image, or until the image is released.
---@param sketch kiln.Sketch
---@param path string  Already relative to the current folder.
---@param options any
---@return kiln.Image
function Videos.open(sketch, path, options)
   local self = sketch.videos
      or setmetatable({ sketch = sketch, players = {}, opened = {} }, Videos)
   local who = "kiln.video: " .. path
   sketch.videos = self
   options = check.options(who, options, { loop = "boolean", fps = "number" })
   local fps, loops = options.fps, options.loop ~= false
   if fps and not (fps >= 0.01 and fps <= 1000) then
      check.refuse(who, "option 'fps'", "a number from 0.01 to 1000", fps)
   end
   self:remove_released()
   local key = ("%s %s %s"):format(loops, fps and fps + 0.0, path)
   local player = self.players[key]
   if self.opened[player] and player.image and not player.has_failed then
      return player.image
   end
   local version = sources.version(path)
   if player and (player.has_failed or player.source.version ~= version) then
      self:remove(key)
   end
   if not self.players[key] then
      local count = 0
      for _ in pairs(self.opened) do
         count = count + 1
      end
      if count >= MAX_VIDEOS then
         errors.raise("%s: %d videos are open, which is the limit; :release() one", who, count)
      end
      player = Player.new(sources.open(who, path, fps), loops)
      self.players[key], player.source.version = player, version
   end
   self.opened[player] = true
   local seconds = player.source.times and OPEN_SECONDS.file
      or player.image and 0
      or OPEN_SECONDS.stream
   local time = sketch.params.loading and sketch.time or sketch.views.time or sketch.time
   player:seek(time, sketch.video_wait and native.system.now() + seconds or math.huge)
   if not player.image then
      errors.raise("%s: waiting for its first picture; the sketch starts when that comes", who)
   end
   player:upload()
   return player.image
end

---Writes every image, even with an unchanged picture, as the last frame may have written to it.
---@param time number?  Nil keeps the pictures.
function Videos:before_frame(time)
   local deadline = native.system.now() + (self.sketch.video_wait or math.huge)
   self:remove_released()
   for _, key in ipairs(text.sorted_keys(self.players)) do -- Tools compare the order of commands.
      local player = self.players[key]
      if player.image and self.opened[player] then
         if time then
            local may_wait = player.source.times or not self.sketch.video_wait
            player:seek(time, may_wait and deadline or 0)
         end
         player:upload()
      end
   end
end

---Call between frames. It does not wait.
---@return boolean # Whether a picture that was late has come, or the decoder has failed.
function Videos:catch_up()
   local has_come = false
   self:remove_released()
   for player in pairs(self.opened) do
      if player.is_late and not player.has_failed then
         local pictures = player.pictures
         has_come = not pcall(player.seek, player, player.time, 0) or has_come
         if player.pictures > pictures then
            local _ <close> = stream.mute()
            player:upload()
            has_come = true
         end
      end
   end
   return has_come
end

---@return boolean # Whether a picture is being decoded. A stream's may never come.
function Videos:is_decoding()
   for player in pairs(self.opened) do
      if player.is_late and player.source.times and not player.has_failed then
         return true
      end
   end
   return false
end

---A video that a kept value holds is not opened again, and still plays.
function Videos:before_load()
   local held = {}
   local variables = Variables.new(function(value)
      held[value] = true
   end)
   for _, entry in pairs(self.sketch.kept) do
      variables:add(entry.value)
   end
   self.opened, self.is_sweep_due = {}, true
   for _, player in pairs(self.players) do
      self.opened[player] = held[player.image or false]
   end
end

---Closes the videos that neither a load nor its first frame has opened.
function Videos:after_run()
   for key, player in pairs(self.is_sweep_due and self.players or {}) do
      if not self.opened[player] then
         self:remove(key)
      end
   end
   self.is_sweep_due = false
end

---@return kiln.VideoSource? # The longest that has a length.
function Videos:longest()
   local longest
   for player in pairs(self.opened) do
      local source = player.source
      local is_tie = longest and source.duration == longest.duration
      if
         source.duration
         and (
            not longest
            or source.duration > longest.duration
            or is_tie and source.fps > longest.fps
         )
      then
         longest = source
      end
   end
   return longest
end

function Videos:close()
   for key in pairs(self.players) do
      self:remove(key)
   end
end

return Videos
