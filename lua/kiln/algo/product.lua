-- Shares a matrix product out among work-groups. Every kernel can cut the inner side into slices.
local Call = require "kiln.algo.call"
local slices = require "kiln.algo.slices"
local tables = require "kiln.util.tables"

local ceil_div, ceil_power, max, min = Call.ceil_div, Call.ceil_power, math.max, math.min

local products = {}

---@class kiln.Product
---@field scalar string
---@field size integer  Of a number.
---@field rows integer
---@field columns integer
---@field inner integer

---@class kiln.ProductPlan
---@field kernel kiln.Kernel  It takes the matrices, and then `sizes`.
---@field range integer[]  The last axis counts the slices.
---@field sizes integer[]

---Macros for matmul_gpu.cl. Small tiles are for products that would leave compute units idle, and
---narrow ones for devices that allow only small groups.
local TILINGS = {
   large = { DOWN = 8, ACROSS = 16, BLOCKS_DOWN = 2, BLOCKS_ACROSS = 2, DEPTH = 16 },
   large_64_bit = { DOWN = 8, ACROSS = 16, BLOCKS_DOWN = 2, BLOCKS_ACROSS = 2, DEPTH = 8 },
   small = { DOWN = 8, ACROSS = 16, BLOCKS_DOWN = 2, BLOCKS_ACROSS = 1, DEPTH = 8 },
   narrow = { DOWN = 4, ACROSS = 8, BLOCKS_DOWN = 1, BLOCKS_ACROSS = 1, DEPTH = 8 },
}
local MOST_THIN = 24 -- Rows or columns.
local WARP, SECTOR, ITEMS_PER_UNIT = 32, 8, 2048
local UNCUT_STEPS = 96 -- A work-item does so many in the time of a second launch.
local MOST_SPAN = 1 << 30

local CPU_ROWS, CPU_LINE_BYTES, CPU_DEPTH, CPU_STREAMS = 6, 64, 192, 32
local BLOCK_ROWS, BLOCK_COLUMNS, BLOCKS_PER_UNIT = 192, 512, 4

---@param size integer
---@param step integer
---@return integer
local function round_up(size, step)
   return ceil_div(size, step) * step
end

