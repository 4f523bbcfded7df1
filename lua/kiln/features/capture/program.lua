-- A program of the application as Kiln would build it: one text with its includes, and options.
local build_requests = require "kiln.compiler.build_request"
local builds = require "kiln.compiler.build"
local contexts = require "kiln.cl.context"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local link = require "kiln.features.capture.link"
local paths = require "kiln.util.paths"
local sources = require "kiln.compiler.source"
local spirv = require "kiln.compiler.spirv"
local tables = require "kiln.util.tables"

---What the application gave to clBuildProgram or clCompileProgram. It is plain data.
---@class kiln.AppUnit
---@field code string?
---@field spirv string?
---@field is_specialized boolean?
---@field options string
---@field folder string  The application's current one.
---@field texts table<string, string>  Its headers by path: those it gave, and then those it includes.

---@class kiln.AppProgram
---@field id integer
---@field units kiln.AppUnit[]  None if the source is unknown.
---@field link_options string?
---@field digest string  Of its text and its headers. This and the next are stored with a capture.
---@field variant string  A digest of its macros and other options.
---@field problem string?  Why there is no `source`.
---@field source kiln.Source
---@field request kiln.BuildRequest  That gave the source.
---@field refused string[]  The options that Kiln does not pass on.
---@field builds table<kiln.Device, kiln.Build>
local Program = {}
Program.__index = Program

---@param unit kiln.AppUnit
---@return kiln.BuildRequest
---@return string[] refused
local function request_for(unit)
   local split = build_requests.split("its options", unit.options)
   local request = tables.copy(split)
   for i, folder in ipairs(split.include_folders) do
      request.include_folders[i] = paths.join(unit.folder, folder)
   end
   request.code, request.name, request.folder, request.texts =
      unit.code, "program.cl", unit.folder, unit.texts
   return request, split.refused
end

---Also keeps the headers in the unit, as the application may change or remove them.
---@param request kiln.BuildRequest
---@return kiln.Source
local function resolve(request)
   local source = assert(sources.resolve(request))
   for _, inclusion in ipairs(source.inclusions) do
      if inclusion.parent and not files.is_builtin(inclusion.path) then
         request.texts[inclusion.path] = inclusion.unit.code
      end
   end
   return source
end

---@private
function Program:read_units()
   local requests = {}
   for i, unit in ipairs(self.units) do
      local request, refused = request_for(unit)
      table.move(refused, 1, #refused, #self.refused + 1, self.refused)
      if unit.spirv and (unit.is_specialized or #self.units > 1) then
         error(unit.is_specialized and "it sets specialization constants" or "it links SPIR-V", 0)
      end
      requests[i] = request
      self.source = unit.spirv and assert(spirv.from_bytes(unit.spirv, "program.spv"))
         or resolve(request)
   end
   self.request = requests[1]
   if self.link_options then
      self.request.options = link.options(requests, self.link_options)
   end
   if #requests > 1 then
      self.request = link.request(requests)
      self.source = resolve(self.request)
   end
end

---@param units kiln.AppUnit[]
---@param link_options string?
---@return kiln.AppProgram
function Program.new(units, link_options)
   local self = setmetatable(
      { units = units, link_options = link_options, refused = {}, builds = {} },
      Program
   )
   if #units == 0 then
      self.problem = "the application loaded it as a binary, so its source is unknown; "
         .. "clear the application's cache, or add --reject-binaries"
   else
      self.problem = select(2, pcall(self.read_units, self))
   end
   local parts, request = {}, self.request or { defines = {} }
   for _, unit in ipairs(units) do
      local headers = {}
      for _, content in pairs(unit.texts) do -- Not their paths, which may be temporary.
         headers[#headers + 1] = content
      end
      table.sort(headers)
      parts[#parts + 1] = table.concat({ unit.code or unit.spirv, table.unpack(headers) }, "\0")
   end
   parts[#parts + 1] = #units > 1 and request.code or nil -- It has their macros.
   self.digest = files.digest(table.concat(parts, "\0"))
   self.variant =
      files.digest(table.concat(request.defines, "\n") .. "\0" .. (request.options or ""))
   return self
end

---The application gave a string, which has no name of its own.
---@param kernel_name string
function Program:name_after(kernel_name)
   if self.source then
      self.source.main.path = paths.safe_stem(kernel_name)
         .. (self.source.spirv and ".spv" or ".cl")
   end
end

---@type table<kiln.Device, kiln.Context>
local known_contexts = {}

---@param device kiln.Device
---@return kiln.Context
function Program.context_on(device)
   known_contexts[device] = known_contexts[device] or contexts.new(device)
   return known_contexts[device]
end

---Raises why it cannot.
---@param device kiln.Device
---@return kiln.Build
function Program:build(device)
   if self.problem then
      error(self.problem, 0)
   elseif not self.builds[device] then
      local _ <close> = errors.warn:set(nil) -- The application has had its warnings.
      local request = { source = self.source, options = self.request.options }
      local is_built, result = pcall(builds.get, Program.context_on(device), request)
      if not is_built then
         error("Kiln cannot build its program:\n" .. result, 0)
      elseif builds.has_variables(result) then
         error("its program has program-scope variables, which cannot be copied", 0)
      end
      self.builds[device] = result
   end
   return self.builds[device]
end

---@param build kiln.Build
---@param name string
---@return kiln.ParameterState[]? # Nil if it has no such kernel.
function Program.parameters_of(build, name)
   return (builds.find_kernel(build, name) or {}).parameters
end

---@return string # For the application's driver to build a text that has the includes and macros.
function Program:replacement_options()
   return table.concat({ self.request.options, table.unpack(self.refused) }, " ")
end

return Program
