-- Hot reload: keeps a sketch up to date with its files, and decides when it may run.
--
-- A saved kernel is built in the background and swapped in between frames. The script runs again
-- when it or a module was saved, or when it used that program outside its frame function. After
-- any error the sketch stops, with its last good picture, until the next change.
local TemporaryBuilds = require "kiln.app.temporary_builds"
local builds = require "kiln.compiler.build"
local compile = require "kiln.compiler.compile"
local error_report = require "kiln.sketch.error_report"
local files = require "kiln.util.files"
local kernels = require "kiln.cl.kernel"
local programs = require "kiln.cl.program"
local stream = require "kiln.cl.stream"

---An earlier build that runs in place of the one on disk.
---@class kiln.Substitution
---@field saved kiln.Build
---@field earlier kiln.Build
---@field programs table<kiln.ProgramState, true>

---@class kiln.Reloader
---@field private sketch kiln.Sketch
---@field private watcher kiln.FileWatcher
---@field private run fun(action: fun(): string?): string?  Wraps each load and frame.
---@field private needs_load boolean
---@field private needs_build boolean
---@field private is_kernel_unread boolean?
---@field private job thread?  The build under way.
---@field private temporary kiln.TemporaryBuilds
---@field private draft function?  For `builds.draft`, during `job`.
---@field private dragged_save integer?  What `saves` is for a change that comes from dragging a number.
---@field private loaded_saves integer?  What `saves` was at the last load.
---@field private reports { load: string?, build: string?, frame: string? }
---@field private has_swapped boolean
---@field private changed_at number?  When the pending change was detected.
---@field private last_duration number?
---@field private in_load boolean
---@field private is_suspended boolean?
---@field private on_files fun(is_saved: boolean)?
---@field private used_by_load table<kiln.ProgramState, true>
---@field private retained table<string, table<kiln.ProgramState, true>>  Kept so that equal source is not rebuilt.
---@field private programs table<kiln.ProgramState, true>
---@field private saves integer
---@field failed_save integer?  What `saves` was when the last frame ran, if that failed.
---@field private script_saves integer
---@field private substitution kiln.Substitution?  Until the next save.
local Reloader = {}
Reloader.__index = Reloader

---@param sketch kiln.Sketch
---@param watcher kiln.FileWatcher
---@param run fun(action: fun(): string?): string?
---@return kiln.Reloader
function Reloader.new(sketch, watcher, run)
   local self = setmetatable({
      sketch = sketch,
      run = run,
      watcher = watcher,
      needs_load = true,
      needs_build = false,
      has_swapped = false,
      in_load = false,
      reports = {},
      used_by_load = {},
      retained = { load = {}, frame = {} },
      programs = setmetatable({}, { __mode = "k" }),
      saves = 0,
      script_saves = 0,
   }, Reloader)
   self.temporary = TemporaryBuilds.new(sketch, self.programs)
   self:listen()
   return self
end

---Tracks which files and programs the sketch uses.
---@package
function Reloader:listen()
   files.depend_on:set(function(path, role)
      self.watcher:watch(path, role)
      if self.on_files then
         self.on_files(false)
      end
   end)
   programs.on_use:set(function(program, use)
      self.retained[self.in_load and "load" or "frame"][program] = true
      self.programs[program] = true
      local substitution = self.substitution
      if substitution and program.build == substitution.saved then
         substitution.programs[program] = true
         programs.install(program, substitution.earlier)
      end
      if use == "type" and self.in_load then
         self.used_by_load[program] = true
      end
   end)
end

---@param listener fun(is_saved: boolean)  Called when a file is about to be read, or has been saved.
function Reloader:observe_files(listener)
   self.on_files = listener
end

---@return string? # The error that has stopped the sketch.
function Reloader:report()
   return self.reports.load or self.reports.build or self.reports.frame
end

---@return boolean
function Reloader:has_frame_failed()
   return self.reports.frame ~= nil
end

---@param report string?  Nil lets frames run again.
function Reloader:set_frame_report(report)
   self.reports.frame = report
end

function Reloader:request_load()
   self.needs_load = true
end

---Nothing runs until a file changes, or `resume`.
---@param report string  Why.
function Reloader:suspend(report)
   self.reports.load, self.is_suspended, self.needs_load = report, true, false
end

function Reloader:resume()
   self.needs_load, self.is_suspended = self.needs_load or self.is_suspended or false, false
end

