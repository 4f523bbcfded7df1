-- The debugger's panel: its buttons, the call stack, variables, neighbours and local memory.
local cli_values = require "kiln.cli.values"
local panels = require "kiln.ui.panels"
local paths = require "kiln.util.paths"
local stack = require "kiln.features.debugger.stack"
local starts = require "kiln.features.debugger.starts"
local text_field = require "kiln.ui.text_field"
local theme = require "kiln.ui.theme"
local value_tree = require "kiln.features.debugger.value_tree"
local values = require "kiln.features.debugger.trace.values"
local widgets = require "kiln.ui.widgets"

local panel = {}

local HEADER, LINE, HEADING, GAP, NARROW = 34, 18, 22, 14, 760
local HINT = "Click a pixel, a point, or a cell in the inspector's table, to step through the work-item "
   .. "that wrote it. Or set a breakpoint left of a line number, and press F5."
local BUTTONS = {
   { "reverse", "«" },
   { "back", "Back" },
   { "next", "Over" },
   { "in", "Into" },
   { "out", "Out" },
   { "continue", "»" },
   { "nan", "NaN" },
}

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param x number
---@param y number
---@return number right
local function draw_buttons(ui, model, x, y)
   local commands = model.session.features.commands
   for _, button in ipairs(BUTTONS) do
      local name, width = "debug_" .. button[1], widgets.button_width(ui, button[2])
      if
         widgets.button(
            ui,
            name,
            x,
            y + 5,
            width,
            theme.row,
            { text = button[2], tip = commands:tip(name) }
         )
      then
         commands:run(name)
      end
      x = x + width + 3
   end
   return x
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param view kiln.DebugView
---@param x number
---@param y number
---@return number right
local function draw_item(ui, model, view, x, y)
   local number = view.command.key:match "#(%d+)$"
   local title = ("%s()%s"):format(view.program.kernel, number ~= "1" and " #" .. number or "")
   x = ui:label("bold", title, x, y, 200, HEADER, theme.text) + 10
   x = ui:label("body", "work-item", x, y, 80, HEADER, theme.dim) + 6
   local item = table.concat(view.record.item, ", ")
   local width = ui.painter.measure("code", item) + 30
   local entered = text_field.draw(ui, "debug item", x, y + 6, width, 22, item, {})
   local chosen, wanted = cli_values.item(entered or item)
   if entered and chosen then
      model:begin(starts.at_anchor(view, chosen))
   elseif entered then
      model.problem = "Give " .. wanted
   end
   return x + width
end

---@param model kiln.DebugModel
---@return string?
---@return integer color
local function choose_message(model)
   local view = model.view
   if model.problem or model.is_starting then
      return model.problem or "Recording…", model.problem and theme.warning or theme.dim
   elseif not view then
      return nil, 0
   end
   local stop, mismatch = view.stop, view.record.mismatch
   local color = stop.reason == "fault" and theme.error or stop.reason == "nan" and theme.nan
   if mismatch and not color then
      return mismatch:gsub("^%l", string.upper), theme.warning
   end
   return stop.text or stop.reason == "end" and "It has finished." or nil, color or theme.dim
end

---@param ui kiln.Ui
---@param id string
---@param area number[]  x, y, w
---@param is_on boolean
---@return boolean was_clicked
local function draw_choice(ui, id, area, is_on)
   local x, y, w = table.unpack(area)
   local is_hot, _, was_clicked = ui:interact(id, x - 4, y, w + 4, LINE)
   if is_hot or is_on then
      ui.painter.rect(x - 4, y, w + 4, LINE, is_hot and theme.hover or theme.raised, 2)
   end
   return was_clicked
end

---After the view come x, y and w. It returns its bottom.
---@alias kiln.DebugColumn fun(ui: kiln.Ui, model: kiln.DebugModel, view: kiln.DebugView, ...: number): number

---@type kiln.DebugColumn
local function draw_stack(ui, _, view, x, y, w)
   for level, frame in ipairs(view.frames) do
      local place = view.program:locate(frame.site.line)
      if draw_choice(ui, "frame " .. level, { x, y, w }, level == view.level) then
         view.level, ui.jump = level, { file = place.path, line = place.line, keeps_focus = true }
      end
      local left = ui:label("code", frame.enter.owner, x, y, w, LINE, theme.text) + 8
      ui:label(
         "small",
         ("%s:%d"):format(paths.name(place.path), place.line),
         left,
         y,
         x + w - left - 4,
         LINE,
         theme.dim,
         1
      )
      y = y + LINE
   end
   return y
end

---@type kiln.DebugColumn
local function draw_variables(ui, model, view, x, y, w)
   local state = ui:state "debug variables"
   if state.view ~= view or state.level ~= view.level then
      state.view, state.level, state.list = view, view.level, {}
      for _, object in ipairs(stack.variables(view.program, view.frames[view.level])) do
         local value = object.is_private and view.events:variable(object, view.position)
         if value then -- The latest first, since the parameters rarely change.
            table.insert(state.list, 1, { name = object.name, value = value })
         end
      end
   end
   local answer = model.answer and model.answer.stop == view.stop and model.answer
   y = value_tree.draw(ui, "answer", { answer or nil }, view.events, { x, y, w })
   return value_tree.draw(ui, "variable", state.list, view.events, { x, y, w })
end

