-- --trap-nan. The kernels store given bits, so no driver's arithmetic matters.
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local trap = require "kiln.features.sanitizer.trap_nan"

local suite = {}

-- rusticl loses a store through a struct pointer that is cast straight to another type.
local program = kiln.compile [[
typedef struct { float2 span; } Wing;
typedef struct { uint id; float3 velocity; float history[3]; Wing wings[2]; union { uint u; float f; } any; } Bird;
kernel void store(global float *x, int at, float value) { x[at] = value; }
kernel void bits(global void *x, int at, ushort value) { ((global ushort *)x)[at] = value; }
kernel void flock(global Bird *birds, int at, uint value) { *(global uint *)((ulong)birds + 4 * at) = value; }
kernel void paint(write_only image2d_t out, float value) {
    write_imagef(out, (int2)(2, 1), (float4)(0, value, 0, 1));
}
]]
local NAN, INF = 0 / 0, math.huge

function suite.test_the_first_launch_to_spoil_a_buffer_is_named()
   local _ <close> = trap.enable()
   local x = kiln.buffer("float", 1000)
   program.store(1, x, 3, 3e38)
   expect.error(function()
      program.store(1, x, 777, NAN)
   end, "store() wrote NaN to x[777]")
   program.store(1, x, 5, NAN) -- It had one already.
   expect.error(function()
      program.store({ 1, queue = kiln.queue() }, x:slice(101, 200), 199, -INF)
   end, "store() wrote -infinity to x[199]")
   luaunit.assertEquals(x:get(300), -INF)
end

function suite.test_a_nan_that_came_between_launches_is_not_blamed_on_one()
   local _ <close> = trap.enable(true)
   for _, spoil in ipairs {
      function(x)
         x:slice(900, 9):fill(NAN)
      end,
      function(x)
         local array <close> = x:map()
         array[900] = NAN
      end,
      function(x)
         program.bits(1, x:as "uint", 1801, 0x7FC0) -- Not scanned.
      end,
   } do
      local x = kiln.buffer("float", 1000)
      program.store(1, x, 0, 1)
      program.store(1, x, 0, 2)
      spoil(x)
      program.store(1, x, 0, 3)
      program.store(1, x:slice(0, 64), 0, 4)
      program.store(1, x, 0, 5)
      x:fill(0)
      program.store(1, x, 0, 6)
      expect.error(function()
         program.store(1, x, 999, NAN)
      end, "store() wrote NaN to x[999]")
   end
end

function suite.test_an_infinity_is_found_anywhere_in_any_view()
   local _ <close> = trap.enable()
   math.randomseed(1)
   for type, bits in pairs { half = 0x7C00, float = 0x7F80, double = 0x7FF0 } do
      for round = 1, 12 do
         local x = kiln.buffer(type, 400):slice(math.random(0, 9), math.random(1, 300))
         local index = ({ 0, #x - 1 })[round % 4] or math.random(0, #x - 1)
         expect.error(function()
            program.bits(1, x, (index + 1) * x.type.size // 2 - 1, bits)
         end, ("infinity to x[%d]"):format(index))
      end
   end
end

function suite.test_half_and_double_need_no_support_from_the_device()
   local _ <close> = trap.enable()
   program.bits(1, kiln.buffer("half", 100), 70, 0x7BFF)
   program.bits(1, kiln.buffer("double", 100), 4 * 70 + 3, 0x7FEF)
   program.bits(1, kiln.buffer("uint", 100), 1, 0xFFFF)
   expect.error(function()
      program.bits(1, kiln.buffer("half", 100), 70, 0x7C00)
   end, "bits() wrote infinity to x[70]")
   expect.error(function()
      program.bits(1, kiln.buffer("double2", 100), 4 * 141 + 3, 0x7FF8)
   end, "bits() wrote NaN to x[70].y")
end

function suite.test_struct_fields_are_named_and_other_bytes_ignored()
   local _ <close> = trap.enable()
   local Bird, at = kiln.type(program, "Bird"), {}
   for _, field in ipairs(Bird.fields) do
      at[field.name] = (2 * Bird.size + field.offset) // 4
   end
   local birds = kiln.buffer(Bird, 3)
   for _, harmless in ipairs { at.id, at.id + 1, at.velocity + 3, at.any } do
      program.flock(1, birds, harmless, 0xFFFFFFFF)
   end
   for word, name in pairs {
      [at.velocity + 2] = "birds[2].velocity.z",
      [at.history + 1] = "birds[2].history[1]",
      [at.wings + 2] = "birds[2].wings[1].span.x",
   } do
      expect.error(function()
         program.flock(1, birds:clone(), word, 0xFFFFFFFF)
      end, "flock() wrote NaN to " .. name)
   end
end

function suite.test_float_images_name_the_pixel()
   local _ <close> = trap.enable()
   program.paint(1, kiln.image("rgba8", 4, 3), INF)
   for _, format in ipairs { "rgba32f", "rgba16f" } do
      expect.error(function()
         program.paint(1, kiln.image(format, 4, 3), NAN)
      end, "paint() wrote NaN to y of pixel (2, 1) of out")
   end
end

return suite
