-- A scratch folder in which tests write files and run commands. tests/run removes it.
local Sandbox = {}
Sandbox.__index = Sandbox

Sandbox.BUILD = os.getenv "KILN_BUILD"
Sandbox.KILN = Sandbox.BUILD .. "/kiln"

function Sandbox.quote(word)
   return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

local function output_of(command)
   local pipe <close> = assert(io.popen(command))
   return pipe:read "l"
end

-- The top of the source tree.
Sandbox.ROOT = output_of "pwd"

-- LD_PRELOAD cannot name a path with a space, which the source tree's may have.
function Sandbox.shim(name)
   local file = ("/lib%s.so"):format(name or "shim")
   local link = output_of "mktemp -d" .. file
   assert(
      os.execute(("ln -s %s %s"):format(Sandbox.quote(Sandbox.BUILD .. "/tests" .. file), link))
   )
   return link
end

-- An ICD folder that offers one driver, or "all".
function Sandbox.icd_folder(driver)
   return os.getenv "KILN_TEST_WORK" .. "/icd/" .. driver
end

-- `files` maps relative paths to their content.
function Sandbox.new(files)
   local self = setmetatable({ folder = output_of "mktemp -d" }, Sandbox)
   for name, content in pairs(files or {}) do
      self:write(name, content)
   end
   return self
end

function Sandbox:path(name)
   return self.folder .. "/" .. name
end

function Sandbox:write(name, content)
   if name:find "/" then
      assert(os.execute("mkdir -p " .. Sandbox.quote(self:path(name:match "^(.*)/"))))
   end
   local file <close> = assert(io.open(self:path(name), "wb"))
   assert(file:write(content))
   return self:path(name)
end

-- Nil if there is no such file.
function Sandbox:read(name)
   local file <close> = io.open(self:path(name), "rb")
   return file and file:read "a"
end

-- A shell command for the words of `command`, with its other keys as environment variables.
function Sandbox:command_line(command)
   local words = { "cd", Sandbox.quote(self.folder), "&& exec env" }
   for name, value in pairs(command) do
      words[#words + 1] = type(name) == "string" and Sandbox.quote(name .. "=" .. value) or nil
   end
   for _, word in ipairs(command) do
      words[#words + 1] = Sandbox.quote(word)
   end
   return table.concat(words, " ")
end

-- Returns { status, stdout, stderr }. A signal gives a status of 128 plus its number.
function Sandbox:run(command, input)
   self:write(".stdin", input or "")
   local _, how, code = os.execute(self:command_line(command) .. " <.stdin >.stdout 2>.stderr")
   local result = { status = how == "signal" and 128 + code or code }
   result.stdout, result.stderr = self:read ".stdout", self:read ".stderr"
   assert(
      not result.stderr:find "Sanitizer" and not result.stderr:find "runtime error:",
      result.stderr
   )
   return result
end

function Sandbox:kiln(arguments, input)
   table.insert(arguments, 1, Sandbox.KILN)
   return self:run(arguments, input)
end

return Sandbox
