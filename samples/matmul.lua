-- kiln run matmul.lua: tunes a tiled matrix product. The second run has the winner at once.
local algo = require "kiln.algo"
local kiln = require "kiln"
local n = 512
local a, b =
   algo.random(kiln.buffer("float", n, n)), algo.random(kiln.buffer("float", n, n), { seed = 1 })
local out = kiln.buffer("float", n, n)

local best = kiln.tune {
   "matmul.cl",
   defines = { TILE = { 8, 16, 32 }, ROWS = { 1, 2, 4, 8 }, UNROLL = { 1, 8 } },
   run = function(c, program)
      program.matmul({ n, n // c.ROWS, group = { c.TILE, c.TILE // c.ROWS } }, a, b, out, n)
   end,
   expect = { [out] = algo.matmul(a, b) },
}
best:run()
best:plot()
