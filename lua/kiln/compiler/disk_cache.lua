-- Caches binaries and probe results under $XDG_CACHE_HOME/kiln. Entries are replaced atomically and
-- checked when read, so several processes can share the folder and any entry may be lost.
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"

local disk_cache = {}

local DEFAULT_LIMIT_MIB = 256
local MAX_ENTRIES = 2000 -- Each write looks at all of them.
local HEADER = "kiln cache 1\n"

---@return integer bytes
local function limit()
   local mebibytes = tonumber(os.getenv "KILN_CACHE_MIB" or "") or DEFAULT_LIMIT_MIB
   return math.floor(math.max(0, math.min(mebibytes, 1 << 20)) * (1 << 20))
end

---@return string?
local function folder()
   local base = paths.user_folder("XDG_CACHE_HOME", ".cache")
   return base and limit() > 0 and base .. "/programs" or nil
end

---@return boolean
function disk_cache.is_enabled()
   return folder() ~= nil
end

---@param path string
---@return boolean # Whether nothing has been stored since that file was last changed.
function disk_cache.is_older_than(path)
   local own, other = native.file.status(folder() or ""), native.file.status(path)
   return not own or other ~= nil and own.modified < other.modified
end

---A key that is specific to one device and driver.
---@param device kiln.Device
---@param ... string
---@return string
function disk_cache.key(device, ...)
   local platform = device.platform
   local parts = { native.system.version, platform.name, platform.version, device.name }
   parts[#parts + 1] = ("%s\0%s"):format(device.version, device.driver_version)
   parts[#parts + 1] = os.getenv "POCL_EXTRA_BUILD_FLAGS" or ""
   parts[#parts + 1] = os.getenv "OCLGRIND_BUILD_OPTIONS" or ""
   return table.concat(table.move({ ... }, 1, select("#", ...), #parts + 1, parts), "\0")
end

---@param key string
---@return string?
local function path_of(key)
   local base = folder()
   return base and base .. "/" .. files.digest(key)
end

---@param key string
---@return string?
function disk_cache.get(key)
   local path = path_of(key)
   local content = path and files.read(path, limit())
   if not path or not content or content:sub(1, #HEADER) ~= HEADER then
      return nil
   end
   -- The whole key is stored, so a collision of names is only a miss.
   local is_whole, stored_key, value, checksum =
      pcall(string.unpack, "<s8s8i8", content, #HEADER + 1)
   if is_whole and stored_key == key and checksum == native.system.hash(value) then
      native.file.touch(path)
      return value
   end
end

---Removes the least recently used entries.
---@param base string
local function trim(base)
   local entries, total = {}, 0
   for _, name in ipairs(native.file.list(base) or {}) do
      local status = native.file.status(base .. "/" .. name)
      if status then
         entries[#entries + 1], total = { name = name, status = status }, total + status.size
      end
   end
   table.sort(entries, function(a, b)
      return a.status.modified < b.status.modified
   end)
   for i, entry in ipairs(entries) do
      if total <= limit() and #entries - i < MAX_ENTRIES then
         break
      end
      os.remove(base .. "/" .. entry.name)
      total = total - entry.status.size
   end
end

---A cache that cannot be written is not an error: the work is just done again.
---@param key string
---@param value string
function disk_cache.put(key, value)
   local base, path = folder(), path_of(key)
   local content = HEADER .. string.pack("<s8s8i8", key, value, native.system.hash(value))
   if base and path and #content <= limit() and files.make_folders(base) then
      files.replace(path, content, { durable = false })
      trim(base)
   end
end

return disk_cache
