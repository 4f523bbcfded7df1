-- Fills a bare kernel's memory from its `@file`: a picture, a video, a mesh or numbers. Each file is a
-- control.
local files = require "kiln.util.files"
local formats = require "kiln.formats"
local is_video = require "kiln.formats.is_video"
local kiln = require "kiln"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local types = require "kiln.cl.types"

local media = {}

---The names of memory that a mesh fills.
media.PARTS =
   { positions = true, normals = true, uv = true, colors = true, indices = true, texture = true }

---@param storage kiln.Storage
---@return string|integer? # Changes when kept memory would be misread.
function media.layout_of(storage)
   return storage.format or types.state(storage.type).layout
end

---@param sketch kiln.Sketch
---@param storage kiln.Storage
---@return string # The path that its control has now.
local function declare_control(sketch, storage)
   local folder, path = paths.folder(sketch.path), assert(storage.path)
   local inside = folder == "." and path
      or path:sub(1, #folder + 1) == folder .. "/" and path:sub(#folder + 2)
   local default = inside or native.file.real_path(path) or path
   local value = kiln.param(storage.name, default, { file = true }).value
   return (value == default or value == "") and path or paths.join(folder, value)
end

---@param model table<string, kiln.Memory>
---@param storage kiln.Storage
---@param part string
---@return kiln.Memory # Raises if the parameter's type does not suit it.
function media.part_of(model, storage, part)
   local memory = model[part] --[[@as kiln.Buffer]]
   local is_image = native.object.class_of(memory) == "image"
   local fits = is_image == storage.is_image
      and (
         is_image
         or storage.type.size == memory.type.size
            and native.type.reads_as(memory.type, storage.type)
      )
   if not fits then
      local wanted = is_image and "read_only image2d_t" or ("global %s*"):format(memory.type.name)
      error(("'%s' gets the mesh's %s; declare it as %s"):format(storage.name, part, wanted), 0)
   end
   return memory
end

---@param path string
---@param storage kiln.Storage
---@param needs_normals boolean
---@return kiln.Memory
---@return table<string, kiln.Memory>? model
local function read(path, storage, needs_normals)
   local kind, name = formats.kind_of(path), storage.name
   if kind == "mesh" then
      local model = kiln.load(path, { smooth = needs_normals })
      local part = storage.is_image and "texture" or model[name] and name or "positions"
      if not model[part] then
         error(("%s has no %s"):format(path, part), 0)
      end
      return media.part_of(model, storage, part), model
   elseif storage.is_image and kind ~= "picture" and native.file.status(path) then
      error(("%s is not a picture; declare '%s' as a global pointer"):format(path, name), 0)
   end
   -- For read_imagef the file's own format is exact, and the smallest.
   local options =
      { type = storage.type, format = storage.format ~= "rgba32f" and storage.format or nil }
   return kind == "npz" and kiln.load(path, { arrays = { [name] = options } })[name]
      or kiln.load(path, options)
end

---@class kiln.LoadedFile
---@field path string
---@field memory kiln.Memory
---@field model table<string, kiln.Memory>?  If it is a part of one.
---@field is_video boolean?

---Raises if it cannot.
---@param sketch kiln.Sketch
---@param storage kiln.Storage
---@param needs_normals boolean
---@return kiln.LoadedFile
function media.load(sketch, storage, needs_normals)
   local path = declare_control(sketch, storage)
   local loaded = { path = path }
   if files.embedded(path) then -- A sample's data, which other programs must be able to open.
      local copy, reason = files.cache_copy(paths.name(path), assert(files.embedded(path)))
      path = copy or error(("cannot copy %s to the cache folder: %s"):format(path, reason), 0)
   end
   local status = native.file.status(path)
   if
      storage.is_image and (status and status.kind == "folder" or not status and path:find "[*#]")
   then
      error(("%s is not a file; name an image sequence as in frame%%04d.png"):format(path), 0)
   elseif is_video(path) then
      if not storage.is_image then
         error(("%s is a video; declare '%s' as read_only image2d_t"):format(path, storage.name), 0)
      end
      loaded.memory, loaded.is_video = kiln.video(path), true
      return loaded
   end
   files.depend_on(path, "script")
   local before = sketch.kept[storage.name]
   loaded.memory, loaded.model = kiln.keep(storage.name, function()
      return read(path, storage, needs_normals)
   end, path, media.layout_of(storage), status and status.version, needs_normals)
   if loaded.model and before and before.arguments[1] ~= path then
      sketch.views.camera.is_placed = false -- Another model may have any size.
   end
   return loaded
end

return media
