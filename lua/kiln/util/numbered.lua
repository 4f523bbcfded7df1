-- The names of numbered files, such as frame%04d.png.
local paths = require "kiln.util.paths"

local numbered = {}

---Splits a path at each `%d` or `%04d` of its name, in which `%%` stands for `%`.
---@param path string
---@return string[] texts
---@return integer[] digits  Of the numbers between them.
function numbered.parse(path)
   local name = paths.name(path)
   local texts, digits, at = { path:sub(1, #path - #name) }, {}, 1
   while at <= #name do
      local width, after = name:match("^%%(%d?%d?)d()", at)
      if width then
         digits[#digits + 1], texts[#texts + 1], at = tonumber(width) or 0, "", after
      else
         texts[#texts] = texts[#texts] .. name:sub(at, at)
         at = at + (name:find("^%%%%", at) and 2 or 1)
      end
   end
   return texts, digits
end

---@param pattern string  With one number.
---@param number integer
---@return string
function numbered.path(pattern, number)
   local texts, digits = numbered.parse(pattern)
   return texts[1] .. ("0"):rep(digits[1] - #tostring(number)) .. number .. texts[2]
end

---@param pattern string  With one number.
---@param path string
---@return integer? # The number for which the pattern gives that path.
function numbered.number(pattern, path)
   local texts = numbered.parse(pattern)
   local number = math.tointeger(path:sub(#texts[1] + 1, -#texts[2] - 1):match "^%d+$")
   return number and numbered.path(pattern, number) == path and number or nil
end

return numbered
