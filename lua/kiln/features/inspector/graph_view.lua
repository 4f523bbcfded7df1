-- A frame as a graph: commands from left to right in the order they ran, joined by their memory.
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"
local units = require "kiln.util.units"

local graph_view = {}

local HEAD, PORT, LANE, MARGIN = 40, 22, 9, 14

---By the keys of wires and nodes.
---@alias kiln.GraphMarks { selected: string?, has_nan: table<string, boolean> }

---Where everything goes, relative to the graph's corner. It is reused while the frames keep their
---structure, so it refers to nodes and wires by index.
---@class kiln.GraphLayout
---@field nodes { x: number, w: number, h: number, entry: number }[]  `entry` is left of its tags.
---@field tags { x: number, y: number, w: number }[]  One for each wire: its name, to click on.
---@field paths number[][][]  For each wire, polylines from its tag to its readers.
---@field width number
---@field height number

---@param ui kiln.Ui
---@param text string
---@return number
local function tag_width(ui, text)
   return math.min(ui.painter.measure("small", text), 110) + 18
end

---@param row integer
---@return number
local function port_y(row)
   return MARGIN + HEAD + (row - 0.5) * PORT
end

---@param ui kiln.Ui
---@param graph kiln.Graph
---@param index_of table<kiln.Wire, integer>
---@return kiln.GraphLayout
local function place_nodes(ui, graph, index_of)
   local layout, x, measure =
      { nodes = {}, tags = {}, paths = {}, height = 0 }, MARGIN, ui.painter.measure
   for i, node in ipairs(graph.nodes) do
      -- Memory from before the frame gets its tag ahead of its first reader.
      local lead, w, tail =
         0, math.max(measure("bold", node.name), measure("small", node.range or "") + 60), 0
      for row, input in ipairs(node.inputs) do
         local index = index_of[input.wire]
         if not input.wire.producer and not layout.tags[index] then
            layout.tags[index] = { x = x, y = port_y(row), w = tag_width(ui, input.wire.label) }
            lead = math.max(lead, layout.tags[index].w + 14)
         end
         w = math.max(w, measure("small", input.label))
      end
      x, w = x + lead, math.min(w, 190) + 22
      for row, wire in ipairs(node.outputs) do
         layout.tags[index_of[wire]] =
            { x = x + w + 14, y = port_y(row), w = tag_width(ui, wire.label) }
         tail = math.max(tail, layout.tags[index_of[wire]].w + 14)
      end
      local h = HEAD + math.max(#node.inputs, #node.outputs, 1) * PORT + 4
      layout.nodes[i] = { x = x, w = w, h = h, entry = x - lead }
      layout.height, x = math.max(layout.height, MARGIN + h), x + w + tail + 34
   end
   layout.width = x
   return layout
end

---A wire that passes other nodes runs in a lane of its own beneath them.
---@param layout kiln.GraphLayout
---@param graph kiln.Graph
---@param index_of table<kiln.Wire, integer>
local function route_wires(layout, graph, index_of)
   local floor, lane_ends, lanes = layout.height + 12, {}, {}
   for i, node in ipairs(graph.nodes) do
      local box = layout.nodes[i]
      for row, input in ipairs(node.inputs) do
         local index = index_of[input.wire]
         local tag, y = layout.tags[index], port_y(row)
         local start, turn = tag.x + tag.w, box.entry - 6 - (row - 1) % 4 * 4
         local path = { start, tag.y, box.x, y }
         if tag.x < box.entry and input.wire.producer == i - 1 then
            path = { start, tag.y, turn, tag.y, turn, y, box.x, y }
         elseif tag.x < box.entry then
            local lane = lanes[index] or 1
            while not lanes[index] and (lane_ends[lane] or 0) > start do
               lane = lane + 1
            end
            lanes[index], lane_ends[lane] =
               lane, layout.nodes[input.wire.consumers[#input.wire.consumers]].x
            local depth, drop = floor + (lane - 1) * LANE, start + 6
            path = { start, tag.y, drop, tag.y, drop, depth, turn, depth, turn, y, box.x, y }
            layout.height = math.max(layout.height, depth)
         elseif tag.y ~= y then
            path = { start, tag.y, start + 6, tag.y, start + 6, y, box.x, y }
         end
         layout.paths[index] = layout.paths[index] or {}
         table.insert(layout.paths[index], path)
      end
   end
   layout.height = layout.height + MARGIN
end

---@param ui kiln.Ui
---@param graph kiln.Graph
---@return kiln.GraphLayout
local function layout_of(ui, graph)
   local state = ui:state "graph layout"
   if state.graph == graph and state.scale == ui.painter.scale then
      return state.layout
   end
   local index_of, parts = {}, { tostring(ui.painter.scale) }
   for index, wire in ipairs(graph.wires) do
      index_of[wire], parts[#parts + 1] =
         index, wire.key .. " " .. wire.label .. " " .. table.concat(wire.consumers, " ")
   end
   for _, node in ipairs(graph.nodes) do
      parts[#parts + 1] = node.name .. #node.inputs .. (node.range or "")
   end
   local structure = table.concat(parts, "\n")
   if state.structure ~= structure then
      state.layout = place_nodes(ui, graph, index_of)
      route_wires(state.layout, graph, index_of)
   end
   state.graph, state.scale, state.structure = graph, ui.painter.scale, structure
   return state.layout
end

---@param ui kiln.Ui
---@param node kiln.GraphNode
---@param x number
---@param y number
---@param box { w: number, h: number }
---@param is_selected boolean
local function draw_node(ui, node, x, y, box, is_selected)
   local outline = is_selected and theme.accent or theme.hover
   ui:box(x, y, box.w, box.h, node.is_kernel and theme.raised or theme.panel, outline)
   ui:label(
      "bold",
      node.name,
      x + 10,
      y + 4,
      box.w - 20,
      18,
      node.is_kernel and theme.text or theme.dim
   )
   ui:label("small", node.range or "", x + 10, y + 21, box.w - 70, 16, theme.dim)
   if node.seconds then
      ui:label("small", units.time(node.seconds), x + 10, y + 21, box.w - 20, 16, theme.good, 1)
   end
   ui.painter.rect(x + 1, y + HEAD, box.w - 2, 1, theme.hover)
   for row, input in ipairs(node.inputs) do
      local middle = y + port_y(row) - MARGIN
      ui.painter.rect(x - 3, middle - 3, 7, 7, theme.dim, 4)
      ui:label("small", input.label, x + 10, middle - PORT / 2, box.w - 20, PORT, theme.dim)
   end
   for row in ipairs(node.outputs) do
      local middle = y + port_y(row) - MARGIN
      ui.painter.rect(x + box.w, middle, 14, 1, theme.dim)
      ui.painter.rect(x + box.w - 4, middle - 3, 7, 7, theme.dim, 4)
   end
   if ui:is_over(x, y, box.w, box.h) and #(node.values or {}) > 0 then
      local values = {}
      for i, value in ipairs(node.values) do
         values[i] = value.label .. " = " .. value.text
      end
      ui.tip = table.concat(values, ",  ")
   end
end

---Draws a wire's segments, which are all horizontal or vertical.
---@param ui kiln.Ui
---@param paths number[][]
---@param left number
---@param top number
---@param visible number[]  The visible range of x, in the graph's units.
---@param color integer
---@return boolean is_pointed_at
local function draw_paths(ui, paths, left, top, visible, color)
   local is_pointed_at = false
   for _, path in ipairs(paths) do
      for i = 1, path[1] < visible[2] and path[#path - 1] > visible[1] and #path - 2 or 0, 2 do
         local x, y =
            left + math.min(path[i], path[i + 2]), top + math.min(path[i + 1], path[i + 3])
         local w, h = math.abs(path[i + 2] - path[i]) + 1, math.abs(path[i + 3] - path[i + 1]) + 1
         ui.painter.rect(x, y, w, h, color)
         is_pointed_at = is_pointed_at or ui:is_over(x - 3, y - 3, w + 6, h + 6)
      end
   end
   return is_pointed_at
end

---@param ui kiln.Ui
---@param graph kiln.Graph
---@param layout kiln.GraphLayout
---@param marks kiln.GraphMarks
---@param left number
---@param top number
---@param visible number[]
---@return kiln.Wire|kiln.GraphNode? pointed_at
local function draw_content(ui, graph, layout, marks, left, top, visible)
   local pointed_at, state, selected = nil, ui:state "graph", marks.selected
   for index, wire in ipairs(graph.wires) do
      local tag = layout.tags[index]
      local color = wire.key == selected and theme.accent
         or wire.key == state.hot and theme.text
         or marks.has_nan[wire.key] and theme.nan
         or theme.faint
      if draw_paths(ui, layout.paths[index] or {}, left, top, visible, color) then
         pointed_at = wire
      end
      if tag and tag.x < visible[2] and tag.x + tag.w > visible[1] then
         local x, y = left + tag.x, top + tag.y - 9
         ui.painter.rect(x, y, tag.w, 19, color, 10)
         ui.painter.rect(
            x + 1,
            y + 1,
            tag.w - 2,
            17,
            wire.key == selected and theme.accent_shade or theme.well,
            9
         )
         ui:label("small", wire.label, x + 8, y, tag.w - 16, 19, theme.text, 0.5)
         if marks.has_nan[wire.key] then
            ui:label("small", "NaN", x, y - 15, tag.w, 14, theme.nan, 0.5)
         end
         pointed_at = ui:is_over(x, y, tag.w, 19) and wire or pointed_at
      end
   end
   for i, box in ipairs(layout.nodes) do
      if box.x < visible[2] and box.x + box.w + 14 > visible[1] then
         local node, x, y = graph.nodes[i], left + box.x, top + MARGIN
         draw_node(ui, node, x, y, box, selected ~= nil and node.key == selected)
         pointed_at = node.is_kernel and ui:is_over(x, y, box.w, box.h) and node or pointed_at
      end
   end
   if graph.omitted > 0 then
      ui:label(
         "small",
         ("and %d more"):format(graph.omitted),
         left + layout.width - 20,
         top + MARGIN,
         130,
         HEAD,
         theme.dim
      )
   end
   return pointed_at
end

---@param ui kiln.Ui
---@param graph kiln.Graph
---@param marks kiln.GraphMarks
---@param area number[]  x, y, w, h
---@return kiln.Wire|kiln.GraphNode? clicked
function graph_view.draw(ui, graph, marks, area)
   local x, y, w, h = table.unpack(area)
   local layout, state = layout_of(ui, graph), ui:state "graph"
   local vertical, horizontal = ui:take_scroll(x, y, w, h)
   local across = (state.across or 0) - (vertical + horizontal) * panels.WHEEL_STEP
   local down = state.down or 0
   if ui.active == state and not ui.pressed then
      across, down = across - ui.dx, down - ui.dy
   end
   local draw_across, draw_down
   local width = layout.width + (graph.omitted > 0 and 120 or 0)
   state.across, draw_across = panels.scroll_bar(ui, "graph across", area, 1, across, w, width)
   state.down, draw_down = panels.scroll_bar(ui, "graph down", area, 2, down, h, layout.height)

   ui:push_clip(x, y, w, h)
   local left, top = x - math.floor(state.across), y - math.floor(state.down)
   local part =
      draw_content(ui, graph, layout, marks, left, top, { state.across, state.across + w })
   ui:pop_clip()
   draw_across()
   draw_down()

   local is_hot = ui:interact(state, x, y, w, h)
   part = is_hot and part or nil
   ui.is_changing = ui.is_changing or state.hot ~= (part and part.key)
   state.hot = part and part.key
   if part then
      ui.cursor, ui.tip = "hand", part.description or ui.tip
   end
   return ui.pressed == "left" and part or nil
end

return graph_view
