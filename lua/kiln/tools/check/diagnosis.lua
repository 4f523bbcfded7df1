-- Turns one of Oclgrind's reports into a finding in the user's names, or drops it as a false alarm.
local diagnostics = require "kiln.core.compiler.diagnostics"
local elements = require "kiln.tools.elements"
local names = require "kiln.tools.check.names"
local oclgrind = require "kiln.tools.check.oclgrind"
local scan = require "kiln.core.compiler.scan"
local text = require "kiln.core.text"
local types = require "kiln.core.types"

---One launch's reports share this.
---@class kiln.Diagnosis
---@field launch kiln.CheckedLaunch
---@field source kiln.Source
---@field memo table  What has been worked out about the source.
local Diagnosis = {}
Diagnosis.__index = Diagnosis

local VERBS = { read = "read", write = "wrote", atomic = "atomically changed" }
local memos = setmetatable({}, { __mode = "k" })

---@param count integer
---@param type string
---@return string # "4 floats", "4 elements of type Body"
local function count_of(count, type)
   local is_word = types.builtin(type) or type == "byte"
   return is_word and text.count(count, type) or text.count(count, "element") .. " of type " .. type
end

---@param launch kiln.CheckedLaunch
---@param source kiln.Source
---@return kiln.Diagnosis
function Diagnosis.new(launch, source)
   memos[source] = memos[source] or { spots = {} }
   return setmetatable({ launch = launch, source = source, memo = memos[source] }, Diagnosis)
end

