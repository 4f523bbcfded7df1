-- Puts the kernels in order, and gives each parameter its position and its annotation.
local annotations = require "kiln.sketch.bare.annotation"
local files = require "kiln.util.files"
local frontend = require "kiln.compiler.frontend"
local plain_text = require "kiln.sketch.bare.plain_text"
local scan = require "kiln.compiler.scan"

local signatures = {}

---One parameter of one kernel.
---@class kiln.ParameterUse
---@field kernel string
---@field name string  That it is bound by. A `@use` may make that differ from the parameter's.
---@field follows string?  Of a `previous`: the name of its `out`.
---@field copies string?  The memory that it is a copy of, which its `@use` also writes.
---@field parameter kiln.ParameterState
---@field position integer  Of its name, or of the macro that writes it.
---@field annotation kiln.Annotation?  With `at` as a position in the source.

---@class kiln.KernelSignature
---@field name string
---@field position integer
---@field body string?  Masked, with its braces. Preprocessed if there is an outline, else maybe unknown.
---@field uses kiln.ParameterUse[]
---@field annotations table<string, kiln.Annotation>  Its `@repeat`, `@group` and `@size`, by tag.
---@field handle kiln.Kernel
---@field reads_range boolean  Its file calls `get_global_size` or `get_num_groups`.
---@field node kiln.UsedFile?  The sketch's own `@use` that has added it.
---@field is_bypassed boolean?
---@field bypass { from: string?, to: string }?  What is copied in place of a bypassed `@use`.

---What a file says outside its kernels.
---@alias kiln.FileAnnotations { count: kiln.Annotation?, uses: kiln.Annotation[] }

---A part of the source in which comments belong to parameters: a kernel up to the end of the line on
---which its body opens, or a macro's definition.
---@class kiln.ParameterList
---@field first integer
---@field last integer
---@field uses table<integer, kiln.ParameterUse|false>  By position. False if a macro writes several there.
---@field kernel kiln.KernelSignature?
---@field is_partial boolean?  `uses` may lack some that are named elsewhere.

---@param source kiln.Source
---@return integer[] # For each line, the position before its first byte.
local function find_line_offsets(source)
   local offsets = { 0 }
   for i, line in ipairs(source.lines) do
      offsets[i + 1] = offsets[i] + #line + 1
   end
   return offsets
end

---@param source kiln.Source
---@return boolean
local function may_have_annotations(source)
   for i, line in ipairs(source.lines) do
      if line:find("@", 1, true) and not files.is_builtin(source.inclusions[i].path) then
         return true
      end
   end
   return false
end

---Whether a frame's launches depend on what the preprocessor does: their order, if a kernel's name
---is not written exactly once, or their range (see groups.lua).
---@param build kiln.Build
---@param masked string
---@return boolean
local function launches_need_outline(build, masked)
   for _, kernel in ipairs(build.kernels) do
      local _, count = masked:gsub("%f[%w_]" .. kernel.name .. "%s*%(", "")
      if #build.kernels > 1 and (count ~= 1 or kernel.position > #masked) then
         return true
      end
   end
   return masked:find("reqd_work_group_size", 1, true) ~= nil
end

---@param outlined kiln.OutlinedFunction
---@param kernel kiln.BuiltKernel
---@param parsed kiln.ParsedProgram
---@param offsets integer[]
---@param in_macros table<integer, kiln.ParameterUse>  Gets those that a macro's definition names.
---@return kiln.KernelSignature
---@return kiln.ParameterList
local function read_signature(outlined, kernel, parsed, offsets, in_macros)
   local position = offsets[outlined.line] + outlined.column
   local last_line = math.max(outlined.line, outlined.body.line)
   local list, uses = { first = position, last = offsets[last_line + 1], uses = {} }, {}
   for i, parameter in ipairs(kernel.parameters) do
      local written = outlined.parameters[i]
      local at = offsets[written.line] + written.column
      uses[i] = { kernel = kernel.name, parameter = parameter, position = at }
      list.uses[at] = list.uses[at] == nil and uses[i]
      list.first, list.last =
         math.min(list.first, at), math.max(list.last, offsets[written.line + 1])
      if written.in_macro then -- One use will do, since those of a name share their annotation.
         in_macros[offsets[written.in_macro.line] + written.in_macro.column] = uses[i]
      end
   end
   local body = scan.mask(parsed.preprocessed:sub(outlined.first, outlined.last)):match "%b{}"
   list.kernel = { name = kernel.name, position = position, body = body, uses = uses } --[[@as table]]
   return list.kernel, list
