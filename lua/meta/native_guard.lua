---@meta
-- src/bind/guard/guard.c

---@class kiln.native
---@field guard kiln.native.guard

---@class kiln.RawOverrun
---@field access "read"|"write"
---@field kernel string
---@field parameter string?
---@field type string?
---@field file string?
---@field line integer
---@field offset integer  In bytes, from the start of the argument.
---@field bytes integer
---@field element_size integer

---As `KernelChecks` and `Repeats` in src/opencl/kernel.h.
---@class kiln.KernelChecks
---@field id integer?  Names it in the log. Without one it runs as it is, even where the plain kernel is wanted.
---@field needs_guards boolean?
---@field due_items integer?
---@field parameters integer?
---@field needs_group boolean?

---In src/bind/opencl/kernel.c. The first three raise unless the front end has rewritten the kernel.
---@class kiln.native.kernel
---@field bind_log fun(kernel: kiln.Kernel, log: kiln.Buffer?)
---@field bind_numbers fun(kernel: kiln.Kernel, numbers: { bits: integer }[])  Of a temporary build.
---@field set_checks fun(kernel: kiln.Kernel, checks: kiln.KernelChecks)
---@field set_plain fun(kernel: kiln.Kernel, plain: kiln.Kernel)  Only the first call counts.
---@field duplicate fun(kernel: kiln.Kernel): kiln.Kernel?, string?  The same code, with nothing declared or bound.

---@class kiln.native.guard
---@field set_mode fun(mode: "off"|"on"|"without pages", clear_backlog: function?)
---@field set_muted fun(is_muted: boolean, is_measuring: boolean?)  Either makes launches use plain kernels.
---@field flush fun()  Enqueues the checks that have been put off.
---@field collect fun()  After `flush`, once every device has finished.
---@field take fun(): kiln.RawOverrun?  The finding of the earliest launch.
---The launch path calls these by name, with a checked kernel's list of parameters.
---@field set_sanitizer fun(hooks: table<string, fun(parameters: table): boolean?>)
---@field take_checked fun(): boolean  Whether a checked kernel has been launched since the last call.
---@field file_name fun(number: integer): string?  Of a launch's script, by its number in the log.
