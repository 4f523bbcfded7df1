-- Decides when an edit of numbers may get a temporary build, and replaces that with the true one once
-- the edits have stopped.
local Drafts = require "kiln.compiler.drafts"
local compile = require "kiln.compiler.compile"
local error_report = require "kiln.sketch.error_report"
local object = require "kiln.cl.object"
local programs = require "kiln.cl.program"

---@class kiln.TemporaryBuilds
---@field drafts kiln.Drafts
---@field launched_by_load table<string, true>  The names of the kernels that the script's top level launched.
---@field private sketch kiln.Sketch
---@field private programs table<kiln.ProgramState, true>
---@field private due number  When the true builds may start.
---@field private job thread?  Makes them, beside the build of any later edit, which need not wait.
---@field private is_outdated boolean?  An edit has come since `job` started.
local TemporaryBuilds = {}
TemporaryBuilds.__index = TemporaryBuilds

local QUIET_SECONDS = 0.5

---@param sketch kiln.Sketch
---@param in_use table<kiln.ProgramState, true>  The sketch's programs, now and later.
---@return kiln.TemporaryBuilds
function TemporaryBuilds.new(sketch, in_use)
   local self = { sketch = sketch, programs = in_use, drafts = Drafts.new(), due = 0 }
   self.launched_by_load = {}
   return setmetatable(self, TemporaryBuilds)
end

---What a script's top level computes with a temporary build is computed again with the true one.
---That is worthwhile for a drag, but not for a save.
---@param is_dragged boolean
---@return function? # For `builds.draft`, while the edit is built.
function TemporaryBuilds:allow(is_dragged)
   local bases = {}
   for program in pairs(self.programs) do
      bases[#bases + 1] = program.build
   end
   if is_dragged or self.sketch.frame_function then
      return self.drafts:after_edit(bases, is_dragged and {} or self.launched_by_load)
   end
end

---@return kiln.ProgramState[] # Those that have one.
function TemporaryBuilds:list()
   local list = {}
   for program in pairs(self.programs) do
      local is_temporary = program.build and program.build.is_temporary
      list[#list + 1] = is_temporary and object.is_live(program.context) and program or nil
   end
   return list
end

---Call for as long as an edit is on its way to the picture.
---@param now number
function TemporaryBuilds:postpone(now)
   self.due, self.is_outdated = now + QUIET_SECONDS, true
end

---@private
---@param true_builds table<kiln.ProgramState, kiln.Build>
---@return "frame"|"load"
function TemporaryBuilds:install(true_builds)
   local needs_load = self.sketch.is_bare or not self.sketch.frame_function
   for program, build in pairs(true_builds) do
      if program.build then -- A frame may have closed it meanwhile.
         for _, kernel in ipairs(program.build.kernels) do
            needs_load = needs_load
               or kernel.has_numbers and self.launched_by_load[kernel.name]
               or false
         end
         programs.install(program, build)
      end
   end
   return needs_load and "load" or "frame"
end

---Call between frames.
---@param now number
---@param may_start boolean
---@return "frame"|"load"|nil # What has to run again, once the true builds are in place.
---@return string? report  If one has failed.
function TemporaryBuilds:update(now, may_start)
   local list = may_start and not self.job and now >= self.due and self:list()
   if list and list[1] then
      self.job, self.is_outdated =
         compile.in_background(function()
            return xpcall(programs.make_true_builds, error_report.explain, list)
         end), false
   end
   if not self.job then
      return nil
   end
   local _, succeeded, result = assert(coroutine.resume(self.job))
   self.job = coroutine.status(self.job) ~= "dead" and self.job or nil
   if not (self.job or self.is_outdated) then
      return succeeded and self:install(result) or nil, not succeeded and result or nil
   end
end

function TemporaryBuilds:close()
   if self.job then
      coroutine.close(self.job)
   end
end

return TemporaryBuilds
