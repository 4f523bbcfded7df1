-- What the command line says to every search.

---@class kiln.TuneSettings
---@field shard [integer, integer]?  K and N of `--shard`.
---@field retune boolean?
---@field is_off boolean?  Under `check` and `compare`, which want the same launches on every device.
---@field timeout number?
local settings = { DEFAULT_TIMEOUT = 10 }

---@type table<string, true>
local retuned = {}

---`--retune` holds once for each search, so that a reload does not start it again.
---@param key string
---@return boolean
function settings.takes_retune(key)
   local is_due = settings.retune and not retuned[key]
   retuned[key] = settings.retune or nil
   return is_due or false
end

return settings
