-- `meson install` and the Debian package. scripts/check-install tries both in a bare system.
local Sandbox = require "support.sandbox"
local commands = require "kiln.cli.commands"
local expect = require "support.expect"
local installation = require "support.installation"
local kiln = require "kiln"
local luaunit = require "luaunit"
local native = require "kiln.native"

local suite = {}

local function installed(path)
   return installation.prefix() .. "/" .. path
end

local function read(path)
   local file <close> = assert(io.open(path, "rb"))
   return file:read "a"
end

function suite.test_samples_stubs_headers_and_manual_are_those_of_the_checkout()
   local sandbox = Sandbox.new()
   local sources = {
      ["kiln/samples"] = "find samples -name '*.lua' -o -name '*.cl' | cut -d / -f 2-",
      ["kiln/stubs"] = "cd lua/meta && ls kiln*.lua",
      ["kiln/include"] = "cd kernels && find kiln -type f",
      ["doc/kiln"] = "find README.md docs -type f",
   }
   local origins = { ["kiln/samples"] = "samples/", ["kiln/stubs"] = "lua/meta/" }
   origins["kiln/include"], origins["doc/kiln"] = "kernels/", ""
   for place, listing in pairs(sources) do
      local names = sandbox:run({ "sh", "-c", 'cd "$0" && ' .. listing, Sandbox.ROOT }).stdout
      luaunit.assertNotEquals(names, "")
      for name in names:gmatch "[^\n]+" do
         local copy = read(installed(("share/%s/%s"):format(place, name)))
         luaunit.assertTrue(copy == read(origins[place] .. name), name)
      end
   end
end

