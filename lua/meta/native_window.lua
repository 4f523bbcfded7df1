---@meta _
-- The window's parts of `kiln.native`. Calls that can fail return nil and the reason.

---@class kiln.Window: userdata
---@class kiln.NativePainter: userdata
---@class kiln.Font: userdata

---@class kiln.WindowRequest
---@field title string
---@field width integer
---@field height integer
---@field scale_to_monitor boolean?
---@field use_egl boolean?
---@field placement kiln.WindowPlacement?  In place of the size.

---@class kiln.WindowPlacement
---@field x integer
---@field y integer
---@field width integer
---@field height integer
---@field desktop integer  From 1; 0 if unknown, and -1 for all.
---@field is_maximized boolean
---@field is_fullscreen boolean
---@field has_focus boolean

---@class kiln.WindowMetrics
---@field width integer  In pixels.
---@field height integer
---@field scale number
---@field refresh_rate integer  0 if unknown.
---@field is_visible boolean
---@field is_fullscreen boolean
---@field is_lost boolean  The compositor has gone.

---@class kiln.native.window
---@field open fun(request: kiln.WindowRequest): kiln.Window?, string?
---@field wait fun(window: kiln.Window, seconds: number): kiln.InputEvent[]  Positions are in pixels.
---@field pace fun(window: kiln.Window)  Waits for the monitor's refresh, where a swap does not.
---@field metrics fun(window: kiln.Window): kiln.WindowMetrics
---@field placement fun(window: kiln.Window): kiln.WindowPlacement
---@field swap fun(window: kiln.Window)
---@field set_title fun(window: kiln.Window, title: string)
---@field set_cursor fun(window: kiln.Window, shape: string?)
---@field set_min_size fun(window: kiln.Window, width: integer, height: integer)  In pixels.
---@field set_fullscreen fun(window: kiln.Window, is_fullscreen: boolean)
---@field clipboard fun(window: kiln.Window): string?
---@field set_clipboard fun(window: kiln.Window, text: string)

---@class kiln.native.font
---@field open fun(pattern: string, pixels: integer): kiln.Font?, string?
---@field height fun(font: kiln.Font): integer
---@field measure fun(font: kiln.Font, text: string, limit: number?): integer, integer

---The drawing calls take the painter, then the arguments of `kiln.Painter`'s.
---@class kiln.native.painter
---@field create fun(): kiln.NativePainter?, string?
---@field begin fun(painter: kiln.NativePainter, width: integer, height: integer, scale: number, color: integer)
---@field flush fun(painter: kiln.NativePainter)
---@field clip fun(painter: kiln.NativePainter, ...)
---@field rect fun(painter: kiln.NativePainter, ...)
---@field line fun(painter: kiln.NativePainter, ...)
---@field text fun(painter: kiln.NativePainter, font: kiln.Font, ...): number
---@field picture fun(painter: kiln.NativePainter, ...)
---@field mask fun(painter: kiln.NativePainter, ...)

---@class kiln.native.system
---@field tap_stdout fun(): boolean?, string?
---@field take_stdout fun(): string, integer  And how many bytes before it were dropped.

---@class kiln.native
---@field window kiln.native.window
---@field font kiln.native.font
---@field painter kiln.native.painter
