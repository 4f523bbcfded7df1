-- Handles `reqd_work_group_size` and `@group` in bare kernels, where the global size must be a multiple of it.
--
-- If a kernel checks its position against the picture's size before it uses memory, the global size
-- is padded. Otherwise the memory is rounded up to whole work-groups too, and the picture is
-- cropped.
local groups = {}

---What a position is compared with, for each axis.
local LIMITS = {
   { ["size.x"] = true, width = true, size = true },
   { ["size.y"] = true, height = true, size = true },
}

---@param condition string
---@param operator "<"|">="
---@param axis 1|2
---@return boolean # Whether one of its terms, such as `x < size.x`, is a sufficient bounds check.
local function compares(condition, operator, axis)
   local is_joined_wrongly = condition:find(operator == "<" and "[|!]" or "[&!]")
      or condition:find(operator == "<" and "any%s*%(" or "all%s*%(")
   for found, limit in condition:gmatch "[%w_)]%s*([<>]=?)%s*([%w_.]+)%s*[&|)]" do
      if found == operator and LIMITS[axis][limit] then
         return not is_joined_wrongly
      end
   end
   return false
end

---@param body string  Of a kernel, with its braces.
---@param axis 1|2
---@return string # The code that a work-item beyond the picture may run.
local function unguarded(body, axis)
   local parts, position = {}, 1
   for start, condition, after in body:gmatch "()%f[%w_]if%s*(%b())%s*()" do
      local statement = body:match("^%b{}", after) or body:match("^[^{};]*;", after) or ""
      if start >= position and compares(condition, "<", axis) then
         parts[#parts + 1], position =
            body:sub(position, start - 1) .. condition, after + #statement
      elseif
         compares(condition, ">=", axis)
         and statement:find "^{?%s*return%s*;"
         and body:sub(1, start - 1):gsub("%b{}", ";"):find "^[^{]*{[^{]*$" -- In no inner block.
         and body:sub(1, start - 1):find "[;{}]%s*$"
      then
         return table.concat(parts) .. body:sub(position, after - 1)
      end
   end
   return table.concat(parts) .. body:sub(position)
end

---@param plan kiln.BarePlan
---@param kernel kiln.KernelSignature
---@param code string
---@return boolean
local function mentions_memory(plan, kernel, code)
   for _, use in ipairs(kernel.uses) do
      if
         plan.by_name[use.name].storage and code:find("%f[%w_]" .. use.parameter.name .. "%f[^%w_]")
      then
         return true
      end
   end
   return false
end

---@param multiple integer
---@param side integer
---@return integer # Their least common multiple.
function groups.common_multiple(multiple, side)
   local common = multiple
   while side > 0 and common % side ~= 0 do
      common = common + multiple
   end
   return common
end

---@param kernel kiln.KernelSignature
---@return integer[]? # Its width and height.
function groups.of(kernel)
   local given, required = kernel.annotations.group, kernel.handle.compile_work_group_size
   return given and { given.group[1], given.group[2] or 1 }
      or required[1] > 0 and { required[1], required[2] }
      or nil
end

---@param plan kiln.BarePlan
---@param kernel kiln.KernelSignature
---@return integer[] # What the width and the height of its range must be multiples of.
function groups.needed_multiples(plan, kernel)
   local multiples, body = groups.of(kernel) or { 1, 1 }, kernel.body
   for axis = 1, 2 do
      -- More work-items would change what `get_global_size` returns.
      if
         multiples[axis] > 1
         and body
         and not (kernel.reads_range or mentions_memory(plan, kernel, unguarded(body, axis)))
      then
         multiples[axis] = 1
      end
   end
   return multiples
end

---@param size integer
---@param multiple integer
---@return integer
function groups.round_up(size, multiple)
   return size + -size % multiple
end

return groups