---@private
function Reloader:load()
   local retained, temporary = self.retained, self.temporary
   local draft = self.loaded_saves ~= self.saves
      and temporary:allow(self.dragged_save == self.saves)
   retained.previous_load, retained.load = retained.load, {}
   self.needs_load, self.in_load, self.used_by_load = false, true, {}
   self.is_kernel_unread, temporary.launched_by_load, self.loaded_saves = false, {}, self.saves
   self.watcher:forget "script"
   self.reports.load = self.run(function()
      local _ <close> = builds.draft:set(draft or nil)
      -- Launches inside `kiln.keep` do not count, since a reload would not repeat them.
      local _ <close> = stream.observe(function(record)
         if record.kind == "launch" and self.sketch.keep_depth == 0 then
            local kernel = kernels.state(record.kernel)
            self.used_by_load[kernel.program], temporary.launched_by_load[kernel.name] = true, true
         end
      end)
      return self.sketch:load()
   end)
   self.in_load, self.has_swapped, self.reports.frame = false, true, nil
   if self.reports.load then
      for program in pairs(retained.previous_load) do
         -- Inline programs would accumulate.
         retained.load[program] = program.build_request.path and true
      end
   end
   retained.previous_load = nil
   if not (self.sketch.is_bare and self:awaits_true_build()) then -- Its memory is all kept.
      collectgarbage()
   end
end

---@private
---@param changed table<kiln.ProgramState, kiln.Build>
function Reloader:swap(changed)
   local sketch = self.sketch
   for program, build in pairs(changed) do
      programs.install(program, build)
      self.has_swapped = true
      if self.used_by_load[program] or sketch.is_bare or not sketch.frame_function then
         self.needs_load = true
      end
   end
   self.reports.frame = nil
end

---Runs `earlier` wherever the sketch has or makes `saved`. With neither, goes back to what is saved.
---@param saved kiln.Build?
---@param earlier kiln.Build?
---@return boolean # Whether any program had `saved`.
function Reloader:substitute(saved, earlier)
   local changed, before, affected = {}, self.substitution, setmetatable({}, { __mode = "k" })
   for program in pairs(self.programs) do
      changed[program] = program.build and before and before.programs[program] and before.saved
         or nil
      if saved and (changed[program] or program.build) == saved then
         changed[program], affected[program] = earlier, true
      end
   end
   self.substitution = next(affected) and { saved = saved, earlier = earlier, programs = affected }
   self:swap(changed)
   return self.substitution ~= nil
end

---@private
function Reloader:continue_build()
   local job = self.job --[[@as thread]]
   local _ <close> = builds.draft:set(self.draft)
   local _, succeeded, result = assert(coroutine.resume(job))
   if coroutine.status(job) == "dead" then
      self.job, self.draft, self.reports.build = nil, nil, not succeeded and result or nil
      self.is_kernel_unread = self.is_kernel_unread and self.needs_build
      -- A load may have read the save first. Its frame would only fail again.
      if succeeded and (next(result) or self.failed_save ~= self.saves) then
         self:swap(result)
      end
   end
end

---@private
function Reloader:start_build()
   self.needs_build = false
   -- Programs that nothing uses any more must not be built, or fail. But while a number is being
   -- changed, looking for them would take longer than all the rest.
   if not self:has_variable_numbers() then
      collectgarbage()
   end
   self.draft = self.temporary:allow(self.dragged_save == self.saves)
   self.job = compile.in_background(function()
      return xpcall(programs.rebuild_changed, error_report.explain)
   end)
end

---@private
---@param now number
function Reloader:replace_temporary_builds(now)
   if self:is_under_way() then
      self.temporary:postpone(now)
   end
   local rerun, report = self.temporary:update(now, not self.reports.build)
   self.reports.build = report or self.reports.build
   if rerun and not self:report() then -- A sketch that has failed stays stopped.
      self.has_swapped, self.needs_load = true, rerun == "load"
   end
end

---Call when the next change comes from dragging a number.
function Reloader:note_drag()
   self.dragged_save = self.saves + 1
end

