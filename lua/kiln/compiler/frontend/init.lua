-- The front end: a program's outline, and its text with checks. clang and src/frontend/ make both
-- in a worker, and the disk cache keeps them.
local Process = require "kiln.util.process"
local Worker = require "kiln.util.worker"
local clang = require "kiln.compiler.frontend.clang"
local closer = require "kiln.util.closer"
local compile = require "kiln.compiler.compile"
local diagnostics = require "kiln.compiler.diagnostics"
local disk_cache = require "kiln.compiler.disk_cache"
local native = require "kiln.native"

local frontend = {}

---@class kiln.Position
---@field line integer  In the source's text.
---@field column integer

---@class kiln.OutlinedParameter: kiln.Position
---@field name string?
---@field in_macro kiln.Position?  Of its name, if a macro's definition has that.

---@class kiln.OutlinedFunction: kiln.Position
---@field name string
---@field is_kernel boolean
---@field has_local_variables boolean
---@field parameters kiln.OutlinedParameter[]
---@field body kiln.Position  Of its opening brace.
---@field calls table<string, true>  Built-ins too, and "asm", but no `get_` built-in that is only printed.
---@field first integer  With `last`, where it is in `preprocessed`.
---@field last integer
---@field text_first integer  With `text_last`, where it is in `text`.
---@field text_last integer
---@field first_site integer  With `last_site`, the numbers of its own.
---@field last_site integer

---@class kiln.Comment: kiln.Position
---@field text string  With its `//`, or its `/*` and `*/`.

---A place that the checks can report.
---@class kiln.Site: kiln.Position
---@field kind "read"|"write"|"atomic"|"barrier"|"assertion"|"block"|"operation"|kiln.EventKind
---@field owner string  The function that it is in.
---@field name string?  Of an image or a built-in; for WATCH and ASSERT, the argument as a C string.
---@field image string?  The image's type.
---@field unit integer?  Of a write to global memory: its offset and size are multiples of this.
---@field is_used boolean?  Of an atomic function: its result is.

---A variable, or a kernel's parameter, that pointers may refer to.
---@class kiln.CheckedObject
---@field name string?
---@field is_parameter boolean?  Then the front end gives only its name.
---@field space string
---@field type string  Of an element.
---@field element_size integer
---@field shape integer[]  Empty unless it is an array.

---@class kiln.ParsedProgram
---@field failure string?  Why there is no `text`.
---@field failure_line integer?
---@field functions kiln.OutlinedFunction[]?  This and the next four may outlast a failure, with fewer `calls`.
---@field comments kiln.Comment[]?  Those that the preprocessor does not skip, and that have an `@`.
---@field outer_calls table<string, true>?  Outside of functions, as in a `sizeof`.
---@field preprocessed string?
---@field has_warnings boolean?
---@field has_assertions boolean?
---@field text string?  With checks. This and what follows are there if it could be rewritten.
---@field sites kiln.Site[]
---@field objects kiln.CheckedObject[]
---@field has_untraced_global boolean  Some pointer's object cannot be told from the source.
---@field has_untraced_local boolean
---@field may_write_const boolean  Through a parameter that points to `const`.
---@field table_size integer
---@field local_unit integer
---@field dependences table<string, kiln.Dependence>  By kernel.
---@field number_count integer  Of the calls of `kiln_number`.
---@field numbers { bits: integer, text: string }[]?  For a temporary build: what each lane stands for.
---@field types table[]  Of a trace: `kiln.ValueType`s that refer to each other by number.

---See src/frontend/dependence.h.
---@alias kiln.Dependence { has_loop: boolean, needs_group: boolean, parameters: integer }

---A user's expression, to be evaluated whenever a work-item passes a site of a trace.
---@class kiln.Probe
---@field site kiln.TracedSite
---@field preprocessed string  The program that has the site.
---@field expression string
---@field is_condition boolean?

---@class kiln.ParseOptions
---@field has_assertions boolean?
---@field is_thorough boolean?  With the checks of `kiln check`.
---@field only_kernel string?  Gets the events of a trace,
---@field is_counted boolean?  or those of a line profile.
---@field probe kiln.Probe?  For a trace.
---@field marked_lines table<integer, string>?  For a temporary build: they replace the source's.
---@field allows_cpp boolean?  Then use only the outline, which lacks templates and methods.

---@type kiln.Worker?
local idle_worker

