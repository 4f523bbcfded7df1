-- Asks the device's compiler how it lays out typedefs, enums and structs, by running a kernel
-- that reports sizes and offsets. One probe answers for many types, and is cached on disk.
local buffers = require "kiln.core.buffer"
local compile = require "kiln.core.compiler.compile"
local declarations = require "kiln.core.compiler.declarations"
local disk_cache = require "kiln.core.compiler.disk_cache"
local errors = require "kiln.core.errors"
local native = require "kiln.native"
local scan = require "kiln.core.compiler.scan"
local skeletons = require "kiln.core.compiler.skeleton"
local stream = require "kiln.core.stream"
local types = require "kiln.core.types"

local probe = {}

local MAX_DEPTH = 32 -- MAX_TYPE_DEPTH in src/compute/types.h.
local MAX_EXPANDED_BYTES = 1 << 20
local MAX_REMEMBERED = 64

---Spares hot reload a probe on every save even when the disk cache is off.
local remembered, remembered_count = {}, 0

---Runs `kiln_probe(global void *)` in `code`.
---@param context kiln.Context
---@param code string
---@param options string
---@param items integer
---@param bytes integer
---@return string? # What it wrote, without trailing zeros; nil if it does not compile.
local function run(context, code, options, items, bytes)
   local key = disk_cache.key(context.device, "probe", options, code)
   local answer = remembered[key] or disk_cache.get(key)
   if not answer then
      local compilation <close>, outcome =
         compile.run(context, code, options:gsub("%-Werror%S*", "") .. " -w")
      if outcome.failure then
         return nil
      end
      local _ <close> = stream.mute()
      local out <close> = buffers.new(context, "uchar", bytes)
      for index = 1, outcome.kernel_count do
         local kernel = errors.check("build", native.program.kernel(compilation, index))
         if native.kernel.info(kernel, 0x1190) == "kiln_probe\0" then
            native.kernel.declare(kernel, { { name = "out", kind = "global" } })
            native.kernel.launch(kernel, items, out)
         end
         native.object.release(kernel)
      end
      answer = out:bytes():match "^.*[^\0]" or ""
      disk_cache.put(key, answer)
   end
   if remembered_count >= MAX_REMEMBERED then
      remembered, remembered_count = {}, 0
   end
   remembered[key], remembered_count = answer, remembered_count + 1
   return answer
end

