-- Random kernels with one statement on each line, and an interpreter of them in Lua. It lists the
-- lines at which a debugger's `step` stops, with the text of every variable there.
local random = require "support.random"

local evaluated_kernels = {}

local pick, chance, MASK = random.pick, random.chance, 0xFFFFFFFF

-- A uint or a float is a cell { value }. The other types are sequences of cells. A pointer is a cell
-- whose value is { cells, index, name }.
local function cells(...)
   local list = {}
   for i, value in ipairs { ... } do
      list[i] = { value }
   end
   return list
end

local function braces(list, first, last)
   local texts = {}
   for i = first, last do
      texts[#texts + 1] = list[i][1]
   end
   return "{" .. table.concat(texts, ", ") .. "}"
end

local function describe(variable)
   local value = variable.value
   if variable.type == "Pair" then
      return ("{a = %d, b = %s}"):format(value[1][1], braces(value, 2, 3))
   elseif variable.type == "pointer" then
      return ("%s + %d"):format(value[1].name, value[1].index)
   end
   return value[2] and braces(value, 1, #value) or tostring(value[1])
end

local Maker = {}
Maker.__index = Maker

function Maker:add_line(text)
   self.lines[#self.lines + 1] = text
   return #self.lines
end

function Maker:find(type)
   local found = {}
   for _, variable in ipairs(self.scope) do
      found[#found + 1] = variable.type == type and variable.name or nil
   end
   return found[1] and pick(found)
end

local function lookup(frame, name)
   for _, variable in ipairs(frame) do
      if variable.name == name then
         return variable.value
      end
   end
end

-- Returns the text of a uint's lvalue, and a function from a frame to its cell.
function Maker:place(depth)
   local type = pick { "uint", "uint", "uint4", "Pair", "array", "pointer" }
   local name = self:find(type)
   if not name then
      return self:place(depth)
   elseif type == "array" then
      local text, index = self:number(depth + 1)
      return ("%s[%s & 3]"):format(name, text),
         function(frame)
            return lookup(frame, name)[(index(frame) & 3) + 1]
         end
   end
   local parts = ({ uint4 = { ".x", ".y", ".z", ".w" }, Pair = { ".a", ".b.x", ".b.y" } })[type]
   local part = parts and math.random(#parts)
   return type == "pointer" and "(*" .. name .. ")" or name .. (part and parts[part] or ""),
      function(frame)
         local value = lookup(frame, name)
         return type == "pointer" and value[1].cells[value[1].index + 1]
            or part and value[part]
            or value
      end
end

local OPERATORS = {
   {
      "(%s + %s)",
      function(a, b)
         return a + b
      end,
   },
   {
      "(%s * %s)",
      function(a, b)
         return a * b
      end,
   },
   {
      "(%s - %s)",
      function(a, b)
         return a - b
      end,
   },
   {
      "(%s ^ %s >> 3)",
      function(a, b)
         return a ~ b >> 3
      end,
   },
   { "max(%s, %s)", math.max },
   {
      "(%s & 1 ? %s : 9u)",
      function(a, b)
         return a & 1 == 1 and b or 9
      end,
   },
   {
      "(uint)((float)(%s & 7) * 1.5f + (%s & 3))",
      function(a, b)
         return math.floor((a & 7) * 1.5 + (b & 3))
      end,
   },
}

-- Returns the text of a uint, and a function from a frame to its value.
function Maker:number(depth)
   if depth > 2 or chance(0.15) then
      local constant = math.random(0, 99)
      return constant .. "u", function()
         return constant
      end
   elseif chance(0.5) then
      local text, cell = self:place(depth)
      return text, function(frame)
         return cell(frame)[1]
      end
   end
   local operator = pick(OPERATORS)
   local left_text, left = self:number(depth + 1)
   local right_text, right = self:number(depth + 1)
   return operator[1]:format(left_text, right_text),
      function(frame)
         return operator[2](left(frame), right(frame)) & MASK
      end
end

function Maker:stop(frame, line)
   local texts = {}
   for i, variable in ipairs(frame) do
      texts[i] = variable.name .. " = " .. describe(variable)
   end
   table.insert(self.stops, ("%d: %s"):format(line, table.concat(texts, "; ")))
end

-- A statement is a function of a frame, which may return "break" or "continue".
function Maker:simple(text, run)
   local line = self:add_line(text)
   return function(frame)
      self:stop(frame, line)
      return run(frame)
   end
end

local DECLARATIONS = {
   uint = {
      "uint $ = A;",
      function(a)
         return { a }
      end,
   },
   float = {
      "float $ = (A & 15) * 0.25f - (B & 7);",
      function(a, b)
         return { (a & 15) * 0.25 - (b & 7) }
      end,
   },
   uint4 = {
      "uint4 $ = (uint4)(A, 2, B, 4) + 1;",
      function(a, b)
         return cells(a + 1 & MASK, 3, b + 1 & MASK, 5)
      end,
   },
   Pair = {
      "Pair $ = {A, (uint2)(7, B)};",
      function(a, b)
         return cells(a, 7, b)
      end,
   },
   array = {
      "uint $[4] = {A, 1, B};",
      function(a, b)
         return cells(a, 1, b, 0)
      end,
   },
}

function Maker:declaration()
   local type, name =
      pick { "uint", "float", "uint4", "Pair", "array", "pointer" }, "v" .. #self.lines
   local array = self:find "array"
   local a_text, a = self:number(1)
   local b_text, b = self:number(1)
   local declaration = type == "pointer" and { "uint *$ = " .. array .. " + (A & 3);" }
      or DECLARATIONS[type]
   table.insert(self.scope, { name = name, type = type })
   return self:simple(
      declaration[1]:gsub("[$AB]", { ["$"] = name, A = a_text, B = b_text }),
      function(frame)
         local value = declaration[2] and declaration[2](a(frame), b(frame))
            or {
               {
                  cells = lookup(frame, array),
                  index = a(frame) & 3,
                  name = self.array_names[lookup(frame, array)],
               },
            }
         self.array_names[value] = name
         table.insert(frame, { name = name, type = type, value = value })
      end
   )
end

function Maker:assignment()
   local place_text, place = self:place(1)
   local value_text, value = self:number(0)
   local kind = pick { "=", "+=", "^=", "++" }
   return self:simple(
      place_text .. (kind == "++" and kind or (" %s %s"):format(kind, value_text)) .. ";",
      function(frame)
         local cell, new = place(frame), value(frame)
         cell[1] = (
            kind == "=" and new
            or kind == "^=" and cell[1] ~ new
            or cell[1] + (kind == "++" and 1 or new)
         ) & MASK
      end
   )
end

function Maker:block(count, depth, is_in_loop)
   local known, list = #self.scope, {}
   for i = 1, count do
      list[i] = self:statement(depth, is_in_loop)
   end
   table.move({}, 1, #self.scope - known, known + 1, self.scope)
   return function(frame, before_leaving)
      local outer, jump = #frame, nil
      for _, statement in ipairs(list) do
         jump = jump or statement(frame)
      end
      local _ = before_leaving and before_leaving()
      table.move({}, 1, #frame - outer, outer + 1, frame)
      return jump
   end
end

function Maker:branch(depth, is_in_loop)
   local text, condition = self:number(1)
   local yes, no
   local statement = self:simple(("if (%s & 2) {"):format(text), function(frame)
      return (condition(frame) & 2 > 0 and yes or no)(frame)
   end)
   yes = self:block(math.random(2), depth + 1, is_in_loop)
   self:add_line "} else {"
   no = self:block(math.random(0, 1), depth + 1, is_in_loop)
   self:add_line "}"
   return statement
end

-- The counter has a type that nothing assigns to.
function Maker:loop(depth)
   local name, turns, line, body = "k" .. #self.lines, math.random(0, 4), #self.lines + 1, nil
   local statement = self:simple(
      ("for (int %s = 0; %s < %d; %s++) {"):format(name, name, turns, name),
      function(frame)
         local counter = { 0 }
         table.insert(frame, { name = name, type = "int", value = counter })
         while counter[1] < turns and body(frame) ~= "break" do
            self:stop(frame, line)
            counter[1] = counter[1] + 1
         end
         table.remove(frame)
      end
   )
   body = self:block(math.random(3), depth + 1, true)
   self:add_line "}"
   return statement
end

function Maker:call()
   local helper, array, target = pick(self.helpers), self:find "array", self:find "uint"
   local text, value = self:number(1)
   return self:simple(
      ("%s = %s(%s, %s + 1);"):format(target, helper.name, text, array),
      function(frame)
         local pointed = lookup(frame, array)
         lookup(frame, target)[1] = helper.run(
            value(frame),
            { cells = pointed, index = 1, name = self.array_names[pointed] }
         )
      end
   )
end

function Maker:statement(depth, is_in_loop)
   if is_in_loop and depth > 1 and chance(0.15) then
      local jump = pick { "break", "continue" }
      return self:simple(jump .. ";", function()
         return jump
      end)
   elseif depth < 3 and chance(0.3) then
      return (chance(0.5) and self.branch or self.loop)(self, depth, is_in_loop)
   elseif self.helpers[1] and chance(0.2) then
      return self:call()
   end
   return (chance(0.4) and self.declaration or self.assignment)(self)
end

-- Every function starts with a uint and an array, so that there is always something to name.
function Maker:start(first)
   table.insert(self.scope, { name = "own", type = "array" })
   return self:simple(("uint own[4] = {%s, 5, 6, 7};"):format(first), function(frame)
      local value = cells(lookup(frame, first)[1], 5, 6, 7)
      self.array_names[value] = "own"
      table.insert(frame, { name = "own", type = "array", value = value })
   end)
end

function Maker:add_helper()
   local name = "helper" .. #self.lines
   self:add_line(("uint %s(uint x, uint *p) {"):format(name))
   self.scope = { { name = "x", type = "uint" }, { name = "p", type = "pointer" } }
   local start = self:start "x"
   local body = self:block(4, 1)
   local text, result = self:number(0)
   local finish = self:simple(("return %s;"):format(text), result)
   self:add_line "}"
   table.insert(self.helpers, {
      name = name,
      run = function(x, p)
         local frame =
            { { name = "x", value = { x } }, { name = "p", type = "pointer", value = { p } } }
         start(frame)
         local known = #frame
         body(frame, function()
            known = finish(frame)
         end)
         return known
      end,
   })
end

-- Returns the code of `kernel void k(global uint *out)`, and a function from an ID to its stops.
function evaluated_kernels.make(statements)
   local self = setmetatable({ lines = {}, helpers = {}, array_names = {} }, Maker)
   self:add_line "typedef struct { uint a; uint2 b; } Pair;"
   self:add_helper()
   self:add_helper()
   self:add_line "kernel void k(global uint *out) {"
   self.scope = { { name = "id", type = "uint" } }
   local first = self:simple("uint id = get_global_id(0);", function(frame)
      table.insert(frame, { name = "id", value = { frame.id } })
   end)
   local start, body = self:start "id", self:block(statements, 0)
   local last = self:add_line "}"
   return table.concat(self.lines, "\n"),
      function(id)
         local frame =
            { id = id, { name = "out", type = "pointer", value = { { name = "out", index = 0 } } } }
         self.stops = {}
         first(frame)
         start(frame)
         body(frame, function()
            self:stop(frame, last)
         end)
         return self.stops
      end
end

return evaluated_kernels
