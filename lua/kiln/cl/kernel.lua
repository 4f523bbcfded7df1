-- Kernels as scripts hold them: callable, with their properties as fields. A reload points the
-- same object at new code.
local builds = require "kiln.compiler.build"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local properties = require "kiln.cl.properties"
local quirks = require "kiln.cl.quirks"
local signatures = require "kiln.compiler.signature"

local kernels = {}

---@class kiln.KernelState
---@field name string
---@field parameters kiln.ParameterState[]
---@field context kiln.Context
---@field program kiln.ProgramState  Keeps the program reloading while a script holds only this.
---@field invalid_reason string?  Why it cannot be launched, after a reload or a close.

---@type fun(kernel: kiln.Kernel): kiln.KernelState
kernels.state = object.state

---@param built kiln.BuiltKernel
---@param program kiln.ProgramState
---@param kernel kiln.Kernel?  One to reuse.
---@return kiln.Kernel
function kernels.share(built, program, kernel)
   kernel = native.kernel.share(built.handle, kernel)
   local state = kernels.state(kernel)
   state.name, state.parameters, state.invalid_reason = built.name, built.parameters, nil
   state.context, state.program = program.context, program
   return object.adopt(program.context, kernel)
end

---@param count any
---@return kiln.LocalArray
function kernels.local_array(count)
   if type(count) == "string" and count:find "^%a" then
      errors.raise "kiln.local_array takes only a count; the kernel's parameter gives the type"
   end
   count = check.whole("kiln.local_array", "the count", count, 1)
   local array = native.kernel.local_array(count)
   object.state(array).count = count
   return array
end

---@param kernel kiln.Kernel
---@param build kiln.Build?  By default the one that it runs.
---@return kiln.BuiltKernel? # Nil for a build's own handle.
function kernels.built(kernel, build)
   local state = kernels.state(kernel)
   return state.program and builds.find_kernel(assert(build or state.program.build), state.name)
end

---@param kernel kiln.Kernel
---@return kiln.Kernel # The same without checks, which may have to be built first.
function kernels.plain(kernel)
   local build = object.is_live(kernel) and kernels.state(kernel).program.build
   local built = build and build.make_plain and kernels.built(kernel, builds.plain(build))
   return built and built.handle or kernel
end

---Spares a script that asks for a kernel's limits the plain build of every edit.
---@param kernel kiln.Kernel
---@return kiln.Kernel?
local function find_similar(kernel)
   local built = object.is_live(kernel) and kernels.built(kernel)
   return built and built.similar_handle or nil
end

local DEPENDS_ON_CHECKS = { work_group_size = true, local_mem_size = true, private_mem_size = true }

local fields = object.plain_fields("name", "context")

for known, get_info in pairs {
   [properties.KERNEL] = native.kernel.info,
   [properties.KERNEL_GROUP] = native.kernel.group_info,
} do
   for name, property in pairs(known) do
      fields[name] = function(self)
         local subject = DEPENDS_ON_CHECKS[name] and (find_similar(self) or kernels.plain(self))
            or self
         return errors.check("kernel." .. name, properties.query(property, get_info, subject))
      end
   end
end
fields.function_name = fields.name

function fields.num_args(_, state)
   return #state.parameters
end

local query_attributes = fields.attributes

function fields.attributes(self, state)
   return not quirks.of(state.context.device).frees_kernel_attributes and query_attributes(self)
      or nil
end

function fields.parameters(_, state)
   local list = {}
   for i, parameter in ipairs(state.parameters) do
      list[i] = {
         name = parameter.name,
         kind = parameter.kind,
         declared = parameter.declared,
         type = parameter.type,
         read_only = parameter.read_only or false,
      }
   end
   return list
end

object.define("kernel", {
   fields = fields,
   describe = function(_, state)
      return "kernel " .. signatures.format(state.name, state.parameters)
   end,
}).__call =
   native.kernel.launch

object.define("local array", {
   permanent = true,
   has_length = true,
   describe = function(_, state)
      return ("local array[%d]"):format(state.count)
   end,
})

return kernels
