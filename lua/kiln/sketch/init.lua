-- A running script: its frame function, its clock, and what survives when it is loaded again.
-- `kiln live` and `kiln run` drive the same object.
local Params = require "kiln.sketch.params"
local Views = require "kiln.sketch.views"
local check = require "kiln.util.check"
local closer = require "kiln.util.closer"
local current = require "kiln.sketch.current"
local error_report = require "kiln.sketch.error_report"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local native = require "kiln.native"
local param_kinds = require "kiln.sketch.param_kinds"
local paths = require "kiln.util.paths"
local script = require "kiln.sketch.script"
local stream = require "kiln.cl.stream"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"

---@class kiln.SketchOptions
---@field path string
---@field arguments string[]?
---@field settings table<string, string>?
---@field preset string?  The name of one to start from.
---@field item integer[]?  The work-item for the window to watch.
---@field is_test boolean?
---@field make_canvas kiln.CanvasMaker?

---The inputs of one frame.
---@class kiln.FrameInput
---@field time number?  If not the last frame's time plus `dt`.
---@field is_redraw boolean?  Has the last frame's time and index: see `replay.redraw`.
---@field is_trial boolean?  Will be undone, so videos stay where they are.
---@field dt number
---@field width integer
---@field height integer
---@field mouse [number, number]?  In pixels of the picture; nil for its centre.
---@field buttons table<string, boolean>?
---@field keys table<string, boolean>?
---@field pressed table<string, boolean>?
---@field scroll number?

---@class kiln.Sketch
---@field path string
---@field arguments string[]
---@field is_bare boolean  A `.cl` file with no script: any change to its files needs a `load`.
---@field patch kiln.Patch?  Of a bare kernel that has loaded.
---@field is_test boolean?  Under `kiln run`, where `kiln.expect_recorded` raises.
---@field is_init_stale boolean?  A bare kernel's `init` or its controls have changed since it ran.
---@field is_still boolean?  Whether frames change only with a parameter, the size or the mouse.
---@field has_mouse boolean  Otherwise this frame's `mouse` is a default.
---@field handled_inputs table<string, boolean>  Keys, buttons and "scroll" that it reads; the window skips them.
---@field preset_name string?
---@field params kiln.Params
---@field views kiln.Views
---@field videos kiln.Videos?
---@field video_wait number?  The most seconds that a frame waits for videos; nil for no limit.
---@field kept table<string, { value: any, arguments: table, params: kiln.ParamState[] }>
---@field on_keep fun(name: string)?  Gets each new entry of `kept` before the script does.
---@field used_keys table<string, true>  The names of the kept values that frames have used.
---@field callbacks table<function, true>  The script's functions that Kiln's objects hold.
---@field last_frame { input: kiln.FrameInput, undo: kiln.Undo }?  If it was recorded.
---@field keep_depth integer  How many `kiln.keep` functions are running.
---@field frame_function function?
---@field time number  Of the last frame.
---@field index integer  Of the next frame.
---@field last_begun integer?  The index of the frame that is running, or ran last.
local Sketch = {}
Sketch.__index = Sketch

Sketch.DEFAULT_SIZE = { 1280, 720 }

local SHADER_EXTENSIONS = { glsl = true, frag = true, vert = true, comp = true }

---Hints for names that bare kernels have, and the frame table does not.
local BARE_NAMES = { size = "use width and height", frame = "use index" }

---@param options kiln.SketchOptions
---@return kiln.Sketch
function Sketch.new(options)
   local self = setmetatable({
      path = options.path,
      arguments = options.arguments or {},
      is_bare = paths.extension(options.path) == "cl",
      is_test = options.is_test,
      preset_name = options.preset,
      params = Params.new(options.settings or {}),
      views = Views.new(options.make_canvas),
      kept = {},
      used_keys = {},
      callbacks = setmetatable({}, { __mode = "k" }),
      handled_inputs = {},
      keep_depth = 0,
      time = 0.0,
      index = 0,
   }, Sketch)
   current.set(self)
   return self
end

