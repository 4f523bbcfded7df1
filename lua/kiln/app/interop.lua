-- Chooses how pictures get from OpenCL to OpenGL, and makes canvases that take that path.
local contexts = require "kiln.core.context"
local devices = require "kiln.core.devices"
local errors = require "kiln.core.errors"
local images = require "kiln.core.image"
local memory = require "kiln.core.memory"
local native = require "kiln.native"
local object = require "kiln.core.object"
local types = require "kiln.core.types"

---@class kiln.Interop
---@field path "share"|"copy"
---@field reason string
---@field is_forced boolean
---@field shared_context kiln.Context?
local Interop = {}
Interop.__index = Interop

local WHO = "kiln.show"

---Why sharing should not even be tried: some drivers crash when it is.
---@param device kiln.Device
---@param gl_vendor string
---@return string?
function Interop.obstacle(device, gl_vendor)
   -- NVIDIA's compute cards can share, but do not say so.
   local is_all_nvidia = device.vendor:find "NVIDIA" and gl_vendor:find "NVIDIA"
   if not is_all_nvidia and not devices.has_extension(device, "cl_khr_gl_sharing") then
      return device.vendor:find "NVIDIA" and "OpenGL runs on another vendor's driver"
         or "the driver has no cl_khr_gl_sharing"
   elseif not device.image_support then
      return "the device has no images"
   end
end

---Call with the window open, before anything uses the default context.
---@param wanted "auto"|"share"|"copy"
---@param window kiln.Window
---@return kiln.Interop? interop
---@return string? failure
function Interop.choose(wanted, window)
   local self =
      setmetatable({ path = "copy", reason = "as asked", is_forced = wanted ~= "auto" }, Interop)
   if wanted == "copy" then
      return self
   end
   local device = devices.default()
   local context, failure = nil, Interop.obstacle(device, (native.window.renderer(window)))
   if not failure then
      context, failure =
         native.surface.shared_context(devices.handle(device.platform), devices.handle(device))
   end
   if context then
      contexts.set_default(contexts.register(context))
      self.path, self.reason, self.shared_context =
         "share", "zero copy, proved with a test pixel", context
   elseif self.is_forced then
      return nil,
         ("--interop share does not work with %s: %s; use --interop copy or auto"):format(
            device.name,
            failure
         )
   else
      self.reason = failure --[[@as string]]
   end
   return self
end

---@return string
function Interop:describe()
   return ("%s (%s)"):format(self.path, self.reason)
end

---Sharing that passed its test may still fail later, say for a large picture.
---@param failure string
function Interop:give_up_sharing(failure)
   if self.is_forced then
      errors.raise("%s: sharing with OpenGL failed: %s; use --interop copy or auto", WHO, failure)
   end
   self.path, self.reason, self.shared_context = "copy", failure, nil
   errors.warn("kiln: warning: falling back to interop " .. self:describe())
end

---@class kiln.SurfaceCanvas: kiln.Canvas
---@field interop kiln.Interop
local Canvas = {}
Canvas.__index = Canvas

---@param state kiln.MemoryState
---@return string? failure
function Canvas:attach(state)
   local surface, pixels = native.surface.create(state.context, state)
   if not surface then
      return pixels
   end
   self.surface, self.pixels = surface, memory.complete(pixels, state, state.context)
   self.is_shared = state.class == "image"
end

---@param context kiln.Context
---@param shape integer[]
function Canvas:attach_copy(context, shape)
   local failure = self:attach {
      class = "buffer",
      context = context,
      type = types.vector("uint", 1),
      shape = shape,
   }
   if failure then
      errors.raise("%s: %s", WHO, failure)
   end
end

function Canvas:paint(prepare)
   local enqueue = prepare(self.pixels)
   local is_usable, failure = native.surface.acquire(self.surface)
   if is_usable then
      local is_enqueued, problem = pcall(enqueue)
      is_usable, failure = native.surface.release(self.surface)
      if not is_enqueued then
         error(problem, 0)
      end
   end
   if not is_usable then
      if self.interop.shared_context then
         self.interop:give_up_sharing(failure --[[@as string]])
      end
      self:release()
      self:attach_copy(self.pixels.context, self.pixels.shape)
      self:paint(prepare)
   end
end

function Canvas:publish()
   errors.check(WHO, native.surface.publish(self.surface))
end

function Canvas:read()
   return errors.check("screenshot", native.surface.read(self.surface))
end

function Canvas:release()
   object.release(self.pixels)
   native.object.release(self.surface)
end

---Memory in a context of the script's own is always copied.
---@param context kiln.Context
---@param width integer
---@param height integer
---@return kiln.Canvas
function Interop:canvas(context, width, height)
   local canvas, shape = setmetatable({ interop = self }, Canvas), { width, height }
   local fits, state = pcall(images.describe, WHO, context, "rgba8", "image2d_t", shape)
   if context ~= self.shared_context or not fits then
      canvas:attach_copy(context, shape)
      return canvas
   end
   local failure = canvas:attach(state)
   if failure then
      -- Copying first: a picture too large for any texture is no fault of sharing.
      canvas:attach_copy(context, shape)
      self:give_up_sharing(failure)
   end
   return canvas
end

return Interop
