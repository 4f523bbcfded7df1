-- One kernel's precision on every driver:  kiln run portability.lua --out chart.png
-- Errors are in ULP, the steps between neighbouring floats; 0.5 is the best that there can be.
-- Each device of `kiln devices` gets a context, and a plain and a relaxed build of the kernel.
-- Try wider angles than the specification covers for relaxed maths: --set angle=1000.
local kiln = require "kiln"
local count = kiln.param("count", 20000, { min = 1, max = 1000000, integer = true }).value
local angle = kiln.param("angle", math.pi, { min = 0.01, max = 1e6, log = true }).value

-- Lua's doubles give the exact answers, for inputs that are first rounded to floats.
math.randomseed(1)
local function random_float(from, to)
   return (string.unpack("f", string.pack("f", from + (to - from) * math.random())))
end
local inputs, exact = {}, {}
for i = 1, count do
   local x, power = random_float(-angle, angle), random_float(-10, 10)
   local a, b = random_float(0.01, 100), random_float(0.01, 100)
   inputs[i], exact[i] = { x, power, a, b }, { math.sin(x), math.exp(power), a / b, math.sqrt(a) }
end
local TRAPS = { 1 + 2 ^ -12, -1 - 2 ^ -11, 2 ^ -126, 0 / 0 }

-- `allowed` is the specification's limit for the full profile. It sets none for native_ functions.
local sine_limit = angle <= math.pi and 2 ^ -11 or nil
local CASES = {
   { name = "sin", from = "standard", lane = 1, allowed = 4 },
   { name = "exp", from = "standard", lane = 2, allowed = 3 },
   { name = "x / y", from = "standard", lane = 3, allowed = 2.5 },
   { name = "sqrt", from = "standard", lane = 4, allowed = 3 },
   { name = "native_sin", from = "native", lane = 1 },
   { name = "  absolute", from = "native", lane = 1, is_absolute = true },
   { name = "native_exp", from = "native", lane = 2 },
   { name = "native_divide", from = "native", lane = 3 },
   { name = "native_sqrt", from = "native", lane = 4 },
   { name = "relaxed sin", from = "relaxed", lane = 1 },
   { name = "  absolute", from = "relaxed", lane = 1, is_absolute = true, allowed = sine_limit },
   { name = "relaxed exp", from = "relaxed", lane = 2, allowed = 22 }, -- 3 + floor(2 |x|), at most.
   { name = "relaxed x / y", from = "relaxed", lane = 3, allowed = 2.5 },
   { name = "relaxed sqrt", from = "relaxed", lane = 4, allowed = 3 },
}

local function worst_error(case, values)
   local worst = 0
   for i, value in ipairs(values) do
      local right = exact[i][case.lane]
      local ulp = 2 ^ math.max(math.floor(math.log(math.abs(right), 2)) - 23, -149)
      local off = math.abs(value[case.lane] - right) / (case.is_absolute and 1 or ulp)
      worst = off == off and math.max(worst, off) or math.huge -- A NaN is as wrong as can be.
   end
   return worst
end

local function try(device)
   local context <close> = kiln.context(device)
   local given, answers = context:buffer("float4", inputs), context:buffer("int4", 1)
   local standard, native = context:buffer("float4", count), context:buffer("float4", count)
   local function evaluate(options)
      local kernel = context:program("portability.cl", { options = options }).evaluate
      kernel(count, given, standard, native, TRAPS, answers)
      return standard:read(), answers:get(0), kernel.work_group_size
   end
   local found = { device = device, errors = {} }
   found.relaxed, found.relaxed_answers = evaluate "-cl-fast-relaxed-math"
   found.standard, found.answers, found.group = evaluate ""
   found.native = native:read()
   kiln.expect(standard, exact, 1e-5) -- Past this, it is no matter of rounding.
   for k, case in ipairs(CASES) do
      found.errors[k] = worst_error(case, found[case.from])
   end
   local platform = device.platform.name:gsub("Portable.*", "PoCL")
   found.name = ("%d %s"):format(device.index, platform:match "%S*")
   return found
