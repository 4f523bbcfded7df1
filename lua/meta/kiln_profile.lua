---@meta
-- The results of `kiln.profile`. Counts are means for one launch.

---@class kiln.ProfileOptions
---@field warp integer?  By default the device's own width on a GPU, and otherwise 32.

---@class kiln.Traffic
---@field read number
---@field written number

---@class kiln.ProfiledLine
---@field file string
---@field line integer
---@field executions number  How often work-items ran it.
---@field active_lanes number?  The mean share of a warp that was active.
---@field coalescing number?  Bytes asked for, over the bytes of the 32-byte sectors touched.
---@field sectors_per_request number?
---@field stride number?  Between neighbouring work-items, in elements.
---@field stride_bytes integer?
---@field bank_conflicts number?  The mean number of ways; 1 is none.
---@field flops table<"half"|"float"|"double", number>
---@field bytes table<"global"|"constant"|"local"|"private"|"image", kiln.Traffic>
---@field cost number  Its estimated share of the kernel's time.

---@class kiln.Advice
---@field kind string
---@field file string
---@field line integer
---@field message string
---@field remedy string
---@field gain number  How many times as fast the kernel might become.

---@class kiln.ProfileSample
---@field warp integer
---@field group integer[]
---@field groups integer
---@field sampled_groups integer
---@field truncated boolean  Only the first part of some work-items was sampled.
---@field launches integer
---@field measured_launches integer

---@class kiln.KernelProfile
---@field name string
---@field lines kiln.ProfiledLine[]
---@field advice kiln.Advice[]  The greatest gain first.
---@field sample kiln.ProfileSample
---@field active_lanes number?  This and what follows, over all its lines.
---@field coalescing number?
---@field sectors_per_request number?
---@field bank_conflicts number?
---@field flops table<"half"|"float"|"double", number>
---@field bytes table<"global"|"constant"|"local"|"private"|"image", kiln.Traffic>
