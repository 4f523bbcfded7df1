-- Finds parameters and comments in the source as it is written, for a program that has no outline.
-- It knows nothing of macros or `#if`.
local text = require "kiln.util.text"

local plain_text = {}

---@param kernel kiln.BuiltKernel
---@param masked string
---@param definitions kiln.Definitions?  Those with the kernel's name.
---@return kiln.KernelSignature
---@return kiln.ParameterList? # Nil if the preprocessor may have changed or replaced it.
function plain_text.signature(kernel, masked, definitions)
   local position, uses = math.min(kernel.position, #masked), {}
   local head = definitions and masked:match("^[^{]*", position) or ""
   local last = masked:find("\n", position + #head, true) or #masked
   local list = { first = position, last = last, uses = {} }
   for i, parameter in ipairs(kernel.parameters) do
      local name = "%f[%w_]" .. parameter.name
      local offset = head:find(name .. "%s*[,)%[]") or head:find(name .. "%s+__attribute")
      local at = position + (offset or 1) - 1
      uses[i] = { kernel = kernel.name, parameter = parameter, position = at }
      list.uses[at], list.is_partial = offset and uses[i], list.is_partial or not offset
   end
   local body = definitions and #definitions == 1 and definitions[1] or nil
   local signature = { name = kernel.name, position = position, body = body, uses = uses }
   list.kernel = signature
   return signature, body and not head:find "\n%s*#" and list or nil
end

---@param source kiln.Source
---@param masked string
---@return kiln.Comment[] # Those that have an `@`.
function plain_text.comments(source, masked)
   local code, found = source.text, {}
   local at = code:find "/[/*]"
   while at do
      local last = at
      if masked:sub(at, at) == " " then -- Not in a string.
         local is_block = code:sub(at + 1, at + 1) == "*"
         last = is_block and select(2, code:find("*/", at + 2, true))
            or (code:find("\n", at, true) or #code + 1) - 1
         local comment = code:sub(at, last)
         if comment:find("@", 1, true) then
            local line, column = text.line_at(code, at)
            found[#found + 1] = { line = line, column = column, text = comment }
         end
      end
      at = code:find("/[/*]", last + 1)
   end
   return found
end

return plain_text
