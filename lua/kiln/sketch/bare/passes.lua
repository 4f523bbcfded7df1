-- One frame of a bare kernel: its memory at this size, its passes, and what it shows.
local Sizes = require "kiln.sketch.bare.sizes"
local annotations = require "kiln.sketch.bare.annotation"
local closer = require "kiln.util.closer"
local kiln = require "kiln"
local media = require "kiln.sketch.bare.media"
local native = require "kiln.native"
local points = require "kiln.sketch.bare.points"

local ENDS_A_LAUNCH = closer(function()
   native.recovery.note_place()
end)

---What outlives a reload, besides the memory.
---@class kiln.BareHistory
---@field initialised table<kiln.Memory, true>  The memory that `init` has run on.
---@field init_version string?

---@class kiln.Passes
---@field plan kiln.BarePlan
---@field problems kiln.Problems
---@field history kiln.BareHistory
---@field params table<string, kiln.Param>
---@field shared table<string, any>  Memory and samplers, by name.
---@field files table<string, kiln.Memory>  Those of them that come from files.
---@field paths table<string, string>  Of those files.
---@field model table<string, kiln.Memory>?  The mesh that the points are the vertices of.
---@field resample kiln.Kernel?  For a bypass.
---@field sizes kiln.BareSizes?  For the last frame's size.
---@field ranges table<kiln.KernelSignature, { range: table, view: integer[] }>
local Passes = {}
Passes.__index = Passes

local SHOWN = "(shown)" -- This is not valid in C, so no memory has that name.

---@param storage kiln.Storage
---@param shape integer[]
---@param name string
---@param first kiln.Memory?  What it starts as, if not zeros.
---@return kiln.Memory
local function keep_memory(storage, shape, name, first)
   return kiln.keep(name, function()
      return first and first:clone()
         or storage.is_image and kiln.image(storage.format, shape[1], shape[2] or 1)
         or kiln.buffer(storage.type, shape[1], shape[2])
   end, media.layout_of(storage), shape[1], shape[2], first)
end

