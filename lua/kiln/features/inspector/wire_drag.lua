-- A wire that the user is dragging from a port of a patch.
local graph_layout = require "kiln.features.inspector.graph_layout"
local graph_painter = require "kiln.features.inspector.graph_painter"
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"

---@class kiln.WireDrag
---@field edits kiln.PatchEdits
---@field anchor kiln.DiagramPin  The end that stays.
---@field detached kiln.DiagramPin?  The input that the wire was pulled off.
---@field accepts table<kiln.DiagramPin, true>
---@field refusals table<kiln.DiagramPin, string>
local WireDrag = {}
WireDrag.__index = WireDrag

---@param a kiln.DiagramPin
---@param b kiln.DiagramPin
---@return kiln.DiagramPin output
---@return kiln.DiagramPin input
local function in_order(a, b)
   return a.is_output and a or b, a.is_output and b or a
end

---@param edits kiln.PatchEdits
---@param diagram kiln.Diagram
---@param pin kiln.DiagramPin
---@return kiln.WireDrag
function WireDrag.new(edits, diagram, pin)
   local anchor = pin.source or pin
   local self = { edits = edits, anchor = anchor, accepts = {}, refusals = {} }
   self.detached = pin.path and pin
   for _, node in ipairs(diagram.nodes) do
      for _, other in ipairs(anchor.is_output and node.inputs or node.outputs) do
         local output, input = in_order(anchor, other)
         self.refusals[other] = not other.port
               and other.label .. " is changed in place, so it has no other source"
            or other ~= pin and edits:refusal(output.port, input.port)
            or nil
         self.accepts[other] = not self.refusals[other] or nil
      end
   end
   return setmetatable(self, WireDrag)
end

---@param part kiln.GraphPart?  Under the pointer.
---@return kiln.DiagramPin? # That port, or else the one of that node that suits the wire best.
function WireDrag:target(part)
   if not part or part.kind == "wire" then
      return nil
   elseif part.kind == "port" and part.pin.is_output ~= self.anchor.is_output then
      return part.pin
   elseif part.node == self.anchor.node then
      return nil
   end
   local best, best_score = nil, -1
   for _, pin in ipairs(self.anchor.is_output and part.node.inputs or part.node.outputs) do
      local score = pin == self.detached and 3 or self.accepts[pin] and (pin.path and 1 or 2) or 0
      if score > best_score then
         best, best_score = pin, score
      end
   end
   return best
end

---@param canvas kiln.GraphCanvas
---@param area number[]
function WireDrag:draw(canvas, area)
   local ui, target = canvas.ui, self:target(canvas.hot)
   local refusal = self.refusals[target]
   local loose = target or { x = ui.x - canvas.left, y = ui.y - canvas.top }
   local output, input = in_order(self.anchor, loose)
   local color = refusal and theme.error or target and theme.good or theme.text
   graph_painter.draw_path(
      canvas,
      graph_layout.curve_to({ output.x, output.y }, input.x, input.y),
      color
   )
   local note = refusal or self.detached and not target and "Release to disconnect"
   if note then
      local lines, w = panels.wrap(ui, "small", note, math.min(area[3] - 24, 360)), 0
      for _, line in ipairs(lines) do
         w = math.max(w, ui.painter.measure("small", line) + 16)
      end
      local h = #lines * 16 + 6
      local x = panels.clamp(canvas.left + loose.x - w / 2, area[1] + 4, area[1] + area[3] - w - 4)
      local y = panels.clamp(canvas.top + loose.y - h - 14, area[2], area[2] + area[4] - h)
      ui:box(x, y, w, h, theme.well, color)
      for i, line in ipairs(lines) do
         ui:label("small", line, x + 8, y + 3 + (i - 1) * 16, w, 16, color)
      end
   end
end

---@param part kiln.GraphPart?
function WireDrag:drop(part)
   local target, detached = self:target(part), self.detached
   if target and self.accepts[target] and target ~= detached then
      local output, input = in_order(self.anchor, target)
      self.edits:connect(
         output.port,
         input.port,
         detached and detached ~= input and detached.port or nil
      )
   elseif detached and not target then
      self.edits:disconnect(detached.port)
   end
end

return WireDrag
