-- `algo.fft`, `algo.rfft` and their inverses.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local destination = require "kiln.algo.destination"
local fft_plan = require "kiln.algo.fft_plan"
local memories = require "kiln.cl.memory"
local types = require "kiln.cl.types"

local fft = {}

local AXES = { "width", "height", "depth" }
local MAX_POWER_OF_TWO, MAX_LENGTH = 1 << 31, 1 << 30 -- Padded, a length must fit in 32 bits.
local MAX_GROWTH = 8 -- From a buffer's elements to the points of any pass.
local OPTIONS = { rows = "boolean", into = "buffer" }
local OPTIONS_WITH_WIDTH = { rows = "boolean", into = "buffer", width = "number" }
local REAL, COMPLEX = { "float", "double" }, { "float2", "double2" }
local ANY = { "float2", "double2", "float", "double" }

---What one function does with buffers of one type and shape.
---@class kiln.FftJob
---@field type kiln.Type  Of the result.
---@field shape integer[]  Likewise.
---@field complex kiln.Type
---@field is_in_place boolean  Unless there is an `into`.
---@field launches kiln.FftLaunch[]
---@field last_to_move integer  The last pass that cannot work in place.
---@field most_points integer  That any pass writes.

---@class kiln.FftLaunch
---@field pass kiln.FftPass
---@field range table
---@field columns integer
---@field factors number[]

---@param call kiln.AlgoCall
---@param job kiln.FftJob
---@param source kiln.Buffer
---@param result kiln.Buffer  Either `source` itself, or apart from it.
local function run(call, job, source, result)
   local from, spare = source, nil
   for i, launch in ipairs(job.launches) do
      local pass, is_scratch, to = launch.pass, from ~= source and from ~= result, from
      if i > job.last_to_move or i == job.last_to_move and from ~= result then
         to = result
      elseif not (pass.is_in_place and is_scratch) then
         to = spare or call:scratch(job.complex, job.most_points)
         spare = is_scratch and from or nil
      end
      pass.kernel(
         launch.range,
         from,
         to,
         pass.chirp or from,
         pass.filter or from,
         launch.columns,
         pass.inner,
         pass.sizes,
         1 / (pass.done * pass.points),
         launch.factors,
         table.unpack(pass.more)
      )
      from = to
   end
end

---@param call kiln.AlgoCall
---@param problem kiln.FftProblem
---@param batch integer  How many transforms a buffer holds.
---@param scale number
---@return table # The job's fields for `run`.
local function prepare(call, problem, batch, scale)
   local function transform_table(from, to, factor)
      local plain = { shape = from.shape, type = from.type, index = problem.index }
      run(call, prepare(call, plain, 1, factor), from, to)
   end
   local node = call:descend(nil, problem.is_half and "half fft" or "fft", problem.type)
   node = call:descend(node, problem.index, table.concat(problem.shape, "x"))
   local passes = call:plan(node, fft_plan.make, call, problem, transform_table)
   local complex, sign =
      types.vector(problem.type.scalar --[[@as string]], 2), problem.is_inverse and -1 or 1
   local job = { complex = complex, launches = {}, last_to_move = 0, most_points = 0 }
   for i, pass in ipairs(passes) do
      local lines, is_last = batch * pass.planes * pass.inner, i == #passes
      job.launches[i] = {
         pass = pass,
         range = Call.groups(Call.ceil_div(lines * pass.span, pass.group_columns), pass.group),
         columns = lines * pass.span,
         factors = {
            1,
            i == 1 and sign or 1,
            is_last and scale or 1,
            is_last and sign * scale or 1,
         },
      }
      job.last_to_move = pass.is_in_place and job.last_to_move or i
      job.most_points = math.max(job.most_points, lines * pass.to_length)
   end
   return job
end

