-- The smallest whole script:  kiln run saxpy.lua
-- A launch takes its range first, and then the kernel's arguments. Try making x a buffer of "int".
local kiln = require "kiln"
local blas = kiln.program "saxpy.cl"
local x, y = kiln.buffer("float", { 1, 2, 3 }), kiln.buffer("float", 3)
blas.saxpy(#x, 2.0, x, y)
print(table.unpack(y:read())) --> 2.0  4.0  6.0
