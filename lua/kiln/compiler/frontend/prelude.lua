-- Puts the headers of kernels/checks/ before a rewritten program.
local files = require "kiln.util.files"
local quirks = require "kiln.cl.quirks"
local text = require "kiln.util.text"

local prelude = {}

---The arguments are still evaluated, for their side effects.
prelude.SILENCE = "#undef printf\n#define printf(...) ((void)(__VA_ARGS__), 0)"

local NO_INLINING = "#ifndef __OPTIMIZE__\n#define always_inline noinline\n#endif"

---It also drops `noinline`: in a kernel that is not vectorised, such a function gets the first
---work-item's IDs.
local NO_VECTORISING = [[
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
#define kernel __kernel
#define __kernel __attribute__((intel_vec_len_hint(1))) __kernel
#define noinline
#define __noinline__]]

---@class kiln.Prelude
---@field headers string[]  Without folder and extension.
---@field defines table<string, integer|boolean|string>  Each gets the prefix KILN_.
---@field is_silent boolean?  Leaves out every `printf`.
---@field is_rolled boolean?  Leaves out every `#pragma unroll`.
---@field fits_any_group boolean?  On NVIDIA, it spills rather than take too many registers for that.

---@param parsed kiln.ParsedProgram
---@param wanted kiln.Prelude
---@param device kiln.Device
---@param code string?  A part of its text, instead of all.
---@return string
function prelude.prepend(parsed, wanted, device, code)
   local parts = { ("#define KILN_TABLE_SIZE %d"):format(parsed.table_size) }
   parts[2] = device.type == "gpu" and "#define KILN_IS_GPU 1" or nil
   parts[#parts + 1] = quirks.of(device).refuses_inlined_structs and NO_INLINING or nil
   for _, name in ipairs(text.sorted_keys(wanted.defines)) do
      local value = wanted.defines[name]
      parts[#parts + 1] = ("#define KILN_%s %s"):format(name, value == true and 1 or value or 0)
   end
   local headers = parsed.numbers and { "numbers", table.unpack(wanted.headers) } or wanted.headers
   for _, name in ipairs(headers) do
      parts[#parts + 1] = files.embedded(("%skernels/checks/%s.h"):format(files.EMBEDDED, name))
   end
   parts[#parts + 1] = wanted.is_silent and prelude.SILENCE or nil
   parts[#parts + 1] = quirks.of(device).miscompiles_vectorised_checks and NO_VECTORISING or nil
   code = code or assert(parsed.text)
   parts[#parts + 1] = wanted.is_rolled and code:gsub("\n[ \t]*#pragma unroll[^\n]*", "\n") or code
   return table.concat(parts, "\n")
end

return prelude
