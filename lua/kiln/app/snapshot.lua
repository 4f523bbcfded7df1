-- Saves what a sketch shows: pictures pixel for pixel, scenes and plots at a given size. Several
-- views stand side by side.
local Sketch = require "kiln.live.sketch"
local Views = require "kiln.live.views"
local files = require "kiln.core.files"
local native = require "kiln.native"
local stream = require "kiln.core.stream"
local view_displays = require "kiln.app.view_displays"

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

---@param view kiln.View
---@param size integer[]
---@return { width: integer, height: integer, bytes: string }
local function picture_of(view, size)
   if view.kind ~= Views.PICTURE then
      local bytes = view_displays.of(view).pixels(view, size[1], size[2])
      return { width = size[1], height = size[2], bytes = bytes }
   end
   local canvas = view.front.canvas
   return { width = canvas.pixels.width, height = canvas.pixels.height, bytes = canvas:read() }
end

---@param views kiln.Views
---@param size integer[]?  Of each scene and plot.
---@return string? bytes  RGBA, top row first.
---@return integer|string width  Or why there are none.
---@return integer? height
function snapshot.pixels(views, size)
   local _ <close> = stream.mute()
   local pictures = {}
   for _, view in ipairs(views.list) do
      if view.front then
         local is_drawn, picture = pcall(picture_of, view, size or Sketch.DEFAULT_SIZE)
         if not is_drawn then
            return nil, tostring(picture)
         end
         pictures[#pictures + 1] = picture
      end
   end
   if #pictures == 0 then
      return nil, "nothing was shown; call kiln.show with a buffer or an image"
   elseif #pictures == 1 then
      return pictures[1].bytes, pictures[1].width, pictures[1].height
   end
   return join(pictures)
end

---@param views kiln.Views
---@param path string
---@param size integer[]?  Of each scene and plot.
---@return boolean? saved
---@return string? reason
function snapshot.save(views, path, size)
   local bytes, width, height = snapshot.pixels(views, size)
   if not bytes then
      return nil, width --[[@as string]]
   end
   ---@cast width integer
   ---@cast height integer
   local file, reason = native.picture.encode_png(bytes, width, height, 4)
   if not file then
      return nil, reason
   end
   return files.replace(path, file)
end

return snapshot
