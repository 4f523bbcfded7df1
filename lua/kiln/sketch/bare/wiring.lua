-- The graph's edits, as changes to the sketch's `@use` lines. Each takes the sketch's text, and returns
-- the new text, or nil and a short reason.
local UseLines = require "kiln.sketch.bare.use_lines"
local library = require "kiln.sketch.bare.library"
local paths = require "kiln.util.paths"
local used_files = require "kiln.sketch.bare.used_files"

local wiring = {}

---@class kiln.WiringEdit
---@field patch kiln.Patch
---@field lines kiln.UseLines
---@field is_taken table<string, any>  Names of memory.
---@field unwired kiln.Port?  The output that a wire was pulled from. A file then stays in the graph.
local Edit = {}
Edit.__index = Edit

---@param format string
---@param ... any
---@return any # Nothing: it raises.
local function refuse(format, ...)
   error({ reason = format:format(...) }, 0)
end

---@param port kiln.Port
---@return boolean # Whether an edit can bind it to other memory.
function Edit:is_free(port)
   return UseLines.is_editable(self.patch, port.node)
end

---@param node kiln.PatchNode
function Edit:check_editable(node)
   if not UseLines.is_editable(self.patch, node) then
      refuse(
         node.is_use and "%s is not on a // @use line of this file"
            or "%s is in the text, not a @use; change it in the editor",
         node.title
      )
   end
end

---@param wish string
---@return string
function Edit:new_name(wish)
   local name = library.free_name(wish, self.is_taken)
   self.is_taken[name] = true
   return name
end

---Binds an output to other memory, with the inputs that its wires lead to.
---@param output kiln.Port
---@param name string
---@param except kiln.Port?  An input that keeps its memory.
function Edit:rename(output, name, except)
   self.lines:set(output.node, output.name, name)
   for _, reader in ipairs(self.patch:readers_of(output)) do
      if reader ~= except then
         self.lines:set(reader.node, reader.name, name)
      end
   end
end

---@param output kiln.Port?
---@param except kiln.Port?
---@return boolean
function Edit:can_rename(output, except)
   local is_free = output ~= nil and self:is_free(output)
   for _, reader in ipairs(is_free and self.patch:readers_of(assert(output)) or {}) do
      is_free = is_free and (reader == except or self:is_free(reader))
   end
   return is_free
end

---@param output kiln.Port
---@param reader kiln.Port?  That is to read it.
---@return string # What a `@use` writes to get its memory.
function Edit:value_of(output, reader)
   local index = reader and reader.node and reader.node.index or #self.patch.nodes + 1
   local is_overwritten = not output.node.is_file
      and index > output.node.index
      and self.patch:writer_before(output.memory, index) ~= output
   if output.is_wired and not is_overwritten then
      return output.file or output.memory
   elseif not self:can_rename(output) then
      refuse("a later node overwrites '%s'", output.memory)
   end
   local name = self:new_name(output.node.title)
   self:rename(output, name)
   return name
end

---@param node kiln.PatchNode
---@param is_upstream boolean
---@param first integer
---@param last integer
---@return table<kiln.PatchNode, true> # It, and what it depends on or what depends on it, among those places.
function Edit:related(node, is_upstream, first, last)
   local patch, found = self.patch, { [node] = true }
   for i = is_upstream and last or first, is_upstream and first or last, is_upstream and -1 or 1 do
      for _, input in ipairs(patch.nodes[i].inputs) do
         local source = patch:writer_before(input.memory, i)
         local from, to = source and source.node, patch.nodes[i]
         if from and from.index >= first and found[is_upstream and to or from] then
            found[is_upstream and from or to] = true
         end
      end
   end
   return found
end

---@param producer kiln.PatchNode
---@param consumer kiln.PatchNode?
---@return fun() # Moves lines so that the producer runs first. Call it after all other changes.
function Edit:plan_order(producer, consumer)
   if not consumer or producer.index < consumer.index then
      return function() end
   end
   local first, last = consumer.index, producer.index
   if self:related(consumer, false, first, last)[producer] then
      refuse(
         "a cycle: %s needs the result of %s; for the last frame's, use feedback",
         producer.title,
         consumer.title
      )
   end
   for _, moves_up in ipairs { true, false } do
      local moved, anchor =
         self:related(moves_up and producer or consumer, moves_up, first, last),
         moves_up and consumer or producer
      local can_move = anchor.line ~= nil and (moves_up or anchor.is_use)
      for node in pairs(moved) do
         can_move = can_move and UseLines.is_editable(self.patch, node)
      end
      if can_move then
         return function()
            local place = moves_up and self.lines:line_before(anchor) or anchor.line
            for i = first, last do
               local node = self.patch.nodes[i]
               if moved[node] then
                  self.lines:add_after(place --[[@as integer]], self.lines:remove(node))
               end
            end
         end
      end
   end
   return refuse("%s runs after %s; move it in the editor", producer.title, consumer.title)
