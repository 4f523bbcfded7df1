-- One kernel, rewritten to have events: its sites, variables and types, and the builds that keep all
-- of those events or only some.
local Capture = require "kiln.capture"
local builds = require "kiln.compiler.build"
local frontend = require "kiln.compiler.frontend"
local log = require "kiln.features.debugger.trace.log"
local quirks = require "kiln.cl.quirks"

---@alias kiln.EventKind
---| "step"       Before a statement, a part of a loop's head, or a function's closing brace.
---| "turn"       At the start of a loop's body. The event's offset is the turn's number.
---| "call"       After the arguments.
---| "enter"
---| "return"     In the caller.
---| "declare"    Of a variable without an initializer.
---| "value"
---| "load"
---| "store"
---| "watch"
---| "probe"
---| "reference"  The name of a variable, which has no event.

---Sites refer to each other by number.
---@class kiln.TracedSite: kiln.Site
---@field number integer
---@field end_line integer
---@field end_column integer  After its last character.
---@field type kiln.ValueType?
---@field space string?  Of a load or a store.
---@field frame integer  The "enter" of its function.
---@field loop integer?  The "turn" of the innermost loop whose body has it.
---@field step integer?  Of its statement.
---@field turn integer?  Of the loop that this step starts.
---@field head_of integer?  Of a step in a loop's head: the step that starts the loop.
---@field user integer?  Is computed from it.
---@field value integer?  Has the value of its expression.
---@field callee integer?  An "enter".
---@field arguments integer[]?  Of a call; 0 for a constant.
---@field object integer?  The variable that it names or declares.
---@field is_fault boolean?  Its only event is a failed check.
---@field is_condition boolean?
---@field is_result boolean?  Of a `return`.
---@field is_target boolean?  The name is assigned to.
---@field is_partial boolean?  It stores some lanes of a vector, and its value is all of them.
---@field splice string?  See `Splice` in src/frontend/rewriter.h.
---@field first integer  With `last`, its text in the preprocessed program, if it has a `splice`.
---@field last integer

---@class kiln.TracedObject: kiln.CheckedObject
---@field number integer
---@field value_type kiln.ValueType  Of a variable, or of an argument's elements. An image has none.
---@field key string  The same in a program with a probe, where `number` may differ.
---@field is_output boolean?  An argument in global memory, or an image.
---@field position integer?  Among the parameters.
---@field frame integer?  This and what follows, of a variable.
---@field first integer  With `last`, its scope in the preprocessed program.
---@field last integer
---@field is_private boolean?
---@field starts_unset boolean?

---@class kiln.ValueType
---@field size integer
---@field scalar string?
---@field name string?  Of a struct, a union or an enum.
---@field enumerators table<integer, string>?
---@field element kiln.ValueType?  Of an array or a vector.
---@field count integer?
---@field is_vector boolean?
---@field fields { name: string, offset: integer, type: kiln.ValueType }[]?
---@field is_union boolean?
---@field pointee kiln.ValueType?
---@field space string?
---@field has_range boolean?  A pointer is held as an offset and an object's number.

---@class kiln.TracedProgram
---@field build kiln.Build
---@field kernel string
---@field parsed kiln.ParsedProgram
---@field sites kiln.TracedSite[]
---@field objects kiln.TracedObject[]
---@field layout kiln.LogLayout
---@field runs_groups boolean  A work-item depends on the others of its group.
---@field only_appends boolean  See `kiln_append` in kernels/checks/record.h.
---@field has_local_memory boolean
---@field handles table<string, kiln.Kernel>
---@field probes table<string, kiln.TracedProgram>
---@field sets table<string, table<integer, true>>
---@field places table<integer, kiln.Place>
local Program = {}
Program.__index = Program

local FAULT_KINDS = { read = true, write = true, atomic = true, assertion = true }
local HEADERS = { "state", "traced_faults", "ranges", "images", "events", "record", "gather" }

---@param parsed kiln.ParsedProgram
---@param kernel string
---@return boolean
local function depends_on_group(parsed, kernel)
   for name in pairs(frontend.reachable(parsed, kernel)) do
      if
         name:find "barrier$"
         or name:find "work_group_"
         or name:find "sub_group_"
         or name == "asm"
      then
         return true
      end
   end
   return false
end

