-- Joins units that the application compiled separately into one text, which is what Kiln's tools
-- work on. Each unit keeps its own macros and static names, and a shared header is read once.
local scan = require "kiln.compiler.scan"
local sources = require "kiln.compiler.source"
local text = require "kiln.util.text"

local link = {}

---@param requests kiln.BuildRequest[]
---@param link_options string
---@return string # Every compiler option that any of them has.
function link.options(requests, link_options)
   local words, is_listed = {}, {}
   local function add(options, pattern)
      for word in options:gmatch "%S+" do
         words[#words + 1] = word:find(pattern) and not is_listed[word] and word or nil
         is_listed[word] = true
      end
   end
   for _, request in ipairs(requests) do
      add(request.options, ".")
   end
   add(link_options:gsub("%-cl%-no%-signed%-zeroes", "-cl-no-signed-zeros"), "^%-cl%-[%w-]+$")
   return table.concat(words, " ")
end

---@class kiln.LinkedFile
---@field path string
---@field code string
---@field last_unit integer  That includes it.
---@field is_shared boolean?

---@param requests kiln.BuildRequest[]
---@return kiln.LinkedFile[][] # For each unit, its own text with its `-D` lines, and then its headers.
local function list_files(requests)
   local lists, by_path = {}, {}
   for i, request in ipairs(requests) do
      local own = table.concat(request.defines, "\n") .. "\n" .. request.code
      lists[i] = { { code = own, last_unit = i } }
      for _, inclusion in ipairs(assert(sources.resolve(request)).inclusions) do
         local path, code = inclusion.path, inclusion.unit.code
         local file = inclusion.parent and (by_path[path] or { path = path, code = code })
         if file and file.code ~= code then
            error(("its units include different versions of %s"):format(path), 0)
         elseif file and file.last_unit ~= i then
            file.is_shared, file.last_unit, by_path[path] = file.last_unit ~= nil, i, file
            table.insert(lists[i], file)
         end
      end
   end
   return lists
end

---@param list kiln.LinkedFile[]
---@return table<string, string> macros  Their definitions.
---@return table<string, true> statics
local function find_own_names(list)
   local macros, statics = {}, {}
   for _, file in ipairs(list) do
      local masked = file.is_shared and "" or scan.mask(file.code)
      for _, directive in ipairs(scan.directives(masked)) do
         local name, definition = directive.rest:match "^([%w_]+)(.*)"
         if name and directive.name == "define" then
            macros[name] = text.trim(definition)
         end
      end
      masked = masked:gsub("__attribute__%s*%b()", "")
      for name in masked:gmatch "%f[%w_]static%s[^;{(=%[]-([%a_][%w_]*)%s*[(=%[]" do
         statics[name] = true
      end
   end
   return macros, statics
end

---Raises if a shared header could mean one thing in this unit and another in an earlier one.
---@param list kiln.LinkedFile[]
---@param macros table<string, string>
---@param seen table<kiln.LinkedFile, table<string, string>>  The macros when each was first read.
local function check_headers(list, macros, seen)
   for _, file in ipairs(list) do
      local first = seen[file] or macros
      for word in (first ~= macros and scan.mask(file.code) or ""):gmatch "[%a_][%w_]*" do
         if first[word] ~= macros[word] then
            error(("its units include %s with different values of %s"):format(file.path, word), 0)
         end
      end
      seen[file] = first
   end
end

---Raises if the units cannot be joined.
---@param requests kiln.BuildRequest[]  The first has the options of all.
---@return kiln.BuildRequest
function link.request(requests)
   local joined =
      { name = "program.cl", folder = requests[1].folder, options = requests[1].options }
   joined.defines, joined.include_folders, joined.texts = {}, {}, {}
   local lines = { "// The application compiled these files separately, and linked them." }
   local is_taken, seen = {}, {}
   for i, list in ipairs(list_files(requests)) do
      local request, name, macros, statics =
         requests[i], ("unit%d.cl"):format(i), find_own_names(list)
      check_headers(list, macros, seen)
      lines[#lines + 1] = ""
      table.move(request.defines, 1, #request.defines, #lines + 1, lines)
      for _, static in ipairs(text.sorted_keys(statics)) do
         if is_taken[static] then
            lines[#lines + 1], macros[static] = ("#define %s %s_%d"):format(static, static, i), ""
         end
         is_taken[static] = true
      end
      lines[#lines + 1], joined.texts[name] = ('#include "%s"'):format(name), request.code
      for _, macro in ipairs(i < #requests and text.sorted_keys(macros) or {}) do
         lines[#lines + 1] = "#undef " .. macro
      end
      for _, file in ipairs { table.unpack(list, 2) } do
         joined.texts[file.path] = file.code .. (file.is_shared and "\n#pragma once\n" or "")
      end
      for _, folder in ipairs { request.folder, table.unpack(request.include_folders) } do
         table.insert(joined.include_folders, folder)
      end
   end
   joined.code = table.concat(lines, "\n") .. "\n"
   return joined
end

return link
