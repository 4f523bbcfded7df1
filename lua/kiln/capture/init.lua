-- A capture: launches, in order, over one set of memory objects. It starts out on the script's own
-- memory; a clone has copies, and can run without touching the script's state. `saved_sketch.lua`
-- writes one as a sketch, and `transport.lua` passes one to a worker.
local buffers = require "kiln.cl.buffer"
local builds = require "kiln.compiler.build"
local errors = require "kiln.util.errors"
local kernels = require "kiln.cl.kernel"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local region = require "kiln.cl.region"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"

---@class kiln.CapturedLaunch
---@field kernel string
---@field source kiln.Source  With its includes and defines pasted in.
---@field options string
---@field range table  As a script gives it: the global size, and perhaps `group`, `offset` and `pad`.
---@field arguments table<integer|string, any>  By position or by name.
---@field count integer?  Of the arguments, if they go by position.
---@field caller kiln.Caller?
---@field has_hidden_state boolean?  Earlier launches may have changed its program-scope variables.
---@field build kiln.Build?  This and what follows are nil until the source has been built.
---@field parameters kiln.ParameterState[]?
---@field handle kiln.Kernel?  What `run` launches.

---@class kiln.Capture
---@field launches kiln.CapturedLaunch[]
---@field memories kiln.Memory[]  The arguments that are buffers, views or images, each once.
---@field bytes integer  Of the memory objects behind those.
---@field copies table<kiln.Memory, kiln.Memory>  Those that it owns, by what they were copied from.
local Capture = {}
Capture.__index = Capture

