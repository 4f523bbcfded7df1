-- The preprocessed code that one kernel depends on, without layout. Where it is equal, an edit has
-- left the kernel alone. In doubt it holds too much, which only costs a build or a measurement.
local frontend = require "kiln.compiler.frontend"
local literals = require "kiln.compiler.literals"
local object = require "kiln.cl.object"
local scan = require "kiln.compiler.scan"
local tables = require "kiln.util.tables"

local fingerprint = {}

---@param code string
---@return table<string, true>
local function words_of(code)
   local words = {}
   for word in code:gmatch "[%a_][%w_]*" do
      words[word] = true
   end
   return words
end

---A space counts only in a literal, and where two tokens would otherwise run together.
---@param code string
---@return string
local function without_layout(code)
   local masked = scan.mask(code)
   local spaced = masked:gsub("%s+", " ")
   local tight = spaced:gsub("() ", function(at)
      local pair = spaced:sub(at - 1, at - 1) .. spaced:sub(at + 1, at + 1)
      return (pair:find "^[%w_.][%w_.]" or pair:find "^[-+*/&|<>=!^%%][-+*/&|<>=]") and " " or ""
   end)
   local parts = { tight }
   for first, _, after in masked:gsub("\\.", "__"):gmatch "()([\"'])[^\n]-%2()" do
      parts[#parts + 1] = code:sub(first --[[@as integer]], after - 1)
   end
   return table.concat(parts, " ")
end

---@param parsed kiln.ParsedProgram  With an outline.
---@param kernel string
---@return table<string, true>
local function reachable(parsed, kernel)
   if not parsed.failure then
      return frontend.reachable(parsed, kernel)
   end
   -- clang drops a statement or a function that has an error, so any word may be a call, also
   -- between the functions that it found.
   local code, functions, between, copied = assert(parsed.preprocessed), {}, {}, 0
   for i, outlined in ipairs(parsed.functions) do
      functions[i] =
         { name = outlined.name, calls = words_of(code:sub(outlined.first, outlined.last)) }
      between[i], copied = code:sub(copied + 1, outlined.first - 1), outlined.last
   end
   between[#between + 1] = code:sub(copied + 1)
   functions[#functions + 1] = { name = kernel, calls = words_of(table.concat(between, " ")) }
   return frontend.reachable({ functions = functions }, kernel)
end

---A type that is defined in a function's head, and an extension that its body enables, outlast it.
---@param code string  Of a function.
---@return boolean
local function affects_others(code)
   return not scan.mask(code):find "^[^{]*%b{}$" or code:find "OPENCL%s+EXTENSION" ~= nil
end

---@class kiln.Fingerprint
---@field parts string[]  All of the program but the functions that the kernel does not need.
---@field functions kiln.OutlinedFunction[]  Those that it does.

---@type table<kiln.ParsedProgram, { shared: table<string, true>, of: table<string, kiln.Fingerprint> }>
local known = setmetatable({}, { __mode = "k" })

---@param parsed kiln.ParsedProgram  With an outline.
---@return table<string, true> # The functions that every kernel needs.
local function find_shared(parsed)
   local calls = tables.copy(parsed.outer_calls)
   for _, outlined in ipairs(parsed.functions) do
      if affects_others(parsed.preprocessed:sub(outlined.first, outlined.last)) then
         calls[outlined.name] = true
      end
   end
   local functions =
      table.move(parsed.functions, 1, #parsed.functions, 2, { { name = "", calls = calls } })
   return frontend.reachable({ functions = functions }, "")
end

---@param parsed kiln.ParsedProgram  With an outline.
---@param kernel string
---@return kiln.Fingerprint
function fingerprint.of(parsed, kernel)
   known[parsed] = known[parsed] or { shared = find_shared(parsed), of = {} }
   local shared, prints = known[parsed].shared, known[parsed].of
   if not prints[kernel] then
      local code, reached = assert(parsed.preprocessed), reachable(parsed, kernel)
      local parts, functions, between, copied = {}, {}, {}, 0
      for _, outlined in ipairs(parsed.functions) do
         between[#between + 1], copied = code:sub(copied + 1, outlined.first - 1), outlined.last
         if reached[outlined.name] or shared[outlined.name] then
            parts[#parts + 1], between = table.concat(between, " "), {}
            parts[#parts + 1] = code:sub(outlined.first, outlined.last)
            functions[#functions + 1] = outlined
         end
      end
      parts[#parts + 1] = table.concat(between, " ") .. " " .. code:sub(copied + 1)
      prints[kernel] = { parts = parts, functions = functions }
   end
   return prints[kernel]
end

---@param a kiln.Fingerprint
---@param b kiln.Fingerprint
---@return boolean
function fingerprint.matches(a, b)
   local is_equal = #a.parts == #b.parts
   for i, part in ipairs(a.parts) do
      is_equal = is_equal
         and (part == b.parts[i] or without_layout(part) == without_layout(b.parts[i]))
   end
   return is_equal
end

---@param build kiln.Build
---@return boolean
local function needs_parsing(build)
   return not build.parsed and object.is_live(build.context)
end

---@param build kiln.Build
---@return kiln.ParsedProgram? # Nil if there is no outline.
function fingerprint.parse(build)
   local parsed = needs_parsing(build) and frontend.of(build) or build.parsed
   return parsed and parsed.preprocessed and parsed or nil
end

---@param old kiln.Build
---@param new kiln.Build
---@return boolean
local function has_same_text(old, new)
   return old.source.text == new.source.text and old.source.spirv == new.source.spirv
end

---@param old kiln.Build
---@param new kiln.Build
---@return kiln.Build[] # Those that `is_same` would have to parse.
function fingerprint.find_unparsed(old, new)
   local found = {}
   if old.options == new.options and not has_same_text(old, new) then
      found[#found + 1] = needs_parsing(old) and old or nil
      found[#found + 1] = needs_parsing(new) and new or nil
   end
   return found
end

---@param parsed kiln.ParsedProgram  With an outline.
---@param kernel string
---@return kiln.Fingerprint # For a temporary build, that of the true one.
local function as_written(parsed, kernel)
   local own, parts = fingerprint.of(parsed, kernel), {}
   for i, part in ipairs(own.parts) do
      parts[i] = parsed.numbers and literals.unmark(part, parsed.numbers) or part
   end
   return { parts = parts, functions = own.functions }
end

---Without an outline, any edit counts.
---@param old kiln.Build
---@param new kiln.Build
---@param kernel string
---@return boolean
function fingerprint.is_same(old, new, kernel)
   if old.options ~= new.options or has_same_text(old, new) then
      return old.options == new.options
   end
   local before, after = fingerprint.parse(old), fingerprint.parse(new)
   return before ~= nil
      and after ~= nil
      and fingerprint.matches(as_written(before, kernel), as_written(after, kernel))
end

---@param build kiln.Build
---@param kernel string
---@param pattern string
---@return boolean # Whether the kernel may call a function whose name matches, at any depth.
function fingerprint.calls(build, kernel, pattern)
   local parsed = fingerprint.parse(build)
   for name in pairs(parsed and reachable(parsed, kernel) or words_of(build.source.text)) do
      if name:find(pattern) then
         return true
      end
   end
   return false
end

return fingerprint
