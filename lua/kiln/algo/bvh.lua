-- `algo.bvh`. kernels/algo/bvh.cl explains the steps.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local destination = require "kiln.algo.destination"
local errors = require "kiln.util.errors"
local sort = require "kiln.algo.sort"

local bvh = {}

local WHO = "algo.bvh"
local MAX_TRIANGLES = 1 << 28
local BRANCHING = 8

---Counts the triples in a buffer: one for each vector, or one for every three scalars.
---@param what string
---@param buffer kiln.Buffer
---@return integer count
---@return integer stride  In scalars.
local function triples(what, buffer)
   if buffer.type.lanes > 1 then
      return #buffer, 4
   elseif #buffer % 3 ~= 0 then
      errors.raise("%s: the number of %s must be a multiple of 3, but is %d", WHO, what, #buffer)
   end
   return #buffer // 3, 3
end

---@param vertices kiln.Buffer
---@param indices kiln.Buffer?
---@return integer triangles
---@return integer[] layout  In the form that kernels/algo/bvh.cl takes.
local function measure(vertices, indices)
   arguments.element(WHO, "the vertices", vertices, { "float3", "float4", "float" })
   local vertex_count, vertex_stride = triples("coordinates", vertices)
   local count, index_stride = vertex_count // 3, 0
   if indices then
      arguments.buffer(WHO, "option 'indices'", indices, vertices.context)
      arguments.element(
         WHO,
         "option 'indices'",
         indices,
         { "uint", "int", "uint3", "int3", "uint4", "int4" }
      )
      count, index_stride = triples("indices", indices)
   elseif vertex_count % 3 ~= 0 then
      errors.raise(
         "%s: without option 'indices', each three vertices are a triangle, but there are %d",
         WHO,
         vertex_count
      )
   end
   if count > MAX_TRIANGLES or vertex_count > 1 << 31 then
      errors.raise("%s: a tree takes at most 2^28 triangles and 2^31 vertices", WHO)
   end
   return count, { vertex_count, vertex_stride, index_stride }
end

---@param count integer
---@return [integer, integer][] # The first box and the size of each level below the root.
---@return integer top
local function plan_levels(count)
   local levels, first = {}, 0
   while count > 1 do
      levels[#levels + 1] = { first, count }
      first, count = first + count, Call.ceil_div(count, BRANCHING)
   end
   return levels, first
end

---@param vertices any  A buffer, or a model.
---@param options table?
---@return kiln.Buffer
function bvh.bvh(vertices, options)
   local model = errors.kind_of(vertices) == "table" and vertices.positions and vertices
   vertices = model and model.positions or vertices
   arguments.buffer(WHO, "the vertices", vertices)
   if errors.kind_of(options) ~= "table" and options ~= nil then
      check.refuse(WHO, "the options", "a table, as in { indices = buffer }", options)
   end
   options = check.options(WHO, options, { indices = "buffer", into = "buffer" })
   if model and not options.indices then
      options.indices = model.indices
         or errors.raise("%s: the model has only points, and no indices of triangles", WHO)
   end
   local count, layout = measure(vertices, options.indices)
   for _, input in ipairs(options.into and { vertices, options.indices } or {}) do
      arguments.disjoint(WHO, "the triangles", input, "option 'into'", options.into)
   end

   local call <close> = Call.begin(WHO, vertices.context)
   local program = call:program "bvh.cl"
   local Bvh = program.place_branches.parameters[4].type --[[@as kiln.Type]]
   local result = destination.structure(call, options.into, Bvh, math.max(1, 2 * count))
   local target, levels, top = call:output(result), plan_levels(count)
   local floats <close> = call:input(vertices):as "float"
   local boxes = call:scratch(program.stack_boxes.parameters[1].type --[[@as kiln.Type]], top + 1)
   local codes, order = call:scratch("ulong", count), call:scratch("uint", count)
   local indices <close> = (options.indices and call:input(options.indices) or order):as "uint"

   local function place_leaves(is_sorted)
      program.place_leaves(
         call:range(count),
         floats,
         indices,
         layout,
         count,
         order,
         is_sorted,
         boxes,
         target
      )
      for _, level in ipairs(levels) do
         program.stack_boxes(
            call:range(Call.ceil_div(level[2], BRANCHING)),
            boxes,
            level[1],
            level[2]
         )
      end
   end
   place_leaves(false) -- This pass finds the bounding box of all triangles.
   program.encode(call:range(count), boxes, count, top, codes, order)
   sort.sort(codes, order, { bits = 48 })
   place_leaves(true)
   program.place_branches(call:range(math.max(1, count)), codes, boxes, count, target)
   return result
end

return bvh
