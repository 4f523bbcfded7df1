-- Times and rates as people read them: three figures and a unit.
local units = {}

---@param value number
---@return string
function units.figures(value)
   return (value >= 99.95 and "%.0f" or value >= 9.995 and "%.1f" or "%.2f"):format(value)
end

---@param seconds number
---@return string name
---@return number size  In seconds.
function units.time_unit(seconds)
   if seconds >= 0.9995 then
      return "s", 1
   elseif seconds >= 0.9995e-3 then
      return "ms", 1e-3
   elseif seconds >= 0.9995e-6 then
      return "µs", 1e-6
   end
   return "ns", 1e-9
end

---@param seconds number
---@return string # "1.25 ms"
function units.time(seconds)
   local name, size = units.time_unit(seconds)
   return seconds == 0 and "0" or units.figures(seconds / size) .. " " .. name
end

local PREFIXES = { "", "k", "M", "G", "T", "P" }

---In powers of 1000, as vendors quote.
---@param amount number
---@param unit string
---@return string # "12.5 GB/s"
function units.scaled(amount, unit)
   local step = 1
   while amount >= 999.5 and step < #PREFIXES do
      amount, step = amount / 1000, step + 1
   end
   return units.figures(amount) .. " " .. PREFIXES[step] .. unit
end

---@param fraction number
---@return string # "3.2%", "45%"
function units.percent(fraction)
   return (fraction < 0.0995 and "%.1f%%" or "%.0f%%"):format(100 * fraction)
end

return units
