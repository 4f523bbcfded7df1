-- Splits a Fourier transform into passes, and each pass into steps. kernels/algo/fft.h explains them.
local Call = require "kiln.algo.call"
local kernels = require "kiln.cl.kernel"
local tables = require "kiln.util.tables"

local fft_plan = {}

-- As in kernels/algo/fft.h.
local FROM_REAL, FROM_HALF, TO_REAL = 1, 2, 4
local CHIRP_BEFORE, FILTER_BEFORE, CHIRP_AFTER, CONVOLVES = 8, 16, 32, 64

local PRECISIONS = {
   float = { REAL = "float", PI = "M_PI_F", TERMS = 5 },
   double = { REAL = "double", PI = "M_PI", TERMS = 8 },
}
local MAX_PRIME, MAX_PRIME_WITH_LANES = 31, 127 -- That a step can take.
local CPU_RADIX, GPU_RADIX = 8, 16 -- The greatest of a step, unless it is a prime.
local CPU_POINTS, CPU_STRIDED_POINTS, LEAST_POINTS = 4096, 2048, 64 -- The longest columns.
local NVIDIA_GROUP = 512
-- On a GPU: the points that a group should have, and the contiguous bytes that it should read.
local LEAST_TILE, USUAL_TILE, LEAST_RUN, USUAL_RUN = 1024, 4096, 32, 128

---@class kiln.FftPass
---@field points integer  Of a column, with its padding.
---@field radix integer
---@field inner integer
---@field span integer
---@field done integer
---@field planes integer  In one transform.
---@field length integer
---@field from_length integer
---@field to_length integer
---@field flags integer
---@field chirp kiln.Buffer?
---@field filter kiln.Buffer?
---@field kernel kiln.Kernel
---@field sizes integer[]  The kernel's argument.
---@field group integer
---@field group_columns integer
---@field more any[]  The arguments that only this kind of kernel takes.
---@field is_in_place boolean  Whether it can be.

---@alias kiln.FftTransform fun(from: kiln.Buffer, to: kiln.Buffer, scale: number)

---@class kiln.FftPlanner
---@field transform kiln.FftTransform  For making tables.
---@field call kiln.AlgoCall
---@field scalar string
---@field index string
---@field point_size integer
---@field lanes integer
---@field max_prime integer
---@field tile integer  The most points that a group holds in one column on a CPU, or in all on a GPU.
---@field strided integer  The longest column whose points are not neighbours in memory.
---@field passes kiln.FftPass[]
local Planner = {}
Planner.__index = Planner

---@param number integer
---@param most integer
---@return integer[] primes  Its factors up to `most`, greatest first.
---@return integer rest
local function factorize(number, most)
   local primes = {}
   for prime = 2, most do
      while number % prime == 0 do
         table.insert(primes, 1, prime)
         number = number // prime
      end
   end
   return primes, number
end

---Few factors of about the same size, each a prime or at most `limit`.
---@param number integer  With no prime factor that a step cannot take.
---@param limit integer
---@return integer[] # Greatest first.
local function split(number, limit)
   local primes = factorize(number, MAX_PRIME_WITH_LANES)
   for count = 1, #primes - 1 do
      local factors, fits = table.move(primes, 1, count, 1, {}), true
      for i = count + 1, #primes do
         factors[count] = factors[count] * primes[i]
         fits = fits and factors[count] <= limit
         table.sort(factors, function(a, b)
            return a > b
         end)
      end
      if fits then
         return factors
      end
   end
   return primes
end

---The length of the convolution for that many points: a power of two times a small number.
---@param length integer
---@return integer
local function pad(length)
   local least = math.maxinteger
   for _, size in ipairs { 2, 3, 5, 9 } do
      while size < 2 * length - 1 do
         size = 2 * size
      end
      least = math.min(least, size)
   end
   return least
end

---@param file string
---@param defines table
---@return kiln.Program
function Planner:program(file, defines)
   defines.INDEX, defines.LANES = self.index, defines.LANES or 1
   for name, value in pairs(PRECISIONS[self.scalar]) do
      defines[name] = value
   end
   return self.call:program(file, defines)
end

---@param pass kiln.FftPass
function Planner:prepare_for_cpu(pass)
   local radices = 0
   for _, radix in ipairs(split(pass.points, CPU_RADIX)) do
      radices = radices << 8 | radix
   end
   pass.group, pass.group_columns = 1, self.lanes
   pass.more = { radices, kernels.local_array(Call.ceil_div(4 * pass.points * self.lanes, 16)) }
   pass.kernel = self:program("fft_cpu.cl", { LANES = self.lanes }).fft_pass
