-- The shape of each memory, and the range of each kernel, for one size of the frame.
local groups = require "kiln.sketch.bare.groups"
local text = require "kiln.util.text"

---@class kiln.BareSizes
---@field plan kiln.BarePlan
---@field problems kiln.Problems
---@field frame integer[]
---@field files table<string, kiln.Memory>  By name.
---@field point_count integer?  Of a file that gives the points.
---@field wanted table<string, integer[]>  Before rounding.
---@field multiples table<string, integer[]>  By what decides a range.
---@field ranges table<kiln.KernelSignature, string>  What decides each.
local Sizes = {}
Sizes.__index = Sizes

-- These stand for what memory without a `@size` has. They are not valid in C, so they cannot collide.
local PICTURE, POINTS = "(picture)", "(points)"

---@param plan kiln.BarePlan
---@param name string?
---@param rule kiln.SizeRule
---@param at integer
---@param problems kiln.Problems
local function check_rule(plan, name, rule, at, problems)
   local names, seen = {}, { [name or ""] = true }
   if rule.of and not (plan.by_name[rule.of] or {}).storage then
      for _, binding in ipairs(plan.bindings) do
         names[#names + 1] = binding.storage and binding.name or nil
      end
      return problems:add(
         at,
         "@size: there is no image or buffer '%s'; %s",
         rule.of,
         text.suggest(rule.of, names)
      )
   end
   local step = rule ---@type table
   while step.of and not step.is_inherited and not seen[step.of] do
      seen[step.of], step = true, ((plan.by_name[step.of] or {}).storage or {}).size or {}
   end
   if name and step.of == name and not step.is_inherited then
      problems:add(at, "the size of '%s' depends on itself; give one @size in numbers", name)
   end
end

---@param plan kiln.BarePlan
---@param problems kiln.Problems
function Sizes.check(plan, problems)
   for _, binding in ipairs(plan.bindings) do
      local storage = binding.storage
      if storage and storage.size then
         check_rule(plan, binding.name, storage.size, storage.position, problems)
         if storage.follows or storage.is_image and #(storage.size.shape or "xy") == 1 then
            local reason = storage.follows and "has the size of 'out'"
               or "is an image, which needs a width and a height"
            problems:add(storage.position, "'%s' %s", binding.name, reason)
         end
      end
   end
   for _, kernel in ipairs(plan.kernels) do
      local given = kernel.annotations.size
      if given then
         check_rule(plan, nil, given.size, given.at, problems)
      end
   end
end

---@private
---@param name string
---@return string # The name whose rule it follows.
function Sizes:owner_of(name)
   local plan = self.plan
   local storage = name ~= PICTURE and name ~= POINTS and plan.by_name[name].storage
   local source = storage and (storage.follows or storage.copies)
   if source then
      return self:owner_of(source)
   elseif not storage or storage.path or storage.size and name ~= "out" and name ~= "positions" then
      return name
   end
   local is_for_points = plan.count and not storage.is_image and name ~= "out"
   return is_for_points and POINTS or PICTURE
end

---@private
---@param rule kiln.SizeRule
---@return integer[]
function Sizes:apply(rule)
   local shape = rule.shape or self:wanted_by(rule.of or PICTURE)
   local scaled = { table.unpack(shape, 1, math.min(#shape, 2)) }
   if #shape > 2 then
      scaled = { shape[1] * shape[2] * shape[3] }
   end
   for axis, side in ipairs(rule.scale and scaled or {}) do
      scaled[axis] = math.max(1, math.ceil(side * rule.scale - 1e-9))
   end
   return scaled
end

---@private
---@param name string
---@return integer[]
function Sizes:wanted_by(name)
   name = self:owner_of(name)
   if not self.wanted[name] then
      self.wanted[name] = self.frame -- For a rule that leads back to this name.
      local binding =
         self.plan.by_name[name == PICTURE and "out" or name == POINTS and "positions" or name]
      local rule = binding and binding.storage.size
      self.wanted[name] = name == POINTS and self.point_count and { self.point_count }
         or self.files[name] and self.files[name].shape
         or rule and self:apply(rule)
         or name == POINTS and { self.plan.count }
         or self.frame
   end
   return self.wanted[name]
end

---@private
---@param kernel kiln.KernelSignature
---@return string # What decides its range, unless it has a `@size` of its own.
function Sizes:find_range(kernel)
   local written, has_size, takes_out, takes_buffer = {}, false, false, false
   for _, use in ipairs(kernel.uses) do
      local storage = self.plan.by_name[use.name].storage
      if storage and not use.parameter.read_only and not storage.path then
         written[#written + 1], has_size = use.name, has_size or storage.size ~= nil
         takes_buffer = takes_buffer or not storage.is_image
         if use.name == "out" then
            return PICTURE
         end
      end
      takes_out = takes_out or use.name == "out"
   end
   if not has_size then
      local is_for_points = self.plan.count
         and not takes_out
         and (takes_buffer or not kernel.node or not written[1])
      return is_for_points and POINTS or PICTURE
   end
   for _, name in ipairs(written) do
      local first, other = text.shape(self:wanted_by(written[1])), text.shape(self:wanted_by(name))
      if first ~= other then
         local message = "%s() can write '%s', which is %s, and '%s', which is %s, so its range is unknown; "
            .. "make one const, or put // @size %s on the line before the kernel"
         self.problems:add(
            kernel.position,
            message,
            kernel.name,
            written[1],
            first,
            name,
            other,
            name
         )
         self.problems:raise_any()
      end
   end
   return self:owner_of(written[1])
end

---@private
---@param name string
---@return boolean # Whether its size follows the frame or a count, and so may be rounded up.
function Sizes:is_flexible(name)
   local binding =
      self.plan.by_name[name == PICTURE and "out" or name == POINTS and "positions" or name]
   local rule = binding and binding.storage.size
   return not (self.files[name] or name == POINTS and self.point_count)
      and (not rule or rule.scale ~= nil)
end

---@param plan kiln.BarePlan
---@param problems kiln.Problems
---@param frame integer[]
---@param files table<string, kiln.Memory>
---@param point_count integer?
---@return kiln.BareSizes
function Sizes.new(plan, problems, frame, files, point_count)
   local self =
      setmetatable({ plan = plan, problems = problems, frame = frame, files = files }, Sizes)
   self.point_count, self.wanted, self.multiples, self.ranges = point_count, {}, {}, {}
   self:wanted_by(PICTURE) -- First, so that a fraction of it is one of the frame if it follows that.
   for _, kernel in ipairs(plan.kernels) do
      local name = not kernel.annotations.size and self:find_range(kernel)
      self.ranges[kernel] = name or nil
      if name and self:is_flexible(name) then
         local multiples = self.multiples[name] or { 1, 1 }
         local needed = name == POINTS and groups.of(kernel)
            or groups.needed_multiples(plan, kernel)
         self.multiples[name] = {
            groups.common_multiple(multiples[1], needed[1]),
            groups.common_multiple(multiples[2], needed[2]),
         }
      end
   end
   return self
end

---@param name string
---@return integer[] allocated  Rounded up to whole work-groups, if a kernel needs that.
---@return integer[] wanted
function Sizes:of(name)
   local wanted, shape = self:wanted_by(name), {}
   local multiples = self.multiples[self:owner_of(name)] or {}
   for axis, side in ipairs(wanted) do
      shape[axis] = groups.round_up(side, multiples[axis] or 1)
   end
   return shape, wanted
end

---@return integer[] allocated
---@return integer[] wanted
function Sizes:of_picture()
   return self:of(PICTURE)
end

---Raises if the kernel cannot run over it.
---@param kernel kiln.KernelSignature
---@return table # As a script gives it.
---@return boolean is_for_points
function Sizes:range_of(kernel)
   local name, group = self.ranges[kernel], groups.of(kernel)
   local range = name and self:of(name) or self:apply(kernel.annotations.size.size) ---@type table
   local needed = name == POINTS and group or groups.needed_multiples(self.plan, kernel)
   if range[1] % needed[1] ~= 0 or (range[2] or 1) % needed[2] ~= 0 then
      local storage = name == POINTS and self.plan.by_name.positions.storage
      local subject = storage
            and storage.path
            and ("%s has %d points"):format(storage.path, range[1])
         or ("the range of %s() is %s"):format(kernel.name, text.shape(range))
      local remedy = storage and "remove reqd_work_group_size, or change the number of points"
         or "change one, or begin the kernel with: if (x >= size.x || y >= size.y) return;"
      local shown = text.shape { table.unpack(assert(group), 1, #range) }
      self.problems:add(
         storage and storage.position or kernel.position,
         "%s, which is no multiple of the required work-group size %s; %s",
         subject,
         shown,
         remedy
      )
      self.problems:raise_any()
   end
   range.group = kernel.annotations.group and { table.unpack(assert(group), 1, #range) }
   range.pad = group ~= nil
   return range, name == POINTS
end

return Sizes
