-- Operations on plain Lua tables.
local tables = {}

---A shallow copy. It ignores metamethods, so it never runs a script's code.
---@param source table
---@return table
function tables.copy(source)
   local copy = {}
   for key, value in next, source do
      copy[key] = value
   end
   return copy
end

---A binary search.
---@param sorted number[]
---@param limit number
---@param offsets number[]?  `offsets[i - 1]` is added to `sorted[i]`.
---@return integer # How many values are less than `limit`.
function tables.count_below(sorted, limit, offsets)
   local low, high = 0, #sorted
   while low < high do
      local middle = (low + high + 1) // 2
      if sorted[middle] + (offsets and offsets[middle - 1] or 0) < limit then
         low = middle
      else
         high = middle - 1
      end
   end
   return low
end

return tables
