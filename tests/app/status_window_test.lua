-- The status line.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local bars = require "kiln.app.bars"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}

function suite.test_short_device_names()
   for name, short in pairs {
      ["pthread-skylake-avx512-AMD EPYC"] = "AMD EPYC",
      ["cpu-znver3-AMD Ryzen 7 5800X 8-Core Processor"] = "AMD Ryzen 7 5800X",
      ["cpu-alderlake-12th Gen Intel(R) Core(TM) i7-1260P"] = "12th Gen Intel Core i7-1260P",
      ["Intel(R) Core(TM) i7-8550U CPU @ 1.80GHz"] = "Intel Core i7-8550U",
      ["llvmpipe (LLVM 15.0.6, 256 bits)"] = "llvmpipe",
      ["NVIDIA A100-SXM4-40GB"] = "NVIDIA A100-SXM4-40GB",
      ["gfx90a:sramecc+:xnack-"] = "gfx90a:sramecc+:xnack-",
      ["(null)"] = "(null)",
   } do
      luaunit.assertEquals(bars.short_device_name(name), short)
   end
end

local SCRIPT = 'local program = require("kiln").program "k.cl"\n'
local KERNEL = "kernel void k(global int *x) { x[0] = 1; }\n"
local WARN = 'require("kiln.util.errors").warn "%s"\n'
local ANY_WARNING = { "^%d+ warning", is_pattern = true }

local function start(files)
   local sandbox = Sandbox.new(files)
   return Live.start(sandbox, { "main.lua", "--size", "700x400" }), sandbox
end

function suite.test_the_device_is_named_briefly_and_a_note_is_no_warning()
   local live <close> = start { ["main.lua"] = WARN:format "kiln: note: all is well" }
   local interop = { "^OpenGL interop: %l+ %(", is_pattern = true }
   live:find "Up to date"
   luaunit.assertNil(live:locate(ANY_WARNING) or live:locate { "cl_khr", is_pattern = true })
   live:move(bars.short_device_name(kiln.device().name))
   live:find(interop)
   live:find(kiln.device().name)
end

function suite.test_a_warning_stays_until_its_file_is_saved_or_it_is_clicked()
   local live <close>, sandbox = start {
      ["main.lua"] = SCRIPT .. WARN:format("kiln: warning: first"):rep(2),
      ["k.cl"] = KERNEL .. "#warning careful\n",
   }
   live:find { "^2 warnings · k.cl:2: .*careful", is_pattern = true }
   sandbox:write("main.lua", SCRIPT)
   live:find { "^1 warning · k.cl:2: ", is_pattern = true }
   sandbox:write("k.cl", KERNEL)
   live:wait_until_gone(ANY_WARNING)
   sandbox:write("main.lua", SCRIPT .. WARN:format "kiln: warning: second")
   live:click "1 warning · second"
   live:find "kiln: warning: second"
   live:wait_until_gone(ANY_WARNING)
end

return suite
