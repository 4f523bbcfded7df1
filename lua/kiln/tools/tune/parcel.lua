-- Noted launches as plain data for a worker, and the folder that holds their memory's bytes.
local TemporaryFolder = require "kiln.tools.temporary_folder"
local errors = require "kiln.core.errors"
local files = require "kiln.core.files"
local images = require "kiln.core.image"
local memories = require "kiln.core.memory"
local native = require "kiln.native"
local plain = require "kiln.tools.plain"
local recording = require "kiln.tools.tune.recording"
local saved_launch = require "kiln.tools.saved_launch"
local stream = require "kiln.core.stream"
local text = require "kiln.core.text"

---@class kiln.PlainProgram
---@field source table  For `plain.to_source`.
---@field options string

---@class kiln.PlainLaunch
---@field program integer
---@field kernel string
---@field range table
---@field arguments table<integer|string, kiln.SavedArgument>
---@field count integer?

---@class kiln.TuneJob
---@field programs kiln.PlainProgram[]
---@field launches kiln.PlainLaunch[]

---@class kiln.TuneCheck
---@field output kiln.SavedArgument
---@field file string  Of the bytes that it must hold.
---@field is_pending boolean?  The reference candidate has yet to write that file.

---@class kiln.Parcel
---@field folder kiln.TemporaryFolder
---@field numbers table<kiln.Memory, integer>
---@field memories table[]  As in a saved launch.
---@field bytes integer
local Parcel = {}
Parcel.__index = Parcel

local WHO = "kiln.tune"

---@return kiln.Parcel
function Parcel.new()
   return setmetatable(
      { folder = TemporaryFolder.new(), numbers = {}, memories = {}, bytes = 0 },
      Parcel
   )
end

---@param name string
---@param content string
---@return string path
function Parcel:write(name, content)
   local path = self.folder.path .. "/" .. name
   local written, reason = files.replace(path, content, { durable = false })
   if not written then
      errors.raise("%s: cannot write %s: %s; set TMPDIR to another folder", WHO, path, reason)
   end
   return path
end

---@param memory kiln.Memory
---@return kiln.SavedArgument
function Parcel:add_memory(memory)
   local root = memories.root(memory) -- Views must overlap as they do here.
   if not self.numbers[root] then
      self.bytes = self.bytes + #root * root.type.size
      if self.bytes > saved_launch.MAX_BYTES then
         local limit = text.bytes(saved_launch.MAX_BYTES)
         errors.raise("%s: the memory is past the limit of %s; tune a smaller problem", WHO, limit)
      end
      local _ <close> = stream.mute()
      local number = #self.memories + 1
      self.numbers[root], self.memories[number] = number, saved_launch.describe_memory(root, number)
      self:write(self.memories[number].file, root:bytes())
   end
   local view = root ~= memory and saved_launch.describe_view(memory) or nil
   return { kind = "memory", memory = self.numbers[root], view = view }
end

---@param value any
---@return kiln.SavedArgument
function Parcel:add_argument(value)
   local class = native.object.class_of(value)
   if recording.is_live_memory(value) then
      return self:add_memory(value)
   elseif class == "local array" then
      return { kind = "local", count = #value }
   elseif class == "sampler" then
      return { kind = "sampler", value = images.sampler_options(value) }
   elseif class then
      errors.raise("%s: run has released %s that it launched with", WHO, text.with_article(class))
   end
   return value == native.kernel.null and { kind = "null" } or { kind = "value", value = value }
end

---@param launches kiln.NotedLaunch[]
---@param varied kiln.PlainProgram?
---@return kiln.TuneJob
function Parcel:add_job(launches, varied)
   local job, numbers = { programs = { varied }, launches = {} }, {}
   for i, launch in ipairs(launches) do
      local build, arguments = launch.build, {}
      if build and not numbers[build] then
         table.insert(
            job.programs,
            { source = plain.from_source(build.source), options = build.options }
         )
         numbers[build] = #job.programs
      end
      for key, value in pairs(launch.arguments) do
         arguments[key] = self:add_argument(value)
      end
      job.launches[i] = {
         program = numbers[build] or 1,
         kernel = launch.kernel,
         range = launch.range,
         arguments = arguments,
         count = launch.count,
      }
   end
   return job
end

---@param output kiln.TuneOutput
---@return string
local function bytes_of(output)
   local reference = output.reference
   if type(reference) == "function" then
      return reference(0, #output.memory)
   elseif type(reference) == "string" then
      return reference
   end
   return assert(reference):bytes()
end

---@param outputs kiln.TuneOutput[]
---@return kiln.TuneCheck[]
function Parcel:add_checks(outputs)
   local _ <close> = stream.mute()
   local checks, is_blind = {}, #outputs > 0
   for i, output in ipairs(outputs) do
      local expected = output.reference and bytes_of(output)
      checks[i] = { output = self:add_memory(output.memory), file = ("expected-%d.bin"):format(i) }
      checks[i].is_pending = not expected
      is_blind = is_blind and expected == output.memory:bytes()
      if expected then
         self:write(checks[i].file, expected)
      end
   end
   if is_blind then
      errors.warn(
         "kiln: warning: kiln.tune: the output equals its reference before any kernel has run, "
            .. "so a candidate that does nothing would pass; clear the output first"
      )
   end
   return checks
end

function Parcel:close()
   self.folder:close()
end

return Parcel
