-- Seeded random choices for property tests. Each test seeds its own run, so a failure repeats.
local random = {}

function random.seed(seed)
   math.randomseed(seed)
end

function random.pick(list)
   return list[math.random(#list)]
end

function random.chance(probability)
   return math.random() < probability
end

function random.list(count, make)
   local list = {}
   for i = 1, count do
      list[i] = make(i)
   end
   return list
end

function random.bytes(count)
   return table.concat(random.list(count, function()
      return string.char(math.random(0, 255))
   end))
end

-- The origin and size of a box within `shape`. It is seldom empty.
function random.box(shape)
   local origin, size = {}, {}
   for axis, length in ipairs(shape) do
      size[axis] = random.chance(0.03) and 0 or math.random(math.min(1, length), length)
      origin[axis] = math.random(0, length - size[axis])
   end
   return origin, size
end

-- string.pack's letter for each OpenCL scalar that it knows.
random.PACK_CODES = {
   char = "i1",
   uchar = "I1",
   short = "i2",
   ushort = "I2",
   int = "i4",
   uint = "I4",
   long = "i8",
   ulong = "I8",
   float = "f",
   double = "d",
}

-- A value that `scalar` holds exactly, from its whole range and often from its ends. Never NaN.
function random.scalar(scalar)
   local code = random.PACK_CODES[scalar]
   local size = string.packsize(code)
   local bytes = random.bytes(size)
   if random.chance(0.3) then
      bytes = random.pick({ "\0", "\xFF" }):rep(size - 1)
         .. random.pick { "\0", "\x7F", "\x80", "\xFF" }
   end
   local value = string.unpack(code, bytes)
   return value == value and value or 1.5
end

-- A number, or a sequence of `lanes` of them.
function random.element(scalar, lanes)
   return lanes == 1 and random.scalar(scalar)
      or random.list(lanes, function()
         return random.scalar(scalar)
      end)
end

return random
