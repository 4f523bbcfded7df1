-- The line profile's panel: advice, the costliest lines, and the addresses of a warp at one line.
local addresses = require "kiln.features.line_profile.addresses"
local panels = require "kiln.ui.panels"
local paths = require "kiln.util.paths"
local report = require "kiln.features.line_profile.report"
local text = require "kiln.util.text"
local theme = require "kiln.ui.theme"
local widgets = require "kiln.ui.widgets"

local panel = {}

local HEADER, LINE, HEADING, GAP, LINES_SHOWN = 34, 18, 22, 14, 20

---@param ui kiln.Ui
---@param model kiln.LineProfileModel
---@param id string
---@param area number[]
---@param place { file: string, line: integer }
local function draw_link(ui, model, id, area, place)
   local x, y, w, h = table.unpack(area)
   local is_hot, _, was_clicked = ui:interact(id, x - 4, y, w + 4, h)
   if is_hot then
      ui.painter.rect(x - 4, y, w + 4, h, theme.raised, 2)
   end
   if was_clicked then
      model.chosen, ui.jump = place, { file = place.file, line = place.line, keeps_focus = true }
   end
end

---@param place { file: string, line: integer }
---@return string
local function name_place(place)
   return ("%s:%d"):format(paths.name(place.file), place.line)
end

---After the kernel come x, y and w. It returns its bottom.
---@alias kiln.ProfileColumn fun(ui: kiln.Ui, model: kiln.LineProfileModel, kernel: kiln.ShownProfile, ...): number

---@type kiln.ProfileColumn
local function draw_advice(ui, model, kernel, x, y, w)
   local profile, where = assert(kernel.profile), kernel.details.is_gpu and "" or " on a GPU"
   for i, finding in ipairs(profile.advice) do
      draw_link(ui, model, "advice " .. i, { x, y, w, LINE }, finding)
      ui:label(
         "bold",
         ("%s   likely gain%s %s"):format(name_place(finding), where, report.gain(finding)),
         x,
         y,
         w,
         LINE,
         theme.accent
      )
      y = panels.hint(
         ui,
         finding.message:gsub("^%l", string.upper):gsub("`", "") .. ".",
         x,
         y + LINE,
         w,
         theme.text
      )
      y = panels.hint(ui, (finding.remedy:gsub("`", "")), x, y - 4, w)
   end
   y = profile.advice[1] and y or panels.hint(ui, "Nothing stands out.", x, y, w)
   local never, caveat = report.never_run(profile), report.caveat(profile.sample)
   y = never and panels.hint(ui, "Never ran: " .. never:gsub("[^ ]*/", ""), x, y, w, theme.note)
      or y
   return caveat and panels.hint(ui, caveat:gsub("^%l", string.upper) .. ".", x, y, w, theme.dim)
      or y
end

