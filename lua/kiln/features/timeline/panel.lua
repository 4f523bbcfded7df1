-- The timeline panel: the durations of recent frames, and the commands of one frame over time.
local panels = require "kiln.ui.panels"
local theme = require "kiln.ui.theme"
local units = require "kiln.util.units"
local widgets = require "kiln.ui.widgets"

local timeline = {}

---Times are seconds from the start of the frame.
---@class kiln.TimelineSpan
---@field name string
---@field track string
---@field start number
---@field seconds number
---@field called number  When the host made the call.
---@field returned number  When the call returned.

---@class kiln.TimelineFrame
---@field title string
---@field start number
---@field seconds number
---@field busy number  The sum of its commands.
---@field spans kiln.TimelineSpan[]
---@field omitted integer  Commands that are in `totals` alone.
---@field totals table<string, { name: string, calls: integer, seconds: number }>
---@field builds string[]  The builds that finished since the previous frame.
---@field has_fake_timers boolean?
---@field is_unrecorded boolean?  It ran while the panel was closed, so only its duration is known.

local HEADER, ROW, AXIS, LEGEND, NAMES = 28, 22, 18, 20, 104
local MOST_ZOOM = 10000
local COLORS =
   { 0xF08A3CFF, 0x74B6E8FF, 0x6BC28BFF, 0xC99BE8FF, 0xE5C07BFF, 0x5FCFC6FF, 0xF28FB1FF }

