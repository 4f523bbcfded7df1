-- A command's results as JSON: valid whatever bytes and numbers they hold, with keys in order.
local dkjson = require "kiln.core.dkjson"
local text = require "kiln.core.text"

local json = {}

---Of every command's JSON. New fields do not raise it.
json.VERSION = 1

---@param value any
---@param keys table<string, true>  Collects every key.
---@return any
local function clean(value, keys)
   if type(value) ~= "table" then
      return type(value) == "string" and text.to_utf8(value) or value
   end
   local copy = {}
   for key, item in pairs(value) do
      copy[key], keys[key] = clean(item, keys), type(key) == "string" or nil
   end
   return copy
end

---An empty table is an array, and a NaN or an infinity is null.
---@param value table
function json.print(value)
   local keys = { version = true }
   local cleaned = clean(value, keys)
   cleaned.version = json.VERSION
   print(dkjson.encode(cleaned, { indent = true, keyorder = text.sorted_keys(keys) }))
end

return json
