-- The interface between the window and its features, and the registry that calls them.
-- `kiln/features/list.lua` names the features; each describes itself in its `window.lua`.
local Commands = require "kiln.app.commands"
local ordered = require "kiln.app.ordered"

---Everything but `name` is optional. Every function but `new` gets the feature's model, which is
---the session itself if there is no `new`. Features are called in the order of the list.
---
---Only `new`, `open`, `close`, `update`, `before_frame`, `wrap_run`, `after_frame` and
---`restore_state` may touch the sketch or the device. The rest, with commands and all drawing, may
---run in the middle of a frame, and leave such work to `update` or `Session:defer`.
---@class kiln.Feature
---@field name string  Also that of its panel, in the layout and in stored files.
---@field new (fun(session: kiln.Session): any)?  Creates the model. Called again for each sketch.
---@field outlives_sketch boolean?  The model is made only once.
---@field panel kiln.Panel?
---@field section kiln.Section?
---@field commands kiln.Command[]?
---@field gestures [string, string, string?][]?  For the help: what to do with the mouse, its effect, and its group.
---@field draw_over_stage fun(ui: kiln.Ui, model: any, x: number, y: number, w: number, h: number)?
---@field draw_over_text kiln.TextOverlay?
---@field report_button (fun(model: any): { text: string, command: string }?)?  On the error over the stage.
---@field status fun(model: any, status: kiln.Status)?  May change the status line.
---@field open fun(model: any)?  A sketch has been opened, and every feature has its model.
---@field close fun(model: any)?  The sketch is about to be replaced.
---@field poll (fun(model: any, has_input: boolean): boolean?)?  After input. True redraws the window.
---@field update (fun(model: any): boolean?)?  Background work, between frames. True redraws the window.
---@field is_busy (fun(model: any): boolean)?  Whether `update` is due again without waiting for input.
---@field before_frame fun(model: any)?  Changes the sketch. Skipped for the extra frame that a pause runs.
---@field wrap_run (fun(model: any, run: fun(): string?): string?)?  Calls `run`, a frame or a load, once.
---@field after_frame fun(model: any, has_run: boolean)?  Called in every iteration of the main loop.
---@field on_report fun(model: any, report: string)?  An error or a warning has been reported.
---@field on_warning fun(model: any, report: string)?  Follows `on_report`, for `errors.warn`.
---@field on_drop (fun(model: any, path: string): boolean)?  Whether it accepts a dropped file that is not a sketch.
---@field may_quit (fun(model: any): boolean)?  False keeps the window open.
---@field quit (fun(model: any): boolean?)?  Kiln is ending. In a frame, false asks to be called again.
---@field save_state (fun(model: any): any)?  Plain data to keep over a crash restart. Called often.
---@field restore_state (fun(model: any, state: any): string?)?  May return a line for the crash report.

---Takes input before the editor does, and returns what draws over its text.
---@alias kiln.TextOverlay fun(ui: kiln.Ui, model: any, text: kiln.EditorText): fun()?

---A dockable panel. It gets a toolbar button, a command that shows or hides it, and a divider.
---@class kiln.Panel
---@field title string
---@field dock "left"|"right"|"bottom"|"under_stage"
---@field size number  Its width or height, until the user drags it.
---@field share number?  Until it is dragged, it grows beyond `size` to this fraction of the free space.
---@field min_size number?
---@field is_open boolean?  At the start.
---@field keys string[]?
---@field order number?  Of its command, and among the panels of its dock.
---@field button_order number?  From the right.
---@field on_toggle fun(model: any, is_open: boolean)?
---@field draw fun(ui: kiln.Ui, model: any, x: number, y: number, w: number, h: number)

---A part of the sidebar.
---@class kiln.Section
---@field title string
---@field order number?
---@field is_shown (fun(model: any): boolean)?
---@field draw fun(ui: kiln.Ui, model: any, x: number, y: number, w: number): number  Returns its bottom.

---@class kiln.Features
---@field session kiln.Session
---@field list kiln.Feature[]
---@field models table<string, any>  By the feature's name.
---@field panels kiln.Feature[]  Those that have one, in its order.
---@field sections kiln.Feature[]  Those that have a section, in its order.
---@field commands kiln.Commands
local Features = {}
Features.__index = Features

---@param modules string[]  Each returns a `kiln.Feature`.
---@param session kiln.Session
---@return kiln.Features
function Features.new(modules, session)
   local list, models = {}, {}
   for i, module in ipairs(modules) do
      list[i] = require(module)
      models[list[i].name] = not list[i].new and session or nil
   end
   return setmetatable({
      session = session,
      list = list,
      models = models,
      panels = ordered(list, "panel"),
      sections = ordered(list, "section"),
      commands = Commands.new(list, session),
   }, Features)
end

---Iterates over the features that have a hook, giving it, their model and their name.
---@param hook string
---@return fun(): function?, any, string
function Features:each(hook)
   local index = 0
   return function()
      repeat
         index = index + 1
         local feature = self.list[index]
         if feature and feature[hook] and self.models[feature.name] then
            return feature[hook], self.models[feature.name], feature.name
         end
      until not feature
      return nil, nil, ""
   end
end

---@param hook string
function Features:call(hook, ...)
   self:any(hook, ...)
end

---@param hook string
---@return boolean # Whether any feature returned true. All are called.
function Features:any(hook, ...)
   local result = false
   for call, model in self:each(hook) do
      result = call(model, ...) and true or result
   end
   return result
end

---@param hook string
---@return boolean # Whether no feature returned false. All are called.
function Features:all(hook)
   local result = true
   for call, model in self:each(hook) do
      result = call(model) ~= false and result
   end
   return result
end

---Call when the session has a new sketch.
function Features:open()
   for _, feature in ipairs(self.list) do
      if feature.new and not (feature.outlives_sketch and self.models[feature.name]) then
         self.models[feature.name] = feature.new(self.session)
      end
   end
   self:call "open"
end

---Runs a frame or a load inside each `wrap_run`, the first feature's outermost.
---@param run fun(): string?
---@return string? report
function Features:run_wrapped(run)
   local next_wrapper = self:each "wrap_run"
   local function run_inner()
      local wrap, model = next_wrapper()
      if wrap then
         return wrap(model, run_inner)
      end
      return run()
   end
   return run_inner()
end

return Features
