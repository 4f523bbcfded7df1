-- Hands text to the driver's compiler, or its binary from an earlier run.
local disk_cache = require "kiln.core.compiler.disk_cache"
local errors = require "kiln.core.errors"
local native = require "kiln.native"

local compile = {}

---@class kiln.BuildOutcome
---@field failure string?
---@field log string
---@field output string  What the driver printed besides the log.
---@field kernel_count integer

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

---How many builds are under way, for the status line.
compile.running = 0

---@param context kiln.Context
---@param input string
---@param options string
---@param is_binary boolean?
---@return kiln.Compilation
---@return kiln.BuildOutcome
function compile.run(context, input, options, is_binary)
   options = "-cl-kernel-arg-info " .. options
   local compilation =
      errors.check("build", native.program.start(context, input, options, is_binary))
   compile.running = compile.running + 1
   while background[coroutine.running()] and not native.program.is_done(compilation) do
      coroutine.yield()
   end
   local outcome = native.program.outcome(compilation)
   compile.running = compile.running - 1
   return compilation, outcome
end

---Builds that are not on disk yet, oldest first.
---@type { key: string, compilation: kiln.Compilation, log: string }[]
local unsaved = {}
local MAX_UNSAVED = 32

---Whether new builds are written to the disk cache. Hot reload turns this off: most edits are
---never built again, and PoCL stalls every queue while it makes a binary.
compile.saves_builds = true

---Called on the way out, when the binary also holds what the driver compiled at launch.
function compile.save_builds()
   while #unsaved > 0 do
      local entry = table.remove(unsaved, 1)
      local binary = native.program.binary(entry.compilation)
      if binary and binary ~= "" then
         disk_cache.put(entry.key, string.pack("<s4s8", entry.log, binary))
      end
   end
end

---@param context kiln.Context
---@param code string
---@param options string
---@return kiln.Compilation
---@return kiln.BuildOutcome
function compile.cached(context, code, options)
   local key = disk_cache.key(context.device, "program", options, code)
   local entry = disk_cache.get(key)
   if entry then
      local log, binary = string.unpack("<s4s8", entry)
      local compilation, outcome = compile.run(context, binary, options, true)
      if not outcome.failure then
         outcome.log = log
         return compilation, outcome
      end
   end
   local compilation, outcome = compile.run(context, code, options)
   if
      not outcome.failure
      and compile.saves_builds
      and disk_cache.is_enabled()
      and #unsaved < MAX_UNSAVED
   then
      unsaved[#unsaved + 1] = { key = key, compilation = compilation, log = outcome.log }
   end
   return compilation, outcome
end

return compile
