-- kiln export. The script runs in a worker process, so that this one can report a crash.
local Capture = require "kiln.capture"
local Program = require "kiln.features.export.program"
local Recorder = require "kiln.features.export.recorder"
local StagedFolder = require "kiln.util.staged_folder"
local Worker = require "kiln.util.worker"
local current = require "kiln.sketch.current"
local messages = require "kiln.cli.messages"
local errors = require "kiln.util.errors"
local folder = require "kiln.features.export.folder"
local kernels = require "kiln.cl.kernel"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"
local wait = require "kiln.cli.wait"

---@param command_line kiln.CommandLine
---@param recorder kiln.ExportRecorder
---@param what string
---@return string? failure
local function write(command_line, recorder, what)
   local name = paths.name(command_line.file)
   local title = ("%s%s, exported by Kiln %s."):format(what, name, native.system.version)
   local export = Program.generate(recorder.steps, name:gsub("%.[^.]*$", ""), title)
   local is_written, failure = pcall(folder.write, command_line.folder, export)
   return not is_written and failure or nil
end

---Ends the worker from within the script, which could catch an error.
---@param failure string?
local function exit_worker(failure)
   if failure then
      messages.report("kiln: " .. failure)
   end
   io.stdout:flush()
   native.system.exit_now(failure and messages.FAILED or messages.OK)
end

---Calls `listener` before each launch and waits for the launch, so that a crash can be attributed
---to it.
---@param listener fun(record: kiln.LaunchRecord, number: integer): boolean?  True: it is exported.
---@param after fun(number: integer)?
---@return fun(): integer count
local function follow_launches(listener, after)
   local count = 0
   stream.preview(function(record)
      count = count + 1
      Worker.send { running = count, is_exported = listener(record, count) }
   end)
   stream.observe(function(record)
      if record.kind == "launch" then
         record.kernel.context:finish()
         if after then
            after(count)
         end
         Worker.send { finished = count }
      end
   end)
   return function()
      return count
   end
end

---@param record kiln.LaunchRecord
---@param number integer
local function print_launch(record, number)
   local caller, name = errors.caller(), kernels.state(record.kernel).name
   local site = caller and (" at %s:%d"):format(caller.name, caller.line) or ""
   io.stdout:write(
      ("launch %d: %s() over %s%s\n"):format(number, name, text.shape(record.range.size), site)
   )
   io.stdout:flush()
end

---Exports the launch before it runs, in case it never ends, and again with its results.
---@param command_line kiln.CommandLine
---@return fun(): string # Why nothing was exported, should the script end.
local function record_one(command_line)
   local wanted, recorder = command_line.launch, Recorder.new()
   local what = ("Launch %d of "):format(wanted)
   local has_run = setmetatable({}, { __mode = "k" })
   local count = follow_launches(function(record, number)
      local build = kernels.state(record.kernel).program.build --[[@as kiln.Build]]
      if number < wanted then
         has_run[build] = true
      elseif number > wanted then -- The script has caught the driver's refusal of it.
         exit_worker(("launch %d failed"):format(wanted))
      else
         local capture = Capture.of(record)
         local launch = capture.launches[1]
         launch.has_hidden_state = launch.has_hidden_state and has_run[build]
         local reason = capture:unsupported_reason()
         if reason then
            exit_worker(("cannot export launch %d: %s"):format(wanted, reason))
         end
         local is_taken, problem = pcall(recorder.record_launch, recorder, launch, record.queue)
         local failure = not is_taken and problem
            or #recorder.steps == 0 and ("launch %d has no work-items"):format(wanted)
            or write(command_line, recorder, what)
         return not failure or exit_worker(failure)
      end
   end, function(number)
      if number == wanted then
         local is_read, problem = pcall(recorder.finish, recorder, "At the end")
         exit_worker(not is_read and problem or write(command_line, recorder, what))
      end
   end)
   return function()
      local message = "there is no launch %d: the run had %s; see --list, or add --frames"
      return count() < wanted and message:format(wanted, text.count(count(), "launch"))
         or ("launch %d failed"):format(wanted)
   end
end

---@param command_line kiln.CommandLine
---@return fun(): string? # Writes the export, or says why not.
local function record_all(command_line)
   local recorder = Recorder.new(function()
      return current.sketch().last_begun
   end)
   follow_launches(function(record)
      recorder:record_launch(Capture.of(record).launches[1], record.queue)
   end)
   stream.observe(function(record)
      if record.kind ~= "launch" then
         recorder:record_transfer(record --[[@as kiln.TransferRecord]])
      end
   end)
   stream.observe_maps(function(record)
      recorder:record_map(record)
   end)
   stream.observe_allocations(function(memory, is_undefined)
      recorder:record_creation(memory, is_undefined)
   end)
   return function()
      local is_read, problem = pcall(recorder.finish, recorder, "At the end")
      return recorder.refusal
         or not is_read and problem
         or #recorder.steps == 0 and "there is nothing to export: the script did not use a device"
         or write(command_line, recorder, "")
   end
end

---@param command_line kiln.CommandLine
---@return integer status
local function work(command_line)
   local write_export
   if command_line.list then
      follow_launches(print_launch)
   else
      write_export = (command_line.launch and record_one or record_all)(command_line)
   end
   local function finish(status)
      local failure = status == messages.OK and write_export and write_export()
      if failure then
         messages.report("kiln: " .. failure)
      end
      return not failure and status
         or command_line.launch and messages.WRONG_USAGE
         or messages.FAILED
   end
   return finish(require "kiln.cli.run"(command_line, function(status)
      return status == messages.OK and finish(status) or messages.FAILED
   end))
end

---@param command_line kiln.CommandLine
local function check_usage(command_line)
   local path = command_line.folder
   local problem = command_line.list and command_line.launch and "give --list or --launch, not both"
      or not command_line.list
         and (not path and "give a folder to export to, as in kiln export FILE DIR" or StagedFolder.find_problem(
            path,
            command_line.force,
            "an export"
         ))
   if problem then
      messages.stop(messages.WRONG_USAGE, "%s", problem)
   end
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   if command_line.worker then
      return work(command_line)
   end
   check_usage(command_line)
   local worker <close> = Worker.start(
      { "export", "--worker", "record", table.unpack(command_line.words) },
      {}
   )
   local last, status, is_idle = {}, nil, nil
   wait("Exporting", function(progress)
      status, is_idle = worker:poll(function(message)
         last = message
      end, function(line)
         progress:clear()
         messages.report(line)
      end)
      if not command_line.list then
         progress:update(last.finished or (last.running or 1) - 1)
      end
      return status ~= nil, is_idle
   end)
   ---@cast status integer
   local launch = last.running
   if status ~= messages.OK and last.is_exported then
      local note =
         "kiln: note: launch %d did not finish here, so the export has no results to compare"
      messages.report(note:format(launch))
      status = messages.OK
   elseif status >= messages.CRASHED and launch then
      local note = "kiln: note: that was launch %d; export it alone with --launch %d"
      messages.report(note:format(launch, launch))
   end
   if status == messages.OK and not command_line.list then
      local note =
         "kiln: wrote %s; to check it, run there: meson setup build && meson test -C build -v"
      messages.report(note:format(command_line.folder))
   end
   return math.min(status, messages.CRASHED)
end
