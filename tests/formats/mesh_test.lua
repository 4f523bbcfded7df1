-- Mesh files that are written here, and damaged ones.
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local formats = require "kiln.formats"
local json = require "dkjson"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}
local box = Sandbox.new()
local equals = luaunit.assertEquals

local function load(name, content, options)
   box:write(name, content)
   return kiln.load(box:path(name), options)
end

---The text of `buffer`'s values at each corner of each triangle.
local function corners(model, buffer)
   local words = {}
   for i = 0, #model.indices - 1 do
      local value = buffer:get(model.indices:get(i))
      words[i + 1] = ("%g,"):rep(#value):format(table.unpack(value)):gsub("%-0,", "0,"):sub(1, -2)
   end
   return table.concat(words, " ")
end

local function names(model)
   return table.concat(require("kiln.util.text").sorted_keys(model), " ")
end

local SQUARE = "0,0,0,1 1,0,0,1 1,1,0,1 0,0,0,1 1,1,0,1 0,1,0,1"
local OBJ = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
local TEXTURED = OBJ
   .. "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvn 0 0 1\nusemtl wood\nf 1/1/1 2/2/1 3/3/1 4/4/1\n"

local function ply(format, faces)
   local parts = {
      ("ply\nformat %s 1.0\nelement vertex 4\n"):format(format),
      "property float x\nproperty float y\nproperty float z\n",
      "property uchar red\nproperty uchar green\nproperty uchar blue\n",
      faces and "element face 1\nproperty list uchar int vertex_indices\n" or "",
      "end_header\n",
   }
   local function row(layout, ...)
      parts[#parts + 1] = format == "ascii" and table.concat({ ... }, " ") .. "\n"
         or string.pack((format:find "big" and ">" or "<") .. layout, ...)
   end
   for _, corner in ipairs { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 } } do
      row("fffBBB", corner[1], corner[2], 0, 255 * corner[1], 0, 255)
   end
   if faces then
      row("B" .. ("i4"):rep(#faces), #faces, table.unpack(faces))
   end
   return table.concat(parts)
end

local STL =
   string.pack("<c80I4" .. ("f"):rep(12) .. "H", "solid", 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0)
local TEXT_STL = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 1 1 0\n"
   .. "endloop\nendfacet\nendsolid a\n"

local PIXELS = "\1\2\3\4\5\6\7\8"
local PNG = require("kiln.native").picture.encode_png(PIXELS, 2, 1, 4)
local BIN = string.pack("<" .. ("f"):rep(15), 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0.25) .. PNG

---One triangle that two nodes use. Without `uri` it is a GLB file.
local function gltf(uri, count)
   local text = json.encode {
      asset = { version = "2.0" },
      scene = 0,
      scenes = { { nodes = { 0 } } },
      nodes = {
         { mesh = 0, translation = { 0, 0, 5 }, children = { 1 } },
         { mesh = 0, scale = { 2, 3, 1 } },
      },
      meshes = {
         { primitives = { { attributes = { POSITION = 0, TEXCOORD_0 = 1 }, material = 0 } } },
      },
      materials = { { pbrMetallicRoughness = { baseColorTexture = { index = 0 } } } },
      textures = { { source = 0 } },
      images = { uri and { uri = "my%20wood.png" } or { bufferView = 1, mimeType = "image/png" } },
      accessors = {
         { bufferView = 0, componentType = 5126, count = count or 3, type = "VEC3" },
         { bufferView = 0, byteOffset = 36, componentType = 5126, count = 3, type = "VEC2" },
      },
      bufferViews = {
         { buffer = 0, byteLength = 60 },
         { buffer = 0, byteOffset = 60, byteLength = #PNG },
      },
      buffers = { { uri = uri, byteLength = #BIN } },
   }
   local function chunk(kind, content)
      content = content .. (" "):rep(-#content % 4)
      return string.pack("<I4c4", #content, kind) .. content
   end
   local chunks = chunk("JSON", text) .. chunk("BIN\0", BIN)
   return uri and text or string.pack("<c4I4I4", "glTF", 2, 12 + #chunks) .. chunks
end

box:write("my wood.png", PNG)
box:write("my data.bin", BIN)

function suite.test_an_obj_file_has_shared_vertices_and_its_texture()
   box:write("wood.mtl", "newmtl wood\nmap_Kd C:\\art\\my wood.png\n")
   local model = load("square.obj", "mtllib wood.mtl\n" .. TEXTURED)
   equals(names(model), "indices normals positions texture uv")
   equals({ #model.positions, model.indices.type.name }, { 4, "uint" })
   equals(corners(model, model.positions), SQUARE)
   equals(corners(model, model.uv), "0,1 1,1 1,0 0,1 1,0 0,0")
   equals(model.normals:get(3), { 0, 0, 1, 0 })
   equals(model.texture:get(1, 0), { 5, 6, 7, 8 })
end

function suite.test_parts_are_merged_and_lines_are_left_out()
   local model = load("parts.txt", OBJ .. "o a\nf 1 2 3\no b\nf 1 3 4\nl 1 2\n", { kind = "obj" })
   equals(names(model), "indices positions")
   equals(corners(model, model.positions), SQUARE)
end

function suite.test_ply_files_keep_their_vertices_in_order()
   for _, format in ipairs { "ascii", "binary_little_endian", "binary_big_endian" } do
      local model = load("square.ply", ply(format, { 0, 1, 2, 3 }))
      equals(corners(model, model.positions), SQUARE, format)
      equals({ model.colors:get(0), model.colors:get(1) }, { { 0, 0, 1, 1 }, { 1, 0, 1, 1 } })
      local points = load("points.PLY", ply(format))
      equals({ names(points), points.positions:get(3) }, { "colors positions", { 0, 1, 0, 1 } })
   end
end

function suite.test_the_last_line_needs_no_end()
   local header = "ply\nformat ascii 1.0\nelement vertex 2\n"
      .. "property float x\nproperty float y\nproperty float z\nend_header\n"
   for name, content in pairs {
      ["a.ply"] = header .. "1 2 34567\n1 2 3",
      ["a.obj"] = "v 1 2 34567\nv 0 0 0\nf 1 2 3\nv 1 2 3",
   } do
      local positions = load(name, content).positions
      luaunit.assertEquals(positions:get(#positions - 1), { 1, 2, 3, 1 }, name)
   end
end

function suite.test_stl_files_have_normals_unless_they_are_zeros()
   for content, fields in pairs {
      [STL] = "indices positions",
      [TEXT_STL] = "indices normals positions",
   } do
      local model = load("part.stl", content)
      equals({ names(model), corners(model, model.positions) }, { fields, SQUARE:sub(1, 23) })
   end
end

function suite.test_gltf_transforms_are_applied()
   for name, content in pairs { ["scene.glb"] = gltf(), ["scene.gltf"] = gltf "my%20data.bin" } do
      local model = load(name, content)
      equals(corners(model, model.positions), "0,0,5,1 1,0,5,1 0,1,5,1 0,0,5,1 2,0,5,1 0,3,5,1")
      equals(corners(model, model.uv), "0,0 1,0 0,0.25 0,0 1,0 0,0.25")
      equals(model.texture:get(1, 0), { 5, 6, 7, 8 })
   end
end

function suite.test_truncated_files_are_refused_by_name()
   local whole = {
      ["text.ply"] = ply("ascii", { 0, 1, 2, 3 }),
      ["points.ply"] = ply "binary_big_endian",
      ["faces.ply"] = ply("binary_little_endian", { 0, 1, 2, 3 }),
      ["binary.stl"] = STL,
      ["text.stl"] = TEXT_STL:sub(1, -4),
      ["cut.glb"] = gltf(),
      ["cut.gltf"] = gltf "my%20data.bin",
   }
   for name, content in pairs(whole) do
      for _, length in ipairs { 0, 20, #content // 2, #content - 20, #content - 4 } do
         luaunit.assertErrorMsgMatches(
            ".*/" .. name .. ": .* again",
            load,
            name,
            content:sub(1, length)
         )
      end
   end
   luaunit.assertErrorMsgContains("cut.obj: the file is truncated", load, "cut.obj", OBJ .. "f 1 2")
end

function suite.test_wrong_counts_and_indices_are_refused()
   local refused = luaunit.assertErrorMsgContains
   refused("a face has vertex 9, but there are 4", load, "a.ply", ply("ascii", { 0, 1, 9 }))
   refused("a.ply: the file is", load, "a.ply", ply("ascii", { 0, 1, 2, 2000000000 }))
   refused("truncated", load, "a.ply", (ply("binary_big_endian"):gsub("x 4", "x 4000000000")))
   refused("a.obj: assimp cannot read it", load, "a.obj", OBJ .. "f 1 2 7\n")
   refused("a.glb: ", load, "a.glb", gltf(nil, 2000000000))
   refused("a.obj: it has no vertices", load, "a.obj", "# Nothing but a comment is here.\n")
end

function suite.test_only_regular_files_are_read_beside_a_mesh()
   equals(box:run({ "mkfifo", "pipe.bin" }).status, 0)
   for _, uri in ipairs { "pipe.bin", "file:my%20data.bin", "absent.bin" } do
      luaunit.assertErrorMsgContains("could not open referenced file", load, "a.gltf", gltf(uri))
   end
end

function suite.test_a_model_makes_a_bvh()
   local model = load("square.obj", OBJ .. "f 1 2 3 4\n")
   equals(algo.bvh(model):read(), algo.bvh(model.positions, { indices = model.indices }):read())
   luaunit.assertErrorMsgContains("has only points", algo.bvh, load("a.ply", ply "ascii"))
end

function suite.test_the_extension_gives_the_kind()
   for path, kind in pairs {
      ["a.GLB"] = "mesh",
      ["a.jpg"] = "picture",
      ["a.mp3"] = "sound",
      a = "raw",
   } do
      equals(formats.kind_of(path), kind)
   end
   local buffer = kiln.buffer("float", 3)
   luaunit.assertErrorMsgContains("can only be loaded", buffer.save, buffer, box:path "a.obj")
end

return suite