---@param map table
---@return any[] # In an order that is the same in every run. Stored tuning results depend on it.
function Capture.ordered_keys(map)
   local keys = {}
   for key in pairs(map) do
      keys[#keys + 1] = key
   end
   table.sort(keys, function(a, b)
      return tostring(a) < tostring(b)
   end)
   return keys
end

---@param launches kiln.CapturedLaunch[]
---@return kiln.Capture
function Capture.new(launches)
   local self, is_listed, is_counted =
      { launches = launches, memories = {}, bytes = 0, copies = {} }, {}, {}
   for _, launch in ipairs(launches) do
      for _, key in ipairs(Capture.ordered_keys(launch.arguments)) do
         local argument = launch.arguments[key]
         if memories.is_memory(argument) and not is_listed[argument] then
            local root = memories.root(argument)
            self.memories[#self.memories + 1], is_listed[argument] = argument, true
            self.bytes = self.bytes + (is_counted[root] and 0 or #root * root.type.size)
            is_counted[root] = true
         end
      end
   end
   return setmetatable(self, Capture)
end

---@param build kiln.Build
---@param name string
---@return kiln.Kernel? # Unlike a script's kernel, it does not follow a reload.
function Capture.find_handle(build, name)
   return (builds.find_kernel(build, name) or {}).handle
end

---@param range { size: integer[], offset: integer[], group: integer[]? }  From the launch stream.
---@return table # As a script gives it.
function Capture.range_of(range)
   return { offset = range.offset, group = range.group, table.unpack(range.size) }
end

---@param kernel kiln.Kernel
---@param range table
---@param arguments table<integer|string, any>
---@param count integer?
---@return kiln.CapturedLaunch
function Capture.launch_of(kernel, range, arguments, count)
   local state = kernels.state(kernel)
   local build = state.program.build --[[@as kiln.Build]]
   return {
      kernel = state.name,
      source = build.source,
      options = build.options,
      range = range,
      arguments = arguments,
      count = count,
      build = build,
      parameters = state.parameters,
      handle = Capture.find_handle(build, state.name),
   }
end

---The memory holds the launch's inputs only during `stream.preview`, so clone or save it there.
---@param record kiln.LaunchRecord
---@return kiln.Capture
function Capture.of(record)
   local arguments = {}
   for i, argument in ipairs(record.arguments) do -- The script may change a table later.
      arguments[i] = type(argument) == "table"
            and native.serializer.decode(native.serializer.encode(argument, true))
         or argument
   end
   local launch =
      Capture.launch_of(record.kernel, Capture.range_of(record.range), arguments, #arguments)
   launch.caller, launch.has_hidden_state = errors.caller(), builds.has_variables(launch.build)
   return Capture.new { launch }
end

---@param value any
---@return boolean
local function holds_svm_pointer(value)
   if type(value) ~= "table" then
      return buffers.holds_svm_pointer(math.type(value) and math.tointeger(value) or value)
   end
   for _, member in pairs(value) do
      if holds_svm_pointer(member) then
         return true
      end
   end
   return false
end

---Returns why the launches cannot be captured, if they cannot. Shared virtual memory can be
---captured as long as no argument holds a pointer into it.
---@param is_checked table<kiln.Memory, true>?  Memory that need not be read again. This capture's is added.
---@return string? reason
function Capture:unsupported_reason(is_checked)
   for _, launch in ipairs(self.launches) do
      if launch.has_hidden_state then
         return ("the program of %s() has program-scope variables, which cannot be copied"):format(
            launch.kernel
         )
      end
      for _, key in ipairs(Capture.ordered_keys(launch.arguments)) do
         local argument = launch.arguments[key]
         local class, is_live = native.object.class_of(argument)
         local problem = class
               and not is_live
               and ("is %s that has been released"):format(text.with_article(class))
            or class == "buffer" and native.memory.is_mapped(argument) and "is mapped"
            or not (is_checked and is_checked[argument])
               and holds_svm_pointer(argument)
               and "holds a pointer into shared virtual memory (kiln.svm), which is not valid in a copy"
         if problem then
            local name = launch.parameters
                  and launch.parameters[key]
                  and launch.parameters[key].name
               or key
            name = type(name) == "string" and "'" .. name .. "'" or tostring(name)
            return ("argument %s of %s() %s"):format(name, launch.kernel, problem)
         end
      end
   end
   for _, memory in ipairs(is_checked and self.memories or {}) do
      is_checked[memory] = true
   end
end

---@param root kiln.Memory
---@return kiln.Memory # Shared virtual memory stays so, since only its slices may overlap at any offset.
function Capture.copy_memory(root)
   if memories.state(root).placement ~= "svm" then
      return root:clone()
   end
   local copy = buffers.svm(root.context, root.type, table.unpack(root.shape))
   copy:copy_from(root)
   return copy
end

---@param root kiln.Memory
---@param offset integer  In bytes.
---@param type kiln.Type
---@param shape integer[]
---@return kiln.Buffer
function Capture.view_of(root, offset, type, shape)
   ---@cast root kiln.Buffer
   local size = region.volume(shape) * type.size
   return root:as("uchar"):slice(offset, size):as(type, table.unpack(shape))
end

---The same launches on other memory. Arguments that share bytes still do. The result's launches may
---be given another `handle`, `range` or arguments.
---@param copies table<kiln.Memory, kiln.Memory>  By the root that each stands in for.
---@return kiln.Capture
function Capture:over(copies)
   local replaced, launches = {}, {}
   for _, memory in ipairs(self.memories) do
      local copy, state = copies[memories.root(memory)], memories.state(memory)
      replaced[memory] = copies[memory]
         or copy and Capture.view_of(copy, state.offset, state.type, state.shape)
   end
   for i, launch in ipairs(self.launches) do
      launches[i] = tables.copy(launch)
      launches[i].arguments = {}
      for key, argument in pairs(launch.arguments) do
         launches[i].arguments[key] = replaced[argument] or argument
      end
   end
   return Capture.new(launches)
end

---As `over`, on new copies that it owns.
---@param is_copied (fun(launch: kiln.CapturedLaunch, key: integer|string): boolean?)?  By default, all.
---@return kiln.Capture
function Capture:clone(is_copied)
   local copies = {}
   for _, launch in ipairs(self.launches) do
      for key, argument in pairs(launch.arguments) do
         local root = memories.is_memory(argument) and memories.root(argument)
         if root and not copies[root] and (not is_copied or is_copied(launch, key)) then
            copies[root] = Capture.copy_memory(root)
         end
      end
   end
   local clone = self:over(copies)
   clone.copies = copies
   return clone
end

---Enqueues the launches on the default queue.
---@param wants_events boolean?
---@return kiln.Event[]
function Capture:run(wants_events)
   local events = {}
   for i, launch in ipairs(self.launches) do
      local range, arguments = tables.copy(launch.range), launch.arguments
      range.event = wants_events
      if launch.count then
         events[i] =
            native.kernel.launch(launch.handle, range, table.unpack(arguments, 1, launch.count))
      else
         local named = tables.copy(arguments)
         named[1] = range
         events[i] = native.kernel.launch(launch.handle, named)
      end
   end
   return events
end

---Releases the copies that it owns.
function Capture:close()
   for _, copy in pairs(self.copies) do
      object.release(copy)
   end
end
Capture.__close = Capture.close

return Capture
