-- One value of all work-items, as a picture beside the sketch's own.
local buffers = require "kiln.cl.buffer"
local gather = require "kiln.features.debugger.trace.gather"
local picks = require "kiln.features.debugger.picks"
local programs = require "kiln.cl.program"
local stream = require "kiln.cl.stream"

local pictures = {}

---@param type kiln.ValueType?
---@return boolean
function pictures.can_show(type)
   return type ~= nil and (type.scalar ~= nil or type.is_vector == true)
end

---@param replay kiln.TraceReplay
---@param request { site: kiln.TracedSite?, probe: kiln.TracedProgram?, occurrence: integer? }
---@param item integer[]  The picture has the work-items of its z.
---@param pick kiln.Pick  May give the shape of a 1D range.
---@return kiln.Buffer # NaN where a work-item did not get there.
function pictures.make(replay, request, item, pick)
   local _ <close> = stream.mute()
   local first, size, context = replay.range.first, replay.range.size, replay.program.build.context
   local found = gather.run(replay, {
      box = { first = { first[1], first[2], item[3] or 0 }, size = { size[1], size[2], 1 } },
      site = request.site,
      probe = request.probe,
      occurrence = request.occurrence,
   })
   local log <close> = found.buffer
   local scalar, lanes = (found.type.element or found.type).scalar, found.type.count or 1
   scalar = scalar == "bool" and "uchar"
      or found.size < found.type.size and scalar == "double" and "float"
      or scalar
   local defines =
      { SCALAR = scalar, LANES = lanes, STRIDE = found.type.size, IS_HALF = scalar == "half" }
   local convert = programs.builtin(context, "gathered.cl", defines).convert
   local picture = buffers.new(
      context,
      lanes == 1 and "float" or "float4",
      picks.picture_shape(replay.launch, pick)
   )
   local range = { #picture, group = math.min(256, convert.work_group_size), pad = true }
   convert(range, log, found.first, found.reached, found.count, #picture, picture)
   return picture
end

---Replaces the view that has the old name.
---@param views kiln.Views
---@param old_name string?
---@param name string?
---@param picture kiln.Buffer?  It is released.
function pictures.show(views, old_name, name, picture)
   if old_name and old_name ~= name then
      views:drop(function(view)
         return view.name == old_name
      end)
   end
   if picture then
      local _ <close> = picture
      views:show(picture, { name = name })
      picture.context:finish()
      views:commit()
   end
end

return pictures
