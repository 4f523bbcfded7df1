-- The toolbar and the status line.
local icons = require "kiln.ui.icons"
local links = require "kiln.ui.links"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"
local theme = require "kiln.ui.theme"
local units = require "kiln.util.units"
local widgets = require "kiln.ui.widgets"

local bars = {}

---@class kiln.Status
---@field state kiln.SketchState
---@field detail string?
---@field warning kiln.StatusWarning?
---@field device kiln.Device
---@field interop kiln.Interop
---@field frame_rate number?
---@field kernel_seconds number?

---@class kiln.StatusWarning
---@field text string
---@field place kiln.FindingPlace?  A click goes there,
---@field command string?  or runs this.

local BUTTON, MARGIN = 26, 5
local MIN_NAME, NAME_EXTRA = 150, 46 -- The button with the sketch's name, and its icons.

---@param ui kiln.Ui
---@param session kiln.Session
---@param command string
---@param area number[]  x, y, w, h
---@param style kiln.ButtonStyle
local function command_button(ui, session, command, area, style)
   local commands, x, y, w, h = session.features.commands, table.unpack(area)
   style.is_flat, style.tip = true, ui:is_over(x, y, w, h) and commands:tip(command) or nil
   if widgets.button(ui, command, x, y, w, h, style) then
      commands:run(command)
   end
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param x number
---@return number right
local function draw_playback_buttons(ui, session, x)
   local playback = session.playback
   local pause = { "pause", icon = playback.is_paused and "play" or "pause" }
   pause.is_on = playback.is_paused
   for _, button in ipairs { { "reset", icon = "reset" }, pause, { "step", icon = "step" } } do
      command_button(ui, session, button[1], { x, MARGIN, BUTTON, BUTTON }, button)
      x = x + BUTTON + 2
   end
   local speeds, by_name = {}, {}
   for i, speed in ipairs(playback.SPEEDS) do
      speeds[i] = ("%g×"):format(speed)
      by_name[speeds[i]] = speed
   end
   local chosen =
      widgets.dropdown(ui, "speed", x + 6, MARGIN + 1, 66, speeds, ("%g×"):format(playback.speed))
   playback.speed = by_name[chosen] or playback.speed
   return x + 72
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param left number
---@param right number
---@return number left
local function draw_tools(ui, session, left, right)
   local commands, tools, buttons, room = session.features.commands, {}, {}, right - left - 8
   local trim = ui.width < theme.narrow_width and 8 or 0
   for _, command in ipairs(commands.buttons) do
      local spec = assert(command.button)
      local button = { command.name, icon = spec.icon, text = spec.text }
      button.is_on = commands:is_on(command)
      button.width = spec.text and not spec.is_square and widgets.button_width(ui, spec.text) - trim
         or nil
      table.insert(button.width and buttons or tools, button)
      room = room - (button.width or BUTTON) - 2
   end
   -- A narrow window omits buttons, icons first. Each has a key, and Help always stays.
   while room < 0 and #tools + #buttons > 1 do
      local dropped = #tools > 1 and table.remove(tools) or table.remove(buttons, 1)
      room = room + (dropped.width or BUTTON) + 2
   end
   for _, group in ipairs { tools, buttons } do
      for _, button in ipairs(group) do
         local w = button.width or BUTTON
         right = right - w - 2
         command_button(ui, session, button[1], { right, MARGIN, w, BUTTON }, button)
      end
      right = right - 8
   end
   return right + 8
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param w number
function bars.toolbar(ui, session, w)
   local h = theme.toolbar_height
   ui.painter.rect(0, 0, w, h, theme.panel)
   ui.painter.rect(0, h - 1, w, 1, theme.border)
   local sketch, left = session.open_sketch.sketch, draw_playback_buttons(ui, session, 8) + 6
   local name = paths.name(sketch.path)
   local name_width = ui.painter.measure("bold", name) + NAME_EXTRA
   local right = draw_tools(ui, session, left + math.min(name_width, MIN_NAME), w - 6)
   name_width = math.min(name_width, right - left)
   command_button(ui, session, "sketches", { left, MARGIN, name_width, BUTTON }, { text = "" })
   icons.draw(ui, "folder", left + 13, h / 2, theme.dim)
   ui:label("bold", name, left + 26, 0, name_width - NAME_EXTRA, h, theme.text)
   icons.draw(ui, "open", left + name_width - 10, h / 2, theme.dim)
   left = left + name_width + 10
   if sketch.index > 0 and right - left > 60 then
      local clock = ("%.2f s  frame %d"):format(sketch.time, sketch.index - 1)
      ui:label("code", clock, left, 0, right - left, h, theme.dim)
   end
