-- kiln debug --dap, with a client that others wrote.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"

local suite = {}

local box = Sandbox.new {
   ["sums.cl"] = [[
#include <kiln/complex.h>
kernel void sums(global float2 *out) {
    int i = get_global_id(0);
    float2 sum = (float2)(1, i);
    printf("%d\n", i);
    for (int k = 0; k < 3; k++) {
        // Squares it.
        sum = complex_mul(sum, sum);
    }
    out[i] = sum;
}
]],
   ["main.lua"] = [[
local kiln = require "kiln"
print "from the script"
kiln.program("sums.cl").sums(4, kiln.buffer("float2", 4))
]],
}

function suite.test_a_session()
   local result = box:run {
      os.getenv "KILN_TEST_PYTHON" or "python3",
      Sandbox.ROOT .. "/tests/features/debugger/dap_client.py",
      Sandbox.KILN,
   }
   luaunit.skipIf(
      result.stderr:find "No module named 'dap'",
      "scripts/test --drivers has dap-python"
   )
   luaunit.assertEquals(result.status, 0, result.stdout .. result.stderr)
   expect.contains(result.stderr, "from the script\n", "3\n")
   luaunit.assertEquals(
      result.stdout,
      [[
breakpoint 8 True
breakpoint 8 False
breakpoint 99 False
output: sums() over 4, launched at main.lua:3: work-item 2
breakpoint sums:8
True sums(), work-item 2
global float2 * out = out + 0; int i = 2; float2 sum = {-3.0, 4.0}; int k = 1;
float x = -3.0; float y = 4.0;
5.0
error: cannot evaluate 'nope': use of undeclared identifier 'nope'
step complex_mul:4 sums:8
// The body of <kiln
step sums:8
step sums:6
breakpoint sums:8
output: Start of the record.
entry sums:3
output: sums() over 4, launched at main.lua:3: work-item 3
output: sums (out=out + 0) at sums.cl:3
output: 3	    int i = get_global_id(0);
entry sums:3
error: Kiln does not support 'setVariable'
breakpoint sums:8
output: End of the record: work-item 3 has finished.
step sums:11
status 0
]]
   )
end

function suite.test_other_input_is_refused()
   for input, message in pairs {
      ["next\n"] = "leave out --dap",
      ["Content-Length: 99999999999\r\n\r\n"] = "the limit is 16 MiB",
      ["Content-Length: 3\r\n\r\n{x}"] = "not a JSON object",
   } do
      local result = box:kiln({ "debug", "--dap" }, input)
      luaunit.assertEquals({ result.status, result.stdout }, { 1, "" })
      expect.contains(result.stderr, message)
   end
   luaunit.assertEquals(box:kiln({ "debug", "--dap" }, "").status, 0)
end

return suite