---@param kernel kiln.ShownProfile
---@return kiln.ProfiledLine[] # The costliest first.
local function rank_lines(kernel)
   if not kernel.ranked then
      kernel.ranked = table.move(kernel.profile.lines, 1, #kernel.profile.lines, 1, {})
      table.sort(kernel.ranked, function(a, b)
         return a.cost > b.cost or a.cost == b.cost and a.line < b.line
      end)
   end
   return kernel.ranked
end

---@type kiln.ProfileColumn
local function draw_lines(ui, model, kernel, x, y, w)
   for i, line in ipairs(rank_lines(kernel)) do
      local figures = report.figures(line)
      if i > LINES_SHOWN or not figures.cost then
         break
      end
      draw_link(ui, model, "costly " .. i, { x, y, w, LINE }, line)
      ui.painter.rect(x, y + LINE - 3, math.max(42 * line.cost, 1), 2, theme.accent)
      ui:label("code", figures.cost, x, y, 42, LINE, theme.text, 1)
      local left = ui:label("code", name_place(line), x + 52, y, w - 52, LINE, theme.text) + 8
      local faults, details = report.describe(line, true), assert(kernel.details)
      local code = details.tally.program.build.source.lines[details.entries[line][1].site.line]
      ui:label(
         "small",
         faults ~= "" and faults or text.to_utf8(text.trim(code)),
         left,
         y,
         x + w - left,
         LINE,
         faults ~= "" and theme.warning or theme.dim
      )
      y = y + LINE
   end
   return y
end

---@param model kiln.LineProfileModel
---@param kernel kiln.ShownProfile
---@return kiln.ProfiledLine? # The chosen one, or else the costliest that has addresses.
---@return kiln.SiteTally[]
local function find_accesses(model, kernel)
   local chosen, found, list = model.chosen, nil, {}
   for _, line in ipairs(rank_lines(kernel)) do
      local entries = {}
      for _, entry in ipairs(kernel.details.entries[line]) do
         entries[#entries + 1] = addresses.can_draw(entry) and entry or nil
      end
      if chosen and chosen.file == line.file and chosen.line == line.line then
         return line, entries
      elseif entries[1] and not found then
         found, list = line, entries
      end
   end
   return found, list
end

---@type kiln.ProfileColumn
local function draw_addresses(ui, model, kernel, x, y, w)
   local _, entries = find_accesses(model, kernel)
   for _, entry in ipairs(entries) do
      if ui:shows(y, addresses.HEIGHT) then
         addresses.draw(ui, kernel.details.tally, entry, { x, y, w })
      end
      y = y + addresses.HEIGHT
   end
   return entries[1] and y
      or panels.hint(ui, "Click the number of a line that uses a buffer or local memory.", x, y, w)
end

---@param ui kiln.Ui
---@param model kiln.LineProfileModel
---@param kernel kiln.ShownProfile
---@param area number[]
local function draw_columns(ui, model, kernel, area)
   local x, y, w, h = table.unpack(area)
   local line, width = find_accesses(model, kernel), (w - 2 * GAP) // 3
   for i, column in ipairs {
      { "Advice", draw_advice },
      { "Costliest lines", draw_lines },
      {
         "One warp's lanes and their addresses" .. (line and " at " .. name_place(line) or ""),
         draw_addresses,
      },
   } do
      ui:label("small", column[1], x, y, width, HEADING - 2, theme.dim)
      panels.scroll(
         ui,
         "profile column " .. i,
         x - 4,
         y + HEADING,
         width + 4,
         h - HEADING,
         function(_, top)
            return column[2](ui, model, kernel, x, top, width - 10) - top
         end
      )
      x = x + width + GAP
   end
end

---@param ui kiln.Ui
---@param model kiln.LineProfileModel
---@param x number
---@param y number
---@return number right
local function draw_controls(ui, model, x, y)
   local names, current = {}, model:current()
   for i, kernel in ipairs(model.kernels) do
      names[i] = kernel.name
   end
   if current then
      local chosen = widgets.dropdown(ui, "profiled kernel", x, y + 5, 160, names, current.name)
      model.selected, x = chosen or model.selected, x + 168
   end
   for _, button in ipairs {
      {
         text = "Cost picture",
         is_on = model.is_pictured,
         tip = "Show the work of each work-item",
         run = model.toggle_picture,
      },
      { text = "Measure again", tip = "Each save does that too", run = model.refresh },
   } do
      local width = widgets.button_width(ui, button.text)
      if widgets.button(ui, "profile " .. button.text, x, y + 5, width, theme.row, button) then
         button.run(model)
      end
      x = x + width + 4
   end
   return x
end

---@param ui kiln.Ui
---@param model kiln.LineProfileModel
---@param x number
---@param y number
---@param w number
---@param h number
function panel.draw(ui, model, x, y, w, h)
   local pad, kernel = theme.padding, model:current()
   local left = ui:label("bold", "Profile", x + pad, y, w, HEADER, theme.dim) + 12
   left = draw_controls(ui, model, left, y) + 8
   local is_old = kernel and model.open_sketch.reloader:report()
   local is_measuring = model.job or model.is_wanted and not model.open_sketch.reloader:report()
   ui:label(
      "body",
      is_measuring and "Measuring…" or is_old and "From before the error." or "",
      left,
      y,
      x + w - left,
      HEADER,
      theme.dim
   )
   if kernel and kernel.profile then
      draw_columns(
         ui,
         model,
         kernel,
         { x + pad, y + HEADER, w - 2 * pad, math.max(h - HEADER - 4, HEADING + 1) }
      )
   elseif kernel or not is_measuring then
      local message = kernel
         and ("%s() cannot be profiled: %s."):format(kernel.name, kernel.failure)
      panels.hint(
         ui,
         message or "The sketch has launched no kernel of its own.",
         x + pad,
         y + HEADER,
         w - 2 * pad
      )
   end
end

return panel
