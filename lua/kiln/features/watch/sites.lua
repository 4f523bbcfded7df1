-- Which builds and kernels call WATCH.
local frontend = require "kiln.compiler.frontend"
local kernels = require "kiln.cl.kernel"

local watch_sites = {}

---@type table<kiln.Build, table<string|true, boolean>>  By kernel, and under `true` for any function.
local known = setmetatable({}, { __mode = "k" })

---@param build kiln.Build
---@return boolean # Tested first, so that a program without WATCH is not parsed for it.
local function mentions_watch(build)
   return build.source.text:find("#define WATCH(expression)", 1, true) ~= nil
end

---@param build kiln.Build
---@return boolean
function watch_sites.exist(build)
   if not known[build] then
      known[build] = { [true] = false }
      for _, outlined in ipairs(mentions_watch(build) and frontend.of(build).functions or {}) do
         known[build][true] = known[build][true] or outlined.calls.kiln_watch_marker or false
      end
   end
   return known[build][true]
end

---@param record kiln.LaunchRecord
---@return boolean # Also true if the program cannot be rewritten, so that the replay says why.
function watch_sites.are_reachable(record)
   local state = kernels.state(record.kernel)
   local build = state.program.build --[[@as kiln.Build]]
   local exist, reaches = watch_sites.exist(build), known[build]
   if reaches[state.name] == nil then
      local called = exist and frontend.reachable(frontend.of(build), state.name) or {}
      reaches[state.name] = called.kiln_watch_marker
         or mentions_watch(build) and frontend.of(build).failure ~= nil
   end
   return reaches[state.name]
end

return watch_sites
