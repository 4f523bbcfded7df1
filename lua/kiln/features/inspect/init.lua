-- Reports a compiled kernel's memory, registers and code. The program is built again for this,
-- because the script's own build may have ASSERT enabled, or local arguments set.
local builds = require "kiln.compiler.build"
local check = require "kiln.util.check"
local compile = require "kiln.compiler.compile"
local errors = require "kiln.util.errors"
local kernels = require "kiln.cl.kernel"
local latest = require "kiln.features.tune.latest"
local native = require "kiln.native"
local line_numbers = require "kiln.compiler.line_numbers"
local object = require "kiln.cl.object"
local occupancy = require "kiln.features.inspect.occupancy"
local properties = require "kiln.cl.properties"
local ptx = require "kiln.features.inspect.ptx"
local quirks = require "kiln.cl.quirks"
local region = require "kiln.cl.region"
local scan = require "kiln.compiler.scan"
local text = require "kiln.util.text"

local inspect = {}

inspect.MIN_REGISTERS, inspect.MAX_REGISTERS = 16, 255
local USUAL_GROUP, POCL_PRIVATE_BYTES = 256, 1024

---@class kiln.Analysis
---@field binary fun(): string
---@field driver_names table<string, string>
---@field group_info table<string, table<string, any>>  From clGetKernelWorkGroupInfo, by kernel.
---@field usage table<string, kiln.PtxasUsage>

---@param device kiln.Device
---@return string? # "9.0", if NVIDIA's own driver runs it.
function inspect.capability(device)
   local major = device.platform.name:find "^NVIDIA" and device.compute_capability_major_nv
   return major and ("%d.%d"):format(major, device.compute_capability_minor_nv) or nil
end

---NVIDIA's compiler logs nothing if the source or the PTX is in its cache. A unique kernel avoids
---that.
---@return string
local function unique_kernel()
   local mark = native.system.hash(("%d %a %p"):format(os.time(), native.system.now(), {}))
   return ("\n\n__kernel void kiln_fresh_%016x(int kiln_fresh) {}\n"):format(mark)
end

---@param build kiln.Build
---@param max_registers integer?
---@return kiln.Analysis
local function make_analysis(build, max_registers)
   local code, options = line_numbers.text(build.source) or build.source.text, build.options
   if inspect.capability(build.context.device) then
      code, options = code .. unique_kernel(), options .. " -cl-nv-verbose"
   end
   if max_registers then
      options = options:gsub("%-cl%-nv%-maxrregcount=%d+", "")
         .. " -cl-nv-maxrregcount="
         .. max_registers
   end
   local compilation, outcome = compile.run(
      build.context,
      build.source.spirv or code,
      options,
      build.source.spirv and "spirv"
   )
   if outcome.failure then
      errors.raise("cannot build with '%s': %s", text.trim(options), text.trim(outcome.log))
   end
   object.adopt(build.context, compilation)
   local analysis = { group_info = {}, driver_names = {}, usage = ptx.read_log(outcome.log) }
   for index = 1, outcome.kernel_count do
      local handle = errors.check("build", native.program.kernel(compilation, index))
      local driver_name =
         properties.query(properties.KERNEL.function_name, native.kernel.info, handle)
      local name, group_info = scan.original_name(driver_name), {}
      for field, property in pairs(properties.KERNEL_GROUP) do
         group_info[field] = properties.query(property, native.kernel.group_info, handle)
      end
      analysis.group_info[name], analysis.driver_names[name] = group_info, driver_name
      native.object.release(handle)
   end
   function analysis.binary()
      return errors.check("build", native.program.binary(compilation))
   end
   return analysis
end

---@type table<kiln.Build, table<integer, kiln.Analysis>>  By the cap on registers; 0 for none.
local analyses = setmetatable({}, { __mode = "k" })

---@param build kiln.Build
---@param max_registers integer?
---@return kiln.Analysis
local function analyse(build, max_registers)
   local cap = inspect.capability(build.context.device) and max_registers or nil
   local known = analyses[build] or {}
   analyses[build], known[cap or 0] = known, known[cap or 0] or make_analysis(build, cap)
   return known[cap or 0]
end

