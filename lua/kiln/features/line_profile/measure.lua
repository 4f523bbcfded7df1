-- Runs a counted kernel on copies of a launch's memory. A trial of some work-groups finds the usual
-- counts and the room that a log needs. Then the whole range is counted, and a sample is logged.
local Capture = require "kiln.capture"
local buffers = require "kiln.cl.buffer"
local log = require "kiln.features.line_profile.log"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local properties = require "kiln.cl.properties"
local region = require "kiln.cl.region"
local sample = require "kiln.features.line_profile.sample"
local stream = require "kiln.cl.stream"
local tables = require "kiln.util.tables"

local measure = {}

measure.MAX_WARP = 128 -- As in src/profile/requests.h.
local USUAL_WARP, USUAL_GROUP, MAX_GROUP, PICTURE_SIDE = 32, 256, 1024, 2048

---@class kiln.Measurement
---@field counts number[]  By counter, for the whole range.
---@field seen table<integer, kiln.WarpTotals>  By site, for the sample.
---@field arguments table<integer, { bytes: integer, pixel: integer? }>  By object.
---@field warp integer
---@field group integer[]
---@field has_group boolean  The launch named it.
---@field groups number
---@field sampled number  Groups.
---@field is_cut boolean  Some work-item did more than its log had room for.
---@field picture kiln.Buffer?  The caller's to release.

---@param device kiln.Device
---@param handle kiln.Kernel
---@return integer
local function find_warp(device, handle)
   return device.type == "gpu"
         and math.min(
            device.warp_size_nv
               or properties.query(
                  properties.KERNEL_GROUP.preferred_work_group_size_multiple,
                  native.kernel.group_info,
                  handle
               ),
            measure.MAX_WARP
         )
      or USUAL_WARP
end

---@param copy kiln.Capture
---@param program kiln.CountedProgram
---@param request kiln.CountRequest
---@param words integer?
---@return kiln.Buffer # The log, which is the caller's to release.
---@return string # Its start.
local function run(copy, program, request, words)
   local head = log.defines(program.counters).PICTURE
   local buffer = buffers.new(program.build.context, "uint", words or head)
   log.write(buffer, program.counters, request)
   native.kernel.bind_log(program.handle, buffer)
   copy:run()
   native.kernel.bind_log(program.handle, nil)
   return buffer, buffer:bytes(0, head)
end

