-- What all kinds of file share, and raw files.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local files = require "kiln.util.files"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}
local box = Sandbox.new()
local equals = luaunit.assertEquals

local function refused(path, options, ...)
   expect.error(function()
      kiln.load(path, options)
   end, path, ...)
end

function suite.test_raw_files()
   local path = box:write("a.bin", "head" .. string.pack(">i2i2i2i2i2i2", 1, 2, 3, 4, 5, -6))
   local buffer = kiln.load(path, { type = "short", shape = { 3, 2 }, offset = 4, endian = "big" })
   equals({ buffer.shape, buffer:read() }, { { 3, 2 }, { 1, 2, 3, 4, 5, -6 } })
   equals(kiln.load(path, { type = "uchar4" }):get(1), { 0, 1, 0, 2 })
   equals(#kiln.load(box:write("empty.raw", ""), { type = "float3" }), 0)
   refused(path, nil, 'type = "float"')
   refused(path, { type = "float", shape = { 5 } }, "20 bytes", "has 16", "truncated")
   refused(path, { type = "float", shape = { 3 } }, "offset")
   refused(path, { type = "float", shape = { 1 << 62, 4 } }, "truncated")
   refused(path, { type = "float", offset = 1 }, "15 bytes", "not a multiple")
   refused(path, { type = "float", offset = 17 }, "past")
   refused(path, { type = "float", shape = {} }, "the size")
   refused(path, { type = "float", shape = { 1, 1, 1, 4 } }, "one to three")
end

function suite.test_raw_triples_with_and_without_padding()
   local path = box:write("a.raw", "\1\2\3\4\5\6\7\8\9\10\11\12")
   equals(kiln.load(path, { type = "uchar3", shape = { 2, 2 } }):get(1), { 4, 5, 6 })
   equals(kiln.load(path, { type = "uchar3", shape = { 3 } }):get(1), { 5, 6, 7 })
   refused(path, { type = "uchar3" }, "3 of uchar3 padded", "4 packed")
end

function suite.test_kind_comes_from_the_name_or_the_option()
   local path = box:write("table.dat", "1 2\n3 4\n")
   refused(path, { type = "float" }, 'kind = "csv"')
   equals(kiln.load(path, { kind = "csv" }):read(), { 1, 2, 3, 4 })
   equals(#kiln.load(path, { kind = "raw", type = "float" }), 2)
   equals(#kiln.load(box:write("volume.f32", "\0\0\0\0"), { type = "float" }), 1)
   refused(path, { kind = "cvs" }, "did you mean 'csv'")
   refused(box:write("a.xlsx", "PK"), { type = "uchar" }, "export it as CSV")
   expect.error(function()
      kiln.buffer("int", 1):save(box:path "a.pgn")
   end, "a.pgn", ".png")
   kiln.buffer("int", { 7 }):save(path, { kind = "npy" })
   refused(path, { type = "int" }, 'kind = "npy"')
end

local function make(command)
   local result = box:run { "sh", "-c", command }
   equals(result.status, 0, result.stderr)
   return box:read "made"
end

function suite.test_a_known_kind_is_refused_under_any_name()
   local ffmpeg = "ffmpeg -v error -y -f lavfi -i %s -t 0.1 -f %s made"
   local numpy = [[/usr/bin/python3 -c 'import numpy; numpy.savez(open("made", "wb"), a=[1])']]
   for content, name in pairs {
      [make(ffmpeg:format("sine", "wav"))] = "WAV",
      [make(ffmpeg:format("sine", "flac"))] = "sound",
      [make(ffmpeg:format("testsrc=size=32x32", "mp4"))] = "kiln.video",
      [make "convert rose: bmp:made"] = "picture",
      [make "convert rose: tiff:made"] = "picture",
      [make "convert rose: -compress none pgm:made"] = "picture",
      [make "seq 9 | gzip >made"] = "compressed",
      [make(numpy)] = ".npz",
      [("\0"):rep(80) .. string.pack("<I4", 2) .. ("\1"):rep(100)] = "STL",
      ["solid cube\n facet normal 0 0 1\n  outer loop\n   vertex 0 0 1\n"] = "STL",
      ["# A cube\no cube\nv 1.0 -1 0\nv 0 1 0\n"] = "OBJ",
      ["v 1 2 3\r\n"] = "OBJ",
      ["ply\nformat ascii 1.0\nelement vertex 1\nend_header\n1 2 3\n"] = "PLY",
      ["%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5.0\n"] = "Matrix Market",
      [string.pack("<I4I4", 0x07230203, 0x10000)] = "SPIR-V",
      ["\x89HDF\r\n\x1A\n"] = "HDF5",
   } do
      for _, file in ipairs { "a", "a.dat", "a.bin", "a.txt" } do
         local message = expect.error(function()
            kiln.load(box:write(file, content), { type = "uchar" })
         end, name)
         luaunit.assertNotStrContains(message:lower(), "csv")
      end
      equals(kiln.load(box:path "a.dat", { kind = "raw", type = "uchar" }):bytes(), content)
      equals(kiln.load(box:path "a.dat", { offset = 4, type = "uchar" }):bytes(), content:sub(5))
   end
   refused(box:write("a.fbx", "# Nothing yet\n"), { type = "uchar" }, "a mesh")
   refused(box:write("row.dat", ("1.5e+00 "):rep(999)), { type = "float" }, 'kind = "csv"')
end

function suite.test_bare_numbers_are_not_taken_for_a_known_kind()
   math.randomseed(5)
   for round = 1, 600 do
      local level, parts = math.random(0, 255), {}
      for i = 1, 600 do
         level = math.min(math.max(level + math.random(-2, 2), 0), 255)
         parts[i] = round % 3 == 0 and string.char(level)
            or round % 3 == 1 and string.pack("f", math.random() - 0.5)
            or string.pack("I2", math.random(0, 4095))
      end
      local content = table.concat(parts)
      equals(#kiln.load(box:write("a.dat", content), { type = "uchar" }), #content)
   end
end

function suite.test_what_is_no_file()
   box:write("noise.raw", "")
   refused(box:path "niose.raw", nil, "No such file", "did you mean 'noise.raw'")
   refused(box.folder, nil, "folder")
   equals(box:run({ "mkfifo", "pipe.csv" }).status, 0)
   refused(box:path "pipe.csv", nil, "pipe")
   expect.error(function()
      kiln.load(nil)
   end, "a file name")
end

function suite.test_oversized_files_are_refused_unread()
   local limit = kiln.device().max_mem_alloc_size
   equals(
      box:run({ "truncate", "-s", limit + (1 << 30), "huge.raw", "huge.png", "huge.csv" }).status,
      0
   )
   refused(box:path "huge.raw", { type = "uchar" }, "limit for one allocation")
   refused(box:path "huge.png", nil, "limit of 1 GiB")
   refused(box:path "huge.csv", nil, "limit of 1 GiB")
end

function suite.test_loaded_files_are_watched_even_when_missing()
   local seen = {}
   local _ <close> = files.depend_on:set(function(path, role)
      seen[path] = role
   end)
   kiln.load(box:write("a.csv", "1\n"))
   pcall(kiln.load, box:path "later.csv")
   equals(seen, { [box:path "a.csv"] = "script", [box:path "later.csv"] = "script" })
end

function suite.test_saving_needs_a_folder_and_an_unmapped_buffer()
   local buffer = kiln.buffer("int", 1)
   expect.error(function()
      buffer:save(box:path "none/a.npy")
   end, "there is no folder")
   local _ <close> = buffer:map()
   expect.error(function()
      buffer:save(box:path "a.npy")
   end, "close the map")
end

return suite