---@param frame_function any
function Sketch:set_frame(frame_function)
   check.kind("kiln.frame", "the argument", frame_function, "function")
   if self.frame_function then
      errors.raise "kiln.frame: the script has a frame function already; call both from one"
   end
   self.frame_function = frame_function
end

---Records that a Kiln object will call `callback`, so that undo also restores its upvalues.
---@param callback any
function Sketch:hold(callback)
   if type(callback) == "function" then
      self.callbacks[callback] = true
   end
end

---Plain tables, such as a size `{ w, h }`, are new on every load, so they are compared by content.
---@param value any
---@param depth integer
---@return any
local function snapshot(value, depth)
   if type(value) ~= "table" or getmetatable(value) or depth > 8 then
      return value
   end
   local copy = {}
   for key, item in pairs(value) do
      copy[key] = snapshot(item, depth + 1)
   end
   return copy
end

---@param a any
---@param b any
---@param depth integer
---@return boolean
local function same(a, b, depth)
   if a == b or a ~= a and b ~= b then
      return true
   elseif
      type(a) ~= "table"
      or type(b) ~= "table"
      or getmetatable(a)
      or getmetatable(b)
      or depth > 8
   then
      return false
   end
   for key, item in pairs(a) do
      if not same(item, b[key], depth + 1) then
         return false
      end
   end
   for key in pairs(b) do
      if a[key] == nil then
         return false
      end
   end
   return true
end

---@param name any
---@param make any
---@param ... any
---@return any ...
function Sketch:keep(name, make, ...)
   check.kind("kiln.keep", "the name", name, "string")
   if type(make) ~= "function" then
      local example =
         'a function that makes the value, as in kiln.keep("x", kiln.buffer, "float", n)'
      check.refuse("kiln.keep", "the second argument", example, make)
   end
   local arguments, entry = table.pack(...), self.kept[name]
   if not entry or not same(entry.arguments, arguments, 0) then
      self.keep_depth = self.keep_depth + 1
      local _ <close> = closer(function()
         self.keep_depth = self.keep_depth - 1
      end)
      local serial = self.params.serial
      entry = { arguments = snapshot(arguments, 0), value = table.pack(make(...)) }
      entry.params = self.params:declared_since(serial)
      if entry.value[1] == nil then
         errors.raise(
            "kiln.keep: the function for '%s' returned nothing; return the value to keep",
            name
         )
      end
      self.kept[name] = entry
      if self.on_keep then
         self.on_keep(name)
      end
   end
   self.used_keys[name] = not self.params.loading or nil
   for _, state in ipairs(entry.params) do -- `make` does not run again to declare them.
      self.params:mark_declared(state)
   end
   return table.unpack(entry.value, 1, entry.value.n)
end

---Runs the user's code and waits for the device. Its views are displayed only if it succeeds.
---@param action function
---@return string? report
function Sketch:attempt(action)
   current.set(self)
   local succeeded, report = xpcall(function()
      action()
      local finding = stream.finish_and_check()
      if finding then
         error(finding, 0)
      end
      self.views:commit()
   end, error_report.explain)
   if not succeeded then
      self.views:roll_back()
      return error_report.after(stream.find_cause(), report --[[@as string]])
   end
end

---Like `attempt`, for code that runs between frames. A redraw starts from what it has written.
---@param action function
---@return string? report
function Sketch:attempt_between_frames(action)
   local _ <close> = self.last_frame and self.last_frame.undo:exclude_writes()
   return self:attempt(action)
end

function Sketch:forget_last_frame()
   local _ <close> = self.last_frame and self.last_frame.undo
   self.last_frame = nil
end

---Reads the preset that the sketch starts from, unless that has been done.
---@return string? report
function Sketch:read_preset()
   if self.preset_name and not self.params.preset then
      local presets = require "kiln.sketch.presets"
      local preset, message, is_unknown = presets.find(self.path, self.preset_name)
      self.params.preset, self.params.bad_setting = preset, is_unknown or false
      if not preset then
         files.depend_on(presets.path(self.path), "script")
         return is_unknown and "--preset: " .. message or message
      end
   end