---What a GPU's driver might choose: whole warps along x, if the range allows.
---@param range integer[]
---@param limit integer
---@return integer[]
local function choose_group(range, limit)
   local group, room = {}, math.min(range[1] % USUAL_WARP == 0 and USUAL_GROUP or MAX_GROUP, limit)
   for axis, size in ipairs(range) do
      local step = axis == 1 and size % USUAL_WARP == 0 and room >= USUAL_WARP and USUAL_WARP or 1
      group[axis] = math.min(size, room) // step * step
      while size % group[axis] ~= 0 do
         group[axis] = group[axis] - step
      end
      room = math.max(math.min(room, USUAL_GROUP) // group[axis], 1)
   end
   return group
end

---@param copy kiln.Capture
---@param program kiln.CountedProgram
---@return integer[]
local function find_group(copy, program)
   local range, device = copy.launches[1].range, program.build.context.device
   if range.group then
      return range.group
   elseif
      device.type ~= "gpu"
      and not program.uses_groups
      and not program.parsed.text:find "reqd_work"
   then
      return choose_group(range, device.software and USUAL_WARP or device.max_work_group_size)
   end
   local _ <close>, bytes =
      run(copy, program, { header = { SHIFT = 63, ASKS_GROUP = 1 }, slots = {} })
   return { table.unpack(log.group(bytes), 1, #range) }
end

---@param launch kiln.CapturedLaunch
---@param program kiln.CountedProgram
---@return table[] # For `kiln.WarpPlan`, and as `kiln.Measurement` has its arguments.
local function describe_objects(launch, program)
   local objects = {}
   for number, object in ipairs(program.objects) do
      local argument = launch.arguments[object.is_parameter and object.position]
      local is_shared = object.space ~= "private" and (object.value_type or not object.is_parameter)
      objects[number] =
         { memory = is_shared and (object.space == "local" and "local" or "global") or nil }
      if memories.is_memory(argument) then
         objects[number].bytes = #argument * argument.type.size
         objects[number].offset = (memories.state(argument).offset or 0) % 4096
         objects[number].pixel = not is_shared and argument.type.size or nil
      end
   end
   return objects
end

---@class kiln.MeasureOptions
---@field warp integer?
---@field picture integer[]?  Asks for one, in which the work-items lie in rows of this width and height.

---@param header table
---@param shape integer[]
---@return integer[] # The size of the picture.
local function plan_picture(header, shape)
   local step = (math.max(shape[1], shape[2]) + PICTURE_SIDE - 1) // PICTURE_SIDE
   header.ROW_ITEMS, header.PICTURE_STEP = shape[1], step
   header.PICTURE_SIZE = { (shape[1] + step - 1) // step, (shape[2] + step - 1) // step }
   return header.PICTURE_SIZE
end

---@param copy kiln.Capture
---@param program kiln.CountedProgram
---@param groups integer
---@return kiln.CountRequest # For the whole range. Its slots are the candidates.
local function run_trial(copy, program, groups)
   local slots, shift = sample.candidates(groups)
   local header = { SHIFT = shift, IS_TRIAL = 1, RUNS_ALL = program.may_communicate and 1 or 0 }
   local _ <close>, bytes =
      run(copy, program, { header = header, weights = program.words, slots = slots })
   log.read_lengths(bytes, program.counters, slots)
   local usual, items =
      log.totals(bytes, program.counters), #slots * region.volume(copy.launches[1].range.group)
   for counter, total in ipairs(usual) do
      usual[counter] = math.min((total + items // 2) // items, 0xFFFFFFFF)
   end
   for original, copied in pairs(copy.copies) do
      copied:copy_from(original)
   end
   return {
      header = { SHIFT = shift, RUNS_ALL = 1 },
      usual = usual,
      weights = program.costs,
      slots = slots,
   }
end

---@param capture kiln.Capture  Of one launch. Its memory is left as it is.
---@param program kiln.CountedProgram  Of its kernel.
---@param options kiln.MeasureOptions
---@return kiln.Measurement
function measure.launch(capture, program, options)
   local _ <close> = stream.mute()
   local copy <close> = capture:clone(function(launch, position)
      return program.parsed.may_write_const or not launch.parameters[position].read_only
   end)
   local launch, groups = copy.launches[1], 1
   launch.handle, launch.range = program.handle, tables.copy(launch.range)
   launch.range.group = find_group(copy, program)
   for axis, size in ipairs(launch.range.group) do
      groups = groups * ((launch.range[axis] + size - 1) // size)
   end
   local request, items = run_trial(copy, program, groups), region.volume(launch.range.group)
   local first = log.defines(program.counters).PICTURE
   local shape = options.picture and plan_picture(request.header, options.picture)
   local slots, words = sample.choose(
      request.slots,
      { groups = groups, items = items, may_vary = program.may_communicate },
      first + (shape and region.volume(shape) or 0)
   )
   request.slots = slots
   local buffer <close>, bytes = run(copy, program, request, words)
   local result = {
      counts = log.totals(bytes, program.counters),
      arguments = describe_objects(launch, program),
   }
   for counter, excess in ipairs(result.counts) do
      result.counts[counter] = excess + request.usual[counter] * region.volume(launch.range)
   end
   result.warp, result.group =
      options.warp or find_warp(program.build.context.device, capture.launches[1].handle),
      launch.range.group
   result.has_group = capture.launches[1].range.group ~= nil
   result.groups, result.sampled = groups, #request.slots
   result.picture = shape
      and Capture.view_of(buffer, 4 * first, buffer:as("float").type, shape):clone()
   local events <close> = buffer:map "read"
   local plan = {
      width = result.warp,
      items = items,
      sites = program.sites,
      objects = result.arguments,
      groups = request.slots,
   }
   local seen, is_whole = native.warps.replay(plan, events)
   result.seen, result.is_cut = seen, not is_whole
   return result
end

return measure
