-- Kiln installed from the build under test, and a user who may not write to it.
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"
local native = require "kiln.native"

local installation = {}

local function succeed(sandbox, command)
   local result = sandbox:run(command)
   luaunit.assertEquals(result.status, 0, result.stdout .. result.stderr)
   return result.stdout
end

-- A copy of what `meson install` reads, since it overwrites the log that `ninja uninstall` needs.
function installation.copy_build(sandbox)
   luaunit.skipIf(not native.file.status(Sandbox.BUILD .. "/meson-private"), "a bare binary")
   succeed(sandbox, { "ninja", "-C", Sandbox.BUILD, "share/kiln.1" })
   local copy =
      'mkdir -p build/meson-logs && cp -r "$0"/{kiln,libkiln_layer.so,share,meson-private} build/'
   succeed(sandbox, { "bash", "-c", copy, Sandbox.BUILD })
   return sandbox:path "build"
end

local prefix

-- It is installed once, through DESTDIR, and then moved to this folder and made read-only.
function installation.prefix()
   if not prefix then
      local sandbox = Sandbox.new()
      local build = installation.copy_build(sandbox)
      local staged = sandbox:path "à b"
      succeed(sandbox, { "meson", "install", "-C", build, "--no-rebuild", DESTDIR = staged })
      local move = [[
         binary=$(find "à b" -path '*/bin/kiln') && mv "${binary%/bin/kiln}" "où est" &&
         rm -r build && chmod a+x . "$TMPDIR" "$KILN_TEST_WORK"]]
      succeed(sandbox, { "sh", "-c", move })
      prefix = sandbox:path "où est"
   end
   return prefix
end

-- A sandbox, and a function that makes a command run in it with no home and as no root. Hold the
-- third result in a <close> variable: the installation is read-only until then.
function installation.stranger(files)
   local sandbox, folder = Sandbox.new(files), installation.prefix()
   succeed(sandbox, { "sh", "-c", 'chmod a+rwx . && chmod -R a+rX,a-w "$0"', folder })
   local is_root = succeed(sandbox, { "id", "-u" }) == "0\n"
   local function as_stranger(command)
      local words =
         { "env", "-u", "XDG_CACHE_HOME", "-u", "XDG_STATE_HOME", "-u", "POCL_CACHE_DIR" }
      if is_root then
         words =
            { "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", table.unpack(words) }
      end
      table.move(command, 1, #command, #words + 1, words)
      words.HOME, words.TMPDIR = folder, sandbox.folder
      return words
   end
   local is_readable = '! grep -h ^/ "$OCL_ICD_VENDORS"/*.icd | xargs -r ls 2>&1 | grep -q denied'
   if sandbox:run(as_stranger { "sh", "-c", is_readable }).status ~= 0 then
      succeed(sandbox, { "chmod", "-R", "u+w", folder })
      luaunit.skip "the driver is installed for this user alone"
   end
   return sandbox,
      as_stranger,
      setmetatable({}, {
         __close = function()
            succeed(sandbox, { "chmod", "-R", "u+w", folder })
         end,
      })
end

return installation
