-- kiln.profile
local Profiler = require "kiln.features.line_profile"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local measure = require "kiln.features.line_profile.measure"
local peaks = require "kiln.features.profile.peaks"
local report = require "kiln.features.line_profile.report"
local stream = require "kiln.cl.stream"

local WHO = "kiln.profile"

---@param kernel kiln.ProfiledKernel
---@return kiln.KernelProfile # It prints as `kiln profile --lines` shows it.
local function summarize(kernel)
   if kernel.failure then
      errors.raise("%s: %s() cannot be profiled: %s", WHO, kernel.name, kernel.failure)
   end
   local program = assert(kernel.program)
   local device = program.build.context.device
   local profile, details = Profiler.summarize(kernel, peaks.cached(device))
   return setmetatable(profile, {
      __tostring = function()
         local advice =
            report.advice { { profile = profile, seconds = 1, is_gpu = details.is_gpu } }
         return report.source(profile, details) .. "\n\n" .. advice
      end,
   })
end

---@param work fun()
---@param given kiln.ProfileOptions?
---@return kiln.KernelProfile ...
return function(work, given)
   check.kind(WHO, "the work", work, "function")
   local warp = check.options(WHO, given, { warp = "number" }).warp
   local profiler, profiles =
      Profiler.new(warp and check.whole(WHO, "warp", warp, 1, measure.MAX_WARP)), {}
   do
      local _ <close> = stream.preview(function(record)
         profiler:follow(record)
      end)
      work()
   end
   if not profiler.kernels[1] then
      errors.raise("%s: the function launched no work-items", WHO)
   end
   for i, kernel in ipairs(profiler.kernels) do
      profiles[i] = summarize(kernel)
   end
   return table.unpack(profiles)
end
