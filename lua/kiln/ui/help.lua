-- The overlay that lists every key, in groups: in as many columns as it needs and the window has
-- room for, and scrolling if that is not enough.
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"

local help = {}

local LINE, GAP, HEADING, HEADER, FOOTER, PAD = 16, 2, 32, 36, 32, 20
local COLUMN, MIN_COLUMN, KEYS_SHARE = 480, 350, 0.36
local SCROLLS =
   { up = -0.15, down = 0.15, page_up = -0.9, page_down = 0.9, home = -1e3, ["end"] = 1e3 }

---@class kiln.HelpGroup
---@field title string
---@field [integer] [string, string]  The keys or gesture, and what it does.

---@class kiln.HelpBlock
---@field title string
---@field rows { keys: string[], title: string[], y: number }[]
---@field height number
---@field column integer?
---@field y number?

---Keeps each group whole. The tallest are placed first, each in the shortest column so far.
---@param ui kiln.Ui
---@param groups kiln.HelpGroup[]
---@param columns integer
---@param width number  Of one column.
---@return kiln.HelpBlock[] blocks
---@return number height
local function lay_out(ui, groups, columns, width)
   local blocks, by_height, heights, bottoms = {}, {}, {}, {}
   for i, group in ipairs(groups) do
      local rows, y = {}, HEADING
      for j, entry in ipairs(group) do
         local keys = panels.wrap(ui, "body", entry[1], width * KEYS_SHARE - 6)
         local title = panels.wrap(ui, "body", entry[2], width * (1 - KEYS_SHARE) - 12)
         rows[j], y =
            { keys = keys, title = title, y = y }, y + math.max(#keys, #title) * LINE + GAP
      end
      blocks[i] = { title = group.title, rows = rows, height = y + 6 }
      by_height[i] = blocks[i]
   end
   table.sort(by_height, function(a, b)
      return a.height > b.height or a.height == b.height and a.title < b.title
   end)
   for column = 1, columns do
      heights[column], bottoms[column] = 0, 0
   end
   for _, block in ipairs(by_height) do
      local shortest = columns
      for column = columns - 1, 1, -1 do
         shortest = heights[column] < heights[shortest] and column or shortest
      end
      block.column, heights[shortest] = shortest, heights[shortest] + block.height
   end
   for _, block in ipairs(blocks) do
      block.y, bottoms[block.column] = bottoms[block.column], bottoms[block.column] + block.height
   end
   return blocks, math.max(table.unpack(heights))
end

---@param ui kiln.Ui
---@param lines string[]
---@param x number
---@param y number
---@param color integer
local function draw_lines(ui, lines, x, y, color)
   for i, line in ipairs(lines) do
      ui.painter.text(
         "body",
         i > 1 and line:gsub("^ ", "") or line,
         x,
         y + (i - 1) * LINE + 2,
         color
      )
   end
end

---@param ui kiln.Ui
---@param block kiln.HelpBlock
---@param x number
---@param y number
---@param width number
local function draw_block(ui, block, x, y, width)
   ui:label("bold", block.title, x, y + 6, width, 20, theme.text)
   ui.painter.rect(x, y + HEADING - 5, width - 16, 1, theme.border)
   for _, row in ipairs(block.rows) do
      draw_lines(ui, row.keys, x, y + row.y, theme.accent)
      draw_lines(ui, row.title, x + math.floor(width * KEYS_SHARE), y + row.y, theme.text)
   end
end

---@param groups kiln.HelpGroup[]
---@param note string?  Goes under them.
---@return fun(ui: kiln.Ui)
function help.overlay(groups, note)
   local size, blocks, total, columns, width
   local function fit(ui)
      local room = ui.width - 24 - 2 * PAD
      for count = 1, math.max(1, math.floor(room / MIN_COLUMN)) do
         columns, width = count, math.min(COLUMN, room / count)
         blocks, total = lay_out(ui, groups, columns, width)
         if total + HEADER + FOOTER <= ui.height - 24 then
            return
         end
      end
   end
   return function(ui)
      if size ~= ui.width .. "x" .. ui.height then
         size = ui.width .. "x" .. ui.height
         fit(ui)
      end
      local w, h = columns * width + 2 * PAD, math.min(total + HEADER + FOOTER, ui.height - 24)
      local x, y, list_h = (ui.width - w) // 2, (ui.height - h) // 2, h - HEADER - FOOTER
      ui.painter.rect(0, 0, ui.width, ui.height, theme.shade)
      ui:box(x, y, w, h, theme.panel, theme.hover)
      local left = ui:label(
         "bold 14",
         "Keys and mouse",
         x + PAD,
         y + 8,
         w - 2 * PAD,
         28,
         theme.text
      ) + 8
      local hint = total > list_h and "Arrows scroll, Esc closes" or "Esc closes"
      ui:label("small", hint, left, y + 8, x + w - PAD - left, 28, theme.dim, 1)
      ui:label("small", note or "", x + PAD, y + h - FOOTER, w - 2 * PAD, FOOTER, theme.dim)
      local pages = ui.key and ui.key.is_down and not ui.key.ctrl and SCROLLS[ui.key.name]
      if pages then
         local scroll = ui:state "help"
         scroll.offset, ui.key = (scroll.offset or 0) + pages * list_h, nil
      end
      panels.scroll(ui, "help", x + PAD, y + HEADER, w - PAD - 6, list_h, function(start, top)
         for _, block in ipairs(blocks) do
            draw_block(
               ui,
               block,
               math.floor(start + (block.column - 1) * width),
               top + block.y,
               width
            )
         end
         return total
      end)
   end
end

return help