end

function Sketch:run_top_level()
   if self.is_bare then
      return require "kiln.sketch.bare"(self)
   elseif SHADER_EXTENSIONS[paths.extension(self.path)] then
      local message = "%s: Kiln runs Lua and OpenCL C, not a shader; port it to a .cl file, "
         .. "or give it to kiln.show as `fragment`"
      error(message:format(self.path), 0)
   elseif paths.extension(self.path) == "spv" then
      error(("%s: a SPIR-V module needs a script; load it with kiln.program"):format(self.path), 0)
   end
   script.fresh_globals(self.path, self.arguments)
   local chunk, reason = script.load_file(self.path)
   if not chunk then
      error(reason, 0)
   end
   chunk(table.unpack(self.arguments))
end

---Call after a frame has succeeded, or the load of a script that has no frames.
function Sketch:finish_run()
   self.views:drop_stale()
   self.params:release_buttons()
   if self.videos then
      self.videos:after_run()
   end
end

---Runs the script from the top. If that fails, kept values and parameters are as they were.
---@return string? report
function Sketch:load()
   local kept = tables.copy(self.kept)
   self.frame_function, self.handled_inputs = nil, {}
   self.views:mark_stale()
   self.params:begin_load()
   if self.videos then
      self.videos:before_load()
   end
   local random = native.system.random_state(math.random)
   local report = self:read_preset()
      or self:attempt_between_frames(function()
         self:run_top_level()
      end)
   self.params:end_load(not report)
   if self.last_frame then -- Reloading while paused must not change the random numbers that follow.
      native.system.random_state(math.random, random)
   end
   if report then
      self.kept, self.frame_function = kept, nil
   elseif not self.frame_function then
      self:finish_run()
   end
   return report
end

---Discards kept values and resets the clock. The caller then loads the script again.
function Sketch:reset()
   self:forget_last_frame()
   self.kept, self.time, self.index = {}, 0.0, 0
end

---Returns a table of keys or buttons. Reading one that is up gives false, and adds it to `handled_inputs`.
---@param held table<string, boolean>?
---@return table<string, boolean>
function Sketch:input_flags(held)
   return setmetatable(tables.copy(held or {}), {
      __index = function(_, name)
         self.handled_inputs[tostring(name)] = true
         return false
      end,
   })
end

---@param input kiln.FrameInput
---@return string? report
function Sketch:step(input)
   if not input.is_redraw then
      self:forget_last_frame()
   end
   local picture = not self.is_bare and self.views:first_picture() or input
   local mouse = param_kinds.copy(input.mouse) or { picture.width / 2, picture.height / 2 }
   mouse.x, mouse.y, self.has_mouse = mouse[1], mouse[2], input.mouse ~= nil
   local elapsed = (input.is_redraw or self.index == 0) and 0.0 or input.dt
   local frame = {
      time = input.time or self.time + elapsed,
      dt = input.dt,
      index = input.is_redraw and math.max(self.index - 1, 0) or self.index,
      width = input.width,
      height = input.height,
      mouse = mouse,
      buttons = self:input_flags(input.buttons),
      keys = self:input_flags(input.keys),
      pressed = self:input_flags(input.pressed),
   }
   setmetatable(frame, {
      __index = function(_, name)
         if name == "scroll" then
            self.handled_inputs.scroll = true
            return input.scroll or 0.0
         end
         local remedy = BARE_NAMES[name]
            or text.suggest(name, { "scroll", table.unpack(text.sorted_keys(frame)) })
         errors.raise("a frame has no '%s'; %s", tostring(name), remedy)
      end,
   })
   local time, index = frame.time, frame.index
   self.views.time, self.last_begun = time, index
   local report = self:attempt(function()
      if self.videos then
         self.videos:before_frame(not input.is_trial and time or nil)
      end
      self.frame_function(frame)
   end)
   if not report then
      self.time, self.index = time, index + 1
      self:finish_run()
   end
   return report
end

return Sketch
