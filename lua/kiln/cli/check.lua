-- kiln check
local Check = require "kiln.tools.check"
local Progress = require "kiln.tools.progress"
local console = require "kiln.cli.console"
local devices = require "kiln.core.devices"
local findings = require "kiln.tools.check.findings"
local json = require "kiln.cli.json"
local native = require "kiln.native"
local oclgrind = require "kiln.tools.check.oclgrind"
local text = require "kiln.core.text"
local watch = require "kiln.cli.watch"

---The simulator is thousands of times slower than a device. Groups of 8 and 16 still divide this.
local DEFAULT_SIZE = { 80, 48 }

---@param command_line kiln.CommandLine
---@return integer status
local function work(command_line)
   local announcer = require "kiln.tools.check.announcer"
   if command_line.worker == "oclgrind" then
      command_line.size = command_line.size or DEFAULT_SIZE
      devices.stand_in = devices.default()
      announcer.start()
   else
      announcer.start_with_guards()
   end
   return require "kiln.cli.run"(command_line)
end

---@param check kiln.Check
---@param started number
---@return string?
local function describe_activity(check, started)
   local launch, elapsed = check.launch, Progress.duration(native.system.now() - started)
   return launch
      and ("now %s() over %s, %s so far"):format(launch.kernel, text.shape(launch.range), elapsed)
end

---@param command_line kiln.CommandLine
---@param library string?
---@return kiln.Check
local function simulate(command_line, library)
   local started, on_show = native.system.now(), nil
   local function say(report)
      if on_show then
         on_show:clear()
      end
      console.report(report)
   end
   local check <close> = Check.start {
      library = library,
      words = command_line.words,
      printed = command_line.json and "taken" or nil,
      take_line = say,
   }
   watch("Checking", function(progress)
      on_show = progress
      local is_idle = check:poll()
      progress:update(check.launches, describe_activity(check, started))
      return check.status ~= nil, is_idle
   end)
   return check
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   if command_line.worker then
      return work(command_line)
   end
   local library = oclgrind.find()
   local check = simulate(command_line, library)
   if check.status == console.WRONG_USAGE then
      return check.status
   end
   for _, finding in ipairs(command_line.json and {} or check.findings) do
      console.report(findings.format(finding))
   end
   for _, note in ipairs(check.notes) do
      console.report("kiln: note: " .. note)
   end
   local is_complete = check.status == console.OK
   if command_line.json then
      json.print {
         file = command_line.file,
         checker = library and "oclgrind" or "guards",
         finished = is_complete,
         launches = check.launches,
         findings = check.findings,
         notes = check.notes,
      }
   else
      print(
         ("%s: %s in %s%s"):format(
            command_line.file,
            #check.findings == 0 and "no faults" or text.count(#check.findings, "fault"),
            text.count(check.launches, "launch"),
            is_complete and "" or ", but the script did not finish"
         )
      )
   end
   return #check.findings > 0 and console.FAILED
      or check.status == console.CRASHED and console.CRASHED
      or is_complete and console.OK
      or console.FAILED
end