---@private
---@param frame table
function Passes:allocate(frame)
   local plan, sizes = self.plan, self.sizes
   if not (sizes and sizes.frame[1] == frame.width and sizes.frame[2] == frame.height) then
      local source = plan.count and (self.files.positions or self.model and self.model.positions)
      sizes = Sizes.new(
         plan,
         self.problems,
         { frame.width, frame.height },
         self.files,
         source and #source or nil
      )
      local ranges = {}
      for _, kernel in ipairs(plan.kernels) do
         local range, is_for_points = sizes:range_of(kernel)
         ranges[kernel] =
            { range = range, view = is_for_points and #range == 1 and sizes:of_picture() or range }
      end
      self.sizes, self.ranges = sizes, ranges
   end
   for _, binding in ipairs(plan.bindings) do
      local name, storage = binding.name, binding.storage
      if storage and not storage.path then
         local model, at = self.model, storage.position
         local part = model
            and model[name]
            and not storage.size
            and self.problems:call_at(at, media.part_of, model, storage, name)
         local like = storage.copies and plan.by_name[storage.copies].storage or storage
         self.shared[name] =
            self.problems:call_at(at, keep_memory, like, sizes:of(name), name, part or nil)
      end
   end
end

---@private
---@param use kiln.ParameterUse
---@param frame table
---@return any
function Passes:argument(use, frame)
   local input, control = self.plan.inputs[use], self.plan.by_name[use.name].control
   if control then
      local value = self.params[use.name].value
      return control.convert and control.convert(value) or value
   end
   return input and input(frame) or self.shared[use.name]
end

---@private
---@param kernel kiln.KernelSignature
---@param frame table
---@param mouse number[]  In the picture.
function Passes:launch(kernel, frame, mouse)
   local range, view, arguments = self.ranges[kernel].range, self.ranges[kernel].view, {}
   local picture = self.sizes:of_picture()
   frame.width, frame.height = view[1], view[2] or 1
   frame.mouse = #view == 1 and mouse
      or { mouse[1] * view[1] / picture[1], mouse[2] * view[2] / picture[2] }
   for i, use in ipairs(kernel.uses) do
      arguments[i] = self:argument(use, frame)
   end
   local inclusion, line = self.problems:locate(kernel.position)
   native.recovery.note_place(inclusion.path, line)
   local _ <close> = ENDS_A_LAUNCH
   self.problems:call_at(kernel.position, kernel.handle, range, table.unpack(arguments))
end

---@return string # Changes with the text of each `init`, and with the controls that only it uses.
function Passes:init_version()
   local parts = {}
   for _, kernel in ipairs(self.plan.kernels) do
      for i, use in ipairs(kernel.name == "init" and kernel.uses or {}) do
         local binding = self.plan.by_name[use.name]
         parts[#parts + 1] = i == 1 and (kernel.body or ""):gsub("%s", "") or nil
         parts[#parts + 1] = binding.control
               and #binding.uses == 1
               and tostring(self.params[use.name])
            or nil
      end
   end
   return table.concat(parts, "\0")
end

---Runs each `init` that has new memory.
---@private
---@param frame table
---@param mouse number[]
---@return table<string, true> # The memory that they can have written.
function Passes:initialise(frame, mouse)
   local seen, fresh, is_written = self.history.initialised, {}, {}
   for _, kernel in ipairs(self.plan.kernels) do
      local count = #fresh
      for _, use in ipairs(kernel.name == "init" and not kernel.is_bypassed and kernel.uses or {}) do
         local memory = self.plan.by_name[use.name].storage and self.shared[use.name]
         fresh[#fresh + 1] = memory and not seen[memory] and memory or nil
      end
      if #fresh > count then
         self:launch(kernel, frame, mouse)
         self.history.init_version = self:init_version()
         for _, use in ipairs(kernel.uses) do
            is_written[use.name] = is_written[use.name] or not use.parameter.read_only
         end
      end
   end
   for _, memory in ipairs(fresh) do
      seen[memory] = true
   end
   return is_written
end

---@private
---@param bypass { from: string?, to: string }
function Passes:copy_past(bypass)
   local from, to = self.shared[bypass.from], self.shared[bypass.to]
   local function is_float_image(name)
      local storage = assert(self.plan.by_name[name].storage)
      return storage.is_image and not storage.format:find "i$"
   end
   if from and is_float_image(bypass.from) and is_float_image(bypass.to) then
      self.resample(to, from, to)
   elseif from and from.type == to.type and #from == #to then
      to:copy_from(from)
   else
      to:fill(0)
   end
end

---@class kiln.PassFrame
---@field frame table
---@field mouse number[]
---@field is_current table<string, true>  The copies, such as `previous`, that need no renewing.

---@private
---@param kernel kiln.KernelSignature
---@param now kiln.PassFrame
function Passes:run_kernel(kernel, now)
   if not kernel.is_bypassed and kernel.name ~= "init" then
      for _, use in ipairs(kernel.uses) do
         local storage = self.plan.by_name[use.name].storage or {}
         local source = not now.is_current[use.name] and (storage.follows or storage.copies)
         if source then
            self.shared[use.name]:copy_from(self.shared[source])
            now.is_current[use.name] = true
         end
      end
      self:launch(kernel, now.frame, now.mouse)
   end
end

---Runs the kernels at those places in the plan, with their repeats.
---@private
---@param first integer
---@param last integer
---@param now kiln.PassFrame
function Passes:run(first, last, now)
   local kernels = self.plan.kernels
   while first <= last do
      local kernel, stop = kernels[first], first
      local repeats = not kernel.is_bypassed and kernel.annotations["repeat"] or { count = 1 }
      while repeats.last and kernels[stop] ~= repeats.last do
         stop = stop + 1
      end
      local count = repeats.count
         or math.min(self.params[repeats.control].value, annotations.MAX_REPEATS)
      for turn = 1, count do
         for i = first, turn > 1 and stop or 0 do
            for _, use in ipairs(kernels[i].uses) do
               now.is_current[use.name] = nil
            end
         end
         self:run_kernel(kernel, now)
         self:run(first + 1, stop, now)
      end
      if kernel.bypass then
         self:copy_past(kernel.bypass)
      end
      first = stop + 1
   end
end

---@private
function Passes:show()
   local out, allocated, wanted = self.shared.out, self.sizes:of_picture()
   if out and (allocated[1] ~= wanted[1] or allocated[2] ~= wanted[2]) then
      local part = keep_memory(self.plan.by_name.out.storage, wanted, SHOWN)
      part:copy_from(out, { size = wanted })
      out = part
   end
   if out then
      self.problems:call_at(self.plan.by_name.out.storage.position, kiln.show, out)
   end
   if self.plan.count then
      local at = self.plan.by_name.positions.uses[1].position
      self.problems:call_at(
         at,
         points.draw,
         self.plan,
         self.shared,
         self.model,
         (select(2, self.sizes:of "positions"))
      )
   end
end

---@param frame table
---@param has_mouse boolean  Otherwise it is in the middle of the picture.
function Passes:draw(frame, has_mouse)
   self:allocate(frame)
   local _, picture = self.sizes:of_picture()
   local mouse = has_mouse and frame.mouse or { picture[1] / 2, (picture[2] or 1) / 2 }
   local is_written, is_current = self:initialise(frame, mouse), {}
   for _, binding in ipairs(self.plan.bindings) do
      local name, followed = binding.name, binding.storage and binding.storage.follows
      is_current[name] = followed and true or nil
      -- Not a swap, since `out` keeps what the kernels do not overwrite.
      if followed and not is_written[name] then
         self.shared[name]:copy_from(self.shared[followed])
      end
   end
   self:run(1, #self.plan.kernels, { frame = frame, mouse = mouse, is_current = is_current })
   self:show()
end

return Passes