---@return kiln.Worker
local function start_worker()
   return Worker.start({ "--front-end" }, { takes_input = true, output = "/dev/null" })
end

---Has clang load while the driver does, for a run that is likely to parse a program.
function frontend.start_early()
   local found = not idle_worker and clang.find()
   if found then
      idle_worker = start_worker()
      local usual = { address_bits = 64 }
      idle_worker:command { clang = found, arguments = clang.arguments(usual, "", "") }
   end
end

---@param command kiln.FrontEndCommand
---@return table
local function ask_worker(command)
   -- A background build may be suspended or dropped in here, so the worker is its own meanwhile.
   ---@type kiln.Worker?
   local worker = idle_worker and not idle_worker.process:wait(0) and idle_worker or start_worker()
   idle_worker = nil
   local _ <close> = closer(function()
      local _ <close> = worker
   end)
   local answer
   assert(worker):command(command)
   while not answer do
      local status, is_idle = assert(worker):poll(function(message)
         answer = message
      end, function() end)
      if status then
         return { failure = "clang crashed while reading it", is_temporary = true }
      elseif is_idle then
         compile.pause()
      end
   end
   idle_worker, worker = worker, idle_worker
   return answer
end

---@param parsed kiln.ParsedProgram
---@param visit fun(position: kiln.Position)  Gets those of its sites and functions.
function frontend.visit_positions(parsed, visit)
   for _, site in ipairs(parsed.sites or {}) do
      visit(site)
   end
   for _, outlined in ipairs(parsed.functions or {}) do
      for _, position in ipairs { outlined, outlined.body, table.unpack(outlined.parameters) } do
         visit(position)
      end
      for _, parameter in ipairs(outlined.parameters) do
         if parameter.in_macro then
            visit(parameter.in_macro)
         end
      end
   end
end

