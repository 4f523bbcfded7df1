-- The commands of all features, as run by keys, toolbar buttons and the command palette.
local ordered = require "kiln.app.ordered"

---@class kiln.ToolbarButton
---@field icon string?
---@field text string?
---@field is_square boolean?  The text is drawn in place of an icon.
---@field order number?  From the right.
---@field is_on (fun(model: any): boolean?)?

---@class kiln.Command
---@field name string
---@field title string
---@field keys string[]  A key without Ctrl goes to the sketch instead, if the sketch reads it.
---@field run fun(model: any)
---@field order number?  In the help and the palette.
---@field group string?  Its heading in the help. Default: its feature's panel, or else "Tools".
---@field button kiln.ToolbarButton?
---@field repeats boolean?
---@field is_global boolean?  Its keys also work while a screen covers the sketch.
---@field is_local boolean?  The keys are only listed in the help. The focused panel handles them.

---@class kiln.Commands
---@field list kiln.Command[]
---@field buttons kiln.Command[]  Those in the toolbar, from the right.
---@field by_name table<string, kiln.Command>
---@field private by_key table<string, kiln.Command>
---@field private owners table<kiln.Command, string>
---@field private features kiln.Feature[]
---@field private session kiln.Session
local Commands = {}
Commands.__index = Commands

---@param feature kiln.Feature
---@param session kiln.Session
---@return kiln.Command
local function toggle_command(feature, session)
   local name, panel = feature.name, assert(feature.panel)
   local button = { text = panel.title, order = panel.button_order }
   function button.is_on()
      return session.layout.open[name]
   end
   return {
      name = name,
      title = "Show or hide the " .. panel.title:lower(),
      keys = panel.keys or {},
      order = panel.order,
      group = "Panels",
      button = button,
      run = function(model)
         local layout = session.layout
         layout.open[name], layout.is_hidden = not session:shows_panel(name), false
         if panel.on_toggle then
            panel.on_toggle(model, layout.open[name])
         end
      end,
   }
end

---@param features kiln.Feature[]
---@param session kiln.Session
---@return kiln.Commands
function Commands.new(features, session)
   local self = { features = features, session = session, by_name = {}, by_key = {}, owners = {} }
   local all = {}
   for _, feature in ipairs(features) do
      local own = { table.unpack(feature.commands or {}) }
      own[#own + 1] = feature.panel and toggle_command(feature, session)
      for _, command in ipairs(own) do
         assert(not self.by_name[command.name], "two commands are named " .. command.name)
         all[#all + 1], self.by_name[command.name], self.owners[command] =
            command, command, feature.name
         for _, key in ipairs(command.is_local and {} or command.keys) do
            assert(not self.by_key[key], "two commands have the key " .. key)
            self.by_key[key] = command
         end
      end
   end
   self.list, self.buttons = ordered(all), ordered(all, "button")
   return setmetatable(self, Commands)
end

---@param name string
function Commands:run(name)
   local command = self.by_name[name]
   command.run(self.session:model(self.owners[command]))
end

---@param command kiln.Command
---@return boolean? # Whether its toolbar button is lit.
function Commands:is_on(command)
   return command.button.is_on and command.button.is_on(self.session:model(self.owners[command]))
end

---@param keys string[]
---@return string # "Space, Ctrl+P"
function Commands.format_keys(keys)
   return (table.concat(keys, ", "):gsub("%f[%w]%l", string.upper))
end

---@param name string
---@return string
function Commands:tip(name)
   local command = self.by_name[name]
   return command.keys[1] and ("%s  (%s)"):format(command.title, Commands.format_keys(command.keys))
      or command.title
end

---@param name string
---@return kiln.Action
function Commands:action(name)
   local command = self.by_name[name]
   return {
      name = name,
      title = command.title,
      keys = Commands.format_keys(command.keys),
      run = function()
         self:run(name)
      end,
   }
end

---@return kiln.Action[] # For the palette.
function Commands:actions()
   local actions = {}
   for i, command in ipairs(self.list) do
      actions[i] = self:action(command.name)
   end
   return actions
end

---@return kiln.HelpGroup[]
function Commands:help_groups()
   local groups, by_title, panels = {}, {}, {}
   local function add(owner, keys, title, group)
      group = group or panels[owner] or "Tools"
      if not by_title[group] then
         by_title[group] = { title = group }
         groups[#groups + 1] = by_title[group]
      end
      -- The palette needs the group in the title.
      local short = title:sub(1, #group + 2) == group .. ": " and title:sub(#group + 3) or title
      table.insert(by_title[group], { keys, (short:gsub("^%l", string.upper)) })
   end
   for _, feature in ipairs(self.features) do
      panels[feature.name] = feature.panel and feature.panel.title
   end
   for _, command in ipairs(self.list) do
      if command.keys[1] then
         add(self.owners[command], Commands.format_keys(command.keys), command.title, command.group)
      end
   end
   for _, feature in ipairs(self.features) do
      for _, gesture in ipairs(feature.gestures or {}) do
         add(feature.name, table.unpack(gesture))
      end
   end
   return groups
end

---@param key kiln.InputEvent
---@return string # "ctrl+shift+o"
function Commands.chord(key)
   return (key.ctrl and "ctrl+" or "") .. (key.shift and "shift+" or "") .. key.name
end

---@param key kiln.InputEvent
---@param handled_inputs table<string, boolean>  Inputs that the sketch reads.
---@return kiln.Command?
function Commands:for_key(key, handled_inputs)
   if key.is_down and not key.alt and (key.ctrl or not handled_inputs[key.name]) then
      local chord = Commands.chord(key)
      return self.by_key[chord] or self.by_key[chord:gsub("shift%+", "")]
   end
end

return Commands
