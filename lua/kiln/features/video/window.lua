-- Keeps videos from holding the window, and shows a late picture when it comes.

local WAIT_SECONDS = 0.008
local RECORDING_WAIT_SECONDS = 2

---@param session kiln.Session
---@return boolean # Whether the clock stands still, so that no next frame will show a late picture.
local function is_stopped(session)
   return session.playback.is_paused or not session.open_sketch.reloader:can_step()
end

---@type kiln.Feature
return {
   name = "video",
   open = function(session)
      session.open_sketch.sketch.video_wait = WAIT_SECONDS
   end,
   update = function(session)
      local sketch, reloader = session.open_sketch.sketch, session.open_sketch.reloader
      sketch.video_wait = session.fixed_frames and RECORDING_WAIT_SECONDS or WAIT_SECONDS
      local longest = sketch.videos and sketch.videos:longest()
      session.playback.step_seconds = longest and 1 / longest.fps
      if sketch.videos and sketch.videos:catch_up() and is_stopped(session) then
         if reloader:report() then
            reloader:request_load()
         end
         session:request_rerun()
      end
   end,
   is_busy = function(session)
      local videos = session.open_sketch.sketch.videos
      return videos ~= nil and videos:is_decoding()
   end,
   close = function(session)
      local videos = session.open_sketch.sketch.videos
      if videos then
         videos:close()
      end
   end,
}