end

local STATES = {
   starting = { "Starting", theme.warning },
   building = { "Building", theme.warning },
   running = { "Running", theme.good },
   paused = { "Paused", theme.note },
   idle = { "Up to date", theme.good },
   failed = { "Stopped", theme.error },
}

-- What drivers add to a device's name: PoCL's back end and processor family, trademark signs,
-- versions in brackets, the clock rate and the number of cores.
local NAME_EXTRAS = {
   "^pthread%-[%l%d_-]+%-",
   "^cpu%-[%l%d_-]+%-",
   " ?%b()",
   " @.*",
   " %d+%-Cores?",
   " Processor",
   " CPU",
   " with .*",
}

---@type table<string, string>
local short_names = {}

---@param name string  As the driver gives it.
---@return string
function bars.short_device_name(name)
   if not short_names[name] then
      local short = name
      for _, pattern in ipairs(NAME_EXTRAS) do
         short = short:gsub(pattern, "")
      end
      short_names[name] = short:find "%S" and text.trim(short) or name
   end
   return short_names[name]
end

---Draws it against `right`, if it fits.
---@param ui kiln.Ui
---@param status kiln.Status
---@param left number
---@param y number
---@param right number
local function draw_device(ui, status, left, y, right)
   local device, h = status.device, theme.status_height
   local name = bars.short_device_name(device.name)
   local w = ui.painter.measure("small", name)
   if right - w < left then
      return
   end
   ui:label("small", name, right - w, y + 1, w, h, theme.dim)
   if ui:is_over(right - w, y, w, h) then
      ui.tip = ("%s\nPlatform: %s\nOpenGL interop: %s"):format(
         device.name,
         device.platform.name,
         status.interop:describe()
      )
   end
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param warning kiln.StatusWarning
---@param x number
---@param y number
---@param room number
---@return number right
local function draw_warning(ui, session, warning, x, y, room)
   local h, w = theme.status_height, math.min(ui.painter.measure("small", warning.text) + 26, room)
   links.row(ui, warning.place, x, y + 2, w, h - 3)
   if warning.command then
      command_button(ui, session, warning.command, { x, y + 2, w, h - 3 }, { text = "" })
   end
   ui.painter.rect(x + 6, y + 9, 7, 7, theme.warning, 4)
   ui:label("small", warning.text, x + 19, y + 1, w - 22, h, theme.warning)
   return x + w
end

---@param ui kiln.Ui
---@param session kiln.Session
---@param status kiln.Status
---@param y number
---@param w number
function bars.status(ui, session, status, y, w)
   local h, state, warning = theme.status_height, STATES[status.state], status.warning
   ui.painter.rect(0, y, w, h, theme.panel)
   ui.painter.rect(0, y, w, 1, theme.border)
   local color = warning and state[2] == theme.good and theme.warning or state[2]
   ui.painter.rect(12, y + 9, 7, 7, color, 4)
   local left = ui:label("small", state[1], 25, y + 1, 100, h, theme.text) + 10

   -- The numbers have fixed widths, so that the text beside them does not move.
   local right = w - 10
   local rate = status.frame_rate
      and (status.frame_rate < 9.5 and "%.1f fps" or "%.0f fps"):format(status.frame_rate)
   local kernels = status.kernel_seconds and "kernels " .. units.time(status.kernel_seconds)
   for _, slot in ipairs { { rate, 52 }, { kernels, 104 } } do
      if slot[1] then
         right = right - slot[2]
         ui:label("small", slot[1], right, y + 1, slot[2], h, theme.dim, 1)
      end
   end
   right = right - 14
   if status.detail then
      local room = (right - left) / (warning and 2 or 1)
      left = ui:label("small", status.detail, left, y + 1, room, h, theme.dim) + 10
   end
   left = warning and draw_warning(ui, session, warning, left, y, right - left) or left
   draw_device(ui, status, left + 8, y, right)
end

return bars
