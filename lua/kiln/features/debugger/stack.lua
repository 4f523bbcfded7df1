-- The call stack and the variables at one event of a window. It never uses the device.
local stack = {}

---@class kiln.StackFrame
---@field enter kiln.TracedSite  Its `owner` is the function's name.
---@field entered integer  The clock of that.
---@field site kiln.TracedSite  Where it is: a step, a return or, in a caller, the call.
---@field statement kiln.TracedSite  The step that it is at or in.

---@param events kiln.Events
---@param sites table<integer, true>
---@param before integer
---@return integer? # The clock of the last event of those sites.
function stack.latest(events, sites, before)
   local found
   for site in pairs(sites) do
      local clock = events:last(site, before)
      found = clock and clock > (found or -1) and clock or found
   end
   return found
end

---@param program kiln.TracedProgram
---@param kind "call"|"return"
---@param enter integer
---@return table<integer, true> # Those in the callers of a function.
function stack.sites_calling(program, kind, enter)
   return program:select(kind .. enter, function(site)
      return site.kind == kind and site.callee == enter
   end)
end

---@param program kiln.TracedProgram
---@param enter integer
---@return table<integer, true>
function stack.steps_of(program, enter)
   return program:select("steps of " .. enter, function(site)
      return site.kind == "step" and site.frame == enter
   end)
end

---Without recursion, the last call of a running function is the one that is running.
---@param events kiln.Events
---@param clock integer
---@return kiln.StackFrame[] # The innermost first.
function stack.frames(events, clock)
   local program, frames = events.program, {}
   local site = events:at(clock).site ---@type kiln.TracedSite?
   while site do
      frames[#frames + 1] = {
         enter = program.sites[site.frame],
         entered = events:last(site.frame, clock + 1),
         site = site,
         statement = site.kind == "step" and site or program.sites[site.step] or site,
      }
      local call = stack.latest(events, stack.sites_calling(program, "call", site.frame), clock + 1)
      site = call and events:at(call).site
   end
   return frames
end

---@param program kiln.TracedProgram
---@param frame kiln.StackFrame
---@return kiln.TracedObject[] # Those in scope, in the order of the source. An inner hides an outer.
function stack.variables(program, frame)
   local list, places, at = {}, {}, frame.statement.first or 0
   for _, object in ipairs(program.objects) do
      local is_visible = object.frame == frame.enter.number
         and (object.position or object.first <= at and at <= object.last)
      local place = is_visible and (places[object.name] or #list + 1)
      if place and not (list[place] and list[place].first > object.first) then
         list[place], places[object.name] = object, place
      end
   end
   return list
end

return stack
