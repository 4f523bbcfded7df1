-- Plain data in the parcels that src/base/handover.c carries over a restart. Only the same binary
-- ever reads them, so the format has no version.
local native = require "kiln.native"

local parcels = {}

local pack, unpack = string.pack, string.unpack
local MAX_DEPTH, PARTS_PER_PAUSE = 64, 4096

---Anything but booleans, numbers, strings and tables of those becomes nil.
---@param data any
---@param pause fun()?  Called now and then.
---@return string
function parcels.encode(data, pause)
   local parts, count, open = {}, 0, {}
   local function add(value, depth)
      local kind = math.type(value) or type(value)
      count = count + 1
      if kind == "integer" then
         parts[count] = pack("c1j", "i", value)
      elseif kind == "float" then
         parts[count] = pack("c1n", "n", value)
      elseif kind == "string" then
         parts[count] = pack("c1s", "s", value)
      elseif kind == "boolean" then
         parts[count] = value and "t" or "f"
      elseif kind == "table" and depth < MAX_DEPTH and not open[value] then
         parts[count], open[value] = "{", true
         for key, item in next, value do
            add(key, depth + 1)
            add(item, depth + 1)
         end
         count = count + 1
         parts[count], open[value] = "}", nil
      else
         parts[count] = "-"
      end
      if pause and count % PARTS_PER_PAUSE == 0 then
         pause()
      end
   end
   add(data, 0)
   return table.concat(parts)
end

local FORMATS, BOOLEANS = { i = "j", n = "n", s = "s" }, { t = true, f = false }

---@param bytes string
---@param position integer?
---@return any value
---@return integer after
function parcels.decode(bytes, position)
   local tag, after = unpack("c1", bytes, position)
   if FORMATS[tag] then
      return unpack(FORMATS[tag], bytes, after)
   elseif tag ~= "{" then
      return BOOLEANS[tag], after
   end
   local decoded = {}
   while bytes:sub(after, after) ~= "}" do
      local key, item
      key, after = parcels.decode(bytes, after)
      item, after = parcels.decode(bytes, after)
      if key ~= nil then
         decoded[key] = item
      end
   end
   return decoded, after + 1
end

---@param name string
---@param bytes string
function parcels.put_bytes(name, bytes)
   if native.recovery.write(name, 0, bytes) then
      native.recovery.commit(name, #bytes)
   end
end

---@param name string
---@return string?
function parcels.get_bytes(name)
   local size = native.recovery.size(name)
   return size > 0 and native.recovery.read(name, 0, size) or nil
end

---@param name string
---@param data any
function parcels.put(name, data)
   parcels.put_bytes(name, parcels.encode(data))
end

---@param name string
---@return any
function parcels.get(name)
   local bytes = parcels.get_bytes(name)
   return bytes and (parcels.decode(bytes))
end

---Ends a parcel whose first `size` bytes have been written, with data that describes them.
---@param name string
---@param size integer
---@param data any
---@param pause fun()?  As for `encode`.
function parcels.seal(name, size, data, pause)
   local label = parcels.encode(data, pause) .. pack("j", size)
   if native.recovery.write(name, size, label) then
      native.recovery.commit(name, size + #label)
   end
end

---@param name string
---@return any # What it was sealed with.
function parcels.label(name)
   local size, read = native.recovery.size(name), native.recovery.read
   if size > 0 then
      local start = unpack("j", assert(read(name, size - string.packsize "j", string.packsize "j")))
      return (parcels.decode(assert(read(name, start, size - start))))
   end
end

return parcels
