-- The kernels of counted.cl, and the figure that each must have at one line.
local Sandbox = require "support.sandbox"
local kiln = require "kiln"

return function(items)
   local path = Sandbox.ROOT .. "/tests/support/counted.cl"
   local program, cases, name, number = kiln.program(path, { options = "-w" }), {}, nil, 0
   local input, out = kiln.buffer("float", 9 * items), kiln.buffer("float", items)
   for line in io.lines(path) do
      number, name = number + 1, line:match "^kernel void ([%w_]+)" or name
      local field, value = line:match "; +// ([%l_]+) ([%d.]+)$"
      if field then
         local kernel = program[name]
         local case = { name = name, line = number, field = field, value = tonumber(value) }
         function case.run()
            kernel({ items, group = 256 }, input, out, 16)
         end
         cases[#cases + 1] = case
      end
   end
   return cases
end
