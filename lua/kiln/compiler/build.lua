-- From a build request to kernels that know their parameters' types. Equal text is built only once.
local Hook = require "kiln.util.hook"
local capabilities = require "kiln.cl.capabilities"
local compile = require "kiln.compiler.compile"
local declarations = require "kiln.compiler.declarations"
local declarations_only = require "kiln.compiler.declarations_only"
local diagnostics = require "kiln.compiler.diagnostics"
local errors = require "kiln.util.errors"
local line_numbers = require "kiln.compiler.line_numbers"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local prelude = require "kiln.compiler.frontend.prelude"
local probe = require "kiln.compiler.probe"
local quirks = require "kiln.cl.quirks"
local scan = require "kiln.compiler.scan"
local signatures = require "kiln.compiler.signature"
local sources = require "kiln.compiler.source"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local builds = {}

---@class kiln.BuiltKernel
---@field name string
---@field parameters kiln.ParameterState[]
---@field handle kiln.Kernel  Never given to a script, which gets its own object for the same cl_kernel.
---@field checks kiln.KernelChecks?  If it has any.
---@field arguments kiln.ProgramArguments  Only its own.
---@field numbering kiln.Numbering?  Unless that is its build's `parsed`.
---@field plain_handle kiln.Kernel?  What its launches without checks use. It may be an earlier build's.
---@field similar_handle kiln.Kernel?  An earlier one, which may have other numbers.
---@field has_numbers boolean?  Some of its literals are arguments: see `kiln.Drafts`.
---@field is_one_dimensional boolean?
---@field allows_non_uniform boolean?  Its groups need not divide the range.
---@field position integer  Of its definition in the source's text.

---@class kiln.Build
---@field context kiln.Context
---@field source kiln.Source
---@field code string  What the driver got: the source's text, or an adaptation or a part of it.
---@field options string
---@field kernels kiln.BuiltKernel[]  In the order of the source.
---@field variable_bytes integer  Of program-scope variables. Ask `builds.has_variables`.
---@field has_variables boolean?
---@field enqueues_kernels boolean?  It needs a default device queue.
---@field parsed kiln.ParsedProgram?  Ask `frontend.of`.
---@field is_temporary boolean?  See `kiln.Drafts`. Its source and its plain build are the true ones.
---@field make_plain (fun(): kiln.Build)?  Set if it has checks. Ask `builds.plain`.
---@field plain kiln.Build?
---@field types table<string, kiln.Type|false>  Every name that has been probed.

---@param build kiln.Build
---@param names string[]
local function probe_types(build, names)
   local found = probe.types(build.context, build.source.text, build.options, names)
   for _, name in ipairs(names) do
      build.types[name] = found[name] or false
   end
end

---@param build kiln.Build
---@param name string
---@return kiln.Type?
local function type_named(build, name)
   if build.types[name] == nil then
      probe_types(build, { name })
   end
   return build.types[name] or nil
end

---@param build kiln.Build
---@param name string
---@return kiln.BuiltKernel?
function builds.find_kernel(build, name)
   for _, kernel in ipairs(build.kernels) do
      if kernel.name == name then
         return kernel
      end
   end
end

---A typedef, a macro, `struct Tag`, or a tag alone.
---@param build kiln.Build
---@param name string
---@return kiln.Type?
---@return string[]? known  If there is no such type, the names that the program declares.
function builds.find_type(build, name)
   if build.types[name] then
      return build.types[name] --[[@as kiln.Type]]
   end
   local code = build.source.text
   local function look_up(declared)
      return declared.typedefs[name] and name or declared.tags[name]
   end
   local declared = declarations.parse(declarations_only.plain(declarations_only.make(code)))
   local is_mentioned = code:find("%f[%w_]" .. name:match "[%w_]*$" .. "%f[^%w_]")
   local found = (is_mentioned or code:find("##", 1, true))
      and type_named(build, look_up(declared) or name)
   if not found then -- Macros may declare it.
      declared = probe.declarations(build.context, code, build.options)
      found = look_up(declared) and type_named(build, look_up(declared))
   end
   if found then
      return found
   end
   local known = {}
   for _, names in ipairs { declared.typedefs, declared.tags } do
      for other in pairs(names) do
         known[other] = true
      end
   end
   return nil, text.sorted_keys(known)
