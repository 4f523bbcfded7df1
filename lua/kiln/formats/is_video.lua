local numbered = require "kiln.util.numbered"
local paths = require "kiln.util.paths"

local EXTENSIONS = " 3gp apng avi flv gif h264 hevc ivf m2ts m4v mjpeg mkv mov mp4 mpeg mpg mts mxf nut "
   .. "ogv ts webm wmv y4m "

---@param path string
---@return boolean # Whether it is named like a video, an image sequence or a camera.
return function(path)
   return EXTENSIONS:find(" " .. paths.extension(path) .. " ", 1, true) ~= nil
      or #select(2, numbered.parse(path)) == 1
      or path:find "^/dev/video%d+$" ~= nil
end
