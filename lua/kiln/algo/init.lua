-- The module `kiln.algo`. docs/reference/algo.md describes each function, and
-- lua/meta/kiln_algo.lua gives their types. A module is loaded when one of its functions is first
-- called.
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"

require "kiln" -- Registers the methods of contexts and buffers.

---The functions of each module in this folder.
---@type table<string, string[]>
local MODULES = {
   bvh = { "bvh" },
   fft = { "fft", "ifft", "rfft", "irfft" },
   filter = { "blur", "convolve" },
   grid = { "grid" },
   histogram = { "histogram" },
   map = { "map", "iota", "convert" },
   matmul = { "matmul" },
   move = { "compact" },
   random = { "random" },
   reduce = { "sum", "dot", "min", "max", "argmin", "argmax" },
   scan = { "scan", "reduce" },
   scratch = { "trim" },
   sort = { "sort" },
   transpose = { "transpose" },
}

---Hints for functions that users know from NumPy and other libraries.
local HINTS = {
   argsort = "use algo.sort(keys, algo.iota(indices))",
   arange = "use algo.iota(buffer, first, step)",
   cumsum = "use algo.scan",
   fft2 = "algo.fft transforms every axis of a buffer",
   filter = "use algo.compact to keep some elements, or algo.convolve",
   linspace = "use algo.iota(buffer, first, step)",
   mean = "use algo.sum(buffer) / #buffer",
   where = 'use algo.map with "test ? a : b", or algo.compact',
}

---@param module string
---@param name string
---@return function
local function load_on_demand(module, name)
   local who, implementation, most = "algo." .. name, nil, nil
   return function(...)
      if not implementation then
         implementation = require("kiln.algo." .. module)[name]
         local info = debug.getinfo(implementation, "u")
         most = not info.isvararg and info.nparams
      end
      if most and select(most + 1, ...) ~= nil then
         local limit = text.count(most, "argument")
         errors.raise("%s takes at most %s, but got %d", who, limit, select("#", ...))
      end
      return stream.call_algorithm(who, implementation, ...)
   end
end

---@type table<string, function>
local algo = {}
for module, names in pairs(MODULES) do
   for _, name in ipairs(names) do
      algo[name] = native.hooks.entry(load_on_demand(module, name))
   end
end

return setmetatable(algo, {
   __index = function(_, name)
      local remedy = HINTS[name] or text.suggest(name, text.sorted_keys(algo))
      errors.raise("kiln.algo has no '%s'; %s", tostring(name), remedy)
   end,
})
