-- Recognises files that hold more than bare numbers, so that they are not misread as those.
-- libmagic would not do: it finds some format in about one in eight files of bare numbers.
local errors = require "kiln.util.errors"
local native = require "kiln.native"

local unsupported = {}

local SAMPLE_BYTES = 4096

local PICTURE = "export it as PNG, JPEG, TIFF or EXR"
local VIDEO = "open it with kiln.video"
local MESH = "export it as glTF, OBJ, PLY or STL"
local ARRAYS = "read it in Python and save each array with numpy.save"
local PACKED = "unpack it first"

---@param count integer
---@return string # A pattern for that many bytes.
local function any(count)
   return ("."):rep(count)
end

---What a file is, what to do with it, its extensions, and patterns for its start. A pattern fixes
---about four bytes or more, so that raw data does not match by chance. The first match counts.
local KINDS = {
   { "a .npy file", 'give kind = "npy"', "", "\x93NUMPY" },
   { "a PNG picture", 'give kind = "png"', "", "\x89PNG\r\n" },
   { "a JPEG picture", 'give kind = "jpeg"', "", "\xFF\xD8\xFF[\xE0\xE1]..[JE][Fx][Ii][Ff]" },
   { "an HDR picture", 'give kind = "hdr"', "", "#%?RADIANCE", "#%?RGBE" },
   { "an OpenEXR picture", 'give kind = "exr"', "", "v/1\1" },
   { "a GIF picture", 'give kind = "gif"', "", "GIF8[79]a" },
   { "a TIFF picture", 'give kind = "tiff"', "", "II%*\0", "MM\0%*" },
   { "a WebP picture", 'give kind = "webp"', "", "RIFF....WEBP" },
   { "a BMP picture", 'give kind = "bmp"', "", "BM....\0\0\0\0..\0\0[(l|]\0" },
   {
      "a PNM picture",
      'give kind = "pnm"',
      "",
      "P[1-6Ff]\n%d+ %d+\n",
      "P[1-6]\n# ",
      "P[56] [ %d]+\n",
   },
   { "a picture", PICTURE, "avif heic psd svg", "....ftyp[ah][ve]i", "8BPS" },
   { "a GPU texture", PICTURE, "dds ktx ktx2", "DDS |", "\xABKTX" },
   { "WAV sound", 'give kind = "wav"', "", "RIFF....WAVE" },
   { "AIFF sound", 'give kind = "aiff"', "", "FORM....AIF" },
   { "FLAC sound", 'give kind = "flac"', "", "fLaC" },
   { "MP3 sound", 'give kind = "mp3"', "", "ID3[\2-\4]\0" },
   { "Ogg sound", 'give kind = "ogg"', "", "OggS" },
   { "an MP4 movie", VIDEO, "mov mp4", "\0\0..ftyp" },
   { "a movie", VIDEO, "avi mkv webm", "RIFF....AVI ", "\x1AE\xDF\xA3" },
   { "an STL mesh", 'give kind = "stl"', "stl", "%s*solid.-facet normal" },
   { "an OBJ mesh", 'give kind = "obj"', "", "[^\0]-%f[^\n\0]v +[-%d.e]+ +[-%d.e]+ +[-%d.e]+%s" },
   { "a PLY mesh", 'give kind = "ply"', "", "ply\r?\nformat" },
   { "a glTF mesh", 'give kind = "glb"', "", "glTF" },
   { "a mesh", MESH, "fbx off vtk", "Kaydara FBX", "OFF\r?\n%d+ ", "# vtk Data" },
   { "a Matrix Market file", ARRAYS, "mtx", "%%%%MatrixMarket" },
   { "an HDF5 file", ARRAYS, "h5 hdf5", "\x89HDF\r\n" },
   { "a .npz archive", 'give kind = "npz"', "", "PK\3\4" .. any(26) .. "[%w_]+%.npy" },
   { "a set of arrays", ARRAYS, "mat nc pkl pt safetensors", "MATLAB %d%.%d MAT", "CDF[\1\2\5]" },
   { "a binary table", ARRAYS, "feather parquet sqlite", "ARROW1", "PAR1\x15", "SQLite format" },
   { "a scan", ARRAYS, "dcm fits nii nrrd", any(128) .. "DICM", "SIMPLE  =", "NRRD000" },
   { "a document", "export it as CSV", "json numbers ods xls xlsx", "\xD0\xCF\x11\xE0" },
   { "a zip archive", "unpack it, or if it is a spreadsheet export it as CSV", "zip", "PK\3\4" },
   { "compressed", PACKED, "bz2 gz xz", "BZh%d1AY", "\x1F\x8B\8[\0\8]", "\xFD7zXZ" },
   { "an archive", PACKED, "7z tar zst", "7z\xBC\xAF", any(257) .. "ustar[\0 ]", "%(\xB5/\xFD" },
   { "SPIR-V", "build the OpenCL C source with kiln.program", "spv", "\3\2#\7", "\7#\2\3" },
}

---@param start string
---@param size integer
---@param extension string?
---@return string[]?
local function identify(start, size, extension)
   -- Binary STL has no signature, but counts its triangles of 50 bytes.
   if size > 84 and size == 84 + 50 * string.unpack("<I4", start, 81) then
      extension = "stl"
   end
   for _, kind in ipairs(KINDS) do
      for i = 4, #kind do
         if start:find("^" .. kind[i]) then
            return kind
         end
      end
      for known in kind[3]:gmatch "%S+" do
         if known == extension then
            return kind
         end
      end
   end
end

---Lines, or one long row of numbers. Smooth bytes may all be printable, but hold no line ends.
---@param start string
---@return boolean
local function is_text(start)
   local is_row = start:find "^[-+%d.eEj(),;| \t]+$" and start:find "%d[,;| \t]+[-+%d]"
   return is_row ~= nil
      or start:find "[%d%a)][,;\t \r]*\n" ~= nil and not start:find "[\0-\8\14-\31]"
end

---Refuses a file that is about to be read as raw numbers or as CSV, and is something else.
---@param input kiln.Input
---@param extension string?  Given only if it is not one of a supported format.
function unsupported.check(input, extension)
   local who, length = input.who, math.min(input.size, SAMPLE_BYTES)
   local start = errors.check(who, native.file.read(input.file, 0, length))
   local kind = identify(start, input.size, extension)
   if kind then
      errors.raise('%s: it is %s; %s (kind = "raw" gives its bytes)', who, kind[1], kind[2])
   elseif extension and is_text(start) then
      errors.raise('%s: it is text; give kind = "csv" if it is a table, or kind = "raw"', who)
   end
end

return unsupported