end

---@param pass kiln.FftPass
function Planner:prepare_for_gpu(pass)
   local points, least_run = pass.points, LEAST_RUN // self.point_size
   local reads_across = pass.inner * pass.span >= least_run
   -- Even a short row needs several work-items, so that they read neighbouring points.
   local limit = reads_across and GPU_RADIX or math.max(4, math.min(GPU_RADIX, points // 4))
   local radices = points > 1 and split(points, limit) or { 1 }
   local most_items = self.call.is_nvidia and NVIDIA_GROUP or self.call.group
   local threads, columns = points // radices[1], 1
   while 2 * columns * points <= self.tile and 2 * columns <= most_items do
      local tile, run = 2 * columns * points, 2 * columns * self.point_size
      local is_wanted = tile <= LEAST_TILE and 2 * columns * threads <= self.call.group
         or reads_across and (run <= LEAST_RUN or run <= USUAL_RUN and tile <= USUAL_TILE)
      if not is_wanted then
         break
      end
      columns = 2 * columns
   end
   threads = Call.ceil_div(threads, Call.ceil_div(threads, most_items // columns))

   local steps = {}
   for left = pass.flags & CONVOLVES ~= 0 and 2 or 1, 1, -1 do
      local merged = 1
      for i, radix in ipairs(radices) do
         local following = radices[i + 1] or left > 1 and radices[1] or 0
         steps[#steps + 1], merged =
            ("STEP(%d,%d,%d)"):format(radix, merged, following), merged * radix
      end
   end
   local banks = math.max(1, 32 // columns) -- Each column starts in banks of its own.
   pass.group, pass.group_columns, pass.more = columns * threads, columns, {}
   pass.kernel = self:program("fft_gpu.cl", {
      POINTS = points,
      COLUMNS = columns,
      THREADS = threads,
      PITCH = (Call.ceil_div(points + points // 32, banks) | 1) * banks,
      FIRST_RADIX = radices[1],
      STEPS = table.concat(steps),
      FLAGS = pass.flags,
      READS_ACROSS = reads_across and 1 or 0,
      WRITES_ACROSS = pass.inner * pass.done >= least_run and 1 or 0,
   }).fft_pass
end

---Adds the passes that make transforms of length `size` from those of length `done`.
---@param axis table  The fields that its passes share.
---@param size integer
---@param done integer
---@return kiln.FftPass first
---@return kiln.FftPass last
function Planner:add(axis, size, done)
   local rest, first = size // done, #self.passes + 1
   local is_whole = done == 1 and rest * axis.inner <= self.tile or rest == 1
   for _, radix in ipairs(is_whole and { rest } or split(rest, self.strided)) do
      local pass = tables.copy(axis)
      pass.points, pass.radix, pass.span, pass.done = radix, radix, size // radix, done
      pass.from_length, pass.to_length, pass.flags = size, size, 0
      self.passes[#self.passes + 1], done = pass, done * radix
   end
   return self.passes[first], self.passes[#self.passes]
end

---@param length integer
---@param padded integer
---@return kiln.Buffer chirp
---@return kiln.Buffer filter  Its spectrum.
function Planner:make_tables(length, padded)
   local call, program = self.call, self:program("fft_chirp.cl", {})
   local chirp = call:constants(self.scalar .. "2", padded, function(buffer)
      program.make_chirp(call:range(padded), buffer, length, padded, 0.5 / length)
   end)
   local filter = call:constants(chirp.type, padded, function(buffer)
      self.transform(chirp, buffer, 1 / padded)
   end)
   return chirp, filter
end

---@param axis table  The length, `inner` and `planes` of its passes.
---@return kiln.FftPass first
---@return kiln.FftPass last
function Planner:add_axis(axis)
   local length = axis.length
   local _, rough = factorize(length, self.max_prime)
   if rough == 1 then
      return self:add(axis, length, 1)
   end
   if not self.call.is_gpu and axis.inner == 1 and pad(length) <= self.tile then
      rough = length -- Whole rows: the columns of a factor would be too few to fill the lanes.
   end
   local padded = pad(rough)
   if padded <= (length * axis.inner == rough and self.tile or self.strided) then
      local first = tables.copy(axis)
      first.chirp, first.filter = self:make_tables(rough, padded)
      first.points, first.radix, first.span, first.done = padded, rough, length // rough, 1
      first.from_length, first.to_length = length, length
      first.flags = CHIRP_BEFORE | CONVOLVES | CHIRP_AFTER
      self.passes[#self.passes + 1] = first
      return first, length == rough and first or select(2, self:add(axis, length, rough))
   end
   padded = pad(length)
   axis.chirp, axis.filter = self:make_tables(length, padded)
   local first, middle, last = self:add(axis, padded, 1), self:add(axis, padded, 1)
   first.flags, middle.flags = CHIRP_BEFORE, FILTER_BEFORE
   first.from_length, last.to_length, last.flags = length, length, last.flags | CHIRP_AFTER
   return first, last
end

---@class kiln.FftProblem
---@field shape integer[]  Of the whole spectrum of one transform.
---@field type kiln.Type  Of the input.
---@field index string  A type that can count the points.
---@field is_half boolean?  Whether the spectrum lacks the negative frequencies along x.
---@field is_inverse boolean?

---@param call kiln.AlgoCall
---@param problem kiln.FftProblem
---@param transform kiln.FftTransform
---@return kiln.FftPlanner
local function new_planner(call, problem, transform)
   local device, scalar = call.context.device, problem.type.scalar
   local point_size = scalar == "float" and 8 or 16
   local self = { call = call, scalar = scalar, point_size = point_size, passes = {} }
   self.index, self.transform, self.max_prime = problem.index, transform, MAX_PRIME
   if call.is_gpu then
      local most = (call.is_nvidia and NVIDIA_GROUP or call.group) * GPU_RADIX
      local tile = call:fit_tile(most, function(points)
         return points * point_size * 0.75 -- Half of each point at a time, and padding.
      end)
      self.tile = math.max(tile, LEAST_POINTS)
      self.strided = self.tile * point_size // LEAST_RUN
   else
      local width = device["native_vector_width_" .. scalar]
      self.lanes = width >= 4 and width or 1
      local tile = call:fit_tile(CPU_POINTS, function(points)
         return 2 * points * self.lanes * point_size
      end)
      -- A software renderer limits a work-item's loop iterations.
      self.tile = device.software and LEAST_POINTS or math.max(tile, LEAST_POINTS)
      self.strided = math.min(self.tile, CPU_STRIDED_POINTS)
      self.max_prime = self.lanes > 1 and math.min(MAX_PRIME_WITH_LANES, self.tile) or MAX_PRIME
   end
   return setmetatable(self, Planner)
end

---@param call kiln.AlgoCall
---@param problem kiln.FftProblem
---@param transform kiln.FftTransform
---@return kiln.FftPass[]
function fft_plan.make(call, problem, transform)
   local planner, shape = new_planner(call, problem, transform), problem.shape
   local stored = { problem.is_half and shape[1] // 2 + 1 or shape[1], shape[2] or 1, shape[3] or 1 }
   local ends_real, is_real = problem.is_half and problem.is_inverse, problem.type.lanes == 1
   for _, axis in ipairs(ends_real and { 3, 2, 1 } or { 1, 2, 3 }) do
      if axis == 1 or stored[axis] > 1 then
         local inner = ({ 1, stored[1], stored[1] * stored[2] })[axis]
         local planes = stored[1] * stored[2] * stored[3] // (inner * stored[axis])
         local first, last =
            planner:add_axis { length = shape[axis], inner = inner, planes = planes }
         if axis == 1 and ends_real then
            first.flags, first.from_length = first.flags | FROM_HALF, stored[1]
            last.flags = last.flags | TO_REAL
         elseif axis == 1 then
            first.flags, last.to_length = first.flags | (is_real and FROM_REAL or 0), stored[1]
         end
      end
   end
   for _, pass in ipairs(planner.passes) do
      local prepare = call.is_gpu and planner.prepare_for_gpu or planner.prepare_for_cpu
      prepare(planner, pass)
      pass.is_in_place = pass.span == pass.done
         and pass.from_length == pass.to_length
         and pass.flags & (FROM_REAL | TO_REAL) == 0
      pass.sizes = {
         pass.radix,
         pass.span,
         pass.done,
         pass.length,
         pass.from_length,
         pass.to_length,
         pass.flags,
         pass.points,
      }
   end
   return planner.passes
end

return fft_plan
