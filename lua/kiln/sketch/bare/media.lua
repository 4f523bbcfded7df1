-- Fills a bare kernel's memory from its `@file`: a picture, a video, a mesh or numbers. Each file is a
-- control.
local files = require "kiln.util.files"
local kiln = require "kiln"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local types = require "kiln.cl.types"

local media = {}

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

---Raises if it cannot.
---@param sketch kiln.Sketch
---@param storage kiln.Storage
---@return kiln.Memory
---@return table<string, kiln.Memory>? model  If it is a part of one.
---@return boolean? is_video
function media.load(sketch, storage)
   local path = declare_control(sketch, storage)
   if files.embedded(path) then -- A sample's data, which other programs must be able to open.
      local copy, reason = files.cache_copy(paths.name(path), assert(files.embedded(path)))
      path = copy or error(("cannot copy %s to the cache folder: %s"):format(path, reason), 0)
   end
   if require "kiln.formats.is_video"(path) then
      if not storage.is_image then
         error(("%s is a video; declare '%s' as read_only image2d_t"):format(path, storage.name), 0)
      end
      return kiln.video(path), nil, true
   end
   files.depend_on(path, "script")
   local status, is_mesh = native.file.status(path), require("kiln.formats").kind_of(path) == "mesh"
   -- For read_imagef the file's own format is exact, and the smallest.
   local format = storage.format ~= "rgba32f" and storage.format or nil
   ---@return kiln.Memory, table<string, kiln.Memory>?
   local function load()
      local loaded =
         kiln.load(path, not is_mesh and { type = storage.type, format = format } or nil)
      if is_mesh then
         local part = storage.is_image and "texture"
            or loaded[storage.name] and storage.name
            or "positions"
         if not loaded[part] then
            error(("%s has no %s"):format(path, part), 0)
         end
         return media.part_of(loaded, storage, part), loaded
      elseif storage.is_image and native.object.class_of(loaded) ~= "image" then
         error(
            ("%s is not a picture; declare '%s' as a global pointer"):format(path, storage.name),
            0
         )
      end
      return loaded
   end
   return kiln.keep(storage.name, load, media.layout_of(storage), path, status and status.version)
end

return media
