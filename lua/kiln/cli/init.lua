-- The program's entry: reads the command line, applies what commands share, and runs one.
local build_requests = require "kiln.compiler.build_request"
local commands = require "kiln.cli.commands"
local devices = require "kiln.cl.devices"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local usage = require "kiln.cli.usage"

local NO_DEVICE = { capture = true, devices = true, new = true }

---@param command_line kiln.CommandLine
local function apply_build_options(command_line)
   local defines = {}
   for _, define in ipairs(command_line.defines or {}) do
      local name, value = define:match "^([^=]*)=(.*)"
      local failure = build_requests.check_define(name or define, value or "1")
      if failure then
         messages.stop(messages.WRONG_USAGE, "-D %s: %s", define, failure)
      end
      defines[name or define] = value or "1"
   end
   local is_valid, reason = pcall(
      build_requests.set_command_line,
      defines,
      command_line.include or {},
      command_line.compiler_options
   )
   if not is_valid then
      messages.stop(messages.WRONG_USAGE, "%s", reason)
   end
end

---@param command_line kiln.CommandLine
local function choose_device(command_line)
   local spec = command_line.device or os.getenv "KILN_DEVICE" or ""
   if spec ~= "" then
      devices.choose(usage.device(spec, not command_line.device and "KILN_DEVICE: " or nil))
   end
end

local function require_argparse()
   if not package.searchpath("argparse", package.path) then
      messages.stop(
         messages.FAILED,
         "Lua 5.4 has no module argparse. Run `sudo apt install lua-argparse`, or install with "
            .. "LuaRocks and set LUA_PATH. It looked in %s",
         package.path
      )
   end
end

---@param argv string[]
---@return integer
local function run(argv)
   if argv[1] == "--complete" then
      print(require("kiln.cli.complete").answer { table.unpack(argv, 2) })
      return messages.OK
   elseif argv[1] == "--front-end" then
      return require "kiln.compiler.frontend.worker"()
   elseif argv[1] == "--mesh" then
      return require "kiln.formats.mesh_worker"()
   end
   require_argparse()
   local command_line = require("kiln.cli.options").parse(argv)
   local path = command_line.file
   local has_restarted = native.recovery.size "crash_message" > 0 -- Then the file may be mid-save.
   if path and not has_restarted and not native.file.status(path) then
      local _, reason = native.file.status(path)
      messages.stop(messages.WRONG_USAGE, "cannot read %s: %s%s", path, reason, files.suggest(path))
   end
   errors.warn:set(messages.report)
   require "kiln"
   local command = require(commands.by_name[command_line.command].module)
   apply_build_options(command_line)
   if command_line.shard or command_line.retune or command_line.timeout or command_line.worker then
      require("kiln.features.tune.settings").apply(command_line)
   end
   local needs_device = not NO_DEVICE[command_line.command]
   if needs_device and not (command_line.worker or ""):find "^oclgrind" then
      choose_device(command_line)
   end
   if (command_line.timeout or 0) > 0 and command_line.command ~= "live" then
      native.recovery.watch(command_line.timeout)
   end
   return command(command_line)
end

---@param argv string[]
---@return integer status
return function(argv)
   local _, result = xpcall(run, function(problem)
      return type(problem) == "table" and problem
         -- A message without a place in the source is meant for the user.
         or tostring(problem):find "^cannot " and {
            status = messages.FAILED,
            message = "kiln: " .. problem,
         }
         or {
            status = messages.FAILED,
            message = debug.traceback("kiln: internal error: " .. tostring(problem), 2),
         }
   end, argv)
   if type(result) == "table" then
      messages.report(result.message)
      return result.status
   end
   return result
end
