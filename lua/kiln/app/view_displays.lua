-- Finds the module that draws a scene or a plot. Each is loaded when it is first needed.

---Its calls never touch the device: they may run while a frame is under way. `draw` shows
---`picture.view.front` and takes input; `picture` lives as long as the view, and may hold its state.
---@class kiln.ViewDisplay
---@field draw fun(ui: kiln.Ui, picture: kiln.Picture, area: number[], handled_inputs: table): kiln.Pointing?
---@field pixels fun(view: kiln.View, width: integer, height: integer): string  RGBA, top row first.
---@field fit fun(picture: kiln.Picture)  Undoes the user's zooming.
---@field decorate fun(ui: kiln.Ui, picture: kiln.Picture, area: number[])?  Unless the UI is hidden.
---@field pick (fun(picture: kiln.Picture, x: number, y: number): integer?, integer?)?  The layer and vertex.
---@field hint string?  For the side panel.
---@field has_camera boolean?  `fit` places the camera.
---@field has_title boolean?  It shows its own name.

local view_displays = {}

---@param view kiln.View
---@return kiln.ViewDisplay
function view_displays.of(view)
   return (require(view.kind.display))
end

return view_displays
