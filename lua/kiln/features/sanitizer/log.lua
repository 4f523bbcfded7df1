-- The layout of the log that kernels/checks/log.h writes, and reading it.
local native = require "kiln.native"

local log = {}

---In 32-bit words, except RECORD_SIZE, which counts 64-bit ones.
---@param entries integer
---@param records integer
---@return table<string, integer> layout
---@return integer words
function log.layout(entries, records)
   local at = { RECORD_COUNT = 0, ENTRIES = 16, MAX_ENTRIES = entries, MAX_RECORDS = records }
   at.RECORD_SIZE, at.MAX_COUNT, at.RECORDS = 10, 1000000, at.ENTRIES + 4 * entries
   return at, at.RECORDS + 2 * at.RECORD_SIZE * records
end

log.LAYOUT, log.WORDS = log.layout(1024, 2048)

---As in kernels/checks/state.h.
local KINDS = { [0] = "outside", "misuse", "row", "race", "uninitialized", "divergence" }

---One kind of fault at one site of one launch, as its lowest work-item saw it.
---@class kiln.LoggedFault
---@field kind "outside"|"misuse"|"row"|"race"|"uninitialized"|"divergence"
---@field word integer  That the launch was given. In a script it holds the next two.
---@field kernel_id integer
---@field launch { file: string, line: integer }?
---@field site integer
---@field object integer
---@field count integer  It stops growing at MAX_COUNT.
---@field rank integer  Grows with the work-item's ID.
---@field item integer[]
---@field group_size integer[]
---@field offset integer  What these three mean depends on the kind.
---@field size integer
---@field other integer
---@field other_item integer[]?  Of a race, if the reader of the log has worked it out.
---@field aliases table<string, string[]>?  Likewise: see `kiln.ShadowLayout`.

---@param word integer  As `kiln_identity.group`.
---@return integer[]
function log.unpack_group(word)
   return { table.unpack({ word & 0xFFFF, word >> 16 & 0xFFFF, word >> 32 & 0xFFFF }, 1, word >> 48) }
end

---@param bytes string
---@param position integer
---@return kiln.LoggedFault
---@return integer entry
local function read_record(bytes, position)
   local launch, code, order, x, y, z, group, offset, size, other =
      string.unpack(("i8"):rep(log.LAYOUT.RECORD_SIZE), bytes, position)
   local file, group_size = native.guard.file_name(launch >> 24 & 0xFFFF), log.unpack_group(group)
   return {
      kind = KINDS[code & 0xFFFF],
      word = launch,
      kernel_id = launch >> 40,
      launch = file and { file = file, line = launch & 0xFFFFFF },
      site = code >> 32,
      object = code >> 16 & 0xFFFF,
      rank = order & 0xFFFFFFFF,
      item = { table.unpack({ x, y, z }, 1, #group_size) },
      group_size = group_size,
      offset = offset,
      size = size,
      other = other,
   },
      order >> 32
end

---@param bytes string  A whole log.
---@param at table<string, integer>  Its layout.
---@return kiln.LoggedFault[] # Those of an earlier launch come first.
function log.parse(bytes, at)
   local faults, positions = {}, {}
   for i = 0, math.min(string.unpack("I4", bytes, 4 * at.RECORD_COUNT + 1), at.MAX_RECORDS) - 1 do
      local fault, entry = read_record(bytes, 4 * at.RECORDS + 8 * at.RECORD_SIZE * i + 1)
      fault.count = string.unpack("I4", bytes, 4 * (at.ENTRIES + 4 * entry + 1) + 1)
      positions[entry] = positions[entry] or #faults + 1
      local known = faults[positions[entry]]
      local is_kept = known and (known.rank <= fault.rank or known.word ~= fault.word)
      faults[positions[entry]] = is_kept and known or fault
   end
   return faults
end

---Waits for the launches so far, and empties the log.
---@param buffer kiln.Buffer  Of uints.
---@return kiln.LoggedFault[]
function log.take(buffer)
   local at = log.LAYOUT
   if buffer:get(at.RECORD_COUNT) == 0 then
      return {}
   end
   local bytes = buffer:bytes(0, log.WORDS)
   buffer:fill(0, at.RECORD_COUNT, 1)
   buffer:fill(0, at.ENTRIES, at.RECORDS - at.ENTRIES)
   return log.parse(bytes, at)
end

return log
