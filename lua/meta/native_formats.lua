---@meta
-- The native functions that read and write formats. Failures come back as nil and a reason.

---@class kiln.native
---@field csv kiln.native.csv
---@field json kiln.native.json
---@field mesh kiln.native.mesh
---@field repack kiln.native.repack
---@field serializer kiln.native.serializer
---@field text kiln.native.text
---@field zip kiln.native.zip

---@class kiln.InputFile: userdata

---@class kiln.native.file
local file = {}

---Opens a regular file for reading. Close it with `<close>`.
---@param path string
---@return kiln.InputFile? file
---@return any size_or_reason
function file.open(path) end

---@param input kiln.InputFile
---@param position integer
---@param size integer
---@return string? bytes
---@return string? reason
function file.read(input, position, size) end

---Reads to the start of `array`.
---@param input kiln.InputFile
---@param position integer
---@param size integer
---@param array kiln.HostArray
---@return boolean? done
---@return string? reason
function file.read_into(input, position, size, array) end

---@class kiln.native.picture
local picture = {}

---Reads the header of a picture file. The size is the upright picture's; `bits` are a sample's.
---@param content string|kiln.HostArray
---@return { width: integer, height: integer, bits: 8|16|32 }? info
---@return string? reason
function picture.inspect(content) end

---@param content string|kiln.HostArray
---@param array kiln.HostArray
---@param layout kiln.PixelLayout
---@return boolean? done
---@return string? reason
function picture.decode(content, array, layout) end

---@param array kiln.HostArray
---@param layout kiln.PixelLayout
---@param request { kind: string, width: integer, height: integer, channels: string, bits: integer, quality: integer }
---@param output kiln.AtomicFile
---@return boolean? done
---@return string? reason
function picture.append(array, layout, request, output) end

---Saves a PNG file on another thread.
---@param pixels string
---@param width integer
---@param height integer
---@param channels integer
---@param path string
---@return userdata? saving
---@return string? reason
function picture.start_saving(pixels, width, height, channels, path) end

---@param saving userdata
---@return boolean? saved
---@return string? reason
function picture.finish_saving(saving) end

---@class kiln.MeshAnswer
---@field files table<string, true>  The others that the mesh refers to, present or not.
---@field texture string?  Its path, if it is another file.
---@field failure string?

---@class kiln.native.mesh
local mesh = {}

---Only for a worker: see src/formats/mesh.h.
---@param request { path: string, kind: string, folder: string }
---@return kiln.MeshAnswer
function mesh.convert(request) end

---@class kiln.native.zip
---@field read fun(archive: userdata, position: integer, size: integer): string?, string?  In order only.
---@field read_into fun(archive: userdata, position: integer, size: integer, array: kiln.HostArray): boolean?, string?
local zip = {}

---Close it with `<close>`.
---@param path string
---@return any archive
---@return any count_or_reason
function zip.open(path) end

---Starts to read a member.
---@param archive userdata
---@param index integer  From 0.
---@return string? name
---@return any size_or_reason
function zip.select(archive, index) end

---@class kiln.native.json
local json = {}

---@param content string
---@return kiln.JsonNode? root
---@return string message
---@return integer position  Of the last byte that was read.
function json.parse(content) end

---@class kiln.native.repack
local repack = {}

---Returns nothing, unless a number does not fit.
---@param plan kiln.Plan
---@param from kiln.HostArray
---@param from_first integer
---@param to kiln.HostArray
---@param to_first integer
---@param count integer
---@return kiln.Move? move
---@return "not_whole"|"out_of_range" code
---@return integer index  Among the `count` elements.
function repack.convert(plan, from, from_first, to, to_first, count) end

---Puts `count` items, which are the array's from index `first` on, in their places in `to`.
---@param axes kiln.Transposition
---@param from kiln.HostArray
---@param to kiln.HostArray
---@param first integer
---@param count integer
function repack.transpose(axes, from, to, first, count) end

---@class kiln.native.csv
local csv = {}

---The first records from the cursor on, without their cells.
---@param content string
---@param cursor kiln.CsvCursor
---@param metatable table  For each record.
---@return kiln.CsvRecord[]
function csv.sample(content, cursor, metatable) end

---Adds its cells to the record that is at the cursor.
---@param content string
---@param cursor kiln.CsvCursor
---@param record kiln.CsvRecord
function csv.read_cells(content, cursor, record) end

---@class kiln.CsvSurvey
---@field filled integer  How many records have a number or a text.
---@field clean integer  How many have numbers, no text, and no space between digits.
---@field split integer  How many have numbers and several cells.
---@field even integer?  How many there are, if all have as many cells.
---@field stop integer  The position after them.
---@field text string?  For the caller to fill in.

---Sums up the records that `sample` would give.
---@param content string
---@param cursor kiln.CsvCursor
---@return kiln.CsvSurvey
function csv.survey(content, cursor) end

---@param content string
---@return string
function csv.spaces_to_tabs(content) end

---@param cell string
---@return "number"|"complex"|"missing"|"text" # A number has either decimal mark.
function csv.classify(cell) end

---The first cell that is a number with only a "point" or a "comma" for a decimal mark, or else
---one that "either" would suit, or else nothing.
---@param content string
---@param layout kiln.CsvLayout
---@return kiln.CsvFinding?
function csv.find_decimal_mark(content, layout) end

---@param content string
---@param cursor kiln.CsvCursor
---@return integer count
---@return { position: integer, line: integer } last  Where the last row starts.
function csv.count_rows(content, cursor) end

---Reads rows into `array`, and moves the layout's cursor past them.
---@param content string
---@param layout kiln.CsvLayout
---@param array kiln.HostArray
---@param count integer
---@return kiln.CsvFinding? # "text", "missing", "short", "extra", "not_whole" or "out_of_range".
function csv.parse(content, layout, array, count) end

---@param array kiln.HostArray
---@param layout kiln.CsvLayout
---@param first integer
---@param count integer
---@return string lines
function csv.format(array, layout, first, count) end

---@class kiln.native.serializer
local serializer = {}

---Raises past 1 GiB, and for anything but nil, booleans, numbers, strings, and tables of those that
---have no cycle and nest at most 200 deep.
---@param value any
---@param is_lossy boolean?  Leaves out such other values instead.
---@return string # With no newline and no zero byte.
function serializer.encode(value, is_lossy) end

---@param bytes string
---@return any # Nil if they are damaged.
function serializer.decode(bytes) end

---@class kiln.native.text
local text = {}

---Between UTF-8 and UTF-16, by iconv's names for them.
---@param bytes string
---@param from string
---@param to string
---@return string? # Nil if the bytes are not valid.
function text.convert(bytes, from, to) end

---@param content string
---@param limit integer?  Measures only the start that fits in this many columns.
---@return integer columns
---@return integer bytes
function text.width(content, limit) end
