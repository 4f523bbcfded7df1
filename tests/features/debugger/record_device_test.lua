-- What a record holds, against an interpreter, and that tracing changes no result.
local Sandbox = require "support.sandbox"
local debugging = require "support.debugging"
local evaluated_kernels = require "support.evaluated_kernels"
local expect = require "support.expect"
local kiln = require "kiln"
local log = require "kiln.features.debugger.trace.log"
local luaunit = require "luaunit"
local random = require "support.random"
local writers = require "kiln.features.debugger.writers"

local suite = {}

-- Both compile large traced kernels slowly.
local is_slow = expect.driver == "rusticl" or expect.driver == "oclgrind"
local FIRST_SEED = tonumber(os.getenv "KILN_TEST_SEED" or 1)
local COUNT = tonumber(os.getenv "KILN_TEST_COUNT" or is_slow and 1 or 3)

local function describe_stop(debugger)
   local texts = {}
   for i, variable in ipairs(debugger:variables(1)) do
      texts[i] = variable.object.name .. " = " .. debugger:format(variable.value)
   end
   return ("%d: %s"):format(debugging.line(debugger), table.concat(texts, "; "))
end

local function with_window(size)
   local usual = log.WINDOW
   log.WINDOW = size
   return setmetatable({}, {
      __close = function()
         log.WINDOW = usual
      end,
   })
end

function suite.test_random_kernels_step_as_an_interpreter_does_in_both_directions()
   for seed = FIRST_SEED, FIRST_SEED + COUNT - 1 do
      random.seed(seed)
      local _ <close> = with_window(seed % 2 == 1 and 64 or log.WINDOW)
      local code, interpret = evaluated_kernels.make(is_slow and 8 or 16)
      local id = math.random(0, 63)
      local debugger = debugging.open({ id }, function()
         kiln.compile(code, { options = "-w" }).k(64, kiln.buffer("uint", 64))
      end)
      local stops = interpret(id)
      for i, expected in ipairs(stops) do
         luaunit.assertEquals(
            describe_stop(debugger),
            expected,
            ("seed %d, stop %d\n%s"):format(seed, i, code)
         )
         debugger:step(true)
      end
      luaunit.assertEquals(debugger.stop.reason, "end")
      for i = #stops, 1, -1 do
         luaunit.assertEquals(
            describe_stop(debugger),
            stops[i],
            ("seed %d, back at %d\n%s"):format(seed, i, code)
         )
         debugger:step_back(true)
      end
      luaunit.assertEquals(debugger.stop.reason, "start")
   end
end

local function read_constructs(name)
   local file <close> = assert(io.open(Sandbox.ROOT .. "/tests/compiler/frontend/" .. name))
   return file:read "a"
end

-- Each kernel takes a build, so a quick run takes every third.
function suite.test_unusual_constructs_give_the_same_results_traced()
   luaunit.skipIf(is_slow, "too slow to compile")
   local code, input = read_constructs "constructs.cl", kiln.buffer("int", 64)
   for i = 0, 63 do
      input:set(i, 0x3F800000 | (i + 1) * 2654435761 >> 5 & 0x7FFFFF)
   end
   local program, count = kiln.compile(code, { options = "-w" }), 0
   for name in code:gmatch "kernel [^\n]-void ([%w_]+)%(PARAMETERS%)" do
      count = count + 1
      if os.getenv "KILN_TEST_THOROUGH" or count % 3 == 1 then
         local out = kiln.buffer("int", 16 * 128)
         local debugger = debugging.open({ 11 }, function()
            program[name]({ 16, group = 8 }, out, input, input, kiln.local_array(16))
         end)
         local replayed = writers.open(debugger.command).copy.launches[1].arguments[1]
         luaunit.assertEquals(replayed:read(11 * 128, 128), out:read(11 * 128, 128), name)
         luaunit.assertNil(debugger.record.mismatch, name)
         repeat
            debugger:variables(1)
            debugger:step(true)
         until debugger.stop.reason ~= "step"
         luaunit.assertEquals(debugger.stop.reason, "end", name)
      end
   end
   luaunit.assertTrue(count > 5)
end

function suite.test_every_kind_of_value_has_its_text()
   local debugger = debugging.open({ 0 }, function()
      kiln
         .compile(
            [[
typedef struct { char tag; union { int bits; float number; }; global short *where; } Odd;
enum Colour { RED, BLUE = 7 };
kernel void k(global short *data, local int *shared) {
    bool yes = true; char small = -5; ulong huge = ~0UL; float tenth = 0.1f, third = 1.0f / 3;
    enum Colour colour = BLUE, other = (enum Colour)3;
    float3 unset; int grid[2][2] = {{1, 2}, {3}}, half_set[2];
    Odd odd = {'a', {0x3F800000}, data + 2};
    global short *before = data - 1, *none = 0;
    int *cell = &grid[1][0]; char *tag = &odd.tag; global char *byte = (global char *)data + 3;
    local int *second = shared + 1;
    half_set[1] = 4;
    vstore2((int2)(8, 9), 1, &grid[0][0]);
    float whole, fraction = fract(2.25f, &whole);
}]],
            { options = "-w" }
         )
         .k(1, kiln.buffer("short", 4), kiln.local_array(4))
   end)
   luaunit.assertEquals(
      debugging.type(debugger, "continue; info locals"):match "\n(yes = .*)",
      [[
yes = true
small = -5
huge = 18446744073709551615
tenth = 0.1
third = 0.33333334
colour = BLUE
other = 3
unset = <unset>
grid = {{1, 2}, {8, 9}}
half_set = {<unset>, 4}
odd = {tag = 97, {bits = 1065353216, number = 1.0}, where = data + 2}
before = data - 1
none = NULL
cell = &grid[1][0]
tag = &odd.tag
byte = (char *)data + 3
second = shared + 1
whole = 2.0
fraction = 0.25
]]
   )
