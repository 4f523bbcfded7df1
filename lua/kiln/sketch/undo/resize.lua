-- Tests whether a sketch can change its frame size without losing state.
--
-- A kept value that depends on the size would be created again. That loses nothing if the next
-- frame overwrites all of it, as with a shader's output. Trial frames, which are undone, test for
-- that.
local Views = require "kiln.sketch.views"
local cameras = require "kiln.sketch.camera"
local closer = require "kiln.util.closer"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local replay = require "kiln.sketch.undo.replay"
local stream = require "kiln.cl.stream"

local resize = {}

---Runs the next frame with no views or output, calls `inspect`, and undoes the frame.
---@param sketch kiln.Sketch
---@param size integer[]
---@param remade string[]  The kept values to make again.
---@param inspect fun()
---@return boolean succeeded
local function try_frame(sketch, size, remade, inspect)
   local views, time, index, used_keys = sketch.views, sketch.time, sketch.index, sketch.used_keys
   local last_frame = sketch.last_frame
   local _ <close> = closer(function()
      native.system.divert_stdout(false)
      sketch.views, sketch.used_keys, sketch.last_frame = views, used_keys, last_frame
   end)
   native.system.divert_stdout(true, "/dev/null")
   sketch.views, sketch.used_keys, sketch.last_frame = Views.new(), {}, nil
   sketch.views.camera_seen = views.camera_seen
   sketch.views.camera = cameras.copy(views.camera)
   local report, blocker = replay.and_undo(sketch, function()
      for _, name in ipairs(remade) do
         sketch.kept[name] = nil
      end
      local report = sketch:step { dt = 1 / 60, width = size[1], height = size[2], is_trial = true }
      sketch.time, sketch.index = time, index
      local _ <close> = stream.mute()
      return report or select(2, pcall(inspect))
   end)
   return not (report or blocker)
end

---@param sketch kiln.Sketch
---@param names string[]
---@return string # The bytes of those kept values. Raises unless all are buffers or images.
local function contents(sketch, names)
   local parts = {}
   for _, name in ipairs(names) do
      for _, value in ipairs(sketch.kept[name].value) do
         parts[#parts + 1] = assert(memories.is_memory(value)) and value:bytes()
      end
   end
   return table.concat(parts)
end

---@param sketch kiln.Sketch  That has run a frame since it was loaded.
---@param old integer[]
---@param new integer[]
---@return boolean
function resize.is_lossless(sketch, old, new)
   local used_keys, sized, results = {}, {}, {}
   for name in pairs(sketch.used_keys) do
      used_keys[name] = sketch.kept[name]
   end
   local function find_sized() -- A value that this frame does not use may also depend on the size.
      for name, entry in pairs(used_keys) do
         local is_reused = sketch.used_keys[name] and sketch.kept[name] == entry
         sized[#sized + 1] = not is_reused and name or nil
      end
   end
   local function note_result()
      results[#results + 1] = contents(sketch, sized)
   end
   if next(used_keys) and not try_frame(sketch, new, {}, find_sized) then
      return false
   end
   return #sized == 0
      or try_frame(sketch, old, {}, note_result)
         and try_frame(sketch, old, sized, note_result)
         and results[1] == results[2]
end

return resize
