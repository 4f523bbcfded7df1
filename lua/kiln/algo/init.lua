-- The public face of the algorithms. docs/algo.md describes every name, and lua/meta/kiln_algo.lua
-- gives their types. A module is loaded when one of its functions is first called.
local errors = require "kiln.core.errors"
local native = require "kiln.native"
local text = require "kiln.core.text"

require "kiln" -- Completes the contexts and buffers that the algorithms work with.

---The functions of each module in this folder.
---@type table<string, string[]>
local MODULES = {
   bvh = { "bvh" },
   fft = { "fft", "ifft" },
   filter = { "blur", "convolve" },
   grid = { "grid" },
   histogram = { "histogram" },
   map = { "map", "iota", "convert" },
   matmul = { "matmul" },
   move = { "compact" },
   random = { "random" },
   reduce = { "sum", "dot", "min", "max", "argmin", "argmax" },
   scan = { "scan", "reduce" },
   sort = { "sort" },
   transpose = { "transpose" },
}

---@param name string
---@param implementation function
---@param ... any
local function call(name, implementation, ...)
   local info = debug.getinfo(implementation, "u")
   if not info.isvararg and select(info.nparams + 1, ...) ~= nil then
      local limit = text.count(info.nparams, "argument")
      errors.raise("algo.%s takes at most %s, but got %d", name, limit, select("#", ...))
   end
   return implementation(...)
end

---@type table<string, function>
local algo = {}
for module, names in pairs(MODULES) do
   for _, name in ipairs(names) do
      algo[name] = native.hooks.entry(function(...)
         return call(name, require("kiln.algo." .. module)[name], ...)
      end)
   end
end

return setmetatable(algo, {
   __index = function(_, name)
      local remedy = text.suggest(name, text.sorted_keys(algo))
      errors.raise("kiln.algo has no '%s'; %s", tostring(name), remedy)
   end,
})