---Moves the answer's positions from clang's input to the source.
---@param parsed table
---@param code string
---@param source_lines integer[]
local function relocate(parsed, code, source_lines)
   local function move(position)
      position.line = source_lines[position.line] or 1
   end
   frontend.visit_positions(parsed, move)
   for _, site in ipairs(parsed.sites or {}) do
      site.end_line = site.end_line and (source_lines[site.end_line] or site.line)
      move(site.literal or {})
   end
   local comments, line, line_start = {}, 1, 1
   for _, comment in ipairs(parsed.comments or {}) do
      local stop = code:find("\n", line_start, true)
      while stop < comment.first do
         line, line_start, stop = line + 1, stop + 1, code:find("\n", stop + 1, true)
      end
      local content = code:sub(comment.first, comment.last)
      comments[#comments + 1] = content:find("@", 1, true)
         and { line = source_lines[line], column = comment.first - line_start + 1, text = content }
   end
   parsed.comments = parsed.comments and comments
   parsed.failure_line, parsed.line = source_lines[parsed.line], nil
end

---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@param wanted kiln.ParseOptions
---@return kiln.ParsedProgram
function frontend.parse(context, source, options, wanted)
   local found = clang.find()
   local failure = source.spirv and "it is SPIR-V"
      or options:find "%-cl%-std=CLC" and not wanted.allows_cpp and "it is C++ for OpenCL"
      or not found and clang.MISSING
   if failure or not found then
      return { failure = failure }
   end
   local has_assertions = wanted.has_assertions and source.text:find("ASSERT", 1, true) ~= nil
   local binary = assert(native.file.status(Process.KILN)) -- A new Kiln may rewrite differently.
   local identity = ("%s %s %s %s %s %s %s"):format(
      found.program,
      binary.modified,
      binary.size,
      has_assertions or false,
      wanted.is_thorough or false,
      wanted.is_counted or false,
      wanted.only_kernel or ""
   )
   local numbered = require("kiln.compiler.line_numbers").text(source) or source.text
   local key = disk_cache.key(context.device, "front end", identity, options, numbered)
   local is_cached = not (wanted.probe or wanted.marked_lines)
   local parsed = is_cached and native.serializer.decode(disk_cache.get(key) or "")
   if parsed then
      return parsed
   end
   local directives =
      require("kiln.compiler.frontend.macros").directives(context, options, source.text)
   if not directives then
      return { failure = "the driver does not say which macros it defines" }
   end
   local input = require "kiln.compiler.frontend.input"
   local code, source_lines =
      input.make(source, directives, has_assertions, wanted.probe, wanted.marked_lines)
   parsed = ask_worker {
      clang = found,
      arguments = clang.arguments(context.device, options, code),
      code = code,
      is_thorough = wanted.is_thorough,
      only_kernel = wanted.only_kernel,
      is_counted = wanted.is_counted,
      around_probe = wanted.probe and input.around_probe(wanted.probe),
      expects_more = not compile.is_caching(),
   }
   relocate(parsed, code, source_lines)
   parsed.has_assertions = has_assertions or nil
   if is_cached and not parsed.is_temporary and compile.is_caching() then
      disk_cache.put(key, native.serializer.encode(parsed))
   end
   return parsed
end

---The program of a build as the front end sees it, whether or not the build has checks.
---@param build kiln.Build
---@return kiln.ParsedProgram
function frontend.of(build)
   build.parsed = build.parsed or frontend.parse(build.context, build.source, build.options, {})
   return build.parsed
end

---Makes the types refer to each other. Call it once.
---@param parsed kiln.ParsedProgram
---@param device kiln.Device
---@return kiln.ValueType[]
function frontend.link_types(parsed, device)
   local types = parsed.types
   for _, type in ipairs(types) do
      type.element, type.pointee = types[type.element], types[type.pointee]
      type.size = type.pointee and (type.has_range and 16 or device.address_bits // 8) or type.size
      for _, field in ipairs(type.fields or {}) do
         field.type = types[field.type]
      end
   end
   return types
end

---Ask when reporting: a build outlives edits that move its inline source within the script.
---@param source kiln.Source
---@param position kiln.Position
---@return kiln.Place
function frontend.locate(source, position)
   local line = position.line
   return diagnostics.locate(source.inclusions[line], source.numbers[line], position.column)
end

---Source inside a script is slow to find, so this looks for each line once.
---@param source kiln.Source
---@return table<integer, kiln.Place> # Of the first word, by line of the source's text.
function frontend.places_of_lines(source)
   return setmetatable({}, {
      __index = function(places, line)
         places[line] =
            frontend.locate(source, { line = line, column = source.lines[line]:match "^%s*()" })
         return places[line]
      end,
   })
end

---@param source kiln.Source
---@param parsed kiln.ParsedProgram
---@return string # "file:line", of the cause of its `failure`.
function frontend.locate_failure(source, parsed)
   local line = parsed.failure_line
   local place = line and frontend.locate(source, { line = line, column = 1 })
   local caller = source.main.inline
   return place and ("%s:%d"):format(place.path, place.line)
      or caller and ("%s:%d"):format(caller.name, caller.line)
      or source.main.path
end

---@param source kiln.Source
---@param site { line: integer, column: integer, end_line: integer, end_column: integer }
---@return string # As it was written, on one line.
function frontend.text_of(source, site)
   local lines = { table.unpack(source.lines, site.line, site.end_line) }
   lines[#lines] = lines[#lines] and lines[#lines]:sub(1, site.end_column - 1)
   local written = table.concat(lines, " ")
   local before, own = written:sub(1, site.column - 1), written:sub(site.column)
   if own:gsub("%b()", ""):find ")" then -- It begins in an argument of a macro.
      own = (before:match "[%w_]+%s*%([^(]*$" or "") .. own
   end
   return (own:gsub("%s+", " "))
end

---@param site kiln.Site  Of WATCH or ASSERT.
---@return string # Its argument, as it was written.
function frontend.expression(site)
   return (site.name:sub(2, -2):gsub("\\(.)", "%1"))
end

---@param parsed kiln.ParsedProgram|{ functions: { name: string, calls: table<string, true> }[] }
---@param name string
---@return table<string, true> # That function, and all that it calls at any depth, built-ins too.
function frontend.reachable(parsed, name)
   local by_name, reached, waiting = {}, { [name] = true }, { name }
   for _, outlined in ipairs(parsed.functions or {}) do
      by_name[outlined.name] = by_name[outlined.name] or {}
      table.insert(by_name[outlined.name], outlined) -- It may be overloaded.
   end
   while #waiting > 0 do
      for _, outlined in ipairs(by_name[table.remove(waiting)] or {}) do
         for callee in pairs(outlined.calls) do
            waiting[#waiting + 1], reached[callee] = not reached[callee] and callee or nil, true
         end
      end
   end
   return reached
end

return frontend
