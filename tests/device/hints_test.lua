-- Habits from GLSL get a remedy from every compiler, and other errors get none.
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}

local function errors_of(statements)
   local head = "kernel void k(global float2 *out, float x, float2 p, int2 n) {\n"
   local is_built, report = pcall(kiln.compile, head .. table.concat(statements, "\n") .. "\n}")
   luaunit.assertFalse(is_built)
   return report
end

function suite.test_each_habit_gets_its_remedy()
   local statements, remedies = {}, {}
   for i, case in ipairs {
      { "vec3 v;", "calls it float3, and makes one with (float3)(...)" },
      { "n = ivec2(1, 2);", "calls it int2" },
      { "mat2 m;", "<kiln/matrix.h> has Mat2" },
      { "x = mod(x, 2.0f);", "x - y * floor(x / y)" },
      { "x = inversesqrt(x);", "rsqrt" },
      { "x = fract(x);", "x - floor(x)" },
      { "x = abs(x);", "fabs for floats" },
      { "x = atan(p.y, p.x);", "atan2(y, x)" },
      { "x = max(x, 0);", "1.0f a float" },
      { "p = (float2)n;", "use convert_float2(...)" },
      { "p = float2(1, 2);", "in brackets: (float2)(...)" },
      { "x = float(n.x);", "in brackets: (float)(...)" },
   } do
      statements[i], remedies[i] = case[1], case[2]
   end
   local report = errors_of(statements)
   for _, remedy in ipairs(remedies) do
      luaunit.assertStrContains(report, remedy)
   end
   if kiln.device().double_fp_config.fma then -- Elsewhere 0.5 is a float.
      luaunit.assertStrContains(errors_of { "p *= 0.5;" }, "write 0.5f")
   end
end

function suite.test_other_errors_are_left_alone()
   local report = errors_of { "x = mod;", "x = ;", "x = sin(x, x);" }
   luaunit.assertNil(report:match "error: [^\n]*; [^d]", report)
end

return suite
