-- The command line's grammar.
local argparse = require "argparse"
local console = require "kiln.cli.console"
local native = require "kiln.native"
local text = require "kiln.core.text"

local options = {}

local MAX_SIDE = 16384
local EPILOG = [[
Options that start with -cl-, such as -cl-std=CL2.0, go to the compiler.
Exit status: 0 fine; 1 a script or build failed; 2 wrong usage; 3 a kernel crashed or hung.]]

---@param word string
---@return integer[]?
---@return string?
local function parse_size(word)
   local width, height = word:lower():gsub("×", "x"):match "^(%d+)x(%d+)$"
   width, height = tonumber(width) or 0, tonumber(height) or 0
   if math.min(width, height) < 1 or math.max(width, height) > MAX_SIDE then
      return nil,
         ("--size takes WIDTHxHEIGHT, each from 1 to %d, but got '%s'"):format(MAX_SIDE, word)
   end
   return { width, height }
end

---@param option string
---@param least integer
---@return fun(word: string): integer?, string?
local function count_parser(option, least)
   return function(word)
      local count = math.tointeger(tonumber(word) or -1)
      if not count or count < least then
         return nil,
            ("%s takes a whole number from %d up, but got '%s'"):format(option, least, word)
      end
      return math.min(count, math.maxinteger // 2) -- So that two can be added.
   end
end

---@param word string
---@return number?
---@return string?
local function parse_fps(word)
   local fps = tonumber(word)
   if not fps or fps < 0.01 or fps > 1000 then
      return nil, ("--fps takes a number from 0.01 to 1000, but got '%s'"):format(word)
   end
   return fps
end

---@param word string
---@return string[]?
---@return string?
local function parse_setting(word)
   local name, value = word:match "^([^=]+)=(.*)"
   return name and { name, value }, ("--set takes name=value, but got '%s'"):format(word)
end

---@param word string
---@return integer[]?
---@return string?
local function parse_item(word)
   local item = {}
   for part in (word .. ","):gmatch "([^,]*)," do
      local id = part:find "^%s*%d+%s*$" and math.tointeger(tonumber(part))
      if not id or #item == 3 then
         return nil, ("--item takes X, X,Y or X,Y,Z, counted from 0, but got '%s'"):format(word)
      end
      item[#item + 1] = id
   end
   return item
end

---@param command table
local function add_debug_options(command)
   command
      :option("--item", "Show what this work-item gives to WATCH.")
      :argname("X,Y")
      :convert(parse_item)
   command:flag("--trap-nan", "Stop at the first launch that writes a NaN or an infinity.")
end

---@param word string
---@return number?
---@return string?
local function parse_timeout(word)
   local seconds = tonumber(word)
   if not seconds or seconds < 0 then
      return nil, ("--timeout takes seconds, or 0 for no limit, but got '%s'"):format(word)
   end
   return seconds
end

---@param command table
local function add_timeout_option(command)
   command
      :option(
         "--timeout",
         "The longest that one launch may run. Default: 10 in live, else 0, none."
      )
      :argname("SECONDS")
      :convert(parse_timeout)
end

---@param word string
---@return integer[]?
---@return string?
local function parse_shard(word)
   local part, parts = word:match "^(%d+)/(%d+)$"
   part, parts = math.tointeger(tonumber(part) or 0), math.tointeger(tonumber(parts) or 0)
   if not (part and parts) or part < 1 or part > parts then
      return nil, ("--shard takes K/N, with K from 1 to N, but got '%s'"):format(word)
   end
   return { part, parts }
end

---@param command table
local function add_retune_option(command)
   command:flag("--retune", 'Search afresh in kiln.tune and group = "auto".')
end

---@param command table
local function add_build_options(command)
   command
      :option(
         "--device",
         "An index from `kiln devices`, gpu, cpu, or part of a name. Also: KILN_DEVICE."
      )
      :argname "SPEC"
   command
      :option("-D", "Define a macro in every program.")
      :argname("NAME[=VALUE]")
      :count("*")
      :target "defines"
   command
      :option("-I", "Search a folder for includes.")
      :argname("FOLDER")
      :count("*")
      :target "include"
end

---@param command table
local function add_sketch_options(command)
   command
      :argument(
         "FILE",
         "A Lua script, or a .cl file by itself. What follows `--` becomes a script's `arg`."
      )
      :target "file"
   add_build_options(command)
   add_timeout_option(command)
   command
      :option("--set", "Give a kiln.param its value.")
      :argname("NAME=VALUE")
      :count("*")
      :convert(parse_setting)
   command:option("--preset", "Start from saved values. --set wins over them."):argname "NAME"
   command
      :option("--size", "The frame's width and height. Default: 1280x720.")
      :argname("WxH")
      :convert(parse_size)
end

---@param command table
local function add_interop_option(command)
   command
      :option("--interop", "How pictures and vertices reach OpenGL.", "auto")
      :choices { "auto", "share", "external", "copy" }
end

---A command that runs the script in other Kilns, and reports on that.
---@param parser table
---@param name string
---@param summary string
---@return table command
local function add_judge(parser, name, summary)
   local command = parser:command(name, summary)
   add_sketch_options(command)
   command
      :option("--frames", "How many frames.", "1")
      :argname("N")
      :convert(count_parser("--frames", 1))
   command:flag("--json", "Print the report as JSON.")
   command:option("--worker"):hidden(true)
   return command
end

---@param command table
---@param name string
---@return table
local function option_of(command, name)
   for _, option in ipairs(command._options) do
      if option._name == name then
         return option
      end
   end
   error("no option " .. name)
end

---@param parser table
local function add_judges(parser)
   local check = add_judge(parser, "check", "Hunt overruns, races and uninitialised reads.")
   option_of(check, "--size"):description "The frame's width and height. Default: 80x48."
   option_of(check, "--device"):description "The device to use if Oclgrind is not installed."

   local compare =
      add_judge(parser, "compare", "Run on every device, and report where results part.")
   option_of(compare, "--device")
      :count("*")
      :target("devices")
      :description "Give it once for each device; the first is the reference. Default: all."
   compare:option("--tolerance", "The error allowed, as 1e-3 or 4ulp. Default: 1e-4."):argname "T"
   compare:option("--diff", "Draw the first difference in a PNG file."):argname "PATH"

   local profile = add_judge(parser, "profile", "Time every kernel and transfer.")
   option_of(profile, "--frames"):description "How many frames. Default: 60, or 3 with --counts."
   option_of(profile, "--frames")._default = nil
   profile:option("--trace", "Save a timeline that Perfetto opens."):argname "FILE.json"
   profile:flag("--counts", "Also count operations and bytes, under Oclgrind, at 320x180.")
end

---@param parser table
local function add_inspect(parser)
   local inspect = parser:command("inspect", "Show kernels' memory, registers, occupancy or code.")
   inspect:argument("FILE", "An OpenCL C file."):target "file"
   add_build_options(inspect)
   inspect:option("--kernel", "Only this one."):argname "NAME"
   for _, option in ipairs {
      { "--max-registers", "On NVIDIA: also what happens with at most this many.", 1 },
      { "--group", "The work-items in a group, for the occupancy. Default: 256.", 1 },
      { "--local-bytes", "What the local arguments will take.", 0 },
   } do
      inspect:option(option[1], option[2]):argname("N"):convert(count_parser(option[1], option[3]))
   end
   inspect:flag("--asm", "Print PTX on NVIDIA, or disassembly on PoCL.")
   inspect:flag("--json", "Print the report as JSON.")
end

---@param parser table
local function add_export(parser)
   local export = parser:command("export", "Record a run, and write it as a plain C program.")
   add_sketch_options(export)
   export:argument("DIR", "The folder for the program."):args("?"):target "folder"
   local frames, launch = count_parser("--frames", 1), count_parser("--launch", 1)
   export:option("--frames", "How many frames.", "1"):argname("N"):convert(frames)
   export:option("--launch", "Only this launch, as a bug report."):argname("N"):convert(launch)
   export:flag("--list", "Write nothing; print the launches with their numbers.")
   export:flag("--force", "Write into a folder that is not empty. Other files in it stay.")
   export:option("--worker"):hidden(true)
end

---@return table
local function make_parser()
   local parser =
      argparse("kiln", "Kiln runs OpenCL kernels from a few lines of Lua, and shows them live.")
         :command_target("command")
         :help_max_width(100)
         :epilog(EPILOG)
   parser:flag("--version", "Print the version."):action(function()
      print("kiln " .. native.system.version)
      os.exit(console.OK)
   end)

   local live = parser:command("live", "Open a window, and reload on every save.")
   add_sketch_options(live)
   live:flag("--hide-ui", "Fill the window with the picture alone.")
   live:flag("--no-guard", "Switch off ASSERT, and the guards round buffers.")
   live:flag("--no-verdict", "Do not compare a saved kernel with the one before.")
   add_debug_options(live)
   add_interop_option(live)
   add_retune_option(live)

   local run = parser:command("run", "Run without a window.")
   add_sketch_options(run)
   add_interop_option(run)
   run:flag("--guard", "Fail if a kernel leaves its buffers, or an ASSERT fails.")
   add_debug_options(run)
   run:option("--frames", "How many frames.", "1"):argname("N"):convert(count_parser("--frames", 1))
   run:option("--skip", "Run this many frames first, and save none of them.", "0")
      :argname("N")
      :convert(count_parser("--skip", 0))
   run:option("--fps", "Frames in a second of the sketch's time. Default: 60, or 50 for a GIF.")
      :argname("N")
      :convert(parse_fps)
   run:option("--out", "Save what is shown: x.png, frame%04d.png, x.mp4 or x.gif."):argname "PATH"
   add_retune_option(run)
   run:option("--shard", "Try only part K of N of each kiln.tune.")
      :argname("K/N")
      :convert(parse_shard)

   local build = parser:command("build", "Compile only, and list the kernels' signatures.")
   build:argument("FILE", "An OpenCL C file."):target "file"
   add_build_options(build)
   build:flag("--all-devices", "Show the verdict of every device's compiler.")
   build:option("--worker"):hidden(true)
   add_judges(parser)
   add_inspect(parser)
   add_export(parser)

   local repl = parser:command("repl", "Try Lua and kernels at a prompt.")
   add_build_options(repl)
   add_timeout_option(repl)

   local new = parser:command("new", "Make a folder with a sketch to start from.")
   new:argument("DIR", "The folder. No file in it is ever replaced."):target "folder"
   new:option("--from", "Copy this sample instead. A wrong name lists them."):argname "SAMPLE"

   local devices = parser:command("devices", "List platforms and devices.")
   devices:flag("--json", "Print every property as JSON.")
   devices:flag("--bench", "Measure and remember each device's peak bandwidth and flops.")
   devices:option("--device", "With --bench: measure this one alone."):argname "SPEC"
   return parser
end

---@class kiln.CommandLine
---@field command string
---@field file string
---@field arguments string[]
---@field device string?
---@field defines string[]?
---@field include string[]?
---@field compiler_options string[]
---@field settings table<string, string>
---@field preset string?
---@field size integer[]?
---@field frames integer
---@field skip integer
---@field fps number?
---@field timeout number?
---@field retune boolean?
---@field shard [integer, integer]?
---@field out string?
---@field guard boolean?
---@field no_guard boolean?
---@field no_verdict boolean?
---@field item integer[]?
---@field trap_nan boolean?
---@field hide_ui boolean?
---@field interop string
---@field json boolean?
---@field bench boolean?
---@field trace string?
---@field counts boolean?
---@field all_devices boolean?
---@field devices string[]
---@field tolerance string?
---@field diff string?
---@field folder string
---@field from string?
---@field launch integer?
---@field list boolean?
---@field force boolean?
---@field worker string?  Set in a Kiln that works for another: its part of the job.
---@field words string[]  All that follows the command.

---@param argv string[]
---@return kiln.CommandLine
function options.parse(argv)
   local own, compiler_options, arguments = {}, {}, nil
   for _, word in ipairs(argv) do
      if arguments then
         arguments[#arguments + 1] = word
      elseif word == "--" then
         arguments = {}
      elseif word:find "^%-cl%-" then
         compiler_options[#compiler_options + 1] = word
      else
         own[#own + 1] = word
      end
   end
   local parser = make_parser()
   if #own == 0 then
      console.stop(console.WRONG_USAGE, "give a command\n\n%s", parser:get_help())
   elseif own[1]:find "%.lua$" or own[1]:find "%.cl$" then
      console.stop(
         console.WRONG_USAGE,
         "give a command first: kiln live %s, or kiln run %s",
         own[1],
         own[1]
      )
   end
   local is_valid, result = parser:pparse(own)
   if not is_valid then
      local command = own[1]:find "^%a" and not result:find "^unknown command" and own[1] .. " "
         or ""
      result = result:gsub("^too many arguments", "%0; put a script's own after --")
      console.stop(console.WRONG_USAGE, "%s\nSee `kiln %s--help`.", text.trim(result), command)
   end
   result.arguments, result.settings = arguments or {}, {}
   result.compiler_options, result.skip = compiler_options, result.skip or 0
   result.words = { table.unpack(argv) }
   for i, word in ipairs(argv) do
      if word == result.command then
         table.remove(result.words, i)
         break
      end
   end
   for _, setting in ipairs(result.set or {}) do
      result.settings[setting[1]] = setting[2]
   end
   return result
end

return options
