-- Who wrote an element, and what made a NaN.
local Breakpoints = require "kiln.features.debugger.breakpoints"
local Debugger = require "kiln.features.debugger"
local debugging = require "support.debugging"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local writers = require "kiln.features.debugger.writers"

local suite = {}

local function find_writer(recording, memory, index)
   local span = recording:span_of(memory)
   local part = { root = span.root, first = span.first + index * span.stride, size = span.stride }
   return writers.find(recording, #recording.commands, part)
end

local function describe_writer(recording, memory, index)
   local moment, reason = find_writer(recording, memory, index)
   return moment and ("%s %s"):format(moment.command.key, table.concat(moment.record.item, ","))
      or reason
end

function suite.test_the_writer_is_found_by_its_store()
   local program = kiln.compile [[
kernel void flip(global int *out) { out[(3 - get_global_id(1)) * 8 + get_global_id(0)] = 1; }
kernel void pairs(global int *out) { vstore2((int2)(2), get_global_id(0), out); }]]
   local out, copy = kiln.buffer("int", 8, 4), kiln.buffer("int", 40)
   local recording = debugging.record(function()
      program.flip(out, out)
      program.pairs(2, out:slice(16, 4))
      copy:slice(8, 32):copy_from(out:as("int", 32))
      copy:set(9, 5)
   end)
   luaunit.assertEquals({
      describe_writer(recording, out, 3),
      describe_writer(recording, out, 29),
      describe_writer(recording, out, 19),
      describe_writer(recording, copy, 8 + 29),
      describe_writer(recording, copy, 9),
      describe_writer(recording, copy, 0),
   }, {
      "flip#1 3,3",
      "flip#1 5,0",
      "pairs#1 1",
      "flip#1 5,0",
      "written by the script",
      "written before this frame",
   })
end

function suite.test_the_last_writer_of_a_group_counts()
   local out = kiln.buffer("int", 8)
   local recording = debugging.record(function()
      kiln
         .compile([[kernel void k(global int *out) {
    out[get_global_id(0)] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0) ^ 1] = 1;
}]])
         .k({ 8, group = 4 }, out)
   end)
   luaunit.assertEquals(describe_writer(recording, out, 6), "k#1 7")
end

-- From the writer of an element.
local function follow(recording, memory, index)
   local debugger = Debugger.new(recording, Breakpoints.new())
   debugger:jump(assert(find_writer(recording, memory, index)), "write")
   debugger:find_nan()
   return ("%s %s: %s"):format(
      debugger.command.key,
      table.concat(debugger.record.item, ","),
      debugger.stop.text
   )
end

function suite.test_a_nan_is_followed_through_calls_loops_and_structs_past_a_harmless_one()
   local out = kiln.buffer("float4", 4)
   local recording = debugging.record(function()
      kiln
         .compile([[
typedef struct { float weight; float2 sum; } Total;
float root(float x) { if (x > 1e9f) return 0; return sqrt(x); }
void add(Total *total, float x) { total->sum.y += 2 * x; total->weight++; }
kernel void k(global float4 *out, float zero) {
    float harmless = fmin(zero / zero, 1);
    Total total = {0};
    for (int i = 0; i < 200; i++)
        add(&total, i == 3 ? root(zero - i) : harmless);
    float4 colour = 1;
    colour.z = total.sum.y * 0.5f + harmless;
    colour.x = 2;
    out[get_global_id(0)] = colour;
}]])
         .k(4, out, 0)
   end)
   luaunit.assertEquals(follow(recording, out, 2), "k#1 2: sqrt(x) makes NaN, from x = -3.0")
end

function suite.test_a_nan_is_followed_through_local_memory_images_and_launches()
   local program = kiln.compile [[
kernel void divide(global float *x) { int i = get_global_id(0); x[7 - i] = (i - 6) / (x[7 - i] + i - 6); }
void put(write_only image2d_t image, int x, float value) { write_imagef(image, (int2)(x, 1), value); }
kernel void reverse(global const float *x, write_only image2d_t image) {
    local float tile[4];
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    put(image, get_global_id(0), tile[3 - get_local_id(0)]);
}
kernel void show(read_only image2d_t image, global float *out) {
    out[get_global_id(0)] = 1 + read_imagef(image, (int2)(get_global_id(0) / 2, 1)).x;
}]]
   local x, image, out =
      kiln.buffer("float", 8), kiln.image("rgba32f", 8, 2), kiln.buffer("float", 16)
   local function show()
      program.reverse({ 8, group = 4 }, x, image)
      program.show(16, image, out)
   end
   local recording = debugging.record(function()
      program.divide(8, x)
      show()
   end)
   luaunit.assertEquals(describe_writer(recording, image, 8 + 2), "reverse#1 2")
   expect.contains(
      follow(recording, out, 5),
      "divide#1 6: (i - 6) / (x[7 - i] + i - 6) makes NaN, from i - 6 = 0 and"
   )
   luaunit.assertEquals(
      follow(debugging.record(show), out, 5),
      "reverse#1 1: x[1] held NaN, which was written before this frame"
   )
   luaunit.assertErrorMsgContains("work-item 0 of show() has no NaN", follow, recording, out, 0)
end

return suite
