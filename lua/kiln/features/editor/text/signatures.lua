-- Reads a function's signature and description from the lines around its declaration.
local characters = require "kiln.features.editor.text.characters"
local scan = require "kiln.compiler.scan"

local signatures = {}

---The parameters, and all that comes before them: "float mix".
---@alias kiln.Overload { head: string, [integer]: string }

---@class kiln.FunctionSignature
---@field [integer] kiln.Overload
---@field note string?

local MAX_LINES, MAX_COMMENT_LINES, MAX_NOTE = 64, 40, 200

---@param text string
---@return string
local function squeeze(text)
   return (text:gsub("%s+", " "):match "^ ?(.-) ?$")
end

---@param text string  Starts with a declaration, which `language.declares` accepts.
---@param language kiln.Language
---@return kiln.Overload?
function signatures.parse(text, language)
   text = language.has_directives and scan.mask(text):gsub("__attribute__%s*%b()", "")
      or text:gsub("%-%-[^\n]*", "")
   local head, parameters = text:match "^([^(]*)(%b())"
   if not head then
      return nil
   end
   head = head:gsub("^#%s*define", ""):gsub("^%s*local%s+function", "function")
   for _, word in ipairs { "static", "inline", "function" } do
      head = head:gsub("%f[%w_]" .. word .. "%s", "")
   end
   local overload = { head = squeeze(head) }
   for parameter in parameters:sub(2, -2):gmatch "[^,%s][^,]*" do
      overload[#overload + 1] = parameter ~= "void" and squeeze(parameter) or nil
   end
   return overload
end

---@param comment string  Without its markers.
---@return string?
function signatures.first_sentence(comment)
   comment = squeeze(comment:sub(1, 4 * MAX_NOTE))
   local sentence = comment:match "^(.-[%w)`]%.) %u" or comment
   if #sentence > MAX_NOTE then
      sentence = sentence:sub(1, characters.start(sentence, MAX_NOTE) - 1) .. "…"
   end
   return sentence ~= "" and sentence:gsub("`", "") or nil
end

---@param lines string[]
---@param number integer  Of a line that declares a function.
---@param language kiln.Language
---@return kiln.FunctionSignature?
function signatures.read(lines, number, language)
   local declaration, comment = {}, {}
   for i = number, math.min(number + MAX_LINES, #lines) do
      declaration[#declaration + 1] = lines[i]:sub(1, characters.LONG)
      if lines[i]:find "^[^/]*[{;]" or not language.has_directives and lines[i]:find "%)" then
         break
      end
   end
   for i = number - 1, math.max(1, number - MAX_COMMENT_LINES), -1 do
      local marker, text = lines[i]:sub(1, characters.LONG):match "^%s*([-/][-/]+)(.*)"
      if not marker then
         break
      end
      table.insert(comment, 1, text:find "^%s*@" and "" or text)
   end
   local overload = signatures.parse(table.concat(declaration, "\n"), language)
   return overload and { overload, note = signatures.first_sentence(table.concat(comment, " ")) }
end

return signatures