---@param inner integer
---@param wanted integer  Slices.
---@param least integer  The shortest slice that is worth adding up afterwards.
---@param most integer  The longest that the kernel can take.
---@return integer span  The length of a slice.
---@return integer count
local function cut(inner, wanted, least, most)
   local span = min(round_up(ceil_div(inner, max(min(wanted, inner // least), 1)), 16), most)
   return span, ceil_div(inner, span)
end

---Cuts the inner side, and then the blocks, until every compute unit has a few.
---@param call kiln.AlgoCall
---@param product kiln.Product
---@return kiln.ProductPlan
local function plan_for_cpu(call, product)
   local rows, columns, inner = product.rows, product.columns, product.inner
   local width = CPU_LINE_BYTES // product.size
   local vectors = columns > width and call.context.device.native_vector_width_float >= 16 and 2
      or 1
   local program = call:program("matmul_cpu.cl", {
      SCALAR = product.scalar,
      WIDTH = width,
      ROWS = rows == 1 and 1 or CPU_ROWS,
      VECTORS = vectors,
      DEPTH = CPU_DEPTH,
   })
   -- With few rows, b is read just once, and the prefetcher can follow only so many of its rows.
   local panel, is_flat = vectors * width, rows <= 2 * CPU_ROWS
   local depth = is_flat and columns > 4 * panel and CPU_STREAMS or CPU_DEPTH
   local block_rows, block_columns, most_span =
      BLOCK_ROWS, BLOCK_COLUMNS * (is_flat and 8 or 1), inner
   if call.max_iterations < math.maxinteger then
      block_rows, block_columns, most_span = 2 * CPU_ROWS, panel, call.max_iterations // 8
   end
   local down, across = ceil_div(rows, block_rows), ceil_div(columns, block_columns)
   local wanted = BLOCKS_PER_UNIT * call.units
   local span, count = cut(inner, ceil_div(wanted, down * across), max(256, 8 * rows), most_span)
   while down * across * count < wanted and rows // down + columns // across > 4 * panel do
      if rows // down > columns // across then
         down = 2 * down
      else
         across = 2 * across
      end
   end
   block_rows = round_up(ceil_div(rows, down), 2 * CPU_ROWS)
   block_columns = round_up(ceil_div(columns, across), panel)

   local range = { ceil_div(columns, block_columns), ceil_div(rows, block_rows), count }
   if columns == 1 then
      return {
         kernel = program.multiply_column,
         range = range,
         sizes = { rows, inner, span, block_rows },
      }
   end
   local sizes = { rows, columns, inner, span, block_rows, block_columns, depth }
   return { kernel = program.multiply_blocks, range = range, sizes = sizes }
end

---@param call kiln.AlgoCall
---@param product kiln.Product
---@return kiln.ProductPlan
local function plan_thin(call, product)
   local rows, columns, inner, group = product.rows, product.columns, product.inner, call.group
   local own_rows = rows == 1 and 1 or (rows <= 4 or columns == 1) and 4 or 8
   local strips, wanted = ceil_div(rows, own_rows), call.units * ITEMS_PER_UNIT
   -- Narrow groups are more, which can save cutting a short inner side.
   local is_short = inner <= UNCUT_STEPS * group // SECTOR and columns >= SECTOR * call.units
   local is_narrow = is_short and strips * columns * (group // WARP) < wanted
   local across, lanes = min(ceil_power(columns), is_narrow and SECTOR or WARP), 1
   -- Enough lanes for a warp to read whole lines of a, and then to fill the device.
   while
      across * lanes < group
      and inner > 4 * lanes
      and (across * lanes < WARP or strips * columns * lanes < wanted)
   do
      lanes = 2 * lanes
   end
   local down = min(group // (across * lanes), ceil_power(strips))
   across = group // (lanes * down)

   local groups_across = ceil_div(columns, across)
   local groups = groups_across * ceil_div(strips, down)
   local is_enough = groups >= call.units and inner <= UNCUT_STEPS * lanes
   local most_span = min(call.max_iterations // 16 * 16, MOST_SPAN)
   local span, count =
      cut(inner, is_enough and 1 or wanted // (groups * group), 16 * lanes, most_span)
   local program =
      call:program("matmul_thin.cl", { SCALAR = product.scalar, GROUP = group, ROWS = own_rows })
   local sizes = { rows, columns, inner, span, across, lanes, groups_across }
   return { kernel = program.multiply_thin, range = { groups * group, count }, sizes = sizes }
end

---@param product kiln.Product
---@param tiling table
---@return integer
local function count_tiles(product, tiling)
   return ceil_div(product.rows, 4 * tiling.DOWN * tiling.BLOCKS_DOWN)
      * ceil_div(product.columns, 4 * tiling.ACROSS * tiling.BLOCKS_ACROSS)
end

---@param call kiln.AlgoCall
---@param product kiln.Product
---@return kiln.ProductPlan
local function plan_tiles(call, product)
   local rows, columns, inner = product.rows, product.columns, product.inner
   local tiling = product.size == 8 and TILINGS.large_64_bit or TILINGS.large
   if call.group < 128 or columns <= 64 or count_tiles(product, tiling) < call.units then
      tiling = call.group < 128 and TILINGS.narrow or TILINGS.small
   end
   local defines = tables.copy(tiling) ---@type table<string, any>
   defines.SCALAR, defines.WHOLE_QUADS = product.scalar, columns % 4 == 0 and inner % 4 == 0
   defines.INDEX = max(rows, columns, inner) < 1 << 30 and "int" or "long"
   defines.TENSOR_CORES = product.scalar == "double" and call.has_double_tensor_cores

   local tiles = count_tiles(product, tiling)
   local span, count = cut(inner, 4 * call.units // tiles, 48, MOST_SPAN)
   return {
      kernel = call:program("matmul_gpu.cl", defines).multiply_tiles,
      range = { tiles * tiling.DOWN * tiling.ACROSS, count },
      sizes = { rows, columns, inner, span },
   }
end

---@param call kiln.AlgoCall
---@param product kiln.Product  No side is 0.
---@param a kiln.Buffer
---@param b kiln.Buffer
---@param c kiln.Buffer
function products.multiply(call, product, a, b, c)
   local is_thin = min(product.rows, product.columns) <= MOST_THIN
   local make = not call.is_gpu and plan_for_cpu or is_thin and plan_thin or plan_tiles
   local node = call:descend(call:descend(nil, make, product.scalar), product.rows, product.columns)
   local plan = call:plan(call:descend(node, "inner", product.inner), make, call, product)
   local partials = slices.partials(call, c, plan.range[#plan.range])
   plan.kernel(plan.range, a, b, partials, table.unpack(plan.sizes))
   slices.add(call, partials, c, product.scalar)
end

return products
