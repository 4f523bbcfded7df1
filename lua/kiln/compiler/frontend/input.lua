-- The text that clang is given, and the way back from its lines to the source's.
local files = require "kiln.util.files"
local line_numbers = require "kiln.compiler.line_numbers"

local input = {}

local DEBUG_HEADER = files.EMBEDDED .. "kernels/kiln/debug.h"

---src/frontend/markers.c replaces the calls of these.
local MARKERS = "void kiln_watch_marker(__constant char *), kiln_assertion_marker(__constant char *), "
   .. "kiln_probe_marker(void), kiln_condition_marker(void);"
   .. " unsigned long (kiln_number)(int);" -- The parentheses keep kernels/checks/numbers.h out.
local WATCH = "#define WATCH(expression) ((kiln_watch_marker(#expression), (expression)))"
local ASSERT =
   "#define ASSERT(condition) ((condition) ? (void)0 : kiln_assertion_marker(#condition))"

---@param source kiln.Source
---@param directives string[]  Go first.
---@param has_assertions boolean?
---@param probe kiln.Probe?  Its expression is put in at its site, to have its macros expanded.
---@param replaced table<integer, string>?  Lines that replace the source's.
---@return string code
---@return integer[] source_lines  For each of its lines that is one of the source's.
function input.make(source, directives, has_assertions, probe, replaced)
   local lines, source_lines = { MARKERS, table.unpack(directives) }, {}
   local numbering = line_numbers.directives(source) or {}
   for i, line in ipairs(source.lines) do
      line = replaced and replaced[i] or line
      if source.inclusions[i].path == DEBUG_HEADER then
         line = line:find "^#define WATCH" and WATCH
            or has_assertions and line:find "^#define ASSERT" and ASSERT
            or line
      end
      if probe and probe.site.line == i then
         local column, marked = probe.site.column, " kiln_probe_begin(%s)kiln_probe_end "
         line = line:sub(1, column - 1) .. marked:format(probe.expression) .. line:sub(column)
      end
      lines[#lines + 1] = numbering[i]
      lines[#lines + 1] = line
      source_lines[#lines] = i
   end
   return table.concat(lines, "\n") .. "\n", source_lines
end

---What goes before and after the marker's call. The site's own text takes the place of %s.
local SPLICES = {
   before = { "", "; %s" },
   block = { "{ ", "; %s }" },
   operand = { "", ", (%s)" },
   after = { "({ __auto_type kiln_returned = %s; ", "; kiln_returned; })" },
   after_void = { "(%s, (void)", ")" },
}

---@param probe kiln.Probe
---@return { before: string, after: string } # The preprocessed program around the expression.
function input.around_probe(probe)
   local site, program = probe.site, probe.preprocessed
   local own, splice = program:sub(site.first, site.last), SPLICES[site.splice]
   local call = probe.is_condition and "(kiln_condition_marker(), " or "(kiln_probe_marker(), "
   own = own:find "^#" and "\n" .. own or own
   return {
      before = program:sub(1, site.first - 1) .. splice[1]:format(own) .. call,
      after = ")" .. splice[2]:format(own) .. program:sub(site.last + 1),
   }
end

return input
