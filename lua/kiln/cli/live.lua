-- kiln live
local Display = require "kiln.app.display"
local Interop = require "kiln.sketch.interop"
local Recovery = require "kiln.features.recovery.model"
local Session = require "kiln.app.session"
local compile = require "kiln.compiler.compile"
local devices = require "kiln.cl.devices"
local errors = require "kiln.util.errors"
local feature_list = require "kiln.features.list"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local presets = require "kiln.sketch.presets"
local restart_store = require "kiln.features.recovery.restart_store"
local reuse = require "kiln.compiler.reuse"
local shutdown = require "kiln.cli.shutdown"
local theme = require "kiln.ui.theme"
local usage = require "kiln.cli.usage"

-- Otherwise PoCL compiles again for each new group size, and resizing the window stutters.
-- This must come before the driver loads.
native.system.default_environment("POCL_WORK_GROUP_SPECIALIZATION", "0")

local DEFAULT_WINDOW, MIN_WINDOW = { 1280, 760 }, { 640, 400 }

---With `--size`, the window is what leaves that many pixels for the picture.
---@param command_line kiln.CommandLine
---@return kiln.WindowRequest
local function window_request(command_line)
   local size, scale = command_line.size, Display.forced_scale()
   local width, height = table.unpack(size or DEFAULT_WINDOW)
   if not size then
      width, height = width * (scale or 1), height * (scale or 1)
   elseif not command_line.hide_ui then
      width = width + theme.sidebar_width * (scale or 1)
      height = height + (theme.toolbar_height + theme.status_height) * (scale or 1)
   end
   local follows_monitor = not scale and not (size and command_line.hide_ui)
   return {
      title = "Kiln",
      width = math.floor(width),
      height = math.floor(height),
      scale_to_monitor = follows_monitor,
      placement = Recovery.placement(),
   }
end

local WITHOUT_GALLERY = [[

To see the samples without a window:
  kiln new --list
  kiln new heat --from heat && kiln run heat/heat.lua --skip 100 --out heat.png]]

---@return string?
local function lack_of_devices()
   return #devices.all() == 0 and devices.NONE_FOUND or nil
end

---@param display kiln.Display
---@return string? path  Of the sketch that the command line's options are for; nil to quit.
---@return kiln.Choice? choice  Unless it was made before a restart.
local function ask_gallery(display)
   local path, choice = restart_store.get "chosen", nil
   if not path then
      choice = require("kiln.features.gallery.startup").run(display, lack_of_devices)
      path = choice and choice.path
   end
   restart_store.put("chosen", path) -- Testing an interop path may crash and restart the process.
   return path, choice
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   compile.stop_caching()
   reuse.enable()
   shutdown.guard_exit()
   local path, choice = command_line.file, nil ---@type string?, kiln.Choice?
   if command_line.preset then
      if not path then
         return messages.stop(messages.WRONG_USAGE, "--preset needs the FILE that it belongs to")
      end
      local _, message, is_unknown = presets.find(path, command_line.preset)
      if is_unknown then
         messages.stop(messages.WRONG_USAGE, "--preset: %s", message)
      end
   end
   if path then -- The gallery shows before any driver loads.
      usage.devices()
   end
   local display, failure = Display.open(window_request(command_line))
   if not display then
      return messages.stop(messages.FAILED, "%s%s", failure, path and "" or WITHOUT_GALLERY)
   elseif not command_line.hide_ui then
      display:set_min_size(table.unpack(MIN_WINDOW))
   end
   if not path then
      path, choice = ask_gallery(display)
   end
   if not path then
      return messages.OK
   end
   local interop, reason = Interop.choose(command_line.interop)
   if not interop then
      return messages.stop(messages.FAILED, "%s", reason)
   end
   messages.report(
      ("kiln: note: %s, interop %s"):format(devices.default().name, interop:describe())
   )
   local has_terminal = native.terminal.open()
   native.system.tap_stdout() -- Without it the log stays empty, which stops nothing.

   local session = Session.new({
      display = display,
      interop = interop,
      command_line = command_line,
      has_terminal = has_terminal,
      print_report = messages.report,
   }, feature_list)
   session:update_frame_size()
   session.frame_size = command_line.size or session.frame_size
   errors.warn:set(function(report)
      session:warn(report)
   end)
   require("kiln.cli.debugging").start(command_line, true)
   session:open(Recovery.sketch_to_open {
      path = path,
      arguments = command_line.arguments,
      settings = command_line.settings,
      preset = command_line.preset,
      item = command_line.item,
      choice = choice,
   })
   session:run()
   Recovery.close()
   return messages.OK
end
