-- The option `expect` of `kiln.bench`: a wrong variant is an error, however fast it is.
local check = require "kiln.core.check"
local difference = require "kiln.tools.difference"
local errors = require "kiln.core.errors"
local references = require "kiln.tools.reference"

local bench_outputs = {}

local WHO = "kiln.bench"

---@class kiln.BenchOutput
---@field memory kiln.Memory
---@field reference kiln.Comparand
---@field tolerance kiln.Tolerance

---@param expect table  References by output.
---@param tolerance any
---@return kiln.BenchOutput[]
function bench_outputs.read(expect, tolerance)
   local outputs = {}
   for memory, reference in next, expect do
      check.kind(WHO, "each output in expect = { [output] = reference }", memory, "buffer|image")
      outputs[#outputs + 1] = {
         memory = memory,
         reference = references.read(WHO, memory, reference),
         tolerance = difference.tolerance(tolerance or references.DEFAULT_TOLERANCE, WHO),
      }
   end
   if #outputs == 0 then
      errors.raise("%s: expect names no output; is its reference nil?", WHO)
   end
   return outputs
end

---Runs the variant once. Its outputs are put back afterwards, or the next variant could pass by
---doing nothing.
---@param entry kiln.BenchEntry
function bench_outputs.check(entry)
   local before = {}
   for i, output in ipairs(entry.outputs) do
      before[i] = output.memory:clone()
   end
   if entry.setup then
      entry.setup()
   end
   entry.run()
   for _, output in ipairs(entry.outputs) do
      local options = { tolerance = output.tolerance }
      local found = difference.between(output.memory, output.reference, options)
      if found.count > 0 then
         local description = difference.describe(found, "element ")
         errors.raise("%s: variant '%s' is wrong: %s", WHO, entry.name, description)
      end
   end
   for i, output in ipairs(entry.outputs) do
      output.memory:copy_from(before[i])
      before[i]:release()
   end
end

return bench_outputs
