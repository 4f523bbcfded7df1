-- The graph's actions on a bare kernel. Each rewrites `@use` lines as one step of the editor's undo.
local palette = require "kiln.ui.palette"
local wiring = require "kiln.sketch.bare.wiring"

---@class kiln.PatchEdits
---@field session kiln.Session
---@field patch kiln.Patch
local PatchEdits = {}
PatchEdits.__index = PatchEdits

---@param session kiln.Session
---@param patch kiln.Patch
---@return kiln.PatchEdits
function PatchEdits.new(session, patch)
   return setmetatable({ session = session, patch = patch }, PatchEdits)
end

---@private
---@param edit fun(patch: kiln.Patch, text: string, ...): string?, string?  Returns the new text, or a reason.
---@param ... any
function PatchEdits:apply(edit, ...)
   local arguments = table.pack(...)
   self.session:model("editor"):rewrite(self.patch.path, function(text)
      local new, reason = edit(self.patch, text, table.unpack(arguments, 1, arguments.n))
      if not new then
         self.session:show_message(assert(reason), true)
      end
      return new
   end)
end

---@param output kiln.Port
---@param input kiln.Port
---@return string?
function PatchEdits:refusal(output, input)
   return wiring.refusal(self.patch, output, input)
end

---@param output kiln.Port
---@param input kiln.Port
---@param detached kiln.Port?  An input to disconnect in the same step.
function PatchEdits:connect(output, input, detached)
   self:apply(wiring.connect, output, input, detached)
end

---@param input kiln.Port
function PatchEdits:disconnect(input)
   self:apply(wiring.disconnect, input)
end

---@param node kiln.PatchNode
function PatchEdits:bypass(node)
   self:apply(wiring.bypass, node)
end

---@param node kiln.PatchNode
function PatchEdits:remove(node)
   self:apply(wiring.remove, node)
end

function PatchEdits:undo()
   self.session:model("editor"):undo_in(self.patch.path)
end

function PatchEdits:redo()
   self.session:model("editor"):redo_in(self.patch.path)
end

---@param input kiln.Port?  The chosen kernel goes into the wire that ends here, or else before the picture.
---@return fun(ui: kiln.Ui)
function PatchEdits:library_overlay(input)
   local actions = {}
   for i, entry in ipairs(wiring.library(self.patch)) do
      actions[i] = { title = entry.name .. ": " .. entry.summary, keys = entry.path }
      actions[i].run = function()
         self:apply(wiring.insert, entry.path, input)
      end
   end
   return palette.overlay(actions, "Type to find a kernel")
end

return PatchEdits
