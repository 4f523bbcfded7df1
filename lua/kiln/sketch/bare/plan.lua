-- Decides what each parameter of a bare kernel is bound to, or explains why it cannot be.
local annotations = require "kiln.sketch.bare.annotation"
local controls = require "kiln.sketch.bare.controls"
local inputs = require "kiln.sketch.bare.inputs"
local media = require "kiln.sketch.bare.media"
local points = require "kiln.sketch.bare.points"
local sizes = require "kiln.sketch.bare.sizes"
local storage = require "kiln.sketch.bare.storage"
local text = require "kiln.util.text"
local used_files = require "kiln.sketch.bare.used_files"

local plans = {}

---All the parameters of one name. It has a control or storage, or is a sampler or an input.
---@class kiln.Binding
---@field name string
---@field uses kiln.ParameterUse[]
---@field control kiln.Control?
---@field storage kiln.Storage?

---@class kiln.BarePlan
---@field kernels kiln.KernelSignature[]  In the order in which they run.
---@field bindings kiln.Binding[]  In the order of their first use.
---@field by_name table<string, kiln.Binding>
---@field inputs table<kiln.ParameterUse, fun(frame: table): any>
---@field count integer?  Of points, if they are drawn.
---@field own kiln.KernelSignature[]  The kernels that no `@use` has added.
---@field used kiln.UsedFile[]  The sketch's own `@use` lines.

local CLASSES = { value = "value", global = "buffer", constant = "buffer", image = "image" }
CLASSES.sampler = "sampler"

local SHADERTOY =
   { iTime = "time", iTimeDelta = "dt", iFrame = "frame", iMouse = "mouse", iResolution = "size" }

local OUT_FORMS = "write_only image2d_t, global float4*, global uchar4* or global float*"

---@param parameter kiln.ParameterState
---@return string? # Why the parameter cannot be bound, and the remedy.
local function binding_error(parameter)
   if parameter.kind == "local" then
      return "its size is unknown; declare a local array inside the kernel, or use a Lua script"
   elseif not CLASSES[parameter.kind] then
      return "Kiln cannot pass that type"
   elseif parameter.kind == "value" and not parameter.type.lanes then
      return "a struct cannot be a control; pass its fields one by one, or use a Lua script"
   end
end

---@param binding kiln.Binding
---@param problems kiln.Problems
---@return boolean
local function check_uses(binding, problems)
   local first, count = binding.uses[1], #problems.list
   for _, use in ipairs(binding.uses) do
      local parameter = use.parameter
      local reason = binding_error(parameter)
      if reason then
         problems:add(
            use.position,
            "cannot bind %s %s: %s",
            parameter.declared,
            binding.name,
            reason
         )
      elseif
         CLASSES[parameter.kind] ~= CLASSES[first.parameter.kind]
         and not binding_error(first.parameter)
      then
         storage.conflict(use, first, problems)
      end
   end
   return #problems.list == count
end

---@param binding kiln.Binding
---@param problems kiln.Problems
---@return kiln.Annotation?
local function shared_annotation(binding, problems)
   local first, inherited
   for _, use in ipairs(binding.uses) do
      local annotation = use.annotation
      if annotation and annotation.is_inherited then
         -- The size of memory is up to the kernel that writes it.
         inherited = inherited
            or not (annotation.tag == "size" and use.parameter.read_only) and annotation
            or nil
      elseif annotation and first and not annotations.agree(annotation, first) then
         local message = "'%s' has another annotation at %s; keep one of them, or rename one"
         if annotation.tag == "file" and first.tag == "file" then
            message = "'%s' is the name of another file at %s; keep one of them, or rename one"
         end
         problems:add(annotation.at, message, binding.name, problems:place(first.at))
      else
         first = first or annotation
      end
   end
   return first or inherited
end

---@param plan kiln.BarePlan
---@param binding kiln.Binding
---@param params kiln.Params
---@param problems kiln.Problems
local function bind(plan, binding, params, problems)
   local first, annotation = binding.uses[1], shared_annotation(binding, problems)
   local class = CLASSES[first.parameter.kind]
   if class == "buffer" or class == "image" then
      binding.storage = storage.describe(binding.uses, annotation, problems)
   elseif class == "sampler" then
      if annotation then
         local message =
            "a sampler takes no annotation; for other settings, declare a constant sampler_t"
         problems:add(annotation.at, message)
      end
   elseif inputs.has(binding.name) and not annotation then
      for _, use in ipairs(binding.uses) do
         plan.inputs[use] = inputs.bind(use, problems)
      end
   else
      if SHADERTOY[binding.name] and not annotation then
         problems:warn(
            first.position,
            "'%s' becomes a control; for Shadertoy's meaning, name it '%s'",
            binding.name,
            SHADERTOY[binding.name]
         )
      end
      local requested = params:requested_numbers(binding.name)
      local control, problem = controls.describe(first.parameter.type, annotation, requested)
      binding.control = control
      if problem then
         problems:add(annotation and annotation.at or first.position, "%s", problem)
      end
      for _, use in ipairs(binding.uses) do
         if not storage.same_layout(use.parameter.type, first.parameter.type) then
            storage.conflict(use, first, problems)
         end
      end
   end
end

