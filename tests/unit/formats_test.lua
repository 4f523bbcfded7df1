-- What all kinds of file share, and raw files.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local files = require "kiln.core.files"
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
   refused(path, { type = "float", offset = 1 }, "15 bytes", "no multiple")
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
   local listener, seen = files.listener, {}
   function files.listener(path, role)
      seen[path] = role
   end
   kiln.load(box:write("a.csv", "1\n"))
   pcall(kiln.load, box:path "later.csv")
   files.listener = listener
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
