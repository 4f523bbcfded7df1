-- From a recipe to kernels that know their parameters' types. Equal text is built only once.
local compile = require "kiln.core.compiler.compile"
local diagnostics = require "kiln.core.compiler.diagnostics"
local errors = require "kiln.core.errors"
local files = require "kiln.core.files"
local native = require "kiln.native"
local object = require "kiln.core.object"
local probe = require "kiln.core.compiler.probe"
local scan = require "kiln.core.compiler.scan"
local signatures = require "kiln.core.compiler.signature"
local sources = require "kiln.core.compiler.source"
local text = require "kiln.core.text"

local builds = {}

---@class kiln.BuiltKernel
---@field name string
---@field parameters kiln.ParameterState[]
---@field handle kiln.Kernel  Never given to a script, which gets a share of it.
---@field position integer  Of its definition in the source's text.

---@class kiln.Build
---@field context kiln.Context
---@field source kiln.Source
---@field options string
---@field kernels kiln.BuiltKernel[]  In the order of the source.
---@field types table<string, kiln.Type|false>  Every name that has been asked about.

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
function builds.find_type(build, name)
   if build.types[name] == nil then
      probe_types(build, { name })
   end
   return build.types[name] or nil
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
   if next(unknown) then
      probe_types(build, text.sorted_keys(unknown))
   end
   for _, kernel in ipairs(build.kernels) do
      for _, parameter in ipairs(kernel.parameters) do
         if unknown[parameter.type_name] then
            parameter.type = build.types[parameter.type_name] or nil
            parameter.kind = parameter.type and parameter.kind or "unsupported"
         end
      end
      native.kernel.declare(kernel.handle, kernel.parameters)
   end
end

---@param build kiln.Build
---@param compilation kiln.Compilation
---@param count integer
local function read_kernels(build, compilation, count)
   local code = build.source.text
   local positions = {}
   for position, name in scan.mask(code):gmatch "%f[%w_]()([%a_][%w_]*)%s*%b()%s*{" do
      positions[name] = positions[name] or position
   end
   for index = 1, count do
      local handle = errors.check("build", native.program.kernel(compilation, index))
      local name, parameters = signatures.read(handle, code)
      build.kernels[index] = {
         name = name,
         parameters = parameters,
         handle = object.adopt(build.context, handle),
         position = positions[name] or #code + index,
      }
   end
   table.sort(build.kernels, function(a, b)
      return a.position < b.position
   end)
end

---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@return kiln.Build
local function make(context, source, options)
   local numbered = sources.numbered_text(source)
   local compilation, outcome = compile.cached(context, numbered or source.text, options)
   local explained = outcome
   if numbered and (outcome.failure or #diagnostics.parse(outcome.log, numbered) > 0) then
      local _, plain = compile.run(context, source.text, options)
      explained = (plain.failure or not outcome.failure) and plain or outcome
   end
   local report = diagnostics.report(source, explained)
   if outcome.failure then
      error(report, 0)
   elseif report ~= "" then
      errors.warn(report)
   end
   local build = { context = context, source = source, options = options, kernels = {}, types = {} }
   read_kernels(build, compilation, outcome.kernel_count)
   declare_parameters(build)
   return build
end

---Raises the diagnostics if the build fails.
---@param context kiln.Context
---@param recipe kiln.Recipe
---@return kiln.Build
function builds.get(context, recipe)
   local source, reason = sources.resolve(recipe)
   if not source then
      return errors.raise("cannot read %s: %s%s", recipe.path, reason, files.suggest(recipe.path))
   elseif source.fatal then
      error(diagnostics.format("error", source.fatal), 0)
   end
   local state = object.state(context)
   state.builds = state.builds or setmetatable({}, { __mode = "v" })
   local key = table.concat({ source.main.path, recipe.options, source.text }, "\0")
   local build = state.builds[key] or make(context, source, recipe.options)
   state.builds[key] = build
   return build
end

return builds
