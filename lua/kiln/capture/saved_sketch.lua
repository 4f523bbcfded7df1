-- Saves launches as an ordinary sketch: `main.lua`, which uses only the public API, with the
-- OpenCL C files and a .npy file for each memory object. `write` does that for a capture, and
-- `kiln capture` adds an application's launches one by one.
local SketchValues = require "kiln.capture.sketch_values"
local SourceFiles = require "kiln.capture.source_files"
local diagnostics = require "kiln.compiler.diagnostics"
local dtype = require "kiln.formats.npy_dtype"
local image_formats = require "kiln.cl.image_formats"
local images = require "kiln.cl.image"
local literals = require "kiln.capture.lua_literals"
local memories = require "kiln.cl.memory"
local memory_files = require "kiln.capture.memory_file"
local native = require "kiln.native"
local npy_header = require "kiln.formats.npy_header"
local paths = require "kiln.util.paths"
local region = require "kiln.cl.region"
local stream = require "kiln.cl.stream"
local types = require "kiln.cl.types"

---@class kiln.SavedSketch
---@field folder string
---@field script string  The path of its `main.lua`.
---@field bytes integer  Of its memory.
---@field sources kiln.SourceFiles
---@field values kiln.SketchValues
---@field private programs table<kiln.Source, table<string, kiln.SavedProgram>>  By source and options.
---@field private program_lines string[]
---@field private memory_lines string[]
---@field private statements (string|fun(): string)[]
---@field private is_taken table<string, true>  Names of .npy files, in lower case.
local SavedSketch = {}
SavedSketch.__index = SavedSketch

---@alias kiln.SavedProgram { variable: string, file: string }

---A buffer, or with `format` and `kind` an image.
---@alias kiln.MemoryLayout { type: kiln.Type, shape: integer[], format: string?, kind: integer? }

---@class kiln.SavedMemory
---@field name string  Its file is this and ".npy".
---@field variable string
---@field header string  Of its file. Its bytes follow.
---@field size integer  In bytes.
---@field type kiln.Type  That its file holds,
---@field type_code string  and that as Lua source.
---@field layout kiln.MemoryLayout

---@alias kiln.SavedView { memory: kiln.SavedMemory, offset: integer, size: integer }

local MAX_LOCALS = 150 -- Lua allows 200.

---@param folder string  An empty one.
---@return kiln.SavedSketch
function SavedSketch.new(folder)
   local self =
      setmetatable({ folder = folder, bytes = 0, programs = {}, is_taken = {} }, SavedSketch)
   self.script, self.sources = paths.join(folder, "main.lua"), SourceFiles.new(true)
   self.program_lines, self.memory_lines, self.statements = {}, {}, {}
   self.values = SketchValues.new()
   return self
end

---@param source kiln.Source
---@return table<string, string|number>?
local function defines_of(source)
   local first, defines = source.inclusions[1], {}
   for _, line in ipairs(first.path == "<defines>" and first.unit.lines or {}) do
      local name, value = line:match "^#define ([%w_]+%b()) (.*)"
      if not name then
         name, value = line:match "^#define (%S+) (.*)"
      end
      local number = tonumber(value)
      defines[name] = math.type(number) == "integer" and tostring(number) == value and number
         or value
   end
   return next(defines) and defines or nil
end

