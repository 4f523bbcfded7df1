---@meta kiln
-- The public API, for editors. The kiln_*.lua files beside this one describe its objects.

---@class kiln
---@field version string
---@field null lightuserdata  A null pointer, for a `global` or `constant` parameter.
local kiln = {}

---Builds a file of OpenCL C or SPIR-V, or several of OpenCL C as if they were one.
---@param path string|string[]  Relative to the calling script.
---@param options kiln.BuildOptions?
---@return kiln.Program
function kiln.program(path, options) end

---Builds OpenCL C from a string.
---@param source string
---@param options kiln.BuildOptions?
---@return kiln.Program
function kiln.compile(source, options) end

---A struct, typedef or enum as the device lays it out.
---@param program kiln.Program
---@param name string
---@return kiln.Type
---@overload fun(name: string): kiln.Type
function kiln.type(program, name) end

---A `local` argument of `count` elements of the declared type.
---@param count integer
---@return kiln.LocalArray
function kiln.local_array(count) end

---Zero-filled with one to three sizes, or filled from a sequence or a string of bytes.
---@param type string|kiln.Type
---@param content integer|any[]|string  The width, or the content.
---@param ... integer  Height and depth; after content, its shape.
---@return kiln.Buffer
function kiln.buffer(type, content, ...) end

---As `kiln.buffer`, in shared virtual memory.
---@param type string|kiln.Type
---@param content integer|any[]|string
---@param ... integer
---@return kiln.Buffer
function kiln.svm(type, content, ...) end

---Pinned host memory, for fast transfers and those that do not wait.
---@param type string|kiln.Type
---@param content integer|any[]|string
---@param ... integer
---@return kiln.HostArray
function kiln.staging(type, content, ...) end

---A zero-filled image.
---@param format string  Such as "rgba8", "r32f" or "r8ui".
---@param width integer
---@param ... integer|kiln.ImageOptions  Height, depth and options, as far as they are wanted.
---@return kiln.Image
function kiln.image(format, width, ...) end

---The formats that the device has for a kind of image, by default "image2d_t".
---@param kind kiln.ImageKind?
---@return string[]
function kiln.image_formats(kind) end

---@param options kiln.SamplerOptions?
---@return kiln.Sampler
function kiln.sampler(options) end

---An image from a picture; a buffer from a `.npy`, `.csv`, sound or raw file; a table of buffers from
---a mesh or `.npz` file.
---@param path string  Relative to the calling script.
---@param options table?
---@return any
function kiln.load(path, options) end

---@class kiln.VideoOptions
---@field loop boolean?  False holds the last frame.
---@field fps number?  Of an image sequence; 30 by default.

---An `rgba8` image that follows the sketch's clock.
---@param path string  A video, a sequence such as "frame%04d.png", or a camera. Relative to the calling script.
---@param options kiln.VideoOptions?
---@return kiln.Image
function kiln.video(path, options) end

---@class kiln.MediaInfo
---@field duration number?  In seconds. A camera or a FIFO has none of these.
---@field fps number?  Of a video.
---@field frames integer?  Of a video.
---@field rate integer?  Of a sound: samples a second.
---@field channels integer?  Of a sound.

---@param memory kiln.Image|kiln.Buffer  From `kiln.video`, or a sound from `kiln.load`.
---@return kiln.MediaInfo
function kiln.media_info(memory) end

---@return kiln.Platform[]
function kiln.platforms() end

---@return kiln.Device[]
function kiln.devices() end

---The default device, or the most capable that matches `spec`.
---@param spec string|integer?  An index, a type, or part of a name.
---@return kiln.Device
function kiln.device(spec) end

---@class kiln.ContextOptions
---@field device kiln.Device|string|integer?
---@field platform kiln.Platform|string?
---@field type "default"|"cpu"|"gpu"|"accelerator"|"all"?
---@field properties table<string|integer, integer|boolean>?

---@param options kiln.ContextOptions|kiln.Device|string|integer?
---@return kiln.Context
function kiln.context(options) end

---@param options kiln.QueueOptions?
---@return kiln.Queue
function kiln.queue(options) end

---Waits for every command in every context.
function kiln.finish() end

---@alias kiln.Errors { absolute: number?, relative: number?, ulp: number? }

---Raises an error unless every element agrees with the reference.
---@param memory kiln.Memory
---@param reference kiln.Memory|any[]|number|fun(x: integer, y: integer, z: integer): any
---@param tolerance number|kiln.Errors?  None by default.
---@return kiln.Errors largest
function kiln.expect(memory, reference, tolerance) end

---@class kiln.RecordedOptions
---@field parameters table<string, any>?  Nothing is compared unless these have these values.
---@field tolerance number|kiln.Errors?  None by default.
---@field device string?  The name of the one that made the recording.

---Compares memory with a .npy file. A difference is an error under `kiln run`, and elsewhere a warning.
---@param memory kiln.Memory
---@param path string
---@param options kiln.RecordedOptions?
function kiln.expect_recorded(memory, path, options) end

---Seconds on a monotonic clock.
---@return number
function kiln.now() end

