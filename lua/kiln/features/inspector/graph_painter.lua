-- Draws the nodes and wires of a diagram, and finds what the pointer is on.
local graph_layout = require "kiln.features.inspector.graph_layout"
local theme = require "kiln.ui.theme"
local units = require "kiln.util.units"

local graph_painter = {}

local HEAD, ROW = graph_layout.HEAD, graph_layout.ROW
local REACH, PORT_REACH = 4, 9 -- How far beside a wire or a port the pointer may be.

---One pass over a diagram.
---@class kiln.GraphCanvas
---@field ui kiln.Ui
---@field model kiln.Inspector
---@field diagram kiln.Diagram
---@field graph kiln.Graph  That the diagram refers to.
---@field left number  Where the diagram's corner is in the window.
---@field top number
---@field from number  The visible range of x, in the diagram.
---@field to number
---@field hot kiln.GraphPart?
---@field drag kiln.WireDrag?

---What the pointer is on. With a pin, it stands for the pin's wire.
---@class kiln.GraphPart
---@field kind "node"|"thumbnail"|"port"|"wire"
---@field node kiln.DiagramNode
---@field pin kiln.DiagramPin?

---@param canvas kiln.GraphCanvas
---@param node kiln.DiagramNode
---@return kiln.DiagramPin? # Whose wire the thumbnail shows.
local function shown_pin(canvas, node)
   for _, pin in ipairs(node.outputs) do
      if pin.key and pin.key == canvas.model.selected then
         return pin
      end
   end
   local is_use = node.patch_node and node.patch_node.is_use -- Its main output comes first.
   return node.outputs[is_use and 1 or #node.outputs] or node.inputs[1]
end

---@param pin kiln.DiagramPin
---@param x number
---@param y number
---@return boolean
local function is_on_wire(pin, x, y)
   local path = pin.path
   if not path or x > pin.x or x < path[1] - (pin.tag_width or 0) then
      return false
   elseif pin.tag then
      return math.abs(y - pin.y) < ROW / 2
   end
   for i = 1, #path - 2, 2 do
      local x0, y0, x1, y1 = table.unpack(path, i, i + 3)
      if
         x0 - REACH <= x
         and x <= x1 + REACH
         and math.abs(2 * y - y0 - y1) <= math.abs(y1 - y0) + 2 * REACH
      then
         return true
      end
   end
   return false
end

---@param canvas kiln.GraphCanvas
---@return kiln.GraphPart?
function graph_painter.find_part(canvas)
   local x, y, wire = canvas.ui.x - canvas.left, canvas.ui.y - canvas.top, nil
   for _, node in ipairs(canvas.diagram.nodes) do
      local across, down = x - node.x, y - node.y
      if down >= 0 and down < node.h and across >= -PORT_REACH and across < node.w + PORT_REACH then
         local row = (down - HEAD - canvas.diagram.thumbnail_height - 1) // ROW + 1
         local pin = (across < node.w / 2 and node.inputs or node.outputs)[row]
         if pin then
            return { kind = "port", node = node, pin = pin }
         elseif across >= 0 and across < node.w then
            local shown = row < 1 and down >= HEAD and shown_pin(canvas, node) or nil
            return { kind = shown and "thumbnail" or "node", node = node, pin = shown }
         end
      end
      for i = 1, across < 0 and not wire and #node.inputs or 0 do
         local pin = node.inputs[i]
         wire = is_on_wire(pin, x, y) and { kind = "wire", node = node, pin = pin } or wire
      end
   end
   return wire
end

---@param canvas kiln.GraphCanvas
---@param path number[]
---@param color integer
function graph_painter.draw_path(canvas, path, color)
   local painter, left, top = canvas.ui.painter, canvas.left, canvas.top
   for i = 1, #path - 2, 2 do
      local x0, y0, x1, y1 = path[i], path[i + 1], path[i + 2], path[i + 3]
      if y0 == y1 then -- The painter drops a line that leaves the clip, but cuts a rectangle.
         painter.rect(left + math.min(x0, x1), top + y0 - 1, math.abs(x1 - x0), 2, color)
      elseif x1 > canvas.from and x1 < canvas.to then
         painter.line(left + x0, top + y0, left + x1, top + y1, color, 2)
      end
   end
end

---@param canvas kiln.GraphCanvas
---@param pin kiln.DiagramPin
---@return integer? # Nil for a wire that does not stand out.
local function highlight(canvas, pin)
   local key, hot = pin.key, canvas.hot and canvas.hot.pin
   local is_hot = hot and ((hot.source or hot) == (pin.source or pin) or key and key == hot.key)
   return key and key == canvas.model.selected and theme.accent
      or is_hot and not canvas.drag and theme.text
      or canvas.model.scanned.has_nan[key] and theme.nan
      or nil
end

---@param canvas kiln.GraphCanvas
---@param pin kiln.DiagramPin
---@param room number  For its label.
local function draw_pin(canvas, pin, room)
   local ui, x, y = canvas.ui, canvas.left + pin.x, canvas.top + pin.y
   local color = canvas.drag and canvas.drag.accepts[pin] and theme.good or highlight(canvas, pin)
   ui.painter.rect(x - 5, y - 5, 10, 10, color or theme.dim, 5)
   if not (pin.is_output or pin.path) then
      ui.painter.rect(x - 3, y - 3, 6, 6, theme.panel, 3)
   end
   local left, align = pin.is_output and x - 10 - room or x + 10, pin.is_output and 1 or 0
   ui:label("small", pin.label, left, y - ROW / 2, room, ROW, color or theme.dim, align)
end

---@param canvas kiln.GraphCanvas
---@param node kiln.DiagramNode
local function draw_thumbnail(canvas, node)
   local ui, pin, thumbnails = canvas.ui, shown_pin(canvas, node), canvas.model.thumbnails
   local x, y = canvas.left + node.x + 1, canvas.top + node.y + HEAD
   local w, h = node.w - 2, canvas.diagram.thumbnail_height
   local key = pin and pin.key
   local picture = key and thumbnails and thumbnails:request(key)
   if picture then
      local size = math.min(w / picture.width, h / picture.height)
      local width, height = math.max(picture.width * size, 4), math.max(picture.height * size, 4)
      ui.painter.picture(
         picture.surface,
         x + (w - width) / 2,
         y + (h - height) / 2,
         width,
         height,
         size < 3
      )
   end
   if canvas.model.scanned.has_nan[key] then
      ui.painter.rect(x, y, 34, 16, theme.well)
      ui:label("small", "NaN", x, y, 34, 16, theme.nan, 0.5)
   end
end

---@param canvas kiln.GraphCanvas
---@param node kiln.DiagramNode
local function draw_node(canvas, node)
   local ui, model, x, y = canvas.ui, canvas.model, canvas.left + node.x, canvas.top + node.y
   local outline = node.key and node.key == model.selected and theme.accent
      or canvas.hot and canvas.hot.kind == "node" and canvas.hot.node == node and theme.faint
      or theme.hover
   ui:box(x, y, node.w, node.h, node.is_dim and theme.panel or theme.raised, outline)
   local seconds
   for _, index in ipairs(node.commands) do
      local own = canvas.graph.nodes[index].seconds
      seconds = own and own + (seconds or 0)
   end
   local is_bypassed, room = node.patch_node and node.patch_node.is_bypassed, node.w - 16
   local note = is_bypassed and "bypassed" or seconds and units.time(seconds)
   if note then
      ui:label("small", note, x + 8, y, room, HEAD, is_bypassed and theme.warning or theme.good, 1)
      room = room - ui.painter.measure("small", note) - 4
   end
   ui:label("bold", node.title, x + 8, y, room, HEAD, node.is_dim and theme.dim or theme.text)
   ui.painter.rect(x + 1, y + HEAD, node.w - 2, canvas.diagram.thumbnail_height, theme.well)
   for row = 1, math.max(#node.inputs, #node.outputs) do
      local input, output = node.inputs[row], node.outputs[row]
      room = node.w - 28
      if output then
         local width =
            math.min(ui.painter.measure("small", output.label), input and room * 0.7 or room)
         draw_pin(canvas, output, width)
         room = room - width
      end
      if input then
         draw_pin(canvas, input, room)
      end
   end
end

---@param canvas kiln.GraphCanvas
---@param pin kiln.DiagramPin
local function draw_tag(canvas, pin)
   local ui, w = canvas.ui, assert(pin.tag_width)
   local x, y = canvas.left + pin.path[1] - w, canvas.top + pin.y - 8
   ui.painter.rect(x, y, w, 16, highlight(canvas, pin) or theme.faint, 8)
   ui.painter.rect(x + 1, y + 1, w - 2, 14, theme.well, 7)
   ui:label("small", pin.tag, x + 7, y, w - 14, 16, theme.text, 0.5)
end

---@param canvas kiln.GraphCanvas
function graph_painter.draw(canvas)
   local from, to, highlighted, tags = canvas.from - PORT_REACH, canvas.to + PORT_REACH, {}, {}
   local detached = canvas.drag and canvas.drag.detached
   for _, node in ipairs(canvas.diagram.nodes) do
      for i = 1, node.x > from and #node.inputs or 0 do
         local pin = node.inputs[i]
         if pin.path and pin.path[1] - (pin.tag_width or 0) < to then
            tags[#tags + 1] = pin.tag and pin
            if pin == detached then
               graph_painter.draw_path(canvas, pin.path, theme.raised)
            elseif highlight(canvas, pin) then
               highlighted[#highlighted + 1] = pin
            else
               graph_painter.draw_path(canvas, pin.path, theme.faint)
            end
         end
      end
   end
   for _, pin in ipairs(highlighted) do
      graph_painter.draw_path(canvas, pin.path, highlight(canvas, pin) or theme.faint)
   end
   local visible = {}
   for _, node in ipairs(canvas.diagram.nodes) do
      if node.x < to and node.x + node.w > from then
         visible[#visible + 1] = node
         draw_node(canvas, node)
      end
   end
   for _, pin in ipairs(tags) do
      draw_tag(canvas, pin)
   end
   for _, node in ipairs(visible) do -- Together, since a picture ends the painter's batch.
      draw_thumbnail(canvas, node)
   end
end

return graph_painter
