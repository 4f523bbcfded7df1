-- kiln capture DIR --inject. Kiln builds each save first, with the options of each program that it
-- stands for, and the layer gets only what has built and has the same signature.
local FileWatcher = require "kiln.app.file_watcher"
local Program = require "kiln.features.capture.program"
local SharedFile = require "kiln.features.capture.shared_file"
local builds = require "kiln.compiler.build"
local files = require "kiln.util.files"
local manifest = require "kiln.features.capture.manifest"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local signatures = require "kiln.compiler.signature"
local tables = require "kiln.util.tables"
local types = require "kiln.cl.types"

---@class kiln.InjectedFile: kiln.CapturedProgram
---@field path string
---@field takes_all boolean  It also stands for the program's kernels that were not captured.

---@class kiln.InjectedKernel
---@field kernel kiln.AppKernel
---@field file kiln.InjectedFile
---@field version kiln.SharedFile
---@field count integer  Of its versions.
---@field device kiln.Device?  Known from its first launch.
---@field considered kiln.Build?
---@field accepted kiln.Build?
---@field explained integer?  The last version that did not run.

---@class kiln.CaptureInject: kiln.CaptureMode
---@field application kiln.Application
---@field files kiln.InjectedFile[]
---@field injected table<kiln.AppKernel, kiln.InjectedKernel>
---@field watcher kiln.FileWatcher
---@field built table<string, kiln.Build|false>  Since the last save, by file, program and device.
---@field last_good table<string, kiln.Build>
local Inject = {}
Inject.__index = Inject

