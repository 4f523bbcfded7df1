-- The graph's area in the panel: scrolling, and what the pointer and the keys do there.
local WireDrag = require "kiln.features.inspector.wire_drag"
local diagrams = require "kiln.features.inspector.diagram"
local graph_layout = require "kiln.features.inspector.graph_layout"
local graph_painter = require "kiln.features.inspector.graph_painter"
local native = require "kiln.native"
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"

local graph_view = {}

local DOUBLE_CLICK_SECONDS, DRAG_DISTANCE = 0.4, 5
local BAR, EDGE, EDGE_STEP, REVEAL_MARGIN = 6, 16, 10, 48

---@class kiln.GraphViewState
---@field diagram kiln.Diagram
---@field graph kiln.Graph  This and the next three are what `diagram` was made for.
---@field patch kiln.Patch?
---@field scale number
---@field height number
---@field width number
---@field across number?
---@field down number?
---@field press { x: number, y: number, time: number, part: kiln.GraphPart?, is_drag: boolean? }?
---@field clicked kiln.GraphPart?
---@field drag kiln.WireDrag?

---@param state kiln.GraphViewState
---@param old kiln.Diagram
---@param height number
local function reveal_new_node(state, old, height)
   local is_known = {}
   for _, node in ipairs(old.nodes) do
      is_known[node.title] = true
   end
   for _, node in ipairs(state.diagram.nodes) do
      if not is_known[node.title] then
         local right = node.x + node.w + REVEAL_MARGIN
         state.across = panels.clamp(state.across, right - state.width, node.x - REVEAL_MARGIN)
         state.down = panels.clamp(state.down, node.y + node.h + BAR - height, node.y)
      end
   end
end

---Lays the graph out again only if its structure has changed.
---@param ui kiln.Ui
---@param state kiln.GraphViewState
---@param model kiln.Inspector
---@param height number
local function update_diagram(ui, state, model, height)
   if state.drag and state.patch == model.patch then
      return
   end
   local graph, scale = assert(model.graph), ui.painter.scale
   local is_alike = state.graph == graph or state.graph and diagrams.is_alike(state.graph, graph)
   if
      not (
         is_alike
         and state.patch == model.patch
         and state.scale == scale
         and state.height == height
      )
   then
      local old = state.patch and state.patch ~= model.patch and state.diagram
      state.diagram, state.drag = diagrams.new(graph, model.patch), nil
      graph_layout.arrange(state.diagram, ui.painter.measure, height - BAR)
      if old then
         reveal_new_node(state, old, height)
      end
   end
   state.graph, state.patch, state.scale, state.height = graph, model.patch, scale, height
end

---@param part kiln.GraphPart?
---@return string?
local function key_of(part)
   return part and (part.pin or part.node).key
end

---@param ui kiln.Ui
---@param state kiln.GraphViewState
---@param model kiln.Inspector
---@param area number[]
---@return fun() draw_bars
local function scroll(ui, state, model, area)
   local x, y, w, h = table.unpack(area)
   local vertical, horizontal = ui:take_scroll(x, y, w, h)
   local across, down =
      (state.across or 0) - (vertical + horizontal) * panels.WHEEL_STEP, state.down or 0
   if state.drag then
      across = across + (ui.x > x + w - EDGE and EDGE_STEP or ui.x < x + EDGE and -EDGE_STEP or 0)
   elseif w ~= state.width and state.clicked and key_of(state.clicked) == model.selected then
      -- The wire's contents have opened beside the graph, perhaps over the place of the click.
      local pin = state.clicked.pin or state.clicked.node
      across = math.max(across, pin.x + REVEAL_MARGIN - w)
   end
   local before = state.across
   local draw_across, draw_down
   local width = state.diagram.width + (model.graph.omitted > 0 and 120 or 0)
   state.across, draw_across = panels.scroll_bar(ui, "graph across", area, 1, across, w, width)
   state.down, draw_down =
      panels.scroll_bar(ui, "graph down", area, 2, down, h, state.diagram.height)
   state.width, ui.is_changing = w, ui.is_changing or state.drag ~= nil and state.across ~= before
   return function()
      draw_across()
      draw_down()
   end
end

