-- Runs a script on several devices in lockstep, each in its own worker, and compares every launch's
-- outputs with those of the first device. A device drops out at its first difference or failure.
local SharedArrays = require "kiln.features.compare.shared_arrays"
local TemporaryFolder = require "kiln.util.temporary_folder"
local Worker = require "kiln.util.worker"
local difference = require "kiln.capture.difference"
local native = require "kiln.native"
local oclgrind = require "kiln.cl.oclgrind"
local plain = require "kiln.capture.plain_data"
local region = require "kiln.cl.region"
local text = require "kiln.util.text"
local tuning = require "kiln.features.tune.settings"

---@alias kiln.CompareOutcome "reference"|"same"|"different"|"diverged"|"failed"|"crashed"|"hung"|"untested"

---@class kiln.CompareRow
---@field device kiln.Device
---@field outcome kiln.CompareOutcome?  Nil while it runs.
---@field launches integer  How many it has begun.
---@field launch kiln.ComparedLaunch?  Its current launch.
---@field reference kiln.CompareRow?  What it was last compared with.
---@field message string?  Why it failed or diverged.
---@field parameter string?  This and `difference`, if it is different.
---@field difference kiln.Difference?
---@field largest { absolute: number, relative: number, ulp: number }  Errors so far.
---@field status integer?  Of its worker.
---@field worker kiln.Worker
---@field stderr string[]  The last lines of its standard error.
---@field deadline number?

---@class kiln.CompareOptions
---@field devices kiln.Device[]
---@field simulator string?  Oclgrind's library, which gives the last device in place of an installed driver.
---@field ignored table<string, true>  Names of parameters.
---@field words string[]  What follows `kiln compare`.
---@field tolerance kiln.Tolerance
---@field timeout number  Seconds for one launch.
---@field grades boolean?  Keep what a picture of the first difference needs.

---@class kiln.Comparison
---@field options kiln.CompareOptions
---@field rows kiln.CompareRow[]
---@field launches integer  Compared so far.
---@field has_compared boolean?  Any output.
---@field too_wide { name: string, launch: kiln.ComparedLaunch }?  The tolerance would pass zeros for that output.
---@field notes string[]
---@field folder kiln.TemporaryFolder
---@field shared kiln.SharedArrays
local Comparison = {}
Comparison.__index = Comparison

local MAX_STDERR_LINES, WAIT_SECONDS = 40, 0.02

---@param options kiln.CompareOptions
---@return kiln.Comparison
function Comparison.start(options)
   local folder = TemporaryFolder.new()
   local self = setmetatable(
      { options = options, rows = {}, launches = 0, notes = {}, folder = folder },
      Comparison
   )
   self.shared = SharedArrays.new()
   for i, device in ipairs(options.devices) do
      local environment = options.simulator
            and i == #options.devices
            and oclgrind.environment(options.simulator, folder)
         or {}
      local job = ("%s:%d:%s/%d-"):format(
         next(environment) and "oclgrind" or "device",
         device.index,
         folder.path,
         i
      )
      self.rows[i] = {
         device = device,
         launches = 0,
         largest = { absolute = 0, relative = 0, ulp = 0 },
         stderr = {},
         worker = Worker.start({ "compare", "--worker", job, table.unpack(options.words) }, {
            takes_input = true,
            output = "/dev/null",
            environment = tuning.pass_on(environment, options.devices[1]),
         }),
      }
   end
   return self
end

---@param row kiln.CompareRow
---@param outcome kiln.CompareOutcome
---@param message string?
local function finish_row(row, outcome, message)
   row.outcome, row.message = outcome, message
   row.worker:close()
end