---Has the constructors of `kiln` as methods.
---@class kiln.Context: userdata
---@field device kiln.Device
---@field program fun(self: kiln.Context, path: string|string[], options: kiln.BuildOptions?): kiln.Program
---@field compile fun(self: kiln.Context, source: string, options: kiln.BuildOptions?): kiln.Program
---@field buffer fun(self: kiln.Context, type: string|kiln.Type, ...: integer|any[]|string): kiln.Buffer
---@field svm fun(self: kiln.Context, type: string|kiln.Type, ...: integer|any[]|string): kiln.Buffer
---@field staging fun(self: kiln.Context, type: string|kiln.Type, ...: integer|any[]|string): kiln.HostArray
---@field image fun(self: kiln.Context, format: string, ...: integer|kiln.ImageOptions): kiln.Image
---@field image_formats fun(self: kiln.Context, kind: kiln.ImageKind?): string[]
---@field sampler fun(self: kiln.Context, options: kiln.SamplerOptions?): kiln.Sampler
---@field load fun(self: kiln.Context, path: string, options: table?): any
---@field queue fun(self: kiln.Context, options: kiln.QueueOptions?): kiln.Queue
---@field finish fun(self: kiln.Context)  Waits for every command in this context.
---@field release fun(self: kiln.Context)  Frees it and everything made in it.

---@class kiln.Frame
---@field time number  In seconds.
---@field dt number  Seconds since the last frame.
---@field index integer  From 0.
---@field width integer
---@field height integer
---@field mouse { [1]: number, [2]: number, x: number, y: number }  In pixels of the picture.
---@field buttons table<string, boolean>  Mouse buttons that are down.
---@field keys table<string, boolean>  Keys that are down.
---@field pressed table<string, boolean>  Keys that went down since the last frame.
---@field scroll number  Wheel steps since the last frame.

---Sets the function that runs once a frame.
---@param frame_function fun(frame: kiln.Frame)
function kiln.frame(frame_function) end

---Calls `make(...)` once. The result survives reloads, until a reset or a change in `...`.
---@generic T
---@param name string
---@param make fun(...: any): T
---@param ... any
---@return T, any ...
function kiln.keep(name, make, ...) end

---@class kiln.ParamOptions
---@field min number?
---@field max number?
---@field log boolean?
---@field integer boolean?
---@field choices (string|number)[]?
---@field color boolean?
---@field button boolean?  True for one frame after each press.
---@field file boolean?  The text names a file, which can be dropped on the window.

---@class kiln.Param
---@field name string
---@field value any

---A value that `--set` and the window can change.
---@param name string
---@param default number|boolean|string|number[]|nil
---@param options kiln.ParamOptions?
---@return kiln.Param
function kiln.param(name, default, options) end

---@class kiln.ShowOptions
---@field name string?  Each name is a view of its own.
---@field colormap "gray"|"viridis"|"inferno"|"magma"|"plasma"|"turbo"|"coolwarm"?
---@field range [number, number]|"auto"?
---@field channel "r"|"g"|"b"|"a"|"x"|"y"|"z"|"w"?
---@field fragment string?  A GLSL file that the picture passes through.
---@field uniforms table<string, number|boolean|table>?

---Shows a 2D buffer or image.
---@param memory kiln.Memory
---@param options kiln.ShowOptions?
function kiln.show(memory, options) end

---Draws a disc at each position.
---@param positions kiln.Memory|kiln.Model
---@param options kiln.PointsOptions?
function kiln.points(positions, options) end

---Draws a line for each pair of positions, or one through all.
---@param positions kiln.Memory
---@param options kiln.LinesOptions?
function kiln.lines(positions, options) end

---Draws triangles, a grid of positions, or a grid of heights.
---@param positions kiln.Memory|kiln.Model
---@param options kiln.MeshOptions?
function kiln.mesh(positions, options) end

---Draws a 3D buffer or image as a cloud or in slices.
---@param cells kiln.Memory
---@param options kiln.VolumeOptions?
function kiln.volume(cells, options) end

---How pictures reach OpenGL. Given one, it also times that.
---@param picture kiln.Memory?
---@return kiln.InteropReport? # Nil if OpenGL cannot be opened.
---@return string? why_not
function kiln.interop(picture) end

---Sets what `pose` gives, and returns the camera.
---@param pose kiln.CameraPose?
---@return kiln.Camera
function kiln.camera(pose) end

---Draws lines, points, bars or histograms.
---@param data kiln.PlotData|kiln.PlotSeriesFields|(kiln.PlotData|kiln.PlotSeriesFields)[]
---@param options kiln.PlotOptions?
function kiln.plot(data, options) end

---Times a function, or several against each other.
---@param work fun()
---@param options kiln.BenchOptions?
---@return kiln.BenchResult
---@overload fun(work: kiln.BenchVariants, options: kiln.BenchOptions?): kiln.BenchResults
function kiln.bench(work, options) end

---Calls `work` once, and profiles the lines of the kernels that it launches.
---@param work fun()
---@param options kiln.ProfileOptions?
---@return kiln.KernelProfile ...  One for each kernel, in the order of their first launches.
function kiln.profile(work, options) end

return kiln
