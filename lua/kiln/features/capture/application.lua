-- Runs the application over the layer, and answers the layer's questions until it has ended. What is
-- done with its kernels is up to a mode: list.lua, record.lua, inject.lua or guard.lua.
local Conversation = require "kiln.features.capture.conversation"
local Process = require "kiln.util.process"
local Programs = require "kiln.features.capture.programs"
local SharedFile = require "kiln.features.capture.shared_file"
local TemporaryFolder = require "kiln.util.temporary_folder"
local devices = require "kiln.cl.devices"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local tables = require "kiln.util.tables"

---All kernels of one name in equal programs.
---@alias kiln.AppKernel { id: integer, name: string, program: kiln.AppProgram }

---See `Plan` in src/layer/programs.h.
---@class kiln.KernelPlan
---@field counter kiln.SharedFile
---@field first integer?
---@field last integer?
---@field timing kiln.SharedFile?
---@field version kiln.SharedFile?

---@class kiln.CaptureMode
---@field is_timed boolean?  It needs the queues' profiling, and not the programs' source.
---@field is_test boolean?  It must not succeed if it has seen nothing.
---@field environment table<string, string>?
---@field plan fun(self: kiln.CaptureMode, kernel: kiln.AppKernel): kiln.KernelPlan?
---@field take (fun(self: kiln.CaptureMode, kernel: kiln.AppKernel, conversation: kiln.Conversation, failure: string?))?
---@field replace (fun(self: kiln.CaptureMode, kernel: kiln.AppKernel, device: kiln.Device): kiln.Replacement?)?
---@field explain (fun(self: kiln.CaptureMode, kernel: kiln.AppKernel, reason: string))?  A replacement did not run.
---@field poll (fun(self: kiln.CaptureMode))?
---@field finish fun(self: kiln.CaptureMode, status: integer): integer?  It may give another status.

---@class kiln.Replacement
---@field code string
---@field options string
---@field is_spirv boolean?
---@field needs_pocl_workarounds boolean?
---@field log kiln.SharedFile?
---@field sized string?  See src/layer/replacement.h.

---@class kiln.Application
---@field words string[]  Its command.
---@field folder kiln.TemporaryFolder
---@field programs kiln.AppPrograms
---@field kernels kiln.AppKernel[]
---@field mode kiln.CaptureMode
---@field rejects_binaries boolean?
---@field has_loaded boolean?  The layer, in any process.
---@field plans table<string, { kernel: kiln.AppKernel, plan: kiln.KernelPlan? }>
---@field private counters table<any, kiln.SharedFile>
---@field private said table<string, true>
local Application = {}
Application.__index = Application

local LAYER = "libkiln_layer.so"

---These turn off libraries' caches of binaries, which would hide the source.
local NO_CACHES =
   { PYOPENCL_NO_CACHE = "1", OPENCV_OPENCL_CACHE_ENABLE = "0", CLFFT_CACHE_PATH = false }

local NEVER_LOADED = [[
Kiln's layer was never loaded into %s. Perhaps:
  it made no OpenCL call, as OpenCV makes none without a UMat, or it found no driver;
  its libOpenCL.so.1 has no layers, as CUDA's may not; try LD_PRELOAD with the system's (ocl-icd 2.3 or later);
  it links a driver directly, or it is setuid or 32-bit;
  it does its work in a container, or in a process that lacks OPENCL_LAYERS and KILN_CAPTURE.]]

---@param words string[]
---@param rejects_binaries boolean?
---@return kiln.Application
function Application.new(words, rejects_binaries)
   local self = setmetatable({ words = words, rejects_binaries = rejects_binaries }, Application)
   self.folder, self.programs = TemporaryFolder.new(), Programs.new()
   self.kernels, self.plans, self.counters, self.said = {}, {}, {}, {}
   return self
end

---@param format string
---@param ... any
function Application.say(format, ...)
   messages.report((("kiln: " .. format:format(...)):gsub("[\0-\8\11-\31\127]", "?")))
end

---@param format string
---@param ... any
function Application:say_once(format, ...)
   local message = format:format(...)
   if not self.said[message] then
      self.said[message] = true
      Application.say("%s", message)
   end
end

---@param key any  Launches with equal keys are numbered together.
---@return kiln.SharedFile
function Application:counter(key)
   self.counters[key] = self.counters[key] or SharedFile.new(self.folder, 8)
   return self.counters[key]
end

---@param key any
---@return integer
function Application:count(key)
   return self.counters[key] and string.unpack("i8", self.counters[key]:read()) or 0
end

---Raises if Kiln has no device at all.
---@param platform_name string
---@param name string
---@return kiln.Device
function Application:find_device(platform_name, name)
   for _, device in ipairs(devices.all()) do
      if
         device.platform.name == platform_name:match "^%s*(.-)%s*$"
         and device.name == name:match "^%s*(.-)%s*$"
      then
         return device
      end
   end
   local device = devices.default()
   self:say_once("warning: Kiln does not see the device %s, and builds on %s", name, device.name)
   return device
end

---@type table<string, fun(application: kiln.Application, conversation: kiln.Conversation)>
local TOPICS = {}

function TOPICS.start(application, conversation)
   application.has_loaded = true
   conversation:send(application.mode.is_timed)
end

function TOPICS.build(application, conversation)
   conversation:send(application.programs:read_build(conversation).id)
