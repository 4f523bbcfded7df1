-- `kiln.param`: named values that outlive reloads and that `--set` and the window can change.
local check = require "kiln.core.check"
local errors = require "kiln.core.errors"
local param_kinds = require "kiln.live.param_kinds"
local text = require "kiln.core.text"

---@class kiln.ParamState: kiln.ParamSpec
---@field value any
---@field handle kiln.Param  What the script holds.
---@field is_declared boolean  By the current load of the script.

---@class kiln.Params
---@field by_name table<string, kiln.ParamState>
---@field list kiln.ParamState[]  Those that the current load has declared, in its order.
---@field settings table<string, string>  From `--set`.
---@field bad_setting boolean  One of those did not suit its parameter.
local Params = {}
Params.__index = Params

---@param settings table<string, string>
---@return kiln.Params
function Params.new(settings)
   return setmetatable(
      { by_name = {}, list = {}, settings = settings, bad_setting = false },
      Params
   )
end

---@param state kiln.ParamState
---@return kiln.Param
local function make_handle(state)
   return setmetatable({}, {
      __metatable = "parameter",
      __index = function(_, key)
         check.choice(
            "parameter '" .. state.name .. "'",
            "field",
            key,
            { value = true, name = true }
         )
         return param_kinds.copy(state[key])
      end,
      __newindex = function(_, key, value)
         check.choice(
            "parameter '" .. state.name .. "'",
            "field that can be set",
            key,
            { value = true }
         )
         local accepted, expected = param_kinds.accept(state, value)
         if accepted == nil then
            check.refuse("parameter '" .. state.name .. "'", "the value", expected, value)
         end
         state.value = accepted
      end,
      __tostring = function()
         return ("parameter %s = %s"):format(state.name, param_kinds.format(state, state.value))
      end,
   })
end

---@param spec kiln.ParamSpec
---@param previous kiln.ParamState?
---@return any
function Params:starting_value(spec, previous)
   local setting = self.settings[spec.name]
   -- Someone who edits a default wants to see it.
   if
      previous
      and previous.kind == spec.kind
      and (setting or param_kinds.equal(previous.default, spec.default))
   then
      local kept = param_kinds.accept(spec, param_kinds.clamp(spec, previous.value))
      if kept ~= nil then
         return kept
      end
   end
   if not setting then
      return spec.default
   end
   local value, expected = param_kinds.parse(spec, setting)
   if value == nil then
      self.bad_setting = true
      errors.raise("--set %s=%s: the value must be %s", spec.name, setting, expected)
   end
   return value
end

---@param name any
---@param default any
---@param options table?
---@return kiln.Param
function Params:declare(name, default, options)
   local spec = param_kinds.specify(name, default, options)
   local state = self.by_name[name]
   spec.value = self:starting_value(spec, state)
   if not state then
      state = { is_declared = false }
      state.handle, self.by_name[name] = make_handle(state), state
   end
   for _, key in ipairs(param_kinds.SPEC_FIELDS) do
      state[key] = spec[key]
   end
   state.value = spec.value
   if not state.is_declared then
      state.is_declared, self.list[#self.list + 1] = true, state
   end
   return state.handle
end

---Starts a new load's declarations.
---@return fun() roll_back
function Params:begin_load()
   local list, saved = self.list, {}
   for _, state in pairs(self.by_name) do
      saved[state] = { value = state.value, is_declared = state.is_declared }
      for _, key in ipairs(param_kinds.SPEC_FIELDS) do
         saved[state][key] = state[key]
      end
      state.is_declared = false
   end
   self.list = {}
   return function()
      self.list = list
      for name, state in pairs(self.by_name) do
         local old = saved[state]
         for _, key in
            ipairs(old and { "value", "is_declared", table.unpack(param_kinds.SPEC_FIELDS) } or {})
         do
            state[key] = old[key]
         end
         self.by_name[name] = old and state
      end
   end
end

---A button is true for one frame.
function Params:release_buttons()
   for _, state in ipairs(self.list) do
      if state.kind == "button" then
         state.value = false
      end
   end
end

---@return string? # A complaint about a `--set` that names no parameter.
function Params:check_settings()
   for _, name in ipairs(text.sorted_keys(self.settings)) do
      if not self.by_name[name] then
         local remedy = text.suggest(name, text.sorted_keys(self.by_name))
         return ("--set %s: the sketch has no parameter of that name; %s"):format(name, remedy)
      end
   end
end

return Params
