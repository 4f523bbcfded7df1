-- The inspector: the frame's graph, and beside it what the selected wire holds.
local data_views = require "kiln.features.inspector.data_views"
local findings_view = require "kiln.features.check.panel"
local graph_view = require "kiln.features.inspector.graph_view"
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"
local viewport = require "kiln.ui.viewport"
local widgets = require "kiln.ui.widgets"

local inspector = {}

---The data about the selected wire. Fields are nil until they have been read from the device.
---@class kiln.WireDetail
---@field title string
---@field subtitle string
---@field problem string?  Why there is nothing to see.
---@field count integer  Of elements.
---@field columns string[]  The table's headings.
---@field choices string[]  What the picture, histogram and figures can be of.
---@field figures [string, string][]?  Least, greatest, mean, NaN and infinities.
---@field histogram { counts: integer[], min: number, max: number }?
---@field picture kiln.Picture?
---@field rows { index: integer, place: string?, cells: string[] }[]?

local TABS = { "Picture", "Histogram", "Table" }
local ADVICE = "Click a wire to see its memory. Double-click a kernel to open its source."
local PATCH_ADVICE = "Drag between ports to wire them. " .. ADVICE
local ADD_TIP = "Insert a kernel from the library at the selection, or else before the picture  (A)"
local MAIN_VIEW_TIP = "Show the selected wire in place of the sketch's picture"
local CHECK_TIP =
   "Replay this launch and look for out-of-bounds accesses, races and uninitialised reads  (F6)"
local ROW, HEADER, FIGURES_WIDTH = theme.row, 34, 150

---@param ui kiln.Ui
---@param model kiln.Inspector
---@param detail kiln.WireDetail
---@param x number
---@param y number
---@param h number
local function draw_figures(ui, model, detail, x, y, h)
   panels.scroll(ui, "wire figures", x, y, FIGURES_WIDTH + 10, h, function(left, top)
      local row = top
      if #detail.choices > 1 then
         local choice = widgets.dropdown(
            ui,
            "wire column",
            left,
            row,
            FIGURES_WIDTH,
            detail.choices,
            model.choice
         )
         if choice then
            model:change("choice", choice)
         end
         row = row + ROW + 4
      end
      for _, figure in ipairs(detail.figures or {}) do
         local is_alarming = (figure[1] == "NaN" or figure[1] == "inf") and figure[2] ~= "0"
         local right = ui:label("small", figure[1], left, row, 40, 19, theme.dim) + 6
         ui:label(
            "code",
            figure[2],
            right,
            row,
            left + FIGURES_WIDTH - right,
            19,
            is_alarming and theme.error or theme.text,
            1
         )
         row = row + 19
      end
      if
         widgets.button(
            ui,
            "wire save",
            left,
            row + 6,
            FIGURES_WIDTH,
            ROW,
            { text = "Save as .npy" }
         )
      then
         model:save()
      end
      return row + 6 + ROW - top
   end)
end

---@param ui kiln.Ui
---@param model kiln.Inspector
---@param detail kiln.WireDetail
---@param area number[]
local function draw_detail(ui, model, detail, area)
   local pad = theme.padding
   local x, y, w, h = area[1] + pad, area[2], area[3] - 2 * pad, area[4] - 8
   local tabs_width, button_width = math.min(228, w * 0.6), widgets.button_width(ui, "Main view")
   local title_end = x + w - tabs_width - button_width - 16
   local right = ui:label("bold", detail.title, x, y, title_end - x, HEADER, theme.accent) + 8
   ui:label("small", detail.subtitle, right, y + 1, title_end - right, HEADER, theme.dim)
   local style = { text = "Main view", tip = MAIN_VIEW_TIP, is_on = model.fills_stage }
   if widgets.button(ui, "wire main view", title_end + 8, y + 5, button_width, ROW, style) then
      model:change("fills_stage", not model.fills_stage)
   end
   if detail.problem then
      panels.hint(ui, detail.problem, x, y + HEADER, w)
      return
   end
   local tab =
      widgets.segments(ui, "wire tab", x + w - tabs_width, y + 5, tabs_width, TABS, model.tab)
   if tab then
      model:change("tab", tab)
   end
   draw_figures(ui, model, detail, x, y + HEADER, h - HEADER)

   local view = { x + FIGURES_WIDTH + pad, y + HEADER, w - FIGURES_WIDTH - pad, h - HEADER }
   ui.painter.rect(view[1], view[2], view[3], view[4], theme.well, theme.radius)
   if model.tab == "Table" then
      data_views.table(ui, model, detail, view)
   elseif model.tab == "Histogram" and detail.histogram then
      data_views.histogram(ui, detail.histogram, view)
   elseif model.tab == "Picture" and detail.picture then
      viewport.draw(ui, detail.picture, view, {})
   end
end

---The buttons over the graph, from the right.
---@param ui kiln.Ui
---@param model kiln.Inspector
---@param left number
---@param right number
---@param y number
---@return number # Where they start.
local function draw_actions(ui, model, left, right, y)
   local function button(id, style)
      local width = math.min(widgets.button_width(ui, style.text), right - left)
      right = right - width - 4
      return width > ROW and widgets.button(ui, id, right + 4, y, width, ROW, style)
   end
   local edits, launch = model.edits, model.launch
   local node = edits and model:selected_node()
   if edits and button("graph add", { text = "Add kernel…", tip = ADD_TIP }) then
      ui.overlay = edits:library_overlay(graph_view.insertion_port(ui, model))
   end
   if edits and node and node.is_use then
      if button("graph delete", { text = "Delete", tip = "Remove its @use line  (Delete)" }) then
         edits:remove(node)
      end
      local tip = "Pass its input on unchanged  (B)"
      if button("graph bypass", { text = "Bypass", tip = tip, is_on = node.is_bypassed }) then
         edits:bypass(node)
      end
   end
   if
      launch
      and button("check launch", { text = ("Check %s()"):format(launch.name), tip = CHECK_TIP })
   then
      model:check_launch()
   end
   return right
end

---@param ui kiln.Ui
---@param model kiln.Inspector
---@param x number
---@param y number
---@param w number
---@param h number
function inspector.draw(ui, model, x, y, w, h)
   local state, pad, graph = ui:state "inspector", theme.padding, model.graph
   local split = w
   local check = model.shows_check and model.check
   if model.detail or check then
      split = math.floor(panels.clamp((state.share or 0.45) * w, 140, w - 380))
      local dragged = panels.divider(ui, "inspector split", 1, x + split, y, h)
      state.share = dragged and (dragged - x) / w or state.share
      ui.painter.rect(x + split, y, 1, h, theme.border)
      local area = { x + split, y, w - split, h }
      if not check then
         draw_detail(ui, model, model.detail, area)
      elseif findings_view.draw(ui, check, area) then
         model:dismiss_check()
      end
   end

   local right = ui:label("bold", "Inspector", x + pad, y, split - pad, HEADER, theme.dim) + 10
   if not graph or #graph.nodes == 0 and not model.patch then
      local hint = graph and "The last frame launched no kernel."
         or "The next frame's kernels will appear here."
      panels.hint(ui, hint, x + pad, y + HEADER, split - 2 * pad)
      return
   end
   local edge = draw_actions(ui, model, right, x + split - pad, y + 4)
   if split == w then
      local advice = model.patch and PATCH_ADVICE or ADVICE
      ui:label("small", advice, right, y + 1, edge - right, HEADER, theme.faint)
   end
   graph_view.draw(ui, model, { x, y + HEADER - 6, split, h - HEADER + 6 })
end

return inspector
