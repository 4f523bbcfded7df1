-- The versions that each kernel has gone through, as seen in its launches.
local files = require "kiln.util.files"
local kernels = require "kiln.cl.kernel"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

---A kernel's code, and how the script launches it.
---@class kiln.Version
---@field number integer?  From 1, once it has run to the end of a frame.
---@field source kiln.Source
---@field options string
---@field build kiln.Build?  Only the last two versions keep their build.
---@field parameters kiln.ParameterState[]
---@field range { size: integer[], offset: integer[], group: integer[]? }
---@field required string  Its `reqd_work_group_size`.
---@field local_arrays table<integer, kiln.LocalArray>  By position.
---@field shapes string  Of its memory.
---@field generation integer?  Versions of one generation have the same parameters and range.
---@field saved_at string?
---@field seconds number?  Of one launch.
---@field verdict kiln.Verdict?  Against the version before.

---@class kiln.VersionList
---@field name string
---@field build_request string  Distinguishes programs that are built from the same file.
---@field versions kiln.Version[]  Oldest first.
---@field is_intermittent boolean?  Some frame did not launch it.
---@field missed_script_save boolean?  It has not been launched since one.

---@class kiln.VersionHistory
---@field version_lists kiln.VersionList[]
---@field by_name table<string, kiln.VersionList[]>  By file path and kernel name.
---@field is_seen table<kiln.VersionList, true>?  Since a save of the script, until its first frame ends.
local History = {}
History.__index = History

local MAX_VERSION_LISTS, MAX_SAME_NAME, MAX_VERSIONS = 256, 8, 50

---@return kiln.VersionHistory
function History.new()
   return setmetatable({ version_lists = {}, by_name = {} }, History)
end

---@param program kiln.ProgramState
---@return string
local function request_of(program)
   local build_request = program.build_request
   return table.concat(
      { build_request.options, build_request.code or "", table.unpack(build_request.defines) },
      "\0"
   )
end

---@param program kiln.ProgramState  An open one.
---@return kiln.VersionList[]
function History:version_lists_of(program)
   local found, made, path = {}, request_of(program), program.build.source.main.path
   for _, kernel in ipairs(program.build.kernels) do
      for _, version_list in ipairs(self.by_name[path .. "\0" .. kernel.name] or {}) do
         found[#found + 1] = version_list.build_request == made and version_list or nil
      end
   end
   return found
end

---A script may build one file with several sets of defines, and a save may change those.
---@param kernel kiln.Kernel
---@return kiln.VersionList? # Nil for Kiln's own kernels.
function History:version_list_of(kernel)
   local state = kernels.state(kernel)
   if files.is_builtin(state.program.build_request.folder) then
      return nil
   end
   local path = state.program.build.source.main.path
   local key, made = path .. "\0" .. state.name, request_of(state.program)
   local same_name, found = self.by_name[key] or {}, nil
   for _, version_list in ipairs(same_name) do
      local is_free = not found and self.is_seen and not self.is_seen[version_list]
      found = (version_list.build_request == made or is_free) and version_list or found
   end
   if not found and #self.version_lists < MAX_VERSION_LISTS and #same_name < MAX_SAME_NAME then
      found = { name = state.name, versions = {} }
      self.by_name[key], same_name[#same_name + 1] = same_name, found
      self.version_lists[#self.version_lists + 1] = found
   end
   if found then
      found.build_request, (self.is_seen or {})[found] = made, true
   end
   return found
end

---A save of the script may change the inline source or the defines of a kernel that its first frame
---did not launch. This gives such a kernel's list to the program that has taken the old one's place.
---@param made kiln.ProgramState[]  Since the save.
function History:carry_over(made)
   local is_free, programs = {}, {}
   for _, program in ipairs(made) do
      programs[#programs + 1] = program.build and program or nil
   end
   for _, version_list in ipairs(self.version_lists) do
      is_free[version_list] = not self.is_seen[version_list]
      version_list.missed_script_save = is_free[version_list]
   end
   local has_list = {}
   for _, program in ipairs(programs) do
      has_list[program] = {}
      for _, version_list in ipairs(self:version_lists_of(program)) do
         is_free[version_list], has_list[program][version_list.name] = false, true
      end
   end
   for _, program in ipairs(programs) do
      local path, listed = program.build.source.main.path, has_list[program]
      for _, kernel in ipairs(program.build.kernels) do
         for _, version_list in ipairs(self.by_name[path .. "\0" .. kernel.name] or {}) do
            if is_free[version_list] and not listed[kernel.name] then
               version_list.build_request = request_of(program)
               is_free[version_list], listed[kernel.name] = false, true
            end
         end
      end
   end
end

---@param record kiln.LaunchRecord
---@return kiln.Version
function History.version_of(record)
   local state, local_arrays, shapes = kernels.state(record.kernel), {}, {}
   for i, argument in ipairs(record.arguments) do
      local_arrays[i] = native.object.class_of(argument) == "local array" and argument or nil
      if memories.is_memory(argument) then
         shapes[#shapes + 1] = text.shape(memories.state(argument).shape)
      end
   end
   local build = state.program.build --[[@as kiln.Build]]
   return {
      build = build,
      source = build.source,
      options = build.options,
      parameters = state.parameters,
      range = record.range,
      required = text.shape(record.kernel.compile_work_group_size),
      local_arrays = local_arrays,
      shapes = table.concat(shapes, ", "),
   }
end

---@param old kiln.Version
---@param new kiln.Version
---@return boolean
function History.has_same_group(old, new)
   return text.shape(old.range.group or {}) == text.shape(new.range.group or {})
end

---@param parameter kiln.ParameterState
---@return string
local function layout_of(parameter)
   local layout = parameter.type and types.state(parameter.type).layout
   return ("%s %s %s %s"):format(parameter.kind, layout, parameter.image_kind, parameter.access)
end

---A parameter may be renamed, or made const, but not moved.
---@param old kiln.Version
---@param new kiln.Version
---@return boolean
function History.has_same_signature(old, new)
   local old_places = {}
   for i, parameter in ipairs(old.parameters) do
      old_places[parameter.name] = i
   end
   for i, parameter in ipairs(new.parameters) do
      local before = old.parameters[i]
      if not before or layout_of(before) ~= layout_of(parameter) then
         return false
      elseif (old_places[parameter.name] or i) ~= i then
         return false
      end
   end
   return #old.parameters == #new.parameters
end

---@param version_list kiln.VersionList
---@param version kiln.Version
---@param starts_generation boolean?
function History.add(version_list, version, starts_generation)
   local versions = version_list.versions
   local last = versions[#versions] or { number = 0, generation = 0 }
   version.number, version.generation =
      last.number + 1, last.generation + (starts_generation and 1 or 0)
   version.saved_at, versions[#versions + 1] = tostring(os.date "%H:%M:%S"), version
   local old = versions[#versions - 2]
   if old then
      old.build, old.parameters = nil, tables.copy(old.parameters) -- The list itself would keep the build.
   end
   if #versions > MAX_VERSIONS then
      table.remove(versions, 2) -- The first version stays, as the baseline.
   end
end

---Updates a version from a later launch of the same code.
---@param version kiln.Version
---@param seen kiln.Version
function History.refresh(version, seen)
   for field, value in pairs(seen) do
      version[field] = value
   end
end

return History
