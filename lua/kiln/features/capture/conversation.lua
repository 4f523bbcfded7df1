-- One connection from the layer: see src/layer/conversation.h. A message is a list of byte strings,
-- each with its length before it and a zero after it. A number is such a string of eight bytes.
local native = require "kiln.native"

---@class kiln.Conversation
---@field private socket userdata
---@field private has_ended fun(): boolean  Whether the application has.
---@field private message string
---@field private position integer
local Conversation = {}
Conversation.__index = Conversation

Conversation.POLL_SECONDS = 0.016

---@param socket userdata
---@param has_ended fun(): boolean
---@return kiln.Conversation
function Conversation.new(socket, has_ended)
   return setmetatable({ socket = socket, has_ended = has_ended }, Conversation)
end

---A child of the application may hold the socket open after that has crashed.
---@return boolean # Whether a message has come.
function Conversation:receive()
   local is_ready
   repeat
      is_ready = native.channel.wait(self.socket, Conversation.POLL_SECONDS)
   until is_ready or self.has_ended()
   self.message, self.position = is_ready and native.channel.receive(self.socket) or "", 1
   return self.message ~= ""
end

---@return boolean
function Conversation:has_more()
   return self.position <= #self.message
end

---@return string # The message's next field.
function Conversation:text()
   local field
   field, self.position = string.unpack("s8x", self.message, self.position)
   return field
end

---@return integer
function Conversation:number()
   return (string.unpack("i8", self:text()))
end

---@param field string
---@return integer[]
function Conversation.numbers(field)
   local list = { string.unpack(("i8"):rep(#field // 8), field) }
   list[#list] = nil
   return list
end

---@param ... string|integer|boolean|nil
function Conversation:send(...)
   local fields = table.pack(...)
   for i = 1, fields.n do
      local field = fields[i] == true and 1 or fields[i] or ""
      fields[i] = string.pack("s8x", math.type(field) and string.pack("i8", field) or field)
   end
   native.channel.send(self.socket, table.concat(fields))
end

---Has the layer do one thing about a chosen launch: see src/layer/capture.c.
---@param ... string|integer
---@return integer[]? results
---@return string? failure  Nil too if the application has gone.
function Conversation:order(...)
   self:send(...)
   if not self:receive() then
      return nil
   end
   local results, failure = self:text(), self:text()
   return failure == "" and Conversation.numbers(results) or nil, failure ~= "" and failure or nil
end

function Conversation:__close()
   native.object.release(self.socket)
end

return Conversation
