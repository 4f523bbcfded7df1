-- A file chooser. Its field holds a path: the list is of the folder before the last slash, narrowed
-- by what follows it.
local native = require "kiln.native"
local palette = require "kiln.ui.palette"
local paths = require "kiln.util.paths"

local file_chooser = {}

---@class kiln.FileRequest
---@field title string
---@field folder string  Where to start. If it does not exist, the current folder.
---@field accepts (fun(name: string): boolean)?  Without it, all files are listed.
---@field choose fun(path: string)  Gets an absolute path.

---@return string? # Without a slash at the end.
function file_chooser.home()
   local path = (os.getenv "HOME" or ""):gsub("/+$", "")
   local status = native.file.status(path)
   return status and status.kind == "folder" and path or nil
end

---@param typed string
---@return string # With the home folder in place of "~".
function file_chooser.expand(typed)
   local home = (typed .. "/"):find "^~/" and file_chooser.home()
   return home and home .. typed:sub(2) or typed
end

---@param path string
---@return string # With "~" in place of the home folder.
function file_chooser.abbreviate(path)
   local home = file_chooser.home()
   return home and (path .. "/"):sub(1, #home + 1) == home .. "/" and "~" .. path:sub(#home + 1)
      or path
end

---@param folder string
---@return string # What the field holds to list it.
local function as_typed(folder)
   local real = native.file.real_path(folder) or native.file.real_path "." or "/"
   return (file_chooser.abbreviate(real):gsub("/?$", "/", 1))
end

---@param request kiln.FileRequest
---@param typed string  A folder.
---@param has_hidden boolean
---@return kiln.Action[] # Folders, then files.
---@return string? failure
local function list(request, typed, has_hidden)
   local folder, failure = native.file.real_path(file_chooser.expand(typed) .. ".")
   local names, found, folders = nil, {}, {}
   if folder then
      names, failure = native.file.list(folder)
   end
   if not (folder and names) then
      return {}, ("Cannot list %s: %s"):format(typed, failure)
   end
   table.sort(names)
   table.insert(names, folder ~= "/" and ".." or nil)
   for _, name in ipairs(names) do
      local path = paths.join(folder, name)
      local status = (has_hidden or name == ".." or not name:find "^%.")
         and native.file.status(path)
      if status and status.kind == "folder" then
         table.insert(folders, name == ".." and 1 or #folders + 1, {
            title = name .. "/",
            keys = "",
            run = function()
               return { text = as_typed(path) }
            end,
         })
      elseif
         status
         and status.kind == "file"
         and (not request.accepts or request.accepts(name))
      then
         found[#found + 1] = {
            title = name,
            keys = "",
            run = function()
               request.choose(path)
            end,
         }
      end
   end
   return table.move(found, 1, #found, #folders + 1, folders)
end

---@param request kiln.FileRequest
---@return fun(ui: kiln.Ui)
function file_chooser.overlay(request)
   local listed, actions, failure
   return palette.chooser {
      title = request.title,
      text = as_typed(request.folder),
      placeholder = "Type a path",
      rows = function(typed)
         -- As in Emacs, a second slash or "~/" starts the path again.
         typed = typed:match ".*/(~/.*)" or typed:match ".*/(/.*)" or typed
         local name = paths.name(typed)
         local folder, has_hidden = typed:sub(1, #typed - #name), name:find "^%." ~= nil
         if listed ~= folder .. tostring(has_hidden) then
            listed = folder .. tostring(has_hidden)
            actions, failure = list(request, folder, has_hidden)
         end
         return palette.search(actions, name), failure or "Nothing here has those letters"
      end,
   }
end

return file_chooser
