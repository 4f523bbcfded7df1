---@meta _
-- The arguments of `kiln.plot`.

---@alias kiln.PlotData kiln.Buffer|number[]

---@class kiln.PlotSeriesOptions
---@field kind "line"|"scatter"|"bar"|"histogram"?
---@field label string|number?  For the legend.
---@field color string|number[]?  "#rrggbb", or three numbers from 0 to 1.
---@field size number?  A line's width or a dot's diameter.
---@field x kiln.PlotData?
---@field field string?  Part of each element of y, such as "x" or "position.y".
---@field x_field string?  The same for x, or for y's buffer if there is no x.
---@field error kiln.PlotData?  How far error bars reach to each side.
---@field low kiln.PlotData?  Where they end below,
---@field high kiln.PlotData?  and above.

---@class kiln.PlotSeriesFields: kiln.PlotSeriesOptions
---@field y kiln.PlotData

---@class kiln.PlotOptions: kiln.PlotSeriesOptions
---@field name string?  Each name is a plot of its own.
---@field title string?
---@field x_label string?
---@field y_label string?
---@field x_range [number?, number?]?
---@field y_range [number?, number?]?
---@field x_log boolean?
---@field y_log boolean?
---@field categories (string|number)[]?
---@field bins integer?
---@field horizontal boolean?
---@field legend boolean?
---@field theme "dark"|"light"?
