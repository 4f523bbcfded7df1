-- `algo.matmul`. Matrices are row-major 2D buffers, whose width is the number of columns.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local destination = require "kiln.algo.destination"
local memories = require "kiln.cl.memory"
local products = require "kiln.algo.product"
local text = require "kiln.util.text"

local matmul = {}

local KERNEL_SCALARS = { int = "uint", long = "ulong" } -- The same bits, but overflow is defined.

---A flat buffer is a row on the left, and a column on the right.
---@param call kiln.AlgoCall
---@param a kiln.Buffer
---@param b kiln.Buffer
---@return integer rows
---@return integer columns
---@return integer[] shape  Of the product.
local function check_shapes(call, a, b)
   local left, right = memories.state(a).shape, memories.state(b).shape
   if (left[3] or 1) ~= 1 or (right[3] or 1) ~= 1 then
      call:raise(
         "a matrix has two dimensions, but one buffer is %s",
         text.shape(a.depth ~= 1 and left or right)
      )
   end
   local is_row, is_column = #left == 1, #right == 1
   local rows, columns, inner = left[2] or 1, is_column and 1 or right[1], right[2] or right[1]
   if left[1] ~= inner then
      call:raise(
         "the first matrix has %s, but the second has %s; shape one with :as(type, columns, rows)",
         text.count(left[1], "column"),
         text.count(inner, "row")
      )
   end
   return rows, columns, (is_row or is_column) and { rows * columns } or { columns, rows }
end

function matmul.matmul(a, b, options)
   local who = "algo.matmul"
   local call <close> = Call.begin(who, arguments.buffer(who, "the first matrix", a).context)
   arguments.buffer(who, "the second matrix", b, call.context)
   local scalar = arguments.element(who, "the first matrix", a, arguments.NUMBERS)
   arguments.same_type(who, "the second matrix", b, "the first", a.type)
   local into = check.options(who, options, { into = "buffer" }).into
   local rows, columns, shape = check_shapes(call, a, b)
   if into then
      destination.check(call, into, a.type)
      arguments.same_length(who, "option 'into'", into, "the product", rows * columns)
      if #into.shape > 1 and #shape > 1 and into.width ~= columns then
         call:raise(
            "option 'into' must be %s, but is %s",
            text.shape(shape),
            text.shape(into.shape)
         )
      end
   end
   local c = into or call:result(a.type, shape)
   local inner = a.width
   if rows * columns == 0 or inner == 0 then
      c:fill(0)
      return c
   end
   local product = { rows = rows, columns = columns, inner = inner, size = a.type.size }
   product.scalar = KERNEL_SCALARS[scalar] or scalar
   products.multiply(call, product, call:input(a, c), call:input(b, c), call:output(c))
   return c
end

return matmul
