-- Decides when the next frame is due, and its time step.

---@class kiln.Playback
---@field is_paused boolean
---@field speed number
---@field steps integer  Asked for while paused.
---@field step_seconds number?  Of one of those, if not the default.
---@field needs_redraw boolean  Something changed that a paused picture should show.
---@field last_start number?  Nil after any pause, so that time does not jump.
---@field due number
---@field frame_rate number?
---@field rate_count { start: number, frames: integer }?
local Playback = {}
Playback.__index = Playback

Playback.SPEEDS = { 0.1, 0.25, 0.5, 1, 2, 4, 8 }

local STEP = 1 / 60
local LONGEST_STEP = 0.25 -- Limits dt after a slow frame, which keeps simulations stable.
local RATE_WINDOW = 0.5
local SHARE_WHILE_BUILDING = 0.1

---@return kiln.Playback
function Playback.new()
   return setmetatable(
      { is_paused = false, speed = 1, steps = 0, needs_redraw = false, due = 0 },
      Playback
   )
end

---@param direction 1|-1
function Playback:change_speed(direction)
   for i, speed in ipairs(Playback.SPEEDS) do
      if speed == self.speed then
         self.speed = Playback.SPEEDS[i + direction] or speed
         return
      end
   end
end

---Requests one step of a paused sketch, unless one is already pending.
function Playback:ask_for_step()
   self.steps = self.is_paused and math.max(self.steps, 1) or self.steps
end

---Call in every iteration of the main loop in which frames cannot run.
function Playback:stop_clock()
   self.last_start, self.frame_rate, self.rate_count, self.due = nil, nil, nil, 0
end

---@param now number
---@return number # Seconds until a frame is due.
function Playback:wait(now)
   if self.is_paused then
      self:stop_clock()
      return (self.steps > 0 or self.needs_redraw) and 0 or math.huge
   end
   return math.max(0, self.due - now)
end

---@param now number
---@param refresh_rate integer
---@return number? dt  Nil for a redraw.
function Playback:begin_frame(now, refresh_rate)
   self.needs_redraw = false
   if self.is_paused then
      local is_step = self.steps > 0
      self.steps = math.max(0, self.steps - 1)
      return is_step and (self.step_seconds or STEP) * self.speed or nil
   end
   local elapsed = self.last_start and math.min(now - self.last_start, LONGEST_STEP) or STEP
   -- Slightly shorter than the refresh interval, so that vsync sets the pace if there is any.
   local interval = 0.99 / (refresh_rate >= 24 and refresh_rate or 60)
   -- New code runs at once, even if `yield_cores` has delayed the frame.
   self.last_start, self.due, self.steps = now, math.max(math.min(self.due, now) + interval, now), 0

   local rate_count = self.rate_count or { start = now, frames = 0 }
   if now - rate_count.start >= RATE_WINDOW then
      self.frame_rate = rate_count.frames / (now - rate_count.start)
      rate_count.start, rate_count.frames = now, 0
   end
   rate_count.frames, self.rate_count = rate_count.frames + 1, rate_count
   return elapsed * self.speed
end

---Delays the next frame, to leave CPU time for the compiler.
---@param now number  The end of a frame.
function Playback:yield_cores(now)
   if self.last_start then
      self.due =
         math.max(self.due, self.last_start + (now - self.last_start) / SHARE_WHILE_BUILDING)
   end
end

return Playback