---@param graph kiln.Graph
---@param part kiln.GraphPart
---@return string?
local function tip_for(graph, part)
   local pin, command = part.pin, graph.nodes[part.node.commands[1]]
   local words = {}
   if pin then
      words[1] = pin.port and pin.port.is_wired and pin.port.memory or nil
      words[#words + 1] = pin.description or pin.port and pin.port.type
      words[#words + 1] = pin.tag and "not written earlier in this frame"
      words[#words + 1] = part.kind == "port"
            and pin.port
            and (pin.path and "drag to rewire" or "drag to connect")
         or nil
   elseif command then
      words[1] = command.range
      for _, value in ipairs(command.values) do
         words[#words + 1] = value.label .. " = " .. value.text
      end
   end
   return words[1] and table.concat(words, ",  ")
end

---A press, and the click, double click or drag that it becomes.
---@param ui kiln.Ui
---@param state kiln.GraphViewState
---@param model kiln.Inspector
---@param part kiln.GraphPart?
local function follow_pointer(ui, state, model, part)
   local press, now = state.press, native.system.now()
   local is_near = press and math.abs(ui.x - press.x) + math.abs(ui.y - press.y) < DRAG_DISTANCE
   if ui.pressed == "left" then
      -- The first click may have scrolled the graph, so its part counts.
      local first = press and is_near and now - press.time < DOUBLE_CLICK_SECONDS and press.part
      state.press = not first and { x = ui.x, y = ui.y, time = now, part = part } or nil
      if first then
         local node = first.kind == "wire" and first.pin.source and first.pin.source.node
            or first.node
         ui.jump = diagrams.locate(state.graph, node)
      end
   elseif press and not press.is_drag and not is_near then
      local pin = press.part and press.part.kind == "port" and press.part.pin
      press.is_drag, press.time = true, -math.huge
      state.drag = pin and pin.port and WireDrag.new(model.edits, state.diagram, pin) or nil
   end
   if state.press and state.press.is_drag and not state.drag and (ui.dx ~= 0 or ui.dy ~= 0) then
      state.across, state.down, ui.is_changing = state.across - ui.dx, state.down - ui.dy, true
   end
   if ui.released == "left" and state.drag then
      state.drag:drop(part)
      state.drag = nil
   elseif ui.released == "left" and press and not press.is_drag then
      local key = key_of(press.part)
      state.clicked = press.part
      model:change("selected", key ~= model.selected and key or nil)
   end
end

---@param ui kiln.Ui
---@param model kiln.Inspector
---@return kiln.Port? # The input of the patch before which a new kernel goes; nil for the picture.
function graph_view.insertion_port(ui, model)
   local state = ui:state "graph"
   local clicked = state.clicked and state.clicked.pin
   local found
   for _, node in ipairs(model.selected and state.diagram and state.diagram.nodes or {}) do
      for _, pin in ipairs(node.inputs) do
         local is_selected = pin.key == model.selected
            or pin.source and pin.source.node.key == model.selected
         found = is_selected
               and (not found or clicked and (pin == clicked or pin.source == clicked))
               and pin.port
            or found
      end
   end
   return found
end

---@param ui kiln.Ui
---@param state kiln.GraphViewState
---@param model kiln.Inspector
local function take_key(ui, state, model)
   local key, edits, node = ui.key, assert(model.edits), model:selected_node()
   if ui.typed == "a" then -- Not the key, or its letter would be typed into the list.
      ui.overlay, ui.is_changing = edits:library_overlay(graph_view.insertion_port(ui, model)), true
   end
   if not key or not key.is_down or key.is_repeat or key.alt then
      return
   end
   local name = (key.ctrl and "ctrl+" or "") .. (key.shift and "shift+" or "") .. key.name
   if name == "escape" and state.drag then
      state.drag, state.press = nil, nil
   elseif name == "ctrl+z" then
      edits:undo()
   elseif name == "ctrl+y" or name == "ctrl+shift+z" then
      edits:redo()
   elseif name == "b" and node then
      edits:bypass(node)
   elseif (name == "delete" or name == "backspace") and node then
      edits:remove(node)
   else
      return
   end
   ui.key = nil
end

---@param ui kiln.Ui
---@param model kiln.Inspector
---@param area number[]  x, y, w, h
function graph_view.draw(ui, model, area)
   local x, y, w, h = table.unpack(area)
   local state = ui:state "graph" --[[@as kiln.GraphViewState]]
   update_diagram(ui, state, model, h)
   local draw_bars = scroll(ui, state, model, area)
   local canvas = { ui = ui, model = model, diagram = state.diagram, graph = state.graph }
   canvas.left, canvas.top = x - math.floor(state.across), y - math.floor(state.down)
   canvas.from, canvas.to = state.across, state.across + w

   local is_hot, is_held = ui:interact(state, x, y, w, h)
   canvas.hot = is_hot and ui:is_over(x, y, w, h) and graph_painter.find_part(canvas) or nil
   if is_held then
      follow_pointer(ui, state, model, canvas.hot)
   else
      state.drag = nil
   end
   ui.focus = not (is_held and ui.pressed) and ui.focus or nil
   if model.edits and not (ui.focus or ui.is_blocked) then -- A bare kernel reads no keys.
      take_key(ui, state, model)
   end

   canvas.drag = state.drag
   if model.thumbnails then
      model.thumbnails:begin_pass()
   end
   ui:push_clip(x, y, w, h)
   graph_painter.draw(canvas)
   if model.graph.omitted > 0 then
      local note = ("and %d more"):format(model.graph.omitted)
      ui:label("small", note, canvas.left + state.diagram.width, y, 120, 40, theme.dim)
   end
   if state.drag then
      state.drag:draw(canvas, area)
   end
   ui:pop_clip()
   draw_bars()
   if canvas.hot then
      ui.cursor, ui.tip = "hand", tip_for(canvas.graph, canvas.hot) or ui.tip
   end
end

return graph_view