end

---@param device kiln.Device
---@param parameter kiln.ParameterState
---@return string?
local function find_unsupported_reason(device, parameter)
   local type = quirks.of(device).misreads_packed_values
      and parameter.kind == "value"
      and parameter.type
   for _, column in
      ipairs(type and require("kiln.cl.columns").of(type, device.max_parameter_size) or {})
   do
      if column.offset % types.scalar_size(column.scalar) ~= 0 then
         return "rusticl misreads a packed struct that is passed by value; pass it in a buffer"
      end
   end
end

---@param build kiln.Build
---@return boolean
local function allows_non_uniform_groups(build)
   local is_recent = build.source.spirv
      or (capabilities.standard_of(build.options) or "1.2") >= "2.0"
   return is_recent
      and not build.options:find("-cl-uniform-work-group-size", 1, true)
      and capabilities.NON_UNIFORM_GROUPS.is_supported(build.context.device)
end

---@param build kiln.Build
local function declare_parameters(build)
   local unknown = {}
   for _, kernel in ipairs(build.kernels) do
      for _, parameter in ipairs(kernel.parameters) do
         if parameter.type_name and not parameter.type then
            unknown[parameter.type_name] = true
         end
      end
   end
   if next(unknown) and not build.source.spirv then
      probe_types(build, text.sorted_keys(unknown))
   end
   for _, kernel in ipairs(build.kernels) do
      for _, parameter in ipairs(kernel.parameters) do
         if unknown[parameter.type_name] then
            parameter.type = build.types[parameter.type_name] or nil
            if
               not parameter.type and (parameter.kind == "global" or parameter.kind == "constant")
            then
               parameter.type = types.builtin "uchar" -- It has no layout, so it takes plain bytes.
            end
            parameter.unsupported_reason = find_unsupported_reason(build.context.device, parameter)
               or build.source.spirv and "SPIR-V does not name a struct's fields; pass it in a buffer"
               or nil
            local is_usable = parameter.type and not parameter.unsupported_reason
            parameter.kind = is_usable and parameter.kind or "unsupported"
         end
      end
      kernel.allows_non_uniform = allows_non_uniform_groups(build)
      native.kernel.declare(kernel.handle, kernel)
   end
end

---@param build kiln.Build
---@param compilation kiln.Compilation?
---@param outcome kiln.BuildOutcome
---@param reused table<string, kiln.ReusedKernel>  They take the place of the compilation's.
---@param follows_typedefs boolean  To images and samplers.
local function read_kernels(build, compilation, outcome, reused, follows_typedefs)
   local code = build.source.text
   local masked, declared = scan.mask(code), nil
   local functions = scan.functions(masked)
   local function find_opaque(name)
      if declared == nil then
         local may_rename = masked:find "typedef[^;]*image%dd"
            or masked:find "typedef[^;]*sampler_t"
         declared = follows_typedefs
               and may_rename
               and probe.declarations(build.context, code, build.options)
            or false
      end
      return declared and declarations.opaque_type(declared, name) or nil
   end
   local function add(handle, arguments)
      local kernel =
         signatures.read(object.adopt(build.context, handle), arguments, functions, find_opaque)
      local index = #build.kernels + 1
      kernel.position = functions[kernel.name] and functions[kernel.name].position or #code + index
      build.kernels[index] = kernel
      return kernel
   end
   build.kernels = {}
   for index = 1, outcome.kernel_count do
      local handle = errors.check("build", native.program.kernel(assert(compilation), index))
      if reused[signatures.name(handle)] then
         native.object.release(handle)
      else
         add(handle, outcome.arguments)
      end
   end
   for _, name in ipairs(text.sorted_keys(reused)) do
      local built = reused[name].built
      local handle = errors.check("build", native.kernel.duplicate(built.handle))
      local kernel = add(handle, built.arguments)
      kernel.numbering, kernel.similar_handle =
         reused[name].numbering, built.plain_handle or built.similar_handle
      if built.plain_handle and not built.has_numbers then
         kernel.plain_handle = built.plain_handle
         native.kernel.set_plain(handle, built.plain_handle)
      end
   end
   signatures.mark_one_dimensional(build.kernels, masked, functions)
   table.sort(build.kernels, function(a, b)
      return a.position < b.position
   end)
