-- The files that `@use` can name: the user's own, and Kiln's in `lib/`.
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local scan = require "kiln.compiler.scan"
local text = require "kiln.util.text"

local library = {}

local NO_INPUT = { previous = true, dst = true, out = true }

library.OWN_FOLDER = files.EMBEDDED .. "samples"

---@param folder string
---@return string[] # As `@use` names them: Kiln's, and those in that folder's `lib`.
local function list_paths(folder)
   local is_listed = {}
   for _, path in ipairs(native.system.embedded_paths()) do
      is_listed[path:match "^samples/(lib/.*%.cl)$" or false] = true
   end
   for _, name in ipairs(native.file.list(paths.join(folder, "lib")) or {}) do
      is_listed[name:find '^[^%c."][^%c"]*%.cl$' and "lib/" .. name or false] = true
   end
   return text.sorted_keys(is_listed)
end

---@param folder string  Of the file that names it.
---@param name string
---@return string? path
---@return string? reason
function library.find(folder, name)
   local path, own = paths.join(folder, name), paths.join(library.OWN_FOLDER, name)
   if files.embedded(path) then
      return path
   end
   files.depend_on(path, "script") -- If it appears, it takes the place of Kiln's.
   if native.file.status(path) then
      return path
   elseif name:find "^lib/" and files.embedded(own) then
      return own
   end
   local nearest = text.nearest(name:find "/" and name or "lib/" .. name, list_paths(folder))
   return nil,
      ("there is no %s%s"):format(
         path,
         nearest and ("; did you mean %s?"):format(nearest) or files.suggest(path)
      )
end

---@param folder string
---@param name string
---@return string
local function read(folder, name)
   local own = paths.join(folder, name)
   return files.read_source(native.file.status(own) and own or paths.join(library.OWN_FOLDER, name))
      or ""
end

---@param folder string  Of the sketch.
---@return { path: string, name: string, summary: string }[]
function library.list(folder)
   local list = {}
   for i, path in ipairs(list_paths(folder)) do
      local summary = text.to_utf8(read(folder, path):match "^//%s*([^@\n][^\n]*)" or "")
      list[i] = { path = path, name = path:match "([^/]*)%.cl$", summary = summary }
   end
   return list
end

---From the text alone, since the graph asks while the device may be busy.
---@param folder string
---@param name string
---@return string? input  The parameter that a new `@use` of it reads,
---@return string? output  and the one that it writes.
---@return boolean is_image  Whether that is one.
function library.main_parameters(folder, name)
   local code, input, output, is_image = read(folder, name), nil, nil, true
   for head in scan.mask(code):gmatch "kernel%s+void%s+[%w_]+%s*(%b())" do
      for declared, parameter in head:gmatch "([^(,]-)([%w_]+)%s*[,)]" do
         if declared:find "read_only" or declared:find "const.*%*" then
            input = (parameter == "src" or not input and not NO_INPUT[parameter]) and parameter
               or input
         elseif
            (declared:find "write_only" or declared:find "%*")
            and output ~= "dst"
            and output ~= "out"
         then
            output, is_image = parameter, not declared:find "%*"
         end
      end
   end
   for line in code:gmatch "//%s*@use([^\n]*)" do
      input, output =
         line:match "=(src)%f[^%w_.]" or input,
         line:match "=(dst)%f[^%w_.]" or line:match "=(out)%f[^%w_.]" or output
   end
   return input, output, is_image
end

---@param wish string
---@param is_taken table<string, any>
---@return string # It, or it with a number.
function library.free_name(wish, is_taken)
   local name, number = wish, 1
   while is_taken[name] do
      number = number + 1
      name = wish .. number
   end
   return name
end

return library