---@param row kiln.CompareRow
---@return boolean is_idle
function Comparison:receive(row)
   local status, is_idle = row.worker:poll(function(message)
      if message.kernel then
         row.launch, row.launches, row.stderr = message, row.launches + 1, {}
         row.deadline = native.system.now() + self.options.timeout
      else
         row.launch.outputs, row.deadline = {}, nil
         for _, output in ipairs(message.outputs) do
            local outputs = row.launch.outputs
            outputs[#outputs + 1] = not self.options.ignored[output.name] and output or nil
         end
      end
   end, function(line)
      self.notes[#self.notes + 1] = row == self.rows[1] and line:match "^kiln: note: (.*)" or nil
      row.stderr[#row.stderr + 1] = #row.stderr < MAX_STDERR_LINES and line ~= "" and line or nil
   end)
   row.status = status
   local stderr = #row.stderr > 0 and table.concat(row.stderr, "\n") or nil
   if status and (status == Worker.CRASHED or status > 128) then
      local outcome = stderr and stderr:find ": a kernel hung" and "hung" or "crashed"
      finish_row(row, outcome, stderr or ("it was ended by signal %d"):format(status - 128))
   elseif status and status ~= 0 then
      finish_row(row, "failed", stderr or ("the script ended with status %d"):format(status))
   elseif is_idle and row.deadline and native.system.now() > row.deadline then
      local message = "it ran for more than %g s; --timeout sets the limit"
      finish_row(row, "hung", message:format(self.options.timeout))
   end
   return is_idle
end

---@param launch kiln.ComparedLaunch?
---@return string # Equal for launches whose outputs can be compared.
local function describe_launch(launch)
   if not launch then
      return "nothing more"
   end
   local parts = {}
   for i, output in ipairs(launch.outputs) do
      parts[i] = ("%s: %s[%s]"):format(output.name, output.type.name, text.shape(output.shape))
   end
   return ("%s(%s)"):format(launch.kernel, table.concat(parts, ", "))
end

---@param array kiln.HostArray
---@param size integer  Of an element.
---@return fun(first: integer, count: integer): string
local function reader(array, size)
   return function(first, count)
      return native.host.get_bytes(array, first * size, count * size)
   end
end

---@param actual kiln.ComparedOutput
---@param expected kiln.ComparedOutput
---@param grades boolean?
---@return kiln.Difference
function Comparison:measure(actual, expected, grades)
   local type, allowed = plain.to_type(expected.type), self.options.tolerance
   local total = region.volume(expected.shape)
   local bytes = total * type.size
   local own, other = self.shared:get(actual.path, bytes), self.shared:get(expected.path, bytes)
   local read_own, read_other = reader(own, type.size), reader(other, type.size)
   if expected.is_normalized and allowed.relative + allowed.ulp > 0 then
      -- Drivers may round a colour either way.
      allowed = { absolute = math.max(allowed.absolute, 1), relative = 0, ulp = 0 }
   elseif difference.admits_zeros(read_other, type, total, allowed) then
      self.too_wide = { name = expected.name, launch = self:running()[1].launch }
   end
   if native.host.are_equal(own, other, bytes) then
      return difference.none(expected.shape)
   end
   local options = { type = type, shape = expected.shape, tolerance = allowed, grades = grades }
   options.least_error = expected.least_error
   return difference.between(read_own, read_other, options)
end

---@param row kiln.CompareRow
---@param reference kiln.CompareRow
function Comparison:compare_rows(row, reference)
   row.reference = reference
   local own, other = describe_launch(row.launch), describe_launch(reference.launch)
   if own ~= other then
      return finish_row(row, "diverged", ("the script launched %s, not %s"):format(own, other))
   end
   for i, output in ipairs(row.launch and row.launch.outputs or {}) do
      local expected = reference.launch.outputs[i]
      if plain.to_type(output.type) ~= plain.to_type(expected.type) then
         return finish_row(
            row,
            "diverged",
            ("it lays out %s in another way"):format(output.type.name)
         )
      end
      local found = self:measure(output, expected)
      self.has_compared = self.has_compared or found.total > 0
      if found.count > 0 then
         row.parameter = output.name
         row.difference = self.options.grades and self:measure(output, expected, true) or found
         return finish_row(row, "different")
      end
      for measure, largest in pairs(row.largest) do
         row.largest[measure] = math.max(largest, found[measure])
      end
   end
end

---@return kiln.CompareRow[]
function Comparison:running()
   local rows = {}
   for _, row in ipairs(self.rows) do
      rows[#rows + 1] = not row.outcome and row or nil
   end
   return rows
end

---Call when every device has finished the same launch, or its script.
function Comparison:advance()
   local rows = self:running()
   local reference = rows[1]
   for i = 2, #rows do
      self:compare_rows(rows[i], reference)
   end
   rows = self:running()
   self.launches = self.launches + (reference and reference.launch and 1 or 0)
   for _, row in ipairs(rows) do
      if not row.launch or #rows == 1 then -- Alone, it has nothing to be compared with.
         finish_row(
            row,
            row == reference and "reference" or self.has_compared and "same" or "untested"
         )
      else
         row.launch = nil
         row.worker:command {}
      end
   end
end

---It waits a moment if nothing is new.
---@return boolean is_over
---@return boolean is_idle  There is nothing to do until a worker sends more.
function Comparison:poll()
   local is_idle, is_ready, processes = true, true, {}
   for _, row in ipairs(self:running()) do
      is_idle = self:receive(row) and is_idle
      local is_waiting = row.launch and row.launch.outputs
      is_ready = is_ready and (row.outcome or row.status or is_waiting) ~= nil
      processes[#processes + 1] = not (row.outcome or row.status) and row.worker.process.handle
         or nil
   end
   if is_ready then
      self:advance()
   elseif is_idle then
      is_idle = not native.process.await(processes, WAIT_SECONDS)
   end
   return #self:running() == 0 or self.too_wide ~= nil, is_idle and not is_ready
end

function Comparison:close()
   for _, row in ipairs(self.rows) do
      row.worker:close()
   end
   self.folder:close()
end
Comparison.__close = Comparison.close

return Comparison
