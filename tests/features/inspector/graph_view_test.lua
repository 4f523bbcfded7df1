-- The graph's layout, and what the pointer does in it, without a device.
local UiHarness = require "support.ui_harness"
local diagrams = require "kiln.features.inspector.diagram"
local fake_painter = require "support.fake_painter"
local graph_layout = require "kiln.features.inspector.graph_layout"
local luaunit = require "luaunit"
local panel = require "kiln.features.inspector.panel"
local random = require "support.random"
local ui_models = require "support.ui_models"

local equal = luaunit.assertEquals
local suite = {}

-- Like the real model, it has details only while a wire is selected.
local function open(steps, width)
   local model = ui_models.inspector(0, "Histogram")
   local detail = model.detail
   model.graph, model.selected, model.detail = ui_models.graph(steps), nil, nil
   function model:change(field, value)
      self[field] = value
      self.detail = self.selected and detail
   end
   return UiHarness.new(function(ui)
      panel.draw(ui, model, 0, 0, width, 220)
   end, width),
      model
end

local function chain(count)
   return random.list(count, function(i)
      return { "k" .. i, { "w" .. i - 1, "w0" }, { "w" .. i } }
   end)
end

function suite.test_runs_left_to_right_and_its_wires_can_be_clicked()
   local harness, model = open({ { "one", { "a" }, { "b" } }, { "two", { "b" }, { "c" } } }, 1400)
   local right = 0
   for _, name in ipairs { "a", "one", "b", "two", "c" } do
      luaunit.assertTrue(harness:find(name).x > right, name)
      right = harness:find(name).x + harness:find(name).w
   end
   local two, b = harness:find "two", harness:find "b"
   harness:move(two.x, two.y)
   equal(harness.ui.tip, "9,  n = 9")
   harness:click(two.x - 30, b.y + 7) -- On the line itself.
   equal(model.selected, "b1")
   harness:click_on "a"
   equal(model.selected, "a0")
   harness:click(two.x, two.y + 50) -- On the thumbnail.
   equal(model.selected, "c2")
   harness:click(two.x, 200)
   equal(model.selected, nil)
end

function suite.test_is_laid_out_again_only_for_another_structure()
   local harness, model = open(chain(2), 800)
   local diagram = harness.ui:state("graph").diagram
   model.graph = ui_models.graph(chain(2))
   model.graph.nodes[1].seconds = 0.5
   harness:send()
   luaunit.assertIs(harness.ui:state("graph").diagram, diagram)
   luaunit.assertNotNil(harness:find "500 ms")
   model.graph = ui_models.graph(chain(2))
   model.graph.wires[2].label = "velocity"
   harness:send()
   luaunit.assertNotNil(harness:find "velocity")
end

function suite.test_a_selected_wire_stays_in_sight()
   local harness, model = open(chain(8), 1200)
   local label = harness:find "w5"
   luaunit.assertTrue(label.x > 600)
   harness:click(label.x, label.y + 7)
   harness:send()
   equal(model.selected, "w55")
   luaunit.assertTrue(harness:find("w5").x + 40 < 540)
end

function suite.test_a_drag_scrolls_and_selects_nothing()
   local harness, model = open(chain(8), 800)
   local before = harness:find "k3"
   harness:drag(before.x, before.y, before.x - 100, before.y)
   equal({ harness:find("k3").x, model.selected }, { before.x - 100 })
end

function suite.test_a_long_graph_draws_only_what_is_in_sight()
   local harness = open(chain(256), 600)
   harness:wheel(300, 100, -1e4)
   luaunit.assertTrue(harness:find "k256" and not harness:find "k1" and #harness:texts() < 40)
   luaunit.assertTrue(#harness.painter.rects < 100)
end

local function is_inside(node, x, y)
   return x > node.x and x < node.x + node.w and y >= node.y and y <= node.y + node.h
end

-- Returns the points that lie on the wire, a few units apart.
local function trace(path)
   local points = {}
   for i = 1, #path - 2, 2 do
      local x0, y0, x1, y1 = table.unpack(path, i, i + 3)
      luaunit.assertTrue(x1 > x0, "a wire turns back")
      for t = 0, 1, 1 / math.ceil((x1 - x0) / 20) do
         points[#points + 1] = { x0 + (x1 - x0) * t, y0 + (y1 - y0) * t }
      end
   end
   return points
end

function suite.test_wires_join_their_ports_and_never_cross_a_node_or_leave_the_panel()
   random.seed(3)
   local function names()
      return { table.unpack({ "a", "b", "c", "d" }, math.random(4), math.random(4)) }
   end
   for _ = 1, 60 do
      local height = random.pick { 188, 300, 600 }
      local diagram = diagrams.new(ui_models.graph(random.list(8, function(i)
         return { "k" .. i, names(), names() }
      end)))
      graph_layout.arrange(diagram, fake_painter.new().measure, height)
      luaunit.assertTrue(diagram.height <= height)
      local reached = {} -- By output, the points that its wire has come to.
      for _, node in ipairs(diagram.nodes) do
         for _, pin in ipairs(node.inputs) do
            local path, source = pin.path, pin.source
            equal({ path[#path - 1], path[#path] }, { pin.x, pin.y })
            if source then
               reached[source] = reached[source] or { [source.x + source.y * 1e6] = true }
               luaunit.assertTrue(reached[source][path[1] + path[2] * 1e6])
               for i = 1, #path, 2 do
                  reached[source][path[i] + path[i + 1] * 1e6] = true
               end
            end
            for _, point in ipairs(trace(path)) do
               luaunit.assertTrue(point[2] > 0 and point[2] < diagram.height)
               for _, other in ipairs(diagram.nodes) do
                  luaunit.assertFalse(is_inside(other, table.unpack(point)))
               end
            end
         end
         for _, other in ipairs(diagram.nodes) do
            luaunit.assertTrue(other == node or not is_inside(other, node.x + 1, node.y))
         end
      end
   end
end

return suite
