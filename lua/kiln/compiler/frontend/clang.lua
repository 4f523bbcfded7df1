-- Finds clang and its libclang, and says how to run them.
local capabilities = require "kiln.cl.capabilities"
local native = require "kiln.native"
local paths = require "kiln.util.paths"

local clang = {}

local CHOSEN = os.getenv "KILN_CLANG" or ""

clang.MISSING = CHOSEN == ""
      and "clang and libclang 14 or later are not installed (`sudo apt install clang libclang1`)"
   or ("KILN_CLANG is '%s', which is not a clang 14 or later with its libclang"):format(CHOSEN)

local OLDEST, NEWEST = 14, 39

---@class kiln.Clang
---@field program string
---@field library string
---@field headers string  The folder with opencl-c-base.h.

---@param folders string[]
---@param pattern string
---@param rest string
---@return string? # The first path that exists, of a folder, a name that matches, and `rest`.
local function find_in(folders, pattern, rest)
   for _, folder in ipairs(folders) do
      for _, name in ipairs(native.file.list(folder) or {}) do
         local path = folder .. "/" .. name .. rest
         if name:find(pattern) and native.file.status(path) then
            return path
         end
      end
   end
end

---@param path string  Of a clang that may exist.
---@return kiln.Clang?
local function inspect(path)
   local program = native.file.real_path(path)
   if not program then
      return nil
   end
   local prefix = paths.folder(paths.folder(program))
   local header = find_in(
      { prefix .. "/lib/clang", prefix .. "/lib64/clang", prefix .. "/../../clang" },
      "^" .. (program:match "%-(%d+)$" or "%d"),
      "/include/opencl-c-base.h"
   )
   local library = find_in({ prefix .. "/lib64", prefix .. "/lib" }, "^libclang[-%d]*%.so", "")
   local version = header and tonumber(header:match "(%d+)[%d.]*/include/[^/]*$")
   if header and library and (version or 0) >= OLDEST then
      return { program = program, library = library, headers = paths.folder(header) }
   end
end

---@return kiln.Clang?
local function search()
   if CHOSEN:find "/" then
      return inspect(CHOSEN)
   end
   for version = CHOSEN == "" and NEWEST or 0, OLDEST, -1 do
      local found = inspect(("/usr/lib/llvm-%d/bin/clang"):format(version))
         or inspect(("/usr/lib/llvm/%d/bin/clang"):format(version))
      if found then
         return found
      end
   end
   for folder in ((os.getenv "PATH" or "") .. ":/usr/bin"):gmatch "%f[^:%z]/[^:]*" do
      local found = inspect(folder .. "/" .. (CHOSEN == "" and "clang" or CHOSEN))
      if found then
         return found
      end
   end
end

---@type kiln.Clang|false|nil
local found

---@return kiln.Clang?
function clang.find()
   if found == nil then
      found = search() or false
   end
   return found or nil
end

---Those that the preprocessor and the parser share. Every feature is switched on, because it is for
---the driver to refuse what the device lacks.
---@param device kiln.Device|{ address_bits: integer }
---@param options string  Of the build.
---@param code string
---@return string[]
function clang.arguments(device, options, code)
   local is_wide = device.address_bits == 64
   local standard = options:match "%-cl%-std=CL(C%S+)"
      or capabilities.standard_of(options)
      or (device.opencl_c_version or ""):find "C 1%.[01]" and "1.2"
      or "3.0"
   local arguments = { "-x", "cl", "-cl-std=CL" .. standard, "-Xclang", "-cl-ext=+all" }
   local has_assembly = code:find "%f[%w]asm%f[^%w]"
   local target = has_assembly and "nvptx64-nvidia-nvcl" or is_wide and "spir64" or "spir"
   arguments[#arguments + 1] = "--target=" .. target
   arguments[#arguments + 1] = has_assembly and "-fasm" or nil
   return arguments
end

return clang
