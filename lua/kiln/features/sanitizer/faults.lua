-- Turns what the checks have logged into findings, in the user's names and places.
local frontend = require "kiln.compiler.frontend"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local faults = {}

---All that a report needs of a kernel. It holds no OpenCL object.
---@class kiln.CheckedKernel
---@field name string
---@field parameters kiln.ParameterState[]
---@field source kiln.Source
---@field parsed kiln.ParsedProgram
---@field numbering kiln.Numbering?  Unless that is `parsed`.
---@field has_faulted boolean?

faults.VERBS = { read = "read", write = "wrote", atomic = "atomically changed" }
local NOUNS = { read = "read of", write = "write to", atomic = "atomic access to" }

local QUALIFIERS = { const = "", volatile = "", __global = "", __local = "", __constant = "" }
QUALIFIERS.__private = ""

---@param kernel kiln.CheckedKernel
---@param name string?
---@return kiln.CheckedObject?
local function find_parameter(kernel, name)
   for _, parameter in ipairs(kernel.parameters) do
      if parameter.name == name then
         return {
            name = name,
            is_parameter = true,
            space = parameter.kind,
            type = parameter.type and parameter.type_name or "byte",
            element_size = parameter.type and parameter.type.size or 1,
            shape = { 0 },
         }
      end
   end
end

---@param kernel kiln.CheckedKernel
---@param number integer
---@return kiln.CheckedObject
local function find_object(kernel, number)
   local object = (kernel.numbering or kernel.parsed).objects[number]
      or { element_size = 1, shape = {} }
   object.type = object.type and text.trim((object.type:gsub("[%w_]+", QUALIFIERS)))
   return object.is_parameter and find_parameter(kernel, object.name) or object
end

---@param object kiln.CheckedObject
---@return kiln.CheckedObject # A lone vector as an array of its lanes, and a struct of its bytes.
local function as_array(object)
   local builtin = types.builtin(object.type or "")
   if #object.shape > 0 or builtin and builtin.lanes == 1 then
      return object
   end
   local array = tables.copy(object)
   array.type, array.shape = builtin and builtin.scalar or "byte", { 0 }
   array.element_size = builtin and types.scalar_size(builtin.scalar) or 1
   return array
end

---Sets the fields that name an element.
---@param finding table
---@param object kiln.CheckedObject
---@param offset integer  In bytes.
---@return string # "tile[2][3]"
local function name_element(finding, object, offset)
   local index, subscripts = offset // object.element_size, ""
   finding.name, finding.space, finding.index = object.name, object.space, index
   for axis = #object.shape, 2, -1 do
      local length = object.shape[axis]
      subscripts, index = ("[%d]%s"):format(index % length, subscripts), index // length
   end
   local name = object.name or "(unnamed)"
   return #object.shape == 0 and index == 0 and name or ("%s[%d]%s"):format(name, index, subscripts)
end

---@param word integer  From `kiln_pack`.
---@param axes integer
---@return integer[]
local function unpack_pixel(word, axes)
   local values = {}
   for axis, bits in ipairs { 30, 18, 16 } do
      local value = word & (1 << bits) - 1
      values[axis], word = value - (value >> bits - 1 << bits), word >> bits
   end
   return { table.unpack(values, 1, axes) }
end

---Each describer completes a finding. It returns what the kernel did, as `kiln check` says it, and
---for the default checks' faults a headline with the reason.
---@alias kiln.Describer
---| fun(finding: table, fault: kiln.LoggedFault, site: kiln.Site, kernel: kiln.CheckedKernel): string, string?, string?

---@type table<string, kiln.Describer>
local DESCRIBERS = {}

---@param finding table
---@param site kiln.Site
---@param target string
---@param reason string
---@return string, string, string
local function out_of_bounds(finding, site, target, reason)
   finding.kind = "out-of-bounds"
   return ("%s %s, but %s"):format(faults.VERBS[site.kind], target, reason),
      ("out-of-bounds %s %s"):format(NOUNS[site.kind], target),
      reason
end

function DESCRIBERS.outside(finding, fault, site, kernel)
   local whole = find_object(kernel, fault.object)
   local object = as_array(whole)
   if fault.object == 0 then
      return out_of_bounds(finding, site, "memory", "the pointer is null or was never set")
   end
   local length = fault.size // object.element_size
   local is_wide = fault.offset >= 0 and fault.offset < fault.size -- It starts inside.
   local target = name_element(finding, object, is_wide and fault.size or fault.offset)
   local amount = #object.shape > 1
         and ("%s %s"):format(text.shape(object.shape), types.count(2, object.type):match "^2 (.*)")
      or types.count(length, object.type)
   local name = object.name or "it"
   if object.type == "byte" and object ~= whole then
      target = ("byte %d of %s"):format(finding.index, object.name or "a value")
   end
   finding.length = length
   local reason = fault.size == 0 and name .. " is null or empty"
      or ("%s has %s"):format(name, amount)
   return out_of_bounds(finding, site, target, reason)
end

function DESCRIBERS.row(finding, fault, site, kernel)
   local object = find_object(kernel, fault.object)
   finding.kind, finding.name, finding.space = "out-of-bounds", object.name, object.space
   finding.index, finding.length = fault.offset, fault.size
   return ("%s index %d of an array of %d inside %s"):format(
      faults.VERBS[site.kind],
      fault.offset,
      fault.size,
      object.name or "a value"
   )
end

