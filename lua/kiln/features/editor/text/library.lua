-- The functions that a file can call without declaring them: those in Kiln's headers and Lua stubs,
-- and OpenCL C's built-ins, which clang's header declares.
local clang = require "kiln.compiler.frontend.clang"
local files = require "kiln.util.files"
local line_endings = require "kiln.features.editor.text.line_endings"
local native = require "kiln.native"
local signatures = require "kiln.features.editor.text.signatures"

local library = {}

local MAX_OVERLOADS = 3

---@alias kiln.LibraryEntry { lines: string[], number: integer, header: string? }

---Some headers include a template once for each type, and name its functions with a macro.
---@param header string
---@return string
local function expand_templates(header)
   local macros = {}
   return (
      header:gsub("\n#[^\n]*", function(directive)
         local macro, body = directive:match "#define (KILN_[%u_]+)%S* (.*)"
         local template = directive:match '#include "(templates/.*)"'
         if macro then
            macros[macro] = body
         elseif template then
            local text = assert(native.system.embedded("kernels/kiln/" .. template))
            text = text:gsub("KILN_NAME%(([%w_]+)%)", function(name)
               return (macros.KILN_NAME:gsub("name", name):gsub("##", ""))
            end)
            return "\n" .. text:gsub("KILN_[%u_]+", macros)
         end
      end)
   )
end

---@type table<kiln.Language, table<string, kiln.LibraryEntry>>
local declared = {}

---Kiln's public functions.
---@param language kiln.Language
---@return table<string, kiln.LibraryEntry> # By name, as in "noise_perlin2" or "kiln.buffer".
function library.functions(language)
   if not declared[language] then
      local found = {}
      for _, path in ipairs(language.library and native.system.embedded_paths() or {}) do
         if path:find(language.library) then
            local header, text = path:match "^kernels/(.*)", assert(native.system.embedded(path))
            local lines = line_endings.split(header and expand_templates(text) or text)
            for number, line in ipairs(lines) do
               local name = language.declares(line)
               if name and not name:lower():find "^kiln_" then
                  found[name] = found[name] or { lines = lines, number = number, header = header }
               end
            end
         end
      end
      declared[language] = found
   end
   return declared[language]
end

---@type string?
local clang_header

---Overloads that differ only in the width of their vectors become one, as in "floatn". Those on
---floats come first.
---@param declarations string[]
---@param language kiln.Language
---@return string[]
local function merge_overloads(declarations, language)
   local merged, floats, shown = {}, 0, {}
   for _, declaration in ipairs(declarations) do
      local general = declaration:gsub("%f[%w_](%l+)%d+%f[^%w_(]", function(word)
         return language.words[word] == "type" and word .. "n"
      end)
      if not shown[general] then
         local is_float = general:find("float", 1, true)
         floats = floats + (is_float and 1 or 0)
         table.insert(merged, is_float and floats or #merged + 1, general)
      end
      shown[general] = shown[general] and shown[general] ~= declaration and general or declaration
   end
   for i, general in ipairs(merged) do
      merged[i] = shown[general]
   end
   return merged
end

---@param name string
---@param language kiln.Language
---@return kiln.FunctionSignature?
local function read_builtin(name, language)
   if not clang_header then
      local found = clang.find()
      clang_header = found and files.read(found.headers .. "/opencl-c.h", files.MAX_SOURCE_BYTES)
         or ""
   end
   local declarations, first = {}, nil
   local at = clang_header:find(name .. "(", 1, true)
   while at do
      local before = clang_header:find("^ ", at - 1) and clang_header:sub(at - 60, at - 1)
      local type = before and before:match "\n(%a[%w_ ]*) __[%w_ ]*$"
      if type then
         declarations[#declarations + 1] = type:gsub(" __.*", "")
            .. " "
            .. clang_header:match("^[^;]*", at)
         first = first or at
      end
      at = clang_header:find(name .. "(", at + 1, true)
   end
   local merged, signature = merge_overloads(declarations, language), {}
   for i = 1, math.min(#merged, MAX_OVERLOADS) do
      signature[i] = signatures.parse(merged[i]:gsub("%f[%w_]__", ""), language)
   end
   local above = first and clang_header:sub(first - 4000, first):match "^.*/%*%*(.*)"
   local comment = above and above:match "^(.-)%*/[^;]*$"
   signature.note = comment and signatures.first_sentence((comment:gsub("\n %*", "")))
   if #merged > MAX_OVERLOADS then
      signature.note = (signature.note and signature.note .. " " or "") .. "Also for other types."
   end
   return signature[1] and signature
end

---@type table<string, kiln.FunctionSignature|false>
local builtins = {}

---@param name string
---@param language kiln.Language
---@return kiln.FunctionSignature?
function library.signature(name, language)
   local entry = library.functions(language)[name]
   local signature = entry and signatures.read(entry.lines, entry.number, language)
   if signature and entry.header then
      signature.note = ("In <%s>. %s"):format(entry.header, signature.note or "")
   elseif language.name == "OpenCL C" and language.words[name] == "builtin" then
      if builtins[name] == nil then
         builtins[name] = read_builtin(name, language) or false
      end
      return builtins[name] or nil
   end
   return signature
end

return library
