-- The only table of the drivers' faults, each named for its effect. C gets those of
-- src/opencl/quirks.h with each new context. docs/contributing/drivers.md has the details.
local quirks = {}

---@class kiln.Quirks
---@field miscompiles_barrier_loops boolean  Unless src/opencl/pocl.c has set options of LLVM.
---@field loads_kernels_as_libraries boolean  Each named after its kernel, which identifies a crash.
---@field frees_sub_buffers_unsafely boolean  If a command holds the last reference.
---@field counts_constants_as_variables boolean  In CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE.
---@field accepts_missing_features boolean  Under -cl-std=CL2.0; they then fail silently, or crash.
---@field compiles_at_launch boolean  And again for each group size, and to make a binary.
---@field has_scalar_math boolean  A call of sin, log and the like keeps a loop from being vectorised.
---@field misreads_opaque_typedefs boolean  Of images and samplers.
---@field reports_nominal_private_size boolean
---@field finish_ignores_flushed boolean  clFinish waits only for commands that it flushes itself.
---@field logs_only_failed_builds boolean
---@field misreads_packed_values boolean  Packed structs that are passed by value.
---@field counts_local_memory_twice boolean
---@field inlines_every_call boolean  Even under `noinline`.
---@field frees_kernel_attributes boolean  Before it answers with them.
---@field refuses_inlined_structs boolean  A function that returns one leaves an unknown intrinsic.
---@field miscompiles_vectorised_checks boolean  With wrong results, or a crash of the compiler.
---@field understates_group_limit boolean  Of kernels: any group whose registers fit will run.
---@field refuses_1d_array_copies boolean
---@field shares_without_extension boolean  With its own OpenGL.
---@field shares_slowly boolean  External memory is twice as fast.

---@type table<kiln.Device, kiln.Quirks>
local known = {}

---@param device kiln.Device
---@return integer? # Its major version, if the driver is PoCL.
function quirks.pocl_version(device)
   local platform = device.platform
   return platform.name == "Portable Computing Language"
         and (tonumber(platform.version:lower():match "pocl (%d+)") or 0) --[[@as integer]]
      or nil
end

---@param name string  Of an OpenCL device or an OpenGL renderer.
---@return boolean
function quirks.is_software_renderer(name)
   name = name:lower()
   return name:find "llvmpipe" ~= nil or name:find "softpipe" ~= nil
end

---@param device kiln.Device
---@return kiln.Quirks
function quirks.of(device)
   if not known[device] then
      local pocl, platform = quirks.pocl_version(device), device.platform.name
      local is_pocl, is_rusticl = pocl ~= nil, platform == "rusticl"
      local is_oclgrind, is_nvidia = platform == "Oclgrind", platform:find "^NVIDIA" ~= nil
      known[device] = {
         miscompiles_barrier_loops = is_pocl,
         loads_kernels_as_libraries = is_pocl and device.type == "cpu",
         frees_sub_buffers_unsafely = (pocl or 0) >= 7,
         counts_constants_as_variables = not is_pocl,
         accepts_missing_features = is_pocl or is_rusticl,
         compiles_at_launch = is_pocl,
         has_scalar_math = is_pocl and device.type == "cpu",
         misreads_opaque_typedefs = is_pocl,
         reports_nominal_private_size = is_pocl,
         finish_ignores_flushed = is_rusticl,
         logs_only_failed_builds = is_rusticl,
         misreads_packed_values = is_rusticl,
         counts_local_memory_twice = is_rusticl,
         inlines_every_call = is_rusticl,
         frees_kernel_attributes = is_oclgrind,
         refuses_inlined_structs = is_oclgrind,
         miscompiles_vectorised_checks = platform:find "^Intel" ~= nil and device.type == "cpu",
         understates_group_limit = is_nvidia,
         refuses_1d_array_copies = is_nvidia,
         shares_without_extension = is_nvidia,
         shares_slowly = is_nvidia,
      }
   end
   return known[device]
end

return quirks