end

---PoCL knows images and samplers only by their own names: behind a typedef, an image reads as
---garbage and a sampler crashes it.
---@param build kiln.Build
---@param code string
---@return string? # With such parameters' types written out, if there are any.
local function expand_opaque_typedefs(build, code)
   local aliases = {}
   for _, kernel in ipairs(build.kernels) do
      for _, parameter in ipairs(kernel.parameters) do
         if parameter.alias then
            aliases[parameter.alias] = parameter.declared
         end
      end
   end
   for alias, declared in pairs(aliases) do
      code = code:gsub("%f[%w_]" .. alias .. "(%s+[%w_]+%s*[,)])", declared .. "%1")
   end
   return next(aliases) and code or nil
end

---@param source kiln.Source
---@return string
local function origin_of(source)
   local main = source.main
   return main.inline
         and ("%s:%d"):format(native.file.real_path(main.path) or main.path, main.inline.line)
      or main.identity
end

---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@param code string  What was compiled.
---@param compilation kiln.Compilation?
---@param outcome kiln.BuildOutcome
---@param reuse kiln.Reuse?
---@return kiln.Build
local function complete(context, source, options, code, compilation, outcome, reuse)
   local reused = reuse and reuse.kernels or {}
   local build = { context = context, source = source, options = options, kernels = {}, types = {} }
   read_kernels(build, compilation, outcome, reused, true)
   local expanded = quirks.of(context.device).misreads_opaque_typedefs
      and expand_opaque_typedefs(build, code)
   build.code = code
   if expanded then
      local second, result =
         compile.cached(context, expanded, options, origin_of(source) .. " spelt out")
      build.code = result.failure and code or expanded
      read_kernels(
         build,
         result.failure and compilation or second,
         result.failure and outcome or result,
         reused,
         false
      )
   end
   declare_parameters(build)
   build.variable_bytes = outcome.variable_bytes
   if capabilities.DEVICE_ENQUEUE.is_supported(context.device) then
      build.enqueues_kernels = source.spirv
            and require("kiln.compiler.spirv").enqueues_kernels(source.spirv)
         or scan.mask(code):find "%f[%w_]enqueue_kernel%s*%(" ~= nil
   end
   if build.enqueues_kernels then
      errors.check("build", native.context.open_device_queue(context))
   end
   return build
end

---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@return kiln.Build
local function make_from_spirv(context, source, options)
   local path, module = source.main.path, assert(source.spirv)
   local spirv = require "kiln.compiler.spirv"
   local mismatch = spirv.check_device(module, context.device)
   if mismatch then
      errors.raise("%s: %s", path, mismatch)
   end
   local _ <close> = compile.report_duration(path)
   native.recovery.note_build(path:match "[^/]*$")
   local compilation, outcome = compile.run(context, module, options, "spirv")
   if outcome.failure then
      error((diagnostics.report(source, outcome, context.device, options)), 0)
   end
   outcome.arguments = spirv.arguments(module)
   return complete(context, source, options, source.text, compilation, outcome)
end

