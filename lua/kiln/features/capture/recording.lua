-- One sketch that is being made from the application's launches. The layer writes the .npy files.
-- Before and after each launch its memory is compared with the file that last had its bytes, which
-- shows what the kernel has changed, and what the host has changed between two launches.
local SavedSketch = require "kiln.capture.saved_sketch"
local StagedFolder = require "kiln.util.staged_folder"
local arguments = require "kiln.features.capture.arguments"
local literals = require "kiln.capture.lua_literals"
local manifest = require "kiln.features.capture.manifest"
local paths = require "kiln.util.paths"
local pictures = require "kiln.features.capture.pictures"
local text = require "kiln.util.text"

---The part of a buffer, or the image, that one file holds.
---@class kiln.Extent
---@field handle integer
---@field offset integer
---@field size integer
---@field key string  The same while the application may be using the same memory.
---@field first kiln.AppMemory  The first argument that lies in it.
---@field saved kiln.SavedMemory
---@field latest string  The file that has its bytes.
---@field versions integer  How often the host has given it new bytes.
---@field is_due boolean?  The script is yet to compare it with `latest`.
---@field is_output boolean?  A kernel has changed it.

---@class kiln.AppRecording
---@field launches kiln.AppLaunch[]
---@field private is_sequence boolean?
---@field private has_expectations boolean?
---@field private staged kiln.StagedFolder
---@field private sketch kiln.SavedSketch
---@field private extents table<string, kiln.Extent>
---@field private order kiln.Extent[]
---@field private names table<string, true>  Of the files.
---@field private programs kiln.CapturedProgram[]
---@field private shown kiln.ShownArgument[]
local Recording = {}
Recording.__index = Recording

local MAX_BYTES = 16 << 30
local RECORDED = [[
-- The application's results hold while the parameters have these values.
-- To allow for rounding, add: tolerance = { relative = 1e-5 }
local recorded = {
   device = %s,%s
}]]

---Raises if the folder cannot be written.
---@param folder string
---@param is_sequence boolean?  It may get several launches, so it keeps whole buffers.
---@return kiln.AppRecording
function Recording.new(folder, is_sequence)
   local self =
      setmetatable({ is_sequence = is_sequence, staged = StagedFolder.new(folder) }, Recording)
   self.sketch = SavedSketch.new(self.staged.path)
   self.launches, self.extents, self.order, self.names, self.programs, self.shown =
      {}, {}, {}, {}, {}, {}
   return self
end