end

---@param input kiln.Port
---@param line string  To run just before that input's node.
function Edit:add_line(input, line)
   if input.node and not input.node.line then
      refuse("%s is in an included file", input.node.title)
   end
   self.lines:add_after(
      input.node and self.lines:line_before(input.node) or self.lines:last(),
      "// @use " .. line
   )
end

---@param output kiln.Port
---@param input kiln.Port  The picture, or a parameter of a kernel in the text.
function Edit:connect_fixed(output, input)
   local patch, name = self.patch, input.memory
   local old = patch:source_of(input)
   if old and old.node.is_file then
      refuse("'%s' comes from its @file; change that in the editor", name)
   end
   local is_old_free = self:can_rename(old, input)
   if old and is_old_free then
      self:rename(old, self:new_name(old.node.title), input)
   end
   local index = input.node and input.node.index or #patch.nodes + 1
   local other =
      patch:writer_before(name, is_old_free and old and math.min(old.node.index, index) or index)
   if self:can_rename(output) and (not other or other.node.index < output.node.index) then
      self:rename(output, name)
   elseif output.type == "image" then
      local value = UseLines.quote(output == old and name or self:value_of(output, input))
      self:add_line(input, ("lib/copy.cl src=%s dst=%s"):format(value, name))
   else
      refuse("'%s' and '%s' are named in kernels; rename one in the editor", output.memory, name)
   end
end

---@param output kiln.Port
---@param input kiln.Port
---@param detached kiln.Port?
function Edit:connect(output, input, detached)
   if output.node == input.node then
      refuse(
         "a cycle: %s cannot take its own result; for the last frame's, use feedback",
         output.node.title
      )
   elseif output.type ~= input.type then
      refuse(
         "%s is %s, but %s takes %s",
         output.name,
         output.type,
         input.node and input.name or "the picture",
         input.type
      )
   elseif self.patch:source_of(input) ~= output then
      local reorder = self:plan_order(output.node, input.node)
      if self:is_free(input) then
         self.lines:set(input.node, input.name, self:value_of(output, input))
      else
         self:connect_fixed(output, input)
      end
      if detached and self:is_free(detached) then
         self.lines:set(detached.node, detached.name, nil)
      end
      reorder()
   end
end

---@param input kiln.Port
function Edit:disconnect(input)
   local source = self.patch:source_of(input)
   if self:is_free(input) then
      self.lines:set(input.node, input.name, nil)
      self.unwired = source
   elseif not input.node then
      refuse "the picture needs a source; drag another wire to it"
   elseif source and self:can_rename(source, input) then
      self:rename(source, self:new_name(source.node.title), input)
   else
      self:check_editable(input.node)
   end
end