end

function TOPICS.link(application, conversation)
   conversation:send(application.programs:read_link(conversation).id)
end

function TOPICS.save_binaries(application, conversation)
   local program = application.programs:get(conversation:number())
   while conversation:has_more() do
      application.programs:remember(program, conversation:text())
   end
end

function TOPICS.load_binary(application, conversation)
   local program = application.programs:recall(conversation:text())
   conversation:send(program.id, application.rejects_binaries and #program.units == 0)
end

function TOPICS.kernel(application, conversation)
   local program, name = application.programs:get(conversation:number()), conversation:text()
   local key = program.id .. " " .. name
   if not application.plans[key] then
      local kernel = { id = #application.kernels + 1, name = name, program = program }
      application.kernels[kernel.id] = kernel
      application.plans[key] = { kernel = kernel, plan = application.mode:plan(kernel) }
   end
   local plan = application.plans[key].plan
   if plan then
      local timing, version = plan.timing and plan.timing.name, plan.version and plan.version.name
      local id = application.plans[key].kernel.id
      conversation:send(id, plan.counter.name, plan.first, plan.last, timing, version)
   end
end

function TOPICS.launch(application, conversation)
   local failure = conversation:text()
   application.mode:take(
      application.kernels[conversation:number()],
      conversation,
      failure ~= "" and failure or nil
   )
end

function TOPICS.replacement(application, conversation)
   local kernel = application.kernels[conversation:number()]
   local made = application.mode:replace(
      kernel,
      application:find_device(conversation:text(), conversation:text())
   )
   if made then
      local log = made.log or {}
      conversation:send(
         true,
         made.code,
         made.options,
         made.is_spirv,
         made.needs_pocl_workarounds,
         log.size,
         log.name,
         made.sized
      )
   end
end

function TOPICS.not_replaced(application, conversation)
   local kernel, reason, log =
      application.kernels[conversation:number()], conversation:text(), conversation:text()
   application.mode:explain(kernel, log:find "%S" and reason .. "\n" .. log or reason)
end

---@return string
local function find_layer()
   local folder = paths.folder(native.file.real_path(Process.KILN) or ".")
   local path = native.file.real_path(paths.join(folder, LAYER))
      or native.file.real_path(("%s/../lib/kiln/%s"):format(folder, LAYER))
   if not path then
      messages.stop(
         messages.FAILED,
         "there is no %s in %s or in ../lib/kiln from there; install Kiln again",
         LAYER,
         folder
      )
   elseif path:find ":" then
      messages.stop(
         messages.FAILED,
         "OPENCL_LAYERS cannot name %s; move Kiln to a path without ':'",
         path
      )
   end
   return path --[[@as string]]
end

---@private
---@return kiln.Process
function Application:start()
   local environment = tables.copy(self.mode.environment or {})
   for name, value in pairs(self.mode.is_timed and {} or NO_CACHES) do
      environment[name] = value
   end
   local others = os.getenv "OPENCL_LAYERS" or ""
   environment.OPENCL_LAYERS = (others == "" and "" or others .. ":") .. find_layer()
   environment.KILN_CAPTURE = native.file.real_path(self.folder.path)
   local process, reason =
      Process.start(self.words, { is_foreground = true, environment = environment })
   if not process then
      local name = self.words[1]
      local remedy = not name:find "/" and native.file.status(name) and "; write ./" .. name or ""
      messages.stop(messages.WRONG_USAGE, "cannot run %s: %s%s", name, reason, remedy)
   end
   return process --[[@as kiln.Process]]
end

---@private
---@param socket userdata
---@param has_ended fun(): boolean
function Application:answer(socket, has_ended)
   local conversation <close> = Conversation.new(socket, has_ended)
   if conversation:receive() then
      TOPICS[conversation:text()](self, conversation)
   end
end

---Whatever goes wrong here, the application goes on.
---@private
---@param action function
---@param ... any
function Application:attempt(action, ...)
   local succeeded, problem = pcall(action, ...)
   if not succeeded then
      self:say_once("%s", problem)
   end
end

---@param mode kiln.CaptureMode
---@return integer status
function Application:run(mode)
   self.mode = mode
   local listener, reason = native.channel.listen(self.folder.path)
   if not listener then
      messages.stop(
         messages.FAILED,
         "cannot make a socket in %s: %s; set TMPDIR to another folder",
         self.folder.path,
         reason
      )
   end
   ---@cast listener -nil
   local process <close> = self:start()
   local function has_ended()
      return process:wait(0) ~= nil
   end
   while not has_ended() do
      local socket = native.channel.wait(listener, Conversation.POLL_SECONDS)
         and native.channel.accept(listener)
      if socket then
         self:attempt(self.answer, self, socket, has_ended)
      end
      if mode.poll then
         self:attempt(mode.poll, mode)
      end
   end
   native.object.release(listener) -- Its children may go on, and must not wait for an answer.
   local status = process:wait(0) --[[@as integer]]
   if process:fatal_signal() then
      Application.say("%s was ended by signal %d", self.words[1], process:fatal_signal())
   end
   if not self.has_loaded then
      Application.say(NEVER_LOADED, self.words[1])
      return status == 0 and mode.is_test and messages.FAILED or status
   end
   return mode:finish(status) or status
end

function Application:__close()
   self.folder:close()
end

return Application
