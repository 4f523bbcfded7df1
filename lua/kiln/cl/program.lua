-- Programs: tables whose fields are kernels and nothing else, and which can be rebuilt in place.
local Hook = require "kiln.util.hook"
local build_requests = require "kiln.compiler.build_request"
local builds = require "kiln.compiler.build"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local kernels = require "kiln.cl.kernel"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local paths = require "kiln.util.paths"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local programs = {}

---@class kiln.ProgramState
---@field program kiln.Program
---@field context kiln.Context
---@field build_request kiln.BuildRequest
---@field build kiln.Build?  Nil once closed.
---@field kernels table<string, kiln.Kernel>  Also those that a reload has removed.

---@type table<kiln.Program, kiln.ProgramState>
local states = setmetatable({}, { __mode = "k" })

---The states as weak values. A weak key outlives the collection that runs its kernels' finalizers.
---@type table<kiln.ProgramState, kiln.ProgramState>
local reachable = setmetatable({}, { __mode = "kv" })

---Gets a `kiln.ProgramState`, and "made" when a script makes it or "type" when it asks for a type.
programs.on_use = Hook.new()

---@param program any
---@return kiln.ProgramState?
function programs.state(program)
   return states[program]
end

---@param state kiln.ProgramState
---@return string
local function title(state)
   return state.build_request.path or "the program"
end

---Swaps in a build, or with nil closes the program. The script's kernel objects are updated in place.
---@param state kiln.ProgramState
---@param build kiln.Build?
function programs.install(state, build)
   for name, kernel in pairs(state.kernels) do
      native.object.release(kernel)
      kernels.state(kernel).invalid_reason = build
            and ("%s no longer has a kernel '%s'"):format(title(state), name)
         or ("the program of kernel '%s' has been closed"):format(name)
      rawset(state.program, name, nil)
   end
   state.build = build
   for _, built in ipairs(build and build.kernels or {}) do
      state.kernels[built.name] = kernels.share(built, state, state.kernels[built.name])
      rawset(state.program, built.name, state.kernels[built.name])
   end
end

local Program = { __metatable = "program" }

function Program:__index(name)
   local state = states[self]
   if not state.build then
      errors.raise("%s has been closed", title(state))
   end
   local names = text.sorted_keys(self)
   local remedy = #names == 0 and "it defines none; mark a function with `kernel`"
      or text.suggest(name, names)
   errors.raise(
      "%s has no kernel '%s' (CL_INVALID_KERNEL_NAME); %s",
      title(state),
      tostring(name),
      remedy
   )
end

function Program:__newindex()
   errors.raise("the fields of %s are its kernels, and cannot be added to", title(states[self]))
end

function Program:__close()
   programs.install(states[self], nil)
end

function Program:__tostring()
   local path = states[self].build_request.path
   return ("program %s{%s}"):format(
      path and path .. " " or "",
      table.concat(text.sorted_keys(self), ", ")
   )
end

---@param context kiln.Context
---@param build_request kiln.BuildRequest
---@return kiln.ProgramState
local function create(context, build_request)
   local build = builds.get(context, build_request)
   local state = {
      program = setmetatable({}, Program),
      context = context,
      build_request = build_request,
      kernels = {},
   }
   states[state.program], reachable[state] = state, state
   programs.install(state, build)
   return state
end

---@param state kiln.ProgramState
---@param use "made"|"type"
---@return kiln.Program
local function notify_use(state, use)
   programs.on_use(state, use)
   return state.program
end

---@param context kiln.Context
---@param path any
---@param options table?
---@return kiln.Program
function programs.from_file(context, path, options)
   local who = "kiln.program"
   if type(path) == "string" and path:find "kernel%s+void" then
      errors.raise("%s takes a file name; for source in a string use kiln.compile", who)
   end
   local list = {}
   for i, name in
      ipairs(errors.kind_of(path) == "table" and path[1] ~= nil and path or { path or false })
   do
      list[i] = paths.from_caller(who, name or nil)
   end
   local last = table.remove(list)
   local build_request = { path = last, folder = paths.folder(last), earlier = list[1] and list }
   build_requests.complete(who, build_request, options)
   return notify_use(create(context, build_request), "made")
end

---@param context kiln.Context
---@param code any
---@param options table?
---@return kiln.Program
function programs.from_text(context, code, options)
   local who = "kiln.compile"
   check.kind(who, "the source", code, "string")
   if #code > files.MAX_SOURCE_BYTES or code:find("\0", 1, true) then
      errors.raise(
         "%s: the source must be text of at most %s",
         who,
         text.bytes(files.MAX_SOURCE_BYTES)
      )
   elseif not code:find "[\n({]" and paths.extension(code) == "cl" then
      errors.raise("%s takes source code; for a file use kiln.program", who)
   end
   local build_request = { code = text.normalize(code), folder = paths.caller_folder() }
   build_request.caller = errors.caller() or { name = "<source>", line = 1 }
   return notify_use(create(context, build_requests.complete(who, build_request, options)), "made")