---@param path string
---@param input kiln.Port?
function Edit:insert(path, input)
   local patch, stem, titles = self.patch, used_files.name_of(path), {}
   local reads, writes, is_image = library.main_parameters(paths.folder(patch.path), path)
   for _, node in ipairs(patch.nodes) do
      titles[node.title] = node.is_use
   end
   local title = library.free_name(stem, titles)
   local words = { UseLines.quote(path), title ~= stem and "as " .. title or nil }
   local function bind(parameter, value)
      words[#words + 1] = parameter and value and parameter .. "=" .. UseLines.quote(value) or nil
   end
   input = input or patch.out or { type = "" } --[[@as table]]
   local source = input.memory and patch:source_of(input)
   if not writes or (input.type == "image") ~= is_image or not reads and source then
      if reads and source then
         refuse("%s does not write %s, which is what this wire carries", stem, input.type)
      end
      bind(writes, self:new_name(title)) -- It is left for the user to wire.
   elseif self:is_free(input) then
      local name = self:new_name(title)
      bind(reads, source and (source.file or source.memory))
      bind(writes, name)
      self.lines:set(input.node, input.name, name)
   elseif source and source.node.is_file then
      refuse("'%s' comes from its @file; change that in the editor", input.memory)
   else
      local name = source and self:can_rename(source, input) and self:new_name(source.node.title)
      if name then
         self:rename(assert(source), name, input)
      end
      bind(reads, name or source and input.memory)
      bind(writes, input.memory)
   end
   self:add_line(input, table.concat(words, " "))
end

---What it wrote to gets what it read.
---@param node kiln.PatchNode
function Edit:remove(node)
   self:check_editable(node)
   local patch, input = self.patch, node.inputs[1]
   for i, output in ipairs(node.outputs) do
      local source = i == 1 and input and input.type == output.type and patch:source_of(input)
         or nil
      local readers, fixed = patch:readers_of(output), nil
      for _, reader in ipairs(readers) do
         fixed = not self:is_free(reader) and reader or fixed
      end
      if not fixed or source and source.memory == output.memory then
         for _, reader in ipairs(fixed and {} or readers) do
            self.lines:set(reader.node, reader.name, source and (source.file or source.memory))
         end
      elseif source and self:can_rename(source, input) then
         self:rename(source, output.memory, input)
      elseif source and output.type == "image" and not node.used.path:find "/copy%.cl$" then
         local value = UseLines.quote(source.file or source.memory)
         self.lines:add_after(
            node.line,
            ("// @use lib/copy.cl src=%s dst=%s"):format(value, output.memory)
         )
      elseif not fixed.node and not patch:writer_before("out", node.index) then
         refuse "the picture needs a source; wire another to it first"
      end
   end
   self.lines:remove(node)
end

---@param patch kiln.Patch
---@param text string
---@param action fun(edit: kiln.WiringEdit)
---@return string? text
---@return string? reason
local function apply(patch, text, action)
   local lines = UseLines.new(patch, text)
   if not lines then
      return nil, "the text has changed; save it, and correct any error"
   end
   local edit = setmetatable(
      { patch = patch, lines = lines, is_taken = { previous = true, out = true } },
      Edit
   )
   for name in pairs(patch.passes.plan.by_name) do
      edit.is_taken[name] = true
   end
   for _, node in ipairs(patch.nodes) do
      if
         UseLines.is_editable(patch, node)
         and not node.used.annotation.alias
         and node.title ~= used_files.name_of(node.used.path)
      then
         lines:pin_name(node)
      end
   end
   local is_done, problem = pcall(action, edit)
   if not is_done then
      return nil, type(problem) == "table" and problem.reason or error(problem, 0)
   end
   text = lines:text()
   for _, file in ipairs(patch.files) do
      local port, is_named = file.outputs[1], true
      if port.file then
         text, is_named = UseLines.name_file(text, port)
      end
      local is_wanted = port == edit.unwired
      for _, reader in ipairs(patch:readers_of(port)) do
         is_wanted = is_wanted or not edit:is_free(reader)
      end
      if is_wanted and not is_named and port.type == "image" then
         local line = ("// @use lib/copy.cl src=%s\n"):format(UseLines.quote(port.file))
         text = text:gsub("%s*$", "\n", 1) .. line
      end
   end
   return text
end

---@param patch kiln.Patch
---@param text string
---@param output kiln.Port
---@param input kiln.Port
---@param detached kiln.Port?  An input that the wire is moved from.
---@return string?, string?
function wiring.connect(patch, text, output, input, detached)
   return apply(patch, text, function(edit)
      edit:connect(output, input, detached)
   end)
end

---@param patch kiln.Patch
---@param output kiln.Port
---@param input kiln.Port
---@return string? # Why `connect` would refuse.
function wiring.refusal(patch, output, input)
   local built = patch.passes.problems.sources[1].source.main.unit.code
   return (select(2, wiring.connect(patch, built, output, input)))
end

---@param patch kiln.Patch
---@param text string
---@param input kiln.Port
---@return string?, string?
function wiring.disconnect(patch, text, input)
   return apply(patch, text, function(edit)
      edit:disconnect(input)
   end)
end

---@param patch kiln.Patch
---@param text string
---@param path string  From `wiring.library`.
---@param input kiln.Port?  It goes into the wire that ends there; by default, before the picture.
---@return string?, string?
function wiring.insert(patch, text, path, input)
   return apply(patch, text, function(edit)
      edit:insert(path, input)
   end)
end

---@param patch kiln.Patch
---@param text string
---@param node kiln.PatchNode
---@return string?, string?
function wiring.remove(patch, text, node)
   return apply(patch, text, function(edit)
      edit:remove(node)
   end)
end

---@param patch kiln.Patch
---@param text string
---@param node kiln.PatchNode
---@return string?, string?
function wiring.bypass(patch, text, node)
   return apply(patch, text, function(edit)
      edit:check_editable(node)
      edit.lines:toggle_bypass(node)
   end)
end

---@param patch kiln.Patch
---@return { path: string, name: string, summary: string }[]
function wiring.library(patch)
   return library.list(paths.folder(patch.path))
end

return wiring
