-- The line profile in the window. While its panel is open, it copies the launches of one frame after
-- each save, and measures them between frames. Until then none of its other modules is loaded.
local compile = require "kiln.compiler.compile"

---@class kiln.ShownProfile
---@field name string
---@field profile kiln.KernelProfile?
---@field details kiln.ProfileDetails?
---@field ranked kiln.ProfiledLine[]?  Its lines by cost, once the panel has drawn them.
---@field failure string?
---@field picture kiln.Buffer?

---@class kiln.LineProfileModel
---@field session kiln.Session
---@field open_sketch kiln.OpenSketch
---@field is_wanted boolean?  A frame is to be recorded.
---@field has_asked boolean?  For that frame.
---@field snapshot kiln.FrameSnapshot?  Is being recorded or measured.
---@field job thread?
---@field kernels kiln.ShownProfile[]  The slowest first.
---@field selected string?  A kernel's name.
---@field chosen { file: string, line: integer }?  Whose addresses are shown.
---@field is_pictured boolean?
---@field pictured kiln.ShownProfile?  What the stage shows,
---@field view_name string?  under this name.
local Model = {}
Model.__index = Model

---@param session kiln.Session
---@return kiln.LineProfileModel
function Model.new(session)
   return setmetatable(
      { session = session, open_sketch = session.open_sketch, kernels = {} },
      Model
   )
end

---@return boolean?
function Model:is_open()
   return self.session.layout.open.line_profile
end

---@private
function Model:drop_work()
   local _ <close> = self.snapshot
   if self.job then
      coroutine.close(self.job)
   end
   self.snapshot, self.job = nil, nil
end

function Model:refresh()
   self.is_wanted, self.has_asked = true, false
end

---@return kiln.ShownProfile?
function Model:current()
   for _, kernel in ipairs(self.kernels) do
      if kernel.name == self.selected then
         return kernel
      end
   end
   return self.kernels[1]
end

function Model:toggle_picture()
   self.is_pictured = not self.is_pictured
   if self.is_pictured then
      self:refresh()
   end
end

function Model:ask_for_frame()
   if self.is_wanted and not self.has_asked and not self.open_sketch.reloader:is_loading() then
      self.has_asked = true
      self.session:request_rerun()
   end
end

---@param run fun(): string?  A frame or a load.
---@return string? report
function Model:record(run)
   local reloader = self.open_sketch.reloader
   local is_load = reloader:is_loading()
   if not (self:is_open() and (self.is_wanted or is_load or reloader:has_new_code())) then
      return run()
   elseif self.job or is_load then
      self:drop_work()
   end
   self.snapshot = self.snapshot or require("kiln.features.line_profile.snapshot").new()
   local report
   do
      local _ <close> = self.snapshot:observe()
      report = run()
   end
   self.is_wanted = is_load and self.open_sketch.sketch.frame_function ~= nil and not report
   if report then
      self:drop_work()
   elseif not self.is_wanted then
      local snapshot, is_pictured = assert(self.snapshot), self.is_pictured
      self.job = compile.in_background(function()
         self:replace(snapshot:measure(is_pictured))
      end)
   end
   return report
end

---@private
---@param kernels kiln.ShownProfile[]
function Model:replace(kernels)
   for _, kernel in ipairs(self.kernels) do
      local _ <close> = kernel.picture
   end
   self.kernels, self.chosen = kernels, nil
end

---@private
---@param wanted kiln.ShownProfile?
function Model:show_picture(wanted)
   local picture = wanted and wanted.picture and wanted.picture:clone()
   local name = wanted and picture and ("cost of %s()"):format(wanted.name)
   require("kiln.features.debugger.pictures").show(
      self.open_sketch.sketch.views,
      self.view_name,
      name,
      picture
   )
   self.pictured, self.view_name = wanted, name
end

function Model:close()
   self:drop_work()
   if self.pictured then
      self:show_picture(nil)
   end
   self:replace {}
   self.is_wanted, self.has_asked, self.is_pictured = nil, nil, nil
end

---@return boolean is_changed
function Model:update()
   if not self:is_open() then
      local was_open = self.is_wanted ~= nil
      local _ = was_open and self:close()
      return was_open
   elseif self.is_wanted == nil then
      self:refresh()
   end
   local is_changed = false
   if self.job and not self.open_sketch.reloader:is_reloading() then
      assert(coroutine.resume(self.job))
      is_changed = coroutine.status(self.job) == "dead"
      local _ = is_changed and self:drop_work()
   end
   local wanted = self.is_pictured and self:current() or nil
   if wanted ~= self.pictured then
      self:show_picture(wanted)
      return true
   end
   return is_changed
end

---@return boolean
function Model:is_busy()
   return self.job ~= nil or self.is_wanted == true and not self.has_asked
end

return Model