---@param build kiln.Build
---@param name string
---@param options kiln.InspectOptions  With `group` as one number.
---@return kiln.KernelFacts
function inspect.facts(build, name, options)
   local analysis = analyse(build, options.max_registers)
   local group_info, usage = analysis.group_info[name], analysis.usage[name] or {}
   local chosen = latest.group(build, name)
   local required = group_info.compile_work_group_size
   local facts = {
      name = name,
      private_bytes = group_info.private_mem_size,
      -- NVIDIA's CL_KERNEL_LOCAL_MEM_SIZE includes a few bytes that the kernel does not use.
      local_bytes = (usage.local_bytes or group_info.local_mem_size) + (options.local_bytes or 0),
      max_group = group_info.work_group_size,
      group_multiple = group_info.preferred_work_group_size_multiple,
      required_group = required[1] > 0 and { table.unpack(required) } or nil,
      chosen_group = chosen,
      registers = usage.registers,
      spill_stores = usage.spill_stores,
      spill_loads = usage.spill_loads,
   }
   facts.private_bytes = math.max(facts.private_bytes, usage.stack_bytes or 0)
   facts.private_nominal = quirks.of(build.context.device).reports_nominal_private_size
         and facts.private_bytes == POCL_PRIVATE_BYTES
      or nil
   local chip = usage.registers
      and occupancy.architecture(inspect.capability(build.context.device) or "")
   if chip then
      local exactly = facts.required_group and required[1] * required[2] * required[3]
      -- The driver reports 256 for every kernel, but accepts any size that the registers allow.
      facts.max_group = exactly
         or occupancy.largest_group(chip, usage.registers, build.context.device.max_work_group_size)
      local group = exactly
         or options.group --[[@as integer?]]
         or chosen and region.volume(chosen)
         or math.min(facts.max_group, USUAL_GROUP)
      facts.occupancy = occupancy.of(chip, usage.registers, facts.local_bytes, group)
   end
   return facts
end

---@param build kiln.Build
---@param names string[]
---@return string? code
---@return string? failure
function inspect.assembly(build, names)
   local device, parts, is_wanted = build.context.device, {}, {}
   local is_pocl = quirks.pocl_version(device) ~= nil
   if not is_pocl and not inspect.capability(device) then
      return nil,
         ("%s does not provide assembly code; PoCL and NVIDIA do"):format(device.platform.name)
   end
   local analysis = analyse(build)
   local binary = analysis.binary()
   for i, name in ipairs(names) do
      is_wanted[name] = true
      if is_pocl then
         local listing, failure =
            require("kiln.features.inspect.disassembly").of(binary, analysis.driver_names[name])
         if not listing then
            return nil, failure
         end
         parts[i] = ("# kernel %s\n%s"):format(name, listing)
      end
   end
   return is_pocl and table.concat(parts, "\n") or ptx.select(binary, is_wanted)
end

local OPTIONS = { group = "number|table", local_bytes = "number", max_registers = "number" }

---`kernel:inspect`
---@param kernel kiln.Kernel
---@param given any
---@return kiln.KernelFacts
function inspect.kernel(kernel, given)
   local who, state = "kernel:inspect", kernels.state(kernel)
   local options, device = check.options(who, given, OPTIONS), state.context.device
   if options.group then
      local items, most = 1, device.max_work_group_size
      for _, size in next, type(options.group) == "table" and options.group or { options.group } do
         items = items * check.whole(who, "each size of the group", size, 1, most)
         check.whole(who, "the group's work-items", items, 1, most)
      end
      options.group = items
   end
   options.local_bytes = options.local_bytes
      and check.whole(who, "local_bytes", options.local_bytes, 0, device.local_mem_size)
   local least, most = inspect.MIN_REGISTERS, inspect.MAX_REGISTERS
   options.max_registers = options.max_registers
      and check.whole(who, "max_registers", options.max_registers, least, most)
   return inspect.facts(builds.plain(state.program.build), state.name, options)
end

---`kernel:assembly`
---@param kernel kiln.Kernel
---@return string? code
---@return string? failure
function inspect.kernel_assembly(kernel)
   local state = kernels.state(kernel)
   return inspect.assembly(builds.plain(state.program.build), { state.name })
end

return inspect
