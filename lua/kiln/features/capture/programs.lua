-- The application's programs, by the numbers that the layer knows them by. Equal programs share one.
-- The disk cache remembers the source of each binary, for applications that keep those.
local Program = require "kiln.features.capture.program"
local disk_cache = require "kiln.compiler.disk_cache"
local files = require "kiln.util.files"
local native = require "kiln.native"
local text = require "kiln.util.text"

---@class kiln.AppPrograms
---@field list kiln.AppProgram[]
---@field private by_key table<string, kiln.AppProgram>
---@field private by_binary table<string, kiln.AppProgram>
local Programs = {}
Programs.__index = Programs

---@return kiln.AppPrograms
function Programs.new()
   return setmetatable({ list = {}, by_key = {}, by_binary = {} }, Programs)
end

---@param units kiln.AppUnit[]
---@param link_options string?
---@return kiln.AppProgram
function Programs:add(units, link_options)
   local program = Program.new(units, link_options)
   local key = table.concat({
      program.digest,
      program.problem or program.variant,
      table.concat(program.refused, " "),
   }, "\0")
   if not self.by_key[key] then
      program.id = #self.list + 1
      self.list[program.id], self.by_key[key] = program, program
   end
   return self.by_key[key]
end

---@param id integer
---@return kiln.AppProgram
function Programs:get(id)
   return self.list[id] or self:add {}
end

---@param code string
---@return string # Up to its first zero byte, as drivers read it.
local function clean(code)
   -- PyOpenCL appends a line that differs in every run.
   code = code:match("^[^\0]*"):gsub("\n\n__constant int pyopencl_defeat_cache_%x+ = 0;$", "")
   return text.normalize(code)
end

---@param conversation kiln.Conversation
---@return kiln.AppProgram
function Programs:read_build(conversation)
   local known, is_specialized = self:get(conversation:number()), conversation:number() ~= 0
   local code, spirv = clean(conversation:text()), conversation:text()
   local unit = { options = conversation:text(), folder = conversation:text(), texts = {} }
   unit.folder = (unit.folder == "" or unit.folder == native.file.real_path ".") and "."
      or unit.folder
   while conversation:has_more() do
      local name = conversation:text()
      unit.texts[name] = clean(conversation:text())
   end
   if code == "" and spirv == "" then -- It was made from a binary.
      return known
   end
   unit.code, unit.spirv, unit.is_specialized =
      code ~= "" and code or nil, code == "" and spirv or nil, is_specialized
   return self:add { unit }
end

---@param conversation kiln.Conversation
---@return kiln.AppProgram
function Programs:read_link(conversation)
   local options, units = conversation:text(), {}
   while conversation:has_more() do
      local input = self:get(conversation:number())
      if #input.units == 0 then
         return input
      end
      table.move(input.units, 1, #input.units, #units + 1, units)
      options = options .. " " .. (input.link_options or "")
   end
   return self:add(units, options)
end

---@param binary string
---@return string
local function key_of(binary)
   return ("source of a binary 1\0%d\0%s"):format(#binary, files.digest(binary))
end

---@param program kiln.AppProgram
---@param binary string
function Programs:remember(program, binary)
   local key = key_of(binary)
   if binary ~= "" and #program.units > 0 and self.by_binary[key] ~= program then
      self.by_binary[key] = program
      disk_cache.put(key, native.serializer.encode { program.units, program.link_options })
   end
end

---@param binary string
---@return kiln.AppProgram
function Programs:recall(binary)
   local key = key_of(binary)
   if not self.by_binary[key] then
      self.by_binary[key] =
         self:add(table.unpack(native.serializer.decode(disk_cache.get(key) or "") or { {} }))
   end
   return self.by_binary[key]
end

return Programs