---@type kiln.DebugColumn
local function draw_neighbours(ui, model, view, x, y, w)
   local own, width = table.concat(view.record.item, ", "), 0
   for _, other in ipairs(view.neighbours or {}) do
      width = math.max(width, ui.painter.measure("code", table.concat(other.item, ", ")) + 12)
   end
   for _, other in ipairs(view.neighbours or {}) do
      local item = table.concat(other.item, ", ")
      if draw_choice(ui, "neighbour " .. item, { x, y, w }, item == own) then
         model:begin(starts.at_anchor(view, other.item))
      end
      local text = other.value
         and values.format(other.value, { digits = 5, is_brief = true, limit = 8 })
      ui:label("code", item, x, y, width, LINE, theme.dim)
      ui:label(
         "code",
         text or "did not get there",
         x + width,
         y,
         w - width,
         LINE,
         text and value_tree.color_of(text) or theme.faint
      )
      y = y + LINE
   end
   return view.neighbours and y or panels.hint(ui, "This statement has no value.", x, y, w)
end

---@type kiln.DebugColumn
local function draw_local_memory(ui, _, view, x, y, w)
   if not view.local_memory then
      return panels.hint(ui, "The work-item has passed no barrier yet.", x, y, w)
   end
   return value_tree.draw(ui, "local", view.local_memory, view.events, { x, y, w }, true)
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param right number
---@param y number
local function draw_barrier_buttons(ui, model, right, y)
   for i, text in ipairs { "›", "‹" } do
      local style = {
         text = text,
         is_flat = true,
         tip = i == 1 and "To the next barrier" or "To the barrier before",
      }
      if widgets.button(ui, "barrier " .. text, right - 22 * i, y, 22, HEADING - 2, style) then
         model:move("pass_barrier", i == 2)
      end
   end
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param view kiln.DebugView
---@param area number[]  Of the heading's free part.
local function draw_question(ui, model, view, area)
   local x, y, w = table.unpack(area)
   local entered = text_field.draw(
      ui,
      "debug expression",
      x,
      y,
      w,
      HEADING - 2,
      "",
      { placeholder = "evaluate OpenCL C" }
   )
   local level = view.level
   if entered and entered:find "%S" then
      model:request(function(debugger)
         model.answer =
            { name = entered, value = debugger:evaluate(entered, level), stop = debugger.stop }
      end)
   end
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param view kiln.DebugView
---@param area number[]
local function draw_columns(ui, model, view, area)
   local x, y, w, h = table.unpack(area)
   local barrier = view.local_memory and (" at barrier %d"):format(view.local_memory.barrier) or ""
   local list = {
      { "Call stack", 2, draw_stack },
      { "Variables before this line", 4, draw_variables },
      {
         "Neighbours" .. (view.neighbours and ": " .. view.neighbours.label or ""),
         3,
         draw_neighbours,
      },
      view.program.has_local_memory and { "Local memory" .. barrier, 4, draw_local_memory } or nil,
   }
   local unit = (w - GAP * (#list - 1)) / (list[4] and 13 or 9)
   for i, column in ipairs(list) do
      local width = math.floor(unit * column[2])
      local left =
         ui:label("small", column[1], x, y, width - (i == 4 and 46 or 0), HEADING - 2, theme.dim)
      if i == 2 then
         draw_question(ui, model, view, { left + 10, y, x + width - left - 10 })
      elseif i == 4 then
         draw_barrier_buttons(ui, model, x + width, y)
      end
      panels.scroll(
         ui,
         "debug column " .. i,
         x - 4,
         y + HEADING,
         width + 4,
         h - HEADING,
         function(_, top)
            return column[3](ui, model, view, x, top, width - 10) - top
         end
      )
      x = x + width + GAP
   end
end

---@param ui kiln.Ui
---@param model kiln.DebugModel
---@param x number
---@param y number
---@param w number
---@param h number
function panel.draw(ui, model, x, y, w, h)
   local pad, view = theme.padding, model.view
   local right = x + w - pad - 22
   if
      widgets.button(
         ui,
         "debug close",
         right,
         y + 5,
         24,
         theme.row,
         { icon = "cross", is_flat = true, tip = "Stop debugging" }
      )
   then
      model.session.layout.open.debugger = false
   end
   if model.pictured then
      local width = widgets.button_width(ui, "Hide picture")
      right = right - width - 4
      if
         widgets.button(
            ui,
            "debug picture",
            right,
            y + 5,
            width,
            theme.row,
            { text = "Hide picture" }
         )
      then
         model:picture(nil)
      end
   end
   local left = w < NARROW and x + pad
      or ui:label("bold", "Debugger", x + pad, y, w, HEADER, theme.dim) + 12
   left = draw_buttons(ui, model, left, y) + 10
   left = view and draw_item(ui, model, view, left, y) + 12 or left
   local message, color = choose_message(model)
   local top = y + HEADER
   if message and ui.painter.measure("body", message) < right - left - 8 then
      ui:label("body", message, left, y, right - left - 8, HEADER, color)
   elseif message then
      top = panels.hint(ui, message, x + pad, top - 2, w - 2 * pad, color)
   end
   if view then
      draw_columns(
         ui,
         model,
         view,
         { x + pad, top, w - 2 * pad, math.max(y + h - top - 4, HEADING + 1) }
      )
   elseif not model.is_starting then
      panels.hint(ui, HINT, x + pad, top, w - 2 * pad)
   end
end

return panel
