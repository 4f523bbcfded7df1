---@meta _
-- The arguments and results of `kiln.bench`.

---@class kiln.BenchWork
---@field name string?
---@field setup fun()?  Runs before each call, and is not timed.
---@field bytes number?  Read and written by one call.
---@field flops number?  Done by one call.
---@field expect table?  References by output, checked before anything is timed.
---@field tolerance number|kiln.Errors?  Default: 1e-4.

---@class kiln.BenchVariant: kiln.BenchWork
---@field run fun()

---@alias kiln.BenchVariants table<integer|string, function|kiln.BenchVariant>
---@alias kiln.BenchResults table<integer|string, kiln.BenchResult>

---@class kiln.BenchOptions: kiln.BenchWork
---@field seconds number?  The most to spend on each variant, roughly. Default: 1.
---@field clock "device"|"host"?
---@field baseline string?  The variant that ratios refer to.
---@field quiet boolean?  Prints nothing.
---@field plot boolean|"bandwidth"|"arithmetic"|nil

---@class kiln.BenchResult
---@field name string
---@field median number  Seconds for one call.
---@field low number  The median's 95% interval.
---@field high number
---@field min number
---@field samples number[]
---@field clock "device"|"host"
---@field speedup number  Over the baseline.
---@field speedup_low number
---@field speedup_high number
---@field bytes_per_second number?
---@field flops_per_second number?
---@field bytes_share number?  Of the device's peak, as a fraction.
---@field flops_share number?
