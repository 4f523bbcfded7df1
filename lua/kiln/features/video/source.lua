-- Finds out what a video's path names, and when each of its frames starts.
local errors = require "kiln.util.errors"
local ffmpeg = require "kiln.util.ffmpeg"
local files = require "kiln.util.files"
local native = require "kiln.native"
local numbered = require "kiln.util.numbered"
local paths = require "kiln.util.paths"

---A FIFO or a camera is a stream, which cannot seek. It has none of the fields from `times` on.
---@class kiln.VideoSource
---@field who string
---@field path string
---@field version string?  What `source.version` gave.
---@field kind "file"|"sequence"|"fifo"|"camera"
---@field times integer[]?  Of the frames, in order, in microseconds.
---@field keyframes integer[]?  The indices into `times` at which decoding can start. The first is 1.
---@field fps number?  The mean, if it varies.
---@field duration number?
---@field is_counted boolean?  The frames have no timestamps, so their times come from their order.
---@field is_bt709 boolean?  The file names no colour matrix, and players would assume this one.
---@field first_number integer?  Of a sequence.

local source = {}

local SEQUENCE_FPS = 30
local MAX_STANDARD_HEIGHT = 576

---A frame that starts this many seconds after a time is still shown for it, because containers
---round timestamps to milliseconds.
---@param fps number?
---@return number
function source.tolerance(fps)
   return math.min(0.001, 0.25 / (fps or 1))
end

---@param seconds number
---@return integer
local function to_microseconds(seconds)
   return math.floor(seconds * 1e6 + 0.5)
end

---@param self kiln.VideoSource
---@param count integer
---@param fps number
local function count_frames(self, count, fps)
   self.times, self.fps, self.duration, self.is_counted = {}, fps, count / fps, true
   for i = 1, count do
      self.times[i] = to_microseconds((i - 1) / fps)
   end
end

---@param pattern string
---@return integer[] # Of the files that have such a name, in order.
local function list_numbers(pattern)
   local texts, numbers = numbered.parse(paths.name(pattern)), {}
   for _, name in ipairs(#texts == 2 and native.file.list(paths.folder(pattern)) or {}) do
      numbers[#numbers + 1] = numbered.number(paths.name(pattern), name)
   end
   table.sort(numbers)
   return numbers
end

---@param self kiln.VideoSource
---@param fps number
local function index_sequence(self, fps)
   local numbers = list_numbers(self.path)
   if #numbers == 0 then
      local example = paths.name(numbered.path(self.path, 1))
      errors.raise("%s: no file has such a name, as %s would", self.who, example)
   end
   self.first_number, self.keyframes = numbers[1], {}
   for i, number in ipairs(numbers) do
      if number ~= numbers[1] + i - 1 then
         local missing = paths.name(numbered.path(self.path, numbers[1] + i - 1))
         errors.raise("%s: %s is missing; number the files without gaps", self.who, missing)
      end
      self.keyframes[i] = i
   end
   count_frames(self, #numbers, fps)
end

---@param line string
---@param name string
---@return number? # The value of a fraction, such as "30000/1001", if it is positive.
local function fraction(line, name)
   local above, below = line:match("|" .. name .. "=(%d+)/(%d+)")
   local value = above and tonumber(above) / tonumber(below)
   return value and value > 0 and value < math.huge and value or nil
end

---@param times integer[]
---@param fps number
---@param slack number  In seconds.
---@return boolean
local function has_rate(times, fps, slack)
   for i, time in ipairs(times) do
      if math.abs((time - times[1]) / 1e6 - (i - 1) / fps) > slack then
         return false
      end
   end
   return true
end

---ffmpeg plays a truncated GIF without a word, so look for its trailer.
---@param self kiln.VideoSource
local function check_gif(self)
   local file <close>, size = native.file.open(self.path)
   local count = math.min(file and size --[[@as integer]] or 0, 64)
   if file and not (native.file.read(file, size - count, count) or ""):find "\0;%s*\0*$" then
      errors.raise("%s: the file is truncated; copy or export it again", self.who)
   end
end

---Lists the packets, which needs no decoding.
---@param self kiln.VideoSource
local function index_file(self)
   local entries =
      "packet=pts,duration,flags:stream=codec_name,height,color_space,time_base,r_frame_rate"
   local report = ffmpeg.probe(self.who, ffmpeg.input(self.path), "V:0", entries)
   local stream = report:match "stream(|[^\n]*)" or ""
   local tick, fps = fraction(stream, "time_base"), fraction(stream, "r_frame_rate") or SEQUENCE_FPS
   local times, is_key, count, ends = {}, {}, 0, -math.huge
   for pts, length, flags in report:gmatch "packet|pts=([^|]*)|duration=([^|]*)|flags=([%u_]*)" do
      local start = tick and tonumber(pts) and tonumber(pts) * tick
      if not flags:find "D" then -- An edit list discards it.
         count = count + 1
         if start then
            times[#times + 1], is_key[to_microseconds(start)] =
               to_microseconds(start), flags:find "K"
            ends = math.max(ends, start + (tonumber(length) and tonumber(length) * tick or 1 / fps))
         end
      end
   end
   if count == 0 then
      errors.raise("%s: it has no video frames; kiln.load reads sound", self.who)
   elseif stream:find "|codec_name=gif|" then
      check_gif(self)
   end
   self.is_bt709 = stream:find "|color_space=unknown" ~= nil
      and tonumber(stream:match "|height=(%d+)" or 0) > MAX_STANDARD_HEIGHT
   self.keyframes = { 1 }
   if #times < count then
      return count_frames(self, count, fps)
   end
   table.sort(times)
   for i = 2, count do
      self.keyframes[#self.keyframes + 1] = is_key[times[i]] and i or nil
   end
   local is_steady = count > 1 and has_rate(times, fps, source.tolerance(fps))
   self.times, self.duration =
      times, is_steady and count / fps or math.max(ends - times[1] / 1e6, 0.001)
   self.fps = is_steady and fps or count / self.duration
end

---Also makes the sketch depend on the file.
---@param path string
---@return string # Changes when the source must be opened again.
function source.version(path)
   local status = native.file.status(path)
   if status and status.kind == "other" then
      return "stream"
   end
   files.depend_on(path, "script")
   local last = not status and table.remove(list_numbers(path))
   status = last and native.file.status(numbered.path(path, last)) or status
   return status and status.version or "missing"
end

---@param who string
---@param path string
---@param fps number?  Of a sequence.
---@return kiln.VideoSource
function source.open(who, path, fps)
   local status, reason = native.file.status(path)
   local self = { who = who, path = path, kind = "file" } ---@type kiln.VideoSource
   if not status and #select(2, numbered.parse(path)) == 1 then
      self.kind = "sequence"
      index_sequence(self, fps or SEQUENCE_FPS)
   elseif not status then
      errors.raise("%s: %s%s", who, reason, files.suggest(path))
   elseif status.kind == "folder" then
      errors.raise("%s: it is a folder; name its pictures, as in frame%%04d.png", who)
   elseif fps then
      errors.raise("%s: option 'fps' is only for an image sequence", who)
   elseif status.kind == "other" then
      local device = (native.file.real_path(path) or ""):match "^/dev/video%d+$"
      self.kind, self.path = device and "camera" or "fifo", device or path
   else
      index_file(self)
   end
   return self
end

return source
