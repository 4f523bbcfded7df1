-- The model for the Versions section. It runs trials between frames, shows how the outputs differ,
-- and switches to an earlier version on request.
local Detector = require "kiln.features.verdict"
local Pictures = require "kiln.app.pictures"
local Views = require "kiln.sketch.views"
local builds = require "kiln.compiler.build"
local fingerprint = require "kiln.compiler.frontend.fingerprint"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local text = require "kiln.util.text"

local now = native.system.now

---@class kiln.Verdicts
---@field latest kiln.VersionList?  The one that was last compared or switched.
---@field flipped { version_list: kiln.VersionList, version: kiln.Version }?
---@field shown_list kiln.VersionList?  Whose output `picture` is about.
---@field output_name string?
---@field picture kiln.Picture?
---@field tabs string[]
---@field tab string?
---@field is_enlarged boolean?  The picture is on the stage too.
---@field open_sketch kiln.OpenSketch
---@field session kiln.Session
---@field detector kiln.Detector
---@field saves integer  Of the reloader, when last seen.
---@field script_saves integer
---@field is_after_save boolean
---@field unlaunched table<kiln.VersionList, kiln.Build>  The builds that were reported as not launched.
---@field unlaunched_due number?  When `note_unlaunched` has to run.
---@field next_scan number
---@field slice_ended number
---@field next_slice number
---@field is_playing boolean
---@field is_hidden boolean
---@field has_changes boolean
---@field views kiln.Views
---@field pictures kiln.Pictures
---@field worst_output kiln.WorstOutput?
---@field drawn string?  The tab that `picture` shows.
---@field stage_name string?  Of the worst output's view on the stage.
local Verdicts = {}
Verdicts.__index = Verdicts

local SCAN_INTERVAL = 1 -- Events slow launches down, so most frames are not observed.
-- Only this many commands of a frame are observed, unless the code is new.
local SCAN_COMMANDS = 1000
local LAUNCH_TIMEOUT = 1 -- Seconds of frames before a changed kernel is reported as not launched.
-- Seconds of work between polls of the files, and between frames.
local SLICE, MAX_BUDGET = 0.008, 0.25
local HEAD_START = 0.05 -- Lets the new picture appear before a trial starts.

---@param session kiln.Session
---@return kiln.Verdicts
function Verdicts.new(session)
   local open_sketch = session.open_sketch
   local self = setmetatable(
      { open_sketch = open_sketch, session = session, saves = 0, script_saves = 0 },
      Verdicts
   )
   self.next_scan, self.slice_ended, self.next_slice = 0, 0, 0
   self.is_after_save, self.is_playing, self.is_hidden, self.has_changes = true, true, false, false
   self.views = Views.new(open_sketch.sketch.views.make_canvas)
   self.pictures, self.tabs = Pictures.new(self.views, error), {}
   self.unlaunched = setmetatable({}, { __mode = "v" })
   self.detector = Detector.new(function(...)
      self:report_verdict(...)
   end)
   return self
end

