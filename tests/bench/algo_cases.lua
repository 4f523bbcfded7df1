-- The cases of algo.lua. A row gives one case for each of its `shapes`, whose sides are in the order of
-- kiln.buffer, and a GPU also runs those of `large`. The seed picks one of the `types`, and scales
-- every side above 8 by up to a quarter, unless the row is `exact`. Other fields go to both algo.lua
-- and algo_peers.py. A CPU leaves out cases of fewer than 100,000 elements.
local LENGTHS, FEW, LONG = "1000 30000 150000 1e6 8e6", "150000 3e6", "6e7"
local REALS, NUMBERS = "float float double", "float float double int long"

-- stylua: ignore
return {
   { "sum", types = NUMBERS, shapes = LENGTHS, large = LONG },
   { "sum", types = "uchar short", shapes = FEW, large = LONG },
   { "dot", types = REALS, shapes = LENGTHS, large = LONG },
   { "max", types = NUMBERS, shapes = LENGTHS, large = LONG },
   { "min", types = "uchar short", shapes = FEW, large = LONG },
   { "argmin", types = NUMBERS, shapes = LENGTHS, large = LONG },
   { "argmax", types = "uchar", shapes = FEW, large = LONG },
   { "reduce", code = "a ^ b", identity = 0, ufunc = "bitwise_xor", types = "int long",
     shapes = FEW, large = LONG },
   { "reduce", code = "fmax(a, b)", identity = 0, ufunc = "maximum", types = REALS,
     shapes = FEW, large = LONG },
   { "scan", types = NUMBERS, shapes = LENGTHS, large = LONG },

   { "map", code = "2 * x + y", types = NUMBERS, shapes = LENGTHS, large = LONG },
   { "map", code = "x + y", types = "float uchar", shapes = FEW, large = LONG },
   { "map", code = "sin(x)", types = "float", shapes = FEW, large = LONG },
   { "map", code = "exp(x)", types = "float", shapes = FEW },
   { "map", code = "log(x)", types = "float", shapes = FEW },
   { "map", code = "tanh(x)", types = REALS, shapes = FEW },
   { "map", code = "pow(x, y)", types = REALS, shapes = FEW },
   { "map", code = "sqrt(x) * cos(y)", types = "double", shapes = FEW },
   { "convert", to = "float", types = "uchar int double", shapes = FEW, large = LONG },
   { "iota", types = NUMBERS, shapes = FEW, large = LONG },
   { "compact", kept = 0.5, types = NUMBERS, shapes = LENGTHS, large = LONG },
   { "compact", kept = 0.01, types = NUMBERS, shapes = FEW, large = LONG },

   { "histogram", bins = 256, types = "uchar", shapes = FEW, large = LONG },
   { "histogram", bins = 100, types = REALS, shapes = LENGTHS, large = LONG },
   { "histogram", bins = 65536, types = "int", shapes = FEW, large = LONG },
   { "histogram", bins = 256, content = "equal", types = "uchar int", shapes = FEW, large = LONG },
   { "histogram", bins = 100000, content = "equal", types = "int", shapes = FEW, large = LONG },

   { "random", types = REALS, shapes = LENGTHS, large = LONG },
   { "random", distribution = "normal", types = REALS, shapes = FEW, large = LONG },
   { "random", max = 999, types = "int", shapes = FEW, large = LONG },
   { "random", max = 999999, types = "long", shapes = FEW },

   { "transpose", types = NUMBERS, shapes = "100x100 500x700 2000x2000", large = "8000x8000" },
   { "transpose", types = "uchar short", shapes = "1900x1100", large = "8000x8000" },
   { "transpose", types = NUMBERS, shapes = "3x1e6 1e6x3 2x200000 100000x12", large = "4x1e7 1e7x4" },

   -- Rows, the inner side, and columns.
   { "matmul", types = "float", shapes = "64x64x64 300x300x300 1000x1000x1000", large = "4000x4000x4000" },
   { "matmul", types = "double", shapes = "300x300x300 800x800x800", large = "3000x3000x3000" },
   { "matmul", types = REALS, shapes = "1x1e6x1 3x1e6x3 16x200000x16 100x20000x100", large = "8x5e6x8" },
   { "matmul", types = REALS,
     shapes = "2000x2000x1 1x2000x2000 200000x16x1 1x200000x16 16x200000x1", large = "8000x8000x1 1x8000x8000" },
   { "matmul", types = REALS,
     shapes = "500000x4x4 4x4x500000 1500x8x1500 20000x64x64 2000x2000x8 8x2000x2000" },

   { "sort", types = "float int uint long double", shapes = LENGTHS, large = LONG },
   { "sort", values = true, types = "float int long", shapes = "30000 150000 1e6", large = "2e7" },
   { "fft", exact = true, types = "float2 float2 double2",
     shapes = "4096 131072 1048576 512x512 2048x1024 64x64x64", large = "16777216 4096x4096" },
   { "fft", exact = true, rows = true, types = "float2", shapes = "64x4096 4096x256" },
   { "fft", exact = true, types = "float2 float2 double2", shapes = "1e6 1920x1080 100x100x100" },
   { "fft", types = "float2 float2 double2", shapes = "3000 150000 1e6 700x500", large = "3000x3000" },
   { "fft", rows = true, types = "float2", shapes = "20x20000 1000x500" },
   { "rfft", exact = true, types = REALS, shapes = "441000 1048576 1920x1080", large = "4096x4096" },
   { "rfft", rows = true, types = REALS, shapes = "500x2000" },
   { "irfft", exact = true, types = REALS, shapes = "262144 1024x1024", large = "16777216" },
   { "blur", deviation = 2, types = "float uchar4", shapes = "500x400 1900x1100", large = "6000x6000" },
   { "blur", deviation = 0.8, types = "float uchar double", shapes = "500x400 1900x1100" },
   { "blur", deviation = 25, types = "float uchar4", shapes = "500x400 1900x1100" },
   { "blur", deviation = 100, types = "float uchar", shapes = "800x600" },

   -- One call of Kiln's against the peers' several.
   { "fused", call = "sum", code = "x * y", types = REALS, shapes = "150000 1e6 8e6", large = LONG },
   { "fused", call = "max", code = "(x - y) * (x - y)", types = REALS, shapes = FEW, large = LONG },
   { "fused", call = "min", code = "x + y", types = "float int", shapes = FEW, large = LONG },
}
