-- The checks that are on by default: every program of a script is built with them, and their log is
-- read at the end of each frame.
local buffers = require "kiln.cl.buffer"
local builds = require "kiln.compiler.build"
local closer = require "kiln.util.closer"
local contexts = require "kiln.cl.context"
local errors = require "kiln.util.errors"
local frontend = require "kiln.compiler.frontend"
local log = require "kiln.features.sanitizer.log"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local stream = require "kiln.cl.stream"
local tables = require "kiln.util.tables"

local sanitizer = {}

---@type kiln.Prelude
sanitizer.PRELUDE =
   { headers = { "state", "log", "deferred", "ranges", "images" }, defines = log.LAYOUT }

---By the ID that the log has for them. One outlives its build until the log has been read.
---@type table<integer, kiln.CheckedKernel>
local kernels = {}
---@type table<integer, kiln.Build>
local owners = setmetatable({}, { __mode = "v" })
local last_id = 0

---By a kernel's list of parameters, which is what C holds of it.
---@type table<table, { build: kiln.Build, kernel: kiln.CheckedKernel, has_warned: boolean? }>
local by_parameters = setmetatable({}, { __mode = "k" })

---@type table<kiln.Context, kiln.Buffer>
local logs = setmetatable({}, { __mode = "k" })
local fresh_contexts = {} -- One may be made, used and dropped within a frame.

---How many work-items of equal launches are worth a second build: see src/opencl/repeats.h.
---@param device kiln.Device
---@param has_loop boolean
---@param on_cpu integer  The number for a kernel without loops on a CPU.
---@return integer
local function due_items(device, has_loop, on_cpu)
   return on_cpu * (device.type == "cpu" and 1 or 16) // (has_loop and 32 or 1)
end

---@param build kiln.Build
---@param repeated_items integer?
local function attach_log(build, repeated_items)
   local context, parsed = build.context, assert(build.parsed)
   if not logs[context] then
      local _ <close> = stream.mute()
      logs[context] = buffers.new(context, "uint", log.WORDS)
   end
   fresh_contexts[context] = true
   for _, built in ipairs(build.kernels) do
      last_id = last_id % 0xFFFFFF + 1
      local kernel = { name = built.name, parsed = parsed, numbering = built.numbering }
      kernel.parameters = tables.copy(built.parameters) -- The list itself would keep the build.
      kernel.source, kernels[last_id], owners[last_id] = build.source, kernel, build
      by_parameters[built.parameters] = { build = build, kernel = kernel }
      local dependence = repeated_items and parsed.dependences[built.name]
      built.checks = tables.copy(dependence or {})
      built.checks.id, built.checks.needs_guards = last_id, parsed.has_untraced_global
      built.checks.due_items = dependence
            and due_items(context.device, dependence.has_loop, assert(repeated_items))
         or nil
      native.kernel.bind_log(built.handle, logs[context])
      native.kernel.set_checks(built.handle, built.checks)
   end
end

local has_warned_of_clang = false

---@param plain kiln.Build
---@param reason string
local function warn_unchecked(plain, reason)
   local lacks_clang = reason == require("kiln.compiler.frontend.clang").MISSING
   if #plain.kernels > 0 and not (lacks_clang and has_warned_of_clang) then
      local place = frontend.locate_failure(plain.source, assert(plain.parsed))
      local what = plain.source.text:find "#define ASSERT" and "unchecked, and ASSERT is off"
         or "unchecked"
      errors.warn(("%s: warning: this program is %s: %s"):format(place, what, reason))
      has_warned_of_clang = has_warned_of_clang or lacks_clang
   end
end

---@param context kiln.Context
---@param source kiln.Source
---@param request kiln.BuildRequest
---@param make_plain fun(): kiln.Build
---@param wanted kiln.SanitizerOptions
---@param draft kiln.ParsedProgram?  For a temporary build, which prints nothing and may fail.
---@return kiln.Build?
local function build_checked(context, source, request, make_plain, wanted, draft)
   local parsed = draft or frontend.parse(context, source, request.options, wanted)
   -- Errors and warnings come from the driver, about the text as it was written.
   local plain = not draft and (parsed.failure or parsed.has_warnings) and make_plain() or nil
   local build, refusal = nil, parsed.failure
   if not refusal then
      local prelude = wanted.prelude and wanted.prelude(parsed) or sanitizer.PRELUDE
      local reuse = builds.reuse(context, source, request, parsed)
      build, refusal = builds.instrumented(context, source, request.options, parsed, prelude, reuse)
      refusal = refusal and ("the driver refuses it with checks (%s)"):format(refusal)
   end
   if not build and draft then
      return nil
   elseif not build then
      plain = plain or make_plain()
      plain.parsed = parsed
      warn_unchecked(plain, refusal --[[@as string]])
      return plain
   end
   build.make_plain = plain and function()
      return plain
   end or make_plain
   attach_log(build, wanted.repeated_items)
   return build
