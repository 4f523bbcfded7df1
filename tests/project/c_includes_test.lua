-- C includes run one way; docs/architecture.md gives the layers.
local luaunit = require "luaunit"
local sources = require "support.c_sources"

local suite = {}

-- What each folder may include besides itself. The subfolders of bind/ count as bind.
local LAYERS = {
   main = "bind recovery opencl terminal os",
   bind = "recovery interop guard opencl gfx terminal frontend profile formats video data os",
   recovery = "opencl terminal os",
   interop = "opencl gfx os",
   guard = "opencl os",
   layer = "opencl os",
   opencl = "terminal data os",
   gfx = "os",
   terminal = "os",
   frontend = "os",
   profile = "",
   formats = "data os",
   video = "os",
   data = "os",
   os = "",
}

-- The only includes that may point up a layer or close a cycle. A module is NAME.c with NAME.h.
local EXCEPTIONS = {
   -- Guards are built from buffers and kernels, and take part in their creation and launch.
   ["opencl/context"] = "guard/guard_log opencl/inflight_launches", -- Queues hold in-flight entries.
   ["opencl/launch"] = "guard/guard",
   ["opencl/memory"] = "guard/guard",
   -- Private headers, which add to csv.h and picture.h.
   ["formats/csv"] = "formats/csv_scan",
   ["formats/picture"] = "formats/picture_kinds",
}

-- Libraries that only some folders may include.
local LIBRARIES = {
   ["^l[ua][au]"] = "bind",
   ["^CL/"] = "opencl layer",
   ["^GLFW/"] = "gfx",
   ["^epoxy/"] = "gfx",
   ["^clang%-c/"] = "frontend",
}

local function lists(words, word)
   return (" " .. words .. " "):find(" " .. word .. " ", 1, true) ~= nil
end

-- For each module, the set of the others that it includes.
local function include_graph()
   local graph = {}
   for path, code in pairs(sources) do
      local module = path:sub(1, -3)
      graph[module] = graph[module] or {}
      for other in code:gmatch '#include "(.-)%.h"' do
         if other ~= module and not lists(EXCEPTIONS[module] or "", other) then
            graph[module][other] = true
         end
      end
   end
   return graph
end

function suite.test_folders_include_only_lower_layers()
   for module, others in pairs(include_graph()) do
      local layer = module:match "^%a+"
      for other in pairs(others) do
         local is_allowed = lists(layer .. " " .. LAYERS[layer], other:match "^%a+")
         luaunit.assertTrue(is_allowed, module .. " includes " .. other)
      end
   end
end

function suite.test_modules_form_no_cycle()
   local graph, is_open = include_graph(), {}
   local function visit(module, path)
      luaunit.assertFalse(is_open[module] == true, "a cycle of includes: " .. path)
      if is_open[module] == nil then
         is_open[module] = true
         for other in pairs(graph[module]) do
            visit(other, path .. " -> " .. other)
         end
         is_open[module] = false
      end
   end
   for module in pairs(graph) do
      visit(module, module)
   end
end

function suite.test_each_library_stays_in_its_folder()
   for path, code in pairs(sources) do
      for header in code:gmatch "#include <(.-)>" do
         for pattern, owner in pairs(LIBRARIES) do
            local is_allowed = not header:find(pattern) or lists(owner, path:match "^%a+")
            luaunit.assertTrue(is_allowed, path .. " includes " .. header)
         end
      end
   end
end

-- lua/kiln/cl/quirks.lua alone says which driver has which fault.
function suite.test_c_identifies_no_driver()
   for path, code in pairs(sources) do
      for _, query in ipairs { "CL_PLATFORM_NAME", "CL_DEVICE_NAME", "CL_[%u_]+_VENDOR" } do
         local only_reports = path == "layer/queues.c" -- It passes the names on to Kiln.
         luaunit.assertNil(not only_reports and code:match(query) or nil, path)
      end
   end
end

return suite
