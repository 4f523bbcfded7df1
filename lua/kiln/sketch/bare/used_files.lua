-- Expands `@use`: each adds another file's kernels at its place, with their parameters bound by other
-- names. A name that the line does not give becomes the use's own, as in "blur.radius".
local Problems = require "kiln.sketch.bare.problems"
local annotations = require "kiln.sketch.bare.annotation"
local inputs = require "kiln.sketch.bare.inputs"
local kiln = require "kiln"
local library = require "kiln.sketch.bare.library"
local paths = require "kiln.util.paths"
local programs = require "kiln.cl.program"
local scan = require "kiln.compiler.scan"
local signatures = require "kiln.sketch.bare.signatures"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"

local used_files = {}

---A parameter of a used file, by its name there.
---@class kiln.UsedParameter
---@field name string
---@field uses kiln.ParameterUse[]
---@field bound string  Its name in the file that uses it.
---@field argument kiln.UseArgument?
---@field is_input boolean?  This and the next, of memory.
---@field is_output boolean?

---@class kiln.UsedFile
---@field name string
---@field path string
---@field annotation kiln.Annotation
---@field kernels kiln.KernelSignature[]
---@field parameters kiln.UsedParameter[]

local MAX_DEPTH, MAX_USES = 8, 200

---What the sketch draws keeps its name, unless the line gives another.
local DRAWN = { out = true, positions = true, colors = true, sizes = true }

---@param parameter kiln.ParameterState
---@return boolean
local function is_memory(parameter)
   return parameter.kind == "image" or parameter.kind == "global" or parameter.kind == "constant"
end

