-- Releasing things at any time and in any order, and collecting what scripts drop.
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local mistakes = require "support.mistakes"
local native = require "kiln.native"
local random = require "support.random"

local suite = {}

local SOURCE = [[
kernel void touch(global float *out, read_only image2d_t image, sampler_t sampler) {
    out[0] += 1 + read_imagef(image, sampler, (int2)0).x;
}
]]

local function held_bytes()
   collectgarbage()
   collectgarbage()
   return native.memory.total_bytes()
end

-- One of everything, with work under way.
local function make_world(context, touch)
   local world = { touch = touch, queue = context:queue() }
   world.buffer, world.mapped = context:buffer("float", 1024), context:buffer("float", 8)
   world.aligned, world.misaligned = world.buffer:slice(512), world.buffer:slice(1, 8)
   world.image, world.sampler = context:image("rgba32f", 2, 2), context:sampler()
   world.map, world.staging = world.mapped:map(), context:staging("float", 1024)
   world.touch(1, world.aligned, world.image, world.sampler)
   world.event = world.touch(
      { 1, queue = world.queue, event = true },
      world.misaligned,
      world.image,
      world.sampler
   )
   world.reading = world.buffer:read { into = world.staging, event = true }
   return world
end

local NAMES = {
   "touch",
   "queue",
   "buffer",
   "mapped",
   "aligned",
   "misaligned",
   "image",
   "sampler",
   "map",
   "staging",
   "event",
   "reading",
}

local USES = {
   function(w)
      w.touch({ 1, queue = w.queue, after = w.event }, w.misaligned, w.image, w.sampler)
   end,
   function(w)
      w.touch({ 1, event = true }, w.aligned, w.image, w.sampler):wait()
   end,
   function(w)
      w.buffer:write(w.staging, { event = true, after = { w.reading } })
   end,
   function(w)
      w.aligned:copy_from(w.misaligned:clone(), { queue = w.queue })
   end,
   function(w)
      w.buffer:copy_from(w.misaligned)
   end,
   function(w)
      w.map[0] = w.staging[1] + w.image:get(0)[1]
   end,
   function(w)
      w.misaligned:write(w.map)
   end,
   function(w)
      w.reading:times_ns()
   end,
   function(w)
      w.queue:finish()
   end,
   function(w)
      w.image:clone():fill(1)
   end,
   function(w)
      w.buffer:slice(3):as("int"):read(0, 4)
   end,
   function(w)
      w.image.context:buffer("int", { 1 })
   end,
   function(w)
      return tostring(w.buffer), tostring(w.event), w.touch.work_group_size
   end,
}

-- A use either works, or says at the script's line that something was released.
local function try(use, world)
   local succeeded, message = pcall(use, world)
   if not succeeded then
      luaunit.assertStrMatches(message, "[^\n]*lifetime_device_test.lua:%d+: .*released.*")
   end
   return succeeded
end

