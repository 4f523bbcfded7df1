-- Temporary builds, for edits that change only numbers. Those literals become hidden arguments, so
-- that a further change of them needs neither the front end nor the driver's compiler.
--
-- Only a temporary build's checked kernels are stand-ins. Its source and its plain build are the
-- true ones, and so is whatever a tool makes of them.
local builds = require "kiln.compiler.build"
local frontend = require "kiln.compiler.frontend"
local literals = require "kiln.compiler.literals"
local native = require "kiln.native"

---A program in which some literals are marked. It serves every source that differs only in those.
---@class kiln.Template
---@field build kiln.Build  The first that was made of it. The others reuse its kernels.
---@field places kiln.LiteralPlace[]
---@field parsed string  Serialized, with the columns of the marked text.

---@class kiln.Drafts
---@field private templates kiln.Template[]
local Drafts = {}
Drafts.__index = Drafts

local MAX_NUMBERS = 8 -- As in src/opencl/kernel.h.

---@return kiln.Drafts
function Drafts.new()
   return setmetatable({ templates = {} }, Drafts)
end

---@param build kiln.Build
---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@return kiln.LiteralPlace[]? # Nil unless the build's program differs only in those.
local function find_changes(build, context, source, options)
   local is_alike = build.make_plain and build.context == context and build.options == options
   return is_alike and literals.compare(build.source, source) or nil
end

---@param a kiln.LiteralPlace[]
---@param b kiln.LiteralPlace[]
---@return kiln.LiteralPlace[] # In order.
local function unite(a, b)
   local by_key, list = {}, {}
   for _, places in ipairs { a, b } do
      for _, place in ipairs(places) do
         by_key[place.line << 32 | place.index] = place
      end
   end
   for _, place in pairs(by_key) do
      list[#list + 1] = place
   end
   table.sort(list, function(x, y)
      return x.line < y.line or x.line == y.line and x.index < y.index
   end)
   return list
end

---@param template kiln.Template
---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@return boolean
local function serves(template, context, source, options)
   local changes = find_changes(template.build, context, source, options)
   return changes ~= nil and #unite(template.places, changes) == #template.places
end

---A literal that needs to be constant makes clang fail. One in a comment or in unused text leaves no
---marker, and one in a string or a pragma leaves one that is not a call.
---@param base kiln.Build
---@param source kiln.Source
---@param places kiln.LiteralPlace[]
---@return string? # As `kiln.Template` has it.
local function parse_marked(base, source, places)
   local parsed = frontend.parse(base.context, source, base.options, {
      has_assertions = base.parsed.has_assertions,
      marked_lines = literals.mark(source, places).lines,
   })
   local is_used, count = {}, 0
   for lane in (not parsed.failure and parsed.preprocessed or ""):gmatch "kiln_number%((%d+)%)" do
      is_used[tonumber(lane)], count = true, count + 1
   end
   for lane = 0, #places - 1 do
      if not is_used[lane] or count ~= parsed.number_count then
         return nil
      end
   end
   return native.serializer.encode(parsed)
end

---@param template kiln.Template
---@param source kiln.Source  One that it serves.
---@return kiln.ParsedProgram
local function fill_in(template, source)
   local parsed, marking =
      native.serializer.decode(template.parsed), literals.mark(source, template.places)
   local function move(position)
      local column = position.column
      for _, shift in ipairs(marking.shifts[position.line] or {}) do
         position.column = column >= shift[1] and column + shift[2] or position.column
      end
   end
   frontend.visit_positions(parsed, move)
   for _, comment in ipairs(parsed.comments) do
      move(comment)
   end
   -- Other numbers may make other accesses, so no launch vouches for a later one.
   parsed.numbers, parsed.dependences = marking.numbers, {}
   return parsed
end

---@private
---@param base kiln.Build
---@param source kiln.Source
---@param changes kiln.LiteralPlace[]
---@return kiln.Template? # Without its build. It also has the numbers that were changed before.
function Drafts:make_template(base, source, changes)
   local places = changes
   for _, template in ipairs(self.templates) do
      local all = serves(template, base.context, base.source, base.options)
         and unite(template.places, places)
      places = all and #all <= MAX_NUMBERS and all or places
   end
   local parsed = #places <= MAX_NUMBERS and parse_marked(base, source, places)
   return parsed and { places = places, parsed = parsed } or nil
end

---@private
---@param bases kiln.Build[]
---@param context kiln.Context
---@param source kiln.Source
---@param options string
---@return kiln.Template?
function Drafts:find_template(bases, context, source, options)
   for _, template in ipairs(self.templates) do
      if serves(template, context, source, options) then
         return template
      end
   end
   for _, base in ipairs(bases) do
      local changes = find_changes(base, context, source, options)
      if changes and changes[1] then
         return self:make_template(base, source, changes)
      end
   end
end

---Keeps, for each program, the latest template that serves it.
---@private
---@param bases kiln.Build[]
function Drafts:forget_unused(bases)
   local is_served, kept = {}, {}
   for _, template in ipairs(self.templates) do
      for _, base in ipairs(bases) do
         if not is_served[base] and serves(template, base.context, base.source, base.options) then
            is_served[base] = true
            kept[kept[#kept] == template and #kept or #kept + 1] = template
         end
      end
   end
   self.templates = kept
end

---@return boolean # Whether some program has lately had only its numbers changed.
function Drafts:has_templates()
   return self.templates[1] ~= nil
end

---@param bases kiln.Build[]  The programs before an edit.
---@param excluded table<string, true>  Kernels that must not be stand-ins.
---@return function # For `builds.draft`, while the edited programs are built.
function Drafts:after_edit(bases, excluded)
   self:forget_unused(bases)
   return function(context, source, request, make_plain)
      local template = not request.is_builtin
         and self:find_template(bases, context, source, request.options)
      local parsed = template and fill_in(template, source)
      if not (template and parsed) then
         return nil
      end
      for name in pairs(excluded) do
         if frontend.reachable(parsed, name).kiln_number then
            return nil
         end
      end
      local build = builds.instrument(context, source, request, make_plain, parsed)
      if build and not template.build then
         template.build = build
         table.insert(self.templates, 1, template)
      end
      return build
   end
end

return Drafts
