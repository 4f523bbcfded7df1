-- The public module `kiln`. docs/reference/api.md describes every name, and lua/meta/kiln.lua gives their types.
local buffers = require "kiln.cl.buffer"
local check = require "kiln.util.check"
local contexts = require "kiln.cl.context"
local current = require "kiln.sketch.current"
local devices = require "kiln.cl.devices"
local errors = require "kiln.util.errors"
local images = require "kiln.cl.image"
local kernels = require "kiln.cl.kernel"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local paths = require "kiln.util.paths"
local programs = require "kiln.cl.program"
local queues = require "kiln.cl.queue"
local tables = require "kiln.util.tables"
local text = require "kiln.util.text"

native.hooks.set_fault(function(...)
   require "kiln.cl.error_messages"(...)
end)

native.hooks.set_auto_group(function(...)
   return require("kiln.features.tune.auto_group").launch(...)
end)

---Methods of every context, and functions of `kiln` for the default one.
local constructors = {
   buffer = buffers.new,
   compile = programs.from_text,
   image = images.new,
   image_formats = images.formats,
   program = programs.from_file,
   queue = queues.new,
   sampler = images.sampler,
   staging = buffers.staging,
   svm = buffers.svm,
   load = function(...)
      return require("kiln.formats").load(...)
   end,
}

---@type table<string, function>
local functions = {
   context = contexts.new,
   devices = devices.all,
   finish = contexts.finish_all,
   local_array = kernels.local_array,
   now = native.system.now,
   platforms = devices.platforms,
   type = programs.type,
}

---@param construct function
---@return function
local function in_default_context(construct)
   return function(...)
      return construct(contexts.default(), ...)
   end
end

for name, construct in pairs(constructors) do
   object.add_method("context", name, construct)
   functions[name] = in_default_context(construct)
end

object.add_method("kernel", "inspect", function(kernel, options)
   return require("kiln.features.inspect").kernel(kernel, options)
end)

object.add_method("kernel", "assembly", function(kernel)
   return require("kiln.features.inspect").kernel_assembly(kernel)
end)

function functions.device(spec)
   if spec == nil then
      return devices.default()
   end
   check.kind("kiln.device", "the argument", spec, "string|number")
   return errors.check("kiln.device", devices.find(spec))
end

function functions.expect(...)
   return require "kiln.features.expect"(...)
end

function functions.expect_recorded(memory, path, options)
   return require "kiln.features.expect.recorded"(current.sketch(), memory, path, options)
end

function functions.tune(request)
   current.sketch():hold(type(request) == "table" and request.run)
   return require "kiln.features.tune"(request, current.sketch().params)
end

function functions.frame(frame_function)
   current.sketch():set_frame(frame_function)
end

function functions.keep(...)
   return current.sketch():keep(...)
end

function functions.param(...)
   return current.sketch().params:declare(...)
end

function functions.video(path, options)
   path = paths.from_caller("kiln.video", path)
   return require("kiln.features.video").open(current.sketch(), path, options)
end

function functions.media_info(memory)
   check.kind("kiln.media_info", "the argument", memory, "image|buffer")
   local media = object.state(memory).media
   if not media then
      check.refuse("kiln.media_info", "the argument", "a video or a sound from a file", memory)
   end
   return tables.copy(media)
end

function functions.plot(data, options)
   require("kiln.features.plot").show(current.sketch().views, data, options)
end

function functions.bench(work, options)
   local results, chart = require("kiln.features.bench").run(work, options)
   if chart then
      functions.plot(table.unpack(chart))
   end
   return results
end

function functions.profile(work, options)
   return require "kiln.features.line_profile.api"(work, options)
end

---@type kiln.PassBuilder
local function build_picture_pass(views, options)
   return require "kiln.features.scene.picture_pass"(views, options)
end

function functions.show(memory, options)
   current.sketch().views:show(memory, options, build_picture_pass)
end

for _, shape in ipairs { "points", "lines", "mesh", "volume" } do
   local function add(memory, options)
      require("kiln.features.scene").add(current.sketch().views, shape, memory, options)
   end
   functions[shape] = add
end

function functions.interop(picture)
   return require "kiln.sketch.interop.report"(picture, require("kiln.capture.timing").measure)
end

function functions.camera(pose)
   return require("kiln.sketch.camera").for_script(current.sketch(), pose)
end

---@type table<string, any>
local kiln = { null = native.kernel.null, version = native.system.version }
for name, implementation in pairs(functions) do
   kiln[name] = native.hooks.entry(implementation)
end

return setmetatable(kiln, {
   __index = function(_, name)
      errors.raise(
         "kiln has no '%s'; %s",
         tostring(name),
         text.suggest(name, text.sorted_keys(kiln))
      )
   end,
})
