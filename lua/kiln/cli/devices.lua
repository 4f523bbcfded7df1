-- kiln devices
local console = require "kiln.cli.console"
local devices = require "kiln.core.devices"
local json = require "dkjson"
local properties = require "kiln.core.properties"
local text = require "kiln.core.text"

---@param owner kiln.Device|kiln.Platform
---@return table # With its keys in a fixed order for the encoder.
local function to_object(owner)
   local fields = {}
   for name, value in pairs(owner) do
      if type(value) == "string" then
         value = text.to_utf8(value)
      elseif type(value) == "table" and not getmetatable(value) and #value == 0 then
         -- An empty list and an empty set look alike in Lua.
         local is_set = properties.is_set(properties.DEVICE[name])
         setmetatable(
            value,
            is_set and { __jsontype = "object", __jsonorder = text.sorted_keys(value) } or nil
         )
      end
      fields[name] = value
   end
   fields.platform = nil
   return setmetatable(fields, { __jsonorder = text.sorted_keys(fields) })
end

---@param platform kiln.Platform
---@return kiln.Device[]
local function devices_of(platform)
   local list = {}
   for _, device in ipairs(devices.all()) do
      list[#list + 1] = device.platform == platform and device or nil
   end
   return list
end

---@param default kiln.Device?
local function print_json(default)
   local platforms = {}
   for i, platform in ipairs(devices.platforms()) do
      platforms[i] = to_object(platform)
      platforms[i].devices = {}
      for j, device in ipairs(devices_of(platform)) do
         platforms[i].devices[j] = to_object(device)
      end
   end
   local listing = { default = default and default.index or json.null, platforms = platforms }
   print(
      json.encode(
         listing,
         { indent = true, keyorder = { "default", "platforms", "name", "version" } }
      )
   )
end

---@param device kiln.Device
---@return string
local function summarize(device)
   local facts = {
      text.count(device.max_compute_units, "compute unit"),
      text.bytes(device.global_mem_size),
      device.opencl_c_version:match "^OpenCL C [%d.]+",
   }
   facts[#facts + 1] = device.image_support and "images" or nil
   facts[#facts + 1] = devices.has_extension(device, "cl_khr_fp64") and "double" or nil
   facts[#facts + 1] = devices.has_extension(device, "cl_khr_gl_sharing") and "GL sharing" or nil
   return table.concat(facts, ", ")
end

---@param default kiln.Device?
local function print_table(default)
   for _, platform in ipairs(devices.platforms()) do
      print(
         ("%s (%s)"):format(
            platform.name,
            platform.version:match "^OpenCL [%d.]+" or platform.version
         )
      )
      local list = devices_of(platform)
      for _, device in ipairs(list) do
         print(
            ("  %d  %s  %s%s"):format(
               device.index,
               device.type,
               device.name,
               device == default and "  (default)" or ""
            )
         )
         print("     " .. summarize(device))
      end
      if #list == 0 then
         print "     no devices"
      end
   end
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   local spec = os.getenv "KILN_DEVICE" or ""
   local default = devices.find(spec);
   (command_line.json and print_json or print_table)(default)
   if #devices.all() == 0 then
      console.stop(console.FAILED, "%s", devices.NONE_FOUND)
   elseif not default then
      console.report(("kiln: warning: KILN_DEVICE=%s matches none of these devices"):format(spec))
   end
   return console.OK
end
