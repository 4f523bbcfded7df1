-- The model behind the gallery of samples. It needs no OpenCL, so it shows before any driver loads.
local Document = require "kiln.features.editor.text.document"
local Highlighter = require "kiln.features.editor.text.highlighter"
local file_chooser = require "kiln.app.file_chooser"
local languages = require "kiln.features.editor.text.languages"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local project = require "kiln.features.gallery.project"
local samples = require "kiln.features.gallery.samples"
local text = require "kiln.util.text"

---A sketch to open.
---@class kiln.Choice
---@field path string
---@field note string?  Tells the user where its files are.
---@field prints boolean?  Its result is printed text, so the log should be open.

---@class (partial) kiln.SketchOptions
---@field choice kiln.Choice?  If it was opened from the gallery.

---@class kiln.Gallery
---@field groups kiln.SampleGroup[]
---@field selected kiln.Sample
---@field dialog kiln.OpenDialog?
---@field notice { text: string, is_problem: boolean? }?
---@field covered_sketch string?  The name of the sketch to go back to.
---@field covered_path string?
---@field is_closed boolean?  The user has gone back to that sketch.
---@field thumbnails table<kiln.Sample, kiln.Thumbnail>
---@field choice kiln.Choice?
---@field parent string  Where copies go.
local Gallery = {}
Gallery.__index = Gallery

local COPIES = "kiln-sketches"
local EXCERPT_LINES, EXCERPT_CELLS = 12, 80

---@param typed string
---@return string
local function to_path(typed)
   return file_chooser.expand(text.trim(typed))
end

---@return string # Where copies and new sketches go, as it would be typed.
function Gallery.default_parent()
   return file_chooser.home() and "~/" .. COPIES or COPIES
end

---@param typed string
---@return string? folder
---@return string? failure
function Gallery.check_folder(typed)
   local folder = to_path(typed)
   if folder == "" or folder:find "^~" then
      return nil,
         folder == "" and "Name a folder for the files."
            or "Kiln cannot expand that home folder; type the full path."
   end
   return folder
end

---@param current string?  The path of the sketch that it covers.
---@param list kiln.Sample[]?  If not Kiln's own.
---@return kiln.Gallery
function Gallery.new(current, list)
   local self = { groups = samples.groups(list), thumbnails = {}, covered_path = current }
   self.parent, self.covered_sketch = Gallery.default_parent(), current and paths.name(current)
   self.selected = self.groups[1].samples[1]
   for _, group in ipairs(self.groups) do
      for _, sample in ipairs(group.samples) do
         self.selected = sample.main == self.covered_sketch and sample or self.selected
      end
   end
   return setmetatable(self, Gallery)
end

---@param sample kiln.Sample
---@return kiln.TextRun[][] # The start of its script, or of its first kernel if that is long.
local function excerpt(sample)
   local path, kernels = sample.main, sample.main:gsub("%.lua$", ".cl")
   local code = sample.files[path]:gsub("^[-/][-/][^\n]*\n", "")
   if #text.lines(code) > EXCERPT_LINES and sample.files[kernels] then
      path, code = kernels, sample.files[kernels]:match "kernel void.*" or ""
   end
   local document, lines = Document.new(code), {}
   local highlighter = Highlighter.new(document, languages.of(path))
   for i = 1, math.min(#document.lines, EXCERPT_LINES) do
      highlighter:catch_up(i)
      lines[i] = highlighter:runs(i, 0, EXCERPT_CELLS)
   end
   return lines
end

---Needs the window's OpenGL context.
---@param sample kiln.Sample
---@return kiln.Thumbnail
function Gallery:thumbnail(sample)
   if not self.thumbnails[sample] then
      local thumbnail = samples.thumbnail(sample.name)
      local picture = thumbnail and native.target.from_picture(thumbnail)
      self.thumbnails[sample] = { picture = picture, code = not picture and excerpt(sample) or nil }
   end
   return self.thumbnails[sample]
end

---@param typed string
function Gallery:set_folder(typed)
   local dialog, folder = assert(self.dialog), to_path(typed)
   local _, copy = project.find_existing(folder, dialog.sample)
   dialog.folder, dialog.has_copy, dialog.failure = typed, folder ~= "" and copy ~= nil, nil
end

---@param stem string
---@param is_usable (fun(folder: string): boolean)?  For one that exists.
---@return string # The first of stem, stem-2, stem-3 ... that is usable.
function Gallery.first_folder(stem, is_usable)
   local typed, number = stem, 1
   while native.file.status(to_path(typed)) and not (is_usable and is_usable(to_path(typed))) do
      number = number + 1
      typed = ("%s-%d"):format(stem, number)
   end
   return typed
end

---Opens the dialog for copying a sample.
---@param sample kiln.Sample
function Gallery:show_dialog(sample)
   self.selected, self.dialog, self.notice = sample, { sample = sample, folder = "" }, nil
   self:set_folder(Gallery.first_folder(paths.join(self.parent, sample.name), function(folder)
      return select(2, project.find_existing(folder, sample)) ~= nil
   end))
end

---Changes the dialog's folder to one that does not exist yet.
function Gallery:suggest_new_folder()
   local stem = text.trim(assert(self.dialog).folder):gsub("/+$", "")
   stem = stem:find "^[.~]*$" and paths.join(stem, self.dialog.sample.name)
      or stem:gsub("%-%d+$", "")
   self:set_folder(Gallery.first_folder(stem))
end

---@param sample kiln.Sample
---@param path string
---@param note string
function Gallery:choose(sample, path, note)
   local prints = sample.group == "experiments" or not sample.has_window
   self.choice, self.dialog = { path = path, note = note, prints = prints }, nil
end

---Opens the copy in the dialog's folder, and creates it first if necessary.
function Gallery:accept()
   local dialog = assert(self.dialog)
   local folder, refusal = Gallery.check_folder(dialog.folder)
   if not folder then
      dialog.failure = refusal
      return
   end
   local _, main = project.find_existing(folder, dialog.sample)
   local note = "Your earlier copy is in %s. Ctrl+E edits it."
   if not main then
      local made, failure = project.create(folder, dialog.sample)
      if not made then
         dialog.failure = tostring(failure):gsub("^cannot", "Cannot")
         return
      end
      main, note = made.main, "Your copy is in %s. Ctrl+E edits it."
   end
   self:choose(dialog.sample, paths.join(folder, main), note:format(native.file.real_path(folder)))
end

---Opens a sample without a copy.
---@param sample kiln.Sample
function Gallery:open_read_only(sample)
   self.selected = sample
   self:choose(
      sample,
      sample.path,
      "Read-only. Ctrl+O goes back to the gallery, for a copy to edit."
   )
end

function Gallery:close()
   self.is_closed = true
end

---@param path string
function Gallery:drop(path)
   if paths.is_sketch(path) then
      self.choice = { path = path }
   else
      self.notice = { text = paths.name(path) .. " is not a .lua or .cl file", is_problem = true }
   end
end

return Gallery
