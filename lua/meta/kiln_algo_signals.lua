---@meta
-- The part of `kiln.algo` that docs/reference/algo-signals.md and docs/reference/algo-space.md describe.

---@class kiln.algo
local algo = {}

---@class kiln.RandomOptions
---@field seed integer?
---@field stream integer?
---@field distribution "uniform"|"normal"?
---@field min number?
---@field max number?  Exclusive for floats, inclusive for integers.
---@field mean number?
---@field deviation number?

---Fills a buffer with random numbers.
---@param buffer kiln.Buffer
---@param options kiln.RandomOptions?
---@return kiln.Buffer buffer
function algo.random(buffer, options) end

---Swaps rows and columns, into a new buffer or `into`.
---@param buffer kiln.Buffer
---@param options { into: kiln.Buffer? }?
---@return kiln.Buffer
function algo.transpose(buffer, options) end

---@class kiln.FftOptions
---@field rows boolean?  Transforms each row on its own.
---@field into kiln.Buffer?

---The Fourier transform along every axis: in place for complex numbers, a new buffer for real ones.
---@param buffer kiln.Buffer
---@param options kiln.FftOptions?
---@return kiln.Buffer
function algo.fft(buffer, options) end

---Undoes `algo.fft`.
---@param buffer kiln.Buffer
---@param options kiln.FftOptions?
---@return kiln.Buffer
function algo.ifft(buffer, options) end

---The Fourier transform of real numbers, without the negative frequencies along x.
---@param buffer kiln.Buffer
---@param options kiln.FftOptions?
---@return kiln.Buffer
function algo.rfft(buffer, options) end

---@class kiln.InverseRealFftOptions: kiln.FftOptions
---@field width integer?  Of the result; needed if that is odd.

---Undoes `algo.rfft`.
---@param buffer kiln.Buffer
---@param options kiln.InverseRealFftOptions?
---@return kiln.Buffer
function algo.irfft(buffer, options) end

---@class kiln.FilterOptions
---@field edge "clamp"|"wrap"|"mirror"|"zero"?
---@field into kiln.Buffer|kiln.Image?

---A Gaussian blur, in place.
---@param memory kiln.Buffer|kiln.Image
---@param deviation number|{ x: number?, y: number?, z: number? }
---@param options kiln.FilterOptions?
---@return kiln.Buffer|kiln.Image
function algo.blur(memory, deviation, options) end

---A separable convolution, in place.
---@param memory kiln.Buffer|kiln.Image
---@param weights number[]|{ x: number[]?, y: number[]?, z: number[]? }
---@param options kiln.FilterOptions?
---@return kiln.Buffer|kiln.Image
function algo.convolve(memory, weights, options) end

---Sorts particles into a grid, for <kiln/grid.h> to search.
---@param particles kiln.Buffer
---@param radius number
---@param options { field: string?, into: kiln.Buffer? }?
---@return kiln.Buffer grid
function algo.grid(particles, radius, options) end

---Builds a bounding volume hierarchy of triangles, for <kiln/bvh.h> to trace.
---@param vertices kiln.Buffer|kiln.Model
---@param options { indices: kiln.Buffer?, into: kiln.Buffer? }?
---@return kiln.Buffer bvh
function algo.bvh(vertices, options) end
