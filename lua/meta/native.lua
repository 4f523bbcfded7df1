---@meta kiln.native
-- What src/bind provides. Private: scripts use `kiln`.
-- A call that can fail returns nil, a message and whether memory ran out.

---@class kiln.native
---@field channel kiln.native.channel
---@field context kiln.native.context
---@field device kiln.native.device
---@field event kiln.native.event
---@field file kiln.native.file
---@field hooks kiln.native.hooks
---@field host kiln.native.host
---@field kernel kiln.native.kernel
---@field memory kiln.native.memory
---@field object kiln.native.object
---@field picture kiln.native.picture
---@field picture_queue kiln.native.picture_queue
---@field pipe kiln.native.pipe
---@field process kiln.native.process
---@field program kiln.native.program
---@field proxy kiln.native.proxy
---@field sampler kiln.native.sampler
---@field system kiln.native.system
---@field transfer kiln.native.transfer
---@field type kiln.native.type
local native = {}

---One run of the driver's compiler.
---@class kiln.Compilation: userdata

---A file that takes the place of another when committed, and vanishes if closed before.
---@class kiln.AtomicFile: userdata

---Where a queue is wanted, a context stands for its default queue.
---@class kiln.native.context
---@field device fun(context: kiln.Context): lightuserdata
---@field open_device_queue fun(context: kiln.Context): boolean?, string?
---@field image_formats fun(context: kiln.Context, kind: integer): [integer, integer][]  Order and data type.
---@field create_queue fun(context: kiln.Context, out_of_order: boolean?): kiln.Queue?, string?, boolean?
---@field finish fun(queue: kiln.Context|kiln.Queue)
---@field flush fun(queue: kiln.Context|kiln.Queue)
---@field barrier fun(queue: kiln.Context|kiln.Queue)
local contexts = {}

---@param platform lightuserdata?
---@param device lightuserdata?
---@param quirks kiln.Quirks
---@param properties integer[]
---@return kiln.Context?, string?, boolean?
function contexts.create(platform, device, quirks, properties) end

---Answers are the driver's raw bytes.
---@class kiln.native.device
---@field platforms fun(): lightuserdata[]?, string?, boolean?
---@field devices fun(platform: lightuserdata): lightuserdata[]?, string?, boolean?
---@field platform_info fun(platform: lightuserdata, code: integer): string?, string?, boolean?
---@field info fun(device: lightuserdata, code: integer): string?, string?, boolean?

---@class kiln.native.event
---@field wait fun(event: kiln.Event)
---@field status fun(event: kiln.Event): integer  From 0 (complete) to 3 (queued); raises if the command failed.
---@field share fun(event: kiln.Event): kiln.Event  A second handle, which outlives a release of the first.
---Queued, submitted, started and ended, in nanoseconds, and whether it is of a kernel with checks.
---@field times fun(event: kiln.Event): integer?, integer|string, integer?, integer?, boolean?

---@class kiln.FileStatus
---@field kind "file"|"folder"|"other"
---@field size integer
---@field modified number  Seconds since the epoch.
---@field version string  Differs once the file has changed or been replaced.

---@class kiln.native.file
---@field status fun(path: string): kiln.FileStatus?, string?
---@field real_path fun(path: string): string?, string?
---@field make_folder fun(path: string, is_private: boolean?): boolean?, string?  One that exists is no failure.
---@field make_private_folder fun(pattern: string): string?, string?  The pattern ends in XXXXXX.
---@field make_temporary_folder fun(parent: string): string?, userdata|string  The second result is its lock.
---@field full_cache fun(): string?  The folder in which drivers build, if its disk is full.
---@field touch fun(path: string): boolean?, string?
---@field list fun(path: string): string[]?, string?
---@field begin_replace fun(path: string): kiln.AtomicFile?, string?
---@field append fun(file: kiln.AtomicFile, bytes: string|kiln.HostArray, size: integer?): boolean?, string?
---@field commit fun(file: kiln.AtomicFile, durable: boolean?): boolean?, string?

