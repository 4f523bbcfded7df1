-- Notes the first launch of each of the user's kernels, with a copy of its inputs on the device.
local Capture = require "kiln.capture"
local closer = require "kiln.util.closer"
local kernels = require "kiln.cl.kernel"
local programs = require "kiln.cl.program"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"

---@class kiln.FirstLaunch
---@field kernel string
---@field source kiln.Source  Stands for the build, which would keep its context alive.
---@field inputs kiln.Capture?  Until it has been checked.
---@field findings kiln.Finding[]

---@class kiln.FirstLaunches
---@field list kiln.FirstLaunch[]  In the order of launching.
---@field deferred table<kiln.Kernel, true>  Their large copies were left for a later frame.
---@field private on_left_out fun(kernel: string, reason: string)
local FirstLaunches = {}
FirstLaunches.__index = FirstLaunches

-- The limit for all the copies together, and the share of the device's memory that lowers it.
local MAX_BYTES, MEMORY_SHARE = 256 << 20, 16
-- What can be copied in about a millisecond.
local QUICK_BYTES = { gpu = 32 << 20, other = 1 << 20 }
local MAX_KERNELS = 100 -- A script may build a new program in every frame.

---@param on_left_out fun(kernel: string, reason: string)
---@return kiln.FirstLaunches
function FirstLaunches.new(on_left_out)
   local self = { list = {}, deferred = {}, on_left_out = on_left_out }
   return setmetatable(self, FirstLaunches)
end

---@private
---@param kernel kiln.Kernel
---@return boolean
function FirstLaunches:wants(kernel)
   local state = kernels.state(kernel)
   local build = state.program.build
   if
      not (build and build.make_plain)
      or build.is_temporary
      or state.program.build_request.is_builtin
   then
      return false
   end
   for _, launch in ipairs(self.list) do
      if launch.source == build.source and launch.kernel == state.name then
         return false
      end
   end
   return #self.list < MAX_KERNELS
end

---@private
---@param capture kiln.Capture
---@param device kiln.Device
---@return string? reason
function FirstLaunches:check_budget(capture, device)
   local limit, held = math.min(MAX_BYTES, device.global_mem_size // MEMORY_SHARE), 0
   for _, launch in ipairs(self.list) do
      held = held + (launch.inputs and launch.inputs.bytes or 0)
   end
   if held + capture.bytes > limit then
      local is_alone = capture.bytes > limit
      return ("its memory%s takes %s, and the limit is %s; F6 or `kiln check` can check it"):format(
         is_alone and "" or " with the other kernels'",
         text.bytes(capture.bytes + (is_alone and 0 or held)),
         text.bytes(limit)
      )
   end
end

---@private
---@param record kiln.LaunchRecord
---@param spent integer?  The bytes copied in this frame, if large copies can wait for a later one.
---@return integer copied
function FirstLaunches:add(record, spent)
   self.deferred[record.kernel] = nil
   if not self:wants(record.kernel) then
      return 0
   end
   local capture, device = Capture.of(record), record.kernel.context.device
   local reason = self:check_budget(capture, device)
   local quick_bytes = QUICK_BYTES[device.type] or QUICK_BYTES.other
   if not reason and spent and spent + capture.bytes > quick_bytes then
      self.deferred[record.kernel] = true
      return 0
   end
   local launch =
      { kernel = record.kernel.name, source = capture.launches[1].source, findings = {} }
   reason = reason or capture:unsupported_reason()
   if not reason then
      local has_room, inputs = pcall(capture.clone, capture)
      launch.inputs = has_room and inputs or nil
      reason = not has_room and "there is not enough device memory to copy its inputs" or nil
   end
   self.list[#self.list + 1] = launch
   if reason then
      self.on_left_out(launch.kernel, reason)
   end
   return launch.inputs and capture.bytes or 0
end

---Observes every launch until the result is closed, which slows them down.
---@param can_wait boolean  Large copies are left for a later frame.
---@return table
function FirstLaunches:observe_all(can_wait)
   local is_met, spent = {}, 0
   return stream.preview(function(record)
      if not is_met[record.kernel] then
         is_met[record.kernel], spent = true, spent + self:add(record, can_wait and spent or nil)
      end
   end)
end

---Observes only the kernels that have never been launched, until the result is closed.
---@return table
function FirstLaunches:observe_new()
   local preview ---@type table?
   local function stop_preview()
      local _ <close> = preview
      preview = nil
   end
   local listening = stream.before_first_launches(function()
      preview = preview
         or stream.preview(function(record)
            stop_preview()
            self:add(record)
         end)
   end)
   return closer(function()
      local _ <close> = listening
      stop_preview()
   end)
end

function FirstLaunches:abandon_deferred()
   for kernel in pairs(self.deferred) do
      self.on_left_out(kernel.name, "the frames that followed the save did not launch it again")
   end
   self.deferred = {}
end

---@private
---@param is_kept table<kiln.Source, true>
function FirstLaunches:keep_only(is_kept)
   self.deferred = {}
   for i = #self.list, 1, -1 do
      if not is_kept[self.list[i].source] then
         local _ <close> = table.remove(self.list, i).inputs
      end
   end
end

---Forgets the launches of the builds that no program has any more.
function FirstLaunches:forget_replaced()
   local is_current = {}
   for build in programs.builds() do
      is_current[build.source] = true
   end
   self:keep_only(is_current)
end

function FirstLaunches:forget_all()
   self:keep_only {}
end

return FirstLaunches
