-- One kernel, rewritten to count its blocks and log its accesses, and what each block does.
local Capture = require "kiln.capture"
local builds = require "kiln.compiler.build"
local frontend = require "kiln.compiler.frontend"
local log = require "kiln.features.line_profile.log"
local operations = require "kiln.features.line_profile.operations"

---A "block", a "step" (a statement), an "operation", a "call" or an access. They refer to each other
---by number.
---@class kiln.CountedSite: kiln.Site, kiln.Operation
---@field number integer
---@field frame integer  The first block of its function.
---@field block integer?  That it is in. For a block, the one in which it is decided whether it runs.
---@field counter integer?  Of a block; or of a copy by the work-group, whose elements it counts.
---@field branch integer?  Of a block. It is the same for those that one statement decides on.
---@field is_loop boolean?  That statement is.
---@field after integer?  Of a loop's condition or increment: the loop's last site.
---@field type integer?  Of an operation, among the parsed types.
---@field callee integer?  A block.
---@field literal { line: integer, column: integer, text: string }?  Makes an operation `double`.
---@field space string?  This and what follows, of an access. An image's is "image".
---@field size integer
---@field end_line integer
---@field end_column integer
---@field is_volatile boolean?
---@field variable integer?  The object, if the access names it.
---@field order integer?  This and what follows, as in `kiln.WarpPlan`.
---@field memory kiln.WarpMemory?
---@field is_write boolean?
---@field is_atomic boolean?

---@class kiln.CountedProgram
---@field build kiln.Build
---@field kernel string
---@field parsed kiln.ParsedProgram
---@field sites kiln.CountedSite[]
---@field objects kiln.TracedObject[]
---@field entry kiln.CountedSite  The kernel's first block.
---@field counters integer
---@field words integer[]  That a block logs, by counter.
---@field costs integer[]  Of a block to one work-item, by counter.
---@field may_communicate boolean  Work-groups may wait for each other.
---@field uses_groups boolean  Their size matters to its results.
---@field handle kiln.Kernel
---@field places table<integer, kiln.Place>
local Program = {}
Program.__index = Program

local MAX_SITES, MAX_OBJECTS = (1 << 16) - 1, (1 << 10) - 1 -- See src/profile/warps.h.
local HEADERS = { "state", "counts", "ranges", "images" }
local ACCESSES = { read = true, write = true, atomic = true }
local ADDRESS_COST, ACCESS_COST = 2, 8

---@param site kiln.CountedSite
local function complete_access(site)
   site.is_atomic, site.is_write = site.kind == "atomic", site.kind ~= "read"
   site.cost = site.counter and 0 or ADDRESS_COST
   site.name = site.space ~= "image" and site.name
      or site.space == "image" and site.kind .. "_image"
      or ("%s %s"):format(site.is_write and "store" or "load", site.space)
   if site.space ~= "private" and not site.counter then
      site.memory = site.space == "local" and "local" or "global"
   end
end

---Numbers the events in the order in which a warp prefers them: a function before its callers, and
---a loop's head after its body. See src/profile/warps.h.
---@param sites kiln.CountedSite[]
---@param entry kiln.CountedSite
local function order_events(sites, entry)
   local by_frame, count = {}, 0
   for _, site in ipairs(sites) do
      if site.memory or site.kind == "block" or site.kind == "call" then
         by_frame[site.frame] = by_frame[site.frame] or {}
         table.insert(by_frame[site.frame], site)
      end
   end
   local function order_function(frame)
      local events = by_frame[frame] or {}
      by_frame[frame] = nil
      table.sort(events, function(a, b)
         local left, right =
            a.after and a.after + 0.5 or a.number, b.after and b.after + 0.5 or b.number
         return left < right or left == right and a.number > b.number
      end)
      for _, site in ipairs(events) do
         if site.callee then
            order_function(site.callee)
         end
      end
      for _, site in ipairs(events) do
         count = count + 1
         site.order = count
      end
   end
   order_function(entry.number)
end

function Program:weigh_blocks()
   for _, site in ipairs(self.sites) do
      if site.counter then
         self.counters = math.max(self.counters, site.counter)
         self.words[site.counter], self.costs[site.counter] = site.order and 1 or 0, 0
      end
   end
   for _, site in ipairs(self.sites) do
      local counter = not site.counter and self.sites[site.block].counter
      if counter then
         self.words[counter] = self.words[counter] + (site.memory and 2 or site.order and 1 or 0)
         self.costs[counter] = self.costs[counter]
            + (site.cost or 0)
            + (site.memory and ACCESS_COST or 0)
      end
   end
end

function Program:complete_sites()
   local types = frontend.link_types(self.parsed, self.build.context.device)
   for number, site in ipairs(self.sites) do
      site.number = number
      if site.kind == "operation" then
         local operation = operations.describe(site.name, types[site.type])
         site.name, site.precision, site.flops, site.cost =
            operation.name, operation.precision, operation.flops, operation.cost
      elseif ACCESSES[site.kind] then
         complete_access(site)
      end
      self.entry = self.entry or site.owner == self.kernel and site or nil
      self.may_communicate = self.may_communicate or site.is_atomic or site.is_volatile or false
   end
   for _, object in ipairs(self.objects) do
      object.value_type = types[object.value_type]
      self.uses_groups = self.uses_groups or object.space == "local"
   end
   for name in pairs(frontend.reachable(self.parsed, self.kernel)) do
      self.uses_groups = self.uses_groups
         or (name:find "group" or name:find "local" or name == "barrier") and true
         or false
   end
end

---@param build kiln.Build
---@param kernel string
---@return kiln.CountedProgram|string # Or why there is none.
local function new(build, kernel)
   local wanted = { only_kernel = kernel, is_counted = true }
   local parsed = frontend.parse(build.context, build.source, build.options, wanted)
   if parsed.failure then
      return parsed.failure
   elseif #parsed.sites > MAX_SITES or #parsed.objects > MAX_OBJECTS then
      return ("it has more than %d operations or %d arrays"):format(MAX_SITES, MAX_OBJECTS)
   end
   local self = { build = build, kernel = kernel, parsed = parsed, counters = 0 }
   self.sites, self.objects, self.words, self.costs, self.places =
      parsed.sites, parsed.objects, {}, {}, frontend.places_of_lines(build.source)
   setmetatable(self, Program)
   ---@cast self kiln.CountedProgram
   self:complete_sites()
   order_events(self.sites, self.entry)
   self:weigh_blocks()
   local prelude = { headers = HEADERS, defines = log.defines(self.counters), is_silent = true }
   prelude.is_rolled, prelude.fits_any_group = true, true
   local counted, failure =
      builds.instrumented(build.context, build.source, build.options, parsed, prelude)
   if not counted then
      return ("the driver cannot build it with counters (%s)"):format(failure)
   end
   self.handle = assert(Capture.find_handle(counted, kernel))
   return self
end

---@type table<kiln.Build, table<string, kiln.CountedProgram|string>>
local known = setmetatable({}, { __mode = "k" })

---@param build kiln.Build
---@param kernel string
---@return kiln.CountedProgram|string # Or why there is none.
function Program.of(build, kernel)
   known[build] = known[build] or {}
   known[build][kernel] = known[build][kernel] or new(build, kernel)
   return known[build][kernel]
end

---@param line integer  In the source's text, as a site has it.
---@return kiln.Place # In the user's file.
function Program:locate(line)
   return self.places[line]
end

---@param line integer
---@return string # The same wherever that line of a file is included.
function Program:key_of(line)
   local source = self.build.source
   return source.numbers[line] .. ":" .. (source.inclusions[line].path or "")
end

return Program
