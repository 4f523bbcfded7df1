-- kiln compare
local Comparison = require "kiln.tools.compare"
local console = require "kiln.cli.console"
local devices = require "kiln.core.devices"
local difference = require "kiln.tools.difference"
local files = require "kiln.core.files"
local json = require "kiln.cli.json"
local native = require "kiln.native"
local text = require "kiln.core.text"
local usage = require "kiln.cli.usage"
local watch = require "kiln.cli.watch"

local DEFAULT_TOLERANCE, DEFAULT_TIMEOUT = 1e-4, 60

---@param command_line kiln.CommandLine
---@return integer status
local function work(command_line)
   local index, prefix = tostring(command_line.worker):match "^(%d+):(.*)"
   devices.choose(assert(devices.find(index)))
   math.randomseed(1) -- Every device must get the same inputs.
   require("kiln.tools.compare.reporter").start(prefix)
   return require "kiln.cli.run"(command_line)
end

---@param word string?
---@return kiln.Tolerance
local function read_tolerance(word)
   local digits, is_ulp = (word or tostring(DEFAULT_TOLERANCE)):lower():gsub("%s*ulps?$", "")
   local number = tonumber(digits)
   if not number or number < 0 or number == math.huge then
      local message = "--tolerance takes a number such as 1e-3, or 4ulp, but got '%s'"
      console.stop(console.WRONG_USAGE, message, word)
   end
   return difference.tolerance(is_ulp > 0 and { ulp = number } or number)
end

---@param specs string[]
---@return kiln.Device[]
local function choose_devices(specs)
   local all, chosen = usage.devices(), {}
   for i, spec in ipairs(specs) do
      chosen[i] = usage.device(spec)
   end
   if #chosen < 2 then -- The one named, or else the default, is the reference for all the others.
      chosen[1] = chosen[1] or devices.default()
      for _, device in ipairs(all) do
         chosen[#chosen + 1] = device ~= chosen[1] and device or nil
      end
   end
   if #chosen < 2 then
      local remedy =
         "install another driver, such as PoCL (pocl-opencl-icd) or rusticl (mesa-opencl-icd)"
      for _, platform in ipairs(devices.platforms()) do
         remedy = devices.how_to_enable(platform.name) or remedy
      end
      console.stop(
         console.WRONG_USAGE,
         "compare needs two devices, but there is only %s; %s. "
            .. "--device 0 --device 0 compares two runs on one device",
         chosen[1].name,
         remedy
      )
   end
   return chosen
end

---@param rows kiln.CompareRow[]
---@param path string
---@return string? path  Nil if nothing differs.
local function save_picture(rows, path)
   local earliest
   for _, row in ipairs(rows) do
      earliest = row.difference and not (earliest and earliest.launches <= row.launches) and row
         or earliest
   end
   if not earliest then
      return nil
   end
   local pixels, width, height = difference.picture(earliest.difference)
   local png, reason = native.picture.encode_png(pixels, width, height, 4)
   local saved
   if png then
      saved, reason = files.replace(path, png)
   end
   if not saved then
      console.report(("kiln: cannot save %s: %s"):format(path, reason))
   end
   return saved and path or nil
end

---@param row kiln.CompareRow
---@return boolean
local function is_fine(row)
   return row.verdict == "same" or row.verdict == "reference"
end

---@param row kiln.CompareRow
---@return string
local function describe(row)
   local device, launch, found = row.device, row.launch, row.difference
   local lines =
      { ("%-10s %d  %s (%s)"):format(row.verdict, device.index, device.name, device.platform.name) }
   if launch and not is_fine(row) then
      local place = launch.caller and ("%s:%d: "):format(launch.caller.name, launch.caller.line)
      lines[2] = ("%slaunch %d, %s()"):format(place or "", row.launches, launch.kernel)
   end
   if found then
      lines[3] = ("%s is %s, but %s on device %d"):format(
         difference.spell_first(found, row.parameter),
         found.first.actual,
         found.first.expected,
         row.reference.device.index
      )
      lines[4] = difference.spell_count(found) .. "; " .. difference.spell_errors(found)
   elseif row.verdict == "same" then
      lines[2] = row.largest.absolute > 0 and difference.spell_errors(row.largest) or "identical"
   end
   lines[#lines + 1] = row.message
   return (table.concat(lines, "\n"):gsub("\n", "\n" .. (" "):rep(14)))
end

---@param row kiln.CompareRow
---@return table
local function to_json(row)
   local device, launch, found = row.device, not is_fine(row) and row.launch, row.difference
   local errors = found or row.verdict == "same" and row.largest
   return {
      index = device.index,
      name = device.name,
      platform = device.platform.name,
      verdict = row.verdict,
      reference = row.reference and row.reference.device.index,
      message = row.message,
      launch = launch and {
         number = row.launches,
         kernel = launch.kernel,
         file = launch.caller and launch.caller.name,
         line = launch.caller and launch.caller.line,
      } or nil,
      difference = found and {
         parameter = row.parameter,
         index = found.first.index,
         member = found.first.member,
         value = found.first.actual,
         reference_value = found.first.expected,
         count = found.count,
         total = found.total,
         not_finite = found.not_finite,
      },
      largest_error = errors
            and { absolute = errors.absolute, relative = errors.relative, ulp = errors.ulp }
         or nil,
   }
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   if command_line.worker then
      return work(command_line)
   end
   local tolerance, timeout = read_tolerance(command_line.tolerance), command_line.timeout
   if command_line.diff then
      usage.check_output("--diff", command_line.diff, { ".png" })
   end
   local comparison <close> = Comparison.start {
      devices = choose_devices(command_line.devices),
      words = command_line.words,
      tolerance = tolerance,
      timeout = timeout == 0 and math.huge or timeout or DEFAULT_TIMEOUT,
      grades = command_line.diff ~= nil,
   }
   watch("Comparing", function(progress)
      progress:update(comparison.launches)
      return comparison:poll()
   end)

   local rows, agree = {}, true
   for i, row in ipairs(comparison.rows) do
      if row.status == console.WRONG_USAGE and (row.message or ""):find "%-%-%a" then
         error({ status = row.status, message = row.message }, 0) -- A bad --set is no device's fault.
      end
      rows[i], agree = (command_line.json and to_json or describe)(row), agree and is_fine(row)
   end
   if agree and comparison.launches == 0 then
      console.report "kiln: note: nothing was compared, as the script launched no kernel of its own"
   end
   local picture = command_line.diff and save_picture(comparison.rows, command_line.diff)
   if command_line.json then
      json.print {
         file = command_line.file,
         agree = agree,
         launches = comparison.launches,
         tolerance = tolerance,
         devices = rows,
         picture = picture,
      }
   else
      rows[#rows + 1] = agree
            and ("%d devices agree over %s"):format(
               #rows,
               text.count(comparison.launches, "launch")
            )
         or picture and "the first difference is drawn in " .. picture
         or nil
      print(table.concat(rows, "\n"))
   end
   return agree and console.OK or console.FAILED
end
