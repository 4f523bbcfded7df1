-- Errors are plain strings that start at the line of the user's script that made the call.
local Hook = require "kiln.util.hook"
local native = require "kiln.native"
local text = require "kiln.util.text"

local errors = {}

---@class kiln.Caller
---@field path string?  Of the script, if it is a file.
---@field name string
---@field line integer
---@field is_builtin boolean?  It stands for a whole file of Kiln's own kernels.

---Whether a stack frame is a line that the user wrote.
---@param info debuginfo
---@return boolean
function errors.is_user_frame(info)
   return info.currentline > 0 and not info.source:find "^=%[kiln%]"
end

---@param info debuginfo
---@return kiln.Caller
function errors.locate_frame(info)
   local path = info.source:match "^@(.*)"
   return { path = path, name = path or info.short_src, line = info.currentline }
end

---The innermost stack frame that is in the user's code.
---@return kiln.Caller?
function errors.caller()
   for level = 2, 200 do
      local info = debug.getinfo(level, "Sl")
      if not info then
         return nil
      elseif errors.is_user_frame(info) then
         return errors.locate_frame(info)
      end
   end
end

---@param format string
---@param ... any
---@return any # Never; this lets a function end with `return errors.raise(...)`.
function errors.raise(format, ...)
   local caller = errors.caller()
   local place = caller and ("%s:%d: "):format(caller.name, caller.line) or ""
   error(place .. format:format(...), 0)
end

---Passes on the result of a native call, or raises its failure.
---@generic T
---@param who string
---@param result T?
---@param failure string?
---@return T
function errors.check(who, result, failure)
   if not result then
      errors.raise("%s: %s", who, failure)
   end
   return result
end

---Prints a message to stderr and goes on. The window shows it too.
errors.warn = Hook.new(function(message)
   io.stderr:write(message, "\n")
end)

---Like `type`, but devices, programs and the like, which are tables, go by their own names.
---@param value any
---@return string
function errors.kind_of(value)
   local label = getmetatable(value)
   -- A script's own table that is labelled "buffer" is not a buffer.
   local is_named = type(label) == "string"
      and not (type(value) == "table" and native.object.metatable(label))
   return is_named and tostring(label) or type(value)
end

---A value as a message names it: `2.5`, `the string "x"`, `a released buffer`.
---@param value any
---@return string
function errors.describe(value)
   local class, is_live = native.object.class_of(value)
   if class and not is_live then
      return "a released " .. class
   elseif value == native.kernel.null then
      return "kiln.null"
   elseif getmetatable(value) == "parameter" then
      return "a parameter (pass its .value)"
   elseif type(value) == "string" then
      local shown = #value > 40 and value:sub(1, 40) .. "..." or value
      return "the string " .. ("%q"):format(shown):gsub("\n", "n")
   elseif type(value) == "table" and not getmetatable(value) and #value > 0 then
      return "a table of " .. text.count(#value, "value")
   elseif value == nil or type(value) == "number" or type(value) == "boolean" then
      return tostring(value)
   end
   return text.with_article(class or errors.kind_of(value))
end

return errors
