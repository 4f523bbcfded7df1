-- Random kernels of nested branches, loops, jumps and calls, one statement a line, and an
-- interpreter that runs them as a warp does: with a mask of the active lanes.
local random = require "support.random"

local warp_kernels = {}

-- Each statement is a function of the warp and a mask. It returns the lanes that go on, and puts
-- those that jump into `warp.jumps`.
local Writer = {}
Writer.__index = Writer

local function filter(mask, keeps)
   local kept = {}
   for _, lane in ipairs(mask) do
      kept[#kept + 1] = keeps(lane) and lane or nil
   end
   return kept
end

local function join(...)
   local all = {}
   for _, mask in ipairs { ... } do
      table.move(mask, 1, #mask, #all + 1, all)
   end
   return all
end

-- Returns a function that counts one step of a warp at that line.
function Writer:line(format, ...)
   self.lines[#self.lines + 1] = format:format(...)
   local totals = { lanes = 0, steps = 0, sectors = 0 }
   self.totals[#self.lines] = totals
   return function(mask)
      totals.lanes, totals.steps = totals.lanes + #mask, totals.steps + (mask[1] and 1 or 0)
      return totals
   end
end

function Writer:brace(text)
   self.lines[#self.lines + 1] = text
end

local function value(modulus)
   local shift = math.random(0, 5)
   return ("(x >> %d) %% %d"):format(shift, modulus),
      function(lane)
         return (lane.x >> shift) % modulus
      end
end

local KINDS = {}

function KINDS.update(self)
   local factor = 2 * math.random(1, 50) + 1
   local count = self:line("x = (x * %d + 7) %% 65521;", factor)
   return function(_, mask)
      count(mask)
      for _, lane in ipairs(mask) do
         lane.x = (lane.x * factor + 7) % 65521
      end
      return mask
   end
end

function KINDS.store(self)
   local text, index = value(random.pick { 7, 64, 1000 })
   local count = self:line("out[%s] = 1;", text)
   return function(_, mask)
      local totals, is_touched = count(mask), {}
      for _, lane in ipairs(mask) do
         local sector = index(lane) // 8
         totals.sectors, is_touched[sector] = totals.sectors + (is_touched[sector] and 0 or 1), true
      end
      return mask
   end
end

function KINDS.branch(self, scope)
   local text, test = value(math.random(2, 4))
   local count, yes = self:line("if (%s) {", text), self:block(scope)
   self:brace "} else {"
   local no = self:block(scope)
   self:brace "}"
   return function(warp, mask)
      count(mask)
      local taken = filter(mask, function(lane)
         return test(lane) ~= 0
      end)
      local others = filter(mask, function(lane)
         return test(lane) == 0
      end)
      return join(yes(warp, taken), no(warp, others))
   end
end

function KINDS.jump(self, scope)
   local word, text, test = random.pick(scope.jumps), value(math.random(3, 6))
   local count = self:line("if (!(%s))", text)
   local jump = self:line("%s;", word == "return" and scope.result or word)
   return function(warp, mask)
      local leaving = filter(mask, function(lane)
         return test(lane) == 0
      end)
      count(mask)
      jump(leaving)
      warp.jumps[word] = join(warp.jumps[word], leaving)
      return filter(mask, function(lane)
         return test(lane) ~= 0
      end)
   end
end

-- Runs an action, and adds the lanes that left it with that word.
local function catching(warp, word, action)
   local outer = warp.jumps[word]
   warp.jumps[word] = {}
   local rest = action()
   rest, warp.jumps[word] = join(rest, warp.jumps[word]), outer
   return rest
end

local HEADS = {
   "for (; k$ < n$; ) {",
   "while (k$ < n$) {",
   "for (k$ = 0; k$ < n$; x += 0) {",
   "for (;;) {",
   "do {",
}

-- The lines of its head are left out of the comparison.
function KINDS.loop(self, scope)
   local form, name, text, limit = math.random(#HEADS), #self.lines, value(4)
   local begin = self:line("uint k%d = 0, n%d = %s;", name, name, text)
   self:brace((HEADS[form]:gsub("%$", name)))
   self:brace(form == 4 and ("if (k%d >= n%d) break;"):format(name, name) or "")
   local turn = self:line("k%d++;", name)
   local body = self:block {
      depth = scope.depth,
      result = scope.result,
      jumps = { "break", "continue", "return" },
   }
   self:brace(form == 5 and ("} while (k%d < n%d);"):format(name, name) or "}")
   return function(warp, mask)
      local limits, done, turns = {}, {}, 0
      begin(mask)
      for _, lane in ipairs(mask) do
         limits[lane] = math.max(limit(lane), form == 5 and 1 or 0)
      end
      return catching(warp, "break", function()
         while mask[1] do
            done = join(
               done,
               filter(mask, function(lane)
                  return turns >= limits[lane]
               end)
            )
            mask = filter(mask, function(lane)
               return turns < limits[lane]
            end)
            turn(mask)
            mask, turns =
               catching(warp, "continue", function()
                  return body(warp, mask)
               end), turns + 1
         end
         return done
      end)
   end
end

function KINDS.switch(self, scope)
   local text, choose = value(4)
   local count, bodies = self:line("switch (%s) {", text), {}
   for case = 0, 2 do
      self:brace(("case %d: {"):format(case))
      bodies[case] = self:block {
         depth = scope.depth,
         result = scope.result,
         jumps = { "break", "break", "return" },
      }
      self:brace "}"
   end
   self:brace "}"
   return function(warp, mask)
      local cases, falling = {}, {}
      count(mask)
      for case = 0, 3 do
         cases[case] = filter(mask, function(lane)
            return choose(lane) == case
         end)
      end
      return catching(warp, "break", function()
         for case = 0, 2 do
            falling = bodies[case](warp, join(falling, cases[case]))
         end
         return join(falling, cases[3])
      end)
   end
end

function KINDS.call(self)
   if not self.functions[1] then
      return KINDS.update(self)
   end
   local number = math.random(#self.functions)
   local count, callee = self:line("x = f%d(out, x);", number), self.functions[number]
   return function(warp, mask)
      count(mask)
      return callee(warp, mask)
   end
end

local FLAT, NESTED =
   { "update", "update", "store", "call", "jump" }, { "branch", "loop", "loop", "switch" }

function Writer:block(outer)
   local scope, statements =
      { depth = outer.depth + 1, result = outer.result, jumps = outer.jumps }, {}
   for i = 1, math.random(1, 3) + (scope.depth == 1 and 2 or 0) do
      local is_nested = scope.depth < 3 and random.chance(0.45)
      statements[i] = KINDS[random.pick(is_nested and NESTED or FLAT)](self, scope)
   end
   return function(warp, mask)
      for _, statement in ipairs(statements) do
         mask = statement(warp, mask)
      end
      return mask
   end
end

function Writer:define(head, result)
   self:brace(head)
   local body = self:block { depth = 0, result = result, jumps = { "return" } }
   self:brace(result .. "; }")
   return function(warp, mask)
      return catching(warp, "return", function()
         return body(warp, mask)
      end)
   end
end

-- Returns the source of `k(global uint *out)`, and by line the sums of lanes, steps and sectors.
function warp_kernels.make(items, group, width)
   local self = setmetatable({ lines = {}, totals = {}, functions = {} }, Writer)
   for number = 1, 2 do
      self.functions[number] =
         self:define(("uint f%d(global uint *out, uint x) {"):format(number), "return x")
   end
   local kernel =
      self:define("kernel void k(global uint *out) { uint x = get_global_id(0) * 5;", "return")
   for start = 0, items - 1, group do
      for first = start, start + group - 1, width do
         local mask = {}
         for id = first, math.min(first + width, start + group) - 1 do
            mask[#mask + 1] = { x = 5 * id }
         end
         kernel({ jumps = {} }, mask)
      end
   end
   return table.concat(self.lines, "\n"), self.totals
end

return warp_kernels
