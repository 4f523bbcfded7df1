-- The sidebar, which holds every feature's section. The section under the pointer stays where it
-- is: until the pointer leaves, one above it that shrinks or goes leaves a gap, and one that grows or
-- appears scrolls the top away.
local panels = require "kiln.ui.panels"

local sidebar = {}

local SCROLL = "sidebar"

---@param ui kiln.Ui
---@param session kiln.Session
---@param feature kiln.Feature
---@param x number
---@param y number
---@param w number
---@return number height
local function draw_section(ui, session, feature, x, y, w)
   local section, model = assert(feature.section), session:model(feature.name)
   if section.is_shown and not section.is_shown(model) then
      return 0
   end
   return panels.section(ui, section.title, x, y, w, function(...)
      return section.draw(ui, model, ...)
   end) - y
end

---@param ui kiln.Ui
---@param controls kiln.Controls
---@param x number
---@param y number
---@param w number
---@param h number
function sidebar.draw(ui, controls, x, y, w, h)
   local session, heights, state =
      controls.session, controls.section_heights or {}, ui:state(SCROLL)
   -- A drag or a menu that began here may take the pointer elsewhere.
   state.pointer = ui:is_over(x, y, w, h) and ui.y or (ui.active or ui.is_blocked) and state.pointer
   if not state.pointer or ui.scroll_y ~= 0 then -- A view that the user has scrolled stays.
      state.offset = (state.offset or 0) - (not state.pointer and state.growth or 0)
      state.growth = 0
   end
   local growth = 0
   panels.scroll(ui, SCROLL, x + 1, y, w - 1, h, function(left, top, width)
      local bottom, old_total = top, 0
      for _, height in pairs(heights) do
         old_total = old_total + height
      end
      local pointer = state.pointer and state.pointer < top + old_total and state.pointer
      for _, feature in ipairs(session.features.sections) do
         local old = heights[feature] or 0
         local is_above = pointer and bottom + old <= pointer
         if is_above then -- Until the next pass has scrolled.
            ui:push_clip(left, bottom, width, old)
         end
         local height = draw_section(ui, session, feature, left, bottom, width)
         if is_above or pointer and bottom + height <= pointer then
            height = math.max(height, old)
         end
         if is_above then
            ui:pop_clip()
            growth = growth + height - old
         end
         heights[feature], bottom = height, bottom + (is_above and old or height)
      end
      -- The view must not move back by itself either, when the content gets shorter.
      return math.max(bottom, state.pointer and y + h or top) - top + growth
   end)
   state.offset, state.growth = state.offset + growth, (state.growth or 0) + growth
   ui.is_changing = ui.is_changing or growth > 0
end

return sidebar