function DESCRIBERS.misuse(finding, fault, site, kernel)
   local target = name_element(finding, find_object(kernel, fault.object), fault.offset)
   finding.kind = "misaligned"
   local reason = "a pointer that is not aligned to its type's %d bytes; use vload and vstore"
   return "used " .. reason:format(fault.size),
      ("misaligned %s %s"):format(NOUNS[site.kind], target),
      "it goes through " .. reason:format(fault.size)
end

function DESCRIBERS.uninitialized(finding, fault, _, kernel)
   local object = find_object(kernel, fault.object)
   local target = name_element(finding, object, fault.offset)
   finding.kind = "uninitialized"
   local part = fault.offset % object.element_size > 0 and "a part of " or ""
   return ("read %s%s, which is uninitialised"):format(part, target)
end

function DESCRIBERS.divergence(finding, fault, site)
   finding.kind, finding.group = "divergence", {}
   for axis, id in ipairs(fault.item) do
      finding.group[axis] = id // fault.group_size[axis]
   end
   finding.item, finding.count = nil, math.max(1, fault.count // fault.offset)
   return ("has a divergent %s: only %d of a group's %d work-items reached it"):format(
      site.name:find "barrier$" and "barrier" or site.name .. "()",
      fault.offset,
      fault.size
   )
end

function DESCRIBERS.race(finding, fault, site, kernel)
   local object = find_object(kernel, fault.object)
   -- The other side may have used another name, so both take the first.
   local names = object.is_parameter and fault.aliases and fault.aliases[object.name]
   object = names and find_parameter(kernel, names[1]) or object
   local target = name_element(finding, object, fault.offset)
   local kinds, other_site = fault.size & 7, kernel.parsed.sites[fault.size >> 3]
   local access = kinds & 4 > 0 and "write"
      or (kinds & 2 > 0 and site.kind ~= "atomic" or kinds == 0 and other_site.kind == "atomic") and "atomic"
      or "read"
   finding.kind = "race"
   local mine, other = finding, faults.place(kernel, other_site)
   other.access, other.item = access, fault.other_item
   -- The shadow memory keeps one site, which may be that of a later, harmless access.
   finding.other = other_site.kind == access and other or nil
   if finding.other and (access == "read" or site.kind == "atomic") then -- Blame the same side always.
      for _, key in ipairs { "file", "line", "column", "source", "access", "item" } do
         mine[key], other[key] = other[key], mine[key]
      end
   end
   return ("has a data race: one work-item %s %s while another %s it%s"):format(
      faults.VERBS[mine.access],
      target,
      faults.VERBS[other.access],
      names and ("; %s are the same buffer"):format(text.list(names, "and")) or ""
   )
end

function DESCRIBERS.image_outside(finding, fault, site)
   local axes = (tonumber(site.image:match "image(%d)d") or 1)
      + (site.image:find "array" and 1 or 0)
   finding.name, finding.space, finding.pixel = site.name, "image", unpack_pixel(fault.offset, axes)
   local target = ("pixel (%s) of %s"):format(table.concat(finding.pixel, ", "), site.name)
   local reason = ("%s is %s"):format(site.name, text.shape(unpack_pixel(fault.size, axes)))
   return out_of_bounds(finding, site, target, reason)
end

function DESCRIBERS.image_misuse(finding, fault, site)
   finding.kind, finding.name, finding.space = "sampler", site.name, "image"
   local needs = fault.offset & 1 > 0 and "CLK_NORMALIZED_COORDS_FALSE"
      or fault.offset & 2 > 0 and "CLK_FILTER_NEAREST"
      or "an address mode that does not repeat"
   local what = fault.size == 1 and "integer coordinates"
      or fault.offset & 2 > 0 and "integer pixels"
      or "coordinates that are not normalized"
   local reason = ("%s need a sampler with %s"):format(what, needs)
   return ("read %s in a way that is undefined: %s"):format(site.name, reason),
      "undefined read of " .. site.name,
      reason
end

function DESCRIBERS.assertion(finding, _, site)
   finding.kind = "assertion"
   local condition, is_shown = frontend.expression(site), (finding.source or ""):find "ASSERT"
   return "failed an ASSERT" .. (is_shown and "" or ": " .. condition),
      ("ASSERT(%s) failed"):format(condition)
end

---@param kernel kiln.CheckedKernel
---@param site kiln.Position
---@return kiln.FindingPlace
function faults.place(kernel, site)
   local place = frontend.locate(kernel.source, site)
   return { file = place.path, line = place.line, column = place.column, source = place.content }
end

---@param fault kiln.LoggedFault
---@param kernel kiln.CheckedKernel
---@return kiln.Finding # As `kiln check` has it.
---@return string # The message of the default checks.
function faults.describe(fault, kernel)
   local site = (kernel.numbering or kernel.parsed).sites[fault.site]
   local finding = faults.place(kernel, site) --[[@as kiln.Finding]]
   finding.kernel, finding.item = kernel.name, fault.item
   finding.access = faults.VERBS[site.kind] and site.kind --[[@as "read"|"write"|"atomic"]]
   finding.count, finding.launch, finding.group_size = fault.count, fault.launch, fault.group_size
   local describe = DESCRIBERS[site.image and "image_" .. fault.kind or ""]
      or DESCRIBERS[site.kind]
      or DESCRIBERS[fault.kind]
   local deed, headline, reason = describe(finding, fault, site, kernel)
   finding.message = ("%s() %s"):format(kernel.name, deed)
   return finding,
      ("%s in %s()%s"):format(headline or deed, kernel.name, reason and ": " .. reason or "")
end

return faults
