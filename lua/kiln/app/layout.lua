-- Lays out the window's panels and draws them.
local bars = require "kiln.app.bars"
local panels = require "kiln.ui.panels"
local stage = require "kiln.app.stage"
local theme = require "kiln.ui.theme"

local window_layout = {}

---Plain data, so that it can be saved over a restart.
---@class kiln.Layout
---@field is_hidden boolean  The pictures alone fill the window.
---@field open table<string, boolean>  By panel.
---@field sizes table<string, number>

local MIN_STAGE, MIN_PANEL, MAX_SHARE_SIZE = 140, 64, 820
local AXES = { left = 1, right = 1, bottom = 2, under_stage = 2 } -- Along which a panel is resized.
-- Each dock takes space from what the earlier ones have left. Where dividers overlap, the first one
-- gets the pointer.
local DOCKS = { "bottom", "right", "left", "under_stage" }

---@param features kiln.Features
---@param is_hidden boolean?
---@return kiln.Layout
function window_layout.new_layout(features, is_hidden)
   local layout = { is_hidden = is_hidden or false, open = {}, sizes = {} }
   for _, feature in ipairs(features.panels) do
      local panel = assert(feature.panel)
      layout.open[feature.name] = panel.is_open
      layout.sizes[feature.name] = not panel.share and panel.size or nil
   end
   return layout
end

---An open panel.
---@class kiln.DockedPanel
---@field name string
---@field panel kiln.Panel
---@field size_name string?  Its key in the layout's sizes, if not its name.

---@param feature kiln.Feature
---@return kiln.DockedPanel
local function under_stage(feature)
   local panel = { dock = "under_stage", share = 0.5, size = MIN_PANEL, draw = feature.panel.draw }
   return { name = feature.name, size_name = feature.name .. " under stage", panel = panel }
end

---A narrow window has no room for the stage between two panels, so the right one goes under it.
---@param session kiln.Session
---@param width number
---@return kiln.DockedPanel[] # In the order of their docks.
local function open_panels(session, width)
   local shown, list, is_narrow = {}, {}, false
   for _, feature in ipairs(session.features.panels) do
      if session:shows_panel(feature.name) then
         shown[#shown + 1] = feature
         is_narrow = is_narrow or feature.panel.dock == "left" and width < theme.narrow_width
      end
   end
   for i, feature in ipairs(is_narrow and shown or {}) do
      shown[i] = feature.panel.dock == "right" and under_stage(feature) or feature
   end
   for _, dock in ipairs(DOCKS) do
      for _, entry in ipairs(shown) do
         list[#list + 1] = entry.panel.dock == dock and entry or nil
      end
   end
   return list
end

---@param list kiln.DockedPanel[]
---@param index integer
---@return number # The space that this panel must leave for the stage and later panels.
local function reserved_after(list, index)
   local dock, total = list[index].panel.dock, MIN_STAGE
   for i = index + 1, #list do
      local panel = list[i].panel
      if AXES[panel.dock] == AXES[dock] then
         total = total + (panel.share and panel.size or panel.min_size or MIN_PANEL)
      end
   end
   return math.max(total, dock == "right" and 2 * MIN_STAGE or 0)
end

---The areas of the stage and the open panels, each as x, y, w, h.
---@param session kiln.Session
---@param width number
---@param height number
---@return table<string, number[]> areas
---@return kiln.DockedPanel[] open
function window_layout.arrange(session, width, height)
   if session.layout.is_hidden then
      return { stage = { 0, 0, width, height } }, {}
   end
   local areas, list = {}, open_panels(session, width)
   local free =
      { 0, theme.toolbar_height, width, height - theme.status_height - theme.toolbar_height }
   local function free_area()
      return { free[1], free[2], math.max(free[3], 1), math.max(free[4], 1) }
   end
   for i, feature in ipairs(list) do
      local panel, area = feature.panel, free_area()
      local axis = AXES[panel.dock]
      local room = free[axis + 2]
      local wanted = session.layout.sizes[feature.size_name or feature.name]
         or panels.clamp(room * panel.share, panel.size, MAX_SHARE_SIZE)
      local size = math.floor(
         panels.clamp(wanted, panel.min_size or MIN_PANEL, room - reserved_after(list, i))
      )
      if panel.dock == "left" then
         free[axis] = free[axis] + size
      else
         area[axis] = free[axis] + room - size
      end
      areas[feature.name], area[axis + 2], free[axis + 2] = area, size, room - size
   end
   areas.stage = free_area()
   return areas, list
end

---@param ui kiln.Ui
---@param session kiln.Session
---@return table<string, number[]> areas
---@return kiln.DockedPanel[] open
local function drag_dividers(ui, session)
   local areas, list = window_layout.arrange(session, ui.width, ui.height)
   for _, feature in ipairs(list) do
      local name, is_left = feature.name, feature.panel.dock == "left"
      local area, axis = areas[name], AXES[feature.panel.dock]
      local start, stop = area[axis], area[axis] + area[axis + 2]
      local edge = is_left and stop + 1 or start
      local position =
         panels.divider(ui, name .. " divider", axis, edge, area[3 - axis], area[5 - axis])
      if position then
         session.layout.sizes[feature.size_name or name] = is_left and position - start
            or stop - position
         areas = window_layout.arrange(session, ui.width, ui.height)
      end
   end
   return areas, list
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param areas table<string, number[]>
---@param list kiln.DockedPanel[]
---@param docks string[]
local function draw_panels(ui, session, areas, list, docks)
   for _, dock in ipairs(docks) do
      for _, feature in ipairs(list) do
         local panel = feature.panel
         if panel.dock == dock then
            local x, y, w, h = table.unpack(areas[feature.name])
            ui.painter.rect(x, y, w, h, theme.panel)
            if AXES[panel.dock] == 1 then
               ui.painter.rect(panel.dock == "left" and x + w - 1 or x, y, 1, h, theme.border)
            else
               ui.painter.rect(x, y, w, 1, theme.border)
            end
            panel.draw(ui, session:model(feature.name), x, y, w, h)
         end
      end
   end
end

---@param ui kiln.Ui
---@param session kiln.Session
---@return kiln.Pointing? # Where the pointer is in a picture on the stage.
function window_layout.draw(ui, session)
   local status, areas, list = session:status(), drag_dividers(ui, session)
   draw_panels(ui, session, areas, list, { "left" })
   local pointing = stage.draw(ui, session, status, areas.stage)
   draw_panels(ui, session, areas, list, { "right", "under_stage", "bottom" })
   for draw, model in session.features:each "draw_over_stage" do
      draw(ui, model, table.unpack(areas.stage))
   end
   if not session.layout.is_hidden then
      bars.toolbar(ui, session, ui.width)
      bars.status(ui, session, status, ui.height - theme.status_height, ui.width)
   end
   return pointing
end

return window_layout
