-- Models for the UI that need no device.
local Controls = require "kiln.features.controls.model"
local Params = require "kiln.sketch.params"
local Recorder = require "kiln.features.movie.model"
local Session = require "kiln.app.session"
local feature_list = require "kiln.features.list"

local ui_models = {}

-- Loads the script again, as it were. Each declaration lists the arguments of kiln.param.
function ui_models.declare(model, declarations)
   model.params:begin_load()
   for _, declaration in ipairs(declarations) do
      model.params:declare(table.unpack(declaration))
   end
   model.params:end_load(true)
end

function ui_models.controls(declarations)
   local messages = {}
   local model = Controls.new(Params.new {}, {
      open_sketch = { sketch = { path = "main.lua" } },
      show_message = function(_, message)
         table.insert(messages, message)
      end,
   })
   ui_models.declare(model, declarations)
   model:apply()
   return model, messages
end

-- Each step is { kernel, names that it reads, names that it writes }.
function ui_models.graph(steps)
   local graph, latest = { nodes = {}, wires = {}, omitted = 0 }, {}
   local function add_wire(name, producer)
      local key = name .. (producer or 0)
      latest[name] =
         { key = key, label = name, description = "float[9]", producer = producer, consumers = {} }
      table.insert(graph.wires, latest[name])
      return latest[name]
   end
   for i, step in ipairs(steps) do
      local node = {
         name = step[1],
         is_kernel = true,
         range = "9",
         seconds = i / 1000,
         inputs = {},
         outputs = {},
      }
      node.values = { { label = "n", text = "9" } }
      graph.nodes[i] = node
      for row, name in ipairs(step[2]) do
         node.inputs[row] = { label = "in " .. name, wire = latest[name] or add_wire(name) }
         table.insert(latest[name].consumers, i)
      end
      for row, name in ipairs(step[3]) do
         node.outputs[row] = add_wire(name, i)
      end
   end
   return graph
end

function ui_models.picture(name, width, height)
   return { name = name, surface = {}, width = width, height = height }
end

-- A wire of `count` elements is selected. Its rows are made up when they are asked for.
function ui_models.inspector(count, tab)
   local model =
      { tab = tab, choice = "x", selected = "b1", first_row = 0, row_count = 0, saves = 0 }
   model.scanned = { has_nan = {} }
   model.graph = ui_models.graph {
      { "one", { "a" }, { "b" } },
      { "two", { "b" }, { "c" } },
      { "three", { "a", "b" }, {} },
   }
   model.detail = {
      title = "b",
      subtitle = "float2",
      count = count,
      columns = { "x", "y" },
      choices = { "x", "y" },
   }
   model.detail.figures = { { "min", "-1" }, { "NaN", "2" } }
   model.detail.histogram = { counts = { 1000000, 0, 1, 7 }, min = -1, max = 1 }
   model.detail.picture = ui_models.picture("", 3, 3)
   function model:change(field, value)
      if self[field] ~= value then
         self[field], self.detail.rows = value, {}
         assert(math.type(self.first_row) == "integer" and self.first_row >= 0)
         for index = self.first_row, math.min(count, self.first_row + self.row_count) - 1 do
            table.insert(self.detail.rows, { index = index, cells = { "x" .. index, "nan" } })
         end
      end
   end
   function model.debug_cell() end
   function model:save()
      self.saves = self.saves + 1
   end
   return model
end

-- With the real features and no sketch or window.
function ui_models.session(modules)
   return Session.new({ display = {}, command_line = {} }, modules or feature_list)
end

-- A session with three panels open, and stand-ins for its sketch and models. What the UI asks of
-- the pictures and presets goes to `calls`, with the commands that it runs.
function ui_models.scene(declarations, modules)
   local calls = {}
   local function recorder(name)
      return function(_, argument)
         table.insert(calls, { name, argument })
      end
   end
   local pictures = {
      marks = {},
      list = { ui_models.picture("left", 64, 48), ui_models.picture("right", 64, 48) },
   }
   function pictures:chosen()
      return self.selected or self.list[1]
   end
   function pictures:choose(picture)
      self.selected = picture
   end
   function pictures:click(pointing)
      self.clicked = pointing
   end
   function pictures:readout(pointing)
      local x, y = math.floor(pointing.x), math.floor(pointing.y)
      return { x = x, y = y, labels = { "value" }, values = { "0.125" } }
   end
   function pictures:restyle(changes)
      table.insert(calls, { "restyle " .. self:chosen().name, changes })
   end
   function pictures:color_mapping()
      local mapping =
         { description = "float2[64 x 48]", channels = { "rgb", "r", "g" }, channel = "r" }
      mapping.colormaps, mapping.colormap, mapping.colors =
         { "gray", "magma" }, "gray", { 0xFF, 0xFFFFFFFF }
      mapping.range, mapping.is_automatic, mapping.is_changed = { -2.5, 7.5 }, true, true
      return mapping
   end
   local session = ui_models.session(modules)
   session.layout.open = { controls = true, inspector = true, log = true }
   local sketch = { path = "sketch.lua", time = 1, index = 61, handled_inputs = {} }
   session.open_sketch = { sketch = sketch, pictures = pictures, reloader = {} }
   function session.open_sketch.reloader.report()
      return session.report
   end
   session.figures = { state = "running", device = { name = "cpu", platform = { name = "p" } } }
   session.figures.interop = {
      describe = function()
         return "copy"
      end,
   }
   session.figures.frame_rate, session.figures.kernel_seconds = 60, 0.002
   function session:status()
      return self.figures
   end

   local models, commands = session.features.models, session.features.commands
   models.controls, models.inspector =
      ui_models.controls(declarations or {}), ui_models.inspector(1000, "Table")
   models.presets = { names = {}, session = session }
   for _, name in ipairs { "save", "apply", "remove" } do
      models.presets[name] = recorder(name)
   end
   models.controls.session, models.watch, models.movie = session, {}, Recorder.new(session)
   models.log = { session = session }
   models.verdict = {
      list = function()
         return {}
      end,
   }
   commands.run = recorder "run"
   return session, calls
end

return ui_models
