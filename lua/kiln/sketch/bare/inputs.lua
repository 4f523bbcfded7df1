-- The values that a bare kernel gets by naming them: time, dt, frame, mouse, size, width, height,
-- and the camera's.
local kiln = require "kiln"

local inputs = {}

local BITS = { char = 8, short = 16, int = 32, long = 64 }

---The range of an integer type, as far as Lua's integers reach; nil for a floating-point type.
---@param scalar string
---@return integer? min
---@return integer? max
function inputs.limits(scalar)
   local bits = BITS[scalar:gsub("^u", "")]
   if not bits then
      return nil
   elseif scalar:find "^u" then
      return 0, bits == 64 and math.maxinteger or (1 << bits) - 1
   end
   return -(1 << bits - 1), (1 << bits - 1) - 1
end

---@class kiln.NamedInput
---@field meaning string
---@field forms string  The types to suggest.
---@field lanes table<integer, true>
---@field is_real boolean?  Whether it needs a floating-point type.
---@field wraps boolean?  Whether it wraps around at the type's maximum. Other inputs saturate.
---@field read (fun(frame: table, lanes: integer?): number, ...)?  Default: the frame's field.

local ONE = { true }

---@type table<string, kiln.NamedInput>
local INPUTS = {
   time = { meaning = "the time in seconds", forms = "float", lanes = ONE, is_real = true },
   dt = { meaning = "the time since the last frame", forms = "float", lanes = ONE, is_real = true },
   width = { meaning = "the picture's width", forms = "int", lanes = ONE },
   height = { meaning = "the picture's height", forms = "int", lanes = ONE },
   frame = {
      meaning = "the frame's number",
      forms = "int",
      lanes = ONE,
      wraps = true,
      read = function(frame)
         return frame.index
      end,
   },
   size = {
      meaning = "the picture's width and height",
      forms = "int2, uint2 or float2",
      lanes = { [2] = true },
      read = function(frame)
         return frame.width, frame.height
      end,
   },
   mouse = {
      meaning = "the mouse",
      forms = "float2, int2 or float4",
      lanes = { [2] = true, [4] = true },
      read = function(frame, lanes)
         local buttons = lanes == 4 and frame.buttons or {} -- Reading them sets `handled_inputs`.
         return frame.mouse[1], frame.mouse[2], buttons.left and 1 or 0, buttons.right and 1 or 0
      end,
   },
}

local CAMERA = { position = 3, target = 3, forward = 3, right = 3, up = 3, focal = 1, moved = 1 }
for field, size in pairs(CAMERA) do
   INPUTS["camera_" .. field] = {
      meaning = ("the camera's '%s'"):format(field),
      forms = size == 3 and "float3 or float4" or field == "moved" and "int" or "float",
      lanes = size == 3 and { [3] = true, [4] = true } or ONE,
      is_real = field ~= "moved",
      read = function(frame)
         -- Once a frame, as the user may move it between two kernels.
         local camera = rawget(frame, "camera") or kiln.camera()
         local value = rawset(frame, "camera", camera).camera[field]
         if size == 3 then
            return value[1], value[2], value[3], 0
         end
         return value == true and 1 or value or 0
      end,
   }
end

for name, input in pairs(INPUTS) do
   input.read = input.read or function(frame)
      return frame[name]
   end
end

---@param name string
---@return boolean
function inputs.has(name)
   return INPUTS[name] ~= nil
end

---@param use kiln.ParameterUse
---@param problems kiln.Problems
---@return fun(frame: table): any
function inputs.bind(use, problems)
   local parameter = use.parameter
   local input, lanes = INPUTS[use.name], parameter.type.lanes
   local min, max = inputs.limits(parameter.type.scalar)
   if not input.lanes[lanes] or input.is_real and min then
      problems:add(
         use.position,
         "'%s' is %s, which %s cannot hold; declare it as %s, or add // @param to make it a control",
         use.name,
         input.meaning,
         parameter.declared,
         input.forms
      )
   end
   local function convert(number)
      if not min or not max then
         return number
      end
      return input.wraps and number & max or math.floor(math.max(min, math.min(max, number)))
   end
   return function(frame)
      if lanes == 1 then
         return convert((input.read(frame)))
      end
      local all, vector = { input.read(frame, lanes) }, {}
      for lane = 1, lanes do
         vector[lane] = convert(all[lane])
      end
      return vector
   end
end

return inputs
