-- Makes a folder to work in: a copy of a sample, and what an editor needs to understand it.
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local samples = require "kiln.features.gallery.samples"
local text = require "kiln.util.text"

local project = {}

project.STARTER = "starter"
project.SETTINGS, project.STUBS = ".luarc.json", ".kiln/stubs"

local SETTINGS = ([[
{
  "runtime.version": "Lua 5.4",
  "workspace.library": ["%s"],
  "workspace.checkThirdParty": false
}
]]):format(project.STUBS)

-- clangd reads one argument from each line, and takes a relative path from the file's folder.
project.FLAGS, project.HEADERS = "compile_flags.txt", ".kiln/include"
local FLAGS = ("-xcl\n-cl-std=CL3.0\n--target=spir64\n-Xclang\n-finclude-default-header\n-I%s\n"):format(
   project.HEADERS
)

---@class kiln.Project
---@field main string  The file to run. This and the others are relative to the folder.
---@field sources string[]
---@field kept_settings boolean  The folder had a `.luarc.json` of its own.

---A copy keeps the sample's names, except that the starter's script becomes main.lua.
---@param sample kiln.Sample
---@return table<string, string> contents
---@return string main
local function sources_of(sample)
   local contents, main = {}, sample.name == project.STARTER and "main.lua" or sample.main
   for path, content in pairs(sample.files) do
      contents[path] = path ~= sample.main and content or nil
   end
   -- Its opening comment says how to run it.
   local mention = "(kiln %l+ )%S-" .. sample.main:gsub("%p", "%%%0")
   contents[main] = sample.files[sample.main]:gsub(mention, "%1" .. main)
   return contents, main
end

---Finds which of a sample's files already exist in a folder.
---@param folder string
---@param sample kiln.Sample
---@return string[] taken
---@return string? copy  The file to run, if it has them all.
function project.find_existing(folder, sample)
   local contents, main = sources_of(sample)
   local sources, taken = text.sorted_keys(contents), {}
   for _, name in ipairs(sources) do
      taken[#taken + 1] = native.file.status(paths.join(folder, name)) and name or nil
   end
   return taken, #taken == #sources and main or nil
end

---@param folder string
---@param contents table<string, string>
---@return string? failure  Then none of the files is left behind.
local function write_missing(folder, contents)
   local written = {}
   for _, name in ipairs(text.sorted_keys(contents)) do
      local path = paths.join(folder, name)
      if not native.file.status(path) then
         local is_done, reason = files.make_folders(paths.folder(path))
         if is_done then
            is_done, reason = files.replace(path, contents[name], { durable = false })
         end
         if not is_done then
            for _, made in ipairs(written) do
               os.remove(made)
            end
            return ("cannot write %s: %s"):format(path, reason)
         end
         written[#written + 1] = path
      end
   end
end

---Never replaces a file.
---@param folder string
---@param sample kiln.Sample
---@return kiln.Project? project
---@return string? failure
function project.create(folder, sample)
   local status = native.file.status(folder)
   if status and status.kind ~= "folder" then
      return nil, ("%s is a file; name a folder"):format(folder)
   end
   local taken = project.find_existing(folder, sample)
   if taken[1] then
      local message = "%s already has %s, so nothing was written; name another folder"
      return nil, message:format(folder, text.list(taken, "and"))
   end

   local is_made, reason = files.make_folders(folder)
   if not is_made then
      return nil, ("cannot make the folder %s: %s; name another"):format(folder, reason)
   end

   local contents, main = sources_of(sample)
   local sources = text.sorted_keys(contents)
   local settings = files.read(paths.join(folder, project.SETTINGS), files.MAX_SOURCE_BYTES)
   contents[project.SETTINGS] = SETTINGS
   for name, stub in pairs(samples.embedded_folder "stubs") do
      contents[paths.join(project.STUBS, name)] = stub
   end
   contents[project.FLAGS] = FLAGS
   for name, header in pairs(samples.embedded_folder "kernels/kiln") do
      contents[paths.join(project.HEADERS, "kiln/" .. name)] = header
   end
   local failure = write_missing(folder, contents)
   if failure then
      return nil, failure
   end
   local kept_settings = settings ~= nil and not settings:find(project.STUBS, 1, true)
   return { main = main, sources = sources, kept_settings = kept_settings }
end

return project