end

---@param build kiln.Build
---@param parsed kiln.ParsedProgram
---@param masked string
---@param offsets integer[]
---@return kiln.KernelSignature[]? # Nil unless the outline has every kernel.
---@return kiln.ParameterList[]
local function read_outline(build, parsed, masked, offsets)
   local unread, found, lists, in_macros = {}, {}, {}, {}
   for _, kernel in ipairs(build.kernels) do
      unread[kernel.name] = kernel
   end
   for _, outlined in ipairs(parsed.functions or {}) do
      local kernel = outlined.is_kernel and unread[outlined.name]
      if kernel and #outlined.parameters == #kernel.parameters then
         local signature, list = read_signature(outlined, kernel, parsed, offsets, in_macros)
         found[#found + 1], lists[#lists + 1], unread[kernel.name] = signature, list, nil
      end
   end
   for _, directive in ipairs(next(in_macros) and scan.directives(masked) or {}) do
      local list = { first = directive.first, last = directive.last, uses = {}, is_partial = true }
      for at, use in pairs(in_macros) do
         list.uses[at] = at >= list.first and at <= list.last and use or nil
      end
      lists[#lists + 1] = next(list.uses) and list or nil
   end
   return not next(unread) and found or nil, lists
end

---@param lists kiln.ParameterList[]
---@param at integer
---@return kiln.ParameterList? # Of those around that position, the one that starts last.
local function list_around(lists, at)
   local found
   for _, list in ipairs(lists) do
      if list.first < at and at <= list.last and (not found or list.first >= found.first) then
         found = list
      end
   end
   return found
end

---A comment trails the parameter before it, unless it starts a line or stands inside the next.
---@param list kiln.ParameterList
---@param masked string
---@param at integer
---@param starts_line boolean
---@return kiln.ParameterUse|false|nil
local function owner_of(list, masked, at, starts_line)
   local before, after
   for position in pairs(list.uses) do
      before = position < at and math.max(position, before or position) or before
      after = position > at and math.min(position, after or position) or after
   end
   local gap = masked:sub(before or list.first, at)
   local leads = starts_line or gap:find ",%s*[%w_][^,]*$" or not (before or gap:find ",%s*$")
   if after and leads and not masked:find("^%s*,", at) then
      local is_next = not (list.is_partial and masked:sub(at, after):find ",")
      return is_next and list.uses[after]
   end
   local is_last = not (list.is_partial and gap:gsub("%b{}", ""):find ",%s*[%w_]")
   return is_last and list.uses[before]
end

---@param use kiln.ParameterUse|false|nil
---@param annotation kiln.Annotation
---@param problems kiln.Problems
local function attach(use, annotation, problems)
   if not use then
      local message = "@%s follows no parameter of its own; "
         .. "put it right after the parameter's name, in the macro's definition or arguments"
      problems:add(annotation.at, message, annotation.tag)
   elseif use.annotation then
      local message = "'%s' has @%s already; put each annotation after its own parameter"
      problems:add(annotation.at, message, use.parameter.name, use.annotation.tag)
   else
      use.annotation = annotation
   end
end

---@param kernels kiln.KernelSignature[]
---@param list kiln.ParameterList?  That the annotation is in.
---@param annotation kiln.Annotation
---@param problems kiln.Problems
local function attach_to_kernel(kernels, list, annotation, problems)
   local kernel = list and list.kernel
   for _, later in ipairs(kernels) do
      kernel = kernel or later.position > annotation.at and later or nil
   end
   if not kernel then
      problems:add(
         annotation.at,
         "no kernel follows this @%s; put it on the line before one",
         annotation.tag
      )
   elseif kernel.annotations[annotation.tag] then
      problems:add(annotation.at, "%s() has @%s already; keep one", kernel.name, annotation.tag)
   else
      kernel.annotations[annotation.tag] = annotation
   end
end

local STANDS_ALONE = { count = true, use = true, size = true, ["repeat"] = true, group = true }

---@param comments kiln.Comment[]
---@param kernels kiln.KernelSignature[]
---@param lists kiln.ParameterList[]
---@param masked string
---@param offsets integer[]
---@param problems kiln.Problems
---@param failure string?  Why there is no outline.
---@return kiln.FileAnnotations
local function read_comments(comments, kernels, lists, masked, offsets, problems, failure)
   local count, uses = nil, {}
   for _, kernel in ipairs(kernels) do
      kernel.annotations = {}
   end
   for _, comment in ipairs(comments) do
      local at = offsets[comment.line] + comment.column
      local content = comment.text:match "^/%*(.*)%*/$" or comment.text:sub(3)
      local annotation, problem = annotations.parse(content)
      local list = list_around(lists, at)
      if
         annotation
         and not list
         and annotation.tag ~= "count"
         and STANDS_ALONE[annotation.tag]
         and not content:find "^%s*@"
      then
         annotation = nil -- It is prose, or it has been commented out.
      elseif annotation then
         annotation.at = at + 1 + annotation.at
      end
      if annotation and annotation.tag == "count" then
         if count and count.count ~= annotation.count then
            local message = "there is another @count at %s; keep one"
            problems:add(annotation.at, message, problems:place(count.at))
         end
         count = count or annotation
      elseif problem and (list or STANDS_ALONE[content:match "^%s*@(%w+)"]) then
         problems:add(at + 1 + problem.at, "%s", problem.message)
      elseif annotation and annotation.tag == "use" then
         for _, argument in ipairs(annotation.arguments) do
            argument.at = at + 1 + argument.at
         end
         uses[#uses + 1] = annotation
      elseif
         annotation
         and (annotations.IS_FOR_KERNEL[annotation.tag] or annotation.tag == "size" and not list)
      then
         attach_to_kernel(kernels, list, annotation, problems)
      elseif annotation then
         local starts_line = not masked:sub(offsets[comment.line] + 1, at):find "%S"
         local use = list and owner_of(list, masked, at, starts_line)
         if failure and not use then
            local message = "@%s is ignored, because its parameter cannot be found: %s"
            problems:warn(annotation.at, message, annotation.tag, failure)
         elseif list then
            attach(use, annotation, problems)
         elseif annotation.tag ~= "file" then
            -- Doxygen's `@param name` does not parse, and its `@file` does.
            local message = "@%s has no effect here; put it after a kernel's parameter"
            problems:warn(annotation.at, message, annotation.tag)
         end
      end
   end
   return { count = count, uses = uses }
end

---A build without checks is parsed only if that may change the result.
---@param build kiln.Build
---@param problems kiln.Problems
---@return kiln.KernelSignature[] # In the order of the source.
---@return kiln.FileAnnotations
function signatures.read(build, problems)
   local source, failure = build.source, nil
   local masked, offsets = scan.mask(source.text), find_line_offsets(source)
   if build.parsed or may_have_annotations(source) or launches_need_outline(build, masked) then
      local parsed = build.options:find "%-cl%-std=CLC"
            and frontend.parse(build.context, source, build.options, { allows_cpp = true })
         or frontend.of(build)
      local found, lists = read_outline(build, parsed, masked, offsets)
      if found then
         return found, read_comments(parsed.comments or {}, found, lists, masked, offsets, problems)
      end
      failure = parsed.failure or "clang does not find every kernel"
   end
   local functions, found, lists = scan.functions(masked), {}, {}
   for i, kernel in ipairs(build.kernels) do
      found[i], lists[#lists + 1] = plain_text.signature(kernel, masked, functions[kernel.name])
   end
   local comments = failure and plain_text.comments(source, masked) or {}
   return found, read_comments(comments, found, lists, masked, offsets, problems, failure)
end

return signatures
