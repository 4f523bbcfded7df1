-- Reads the command line by the grammar in commands.lua.
local argparse = require "argparse"
local commands = require "kiln.cli.commands"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local text = require "kiln.util.text"

local options = {}

local EPILOG = [[
Options that start with -cl-, such as -cl-std=CL2.0, go to the compiler.
Exit status: 0 success; 1 a script or build failed; 2 wrong usage; 3 a kernel crashed or hung.]]

---@param parser table
---@param option kiln.Option
local function add_option(parser, option)
   local takes_value = option.value or option.choices
   local element = parser[takes_value and "option" or "flag"](parser, option.name)
   element {
      description = option.help,
      hidden = not option.help,
      argname = not option.choices and option.value or nil,
      choices = option.choices,
      default = option.default,
      count = option.repeats and "*" or nil,
      target = option.field,
      convert = option.read and function(word)
         local value, wanted = option.read(word)
         return value, ("%s takes %s, but got '%s'"):format(option.name, wanted, word)
      end,
   }
end

---@param chosen string?  Only this command's options are added, to keep start-up fast.
---@return table
local function make_parser(chosen)
   local parser = argparse("kiln", commands.SUMMARY)
      :command_target("command")
      :help_max_width(100)
      :epilog(EPILOG)
   parser:flag("--version", "Print the version."):action(function()
      print("kiln " .. native.system.version)
      os.exit(messages.OK)
   end)
   for _, command in ipairs(commands.list) do
      local subparser = parser:command(command.name, command.help)
      if command.name == chosen then
         for _, argument in ipairs(command.arguments) do
            subparser
               :argument(argument.name, argument.help)
               :target(argument.field)
               :args(argument.is_optional and "?" or 1)
         end
         for _, option in ipairs(command.options) do
            add_option(subparser, option)
         end
      end
   end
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
---@field lines boolean?
---@field warp integer?
---@field all_devices boolean?
---@field devices string[]
---@field tolerance string?
---@field ignore string[]
---@field diff string?
---@field folder string
---@field from string?
---@field launch integer?
---@field launches [integer, integer]?
---@field inject boolean?
---@field reject_binaries boolean?
---@field kernel string?
---@field dap boolean?
---@field list boolean?
---@field force boolean?
---@field worker string?  Set in a worker process: its part of the job.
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
   local parser = make_parser(own[1])
   if #own == 0 then
      messages.stop(messages.WRONG_USAGE, "give a command\n\n%s", parser:get_help())
   elseif own[1]:find "%.lua$" or own[1]:find "%.cl$" then
      messages.stop(
         messages.WRONG_USAGE,
         "give a command first: kiln live %s, or kiln run %s",
         own[1],
         own[1]
      )
   end
   local is_valid, result = parser:pparse(own)
   if not is_valid then
      local command = own[1]:find "^%a" and not result:find "^unknown command" and own[1] .. " "
         or ""
      local own_words = own[1] == "capture" and "the application and its own" or "a script's own"
      result = result:gsub("^too many arguments", "%0; put " .. own_words .. " after --")
      messages.stop(messages.WRONG_USAGE, "%s\nSee `kiln %s--help`.", text.trim(result), command)
   end
   if result.guard and result.no_guard then
      messages.stop(messages.WRONG_USAGE, "give either --guard or --no-guard")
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
