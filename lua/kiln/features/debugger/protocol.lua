-- The Debug Adapter Protocol's messages on a pair of streams.
local json = require "kiln.util.json"

---@class kiln.Protocol
---@field input file*
---@field output file*
---@field sequence integer
local Protocol = {}
Protocol.__index = Protocol

local MAX_BYTES = 16 << 20

---@param input file*
---@param output file*
---@return kiln.Protocol
function Protocol.new(input, output)
   return setmetatable({ input = input, output = output, sequence = 0 }, Protocol)
end

---Raises if the stream is not that protocol.
---@return table? # Nil at the end of the input.
function Protocol:receive()
   local length
   repeat
      local line = self.input:read "l"
      if not line then
         return nil
      end
      local name, value = line:match "^([%w-]+):%s*(.-)%s*$"
      if not name and line:find "%S" then
         error("the input is not the Debug Adapter Protocol; leave out --dap to type commands", 0)
      end
      length = name and name:lower() == "content-length" and math.tointeger(tonumber(value))
         or length
   until not name and length
   if length < 0 or length > MAX_BYTES then
      error(("a message has %d bytes; the limit is 16 MiB"):format(length), 0)
   end
   local root, problem = json.parse(self.input:read(length) or "")
   if not root or root.kind ~= "object" then
      error("a message is not a JSON object" .. (problem and ": " .. problem.message or ""), 0)
   end
   return json.to_lua(root)
end

---@param message table
function Protocol:send(message)
   self.sequence = self.sequence + 1
   message.seq, message.body = self.sequence, setmetatable(message.body or {}, json.OBJECT)
   local content = json.format(json.from_lua(message))
   self.output:write(("Content-Length: %d\r\n\r\n"):format(#content), content)
   self.output:flush()
end

---@param event string
---@param body table?
function Protocol:notify(event, body)
   self:send { type = "event", event = event, body = body }
end

---@param request table
---@param body table?
---@param failure string?
function Protocol:respond(request, body, failure)
   self:send {
      type = "response",
      request_seq = request.seq,
      command = request.command,
      success = not failure,
      message = failure,
      body = failure and { error = { id = 1, format = "{text}", variables = { text = failure } } }
         or body,
   }
end

return Protocol
