-- kiln capture --guard. Each kernel is replaced by its checked build, whose log the layer copies into
-- a shared file after every launch.
local Origins = require "kiln.features.capture.origins"
local Program = require "kiln.features.capture.program"
local SharedFile = require "kiln.features.capture.shared_file"
local builds = require "kiln.compiler.build"
local compile = require "kiln.compiler.compile"
local faults = require "kiln.features.sanitizer.faults"
local findings = require "kiln.features.sanitizer.findings"
local frontend = require "kiln.compiler.frontend"
local log = require "kiln.features.sanitizer.log"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local quirks = require "kiln.cl.quirks"
local sanitizer = require "kiln.features.sanitizer"
local text = require "kiln.util.text"

---@class kiln.GuardedLog
---@field file kiln.SharedFile
---@field kernel kiln.AppKernel
---@field checked kiln.CheckedKernel
---@field head string  Its count of records, when it was last reported.

---@class kiln.CaptureGuard: kiln.CaptureMode
---@field application kiln.Application
---@field version kiln.SharedFile
---@field builds table<string, kiln.Build|string>  Or why there is none; by program and device.
---@field logs kiln.GuardedLog[]
---@field origins kiln.SourceOrigins
---@field is_reported table<string, true>
---@field is_checked table<string, boolean>  By the name of each kernel that was launched.
---@field next_poll number
local Guard = { is_test = true }
Guard.__index = Guard

---As src/opencl/pocl.c sets for Kiln itself.
Guard.environment = { POCL_PREGION_VALUE_REMAT = "0" }

local POLL_SECONDS = 0.25
local LAYOUT, WORDS = log.layout(64, 256) -- Small, as it is copied after every launch.
LAYOUT.MERGES_LAUNCHES = 1
local SIZED = { global = "m", constant = "m", ["local"] = "l", sampler = "s" }

---@param application kiln.Application
---@return kiln.CaptureGuard
function Guard.new(application)
   local self =
      setmetatable({ application = application, builds = {}, logs = {}, next_poll = 0 }, Guard)
   self.version, self.origins =
      SharedFile.new(application.folder, 8), Origins.new(application.words)
   self.is_reported, self.is_checked = {}, {}
   self.version:write(1)
   return self
end

---@param kernel kiln.AppKernel
---@return kiln.KernelPlan
function Guard:plan(kernel)
   return { counter = self.application:counter(kernel.name), version = self.version }
end

---@param program kiln.AppProgram
---@param device kiln.Device
---@return kiln.Build|string # Or why there is none.
local function build_checked(program, device)
   if program.problem then
      return program.problem
   end
   local context, source, options =
      Program.context_on(device), program.source, program.request.options
   local parsed = frontend.parse(context, source, options, {})
   if parsed.failure then
      return parsed.failure
   end
   local prelude = { headers = sanitizer.PRELUDE.headers, defines = LAYOUT }
   local build, refusal = builds.instrumented(context, source, options, parsed, prelude)
   return build or ("the driver refuses it with checks (%s)"):format(refusal)
end

---@param kernel kiln.AppKernel
---@param reason string
function Guard:explain(kernel, reason)
   self.is_checked[kernel.name] = false
   self.application:say_once("warning: %s() runs unchecked: %s", kernel.name, reason)
end

---@param kernel kiln.AppKernel
---@param device kiln.Device
---@return kiln.Replacement?
function Guard:replace(kernel, device)
   local program, key = kernel.program, kernel.program.id .. " " .. device.index
   self.builds[key] = self.builds[key] or select(2, pcall(build_checked, program, device))
   local build = self.builds[key]
   local parameters = type(build) == "table" and Program.parameters_of(build, kernel.name)
   if not parameters then
      return self:explain(
         kernel,
         type(build) == "string" and build or "Kiln's build has no such kernel"
      )
   end
   ---@cast build kiln.Build
   local sized = {}
   for i, parameter in ipairs(parameters) do
      sized[i] = parameter.size_index and (SIZED[parameter.kind] or "m") or "-"
   end
   local file = SharedFile.new(self.application.folder, 4 * WORDS)
   local checked =
      { name = kernel.name, parameters = parameters, source = build.source, parsed = build.parsed }
   self.logs[#self.logs + 1] =
      { file = file, kernel = kernel, checked = checked, head = file:read(4) }
   self.is_checked[kernel.name] = self.is_checked[kernel.name] ~= false
   return {
      code = build.code,
      options = compile.driver_options(device, text.trim(program:replacement_options())),
      needs_pocl_workarounds = quirks.of(device).miscompiles_barrier_loops,
      log = file,
      sized = table.concat(sized),
   }
end

---@param guarded kiln.GuardedLog
---@param fault kiln.LoggedFault
function Guard:report(guarded, fault)
   local kernel, checked = guarded.kernel, guarded.checked
   local line = checked.parsed.sites[fault.site].line
   kernel.program:name_after(kernel.name)
   local finding, message = faults.describe(fault, checked)
   self.origins:relocate(finding, checked.source.inclusions[line])
   local key = table.concat({ kernel.name, finding.kind, findings.location(finding) }, "\0")
   if not self.is_reported[key] then
      self.is_reported[key], finding.message, finding.launch = true, message, nil
      local note = "%s\n  to capture the first: kiln capture DIR --kernel %s --launch %d"
      messages.report(note:format(findings.format(finding), kernel.name, fault.word))
   end
end

function Guard:read_logs()
   for _, guarded in ipairs(self.logs) do
      local bytes = guarded.file:read(4) ~= guarded.head and guarded.file:read()
      if bytes and bytes == guarded.file:read() then -- Otherwise a copy is under way.
         local is_whole = true
         for _, fault in ipairs(log.parse(bytes, LAYOUT)) do
            if fault.word > 0 and fault.count > 0 then
               self:report(guarded, fault)
            else
               is_whole = false
            end
         end
         guarded.head = is_whole and bytes:sub(1, 4) or guarded.head
      end
   end
end

function Guard:poll()
   if native.system.now() >= self.next_poll then
      self:read_logs()
      self.next_poll = native.system.now() + POLL_SECONDS
   end
end

---@param status integer
---@return integer
function Guard:finish(status)
   self:read_logs()
   local checked, unchecked, launches, count = 0, 0, 0, #text.sorted_keys(self.is_reported)
   for name, is_checked in pairs(self.is_checked) do
      checked, unchecked = checked + (is_checked and 1 or 0), unchecked + (is_checked and 0 or 1)
      launches = launches + (is_checked and self.application:count(name) or 0)
   end
   local verdict = ("%s in %s of %s"):format(
      count > 0 and text.count(count, "fault") or "no fault",
      text.count(launches, "launch"),
      text.count(checked, "kernel")
   )
   self.application.say(
      "%s%s",
      launches + count > 0 and verdict or "no launch was checked",
      unchecked > 0 and ("; %s ran unchecked"):format(text.count(unchecked, "kernel")) or ""
   )
   return status == 0 and (count > 0 or launches == 0) and messages.FAILED or status
end

return Guard
