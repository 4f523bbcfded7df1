-- Evaluates OpenCL C where a debugger stands. A part of a variable comes from the record. The device
-- evaluates anything else, in a build of the kernel that has the expression at that statement.
local Replay = require "kiln.features.debugger.trace.replay"
local gather = require "kiln.features.debugger.trace.gather"
local stack = require "kiln.features.debugger.stack"
local text = require "kiln.util.text"
local values = require "kiln.features.debugger.trace.values"

local expressions = {}

---@param type kiln.ValueType
---@param path string  Such as ".position.x" or "[3]".
---@return kiln.ValueType?
---@return integer offset
local function follow_path(type, path)
   if path == "" then
      return type, 0
   end
   local step, rest = path:match "^(%.[%w_]+)(.*)"
   local index, after = path:match "^%[([1-9]?%d*)%](.*)"
   index = index and not index:find "^0." and math.tointeger(tonumber(index))
   local is_element = index and type.element and index < type.count
   for i = is_element and index + 1 or 1, is_element and index + 1 or step and values.count_parts(type) or 0 do
      local name, part, offset = values.member(type, i)
      if is_element or name == step then
         local found, inner = follow_path(part, rest or after)
         return found, offset + inner
      end
   end
   return nil, 0
end

---@param variables kiln.TracedObject[]
---@param expression string
---@return kiln.TracedObject? # If the expression is a private variable of those, or a fixed part of one.
---@return kiln.ValueType
---@return integer offset
function expressions.find_part(variables, expression)
   local name, path = text.trim(expression):match "^([%a_][%w_]*)(.*)"
   for _, object in ipairs(variables) do
      if object.name == name and object.is_private then
         local type, offset = follow_path(object.value_type, path)
         return type and object, type or object.value_type, offset
      end
   end
   return nil, { size = 0 }, 0
end

---@param record kiln.ItemRecord
---@param frame kiln.StackFrame
---@param from integer
---@param to integer
---@return boolean # Whether the work-item changed something that the frame can see.
local function has_stored(record, frame, from, to)
   local target = { size = math.maxinteger // 2, biases = {} }
   for number, object in ipairs(record.program.objects) do
      target.biases[number] = (not object.is_private or object.frame == frame.enter.number) and 0
         or nil
   end
   return record:find { target = target, from = from, to = to, nth = 1 } ~= nil
end

---@param record kiln.ItemRecord
---@param clock integer
---@param frame kiln.StackFrame  In a caller, the expression is evaluated before its statement.
---@param expression string
---@return kiln.Value
function expressions.evaluate(record, clock, frame, expression)
   local program, events = record.program, record:window(clock)
   local object, type, offset = expressions.find_part(stack.variables(program, frame), expression)
   if object then
      return values.slice(events:variable(object, clock), type, offset)
   end
   local site = frame.site.splice and frame.site or frame.statement
   local found, fault = gather.values(record.replay, {
      box = Replay.box_of(record.item),
      probe = program:with_probe(site, expression),
      occurrence = events:count(site.number, clock + 1),
      max_turns = record.max_turns,
   })
   if fault or not found[1] then
      local reason = fault or "the work-item did not get there again; `kiln check` finds races"
      error(("cannot evaluate '%s': %s"):format(expression, reason), 0)
   end
   local value, began = found[1], assert(events:last(site.number, clock + 1))
   ---@cast value kiln.Value
   if began < clock and has_stored(record, frame, began, clock) then
      value.remark = ("before line %d began"):format(program:locate(site.line).line)
   end
   return value
end

return expressions
