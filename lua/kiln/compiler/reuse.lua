-- Finds the kernels of a new program that an earlier build already has, so that an edit costs only
-- the kernels that it changes.
local builds = require "kiln.compiler.build"
local fingerprint = require "kiln.compiler.frontend.fingerprint"
local frontend = require "kiln.compiler.frontend"
local quirks = require "kiln.cl.quirks"

local reuse = {}

---@class kiln.ReusedKernel
---@field built kiln.BuiltKernel  Of the earlier build.
---@field numbering kiln.Numbering?  If it has checks.

---What the numbers stand for that a kernel's checks log. They are those of the program that it was
---compiled in, while the sites' positions are those of the program that has it now.
---@alias kiln.Numbering { sites: table<integer, kiln.Site>, objects: kiln.CheckedObject[] }

---@class kiln.Reuse
---@field kernels table<string, kiln.ReusedKernel>  By name.
---@field text string?  The rewritten program with only the other kernels; nil if there are none.
---@field parsed kiln.ParsedProgram

---@param earlier kiln.Build
---@param built kiln.BuiltKernel  One of its own.
---@param parsed kiln.ParsedProgram  Has the same kernel.
---@return kiln.Numbering
local function renumber(earlier, built, parsed)
   local before = assert(earlier.parsed)
   local new_functions, moved, sites = fingerprint.of(parsed, built.name).functions, {}, {}
   for i, old in ipairs(fingerprint.of(before, built.name).functions) do
      for number = old.first_site, old.last_site do
         moved[before.sites[number]] =
            parsed.sites[number - old.first_site + new_functions[i].first_site]
      end
   end
   local numbering = built.numbering or before
   for number, site in pairs(numbering.sites) do
      sites[number] = moved[site]
   end
   return { sites = sites, objects = numbering.objects }
end

---@param parsed kiln.ParsedProgram
---@param earlier kiln.Build[]
---@param name string
---@return kiln.ReusedKernel?
local function find_kernel(parsed, earlier, name)
   for _, build in ipairs(earlier) do
      local built = builds.find_kernel(build, name)
      if
         built
         and fingerprint.matches(
            fingerprint.of(parsed, name),
            fingerprint.of(assert(build.parsed), name)
         )
      then
         return { built = built, numbering = built.checks and renumber(build, built, parsed) }
      end
   end
end

---@param parsed kiln.ParsedProgram
---@param is_needed table<kiln.OutlinedFunction, true>
---@return string
local function cut_text(parsed, is_needed)
   local parts, copied = {}, 0
   for _, outlined in ipairs(parsed.functions) do
      if not is_needed[outlined] then
         parts[#parts + 1] = parsed.text:sub(copied + 1, outlined.text_first - 1)
         copied = outlined.text_last
      end
   end
   parts[#parts + 1] = parsed.text:sub(copied + 1)
   return table.concat(parts, ";")
end

---@param parsed kiln.ParsedProgram
---@param earlier kiln.Build[]  With the same context, options and checks, and parsed without a failure.
---@return kiln.Reuse
local function find(parsed, earlier)
   local kernels, is_needed = {}, {}
   for _, outlined in ipairs(not parsed.failure and parsed.functions or {}) do
      local name = outlined.name
      kernels[name] = outlined.is_kernel and find_kernel(parsed, earlier, name) or nil
      if outlined.is_kernel and not kernels[name] then
         for _, needed in ipairs(fingerprint.of(parsed, name).functions) do
            is_needed[needed] = true
         end
      end
   end
   local text = not next(kernels) and parsed.text or next(is_needed) and cut_text(parsed, is_needed)
   return { kernels = kernels, text = text, parsed = parsed }
end

---The driver gets all of a program without checks, so only one that compiles at a launch gains
---more than the parsing costs.
---@param build kiln.Build
---@param source kiln.Source
---@return boolean
local function is_worth_parsing(build, source)
   return quirks.of(build.context.device).compiles_at_launch
      and #build.kernels > 1
      and build.source.main.path == source.main.path
end

---Applies to the programs built from now on, until the result is closed.
---@return table
function reuse.enable()
   return builds.reuse:set(function(context, source, request, parsed)
      local earlier = {}
      for _, build in ipairs(request.is_builtin and {} or builds.alive(context)) do
         if
            build.options == request.options
            and (parsed ~= nil) == (build.make_plain ~= nil)
            and (parsed or is_worth_parsing(build, source) and not frontend.of(build).failure)
         then
            earlier[#earlier + 1] = build
         end
      end
      return earlier[1]
         and find(parsed or frontend.parse(context, source, request.options, {}), earlier)
   end)
end

return reuse
