-- Pastes includes into one text and remembers where each line came from. Drivers cannot be
-- trusted with `-I` or `#line`. Kiln does not evaluate `#if`: it pastes everything that might be
-- included, puts an `#error` where that fails, and lets the driver's preprocessor decide.
local IncludeMacros = require "kiln.compiler.include_macros"
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local search = require "kiln.compiler.include_search"
local text = require "kiln.util.text"
local units = require "kiln.compiler.unit"

local sources = {}

local MAX_LINES = 1000000
local MAX_BYTES = 64 << 20
local MAX_INCLUDES = 20000

---One expansion of a file. A file that is included twice has two.
---@class kiln.Inclusion
---@field path string  As messages show it.
---@field folder string
---@field identity string  The same for every path to one file.
---@field unit kiln.Unit
---@field inline kiln.Caller?  Set for source that a script gave as a string.
---@field parent kiln.Inclusion?
---@field parent_line integer?

---@class kiln.SourceProblem
---@field inclusion kiln.Inclusion
---@field line integer
---@field column integer
---@field message string|fun(): string  A function if it is slow to work out.

---@class kiln.Source
---@field text string
---@field main kiln.Inclusion
---@field lines string[]
---@field inclusions kiln.Inclusion[]  For each line of the text.
---@field numbers integer[]  For each line of the text, its number in its file.
---@field problems kiln.SourceProblem[]  Raised by `#error kiln_problem_N`.
---@field spirv string?  The module, if the program is one. `text` is then only a placeholder.
---@field fatal kiln.SourceProblem?  Set if there is no text to build.

---@class kiln.Resolver
---@field source kiln.Source
---@field include_folders string[]
---@field texts table<string, string>
---@field units table<string, kiln.Unit>  By identity.
---@field macros kiln.IncludeMacros
---@field bytes integer  Pasted so far.
---@field includes integer  Followed so far.
---@field undefined table<string, true>
---@field guard_owners table<string, string>
---@field once_macros table<string, string>
---@field once_count integer
---@field pasting table<string, true>
---@field scopes { is_open: boolean }[]  The conditional branches around the current line.
---@field guarded_scopes table<string, { is_open: boolean }>  The branch in which each file's guard was defined.
local Resolver = {}
Resolver.__index = Resolver

---@param inclusion kiln.Inclusion
---@param number integer
---@param line string
function Resolver:emit(inclusion, number, line)
   local source = self.source
   local at = #source.lines + 1
   source.lines[at], source.inclusions[at], source.numbers[at] = line, inclusion, number
end

---@param inclusion kiln.Inclusion
---@param position integer
---@param message string
---@return kiln.SourceProblem
local function problem_at(inclusion, position, message)
   local line, column = text.line_at(inclusion.unit.code, position)
   return { inclusion = inclusion, line = line, column = column, message = message }
end

---Costs only the directive's length, for there may be thousands under a false `#if`.
---@param inclusion kiln.Inclusion
---@param directive kiln.LineDirective
---@param message string|fun(): string
---@return kiln.SourceProblem
local function problem_in(inclusion, directive, message)
   local code = inclusion.unit.code:sub(directive.first, directive.last)
   local line, column = text.line_at(code, directive.rest_at - directive.first + 1)
   line = line + directive.first_line - 1
   return { inclusion = inclusion, line = line, column = column, message = message }
end

