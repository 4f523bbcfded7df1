-- Feeds a search's candidates to its pool, and sees to it that there is a reference first. Where
-- the script gave none, that is what the first working candidate writes, in whichever shard or run.

---@class kiln.Referee: kiln.PoolClient
---@field search kiln.Search
---@field checks kiln.TuneCheck[]?
---@field next_reference (fun(): kiln.Candidate?)?  Until one has given the reference.
---@field reference kiln.TuneEntry?
---@field next_entry fun(): kiln.TuneEntry?
---@field in_flight table<integer, true>
local Referee = {}
Referee.__index = Referee

---@param search kiln.Search
---@param checks kiln.TuneCheck[]?
---@return kiln.Referee
function Referee.new(search, checks)
   local needs_reference = not checks
   for _, check in ipairs(checks or {}) do
      needs_reference = needs_reference or check.is_pending == true
   end
   local self = { search = search, checks = checks, in_flight = {} }
   self.next_reference = needs_reference and search.request.space:from_the_first() or nil
   return setmetatable(self, Referee)
end

---@return kiln.TuneEntry?
function Referee:choose_reference()
   for candidate in self.next_reference do
      local entry = self.search.by_number[candidate.number] or self.search:look_up(candidate)
      if not entry.trial or entry.trial.seconds then
         return entry
      end
   end
   self.next_reference = nil
end

---@param entry kiln.TuneEntry?
---@return kiln.TuneTask? # Nil if it is under way already.
function Referee:begin(entry)
   if entry and not self.in_flight[entry.number] then
      self.in_flight[entry.number] = true
      return self.search:make_task(entry)
   end
end

---@return kiln.TuneTask?
function Referee:next_task()
   local task
   if self.next_reference and not self.reference then
      self.reference = self:choose_reference()
      task = self:begin(self.reference)
   end
   while not task do
      local entry = self.next_entry()
      if not entry then
         return nil
      end
      task = not entry.trial and self:begin(entry) or nil
   end
   return task
end

---@param task kiln.TuneTask
---@return boolean
function Referee:is_reference(task)
   local wanted = self.next_reference and self.reference
   return wanted ~= nil and wanted.number == task.entry.number
end

---@param task kiln.TuneTask
---@return table?
function Referee:terms(task)
   local search = self.search
   local terms = { checks = self.checks or {}, tolerance = search.request.tolerance }
   terms.best, terms.is_reference = search.best, self:is_reference(task)
   terms.checks_all = not self.checks
   return (terms.is_reference or not self.next_reference) and terms or nil
end

---@param task kiln.TuneTask
---@param result table
function Referee:finish(task, result)
   if self:is_reference(task) and result.checks then
      self.checks, self.next_reference = result.checks, nil
   elseif self:is_reference(task) then
      self.reference = nil
   end
   self.in_flight[task.entry.number] = nil
   local entry = self.search.by_number[task.entry.number]
   if entry and not entry.trial then
      self.search:record(entry, result)
      self.search:count(entry)
   elseif not result.seconds then -- It ran only as the reference.
      self.search:record(entry or task.entry, result)
   end
end

return Referee
