-- The one stream of launches and transfers, for tools to watch. With no observer it costs a
-- launch one test of a C flag; with any, each command also asks the driver for an event.
local native = require "kiln.native"

local stream = {}

---@class kiln.LaunchRecord
---@field kind "launch"
---@field event kiln.Event
---@field kernel kiln.Kernel
---@field range { size: integer[], offset: integer[], group: integer[]? }  After padding.
---@field arguments any[]  In the order of the parameters, however they were given.

---@class kiln.TransferRecord: kiln.TransferRequest
---@field event kiln.Event

---@alias kiln.Observer fun(record: kiln.LaunchRecord|kiln.TransferRecord)

---@type kiln.Observer[]
local observers = {}
local is_muted = false

local function dispatch(source, event, subject, range, ...)
   local record = subject
   if source == "launch" then
      record = { kind = "launch", kernel = subject, range = range, arguments = { ... } }
   end
   record.event = event
   -- What an observer itself enqueues is not part of the user's stream.
   local _ <close> = stream.mute()
   for _, observer in ipairs { table.unpack(observers) } do -- One may leave meanwhile.
      observer(record)
   end
end

local function update_hook()
   native.hooks.set_observer(not is_muted and #observers > 0 and dispatch or nil)
end

---@param action function
---@return table # Runs `action` when it goes out of scope as a `<close>` variable.
local function closer(action)
   return setmetatable({}, { __close = action })
end

---Calls `observer` just after each command is enqueued, until the result is closed.
---@param observer kiln.Observer
---@return table
function stream.observe(observer)
   observers[#observers + 1] = observer
   update_hook()
   return closer(function()
      for i = #observers, 1, -1 do
         if observers[i] == observer then
            table.remove(observers, i)
         end
      end
      update_hook()
   end)
end

---Hides Kiln's own commands from observers until the result is closed.
---@return table
function stream.mute()
   local was_muted = is_muted
   is_muted = true
   update_hook()
   return closer(function()
      is_muted = was_muted
      update_hook()
   end)
end

return stream
