-- Elements of mapped and staged arrays: stores take effect, and reads see plain tables.
local algo = require "kiln.algo"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local pretty = require "kiln.features.console.pretty"

local suite = {}
local equals = luaunit.assertEquals

local program = kiln.compile [[
typedef struct { int tag; short2 grid[2][2]; } Inner;
typedef struct { int id; float3 pos; Inner inner; } Body;
typedef struct { float4 by; } Step;
kernel void sum(global float4 *out, Step step, float4 more) { *out += step.by + more; }
kernel void count(global int *out) { atomic_inc(out); }
]]
local Body = kiln.type(program, "Body")

local function body(id)
   local grid = { { { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } } }
   return { id = id, pos = { id, 0, 0 }, inner = { tag = 9, grid = grid } }
end

function suite.test_indexing_checks_the_index_the_value_and_the_mode()
   local bytes, vectors = kiln.buffer("uchar", { 1, 2 }), kiln.buffer("int2", { { 1, 2 } })
   local array, pairs = bytes:map(), vectors:map()
   array[1.0] = 255
   equals({ array[0], array[1.0] }, { 1, 255 })
   for fragment, mistake in
      next,
      {
         ["index 2 is out of range"] = { array, 2, 0 },
         ["index -1 is out of range"] = { array, -1, 0 },
         ["a whole number"] = { array, 0.5, 0 },
         ["cannot be changed"] = { array, "0", 0 },
         ["256"] = { array, 0, 256 },
         ["0.5"] = { pairs, 0, { 7, 0.5 } },
      }
   do
      expect.error(function()
         mistake[1][mistake[2]] = mistake[3]
      end, fragment)
   end
   equals({ array[0], pairs[0][1] }, { 1, 1 })
   array:release()
   pairs:release()
   expect.error(function()
      return array[0]
   end, "released")
   local reading <close> = bytes:map "read"
   expect.error(function()
      reading[0] = 3
   end, "mapped for reading")
end

function suite.test_a_store_to_any_member_reaches_the_memory()
   local buffer, staged = kiln.buffer(Body, { body(1), body(2) }), kiln.staging(Body, 2)
   buffer:read { into = staged, event = true }
   local map = buffer:map()
   for _, array in ipairs { map, staged } do
      local held = array[1]
      array[1].id = array[0].id + 4
      array[1].pos[2] = 0.5
      array[1].inner.grid[2][1][2] = -6
      held.inner.grid[1] = { { 0, 0 }, { 1, 1 } }
      for _, row in pairs(held.inner.grid) do
         row[2][1] = 70
      end
      equals(held.inner.grid[1][2][1], 70)
   end
   map:release()
   local grid = { { { 0, 0 }, { 70, 1 } }, { { 5, -6 }, { 70, 8 } } }
   local wanted = { body(1), { id = 5, pos = { 2, 0.5, 0 }, inner = { tag = 9, grid = grid } } }
   equals({ buffer:read(), staged:read() }, { wanted, wanted })
end

function suite.test_copies_and_replaced_elements_leave_the_memory_alone()
   local buffer = kiln.buffer(Body, { body(1), body(2) })
   local map = buffer:map()
   map[0], map[1] = map[1], map[0]
   equals(map:read(), { body(2), body(1) })
   local old, pos = map[0], map[0].pos
   map[0] = body(3)
   old.id, pos[1], map:get(0).id, map:read()[1].id = 7, 7, 7, 7
   local last = map[1]
   local last_pos = last.pos
   last.pos = { 1, 0, 0 }
   last_pos[1] = 7
   map:release()
   last.id = last.id + 7
   equals({ old.id, last.id, buffer:read() }, { 7, 8, { body(3), body(1) } })
end

function suite.test_an_element_serves_as_a_plain_table()
   local bodies, sizes = kiln.staging(Body, { body(1) }), kiln.staging("int2", { { 3, 2 } })
   local steps = kiln.staging(kiln.type(program, "Step"), { { by = { 1, 2, 3, 4 } } })
   local size, out = sizes[0], kiln.buffer("float4", 1)
   equals({ #size, rawlen(size), table.concat(size, "x"), next(size) }, { 2, 2, "3x2", 1, 3 })
   equals({ table.unpack(size) }, { 3, 2 })
   equals(pretty.format(bodies[0], 80), pretty.format(bodies:get(0), 80))
   program.sum(1, out, { by = steps[0].by }, steps[0].by)
   program.sum { 1, out = out, step = steps[0], more = steps[0].by }
   equals(out:get(0), { 4, 8, 12, 16 })
   equals(kiln.buffer(Body, { bodies[0] }):read(), { body(1) })
   kiln.expect(kiln.buffer("int", size), { 3, 2 })
   kiln.expect(kiln.buffer("int2", { { 3, 2 } }), { size })
   equals(algo.map(kiln.buffer("int2", 1), "v", { v = size }):read(), { { 3, 2 } })

   local counter = kiln.buffer("int", 4, 4)
   program.count(size, counter)
   program.count({ size, group = size }, counter)
   equals(counter:read { size = size }, { 12, 0, 0, 0, 0, 0 })
end

function suite.test_a_wrong_store_is_refused_at_its_line()
   local buffer = kiln.buffer(Body, { body(1) })
   local map = buffer:map()
   expect.error(function()
      map[0].idd = 1
   end, "did you mean 'id'")
   expect.error(function()
      map[0].pos[0] = 1
   end, "from 1 to 3")
   expect.error(function()
      map[0].inner.grid[1][1][2] = 40000
   end, "'2' is short", "-32768 to 32767")
   map:release()
   local readable <close> = buffer:map "read"
   expect.error(function()
      readable[0].id = 5
   end, "mapped for reading")
   equals(readable:read(), { body(1) })
end

return suite
