-- The turns of loops: which one a debugger is in, how many there are, and the way to another.
local loops = {}

---One run of a loop.
---@class kiln.LoopRun
---@field site kiln.TracedSite  Its "turn".
---@field began integer  The clock of the step before the loop.

---@param debugger kiln.Debugger
---@return kiln.LoopRun? # The innermost that the position is in, or at the head of, in any frame.
function loops.innermost(debugger)
   local sites = debugger.program.sites
   for _, frame in ipairs(debugger.frames) do
      local head = sites[frame.statement.head_of] or frame.statement
      local turn = sites[head.turn or head.loop]
      if turn then
         return { site = turn, began = debugger.events:last(turn.step, debugger.position + 1) }
      end
   end
end

---@param record kiln.ItemRecord
---@param run kiln.LoopRun
---@return integer
function loops.count_turns(record, run)
   local again = record:find { sites = { [run.site.step] = true }, from = run.began + 1, nth = 1 }
   return record:count(run.site.number, run.began, again or record.length)
end

---Stands before the first statement of a turn.
---@param debugger kiln.Debugger
---@param run kiln.LoopRun
---@param turn integer  From 1.
function loops.go_to_turn(debugger, run, turn)
   local record, count = debugger.record, loops.count_turns(debugger.record, run)
   if turn < 1 or turn > count then
      error(("the loop has %d turns here, counted from 1"):format(count), 0)
   end
   local clock = record:find { sites = { [run.site.number] = true }, from = run.began, nth = turn }
   debugger:arrive(
      assert(record:find { sites = debugger.program:sites_of_kind "step", from = clock, nth = 1 })
   )
end

return loops
