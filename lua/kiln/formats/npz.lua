-- NumPy's .npz files: zip archives of .npy files.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local npy = require "kiln.formats.npy"

local npz = {}

npz.LOAD_OPTIONS = { arrays = "table" }

local MAX_ARRAYS = 1 << 16

---@param input kiln.Input
---@param options table
---@return table<string, kiln.Buffer>
function npz.load(input, options)
   local who, wanted = input.who, options.arrays
   if wanted and wanted[1] then
      check.refuse(who, "option 'arrays'", "options by name, as in { mass = {} }", wanted)
   end
   local archive <close>, count = native.zip.open(input.path)
   errors.check(who, archive, count)
   if count > MAX_ARRAYS then
      errors.raise("%s: it has %d members, over the limit of %d", who, count, MAX_ARRAYS)
   end
   local buffers, names = {}, {}
   for index = 0, count - 1 do
      local path, size = native.zip.select(archive, index)
      local name = errors.check(who, path, size):gsub("%.npy$", "")
      names[name] = true
      if not wanted or wanted[name] then
         local member = {
            who = ("%s: array '%s'"):format(who, name),
            context = input.context,
            path = input.path,
            reader = native.zip,
            file = archive,
            size = size,
         }
         local own = check.options(member.who, wanted and wanted[name], npy.LOAD_OPTIONS)
         buffers[name] = npy.load(member, own)
      end
   end
   for name in pairs(wanted or {}) do
      check.choice(who, "array", name, names)
   end
   return buffers
end

return npz