---The skeleton with macros expanded and false branches gone.
---@param context kiln.Context
---@param skeleton kiln.Skeleton
---@param options string
---@return string
local function expand(context, skeleton, options)
   local plain, needs_driver = {}, false
   for _, line in ipairs(skeleton) do
      plain[#plain + 1] = not line:find "^#" and line or nil
      needs_driver = needs_driver or line:find "^#define" ~= nil or line:find "^#if" ~= nil
   end
   local code = table.concat(plain, "\n")
   local whole = table.concat(skeleton, "\n")
   if
      not needs_driver
      or not (whole:find "struct" or whole:find "union" or whole:find "typedef[^;]*%[")
   then
      return code
   end
   local expanded = run(context, skeletons.quote(skeleton) .. [[
__kernel void kiln_probe(__global char *kiln_out) {
    if (get_global_id(0) < sizeof kiln_expanded)
        kiln_out[get_global_id(0)] = kiln_expanded[get_global_id(0)];
}]], options, MAX_EXPANDED_BYTES, MAX_EXPANDED_BYTES)
   return expanded and skeletons.unquote(expanded) or code
end

---The built-in types in the order that KILN_WHICH numbers them, and that macro's definition.
---@return string[] names
---@return string definition
local function classifier()
   local names, lines, groups = {}, {}, {}
   local function test(spelling, name)
      names[#names + 1] = name
      return ("__builtin_types_compatible_p(T, %s) ? %d : "):format(spelling, #names)
   end
   for _, scalar in ipairs(types.SCALARS) do
      local tests = {}
      for i, lanes in ipairs(types.LANES) do
         local name = lanes == 1 and scalar or scalar .. lanes
         tests[i] = test(name, name)
      end
      local macro = ("KILN_IS_%s(T) "):format(scalar)
      local extension = ({ half = "cl_khr_fp16", double = "cl_khr_fp64" })[scalar]
      local definition = "#define " .. macro .. table.concat(tests)
      if extension then -- A pointer to half needs no extension.
         local without = "#define " .. macro .. (scalar == "half" and tests[1] or "")
         definition = ("#ifdef %s\n#pragma OPENCL EXTENSION %s : enable\n%s\n#else\n%s\n#endif"):format(
            extension,
            extension,
            definition,
            without
         )
      end
      lines[#lines + 1], groups[#groups + 1] = definition, macro
   end
   local others = test("signed char", "char") .. test("bool", "uchar")
   lines[#lines + 1] = ("#define KILN_WHICH(T) (%s%s0)"):format(table.concat(groups), others)
   return names, table.concat(lines, "\n")
end

---A type whose shape is known from the declarations and whose numbers are being asked for.
---@class kiln.Outline
---@field size integer  The index of the answer, as are `which` and `offset`.
---@field which integer?
---@field is_pointer boolean?
---@field element kiln.Outline?
---@field name string?
---@field fields { name: string, offset: integer, outline: kiln.Outline, optional: boolean }[]?
---@field type kiln.Type|false?

---@class kiln.Questionnaire
---@field found kiln.Declarations
---@field questions string[]
---@field records table<kiln.Record, kiln.Outline>
local Questionnaire = {}
Questionnaire.__index = Questionnaire

---@param format string
---@return integer
function Questionnaire:ask(format, ...)
   self.questions[#self.questions + 1] = format:format(...)
   return #self.questions
end

---Follows typedefs to a record, or to something that the compiler can name.
---@param declarator kiln.Declarator
---@return kiln.Record? record
---@return integer dimensions
---@return boolean is_pointer
---@return string? name
function Questionnaire:unwrap(declarator)
   local dimensions, name = 0, nil
   for _ = 1, 1000 do -- A bound, in case misread typedefs form a loop.
      dimensions = dimensions + declarator.dimensions
      local base = declarator.base
      if declarator.is_pointer or not self.found.typedefs[base] then
         local record = type(base) == "table" and base or self.found.records[base]
         return not declarator.is_pointer and record or nil, dimensions, declarator.is_pointer, name
      end
      declarator = self.found.typedefs[base]
      name = not declarator.name:find "^kiln_root" and declarator.name or name
   end
   return nil, 0, false
end

---@param outline kiln.Outline
---@param record kiln.Record
---@param value string  An expression of the record's type.
---@param optional boolean
---@param depth integer
function Questionnaire:add_members(outline, record, value, optional, depth)
   optional = optional or record.is_union
   for _, member in ipairs(record.members) do
      if member.name then
         table.insert(outline.fields, {
            name = scan.original_name(member.name),
            offset = self:ask("__builtin_offsetof(__typeof__(%s), %s)", value, member.name),
            outline = self:outline(member, value .. "." .. member.name, depth + 1),
            optional = optional,
         })
      else
         self:add_members(outline, member.base --[[@as kiln.Record]], value, optional, depth)
      end
   end
end

---@param declarator kiln.Declarator
---@param value string  An expression of the declared type.
---@param depth integer
---@param peeled integer?  Array dimensions already indexed away.
---@return kiln.Outline
function Questionnaire:outline(declarator, value, depth, peeled)
   local record, dimensions, is_pointer, name = self:unwrap(declarator)
   local is_array = dimensions > (peeled or 0)
   if record and not is_array and self.records[record] then
      return self.records[record]
   end
   local outline = { size = self:ask("sizeof(%s)", value) }
   if depth >= MAX_DEPTH then
      outline.type = false
   elseif is_array then
      outline.element = self:outline(declarator, value .. "[0]", depth + 1, (peeled or 0) + 1)
   elseif record then
      outline.name, outline.fields, self.records[record] = name or record.name, {}, outline
      self:add_members(outline, record, value, false, depth)
   elseif is_pointer then
      outline.is_pointer = true
   else
      outline.which = self:ask("KILN_WHICH(__typeof__(%s))", value)
   end
   return outline
end

---@param outline kiln.Outline
---@param answers integer[]
---@param builtins string[]
---@param alias string?
---@return kiln.Type?
local function assemble(outline, answers, builtins, alias)
   local size = answers[outline.size]
   if outline.type == false or size == 0 then
      return nil
   elseif outline.is_pointer then
      return types.builtin(size == 8 and "ulong" or "uint", "pointer")
   elseif outline.which then
      local name = builtins[answers[outline.which]]
      return name and types.builtin(name, alias)
   elseif outline.element then
      local element = assemble(outline.element, answers, builtins)
      return element and types.array(element, size // element.size, alias)
   elseif outline.type and not alias then
      return outline.type
   end
   local fields = {}
   for i, field in ipairs(outline.fields) do
      local type = assemble(field.outline, answers, builtins)
      if not type then
         outline.type = false
         return nil
      end
      fields[i] = {
         name = field.name,
         offset = answers[field.offset],
         type = type,
         optional = field.optional,
      }
   end
   outline.type = types.struct(outline.name, size, fields)
   return alias and types.struct(alias, size, fields) or outline.type
end

---@param context kiln.Context
---@param skeleton kiln.Skeleton
---@param options string
---@param names string[]
---@return table<string, kiln.Type>? # Nil if the probe does not compile.
local function measure(context, skeleton, options, names)
   for i, name in ipairs(names) do
      skeleton[#skeleton + 1] = ("typedef %s kiln_root%d;"):format(name, i)
   end
   local found = declarations.parse(expand(context, skeleton, options))
   local sheet = setmetatable({ found = found, questions = {}, records = {} }, Questionnaire)
   local outlines = {}
   for i in ipairs(names) do
      local root = { base = "kiln_root" .. i, dimensions = 0, is_pointer = false }
      outlines[i] = sheet:outline(root, ("(*(kiln_root%d *)0)"):format(i), 0)
   end

   local builtins, definition = classifier()
   local lines = {
      table.concat(skeleton, "\n"),
      definition,
      "__kernel void kiln_probe(__global ulong *kiln_out) {",
   }
   for i, question in ipairs(sheet.questions) do
      lines[#lines + 1] = ("kiln_out[%d] = %s;"):format(i - 1, question)
   end
   local size = 8 * #sheet.questions
   local bytes = run(context, table.concat(lines, "\n") .. "\n}\n", options, 1, size)
   if not bytes then
      return nil
   end
   local answers = native.type.unpack(types.vector("ulong", 1), bytes .. ("\0"):rep(size - #bytes))
   local result = {}
   for i, name in ipairs(names) do
      result[name] = assemble(outlines[i], answers, builtins, name)
   end
   return result
end

---@param context kiln.Context
---@param code string  Of a program that builds.
---@param options string
---@param names string[]  Type names as OpenCL C spells them.
---@return table<string, kiln.Type> # Lacks the names that are no types, or that Kiln cannot lay out.
function probe.types(context, code, options, names)
   local result = measure(context, skeletons.make(code), options, names)
      or measure(context, skeletons.make(code, true), options, names)
   if result or #names == 1 then
      return result or {}
   end
   result = {}
   for _, name in ipairs(names) do -- One bad type must not spoil the rest.
      result[name] = probe.types(context, code, options, { name })[name]
   end
   return result
end

return probe
