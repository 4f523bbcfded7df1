-- New, Open and Recent, for both an open sketch and the gallery.
local Gallery = require "kiln.features.gallery.model"
local Settings = require "kiln.features.settings.model"
local file_chooser = require "kiln.app.file_chooser"
local native = require "kiln.native"
local palette = require "kiln.ui.palette"
local paths = require "kiln.util.paths"
local project = require "kiln.features.gallery.project"
local samples = require "kiln.features.gallery.samples"
local text = require "kiln.util.text"

---Each makes an overlay. `current` is the path of the open sketch.
---@type table<string, fun(current: string?, open: fun(choice: kiln.Choice), first: kiln.Action[]?): fun(ui: kiln.Ui)>
local choosers = {}

local MAX_RECENT, FOLDER_COLUMNS = 30, 34
local TEMPLATES = {
   { title = "Create a Lua script with a kernel", sample = project.STARTER },
   { title = "Create a bare kernel, with no script", sample = "rings" },
}

---@param typed string
---@param sample string
---@return kiln.Choice? choice
---@return string? failure
local function create(typed, sample)
   local folder, failure = Gallery.check_folder(typed)
   local made
   if folder then
      made, failure = project.create(folder, assert(samples.find(sample)))
   end
   if not (folder and made) then
      return nil, (tostring(failure):gsub("^cannot", "Cannot"))
   end
   local note = ("Your sketch is in %s. Ctrl+E edits it."):format(native.file.real_path(folder))
   return { path = paths.join(folder, made.main), note = note }
end

function choosers.new(_, open)
   return palette.chooser {
      title = "Folder for a new sketch",
      text = Gallery.first_folder(paths.join(Gallery.default_parent(), "sketch")),
      rows = function(typed)
         local actions = {}
         for i, template in ipairs(TEMPLATES) do
            actions[i] = { title = template.title, keys = "" }
            actions[i].run = function()
               local choice, failure = create(typed, template.sample)
               if not choice then
                  return { failure = failure }
               end
               open(choice)
            end
         end
         return palette.search(actions, ""), ""
      end,
   }
end

function choosers.open(current, open)
   return file_chooser.overlay {
      title = "Open a .lua or .cl file",
      folder = paths.folder(current or "."),
      accepts = paths.is_sketch,
      choose = function(path)
         open { path = path }
      end,
   }
end

function choosers.recent(current, open, first)
   local actions, real_path = first or {}, current and native.file.real_path(current)
   for _, path in ipairs(Settings.recent_sketches(MAX_RECENT)) do
      local folder = file_chooser.abbreviate(paths.folder(path))
      local ending = text.fit_end(folder, FOLDER_COLUMNS) -- Many sketches are called main.lua.
      local action = { title = paths.name(path), name = paths.name(folder) }
      action.keys = ending == folder and folder or "…" .. ending
      function action.run()
         open { path = path }
      end
      actions[#actions + 1] = path ~= real_path and action or nil
   end
   return palette.chooser {
      title = first and "Sketches" or "Recent sketches",
      placeholder = "Type to find a recent sketch",
      rows = function(typed)
         return palette.search(actions, typed),
            actions[1] and "No sketch has those letters" or "No other sketch has been opened yet"
      end,
   }
end

return choosers
