-- Compares a kernel's counts and its time with the device's peaks.
local roofline = {}

---Means for one launch. The JSON format also has four of these with `_high`, as upper bounds.
---@class kiln.KernelCounts: kiln.Work
---@field launches integer
---@field intensity number?  Flops for each byte of global memory and images.
---@field bytes_per_second number?
---@field flops_per_second number?
---@field bound "memory"|"compute"?  The roof that is lower at this intensity.
---@field roof_share number?

---@param work kiln.Work  It becomes the result.
---@param launches integer
---@param seconds number  For one launch.
---@param peak kiln.Peaks?
---@return kiln.KernelCounts
function roofline.place(work, launches, seconds, peak)
   local counts = work --[[@as kiln.KernelCounts]]
   local global, image = work.bytes.global, work.bytes.image
   local bytes, flops = global.read + global.written + image.read + image.written, work.flops
   counts.launches, counts.intensity = launches, bytes > 0 and flops / bytes or nil
   if seconds > 0 then
      counts.bytes_per_second, counts.flops_per_second = bytes / seconds, flops / seconds
   end
   if seconds > 0 and peak and bytes + flops > 0 then
      local moving, computing = bytes / peak.bytes_per_second, flops / peak.flops_per_second
      counts.bound = moving >= computing and "memory" or "compute"
      counts.roof_share = math.max(moving, computing) / seconds
   end
   for _, name in ipairs { "flops", "intensity", "flops_per_second", "roof_share" } do
      counts[name .. "_high"] = counts[name]
   end
   return counts
end

return roofline
