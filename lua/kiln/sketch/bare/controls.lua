-- Turns a scalar or vector parameter, and its annotation if it has one, into a `kiln.param`.
local inputs = require "kiln.sketch.bare.inputs"
local text = require "kiln.util.text"

local controls = {}

---@class kiln.Control
---@field default any
---@field options table  For `kiln.param`.
---@field convert (fun(value: any): any)?  From the parameter's value to the kernel's argument.

local LARGEST = { half = 65504, float = 3.4028234e38, double = 1e300 }

---@param scalar string
---@return number min
---@return number max
---@return boolean is_integer
local function capacity(scalar)
   local min, max = inputs.limits(scalar)
   return min or -LARGEST[scalar], max or LARGEST[scalar], min ~= nil
end

---Guesses a range for a control that has none: 0..10, or 0..100 for integers, multiplied by ten
---until it includes every number in `wanted`.
---@param scalar string
---@param wanted number[]
---@return number min
---@return number max
local function guess_range(scalar, wanted)
   local least, greatest, is_integer = capacity(scalar)
   local reach, is_signed = is_integer and 100.0 or 10.0, false
   for _, number in ipairs(wanted) do
      is_signed = is_signed or number < 0
      while reach < math.abs(number + 0.0) and reach < greatest do
         reach = reach * 10
      end
   end
   local max = math.min(math.tointeger(reach) or reach, greatest)
   return is_signed and math.max(-max, least) or 0, max
end

---Each returns a control, or nil and what is wrong.
---@type table<string, fun(annotation: table, type: kiln.Type, requested: number[]): kiln.Control?, string?>
local MAKERS = {}

function MAKERS.param(annotation, type, requested)
   local least, greatest, is_integer = capacity(type.scalar)
   local min, max = annotation.min, annotation.max
   local given = annotation.default or { math.max(min or 1, math.min(max or 1, 1)) }
   if #given ~= 1 and #given ~= type.lanes then
      local wanted = type.lanes == 1 and "one; decimals take a point, and a range is MIN..MAX"
         or ("one or %d"):format(type.lanes)
      return nil, ("the default has %d numbers, but %s takes %s"):format(#given, type.name, wanted)
   end
   local written = { table.unpack(given) }
   table.move({ min, max }, 1, 2, #written + 1, written)
   for _, number in ipairs(written) do
      if number < least or number > greatest then
         return nil, ("%s cannot hold %s"):format(type.name, number)
      elseif is_integer and not math.tointeger(number) then
         return nil, ("%s takes whole numbers, but got %s"):format(type.name, number)
      end
   end
   if not min then
      -- A guessed range must include the value from the command line.
      table.move(requested, 1, #requested, #written + 1, written)
      min, max = guess_range(type.scalar, written)
   end
   local default = {}
   for lane = 1, type.lanes do
      local number = given[lane] or given[1]
      default[lane] = is_integer and math.tointeger(number) or number + 0.0
   end
   return {
      default = type.lanes == 1 and default[1] or default,
      options = { min = min, max = max, log = annotation.log, integer = is_integer or nil },
   }
end

---@param color number[]
---@return integer[]
local function to_bytes(color)
   for i, channel in ipairs(color) do
      color[i] = math.floor(math.max(0, math.min(1, channel)) * 255 + 0.5)
   end
   return color
end

function MAKERS.color(annotation, type)
   local hex, is_bytes = annotation.default, type.scalar == "uchar"
   if type.lanes ~= 3 and type.lanes ~= 4 or inputs.limits(type.scalar) and not is_bytes then
      return nil, "@color needs float3, float4, uchar3 or uchar4, but this is " .. type.name
   elseif type.lanes == 3 and #hex == 9 then
      return nil, ("%s has no room for alpha; write %s"):format(type.name, hex:sub(1, 7))
   end
   return {
      default = type.lanes == 4 and (hex .. "ff"):sub(1, 9) or hex,
      options = {},
      convert = is_bytes and to_bytes or nil,
   }
end

function MAKERS.toggle(annotation, type)
   if type.lanes ~= 1 then
      return nil, "@toggle needs a scalar such as int, but this is " .. type.name
   end
   return {
      default = annotation.default,
      options = {},
      convert = function(is_on)
         return is_on and 1 or 0
      end,
   }
end

function MAKERS.choice(annotation, type)
   local choices, numbers = annotation.choices, {}
   if type.lanes ~= 1 then
      return nil, "@choice needs a scalar such as int, but this is " .. type.name
   elseif #choices - 1 > select(2, capacity(type.scalar)) then
      return nil, ("%s is too small for %s"):format(type.name, text.count(#choices, "choice"))
   end
   for i, choice in ipairs(choices) do
      numbers[choice] = i - 1
   end
   return {
      default = annotation.default or choices[1],
      options = { choices = choices },
      convert = function(choice)
         return numbers[choice]
      end,
   }
end

function MAKERS.file(_, type)
   return nil, "@file feeds an image or a global pointer, but this is " .. type.name
end

function MAKERS.size(_, type)
   return nil, "@size is for an image or a global pointer, but this is " .. type.name
end

---@param type kiln.Type  A scalar or vector.
---@param annotation kiln.Annotation?
---@param requested number[]  What `--set` and `--preset` give it.
---@return kiln.Control?
---@return string? problem
function controls.describe(type, annotation, requested)
   return MAKERS[annotation and annotation.tag or "param"](annotation or {}, type, requested)
end

return controls
