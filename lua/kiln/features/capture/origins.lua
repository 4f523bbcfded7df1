-- Finds the user's file for a line of a program. The driver gets only a string, which may have come
-- from a .cl file or from a literal in the application's own source, so nearby files are searched.
local files = require "kiln.util.files"
local manifest = require "kiln.features.capture.manifest"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"

---@class kiln.SourceOrigins
---@field words string[]  The application's command.
---@field candidates string[]?  Files, the likeliest first.
local Origins = {}
Origins.__index = Origins

local MAX_ENTRIES, MAX_FILE_BYTES = 5000, 1 << 20
local CONTEXT_LINES, DISTINCTIVE_LENGTH = 3, 40
local ENDINGS = " cl clh ocl h hpp inc c cc cpp cxx py rs go java jl cs lua "

---@param words string[]
---@return kiln.SourceOrigins
function Origins.new(words)
   return setmetatable({ words = words }, Origins)
end

---@param words string[]
---@return string[] # Those that the command names, then those beside them, then the current folder's tree.
local function list_candidates(words)
   local queue, found, next_index = { table.unpack(words) }, {}, 1
   for _, word in ipairs(words) do
      queue[#queue + 1] = word:find "/" and not word:find "^/usr/" and paths.folder(word) or nil
   end
   queue[#queue + 1] = "."
   while queue[next_index] and next_index <= MAX_ENTRIES do
      local path = queue[next_index]
      local kind = (native.file.status(path) or {}).kind
      if kind == "file" and ENDINGS:find(" " .. paths.extension(path) .. " ", 1, true) then
         found[#found + 1] = path
      elseif kind == "folder" and not native.file.status(paths.join(path, manifest.NAME)) then
         local names = native.file.list(path) or {}
         table.sort(names)
         for _, name in ipairs(names) do
            queue[#queue + 1] = not name:find "^%." and paths.join(path, name) or nil
         end
      end
      next_index = next_index + 1
   end
   return found
end

---@param own string[]
---@param number integer  Of a line of those.
---@param lines string[]
---@param at integer
---@return integer score  How many of its neighbours agree; 0 if it may be another line.
local function score_match(own, number, lines, at)
   local agreeing, total = 0, 0
   for distance = -CONTEXT_LINES, CONTEXT_LINES do
      local wanted = text.trim(own[number + distance] or "")
      if wanted ~= "" then
         total = total + 1
         agreeing = agreeing + ((lines[at + distance] or ""):find(wanted, 1, true) and 1 or 0)
      end
   end
   local is_likely = agreeing > 2
      or agreeing == total
      or #text.trim(own[number]) >= DISTINCTIVE_LENGTH
   return is_likely and agreeing or 0
end

---@param inclusion kiln.Inclusion
---@return string # A copy of its text in the cache folder, or else only a name.
local function write_copy(inclusion)
   local name = paths.safe_stem((paths.name(inclusion.path):gsub("%.[^.]*$", ""))) .. ".cl"
   return files.cache_copy(name, inclusion.unit.code) or name
end

---Moves a finding to the file that has its line, or else to a copy of the program's text.
---@param finding kiln.Finding
---@param inclusion kiln.Inclusion  That it is in.
function Origins:relocate(finding, inclusion)
   self.candidates = self.candidates or list_candidates(self.words)
   local own, number, column = inclusion.unit.lines, assert(finding.line), finding.column
   local wanted, best = text.trim(own[number]), 0
   finding.file = nil
   for _, path in ipairs { inclusion.path, table.unpack(self.candidates) } do
      local content = files.read(path, MAX_FILE_BYTES) or ""
      local lines = content:find(wanted, 1, true) and text.lines(text.normalize(content)) or {}
      for at, line in ipairs(lines) do
         local start = line:find(wanted, 1, true)
         local score = start and score_match(own, number, lines, at) or 0
         score = score > 0 and score + (at == number and 0.5 or 0) or 0
         if score > best then
            best, finding.file, finding.line, finding.source = score, path, at, line
            finding.column = column and column + start - own[number]:find "%S"
         end
      end
   end
   finding.file = finding.file or write_copy(inclusion)
end

return Origins
