-- The process in which clang reads programs. It keeps libclang, with its own LLVM, its memory and its
-- crashes, apart from the drivers.
local Process = require "kiln.util.process"
local Worker = require "kiln.util.worker"
local native = require "kiln.native"

---@class kiln.FrontEndCommand
---@field clang kiln.Clang
---@field arguments string[]
---@field code string?  Without it the worker only gets ready, and does not answer.
---@field is_thorough boolean?
---@field only_kernel string?
---@field is_counted boolean?
---@field around_probe { before: string, after: string }?  Then `code` only gives the probe's expression.
---@field expects_more boolean?

local MAX_BYTES = 64 << 20 -- After preprocessing.
local MAX_SECONDS = 60

---@param command kiln.FrontEndCommand
---@return kiln.Process?
local function start_preprocessor(command)
   local words = { command.clang.program, "-E", "-P", "-undef", "-w", "-nostdinc", "-cl-no-stdinc" }
   table.move(command.arguments, 1, #command.arguments, #words + 1, words)
   words[#words + 1] = "-"
   return (Process.start(words, { takes_input = true, pipes_output = true, errors = "/dev/null" }))
end

---@param process kiln.Process
---@return string? # Nil if it is too much. After an error, libclang will find the same one.
local function read_all(process)
   local parts, bytes, deadline = {}, 0, native.system.now() + MAX_SECONDS
   while bytes <= MAX_BYTES and native.system.now() < deadline do
      local status, part = process:wait(0), process:read()
      if part then
         parts[#parts + 1], bytes = part, bytes + #part
      elseif status then
         return table.concat(parts)
      else
         native.system.sleep(0.0003)
      end
   end
end

---clang's preprocessor expands macros only in OpenMP's pragmas, so those of loops pass as such.
local DISGUISE = "omp kiln_loop "

---@param code string
---@return string
local function disguise_loop_pragmas(code)
   return (
      code:gsub("(#%s*pragma%s+)(%a+ ?%a*)", function(head, words)
         local is_loop = words:find "^unroll" or words == "clang loop"
         return is_loop and head .. DISGUISE .. words or nil
      end)
   )
end

---@param command kiln.FrontEndCommand
---@param preprocessed string
---@param extra string[]  Arguments.
---@return table
local function rewrite(command, preprocessed, extra)
   local arguments =
      { "-nostdinc", "-isystem", command.clang.headers, table.unpack(command.arguments) }
   return native.frontend.rewrite {
      original = command.around_probe and preprocessed or assert(command.code),
      preprocessed = preprocessed,
      arguments = table.move(extra, 1, #extra, #arguments + 1, arguments),
      is_thorough = command.is_thorough,
      only_kernel = command.only_kernel,
      is_counted = command.is_counted,
   }
end

local WITHOUT_GENERIC = {
   "-Xclang",
   "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue",
}
local WITH_HEADER = { "-cl-no-stdinc", "-include", "opencl-c.h" }

---@param command kiln.FrontEndCommand
---@param preprocessed string
---@return string[][] # Further arguments, to try in turn until clang can parse the program.
local function list_attempts(command, preprocessed)
   -- Most programs rely on `int *` pointing to private memory, as it does in OpenCL C 1.2.
   local is_optional = table.concat(command.arguments, " "):find "%-cl%-std=CL3"
   local attempts = is_optional and { WITHOUT_GENERIC, {} } or { {} }
   -- A program's own overload of a built-in hides those that clang declares on demand. The header
   -- with all of them takes much longer to read.
   for i = 1, preprocessed:find "overloadable" and #attempts or 0 do
      local extra = { table.unpack(attempts[i]) }
      attempts[#attempts + 1] = table.move(WITH_HEADER, 1, #WITH_HEADER, #extra + 1, extra)
   end
   return attempts
end

---@param command kiln.FrontEndCommand
---@param preprocessor kiln.Process?
---@return table
local function answer(command, preprocessor)
   local failure = not preprocessor and "cannot run " .. command.clang.program or nil
   if preprocessor then
      preprocessor:write(disguise_loop_pragmas(assert(command.code)))
      preprocessor:close_input()
   end
   failure = failure or native.frontend.load(command.clang.library)
   if failure or not preprocessor then
      return { failure = failure, is_temporary = true }
   end
   local preprocessed = read_all(preprocessor)
   if not preprocessed then
      return { failure = "its macros expand to more than 64 MiB" }
   end
   preprocessed = preprocessed:gsub(DISGUISE, "")
   local around, result = command.around_probe, nil
   if around then
      local expression = preprocessed:match "kiln_probe_begin(%b())kiln_probe_end"
      if not expression then
         return { failure = "it is not an expression" }
      end
      preprocessed = around.before .. expression .. around.after
   end
   for _, extra in ipairs(list_attempts(command, preprocessed)) do
      result = rewrite(command, preprocessed, extra)
      if not (result.failure or ""):find "^clang cannot parse" then
         break
      end
   end
   result.preprocessed = result.functions and preprocessed
   return result
end

---@return integer status
return function()
   -- Starting clang takes longer than all the rest, so one is kept ready for the next program.
   local ready, ready_for, is_first = nil, nil, true
   for command in Worker.receive do
      local key = table.concat(command.arguments, " ")
      if command.code then
         local preprocessor <close> = ready_for == key and ready or start_preprocessor(command)
         local _ <close> = ready ~= preprocessor and ready or nil
         Worker.send(answer(command, preprocessor))
         ready = (command.expects_more or not is_first) and start_preprocessor(command) or nil
         is_first = false
      else
         ready = start_preprocessor(command)
         native.frontend.load(command.clang.library)
      end
      ready_for = key
   end
   return 0
end