---@param worst_output kiln.WorstOutput?
---@param version_list kiln.VersionList?
function Verdicts:set_worst_output(worst_output, version_list)
   self:clear_stage()
   self.views:drop(function()
      return true
   end)
   local _ <close> = self.worst_output
   self.worst_output, self.shown_list, self.picture, self.drawn, self.tabs =
      worst_output, version_list, nil, nil, {}
   for _, tab in ipairs { "Difference", "Old", "New" } do
      local memory = worst_output and worst_output.memories[tab]
      local is_picture = memory and pcall(require("kiln.sketch.present").color_mapping, memory, {})
      self.tabs[#self.tabs + 1] = is_picture and tab or nil
   end
   self.tab, self.output_name = self.tabs[1], worst_output and worst_output.name
end

---@param version_lists kiln.VersionList[]
---@param verdict kiln.Verdict
---@param worst_output kiln.WorstOutput?
function Verdicts:report_verdict(version_lists, verdict, worst_output)
   local names = {}
   for _, version_list in ipairs(version_lists) do
      names[version_list.name] = true
   end
   local summary = require("kiln.features.verdict.conclusion").to_text(verdict)
   local line = table.concat(text.sorted_keys(names), ", ") .. ": " .. summary
   io.stdout:flush()
   io.stderr:write(line, "\n")
   if self.is_hidden then
      self.session:log_message(line)
   else
      self.session:show_message(line)
   end
   if worst_output or version_lists[1] == self.shown_list and not verdict.is_same_code then
      self:set_worst_output(worst_output, worst_output and version_lists[1])
   end
   local versions = version_lists[1].versions
   self.latest = versions[#versions].verdict == verdict and version_lists[1] or self.latest
   self.has_changes = true
end

---@param version_list kiln.VersionList  It has a version.
---@param build kiln.Build  The kernel's program as it is now.
function Verdicts:report_if_changed(version_list, build)
   local last = assert(version_list.versions[#version_list.versions].build)
   local reported, name = self.unlaunched[version_list] or last, version_list.name
   if
      self.detector:request_outlines(reported, build) or self.detector:request_outlines(last, build)
   then
      self.unlaunched_due = 0
   elseif not fingerprint.is_same(reported, build, name) then
      self.unlaunched[version_list] = build
      if not fingerprint.is_same(last, build, name) then
         self:report_verdict({ version_list }, { skip_reason = "it has not run since the save" })
      end
   end
end

---Reports the kernels that a save changed but that no frame has launched since.
function Verdicts:note_unlaunched()
   self.unlaunched_due = nil
   for program in self.open_sketch.reloader:each_program() do
      local build = program.build
      for _, version_list in ipairs(build and self.detector.history:version_lists_of(program) or {}) do
         if #version_list.versions > 0 then
            self:report_if_changed(version_list, assert(build))
         end
      end
   end
end

---@return boolean # Whether further frames follow by themselves.
function Verdicts:has_frames()
   local open_sketch = self.open_sketch
   return self.is_playing and open_sketch.reloader:can_step() and not open_sketch.sketch.is_still
end

---Runs a frame or a load of the script, watching as much of it as may show something new.
---@param action fun(): string?
---@return string? report
function Verdicts:record(action)
   local reloader, sketch, detector =
      self.open_sketch.reloader, self.open_sketch.sketch, self.detector
   local saves, script_saves = reloader:count_saves()
   if script_saves ~= self.script_saves then
      detector:note_script_save()
   end
   self.is_after_save = self.is_after_save or saves ~= self.saves
   self.saves, self.script_saves = saves, script_saves
   local is_load = reloader:is_loading()
   local is_first = is_load or reloader:has_new_code()
   local is_new = is_first or detector.has_deferred
   detector.is_repeated = is_first
   if self.session.command_line.no_verdict or reloader:is_substituting() then
      return action()
   elseif not is_new and now() < self.next_scan then
      return detector:watch(action, false, 0)
   end
   -- A scan does not wait: the next frame may not launch the same kernels.
   local can_wait = is_new and not is_load and (self.is_playing or sketch.is_still or false)
   local report = detector:watch(action, can_wait, not is_new and SCAN_COMMANDS or nil)
   local is_temporary = reloader:awaits_true_build()
   if not (is_load or is_temporary) then
      detector:note_intermittent()
   end
   self.next_scan, self.has_changes = now() + SCAN_INTERVAL, self.has_changes or self.is_after_save
   local is_complete = not (report or detector.has_deferred or is_load and sketch.frame_function)
      and not (reloader:is_building() or is_temporary)
   if self.is_after_save and is_first then
      self.next_slice = now() + HEAD_START
   end
   if self.is_after_save and is_complete then
      self.is_after_save = false
      detector:end_save(reloader:programs_in_use())
      self.unlaunched_due = self:has_frames() and now() + LAUNCH_TIMEOUT or 0
   end
   return report
end

---Whether `update` has work that should not wait for input.
---@return boolean
function Verdicts:is_busy()
   return self.detector:is_busy()
end

---Gives a trial about as much time as the frames get, and none during a reload.
function Verdicts:advance()
   local reloader, start = self.open_sketch.reloader, now()
   if not self:is_busy() or start < self.next_slice then
      return
   end
   local has_frames = self:has_frames()
   local budget = has_frames and math.min(start - self.slice_ended, MAX_BUDGET) or 0
   repeat
      self.open_sketch.file_watcher:poll(now())
      if reloader:is_reloading() then
         return
      end
      local is_compiling = self.detector:advance(SLICE)
   until is_compiling or not self:is_busy() or now() - start >= budget
   self.slice_ended = now()
   self.next_slice = has_frames and now() + math.min(now() - start, MAX_BUDGET) or 0
end

---@param views kiln.Views
---@param name string?
function Verdicts:paint(views, name)
   local memory = self.worst_output.memories[self.tab]
   views:show(memory, { name = name })
   memory.context:finish()
   views:commit()
end

function Verdicts:clear_stage()
   local name = self.stage_name
   self.stage_name = nil
   self.open_sketch.sketch.views:drop(function(view)
      return view.name == name
   end)
end

---@param is_in_sight boolean
function Verdicts:update_pictures(is_in_sight)
   local worst_output, tab = self.worst_output, self.tab
   if worst_output and tab and not object.is_live(worst_output.memories[tab]) then
      return self:set_worst_output(nil) -- Its context has gone.
   elseif is_in_sight and tab and self.drawn ~= tab then
      self.drawn, self.has_changes = tab, true
      self:paint(self.views)
      self.pictures:refresh()
      self.picture = self.pictures.list[1]
   end
   local views, reloader = self.open_sketch.sketch.views, self.open_sketch.reloader
   local name = self.is_enlarged and tab and ("%s: %s"):format(self.output_name, tab:lower()) or nil
   local is_on_stage = false
   for _, view in ipairs(views.list) do
      is_on_stage = is_on_stage or view.name == name
   end
   if name ~= self.stage_name or name and not is_on_stage and not reloader:has_new_code() then
      self:clear_stage()
      self.stage_name, self.has_changes = name, true
      if name then
         self:paint(views, name)
      end
   end
end

---Call between frames.
---@return boolean is_changed
function Verdicts:update()
   local playback = self.session.playback
   self.is_playing, self.is_hidden = not playback.is_paused, self.session.layout.is_hidden
   if self.detector.has_deferred and self.open_sketch.sketch.is_still then -- Its frames are all the same.
      playback.needs_redraw = true
   end
   self:advance()
   local reloader = self.open_sketch.reloader
   local is_settled = not (
      self.is_after_save
      or reloader:is_reloading()
      or reloader:is_substituting()
   )
   local is_due = now() >= (self.unlaunched_due or math.huge)
   if is_due and is_settled and not self.detector:is_parsing() then
      self:note_unlaunched()
   end
   if self.worst_output then
      self:update_pictures(self.session:shows_panel "controls")
   end
   local has_changes = self.has_changes
   self.has_changes = false
   return has_changes
end

---@param version_list kiln.VersionList
---@return kiln.Version
function Verdicts:running(version_list)
   local is_flipped = self.open_sketch.reloader:is_substituting()
      and self.flipped.version_list == version_list
   return is_flipped and self.flipped.version or version_list.versions[#version_list.versions]
end

---A bare kernel's launches follow its signature; a script's are written for the last version.
---@param version_list kiln.VersionList
---@param version kiln.Version
---@return boolean
function Verdicts:can_run(version_list, version)
   return self.open_sketch.sketch.is_bare
      or version.generation == version_list.versions[#version_list.versions].generation
end

---@param version_list kiln.VersionList
---@param version kiln.Version
function Verdicts:switch_to(version_list, version)
   local last, reloader = version_list.versions[#version_list.versions], self.open_sketch.reloader
   local saved = last.build --[[@as kiln.Build]]
   local title = ("%s: version %d"):format(version_list.name, version.number)
   if not self:can_run(version_list, version) then
      return self.session:show_message(
         title .. " cannot run: the script launches it differently now"
      )
   elseif version == last then
      reloader:substitute()
      return self.session:show_message(title .. ", as saved")
   end
   local kept = version.build
   local build = kept and kept.context == saved.context and not kept.is_temporary and kept
      or builds.get(saved.context, version --[[@as kiln.BuildRequest]])
   self.flipped, self.latest = { version_list = version_list, version = version }, version_list
   self.session:show_message(
      reloader:substitute(saved, build) and title .. ", until the next save"
         or title .. " cannot run: its program has changed since it was last launched"
   )
end

---Makes the sketch run that version.
---@param version_list kiln.VersionList
---@param version kiln.Version
function Verdicts:choose(version_list, version)
   self.session:defer(function()
      self:switch_to(version_list, version)
   end)
end

---Switches the most recently compared kernel between its saved version and the previous one.
function Verdicts:flip()
   self.session:defer(function()
      local version_list = self.open_sketch.reloader:is_substituting() and self.flipped.version_list
         or self.latest
      local versions = version_list and version_list.versions or {}
      if not version_list or #versions < 2 then
         return self.session:show_message "No kernel has an earlier version yet"
      end
      local is_last = self:running(version_list) == versions[#versions]
      self:switch_to(version_list, versions[is_last and #versions - 1 or #versions])
   end)
end

---@param version_list kiln.VersionList
---@param version kiln.Version
---@return kiln.VersionRow
function Verdicts:describe(version_list, version)
   local conclusion, verdict = require "kiln.features.verdict.conclusion", version.verdict or {}
   local speed = verdict.speed and verdict.speed.kind ~= "same" and verdict.speed
   local output = verdict.output and verdict.output.kind
   return {
      version = version,
      trend = speed and speed.kind or nil,
      change = speed and conclusion.format_factor(speed)
         or verdict.speed and "no measurable change"
         or nil,
      has_other_output = verdict.output and verdict.output.deviation and output ~= "varies"
         or false,
      summary = version.verdict and conclusion.to_text(verdict),
      is_running = self:running(version_list) == version,
      can_run = self:can_run(version_list, version),
   }
end

---@return kiln.VersionsEntry[] # The kernels that have more than one version.
function Verdicts:list()
   local entries, is_comparing = {}, {}
   for _, trial in ipairs(self.detector.trials) do
      is_comparing[trial.version_list] = true
   end
   for _, version_list in ipairs(self.detector.history.version_lists) do
      if #version_list.versions > 1 then
         local entry = { version_list = version_list, is_comparing = is_comparing[version_list] }
         table.insert(entries, version_list == self.latest and 1 or #entries + 1, entry)
      end
   end
   return entries
end

function Verdicts:close()
   self.detector:close()
   self:set_worst_output(nil)
end

return Verdicts
