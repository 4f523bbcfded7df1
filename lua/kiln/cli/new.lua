-- kiln new
local console = require "kiln.cli.console"
local paths = require "kiln.core.paths"
local project = require "kiln.tools.project"
local samples = require "kiln.tools.samples"
local text = require "kiln.core.text"

local DEFAULT_SAMPLE = "starter"

---@param name string
---@return any # Never.
local function refuse_sample(name)
   local list, names, rows, width = samples.list(), {}, {}, 0
   for i, sample in ipairs(list) do
      names[i], width = sample.name, math.max(width, #sample.name)
   end
   for i, sample in ipairs(list) do
      rows[i] = "  " .. sample.name .. (" "):rep(width - #sample.name + 2) .. sample.summary
   end
   local nearest = text.nearest(name, names)
   return console.stop(
      console.WRONG_USAGE,
      "--from: there is no sample '%s'%s The samples are:\n%s",
      name,
      nearest and ("; did you mean '%s'?"):format(nearest) or ".",
      table.concat(rows, "\n")
   )
end

---@param path string
---@return string # As it must be typed in a shell.
local function as_argument(path)
   path = path:gsub("^%-", "./-")
   return path:find "[^%w_./+\x80-\xFF-]" and "'" .. path:gsub("'", [['\'']]) .. "'" or path
end

---@param command_line kiln.CommandLine
---@return integer status
return function(command_line)
   local folder, name = command_line.folder, command_line.from or DEFAULT_SAMPLE
   if folder == "" then
      console.stop(console.WRONG_USAGE, "the folder's name is empty; use . for the current one")
   end
   local sample = samples.find(name) or refuse_sample(name)
   local made, failure = project.create(folder, sample)
   if not made then
      return console.stop(console.FAILED, "%s", failure)
   elseif made.kept_settings then
      local note = 'kiln: note: %s is as it was; for completion, add "%s" to its workspace.library'
      console.report(note:format(paths.join(folder, project.SETTINGS), project.STUBS))
   end
   local main = as_argument(paths.join(folder, made.main))
   print(("Made %s in %s. Next:\n"):format(text.list(made.sources, "and"), folder))
   print(("  kiln %s %s"):format(sample.has_window and "live" or "run", main))
   if sample.has_window then
      print "\nEdit a file and save it: the window follows. F1 there lists the keys."
   end
   return console.OK
end
