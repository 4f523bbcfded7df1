-- A program without its comments and function bodies: all that its types depend on. Probes built
-- on it are quick to compile, and stay cached while the user edits kernels.
local scan = require "kiln.core.compiler.scan"
local text = require "kiln.core.text"

local skeletons = {}

---Directives, and the runs of code between them, each on one line.
---@alias kiln.Skeleton string[]

---@param run string
---@param open integer  The position of a `{` after a `)`.
---@param close integer
---@return boolean
local function is_function_body(run, open, close)
   -- `typedef struct ALIGNED(16) {` and `DECLARE(Name) { ... };` only look like functions.
   local head = run:sub(math.max(1, open - 400), open - 1):match "[^;}]*$"
   local without_calls = head:gsub("[%w_]+%s*%b()", "")
   local last_word = without_calls:match "([%w_]+)%s*$"
   local is_type = head:find "%f[%w_]typedef%f[^%w_]"
      or last_word == "struct"
      or last_word == "union"
      or last_word == "enum"
   return not is_type and not head:find "=" and not run:find("^%s*[%w_]*%s*[;,]", close + 1)
end

---@param run string
---@return string
local function empty_bodies(run)
   local parts, copied, at = {}, 0, 1
   while true do
      local _, open = run:find("%)%s*{", at)
      if not open then
         break
      end
      local _, close = run:find("^%b{}", open)
      at = open + 1
      if close and is_function_body(run, open, close) then
         parts[#parts + 1] = run:sub(copied + 1, open)
         copied, at = close - 1, close
      end
   end
   return table.concat(parts) .. run:sub(copied + 1)
end

---@param code string
---@param keep_bodies boolean?
---@return kiln.Skeleton
function skeletons.make(code, keep_bodies)
   local masked = scan.mask(code)
   local lines, run, copied = {}, {}, 0
   local function end_run()
      local joined = table.concat(run):gsub("%s+", " ")
      joined = text.trim(keep_bodies and joined or empty_bodies(joined))
      lines[#lines + 1], run = joined ~= "" and joined or nil, {}
   end
   for _, directive in ipairs(scan.directives(masked)) do
      run[#run + 1], copied = masked:sub(copied + 1, directive.first - 1), directive.last
      if not (directive.name == "pragma" and directive.rest:find "unroll") then
         end_run()
         lines[#lines + 1] = text.trim("#" .. directive.name .. " " .. directive.rest)
      end
   end
   run[#run + 1] = masked:sub(copied + 1)
   end_run()
   return lines
end

---Names the parentheses that are not matched within `run`, so that it can be a macro's argument.
---@param run string
---@return string
local function balance(run)
   local open, unmatched = {}, {}
   for position, mark in run:gmatch "()([()])" do
      if mark == "(" then
         open[#open + 1], unmatched[position] = position, " KILN_OPEN "
      elseif #open > 0 then
         unmatched[table.remove(open)] = nil
      else
         unmatched[position] = " KILN_CLOSE "
      end
   end
   return (run:gsub("()[()]", unmatched))
end

---OpenCL C that defines `kiln_expanded`: the skeleton as the driver's preprocessor sees it.
---@param skeleton kiln.Skeleton
---@return string
function skeletons.quote(skeleton)
   local lines = {
      "#define KILN_QUOTE(code) #code",
      '#define KILN_EXPAND(code) KILN_QUOTE(code) "\\n"',
      '__constant char kiln_expanded[] = ""',
   }
   for _, line in ipairs(skeleton) do
      if not line:find "^#" then
         lines[#lines + 1] = "KILN_EXPAND((" .. balance(line) .. "))"
      elseif not line:find "^#pragma" then
         lines[#lines + 1] = line
      end
   end
   return table.concat(lines, "\n") .. "\n;\n"
end

---@param expanded string  The value of `kiln_expanded`.
---@return string
function skeletons.unquote(expanded)
   return (expanded:gsub("%(([^\n]*)%)\n", "%1\n"):gsub("KILN_OPEN", "("):gsub("KILN_CLOSE", ")"))
end

return skeletons