end

---@param fault kiln.LoggedFault
---@param other kiln.LoggedFault
---@return boolean
local function is_same_launch(fault, other)
   local a, b = fault.launch or {}, other.launch or {}
   return fault.kernel_id == other.kernel_id and a.file == b.file and a.line == b.line
end

---@param faults kiln.LoggedFault[]
---@return string # About the lowest work-item of the first launch; the rest may only follow from it.
local function describe_first(faults)
   local first = faults[1]
   for _, fault in ipairs(faults) do
      first = is_same_launch(fault, first) and fault.rank < first.rank and fault or first
   end
   local finding, message =
      require("kiln.features.sanitizer.faults").describe(first, kernels[first.kernel_id])
   finding.message = message
   return require("kiln.features.sanitizer.findings").format(finding)
end

---@type string?
local first_message

---@param buffer kiln.Buffer
local function read_log(buffer)
   local _ <close> = stream.mute()
   local faults = object.is_live(buffer) and log.take(buffer) or {}
   for _, fault in ipairs(faults) do
      kernels[fault.kernel_id].has_faulted = true
   end
   first_message = first_message or faults[1] and describe_first(faults)
end

---The launch path calls these with a kernel's list of parameters.
---@type table<string, fun(parameters: table): boolean?>
local hooks = {}

function hooks.build_plain(parameters)
   builds.plain(by_parameters[parameters].build)
end

function hooks.warn_of_group(parameters)
   local known = by_parameters[parameters]
   if not known.has_warned then
      known.has_warned = true
      local warning = "kiln: warning: %s() runs unchecked: with checks it does not fit the device "
         .. "at this work-group size; try a smaller `group`"
      errors.warn(warning:format(known.kernel.name))
   end
end

function hooks.has_no_faults(parameters)
   local known = by_parameters[parameters]
   read_log(logs[known.build.context])
   return not first_message and not known.kernel.has_faulted
end

---@param id integer
---@return kiln.CheckedKernel
function sanitizer.kernel(id)
   return kernels[id]
end

---Thorough checks also cover Kiln's own programs. Their caller binds and reads each launch's log.
---@class kiln.SanitizerOptions: kiln.ParseOptions
---@field repeated_items integer?  See `due_items`. Without it, every launch is checked.
---@field prelude (fun(parsed: kiln.ParsedProgram): kiln.Prelude)?

---Applies to the programs built from now on, until the result is closed. The first fault of a frame
---or a load fails it: see `stream.finish_and_check`.
---@param options kiln.SanitizerOptions
---@return table
function sanitizer.enable(options)
   native.guard.set_sanitizer(hooks)
   local building = builds.instrument:set(function(context, source, request, make_plain, draft)
      if request.is_builtin and not options.is_thorough then
         return nil
      elseif request.is_builtin then
         request = tables.copy(request)
         request.options = request.options .. " -DIS_CHECKED" -- See kernels/algo/simd.h.
      end
      return build_checked(context, source, request, make_plain, options, draft)
   end)
   local releasing = contexts.on_release:set(function(context)
      return logs[context] and read_log(logs[context])
   end)
   local checker = stream.add_checker {
      prepare = function()
         -- Copied: waiting runs the window, which may build a program.
         for _, buffer in pairs(native.guard.take_checked() and tables.copy(logs) or {}) do
            read_log(buffer)
         end
      end,
      check = function()
         for id in pairs(kernels) do
            kernels[id] = owners[id] and kernels[id]
         end
         local message = first_message
         first_message, fresh_contexts = nil, next(fresh_contexts) and {} or fresh_contexts
         return message
      end,
   }
   return closer(function()
      local _ <close> = checker
      local _ <close> = releasing
      local _ <close> = building
   end)
end

return sanitizer