function suite.test_a_sample_runs_from_elsewhere_with_no_home_and_no_root()
   local sandbox, as_stranger, _ <close> = installation.stranger()
   local sample = installed "share/kiln/samples/rings.cl"
   local words = { "run", sample, "--size", "32x16", "--out" }
   local command = as_stranger { installed "bin/kiln", table.unpack(words) }
   command[#command + 1] = "theirs.png"
   luaunit.assertEquals(sandbox:run(command), { status = 0, stdout = "", stderr = "" })
   words[2], words[#words + 1] = Sandbox.ROOT .. "/samples/rings.cl", "ours.png"
   sandbox:kiln(words)
   luaunit.assertEquals(kiln.load(sandbox:path "theirs.png").width, 32)
   luaunit.assertTrue(sandbox:read "theirs.png" == sandbox:read "ours.png")
end

function suite.test_capture_finds_its_layer()
   local application = Sandbox.BUILD .. "/tests/application"
   local result = Sandbox.new()
      :run { installed "bin/kiln", "capture", "--list", "--", application, "sequence" }
   expect.contains(result.stderr, "square  4 to 8")
end

local TUNING = [[
local kiln = require "kiln"
local out = kiln.buffer("int", 1)
local best = kiln.tune {
   "one.cl", file = arg[1], defines = { N = { 7 } },
   run = function(_, program) program.one(1, out) end,
}
best:run()
print(out:get(0))]]

local SAVING = [[
local path = arg[1]
print(select(2, require("kiln.sketch.presets").save({ path = path, params = { list = {} } }, "a")))
local tab = require("kiln.features.editor.tab").new(path, nil, print)
tab:open()
tab.document:assign({ "-- mine" }, { "n" })
print(tab:save(), tab.notice.text)]]

function suite.test_what_cannot_be_saved_beside_a_sample_says_so()
   local sandbox, as_stranger, _ <close> = installation.stranger {
      ["tune.lua"] = TUNING,
      ["one.cl"] = "kernel void one(global int *out) { *out = N; }",
      ["save.lua"] = SAVING,
      ["s.lua"] = 'print "ran"',
   }
   local results = installed "share/kiln/samples/heat.lua.tuning.json"
   local result =
      sandbox:run(as_stranger { installed "bin/kiln", "run", "tune.lua", "--", results })
   luaunit.assertEquals(
      { result.status, result.stdout:match "%S+\n$" },
      { 0, "7\n" },
      result.stderr
   )
   expect.contains(result.stderr, "results are not saved", "kiln new heat --from heat")

   local heat = installed "share/kiln/samples/heat.lua"
   result = sandbox:run(as_stranger { installed "bin/kiln", "run", "save.lua", "--", heat })
   local remedy = "this sample is read-only; make a copy with `kiln new heat --from heat`"
   expect.contains(result.stdout, "presets: " .. remedy, "false\tCannot save heat.lua: " .. remedy)

   result =
      sandbox:run(as_stranger { installed "bin/kiln", "run", "s.lua", "--out", installed "x.png" })
   luaunit.assertEquals({ result.status, result.stdout }, { 1, "" }) -- Before it runs.
   expect.contains(result.stderr, "x.png: Permission denied")
end

function suite.test_the_stand_in_cache_is_private()
   local sandbox, as_stranger, _ <close> =
      installation.stranger { ["s.lua"] = 'print(os.getenv "XDG_CACHE_HOME")' }
   local command = as_stranger { installed "bin/kiln", "run", "s.lua" }
   local cache = sandbox:run(command).stdout:match "[^\n]*"
   luaunit.assertStrMatches(cache, sandbox.folder:gsub("%p", "%%%0") .. "/kiln%-cache%-%d+")
   sandbox:run { "chmod", "a+w", cache }
   luaunit.assertEquals(sandbox:run(command).stdout, "nil\n")
   command.HOME = sandbox:path "not yet made"
   sandbox:run { "chmod", "go-w", cache }
   luaunit.assertEquals(sandbox:run(command).stdout, "nil\n")
end

function suite.test_another_programs_lua_path_hides_no_module()
   local result = Sandbox.new():kiln { "devices", "--json", LUA_PATH = "/nowhere/?.lua" }
   luaunit.assertEquals({ result.status, result.stderr }, { 0, "" })
end

function suite.test_missing_modules_are_named_with_their_packages()
   local sandbox = Sandbox.new {
      ["s.lua"] = 'package.path = "/nowhere/?.lua" os.exit(require "kiln.cli" { "devices" })',
   }
   local result = sandbox:kiln { "run", "s.lua" }
   luaunit.assertEquals(result.status, 1)
   expect.contains(result.stderr, "apt install lua-argparse", "/nowhere/?.lua")
end

function suite.test_the_man_page_is_clean_and_has_every_option_and_variable()
   local sandbox, path = Sandbox.new(), installed "share/man/man1/kiln.1"
   luaunit.assertEquals(
      sandbox:run { "mandoc", "-Tlint", "-Wwarning", path },
      { status = 0, stdout = "", stderr = "" }
   )
   local page = sandbox:run({ "mandoc", "-Tascii", "-Owidth=400", path }).stdout:gsub(".\b", "")
   local common = page:match "\nCOMMON OPTIONS(.-)\n%u"
   for _, command in ipairs(commands.list) do
      local section = page:match("\n   kiln " .. command.name .. "\n(.-)\n ? ? ?%a")
      local help = sandbox:kiln({ command.name, "--help" }).stdout
      expect.contains(section:gsub("  +", " "), command.help)
      for option in help:gmatch "\n   (%-[%a-]+)%f[ \n]" do
         local pattern = option:gsub("%-", "%%-") .. "%f[^%a-]"
         luaunit.assertNotNil(section:find(pattern), command.name .. " " .. option)
         luaunit.assertNotNil((common .. section):find("\n +" .. pattern), option)
      end
   end
   luaunit.assertNotStrContains(page, "--worker")
   for variable in read("docs/reference/commands.md"):gmatch "\n| `(%u+_[%u_]+)" do
      expect.contains(page:match "\nENVIRONMENT(.-)\n%u", variable)
   end
end

function suite.test_the_package_has_the_files_and_the_dependencies()
   local sandbox = Sandbox.new()
   luaunit.skipIf(not native.file.status "/usr/bin/dpkg-shlibdeps", "not Debian")
   local command = { Sandbox.ROOT .. "/scripts/package", (installation.copy_build(sandbox)) }
   command.DEBFULLNAME, command.DEBEMAIL = "Zoë $(Test)", "test@example.org"
   local result = sandbox:run(command)
   luaunit.assertEquals(result.status, 0, result.stderr)
   local package = result.stdout:match "[^\n]*"

   local control = sandbox:run({ "dpkg-deb", "--field", package }).stdout
   expect.contains(control, "Version: " .. native.system.version, "Zoë $(Test) <test@example.org>")
   local depends = control:match "Depends:([^\n]*)"
   expect.contains(depends, " liblua5.4", " libglfw3", " lua-argparse", " libjansson4", " libegl1")
   expect.contains(depends, " fonts-", " pocl-opencl-icd | opencl-icd", " clang (", " libclang1 (")

   local listing = sandbox:run({ "dpkg-deb", "--contents", package }).stdout
   for mode, owner, path in listing:gmatch "(%S+) (%S+) [^\n]- %./([^\n]*)" do
      local wanted = (path:find "/$" or path == "") and "drwxr-xr-x"
         or path == "usr/bin/kiln" and "-rwxr-xr-x"
         or "-rw-r--r--"
      luaunit.assertEquals({ mode, owner }, { wanted, "root/root" }, path)
   end
   for _, path in ipairs {
      "bin/kiln",
      "share/man/man1/kiln.1.gz",
      "share/applications/kiln.desktop",
      "share/icons/hicolor/scalable/apps/kiln.svg",
      "share/kiln/samples/heat.lua",
      "share/kiln/stubs/kiln.lua",
      "share/bash-completion/completions/kiln",
      "share/zsh/vendor-completions/_kiln",
      "share/fish/vendor_completions.d/kiln.fish",
   } do
      expect.contains(listing, " ./usr/" .. path .. "\n")
   end
end

return suite
