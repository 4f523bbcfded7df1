-- A bare kernel that is drawn as points or as a mesh: `positions`, `colors`, `sizes` and `@count`.
local kiln = require "kiln"

local points = {}

local DEFAULT_COUNT = 65536

---The fewest and most numbers in an element, and the type to suggest.
local ROLES =
   { positions = { 2, 4, "float4" }, colors = { 1, 4, "float4" }, sizes = { 1, 1, "float" } }

---With an `out` and no `@count`, `positions` is an ordinary buffer.
---@param plan kiln.BarePlan
---@param count kiln.Annotation?
---@param problems kiln.Problems
---@return integer? # How many points there are, if there are any.
function points.count(plan, count, problems)
   if count and not plan.by_name.positions then
      problems:add(
         count.at,
         "@count is the number of points; add a parameter global float4 *positions"
      )
   end
   if not plan.by_name.positions or plan.by_name.out and not count then
      return nil
   end
   for name, role in pairs(ROLES) do
      local binding = plan.by_name[name]
      local first, type =
         binding and binding.uses[1], binding and binding.storage and binding.storage.type
      local lanes = type and (type.lanes or name == "positions" and 4) or 0
      if first and (lanes < role[1] or lanes > role[2]) then
         local message = "'%s' is used to draw points, so it cannot be %s; declare it as global %s*"
         problems:add(first.position, message, name, first.parameter.declared, role[3])
      end
   end
   return count and count.count or DEFAULT_COUNT
end

---@param plan kiln.BarePlan
---@param shared table<string, any>
---@param model table<string, kiln.Memory>?  That the positions are the vertices of.
---@param shape integer[]  Of the positions, without any rounding.
function points.draw(plan, shared, model, shape)
   local colors = shared.colors or model and model.colors
   if not (model and model.indices) and (#shape == 1 or plan.by_name.positions.storage.path) then
      local count = #shape == 1 and shape[1] or nil
      return kiln.points(
         shared.positions,
         { color = colors, size = shared.sizes or 2, count = count }
      )
   end
   local options = { color = colors }
   for _, name in ipairs { "indices", "uv", "texture" } do
      options[name] = model and (shared[name] or model[name])
   end
   options.uv = options.texture and options.uv
   -- The file's normals would not follow a deformation, so without others they are computed.
   for _, use in ipairs(plan.by_name.normals and plan.by_name.normals.uses or {}) do
      options.normals = not use.parameter.read_only and shared.normals or options.normals
   end
   kiln.mesh(shared.positions, options)
end

return points
