-- Saves what a sketch shows, pixel for pixel. Several views stand side by side.
local files = require "kiln.core.files"
local native = require "kiln.native"
local stream = require "kiln.core.stream"

local snapshot = {}

local BLACK = "\0\0\0\255"

---@param pictures { width: integer, height: integer, bytes: string }[]
---@return string bytes
---@return integer width
---@return integer height
local function join(pictures)
   local width, height, parts = 0, 0, {}
   for _, picture in ipairs(pictures) do
      width, height = width + picture.width, math.max(height, picture.height)
   end
   for y = 0, height - 1 do
      for _, picture in ipairs(pictures) do
         local stride = 4 * picture.width
         parts[#parts + 1] = y < picture.height
               and picture.bytes:sub(y * stride + 1, (y + 1) * stride)
            or BLACK:rep(picture.width)
      end
   end
   return table.concat(parts), width, height
end

---@param views kiln.Views
---@param path string
---@return boolean? saved
---@return string? reason
function snapshot.save(views, path)
   local _ <close> = stream.mute()
   local pictures = {}
   for _, view in ipairs(views.list) do
      local canvas = view.front and view.front.canvas
      pictures[#pictures + 1] = canvas
         and { width = canvas.pixels.width, height = canvas.pixels.height, bytes = canvas:read() }
   end
   if #pictures == 0 then
      return nil, "nothing was shown; call kiln.show with a buffer or an image"
   end
   local bytes, width, height = join(pictures)
   local file, reason = native.picture.encode_png(bytes, width, height, 4)
   if not file then
      return nil, reason
   end
   return files.replace(path, file)
end

return snapshot
