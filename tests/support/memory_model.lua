-- A plain Lua model of device memory, and random transfers made on both it and the real thing.
-- A subject is { memory, cells, offset }: `cells` holds one string for each byte of the allocation.
local luaunit = require "luaunit"
local native = require "kiln.native"
local random = require "support.random"

local model = {}

-- Wraps memory that has just been made, and so holds zeros.
function model.new(memory)
   local cells = random.list(#memory * memory.type.size, function()
      return "\0"
   end)
   return { memory = memory, cells = cells, offset = 0 }
end

-- Wraps a view that starts `offset` bytes into `parent`.
function model.view(parent, memory, offset)
   return { memory = memory, cells = parent.cells, offset = parent.offset + offset }
end

local function volume(size)
   return size[1] * (size[2] or 1) * (size[3] or 1)
end

-- The indices of the elements that `part` names, in the order in which they travel.
local function indices(subject, part)
   local list, memory = {}, subject.memory
   local origin, size = part.origin or { part.first }, part.size or { part.count }
   for z = 0, (size[3] or 1) - 1 do
      for y = 0, (size[2] or 1) - 1 do
         local row = ((origin[3] or 0) + z) * memory.height + (origin[2] or 0) + y
         for x = 0, size[1] - 1 do
            list[#list + 1] = row * memory.width + origin[1] + x
         end
      end
   end
   return list
end

local function load(subject, part)
   local pieces, size = {}, subject.memory.type.size
   for i, index in ipairs(indices(subject, part)) do
      local at = subject.offset + index * size
      pieces[i] = table.concat(subject.cells, "", at + 1, at + size)
   end
   return table.concat(pieces)
end

local function store(subject, part, bytes)
   local size = subject.memory.type.size
   for i, index in ipairs(indices(subject, part)) do
      for byte = 1, size do
         local from = (i - 1) * size + byte
         subject.cells[subject.offset + index * size + byte] = bytes:sub(from, from)
      end
   end
end

local function is_image(subject)
   return native.object.class_of(subject.memory) == "image"
end

local function random_part(subject)
   if is_image(subject) or random.chance(0.6) then
      local origin, size = random.box(subject.memory.shape)
      return { origin = origin, size = size }
   end
   local origin, size = random.box { #subject.memory }
   return { first = origin[1], count = size[1] }
end

-- Bytes that mean a valid number in any type, so that they survive being read as values.
local function random_content(count)
   return (random.bytes(count):gsub("[\x7C-\x80\xFC-\xFF]", "\1"))
end

function model.verify(subject, note)
   local expected = load(subject, { first = 0, count = #subject.memory })
   luaunit.assertEquals(subject.memory:bytes(), expected, note)
end

local steps = {}

function steps.write(subject, part)
   local bytes = random_content(volume(part.size or { part.count }) * subject.memory.type.size)
   store(subject, part, bytes)
   part.event = random.chance(0.3)
   subject.memory:write(bytes, part)
end

function steps.read(subject, part)
   luaunit.assertEquals(subject.memory:bytes(part), load(subject, part))
end

function steps.fill(subject, part)
   local type = subject.memory.type
   local bytes = random.chance(0.3) and ("\0"):rep(type.size) or random_content(type.size)
   local value = native.type.unpack(type, bytes)[1]
   store(
      subject,
      part,
      native.type.pack(type, { value }, 1):rep(volume(part.size or { part.count }))
   )
   subject.memory:fill(value, part)
end

-- A random way to name, within `source`, as many elements as `part` has.
local function matching_part(source, part)
   local shape, count = source.memory.shape, volume(part.size or { part.count })
   local fits = part.size and #part.size == #shape
   for axis = 1, fits and #shape or 0 do
      fits = fits and part.size[axis] <= shape[axis]
   end
   if fits and (is_image(source) or random.chance(0.7)) then
      local origin = random.list(#shape, function(axis)
         return math.random(0, shape[axis] - part.size[axis])
      end)
      return { origin = origin, size = part.size }
   elseif not is_image(source) and count <= #source.memory then
      return { first = math.random(0, #source.memory - count), count = count }
   end
end

function steps.copy(subject, part, subjects)
   local source = random.pick(subjects)
   local from = source.memory.type == subject.memory.type and matching_part(source, part)
   if from then
      store(subject, part, load(source, from))
      part.from = from.origin or from.first
      subject.memory:copy_from(source.memory, part)
   end
end

-- A box of any rank, copied into a run of a buffer.
function steps.gather(subject, _, subjects)
   local source = random.pick(subjects)
   local origin, size = random.box(source.memory.shape)
   local room = #subject.memory - volume(size)
   if source.memory.type == subject.memory.type and room >= 0 and not is_image(subject) then
      local part = { first = math.random(0, room), count = volume(size) }
      store(subject, part, load(source, { origin = origin, size = size }))
      subject.memory:copy_from(source.memory, { first = part.first, from = origin, size = size })
   end
end

-- Makes `count` random transfers among `subjects`, comparing with the model after each.
function model.exercise(subjects, count)
   for _ = 1, count do
      local name =
         random.pick { "write", "write", "read", "fill", "copy", "copy", "copy", "gather" }
      local subject = random.pick(subjects)
      local part = random_part(subject)
      steps[name](subject, part, subjects)
      local memory = subject.memory
      local note = ("%s on %s %s: %s"):format(
         name,
         is_image(subject) and memory.format .. " " .. memory.kind or memory.type.name,
         table.concat(memory.shape, "x"),
         luaunit.prettystr(part)
      )
      model.verify(subject, note)
   end
   for _, subject in ipairs(subjects) do
      model.verify(subject)
   end
end

return model
