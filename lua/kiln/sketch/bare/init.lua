-- Runs a `.cl` file as a sketch. docs/reference/bare-kernels.md gives the rules.
local Passes = require "kiln.sketch.bare.passes"
local Patch = require "kiln.sketch.bare.patch"
local kiln = require "kiln"
local library = require "kiln.sketch.bare.library"
local media = require "kiln.sketch.bare.media"
local plans = require "kiln.sketch.bare.plan"

-- Memory is kept under its parameter's name. This one is not valid in C, so it cannot collide.
local HISTORY = "(history)"

---Creates the controls, files and samplers, which do not depend on the picture's size.
---@param sketch kiln.Sketch
---@param passes kiln.Passes
---@param binding kiln.Binding
---@return boolean? is_video
local function declare(sketch, passes, binding)
   local name, first, storage = binding.name, binding.uses[1], binding.storage
   if binding.control then
      passes.params[name] = kiln.param(name, binding.control.default, binding.control.options)
   elseif storage and storage.path then
      local needs_normals = passes.plan.by_name.normals ~= nil
      local loaded =
         passes.problems:call_at(storage.position, media.load, sketch, storage, needs_normals)
      passes.files[name], passes.shared[name] = loaded.memory, loaded.memory
      passes.paths[name] = loaded.path
      passes.model = passes.model or passes.plan.count and loaded.model or nil
      return loaded.is_video
   elseif first.parameter.kind == "sampler" then
      passes.shared[name] = passes.problems:call_at(first.position, kiln.sampler)
   end
end

---Whether the picture depends on nothing but controls, files, its size, the mouse and the camera.
---@param plan kiln.BarePlan
---@return boolean
local function is_still(plan)
   for _, binding in ipairs(plan.bindings) do
      local name, first, storage = binding.name, binding.uses[1].parameter, binding.storage
      local is_clock = not binding.control and (name == "time" or name == "dt" or name == "frame")
      -- A kernel can read from any buffer, even `out`, what the last frame left there.
      local is_written_first = first.access == "write_only" or storage and storage.copies
      local is_constant = storage and not storage.follows
      for _, use in ipairs(binding.uses) do
         is_constant = is_constant and use.parameter.read_only
      end
      if is_clock or storage and not (is_written_first or is_constant) then
         return false
      end
   end
   return true
end

---Does what the top level of a script does.
---@param sketch kiln.Sketch
return function(sketch)
   local plan, problems = plans.make(kiln.program(sketch.path), sketch.params)
   local passes = setmetatable(
      { plan = plan, problems = problems, params = {}, shared = {}, files = {}, paths = {} },
      Passes
   )
   passes.history = kiln.keep(HISTORY, function()
      return { initialised = setmetatable({}, { __mode = "k" }) }
   end)
   local has_video, has_init = false, false
   for _, binding in ipairs(plan.bindings) do
      has_video = declare(sketch, passes, binding) or has_video
   end
   for _, kernel in ipairs(plan.kernels) do
      has_init = has_init or kernel.name == "init" and not kernel.is_bypassed
      passes.resample = passes.resample
         or kernel.bypass and kiln.program(library.OWN_FOLDER .. "/lib/copy.cl").copy
   end
   for name in pairs(sketch.kept) do
      if name ~= HISTORY and not (plan.by_name[name] or {}).storage then
         sketch.kept[name] = nil
      end
   end
   sketch.is_still, sketch.handled_inputs.mouse =
      is_still(plan) and not has_video, plan.by_name.mouse ~= nil
   sketch.patch = Patch.new(sketch.path, passes)
   kiln.frame(function(frame)
      passes:draw(frame, sketch.has_mouse)
      sketch.is_init_stale = has_init and passes:init_version() ~= passes.history.init_version
   end)
end
