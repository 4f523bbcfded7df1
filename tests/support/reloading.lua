-- The window's reloader over one program, without a window, and with a clock of its own.
local FileWatcher = require "kiln.app.file_watcher"
local Reloader = require "kiln.app.reloader"
local Sandbox = require "support.sandbox"
local compile = require "kiln.compiler.compile"
local kiln = require "kiln"
local luaunit = require "luaunit"
local native = require "kiln.native"
local programs = require "kiln.cl.program"
local reuse = require "kiln.compiler.reuse"
local sanitizer = require "kiln.features.sanitizer"

local Reloading = {}
Reloading.__index = Reloading

local function nothing() end

-- `files` has main.cl. `on_load` gets the program, as a script's top level does.
function Reloading.new(files, is_unchecked, on_load)
   collectgarbage() -- Or the builds of an earlier test might be reused.
   local self = setmetatable({ sandbox = Sandbox.new(files), now = 0, loads = 0 }, Reloading)
   self.hooks = { reuse.enable(), require("kiln.util.files").depend_on:set(nil) }
   table.insert(self.hooks, programs.on_use:set(nil))
   table.insert(self.hooks, not is_unchecked and sanitizer.enable { has_assertions = true } or nil)
   self.sketch = { keep_depth = 0, frame_function = nothing }
   function self.sketch.load()
      self.program, self.loads = kiln.program(self.sandbox:path "main.cl"), self.loads + 1
      local _ = on_load and on_load(self.program)
   end
   self.watcher = FileWatcher.new()
   self.reloader = Reloader.new(self.sketch, self.watcher, function(action)
      return action()
   end)
   self:settle()
   return self
end

-- Returns how many programs the driver was given meanwhile.
function Reloading:settle()
   local count = 0
   local _ <close> = compile.on_built:set(function(origin)
      count = count + (origin == "type probe" and 0 or 1)
   end)
   repeat
      self.reloader:update(self.now)
      self.reloader:step(nothing)
      native.system.sleep(0.0005)
   until not (
         self.reloader:is_building()
         or self.reloader:is_load_due()
         or self.is_resting and self.reloader:is_reloading()
      )
   luaunit.assertNil(self.reloader:report())
   return count
end

function Reloading:save(files)
   for name, content in pairs(files) do
      self.sandbox:write(name, content)
   end
   self.watcher:poll(self.now)
   self.now = self.now + 0.1
   return self:settle()
end

-- The user stops editing.
function Reloading:rest()
   self.now, self.is_resting = self.now + 10, true
   local count = self:settle()
   self.is_resting = false
   return count
end

function Reloading:build()
   return programs.state(self.program).build
end

function Reloading:__close()
   self.reloader:close()
   programs.install(programs.state(self.program), nil)
   for i = #self.hooks, 1, -1 do
      local _ <close> = self.hooks[i]
   end
end

return Reloading
