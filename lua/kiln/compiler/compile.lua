-- Builds a program from source, or from its binary in the disk cache.
local Hook = require "kiln.util.hook"
local arguments = require "kiln.compiler.arguments"
local closer = require "kiln.util.closer"
local disk_cache = require "kiln.compiler.disk_cache"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local padding = require "kiln.compiler.padding"
local quirks = require "kiln.cl.quirks"

local compile = {}

---@class kiln.BuildOutcome
---@field failure string?
---@field log string
---@field output string  What the driver printed besides the log.
---@field kernel_count integer
---@field variable_bytes integer  Of program-scope variables.
---@field arguments kiln.ProgramArguments?  From `compile.cached`, if it built.

---@alias kiln.InputKind "binary"|"spirv"|nil  Nil for OpenCL C.

---Coroutines that yield while the compiler works, where others block.
local background = setmetatable({}, { __mode = "k" })

---A coroutine for `job` that yields whenever it would wait for the compiler.
---@param job function
---@return thread
function compile.in_background(job)
   local thread = coroutine.create(job)
   background[thread] = true
   return thread
end

---@return boolean?
local function may_yield()
   return background[coroutine.running()] and coroutine.isyieldable()
end

---Lets a moment pass while another process works on a build.
function compile.pause()
   if may_yield() then
      coroutine.yield()
   else
      native.system.wait(0.0005)
   end
end

---How many builds are under way, for the status line.
compile.running = 0

---Gets a build's origin when it ends, and its start by the host's clock.
compile.on_built = Hook.new()

---@param origin string
---@return table # Close it when the build ends.
function compile.report_duration(origin)
   local began = native.system.now()
   return closer(function()
      compile.on_built(origin, began)
   end)
end

---Also runs when waiting is interrupted, or a background job is closed.
local DECREMENT_RUNNING = closer(function()
   compile.running = compile.running - 1
end)

---@param device kiln.Device
---@param options string
---@return string # With those that Kiln adds.
function compile.driver_options(device, options)
   -- This gives Kiln's builds their own entries in PoCL's cache.
   local mark = quirks.of(device).miscompiles_barrier_loops and "-DKILN_POCL_WORKAROUNDS=1 " or ""
   return mark .. "-cl-kernel-arg-info " .. options
end

---@param context kiln.Context
---@param input string
---@param options string
---@param kind kiln.InputKind
---@return kiln.Compilation
---@return kiln.BuildOutcome
local function run_once(context, input, options, kind)
   options = compile.driver_options(context.device, options)
   local compilation = errors.check("build", native.program.start(context, input, options, kind))
   compile.running = compile.running + 1
   local _ <close> = DECREMENT_RUNNING
   while may_yield() and not native.program.is_done(compilation) do
      coroutine.yield()
   end
   return compilation, native.program.outcome(compilation)
end

---@param context kiln.Context
---@param input string
---@param options string
---@param kind kiln.InputKind
---@return kiln.Compilation
---@return kiln.BuildOutcome
function compile.run(context, input, options, kind)
   local compilation, outcome = run_once(context, input, options, kind)
   if not kind and padding.is_needed(outcome) then
      return run_once(context, padding.add(input), options)
   end
   return compilation, outcome
end

---Like `compile.run`, with the warnings in the log on every driver. rusticl keeps no log of a build
---that succeeds, so there a first attempt turns warnings into errors. Clean code is built once.
---@param context kiln.Context
---@param code string
---@param options string
---@return kiln.Compilation
---@return kiln.BuildOutcome
function compile.with_warnings(context, code, options)
   if not quirks.of(context.device).logs_only_failed_builds then
      return compile.run(context, code, options)
   end
   local compilation, strict = compile.run(context, code, options .. " -Werror")
   if not strict.failure then
      return compilation, strict
   end
   local lenient, outcome = compile.run(context, code, options)
   if not outcome.failure and outcome.log == "" then
      outcome.log = strict.log:gsub("(:%d+:%d+: )error:", "%1warning:"):gsub("%[%-Werror,", "[")
   end
   return lenient, outcome