---@param plan kiln.BarePlan
---@param problems kiln.Problems
local function explain_missing_out(plan, problems)
   local writable = {}
   for _, binding in ipairs(plan.bindings) do
      for _, use in ipairs(binding.storage and binding.uses or {}) do
         if not use.parameter.read_only then
            writable[#writable + 1] = use
         end
      end
   end
   local last = writable[#writable]
   local remedy = last and ("rename '%s' if it is the picture"):format(last.parameter.name)
      or "add one of type " .. OUT_FORMS
   if last and last.name ~= last.parameter.name then
      remedy = ("give the last @use %s=out"):format(last.parameter.name)
   end
   local message = "no kernel has a parameter named 'out', so there is nothing to show; %s, "
      .. "draw points from global float4 *positions, or drive the kernels from a Lua script"
   problems:add((last or plan.kernels[#plan.kernels]).position, message, remedy)
end

---@param out kiln.Binding
---@param problems kiln.Problems
local function check_out(out, problems)
   local first, is_written = out.uses[1], false
   local type = out.storage and out.storage.type
   for _, use in ipairs(out.uses) do
      is_written = is_written or not use.parameter.read_only
   end
   if not out.storage or type and (type.lanes or math.huge) > 4 then
      local message = "'out' is the picture, which %s cannot be; declare it as %s"
      problems:add(first.position, message, first.parameter.declared, OUT_FORMS)
   elseif not is_written then
      problems:add(first.position, "no kernel can write 'out'; declare it as %s", OUT_FORMS)
   end
end

---@param previous kiln.Binding
---@param out kiln.Binding
---@param problems kiln.Problems
local function check_previous(previous, out, problems)
   if not previous.storage or not storage.match(previous.storage, out.storage) then
      problems:add(
         previous.uses[1].position,
         "'previous' is the last frame's 'out', but %s does not hold what %s does; %s",
         previous.uses[1].parameter.declared,
         out.uses[1].parameter.declared,
         out.storage.is_image and "make it a read_only image2d_t, and read it as 'out' is written"
            or ("declare it as global const %s*"):format(out.storage.type.name)
      )
   end
end

---@param plan kiln.BarePlan
---@param problems kiln.Problems
local function check_repeats(plan, problems)
   for _, kernel in ipairs(plan.kernels) do
      local repeats = kernel.annotations["repeat"]
      local control = repeats and (plan.by_name[repeats.control] or {}).control
      if
         repeats
         and repeats.control
         and not (control and control.options.integer and math.type(control.default))
      then
         local names = {}
         for _, binding in ipairs(plan.bindings) do
            names[#names + 1] = binding.control and binding.control.options.integer and binding.name
               or nil
         end
         local remedy = names[1] and text.suggest(repeats.control, names)
            or ("add a parameter such as int %s, // @param 10 1..100"):format(repeats.control)
         problems:add(
            repeats.at,
            "'%s' is not a control with a whole number; %s",
            repeats.control,
            remedy
         )
      end
   end
end

---Finds a misspelt wire, which would otherwise be black.
---@param plan kiln.BarePlan
---@param problems kiln.Problems
local function check_wires(plan, problems)
   local has_source, names = { previous = true }, {}
   for _, binding in ipairs(plan.bindings) do
      local is_filled = binding.storage and binding.storage.path
         or plan.count and media.PARTS[binding.name]
      for _, use in ipairs(binding.storage and binding.uses or {}) do
         is_filled = is_filled or not use.parameter.read_only
      end
      has_source[binding.name] = has_source[binding.name] or is_filled
      names[#names + 1] = is_filled and not binding.name:find "%." and binding.name or nil
   end
   for _, used in ipairs(plan.used) do
      for _, entry in ipairs(used.parameters) do
         if entry.is_input and entry.argument and not has_source[entry.bound] then
            local message = "nothing writes '%s', and a file's name needs its extension; %s"
            problems:add(entry.argument.at, message, entry.bound, text.suggest(entry.bound, names))
         end
      end
   end
end

---Raises every problem that it finds.
---@param program kiln.Program
---@param params kiln.Params
---@return kiln.BarePlan
---@return kiln.Problems
function plans.make(program, params)
   local plan, count, problems = used_files.expand(program)
   plan.bindings, plan.by_name, plan.inputs = {}, {}, {}
   for _, kernel in ipairs(plan.kernels) do
      for _, use in ipairs(kernel.uses) do
         local name = use.name
         if not plan.by_name[name] then
            plan.by_name[name] = { name = name, uses = {} }
            plan.bindings[#plan.bindings + 1] = plan.by_name[name]
         end
         table.insert(plan.by_name[name].uses, use)
      end
   end
   local out = plan.by_name.out
   for _, binding in ipairs(plan.bindings) do
      if check_uses(binding, problems) then
         bind(plan, binding, params, problems)
         if binding == out then
            check_out(out, problems)
         end
      end
   end
   plan.count = points.count(plan, count, problems)
   if not out and not plan.count then
      explain_missing_out(plan, problems)
   end
   problems:raise_any()
   for _, binding in ipairs(plan.bindings) do
      local followed =
         plan.by_name[binding.name == "previous" and "out" or (binding.storage or {}).follows]
      if followed and followed.storage then
         check_previous(binding, followed, problems)
      elseif binding.storage then
         binding.storage.follows = nil
      end
   end
   check_repeats(plan, problems)
   check_wires(plan, problems)
   sizes.check(plan, problems)
   problems:raise_any()
   return plan, problems
end

return plans
