-- Formats Lua 5.4 files with StyLua, or with --check lists those that would change.
--   lua5.4 scripts/format.lua [--check] FILE...
-- conda-forge's StyLua parses only Lua 5.1, so newer syntax is disguised for the trip. StyLua
-- never reorders operators, which is how each one finds its way back.

local STAND_INS =
   { ["//"] = "/", ["<<"] = "+", [">>"] = "+", ["|"] = "+", ["&"] = "+", ["~"] = "-" }
local ATTRIBUTES = { [" <close>"] = "__CLOSE_", [" <const>"] = "__CONST_" }

---The end of the comment, string or number that starts at `at`, if one does.
---@param code string
---@param at integer
---@return integer?
local function literal_end(code, at)
   local level = code:match("^%-%-%[(=*)%[", at) or code:match("^%[(=*)%[", at)
   if level then
      return select(2, code:find("]" .. level .. "]", at, true))
   end
   local quote = code:match("^[\"']", at)
   if not quote then
      return select(2, code:find("^%-%-[^\n]*", at))
         or select(2, code:find("^%d[%d.]*[eE][+-]%d", at))
   end
   repeat
      at = assert(code:find("[\\" .. quote .. "]", at + 1), "unfinished string")
      local is_escape = code:sub(at, at) == "\\"
      at = at + (is_escape and 1 or 0)
   until not is_escape
   return at
end

---Passes everything but literals through `replace`, a token at a time.
---@param code string
---@param replace fun(token: string): string
---@return string
local function map_tokens(code, replace)
   local parts, at = {}, 1
   while at <= #code do
      local last = literal_end(code, at)
      local token = last and code:sub(at, last)
         or code:match("^[%w_]+", at)
         or code:match("^ <c%l%l%l%l>", at)
         or code:match("^~=", at)
         or STAND_INS[code:sub(at, at + 1)] and code:sub(at, at + 1)
         or code:sub(at, at)
      parts[#parts + 1], at = last and token or replace(token), at + #token
   end
   return table.concat(parts)
end

---@param code string
---@return string
local function format(code)
   local operators, restored = {}, 0
   local disguised = map_tokens(code, function(token)
      operators[#operators + 1] = (STAND_INS[token] or token):find "^[/+-]$" and token or nil
      return STAND_INS[token] or ATTRIBUTES[token] or token
   end)
   local path = os.tmpname()
   assert(assert(io.open(path, "w")):write(disguised)):close()
   local stylua = assert(io.popen("stylua --config-path .stylua.toml - <" .. path))
   local formatted, succeeded = stylua:read "a", stylua:close()
   os.remove(path)
   assert(succeeded, "StyLua failed")
   return map_tokens(formatted, function(token)
      if token:find "^[/+-]$" then
         restored = restored + 1
         return operators[restored]
      end
      return (token:gsub("__CLOSE_$", " <close>"):gsub("__CONST_$", " <const>"))
   end)
end

local is_checking, is_clean = arg[1] == "--check", true
for _, path in ipairs { table.unpack(arg, is_checking and 2 or 1) } do
   local file = assert(io.open(path))
   local code = file:read "a"
   file:close()
   local succeeded, result = pcall(format, code)
   if not succeeded or result ~= code and is_checking then
      print(
         ("%s: %s"):format(path, succeeded and "not formatted; run scripts/lint --fix" or result)
      )
      is_clean = false
   elseif result ~= code then
      assert(assert(io.open(path, "w")):write(result)):close()
   end
end
os.exit(is_clean)