---A name keeps its colour from frame to frame.
---@param ui kiln.Ui
---@param name string
---@return integer
local function color_of(ui, name)
   local state = ui:state "timeline colors"
   if not state.by_name or state.count > 1000 then
      state.by_name, state.count = {}, 0
   end
   if not state.by_name[name] then
      state.by_name[name], state.count = COLORS[state.count % #COLORS + 1], state.count + 1
   end
   return state.by_name[name]
end

---The least of 1, 2 or 5 times a power of ten that is at least `value`.
---@param value number
---@return number
local function round_step_above(value)
   local power = 10 ^ math.floor(math.log(value, 10))
   local digit = value / power
   return power * (digit <= 1 and 1 or digit <= 2 and 2 or digit <= 5 and 5 or 10)
end

---@param frame kiln.TimelineFrame
---@return string
local function describe(frame)
   local commands = frame.is_unrecorded and "" or ", commands " .. units.time(frame.busy)
   return ("%s: %s%s"):format(frame.title, units.time(frame.seconds), commands)
end

---Returns the top of the graph's scale. A few slow frames may exceed it, so that they do not
---flatten the rest.
---@param frames kiln.TimelineFrame[]
---@return number
local function scale_of(frames)
   local times = {}
   for i, frame in ipairs(frames) do
      times[i] = frame.seconds
   end
   table.sort(times)
   return round_step_above(math.max(math.min(times[#times], 3 * times[#times // 2 + 1]), 1e-6))
end

---@param ui kiln.Ui
---@param model kiln.Timeline
---@param x number
---@param y number
---@param w number
---@param h number
local function draw_graph(ui, model, x, y, w, h)
   local painter, frames, each = ui.painter, model.frames, w / model.MAX_FRAMES
   local top, room = scale_of(frames), h - AXIS
   local is_hot, is_held = ui:interact("timeline frames", x, y, w, h)
   local under = is_hot
      and frames[panels.clamp(#frames - math.floor((x + w - ui.x) / each), 1, #frames)]
   painter.rect(x, y, w, h, theme.well, theme.radius)
   painter.rect(x, y + AXIS, w, 1, theme.border)
   painter.rect(x, y + AXIS + room // 2, w, 1, theme.border)
   for i, frame in ipairs(frames) do
      local left, width = x + w - (#frames - i + 1) * each, each >= 3 and each - 1 or each
      local whole, busy =
         math.min(frame.seconds / top, 1) * room, math.min(frame.busy / top, 1) * room
      if frame == under or frame == model.pinned then
         painter.rect(left, y + AXIS, width, room, frame == under and theme.hover or theme.text)
      end
      painter.rect(left, y + h - whole, width, whole, theme.faint)
      painter.rect(left, y + h - busy, width, busy, theme.accent)
      if #frame.builds > 0 or frame.seconds > top then
         painter.rect(left, y + AXIS - 3, width, 3, #frame.builds > 0 and theme.note or theme.error)
      end
   end
   ui:label("small", units.time(top), x + 6, y, 60, AXIS, theme.dim)
   if under then
      local builds = #under.builds > 0 and "; built " .. table.concat(under.builds, "; ") or ""
      ui.tip, model.pinned = describe(under) .. builds, is_held and under or model.pinned
   end
end

---Zooms with the wheel and pans with a drag.
---@param ui kiln.Ui
---@param x number
---@param y number
---@param w number
---@param h number
---@return number from  As fractions of the frame.
---@return number length
local function pan_and_zoom(ui, x, y, w, h)
   local view = ui:state "timeline view"
   local from, length = view.from or 0, view.length or 1
   local _, is_held = ui:interact("timeline tracks", x, y, w, h)
   local zoomed = panels.clamp(length * 0.8 ^ ui:take_scroll(x, y, w, h), 1 / MOST_ZOOM, 1)
   from = from + (length - zoomed) * (ui.x - x) / w
   from = from - (is_held and not ui.pressed and ui.dx / w * zoomed or 0)
   view.from, view.length = panels.clamp(from, 0, 1 - zoomed), zoomed
   return view.from, view.length
end

---@param frame kiln.TimelineFrame
---@return table<string|integer, string|integer> # The tracks' names by row, and their rows by name.
local function rows_of(frame)
   local rows = { "host" }
   for _, span in ipairs(frame.spans) do
      if not rows[span.track] then
         rows[#rows + 1], rows[span.track] = span.track, #rows + 1
      end
   end
   return rows
end

---@param ui kiln.Ui
---@param frame kiln.TimelineFrame
---@param x number
---@param y number
---@param w number
---@param h number
local function draw_tracks(ui, frame, x, y, w, h)
   local painter, rows = ui.painter, rows_of(frame)
   local row_height = math.min(ROW + 8, (h - AXIS) / #rows)
   for row, name in ipairs(row_height >= 10 and rows or {}) do
      ui:label(
         "small",
         name,
         x,
         y + AXIS + (row - 1) * row_height,
         NAMES - 6,
         row_height,
         theme.dim
      )
   end
   x, w = x + NAMES, math.max(w - NAMES, 1)
   local from, length = pan_and_zoom(ui, x, y, w, h)
   local first, scale = from * frame.seconds, w / (length * math.max(frame.seconds, 1e-9))
   painter.rect(x, y, w, h, theme.well, theme.radius)
   ui:push_clip(x, y, w, h)
   local step = round_step_above(80 / scale)
   for tick = math.floor(first / step), math.floor((first + w / scale) / step) do
      local left = math.floor(x + (tick * step - first) * scale)
      painter.rect(left, y, 1, h, theme.border)
      painter.text("small", ("%.7g ms"):format(tick * step * 1e3), left + 4, y + 2, theme.dim)
   end

   local function block(row, start, seconds, name, color, label)
      local left = math.max(x + (start - first) * scale, x - 4)
      local right = math.min(x + (start + seconds - first) * scale, x + w + 4)
      if right < x or left > x + w then
         return
      end
      local top, width = y + AXIS + (row - 1) * row_height + 2, math.max(right - left - 1, 1)
      painter.rect(left, top, width, math.max(row_height - 4, 1), color, width > 6 and 2 or nil)
      if width > 36 and row_height >= 16 then
         ui:label(
            "small",
            label,
            left + 5,
            top,
            width - 8,
            row_height - 4,
            row == 1 and theme.text or theme.stage
         )
      end
      if ui:is_over(left - 1, top, width + 2, row_height - 4) then
         ui.tip = seconds > 0
               and ("%s: %s, from %s"):format(
                  name,
                  units.time(seconds),
                  units.time(math.max(start, 0))
               )
            or name
      end
   end
   block(1, 0, frame.seconds, frame.title, theme.raised, "")
   for _, span in ipairs(frame.spans) do
      local color, waited = color_of(ui, span.name), span.returned - span.called
      local action = (waited > 0 and "wait for " or "enqueue ") .. span.name
      block(1, span.called, waited, action, waited > 0 and theme.faint or color, action)
      block(rows[span.track], span.start, span.seconds, span.name, color, span.name)
   end
   ui:pop_clip()
end

---@param ui kiln.Ui
---@param frame kiln.TimelineFrame
---@param x number
---@param y number
---@param w number
local function draw_legend(ui, frame, x, y, w)
   local totals, right = {}, x + w
   for _, total in pairs(frame.totals) do
      totals[#totals + 1] = total
   end
   table.sort(totals, function(a, b)
      return a.seconds > b.seconds
   end)
   for _, total in ipairs(totals) do
      if right - x < 60 then
         break
      end
      local calls = total.calls > 1 and (" ×%d"):format(total.calls) or ""
      local label = ("%s%s  %s"):format(total.name, calls, units.time(total.seconds))
      ui.painter.rect(x, y + LEGEND / 2 - 4, 8, 8, color_of(ui, total.name), 2)
      x = ui:label("small", label, x + 13, y, right - x - 13, LEGEND, theme.text) + 16
   end
end

---@param ui kiln.Ui
---@param model kiln.Timeline?
---@param x number
---@param y number
---@param w number
---@param h number
function timeline.draw(ui, model, x, y, w, h)
   local pad, frame = theme.padding, model and model:shown()
   ui:label("bold", "Timeline", x + pad, y, 80, HEADER, theme.dim)
   if not model or not frame then
      local hint = "The next frame's kernels and transfers appear here."
      panels.hint(ui, hint, x + pad, y + HEADER, w - 2 * pad)
      return
   end
   local graph_width = math.floor(panels.clamp(w / 4, 120, 360))
   local left, top, height = x + graph_width + 2 * pad, y + HEADER, h - HEADER - LEGEND - 6
   local width = x + w - pad - left
   if
      model.pinned
      and widgets.button(
         ui,
         "timeline latest",
         x + w - pad - 60,
         y + 4,
         60,
         20,
         { text = "Latest" }
      )
   then
      model.pinned = nil
   end
   local title = describe(frame)
      .. (frame.omitted > 0 and ("   ·   %d more are not drawn"):format(frame.omitted) or "")
      .. (frame.has_fake_timers and "   ·   host clock: timers are fake" or "")
   ui:label("body", title, left, y, width - 70, HEADER, theme.text)
   draw_graph(ui, model, x + pad, top, graph_width, height)
   local after = x + pad
   for _, key in ipairs { { "frame", theme.faint }, { "commands", theme.accent } } do
      ui.painter.rect(after, top + height + LEGEND / 2 - 2, 8, 8, key[2], 2)
      after = ui:label("small", key[1], after + 13, top + height + 2, 80, LEGEND, theme.dim) + 12
   end
   draw_tracks(ui, frame, left, top, width, height)
   if #frame.spans == 0 then
      local hint = frame.is_unrecorded
            and "It ran before the timeline was opened. F10 steps one frame."
         or "No kernels or transfers ran. F10 steps one frame."
      ui:label("small", hint, left + NAMES, top + height + 2, width - NAMES, LEGEND, theme.dim)
   end
   draw_legend(ui, frame, left + NAMES, top + height + 2, width - NAMES)
end

return timeline
