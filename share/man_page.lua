-- Fills in the man page's template from the commands' own descriptions.
local commands = require "kiln.cli.commands"
local native = require "kiln.native"

local COMMON_FROM = 3 -- An option that this many commands share is described once.

local function escape(words)
   return (words:gsub("\\", "\\e"):gsub("%-", "\\-"))
end

local function bold(words)
   return "\\fB" .. escape(words) .. "\\fR"
end

local function italic(words)
   return "\\fI" .. escape(words) .. "\\fR"
end

-- Each sentence gets a line, as roff wants.
local function prose(help)
   return (
      escape(help):gsub("`(.-)`", "\\fB%1\\fR"):gsub("%. ", ".\n"):gsub("%f[^\n\0][.']", "\\&%0")
   )
end

local function describe_option(option)
   local value = option.choices and table.concat(option.choices, "|") or option.value
   local help = option.help
      .. (option.default and " Default: " .. option.default .. "." or "")
      .. (option.repeats and " May be repeated." or "")
   local usage = bold(option.name) .. (value and " " .. italic(value) or "")
   return (".TP\n%s\n%s"):format(usage, prose(help))
end

local function synopsis(command)
   local words = { bold("kiln " .. command.name) }
   for _, argument in ipairs(command.arguments) do
      words[#words + 1] = (argument.is_optional and "[%s]" or "%s"):format(italic(argument.name))
   end
   return table.concat(words, " ") .. " [" .. italic "options" .. "]\n.br"
end

local function describe_command(command, is_common)
   local parts, common = { ".SS kiln " .. command.name, prose(command.help) }, {}
   for _, argument in ipairs(command.arguments) do
      parts[#parts + 1] = (".TP\n%s\n%s"):format(italic(argument.name), prose(argument.help))
   end
   for _, option in ipairs(command.options) do
      if is_common[option] then
         common[#common + 1] = bold(option.name)
      elseif option.help then
         parts[#parts + 1] = describe_option(option)
      end
   end
   parts[#parts + 1] = common[1] and ".PP\nAlso:\n" .. table.concat(common, ",\n") .. "."
   return table.concat(parts, "\n")
end

---@param template string
---@return string
return function(template)
   local uses, is_common = {}, {}
   local parts = { SYNOPSIS = {}, COMMON_OPTIONS = {}, COMMANDS = {} }
   for _, command in ipairs(commands.list) do
      for _, option in ipairs(command.options) do
         uses[option] = (uses[option] or 0) + 1
         if uses[option] == COMMON_FROM and option.help then
            is_common[option] = true
            table.insert(parts.COMMON_OPTIONS, describe_option(option))
         end
      end
   end
   for i, command in ipairs(commands.list) do
      parts.SYNOPSIS[i], parts.COMMANDS[i] = synopsis(command), describe_command(command, is_common)
   end
   parts.VERSION = { native.system.version }
   parts.DATE = { os.date("!%Y-%m-%d", tonumber(os.getenv "SOURCE_DATE_EPOCH" or "")) }
   return (
      template:gsub("@([%u_]+)@", function(name)
         return table.concat(parts[name], "\n")
      end)
   )
end
