---@meta
-- src/bind/profile/warps.c

---@class kiln.native
---@field warps kiln.native.warps

---@alias kiln.WarpMemory "none"|"global"|"local"

---As src/profile/warps.h has them.
---@class kiln.WarpPlan
---@field width integer
---@field items integer  In a work-group.
---@field sites { order: integer?, memory: kiln.WarpMemory?, size: integer?, is_write: boolean?, is_atomic: boolean? }[]
---@field objects { memory: kiln.WarpMemory?, offset: integer? }[]
---@field groups { first: integer, capacity: integer }[]  In words of the log.

---Sums over the times that a warp ran a site. All but the first two are for accesses: see
---src/profile/requests.h.
---@class kiln.WarpTotals
---@field steps number
---@field lanes number
---@field sectors number
---@field lines number
---@field useful_bytes number
---@field new_sectors number
---@field new_bytes number
---@field repeats number
---@field ways number
---@field cycles number
---@field same_sector number  At least this many requests began in one sector.
---@field span number  From the lowest address to the highest.
---@field stride integer?  In bytes, if over three quarters of neighbouring lanes agree.
---@field object integer?  Of the example; 0 if unknown.
---@field example table<integer, integer>?  The offsets of one request, by lane from 1.

---`replay` gives the totals by site, and whether no log was cut short.
---@class kiln.native.warps
---@field replay fun(plan: kiln.WarpPlan, log: kiln.HostArray): table<integer, kiln.WarpTotals>, boolean
