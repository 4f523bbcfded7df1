-- Correct kernels give the same bits with checks as without, and no finding.
local Sandbox = require "support.sandbox"
local checked_runs = require "support.checked_runs"
local expect = require "support.expect"
local luaunit = require "luaunit"
local parsing = require "support.parsing"

local suite = {}

local function program_of(name, launches, options)
   local file <close> = assert(io.open(Sandbox.ROOT .. "/tests/compiler/frontend/" .. name))
   return { name = name, code = file:read "a", launches = launches, options = options }
end

function suite.test_constructs()
   local program = program_of("constructs.cl", {})
   for name in program.code:gmatch "void ([%w_]+)%(PARAMETERS%)" do
      table.insert(program.launches, { name })
   end
   checked_runs.assert_clean { program }
   program.options = "-DKILN_IS_GPU=1"
   checked_runs.assert_clean({ program }, "default")
end

function suite.test_images()
   local arguments = "image(4), image(4, { layers = 4 }), image(4, 4), "
      .. "image(4, 4, { layers = 4 }), image(4, 4, 4), image(4, { buffer = true }), "
      .. "image(4, 4), kiln.sampler()"
   checked_runs.assert_clean { program_of("images.cl", { { "images", arguments } }) }
end

-- Only NVIDIA's results would show it.
function suite.test_samplers_are_passed_by_name()
   local program = program_of "images.cl"
   program.code = program.code:gsub("volume, WRAP", "volume, ( WRAP )")
   local text = parsing.parse(program.code).text
   expect.contains(text, "(line), (WRAP), ", "sample((plane), (WRAP), ", "(volume), (( WRAP )), ")
end

function suite.test_only_the_thorough_checks_leave_loops_rolled()
   local prelude = require "kiln.compiler.frontend.prelude"
   local parsed = parsing.parse(
      "kernel void k(global int *x) {\n  #pragma unroll 37\nfor (int i = 0; i < 37; i++) x[i] = 1; }",
      true
   )
   local function is_unrolled(wanted)
      return prelude.prepend(parsed, wanted, require("kiln").device()):find "unroll 37" ~= nil
   end
   luaunit.assertTrue(is_unrolled(require("kiln.features.sanitizer").PRELUDE))
   luaunit.assertFalse(is_unrolled(require("kiln.features.check.shadow_layout").prelude(parsed)))
end

function suite.test_opencl_c_1_1_which_has_no_static()
   local code = [[
kernel void put(global int *out) { out[get_global_id(0)] = 1; }
kernel void k(global int *out, global const int *in, constant int *table, local int *scratch) {
    put(out);
}]]
   checked_runs.assert_clean {
      { name = "old.cl", code = code, options = "-cl-std=CL1.1", launches = { { "k" } } },
   }
end

function suite.test_pointers_are_private_unless_they_must_be_generic()
   local private = "void f(private int *p) {} kernel void k(void) { int x, *p = &x; f(p); }"
   luaunit.assertNil(parsing.parse(private).failure)
   luaunit.assertNil(parsing.parse(program_of("generic.cl").code).failure)
end

function suite.test_the_name_of_an_address_space_cast_is_part_of_its_call()
   local code = "kernel void k(global int *x) { *x = to_global (to_global( x ))[1]; }"
   local text = parsing.parse(code).text
   expect.contains(text, "((void)0, to_global (to_global( x )))", "if (kiln_t10) { (*kiln_t7) = ")
end

function suite.test_generic_pointers_and_atomics()
   luaunit.skipIf(expect.driver ~= "intel", "needs all of OpenCL C 2.0")
   checked_runs.assert_clean {
      program_of("generic.cl", { { "anywhere" } }, "-cl-std=CL2.0"),
      program_of("generic.cl", { { "anywhere" } }, "-cl-std=CL3.0"),
   }
end

return suite
