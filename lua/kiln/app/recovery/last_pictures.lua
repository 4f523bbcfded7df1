-- Saves the pictures on display now and then, to show again after a restart.
local Views = require "kiln.live.views"
local contexts = require "kiln.core.context"
local native = require "kiln.native"
local parcels = require "kiln.app.recovery.parcels"
local present = require "kiln.live.present"
local region = require "kiln.core.region"
local transfer = require "kiln.core.transfer"

local now = native.system.now

---@class kiln.LastPictures
---@field views kiln.Views
---@field version integer  Of the views, when they were saved.
---@field seen integer  And at the last update.
---@field changed_at number
---@field due number
local LastPictures = {}
LastPictures.__index = LastPictures

local PARCEL = "pictures"
local INTERVAL, SHARE, STILL_SECONDS = 1, 0.005, 0.1
-- Reading more than this back from OpenGL would drop a frame, so it waits for a quiet moment.
local MAX_MOVING_BYTES, MAX_BYTES = 9 << 20, 64 << 20

---@param views kiln.Views
---@return kiln.LastPictures
function LastPictures.new(views)
   local self = { views = views, version = 0, seen = 0, changed_at = 0, due = 0 }
   return setmetatable(self, LastPictures)
end

---@param shown kiln.View[]
local function save(shown)
   local list, size = {}, 0
   for i, view in ipairs(shown) do
      local pixels, bytes = view.front.canvas.pixels, view.front.canvas:read()
      assert(native.recovery.write(PARCEL, size, bytes))
      list[i] = { name = view.name, width = pixels.width, height = pixels.height, at = size }
      size = size + #bytes
   end
   parcels.seal(PARCEL, size, list)
end

function LastPictures:discard()
   self.version = -1
   native.recovery.commit(PARCEL, 0)
end

---Call between frames.
---@param is_building boolean  So frames are uneven anyway, and a crash is likeliest.
function LastPictures:update(is_building)
   local start, views = now(), self.views
   if views.version ~= self.seen then
      self.seen, self.changed_at = views.version, start
   end
   local is_still = start - self.changed_at > STILL_SECONDS
   if views.version == self.version or start < self.due and not is_still then
      return
   end
   local shown, size = {}, 0
   for _, view in ipairs(views.list) do
      if view.kind == Views.PICTURE and view.front then
         shown[#shown + 1], size = view, size + 4 * view.width * view.height
      end
   end
   if size <= MAX_MOVING_BYTES or is_still or is_building then
      if size > MAX_BYTES or not pcall(save, shown) then
         self:discard()
      end
      self.version, self.due = views.version, now() + math.max(INTERVAL, (now() - start) / SHARE)
   end
end

---Needs no kernel, and so no compiler.
---@param picture table
function LastPictures:show(picture)
   local context, width, height = contexts.default(), picture.width, picture.height
   local bytes = assert(native.recovery.read(PARCEL, picture.at, 4 * width * height))
   local canvas = self.views.make_canvas(context, width, height)
   canvas:paint(function(pixels)
      return function()
         transfer.write_bytes("kiln.show", region.run("kiln.show", pixels), bytes, {})
      end
   end)
   context:finish()
   local view = self.views:named("kiln.show", Views.PICTURE, picture.name)
   view.back = { canvas = canvas, extent = present.new_extent(context), options = {}, look = {} }
   view.width, view.height, view.is_painted = width, height, true
   self.views:commit()
end

---Shows what the last process saved.
function LastPictures:inherit()
   for _, picture in ipairs(parcels.label(PARCEL) or {}) do
      pcall(self.show, self, picture) -- The report matters more.
   end
   self.version = self.views.version
end

return LastPictures
