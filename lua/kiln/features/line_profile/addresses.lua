-- Draws where the lanes of one warp go in one access: to which sectors, or to which banks.
local cost = require "kiln.features.line_profile.cost"
local frontend = require "kiln.compiler.frontend"
local text = require "kiln.util.text"
local theme = require "kiln.ui.theme"

local addresses = {}

local TITLE, LANE, REACH, BOX, GAP, BANKS, WIDEST_SECTOR = 21, 5, 20, 14, 4, 32, 96
addresses.HEIGHT = TITLE + LANE + REACH + BOX + 10

---@class kiln.AddressLayout
---@field boxes { x: number, w: number, color: integer, label: string? }[]
---@field targets table<integer, { x: number, w: number }>  By lane.
---@field summary string

---Sectors in the order of their addresses, with a wider gap where some are left out.
---@param example table<integer, integer>
---@param size integer
---@param width number
---@return kiln.AddressLayout
local function lay_out_sectors(example, size, width)
   local sectors, places, gaps = {}, {}, 0
   size = math.min(size, 8 * cost.SECTOR)
   for _, offset in pairs(example) do
      for sector = offset // cost.SECTOR, (offset + size - 1) // cost.SECTOR do
         sectors[#sectors + 1], places[sector] = not places[sector] and sector or nil, 0
      end
   end
   table.sort(sectors)
   for i, sector in ipairs(sectors) do
      gaps = gaps + (i > 1 and sector > sectors[i - 1] + 1 and 1 or 0)
   end
   local gap = math.min(GAP, width / 4 / math.max(gaps, 1))
   local step, x = math.min((width - gaps * gap) / #sectors, WIDEST_SECTOR), 0
   local layout = { boxes = {}, targets = {}, summary = text.count(#sectors, "sector") }
   if gaps > 0 then
      layout.summary = ("%s, spread over %s"):format(
         layout.summary,
         text.bytes((sectors[#sectors] - sectors[1] + 1) * cost.SECTOR)
      )
   end
   for i, sector in ipairs(sectors) do
      x = x + (i > 1 and sector > sectors[i - 1] + 1 and gap or 0)
      places[sector], layout.boxes[i], x =
         x, { x = x, w = math.max(step - 1, 1), color = theme.hover }, x + step
   end
   for lane, offset in pairs(example) do
      local first = places[offset // cost.SECTOR] + offset % cost.SECTOR / cost.SECTOR * step
      layout.targets[lane] = { x = first, w = math.max(size / cost.SECTOR * step - 1, 1) }
      table.insert(layout.boxes, { x = first, w = layout.targets[lane].w, color = theme.accent })
   end
   return layout
end

---@param example table<integer, integer>
---@param width number
---@return kiln.AddressLayout
local function lay_out_banks(example, width)
   local step, loads, is_counted, used = width / BANKS, {}, {}, 0
   local layout = { boxes = {}, targets = {} }
   for lane, offset in pairs(example) do
      local word = offset // 4
      loads[word % BANKS] = (loads[word % BANKS] or 0) + (is_counted[word] and 0 or 1)
      layout.targets[lane], is_counted[word] = { x = word % BANKS * step, w = step - 1 }, true
   end
   for bank = 0, BANKS - 1 do
      local load = loads[bank] or 0
      local color = load > 1 and theme.error or load == 1 and theme.accent or theme.hover
      layout.boxes[bank + 1] = {
         x = bank * step,
         w = step - 1,
         color = color,
         label = load > 1 and tostring(load) or nil,
      }
      used = used + math.min(load, 1)
   end
   layout.summary = ("%d of %d banks"):format(used, BANKS)
   return layout
end

---@param entry kiln.SiteTally
---@return boolean
function addresses.can_draw(entry)
   return entry.seen ~= nil
      and entry.seen.example ~= nil
      and entry.space ~= "image"
      and entry.space ~= "private"
end

---@param ui kiln.Ui
---@param tally kiln.Tally
---@param entry kiln.SiteTally
---@param area number[]  x, y, w
function addresses.draw(ui, tally, entry, area)
   local x, y, w = table.unpack(area)
   local site, example = entry.site, assert(entry.seen.example)
   local layout = entry.space == "local" and lay_out_banks(example, w)
      or lay_out_sectors(example, site.size, w)
   local left = ui:label(
      "code",
      frontend.text_of(tally.program.build.source, site),
      x,
      y,
      w * 0.6,
      TITLE,
      theme.text
   ) + 8
   ui:label(
      "small",
      ("%s: %s"):format(site.kind, layout.summary),
      left,
      y,
      x + w - left,
      TITLE,
      theme.dim
   )
   local step, top, bottom = w / tally.warp, y + TITLE, y + TITLE + LANE + REACH
   local pointed = ui:is_over(x, top, w, LANE + REACH + BOX) and (ui.x - x) // step + 1
   for lane = 1, tally.warp do
      local target, middle = layout.targets[lane], x + (lane - 0.5) * step
      local color = lane == pointed and theme.text or target and theme.note or theme.hover
      ui.painter.rect(middle - step / 2, top, math.max(step - 2, 1), LANE, color, 1)
      if target then
         ui.painter.line(
            middle,
            top + LANE,
            x + target.x + target.w / 2,
            bottom,
            lane == pointed and color or color & ~0xFF | 0x70,
            1
         )
      end
      if lane == pointed then
         local object = tally.program.objects[entry.object]
         local place = target
            and ("byte %d of %s"):format(example[lane], object and object.name or "memory")
         ui.tip = ("lane %d: %s"):format(lane - 1, place or "not active")
      end
   end
   for _, box in ipairs(layout.boxes) do
      ui.painter.rect(x + box.x, bottom, box.w, BOX, box.color)
      if box.label and ui.painter.measure("small", box.label) <= box.w then
         ui:label("small", box.label, x + box.x, bottom, box.w, BOX, theme.stage, 0.5)
      end
   end
end

return addresses