---With -cl-std=CL2.0, which they do not support, some compilers accept features that their device
---lacks. With CL3.0 they report those as errors, so a trial build uses that.
---@param context kiln.Context
---@param source kiln.Source
---@param options string
local function refuse_missing_features(context, source, options)
   local device = context.device
   if
      capabilities.standard_of(options) == "2.0"
      and quirks.of(device).accepts_missing_features
      and not capabilities.standard("2.0", device).is_supported(device)
   then
      options = options:gsub("%-cl%-std=CL2%.0", "-cl-std=CL3.0")
      local _, outcome = compile.cached(context, source.text, options, origin_of(source) .. " 3.0")
      local missing = outcome.failure and diagnostics.find_missing_feature(source, outcome, device)
      if missing then
         error(missing, 0)
      end
   end
end

---@param context kiln.Context
---@param source kiln.Source
---@param numbered string?
---@param options string
---@param reuse kiln.Reuse?  The driver still gets all of the text, since its messages count.
---@return kiln.Build
local function make(context, source, numbered, options, reuse)
   refuse_missing_features(context, source, options)
   local origin = origin_of(source)
   local compilation, outcome = compile.cached(context, numbered or source.text, options, origin)
   local explained = outcome
   if numbered and (outcome.failure or #diagnostics.parse(outcome.log, numbered) > 0) then
      local _, plain = compile.with_warnings(context, source.text, options)
      explained = (plain.failure or not outcome.failure) and plain or outcome
   end
   local report, is_located = diagnostics.report(source, explained, context.device, options)
   local standard = capabilities.standard_of(options)
   local requested = (outcome.failure or ""):find "^clBuildProgram"
      and not is_located
      and standard
      and capabilities.standard(standard, context.device)
   local full = outcome.failure and not is_located and native.file.full_cache()
   if full then
      errors.raise(
         "the driver builds in %s, and that disk is full; free some space\n%s",
         full,
         report
      )
   elseif requested and not requested.is_supported(context.device) then
      errors.raise("%s", capabilities.describe_missing(context.device, requested))
   elseif outcome.failure and not is_located and options ~= "" then
      errors.raise(
         "%s cannot build with the options '%s'\n%s",
         context.device.name,
         options,
         report
      )
   elseif outcome.failure then
      error(report, 0)
   elseif report ~= "" and not (" " .. options .. " "):find " %-w " then -- Oclgrind ignores -w.
      errors.warn(report)
   end
   local build =
      complete(context, source, options, numbered or source.text, compilation, outcome, reuse)
   build.parsed = reuse and reuse.parsed
   return build
end

---It prints no diagnostics, because the text is generated.
---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@param code string
---@param name string  Of the variant.
---@param reuse kiln.Reuse?
---@return kiln.Build?
---@return string? failure
local function make_variant(context, source, options, code, name, reuse)
   refuse_missing_features(context, source, options)
   -- Not -w, after which NVIDIA's driver may omit the warnings of later programs.
   code = '#pragma clang diagnostic ignored "-Weverything"\n' .. code
   local compilation, outcome =
      compile.cached(context, code, options, origin_of(source) .. " " .. name)
   if outcome.failure then
      return nil, diagnostics.first_error(outcome, code)
   end
   return complete(context, source, options, code, compilation, outcome, reuse)
end

---A new build of the plain program, without its calls of `printf`.
---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@return kiln.Build?
function builds.silent(context, source, options)
   local code = prelude.SILENCE .. "\n#line 1\n" .. (line_numbers.text(source) or source.text)
   return (make_variant(context, source, options, code, "silent"))
end

local NOTHING_BUILT = { log = "", output = "", kernel_count = 0, variable_bytes = 0 }

---A program that the front end has rewritten.
---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@param parsed kiln.ParsedProgram
---@param wanted kiln.Prelude
---@param reuse kiln.Reuse?
---@return kiln.Build?
---@return string? failure
function builds.instrumented(context, source, options, parsed, wanted, reuse)
   if wanted.fits_any_group and quirks.of(context.device).understates_group_limit then
      options = options:gsub("%-cl%-nv%-maxrregcount=%d+", "") .. " -cl-nv-maxrregcount=64"
   end
   local build, failure
   if reuse and not reuse.text then
      build = complete(context, source, options, "", nil, NOTHING_BUILT, reuse)
   else
      local code = prelude.prepend(parsed, wanted, context.device, reuse and reuse.text)
      build, failure =
         make_variant(context, source, options, code, wanted.headers[#wanted.headers], reuse)
   end
   if build then
      build.parsed, build.has_variables, build.is_temporary = parsed, false, parsed.numbers and true
      for _, kernel in ipairs(build.kernels) do
         if kernel.has_numbers then
            native.kernel.bind_numbers(kernel.handle, assert(parsed.numbers))
         end
      end
   end
   return build, failure
end

---The build without checks, which is made when it is first needed.
---@param build kiln.Build
---@return kiln.Build
function builds.plain(build)
   if build.make_plain and not build.plain then
      local plain, handles = build.make_plain(), {}
      for _, kernel in ipairs(plain.kernels) do
         handles[kernel.name] = kernel.handle
      end
      for _, kernel in ipairs(build.kernels) do
         kernel.plain_handle = kernel.plain_handle or handles[kernel.name]
         native.kernel.set_plain(kernel.handle, kernel.plain_handle)
      end
      build.plain = plain
   end
   return build.plain or build
end

---Whether it has program-scope variables, which keep their values between launches. A driver may
---count constants among them; OpenCL C 1.2 allows only those, so a trial build tells them apart.
---@param build kiln.Build
---@return boolean
function builds.has_variables(build)
   if build.has_variables == nil then
      local context, source = build.context, build.source
      build.has_variables = build.variable_bytes > 0
      if
         build.has_variables
         and quirks.of(context.device).counts_constants_as_variables
         and not source.spirv
      then
         local options, count = build.options:gsub("%-cl%-std=CL[23]%.%d", "-cl-std=CL1.2")
         local log = count > 0 and select(2, compile.run(context, build.code, options)).log or ""
         build.has_variables = false
         for message in log:gmatch "error: ([^\n]*)" do
            build.has_variables = build.has_variables
               or capabilities.needed_by(message) == capabilities.PROGRAM_VARIABLES
         end
      end
   end
   return build.has_variables
end

---Gets the context, the source, the request and a function that makes the plain build. It may
---return a build to use in place of that. With a parsed program as well, it builds that or nothing.
builds.instrument = Hook.new()

---Gets the same four, and is asked first. It may return a temporary build.
builds.draft = Hook.new()

---Gets the context, the source, the request, and for a build with checks the parsed program. It may
---return a `kiln.Reuse`.
builds.reuse = Hook.new()

---@param context kiln.Context
---@return kiln.Build[] # Those from `builds.get` that something still holds.
function builds.alive(context)
   local list = {}
   for _, build in pairs(object.state(context).builds or {}) do
      list[#list + 1] = build
   end
   return list
end

---Raises the diagnostics if the build fails. A request with a `source` never gets a temporary build.
---@param context kiln.Context
---@param build_request kiln.BuildRequest
---@return kiln.Build
function builds.get(context, build_request)
   local source, reason = build_request.source, nil
   if not source then
      source, reason = sources.resolve(build_request)
   end
   if not source then
      errors.raise("%s", reason)
   end
   ---@cast source -nil
   if source.fatal then
      error(diagnostics.format("error", source.fatal), 0)
   end
   local state = object.state(context)
   state.builds = state.builds or setmetatable({}, { __mode = "v" })
   local numbered = line_numbers.text(source)
   local key =
      table.concat({ source.main.path, build_request.options, numbered or source.text }, "\0")
   local function make_plain(reuse)
      return source.spirv and make_from_spirv(context, source, build_request.options)
         or make(context, source, numbered, build_request.options, reuse)
   end
   local temporary_key = "\0" .. key
   local build = state.builds[key]
   if not (build or build_request.source) then
      build = state.builds[temporary_key]
         or builds.draft(context, source, build_request, make_plain)
   end
   build = build
      or builds.instrument(context, source, build_request, make_plain)
      or make_plain(builds.reuse(context, source, build_request))
   state.builds[build.is_temporary and temporary_key or key] = build
   return build
end

return builds
