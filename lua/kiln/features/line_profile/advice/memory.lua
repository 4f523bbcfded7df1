-- Rules about accesses: strides, fields, bank conflicts, atomic functions and repeated reads.
local cost = require "kiln.features.line_profile.cost"
local frontend = require "kiln.compiler.frontend"
local report = require "kiln.features.line_profile.report"
local text = require "kiln.util.text"
local units = require "kiln.util.units"
local values = require "kiln.features.debugger.trace.values"

local POOR_COALESCING, WELL_USED, MANY_READS, QUOTE_WIDTH = 0.55, 0.9, 8, 48
local SMALL_TABLE = 1024 -- Bytes, which the cache serves as well as local memory would.
local STRIDE_REMEDY = "Let neighbouring values of get_global_id(0) take neighbouring elements, "
   .. "or go through a tile in local memory."

---The accesses to one object that a rule is about.
---@class kiln.AccessGroup
---@field [integer] kiln.SiteTally
---@field worst kiln.SiteTally
---@field object kiln.TracedObject|{}
---@field quote string  The worst, as it was written.
---@field sum fun(field: string|fun(entry: kiln.SiteTally): number): number  A field is one of `seen`.

---@param tally kiln.Tally
---@param is_wanted fun(entry: kiln.SiteTally, seen: kiln.WarpTotals): any
---@param by_line boolean?  Instead of by object.
---@return kiln.AccessGroup[]
local function group_accesses(tally, is_wanted, by_line)
   local groups, by_key = {}, {}
   for _, entry in ipairs(tally.sites) do
      if entry.space and entry.seen and is_wanted(entry, entry.seen) then
         local key = by_line and entry.site.line or entry.object or entry
         local group = by_key[key] or { worst = entry }
         groups[#groups + 1], by_key[key] = not by_key[key] and group or nil, group
         group[#group + 1] = entry
         group.worst = cost.sum(entry.time) > cost.sum(group.worst.time) and entry or group.worst
      end
   end
   for _, group in ipairs(groups) do
      group.object = tally.program.objects[group.worst.object] or {}
      group.quote =
         text.fit_start(frontend.text_of(tally.program.build.source, group.worst.site), QUOTE_WIDTH)
      function group.sum(field)
         local sum = 0
         for _, entry in ipairs(group) do
            sum = sum + (type(field) == "string" and entry.seen[field] or field(entry))
         end
         return sum
      end
   end
   return groups
end

---@param group kiln.AccessGroup
---@param machine kiln.Machine
---@return number seconds  Beyond those of accesses side by side.
local function excess_cache(group, machine)
   return group.sum(function(entry)
      return math.max(entry.time.cache - cost.of_cycles(machine, cost.least_cycles(entry)), 0)
   end)
end

---@param group kiln.AccessGroup
---@return string[] # The fields or components that it accesses, if its stride is one struct or vector.
local function list_fields(group)
   local element, names = group.object.value_type, {}
   if not element or math.abs(group.worst.seen.stride or 0) ~= element.size then
      return names
   end
   for i = 1, (element.fields or element.is_vector) and values.count_parts(element) or 0 do
      local name, type, first = values.member(element, i)
      local is_used = false
      for _, entry in ipairs(group) do
         local offset = select(2, next(entry.seen.example)) % element.size
         is_used = is_used or offset >= first and offset < first + type.size
      end
      names[#names + 1] = is_used and ("`%s`"):format(name:sub(2)) or nil
   end
   return names
end

---@param group kiln.AccessGroup
---@return kiln.Slowness # Without what it saves.
local function describe_waste(group)
   local site, seen, fields = group.worst.site, assert(group.worst.seen), list_fields(group)
   local stride, verb = math.abs(seen.stride or 0), site.is_write and "write" or "read"
   local finding = { kind = "stride", line = site.line, remedy = STRIDE_REMEDY }
   if fields[1] then
      finding.kind = "field"
      finding.message = ("`%s` is part of an array of structs, %d bytes apart"):format(
         group.quote,
         stride
      )
      finding.remedy = ("Keep %s in %s (a struct of arrays)."):format(
         text.list(fields, "and"),
         fields[2] and "arrays of their own" or "an array of its own"
      )
   elseif stride > site.size then
      local message = "neighbouring work-items %s `%s` with a stride of %.7g (%d bytes)"
      finding.message = message:format(verb, group.quote, stride / site.size, stride)
   else
      finding.kind, finding.least_gain = "scattered", 1.5
      finding.message = ("neighbouring work-items %s `%s` at scattered addresses"):format(
         verb,
         group.quote
      )
      finding.remedy =
         "If the order of the work or of the data is free, sort it so that neighbours use nearby elements."
   end
   local used = units.percent(seen.useful_bytes / cost.SECTOR / seen.sectors)
   finding.message = ("%s, so a warp uses %s of the sectors that it touches there"):format(
      finding.message,
      used
   )
   return finding
end

---@type kiln.Rule
local function uncoalesced(context, add)
   local function is_wasteful(entry, seen)
      return entry.space == "global"
         and not entry.site.is_atomic
         and seen.sectors > 2 * seen.steps
         and math.abs(seen.stride or math.huge) ~= entry.site.size -- Then lanes are missing, not apart.
         and seen.useful_bytes < POOR_COALESCING * cost.SECTOR * seen.sectors
   end
   local by_line, list = {}, {}
   for _, group in ipairs(group_accesses(context.tally, is_wasteful)) do
      local used, stride =
         group.sum "new_bytes" / cost.SECTOR / group.sum "new_sectors", group.worst.seen.stride
      local spent = group.sum(function(entry)
         return entry.time.memory
      end)
      -- The cache makes up for a short stride if all the bytes are used in the end.
      if
         used < (stride and WELL_USED or POOR_COALESCING) or math.abs(stride or 0) > cost.SECTOR
      then
         local line = group.worst.site.line
         local finding = by_line[line] or describe_waste(group)
         local saved = finding.saved or { cache = 0, memory = 0 }
         saved.cache = saved.cache + excess_cache(group, context.machine)
         saved.memory = saved.memory
            + math.max(spent - group.sum "new_bytes" / context.machine.bytes_per_second, 0)
         list[#list + 1], by_line[line], finding.saved =
            not by_line[line] and finding or nil, finding, saved
      end
   end
   for _, finding in ipairs(list) do
      add(finding)
   end
end

---@param object kiln.TracedObject|{}
---@param entry kiln.SiteTally
---@return string
local function advise_on_banks(object, entry)
   local shape, stride = object.shape or {}, math.abs(entry.seen.stride or 0)
   local row = #shape > 1 and shape[#shape] * object.element_size
   if row and stride > 0 and stride % row == 0 and shape[#shape] % 2 == 0 then
      local padded = table.concat(shape, "][", 1, #shape - 1) .. "][" .. shape[#shape] + 1
      return ("Pad its rows by one element: `%s[%s]`."):format(object.name, padded)
   end
   local elements = stride // entry.site.size
   return elements >= 8
         and elements % 2 == 0
         and ("Pad it, so that neighbouring work-items are %d elements apart."):format(elements + 1)
      or "Let neighbouring work-items take neighbouring elements, or pad the array with one element in 32."
end

---@type kiln.Rule
local function bank_conflicts(context, add)
   local function conflicts(entry, seen)
      return entry.space == "local" and not entry.site.is_atomic and seen.ways > 1.9 * seen.steps
   end
   for _, group in ipairs(group_accesses(context.tally, conflicts)) do
      local worst = group.worst
      add {
         kind = "bank_conflict",
         line = worst.site.line,
         message = ("`%s` has a %.0f-way bank conflict in local memory"):format(
            group.quote,
            worst.seen.ways / worst.seen.steps
         ),
         remedy = advise_on_banks(group.object, worst),
         saved = { cache = excess_cache(group, context.machine) },
      }
   end
end

---@type kiln.Rule
local function atomics(context, add)
   local function is_contended(entry, seen)
      local is_in_order = math.abs(seen.stride or 0) >= entry.site.size
      local repeats = seen.repeats / seen.steps
      return entry.site.is_atomic
         and not is_in_order
         and repeats >= (entry.space == "local" and 8 or 1.5)
   end
   for _, group in ipairs(group_accesses(context.tally, is_contended)) do
      local worst, saved = group.worst, { cache = excess_cache(group, context.machine) }
      local is_single = worst.seen.span == 0
      for _, part in ipairs { "serial", "memory" } do
         saved[part] = group.sum(function(entry)
            return entry.time[part]
         end)
      end
      add {
         kind = "atomics",
         line = worst.site.line,
         message = ("`%s` is contended: %s updates %s wait for each other"):format(
            group.quote,
            report.count(worst.count / (worst.space == "local" and context.tally.groups or 1)),
            is_single and "of one address"
               or ("within %s"):format(text.bytes(math.floor(worst.seen.span) + worst.site.size))
         ),
         remedy = worst.space == "local"
               and "Add up in a private variable first, or give each warp its own copy."
            or "Add up in private or local memory first, and update global memory once for each work-group.",
         saved = saved,
      }
   end
end

---@type kiln.Rule
local function repeated_reads(context, add)
   local fetched, asked = {}, {}
   local function is_read(entry)
      return entry.space == "global" and not entry.site.is_write and entry.buffer_bytes
   end
   for _, group in ipairs(group_accesses(context.tally, is_read)) do
      fetched[group.worst.object], asked[group.worst.object] =
         group.sum "new_bytes", group.sum(function(entry)
            return entry.bytes
         end)
   end
   local entered = context.tally.sites[context.tally.program.entry.number].count
   local function is_repeated(entry) -- A tile pays only in a loop.
      return is_read(entry)
         and asked[entry.object] >= MANY_READS * math.min(entry.buffer_bytes, fetched[entry.object])
         and entry.count >= MANY_READS * entered
         and fetched[entry.object] >= SMALL_TABLE * context.tally.groups
   end
   for _, group in ipairs(group_accesses(context.tally, is_repeated, true)) do
      local saved, best, most = { cache = 0, memory = 0 }, group.worst, 0
      for _, entry in ipairs(group) do
         local times = asked[entry.object] / fetched[entry.object]
         saved.cache = saved.cache
            + math.max(
               entry.time.cache
                  - cost.of_cycles(
                     context.machine,
                     math.max(entry.steps, entry.seen.useful_bytes / cost.LINE)
                  ),
               0
            )
         saved.memory = saved.memory
            + (times < MANY_READS and entry.time.memory * (1 - 1 / MANY_READS) or 0)
         best, most = times > most and entry or best, math.max(times, most)
      end
      if most >= MANY_READS then
         add {
            kind = "repeated_reads",
            line = best.site.line,
            message = ("a work-group reads the same values of `%s` from global memory %.0f times each"):format(
               context.tally.program.objects[best.object].name,
               most
            ),
            remedy = "Let the group copy a tile to local memory once, and read that after a barrier.",
            saved = saved,
            least_gain = 1.3,
         }
      end
   end
end

return { uncoalesced, bank_conflicts, atomics, repeated_reads }
