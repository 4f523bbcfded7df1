-- Tells from a file's name what it holds, to find the control that a dropped file suits.
local paths = require "kiln.util.paths"

local file_kinds = {}

local EXTENSIONS = {
   picture = "png jpg jpeg bmp tga gif tif tiff webp pnm pbm pgm ppm pfm exr hdr",
   video = "mp4 m4v mov mkv webm avi mpg mpeg ogv y4m",
   mesh = "obj ply stl gltf glb",
   sound = "wav flac mp3 ogg opus m4a aiff",
}
local IS_IMAGE = { picture = true, video = true }

local KINDS = {}
for kind, extensions in pairs(EXTENSIONS) do
   for extension in extensions:gmatch "%S+" do
      KINDS[extension] = kind
   end
end

---@param path string
---@return string
local function kind_of(path)
   return KINDS[paths.extension(path)] or paths.extension(path)
end

---@param dropped string
---@param present string  The control's file.
---@return integer # Higher for a better match.
function file_kinds.similarity(dropped, present)
   local new, old = kind_of(dropped), kind_of(present)
   return present == "" and 1 or new == old and 3 or IS_IMAGE[new] and IS_IMAGE[old] and 2 or 0
end

return file_kinds
