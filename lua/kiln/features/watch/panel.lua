-- The sidebar's section for one work-item: its watched values under their source lines.
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"
local widgets = require "kiln.ui.widgets"

local watch = {}

local LINE, FEW_ITERATIONS, BUTTON = 17, 6, 52

---@param ui kiln.Ui
---@param text string
---@param x number
---@param y number
---@param w number
---@return number bottom
local function draw_value(ui, text, x, y, w)
   for _, line in ipairs(panels.wrap(ui, "code", text, w)) do
      ui:label("code", line:gsub("^ ", ""), x, y, w, LINE, theme.text)
      y = y + LINE
   end
   return y
end

---@param ui kiln.Ui
---@param id string
---@param site kiln.WatchedSite
---@param x number
---@param y number
---@param w number
---@return number bottom
local function draw_iterations(ui, id, site, x, y, w)
   local state, gutter = ui:state(id), ui.painter.measure("code", "000 ")
   local has_more = #site.values > FEW_ITERATIONS + 1
   for iteration = 1, has_more and not state.is_open and FEW_ITERATIONS or #site.values do
      ui:label("code", tostring(iteration), x, y, gutter - 8, LINE, theme.faint, 1)
      y = draw_value(ui, site.values[iteration].text, x + gutter, y, w - gutter)
   end
   if has_more or site.count > #site.values then
      local text = state.is_open and "Fewer iterations"
         or site.count > #site.values and ("First %d of %d iterations"):format(
            #site.values,
            site.count
         )
         or ("All %d iterations"):format(site.count)
      local was_clicked = widgets.button(ui, id, x, y, w, LINE + 3, { text = text, is_flat = true })
      state.is_open, y = was_clicked ~= (state.is_open or false), y + LINE + 3
   end
   return y
end

---@param ui kiln.Ui
---@param model kiln.Watch
---@param launch kiln.WatchedLaunch
---@param x number
---@param y number
---@param w number
---@return number bottom
local function draw_launch(ui, model, launch, x, y, w)
   local number = launch.number and " #" .. launch.number or ""
   local title = ("%s()%s  item %s"):format(launch.kernel, number, table.concat(launch.item, ", "))
   ui:label("bold", title, x, y, w, theme.row, theme.text)
   y = y + theme.row
   if #launch.sites == 0 then
      return panels.hint(ui, "It reached no WATCH.", x, y, w)
   end
   local above
   for _, site in ipairs(launch.sites) do
      local id = ("watch %d %d"):format(launch.ordinal, site.number)
      if not above or above.line ~= site.line or above.file ~= site.file then
         local place = ("%s:%d"):format(site.file:match "[^/]*$", site.line)
         y = y + (above and 6 or 0)
         local left = ui:label("small", place, x, y, w, LINE, theme.faint) + 6
         ui:label("small", site.source:match "^%s*(.*)", left, y, x + w - left, LINE, theme.dim)
         y, above = y + LINE, site
      end
      ui:label("code", site.expression, x, y, w - BUTTON - 4, LINE + 3, theme.accent)
      local style = { text = "Show", is_flat = true, is_on = model:is_pictured(launch, site) }
      style.tip = "This value for every work-item, as a picture"
      if
         site.can_show
         and widgets.button(ui, id .. " show", x + w - BUTTON, y, BUTTON, LINE + 3, style)
      then
         model:picture(launch, site)
      end
      y = y + LINE + 3
      if site.count == 1 and site.values[1] then
         y = draw_value(ui, site.values[1].text, x, y, w)
      else
         y = draw_iterations(ui, id, site, x, y, w)
      end
   end
   return y + 6
end

---@param ui kiln.Ui
---@param model kiln.Watch
---@param x number
---@param y number
---@param w number
---@return number bottom
function watch.draw(ui, model, x, y, w)
   if not model.pick then
      return panels.hint(ui, "Click a pixel to see the WATCH values of its work-item.", x, y, w)
   end
   local place = table.concat(model.pick, ", ")
   ui:label(
      "body",
      (model.pick.width and "Pixel " or "Item ") .. place,
      x,
      y,
      w,
      theme.row,
      theme.dim
   )
   local style = { text = "Clear", is_flat = true }
   if widgets.button(ui, "watch clear", x + w - BUTTON, y, BUTTON, theme.row - 2, style) then
      model:choose(nil)
   end
   y = y + theme.row
   for _, launch in ipairs(model.launches) do
      y = draw_launch(ui, model, launch, x, y, w)
   end
   local note = model.note
      or #model.launches == 0 and "No launch with a WATCH includes this work-item."
   return note and panels.hint(ui, note, x, y, w) or y
end

return watch
