-- `kiln.tune`, and the result that it gives a script. docs/tuning.md says how a search goes.
local Search = require "kiln.tools.tune.search"
local Space = require "kiln.tools.tune.space"
local Subject = require "kiln.tools.tune.subject"
local check = require "kiln.core.check"
local errors = require "kiln.core.errors"
local files = require "kiln.core.files"
local kiln = require "kiln"
local native = require "kiln.native"
local paths = require "kiln.core.paths"
local recording = require "kiln.tools.tune.recording"
local report = require "kiln.tools.tune.report"
local requests = require "kiln.tools.tune.request"
local settings = require "kiln.tools.tune.settings"
local text = require "kiln.core.text"

local ABSENT = {}

---@param entry kiln.TuneEntry
---@return kiln.TunedCandidate
local function publish(entry)
   local trial = entry.trial --[[@as kiln.StoredTrial]]
   local timing = entry.timing or trial
   return {
      values = Space.lend(entry.values),
      status = entry.timing and "ok" or trial.status,
      reason = trial.reason,
      seconds = timing.seconds,
      low = timing.low,
      high = timing.high,
      runs = timing.runs,
      finalist = entry.timing ~= nil,
   }
end

---@param range any
---@param group integer|integer[]
---@return table
local function with_group(range, group)
   local copy = {}
   for key, value in next, errors.kind_of(range) == "table" and range or { range } do
      copy[key] = value
   end
   copy.group = copy.group ~= "auto" and copy.group or group
   return copy
end

---@param group integer|integer[]
---@return table # Until it is closed, launches that name no group get this one.
local function impose_group(group)
   return recording.intercept(function(kernel, range, ...)
      if select("#", ...) > 0 or errors.kind_of(range) ~= "table" then
         return native.kernel.launch(kernel, with_group(range, group), ...)
      end
      local named = {}
      for key, value in next, range do
         named[key] = key == 1 and with_group(value, group) or value
      end
      return native.kernel.launch(kernel, named)
   end)
end

---@param request kiln.TuneRequest
---@param outcome kiln.TuneReport
---@param fields table
---@return table<string, function>
local function make_methods(request, outcome, fields)
   local methods = {}
   local function need_winner()
      if not fields.values then
         errors.raise "this shard has no winner; run the script again without --shard"
      end
   end

   function methods.run()
      need_winner()
      local group = recording.group_of(request.space, fields.values)
      local _ <close> = group and impose_group(group)
      return request.space:call(request.run, fields.values, fields.program)
   end

   function methods.plot(_, options)
      check.kind("tuning:plot", "the options", options or {}, "table")
      if not (outcome.candidates[1] and outcome.candidates[1].seconds) then
         return
      end
      local data, defaults = report.plot(outcome)
      for name, value in next, options or {} do
         defaults[name] = value
      end
      kiln.plot(data, defaults)
   end

   function methods.save(_, path)
      local who = "tuning:save"
      path = paths.from_caller(who, path)
      local format = check.choice(
         who,
         "ending",
         paths.extension(path),
         { csv = report.csv, json = report.json }
      )
      local real = native.file.real_path(path)
      if real and request.file and real == native.file.real_path(request.file) then
         errors.raise(
            "%s: %s is where the search keeps its results; choose another name",
            who,
            path
         )
      end
      local written, reason = files.replace(path, format(outcome))
      if not written then
         errors.raise("%s: cannot write %s: %s", who, path, reason)
      end
   end
   return methods
end

---@param request kiln.TuneRequest
---@param outcome kiln.TuneReport
---@param fields table
---@return kiln.Tuning
local function make_result(request, outcome, fields)
   local result = {}
   ---@type table<string, any>
   local members = { values = ABSENT, seconds = ABSENT, program = ABSENT }
   for name, value in pairs(fields) do
      members[name] = value
   end
   for name, method in pairs(make_methods(request, outcome, fields)) do
      members[name] = native.hooks.entry(function(self, ...)
         if self ~= result then
            errors.raise("call a tuning's %s with a colon, as in best:%s()", name, name)
         end
         return method(self, ...)
      end)
   end
   return setmetatable(result, {
      __metatable = "tuning",
      __index = function(_, name)
         if members[name] == nil then
            local remedy = fields.values
                  and rawget(fields.values, name) ~= nil
                  and "use .values." .. name
               or text.suggest(name, text.sorted_keys(members))
            errors.raise("a tuning has no '%s'; %s", tostring(name), remedy)
         end
         if members[name] ~= ABSENT then
            return members[name]
         end
      end,
      __newindex = function()
         errors.raise "the fields of a tuning are read-only"
      end,
      __tostring = function()
         return report.table(outcome)
      end,
   })
end

---Also for a stored winner, which is no more trustworthy than when it was found.
---@param search kiln.Search
---@param outcome kiln.TuneReport
local function doubt_reference(search, outcome)
   local balance = 0
   for _, candidate in ipairs(outcome.candidates) do
      balance = balance + (candidate.status == "wrong" and 1 or candidate.seconds and -1 or 0)
   end
   local outputs = search.request.outputs
   local lacks_reference = not outputs
   for _, output in ipairs(outputs or {}) do
      lacks_reference = lacks_reference or not output.reference
   end
   if lacks_reference and balance > 0 then
      local reference = search.referee and search.referee.reference
      local warning = "kiln: warning: kiln.tune: most candidates differ from the first%s, which "
         .. "stood in for a reference; give one in `expect`, or a wider `tolerance`"
      errors.warn(warning:format(reference and ", " .. reference.label or " that ran"))
   end
end

---@param given any
---@param params kiln.Params
---@return kiln.Tuning
return function(given, params)
   local request = requests.read(given, params)
   local subject = request.program and Subject.new(request)
   local search = Search.new(request, subject)
   local entries
   do
      local _ <close> = search
      entries = settings.is_off and {} or search:run()
   end
   local outcome = {
      title = search.title,
      device = search.context.device,
      axes = request.space.axes,
      shard = request.shard,
      candidates = {},
   }
   for i, entry in ipairs(entries) do
      outcome.candidates[i] = publish(entry)
   end
   local fields = { candidates = outcome.candidates, stored = search.measured == 0 }
   local winner = entries[1] and entries[1].trial.seconds and entries[1]
      or settings.is_off and search.first
   if not winner and not request.shard then
      errors.raise("kiln.tune: no candidate works\n%s", report.table(outcome))
   elseif not fields.stored and not request.quiet then
      print(report.table(outcome))
   end
   doubt_reference(search, outcome)
   if winner then
      fields.values = Space.lend(winner.values)
      fields.seconds = entries[1] and outcome.candidates[1].seconds or 0.0
      fields.program = subject and subject:build(search.context, winner.values)
   end
   return make_result(request, outcome, fields)
end