---@class kiln.native.hooks
---@field set_fault fun(hook: fun(code: string, ...: any))  The hook words a mistake that C found, and raises.
---@field set_idle fun(hook: function?)  The hook runs every few milliseconds while Kiln waits for the driver.
---@field set_observer fun(hook: function?, previews: boolean?)  See cl/stream.lua.
---@field set_first_launch fun(hook: function?)
---@field set_auto_group fun(hook: function)  See features/tune/auto_group.lua.
---@field has_idle fun(): boolean
local hooks = {}

---Wraps a function so that a tail call to it keeps the caller's line.
---@generic F: function
---@param implementation F
---@return F
function hooks.entry(implementation) end

---Offsets and sizes are in bytes.
---@class kiln.native.host
---@field allocate fun(size: integer): kiln.HostArray?, string?, boolean?
---@field map fun(memory: kiln.Memory, mode: "read"|"read_write"|"overwrite"): kiln.HostArray?, string?, boolean?
---@field share fun(path: string, size: integer): kiln.HostArray?, string?  See src/opencl/host_block.h.
---@field are_equal fun(array: kiln.HostArray, other: kiln.HostArray, size: integer): boolean
---@field get_bytes fun(array: kiln.HostArray, offset: integer, size: integer): string
---@field set_bytes fun(array: kiln.HostArray, offset: integer, bytes: string)
---Quick `__index` and `__newindex` for mapped arrays. They fall back on those that are given.
---@field indexers fun(index: function, make_proxy: function, newindex: function): function, function

---@class kiln.native.kernel
---@field info fun(kernel: kiln.Kernel, code: integer): string?, string?, boolean?
---@field group_info fun(kernel: kiln.Kernel, code: integer): string?, string?, boolean?
---@field argument_info fun(kernel: kiln.Kernel, index: integer, code: integer): string?, string?, boolean?
---@field declare fun(kernel: kiln.Kernel, declaration: table)  With fields of a `kiln.BuiltKernel`.
---@field share fun(kernel: kiln.Kernel, handle: kiln.Kernel?): kiln.Kernel  Points `handle`, or a new one, at it.
---@field local_array fun(count: integer): kiln.LocalArray
---@field launch fun(kernel: kiln.Kernel, range: kiln.Range, ...: any): kiln.Event?
---@field null lightuserdata

---@class kiln.native.memory
---@field view fun(parent: kiln.Buffer, layout: kiln.MemoryState, offset: integer): kiln.Buffer?, string?, boolean?
---@field address fun(memory: kiln.Memory): integer?  Of shared virtual memory.
---@field is_mapped fun(memory: kiln.Memory): boolean
---@field total_bytes fun(): integer
---@field has_spare fun(context: kiln.Context, bytes: integer): boolean  For a new buffer to reuse.
---@field free_spares fun(context: kiln.Context?)  By default, of all contexts.
local memory = {}

---@param context kiln.Context
---@param layout kiln.MemoryState
---@param placement "device"|"pinned"|"svm"?
---@return any, string?, boolean?
function memory.create(context, layout, placement) end

---@class kiln.native.object
---@field release fun(object: any)
---@field metatable fun(class: string): table
---@field class_of fun(value: any): string?, boolean  The class, and whether the object is still live.
---@field is_live fun(value: any): boolean  Whether it is an object that has not been released.
---@field length fun(object: any): integer  Its state's `count`.
---@field indexer fun(methods: table, fields: table<string, kiln.Field>, other: function): function  An `__index`.
---@field state fun(object: any): any
---@field set_state fun(object: any, state: table): any

---@class kiln.native.picture
---@field encode_png fun(pixels: string, width: integer, height: integer, channels: integer): string?, string?

