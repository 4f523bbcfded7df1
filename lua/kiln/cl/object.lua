-- Gives the classes that C defines their methods and fields, and releases children with parents.
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local text = require "kiln.util.text"

local class_of, state_of, entry = native.object.class_of, native.object.state, native.hooks.entry

local object = {}

---The table that holds an object's private state. Scripts never see it.
object.state = state_of

object.is_live = native.object.is_live

---Releasing `parent` will release `child`, which meanwhile keeps its parent from being collected.
---@generic T
---@param parent any
---@param child T
---@return T
function object.adopt(parent, child)
   local state = state_of(parent)
   state.children = state.children or setmetatable({}, { __mode = "k" })
   state.children[child] = true
   state_of(child).parent = parent
   return child
end

---@type table<any, true>?
local retained

---@param objects table<any, true>?  `release` leaves these alone: undoing a frame needs them again.
function object.retain(objects)
   retained = objects
end

---@param value any
---@param cause string?  The class of the ancestor that is being released, if any.
function object.release(value, cause)
   local state = state_of(value)
   local class, is_live = class_of(value)
   if is_live and (cause or not (retained and retained[value])) then
      -- Detached first, because a finalizer may add a child meanwhile.
      local children = state.children or {}
      state.children = nil
      for child in pairs(children) do
         object.release(child, cause or class)
      end
      state.released_with = cause
      native.object.release(value)
   end
end

---@param parent any
---@param class string
function object.release_descendants(parent, class)
   for child in pairs(state_of(parent).children or {}) do
      if class_of(child) == class then
         object.release(child)
      else
         object.release_descendants(child, class)
      end
   end
end

local RELEASED_STATUSES = {
   buffer = "CL_INVALID_MEM_OBJECT",
   image = "CL_INVALID_MEM_OBJECT",
   context = "CL_INVALID_CONTEXT",
   event = "CL_INVALID_EVENT",
   kernel = "CL_INVALID_KERNEL",
   queue = "CL_INVALID_COMMAND_QUEUE",
   sampler = "CL_INVALID_SAMPLER",
}

---Why a released object cannot be used.
---@param value any
---@return string
function object.explain_release(value)
   local state, class = state_of(value), class_of(value)
   local owner = state.released_with == "context" and "context" or "parent buffer"
   local reason = state.invalid_reason
      or state.released_with and ("the %s was released along with its %s"):format(class, owner)
      or ("the %s has been released"):format(class)
   local status = RELEASED_STATUSES[class]
   return status and ("%s (%s)"):format(reason, status) or reason
end

---The name of an entry of the object's state, or a function that works the value out.
---@alias kiln.Field string|fun(self: any, state: any): any

---@class kiln.ClassDefinition
---@field methods table<string, function>?  Called only with a live object.
---@field fields table<string, kiln.Field>?
---@field describe fun(self: any, state: any): string  For `tostring`.
---@field has_length boolean?  Then `#` gives its state's `count`.
---@field get_index (fun(self: any, index: number): any)?
---@field set_index (fun(self: any, index: number, value: any))?
---@field before_release fun(self: any, state: any)?
---@field member_hints table<string, string>?  Remedies, by the name of a member that it lacks.
---@field permanent boolean?  Holds nothing that could be released.

---Every class's methods and fields, for completion and for checking the reference.
---@type table<string, { methods: table<string, function>, fields: table<string, kiln.Field> }>
object.classes = {}

---@param class string
---@param name string
---@param self any
---@param may_be_released boolean?
local function check_self(class, name, self, may_be_released)
   local actual, is_live = class_of(self)
   if actual ~= class then
      errors.raise(
         "%s:%s must be called on %s, with a colon",
         class,
         name,
         text.with_article(class)
      )
   elseif not is_live and not may_be_released then
      errors.raise("%s:%s: %s", class, name, object.explain_release(self))
   end
end

---@param class string
---@param name string
---@param method function
function object.add_method(class, name, method)
   local info = debug.getinfo(method, "u")
   local most = not info.isvararg and info.nparams - 1
   object.classes[class].methods[name] = entry(function(self, ...)
      check_self(class, name, self)
      -- Lua ignores extra arguments, so `fill(1, 0, 0, 1)` would silently do the wrong thing.
      if most and select(most + 1, ...) ~= nil then
         local limit = most == 0 and "no arguments" or "at most " .. text.count(most, "argument")
         errors.raise("%s:%s takes %s, but got %d", class, name, limit, select("#", ...))
      end
      return method(self, ...)
   end)
end

---@param class string
---@return string[]
function object.member_names(class)
   local names = text.sorted_keys(object.classes[class].methods)
   for name in pairs(object.classes[class].fields) do
      names[#names + 1] = name
   end
   table.sort(names)
   return names
end

local LENGTH_WORDS = { size = true, length = true, len = true, count = true }

---@param class string
---@param definition kiln.ClassDefinition
---@return table metatable
function object.define(class, definition)
   local methods, fields = {}, definition.fields or {}
   object.classes[class] = { methods = methods, fields = fields }
   for name, method in pairs(definition.methods or {}) do
      object.add_method(class, name, method)
   end

   local metatable = native.object.metatable(class)
   if not definition.permanent then
      methods.release = entry(function(self)
         check_self(class, "release", self, true)
         if definition.before_release then
            definition.before_release(self, state_of(self))
         end
         object.release(self)
      end)
      metatable.__close = methods.release
   end

   metatable.__index = native.object.indexer(methods, fields, function(self, key)
      if type(key) == "number" and definition.get_index then
         return definition.get_index(self, key)
      end
      local remedy = definition.has_length
            and LENGTH_WORDS[key]
            and "# gives the number of elements"
         or definition.member_hints and definition.member_hints[key]
         or text.suggest(key, object.member_names(class))
      errors.raise("%s has no '%s'; %s", errors.describe(self), tostring(key), remedy)
   end)

   function metatable.__newindex(self, key, value)
      if type(key) == "number" and definition.set_index then
         return definition.set_index(self, key, value)
      end
      errors.raise("the fields of %s cannot be changed", errors.describe(self))
   end

   function metatable.__tostring(self)
      return object.is_live(self) and definition.describe(self, state_of(self))
         or "released " .. class
   end

   function metatable.__pairs(self)
      local remedy = methods.read and "; loop over what :read() returns" or ""
      errors.raise("%s cannot be looped over%s", errors.describe(self), remedy)
   end

   metatable.__len = definition.has_length and native.object.length or nil
   return metatable
end

---Fields that give the state's entries of the same names.
---@param ... string
---@return table<string, kiln.Field>
function object.plain_fields(...)
   local fields = {}
   for _, name in ipairs { ... } do
      fields[name] = name
   end
   return fields
end

return object