end

local function say(format, ...)
   print(format:format(...))
end

local columns = {}
kiln.device() -- If there is none, this says what to install.
for i, device in ipairs(kiln.devices()) do
   columns[i] = try(device)
   say("%s: %s, driver %s", columns[i].name, device.name, device.driver_version)
end

local function row(title, note, cell)
   local line = ("%-24s %9s"):format(title, note)
   for _, found in ipairs(columns) do
      line = line .. (" %12s"):format(cell(found, found.device))
   end
   print(line)
end
local function heading(title, note)
   print()
   row(title, note, function(found)
      return found.name
   end)
end
local function figure(number)
   return (number >= 100 and "%.0f" or number >= 0.01 and "%.2f" or "%.1e"):format(number)
end
local function yes_if(condition)
   return condition and "yes" or "no"
end

heading("largest error in ULP", "allowed")
for k, case in ipairs(CASES) do
   row(case.name, case.allowed and figure(case.allowed) or "any", function(found)
      return figure(found.errors[k])
   end)
end

heading("plain, relaxed", "allowed")
local QUESTIONS =
   { "a * b + c is fused", "fma() is fused", "subnormals survive", "isnan finds NaN" }
for k, question in ipairs(QUESTIONS) do
   row(question, k % 2 == 0 and "yes, any" or "any", function(found)
      return yes_if(found.answers[k] == 1) .. ", " .. yes_if(found.relaxed_answers[k] == 1)
   end)
end

heading("limits", "")
for _, limit in ipairs {
   { "compute units", "max_compute_units", 1 },
   { "largest group", "max_work_group_size", 1 },
   { "local memory, KiB", "local_mem_size", 1 << 10 },
   { "constant memory, KiB", "max_constant_buffer_size", 1 << 10 },
   { "largest buffer, MiB", "max_mem_alloc_size", 1 << 20 },
   { "widest image", "image2d_max_width", 1 },
} do
   row(limit[1], "", function(_, device)
      return device[limit[2]] // limit[3]
   end)
end
row("group for this kernel", "", function(found)
   return found.group
end)
for _, type in ipairs { { "double", "cl_khr_fp64" }, { "half", "cl_khr_fp16" } } do
   row(type[1], "", function(_, device)
      return yes_if(table.concat(device.extensions, " "):find(type[2]))
   end)
end

print()
local names, series = {}, {}
for i, found in ipairs(columns) do
   local beyond, worst, differing = {}, 1, 0
   series[i], names = { label = found.name, y = {} }, {}
   for k, case in ipairs(CASES) do
      if case.allowed and found.errors[k] > case.allowed then
         table.insert(beyond, case.is_absolute and CASES[k - 1].name or case.name)
      end
      if not case.is_absolute then
         worst = found.errors[k] > found.errors[worst] and k or worst
         table.insert(names, case.name)
         table.insert(series[i].y, found.errors[k])
      end
   end
   for k, value in ipairs(found.standard) do
      for lane = 1, 4 do
         differing = differing + (value[lane] ~= columns[1].standard[k][lane] and 1 or 0)
      end
   end
   local verdict = #beyond == 0 and "stays within what is allowed"
      or "exceeds what is allowed in " .. table.concat(beyond, ", ")
   local ulps = figure(found.errors[worst])
   say("Device %s %s; its worst is %s, at %s ULP.", found.name, verdict, CASES[worst].name, ulps)
   if i > 1 then
      local percent = 100 * differing / (4 * count)
      say("  %.1f%% of its plain results differ from those of %s.", percent, columns[1].name)
   end
end
kiln.plot(series, {
   title = "Largest error",
   categories = names,
   horizontal = true,
   y_log = true,
   y_label = "ULP",
})