function suite.test_any_order_of_teardown_is_safe_and_frees_everything()
   random.seed(9)
   local before = held_bytes()
   for _ = 1, 5 do
      local context = kiln.context()
      local world = make_world(context, context:compile(SOURCE).touch)
      for _, use in ipairs(USES) do
         luaunit.assertTrue(try(use, world))
      end
      local left = { "context", table.unpack(NAMES) }
      world.context = context
      while #left > 0 do
         local object = world[table.remove(left, math.random(#left))]
         if random.chance(0.8) then -- The others are left to the collector.
            object:release()
            object:release()
         end
         for _, use in ipairs(USES) do
            try(use, world)
         end
      end
   end
   luaunit.assertEquals(held_bytes(), before)
end

-- Runs `use` while the collector finishes a cycle at every allocation, and releases `victim` from
-- a finalizer in cycle number `delay`.
local function interrupt_by_finalizer(use, world, victim, delay)
   local function arm(left)
      setmetatable({}, {
         __gc = function()
            if left > 0 then
               return arm(left - 1)
            end
            victim:release()
         end,
      })
   end
   collectgarbage("incremental", 4, 1000, 40)
   collectgarbage()
   arm(delay)
   local succeeded = try(use, world)
   collectgarbage("incremental", 200, 100, 13) -- Lua's defaults.
   return succeeded
end

-- A hook can stand in for a finalizer between any two instructions, at a fraction of the cost.
local function interrupt_by_hook(use, world, victim, delay)
   debug.sethook(function()
      debug.sethook()
      victim:release()
   end, "", delay)
   local succeeded = try(use, world)
   debug.sethook()
   return succeeded
end

function suite.test_finalizers_may_release_things_in_mid_call()
   random.seed(10)
   local context <close> = kiln.context()
   local kept, refusals = context:compile(SOURCE), { 0, 0 }
   local function attempt(way, use, name, delay)
      local world = make_world(context, kept.touch)
      local interrupt = ({ interrupt_by_finalizer, interrupt_by_hook })[way]
      refusals[way] = refusals[way] + (interrupt(use, world, world[name], delay) and 0 or 1)
   end
   for delay = 0, 7 do
      attempt(1, USES[2], "aligned", delay)
      attempt(1, USES[3], "staging", 3 * delay)
   end
   for _ = 1, 300 do
      attempt(2, random.pick(USES), NAMES[math.random(2, #NAMES)], math.random(600))
   end
   luaunit.assertTrue(refusals[1] > 0 and refusals[2] > 0, table.concat(refusals, " "))
end

function suite.test_the_idle_hook_may_release_what_is_being_waited_for()
   random.seed(16)
   local touch = kiln.compile(SOURCE).touch
   local large <close> = kiln.buffer("uint16", 1 << 19)
   for _, use in ipairs(USES) do
      local world = make_world(touch.context, touch)
      native.hooks.set_idle(function()
         world[NAMES[math.random(2, #NAMES)]]:release()
      end)
      large:fill(1) -- Something to wait for.
      local succeeded, message = pcall(try, use, world)
      native.hooks.set_idle(nil)
      luaunit.assertTrue(succeeded, message)
   end
   luaunit.assertEquals(large:get(#large - 1)[16], 1)
end

function suite.test_use_after_release_says_what_was_released()
   local context = kiln.context()
   local parent, other = context:buffer("int", 4), context:buffer("int", 4)
   local slice, map = parent:slice(1), parent:map()
   parent:release()
   context:release()
   mistakes.check {
      { parent.read, { parent }, "buffer:read: the buffer has been released" },
      { slice.read, { slice }, "released along with its parent buffer" },
      { map.read, { map }, "the host array was released along with its parent buffer" },
      { other.read, { other }, "released along with its context" },
      { context.buffer, { context, "int", 1 }, "the context has been released" },
      { context.release, { kiln.buffer("int", 1).context }, "default context cannot be released" },
   }
end

function suite.test_views_and_maps_keep_a_dropped_buffer_alive()
   local slice = kiln.context():buffer("int", { 1, 2, 3 }):slice(1)
   local map = kiln.context():buffer("int", { 4, 5 }):map()
   held_bytes()
   luaunit.assertEquals({ slice:read(), map:read() }, { { 2, 3 }, { 4, 5 } })
end

function suite.test_a_slice_may_be_released_while_commands_use_it_and_its_parent()
   local program = kiln.compile "kernel void add(global int *x) { x[get_global_id(0)] += 1; }"
   local whole <close> = kiln.buffer("int", 2048)
   for _ = 1, 1000 do
      do
         local part <close> = whole:slice(1024, 16)
         program.add(16, part)
      end
      program.add(16, whole)
   end
   luaunit.assertEquals({ whole:get(0), whole:get(1024) }, { 1000, 1000 })
end

function suite.test_close_frees_at_once()
   local before = held_bytes()
   do
      local _ <close> = kiln.buffer("int", 100)
      local _ <close> = kiln.staging("int", 10)
      local _ <close> = kiln.image("rgba8", 1, 1)
      luaunit.assertEquals(native.memory.total_bytes(), before + 444)
   end
   luaunit.assertEquals(native.memory.total_bytes(), before)
end

function suite.test_dropped_buffers_are_collected_although_lua_sees_no_pressure()
   local before, peak = held_bytes(), 0
   collectgarbage "stop"
   for _ = 1, 24 do
      kiln.buffer("uint16", 1 << 18)
      peak = math.max(peak, native.memory.total_bytes() - before)
   end
   collectgarbage "restart"
   luaunit.assertTrue(peak <= 272 << 20, peak)
end

function suite.test_freed_memory_is_reused_and_zeroed()
   luaunit.skipIf(expect.driver == "oclgrind", "a simulator reuses nothing")
   local context <close> = kiln.context()
   local has_spare, count = native.memory.has_spare, 30000
   local first = context:buffer("int", count)
   first:fill(7)
   local view = first:slice(1024, 100)
   luaunit.assertFalse(has_spare(context, 4 * count))
   first:release()
   luaunit.assertTrue(has_spare(context, 4 * count))
   luaunit.assertFalse(has_spare(context, 4 * count + 1) or has_spare(context, 2 * count))
   local second = context:buffer("float", count)
   luaunit.assertFalse(has_spare(context, 4 * count))
   luaunit.assertNil(second:bytes():find "[^\0]")
   luaunit.assertFalse(pcall(view.read, view))

   local peak, before = 0, held_bytes()
   for _ = 1, 50 do
      context:buffer("int", 1 << 18)
      peak = math.max(peak, native.memory.total_bytes() - before)
   end
   luaunit.assertTrue(peak <= 20 << 20, peak)
   second:release()
   collectgarbage()
   for size = 1, 64 do
      context:buffer("int", size):release()
   end
   luaunit.assertTrue(has_spare(context, 4) and not has_spare(context, 4 * count))
   require("kiln.algo").trim(context)
   luaunit.assertFalse(has_spare(context, 4))
end

function suite.test_reused_memory_waits_for_its_last_user_on_another_queue()
   local context <close> = kiln.context()
   local old_queue, new_queue, count = context:queue(), context:queue(), 1 << 16
   local old = context:buffer("int", count)
   for _ = 1, 20 do
      old:fill(7, { queue = old_queue })
   end
   old:release()
   local state = { class = "buffer", context = context, type = kiln.type "int", shape = { count } }
   local new = require("kiln.cl.memory").allocate("test", state, { undefined = true })
   new:fill(1, { queue = new_queue })
   luaunit.assertTrue(new:bytes() == ("<i4"):pack(1):rep(count))
end

-- Stands in for a device that is full once `room` more bytes are held.
local function limit_memory(library, name, room)
   local real, limit = library[name], held_bytes() + room
   library[name] = function(...)
      if native.memory.total_bytes() > limit then
         return nil, "the driver failed with CL_MEM_OBJECT_ALLOCATION_FAILURE (-4)", true
      end
      return real(...)
   end
   collectgarbage "stop"
   return setmetatable({}, {
      __close = function()
         library[name] = real
         collectgarbage "restart"
      end,
   })
end

-- Some drivers fail as a buffer is made, and others when it is first used.
for name, library in pairs { create = native.memory, enqueue = native.transfer } do
   suite["test_a_failure_to_" .. name .. "_collects_and_retries"] = function()
      local _ <close> = limit_memory(library, name, 10000)
      local kept = { kiln.buffer("int", 1000) }
      for _, make in ipairs {
         function()
            return kiln.buffer("int", 1000)
         end,
         function()
            return kiln.buffer("int", ("\0"):rep(4000))
         end,
         function()
            return kept[1]:clone()
         end,
      } do
         for _ = 1, 5 do
            luaunit.assertEquals(make():get(999), 0)
         end
      end
      expect.error(function()
         for i = 2, 5 do
            kept[i] = kiln.buffer("int", 1000)
         end
      end, "cannot allocate 3.906 KiB more", "ALLOCATION_FAILURE", "release some")
   end
end

return suite
