-- Lays out the log and the shadow memory of one launch, for kernels/checks/thorough.h and shadow.h.
local frontend = require "kiln.compiler.frontend"
local log = require "kiln.features.sanitizer.log"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local region = require "kiln.cl.region"
local tables = require "kiln.util.tables"

local shadow_layout = {}

---Further 32-bit words of the log. Places in the shadow memory count 64-bit words from its start.
local AT = { LIMITS = 1, GROUP_SIZE = 2, LOCAL_BITS = 4, LOCAL_START = 5, LOCAL_WORDS = 6 }
AT.PARAMETERS = log.WORDS
shadow_layout.AT = AT

local WORD = 8
local MAX_UNIT = 16
local MIN_LOCAL_BUDGET = 64 << 20
local LIKELY_GROUP = 32 -- The least that a driver is expected to choose.

---@param parsed kiln.ParsedProgram
---@return boolean # Whether it orders accesses within a group by more than barriers.
function shadow_layout.has_subgroup_barriers(parsed)
   return (parsed.preprocessed:find "sub_group_barrier" or parsed.preprocessed:find "bar%.warp")
      ~= nil
end

---@param parsed kiln.ParsedProgram
---@return kiln.Prelude
function shadow_layout.prelude(parsed)
   local defines = tables.copy(log.LAYOUT)
   for name, word in pairs(AT) do
      defines[name] = word
   end
   defines.IS_THOROUGH, defines.SITE_BITS = true, region.bits_for(#parsed.sites + 1)
   defines.LOCAL_SHIFT, defines.TRACES_LOCAL =
      region.bits_for(parsed.local_unit), not parsed.has_untraced_local
   defines.HAS_EPOCHS = not shadow_layout.has_subgroup_barriers(parsed)
   return {
      headers = { "state", "log", "thorough", "ranges", "images", "shadow", "barriers" },
      defines = defines,
      is_rolled = true, -- Unrolled checks take ten times as long to compile.
   }
end

---@param kernel kiln.CheckedKernel
---@return integer? # Every write to global memory covers whole such units; nil if there is none.
local function write_unit(kernel)
   local reached, unit = frontend.reachable(kernel.parsed, kernel.name), nil
   for _, site in ipairs(kernel.parsed.sites) do
      unit = site.unit and reached[site.owner] and math.min(unit or MAX_UNIT, site.unit) or unit
   end
   return unit
end

---The part of one buffer that a launch's arguments cover.
---@class kiln.ShadowedSpan
---@field first integer  In bytes.
---@field after integer
---@field is_writable boolean?
---@field offsets table<integer, integer>  By parameter.

---@param kernel kiln.CheckedKernel
---@param arguments any[]
---@return kiln.ShadowedSpan[]
local function find_spans(kernel, arguments)
   local spans, by_root = {}, {}
   for i, parameter in ipairs(kernel.parameters) do
      local buffer = native.object.class_of(arguments[i]) == "buffer" and arguments[i]
      if buffer then
         local root, first = memories.root(buffer), memories.state(buffer).offset
         if not by_root[root] then
            by_root[root] = { first = first, after = first, offsets = {} }
            spans[#spans + 1] = by_root[root]
         end
         local span = by_root[root]
         span.first = math.min(span.first, first)
         span.after = math.max(span.after, first + #buffer * buffer.type.size)
         span.is_writable, span.offsets[i] = span.is_writable or not parameter.read_only, first
      end
   end
   return spans
end

---@param kernel kiln.CheckedKernel
---@param arguments any[]
---@return integer # At least the words that one group's local memory needs.
local function local_words(kernel, arguments)
   local bytes = 0
   for _, object in ipairs(kernel.parsed.objects) do
      local size = object.space == "local" and region.volume(object.shape) * object.element_size
      bytes = bytes + (size and size + MAX_UNIT or 0)
   end
   for i, parameter in ipairs(kernel.parameters) do
      local size = parameter.kind == "local"
         and #arguments[i] * (parameter.type or { size = 1 }).size
      bytes = bytes + (size and size + MAX_UNIT or 0)
   end
   return bytes // kernel.parsed.local_unit
end

---@param kernel kiln.CheckedKernel
---@param starts integer[]  As `ShadowLayout.parameters`.
---@return table<string, string[]>
local function find_aliases(kernel, starts)
   local aliases, by_start = {}, {}
   for i, parameter in ipairs(kernel.parameters) do
      local start = starts[2 * i - 1]
      local names = start > 0 and by_start[start] or {}
      names[#names + 1], by_start[start] = parameter.name, names
      if #names > 1 then
         aliases[names[1]], aliases[parameter.name] = names, names
      end
   end
   return aliases
end

---@class kiln.ShadowLayout
---@field settings integer[]  The log's words from AT.LOCAL_BITS on.
---@field parameters integer[]  Those from AT.PARAMETERS on.
---@field words integer  32-bit ones, in all.
---@field unshadowed string[]  The parameters that there was no room for.
---@field aliases table<string, string[]>  For a parameter, all that got the same memory, if several did.

---@param kernel kiln.CheckedKernel
---@param arguments any[]
---@param range { size: integer[], group: integer[]? }
---@param device kiln.Device
---@return kiln.ShadowLayout
function shadow_layout.plan(kernel, arguments, range, device)
   local layout, unit, bytes = { parameters = {}, unshadowed = {} }, write_unit(kernel), 0
   for i = 1, 2 * #kernel.parameters do
      layout.parameters[i] = 0
   end
   local used, most =
      AT.PARAMETERS // 2 + #kernel.parameters, math.min(device.max_mem_alloc_size // WORD, 1 << 31)
   for _, span in ipairs(find_spans(kernel, arguments)) do
      local step = unit or MAX_UNIT
      for _, offset in pairs(span.offsets) do
         step = (step | offset - span.first) & -(step | offset - span.first)
      end
      local words = unit and span.is_writable and (span.after - span.first + step - 1) // step or 0
      for i, offset in pairs(words > 0 and span.offsets or {}) do
         if used + words <= most then
            layout.parameters[2 * i - 1] = used + (offset - span.first) // step
            layout.parameters[2 * i] = region.bits_for(step)
         else
            table.insert(layout.unshadowed, kernel.parameters[i].name)
         end
      end
      used, bytes = used + (used + words <= most and words or 0), bytes + span.after - span.first
   end

   local items, per_group = region.volume(range.size), local_words(kernel, arguments)
   local groups = math.min(items, math.max(items // LIKELY_GROUP, 1024))
   if range.group then
      groups = 1
      for axis, size in ipairs(range.size) do
         groups = groups * ((size + range.group[axis] - 1) // range.group[axis])
      end
   end
   local budget = math.max(MIN_LOCAL_BUDGET // WORD, 2 * bytes // WORD - used)
   local room = math.min(groups * per_group, budget, most - used)
   local largest = range.group and region.volume(range.group)
      or math.min(items, device.max_work_group_size)
   layout.settings, layout.words = { region.bits_for(largest), used, room }, 2 * (used + room)
   layout.aliases = find_aliases(kernel, layout.parameters)
   return layout
end

return shadow_layout
