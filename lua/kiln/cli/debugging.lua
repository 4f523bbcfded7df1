-- Enables the debugging aids that the command line asks for, and loads no others.
local closer = require "kiln.util.closer"
local errors = require "kiln.util.errors"
local native = require "kiln.native"

local debugging = {}

-- Going over to the plain kernel takes a build, which the window would show as a stall.
local REPEATED_ITEMS, LIVE_REPEATED_ITEMS = 1 << 24, 1 << 28

---@param item kiln.Pick
---@return table # Close it at the end of the run.
local function print_watched(item)
   local watch, has_printed = require "kiln.features.watch.watched_values", false
   watch.follow(item, function(launch)
      io.stdout:write(watch.format(launch), "\n")
      has_printed = true
   end, function()
      has_printed = true
   end)
   return closer(function()
      if not has_printed then
         local warning = "kiln: warning: --item: no launch with a WATCH had work-item (%s); "
            .. "name one within the range, and wrap a value in WATCH(...) from <kiln/debug.h>"
         errors.warn(warning:format(table.concat(item, ", ")))
      end
   end)
end

---@param command_line kiln.CommandLine
---@param is_live boolean?
---@return boolean
local function is_likely_to_parse(command_line, is_live)
   if is_live then -- It stores nothing in the cache. After a crash the sketch waits for the user.
      return native.recovery.size "crash_message" == 0
   end
   return require("kiln.compiler.disk_cache").is_older_than(command_line.file)
end

---They stay on for as long as the process runs.
---@param command_line kiln.CommandLine
---@param is_live boolean?  The window shows watched values itself.
---@return table? # Close it at the end of the run.
function debugging.start(command_line, is_live)
   local is_guarded = command_line.guard or is_live and not command_line.no_guard
   if is_guarded then
      require("kiln.cl.guards").enable()
   end
   local is_checked = (is_live or command_line.command == "run") and not command_line.no_guard
   if is_checked or is_guarded then
      if is_likely_to_parse(command_line, is_live) then
         require("kiln.compiler.frontend").start_early()
      end
      require("kiln.features.sanitizer").enable {
         has_assertions = is_guarded or command_line.item ~= nil,
         repeated_items = is_live and LIVE_REPEATED_ITEMS or REPEATED_ITEMS,
      }
   end
   local watching = command_line.item and not is_live and print_watched(command_line.item) or nil
   if command_line.trap_nan then -- After watching, so that the launch it stops has shown its values.
      require("kiln.features.sanitizer.trap_nan").enable(not is_live)
   end
   return watching
end

return debugging
