-- Programs that others wrote: each kernel of theirs replays exactly, and they print what they did alone.
local Sandbox = require "support.sandbox"
local capturing = require "support.capturing"
local expect = require "support.expect"
local luaunit = require "luaunit"
local native = require "kiln.native"

local suite = {}

local equal = luaunit.assertEquals

local DEBIAN_PYTHON, SCRIPT =
   "/usr/bin/python3", Sandbox.ROOT .. "/tests/features/capture/libraries.py"

-- The run alone fills the library's cache of binaries, as a user's would be.
local function capture_all(command, kernels)
   local box = Sandbox.new()
   command.OPENCV_OPENCL_DEVICE = (":%s:"):format(require("kiln").device().type:upper())
   command.LD_PRELOAD = "" -- A shim cannot find a loader that the application opens itself.
   local alone = box:run(command)
   luaunit.skipIf(alone.status == 127 or alone.stderr:find "No module named", "it is not installed")
   equal(alone.status, 0, alone.stderr)
   local result = capturing.run(box, { "saved" }, command)
   equal({ result.status, result.stdout }, { 0, alone.stdout }, result.stderr)
   luaunit.assertNotStrContains(result.stderr, "cannot capture")
   local scripts = {}
   for _, name in ipairs(native.file.list(box:path "saved")) do
      scripts[name] = capturing.assert_replays(box, "saved/" .. name)
   end
   for _, name in ipairs(kernels) do
      luaunit.assertNotNil(scripts[name], name)
   end
   return scripts, box
end

function suite.test_debians_pyopencl()
   capture_all({ DEBIAN_PYTHON, SCRIPT, "pyopencl" }, { "axpb", "reduce_kernel_stage1" })
end

function suite.test_the_wheel_of_pyopencl_with_its_own_loader()
   local python = os.getenv "KILN_TEST_PYTHON"
   luaunit.skipIf(not python, "scripts/test --drivers installs it")
   capture_all({ python, SCRIPT, "pyopencl" }, { "axpb", "reduce_kernel_stage1" })
end

function suite.test_opencv_whose_pictures_are_bytes_with_room_to_spare()
   luaunit.skipIf(expect.driver == "intel", "OpenCV cannot load it")
   local scripts = capture_all({ DEBIAN_PYTHON, SCRIPT, "opencv" }, { "RGB2Gray", "bilateral" })
   expect.contains(
      scripts.RGB2Gray,
      'kiln.show(memory.dstptr:slice(0, 7000):as("uchar", 100, 70), { name = "dstptr" })',
      'kiln.show(memory.srcptr:slice(0, 21000):as("uchar", 3, 100, 70), { name = "srcptr" })'
   )
end

function suite.test_each_build_of_one_source_is_injected_from_its_own_folder()
   luaunit.skipIf(expect.driver ~= "pocl", "it releases a sampler too early")
   local box =
      Sandbox.new { ["one/value.h"] = "#define VALUE 1\n", ["two/value.h"] = "#define VALUE 2\n" }
   local command = { DEBIAN_PYTHON, SCRIPT, "variants" }
   expect.contains(capturing.run(box, { "--list" }, command).stderr, "k (EXTRA=10)")
   equal(capturing.run(box, { "--guard" }, command).stdout, "1 11 2 12 ")
   equal(capturing.run(box, { "saved" }, command).stdout, "1 11 2 12 ")
   box:write("saved/k-4/k.cl", (box:read("saved/k-4/k.cl"):gsub("EXTRA", "100")))
   equal(capturing.run(box, { "saved", "--inject" }, command).stdout, "1 11 2 102 ")
   box:write("two/value.h", "#define VALUE 3\n")
   local result = capturing.run(box, { "saved", "--inject" }, command)
   equal(result.stdout, "1 11 3 13 ")
   expect.contains(result.stderr, "k() is not replaced: its source or a header is not what")
end

function suite.test_clblast_and_clfft()
   luaunit.skipIf(expect.driver ~= "pocl", "they build slowly")
   capture_all(
      { DEBIAN_PYTHON, SCRIPT, "clblast_and_clfft" },
      { "Xdot", "XdotEpilogue", "fft_fwd" }
   )
end

function suite.test_ffmpegs_filters_and_an_edit_of_one()
   local command = {}
   local words = "ffmpeg -v error -init_hw_device opencl=o -filter_hw_device o -f lavfi -i testsrc2=s=64x48:d=0.1 "
      .. "-vf format=rgba,hwupload,avgblur_opencl=2,unsharp_opencl,hwdownload,format=rgba -f md5 -"
   for word in words:gmatch "%S+" do
      command[#command + 1] = word
   end
   local _, box = capture_all(command, { "avgblur_horiz", "avgblur_vert", "unsharp_local" })
   local own, path = box:run(command).stdout, "saved/avgblur_vert/avgblur_vert.cl"
   equal(capturing.run(box, { "saved", "--inject" }, command).stdout, own)
   box:write(path, (box:read(path):gsub("acc / count", "acc / count / 2")))
   local result = capturing.run(box, { "saved", "--inject" }, command)
   equal({ result.status, result.stdout == own }, { 0, false })
end

return suite
