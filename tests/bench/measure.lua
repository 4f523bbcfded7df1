-- Gathering and printing the benchmarks' figures.
local Sandbox = require "support.sandbox"

local measure = {}

function measure.tool(name)
   return Sandbox.BUILD .. "/tests/" .. name
end

-- Adds lines of "name value" to the lists of values by name.
function measure.collect(output, samples)
   samples = samples or {}
   for name, value in output:gmatch "(%a+)%s+([%d.e+-]+)\n" do
      samples[name] = samples[name] or {}
      table.insert(samples[name], tonumber(value))
   end
   return samples
end

function measure.run(sandbox, command, samples)
   local result = sandbox:run(command)
   assert(result.status == 0, table.concat(command, " ") .. " failed: " .. result.stderr)
   return measure.collect(result.stdout, samples)
end

function measure.median(values)
   local sorted = table.move(values, 1, #values, 1, {})
   table.sort(sorted)
   return (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) / 2
end

function measure.row(name, format, ...)
   print(("  %-34s %s"):format(name, format:format(...)))
end

function measure.summary(name, ratios)
   local worst = math.max(table.unpack(ratios))
   measure.row(name, "median %.2f, worst %.2f", measure.median(ratios), worst)
end

return measure
