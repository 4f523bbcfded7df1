-- Places a diagram's nodes in columns, from left to right in the order in which they run, and routes
-- its wires between them.
local graph_layout = { HEAD = 24, ROW = 18 }

local HEAD, ROW = graph_layout.HEAD, graph_layout.ROW
local MARGIN, COLUMN_GAP, NODE_GAP, TAG_GAP = 8, 44, 20, 12
local LANE = 6 -- Every port's y is a multiple of this, so a wire can leave it without a bend.
local MIN_WIDTH, MAX_WIDTH, MAX_TAG_WIDTH, TIME_WIDTH = 128, 220, 110, 56
local THUMBNAIL_HEIGHTS = { 72, 54, 36, 24 }

---@class kiln.GraphColumn
---@field left number  Of its tags.
---@field x number  Of its nodes.
---@field w number
---@field lead number  The space for its tags.
---@field bottom number
---@field taken table<integer, true>  The lanes that a node or a wire covers, by y.

---Continues a polyline with an S-curve that starts and ends level. One that goes back sags.
---@param path number[]
---@param x number
---@param y number
---@return number[] path
function graph_layout.curve_to(path, x, y)
   local x0, y0 = path[#path - 1], path[#path]
   if x == x0 and y == y0 then
      return path
   end
   local reach, sag = math.min(math.abs(x - x0) / 2, 60), math.min(math.max(x0 - x, 0) / 3, 44)
   local steps = y == y0 and x > x0 and 1
      or math.min((math.abs(x - x0) + math.abs(y - y0)) // 12 + 3, 40)
   for step = 1, steps do
      local t = step / steps
      local rise = t * t * (3 - 2 * t)
      path[#path + 1] = x0 + (x - x0) * rise + 3 * reach * t * (1 - t) * (1 - 2 * t)
      path[#path + 1] = y0 + (y - y0) * rise + 4 * sag * t * (1 - t)
   end
   return path
end

---@param node kiln.DiagramNode
---@param measure fun(font: string, text: string): number
---@return number
local function width_of(node, measure)
   local width = math.max(MIN_WIDTH, measure("bold", node.title) + TIME_WIDTH + 20)
   for row = 1, math.max(#node.inputs, #node.outputs) do
      local input, output = node.inputs[row], node.outputs[row]
      local labels = (input and input.label or "") .. (output and output.label or "")
      width = math.max(width, measure("small", labels) + 36)
   end
   return math.ceil(math.min(width, MAX_WIDTH))
end

---A node goes under the one before it if it fits there and reads nothing from that column.
---@param diagram kiln.Diagram
---@param measure fun(font: string, text: string): number
---@param height number
---@return kiln.GraphColumn[]
local function fill_columns(diagram, measure, height)
   local columns = {}
   for _, node in ipairs(diagram.nodes) do
      node.h = HEAD + diagram.thumbnail_height + math.max(#node.inputs, #node.outputs) * ROW + 4
      local column = columns[#columns]
      local fits = column and column.bottom + NODE_GAP + node.h + MARGIN <= height
      for _, pin in ipairs(node.inputs) do
         fits = fits and not (pin.source and pin.source.node.column == #columns)
      end
      node.y = fits and column.bottom + NODE_GAP or MARGIN
      if not fits then
         column = { w = 0, lead = 0, taken = {} }
         columns[#columns + 1] = column
      end
      node.column, column.bottom = #columns, node.y + node.h
      column.w = math.max(column.w, width_of(node, measure))
      for y = node.y // LANE * LANE - LANE, column.bottom + LANE, LANE do
         column.taken[y] = true
      end
      for _, pin in ipairs(node.inputs) do
         if pin.tag then
            pin.tag_width = math.ceil(math.min(measure("small", pin.tag), MAX_TAG_WIDTH)) + 16
            column.lead = math.max(column.lead, pin.tag_width + TAG_GAP)
         end
      end
      diagram.height = math.max(diagram.height, column.bottom + MARGIN)
   end
   return columns
end

---@param diagram kiln.Diagram
---@param columns kiln.GraphColumn[]
local function place_pins(diagram, columns)
   local x = 2 * MARGIN
   for _, column in ipairs(columns) do
      column.left, column.x = x, x + column.lead
      x = column.x + column.w + COLUMN_GAP
   end
   diagram.width = x - COLUMN_GAP + 2 * MARGIN
   for _, node in ipairs(diagram.nodes) do
      node.x, node.w = columns[node.column].x, columns[node.column].w
      local top = node.y + HEAD + diagram.thumbnail_height + 1 - ROW // 2
      for _, pins in ipairs { node.inputs, node.outputs } do
         for row, pin in ipairs(pins) do
            pin.x, pin.y = pin.is_output and node.x + node.w or node.x, top + row * ROW
         end
      end
   end
end

---Takes the lane nearest to `wanted` that is free in all of those columns.
---@param columns kiln.GraphColumn[]
---@param first integer
---@param last integer
---@param wanted integer
---@return integer y
local function take_lane(columns, first, last, wanted)
   local offset = 0
   while true do
      local y, column = wanted + offset, first
      while y > 0 and column <= last and not columns[column].taken[y] do
         column = column + 1
      end
      if column > last then
         for i = first, last do
            columns[i].taken[y] = true
         end
         return y
      end
      offset = offset > 0 and -offset or LANE - offset
   end
end

---A wire that passes columns does so in one straight line, from which its readers branch off.
---@param diagram kiln.Diagram
---@param columns kiln.GraphColumn[]
local function route_wires(diagram, columns)
   local last_passed, lanes, curve_to = {}, {}, graph_layout.curve_to
   for _, node in ipairs(diagram.nodes) do
      for _, pin in ipairs(node.inputs) do
         last_passed[pin.source or pin] = node.column - 1
      end
   end
   for _, node in ipairs(diagram.nodes) do
      local before = columns[node.column - 1]
      for _, pin in ipairs(node.inputs) do
         local source, lane = pin.source, lanes[pin.source]
         local start = lane or source or pin.tag and { x = pin.x - TAG_GAP, y = pin.y }
         pin.path = start and { start.x, start.y }
         if source and source.node.column < node.column - 1 then
            if not lane then
               local first = source.node.column + 1
               lane = { y = take_lane(columns, first, last_passed[source], source.y) }
               lanes[source], diagram.height = lane, math.max(diagram.height, lane.y + MARGIN)
               curve_to(pin.path, columns[first].left, lane.y)
            end
            lane.x = before.x + before.w
            curve_to(pin.path, lane.x, lane.y)
         end
         if source then
            curve_to(pin.path, columns[node.column].left, pin.y)
         end
         if start then
            curve_to(pin.path, pin.x, pin.y)
         end
      end
   end
end

---Gives the diagram its geometry, with the largest thumbnails that let it fit in `height`.
---@param diagram kiln.Diagram
---@param measure fun(font: string, text: string): number
---@param height number
function graph_layout.arrange(diagram, measure, height)
   for _, thumbnail_height in ipairs(THUMBNAIL_HEIGHTS) do
      diagram.thumbnail_height, diagram.height = thumbnail_height, 0
      local columns = fill_columns(diagram, measure, height)
      place_pins(diagram, columns)
      route_wires(diagram, columns)
      if diagram.height <= height then
         break
      end
   end
end

return graph_layout
