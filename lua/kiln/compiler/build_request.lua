-- Turns the options of `kiln.program` and the command line into a build request.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local paths = require "kiln.util.paths"
local scan = require "kiln.compiler.scan"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"

local build_requests = {}

---From `-D`, `-I` and `-cl-`. They apply to all of the user's programs, and their defines take precedence.
---@type { defines: table<string, string>, include_folders: string[], options: string? }
build_requests.command_line = { defines = {}, include_folders = {} }

---@param number number
---@return string
local function number_literal(number)
   if number ~= number then
      return "NAN"
   elseif number == math.huge or number == -math.huge then
      return number > 0 and "INFINITY" or "-INFINITY"
   elseif number == math.mininteger and math.type(number) == "integer" then
      return "(-9223372036854775807L - 1)" -- Its magnitude is no valid literal.
   end
   return text.exact_number(number)
end

---Why a define cannot be written as one harmless line, if it cannot.
---@param name any
---@param value string
---@return string?
function build_requests.check_define(name, value)
   if type(name) ~= "string" or not name:gsub("%([%w_,. ]*%)$", ""):find "^[%a_][%w_]*$" then
      return ("%s cannot name a macro; use letters, digits and _"):format(errors.describe(name))
   end
   local _, unclosed = scan.mask(value)
   if unclosed or value:find "[\0\r\n]" or value:find "\\%s*$" or value:find "%?%?/%s*$" then
      return ("the value of %s must be one whole line of OpenCL C"):format(name)
   end
end

---@param who string
---@param given table
---@return string[]
local function define_lines(who, given)
   local lines = {}
   for name, value in next, given do
      if type(name) ~= "string" then
         errors.raise("%s: give defines by name, as in { N = 4, FAST = true }", who)
      end
      check.kind(who, ("define %s"):format(name), value, "number|string|boolean")
      -- False leaves the macro undefined, which both #if and #ifdef read as false.
      if value then
         local literal = value == true and "1"
            or math.type(value) and number_literal(value)
            or value
         local failure = build_requests.check_define(name, literal)
         if failure then
            errors.raise("%s: %s", who, failure)
         end
         lines[#lines + 1] = ("#define %s %s"):format(name, literal)
      end
   end
   table.sort(lines)
   return lines
end

---Splits at spaces as a shell does: quotes group, and a backslash protects the next character.
---@param who string
---@param options string
---@return string[]
local function split_words(who, options)
   local words, word, quote = {}, nil, nil
   for slash, character in (options .. " "):gmatch "(\\?)(.)" do
      if slash ~= "" then
         word = (word or "") .. (character:find "[%s\"'\\]" and "" or slash) .. character
      elseif character == quote then
         quote = nil
      elseif not quote and character:find "[\"']" then
         word, quote = word or "", character
      elseif not quote and character:find "%s" then
         words[#words + 1], word = word, nil
      else
         word = (word or "") .. character
      end
   end
   if word then
      errors.raise("%s: the options end inside a quote or after a backslash: %s", who, options)
   end
   return words
end

---Some drivers hand anything else to clang, where it may swallow the next option, write files,
---or end the process.
local OPTION_FORMS =
   { "^%-cl%-[%w_=.,+-]+$", "^%-nv%-[%w_=.-]+$", "^%-W[%w=+-]+$", "^%-O[0-3s]$", "^%-[gw]$" }

---@param who string
---@param option string
local function check_option(who, option)
   local standard = option:match "^%-cl%-std=(.*)"
   if standard and not standard:find "^CL%d%.%d$" and not standard:find "^CLC%+%+[%d.]*$" then
      errors.raise(
         "%s: '%s' is not a version of OpenCL C (CL_INVALID_BUILD_OPTIONS); write it as -cl-std=CL1.2",
         who,
         option
      )
   end
   for _, form in ipairs(OPTION_FORMS) do
      if option:find(form) then
         return
      end
   end
   errors.raise(
      "%s: '%s' is not an OpenCL compiler option (CL_INVALID_BUILD_OPTIONS); "
         .. "they look like -cl-fast-relaxed-math, -Werror or -DN=4",
      who,
      option
   )
end

---Moves `-I` and `-D` out of the compiler's options: drivers crash on some that Kiln can handle.
---@param who string
---@param options string|string[]
---@param defines table
---@param folders string[]
---@param refused string[]?  Gets the options that would otherwise be errors.
---@return string
local function split_options(who, options, defines, folders, refused)
   local words, kept, i = type(options) == "string" and split_words(who, options) or options, {}, 1
   while i <= #words do
      check.kind(who, "a compiler option", words[i], "string")
      local flag, value = words[i]:match "^%-([IDU])%s*(.*)"
      if value == "" then
         i = i + 1
         value = tostring(words[i] or errors.raise("%s: option -%s needs a value", who, flag))
      end
      if flag == "I" then
         folders[#folders + 1] = value
      elseif flag then
         local name, content = value:match "^([^=]*)=(.*)"
         defines[name or value] = flag == "D" and (content or true)
      elseif refused and not pcall(check_option, who, words[i]) then
         refused[#refused + 1] = words[i]
      else
         check_option(who, words[i])
         kept[#kept + 1] = words[i]
      end
      i = i + 1
   end
   return table.concat(kept, " ")
end

local OPTIONS = { defines = "table", include = "string|table", options = "string|table" }

---@param who string
---@param build_request table  Names the source; the other fields are filled in.
---@param options table?
---@param is_builtin boolean?  Kiln's own kernels ignore the command line.
---@return kiln.BuildRequest
function build_requests.complete(who, build_request, options, is_builtin)
   options = check.options(who, options, OPTIONS)
   local shared = is_builtin and { defines = {}, include_folders = {} }
      or build_requests.command_line
   local defines = tables.copy(options.defines or {})
   local folders = type(options.include) == "table" and { table.unpack(options.include) }
      or { options.include }
   build_request.options = split_options(who, options.options or "", defines, folders)
   build_request.options = text.trim(build_request.options .. " " .. (shared.options or ""))
   for name, value in pairs(shared.defines) do
      defines[name] = value
   end
   for i, folder in ipairs(folders) do
      folders[i] = paths.from_caller(who, folder)
   end
   table.move(shared.include_folders, 1, #shared.include_folders, #folders + 1, folders)
   build_request.defines, build_request.include_folders = define_lines(who, defines), folders
   build_request.is_builtin = is_builtin
   return build_request
end

---@class kiln.SplitOptions
---@field defines string[]  `#define` lines.
---@field include_folders string[]
---@field options string
---@field refused string[]  Those that a script could not give.

---@param who string
---@param options string  As another program gave them to the driver.
---@return kiln.SplitOptions
function build_requests.split(who, options)
   local defines, split = {}, { include_folders = {}, refused = {} }
   split.options = split_options(who, options, defines, split.include_folders, split.refused)
   split.defines = define_lines(who, defines)
   return split
end

---Raises if an option is wrong.
---@param defines table<string, string>
---@param include_folders string[]
---@param words string[]  The other options.
function build_requests.set_command_line(defines, include_folders, words)
   build_requests.command_line = {
      defines = defines,
      include_folders = include_folders,
      options = split_options("the command line", words, {}, {}),
   }
end

return build_requests
