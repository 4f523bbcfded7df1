-- Picture files against ImageMagick, and damaged ones.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}
local box = Sandbox.new()
local equals = luaunit.assertEquals

local WIDTH, HEIGHT = 37, 21

local function convert(words)
   local command = { "convert" }
   for word in words:gmatch "%S+" do
      command[#command + 1] = word
   end
   local result = box:run(command)
   equals(result.status, 0, result.stderr)
   return result.stdout
end

local samples = {}
for y = 0, HEIGHT - 1 do
   for x = 0, WIDTH - 1 do
      samples[#samples + 1] =
         string.pack("<HHHH", x * 1801, y * 3203, (x + y) * 1109, 65535 - x * y * 91)
   end
end
box:write("source.rgba", table.concat(samples))

local GREY = "-colorspace Gray -define png:color-type="
local FILES = {
   { "rgba.png", "-depth 8", "rgba8" },
   { "rgb.png", "-alpha off -depth 8", "rgba8" },
   { "interlaced.png", "-depth 8 -interlace PNG", "rgba8" },
   { "deep.png", "-depth 16", "rgba16" },
   { "deep_rgb.png", "-alpha off -depth 16", "rgba16" },
   { "grey.png", "-alpha off -depth 8 " .. GREY .. 0, "rgba8" },
   { "deep_grey.png", "-alpha off " .. GREY .. 0, "rgba16" },
   { "grey_alpha.png", "-depth 8 " .. GREY .. 4, "rgba8" },
   { "mono.png", "-alpha off -monochrome", "rgba8" },
   {
      "palette.png",
      "-channel A -threshold 50% +channel -colors 12 -define png:format=png8",
      "rgba8",
   },
   {
      "color_key.png",
      "-alpha off -depth 8 -transparent black -define png:color-type=2",
      "rgba8",
   },
   { "plain.jpg", "-sampling-factor 1x1", "rgba8", 3 },
   { "subsampled.jpg", "-sampling-factor 2x2", "rgba8", 4 },
   { "progressive.jpg", "-interlace JPEG -sampling-factor 2x1", "rgba8", 6 },
   { "grey.jpg", "-colorspace Gray", "rgba8", 2 },
   { "cmyk.jpg", "-alpha off -colorspace CMYK", "rgba8", 2 },
   { "runs.hdr", "-alpha off -set colorspace RGB", "rgba32f", 2 },
   { "flat.hdr", "-alpha off -set colorspace RGB -crop 5x4+20+9", "rgba32f", 2 },
   { "rgba.bmp", "-depth 8", "rgba8" },
   { "old.bmp", "-alpha off -define bmp:format=bmp2", "rgba8" },
   { "runs.bmp", "-alpha off -colors 200 -compress RLE", "rgba8" },
   { "mono.bmp", "-alpha off -monochrome", "rgba8" },
   { "565.bmp", "-alpha off -define bmp:subtype=RGB565", "rgba8", 1.01 },
   { "rgba.tga", "-depth 8 -orient TopLeft", "rgba8" },
   { "runs.tga", "-alpha off -depth 8 -orient TopLeft -compress RLE", "rgba8" },
   { "grey.tga", "-alpha off -depth 8 -orient TopLeft -colorspace Gray", "rgba8" },
   { "plain.gif", "-alpha off -interlace GIF", "rgba8" },
   { "lossless.webp", "-define webp:lossless=true", "rgba8" },
   { "lossy.webp", "-alpha off", "rgba8" },
   { "rgba.tif", "-depth 8 -compress LZW -define tiff:rows-per-strip=4", "rgba8" },
   { "deep.tiff", "-alpha off -define tiff:endian=msb", "rgba16" },
   { "tiles.tif", "-compress Zip -define tiff:tile-geometry=16x16", "rgba16" },
   { "planes.tif", "-interlace Plane -define tiff:rows-per-strip=8", "rgba16" },
   { "grey_alpha.tif", "-colorspace Gray", "rgba16" },
   { "float.tif", "-depth 32 -define quantum:format=floating-point -compress Zip", "rgba32f" },
   { "palette.tif", "-alpha off -depth 8 -colors 12 -type Palette", "rgba8", 1 },
   { "fax.tif", "-alpha off -monochrome -compress Group4", "rgba8" },
   { "rgb.ppm", "-depth 8", "rgba8" },
   { "deep.ppm", "", "rgba16" },
   { "ten_bits.pgm", "-depth 10", "rgba16", 0.004 },
   { "text.pgm", "-depth 8 -compress None", "rgba8" },
   { "bits.pbm", "", "rgba8" },
   { "text.pbm", "-compress None", "rgba8" },
   { "rgb.pfm", "-alpha off -endian LSB", "rgba32f" },
   { "grey.pfm", "-alpha off -colorspace Gray -endian MSB", "rgba32f" },
}
for _, file in ipairs(FILES) do
   convert(
      ("-size %dx%d -depth 16 -endian LSB source.rgba %s -strip %s"):format(
         WIDTH,
         HEIGHT,
         file[2],
         file[1]
      )
   )
end

-- In steps of 1/255.
local function difference(pixels, name, operations)
   local bytes = convert(
      ("%s %s -set colorspace sRGB -depth 16 -endian LSB rgba:-"):format(name, operations or "")
   )
   equals(#bytes, #pixels * 8)
   local worst = 0
   for i, pixel in ipairs(pixels:read()) do
      for lane, value in ipairs(pixel) do
         local reference = string.unpack("<H", bytes, 8 * i + 2 * lane - 9) / 65535
         worst = math.max(worst, math.abs(value - reference) * 255)
      end
   end
   return worst
end

local function load_floats(name)
   return kiln.load(box:path(name), { type = "float4" })
end

local function refused(content, ...)
   local path = box:write("bad.png", content)
   expect.error(function()
      kiln.load(path)
   end, path, ...)
end

function suite.test_loads_what_imagemagick_saves()
   for _, file in ipairs(FILES) do
      equals(kiln.load(box:path(file[1])).format, file[3], file[1])
      luaunit.assertAlmostEquals(
         difference(load_floats(file[1]), file[1], file[1] == "cmyk.jpg" and "-colorspace sRGB"),
         0,
         file[4] or 1e-4,
         file[1]
      )
   end
end

function suite.test_imagemagick_loads_what_kiln_saves()
   local source = load_floats "deep.png"
   source:save(box:path "out.png")
   luaunit.assertAlmostEquals(difference(source, "out.png"), 0, 0.501)
   kiln.load(box:path "deep.png"):save(box:path "out.png")
   luaunit.assertAlmostEquals(difference(source, "out.png"), 0, 1e-4)
   local opaque = load_floats "deep_rgb.png"
   for name, margin in pairs { ["out.jpg"] = 5, ["out.hdr"] = 1.01 } do
      source:save(box:path(name))
      luaunit.assertAlmostEquals(difference(opaque, name), 0, margin, name)
   end
   source:save(box:path "small.JPEG", { quality = 10 })
   luaunit.assertTrue(#box:read "small.JPEG" < #box:read "out.jpg")
end

function suite.test_tiff_files_are_saved_at_each_depth()
   local source = load_floats "deep.png"
   for bits, margin in pairs { [8] = 0.501, [16] = 1e-4, [32] = 1e-4 } do
      source:save(box:path "out.tif", { bits = bits })
      equals(convert "out.tif -format %z info:", tostring(bits))
      luaunit.assertAlmostEquals(difference(source, "out.tif"), 0, margin, bits)
   end
end

function suite.test_float_files_keep_every_value()
   local values = kiln.buffer("float", { -1.5, 1e-30, 0.1, 7e20, math.huge, 0 }, 3, 2)
   for _, name in ipairs { "out.tif", "out.exr" } do
      values:save(box:path(name))
      equals(kiln.load(box:path(name), { type = "float" }):bytes(), values:bytes(), name)
   end
end

local function opencv(code)
   local start = "import os; os.environ['OPENCV_IO_ENABLE_OPENEXR'] = '1'; import cv2, numpy\n"
   local result = box:run({ "/usr/bin/python3", "-" }, start .. code)
   equals(result.status, 0, result.stderr)
end

function suite.test_exr_files_against_opencv()
   local source = load_floats "deep.png"
   source:save(box:path "out.exr")
   opencv [=[
bgra = cv2.imread('out.exr', -1)
bgra[..., [2, 1, 0, 3]].tofile('out.bin')
for name, picture in dict(rgba=bgra, rgb=bgra[..., :3], grey=bgra[..., 0]).items():
    for type in 1, 2:
        for compression in range(8):
            path = f'{name}{type}{compression}.exr'
            cv2.imwrite(path, picture, [48, type, 49, compression])
            back = cv2.imread(path, -1)
            code = dict(rgba=cv2.COLOR_BGRA2RGBA, rgb=cv2.COLOR_BGR2RGBA, grey=cv2.COLOR_GRAY2RGBA)
            cv2.cvtColor(back, code[name]).tofile(path + '.bin')
]=]
   luaunit.assertTrue(box:read "out.bin" == source:bytes())
   for _, channels in ipairs { "rgba", "rgb", "grey" } do
      for case = 0, 15 do -- Halves and floats, in each compression up to B44A.
         local name = ("%s%d%d.exr"):format(channels, 1 + case // 8, case % 8)
         luaunit.assertTrue(kiln.load(box:path(name)):bytes() == box:read(name .. ".bin"), name)
      end
   end
end

---Two tiles of one pixel, away from the origin. A sample is its channel's place, plus 10 on the right.
local function tiled_exr(channels)
   local function attribute(name, type, layout, ...)
      return string.pack("<zzs4", name, type, string.pack("<" .. layout, ...))
   end
   local list, tiles = "", { "", "" }
   for i, name in ipairs(channels) do
      list = list .. string.pack("<zi4i4i4i4", name, 2, 0, 1, 1)
      tiles = { tiles[1] .. string.pack("<f", i), tiles[2] .. string.pack("<f", i + 10) }
   end
   local header = "v/1\1\2\2\0\0"
      .. attribute("channels", "chlist", "c" .. #list + 1, list)
      .. attribute("compression", "compression", "B", 0)
      .. attribute("dataWindow", "box2i", "i4i4i4i4", -3, 7, -2, 7)
      .. attribute("displayWindow", "box2i", "i4i4i4i4", 0, 0, 9, 9)
      .. attribute("lineOrder", "lineOrder", "B", 0)
      .. attribute("pixelAspectRatio", "float", "f", 1)
      .. attribute("screenWindowCenter", "v2f", "ff", 0, 0)
      .. attribute("screenWindowWidth", "float", "f", 1)
      .. attribute("tiles", "tiledesc", "i4i4B", 1, 1, 0)
   local start = #header + 17
   return header
      .. string.pack("<xi8i8", start, start + 20 + #tiles[1])
      .. string.pack("<i4i4i8s4i4i4i8s4", 0, 0, 0, tiles[1], 1, 0, 0, tiles[2])
end

function suite.test_exr_channels_are_found_by_name()
   for channels, pixel in pairs {
      [{ "B", "G", "R", "Z" }] = { 13, 12, 11, 1 },
      [{ "A.R", "G", "R" }] = { 13, 12, 0, 1 },
      [{ "main.A", "main.G", "main.R", "other.R" }] = { 13, 12, 0, 11 },
      [{ "A", "Y" }] = { 12, 12, 12, 11 },
      [{ "Z" }] = { 11, 11, 11, 1 },
   } do
      equals(kiln.load(box:write("tiled.exr", tiled_exr(channels))):get(1), pixel)
   end
   refused(tiled_exr { "U", "V" }, "no channel R")
end

function suite.test_tiff_and_tga_files_are_turned_upright()
   for _, type in ipairs { "TrueColor", "Palette" } do
      convert(("palette.png -alpha off -type %s -orient RightTop turned.tif"):format(type))
      local worst = difference(load_floats "turned.tif", "turned.tif", "-auto-orient")
      luaunit.assertAlmostEquals(worst, 0, 1, type)
   end
   local bottom_first = string.pack("<xxBc9HHBx", 3, "", 1, 2, 8) .. "\1\2"
   equals(kiln.load(box:write("turned.tga", bottom_first), { type = "uchar" }):read(), { 2, 1 })
end

function suite.test_a_missing_library_names_its_package()
   box:write("empty/libwebp.so.7", "")
   box:write("load.lua", 'require("kiln").load "lossy.webp"')
   local result = box:run { "env", "LD_LIBRARY_PATH=empty", Sandbox.KILN, "run", "load.lua" }
   expect.contains(result.stderr, "lossy.webp: ", "install libwebp")
end

function suite.test_a_gif_gives_its_first_frame()
   convert "-size 2x1 xc:red xc:blue two.gif"
   equals(kiln.load(box:path "two.gif"):get(1), { 255, 0, 0, 255 })
end

function suite.test_photos_are_turned_upright()
   local plain = box:read "plain.jpg"
   for orientation = 1, 8 do
      local order = orientation % 2 == 0 and "<" or ">"
      local tiff = (order == "<" and "II" or "MM")
         .. string.pack(order .. "HI4HHHI4HHI4", 42, 8, 1, 0x112, 3, 1, orientation, 0, 0)
      box:write(
         "turned.jpg",
         "\xFF\xD8\xFF\xE1" .. string.pack(">H", #tiff + 8) .. "Exif\0\0" .. tiff .. plain:sub(3)
      )
      local pixels = load_floats "turned.jpg"
      equals(pixels.width, orientation > 4 and HEIGHT or WIDTH)
      luaunit.assertAlmostEquals(
         difference(pixels, "turned.jpg", "-auto-orient"),
         0,
         3,
         orientation
      )
   end
end

function suite.test_jpeg_restart_markers()
   -- Two grey blocks, each the two codes "no change" and "end of block".
   local function table_of_one(class)
      return "\xFF\xC4\0\20" .. class .. "\1" .. ("\0"):rep(16)
   end
   local start = "\xFF\xD8\xFF\xDB\0\67\0"
      .. ("\1"):rep(64)
      .. "\xFF\xC0\0\11\8\0\8\0\16\1\1\x11\0"
      .. table_of_one "\0"
      .. table_of_one "\16"
      .. "\xFF\xDD\0\4\0\1\xFF\xDA\0\8\1\1\0\0\63\0"
   local path = box:write("restarts.jpg", start .. "\x3F\xFF\xD0\x3F\xFF\xD9")
   equals(kiln.load(path, { type = "uchar" }):bytes(), ("\128"):rep(128))
   refused(start .. "\x3F\xFF\xD9", "truncated")
end

function suite.test_types_and_formats_scale_and_pick_channels()
   local path = box:path "one.png"
   kiln.buffer("uchar4", { { 255, 102, 0, 51 } }, 1, 1):save(path)
   for type, pixel in pairs {
      uchar = 136,
      uchar2 = { 255, 102 },
      uchar3 = { 255, 102, 0 },
      ushort4 = { 65535, 26214, 0, 13107 },
      int4 = { 255, 102, 0, 51 },
      double4 = { 1, 0.4, 0, 0.2 },
   } do
      equals(kiln.load(path, { type = type }):get(0), pixel, type)
   end
   for format, pixel in pairs {
      r8 = 136,
      a8 = 51,
      bgra8 = { 0, 102, 255, 51 },
      rgba8ui = { 255, 102, 0, 51 },
   } do
      equals(kiln.load(path, { format = format }):get(0), pixel, format)
   end
end

function suite.test_values_out_of_range_are_clamped()
   local buffer = kiln.buffer("float", { -1, 0 / 0, 0.5, 7, math.huge }, 5, 1)
   buffer:save(box:path "out.png")
   equals(convert "out.png -depth 8 gray:-", "\0\0\128\255\255")
   buffer:save(box:path "out.hdr")
   local values = kiln.load(box:path "out.hdr", { type = "float" }):read()
   equals({ table.unpack(values, 1, 4) }, { 0, 0, 0.5, 7 })
   luaunit.assertTrue(values[5] > 1e38)
end

function suite.test_mistakes()
   local path = box:path "rgb.png"
   for fragment, options in pairs {
      ["not both"] = { format = "r8", type = "float" },
      ["did you mean 'rgba8'"] = { format = "rbga8" },
      ["one to four numbers"] = { type = "float8" },
   } do
      expect.error(function()
         kiln.load(path, options)
      end, fragment)
   end
   for fragment, case in pairs {
      [':as("float", width, height)'] = { kiln.buffer("float", 4), "x.png" },
      ["2 x 2 x 2"] = { kiln.buffer("float", 2, 2, 2), "x.png" },
      ["0 x 2"] = { kiln.buffer("float", 0, 2), "x.png" },
      ["8 or 16"] = { kiln.buffer("float", 2, 2), "x.png", { bits = 12 } },
      ["1 to 100"] = { kiln.buffer("float", 2, 2), "x.jpg", { quality = 0.9 } },
      ["65500 x 65500"] = { kiln.buffer("uchar", 70000, 1), "x.jpg" },
   } do
      expect.error(function()
         case[1]:save(box:path(case[2]), case[3])
      end, fragment)
      luaunit.assertNil(box:read(case[2]))
   end
end

function suite.test_every_truncation_is_refused()
   for _, name in ipairs {
      "palette.png",
      "subsampled.jpg",
      "progressive.jpg",
      "runs.hdr",
      "flat.hdr",
   } do
      local whole = box:read(name)
      for length = #whole - 1, 11, -(1 + #whole // 200) do
         refused(whole:sub(1, length), "truncated")
      end
   end
   refused("", "empty")
   refused("<svg/>", "not PNG, JPEG or another picture")
   local jpeg = box:read "plain.jpg"
   refused(jpeg:sub(1, -40) .. "\xFF\xD9", "pixels are missing")
end

function suite.test_a_truncated_file_of_any_kind_is_refused_or_has_all_pixels()
   load_floats("deep.png"):save(box:path "whole.exr")
   for _, file in ipairs { { "whole.exr" }, table.unpack(FILES) } do
      local whole, pixels = box:read(file[1]), load_floats(file[1]):bytes()
      for length = #whole - 5, 1, -(1 + #whole // 40) do
         box:write("bad.png", whole:sub(1, length))
         local loaded, result = pcall(load_floats, "bad.png")
         local is_right = loaded and result:bytes() == pixels
            or not loaded and result:find "bad.png: "
         luaunit.assertTrue(is_right and true, file[1] .. " at " .. length)
      end
   end
end

local function patch(content, at, bytes)
   return content:sub(1, at - 1) .. bytes .. content:sub(at + #bytes)
end

local CRC = {}
for byte = 0, 255 do
   CRC[byte] = byte
   for _ = 1, 8 do
      CRC[byte] = CRC[byte] >> 1 ~ (CRC[byte] & 1) * 0xEDB88320
   end
end

-- So that damage gets past the checksums, to the decoder.
local function fix_checksums(png)
   local at = 9
   while at + 11 <= #png and at + 11 + string.unpack(">I4", png, at) <= #png do
      local ending, crc = at + 8 + string.unpack(">I4", png, at), 0xFFFFFFFF
      for i = at + 4, ending - 1 do
         crc = CRC[(crc ~ png:byte(i)) & 255] ~ crc >> 8
      end
      png, at = patch(png, ending, string.pack(">I4", crc ~ 0xFFFFFFFF)), ending + 4
   end
   return png
end

function suite.test_sizes_that_the_file_cannot_fill_are_refused()
   local png, jpeg = box:read "rgb.png", box:read "progressive.jpg"
   refused(patch(png, 100, "!"), "damaged")
   refused(patch(png, png:find "IEND" - 8, "sum!"), "IDAT: CRC error")
   refused(
      fix_checksums(patch(png, 17, string.pack(">I4I4", 100000, 100000))),
      "100000 x 100000",
      "1 GiB"
   )
   refused(fix_checksums(patch(png, 17, string.pack(">I4I4", 8000, 8000))), "truncated")
   refused(
      patch(jpeg, jpeg:find "\xFF\xC2" + 5, string.pack(">HH", 8000, 8000)),
      "pixels are missing"
   )
   refused((box:read("flat.hdr"):gsub("%-Y 4 %+X 5", "-Y 8000 +X 8000")), "truncated")
   refused(patch(box:read "rgba.bmp", 19, string.pack("<I4I4", 99999, 99999)), "1 GiB")
   refused(patch(box:read "plain.gif", 7, "\xFF\xFF\xFF\xFF"), "65535 x 65535", "1 GiB")
   refused("P6 8000 8000 255\n...", "truncated")
   refused(patch(jpeg, jpeg:find "\xFF\xC4" + 5, ("\xFF"):rep(16)), "Huffman table")
end

function suite.test_what_the_libraries_would_pass_over_is_refused()
   local png = box:read "palette.png"
   refused(patch(png, png:find "tRNS" + 4, "!"), "tRNS: CRC error")
   refused(patch(box:read "grey.tga", 17, "\16"), "grey with alpha")

   local jpeg = box:read "progressive.jpg"
   refused(patch(jpeg, jpeg:find "\xFF\xC2" + 1, "\xCA"), "arithmetic-coded")
   refused(patch(jpeg, jpeg:find "\xFF\xC2" + 4, "\12"), "12-bit")
   -- One block, in scans of one component each.
   local function of_scans(components, count)
      local frame = string.pack(">HBHHB", 8 + 3 * components, 8, 8, 8, components)
         .. ("\1\x11\0\2\x11\0\3\x11\0"):sub(1, 3 * components)
      return "\xFF\xD8\xFF\xDB\0\67\0"
         .. ("\1"):rep(64)
         .. ("\xFF\xC2" .. frame .. "\xFF\xC4\0\20\0\1" .. ("\0"):rep(16))
         .. ("\xFF\xDA\0\8\1\1\0\0\0\0\x7F"):rep(count)
         .. "\xFF\xD9"
   end
   equals(kiln.load(box:write("scans.jpg", of_scans(1, 256))).width, 8)
   refused(of_scans(1, 257), "more than 256 scans")
   refused(of_scans(3, 1), "pixels are missing")
end

function suite.test_harmless_flaws_do_not_change_the_pixels()
   local jpeg, png = box:read "plain.jpg", box:read "rgb.png"
   for name, flawed in pairs {
      ["plain.jpg"] = {
         jpeg:sub(1, -3) .. ("\0"):rep(40) .. "\xFF\xD9",
         jpeg .. "a video",
         patch(jpeg, jpeg:find "JFIF" + 5, "\9"),
         patch(jpeg, jpeg:find "\xFF\xDA" + 12, "\0"),
         "\xFF\xD8\xFF\xE1\0\14Exif\0\0MM\0*\0\0" .. jpeg:sub(3),
      },
      ["rgb.png"] = { png .. "more", png:sub(1, 33) .. "\0\0\0\1iCCPxsum!" .. png:sub(34) },
   } do
      for _, content in ipairs(flawed) do
         equals(
            kiln.load(box:write("flawed.png", content)):bytes(),
            kiln.load(box:path(name)):bytes()
         )
      end
   end
end

function suite.test_a_png_may_be_millions_of_pixels_wide()
   local row = kiln.buffer("uchar", 1 << 21, 1)
   row:fill(7)
   row:save(box:path "row.png")
   luaunit.assertTrue(kiln.load(box:path "row.png", { type = "uchar" }):bytes() == row:bytes())
end

function suite.test_damaged_files_load_or_are_refused_by_name()
   math.randomseed(5)
   for _, file in ipairs(FILES) do
      local whole, refusals = box:read(file[1]), 0
      for _ = 1, 100 do
         local content = whole
         for _ = 1, math.random(3) do
            local at = math.random(math.random(2) == 1 and math.min(#whole, 300) or #whole)
            content =
               patch(content, at, string.char(math.random(4) == 1 and 255 or math.random(0, 255)))
         end
         local path =
            box:write("bad.png", file[1]:find "png$" and fix_checksums(content) or content)
         local loaded, message = pcall(kiln.load, path, { type = "uchar4" })
         if not loaded then
            expect.contains(message, "kiln.load: " .. path)
            refusals = refusals + 1
         end
      end
      luaunit.assertTrue(refusals > 0 or file[1]:find "%.p.m$" ~= nil, file[1])
   end
end

return suite
