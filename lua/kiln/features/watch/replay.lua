-- Replays a captured launch with only the events of WATCH, and reads what one work-item saw.
local Events = require "kiln.features.debugger.trace.events"
local Program = require "kiln.features.debugger.trace.program"
local Replay = require "kiln.features.debugger.trace.replay"
local frontend = require "kiln.compiler.frontend"
local picks = require "kiln.features.debugger.picks"
local pictures = require "kiln.features.debugger.pictures"
local stream = require "kiln.cl.stream"
local values = require "kiln.features.debugger.trace.values"

local replay = {}

replay.MAX_ITERATIONS, replay.MAX_VALUES = 256, 4096
local MAX_TURNS, DIGITS = 1 << 28, 7

---@class kiln.WatchedValue
---@field site kiln.WatchedSite
---@field iteration integer  From 1, among the site's values.
---@field type string
---@field value kiln.Value
---@field text string

---@class kiln.WatchedSite
---@field number integer
---@field file string
---@field line integer
---@field source string
---@field expression string
---@field values kiln.WatchedValue[]  The first iterations, in order.
---@field can_show boolean  As a picture.
---@field count integer  How often the work-item reached it.

---What one work-item of one launch saw.
---@class kiln.WatchedLaunch
---@field kernel string
---@field caller kiln.Caller?
---@field ordinal integer?  In the window: among the captured launches of its frame.
---@field number integer?  In the window: among those of its kernel, if there are several.
---@field item integer[]  As many numbers as the launch has axes.
---@field values kiln.WatchedValue[]  In the order of the run.
---@field sites kiln.WatchedSite[]  Those it reached, in the order of the source.

---@param events kiln.Events
---@param watched kiln.WatchedLaunch
local function read_values(events, watched)
   local program, reached = events.program, {}
   for number, site in ipairs(program.sites) do
      if site.kind == "watch" and events:total(number) > 0 then
         local place = program:locate(site.line)
         reached[site] = {
            number = number,
            file = place.path,
            line = place.line,
            source = program.build.source.lines[site.line],
            expression = frontend.expression(site),
            can_show = pictures.can_show(site.type),
            values = {},
            count = events:total(number),
         }
         watched.sites[#watched.sites + 1] = reached[site]
      end
   end
   for clock = 0, events.stop - 1 do
      local event = events:at(clock)
      local site = reached[event.site]
      if site then
         local value = values.of_event(program, event)
         site.values[#site.values + 1] = {
            site = site,
            iteration = #site.values + 1,
            type = values.type_name(value.type),
            value = value,
            text = values.format(value, { events = events, digits = DIGITS }),
         }
         table.insert(watched.values, site.values[#site.values])
      end
   end
end

---@param capture kiln.Capture  Of one launch.
---@param program kiln.TracedProgram
---@param item integer[]
---@param pick kiln.Pick
---@param pictured integer?
---@return kiln.WatchedLaunch
---@return kiln.Buffer?
local function run(capture, program, item, pick, pictured)
   local _ <close> = stream.mute()
   local launch, replayer <close> = capture.launches[1], Replay.new(capture, program)
   local log = replayer:run {
      box = Replay.box_of(item),
      variant = { records = true, sites = program:sites_of_kind "watch" },
      header = {
         IS_RECORDING = true,
         MAX_EVENTS = replay.MAX_VALUES,
         MAX_COUNT = replay.MAX_ITERATIONS,
         MAX_LOOP_TURNS = MAX_TURNS,
      },
   }
   local watched = { kernel = launch.kernel, caller = launch.caller, values = {}, sites = {} }
   watched.item = { table.unpack(item, 1, #launch.range) }
   read_values(Events.read(program, log), watched)
   return watched,
      pictured and pictures.make(replayer, { site = program.sites[pictured] }, item, pick)
end

---@param capture kiln.Capture  Of one launch. It is left as it is.
---@param pick kiln.Pick
---@param pictured integer?  The number of a site whose last value is wanted of every work-item.
---@return kiln.WatchedLaunch? # Nil if the launch has no such work-item.
---@return kiln.Buffer? picture  NaN where a work-item did not reach the site.
---@return string? reason
function replay.run(capture, pick, pictured)
   local launch = capture.launches[1]
   local item = picks.find_item(launch, pick)
   if not item then
      return nil
   end
   local program, failure = Program.of(launch.build, launch.kernel)
   if program then
      local succeeded, watched, picture = pcall(run, capture, program, item, pick, pictured)
      if succeeded then
         return watched, picture
      end
      failure = tostring(watched)
   end
   local warning = "%s: warning: WATCH cannot be switched on: %s"
   return nil, nil, warning:format(launch.build.source.main.path, failure)
end

return replay
