-- kiln.load and memory:save: picks the format, opens the file, and calls the format's module.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local inputs = require "kiln.formats.input"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local paths = require "kiln.util.paths"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"
local transfer = require "kiln.cl.transfer"
local unsupported = require "kiln.formats.unsupported"

local formats = {}

---@class kiln.OutputFile
---@field who string
---@field file kiln.AtomicFile
---@field kind string

---@class kiln.FileFormat
---@field LOAD_OPTIONS table<string, string>
---@field SAVE_OPTIONS table<string, table<string, string>>  For each kind.
---@field load fun(input: kiln.Input, options: table): any
---@field save fun(output: kiln.OutputFile, memory: kiln.Memory, options: table)

local MODULES = {
   picture = "png jpeg hdr tiff exr bmp tga gif webp pnm pfm",
   mesh = "obj ply stl gltf glb",
   sound = "wav mp3 flac ogg opus m4a aiff",
   npy = "npy",
   npz = "npz",
   csv = "csv tsv",
   raw = "raw",
}
local SAVED = "png jpeg hdr tiff exr npy csv tsv raw"

---The module for each kind of file, and whether it can be saved.
local KINDS, IS_SAVED = {}, {}
local EXTENSIONS =
   { jpg = "jpeg", tif = "tiff", pbm = "pnm", pgm = "pnm", ppm = "pnm", txt = "csv", bin = "raw" }
for module, kinds in pairs(MODULES) do
   for kind in kinds:gmatch "%S+" do
      KINDS[kind], EXTENSIONS[kind] = module, kind
   end
end
for kind in SAVED:gmatch "%S+" do
   IS_SAVED[kind] = true
end

---@param who string
---@param path string
---@param options any
---@return string?
local function find_kind(who, path, options)
   local kind = type(options) == "table" and options.kind
   if kind then
      check.choice(who, "kind of file", kind, KINDS)
   end
   return kind or EXTENSIONS[paths.extension(path)]
end

---What a file's extension says that it holds.
---@param path string
---@return "picture"|"mesh"|"sound"|"npy"|"npz"|"csv"|"raw"
function formats.kind_of(path)
   return KINDS[EXTENSIONS[paths.extension(path)]] or "raw"
end

---@param kind string
---@return kiln.FileFormat
local function format_for(kind)
   return (require("kiln.formats." .. KINDS[kind]))
end

---@param who string
---@param options any
---@param expected table<string, string>
---@return table
local function check_options(who, options, expected)
   local all = tables.copy(expected)
   all.kind = "string"
   return check.options(who, options, all)
end

---@param context kiln.Context
---@param path any
---@param options any
---@return any # Memory, or a table of it.
function formats.load(context, path, options)
   path = paths.from_caller("kiln.load", path)
   files.depend_on(path, "script")
   local who = "kiln.load: " .. path
   local input <close> = inputs.open(who, context, path)
   local kind = find_kind(who, path, options)
   input.kind = kind
   -- Other formats check their own signatures, and a script that skips a header knows that it is there.
   local is_bare = not kind or kind == "raw" or KINDS[kind] == "csv"
   local is_known = type(options) == "table" and (options.kind or options.offset or options.skip)
   if is_bare and not is_known then
      unsupported.check(input, not kind and paths.extension(path) or nil)
   end
   local format = format_for(kind or "raw")
   return format.load(input, check_options(who, options, format.LOAD_OPTIONS))
end

---@param memory kiln.Memory
---@param path any
---@param options any
function formats.save(memory, path, options)
   local class = object.state(memory).class
   path = paths.from_caller(class .. ":save", path)
   local who = ("%s:save: %s"):format(class, path)
   local kind = find_kind(who, path, options)
   if not IS_SAVED[kind] then
      local saved = {}
      for extension, known in pairs(EXTENSIONS) do
         saved[extension] = IS_SAVED[known]
      end
      errors.raise(
         '%s: the file format %s; end the name in .%s, or give one as in kind = "raw"',
         who,
         kind and "can only be loaded" or "is unknown",
         table.concat(text.sorted_keys(saved), ", .")
      )
   end
   ---@cast kind string
   local format = format_for(kind)
   options = check_options(who, options, format.SAVE_OPTIONS[kind] or {})
   transfer.check_unmapped(who, memory)
   if not native.file.status(paths.folder(path)) then
      errors.raise("%s: there is no folder %s; make it first", who, paths.folder(path))
   end
   local file <close> = errors.check(who, native.file.begin_replace(path))
   format.save({ who = who, file = file, kind = kind }, memory, options)
   -- Waiting for the disk matters only if a crash could lose an older file.
   errors.check(who, native.file.commit(file, native.file.status(path) ~= nil))
end

return formats