---@param folder string
---@return kiln.InjectedFile[]
local function find_files(folder)
   local names, found = native.file.list(folder) or {}, {}
   table.sort(names)
   names[#names + 1] = "."
   for _, name in ipairs(names) do
      local place = name == "." and folder or paths.join(folder, name)
      local programs, failure = manifest.read(place)
      if failure then
         messages.stop(messages.FAILED, "%s", failure)
      end
      for _, program in ipairs(programs or {}) do
         ---@cast program kiln.InjectedFile
         program.path, program.takes_all = paths.join(place, program.file), name == "."
         found[#found + 1] = program
      end
   end
   return found
end

---@param application kiln.Application
---@param command_line kiln.CommandLine
---@return kiln.CaptureInject
function Inject.new(application, command_line)
   local folder = command_line.folder
   folder = paths.name(folder) == "main.lua" and paths.folder(folder) or folder
   local self = setmetatable({ application = application, files = find_files(folder) }, Inject)
   if #self.files == 0 then
      messages.stop(
         messages.WRONG_USAGE,
         "%s has no %s; capture into it first, without --inject",
         folder,
         manifest.NAME
      )
   end
   self.injected, self.watcher, self.built, self.last_good = {}, FileWatcher.new(), {}, {}
   return self
end

---@param kernel kiln.AppKernel
---@return kiln.InjectedFile? # Of those with its source, one for this kernel, and then for its options.
---@return kiln.InjectedFile? namesake  One with a kernel of that name.
function Inject:find_file(kernel)
   local best, best_rank, namesake = nil, 0, nil
   for _, file in ipairs(self.files) do
      local rank = file.takes_all and 1 or -math.huge
      for _, name in ipairs(file.kernels) do
         if name == kernel.name then
            rank, namesake = 2, file
         end
      end
      rank = rank + (file.variant == kernel.program.variant and 0.5 or 0)
      if file.digest == kernel.program.digest and rank > best_rank then
         best, best_rank = file, rank
      end
   end
   return best, namesake
end

---@param kernel kiln.AppKernel
---@return kiln.KernelPlan?
function Inject:plan(kernel)
   local application, file, namesake = self.application, self:find_file(kernel)
   if file then
      local version = SharedFile.new(application.folder, 8)
      version:write(1)
      self.injected[kernel] = { kernel = kernel, file = file, version = version, count = 1 }
      return { counter = application:counter(kernel), version = version }
   elseif namesake then
      local reason = kernel.program.problem
         or ("its source or a header is not what %s was captured from"):format(namesake.path)
      application:say_once("note: a kernel %s() is not replaced: %s", kernel.name, reason)
   end
end

---@param injected kiln.InjectedKernel
---@return kiln.Build? # The last of its file that has succeeded.
function Inject:build(injected)
   local program, path, device =
      injected.kernel.program, injected.file.path, assert(injected.device)
   local key = ("%s\0%d %d"):format(path, program.id, device.index)
   if self.built[key] == nil then
      local _ <close> = files.depend_on:set(function(...)
         self.watcher:watch(...)
      end)
      local request = tables.copy(program.request)
      request.path, request.folder, request.texts = path, paths.folder(path), nil
      local is_built, result = pcall(builds.get, Program.context_on(device), request)
      self.built[key] = is_built and result
      if not is_built then
         messages.report(tostring(result))
         local kept = self.last_good[key] and "the last good kernels stay"
            or "the application's own kernels run"
         local hint = tostring(result):find "undeclared identifier"
               and "; macros come from the application, not from main.lua"
            or ""
         self.application.say("%s does not build, so %s%s", path, kept, hint)
      end
   end
   self.last_good[key] = self.built[key] or self.last_good[key]
   return self.last_good[key]
end

---A parameter may be renamed, but the application passes its arguments by position.
---@param before kiln.ParameterState[]
---@param now kiln.ParameterState[]
---@return boolean
local function takes_same_arguments(before, now)
   local positions = {}
   for i, parameter in ipairs(before) do
      positions[parameter.name] = i
   end
   local function layout(parameter)
      return parameter.type and types.state(parameter.type).layout
         or parameter.declared:gsub("const ", "")
   end
   for i, new in ipairs(#before == #now and now or {}) do
      local old = before[i]
      if new.kind ~= old.kind or layout(new) ~= layout(old) or (positions[new.name] or i) ~= i then
         return false
      end
   end
   return #before == #now
end

---@param kernel kiln.AppKernel
---@param original kiln.Build
---@param edited kiln.Build
---@return string? # Why the edited kernel cannot take the original's place.
local function find_mismatch(kernel, original, edited)
   local before = Program.parameters_of(original, kernel.name) or {}
   local now = Program.parameters_of(edited, kernel.name)
   if not now then
      return "the file no longer has that kernel"
   elseif builds.has_variables(edited) then
      return "the file has program-scope variables"
   elseif not takes_same_arguments(before, now) then
      local old, new = signatures.format(kernel.name, before), signatures.format(kernel.name, now)
      return old == new and "the layout of a parameter's type has changed"
         or ("its signature has changed\n  the application calls %s\n  the file defines      %s"):format(
            old,
            new
         )
   end
end

---@param injected kiln.InjectedKernel
---@return boolean # Whether it has a new build.
function Inject:update(injected)
   local kernel, say = injected.kernel, self.application.say
   kernel.program:name_after(kernel.name)
   local is_built, original = pcall(kernel.program.build, kernel.program, injected.device)
   local edited = is_built and self:build(injected) or nil
   if is_built and (not edited or edited == injected.considered) then
      return false
   end
   local problem = not is_built and original or find_mismatch(kernel, original, assert(edited))
   injected.considered = edited
   if problem then
      say(
         "%s() %s: %s",
         kernel.name,
         injected.accepted and "keeps its last good version" or "is not replaced",
         problem
      )
      return false
   end
   local is_shared = injected.accepted
      and not injected.file.takes_all
      and #assert(edited).kernels > 1
   local note = is_shared and "; its other kernels run from their own folders" or ""
   say("%s() now runs from %s%s", kernel.name, injected.file.path, note)
   injected.accepted = edited
   return true
end

---@param kernel kiln.AppKernel
---@param device kiln.Device
---@return kiln.Replacement?
function Inject:replace(kernel, device)
   local injected = self.injected[kernel]
   if not injected.device then
      injected.device = device
      self:update(injected)
   end
   local build = injected.accepted
   return build
      and {
         code = build.source.spirv or build.code,
         is_spirv = build.source.spirv ~= nil,
         options = kernel.program:replacement_options(),
      }
end

---@param kernel kiln.AppKernel
---@param reason string
function Inject:explain(kernel, reason)
   local injected = self.injected[kernel]
   if injected.explained ~= injected.count then
      injected.explained = injected.count
      self.application.say(
         "the application cannot run %s() from %s: %s",
         kernel.name,
         injected.file.path,
         reason
      )
   end
end

function Inject:poll()
   self.watcher:poll(native.system.now())
   if next(self.watcher:take()) then
      self.built = {}
      for _, kernel in ipairs(self.application.kernels) do
         local injected = self.injected[kernel]
         if injected and injected.device and self:update(injected) then
            injected.count = injected.count + 1
            injected.version:write(injected.count)
         end
      end
   end
end

function Inject:finish()
   for _, injected in pairs(self.injected) do
      if injected.device then
         return
      end
   end
   self.application.say "nothing was injected: the application launched no kernel of the captured programs"
end

return Inject
