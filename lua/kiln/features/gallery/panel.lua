-- The gallery: a card for each sample, in groups. It fills the window.
local Commands = require "kiln.app.commands"
local chooser_commands = require "kiln.features.gallery.chooser_commands"
local thumbnails = require "kiln.features.gallery.thumbnail"
local open_dialog = require "kiln.features.gallery.open_dialog"
local panels = require "kiln.ui.panels"
local paragraph = require "kiln.ui.paragraph"
local theme = require "kiln.ui.theme"
local widgets = require "kiln.ui.widgets"

local gallery = {}

---Where things go, from the top of what scrolls.
---@class kiln.GalleryLayout
---@field cards { sample: kiln.Sample, x: number, y: number, row: integer, column: integer }[]
---@field headings { group: kiln.SampleGroup, y: number }[]
---@field left number
---@field width number
---@field card_width number
---@field card_height number
---@field height number

local HEADER, HEADING, CAPTION, GAP, MARGIN = 52, 50, 52, 16, 24
local MIN_CARD, MAX_CARD, FEW_COLUMNS, MAX_COLUMNS = 205, 384, 3, 6
local WIDE_CARD, SUMMARY_ROW = 290, 15 -- A narrower card has two rows for its summary.
local SCROLL = "gallery"

---@param groups kiln.SampleGroup[]
---@param width number
---@return kiln.GalleryLayout
function gallery.arrange(groups, width)
   local room = math.max(width - 2 * MARGIN, MIN_CARD / 2) + GAP
   local columns =
      math.min(math.max(room // (WIDE_CARD + GAP), FEW_COLUMNS), room // (MIN_CARD + GAP))
   columns = math.floor(panels.clamp(columns, 1, MAX_COLUMNS))
   local w = math.min(room // columns - GAP, MAX_CARD)
   local h, used =
      w // thumbnails.ASPECT + CAPTION + (w < WIDE_CARD and SUMMARY_ROW or 0),
      columns * (w + GAP) - GAP
   local left, cards, headings, y, row = (width - used) // 2, {}, {}, 0, 0
   for i, group in ipairs(groups) do
      headings[i], y = { group = group, y = y }, y + HEADING
      for j, sample in ipairs(group.samples) do
         local column = (j - 1) % columns
         cards[#cards + 1] =
            { sample = sample, x = left + column * (w + GAP), y = y, row = row, column = column }
         if column == columns - 1 or j == #group.samples then
            y, row = y + h + GAP, row + 1
         end
      end
   end
   return {
      cards = cards,
      headings = headings,
      left = left,
      width = used,
      card_width = w,
      card_height = h,
      height = y + MARGIN - GAP,
   }
end

---@param layout kiln.GalleryLayout
---@param at integer
---@param key string
---@param visible number  The visible height.
---@return integer? # The card that the key leads to from the one `at`.
local function follow_key(layout, at, key, visible)
   local cards, page = layout.cards, math.max(1, visible // (layout.card_height + GAP))
   local rows = ({ up = -1, down = 1, page_up = -page, page_down = page })[key]
   if not rows then
      local index = ({ left = at - 1, right = at + 1, home = 1, ["end"] = #cards })[key]
      return index and panels.clamp(index, 1, #cards)
   end
   local row = panels.clamp(cards[at].row + rows, 0, cards[#cards].row)
   for i = #cards, 1, -1 do
      if cards[i].row == row and cards[i].column <= cards[at].column then
         return i
      end
   end
end

---Typed letters select the first sample whose name starts with them.
---@param layout kiln.GalleryLayout
---@param state table
---@param typed string
---@return integer?
local function follow_letters(layout, state, typed)
   for _, start in ipairs { (state.spelled or "") .. typed:lower(), typed:lower() } do
      for i, card in ipairs(layout.cards) do
         if card.sample.name:sub(1, #start) == start then
            state.spelled = start
            return i
         end
      end
   end
end

---@param ui kiln.Ui
---@param model kiln.Gallery
---@param layout kiln.GalleryLayout
---@param visible number
local function take_keys(ui, model, layout, visible)
   local state, at = ui:state(SCROLL), 1
   for i, card in ipairs(layout.cards) do
      at = card.sample == model.selected and i or at
   end
   local is_new, target = state.model ~= model, nil
   local key = not ui.is_blocked and ui.key and ui.key.is_down and not ui.key.ctrl and ui.key
   if not ui.is_blocked and ui.typed ~= "" then
      target = follow_letters(layout, state, ui.typed)
      at = target or at
   end
   if key then
      local moved = follow_key(layout, at, key.name, visible)
      target, state.spelled = moved or target, not moved and state.spelled or nil
   end
   state.spelled = not is_new and state.spelled or nil
   if target or is_new then
      local card = layout.cards[target or at]
      local least = card.y + layout.card_height + MARGIN - visible
      state.offset = panels.clamp(state.offset or 0, least, card.y - HEADING)
      state.model, state.total, model.selected = model, layout.height, card.sample
   end
   local name = key and not key.is_repeat and key.name
   if name == "enter" then
      model:show_dialog(model.selected)
   elseif name == "space" then
      model:open_read_only(model.selected)
   elseif name == "escape" and model.covered_sketch then
      model:close()
   end
end

---@param ui kiln.Ui
---@param model kiln.Gallery
---@param sample kiln.Sample
---@param x number
---@param y number
---@param w number
---@param h number
local function draw_card(ui, model, sample, x, y, w, h)
   local painter, is_selected, thumbnail_h =
      ui.painter, sample == model.selected, w // thumbnails.ASPECT
   local is_hot, _, was_clicked = ui:interact(sample, x, y, w, h)
   local edge = is_selected and theme.accent or is_hot and theme.dim or theme.border
   local thickness = is_selected and 2 or 1
   painter.rect(x - thickness, y - thickness, w + 2 * thickness, h + 2 * thickness, edge, thickness)
   painter.rect(x, y, w, h, is_hot and theme.raised or theme.panel)
   thumbnails.draw(ui, model:thumbnail(sample), x, y, w, thumbnail_h)
   local top, color = y + thumbnail_h + 7, is_selected and theme.accent or theme.text
   ui:label("bold 13", sample.name, x + 10, top, w - 20, 20, color)
   local rows = (h - thumbnail_h - CAPTION) // SUMMARY_ROW + 1
   paragraph(
      ui,
      "small",
      sample.summary,
      { x + 10, top + 21, w - 20, SUMMARY_ROW },
      rows,
      theme.dim
   )
   ui.cursor = is_hot and "hand" or ui.cursor
   if was_clicked then
      model:show_dialog(sample)
   end
end

---Draws New, Open and Recent, and takes their keys.
---@param ui kiln.Ui
---@param model kiln.Gallery
---@param right number
---@return number left
local function draw_choosers(ui, model, right)
   local chord = not ui.is_blocked and ui.key and ui.key.is_down and Commands.chord(ui.key)
   for i = #chooser_commands, 1, -1 do
      local command = chooser_commands[i]
      local w = widgets.button_width(ui, command.text)
      local style = { text = command.text, tip = Commands.format_keys { command.key } }
      right = right - w - 6
      if widgets.button(ui, command.name, right + 6, 12, w, 28, style) or chord == command.key then
         local chooser = require("kiln.features.gallery.choosers")[command.name]
         ui.overlay = chooser(model.covered_path, function(choice)
            model.choice = choice
         end)
      end
   end
   return right - 10
end

---@param ui kiln.Ui
---@param model kiln.Gallery
---@param layout kiln.GalleryLayout
local function draw_header(ui, model, layout)
   ui.painter.rect(0, 0, ui.width, HEADER, theme.panel)
   ui.painter.rect(0, HEADER - 1, ui.width, 1, theme.border)
   local left, right = layout.left, layout.left + layout.width
   left = ui:label("bold 20", "Kiln", left, 0, 80, HEADER, theme.accent) + 16
   if model.covered_sketch then
      local style = { text = "Back to " .. model.covered_sketch, tip = "Esc" }
      local w = math.min(widgets.button_width(ui, style.text), 220)
      right = right - w - 16
      if widgets.button(ui, "gallery back", right + 16, 12, w, 28, style) then
         model:close()
      end
   end
   right = draw_choosers(ui, model, right)
   left = ui:label(
      "body",
      "Choose a sample, or drop a file here",
      left,
      3,
      right - left,
      HEADER,
      theme.text
   )
   local keys = "Arrows: move    Enter: a copy to edit    Space: just look"
   for _, hint in ipairs { keys, "Enter: copy    Space: look" } do
      if ui.painter.measure("small", hint) < right - left - 16 then
         return ui:label("small", hint, left, 3, right - left, HEADER, theme.dim, 1)
      end
   end
end

---@param ui kiln.Ui
---@param notice { text: string, is_problem: boolean? }
local function draw_notice(ui, notice)
   local lines, width = panels.wrap(ui, "body", notice.text, ui.width - 80), 0
   for _, line in ipairs(lines) do
      width = math.max(width, ui.painter.measure("body", line))
   end
   local h, color = #lines * 18 + 20, notice.is_problem and theme.error or theme.text
   local x, y = (ui.width - width) // 2, ui.height - h - 20
   ui:box(x - 16, y, width + 32, h, theme.panel, notice.is_problem and theme.error or theme.accent)
   for i, line in ipairs(lines) do
      ui:label("body", line, x, y + 10 + (i - 1) * 18, width, 18, color)
   end
end

---@param ui kiln.Ui
---@param model kiln.Gallery
function gallery.draw(ui, model)
   local layout, visible = gallery.arrange(model.groups, ui.width), math.max(1, ui.height - HEADER)
   local has_dialog, was_blocked = model.dialog ~= nil, ui.is_blocked
   ui.is_blocked = was_blocked or has_dialog
   take_keys(ui, model, layout, visible)
   draw_header(ui, model, layout)
   ui.scroll_y = ui.scroll_y * 2 -- Cards are tall.
   panels.scroll(ui, SCROLL, 0, HEADER, ui.width, visible, function(_, top)
      for _, heading in ipairs(layout.headings) do
         local y, right = top + heading.y + 14, layout.left + layout.width
         local left =
            ui:label("bold 16", heading.group.title, layout.left, y, layout.width, 30, theme.text)
         ui:label("body", heading.group.summary, left + 14, y + 2, right - left - 14, 30, theme.dim)
      end
      for _, card in ipairs(layout.cards) do
         local w, h = layout.card_width, layout.card_height
         if ui:shows(top + card.y - 2, h + 4) then
            draw_card(ui, model, card.sample, card.x, top + card.y, w, h)
         end
      end
      return layout.height
   end)
   ui.is_blocked = was_blocked
   -- Not in the pass that opened it, or it would handle the same key or click again.
   if has_dialog then
      open_dialog.draw(ui, model)
   end
   if model.notice then
      draw_notice(ui, model.notice)
   end
end

return gallery
