-- kiln new
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local json = require "dkjson"
local luaunit = require "luaunit"

local equal = luaunit.assertEquals
local suite = {}

local function listing(box, folder)
   return box:run({ "sh", "-c", 'find "$0" -type f | sort', folder }).stdout
end

function suite.test_the_starter_draws_a_picture()
   local box = Sandbox.new()
   local result = box:kiln { "new", "it's é/deep", KILN_DEVICE = "none such" }
   equal({ result.status, result.stderr }, { 0, "" })
   local words = result.stdout:match "\n  kiln live ([^\n]+)"
   local command = Sandbox.quote(Sandbox.KILN) .. " run " .. words .. " --out a.png"
   result = box:run { "sh", "-c", command }
   equal({ result.status, result.stderr }, { 0, "" })
   local seen = {}
   for pixel in require("kiln").load(box:path "a.png"):bytes():gmatch "...." do
      seen[pixel] = true
   end
   local count = #require("kiln.util.text").sorted_keys(seen)
   luaunit.assertTrue(count > 1000, count .. " colours")
   expect.contains(box:read "it's é/deep/main.lua", "kiln live main.lua")
   for line in box:read("it's é/deep/starter.cl"):gmatch "[^\n]+" do
      luaunit.assertTrue(#line <= 68, "too wide for the editor as it first opens: " .. line)
   end
end

function suite.test_the_flags_let_clang_read_the_kernels_and_their_headers()
   local box = Sandbox.new()
   box:kiln { "new", ".", "--from", "raymarch" }
   local command = { "clang", "-fsyntax-only", "-Werror" }
   for flag in box:read("compile_flags.txt"):gmatch "[^\n]+" do
      command[#command + 1] = flag
   end
   command[#command + 1] = "raymarch.cl"
   equal(box:run(command), { status = 0, stdout = "", stderr = "" })
end

function suite.test_the_settings_name_stubs_that_stand_alone()
   local box = Sandbox.new()
   box:kiln { "new", "." }
   local folder, stubs = json.decode(box:read ".luarc.json")["workspace.library"][1], ""
   for path in listing(box, folder):gmatch "[^\n]+" do
      stubs = stubs .. box:read(path)
   end
   expect.contains(stubs, "---@meta kiln\n", "---@meta kiln.algo\n", "function algo.sum")
   for name in stubs:gmatch "[%s|<%[(](kiln%.%u%w*)" do
      local is_declared = stubs:find("%-%-%-@class " .. name .. "%f[%W]")
         or stubs:find("%-%-%-@alias " .. name .. "%f[%W]")
      luaunit.assertNotNil(is_declared, name .. " is not declared in lua/meta/kiln*.lua")
   end
end

function suite.test_a_sample_comes_with_its_kernel()
   local box = Sandbox.new()
   expect.contains(box:kiln({ "new", "s", "--from", "saxpy" }).stdout, "kiln run s/saxpy.lua")
   equal(box:kiln({ "run", "s/saxpy.lua" }).stdout, "2.0\t4.0\t6.0\n")
   expect.contains(box:read "s/saxpy.lua", "kiln run saxpy.lua\n")
   expect.contains(box:kiln({ "new", "r", "--from", "rings.cl" }).stdout, "kiln live r/rings.cl")
   expect.contains(box:read "r/rings.cl", "kernel void rings")
end

function suite.test_a_wrong_name_lists_the_samples()
   local box = Sandbox.new()
   local result = box:kiln { "new", "x", "--from", "haet" }
   equal({ result.status, listing(box, "x") }, { 2, "" })
   expect.contains(result.stderr, "did you mean 'heat'?", "\n  galaxy ", " Heat spreading")
end

function suite.test_the_samples_are_listed_without_a_display_or_a_device()
   local box = Sandbox.new()
   local result = box:kiln { "new", "--list", OCL_ICD_VENDORS = box.folder }
   equal({ result.status, result.stderr }, { 0, "" })
   luaunit.assertStrMatches(result.stdout, ".*Basics\n.*\n  saxpy +The smallest whole script\n.*")
   for _, words in ipairs { { "new" }, { "new", "x", "--list" }, { "live", "--preset", "a" } } do
      equal({ box:kiln(words).status, listing(box, "x") }, { 2, "" })
   end

   result = box:kiln { "live", DISPLAY = "", WAYLAND_DISPLAY = "" }
   equal(result.status, 1)
   expect.contains(result.stderr, "cannot reach a display", "kiln new --list")
   local advice = result.stderr:match "\n  (kiln new [^\n]*&&[^\n]*)"
   result = box:run { "sh", "-c", (advice:gsub("kiln", Sandbox.quote(Sandbox.KILN))) }
   equal({ result.status, box:read("heat.png"):sub(2, 4) }, { 0, "PNG" })
end

local AS_A_SAMPLE = [=[
assert(load([[
   local kiln = require "kiln"
   assert(require "kdtree_build")
   local x = kiln.buffer("int", 4)
   kiln.tune {
      program = "kernel void k(global int *x) { x[get_global_id(0)] = N / N; }",
      defines = { N = { 1, 2 } },
      run = function(_, program) program.k(4, x) end,
   }
]], "@[kiln] samples/experiments/made_up.lua"))()]=]

function suite.test_a_sample_inside_kiln_finds_its_modules_and_stores_no_tuning()
   local box = Sandbox.new { ["s.lua"] = AS_A_SAMPLE }
   local result = box:kiln { "run", "s.lua" }
   equal({ result.status, box:run({ "ls" }).stdout }, { 0, "s.lua\n" }, result.stderr)
end

function suite.test_a_read_only_folder_is_named_as_the_cause()
   local box = Sandbox.new()
   local as_user = '[ "$(id -u)" != 0 ] || set -- setpriv --bounding-set -dac_override "$@"'
   local script = "mkdir -m 555 locked; " .. as_user .. '; "$@" new locked/a/b'
   local result = box:run { "sh", "-c", script, "sh", Sandbox.KILN }
   luaunit.skipIf(result.stderr:find "setpriv", "root cannot give up its right to write here")
   equal(result.status, 1)
   expect.contains(result.stderr, "cannot make the folder locked/a/b: Permission denied")
end

function suite.test_nothing_is_overwritten()
   local box = Sandbox.new { ["a/starter.cl"] = "mine", ["b/.luarc.json"] = "{}", file = "mine" }
   local result = box:kiln { "new", "a" }
   expect.contains(result.stderr, "a already has starter.cl")
   equal(
      { result.status, listing(box, "a"), box:read "a/starter.cl" },
      { 1, "a/starter.cl\n", "mine" }
   )

   result = box:kiln { "new", "b" }
   expect.contains(result.stderr, 'add ".kiln/stubs" to its workspace.library')
   equal({ result.status, box:read "b/.luarc.json" }, { 0, "{}" })

   expect.contains(box:kiln({ "new", "file" }).stderr, "file is a file")
   expect.contains(box:kiln({ "new", "file/below" }).stderr, "cannot make the folder file/below")
   equal({ box:read "file", box:kiln({ "new", "" }).status }, { "mine", 2 })
end

function suite.test_an_experiment_is_to_be_timed_without_the_window()
   local printed = Sandbox.new():kiln({ "new", "lab", "--from", "divergence" }).stdout
   expect.contains(printed, "kiln run lab/divergence.lua --out chart.png\n")
   luaunit.assertNotStrContains(printed, "window")
end

return suite
