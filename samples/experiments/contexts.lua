-- Ways to a context, and what GL sharing adds:  kiln run contexts.lua --out chart.png
-- Each request makes a context, which paints a picture and hands it to OpenGL.
-- Sharing needs the window on some drivers: try `kiln live contexts.lua`, and then add
-- --interop share, external or copy.
local kiln = require "kiln"
local device = kiln.device()
local usual = device.type == "gpu" and 2160 or 720
local height = kiln.param("height", usual, { min = 9, max = 4320, integer = true }).value
local seconds = kiln.param("seconds", 0.2, { min = 0.001, max = 2, log = true }).value
local width = height * 16 // 9

local requests = {}
local function request(name, options)
   table.insert(requests, { name = name, options = options })
end
request("its device", { device = device })
for _, platform in ipairs(kiln.platforms()) do
   request("platform " .. platform.name:gsub("Portable.*", "PoCL"), { platform = platform })
end
for _, type in ipairs { "gpu", "cpu", "accelerator" } do
   request("type " .. type, { type = type })
end
-- Raw properties go to the driver as they are, by name or by number.
request("INTEROP_USER_SYNC", { properties = { CL_CONTEXT_INTEROP_USER_SYNC = true } })
request("MEMORY_INITIALIZE_KHR", { properties = { CL_CONTEXT_MEMORY_INITIALIZE_KHR = 1 } })

local rows = {} -- What the kernel should paint, worked out in Lua. It repeats every 256 pixels.
for y = 0, math.min(height, 256) - 1 do
   local pixels = {}
   for x = 0, 255 do
      pixels[x + 1] = string.char(x, y, x ~ y, 255)
   end
   rows[y + 1] = table.concat(pixels):rep(width // 256 + 1):sub(1, 4 * width)
end
local bytes = table.concat(rows):rep(height // 256 + 1):sub(1, 4 * width * height)
local expected = kiln.buffer("uchar4", bytes, width, height)

local function measure(name, context)
   local paint = context:program("contexts.cl").paint
   local picture <close> = context:buffer("uchar4", width, height)
   local function run()
      paint(picture, picture)
   end
   run()
   kiln.expect(picture, expected)
   local found = { name = name, device = context.device }
   found.kernel = kiln.bench(run, { seconds = seconds, quiet = true })
   found.shown, found.why_not = kiln.interop(picture)
   if found.shown then
      assert(found.shown.pixels == bytes, name .. ": OpenGL received another picture")
      found.shown.pixels = nil
   end
   return found
end

local results, refusals = { measure("the default", expected.context) }, {}
for _, asked in ipairs(requests) do
   local name, is_made, made = asked.name, pcall(kiln.context, asked.options)
   local context <close> = is_made and made or nil
   if not context then
      local why = tostring(made):match "kiln.context: ([^;]*)" or made
      table.insert(refusals, ("  %s: %s"):format(name, why))
   elseif context.device.type == "simulator" and context.device ~= device then
      table.insert(refusals, ("  %s: a simulator, too slow to time"):format(name))
   else
      table.insert(results, measure(name, context))
   end
end

local function say(format, ...)
   print(format:format(...))
end
local ROW = "%-24s %-30s %10s %9s %13s"
say("Every context paints the same %d by %d picture.\n", width, height)
say(ROW, "request", "device", "kernel, ms", "interop", "to OpenGL, ms")
local names, painting, showing = {}, { label = "kernel", y = {} }, { label = "to OpenGL", y = {} }
for i, found in ipairs(results) do
   local shown = found.shown or { path = "none", median = 0 / 0 }
   names[i] = ("%s (%s)"):format(found.name, shown.path)
   painting.y[i], showing.y[i] = 1e3 * found.kernel.median, 1e3 * shown.median
   local kernel = ("%.3f"):format(painting.y[i])
   local show = found.shown and ("%.3f"):format(showing.y[i])
   say(ROW, found.name, found.device.name:sub(1, 30), kernel, shown.path, show or "-")
end
print("\nLeft out:\n" .. table.concat(refusals, "\n") .. "\n")

local default, own = results[1].shown, results[2].shown
if not default then
   print("Nothing was handed to OpenGL: " .. results[1].why_not)
else
   say("The default context takes the path '%s' (%s).", default.path, default.reason)
   say("Showing the picture takes %.1f%% of a frame at 60 a second.", 6000 * default.median)
   if own.path == default.path then
      print "A context of your own on that device takes the same path."
   else
      say("A context of your own takes '%s': %s.", own.path, own.reason)
      say("There, showing takes %.1f times as long.", own.median / default.median)
   end
end
kiln.plot({ painting, showing }, {
   title = ("A picture of %d by %d"):format(width, height),
   categories = names,
   horizontal = true,
   y_log = true,
   y_label = "ms",
})
