-- Choosing between share, external and copy, falling back, and getting the same pixels on each.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local handover = require "support.handover"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}

local CAN_SHARE = expect.driver == "nvidia"

-- A gradient as a colour, an image and a field, one after another as keys are pressed.
local FILES = {
   ["main.lua"] = [[
      local kiln = require "kiln"
      local colors, field, image = {}, {}, kiln.image("rgba8", 96, 64)
      for i = 0, 96 * 64 - 1 do
         colors[i + 1], field[i + 1] = { i % 96 * 2, i // 96 * 4, i % 251, 255 }, math.sin(i / 300)
      end
      image:write(colors)
      local sources = { image, kiln.buffer("float", field, 96, 64) }
      local source = kiln.param("source", 1)
      kiln.frame(function(frame)
         source.value = frame.pressed.n and 2 or source.value
         kiln.show(sources[source.value])
         print("frame", frame.index)
      end)
   ]],
}

local sandbox = Sandbox.new(FILES)

local function headless(source)
   local result =
      sandbox:kiln { "run", "main.lua", "--out", "out.png", "--set", "source=" .. source }
   luaunit.assertEquals(result.status, 0, result.stderr)
   local colors = {}
   for i, pixel in ipairs(kiln.load(sandbox:path "out.png"):read()) do
      colors[i] = ("%02x%02x%02x"):format(table.unpack(pixel))
   end
   return table.concat(colors)
end

local expected

local function assert_pictures(live)
   expected = expected or { headless(1), headless(2) }
   live:wait_for_output "frame\t8"
   luaunit.assertEquals(live:screenshot():color(95, 63), "befc77")
   luaunit.assertTrue(live:screenshot():area(0, 0, 96, 64) == expected[1])
   live:keys "n"
   live:wait("the field", function()
      return live:screenshot():area(0, 0, 96, 64) == expected[2]
   end)
end

local function start(interop, environment)
   environment = environment or {}
   table.move(
      { "main.lua", "--hide-ui", "--size", "96x64", "--interop", interop },
      1,
      6,
      1,
      environment
   )
   return Live.start(sandbox, environment)
end

-- Without a GPU, the shim stands in for the driver.
local function offering(path, command)
   command.SHIM_SHARING = not CAN_SHARE and path == "share" and "works" or nil
   command.SHIM_EXTERNAL = not CAN_SHARE and path == "external" and "works" or nil
   return command
end

for path, reason in pairs { share = "zero copy", external = "zero copy", copy = "as asked)" } do
   suite["test_pictures_with_" .. path] = function()
      local live <close> = start(path, offering(path, {}))
      assert_pictures(live)
      expect.contains(live:stderr(), ("interop %s (%s"):format(path, reason))
   end

   suite["test_every_byte_arrives_with_" .. path] = function()
      local live <close> = Live.start(
         Sandbox.new { ["main.lua"] = handover.script(CAN_SHARE) },
         offering(path, { "main.lua", "--hide-ui", "--size", "64x64", "--interop", path })
      )
      live:wait("the report", function()
         return live:stdout():find "host\n" or live:stderr():find "%.lua:"
      end)
      local crossing = path == "copy" and "bytes" or "nothing"
      local report = ("%s: 0 leaked, %s through the host\n"):format(path, crossing)
      luaunit.assertEquals(live:stdout(), report, live:stderr())
   end
end

function suite.test_auto_takes_external_where_sharing_fails()
   for mode, news in pairs {
      context = "interop external (zero copy, proved with a test pixel; no share: clCreateContext",
      late = "falling back to interop external (zero copy",
   } do
      local live <close> =
         start("auto", { SHIM_SHARING = mode, SHIM_EXTERNAL = not CAN_SHARE and "works" or nil })
      assert_pictures(live)
      expect.contains(live:stderr(), news)
   end
end

function suite.test_share_over_egl()
   luaunit.skipIf(CAN_SHARE, "NVIDIA's driver does not share over EGL")
   local live <close> = start("share", { SHIM_SHARING = "works", KILN_GL = "egl" })
   assert_pictures(live)
end

function suite.test_auto_names_its_choice()
   local live <close> = start "auto"
   assert_pictures(live)
   expect.contains(
      live:stderr(),
      CAN_SHARE and "interop share" or "interop copy (the driver has no cl_khr_gl_sharing or"
   )
end

for mode, reason in pairs {
   context = "no share: clCreateContext failed with CL_INVALID_OPERATION",
   texture = "no share: clCreateFromGLTexture failed with CL_INVALID_GL_OBJECT",
   acquire = "no share: clEnqueueAcquireGLObjects failed with CL_INVALID_GL_OBJECT",
   pixel = "no share: a test pixel did not reach OpenGL",
   large = "no share: clCreateFromGLTexture failed",
   late = "no share: clEnqueueAcquireGLObjects failed",
} do
   suite["test_auto_falls_back_when_" .. mode .. "_fails"] = function()
      local live <close> = start("auto", { SHIM_SHARING = mode })
      assert_pictures(live)
      expect.contains(live:stderr(), reason, CAN_SHARE and "interop external" or "interop copy")
      local is_late = mode == "large" or mode == "late"
      luaunit.assertEquals(live:stderr():find "warning: falling back" ~= nil, is_late)
   end
end

function suite.test_forcing_a_path_that_cannot_work()
   local command = { "live", "main.lua", "--interop", "share" }
   command.LD_PRELOAD, command.SHIM_SHARING = Sandbox.shim(), CAN_SHARE and "context" or nil
   local result = sandbox:kiln(command)
   luaunit.assertEquals(result.status, 1)
   expect.contains(
      result.stderr,
      "--interop share does not work with",
      "use --interop copy or auto"
   )
end

function suite.test_forced_sharing_that_fails_later_is_an_error()
   local live <close> = start("share", { SHIM_SHARING = "late" })
   live:wait_for_stderr "main.lua:11: kiln.show: interop share failed"
end

function suite.test_memory_of_another_context_is_copied()
   local live <close> = Live.start(
      Sandbox.new {
         ["main.lua"] = [[
         local kiln = require "kiln"
         kiln.show(kiln.context():buffer("uchar4", { { 1, 2, 3, 4 } }, 1, 1))
      ]],
      },
      {
         "main.lua",
         "--hide-ui",
         "--size",
         "64x64",
         SHIM_SHARING = not CAN_SHARE and "works" or nil,
      }
   )
   live:wait_for_color(32, 32, "010203")
end

function suite.test_a_picture_too_large_for_any_texture()
   local script = 'local kiln = require "kiln"; kiln.show(kiln.buffer("float", 200000, 1))'
   local live <close> = Live.start(
      Sandbox.new { ["main.lua"] = script },
      { "main.lua", SHIM_SHARING = not CAN_SHARE and "works" or nil }
   )
   live:wait_for_stderr "the picture is 200000 x 1, but this display shows at most"
   luaunit.assertNotStrContains(live:stderr(), "falling back")
end

function suite.test_no_display()
   local result = sandbox:kiln { "live", "main.lua", DISPLAY = "" }
   luaunit.assertEquals(result.status, 1)
   expect.contains(result.stderr, "cannot reach a display", "kiln run --out")
end

return suite