end

---@class kiln.UnsavedBuild
---@field device kiln.Device
---@field key string
---@field origin string
---@field compilation kiln.Compilation
---@field outcome kiln.BuildOutcome

---Builds that are not on disk yet, oldest first.
---@type kiln.UnsavedBuild[]
local unsaved = {}
local MAX_UNSAVED = 32
local ENTRY = "<s4s8" -- The serialized log and argument info, and the binary.

local saves_builds = true

---Stops writing new builds to the disk cache. Hot reload does: most edits are never built again,
---and PoCL stalls every queue while it makes a binary.
function compile.stop_caching()
   saves_builds = false
end

---@return boolean
function compile.is_caching()
   return saves_builds
end

---PoCL recompiles every kernel to make a binary, at about 120 ms each, and the binary saves
---about 50 ms a run over PoCL's own cache. That is worthwhile only for a few unchanged kernels.
local POCL_KERNELS_PER_RUN = 3

---Whether this file was last built from other text. Notes the text for the next run.
---@param build kiln.UnsavedBuild
---@return boolean
local function is_being_edited(build)
   local key = disk_cache.key(build.device, "latest", build.origin)
   local before, now = disk_cache.get(key), tostring(native.system.hash(build.key))
   if before ~= now then
      disk_cache.put(key, now)
   end
   return before ~= nil and before ~= now
end

---Called at exit, when the binary also holds what the driver compiled at launch.
function compile.save_builds()
   local allowance = POCL_KERNELS_PER_RUN
   while #unsaved > 0 do
      local build = table.remove(unsaved, 1)
      local is_worthwhile, count = true, build.outcome.kernel_count
      if quirks.of(build.device).compiles_at_launch then
         is_worthwhile = count <= POCL_KERNELS_PER_RUN
            and not is_being_edited(build)
            and count <= allowance
         allowance = allowance - (is_worthwhile and count or 0)
      end
      local binary = is_worthwhile and native.program.binary(build.compilation)
      if binary and binary ~= "" then
         local outcome = build.outcome
         local info = {
            log = outcome.log,
            arguments = outcome.arguments,
            variable_bytes = outcome.variable_bytes,
         }
         disk_cache.put(build.key, ENTRY:pack(native.serializer.encode(info), binary))
      end
   end
end

---@param context kiln.Context
---@param code string
---@param options string
---@param origin string  Names the file, or the line of a script, across edits.
---@return kiln.Compilation
---@return kiln.BuildOutcome
function compile.cached(context, code, options, origin)
   local device = context.device
   local _ <close> = compile.report_duration(origin)
   native.recovery.note_build(origin:match "[^/]*$")
   -- A simulator builds in milliseconds, and quotes the source in what it finds.
   local is_cached = device.type ~= "simulator" and disk_cache.is_enabled()
   local key = disk_cache.key(device, "program 3", options, code)
   local entry = is_cached and disk_cache.get(key)
   if entry then
      local encoded, binary = ENTRY:unpack(entry)
      local compilation, outcome = compile.run(context, binary, options, "binary")
      if not outcome.failure then
         local info = native.serializer.decode(encoded)
         outcome.log, outcome.arguments, outcome.variable_bytes =
            info.log, info.arguments, info.variable_bytes
         return compilation, outcome
      end
   end
   local compilation, outcome = compile.with_warnings(context, code, options)
   outcome.arguments = not outcome.failure
         and arguments.read(compilation, outcome.kernel_count, device)
      or nil
   if outcome.arguments and is_cached and saves_builds and #unsaved < MAX_UNSAVED then
      unsaved[#unsaved + 1] = {
         device = device,
         key = key,
         origin = origin,
         compilation = compilation,
         outcome = outcome,
      }
   end
   return compilation, outcome
end

return compile
