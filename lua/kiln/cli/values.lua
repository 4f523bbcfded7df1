-- Readers of options' values. Each gives the value, or nil and what the option takes.
local values = {}

local MAX_SIDE = 16384

---@alias kiln.ValueReader fun(word: string): any, string?

---@type kiln.ValueReader
function values.size(word)
   local width, height = word:lower():gsub("×", "x"):match "^(%d+)x(%d+)$"
   width, height = tonumber(width) or 0, tonumber(height) or 0
   if math.min(width, height) < 1 or math.max(width, height) > MAX_SIDE then
      return nil, ("WIDTHxHEIGHT, each from 1 to %d"):format(MAX_SIDE)
   end
   return { width, height }
end

---@param least integer
---@param most integer?
---@return kiln.ValueReader
function values.count_from(least, most)
   return function(word)
      local count = math.tointeger(tonumber(word) or -1)
      if not count or count < least or most and count > most then
         return nil, ("a whole number from %d %s"):format(least, most and "to " .. most or "up")
      end
      return math.min(count, math.maxinteger // 2) -- So that two can be added.
   end
end

---@type kiln.ValueReader
function values.fps(word)
   local fps = tonumber(word)
   if not fps or fps < 0.01 or fps > 1000 then
      return nil, "a number from 0.01 to 1000"
   end
   return fps
end

---@type kiln.ValueReader
function values.setting(word)
   local name, value = word:match "^([^=]+)=(.*)"
   if not name then
      return nil, "name=value"
   end
   return { name, value }
end

---@type kiln.ValueReader
function values.item(word)
   local item = {}
   for part in (word .. ","):gmatch "([^,]*)," do
      local id = part:find "^%s*%d+%s*$" and math.tointeger(tonumber(part))
      if not id or #item == 3 then
         return nil, "X, X,Y or X,Y,Z, counted from 0"
      end
      item[#item + 1] = id
   end
   return item
end

---@type kiln.ValueReader
function values.timeout(word)
   local seconds = tonumber(word)
   if not seconds or seconds < 0 then
      return nil, "seconds, or 0 for no limit"
   end
   return seconds
end

---@type kiln.ValueReader
function values.span(word)
   local first, last = word:match "^(%d+)%.%.(%d+)$"
   local read = values.count_from(1)
   first, last = read(first or word), read(last or word)
   if not (first and last) or first > last then
      return nil, "N or N..M, counted from 1"
   end
   return { first, last }
end

---@type kiln.ValueReader
function values.shard(word)
   local part, parts = word:match "^(%d+)/(%d+)$"
   part, parts = math.tointeger(tonumber(part) or 0), math.tointeger(tonumber(parts) or 0)
   if not (part and parts) or part < 1 or part > parts then
      return nil, "K/N, with K from 1 to N"
   end
   return { part, parts }
end

return values
