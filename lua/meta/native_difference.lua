---@meta
-- Comparing bytes, for tools/difference.lua.

---@class kiln.native
---@field difference kiln.native.difference

---@class kiln.native.difference
local difference = {}

---@param type kiln.Type
---@param actual string
---@param expected string
---@param absolute number
---@param relative number
---@param ulp number
---@param wants_grades boolean?
---@return table # The fields of `Difference` in src/compute/difference.h.
---@return string grades
function difference.measure(type, actual, expected, absolute, relative, ulp, wants_grades) end
