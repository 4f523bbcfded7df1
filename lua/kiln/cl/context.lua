-- Contexts: the default one, and those that a script asks for.
local Hook = require "kiln.util.hook"
local check = require "kiln.util.check"
local devices = require "kiln.cl.devices"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local quirks = require "kiln.cl.quirks"
local text = require "kiln.util.text"

local contexts = {}

local WHO = "kiln.context"

---@type table<kiln.Context, true>
local open_contexts = setmetatable({}, { __mode = "k" })

---@type kiln.Context?
local default

---Gets a context that a script is about to release.
contexts.on_release = Hook.new()

---Completes a context that C has made.
---@param context kiln.Context
---@return kiln.Context
function contexts.register(context)
   local handle = native.context.device(context)
   for _, device in ipairs(devices.all()) do
      if devices.handle(device) == handle then
         object.state(context).device = device
      end
   end
   open_contexts[context] = true
   return context
end

---@param device kiln.Device
---@param raw_properties integer[]
---@return kiln.Context
local function create(device, raw_properties)
   device = devices.forced or device
   local platform = devices.handle(device.platform)
   local context, failure =
      native.context.create(platform, devices.handle(device), quirks.of(device), raw_properties)
   if not context and #raw_properties > 0 then
      failure = ("%s; %s may not know one of the properties"):format(failure, device.platform.name)
   end
   object.state(errors.check(WHO, context, failure)).properties = raw_properties
   return contexts.register(context --[[@as kiln.Context]])
end

---@return kiln.Context
function contexts.default()
   default = default or create(devices.default(), {})
   return default
end

---The window calls this with a context that shares objects with OpenGL.
---@param context kiln.Context
function contexts.set_default(context)
   default = context
end

---Waits for every command in every context.
function contexts.finish_all()
   -- Listed first: waiting runs the window, which may make a context.
   local waiting = {}
   for context in pairs(open_contexts) do
      waiting[#waiting + 1] = context
   end
   for i = 1, #waiting do
      if object.is_live(waiting[i]) then
         native.context.finish(waiting[i])
      end
   end
end

local NAMED_PROPERTIES =
   { CL_CONTEXT_INTEROP_USER_SYNC = 0x1085, CL_CONTEXT_TERMINATE_KHR = 0x2032 }
NAMED_PROPERTIES.CL_CONTEXT_MEMORY_INITIALIZE_KHR = 0x2030

---Whether a property's value is a pointer, which the driver would dereference.
---@param code integer
---@return boolean
local function takes_pointer(code)
   local PLATFORM, ARM_PRINTF_CALLBACK, VA_DISPLAY = 0x1084, 0x40B0, 0x4097
   local is_opengl = code >= 0x2008 and code <= 0x200C
   return is_opengl or code == PLATFORM or code == ARM_PRINTF_CALLBACK or code == VA_DISPLAY
end

local MAX_PROPERTIES = 32

---@param given table
---@return integer[] # Alternating names and values.
local function flatten_properties(given)
   local list = {}
   for key, value in next, given do
      local code = type(key) == "string" and check.choice(WHO, "property", key, NAMED_PROPERTIES)
         or check.whole(WHO, "a property's number", key, 1)
      if takes_pointer(code) then
         errors.raise(
            "%s: property 0x%X takes an address, which a script cannot give; "
               .. "choose the platform with `platform`, and leave GL sharing to kiln live",
            WHO,
            code
         )
      end
      list[#list + 1] = code
      list[#list + 1] = value == true and 1
         or value == false and 0
         or check.whole(WHO, "a property's value", value, 0)
   end
   if #list > 2 * MAX_PROPERTIES then
      errors.raise("%s: at most %d properties can be given", WHO, MAX_PROPERTIES)
   end
   return list
end

---@param spec any
---@return kiln.Platform
local function find_platform(spec)
   if getmetatable(spec) == "platform" and devices.handle(spec) then
      return spec
   end
   check.kind(WHO, "option 'platform'", spec, "string")
   local names = {}
   for i, platform in ipairs(devices.platforms()) do
      if devices.platform_matches(platform, spec:lower()) then
         return platform
      end
      names[i] = "'" .. platform.name .. "'"
   end
   local remedy = #names > 0 and "use part of " .. text.list(names, "or") or devices.NONE_FOUND
   return errors.raise("%s: no platform matches '%s'; %s", WHO, spec, remedy)
end

---@param spec any
---@return kiln.Device
local function find_device(spec)
   if getmetatable(spec) == "device" and devices.handle(spec) then
      return spec
   elseif type(spec) ~= "string" and not math.type(spec) then
      check.refuse(WHO, "option 'device'", "a device, its index or part of its name", spec)
   end
   return errors.check(WHO, devices.find(spec))
end

local DEVICE_TYPES =
   { all = "any", default = "any", cpu = "cpu", gpu = "gpu", accelerator = "accelerator" }

---@param platform_spec any  Nil for every platform.
---@param type_name string
---@return kiln.Device
local function find_by_type(platform_spec, type_name)
   local kind = check.choice(WHO, "device type", type_name, DEVICE_TYPES)
   local platform = platform_spec ~= nil and find_platform(platform_spec) or nil
   local candidates = {}
   for _, device in ipairs(devices.all()) do
      -- A simulator matches any type, but only when its platform is named.
      local fits = kind == "any" or device.type == kind or platform and device.type == "simulator"
      if fits and device.platform == (platform or device.platform) then
         candidates[#candidates + 1] = device
      end
   end
   local where = platform and "platform " .. platform.name or "this machine"
   local what = kind == "any" and "device" or ("device of type '%s'"):format(kind)
   return devices.most_capable(candidates)
      or errors.raise("%s: %s has no %s (CL_DEVICE_NOT_FOUND); see kiln devices", WHO, where, what)
end

---@param options table|kiln.Device|string|integer?  Anything but a table is taken as option `device`.
---@return kiln.Context
function contexts.new(options)
   local expected = { device = "any", platform = "any", type = "string", properties = "table" }
   local given = errors.kind_of(options) ~= "table" and { device = options }
      or check.options(WHO, options, expected)
   local raw_properties = flatten_properties(given.properties or {})
   if given.platform == nil and given.type == nil then
      local device = given.device ~= nil and find_device(given.device) or devices.default()
      return create(device, raw_properties)
   elseif given.device ~= nil then
      errors.raise("%s: give a device, or a platform and a type, but not both", WHO)
   end
   local device = devices.forced or find_by_type(given.platform, given.type or "all")
   return create(device, raw_properties)
end

object.define("context", {
   methods = { finish = native.context.finish },
   fields = object.plain_fields "device",
   describe = function(_, state)
      return "context on " .. state.device.name
   end,
   before_release = function(self)
      if self == default then
         errors.raise "the default context cannot be released; make your own with kiln.context"
      end
      contexts.on_release(self)
   end,
})

return contexts
