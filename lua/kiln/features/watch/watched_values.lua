-- Watched values as text and as data, and the printing of them for `kiln run --item`.
local Capture = require "kiln.capture"
local errors = require "kiln.util.errors"
local excerpt = require "kiln.util.excerpt"
local replay = require "kiln.features.watch.replay"
local stream = require "kiln.cl.stream"
local watch_sites = require "kiln.features.watch.sites"

local watch = {}

---@param launch kiln.WatchedLaunch
---@return string # "blur(), work-item (3, 4)"
function watch.title(launch)
   return ("%s(), work-item (%s)"):format(launch.kernel, table.concat(launch.item, ", "))
end

---Each value in the order of the run, with a source line above the first from it.
---@param launch kiln.WatchedLaunch
---@return string
function watch.format(launch)
   local caller, shown = launch.caller, {}
   local place = caller and ("%s:%d: "):format(caller.name, caller.line) or ""
   local lines =
      { place .. watch.title(launch) .. (#launch.sites == 0 and ": no WATCH reached" or "") }
   for _, value in ipairs(launch.values) do
      local site = value.site
      local where = ("%s:%d"):format(site.file, site.line)
      if not shown[where] then
         lines[#lines + 1], shown[where] = excerpt.format(site.line, site.source), true
      end
      local iteration = site.count > 1 and ("  (iteration %d)"):format(value.iteration) or ""
      lines[#lines + 1] = ("        %s: %s = %s%s"):format(
         where,
         site.expression,
         value.text,
         iteration
      )
   end
   for _, site in ipairs(launch.sites) do
      if site.count > #site.values then
         local note = "        %s:%d: %s: only the first %d of %d iterations are shown"
         lines[#lines + 1] =
            note:format(site.file, site.line, site.expression, #site.values, site.count)
      end
   end
   return table.concat(lines, "\n")
end

---@param launches kiln.WatchedLaunch[]
---@return table<string, table<integer, kiln.WatchedSite[]>> # By file and line, in launch order.
function watch.by_line(launches)
   local files = {}
   for _, launch in ipairs(launches) do
      for _, site in ipairs(launch.sites) do
         local lines = files[site.file] or {}
         files[site.file], lines[site.line] = lines, lines[site.line] or {}
         table.insert(lines[site.line], site)
      end
   end
   return files
end

---Calls `listener` with the work-item's values for each launch, until the result is closed.
---@param pick kiln.Pick
---@param listener fun(launch: kiln.WatchedLaunch)
---@param on_off fun()?  Called after a warning that says why WATCH is off.
---@return table
function watch.follow(pick, listener, on_off)
   local pending, warned = nil, {}
   local function warn(message)
      if not warned[message] then
         warned[message] = true
         errors.warn(message)
         local _ = on_off and on_off()
      end
   end
   local function before(record)
      local capture = watch_sites.are_reachable(record) and Capture.of(record)
      local reason = capture and capture:unsupported_reason()
      pending = capture and not reason and capture:clone() or nil
      if reason then
         warn("kiln: warning: WATCH is off: " .. reason)
      end
   end
   -- Replay after the real launch, so that guards report faults in the real one.
   local function after(record)
      local capture <close> = record.kind == "launch" and pending
      if capture then
         pending = nil
         local watched, _, reason = replay.run(capture, pick)
         if watched then
            listener(watched)
         elseif reason then
            warn(reason)
         end
      end
   end
   return stream.surround(before, after)
end

return watch
