local check = require "kiln.util.check"
local errors = require "kiln.util.errors"

local paths = {}

---Starts the path of a file that is compiled into Kiln, such as "[kiln] kernels/kiln/noise.h".
paths.EMBEDDED = "[kiln] "

---@param path string
---@return string # "." for a bare name
function paths.folder(path)
   local folder = path:match "^(.*)/[^/]*$"
   return folder == "" and "/" or folder or "."
end

---@param path string
---@return string
function paths.name(path)
   return path:match "[^/]*$"
end

---@param path string
---@return string # In lower case, without the dot; "" if there is none.
function paths.extension(path)
   return (path:match "%.([^./]+)$" or ""):lower()
end

---@param path string
---@return boolean # Whether it is named like a script or a bare kernel.
function paths.is_sketch(path)
   return paths.extension(path) == "lua" or paths.extension(path) == "cl"
end

---@param folder string
---@param path string
---@return string
function paths.join(folder, path)
   if path:sub(1, 1) == "/" or folder == "." or path:sub(1, #paths.EMBEDDED) == paths.EMBEDDED then
      return path
   end
   return folder:gsub("/$", "") .. "/" .. path:gsub("^%./", "")
end

---A part of a file's name that means the same to every shell, file system and build tool.
---@param wish string
---@return string
function paths.safe_stem(wish)
   local stem = wish:gsub("[^A-Za-z0-9_-]+", "_"):gsub("^[_-]+", ""):sub(1, 60)
   stem = stem:gsub("_+$", "")
   return stem ~= "" and stem or "program"
end

---Kiln's folder within one of the user's XDG base folders.
---@param variable string  Such as "XDG_CACHE_HOME".
---@param default string  Within the home folder.
---@return string? # Nil if there is no home either.
function paths.user_folder(variable, default)
   local base, home = os.getenv(variable), os.getenv "HOME"
   if not (base and base:find "^/") then
      base = home and home ~= "" and home .. "/" .. default or nil
   end
   return base and base .. "/kiln"
end

---@return string? # Where the prompt's history and unsaved text are kept.
function paths.state_folder()
   return paths.user_folder("XDG_STATE_HOME", ".local/state")
end

---The folder of the script that is calling Kiln.
---@return string
function paths.caller_folder()
   local caller = errors.caller()
   return caller and caller.path and paths.folder(caller.path) or "."
end

---Checks a path that a script gave, and makes it relative to that script.
---@param who string
---@param path any
---@return string
function paths.from_caller(who, path)
   if type(path) ~= "string" or path == "" or path:find "\0" then
      check.refuse(who, "the path", "a file name", path)
   end
   return paths.join(paths.caller_folder(), path)
end

return paths
