-- Writes an export's files to their folder: all of them or none, and without changing other files.
local StagedFolder = require "kiln.util.staged_folder"
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"

local folder = {}

---Lists what an export wrote, so that the next one can tell its leftovers from the user's files.
local MANIFEST, MANIFEST_HEAD = ".kiln-export", "kiln export 1\n"
local MAX_FILE_BYTES = 1 << 31

---@param path string
---@return string[] # The files of an earlier export that nobody has changed since.
local function list_unchanged(path)
   local manifest, names = files.read(paths.join(path, MANIFEST), MAX_FILE_BYTES) or "", {}
   for hash, name in
      (manifest:find(MANIFEST_HEAD, 1, true) == 1 and manifest or ""):gmatch "\n(%x+) (%S+)"
   do
      local is_inside = name:find "^%w[%w_./-]*$" and not name:find "%.%."
      local content = is_inside and files.read(paths.join(path, name), MAX_FILE_BYTES)
      names[#names + 1] = content and files.digest(content) == hash and name or nil
   end
   return names
end

---Raises if it fails, and then leaves everything as it was.
---@param path string
---@param export kiln.Export
function folder.write(path, export)
   local contents, names, manifest = {}, text.sorted_keys(export.files), { MANIFEST_HEAD }
   for i, name in ipairs(names) do
      contents[name] = export.files[name]
      manifest[i + 1] = ("%s %s\n"):format(files.digest(contents[name]), name)
      local target = paths.join(path, name)
      local is_original = export.originals[native.file.real_path(target)]
      local reason = "the script was built from it; export to another folder"
      StagedFolder.check_write(target, not is_original, reason)
   end
   names[#names + 1], contents[MANIFEST] = MANIFEST, table.concat(manifest)

   local leftovers = list_unchanged(path)
   local staged <close> = StagedFolder.new(path)
   for _, name in ipairs(names) do
      staged:write(name, contents[name])
   end
   staged:commit(names)
   for _, name in ipairs(leftovers) do
      local target = paths.join(path, name)
      if not contents[name] and not export.originals[native.file.real_path(target)] then
         os.remove(target)
      end
   end
end

return folder
