-- Files for a user's folder. They are written beside it, and then all of them move in, or none.
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"

---@class kiln.StagedFolder
---@field path string  Where to write the files.
---@field target string
---@field private staging string
---@field private undoing function[]  What `close` does, from the last to the first.
local StagedFolder = {}
StagedFolder.__index = StagedFolder

---@param path string
---@param may_overwrite boolean?
---@param what string  That it may hold, as in "an export".
---@return string? # Why files cannot go there.
function StagedFolder.find_problem(path, may_overwrite, what)
   local status = native.file.status(path)
   if path == "" then
      return "the folder's name is empty"
   elseif status and status.kind ~= "folder" then
      return path .. " is not a folder"
   elseif status and not may_overwrite and #(native.file.list(path) or {}) > 0 then
      return ("%s is not empty; name another folder, or add --force to write over %s"):format(
         path,
         what
      )
   end
end

---@param path string  A private folder of Kiln's, with no links to folders in it.
local function remove_tree(path)
   for _, name in ipairs(not os.remove(path) and native.file.list(path) or {}) do
      remove_tree(path .. "/" .. name)
   end
   os.remove(path)
end

---Raises unless the write has succeeded.
---@param path string
---@param succeeded any
---@param reason string?
function StagedFolder.check_write(path, succeeded, reason)
   if not succeeded then
      error(("cannot write %s: %s"):format(path, (tostring(reason):gsub("^.*: ", ""))), 0)
   end
end
local check_write = StagedFolder.check_write

---@private
---@param path string
function StagedFolder:make_folders(path)
   if not native.file.status(path) then
      self:make_folders(paths.folder(path))
      check_write(path, native.file.make_folder(path))
      table.insert(self.undoing, function()
         os.remove(path)
      end)
   end
end

---@private
---@param from string
---@param to string
---@param shown string
function StagedFolder:move(from, to, shown)
   check_write(shown, os.rename(from, to))
   table.insert(self.undoing, function()
      os.rename(to, from)
   end)
end

---@private
function StagedFolder:make_staging()
   local beside = native.file.status(self.target) and self.target or paths.folder(self.target)
   self:make_folders(beside)
   local staging, reason = native.file.make_private_folder(paths.join(beside, ".kiln-XXXXXX"))
   check_write(self.target, staging, reason)
   self.staging = assert(native.file.real_path(assert(staging)))
   table.insert(self.undoing, function()
      remove_tree(self.staging)
   end)
   self.path = self.staging .. "/new"
   check_write(self.target, native.file.make_folder(self.path))
end

---Raises if it cannot. Closing the result before `commit` leaves everything as it was.
---@param target string
---@return kiln.StagedFolder
function StagedFolder.new(target)
   local self = setmetatable({ target = target:gsub("(.)/+$", "%1"), undoing = {} }, StagedFolder)
   local is_made, problem = pcall(self.make_staging, self)
   if not is_made then
      self:close()
      error(problem, 0)
   end
   return self
end

---Raises if it cannot.
---@param name string  It may include folders.
---@param content string
function StagedFolder:write(name, content)
   local staged, shown = paths.join(self.path, name), paths.join(self.target, name)
   check_write(shown, files.make_folders(paths.folder(staged)))
   check_write(shown, files.replace(staged, content, { durable = false }))
end

---Moves the files in, over those of the same names. Raises if it cannot.
---@param names string[]  All that have been written.
function StagedFolder:commit(names)
   local exists = native.file.status(self.target)
   if not exists then
      self:move(self.path, self.target, self.target)
   end
   for i, name in ipairs(exists and names or {}) do
      local target = paths.join(self.target, name)
      self:make_folders(paths.folder(target))
      local status = native.file.status(target)
      if status then
         check_write(target, status.kind == "file", "it exists and is not a regular file")
         self:move(target, ("%s/old-%d"):format(self.staging, i), target)
      end
      self:move(paths.join(self.path, name), target, target)
   end
   self.undoing = {}
   remove_tree(self.staging)
end

function StagedFolder:close()
   while #self.undoing > 0 do
      table.remove(self.undoing)()
   end
end
StagedFolder.__close = StagedFolder.close

return StagedFolder