---@param source kiln.Source
---@param options string
---@return kiln.SavedProgram
function SavedSketch:add_program(source, options)
   local known, number = self.programs[source] or {}, #self.program_lines + 1
   if not known[options] then
      local variable, file = "program" .. (number > 1 and number or ""), self.sources:add(source)
      self.programs[source], known[options] = known, { variable = variable, file = file }
      local defines, parts = defines_of(source), {}
      parts[1] = defines and "defines = " .. literals.wrapped(literals.fields(defines), "   ")
      parts[#parts + 1] = options ~= "" and "options = " .. literals.value(options) or nil
      self.program_lines[number] = ("%s%s = kiln.program(%s%s)"):format(
         number <= MAX_LOCALS and "local " or "",
         variable,
         literals.value(file),
         parts[1] and ", " .. literals.wrapped(parts, "") or ""
      )
   end
   return known[options]
end

---@param parameter kiln.ParameterState
---@param program kiln.SavedProgram
---@return string # Its type, as Lua source.
local function type_code(parameter, program)
   local builtin = types.state(parameter.type).builtin
   local name = literals.value(builtin or parameter.type_name)
   return builtin and name or ("kiln.type(%s, %s)"):format(program.variable, name)
end

---@param wish string
---@return string # The name of a .npy file that no other has, without that ending.
function SavedSketch:take_name(wish)
   local name, number = paths.safe_stem(wish), 1
   while self.is_taken[name:lower()] do
      number = number + 1
      name = ("%s_%d"):format(paths.safe_stem(wish), number)
   end
   self.is_taken[name:lower()] = true
   return name
end

---@param saved kiln.SavedMemory
---@param name string  Of a file.
---@return string # An expression that loads it as a buffer.
local function load_code(saved, name)
   return ('kiln.load("%s.npy", { type = %s })'):format(name, saved.type_code)
end

---@param saved kiln.SavedMemory
---@param name string  Of a file with the same header.
---@return string statement
function SavedSketch.copy_code(saved, name)
   local format = saved.layout.format and "%s:write(%s:bytes())" or "%s:copy_from(%s)"
   return format:format(saved.variable, load_code(saved, name))
end

---@param saved kiln.SavedMemory
---@return string statements
local function declaration_of(saved)
   local layout = saved.layout
   if not layout.format then
      return ("%s = %s"):format(saved.variable, load_code(saved, saved.name))
   end
   local kind, sizes = image_formats.kind_name(layout.kind) or "", { table.unpack(layout.shape) }
   local options =
      { layers = kind:find "array" and table.remove(sizes), buffer = kind:find "buffer" and true }
   return ('%s = kiln.image("%s", %s%s)\n%s'):format(
      saved.variable,
      layout.format,
      table.concat(sizes, ", "),
      next(options) and ", " .. literals.value(options) or "",
      SavedSketch.copy_code(saved, saved.name)
   )
end

---The caller writes its file. That keeps every byte, so it has a 3-vector's fourth lane and a
---struct's padding, and holds a union as bytes.
---@param layout kiln.MemoryLayout
---@param parameter kiln.ParameterState  One that it is given to.
---@param program kiln.SavedProgram
---@return kiln.SavedMemory
function SavedSketch:add_memory(layout, parameter, program)
   local given, name, axes = layout.type, self:take_name(parameter.name), {}
   local descr = given.fields
      and parameter.type
      and native.type.reads_as(given, parameter.type)
      and dtype.describe_padded(parameter.type)
   local element = descr and given
      or types.vector(given.scalar or "uchar", given.lanes == 3 and 4 or given.lanes or 1)
   local code = descr and type_code(parameter, program) or literals.value(element.name)
   if not descr then
      descr, axes = dtype.describe(element)
   end
   for axis, size in ipairs(layout.shape) do
      table.insert(axes, 1, axis == 1 and size * given.size // element.size or size)
   end
   local saved = { name = name, type = element, type_code = code, layout = layout }
   saved.variable, saved.header = "memory" .. literals.index(name), npy_header.format(descr, axes)
   saved.size = region.volume(layout.shape) * given.size
   self.bytes, self.memory_lines[#self.memory_lines + 1] =
      self.bytes + saved.size, declaration_of(saved)
   return saved
end

---@param view kiln.SavedView
---@return string code  An expression for those bytes.
---@return kiln.Type element
function SavedSketch.slice_code(view)
   local element, code, offset, size =
      view.memory.type, view.memory.variable, view.offset, view.size
   if offset % element.size ~= 0 or size % element.size ~= 0 then
      element, code = types.vector("uchar", 1), code .. ':as("uchar")'
   end
   if size < view.memory.size then
      code = ("%s:slice(%d, %d)"):format(code, offset // element.size, size // element.size)
   end
   return code, element
end

---@param view kiln.SavedView
---@param parameter kiln.ParameterState
---@param program kiln.SavedProgram
---@return string # An expression that makes the argument out of what is loaded.
local function view_code(view, parameter, program)
   local code, element = SavedSketch.slice_code(view)
   local is_other = parameter.type and not native.type.reads_as(element, parameter.type)
   return is_other and ("%s:as(%s)"):format(code, type_code(parameter, program)) or code
end

---@param range table
---@return string
local function range_literal(range)
   local short = { group = range.group, table.unpack(range) }
   short.offset = math.max(0, table.unpack(range.offset)) > 0 and range.offset or nil
   return literals.value(short)
end

---@param code string|(fun(): string)|nil  A function is called when the script is written.
function SavedSketch:add_statement(code)
   self.statements[#self.statements + 1] = code
end

---@param program kiln.SavedProgram
---@param launch { kernel: string, range: table, parameters: kiln.ParameterState[] }
---@param arguments any[]  A value, a local array's length, a sampler's options, a `kiln.SavedView` or nil.
function SavedSketch:add_launch(program, launch, arguments)
   local codes = {}
   for i, parameter in ipairs(launch.parameters) do
      local argument, kind = arguments[i], parameter.kind
      codes[i] = kind == "value" and self.values:add(parameter, argument)
         or kind == "local" and ("kiln.local_array(%d)"):format(argument)
         or kind == "sampler" and "kiln.sampler " .. literals.value(argument)
         or argument and view_code(argument, parameter, program)
         or "kiln.null"
   end
   self:add_statement(function()
      local lines = { ("%s%s {"):format(program.variable, literals.index(launch.kernel)) }
      lines[2] = ("   %s,"):format(range_literal(launch.range))
      for i, parameter in ipairs(launch.parameters) do
         local name = parameter.name
         local code = parameter.kind == "value" and self.values:expression(name, codes[i])
         lines[i + 2] = ("   %s = %s,"):format(literals.key(name), code or codes[i])
      end
      return table.concat(lines, "\n") .. "\n}"
   end)
end

---@param title string  Any text.
---@param preamble string?  Statements to follow the parameters.
---@return table<string, string> # The content of `main.lua` and of the OpenCL C files, by name.
function SavedSketch:text_files(title, preamble)
   local head = "-- %s\n-- The .npy files hold the memory as it was before the first launch.\n%s"
   local parts = { head:format(title:gsub("%c", " "), ("local kiln = require %q"):format "kiln") }
   parts[2] = table.concat(self.program_lines, "\n")
   local declared = self.values:declarations()
   parts[3] = declared[1] and "local params = {}\n" .. table.concat(declared, "\n")
   parts[#parts + 1] = preamble
   parts[#parts + 1] = table.concat({ "local memory = {}", table.unpack(self.memory_lines) }, "\n")
   for _, code in ipairs(self.statements) do
      parts[#parts + 1] = type(code) == "string" and code or code()
   end
   local contents = { ["main.lua"] = table.concat(parts, "\n\n") .. "\n\nreturn memory\n" }
   for name, content in pairs(self.sources.files) do
      contents[name] = content
   end
   return contents
end

---A buffer with several views is saved whole, so that they overlap as they did.
---@param capture kiln.Capture
---@return table<kiln.Memory, kiln.Memory> extents  What to save of each memory object.
---@return integer bytes
local function find_extents(capture)
   local extents, bytes = {}, 0
   for _, memory in ipairs(capture.memories) do
      local root = memories.root(memory)
      extents[root] = extents[root] and root or memory
   end
   for _, extent in pairs(extents) do
      bytes = bytes + #extent * extent.type.size
   end
   return extents, bytes
end

---Raises if it cannot be saved.
---@param capture kiln.Capture  From the launch stream.
---@param folder string  An empty one.
---@param write_memory fun(path: string, header: string, memory: kiln.Memory)?  To write those files later.
---@return kiln.SavedSketch
function SavedSketch.write(capture, folder, write_memory)
   local _ <close> = stream.mute()
   local extents, bytes = find_extents(capture)
   local reason = memory_files.check_size(bytes) or capture:unsupported_reason()
   if reason then
      error("cannot capture the launch: " .. reason, 0)
   end
   local self, saved = SavedSketch.new(folder), {}
   local function view_of(memory, parameter, program)
      local extent = extents[memories.root(memory)]
      local state = memories.state(extent)
      if not saved[extent] then
         saved[extent] = self:add_memory(state --[[@as table]], parameter, program)
         local path = paths.join(folder, saved[extent].name .. ".npy");
         (write_memory or memory_files.write)(path, saved[extent].header, extent)
      end
      local offset = memories.state(memory).offset - state.offset
      return { memory = saved[extent], offset = offset, size = #memory * memory.type.size }
   end
   for _, launch in ipairs(capture.launches) do
      local program, arguments = self:add_program(launch.source, launch.options), {}
      for i, parameter in ipairs(launch.parameters) do
         local argument, kind = launch.arguments[i], parameter.kind
         if kind == "value" then
            arguments[i] = argument
         elseif argument ~= native.kernel.null then
            arguments[i] = kind == "local" and #argument
               or kind == "sampler" and images.sampler_options(argument)
               or view_of(argument, parameter, program)
         end
      end
      self:add_launch(program, launch --[[@as table]], arguments)
   end
   for name, content in pairs(self:text_files "Captured by Kiln.") do
      memory_files.write(paths.join(folder, name), content)
   end
   return self
end

---Maps a position in one of the saved OpenCL C files to the user's own source.
---@param path string
---@param line integer?
---@param column integer?
---@return kiln.Place? # Nil for any other file.
function SavedSketch:locate(path, line, column)
   local origin = paths.folder(path) == paths.folder(self.script)
      and self.sources.origins[paths.name(path)]
   if origin and origin.numbers[line] then
      return diagnostics.locate(origin.inclusion, origin.numbers[line], column or 1)
   end
end

return SavedSketch