---Masking joins the lines of a comment, so they are cut where the text's are.
---@return string[]
function Diagnosis:masked_lines()
   if not self.memo.lines then
      local masked, lines, first = scan.mask(self.source.text), {}, 1
      for i, line in ipairs(self.source.lines) do
         lines[i], first = masked:sub(first, first + #line - 1), first + #line + 1
      end
      self.memo.lines = lines
   end
   return self.memo.lines
end

---@param site kiln.OclgrindSite
---@return integer? # The line of the pasted text. A text with `#line` is reported by file.
function Diagnosis:text_line(site)
   local source = self.source
   if site.file == "input.cl" then
      return source.lines[site.line] and site.line or nil
   end
   for i, inclusion in ipairs(site.file and source.inclusions or {}) do
      local is_file = inclusion.path:sub(-#site.file) == site.file
      if source.numbers[i] == site.line and is_file and not source.lines[i]:find "^#" then
         return i
      end
   end
end

---@param name string?
---@return kiln.CheckedArray?
function Diagnosis:parameter(name)
   for _, array in ipairs(self.launch.arrays) do
      if array.name == name then
         return array
      end
   end
end

---What the source says about a site.
---@param site kiln.OclgrindSite?
---@return { place: kiln.Place?, name: string?, declared: kiln.DeclaredArray? }
function Diagnosis:spot(site)
   if not site then
      return {}
   end
   local key = ("%s %s:%s:%s"):format(self.launch.kernel, site.file, site.line, site.column)
   local number = not self.memo.spots[key] and self:text_line(site)
   if number then
      local lines, source, column = self:masked_lines(), self.source, math.max(site.column, 1)
      local name = names.at(lines[number], column, function(word)
         return self:parameter(word) or names.declaration(lines, number, word)
      end)
      self.memo.spots[key] = {
         place = diagnostics.locate(source.inclusions[number], source.numbers[number], column),
         name = name,
         declared = name and not self:parameter(name) and names.declaration(lines, number, name)
            or nil,
      }
   end
   return self.memo.spots[key] or {}
end

---@param access string?
---@param name string?  As the source has it.
---@return kiln.CheckedArray? # The image of that name, or else the only one that allows the access.
function Diagnosis:image(access, name)
   local found, count = nil, 0
   for _, array in ipairs(self.launch.arrays) do
      if array.shape and array.name == name then
         return array
      elseif array.shape and (access == "read") == (array.read_only or false) then
         found, count = array, count + 1
      end
   end
   return count == 1 and found or nil
end

---@param address integer
---@param name string?  As the source has it, which settles a tie.
---@return kiln.CheckedArray? # The one nearest to the address within its block.
function Diagnosis:buffer_at(address, name)
   local best, least = nil, math.huge
   for _, array in ipairs(self.launch.arrays) do
      local block = array.address and oclgrind.split_address(array.address, "global")
      if block == oclgrind.split_address(address, "global") then
         local past = address - array.address - array.length * array.size + 1
         local distance = math.max(array.address - address, past, 0)
            - (array.name == name and 0.5 or 0)
         if distance < least then
            best, least = array, distance
         end
      end
   end
   return best
end

---The element that an address means.
---@class kiln.CheckedTarget
---@field name string?
---@field space string
---@field index integer?
---@field array kiln.CheckedArray?  If it is a parameter.
---@field is_flat boolean?  The index does not follow the name in the source.

---@param site kiln.OclgrindSite?
---@param space string
---@param address integer
---@return kiln.CheckedTarget
function Diagnosis:target(site, space, address)
   local spot, action = self:spot(site), oclgrind.action(site and site.instruction or "")
   local _, offset = oclgrind.split_address(address, space)
   local array = self:parameter(spot.name)
   if action.callee and action.callee:find "_image" then
      array, space = self:image(action.access, spot.name), "image"
   elseif space == "global" then
      array = self:buffer_at(address, spot.name) or not spot.declared and array or nil
      offset = array and array.address and address - array.address or offset
      if offset ~= select(2, oclgrind.split_address(offset, space)) then -- A slice's lent copy.
         offset = select(2, oclgrind.split_address(address, space))
      end
   elseif array and array.space ~= space then
      array = nil
   end
   local size = array and array.size or spot.declared and spot.declared.size or action.size
   return {
      name = array and array.name or spot.name,
      space = array and array.space or space,
      index = size and offset // size,
      array = array,
      is_flat = not array and not (spot.declared and spot.declared.dimensions == 1),
   }
end

---@param target kiln.CheckedTarget
---@return string # "x[3]"
local function spell(target)
   local shape, index = target.array and target.array.shape, target.index
   local whole = target.name or ("%s memory"):format(target.space)
   if shape and index then
      local place = table.concat(elements.coordinates(shape, index), ", ")
      return ("pixel (%s) of %s"):format(place, whole)
   elseif index and target.name and not target.is_flat then
      return ("%s[%d]"):format(whole, index)
   end
   return index and index ~= 0 and ("element %d of %s"):format(index, whole) or whole
end

---@param site kiln.OclgrindSite?
---@param finding table  To be completed.
---@return table
function Diagnosis:place(site, finding)
   local place = self:spot(site).place or { path = self.source.main.path }
   finding.file, finding.line, finding.column = place.path, place.line, place.column
   finding.source, finding.item = place.content, nil
   if site and site.item then
      finding.item = { table.unpack(site.item, 1, #self.launch.range) }
   end
   return finding
end

---@param kind string
---@param site kiln.OclgrindSite?
---@param target kiln.CheckedTarget?
---@param format string  What the kernel did.
---@param ... any
---@return kiln.Finding
function Diagnosis:finding(kind, site, target, format, ...)
   local kernel = self.launch.kernel
   local finding = { kind = kind, kernel = kernel, message = kernel .. "() " .. format:format(...) }
   if target then
      finding.name, finding.space, finding.index = target.name, target.space, target.index
      finding.length = target.array and target.array.length
   end
   return self:place(site, finding)
end

---@param site kiln.OclgrindSite
---@param access string
---@param pixel integer[]
---@return kiln.Finding
function Diagnosis:invalid_pixel(site, access, pixel)
   local image = self:image(access, self:spot(site).name)
   local axes = image and #image.shape or pixel[3] == 0 and 2 or 3
   pixel = { table.unpack(pixel, 1, axes) }
   local where = image
      and ("of %s, but %s is %s"):format(image.name, image.name, text.shape(image.shape))
   local finding = self:finding(
      "out-of-bounds",
      site,
      { name = image and image.name, space = "image" },
      "%s pixel (%s) %s",
      VERBS[access],
      table.concat(pixel, ", "),
      where or "outside an image"
   )
   finding.access, finding.pixel = access, pixel
   return finding
end

---@param report kiln.OclgrindReport
---@param access string
---@param size string
---@param space string
---@param address string
---@return kiln.Finding
function Diagnosis:invalid_access(report, access, size, space, address)
   local site, pixel, pixel_access = report.sites[1], oclgrind.pixel_at(tonumber(address, 16))
   if pixel and pixel_access then
      return self:invalid_pixel(site, pixel_access, pixel)
   end
   local target = self:target(site, space, tonumber(address, 16))
   local array, reason = target.array, nil
   if array and array.address == 0 then
      reason = array.name .. " is null"
   elseif array then
      if target.index >= 0 and target.index < array.length then -- A wide access that starts inside.
         target.index = math.max(array.length, target.index + (tonumber(size) - 1) // array.size)
      end
      reason = ("%s has %s"):format(array.name, count_of(array.length, array.type))
   end
   local format = reason and "%s %s, but %s" or "%s %s, which is out of bounds"
   local finding =
      self:finding("out-of-bounds", site, target, format, VERBS[access], spell(target), reason)
   finding.access, finding.rank = access, access == "write" and 2 or 1
   return finding
end

---@param report kiln.OclgrindReport
---@param index string
---@param length string
---@return kiln.Finding
function Diagnosis:invalid_index(report, index, length)
   local site = report.sites[1]
   local spot, access = self:spot(site), oclgrind.action(site.instruction).access or "read"
   local target = { name = spot.name, index = tonumber(index) }
   local declared, name = spot.declared, spot.name or "an array"
   local finding
   if declared and declared.dimensions == 1 then
      local size = count_of(tonumber(length), declared.type)
      finding = self:finding(
         "out-of-bounds",
         site,
         target,
         "%s %s[%s], but %s has %s",
         VERBS[access],
         name,
         index,
         name,
         size
      )
   else
      local format = "%s %s with index %s, where the array has %s"
      finding = self:finding(
         "out-of-bounds",
         site,
         target,
         format,
         VERBS[access],
         name,
         index,
         text.count(tonumber(length), "element")
      )
   end
   finding.access, finding.length = access, tonumber(length)
   finding.rank = access == "write" and 4 or 3
   return finding
end

---Reading a word in order to compare and swap it, or polling it, is how atomics are used.
---@param load kiln.OclgrindAction
---@param other kiln.OclgrindAction
---@return boolean?
local function is_atomic_idiom(load, other)
   return load.access == "read"
      and other.access == "atomic"
      and (load.is_volatile or other.callee:find "cmpxchg" ~= nil)
end

---@param report kiln.OclgrindReport
---@param space string
---@param address string
---@return kiln.Finding?
function Diagnosis:race(report, space, address)
   local site, rival = report.sites[1], report.sites[2]
   local action = oclgrind.action(site and site.instruction or "")
   local other = oclgrind.action(rival and rival.instruction or "")
   if is_atomic_idiom(action, other) or is_atomic_idiom(other, action) then
      return nil
   elseif rival and (other.access == "read" or action.access == "atomic") then
      site, rival, action, other = rival, site, other, action
   end
   local target = self:target(site, space, tonumber(address, 16))
   local finding = self:finding(
      "race",
      site,
      target,
      "has a data race: one work-item %s %s while another %s it",
      VERBS[action.access] or "copied",
      spell(target),
      VERBS[other.access] or "copied"
   )
   finding.access, finding.rank = action.access, action.access == "read" and 2 or 1
   finding.other = rival and self:place(rival, { access = other.access })
   return finding
end

---@param word string
---@return boolean
function Diagnosis:mentions(word)
   if self.memo[word] == nil then
      self.memo[word] = self.source.text:find(word, 1, true) ~= nil
   end
   return self.memo[word]
end

---Oclgrind takes the unused lane of a 3-vector and the slack of a union for members.
---@return boolean
function Diagnosis:has_hidden_padding()
   if self.memo.has_hidden_padding == nil then
      local code, found = table.concat(self:masked_lines(), "\n"), false
      for body in code:gmatch "%f[%w_]struct%f[^%w_][%w_%s()]*(%b{})" do
         found = found or body:find "%a3%s" ~= nil or body:find "%[" ~= nil
      end
      self.memo.has_hidden_padding = found
         or code:find "%f[%w_]union%f[^%w_]" ~= nil
         or code:find "typedef%s+%a+3%s" ~= nil
   end
   return self.memo.has_hidden_padding
end

---@param report kiln.OclgrindReport
---@param space string
---@param address string
---@return kiln.Finding?
function Diagnosis:uninitialised_store(report, space, address)
   local site = report.sites[1]
   if site and site.instruction:find "@llvm.memcpy" then -- Its address is that of the source.
      return not self:has_hidden_padding()
            and self:finding(
               "uninitialised",
               site,
               nil,
               "stored a struct with an uninitialised member"
            )
         or nil
   end
   local target = self:target(site, space, tonumber(address, 16))
   return self:finding(
      "uninitialised",
      site,
      target,
      "stored an uninitialised value in %s",
      spell(target)
   )
end

---@param report kiln.OclgrindReport
---@return kiln.Finding?
function Diagnosis:uninitialised_use(report)
   local site = report.sites[1]
   local callee = site and oclgrind.action(site.instruction).callee
   if callee and callee:find "^%a+_image" then -- It doubts the image itself, at random.
      return nil
   end
   local deed = not report.headline:find "^Controlflow"
         and "used an uninitialised value as an index"
      or callee and ("passed an uninitialised value to %s()"):format(callee)
      or "branched on an uninitialised value"
   return self:finding("uninitialised", site, nil, "%s", deed)
end

---@param report kiln.OclgrindReport
---@param what string  "barrier" or "async copy".
---@return kiln.Finding
function Diagnosis:divergence(report, what)
   local reached = report.reached
   local how = reached
         and ("only %d of a group's %d work-items reached it"):format(reached.count, reached.total)
      or "other work-items of the group were at another, or gave other arguments"
   local finding =
      self:finding("divergence", report.sites[1], nil, "has a divergent %s: %s", what, how)
   finding.group = report.group and { table.unpack(report.group, 1, #self.launch.range) }
   finding.other = report.sites[2] and self:place(report.sites[2], {})
   return finding
end

---@param report kiln.OclgrindReport
---@return kiln.Finding
function Diagnosis:misalignment(report)
   local site = report.sites[1]
   local format = "used a pointer that is not aligned to its type; use vload and vstore"
   return self:finding("misaligned", site, { name = self:spot(site).name }, format)
end

local READERS = {
   { "^Invalid (%a+) of size (%d+) at (%a+) memory address 0x(%x+)", Diagnosis.invalid_access },
   { "^Index %((%-?%d+)%) exceeds static array size %((%d+)%)", Diagnosis.invalid_index },
   { "data race at (%a+) memory address 0x(%x+)", Diagnosis.race },
   {
      "^Uninitialized value written to (%a+) memory address 0x(%x+)",
      Diagnosis.uninitialised_store,
   },
   { "[Uu]ninitialized", Diagnosis.uninitialised_use },
   { "^Work%-group divergence detected %((.-)%)", Diagnosis.divergence },
   { "not aligned", Diagnosis.misalignment },
   { "^Unaligned", Diagnosis.misalignment },
}

---@param report kiln.OclgrindReport
---@return kiln.Finding? # Nil for a false alarm.
function Diagnosis:read(report)
   -- Oclgrind's tracker applies the stride of such a copy to both sides.
   if report.headline:find "ninitialized" and self:mentions "async_work_group_strided_copy" then
      return nil
   end
   for _, reader in ipairs(READERS) do
      if report.headline:find(reader[1]) then
         return reader[2](self, report, report.headline:match(reader[1]))
      end
   end
   local words = report.headline:gsub("^%u%l", string.lower)
   return self:finding("other", report.sites[1], nil, "went wrong: %s", words)
end

return Diagnosis