---@param memory kiln.AppMemory
---@return integer # Its size, rounded up to whole elements, which is all that a script can pass.
local function padded_size(memory)
   local type = not memory.image and memory.parameter.type
   return type and -(-memory.size // type.size) * type.size or memory.size
end

---Raises if the launch needs too much. It changes nothing, so the recording can go on.
---@param launch kiln.AppLaunch
---@param conversation kiln.Conversation
---@return table<integer, kiln.Extent> # By the argument's position. Those that are new have no `saved`.
function Recording:find_extents(launch, conversation)
   local by_handle, extents, bytes = {}, {}, self.sketch.bytes
   for index = 1, #launch.parameters do
      local memory = launch.memories[index]
      if memory then
         local handle, from =
            memory.image and memory.handle or memory.root, memory.image and 0 or memory.offset
         local extent = by_handle[handle]
            or { handle = handle, first = memory, offset = from, size = 0 }
         local stop = math.max(extent.offset + extent.size, from + memory.size)
         extent.offset = math.min(extent.offset, from)
         extent.size, by_handle[handle], extents[index] = stop - extent.offset, extent, extent
      end
   end
   for handle, extent in pairs(by_handle) do
      local image = extent.first.image
      if self.is_sequence and not image then
         extent.offset, extent.size = 0, arguments.describe_memory(conversation, handle).size
      end
      local layout = image and image.format .. image.kind .. text.shape(image.shape) or ""
      extent.key = ("%d %d %d %s"):format(launch.process, handle, extent.size, layout)
      bytes = bytes + (self.extents[extent.key] and 0 or extent.size)
   end
   if bytes > MAX_BYTES then
      error(
         ("its memory, %s, exceeds the limit of %s"):format(
            text.bytes(bytes),
            text.bytes(MAX_BYTES)
         ),
         0
      )
   end
   for index, extent in pairs(extents) do
      extents[index] = self.extents[extent.key] or extent
   end
   return extents
end

---@private
---@param conversation kiln.Conversation
---@param order "save"|"compare"
---@param extent kiln.Extent
---@param name string
---@return boolean # Whether the file has the memory's bytes.
function Recording:transfer(conversation, order, extent, name)
   local path = paths.join(self.staged.path, name)
   local results, failure = conversation:order(
      order,
      extent.handle,
      extent.offset,
      extent.size,
      path,
      #extent.saved.header
   )
   if not results then
      error(
         ("cannot save %s: %s"):format(
            paths.join(self.staged.target, name),
            failure or "the application has ended"
         ),
         0
      )
   end
   return results[1] ~= 0
end

---@private
---@param conversation kiln.Conversation
---@param extent kiln.Extent
---@param name string
function Recording:save(conversation, extent, name)
   self.staged:write(name, extent.saved.header)
   self.names[name], extent.latest = true, name
   self:transfer(conversation, "save", extent, name)
   local padding = not extent.first.image and extent.saved.size - extent.size or 0
   if padding > 0 then
      local file <close> = assert(io.open(paths.join(self.staged.path, name), "ab"))
      assert(file:write(("\0"):rep(padding)))
   end
end

---@param extent kiln.Extent
---@return string # For its files, without their ending.
local function stem_of(extent)
   return extent.saved.name .. (extent.versions > 1 and "-" .. extent.versions or "")
end

---@private
---@param extent kiln.Extent
---@return string? statement
function Recording:take_expectation(extent)
   local statement = extent.is_due
      and ('kiln.expect_recorded(%s, "%s", recorded)'):format(extent.saved.variable, extent.latest)
   extent.is_due, self.has_expectations = false, self.has_expectations or extent.is_due
   return statement or nil
end

---@private
---@param extent kiln.Extent
---@param launch kiln.AppLaunch
---@param extents table<integer, kiln.Extent>
---@param program kiln.SavedProgram
function Recording:declare(extent, launch, extents, program)
   local parameter, size = extent.first.parameter, extent.size
   for index, memory in pairs(launch.memories) do
      local stop = extents[index] == extent and memory.offset - extent.offset + padded_size(memory)
      size = math.max(size, stop or 0)
   end
   local element = pictures.element_of(parameter)
   local count = -(-size // element.size)
   local layout = extent.first.image
      or { type = element, shape = pictures.exact_shape(launch, parameter, count) or { count } }
   extent.saved, extent.versions = self.sketch:add_memory(layout, parameter, program), 1
   self.extents[extent.key], self.order[#self.order + 1] = extent, extent
end

---@private
---@param launch kiln.AppLaunch
---@return kiln.SavedProgram
function Recording:add_program(launch)
   local program = self.sketch:add_program(launch.program.source, launch.program.request.options)
   local entry = self.programs[program]
   if not entry then
      local digest, variant = launch.program.digest, launch.program.variant
      entry = { file = program.file, kernels = {}, digest = digest, variant = variant }
      self.programs[program], self.programs[#self.programs + 1] = entry, entry
   end
   local listed = " " .. table.concat(entry.kernels, " ") .. " "
   if not listed:find(" " .. launch.kernel .. " ", 1, true) then
      table.insert(entry.kernels, launch.kernel)
   end
   return program
end

---Saves the launch's inputs. If this raises, the recording is of no use.
---@param launch kiln.AppLaunch
---@param extents table<integer, kiln.Extent>
---@param conversation kiln.Conversation
function Recording:save_inputs(launch, extents, conversation)
   local program, is_current = self:add_program(launch), {}
   for index = 1, #launch.parameters do
      local extent, memory = extents[index], launch.memories[index]
      if extent and not extent.saved then
         self:declare(extent, launch, extents, program)
         self:save(conversation, extent, stem_of(extent) .. ".npy")
      elseif
         extent
         and not (
            is_current[extent] or self:transfer(conversation, "compare", extent, extent.latest)
         )
      then
         local lines = { self:take_expectation(extent) }
         extent.versions = extent.versions + 1
         self:save(conversation, extent, stem_of(extent) .. ".npy")
         lines[#lines + 1] = SavedSketch.copy_code(extent.saved, stem_of(extent))
            .. " -- The application did this."
         self.sketch:add_statement(table.concat(lines, "\n"))
      end
      if extent then
         local offset = memory.image and 0 or memory.offset - extent.offset
         local unit = not memory.image and memory.parameter.type and memory.parameter.type.size or 1
         local size = math.min(padded_size(memory), (extent.saved.size - offset) // unit * unit)
         launch.arguments[index] = {
            memory = extent.saved,
            offset = offset,
            size = memory.image and extent.saved.size or size,
         }
         is_current[extent] = true
      end
   end
end

---@param launch kiln.AppLaunch
---@param extents table<integer, kiln.Extent>
function Recording:add_launch(launch, extents)
   self.sketch:add_launch(self:add_program(launch), launch, launch.arguments)
   self.launches[#self.launches + 1] = launch
   for index = 1, #launch.parameters do
      local extent = extents[index]
      if extent then
         self.shown[#self.shown + 1] = { launch = launch, index = index, extent = extent }
         extent.is_due = false -- Until its bytes after this launch are known.
      end
   end
end

---Raises if it cannot. The recording then lacks some results, but is right.
---@param launch kiln.AppLaunch
---@param extents table<integer, kiln.Extent>
---@param conversation kiln.Conversation
function Recording:save_outputs(launch, extents, conversation)
   local is_current = {}
   for index = 1, #launch.parameters do
      local extent = extents[index]
      if
         extent
         and not (
            is_current[extent] or self:transfer(conversation, "compare", extent, extent.latest)
         )
      then
         self:save(conversation, extent, ("expected/%s.npy"):format(stem_of(extent)))
         extent.is_output = true
      end
      if extent then
         is_current[extent] = true
         extent.is_due = extent.is_due or extent.is_output or not launch.parameters[index].read_only
      end
   end
end

---Moves the sketch into its folder. Raises if it cannot.
---@param title string
---@return integer bytes  Of its memory.
function Recording:commit(title)
   local sketch, lines = self.sketch, {}
   local shows = pictures.statements(self.shown, self.staged.path)
   sketch:add_statement(shows[1] and table.concat(shows, "\n"))
   for _, extent in ipairs(self.order) do
      lines[#lines + 1] = self:take_expectation(extent)
   end
   local fields = sketch.values:fields()
   local recorded = RECORDED:format(
      literals.value(text.trim(self.launches[1].device_name)),
      fields[1] and "\n   parameters = " .. literals.wrapped(fields, "   ") .. "," or ""
   )
   sketch:add_statement(lines[1] and table.concat(lines, "\n"))
   local contents = sketch:text_files(title, self.has_expectations and recorded or nil)
   contents[manifest.NAME] = manifest.format { table.unpack(self.programs) }
   for name, content in pairs(contents) do
      self.staged:write(name, content)
      self.names[name] = true
   end
   self.staged:commit(text.sorted_keys(self.names))
   return sketch.bytes
end

function Recording:close()
   self.staged:close()
end
Recording.__close = Recording.close

return Recording