end

function suite.test_a_store_through_a_pointer_from_a_struct_reaches_its_variable()
   luaunit.skipIf(expect.driver == "rusticl", "its compiler crashes on the copy of this struct")
   local _ <close> = with_window(8)
   local debugger = debugging.open({ 0 }, function()
      kiln
         .compile([[
typedef struct { private int *at; } Holder;
void add(Holder holder) { holder.at[1] += 10; }
kernel void k(global int *out) {
    int numbers[3] = {1, 2, 3};
    Holder holder = {numbers};
    for (int i = 0; i < 4; i++) add(holder);
    *out = numbers[1];
}]])
         .k(1, kiln.buffer("int", 1))
   end)
   expect.contains(
      debugging.type(debugger, "continue; info locals"),
      "numbers = {1, 42, 3}",
      "{at = numbers + 0}"
   )
end

function suite.test_any_turn_of_a_long_loop_is_in_reach_with_one_window()
   luaunit.skipIf(is_slow, "too slow to run")
   local debugger = debugging.open({ 3 }, function()
      kiln
         .compile([[
kernel void k(global long *out, int turns) {
    long sum = 0;
    for (int i = 0; i < turns; i++)
        sum += i;
    out[get_global_id(0)] = sum;
}]])
         .k(4, kiln.buffer("long", 4), 300000)
   end)
   local printed = debugging.type(
      debugger,
      "next 2; turn 250001; print sum; turn 7; print sum; continue; print sum"
   )
   expect.contains(printed, "$1 = 31249875000\n", "$2 = 15\n", "$3 = 44999850000\n")
   luaunit.assertTrue(debugger.events.stop - debugger.events.start <= log.WINDOW)
   luaunit.assertErrorMsgContains(
      "has 300000 turns",
      debugging.type,
      debugger,
      "reverse-next 2; turn 300001"
   )
end

function suite.test_local_memory_is_as_it_was_at_each_barrier()
   local debugger = debugging.open({ 5 }, function()
      kiln
         .compile([[
kernel void k(global int *out, local int *doubled) {
    local int sums[4];
    int me = get_local_id(0);
    sums[me] = get_global_id(0);
    for (int reach = 2; reach > 0; reach /= 2) {
        doubled[me] = 2 * reach;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach) sums[me] += sums[me + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sums[0];
}]])
         .k({ 8, group = 4 }, kiln.buffer("int", 8), kiln.local_array(4))
   end)
   local found, record = {}, debugger.record
   for nth = 1, 4 do
      debugger:pass_barrier()
      local clock =
         record:find { sites = record.program:sites_of_kind "barrier", to = debugger.position }
      found[nth] = ""
      for _, object in ipairs(record.program.objects) do
         found[nth] = found[nth]
            .. (
               object.space == "local" and debugger:format(debugger:local_value(object, clock))
               or ""
            )
      end
   end
   luaunit.assertEquals(found, {
      "{4, 4, 4, 4}{4, 5, 6, 7}",
      "{4, 4, 4, 4}{10, 12, 6, 7}",
      "{2, 2, 2, 2}{10, 12, 6, 7}",
      "{2, 2, 2, 2}{22, 12, 6, 7}",
   })
end

function suite.test_a_replay_that_differs_says_so_and_changes_nothing()
   local program = kiln.compile [[
kernel void ticket(global int *count, global int *out) { out[get_global_id(0)] = atomic_inc(count); }
kernel void count(global int *count, global int2 *pairs) {
    int i = get_global_id(0);
    atomic_inc(count);
    if (i % 2) pairs[i / 2].y = i; else pairs[i / 2].x = i + 1;
}]]
   local count, out = kiln.buffer("int", 1), kiln.buffer("int", 8)
   local debugger = debugging.open({ 0 }, function()
      program.ticket(8, count, out)
   end)
   local tickets = out:read()
   debugger:open(debugger.command, { tickets[1] > 0 and 0 or 1 })
   expect.contains(debugger.record.mismatch, "differs from the real launch: it leaves 0 in out[")
   luaunit.assertEquals({ count:get(0), out:read() }, { 8, tickets })
   debugger = debugging.open({ 3 }, function()
      program.count(8, count, out:as "int2")
   end)
   luaunit.assertNil(debugger.record.mismatch)
end

function suite.test_printf_is_silent_but_its_arguments_still_count()
   local debugger = debugging.open({ 0 }, function()
      kiln
         .compile([[kernel void k(global int *out) {
    int i = 1;
    printf("%.0d", i++ - 1);
    *out = i;
}]])
         .k(1, kiln.buffer("int", 1))
   end)
   expect.contains(debugging.type(debugger, "continue; print i"), "$1 = 2")
   luaunit.assertNil(debugger.record.mismatch)
end

return suite