---@param call kiln.AlgoCall
---@param buffer kiln.Buffer
---@param width integer  Of the whole spectrum.
---@param by_rows boolean?
---@param is_inverse boolean
---@param is_half boolean
---@return kiln.FftJob
local function make_job(call, buffer, width, by_rows, is_inverse, is_half)
   local ends_real = is_half and is_inverse
   arguments.element(
      call.who,
      "the buffer",
      buffer,
      ends_real and COMPLEX or is_half and REAL or ANY
   )
   local shape, points = { width, table.unpack(by_rows and {} or buffer.shape, 2) }, 1
   for axis, size in ipairs(shape) do
      if size > MAX_LENGTH and size ~= MAX_POWER_OF_TWO then
         local name = #shape > 1 and AXES[axis] or "length"
         call:raise("the %s must be at most 2^30, or 2^31 exactly, but is %d", name, size)
      end
      points = points * size
   end
   local job = {}
   if #buffer > 0 then
      local problem =
         { shape = shape, type = buffer.type, is_half = is_half, is_inverse = is_inverse }
      problem.index = call.is_gpu and Call.index_type(MAX_GROWTH * #buffer) or "ulong"
      job = prepare(
         call,
         problem,
         by_rows and #buffer // buffer.width or 1,
         is_inverse and 1 / points or 1
      )
   end
   local is_real = buffer.type.lanes == 1
   job.type = types.vector(buffer.type.scalar --[[@as string]], ends_real and 1 or 2)
   job.shape = {
      is_half and is_real and math.min(width, width // 2 + 1) or width,
      table.unpack(buffer.shape, 2),
   }
   job.is_in_place = not is_real and not is_half
   return job
end

---The width of the real numbers whose half spectrum is `buffer`.
---@param call kiln.AlgoCall
---@param buffer kiln.Buffer
---@param options table
---@return integer
local function find_real_width(call, buffer, options)
   local half, into = buffer.width, options.into
   local least, most = math.max(2 * half - 2, math.min(half, 1)), math.max(2 * half - 1, 0)
   local width = options.width or into and #into * half == most * #buffer and most or least
   if width ~= least and width ~= most then
      local wanted = least == most and most or least .. " or " .. most
      call:raise(
         "option 'width' is %s, but a half spectrum of width %d comes from a width of %s",
         width,
         half,
         wanted
      )
   end
   return math.tointeger(width) --[[@as integer]]
end

---@param who string
---@param buffer kiln.Buffer
---@param options table?
---@param is_inverse boolean
---@param is_half boolean
---@return kiln.Buffer
local function transform(who, buffer, options, is_inverse, is_half)
   local state = memories.state(arguments.buffer(who, "the first argument", buffer))
   local call <close> = Call.begin(who, state.context)
   local ends_real, shape = is_half and is_inverse, state.shape
   options = check.options(who, options, ends_real and OPTIONS_WITH_WIDTH or OPTIONS)
   local width = ends_real and find_real_width(call, buffer, options) or shape[1]
   local node = call:descend(call:descend(nil, who, state.type), width, options.rows or false)
   node = call:descend(node, shape[2] or false, shape[3] or false)
   local job = call:plan(node, make_job, call, buffer, width, options.rows, is_inverse, is_half)

   local result = job.is_in_place and not options.into and buffer
      or destination.shaped(call, options.into, job.type, { table.unpack(job.shape) })
   if job.launches then
      local target, overlap, coincide = call:output(result), false, result == buffer
      if options.into then
         overlap, coincide = arguments.overlap(buffer, result)
      end
      local source = coincide and job.is_in_place and target
         or overlap and call:copy(buffer)
         or call:input(buffer)
      run(call, job, source, target)
   end
   return result
end

---@param buffer kiln.Buffer
---@param options table?
---@return kiln.Buffer
function fft.fft(buffer, options)
   return transform("algo.fft", buffer, options, false, false)
end

---@param buffer kiln.Buffer
---@param options table?
---@return kiln.Buffer
function fft.ifft(buffer, options)
   return transform("algo.ifft", buffer, options, true, false)
end

---@param buffer kiln.Buffer
---@param options table?
---@return kiln.Buffer
function fft.rfft(buffer, options)
   return transform("algo.rfft", buffer, options, false, true)
end

---@param buffer kiln.Buffer
---@param options table?
---@return kiln.Buffer
function fft.irfft(buffer, options)
   return transform("algo.irfft", buffer, options, true, true)
end

return fft