---@param kernels kiln.KernelSignature[]
---@return kiln.UsedParameter[]|table<string, kiln.UsedParameter>
local function list_parameters(kernels)
   local list = {}
   for _, kernel in ipairs(kernels) do
      for _, use in ipairs(kernel.uses) do
         local name = use.copies or use.name
         local entry = list[name] or { name = name, uses = {} }
         list[name], list[#list + 1] = entry, not list[name] and entry or nil
         table.insert(entry.uses, use)
      end
   end
   for _, entry in ipairs(list) do
      local is_written, is_read_last = false, false
      for _, use in ipairs(is_memory(entry.uses[1].parameter) and entry.uses or {}) do
         is_written, is_read_last =
            is_written or not use.parameter.read_only, use.parameter.read_only
      end
      local is_own = entry.name:find "%." or entry.name == "previous" or entry.uses[1].follows
      -- What the file reads again, in this frame or the next, is not for others.
      entry.is_input = not is_own and is_read_last and not is_written
      local is_state = (list.dst or list.out) and entry.uses[1].parameter.access ~= "write_only"
      entry.is_output = not is_own
         and is_written
         and (not (is_read_last or is_state) or entry.name == "dst" or DRAWN[entry.name])
   end
   return list
end

---@param entry kiln.UsedParameter
---@return kiln.Annotation?
local function annotation_of(entry)
   for _, use in ipairs(entry.uses) do
      if use.annotation then
         return use.annotation
      end
   end
end

---@param entry kiln.UsedParameter
---@param annotation kiln.Annotation?
local function annotate(entry, annotation)
   for _, use in ipairs(entry.uses) do
      use.annotation = annotation
   end
end

---@param entry kiln.UsedParameter  A scalar or a vector.
---@param argument kiln.UseArgument
---@param problems kiln.Problems
---@return boolean # False if the value is another control's name.
local function set_default(entry, argument, problems)
   local value, own = argument.value, annotation_of(entry) or { tag = "param" }
   local made, problem = tables.copy(own), nil
   if
      own.tag == "choice"
      and (" " .. table.concat(own.choices, " ") .. " "):find(" " .. value .. " ", 1, true)
   then
      made.default = value
   else
      local parsed
      parsed, problem =
         annotations.parse(("@%s %s"):format(own.tag == "choice" and "param" or own.tag, value))
      made.default = parsed and parsed.default
      if problem and value:find "^[%a_][%w_]*$" and own.tag ~= "choice" then
         return false
      elseif own.tag == "choice" then
         problem = { message = "it takes " .. text.list(own.choices, "or") }
      elseif parsed and parsed.min then
         made = parsed
      end
   end
   local numbers = not problem and own.tag == "param" and made.min and made.default or {}
   ---@cast numbers number[]
   for _, number in ipairs(numbers) do
      if number < made.min or number > made.max then
         problem = { message = ("it takes %s..%s"):format(made.min, made.max) }
      end
   end
   if problem then
      problems:add(argument.at, "%s=%s: %s", argument.key, value, problem.message)
   else
      made.at, made.is_inherited = argument.at, true
      annotate(entry, made)
   end
   return true
end

---@param path string
---@return string # What memory from that file is called: its stem, as a C name.
function used_files.name_of(path)
   local stem = paths.name(path):gsub("%.[^.]*$", ""):gsub("%%%d*d", ""):gsub("[^%w_]+", "_")
   return stem:find "^[%a_]" and stem or "file" .. stem
end

---Sets `bound`, and the annotation that the argument stands for.
---@param used kiln.UsedFile
---@param entry kiln.UsedParameter
---@param problems kiln.Problems
local function bind_parameter(used, entry, problems)
   local argument, own = entry.argument, used.name .. "." .. entry.name
   if not argument then
      local is_shared = DRAWN[entry.name] and is_memory(entry.uses[1].parameter)
         or inputs.has(entry.name) and not annotation_of(entry)
      entry.bound = is_shared and entry.name or own
   elseif not is_memory(entry.uses[1].parameter) then
      entry.bound = set_default(entry, argument, problems) and own or argument.value
      if inputs.has(entry.bound) then
         annotate(entry, nil)
      end
   elseif argument.value:find "^[%a_][%w_]*$" and not argument.is_quoted then
      entry.bound = argument.value
      if (annotation_of(entry) or {}).tag == "file" then
         annotate(entry, nil)
      end
   elseif argument.value:find "[./]" and not tonumber(argument.value) then
      entry.bound = used_files.name_of(argument.value)
      entry.bound = DRAWN[entry.bound] and entry.bound .. "_file" or entry.bound
      annotate(entry, { tag = "file", path = argument.value, at = argument.at })
   else
      problems:add(
         argument.at,
         "'%s' is memory; give it a name such as %s=soft, or a file",
         entry.name,
         entry.name
      )
      entry.bound = own
   end
end

---@param annotation kiln.Annotation
---@param rename fun(name: string): string
---@return kiln.Annotation # A copy, for the file that uses its own.
local function inherit(annotation, rename)
   local copy = tables.copy(annotation)
   copy.is_inherited, copy.control = true, copy.control and rename(copy.control)
   if copy.size then
      copy.size = tables.copy(copy.size)
      copy.size.of, copy.size.is_inherited = copy.size.of and rename(copy.size.of), true
   end
   return copy
end

---@param used kiln.UsedFile
---@param problems kiln.Problems
local function bind_parameters(used, problems)
   local parameters, line, names = used.parameters, used.annotation, {}
   for _, entry in ipairs(parameters) do
      names[#names + 1] = not entry.name:find "%." and entry.name or nil
   end
   for _, argument in ipairs(line.arguments) do
      if parameters[argument.key] then
         parameters[argument.key].argument = argument
      else
         local remedy = text.suggest(argument.key, names)
         problems:add(argument.at, "%s has no parameter '%s'; %s", line.path, argument.key, remedy)
      end
   end
   local is_written = {}
   for _, entry in ipairs(parameters) do
      bind_parameter(used, entry, problems)
      is_written[entry.bound] = is_written[entry.bound] or entry.is_output
   end
   local function rename(name)
      return parameters[name] and parameters[name].bound or name
   end
   local rule, input = line.size, used_files.main_parameters(used)
   if rule and rule.scale and not rule.of and input and input.argument then
      rule = { scale = rule.scale, of = input.bound, is_inherited = true }
   end
   for _, entry in ipairs(parameters) do
      local size = rule and entry.is_output and { tag = "size", size = rule, at = line.at }
      for _, use in ipairs(entry.uses) do
         local annotation, is_given =
            use.annotation, entry.argument and use.annotation and use.annotation.tag == "file"
         use.annotation = size
            or annotation and (is_given and annotation or inherit(annotation, rename))
         use.follows = (use.follows or use.name == "previous" and not entry.argument)
               and rename(use.follows or "out")
            or nil
         -- A kernel cannot read the image that it writes, so it gets a copy.
         local needs_copy = use.copies or entry.is_input and is_written[entry.bound]
         use.name, use.copies =
            needs_copy and used.name .. "." .. use.name or entry.bound,
            needs_copy and entry.bound or nil
         use.position = entry.argument and entry.argument.at or line.at
      end
   end
   for _, kernel in ipairs(used.kernels) do
      kernel.node = used
      for tag, annotation in pairs(kernel.annotations) do
         kernel.annotations[tag] = inherit(annotation, rename)
      end
      kernel.bypass = kernel.bypass
         and {
            from = kernel.bypass.from and rename(kernel.bypass.from),
            to = rename(kernel.bypass.to),
         }
   end
end

---@param used kiln.UsedFile
---@return kiln.UsedParameter? input  `src`, or else the first.
---@return kiln.UsedParameter? output  `dst` or `out`, or else the last.
function used_files.main_parameters(used)
   local input, output
   for _, entry in ipairs(used.parameters) do
      input = entry.is_input and (not input or entry.name == "src") and entry or input
      output = entry.is_output
            and not (output and (output.name == "dst" or output.name == "out"))
            and entry
         or output
   end
   return input, output
end

---@param used kiln.UsedFile
local function bypass(used)
   local input, output = used_files.main_parameters(used)
   for _, kernel in ipairs(used.kernels) do
      kernel.is_bypassed, kernel.bypass = true, nil
   end
   -- Memory that it would change in place stays as it is.
   if
      output
      and (input and input.bound ~= output.bound or not input and output.uses[1].parameter.access)
   then
      used.kernels[#used.kernels].bypass = { from = input and input.bound, to = output.bound }
   end
end

---@param lines kiln.Annotation[]
---@param problems kiln.Problems
---@return string[]
local function choose_names(lines, problems)
   local names, is_taken = {}, {}
   for _, line in ipairs(lines) do
      if is_taken[line.alias] then
         problems:add(line.at, "another @use is named '%s'; rename one", line.alias)
      end
      is_taken[line.alias or ""] = true
   end
   for i, line in ipairs(lines) do
      names[i] = line.alias or library.free_name(used_files.name_of(line.path), is_taken)
      is_taken[names[i]] = true
   end
   return names
end

---@class kiln.Expansion
---@field problems kiln.Problems
---@field open string[]  The files that are being expanded, from the outermost.
---@field total integer
---@field count kiln.Annotation?

---Sets `last` of each `@repeat ... through`.
---@param kernels kiln.KernelSignature[]  Of one file.
---@param problems kiln.Problems
local function find_repeated(kernels, problems)
   local open = {}
   for _, kernel in ipairs(kernels) do
      local repeats = kernel.annotations["repeat"]
      open[#open + 1] = repeats and repeats.through and repeats or nil
      while open[1] and open[#open].through == kernel.name do
         table.remove(open).last = kernel
      end
   end
   if open[1] then
      local message = "this @repeat cannot end at '%s'; name a later kernel, and let repeats nest"
      problems:add(open[#open].at, message, open[#open].through)
   end
end

---@param program kiln.Program
---@param base integer  Of its positions.
---@return kiln.KernelSignature[]
---@return kiln.FileAnnotations
---@return { position: integer, message: string }[] problems
local function read_file(program, base)
   local build = assert(programs.state(program).build)
   local own = Problems.new(build.source)
   local kernels, outside = signatures.read(build, own)
   if #kernels + #outside.uses + #own.list == 0 then
      local example = "kernel void paint(write_only image2d_t out, float time) { ... }"
      error(
         ("%s:1:1: error: there is no kernel to run; write one such as\n  %s"):format(
            build.source.main.path,
            example
         ),
         0
      )
   end
   find_repeated(kernels, own)
   local code = (build.parsed or {}).preprocessed or scan.mask(build.source.text)
   local placed = { table.unpack(outside.uses) }
   placed[#placed + 1] = outside.count
   for _, line in ipairs(outside.uses) do
      table.move(line.arguments, 1, #line.arguments, #placed + 1, placed)
   end
   for _, kernel in ipairs(kernels) do
      kernel.handle, kernel.position = program[kernel.name], kernel.position + base
      kernel.reads_range = (code:find "get_global_size" or code:find "get_num_groups") ~= nil
      for _, use in ipairs(kernel.uses) do
         use.name, use.position, placed[#placed + 1] =
            use.parameter.name, use.position + base, use.annotation
      end
      for _, annotation in pairs(kernel.annotations) do
         placed[#placed + 1] = annotation
      end
   end
   for _, each in ipairs(placed) do
      each.at = each.at + base
   end
   return kernels, outside, own.list
end

local expand

---@param expansion kiln.Expansion
---@param line kiln.Annotation
---@param name string
---@return kiln.UsedFile?
local function use_file(expansion, line, name)
   local problems = expansion.problems
   local path, reason = library.find(problems:locate(line.at).folder, line.path)
   expansion.total = expansion.total + 1
   for _, open in ipairs(expansion.open) do
      reason = open == path and ("%s uses itself"):format(line.path) or reason
   end
   reason = reason
      or #expansion.open > MAX_DEPTH and ("@use is nested more than %d deep"):format(MAX_DEPTH)
      or expansion.total > MAX_USES and ("a sketch can have at most %d uses"):format(MAX_USES)
      or nil
   if reason then
      problems:add(line.at, "%s", reason)
      problems:raise_any()
   end
   ---@cast path string
   local program = kiln.program(path)
   local kernels =
      expand(expansion, program, problems:add_source(programs.state(program).build.source))
   local used = {
      name = name,
      path = path,
      annotation = line,
      kernels = kernels,
      parameters = list_parameters(kernels),
   }
   bind_parameters(used, problems)
   if line.is_bypassed then
      bypass(used)
   end
   return used
end

---@param expansion kiln.Expansion
---@param program kiln.Program
---@param base integer
---@return kiln.KernelSignature[] all  In the order in which they run.
---@return kiln.KernelSignature[] own
---@return kiln.UsedFile[]
function expand(expansion, program, base)
   local own, outside, found = read_file(program, base)
   for _, problem in ipairs(found) do
      expansion.problems:add(problem.position + base, "%s", problem.message)
   end
   expansion.count = expansion.count or outside.count
   table.insert(expansion.open, programs.state(program).build_request.path)
   local all, used, next_own = {}, {}, 1
   for i, name in ipairs(choose_names(outside.uses, expansion.problems)) do
      while own[next_own] and own[next_own].position < outside.uses[i].at do
         all[#all + 1], next_own = own[next_own], next_own + 1
      end
      used[i] = use_file(expansion, outside.uses[i], name)
      table.move(used[i].kernels, 1, #used[i].kernels, #all + 1, all)
   end
   table.remove(expansion.open)
   return table.move(own, next_own, #own, #all + 1, all), own, used
end

---@param program kiln.Program  Of the sketch's own file.
---@return kiln.BarePlan # With only its `kernels`, `own` and `used`.
---@return kiln.Annotation? count
---@return kiln.Problems
function used_files.expand(program)
   local expansion =
      { problems = Problems.new(programs.state(program).build.source), open = {}, total = 0 }
   local kernels, own, used = expand(expansion, program, 0)
   if #kernels == 0 then
      expansion.problems:raise_any()
   end
   return { kernels = kernels, own = own, used = used }, --[[@as table]]
      expansion.count,
      expansion.problems
end

return used_files
