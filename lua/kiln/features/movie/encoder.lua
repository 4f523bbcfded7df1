-- Encodes pictures as an MP4 or GIF file through ffmpeg.
--
-- ffmpeg writes to unlinked temporary files, and the result is copied into place at the end. So
-- however Kiln exits, an older movie is untouched and no partial one is left. A live recording
-- cannot be repeated, so there ffmpeg writes the file itself, and completes it even if Kiln has
-- crashed.
local Process = require "kiln.util.process"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"

---@class kiln.Scratch
---@field file file*
---@field path string  By which another process can open it.

---@class kiln.Movie
---@field path string
---@field fps number
---@field is_live boolean?
---@field frames integer
---@field width integer?  This and the height, of the first frame.
---@field height integer?
---@field is_resized boolean?  A later frame had another size.
---@field scratch table<string, kiln.Scratch>
---@field encoder kiln.Process?
---@field last_pass string?  Arguments for a run of ffmpeg that is still to start.
local Movie = {}
Movie.__index = Movie

---A GIF counts in hundredths of a second, and viewers slow down anything under two.
Movie.MAX_GIF_FPS = 50

local COPY_BYTES = 1 << 20
local BLACK = "\0\0\0\255"

local INPUT = "-f rawvideo -pixel_format rgb0 -video_size {size} -framerate {fps} -i pipe:0 "

-- Players need an even width and height. The thread count is fixed because it affects the output
-- bytes.
Movie.MP4 = INPUT
   .. "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:flags=accurate_rnd+bitexact,"
   .. "format=yuv420p,setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1 "
   .. "-crf 18 -q:v 2 -threads 8 -preset {preset} -fflags +bitexact -movflags +faststart -f mp4 {movie}"

-- One palette for the whole movie. Two passes, or ffmpeg would hold every frame in memory.
local GIF_FIRST_PASS = INPUT
   .. "-c:v ffvhuff -pix_fmt gbrp -f nut {frames} "
   .. "-vf format=rgb24,palettegen -c:v png -f image2pipe {palette}"
local GIF_LAST_PASS = "-f nut -i {frames} -f png_pipe -i {palette} -filter_complex "
   .. "[0:v]{resample}[v];[v][1:v]paletteuse=dither=bayer:bayer_scale=4:diff_mode=rectangle "
   .. "-f gif {movie}"

---@param folder string
---@return kiln.Scratch?
---@return string? reason
local function open_scratch(folder)
   local process = assert(native.file.real_path "/proc/self")
   local name = paths.join(folder, ".kiln-movie-" .. paths.name(process))
   local file, failure = io.open(name, "w+b")
   if not file then
      return nil, tostring(failure):match ".*: (.*)"
   end
   local real_name, found = native.file.real_path(name), nil
   for _, descriptor in ipairs(native.file.list(process .. "/fd") or {}) do
      local path = process .. "/fd/" .. descriptor
      found = native.file.real_path(path) == real_name and path or found
   end
   os.remove(name)
   return found and { file = file, path = found }, "/proc is not available"
end

---@param reason string?
---@return string
local function explain_missing_ffmpeg(reason)
   return ("movies need ffmpeg, which could not be run (%s); install it, as with "):format(reason)
      .. "`sudo apt install ffmpeg`, or save pictures with `kiln run --out frame%04d.png`"
end

---Checks in advance for errors that would otherwise appear at the first frame or after the last.
---@param path string
---@param options { fps: number, is_live: boolean? }  Live: a new MP4 file, quick to encode but larger.
---@return kiln.Movie? movie
---@return string? reason
function Movie.new(path, options)
   local probe <close>, start_error = Process.start({ "ffmpeg", "-version" }, {
      output = "/dev/null",
      errors = "/dev/null",
   })
   if not probe then
      return nil, explain_missing_ffmpeg(start_error)
   end
   local old = native.file.status(path)
   if old and old.kind == "file" then
      local file <close>, reason = native.file.begin_replace(path)
      if not file then
         return nil, reason
      end
   end
   local self = setmetatable({ path = path, fps = options.fps, frames = 0, scratch = {} }, Movie)
   self.is_live = options.is_live
   for _, name in ipairs { "movie", "log", "frames", "palette" } do
      local scratch, reason = open_scratch(paths.folder(path))
      if not scratch then
         self:close()
         return nil, reason
      end
      self.scratch[name] = scratch
   end
   -- Reserves a disk block, so that ffmpeg can still log that the disk is full.
   local has_room, reason = self.scratch.log.file:write("\n"):flush()
   if not has_room then
      self:close()
      return nil, reason
   end
   return self
end

