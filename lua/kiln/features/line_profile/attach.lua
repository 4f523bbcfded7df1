-- Adds what the line profiler measured to the results of `kiln profile`.
local Profiler = require "kiln.features.line_profile"
local devices = require "kiln.cl.devices"
local lines = require "kiln.features.line_profile.lines"
local messages = require "kiln.cli.messages"
local operations = require "kiln.features.profile.operations"
local peaks = require "kiln.features.profile.peaks"
local report = require "kiln.features.line_profile.report"
local roofline = require "kiln.features.profile.roofline"
local tally = require "kiln.features.line_profile.tally"

---@param profile kiln.Profile
---@return table<integer, kiln.Peaks> # By the device's index.
local function add_peaks(profile)
   local by_index = {}
   for _, device in ipairs(profile.devices) do
      local real = assert(devices.find(device.index))
      device.peak = peaks.cached(real)
      if not device.peak then
         messages.report(("Measuring the peaks of %s, once"):format(real.name))
         local succeeded, result = pcall(peaks.measure, real)
         device.peak = succeeded and result or nil
         profile.notes[#profile.notes + 1] = not succeeded and "no peaks: " .. result or nil
      end
      by_index[device.index] = device.peak
   end
   return by_index
end

---@param profile kiln.Profile
---@param profiler kiln.LineProfiler
---@param command_line kiln.CommandLine
---@return string? # What `--lines` prints.
return function(profile, profiler, command_line)
   local peak_of, blocks, advised = add_peaks(profile), {}, {}
   local function note(format, ...)
      table.insert(profile.notes, format:format(...))
   end
   for _, row in ipairs(profile.kernels) do
      local kernel =
         profiler.kernels[Profiler.key_of(row.device, operations.key(row.name, row.program))]
      if kernel and kernel.failure then
         note("%s has no counts: %s", row.name, kernel.failure)
      elseif kernel then
         local peak, counted =
            peak_of[row.device], tally.of(assert(kernel.program), kernel.measured)
         local work = lines.work(counted)
         -- Launches may differ in size, so compare mean counts with the mean time.
         row.counts = command_line.counts
               and roofline.place(work, kernel.launches, row.total / row.calls, peak)
            or nil
         if work.unsized then
            note("%s uses images of several formats; some of their bytes are not counted", row.name)
         end
         if command_line.lines then
            local own, details = Profiler.summarize(kernel, peak, counted)
            row.lines, row.advice, row.sample = own.lines, own.advice, own.sample
            local caveat = command_line.json and report.caveat(own.sample)
            if caveat then
               note("%s: %s", row.name, caveat)
            end
            if not kernel.is_builtin then
               blocks[#blocks + 1] = report.source(own, details)
               advised[#advised + 1] =
                  { profile = own, seconds = row.total, is_gpu = details.is_gpu }
            end
         end
      end
   end
   return blocks[1] and table.concat(blocks, "\n\n") .. "\n\n" .. report.advice(advised)
end
