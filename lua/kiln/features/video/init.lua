-- kiln.video. This file loads the rest only when a video is opened.

local video = {}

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