---@param template string
---@return boolean? started
---@return string? reason
function Movie:start_pass(template)
   local values = {
      size = self.width .. "x" .. self.height,
      fps = text.exact_number(self.fps),
      -- The filter may drop a lone frame.
      resample = self.frames == 1 and "null" or ("fps=%s:eof_action=pass"):format(
         text.exact_number(math.min(self.fps, Movie.MAX_GIF_FPS))
      ),
      preset = self.is_live and "veryfast" or "medium",
   }
   for name, scratch in pairs(self.scratch) do
      values[name] = scratch.path
   end
   values.movie = self.is_live and "file:" .. self.path or values.movie
   local arguments = { "ffmpeg", "-nostdin", "-loglevel", "error", "-y" }
   for word in template:gmatch "%S+" do
      arguments[#arguments + 1] = word:gsub("{([%a_]+)}", values)
   end
   local encoder, reason = Process.start(arguments, {
      takes_input = true,
      outlives = self.is_live,
      output = "/dev/null",
      errors = self.scratch.log.path,
   })
   self.encoder = encoder
   return encoder and true, explain_missing_ffmpeg(reason)
end

---@return string # ffmpeg's error output.
function Movie:log()
   local file = self.scratch.log.file
   file:seek "set"
   return text.trim(file:read(2000) or "")
end

---@param status integer?
---@return string
function Movie:explain_failure(status)
   local output = self:log():gsub("/proc/%d+/fd/%d+", function()
      return self.path
   end)
   local signal = self.encoder:fatal_signal()
   local how = not status and "stopped reading"
      or signal and ("was ended by signal %d"):format(signal)
      or status == 0 and "ended without making the movie"
      or ("failed with status %d"):format(status)
   return "ffmpeg " .. how .. (output ~= "" and ": " .. output:gsub("\n", "\n  ") or "")
end

---Centres a picture on black of another size, cutting off what does not fit.
---@param bytes string
---@param width integer
---@param height integer
---@param new_width integer
---@param new_height integer
---@return string
local function reframe(bytes, width, height, new_width, new_height)
   local kept = math.min(width, new_width)
   local skipped, lead = (width - kept) // 2, (new_width - kept) // 2
   local left, right, rows = BLACK:rep(lead), BLACK:rep(new_width - kept - lead), {}
   for row = 0, new_height - 1 do
      local y = row + (height - new_height) // 2
      local start = 4 * (y * width + skipped)
      rows[row + 1] = y >= 0
            and y < height
            and left .. bytes:sub(start + 1, start + 4 * kept) .. right
         or BLACK:rep(new_width)
   end
   return table.concat(rows)
end

---Waits until ffmpeg has taken the frame.
---@param bytes string  RGBA, top row first.
---@param width integer
---@param height integer
---@return boolean? added
---@return string? reason
function Movie:add(bytes, width, height)
   if self.frames == 0 then
      local is_gif = paths.extension(self.path) == "gif"
      self.width, self.height, self.last_pass = width, height, is_gif and GIF_LAST_PASS or nil
      local started, reason = self:start_pass(is_gif and GIF_FIRST_PASS or Movie.MP4)
      if not started then
         return nil, reason
      end
   elseif width ~= self.width or height ~= self.height then
      bytes, self.is_resized = reframe(bytes, width, height, self.width, self.height), true
   end
   if not self.encoder:write(bytes) then
      return nil, self:explain_failure(self.encoder:wait(5))
   end
   self.frames = self.frames + 1
   return true
end

---@return boolean? saved
---@return string? reason
function Movie:put_in_place()
   local file <close>, reason = native.file.begin_replace(self.path)
   if not file then
      return nil, reason
   end
   for bytes in self.scratch.movie.file:lines(COPY_BYTES) do
      local written, failure = native.file.append(file, bytes)
      if not written then
         return nil, failure
      end
   end
   return native.file.commit(file, true)
end

---Ends the movie. Call again for as long as it returns false.
---@param seconds number?  The longest to wait for ffmpeg; nil waits until it is done.
---@return boolean? saved
---@return string? reason
function Movie:finish(seconds)
   if self.frames == 0 then
      return nil, "it has no frames"
   end
   self.encoder:close_input()
   local status, last_pass = self.encoder:wait(seconds), self.last_pass
   if not status then
      return false
   end
   local path = self.is_live and self.path or self.scratch[last_pass and "frames" or "movie"].path
   local made = native.file.status(path)
   if status ~= 0 or not made or made.size == 0 or self:log():find "rror %a+ing " then
      -- Some versions say "Error writing trailer" on a full disk, and exit with 0.
      return nil, self:explain_failure(status)
   elseif self.is_live then
      return true
   elseif not last_pass then
      return self:put_in_place()
   end
   self.last_pass = nil
   local started, reason = self:start_pass(last_pass)
   if not started then
      return nil, reason
   end
   return self:finish(seconds)
end

---Unless it was finished, the movie is discarded, or if live left unplayable.
function Movie:close()
   if self.encoder then
      self.encoder:close()
   end
   for _, scratch in pairs(self.scratch) do
      scratch.file:close()
   end
   self.encoder, self.scratch = nil, {}
end
Movie.__close = Movie.close

return Movie
