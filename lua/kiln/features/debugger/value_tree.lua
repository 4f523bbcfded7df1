-- Draws named values as rows that open to show their parts.
local icons = require "kiln.ui.icons"
local theme = require "kiln.ui.theme"
local values = require "kiln.features.debugger.trace.values"

local value_tree = {}

local LINE, INDENT, CELL, MAX_DEPTH = 18, 12, 9, 16

---@param text string  Of a value.
---@return integer
function value_tree.color_of(text)
   return text:find "%f[%w]nan%f[^%w]" and theme.nan
      or text == "<unset>" and theme.faint
      or theme.text
end

---@class kiln.TreeRow
---@field ui kiln.Ui
---@field events kiln.Events
---@field right number

---An array of numbers is a grid, with the index of each row's first.
---@param tree kiln.TreeRow
---@param value kiln.Value
---@param x number
---@param y number
---@return number bottom
local function draw_grid(tree, value, x, y)
   local ui, count = tree.ui, value.type.count
   local character = ui.painter.measure("code", "0")
   local left, width = x + (#tostring(count) + 1) * character, CELL * character
   local columns = 1 << math.floor(math.log(math.max((tree.right - left) / width, 1), 2))
   for first = 0, count - 1, columns do
      for index = first, ui:shows(y, LINE) and math.min(first + columns, count) - 1 or -1 do
         local text = values.format(values.part(value, index + 1), { digits = 4, is_brief = true })
         ui:label(
            "code",
            text,
            left + (index - first) * width,
            y,
            width - 2,
            LINE,
            value_tree.color_of(text),
            1
         )
         local _ = index == first
            and ui:label("code", tostring(first), x, y, left - x, LINE, theme.faint)
      end
      y = y + LINE
   end
   return y
end

---@param tree kiln.TreeRow
---@param id string
---@param name string
---@param value kiln.Value
---@param area number[]  x, y and depth
---@param starts_open boolean?
---@return number bottom
local function draw_value(tree, id, name, value, area, starts_open)
   local ui, type, x, y, depth = tree.ui, value.type, table.unpack(area)
   local has_parts = values.count_parts(type) > 0 and depth < MAX_DEPTH
   local is_open = has_parts and (ui:state "value tree")[id]
   is_open = is_open == nil and starts_open or is_open
   if ui:shows(y, LINE) then
      local is_hot, _, was_clicked = ui:interact(id, x, y, has_parts and tree.right - x or 0, LINE)
      if has_parts then
         ui:state("value tree")[id] = was_clicked ~= (is_open or false)
         icons.draw(
            ui,
            is_open and "open" or "closed",
            x + 4,
            y + LINE / 2,
            is_hot and theme.text or theme.faint
         )
      end
      local left = ui:label("code", name, x + INDENT, y, (tree.right - x) / 2, LINE, theme.note) + 8
      local text = is_open and values.type_name(type)
         or values.format(value, { events = tree.events, limit = 16 })
      ui:label(
         "code",
         text,
         left,
         y,
         tree.right - left,
         LINE,
         is_open and theme.dim or value_tree.color_of(text)
      )
   end
   y = y + LINE
   if is_open and type.element and type.element.scalar and not type.is_vector then
      return draw_grid(tree, value, x + INDENT, y)
   end
   for index = 1, is_open and values.count_parts(type) or 0 do
      local part, label = values.part(value, index)
      y = draw_value(tree, id .. label, label:gsub("^%.", ""), part, { x + INDENT, y, depth + 1 })
   end
   return y
end

---@param ui kiln.Ui
---@param id string
---@param list { name: string, value: kiln.Value }[]
---@param events kiln.Events
---@param area number[]  x, y, w
---@param starts_open boolean?
---@return number bottom
function value_tree.draw(ui, id, list, events, area, starts_open)
   local tree, y = { ui = ui, events = events, right = area[1] + area[3] }, area[2]
   for _, entry in ipairs(list) do
      y = draw_value(
         tree,
         id .. " " .. entry.name,
         entry.name,
         entry.value,
         { area[1], y, 0 },
         starts_open
      )
   end
   return y
end

return value_tree
