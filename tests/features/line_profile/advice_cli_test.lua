-- Advice: the first names each planted slowness, and good kernels get none.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local json = require "dkjson"
local kiln = require "kiln"
local luaunit = require "luaunit"
local planted = require "support.planted"

local suite = {}

local WORDS = {
   stride = { "read `in[i * columns + k]` with a stride of 16", "neighbouring elements" },
   field = { "`AT(bodies, i).mass`", "Keep `mass` in an array" },
   bank_conflict = { "`tile[x][y]` has a 32-way", "`tile[32][33]`" },
   divergence = { "this branch splits warps: 50%" },
   double = { "`0.999`, from `DAMPING`", "`0.999f`" },
   atomics = { "is contended" },
   repeated_reads = { "16 times each", "local memory" },
   scattered = { "`in[at[i] & mask]` at scattered" },
   few_groups = { "1 work-group of 256 cannot fill" },
   small_groups = { "work-groups of 8" },
   registers = { "`seen`" },
}

function suite.test_the_first_advice_names_the_planted_slowness_and_following_it_ends_that()
   for _, case in ipairs(planted(kiln.device().type == "gpu" and 2048 or 256)) do
      local first = kiln.profile(case.slow).advice[1] or {}
      luaunit.assertEquals({ first.kind, first.line }, { case.kind, case.line })
      expect.contains(first.message .. first.remedy, table.unpack(WORDS[case.kind]))
      luaunit.assertEquals(kiln.profile(case.fixed).advice, {}, case.kind)
   end
end

local box = Sandbox.new {
   ["tools.h"] = "float twice(float v) {\n    return 2 * v;\n}\n",
   ["good.cl"] = [[
#include "tools.h"
typedef struct { float x, y, z, w; } Point;
kernel void stencil(global const float *in, global float *out, int n) {
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    if (x < 0)
        out[0] = 0;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[i] = twice(in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) - 8 * in[i];
}
kernel void all_fields(global const Point *points, global float *out) {
    int i = get_global_id(0);
    out[i] = points[i].x + points[i].y + points[i].z + points[i].w;
}
kernel void reduce(global const float *in, global int *total) {
    local float sums[256];
    int lane = get_local_id(0);
    sums[lane] = in[get_global_id(0)];
    for (int half_size = 128; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < half_size)
            sums[lane] += sums[lane + half_size];
    }
    if (lane == 0)
        atomic_add(total, (int)sums[0]);
}
]],
   ["main.lua"] = [[
local kiln = require "kiln"
local program, n = kiln.program "good.cl", 256
local a, b = kiln.buffer("float", n, n), kiln.buffer("float", n, n)
program.stencil(a, a, b, n)
program.all_fields(#a, kiln.buffer(kiln.type(program, "Point"), #a), b)
program.stencil(0, a, b, n)
program.reduce({ #a, group = 256 }, a, kiln.buffer("int", 1))
require("kiln.algo").sum(a)
print "once"
]],
}

function suite.test_the_command_prints_the_source_with_a_margin_and_no_advice_for_good_kernels()
   local result = box:kiln { "profile", "main.lua", "--lines" }
   luaunit.assertEquals(result.status, 0, result.stderr)
   expect.contains(
      result.stdout,
      "stencil(), for one launch",
      "── tools.h",
      "Never ran: good.cl:6"
   )
   luaunit.assertStrMatches(
      result.stdout,
      "once\n[^\n]*2 builds in.* 64%.5 k +99%% +64%.5 k +2 +return 2 %* v;\n.*\nNo advice[^\n]*\n"
   )
   luaunit.assertEquals(select(2, result.stdout:gsub("for one launch", "")), 3)
end

function suite.test_json_has_the_lines_of_each_kernel()
   local result = box:kiln { "profile", "main.lua", "--lines", "--json", "--warp", "16" }
   local found = 0
   for _, kernel in ipairs(json.decode(result.stdout).kernels) do
      luaunit.assertEquals({ kernel.sample.warp, kernel.advice, kernel.counts }, { 16, {} })
      luaunit.assertTrue(kernel.lines[#kernel.lines].line > 1, kernel.name)
      for _, line in ipairs(kernel.name == "all_fields" and kernel.lines or {}) do
         found = line.line == 12 and line or found
      end
   end
   luaunit.assertEquals({
      found.file,
      found.executions,
      found.active_lanes,
      found.stride,
      found.flops.float,
      found.bytes.global,
   }, { "good.cl", 65536, 1, 4, 3 * 65536, { read = 16 * 65536, written = 4 * 65536 } })
   luaunit.assertAlmostEquals(found.coalescing, 5 / 17, 1e-6)
   expect.contains(
      box:kiln({ "profile", "main.lua", "--lines", "--warp", "500" }).stderr,
      "from 1 to 128"
   )
   expect.contains(
      box:kiln({ "profile", "main.lua", "--warp", "8" }).stderr,
      "--warp needs --lines"
   )
end

return suite
