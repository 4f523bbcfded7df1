-- Rules about filling the device: the number and size of work-groups, and registers.
local cost = require "kiln.features.line_profile.cost"
local region = require "kiln.cl.region"
local text = require "kiln.util.text"
local units = require "kiln.util.units"

---A compute unit needs about this many warps to have one ready while the others wait.
local BUSY_WARPS = 8
local LAUNCH_SECONDS, FEW_ACTIVE, LOW_OCCUPANCY, ENOUGH_OCCUPANCY = 5e-6, 0.6, 0.2, 0.25

---@type kiln.Rule
local function few_groups(context, add)
   local tally, compute_units = context.tally, context.machine.units
   local entry = tally.sites[tally.program.entry.number]
   local filled = math.min(tally.groups, entry.steps / BUSY_WARPS) / compute_units
   if filled < 1 then
      add {
         kind = "few_groups",
         line = entry.site.line,
         message = ("%s of %d cannot fill %d compute units"):format(
            text.count(math.ceil(tally.groups), "work-group"),
            region.volume(tally.largest.group),
            compute_units
         ),
         remedy = ("Give each work-item less to do, and launch at least %d of them, in %d groups or more."):format(
            2 * compute_units * BUSY_WARPS * tally.warp,
            2 * compute_units
         ),
         gain = (LAUNCH_SECONDS + context.seconds / filled) / (LAUNCH_SECONDS + context.seconds),
         least_gain = 2,
      }
   end
end

---@type kiln.Rule
local function small_groups(context, add)
   local tally, total = context.tally, context.total
   local entry, items = tally.sites[tally.program.entry.number], region.volume(tally.largest.group)
   local active = entry.count / entry.steps / tally.warp
   if active < FEW_ACTIVE and tally.groups > 1 then
      add {
         kind = "small_groups",
         line = entry.site.line,
         message = ("work-groups of %d fill only %s of their warps"):format(
            items,
            units.percent(active)
         ),
         remedy = ("Launch it with a `group` that is a multiple of %d; `pad` rounds the range up."):format(
            tally.warp
         ),
         saved = {
            arithmetic = (1 - active) * total.arithmetic,
            cache = (1 - active) * total.cache,
         },
      }
   end
end

---@type kiln.Rule
local function private_arrays(context, add)
   local saved, worst = 0, nil
   for _, entry in ipairs(context.tally.sites) do
      if entry.space == "private" and entry.time.cache > 0 then
         saved, worst =
            saved + entry.time.cache, worst and worst.count >= entry.count and worst or entry
      end
   end
   if worst then
      add {
         kind = "registers",
         line = worst.site.line,
         message = ("`%s` may not be in registers: each work-item has %d bytes of private memory"):format(
            context.tally.program.objects[worst.site.variable].name,
            context.facts.private_bytes
         ),
         remedy = "Index private arrays only with constants, as in unrolled loops, or make them smaller.",
         saved = { cache = saved },
      }
   end
end

---The compiler does not say where it spills, so this assumes that half of it is in the busiest block.
---@type kiln.Rule
local function registers(context, add)
   local facts, tally, steps = context.facts, context.tally, 0
   local occupancy = facts and facts.occupancy
   if not (facts and occupancy) then
      return
   end
   for _, entry in ipairs(tally.sites) do
      steps = math.max(steps, entry.steps)
   end
   local spilled, line =
      (facts.spill_loads or 0) + (facts.spill_stores or 0), tally.program.entry.line
   if spilled > 0 then
      add {
         kind = "registers",
         line = line,
         message = ("it needs more than its %d registers, and spills %d bytes to memory"):format(
            facts.registers,
            facts.spill_stores
         ),
         remedy = "Keep fewer values alive at once, unroll less, or raise the limit on registers.",
         gain = 1 + cost.of_cycles(context.machine, steps * spilled / 8) / context.seconds,
      }
   elseif
      occupancy.fraction < LOW_OCCUPANCY
      and occupancy.limited_by[1]
      and occupancy.limited_by[1] ~= "group_size"
   then
      local is_registers = occupancy.limited_by[1] == "registers"
      add {
         kind = "occupancy",
         line = line,
         message = ("%s limit occupancy to %s, which may not hide the time that memory takes"):format(
            is_registers and ("%d registers"):format(facts.registers)
               or ("%d bytes of local memory"):format(facts.local_bytes),
            units.percent(occupancy.fraction)
         ),
         remedy = is_registers
               and "Keep fewer values alive at once; `kiln inspect --max-registers` shows what a limit would do."
            or "Use less local memory, or larger work-groups.",
         gain = math.sqrt(ENOUGH_OCCUPANCY / occupancy.fraction),
      }
   end
end

return { few_groups, small_groups, private_arrays, registers }
