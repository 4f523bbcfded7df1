-- `kiln.expect_recorded`. Only `kiln run` fails on a difference: the window must go on showing an
-- edited kernel, and the other commands have verdicts of their own.
local check = require "kiln.util.check"
local difference = require "kiln.capture.difference"
local errors = require "kiln.util.errors"
local formats = require "kiln.formats"
local param_kinds = require "kiln.sketch.param_kinds"
local references = require "kiln.capture.reference"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"
local tolerances = require "kiln.capture.tolerance"

local WHO = "kiln.expect_recorded"
local OPTIONS = { parameters = "table", tolerance = "number|table", device = "string" }

---@param params kiln.Params
---@param recorded table<string, any>
---@return string? # The first that has another value now.
local function find_changed(params, recorded)
   for _, name in ipairs(text.sorted_keys(recorded)) do
      local state = params.by_name[name]
      if state and state.is_declared and not param_kinds.equal(state.value, recorded[name]) then
         local now = param_kinds.format(state, state.value)
         return ("%s is %s, and was %s"):format(
            name,
            now,
            param_kinds.format(state, recorded[name])
         )
      end
   end
end

---@param memory kiln.Memory
---@param path string
---@param allowed kiln.Tolerance?
---@return kiln.Difference
local function compare(memory, path, allowed)
   local _ <close> = stream.mute()
   local loaded <close> = formats.load(memory.context, path, { type = memory.type })
   local reference = references.read(WHO, memory, loaded)
   if allowed then
      references.check_tolerance(WHO, memory, reference, allowed)
   end
   return difference.between(memory, reference, { tolerance = allowed })
end

---@param found kiln.Difference
---@param device kiln.Device
---@param options table
---@return string
local function remedy_for(found, device, options)
   if options.device and options.device ~= device.name then
      return ("; it was recorded on %s, so try --device"):format(options.device)
   end
   local is_rounding = not options.tolerance and found.ulp > 0 and found.relative < 1e-3
   return is_rounding and "; to allow for rounding, add the option tolerance = { relative = 1e-5 }"
      or ""
end

---@param sketch kiln.Sketch
---@param memory any
---@param path any
---@param options any
return function(sketch, memory, path, options)
   check.kind(WHO, "the first argument", memory, "buffer|image")
   check.kind(WHO, "the path", path, "string")
   options = check.options(WHO, options, OPTIONS)
   local allowed = tolerances.read(WHO, options.tolerance)
   local changed = find_changed(sketch.params, options.parameters or {})
   if changed then
      return sketch.is_test and print(("%s: not compared, since %s"):format(path, changed)) or nil
   end
   local found = compare(memory, path, allowed)
   if found.count == 0 then
      local verdict = found.absolute > 0
            and "within the tolerance; " .. difference.format_errors(found)
         or "equal"
      return print(("%s: %s, %s"):format(path, text.count(found.total, "element"), verdict))
   end
   local name = path:match "([^/]-)%.?[^./]*$"
   local message = ("the result differs from %s: %s%s"):format(
      path,
      difference.describe(found, name),
      remedy_for(found, memory.context.device, options)
   )
   if sketch.is_test then
      errors.raise("%s", message)
   end
   local caller = errors.caller() or { name = sketch.path, line = 1 }
   errors.warn(("%s:%d: warning: %s"):format(caller.name, caller.line, message))
end
