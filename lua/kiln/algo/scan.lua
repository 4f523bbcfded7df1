-- `scan` and `reduce`, which combine elements in their order. The kernels total tiles and scan
-- tiles; repeating that on the totals covers any length, and no group ever waits for another.
local Job = require "kiln.algo.job"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.core.check"
local expressions = require "kiln.algo.expression"
local native = require "kiln.native"
local types = require "kiln.core.types"

local scan = {}

scan.tuning = { group = 256, items = 16, cpu_tile = 1024 }

local MAX_ELEMENT_BYTES = 256
local LOCAL_BYTES = 32000

---@class kiln.ScanPlan
---@field job kiln.Job
---@field program kiln.Program
---@field identity any
---@field group integer
---@field tile integer

---@param job kiln.Job
---@param type kiln.Type
---@param operator kiln.Expression
---@param identity any
---@return kiln.ScanPlan
local function make_plan(job, type, operator, identity)
   local group, items = 1, scan.tuning.cpu_tile
   if job.is_gpu then
      group = math.min(job.group, scan.tuning.group)
      items = scan.tuning.items
      while items > 1 and items * type.size > 4 * scan.tuning.items do
         items = items // 2
      end
      while group * (items + 3) * type.size > LOCAL_BYTES do
         group = group // 2
      end
   end
   local element = expressions.use_type(job, operator, type)
   operator.names = { "a", "b" }
   local program = expressions.build(job, operator, job.is_gpu and "scan_gpu.cl" or "scan_cpu.cl", {
      KILN_ELEMENT = element,
      KILN_OPERATOR = expressions.spell(operator),
      KILN_GROUP = group,
      KILN_ITEMS = items,
   })
   return { job = job, program = program, identity = identity, group = group, tile = group * items }
end

---@param job kiln.Job
---@param type kiln.Type
---@return kiln.ScanPlan
local function plan_sums(job, type)
   local scalar = arguments.numbers(job.who, "the buffer", job.context, type)
   if not arguments.is_float(scalar) and not scalar:find "^u" then
      type = types.vector("u" .. scalar, type.lanes) -- The same bits, and free to wrap.
   end
   local zero = native.type.unpack(type, ("\0"):rep(type.size))[1]
   return make_plan(job, type, { what = "the operator", code = "a + b" }, zero)
end

---@param job kiln.Job
---@param type kiln.Type
---@param code any
---@param identity any
---@param header string?
---@return kiln.ScanPlan
local function plan_operator(job, type, code, identity, header)
   local operator = expressions.check(job.who, "the operator", code, header)
   if type.scalar then
      arguments.numbers(job.who, "the buffer", job.context, type)
   elseif type.size > MAX_ELEMENT_BYTES then
      job:raise(
         "an element may have at most %d bytes, but %s has %d",
         MAX_ELEMENT_BYTES,
         type.name,
         type.size
      )
   end
   if identity == nil then
      job:raise "an operator needs its identity: the value that changes no other, such as 1 for a * b"
   end
   return make_plan(job, type, operator, arguments.value(job.who, "the identity", type, identity))
end

---@param plan kiln.ScanPlan
---@param source kiln.Buffer
---@return kiln.Buffer
local function total_tiles(plan, source)
   local totals = plan.job:scratch(source.type, Job.pieces(#source, plan.tile))
   plan.program.total_tiles(Job.groups(#totals, plan.group), source, #source, plan.identity, totals)
   return totals
end

---@param plan kiln.ScanPlan
---@param source kiln.Buffer  Not empty.
---@param target kiln.Buffer
---@param is_exclusive boolean
local function run(plan, source, target, is_exclusive)
   local carries = source -- A single tile reads none.
   if #source > plan.tile then
      carries = total_tiles(plan, source)
      run(plan, carries, carries, false)
   end
   local range = Job.groups(Job.pieces(#source, plan.tile), plan.group)
   plan.program.scan_tiles(range, source, #source, plan.identity, carries, is_exclusive, target)
end

local OPTIONS = {
   exclusive = "boolean",
   operator = "string",
   identity = "any",
   header = "string",
   into = "buffer",
}

function scan.scan(buffer, options)
   local who = "algo.scan"
   local job <close> = Job.begin(who, arguments.buffer(who, "the buffer", buffer).context)
   options = check.options(who, options, OPTIONS)
   local target = arguments.buffer(who, "option 'into'", options.into or buffer, job.context)
   arguments.same_type(who, "option 'into'", target, "the buffer", buffer.type)
   arguments.same_length(who, "option 'into'", target, "the buffer", #buffer)
   if not options.operator and (options.identity ~= nil or options.header) then
      job:raise "options 'identity' and 'header' go with option 'operator'"
   end
   local plan = options.operator
         and plan_operator(job, buffer.type, options.operator, options.identity, options.header)
      or plan_sums(job, buffer.type)
   if #buffer > 0 then
      local overlaps, coincides = arguments.overlap(buffer, target)
      local output = job:output(target)
      local input = coincides and output or overlaps and job:copy(buffer) or job:input(buffer)
      run(plan, input, output, options.exclusive or false)
   end
   return target
end

function scan.reduce(buffer, operator, identity, options)
   local who = "algo.reduce"
   local job <close> = Job.begin(who, arguments.buffer(who, "the buffer", buffer).context)
   options = check.options(who, options, { header = "string" })
   local plan = plan_operator(job, buffer.type, operator, identity, options.header)
   if #buffer == 0 then
      return plan.identity
   end
   local totals = job:input(buffer)
   repeat
      totals = total_tiles(plan, totals)
   until #totals == 1
   return totals:get(0)
end

return scan