---Starts or continues any pending build or load. A load returns only when the script has run, but
---the window keeps responding.
---@param now number
function Reloader:update(now)
   self.watcher:poll(now)
   local changed = self.watcher:take()
   if next(changed) then
      self.changed_at, self.saves = self.changed_at or now, self.saves + 1
      self.script_saves = self.script_saves + (changed.script and 1 or 0)
      if self.substitution then
         self:substitute()
      end
      self.needs_load = self.needs_load or changed.script or self.reports.load ~= nil
      self.needs_build = self.needs_build or changed.kernel or self.reports.build ~= nil
      self.is_kernel_unread, self.is_suspended = self.is_kernel_unread or changed.kernel, false
      if self.on_files then
         self.on_files(true)
      end
   elseif self.is_suspended then
      self.needs_load = false
   end
   if changed.shader then -- The next call that names a shader builds it again.
      local views = self.sketch.views
      views.shaders, self.has_swapped, self.reports.frame = {}, true, nil
      self.needs_load = self.needs_load or views.loads_shaders or false
   end
   self:replace_temporary_builds(now)
   -- Under constant autosave, each build still gets its frame before the next one starts.
   local awaits_frame = self.has_swapped and self.sketch.frame_function and not self:report()
   if not self.job and not self.needs_load and self.needs_build and not awaits_frame then
      self:start_build()
   end
   if self.job then
      self:continue_build()
   end
   if not self.job and self.needs_load then
      self:load()
      self.needs_build = self.needs_build or self.reports.build ~= nil
   end
end

---@return boolean # Whether the script's top level is running.
function Reloader:is_loading()
   return self.in_load
end

---@return boolean
function Reloader:is_load_due()
   return self.needs_load
end

---@return boolean # Whether a build is under way, or about to start.
function Reloader:is_building()
   return self.job ~= nil or self.needs_build
end

---@return boolean # Whether a saved kernel has not yet been read by a load or a build.
function Reloader:has_unread_kernel()
   return self.is_kernel_unread or false
end

---@return boolean # Whether new code has been installed that no frame has run yet.
function Reloader:has_new_code()
   return self.has_swapped
end

---@return boolean # Whether an earlier build runs in place of a saved one.
function Reloader:is_substituting()
   return self.substitution ~= nil
end

---Whether a saved change has not yet reached the picture, through its true build.
---@return boolean
function Reloader:is_reloading()
   return self.job ~= nil
      or self.needs_load
      or self.watcher.is_saving
      or next(self.watcher.changed) ~= nil
      or self.has_swapped and self:can_step()
      or self:awaits_true_build()
end

---@return boolean # Whether a program has a temporary build, which is going to be replaced.
function Reloader:awaits_true_build()
   return not self.reports.build and self.temporary:list()[1] ~= nil
end

---@return boolean # Whether the next save may need no build, so that even a short delay would show.
function Reloader:has_variable_numbers()
   return self.temporary.drafts:has_templates()
end

---@private
---@return boolean
function Reloader:is_under_way()
   return self:is_building() or self.needs_load or self.has_swapped and self:can_step()
end

---@return integer all
---@return integer of_scripts
function Reloader:count_saves()
   return self.saves, self.script_saves
end

---Call after each frame and each `update`, to stop the clock when a reload is complete.
---@param now number
function Reloader:time_reload(now)
   if self.changed_at and not self:is_under_way() then
      self.last_duration, self.changed_at = not self:report() and now - self.changed_at or nil, nil
   end
end

---@return number? # From the last save to its picture, unless it failed.
function Reloader:reload_seconds()
   return self.last_duration
end

---Iterates over all programs that the sketch has made and still holds.
---@return (fun(_: any, program: kiln.ProgramState?): kiln.ProgramState?) next
---@return table
function Reloader:each_program()
   return next, self.programs
end

---@return kiln.ProgramState[] # Those that the last frame used, then those of the last load.
function Reloader:programs_in_use()
   local list, retained = {}, self.retained
   for _, set in ipairs { retained.frame, retained.previous_frame or {}, retained.load } do
      for program in pairs(set) do
         list[#list + 1] = program
      end
   end
   return list
end

---@return boolean
function Reloader:can_step()
   return self.sketch.frame_function ~= nil and not self:report()
end

---@param frame fun(): string?  Runs one.
function Reloader:step(frame)
   local retained = self.retained
   retained.previous_frame, retained.frame = retained.frame, {}
   self.reports.frame = self.run(frame)
   self.failed_save = self.reports.frame and self.saves
   retained.previous_frame, self.has_swapped = nil, false
end

---Abandons the builds under way.
function Reloader:close()
   self.temporary:close()
   if self.job then
      coroutine.close(self.job)
   end
end

return Reloader
