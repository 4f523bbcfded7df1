-- kiln.video. This file loads the rest only when a video is opened.
local numbered = require "kiln.util.numbered"
local paths = require "kiln.util.paths"

local video = {}

local EXTENSIONS = " 3gp apng avi flv gif h264 hevc ivf m2ts m4v mjpeg mkv mov mp4 mpeg mpg mts mxf nut "
   .. "ogv ts webm wmv y4m "

---@param path string
---@return boolean # Whether it is named like a video, an image sequence or a camera.
function video.is_video(path)
   return EXTENSIONS:find(" " .. paths.extension(path) .. " ", 1, true) ~= nil
      or #select(2, numbered.parse(path)) == 1
      or path:find "^/dev/video%d+$" ~= nil
end

---The same path and options give the same image, also after a reload. The video plays until a reload
---no longer opens or holds that image, or until the image is released.
---@param sketch kiln.Sketch
---@param path string  Already relative to the current folder.
---@param options kiln.VideoOptions?
---@param name string?  Starts messages, in place of "kiln.video".
---@return kiln.Image
function video.open(sketch, path, options, name)
   return require("kiln.features.video.set").of(sketch):open(name or "kiln.video", path, options)
end

return video
