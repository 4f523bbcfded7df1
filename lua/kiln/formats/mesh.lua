-- OBJ, PLY, STL and glTF files, as tables of buffers. A worker turns them into raw files.
local TemporaryFolder = require "kiln.util.temporary_folder"
local Worker = require "kiln.util.worker"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local inputs = require "kiln.formats.input"
local is_whole = require "kiln.formats.mesh_length"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local picture = require "kiln.formats.picture"
local raw = require "kiln.formats.raw"

local mesh = {}

mesh.LOAD_OPTIONS = { smooth = "boolean" }

local ARRAYS =
   { positions = "float4", indices = "uint", normals = "float4", uv = "float2", colors = "float4" }

---@param worker kiln.Worker
---@return kiln.MeshAnswer
local function await(worker)
   local answer
   while not answer do
      local status, is_idle = worker:poll(function(message)
         answer = message
      end, function() end)
      if status and not answer then
         local failure = "the file is damaged (assimp crashed or hung on it); export it again"
         return { files = {}, failure = failure }
      elseif is_idle then
         native.system.wait(0.001)
      end
   end
   return answer
end

---@param input kiln.Input
---@param wanted string  Often a path on the machine that made the mesh.
---@return string? path
local function find_texture(input, wanted)
   for _, path in ipairs { wanted, paths.join(paths.folder(input.path), paths.name(wanted)) } do
      files.depend_on(path, "script")
      if native.file.status(path) then
         return path
      end
   end
   errors.warn(("%s: its texture %s is missing; put it beside the mesh"):format(input.who, wanted))
end

---@param input kiln.Input
---@param options table
---@return kiln.Model
function mesh.load(input, options)
   local who = input.who
   inputs.check_size(input, "a mesh")
   local folder <close> = TemporaryFolder.new()
   local worker <close> = Worker.start({ "--mesh" }, { takes_input = true, output = "/dev/null" })
   worker:command {
      path = input.path,
      kind = input.kind,
      folder = folder.path,
      smooth = options.smooth,
   }
   if is_whole[input.kind] and not is_whole[input.kind](input) then
      errors.raise("%s: the file is truncated or damaged; copy or export it again", who)
   end
   local answer = await(worker)
   for path in pairs(answer.files) do
      files.depend_on(path, "script")
   end
   errors.check(who, not answer.failure, answer.failure)

   local model = {}
   for name, type in pairs(ARRAYS) do
      local path = folder.path .. "/" .. name
      local array <close> = native.file.status(path) and inputs.open(who, input.context, path)
      model[name] = array and raw.load(array, { type = type })
   end
   local path = answer.texture and find_texture(input, answer.texture) or folder.path .. "/texture"
   if native.file.status(path) then
      local label = ("%s: its texture%s"):format(who, answer.texture and " " .. path or "")
      local texture <close> = inputs.open(label, input.context, path)
      model.texture = picture.load(texture, {})
   end
   return model
end

return mesh
