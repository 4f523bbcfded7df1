-- Runs ffmpeg and ffprobe on a user's file. They are child processes, so a damaged file cannot crash
-- Kiln, and their many libraries stay apart from the drivers'.
local Process = require "kiln.util.process"
local TemporaryFolder = require "kiln.util.temporary_folder"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local native = require "kiln.native"

local ffmpeg = {}

-- The containers that may be read. Playlists, which name other files or addresses, are left out.
local CONTAINERS = "mov,matroska,avi,asf,flv,gif,apng,ivf,mpeg,mpegts,mpegvideo,mxf,nut,ogg,"
   .. "yuv4mpegpipe,h264,hevc,mjpeg,wav,w64,flac,mp3,aac,aiff,au,caf"

-- What ffmpeg says of files that end too soon.
local TRUNCATED = {
   "moov atom not found",
   "error reading header",
   "partial file",
   "ended prematurely",
   "Packet corrupt",
   "filesize and duration do not match",
}

local MAX_LOG_BYTES = 1 << 16
local MAX_REPORT_BYTES = 256 << 20

ffmpeg.POLL_SECONDS = 0.001

---The arguments that name an input, such that it is never taken for a protocol or an option.
---@param path string
---@param format string?  If it is not a container.
---@return string[]
function ffmpeg.input(path, format)
   local name = format == "v4l2" and path or "file:" .. path
   local option = format and "-f" or "-format_whitelist"
   return { "-protocol_whitelist", "file", option, format or CONTAINERS, "-i", name }
end

---@param who string
---@param words (string|string[])[]  A string is split at spaces, so a path must be in a list.
---@param output string  The file that gets its standard output.
---@return kiln.Process # Reading it gives its log.
function ffmpeg.start(who, words, output)
   local arguments = {}
   for _, item in ipairs(words) do
      for word in (type(item) == "string" and item or ""):gmatch "%S+" do
         arguments[#arguments + 1] = word
      end
      if type(item) == "table" then
         table.move(item, 1, #item, #arguments + 1, arguments)
      end
   end
   local process, reason = Process.start(arguments, {
      output = output,
      pipes_errors = true,
      environment = { FFREPORT = false, AV_LOG_FORCE_NOCOLOR = "1" },
   })
   local message = "%s: it needs %s, which could not be run (%s); install ffmpeg, "
      .. "as with `sudo apt install ffmpeg`"
   return process or errors.raise(message, who, arguments[1], reason)
end

---Raises the failure of a process that has ended.
---@param who string
---@param process kiln.Process
---@param log string
function ffmpeg.fail(who, process, log)
   if log:find("Format not on whitelist", 1, true) then
      errors.raise("%s: it is a playlist, or another format that Kiln does not read", who)
   end
   local signal = process:fatal_signal()
   local reason = signal and ("it was ended by signal %d"):format(signal)
      or (log:match "[^\n]+" or "it gave no reason"):gsub("^%[.-%] ", ""):gsub("^file:.*: ", "")
   errors.raise("%s: ffmpeg cannot decode it (%s)", who, (reason:gsub("%c", " ")))
end

---Runs a process to its end, while the window goes on. Raises if it fails, or warns of truncation.
---@param who string
---@param words (string|string[])[]
---@param output string
function ffmpeg.run(who, words, output)
   local process <close> = ffmpeg.start(who, words, output)
   local log = ""
   repeat
      native.system.wait(ffmpeg.POLL_SECONDS)
      local status, text = process:wait(0), process:read() or ""
      local recent = log:sub(-100) .. text
      for _, sign in ipairs(TRUNCATED) do
         -- A broadcast may lose packets anywhere.
         if recent:find(sign, 1, true) and not recent:find("[mpegts @", 1, true) then
            errors.raise("%s: the file is truncated or damaged; copy or export it again", who)
         end
      end
      log = (log .. text):sub(-MAX_LOG_BYTES)
      if status and status ~= 0 then
         ffmpeg.fail(
            who,
            process,
            log:match "Format not on whitelist" or log:match "([^\n]+)\n*$" or ""
         )
      end
   until status
end

---@param who string
---@param words (string|string[])[]
---@return string # Its standard output.
local function read_output(who, words)
   local folder <close> = TemporaryFolder.new()
   local path = folder.path .. "/output"
   ffmpeg.run(who, words, path)
   return errors.check(who, files.read(path, MAX_REPORT_BYTES))
end

---@param who string
---@param input string[]
---@param stream string  Such as "a:0".
---@param entries string
---@return string # A line for each packet and stream, such as "packet|pts=0|flags=K_".
function ffmpeg.probe(who, input, stream, entries)
   local options = "ffprobe -v warning -of compact -select_streams %s -show_entries %s"
   return read_output(who, { options:format(stream, entries), input })
end

---@type string?
local passthrough

---@param who string
---@return string # The option that makes ffmpeg neither drop nor repeat frames. 5.1 renamed it.
function ffmpeg.passthrough(who)
   if not passthrough then
      local major = read_output(who, { "ffmpeg -version" }):match "libavformat%s+(%d+)"
      passthrough = (tonumber(major) or 60) >= 60 and "-fps_mode passthrough"
         or "-vsync passthrough"
   end
   return passthrough
end

return ffmpeg
