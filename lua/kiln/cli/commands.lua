-- Every command and option, described once: the parser, --help, the man page and completion in
-- shells all read this.
local values = require "kiln.cli.values"

local commands = {}

commands.SUMMARY = "Kiln runs OpenCL kernels from a few lines of Lua, and shows them live."

---What a shell offers for a value: the endings of files, or a kind of name.
---@alias kiln.Offers string[]|"folders"|"samples"|"devices"|"presets"

---@class kiln.Option
---@field name string
---@field help string?  Without it the option is private.
---@field value string?  What help calls its value. Without this or `choices` it is a flag.
---@field choices string[]?
---@field default string?
---@field read kiln.ValueReader?
---@field repeats boolean?
---@field field string?  Of kiln.CommandLine, if that is not named as the option is.
---@field offers kiln.Offers?

---@class kiln.CommandArgument
---@field name string
---@field help string
---@field field string  Of kiln.CommandLine.
---@field is_optional boolean?
---@field offers kiln.Offers

---@class kiln.CliCommand
---@field name string
---@field module string  Returns the function that runs the command.
---@field help string
---@field arguments kiln.CommandArgument[]
---@field options kiln.Option[]

---@param usage string  As "--json" or "--size WxH".
---@param help string?
---@param more table?  The other fields.
---@return kiln.Option
local function option(usage, help, more)
   local made = more or {}
   made.name, made.value, made.help = usage:match "^%S+", usage:match " (.*)", help
   return made
end

---@param usage string
---@param help string
---@param least integer
---@param default string?
---@return kiln.Option
local function count(usage, help, least, default)
   return option(usage, help, { read = values.count_from(least), default = default })
end

---@param help string
---@return kiln.Option
local function device(help)
   return option("--device SPEC", help, { offers = "devices" })
end

---@param ... kiln.Option|kiln.Option[]
---@return kiln.Option[] # An option takes the place of an earlier one of its name.
local function merge(...)
   local list, places = {}, {}
   for _, part in ipairs { ... } do
      for _, each in ipairs(part.name and { part } or part) do
         places[each.name] = places[each.name] or #list + 1
         list[places[each.name]] = each
      end
   end
   return list
end

---@param argument kiln.CommandArgument
---@return kiln.CommandArgument
local function optional(argument)
   return setmetatable({ is_optional = true }, { __index = argument })
end

local SKETCH_FILE = {
   name = "FILE",
   help = "A Lua script, or a .cl file by itself. What follows `--` becomes a script's `arg`.",
   field = "file",
   offers = { "lua", "cl" },
}
local KERNEL_FILE = { name = "FILE", help = "An OpenCL C file.", field = "file", offers = { "cl" } }

local BUILD = merge(
   device "An index from `kiln devices`, gpu, cpu, or part of a name. Also: KILN_DEVICE.",
   option("-D NAME[=VALUE]", "Define a macro in every program.", {
      repeats = true,
      field = "defines",
   }),
   option("-I FOLDER", "Search a folder for includes.", {
      repeats = true,
      field = "include",
      offers = "folders",
   })
)
local TIMEOUT = option(
   "--timeout SECONDS",
   "Time limit for one launch; 0 for none. Default: 10 in live, else 0.",
   { read = values.timeout }
)
local SKETCH = merge(
   BUILD,
   TIMEOUT,
   option("--set NAME=VALUE", "Give a kiln.param its value.", {
      repeats = true,
      read = values.setting,
   }),
   option("--preset NAME", "Start from saved values. --set overrides them.", { offers = "presets" }),
   option("--size WxH", "The frame's width and height. Default: 1280x720.", { read = values.size })
)
local DEBUG = merge(
   option("--item X,Y", "Print the WATCH values of this work-item.", { read = values.item }),
   option("--trap-nan", "Stop at the first launch that writes a NaN or an infinity.")
)
local INTEROP = option("--interop PATH", "How pictures and vertices reach OpenGL.", {
   choices = { "auto", "share", "external", "copy" },
   default = "auto",
})
local FRAMES = count("--frames N", "How many frames.", 1, "1")
local JSON = option("--json", "Print the report as JSON.")
local RETUNE = option("--retune", 'Ignore stored results of kiln.tune and group = "auto".')
local WORKER = option "--worker JOB"
-- For the commands that run the script in worker processes, and print a report.
local REPORT = merge(SKETCH, FRAMES, JSON, WORKER)