end

---A program from source whose includes are already expanded, perhaps by another process.
---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@return kiln.Program
function programs.from_source(context, source, options)
   local build_request = { source = source, options = options, defines = {}, include_folders = {} }
   build_request.folder = paths.folder(source.main.path)
   return create(context, build_request).program
end

---@param context kiln.Context
---@param name string
---@param defines table?
---@param options string?
---@return kiln.Program
local function build_builtin(context, name, defines, options)
   local path = "kernels/" .. name
   local build_request = {
      code = assert(native.system.embedded(path)),
      folder = files.EMBEDDED .. paths.folder(path),
      caller = { name = path, line = 1, is_builtin = true },
   }
   local given = { defines = defines, options = options }
   return create(context, build_requests.complete(path, build_request, given, true)).program
end

local MAX_VARIANTS = 256 -- Of one file. A script may make a new expression in every frame.

---One of Kiln's own programs, from kernels/. It is built once for each context and set of macros,
---so do not close it.
---@param context kiln.Context
---@param name string
---@param defines table?
---@param options string?  For the compiler.
---@return kiln.Program
function programs.builtin(context, name, defines, options)
   local words = { options }
   for macro, value in pairs(defines or {}) do
      words[#words + 1] = macro .. "=" .. tostring(value)
   end
   table.sort(words)
   local state, key = object.state(context), table.concat(words, "\n")
   state.builtins = state.builtins or {}
   local variants = state.builtins[name] or {}
   if not variants[key] then
      local program = build_builtin(context, name, defines, options)
      variants = #text.sorted_keys(variants) < MAX_VARIANTS and variants or {}
      variants[key], state.builtins[name] = program, variants
   end
   return variants[key]
end

---The builds of all open programs.
---@return fun(): kiln.Build?
function programs.builds()
   local state
   return function()
      repeat
         state = next(reachable, state)
      until not state or state.build
      return state and state.build
   end
end

---Where a kernel of that name is defined, in any open program.
---@param name string
---@return string? path
---@return integer? line
function programs.locate_kernel(name)
   for state in pairs(reachable) do
      local source = state.build_request.path and state.build and state.build.source
      for _, built in ipairs(source and state.build.kernels or {}) do
         if source and built.name == name and built.position <= #source.text then
            local line = text.line_at(source.text, built.position)
            return source.inclusions[line].path, source.numbers[line]
         end
      end
   end
end

---Builds whatever has changed on disk, without swapping anything in. Raises on the first failure.
---@return table<kiln.ProgramState, kiln.Build>
function programs.rebuild_changed()
   local open = {}
   for state in pairs(reachable) do
      open[#open + 1] = state
   end
   local changed, by_request = {}, {} -- Each load makes the same programs again.
   for _, state in ipairs(open) do
      if state.build and object.is_live(state.context) then
         local request = state.build_request
         local key = request.path
               and ("%p"):format(state.context) .. native.serializer.encode(request)
            or state
         by_request[key] = by_request[key] or builds.get(state.context, request)
         changed[state] = by_request[key] ~= state.build and by_request[key] or nil
      end
   end
   return changed
end

---Builds what is to replace each temporary build, without swapping anything in.
---@param list kiln.ProgramState[]
---@return table<kiln.ProgramState, kiln.Build>
function programs.make_true_builds(list)
   local true_builds = {}
   for _, state in ipairs(list) do
      local build = state.build
      if build and object.is_live(state.context) then
         local request = tables.copy(state.build_request)
         request.source = build.source
         true_builds[state] = builds.get(state.context, request)
      end
   end
   return true_builds
end

---`kiln.type`: a type that a program declares, or with one argument a built-in one.
---@param program any
---@param name any
---@return kiln.Type
function programs.type(program, name)
   local who = "kiln.type"
   if type(program) == "string" and name == nil then
      return types.check(who, program)
   end
   local state = states[program] or check.refuse(who, "the first argument", "a program", program)
   if type(name) ~= "string" or not name:find "^[%a_][%w_ ]*$" then
      check.refuse(who, "the name", "the name of a type", name)
   elseif not state.build or not object.is_live(state.context) then
      errors.raise("%s: %s has been closed", who, title(state))
   end
   notify_use(state, "type")
   local builtin = types.builtin(name)
   if builtin then
      return builtin
   end
   local found, known = builds.find_type(state.build, name)
   if known then
      local nearest = text.nearest(name, known)
      if nearest == name then
         errors.raise(
            "%s: type '%s' of %s has no layout that a script could use; "
               .. "it is opaque, empty, of variable size or nested more than 32 deep",
            who,
            name,
            title(state)
         )
      end
      local remedy = #known > 0 and text.suggest(name, known)
         or "it declares no struct, typedef or enum"
      errors.raise("%s: %s has no type '%s'; %s", who, title(state), name, remedy)
   end
   return found --[[@as kiln.Type]]
end

return programs