---Reports a problem if, and only if, the preprocessor reaches this line.
---@param problem kiln.SourceProblem
function Resolver:emit_problem(problem)
   local problems = self.source.problems
   problems[#problems + 1] = problem
   self:emit(problem.inclusion, problem.line, "#error kiln_problem_" .. #problems)
end

---@param inclusion kiln.Inclusion
---@param spelling string
---@return string? path
---@return string[] folders  That were searched.
function Resolver:find(inclusion, spelling)
   local folders = next(self.texts)
      and { ".", inclusion.folder, table.unpack(self.include_folders) }
   for _, folder in ipairs(folders or {}) do
      local path = paths.join(folder, spelling:sub(2, -2))
      if self.texts[path] then
         return path, {}
      end
   end
   return search.find(inclusion, spelling, self.include_folders)
end

---@param inclusion kiln.Inclusion
---@param directive kiln.LineDirective
---@param spelling string
---@return string|(fun(): string)|nil failure
function Resolver:include_file(inclusion, directive, spelling)
   self.includes = self.includes + 1
   if self.includes > MAX_INCLUDES then
      local message = "the program exceeds the limit of %d includes; do its headers lack guards?"
      self.source.fatal = problem_in(inclusion, directive, message:format(MAX_INCLUDES))
      return nil
   end
   local path, folders = self:find(inclusion, spelling)
   if not path then
      return function()
         return search.explain_missing(spelling, folders)
      end
   end
   local identity = native.file.real_path(path) or path
   if not self.units[identity] then
      local code, reason = self.texts[path], nil ---@type string?, string?
      if not code then
         code, reason = files.read_source(path)
      end
      if not code then
         return ("cannot read %s: %s"):format(path, reason)
      end
      self.units[identity] = units.parse(code)
   end
   local unit, guarded_scopes = self.units[identity], self.guarded_scopes[identity]
   -- Skipping what its guard would certainly exclude keeps nested headers from growing exponentially.
   local is_inside_guard = unit.guard and self.pasting[identity]
   if
      (guarded_scopes and guarded_scopes.is_open or is_inside_guard)
      and not self.undefined[unit.guard]
   then
      return nil
   end
   local child = { path = path, folder = paths.folder(path), identity = identity, unit = unit }
   child.parent, child.parent_line = inclusion, directive.first_line
   local failure = search.check_nesting(child)
   if failure then
      return failure
   end
   -- Testing the file's own guard around the #include is no condition at all.
   local is_redundant = directive.outer_guard
      and directive.outer_guard == unit.guard
      and IncludeMacros.literal(directive.rest)
      and self:owns_guard(child)
   local removed_scope = is_redundant and table.remove(self.scopes)
   self:paste(child)
   self.scopes[#self.scopes + 1] = removed_scope or nil
end

---@param name string  Of a directive.
function Resolver:track_scope(name)
   local scopes = self.scopes
   if name == "endif" or units.SWITCHES[name] then
      table.remove(scopes).is_open = false
   end
   if units.OPENS[name] or units.SWITCHES[name] then
      scopes[#scopes + 1] = { is_open = true }
   end
end

local NO_NAME = '#include needs "FILE", <FILE>, or a macro that is defined as one of those'

---@param inclusion kiln.Inclusion
---@param directive kiln.LineDirective
function Resolver:include(inclusion, directive)
   local function follow(spelling)
      local failure = not spelling and NO_NAME or self:include_file(inclusion, directive, spelling)
      if failure then
         self:emit_problem(problem_in(inclusion, directive, failure))
      end
   end
   local function branch(name, condition)
      self:emit(inclusion, directive.first_line, ("#%s %s"):format(name, condition or ""))
      self:track_scope(name)
   end
   local words = text.trim(directive.rest)
   if words == "__FILE__" and not inclusion.inline then
      return follow('"' .. paths.name(inclusion.path) .. '"')
   elseif not words:find "^[%w_]+$" then
      local unmasked = inclusion.unit.code:sub(directive.rest_at, directive.last)
      return follow(IncludeMacros.literal(unmasked) or self.macros:stringified(words))
   end
   branch("if", "0")
   for _, candidate in ipairs(self.macros:candidates(words)) do
      branch("elif", candidate.condition)
      follow(candidate.spelling)
   end
   branch "else"
   follow(nil)
   branch "endif"
end

---Whether the guard can be false only because this very file has been pasted before.
---@param inclusion kiln.Inclusion
---@return boolean
function Resolver:owns_guard(inclusion)
   local guard = inclusion.unit.guard
   if not guard or self.undefined[guard] then
      return false
   elseif not self.macros.definitions[guard] then
      self.guard_owners[guard] = inclusion.identity
   end
   return self.guard_owners[guard] == inclusion.identity
end

---@param inclusion kiln.Inclusion
---@param directive kiln.LineDirective
function Resolver:track_macro(inclusion, directive)
   local macro, definition = directive.rest:match "^([%w_]+)(.*)"
   local is_define = directive.name == "define"
   if not macro or not is_define and directive.name ~= "undef" then
      return
   elseif not is_define then
      self.undefined[macro] = true
   elseif self.guard_owners[macro] ~= inclusion.identity then
      self.guard_owners[macro] = nil
   end
   if definition:find '^%s*["<]' then -- Masking changes brackets in a file's name.
      local start = directive.rest_at + #macro + definition:find "%S" - 1
      local spelling = IncludeMacros.literal(inclusion.unit.code:sub(start, directive.last))
      definition = spelling and " " .. spelling or definition
   end
   for _, line in ipairs(self.macros:note(macro, is_define and definition or nil)) do
      self:emit(inclusion, directive.first_line, line)
   end
end

---@param inclusion kiln.Inclusion
---@param directive kiln.LineDirective
---@return boolean # Whether the directive's own lines are to be left out.
function Resolver:rewrite(inclusion, directive)
   local line = directive.first_line
   if directive.name == "include" then
      self:include(inclusion, directive)
   elseif units.is_once(directive) then
      self:emit(inclusion, line, "#define " .. self.once_macros[inclusion.identity])
      self.guarded_scopes[inclusion.identity] = self.scopes[#self.scopes]
   elseif directive.rest:find "__has_include%s*%(" and directive.name:find "if$" then
      local condition = directive.rest:gsub(
         '__has_include%s*%(%s*(["<].-[">])%s*%)',
         function(spelling)
            return self:find(inclusion, spelling) and "1" or "0"
         end
      )
      self:emit(inclusion, line, ("#%s %s"):format(directive.name, condition))
   elseif directive.name ~= "line" and not directive.name:find "^%d+$" then -- Those would break the line mapping.
      return false
   end
   return true
end

---@param inclusion kiln.Inclusion
function Resolver:paste(inclusion)
   local unit, identity, source = inclusion.unit, inclusion.identity, self.source
   self.bytes = self.bytes + #unit.code
   if #source.lines + #unit.lines > MAX_LINES or self.bytes > MAX_BYTES then
      local message = "with its includes the program exceeds the limit of %d lines or %s"
      source.fatal = problem_at(inclusion, 1, message:format(MAX_LINES, text.bytes(MAX_BYTES)))
   end
   if source.fatal then
      return
   elseif unit.problem then
      return self:emit_problem(problem_at(inclusion, unit.problem.position, unit.problem.message))
   end
   -- A file that is still being pasted may be skipped before it has included anything.
   local is_reentry = self.pasting[identity]
   self.pasting[identity] = true
   if unit.has_once then
      if not self.once_macros[identity] then
         self.once_count = self.once_count + 1
         self.once_macros[identity] = "KILN_ONCE_" .. self.once_count
      end
      self:emit(inclusion, 1, "#ifndef " .. self.once_macros[identity])
   end
   if is_reentry then
      self:track_scope "if"
   end
   local owns_guard = self:owns_guard(inclusion)
   if owns_guard then
      self.guarded_scopes[identity] = self.scopes[#self.scopes]
   end

   local next_line = 1
   local function copy_through(last)
      for number = next_line, last do
         self:emit(inclusion, number, unit.lines[number])
      end
      next_line = last + 1
   end
   for _, directive in ipairs(unit.directives) do
      copy_through(directive.first_line - 1)
      if source.fatal then
         return
      elseif not (owns_guard and directive.depth == 0) then
         self:track_scope(directive.name)
      end
      self:track_macro(inclusion, directive)
      if self:rewrite(inclusion, directive) then
         next_line = directive.last_line + 1
      end
   end
   copy_through(#unit.lines)
   if unit.lines[#unit.lines]:find "\\%s*$" then -- It would swallow the includer's next line.
      self:emit(inclusion, #unit.lines, "")
   end
   if unit.has_once then
      self:emit(inclusion, #unit.lines, "#endif")
   end
   if is_reentry and not source.fatal then
      self:track_scope "endif"
   end
   self.pasting[identity] = is_reentry
end

---@class kiln.BuildRequest
---@field earlier string[]?  Files that go before it, as if in one.
---@field path string?  The file to read; or else
---@field code string?  the source itself,
---@field caller kiln.Caller?  and where a script gave it.
---@field name string?  or else the name that messages give it.
---@field source kiln.Source?  Or the text with its includes pasted already.
---@field folder string
---@field defines string[]  `#define` lines.
---@field include_folders string[]
---@field texts table<string, string>?  Files by path, which an `#include` finds before any on disk.
---@field options string
---@field is_builtin boolean?  One of Kiln's own programs, which get no checks by default.

---@param path string
---@return kiln.Inclusion? inclusion
---@return string? failure
local function read_file(path)
   local code, reason = files.read_source(path, "kernel")
   if not code then
      return nil, ("cannot read %s: %s%s"):format(path, reason, files.suggest(path))
   end
   local identity = native.file.real_path(path) or ""
   return { path = path, folder = paths.folder(path), identity = identity, unit = units.parse(code) }
end

---@param build_request kiln.BuildRequest
---@return kiln.Source? source
---@return string? failure  If a file that it names cannot be read.
function sources.resolve(build_request)
   local main, failure
   if build_request.path then
      main, failure = read_file(build_request.path)
   else
      main = {
         path = build_request.name or build_request.caller.name,
         folder = build_request.folder,
         identity = "",
         inline = build_request.caller,
      }
      main.unit = units.parse(build_request.code)
   end
   if not main then -- Text has no zero bytes, which a module always does.
      local spirv = require "kiln.compiler.spirv"
      if build_request.earlier or not spirv.is_module(build_request.path) then
         return nil, failure
      end
      return spirv.read(build_request.path)
   end

   local source = { main = main, lines = {}, inclusions = {}, numbers = {}, problems = {} }
   local resolver = setmetatable({
      source = source,
      include_folders = build_request.include_folders,
      texts = build_request.texts or {},
      units = { [main.identity] = main.unit },
      macros = IncludeMacros.new(),
      bytes = 0,
      includes = 0,
      undefined = {},
      guard_owners = {},
      once_macros = {},
      once_count = 0,
      pasting = {},
      scopes = { { is_open = true } },
      guarded_scopes = {},
   }, Resolver)
   if #build_request.defines > 0 then
      local unit = units.parse(table.concat(build_request.defines, "\n"))
      resolver:paste { path = "<defines>", folder = ".", identity = "<defines>", unit = unit }
   end
   for _, path in ipairs(build_request.earlier or {}) do
      local inclusion, reason = read_file(path)
      if not inclusion then
         return nil, reason
      end
      resolver:paste(inclusion)
   end
   resolver:paste(main)
   source.text = source.fatal and "" or table.concat(source.lines, "\n") .. "\n"
   return source
end

return sources