---@type kiln.CliCommand[]
commands.list = {
   {
      name = "live",
      module = "kiln.cli.live",
      help = "Open a window, and reload on every save. With no FILE, show the samples.",
      arguments = { optional(SKETCH_FILE) },
      options = merge(
         SKETCH,
         option("--hide-ui", "Fill the window with the picture alone."),
         option("--no-guard", "Turn off memory checks, guards, ASSERT and the check after a save."),
         option("--no-verdict", "Do not compare an edited kernel with its previous version."),
         DEBUG,
         INTEROP,
         RETUNE
      ),
   },
   {
      name = "run",
      module = "kiln.cli.run",
      help = "Run without a window, and check every memory access.",
      arguments = { SKETCH_FILE },
      options = merge(
         SKETCH,
         INTEROP,
         option("--guard", "Also check ASSERT, and guard the buffers of unchecked kernels."),
         option("--no-guard", "Run the plain kernels, without memory checks."),
         DEBUG,
         count("--frames N", "How many frames. Default: 1, or all of a video for a movie.", 1),
         count("--skip N", "Run this many frames first, and save none of them.", 0, "0"),
         option(
            "--fps N",
            "Frames per second of simulated time. Default: 60, 50 for a GIF, or a video's.",
            { read = values.fps }
         ),
         option("--out PATH", "Save what is shown: x.png, frame%04d.png, x.mp4 or x.gif.", {
            offers = { "png", "mp4", "gif" },
         }),
         RETUNE,
         option("--shard K/N", "Try only part K of N of each kiln.tune.", { read = values.shard })
      ),
   },
   {
      name = "build",
      module = "kiln.cli.build",
      help = "Compile only, and list the kernels' signatures.",
      arguments = { KERNEL_FILE },
      options = merge(
         BUILD,
         option("--all-devices", "Compile for every device, and show each result."),
         WORKER
      ),
   },
   {
      name = "check",
      module = "kiln.features.check.command",
      help = "Detect out-of-bounds accesses, data races and uninitialised reads.",
      arguments = { SKETCH_FILE },
      options = REPORT,
   },
   {
      name = "debug",
      module = "kiln.features.debugger.command",
      help = "Step through one work-item, forwards and back, with gdb's commands.",
      arguments = { optional(SKETCH_FILE) },
      options = merge(
         SKETCH,
         option(
            "--item X,Y",
            "The work-item's global ID. Default: the first.",
            { read = values.item }
         ),
         option("--kernel NAME", "Debug a launch of this kernel."),
         count("--launch N", "Debug this launch: of that kernel, or else of all.", 1),
         option("--dap", "Speak the Debug Adapter Protocol, for an editor. It may name FILE.")
      ),
   },
   {
      name = "compare",
      module = "kiln.features.compare.command",
      help = "Run on every device, and report where results first differ.",
      arguments = { SKETCH_FILE },
      options = merge(
         REPORT,
         option(
            "--device SPEC",
            "Give it once for each device; the first is the reference. Default: all.",
            { repeats = true, field = "devices", offers = "devices" }
         ),
         option("--tolerance T", "The error allowed, as 0.1%, 1e-3 or 4ulp. Default: 0.01%."),
         option("--ignore NAME", "Do not compare the parameters of this name.", { repeats = true }),
         option("--diff PATH", "Draw the first difference in a PNG file.", { offers = { "png" } })
      ),
   },
   {
      name = "profile",
      module = "kiln.features.profile.command",
      help = "Time every kernel and transfer.",
      arguments = { SKETCH_FILE },
      options = merge(
         SKETCH,
         JSON,
         count("--frames N", "How many frames. Default: 60.", 1),
         option(
            "--trace FILE.json",
            "Save a timeline that Perfetto opens.",
            { offers = { "json" } }
         ),
         option("--counts", "Also count operations and bytes, and place kernels on the roofline."),
         option(
            "--lines",
            "Also show each line's cost, divergence, coalescing and bank conflicts, with advice."
         ),
         option(
            "--warp N",
            "For --lines: the width of a warp. Default: a GPU's own, else 32.",
            { read = values.count_from(1, 128) }
         )
      ),
   },
   {
      name = "inspect",
      module = "kiln.features.inspect.command",
      help = "Show kernels' memory, registers, occupancy or code.",
      arguments = { KERNEL_FILE },
      options = merge(
         BUILD,
         option("--kernel NAME", "Show only this kernel."),
         count("--max-registers N", "On NVIDIA: also compile with this register limit.", 1),
         count("--group N", "The work-group size, for the occupancy. Default: 256.", 1),
         count("--local-bytes N", "The total size of the local arguments.", 0),
         option("--asm", "Print PTX on NVIDIA, or disassembly on PoCL."),
         JSON
      ),
   },
   {
      name = "export",
      module = "kiln.features.export.command",
      help = "Record a run, and write it as a plain C program.",
      arguments = {
         SKETCH_FILE,
         {
            name = "DIR",
            help = "The folder for the program.",
            field = "folder",
            is_optional = true,
            offers = "folders",
         },
      },
      options = merge(
         SKETCH,
         FRAMES,
         count("--launch N", "Only this launch, as a bug report.", 1),
         option("--list", "Write nothing; print the launches with their numbers."),
         option("--force", "Write into a folder that is not empty. Other files in it stay."),
         WORKER
      ),
   },
   {
      name = "capture",
      module = "kiln.features.capture.command",
      help = "Run any OpenCL application, and save its launches as sketches.",
      arguments = {
         {
            name = "DIR",
            help = "The folder for the sketch. The application and its arguments follow `--`.",
            field = "folder",
            is_optional = true,
            offers = "folders",
         },
      },
      options = {
         option("--list", "Write nothing; print each kernel's launches, sizes and times."),
         option("--kernel NAME", "Take this kernel's first launch. Default: every kernel's."),
         option(
            "--launch N[..M]",
            "Take these launches: of that kernel, or else of all.",
            { read = values.span, field = "launches" }
         ),
         option("--force", "Write into a folder that is not empty. Other files in it stay."),
         option("--inject", "Run DIR's kernels in the application, and reload them on every save."),
         option("--guard", "Write nothing; check every memory access of the application."),
         option("--reject-binaries", "Refuse program binaries, so that it builds from source."),
      },
   },
   {
      name = "repl",
      module = "kiln.features.console.command",
      help = "Try Lua and kernels at a prompt.",
      arguments = {},
      options = merge(BUILD, TIMEOUT),
   },
   {
      name = "new",
      module = "kiln.features.gallery.command",
      help = "Make a folder with a sketch to start from.",
      arguments = {
         {
            name = "DIR",
            help = "The folder. No file in it is ever replaced.",
            field = "folder",
            is_optional = true,
            offers = "folders",
         },
      },
      options = {
         option("--from SAMPLE", "Copy this sample instead.", { offers = "samples" }),
         option("--list", "Make nothing; print the samples."),
      },
   },
   {
      name = "devices",
      module = "kiln.cli.devices",
      help = "List platforms and devices.",
      arguments = {},
      options = {
         option("--json", "Print every property as JSON."),
         option("--bench", "Measure and remember each device's peak bandwidth and flops."),
         device "With --bench: measure this one alone.",
      },
   },
}

---@type table<string, kiln.CliCommand>
commands.by_name = {}
for _, command in ipairs(commands.list) do
   commands.by_name[command.name] = command
end

return commands
