-- kiln live
local Console = require "kiln.app.console"
local Display = require "kiln.app.display"
local Interop = require "kiln.live.interop"
local Recovery = require "kiln.app.recovery"
local Session = require "kiln.app.session"
local Verdicts = require "kiln.app.verdicts"
local compile = require "kiln.core.compiler.compile"
local console = require "kiln.cli.console"
local devices = require "kiln.core.devices"
local errors = require "kiln.core.errors"
local leave = require "kiln.cli.leave"
local native = require "kiln.native"
local presets = require "kiln.live.presets"
local studio = require "kiln.ui.studio"
local theme = require "kiln.ui.theme"

-- Otherwise PoCL compiles again for each new group size, and resizing the window stutters.
-- This must come before the driver loads.
native.system.default_environment("POCL_WORK_GROUP_SPECIALIZATION", "0")

local DEFAULT_WINDOW = { 1280, 760 }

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

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   compile.saves_builds = false
   Verdicts.is_enabled = not command_line.no_verdict
   leave.guard_exit()
   if command_line.preset then
      local _, message, is_unknown = presets.find(command_line.file, command_line.preset)
      if is_unknown then
         console.stop(console.WRONG_USAGE, "--preset: %s", message)
      end
   end
   if #devices.all() == 0 then
      console.stop(console.FAILED, "%s", devices.NONE_FOUND)
   end
   local display, failure = Display.open(window_request(command_line))
   local interop
   if display then
      interop, failure = Interop.choose(command_line.interop)
   end
   if not display or not interop then
      return console.stop(console.FAILED, "%s", failure)
   end
   console.report(("kiln: note: %s, interop %s"):format(devices.default().name, interop:describe()))
   local is_editing = native.terminal.open()
   native.system.tap_stdout() -- Without it the log stays empty, which stops nothing.

   local session = Session.new {
      display = display,
      interop = interop,
      layout = studio.new_layout(command_line.hide_ui),
      print_report = console.report,
   }
   session:follow_window()
   session.frame_size = command_line.size or session.frame_size
   ---@diagnostic disable-next-line: duplicate-set-field
   function errors.warn(report)
      session:announce(report)
   end
   require("kiln.cli.debugging").start(command_line, true)
   Recovery.open(session, {
      path = command_line.file,
      arguments = command_line.arguments,
      settings = command_line.settings,
      preset = command_line.preset,
      item = command_line.item,
   }, command_line.timeout)
   session.console = Console.new(session, is_editing)
   session:run()
   Recovery.close()
   return console.OK
end
