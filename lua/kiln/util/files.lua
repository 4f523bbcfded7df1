-- Reading source files and replacing files. Failures come back as nil and a reason.
local Hook = require "kiln.util.hook"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"

local files = {}

files.MAX_SOURCE_BYTES = 16 << 20

files.EMBEDDED = paths.EMBEDDED

---@param path string
---@return boolean # Whether it is the path of an embedded file.
local function is_embedded(path)
   return path:sub(1, #files.EMBEDDED) == files.EMBEDDED
end

---@param path string
---@return string? content  Nil unless the path names an embedded file.
function files.embedded(path)
   return is_embedded(path) and native.system.embedded(path:sub(#files.EMBEDDED + 1)) or nil
end

---@param path string
---@return boolean # Whether it is in the embedded samples, each of which counts as the user's code.
function files.is_sample(path)
   return (path .. "/"):find(files.EMBEDDED .. "samples/", 1, true) == 1
end

---@param path string
---@return boolean # Whether it is in Kiln's own kernels or headers.
function files.is_builtin(path)
   return is_embedded(path) and not files.is_sample(path)
end

---Stored files contain these digests, so the algorithm must never change.
---@param content string
---@return string # The 64-bit FNV-1a hash, in hexadecimal.
function files.digest(content)
   return ("%016x"):format(native.system.hash(content))
end

---What must happen when a file changes: run the script again, or rebuild programs or shaders.
---@alias kiln.FileRole "script"|"kernel"|"shader"

---Call with the path and `kiln.FileRole` of every file that a sketch depends on, even a missing
---one, before it is read.
files.depend_on = Hook.new()

---@param path string
---@param limit integer
---@return string? content
---@return string? reason
function files.read(path, limit)
   local status, reason = native.file.status(path)
   if not status then
      return nil, reason
   elseif status.kind == "folder" then
      return nil, "it is a folder"
   end
   local file <close>, failure = io.open(path, "rb")
   if not file then
      return nil, tostring(failure):match ".*: (.*)"
   end
   -- A pipe has no size, so it is read to just past the limit.
   local content, problem = false, nil ---@type string|false|nil, string?
   if status.size <= limit then
      content, problem = file:read(status.kind == "file" and "a" or limit + 1)
   end
   if problem then
      return nil, problem
   elseif content == false or #(content or "") > limit then
      return nil, "it is larger than the limit of " .. text.bytes(limit)
   end
   return content or ""
end

---Unsaved editor text, which is read in place of the file, by the file's real path.
---@type table<string, string>
local unsaved = {}

---@param real_path string
---@param content string?  Nil goes back to what is on disk.
function files.set_unsaved(real_path, content)
   unsaved[real_path] = content
end

---@param real_path string
---@return string?
function files.get_unsaved(real_path)
   return unsaved[real_path]
end

---Lua or OpenCL C, without its byte order mark and with plain line endings.
---@param path string
---@param role kiln.FileRole?  Given if the sketch depends on the file.
---@return string? content
---@return string? reason
function files.read_source(path, role)
   local embedded = files.embedded(path)
   if embedded then
      return embedded
   elseif role then
      files.depend_on(path, role)
   end
   local content, reason = next(unsaved) and unsaved[native.file.real_path(path)], nil
   if not content then
      content, reason = files.read(path, files.MAX_SOURCE_BYTES)
   end
   if content then
      content, reason = text.decode(content)
   end
   if not content then
      return nil, reason
   end
   -- DOS editors end a file with Ctrl+Z.
   return text.normalize(content:byte(-1) == 26 and content:sub(1, -2) or content)
end

---A remedy to append to "No such file", if a file in the same folder has a similar name.
---@param path string
---@return string
function files.suggest(path)
   if native.file.status(path) then
      return ""
   elseif ("/" .. path):find "/~/" then
      return '; only a shell expands ~, so use os.getenv "HOME"'
   end
   local nearest = text.nearest(paths.name(path), native.file.list(paths.folder(path)) or {})
   return nearest and nearest ~= paths.name(path) and ("; did you mean '%s'?"):format(nearest) or ""
end

---Replaces a file in one step, or leaves it as it was.
---@param path string
---@param content string
---@param options { durable: boolean }?  Not durable: faster, but a power cut may damage the file.
---@return boolean? replaced
---@return string? reason
function files.replace(path, content, options)
   local file <close>, reason = native.file.begin_replace(path)
   if not file then
      return nil, reason
   end
   local written, failure = native.file.append(file, content)
   if not written then
      return nil, failure
   end
   return native.file.commit(file, not options or options.durable)
end

---@param path string
---@return boolean? made
---@return string? reason
function files.make_folders(path)
   if native.file.status(path) then
      return true
   elseif paths.folder(path) ~= path then
      local made, reason = files.make_folders(paths.folder(path))
      if not made then
         return nil, reason
      end
   end
   return native.file.make_folder(path)
end

---Writes text or data that has no file of its own to the cache folder.
---@param name string
---@param content string
---@return string? path
---@return string? reason
function files.cache_copy(name, content)
   local base = paths.user_folder("XDG_CACHE_HOME", ".cache")
   local path = base and ("%s/copies/%s/%s"):format(base, files.digest(content), name)
   if not path or files.read(path, #content) == content then
      return path, not path and "there is no home folder" or nil
   end
   local is_written, reason = files.make_folders(paths.folder(path))
   if is_written then
      is_written, reason = files.replace(path, content, { durable = false })
   end
   return is_written and path or nil, reason
end

return files
