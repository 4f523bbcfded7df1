-- Pastes includes into one text and remembers where each line came from. Drivers cannot be
-- trusted with `-I` or `#line`. Kiln does not evaluate `#if`: it pastes everything that might be
-- included, puts an `#error` where that fails, and lets the driver's preprocessor decide.
local files = require "kiln.core.files"
local native = require "kiln.native"
local paths = require "kiln.core.paths"
local scan = require "kiln.core.compiler.scan"
local text = require "kiln.core.text"
local units = require "kiln.core.compiler.unit"

local sources = {}

local MAX_DEPTH = 64
local MAX_REENTRIES = 3 -- Enough for a file that includes itself to stamp out templates.
local MAX_LINES = 1000000

---One pasting of a file.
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
---@field message string

---@class kiln.Source
---@field text string
---@field main kiln.Inclusion
---@field lines string[]
---@field inclusions kiln.Inclusion[]  For each line of the text.
---@field numbers integer[]  For each line of the text, its number in its file.
---@field problems kiln.SourceProblem[]  Raised by `#error kiln_problem_N`.
---@field fatal kiln.SourceProblem?  Set if there is no text to build.

---@class kiln.Resolver
---@field source kiln.Source
---@field include_folders string[]
---@field options string
---@field units table<string, kiln.Unit>  By identity.
---@field macros table<string, table<string, true>>  Every definition seen so far.
---@field undefined table<string, true>
---@field guard_owners table<string, string>
---@field once_macros table<string, string>
---@field scopes { is_open: boolean }[]  The conditional branches around the current line.
---@field settled table<string, { is_open: boolean }>  Where a file has made itself skippable.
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
   local line, column = scan.line_at(inclusion.unit.code, position)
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
---@param spelling string  With its quotes or angle brackets.
---@return string? path
---@return string[] folders  That were searched.
function Resolver:search(inclusion, spelling)
   local folders = spelling:sub(1, 1) == '"' and { inclusion.folder } or {}
   table.move(self.include_folders, 1, #self.include_folders, #folders + 1, folders)
   for _, folder in ipairs(folders) do
      local path = paths.join(folder, spelling:sub(2, -2))
      files.depend_on(path, "kernel")
      local status = native.file.status(path)
      if status and status.kind == "file" then
         return path, folders
      end
   end
   return nil, folders
end

---@param words string
---@return string?
local function literal_name(words)
   return words:match '^"[^"]+"' or words:match "^<[^>]+>"
end

---@param inclusion kiln.Inclusion
---@param directive kiln.Directive
---@return string? spelling
function Resolver:included_name(inclusion, directive)
   local literal = literal_name(inclusion.unit.code:sub(directive.rest_at, directive.last))
   local macro = directive.rest:match "^([%w_]+)%s*$"
   if macro == "__FILE__" and not inclusion.inline then
      return '"' .. paths.name(inclusion.path) .. '"'
   end
   local definitions = text.sorted_keys(self.macros[macro] or {})
   return literal or #definitions == 1 and literal_name(definitions[1]) or nil
end

---@param spelling string
---@param folders string[]
---@return string
local function explain_missing(spelling, folders)
   local name = spelling:sub(2, -2)
   local suggestion = #folders > 0 and files.suggest(paths.join(folders[1], name)) or ""
   if suggestion == "" then
      local searched = #folders > 0 and " in " .. text.list(folders, "or") or ""
      suggestion = searched .. "; add its folder with -I or the `include` option"
   end
   return ("'%s' file not found%s"):format(name, suggestion)
end

---@param child kiln.Inclusion
---@return string? # Why it must not be pasted.
local function check_nesting(child)
   local depth, repeats, cycle = 0, 0, { child.path }
   local ancestor = child.parent
   while ancestor do
      depth = depth + 1
      if repeats == 0 then
         table.insert(cycle, 1, ancestor.path)
      end
      repeats = repeats + (ancestor.identity == child.identity and 1 or 0)
      ancestor = ancestor.parent
   end
   if repeats >= MAX_REENTRIES then
      return ("include cycle: %s; add #pragma once to these files"):format(
         table.concat(cycle, " -> ")
      )
   elseif depth > MAX_DEPTH then
      return ("includes are nested more than %d deep"):format(MAX_DEPTH)
   end
end

---@param inclusion kiln.Inclusion
---@param directive kiln.LineDirective
---@return string? failure
function Resolver:include(inclusion, directive)
   local spelling = self:included_name(inclusion, directive)
   if not spelling then
      return '#include needs "FILE", <FILE>, or a macro that is defined once as one of those'
   end
   local path, folders = self:search(inclusion, spelling)
   if not path then
      return explain_missing(spelling, folders)
   end
   local identity = native.file.real_path(path) or path
   if not self.units[identity] then
      local code, reason = files.read_source(path)
      if not code then
         return ("cannot read %s: %s"):format(path, reason)
      end
      self.units[identity] = units.parse(code)
   end
   local unit, settled = self.units[identity], self.settled[identity]
   -- Leaving out what is sure to be guarded out keeps a web of headers from growing exponentially.
   if settled and settled.is_open and not self.undefined[unit.guard] then
      return nil
   end
   local child = { path = path, folder = paths.folder(path), identity = identity, unit = unit }
   child.parent, child.parent_line = inclusion, directive.first_line
   local failure = check_nesting(child)
   if not failure then
      self:paste(child)
   end
   return failure
end

---Whether the guard can be false only because this very file has been pasted before.
---@param inclusion kiln.Inclusion
---@return boolean
function Resolver:owns_guard(inclusion)
   local guard = inclusion.unit.guard
   if guard and not self.macros[guard] and not self.options:find(guard, 1, true) then
      self.guard_owners[guard] = inclusion.identity
   end
   return guard ~= nil and self.guard_owners[guard] == inclusion.identity
end

---@param directive kiln.Directive
function Resolver:track(directive)
   local name, scopes = directive.name, self.scopes
   if name == "endif" or units.SWITCHES[name] then
      table.remove(scopes).is_open = false
   end
   if units.OPENS[name] or units.SWITCHES[name] then
      scopes[#scopes + 1] = { is_open = true }
   end
   local macro, value = directive.rest:match "^([%w_]+)(.*)"
   if macro and name == "define" then
      self.macros[macro] = self.macros[macro] or {}
      self.macros[macro][text.trim(value)] = true
   elseif macro and name == "undef" then
      self.undefined[macro] = true
   end
end

---@param inclusion kiln.Inclusion
---@param directive kiln.LineDirective
---@return boolean # Whether the directive's own lines are to be left out.
function Resolver:rewrite(inclusion, directive)
   local line = directive.first_line
   if directive.name == "include" then
      local failure = self:include(inclusion, directive)
      if failure then
         self:emit_problem(problem_at(inclusion, directive.rest_at, failure))
      end
   elseif units.is_once(directive) then
      self:emit(inclusion, line, "#define " .. self.once_macros[inclusion.identity])
      self.settled[inclusion.identity] = self.scopes[#self.scopes]
   elseif directive.rest:find "__has_include%s*%(" and directive.name:find "if$" then
      local condition = directive.rest:gsub(
         '__has_include%s*%(%s*(["<].-[">])%s*%)',
         function(spelling)
            return self:search(inclusion, spelling) and "1" or "0"
         end
      )
      self:emit(inclusion, line, ("#%s %s"):format(directive.name, condition))
   elseif directive.name ~= "line" and not directive.name:find "^%d+$" then -- Those would upset the map.
      return false
   end
   return true
end

---@param inclusion kiln.Inclusion
function Resolver:paste(inclusion)
   local unit, identity, source = inclusion.unit, inclusion.identity, self.source
   if #source.lines + #unit.lines > MAX_LINES then
      local message =
         "with its includes the program passes the limit of %d lines; do they lack guards?"
      source.fatal = source.fatal or problem_at(inclusion, 1, message:format(MAX_LINES))
   end
   if source.fatal then
      return
   elseif unit.problem then
      return self:emit_problem(problem_at(inclusion, unit.problem.position, unit.problem.message))
   end
   if unit.has_once then
      self.once_macros[identity] = self.once_macros[identity]
         or "KILN_ONCE_" .. #text.sorted_keys(self.once_macros)
      self:emit(inclusion, 1, "#ifndef " .. self.once_macros[identity])
   end
   local owns_guard = self:owns_guard(inclusion)
   if owns_guard then
      self.settled[identity] = self.scopes[#self.scopes]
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
      if not (owns_guard and directive.depth == 0) then
         self:track(directive)
      end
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
end

---@class kiln.Recipe
---@field path string?  The file to read; or else
---@field code string?  the source itself,
---@field caller kiln.Caller?  and where a script gave it.
---@field folder string
---@field defines string[]  `#define` lines.
---@field include_folders string[]
---@field options string

---@param recipe kiln.Recipe
---@return kiln.Source? source
---@return string? reason  Why the main file cannot be read.
function sources.resolve(recipe)
   local code, reason = recipe.code, nil
   if recipe.path then
      code, reason = files.read_source(recipe.path, "kernel")
   end
   if not code then
      return nil, reason
   end
   local main = { folder = recipe.folder, unit = units.parse(code), inline = recipe.caller }
   main.path = recipe.path or recipe.caller.name
   main.identity = recipe.path and native.file.real_path(recipe.path) or ""

   local source = { main = main, lines = {}, inclusions = {}, numbers = {}, problems = {} }
   local resolver = setmetatable({
      source = source,
      include_folders = recipe.include_folders,
      options = recipe.options,
      units = { [main.identity] = main.unit },
      macros = {},
      undefined = {},
      guard_owners = {},
      once_macros = {},
      scopes = { { is_open = true } },
      settled = {},
   }, Resolver)
   if #recipe.defines > 0 then
      local unit = units.parse(table.concat(recipe.defines, "\n"))
      resolver:paste { path = "<defines>", folder = ".", identity = "<defines>", unit = unit }
   end
   resolver:paste(main)
   source.text = table.concat(source.lines, "\n") .. "\n"
   return source
end

---@param path string
---@return string # A C string literal.
local function quote(path)
   return '"'
      .. path:gsub('[%c"\\?]', function(character)
         return ("\\%03o"):format(character:byte())
      end)
      .. '"'
end

---The text with `#line` directives, if it asks for `__LINE__` or `__FILE__`. Drivers disagree
---about how to report errors in such a text, so diagnostics never come from it.
---@param source kiln.Source
---@return string?
function sources.numbered_text(source)
   if not source.text:find("__LINE__", 1, true) and not source.text:find("__FILE__", 1, true) then
      return nil
   end
   local starts, line, counted = { [1] = true }, 1, 0
   for after in scan.mask(source.text):gmatch "\n()" do
      line = line + scan.count_newlines(source.text, counted + 1, after - 1)
      starts[line], counted = true, after - 1
   end
   -- Before every logical line, because a false #if would hide an occasional one.
   local parts = {}
   for i, content in ipairs(source.lines) do
      local mark = starts[i]
         and ("#line %d %s\n"):format(source.numbers[i], quote(source.inclusions[i].path))
      parts[i] = (mark or "") .. content
   end
   return table.concat(parts, "\n") .. "\n"
end

return sources
