-- Contexts: the default one, and those that a script asks for.
local check = require "kiln.core.check"
local devices = require "kiln.core.devices"
local errors = require "kiln.core.errors"
local native = require "kiln.native"
local object = require "kiln.core.object"
local text = require "kiln.core.text"

local contexts = {}

local WHO = "kiln.context"

---@type table<kiln.Context, true>
local open_contexts = setmetatable({}, { __mode = "k" })

---@type kiln.Context?
local default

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

---@param platform kiln.Platform
---@param device_or_type lightuserdata|integer?
---@param raw_properties integer[]
---@return kiln.Context
local function create(platform, device_or_type, raw_properties)
   local handle = devices.handle(platform)
   return contexts.register(
      errors.check(WHO, native.context.create(handle, device_or_type, raw_properties))
   )
end

---@return kiln.Context
function contexts.default()
   if not default then
      local device = devices.default()
      default = create(device.platform, devices.handle(device), {})
   end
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
   for _, context in ipairs(waiting) do
      if select(2, native.object.class_of(context)) then
         native.context.finish(context)
      end
   end
end

local NAMED_PROPERTIES =
   { CL_CONTEXT_INTEROP_USER_SYNC = 0x1085, CL_CONTEXT_TERMINATE_KHR = 0x2032 }
NAMED_PROPERTIES.CL_CONTEXT_MEMORY_INITIALIZE_KHR = 0x2030

---Their values are addresses, which the driver would follow.
---@param code integer
---@return boolean
local function takes_pointer(code)
   local PLATFORM, ARM_PRINTF_CALLBACK, VA_DISPLAY = 0x1084, 0x40B0, 0x4097
   local is_opengl = code >= 0x2008 and code <= 0x200C
   return is_opengl or code == PLATFORM or code == ARM_PRINTF_CALLBACK or code == VA_DISPLAY
end

local MAX_PROPERTIES = 32

---@param given table
---@return integer[] # Names and values in turn.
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

local TYPE_BITS = { default = 1, cpu = 2, gpu = 4, accelerator = 8, all = 0xFFFFFFFF }

---@param options table?
---@return kiln.Context
function contexts.new(options)
   local expected = { device = "any", platform = "any", type = "string", properties = "table" }
   options = check.options(WHO, options, expected)
   local raw_properties = flatten_properties(options.properties or {})
   if options.device and (options.platform or options.type) then
      errors.raise("%s: give a device, or a platform and a type, but not both", WHO)
   elseif not options.platform and not options.type then
      local device = options.device and find_device(options.device) or devices.default()
      return create(device.platform, devices.handle(device), raw_properties)
   end

   local kind = options.type or "all"
   local bits = check.choice(WHO, "device type", kind, TYPE_BITS)
   local platform = options.platform and find_platform(options.platform)
   local candidates = {}
   for _, device in ipairs(devices.all()) do
      local is_any = kind == "all" or kind == "default" or platform and device.type == "simulator"
      if (is_any or device.type == kind) and device.platform == (platform or device.platform) then
         candidates[#candidates + 1] = device
      end
   end
   local best = devices.strongest(candidates)
   if not best then
      local where = platform and "platform " .. platform.name or "this machine"
      return errors.raise("%s: %s has no device of type '%s'; see kiln devices", WHO, where, kind)
   end
   return create(best.platform, bits, raw_properties)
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
   end,
})

return contexts