---@param build kiln.Build
---@param kernel string
---@param probe kiln.Probe?
---@return kiln.TracedProgram|string # Or why there is none.
local function new(build, kernel, probe)
   local wanted = { only_kernel = kernel, has_assertions = true, probe = probe }
   local parsed = frontend.parse(build.context, build.source, build.options, wanted)
   if parsed.failure then
      return parsed.failure
   end
   local self = { build = build, kernel = kernel, parsed = parsed, has_local_memory = false }
   self.sites = parsed.sites --[=[@as kiln.TracedSite[]]=]
   self.objects = parsed.objects --[=[@as kiln.TracedObject[]]=]
   self.handles, self.probes, self.sets, self.places =
      {}, {}, {}, frontend.places_of_lines(build.source)
   frontend.link_types(parsed, build.context.device)
   for number, site in ipairs(self.sites) do
      site.number, site.type, site.is_fault =
         number, parsed.types[site.type], FAULT_KINDS[site.kind]
      if site.kind == "turn" then
         self.sites[site.step].turn = number
      end
   end
   local namesakes = {}
   for number, object in ipairs(self.objects) do
      local name = ("%s %s %s"):format(object.name, object.space, object.is_parameter)
      namesakes[name] = (namesakes[name] or 0) + 1
      object.key = name .. namesakes[name]
      object.number, object.value_type = number, parsed.types[object.value_type]
      object.is_output = object.is_parameter and object.space == "global"
      object.is_private = object.frame and object.space == "private"
      self.has_local_memory = self.has_local_memory or object.space == "local"
   end
   self.runs_groups = self.has_local_memory or depends_on_group(parsed, kernel)
   self.only_appends = quirks.of(build.context.device).inlines_every_call
   self.layout = log.lay_out(self.sites, self.objects, self.only_appends)
   return setmetatable(self, Program)
end

---@type table<kiln.Build, table<string, kiln.TracedProgram|string>>
local known = setmetatable({}, { __mode = "k" })

---@param build kiln.Build
---@param kernel string
---@return kiln.TracedProgram?
---@return string? failure
function Program.of(build, kernel)
   known[build] = known[build] or {}
   known[build][kernel] = known[build][kernel] or new(build, kernel)
   local found = known[build][kernel]
   if type(found) == "string" then
      return nil, found
   end
   return found
end

---Raises if the expression is not valid there.
---@param site kiln.TracedSite  With a `splice`.
---@param expression string
---@param is_condition boolean?
---@return kiln.TracedProgram # The same kernel, which evaluates the expression at the site.
function Program:with_probe(site, expression, is_condition)
   expression = expression:gsub("%c", " ")
   local key = ("%d %s %s"):format(site.number, is_condition, expression)
   if not self.probes[key] then
      local probe = { site = site, expression = expression, is_condition = is_condition }
      probe.preprocessed = self.parsed.preprocessed
      local program = new(self.build, self.kernel, probe)
      if type(program) == "string" then
         local reason = program:match "^clang cannot parse it %((.*)%)$" or program
         reason = reason:find "^invalid operands to binary expression %('void'"
               and "it has no value that can be shown"
            or reason
         error(("cannot evaluate '%s': %s"):format(expression, reason), 0)
      end
      self.probes[key] = program
   end
   return self.probes[key]
end

---@param name string  Under which the result is kept.
---@param is_wanted fun(site: kiln.TracedSite): any
---@return table<integer, true>
function Program:select(name, is_wanted)
   if not self.sets[name] then
      self.sets[name] = {}
      for number, site in ipairs(self.sites) do
         self.sets[name][number] = is_wanted(site) and true or nil
      end
   end
   return self.sets[name]
end

---@param kind string
---@return table<integer, true>
function Program:sites_of_kind(kind)
   return self:select(kind, function(site)
      return site.kind == kind
   end)
end

---@class kiln.TraceVariant
---@field sites table<integer, true>?  The only ones that have events. Fewer compile and run faster.
---@field records boolean?  It can record a work-item.
---@field finds_writers boolean?  It needs no values.

---Builds it if need be, and raises if the driver refuses.
---@param variant kiln.TraceVariant
---@return kiln.Kernel
function Program:handle(variant)
   local tests = { "0" }
   for number in ipairs(variant.sites and self.sites or {}) do
      tests[#tests + 1] = variant.sites[number] and "site == " .. number or nil
   end
   local has_site = variant.sites and "(" .. table.concat(tests, " || ") .. ")" or "1"
   local key = ("%s %s %s"):format(has_site, variant.records, variant.finds_writers)
   if not self.handles[key] then
      local build, defines = self.build, log.defines(self)
      defines["HAS_SITE(site)"], defines.RUNS_GROUPS = has_site, self.runs_groups
      defines.HAS_RECORD = variant.records or false
      defines.FINDS_WRITERS = variant.finds_writers or false
      defines.ONLY_APPENDS = self.only_appends and not variant.sites
      defines.COPIES_LOCAL = self.has_local_memory and not variant.sites
      local prelude = { headers = HEADERS, defines = defines, is_silent = true, is_rolled = true }
      prelude.fits_any_group = true
      local traced, failure =
         builds.instrumented(build.context, build.source, build.options, self.parsed, prelude)
      if not traced then
         error(("the driver cannot build %s() with a trace (%s)"):format(self.kernel, failure), 0)
      end
      self.handles[key] = Capture.find_handle(traced, self.kernel)
   end
   return self.handles[key]
end

---@param line integer  In the source's text, as a site has it.
---@param column integer?
---@return kiln.Place # In the user's file.
function Program:locate(line, column)
   local place, start = self.places[line], self.build.source.lines[line]:match "^%s*()"
   return {
      path = place.path,
      line = place.line,
      column = math.max((column or start) - start + place.column, 1),
      content = place.content,
   }
end

---@param site kiln.TracedSite
---@return string
function Program:text_of(site)
   return frontend.text_of(self.build.source, site)
end

return Program
