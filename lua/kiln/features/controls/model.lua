-- The model for the controls of the sketch's parameters. The UI also runs during slow frames, so a
-- change is held here until the frame ends.
local formats = require "kiln.formats"
local is_video = require "kiln.formats.is_video"
local native = require "kiln.native"
local param_kinds = require "kiln.sketch.param_kinds"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"

---@class kiln.Controls
---@field params kiln.Params
---@field shown kiln.ParamState[]  Stays the same while the script declares them again.
---@field pending table<kiln.ParamState, any>
---@field private is_edited boolean?
---@field section_heights table<kiln.Feature, number>?  In the last pass. Nil while the sketch starts.
---@field session kiln.Session
local Controls = {}
Controls.__index = Controls

---@param params kiln.Params
---@param session kiln.Session
---@return kiln.Controls
function Controls.new(params, session)
   return setmetatable({ params = params, shown = {}, pending = {}, session = session }, Controls)
end

---@return kiln.ParamState[]
function Controls:list()
   return self.shown
end

---@param param kiln.ParamState
---@return any
function Controls:value(param)
   local pending = self.pending[param]
   if pending ~= nil then -- A reload may have changed the parameter since.
      local accepted = param_kinds.accept(param, pending)
      if accepted ~= nil then
         return accepted
      end
   end
   return param.value
end

---@param param kiln.ParamState
---@return boolean
function Controls:is_default(param)
   return param_kinds.equal(self:value(param), param.default)
end

---@param param kiln.ParamState
---@param value any
function Controls:set(param, value)
   local accepted = param_kinds.accept(param, value)
   if accepted ~= nil and not param_kinds.equal(accepted, self:value(param)) then
      self.pending[param], self.is_edited = accepted, true
   end
end

---Treats a value that the parameter already has as new, so that the sketch follows it.
---@param param kiln.ParamState
function Controls:touch(param)
   self.pending[param] = param.value
end

---@return boolean # Whether `set` has changed anything since the last call.
function Controls:take_edit()
   local is_edited = self.is_edited or false
   self.is_edited = false
   return is_edited
end

---@private
---@param param kiln.ParamState  A file.
---@return string
function Controls:folder_of(param)
   local sketch_folder = paths.folder(self.session.open_sketch.sketch.path)
   return paths.folder(paths.join(sketch_folder, self:value(param)))
end

---@param param kiln.ParamState
---@param typed string
---@param component integer?
function Controls:enter(param, typed, component)
   if param.file and typed == self:value(param) then
      return -- A default that is relative to the script must stay so.
   end
   typed = param.kind == "text" and typed or text.trim(typed)
   if param.kind == "number" or component then
      typed = typed:gsub("^(-?%d*),(%d+)$", "%1.%2") -- A decimal comma.
   end
   if component then
      local parts = {}
      for i, number in ipairs(self:value(param)) do
         parts[i] = i == component and typed or text.exact_number(number)
      end
      typed = table.concat(parts, " ")
   end
   local value, expected = param_kinds.parse(param, typed)
   if param.file and value and value ~= "" and not native.file.status(value) then
      -- The field shows only a file's name, so a name beside that file is found too.
      local beside = paths.join(self:folder_of(param), typed)
      value = native.file.real_path(beside) or value
   end
   if value == nil then
      self.session:show_message(("%s must be %s"):format(param.name, expected), true)
   else
      self:set(param, value)
   end
end

local IS_IMAGE = { picture = true, video = true }

---@param path string
---@return string # What its name says that it holds.
local function kind_of(path)
   local kind = is_video(path) and "video" or formats.kind_of(path)
   return kind == "raw" and paths.extension(path) or kind
end

---@param dropped string
---@param present string  A control's file.
---@return integer # Higher for a better match.
local function similarity(dropped, present)
   local new, old = kind_of(dropped), kind_of(present)
   return present == "" and 1 or new == old and 3 or IS_IMAGE[new] and IS_IMAGE[old] and 2 or 0
end

---Gives a file that was dropped beside the controls to the first one that it suits best.
---@param path string
---@return boolean is_taken
function Controls:accept_dropped_file(path)
   local best, best_score = nil, -1
   for _, param in ipairs(self.shown) do
      local score = param.file and similarity(path, self:value(param)) or -1
      if score > best_score then
         best, best_score = param, score
      end
   end
   if best then
      self:set(best, path)
      self.session:show_message(("%s is now %s"):format(best.name, paths.name(path)))
   end
   return best ~= nil
end

---@param param kiln.ParamState  A file.
---@return fun(ui: kiln.Ui) # The overlay that chooses another.
function Controls:file_chooser(param)
   return require("kiln.app.file_chooser").overlay {
      title = "Choose a file for " .. param.name,
      folder = self:folder_of(param),
      choose = function(path)
         self:set(param, path)
      end,
   }
end

---@return boolean # Whether a changed value is pending.
function Controls:has_changes()
   for param in pairs(self.pending) do
      if param.kind ~= "button" and not param_kinds.equal(self:value(param), param.value) then
         return true
      end
   end
   return false
end

---@return boolean # Whether a button press is pending.
function Controls:has_press()
   for param, value in pairs(self.pending) do
      if param.kind == "button" and value then
         return true
      end
   end
   return false
end

---Call between frames.
---@return boolean is_changed
---@return boolean needs_load  The script read a changed value outside its frame function.
function Controls:apply()
   local is_changed, needs_load = false, false
   for param in pairs(self.pending) do
      param.value = self:value(param)
      is_changed, needs_load = true, needs_load or param.is_read_by_load or false
   end
   self.pending, self.shown = {}, self.params.list
   return is_changed, needs_load
end

---@return table[]
function Controls:save_state()
   local saved = {}
   for i, param in ipairs(self.params.list) do
      saved[i] = { value = param.kind ~= "button" and self:value(param) }
      for _, field in ipairs(param_kinds.SPEC_FIELDS) do
         saved[i][field] = param[field]
      end
   end
   return saved
end

---The script has not run, so the controls are those that it declared before the restart.
---@param saved table[]
function Controls:restore_state(saved)
   local params = self.params
   for _, state in ipairs(saved) do
      state.is_declared, state.handle, params.by_name[state.name] =
         false, params:make_handle(state), state
      params:mark_declared(state)
   end
   if #saved == 0 then -- A remembered value may be the cause, and there is no control for it.
      params.remembered = {}
   end
end

return Controls