---The first three are `io.open`, `io.popen` and `os.execute`, with waits that leave the window running.
---@class kiln.native.pipe
---@field open fun(path: string, mode: string): file*?, string?, integer?  For a FIFO or a device.
---@field open_command fun(command: string, mode: string?): file*?, string?, integer?
---@field execute fun(command: string): boolean?, string, integer
---@field adopt_stdin fun(stdin: file*)  Makes it wait in the same way.
---@field has_input fun(file: file*): boolean  Whether a read would move it on. Standard input must have been read.
---@field swap fun(a: file*, b: file*)  Exchanges what they are open on.

---Messages over a Unix socket: see src/os/channel.h.
---@class kiln.native.channel
---@field listen fun(folder: string): userdata?, string?
---@field wait fun(socket: userdata, seconds: number): boolean  Whether the next two would not wait.
---@field accept fun(listener: userdata): userdata?, string?
---@field receive fun(connection: userdata): string?  Nil once the other side has closed.
---@field send fun(connection: userdata, bytes: string): boolean

---`kiln.util.process` wraps these.
---@class kiln.native.process
---@field start fun(request: table): userdata?, string?
---@field write fun(process: userdata, bytes: string): boolean?, string?
---@field read fun(process: userdata): string?
---@field await fun(processes: userdata[], seconds: number): boolean  Whether one has something to read.
---@field close_input fun(process: userdata)
---@field signal fun(process: userdata, name: "kill"|"stop"|"continue")
---@field poll fun(process: userdata): integer?, integer?  Its status, and any fatal signal.
---@field environment fun(): string[]  Entries such as "HOME=/root".

---All but `start` and `is_done` wait for the compiler.
---@class kiln.native.program
---@field is_done fun(compilation: kiln.Compilation): boolean
---@field outcome fun(compilation: kiln.Compilation): kiln.BuildOutcome
---@field binary fun(compilation: kiln.Compilation): string?, string?, boolean?
---@field kernel fun(compilation: kiln.Compilation, index: integer): kiln.Kernel?, string?, boolean?
local program = {}

---@param context kiln.Context
---@param input string
---@param options string
---@param kind "binary"|"spirv"?  By default, source.
---@return kiln.Compilation?, string?, boolean?
function program.start(context, input, options, kind) end

---@class kiln.native.sampler
local sampler = {}

---@param context kiln.Context
---@param normalized boolean
---@param addressing integer
---@param filter integer
---@return kiln.Sampler?, string?, boolean?
function sampler.create(context, normalized, addressing, filter) end

---@class kiln.native.system
---@field version string
---@field now fun(): number  Seconds on a monotonic clock.
---@field sleep fun(seconds: number)
---@field wait fun(seconds: number)  A sleep during which the window goes on.
---@field cores fun(): integer  That this process may run on.
---@field is_terminal fun(file: file*): boolean
---@field default_environment fun(name: string, value: string)  Sets a variable unless it is set.
---@field divert_stdout fun(is_diverted: boolean, path: string?)  To the file or standard error, or back.
---@field random_state fun(random: function, state: string?): string  Gets or sets that of `math.random`.
---@field exit_now fun(status: integer)  Without finalizers, which might wait for the device.
---@field embedded fun(path: string): string?
---@field embedded_paths fun(): string[]
---@field hash fun(bytes: string): integer

---@class kiln.native.transfer
---@field enqueue fun(request: kiln.TransferRequest): kiln.Event|true?, string?, boolean?

---@class kiln.native.proxy
---@field CONTENTS lightuserdata  The key of the contents in a proxy's metatable.

---@class kiln.native.type
---@field create fun(state: kiln.TypeState): kiln.Type
---On a mismatch, gives nil, what is wrong and where.
---@field pack fun(type: kiln.Type, values: any[], count: integer): string?, any, any
---@field unpack fun(type: kiln.Type, bytes: string): any[]
---@field reads_as fun(held: kiln.Type, wanted: kiln.Type): boolean

return native
