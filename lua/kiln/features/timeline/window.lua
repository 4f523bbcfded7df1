-- The timeline in the window. Its model and its panel are loaded only when it is opened.

local native = require "kiln.native"

local now = native.system.now

---@class kiln.TimelineSlot
---@field session kiln.Session
---@field timeline kiln.Timeline?
---@field durations table<integer, number>  Of the latest frames, by index, for the graph to start with.

local MAX_FRAMES = 120

---@param slot kiln.TimelineSlot
local function close(slot)
   if slot.timeline then
      slot.timeline:close()
      slot.timeline = nil
   end
end

---@param slot kiln.TimelineSlot
---@param run fun(): string?
---@return string? report
local function record(slot, run)
   local sketch, timeline = slot.session.open_sketch.sketch, slot.timeline
   local reloader = slot.session.open_sketch.reloader
   if reloader:awaits_true_build() then -- A temporary build's times are not those of the code.
      return run()
   end
   local is_load, index, start = reloader:is_loading(), sketch.index, now()
   local _ <close> = timeline and timeline:record(is_load and "load" or "frame " .. index)
   local report = run()
   if sketch.index > index then
      slot.durations[index], slot.durations[index - MAX_FRAMES] = now() - start, nil
   elseif timeline and not (is_load or report) then -- A redraw of the paused frame.
      timeline.current.title = "frame " .. index - 1
   end
   return report
end

---@param slot kiln.TimelineSlot
local function open(slot)
   slot.timeline = require("kiln.features.timeline.model").open()
   local next_index = slot.session.open_sketch.sketch.index
   for index = next_index - MAX_FRAMES, next_index - 1 do
      if slot.durations[index] then
         slot.timeline:add_duration("frame " .. index, slot.durations[index])
      end
   end
   slot.session:request_rerun() -- A still or paused sketch would show no commands.
end

---@type kiln.Feature
return {
   name = "timeline",
   new = function(session)
      return { session = session, durations = {} }
   end,
   panel = {
      title = "Timeline",
      dock = "bottom",
      size = 150,
      min_size = 120,
      keys = { "f8" },
      order = 140,
      button_order = 50,
      draw = function(ui, slot, ...)
         require("kiln.features.timeline.panel").draw(ui, slot.timeline, ...)
      end,
   },
   update = function(slot)
      if not slot.session:shows_panel "timeline" then
         return close(slot)
      elseif not slot.timeline then
         open(slot)
      end
      return slot.timeline:update()
   end,
   wrap_run = record,
   close = close,
}
