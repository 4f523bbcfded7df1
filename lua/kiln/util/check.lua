-- Checks on what scripts pass in. `who` is the call as its user would name it: "kiln.buffer".
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local text = require "kiln.util.text"

local check = {}

---@param who string
---@param what string
---@param expected string
---@param value any
function check.refuse(who, what, expected, value)
   errors.raise("%s: %s must be %s, but got %s", who, what, expected, errors.describe(value))
end

---@type table<string, table<string, true>>
local kind_sets = setmetatable({}, {
   __index = function(sets, expected)
      sets[expected] = {}
      for kind in expected:gmatch "[^|]+" do
         sets[expected][kind] = true
      end
      return sets[expected]
   end,
})

---@param who string
---@param what string
---@param value any
---@param expected string  Lua types and Kiln classes, joined with "|".
function check.kind(who, what, value, expected)
   local class, is_live = native.object.class_of(value)
   local actual = class and (is_live and class or "released") or errors.kind_of(value)
   local accepted = kind_sets[expected]
   if accepted[actual] or accepted.any then
      return
   end
   local nouns = {}
   for kind in expected:gmatch "[^|]+" do
      nouns[#nouns + 1] = kind == "boolean" and "true or false" or text.with_article(kind)
   end
   check.refuse(who, what, text.list(nouns, "or"), value)
end

---@param who string
---@param what string
---@param value any
---@param least integer
---@param most integer?
---@return integer
function check.whole(who, what, value, least, most)
   local whole = type(value) == "number" and math.tointeger(value)
   if not whole or whole < least or most and whole > most then
      local wanted = ("a whole number from %d %s"):format(least, most and "to " .. most or "up")
      check.refuse(who, what, wanted, value)
   end
   return whole --[[@as integer]]
end

---@generic T
---@param who string
---@param what string
---@param value any
---@param choices table<string, T>
---@return T
function check.choice(who, what, value, choices)
   if choices[value] == nil then
      local shown = type(value) == "string" and "'" .. value .. "'" or errors.describe(value)
      local remedy = text.suggest(value, text.sorted_keys(choices))
      errors.raise("%s: %s is not a valid %s; %s", who, shown, what, remedy)
   end
   return choices[value]
end

---@param who string
---@param options any
---@param expected table<string, string>  Each option's kinds, as for `check.kind`.
---@return table # A plain copy, so that nothing unchecked can come out of it later.
function check.options(who, options, expected)
   if options == nil then
      return {}
   end
   check.kind(who, "the options", options, "table")
   local checked = {}
   for name, value in next, options do
      local kinds = check.choice(who, "option", name, expected)
      check.kind(who, "option '" .. name .. "'", value, kinds)
      checked[name] = value
   end
   return checked
end

---One to three sizes, from arguments that may end in nils.
---@param who string
---@param least integer
---@param ... any
---@return integer[]
function check.shape(who, least, ...)
   local given = table.pack(...)
   while given.n > 1 and given[given.n] == nil do
      given.n = given.n - 1
   end
   if given.n > 3 then
      errors.raise("%s: a shape has one to three sizes, but got %d", who, given.n)
   elseif type(given[1]) == "table" and type(rawget(given[1], 1)) == "number" then
      errors.raise("%s: give the sizes one by one, not in a table; use table.unpack(shape)", who)
   end
   local names, shape = { given.n > 1 and "the width" or "the size", "the height", "the depth" }, {}
   for axis = 1, math.max(given.n, 1) do
      shape[axis] = check.whole(who, names[axis], given[axis], least)
   end
   return shape
end

return check
