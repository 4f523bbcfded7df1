-- Each line's cost as heat behind its number in the editor, with its figures under the pointer.
local report = require "kiln.features.line_profile.report"
local theme = require "kiln.ui.theme"

local LEFT, MARGIN = 16, 3 -- Breakpoints have the strip on the left.
local HOT = 0.05 -- From this cost on, the heat would hide a faint line number.

---@param model kiln.LineProfileModel
---@param text kiln.EditorText
---@return table<integer, { line: kiln.ProfiledLine, kernel: kiln.ShownProfile }> # Those that are as they were built.
local function list_rows(model, text)
   local rows, current = {}, model:current()
   for _, kernel in ipairs(model.kernels) do
      for _, line in ipairs(kernel.profile and kernel.profile.lines or {}) do
         local row = text.is_shown(line.file) and text.tab:map_line(line.line)
         if
            row
            and row >= text.grid.first
            and row <= text.grid.last
            and (kernel == current or not rows[row])
         then
            local details = assert(kernel.details)
            local built = details.tally.program:locate(details.entries[line][1].site.line).content
            rows[row] = built == text.tab.document.lines[row] and { line = line, kernel = kernel }
               or nil
         end
      end
   end
   return rows
end

---@param ui kiln.Ui
---@param model kiln.LineProfileModel
---@param text kiln.EditorText
---@return fun()
return function(ui, model, text)
   local grid, rows = text.grid, list_rows(model, text)
   local x, w = grid.area[1] + LEFT, grid.left - grid.area[1] - LEFT - MARGIN
   for row, found in pairs(rows) do
      local is_hot, _, was_clicked = ui:interact("heat " .. row, x, grid.top(row), w, grid.row)
      if is_hot then
         ui.tip, ui.cursor =
            ("%s(): %s"):format(found.kernel.name, report.describe(found.line)), "hand"
      end
      if was_clicked then
         model.selected, model.chosen = found.kernel.name, found.line
      end
   end
   return function()
      for row, found in pairs(rows) do
         local y, cost = grid.top(row), found.line.cost
         if found.line.executions == 0 then
            ui.painter.rect(x + w - 2, y + 1, 2, grid.row - 2, theme.note)
         else
            ui.painter.rect(
               x,
               y,
               w,
               grid.row - 1,
               theme.accent & ~0xFF | 0x0C + math.floor(0x90 * math.sqrt(cost)),
               2
            )
         end
         if cost >= HOT then
            local label = tostring(row)
            ui.painter.text(
               grid.font,
               label,
               grid.left - 12 - #label * grid.cell,
               y + grid.inset,
               theme.text
            )
         end
      end
   end
end
