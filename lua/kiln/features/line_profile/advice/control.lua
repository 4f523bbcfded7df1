-- Rules about what a warp executes: branches that split it, and `double` that nobody asked for.
local cost = require "kiln.features.line_profile.cost"
local units = require "kiln.util.units"

local FEW_ACTIVE = 0.6
local BRANCH_REMEDY =
   "Let each run of %d work-items go the same way, or turn the difference into data."
local LOOP_REMEDY =
   "Give neighbouring work-items a similar number of turns: sort them, or use square groups on a picture."

---@param tally kiln.Tally
---@return fun(block: integer): number # The compute units' time in a block, those that it leads to, and their calls.
local function time_blocks(tally)
   local members, known = {}, {}
   for _, entry in ipairs(tally.sites) do
      local block = entry.site.block or 0
      members[block] = members[block] or {}
      table.insert(members[block], entry)
   end
   local function time(block)
      if not known[block] then
         local seconds = 0
         for _, entry in ipairs(members[block] or {}) do
            local site, callee = entry.site, tally.sites[entry.site.callee]
            seconds = seconds + entry.time.arithmetic + entry.time.cache
            if site.kind == "block" then
               seconds = seconds + time(site.number)
            elseif callee and callee.steps > 0 then
               seconds = seconds + time(site.callee) * entry.steps / callee.steps
            end
         end
         known[block] = seconds
      end
      return known[block]
   end
   return time
end

---@type kiln.Rule
local function divergence(context, add)
   local tally, branches, list = context.tally, {}, {}
   local time = time_blocks(tally)
   for _, entry in ipairs(tally.sites) do
      local site, outer = entry.site, tally.sites[entry.site.block]
      if site.kind == "block" and entry.seen and outer and outer.seen then
         local branch = branches[site.branch] or { site = site, spent = 0, useful = 0 }
         local kept = math.min(entry.count / entry.steps / (outer.count / outer.steps), 1)
         list[#list + 1], branches[site.branch] =
            not branches[site.branch] and branch or nil, branch
         branch.spent, branch.useful =
            branch.spent + time(site.number), branch.useful + kept * time(site.number)
      end
   end
   for _, branch in ipairs(list) do
      local site = branch.site
      if branch.useful < FEW_ACTIVE * branch.spent then
         local total = context.total.arithmetic + context.total.cache
         local share = (branch.spent - branch.useful) / total
         add {
            kind = "divergence",
            line = site.line,
            message = ("this %s splits warps: %s of the work-items that reach it are active %s it"):format(
               site.is_loop and "loop" or "branch",
               units.percent(branch.useful / branch.spent),
               site.is_loop and "in a turn of" or "after"
            ),
            remedy = site.is_loop and LOOP_REMEDY or BRANCH_REMEDY:format(tally.warp),
            saved = {
               arithmetic = share * context.total.arithmetic,
               cache = share * context.total.cache,
            },
         }
      end
   end
end

---@param program kiln.CountedProgram
---@param literal { line: integer, column: integer, text: string }
---@return string message
---@return string remedy
local function describe_literal(program, literal)
   local macro = program.build.source.lines[literal.line]:match("^[%a_][%w_]*", literal.column)
   local message = "makes this arithmetic `double`, though its other operands are not"
   if not macro then
      return ("the literal `%s` %s"):format(literal.text, message),
         ("Write `%sf`, and likewise any other literal there."):format(literal.text)
   end
   if macro:find "^M_" then
      return ("`%s` %s"):format(macro, message), ("Write `%s_F`."):format(macro)
   end
   return ("the literal `%s`, from `%s`, %s"):format(literal.text, macro, message),
      ("Define it with `%sf`."):format(literal.text)
end

---@type kiln.Rule
local function doubles(context, add)
   local tally, saved, worst, lines, count = context.tally, 0, nil, {}, 0
   for _, entry in ipairs(tally.sites) do
      local site = entry.site
      if site.literal and entry.count > 0 then
         local in_float = site.name == "convert" and 0
            or cost.of_arithmetic(entry, tally.warp, context.machine)
         saved = saved + entry.time.arithmetic - in_float
         worst = worst and worst.time.arithmetic >= entry.time.arithmetic and worst or entry
         count, lines[site.literal.line] = count + (lines[site.literal.line] and 0 or 1), true
      end
   end
   if worst then
      local message, remedy = describe_literal(tally.program, worst.site.literal)
      add {
         kind = "double",
         line = worst.site.literal.line,
         message = message,
         remedy = remedy
            .. (
               count > 1
                  and (" Such literals are on %d lines; -cl-single-precision-constant changes all."):format(
                     count
                  )
               or ""
            ),
         saved = { arithmetic = saved },
      }
   end
end

return { divergence, doubles }
