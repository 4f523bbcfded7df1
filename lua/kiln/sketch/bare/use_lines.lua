-- A sketch's text while its `@use` lines are being edited. All else in it stays as it is.
local annotations = require "kiln.sketch.bare.annotation"

---@class kiln.UseLines
---@field private lines string[]
---@field private after table<integer, string[]>  New and moved lines, by the line that they follow.
---@field private is_removed table<integer, true>
local UseLines = {}
UseLines.__index = UseLines

---@param line string
---@return string head  Up to the file's name.
---@return string[] words  From there.
---@return string tail  A `@size` and a comment.
local function split(line)
   local head, rest = line:match "^(%s*//%s*@use%s+)(.*)"
   local words = {}
   for _, word in ipairs(annotations.split_quoted(rest or "")) do
      if word.text == "--" or word.text:find "^//" or word.text == "@size" then
         return head, words, " " .. rest:sub(word.at)
      end
      words[#words + 1] = word.text
   end
   return head, words, ""
end

---@param patch kiln.Patch
---@param text string
---@return kiln.UseLines? # Nil if the text is not what the patch was made from.
function UseLines.new(patch, text)
   local self = setmetatable({ lines = {}, after = {}, is_removed = {} }, UseLines)
   for line in (text .. "\n"):gmatch "(.-)\n" do
      self.lines[#self.lines + 1] = line
   end
   local built = patch.passes.problems.sources[1].source.main.unit.lines
   for _, node in ipairs(patch.nodes) do
      if node.line and self.lines[node.line] ~= built[node.line] then
         return nil
      end
   end
   return self
end

---@param patch kiln.Patch
---@param node kiln.PatchNode?
---@return boolean # Whether it is a `@use` on a line of its own in the sketch's file.
function UseLines.is_editable(patch, node)
   local line = node
      and node.is_use
      and patch.passes.problems.sources[1].source.main.unit.lines[node.line]
   return line and split(line) ~= nil or false
end

---@param value string
---@return string
function UseLines.quote(value)
   return (value:find "%s" or value:find "^%-%-") and '"' .. value .. '"' or value
end

---@private
---@param node kiln.PatchNode
---@param change fun(words: string[])
function UseLines:change(node, change)
   local head, words, tail = split(self.lines[node.line])
   change(words)
   self.lines[node.line] = head .. table.concat(words, " ") .. tail
end

---@param node kiln.PatchNode
---@param key string
---@param value string?  Nil removes the argument.
function UseLines:set(node, key, value)
   self:change(node, function(words)
      local place = #words + (words[#words] == "bypass" and 0 or 1)
      for i = #words, 2, -1 do
         if words[i]:sub(1, #key + 1) == key .. "=" then
            place = i
            table.remove(words, i)
         end
      end
      if value then
         table.insert(words, place, key .. "=" .. UseLines.quote(value))
      end
   end)
end

---@param node kiln.PatchNode
function UseLines:toggle_bypass(node)
   self:change(node, function(words)
      for i = #words, 2, -1 do
         if words[i] == "bypass" and words[i - 1] ~= "as" then
            return table.remove(words, i)
         end
      end
      words[#words + 1] = "bypass"
   end)
end

---Writes its name out, so that it keeps its controls when other lines come or go.
---@param node kiln.PatchNode
function UseLines:pin_name(node)
   self:change(node, function(words)
      table.insert(words, 2, "as " .. node.title)
   end)
end

---@param node kiln.PatchNode
---@return string # Its line.
function UseLines:remove(node)
   self.is_removed[node.line] = true
   return self.lines[node.line]
end

---@param number integer  Of a line as it was; 0 for the start.
---@param line string
function UseLines:add_after(number, line)
   self.after[number] = self.after[number] or {}
   table.insert(self.after[number], line)
end

---@return integer # The number of the last line that is not blank.
function UseLines:last()
   local number = #self.lines
   while number > 0 and not self.lines[number]:find "%S" do
      number = number - 1
   end
   return number
end

---@param node kiln.PatchNode
---@return integer # The line before it, and before the comments that lead up to a kernel.
function UseLines:line_before(node)
   local number = node.line - 1
   while
      not node.is_use
      and number > 0
      and self.lines[number]:find "[^%s}]%s*$"
      and not split(self.lines[number])
      and not self.lines[number]:find ";%s*$"
      and not self.lines[number]:find "^%s*#"
   do
      number = number - 1
   end
   return number
end

---@return string
function UseLines:text()
   local lines = { table.unpack(self.after[0] or {}) }
   for number, line in ipairs(self.lines) do
      lines[#lines + 1] = not self.is_removed[number] and line or nil
      table.move(self.after[number] or {}, 1, #(self.after[number] or {}), #lines + 1, lines)
   end
   return table.concat(lines, "\n")
end

---Only one of the lines that read a file need name it. If an edit took that, another names it.
---@param text string
---@param port kiln.Port  Of the file's node.
---@return string text
---@return boolean is_named
function UseLines.name_file(text, port)
   local file, heir = "=" .. UseLines.quote(port.file), nil
   for at, line in text:gmatch "()([^\n]+)" do
      for _, word in ipairs((select(2, split(line)))) do
         local value = word:match "=.*"
         if value == file or value == '="' .. port.file .. '"' then
            return text, true
         elseif value == "=" .. port.memory and not heir then
            local _, last = (line .. " "):find(word:gsub("%p", "%%%0") .. "%f[%s]")
            heir = at + last - #value
         end
      end
   end
   return heir and text:sub(1, heir - 1) .. file .. text:sub(heir + 1 + #port.memory) or text,
      heir ~= nil
end

return UseLines
