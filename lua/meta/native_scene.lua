---@meta _
-- The parts of `kiln.native` that draw off the screen and in 3D. They need an OpenGL context.

---@class kiln.Target: userdata

---@class kiln.TargetRequest
---@field width integer
---@field height integer
---@field has_depth boolean?
---@field is_float boolean?
---@field samples integer?

---@class kiln.native.target
---@field create fun(request: kiln.TargetRequest): kiln.Target?, string?
---@field begin fun(target: kiln.Target)  Drawing goes to it until `finish`.
---@field finish fun(target: kiln.Target)
---@field read fun(target: kiln.Target): string?, string?  RGBA, top row first.

---@class kiln.native
---@field target kiln.native.target
