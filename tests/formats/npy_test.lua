-- .npy files against NumPy itself.
local Sandbox = require "support.sandbox"
local elements = require "kiln.formats.elements"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}
local box = Sandbox.new()
local equals = luaunit.assertEquals

local function python(code)
   local result = box:run({ "/usr/bin/python3", "-" }, "import numpy as np\n" .. code)
   equals(result.status, 0, result.stderr)
   return result.stdout
end

-- Each case is NAME.npy, with the bytes that the buffer must hold in NAME.bin.
local cases = python [=[
rng = np.random.default_rng(1)
names = dict(i1='char', u1='uchar', i2='short', u2='ushort', i4='int', u4='uint', i8='long', u8='ulong',
             f2='half', f4='float', f8='double', b1='uchar', c8='float2', c16='double2')
serial = 0
def case(array, expected, type, shape, asked='-', version=None):
    global serial
    serial += 1
    with open(f'{serial}.npy', 'wb') as file:
        np.lib.format.write_array(file, array, version)
    open(f'{serial}.bin', 'wb').write(expected.tobytes('C'))
    print(serial, asked, type, 'x'.join(map(str, shape)))

shapes = {(): [1], (0,): [0], (7,): [7], (0, 3): [3, 0], (37, 19): [19, 37], (2, 3, 5): [5, 3, 2],
          (2, 3, 1, 4, 5): [5, 4, 6]}
for code, type in names.items():
    for shape, expected in shapes.items():
        size = int(np.prod(shape)) * np.dtype(code).itemsize
        a = rng.integers(0, 2 if code == 'b1' else 256, size, 'u1').view(code).reshape(shape)
        for order in 'CF':
            case(np.array(a, order=order), a, type, expected)
            case(np.array(a.byteswap().view(a.dtype.newbyteorder()), order=order), a, type, expected)
for version in 1, 2, 3:
    case(np.arange(3.0), np.arange(3.0), 'double', [3], version=(version, 0))
for order in 'CF':
    for lanes in 2, 3, 4, 8, 16:
        a = rng.normal(size=(5, 6, lanes))
        padded = np.pad(a, [(0, 0), (0, 0), (0, int(lanes == 3))])
        for code in 'f2', 'f4', 'f8':
            type = f'{names[code]}{lanes}'
            case(np.array(a, order=order), padded.astype(code), type, [6, 5], type)
    a = rng.normal(size=(4, 3)) + 1j * rng.normal(size=(4, 3))
    case(np.array(a, order=order), a.astype('c8'), 'float2', [3, 4], 'float2')
a = np.array([0, 2**63, 2**64 - 1], 'u8')
case(a, a.astype('f8'), 'double', [3], 'double')
a = np.array([-2**31, 0, 2**31 - 1])
case(a, a.astype('i4'), 'int', [3], 'int')

fields = [('label', 'U3'), ('id', '>i8'), ('position', 'f8', 3), ('inner', [('tag', 'u1'), ('m', 'f4', (2, 2))])]
rows = [('a', 7, (1, 2, 3), (9, ((1, 2), (3, 4)))), ('b', -8, (4, 5, 6), (10, ((5, 6), (7, 8))))]
np.save('packed', np.array(rows, fields))
np.save('aligned', np.array(rows, np.dtype(fields, align=True)))
odd = [(('a "title"', 'id'), 'i4'), ((None, 'position'), 'f4', 3), ((-1.5, 'it\'s "x" \\'), 'f4'),
       ((b'\'"', 'inner'), [('tag', 'u1'), ('m', ('f4', (2,)), (2,))])]
np.save('odd', np.array([(7, (1, 2, 3), 0, rows[0][3]), (-8, (4, 5, 6), 0, rows[1][3])], odd))
np.save('lacking', np.zeros(2, [('position', 'f4', 3)]))
np.save('objects', np.array([{}]))
np.save('text', np.array(['a']))
np.save('dates', np.array(['2020'], 'M8[D]'))
np.save('fractions', np.array([[1, 2], [2.5, 1e300]]))
np.save('negative', np.array([-1]))
np.savez(open('archive.npy', 'wb'), a=a)
]=]

local Particle = kiln.type(
   kiln.compile [[
      typedef struct { uchar tag; float2 m[2]; } Inner;
      typedef struct { float3 position; int id; Inner inner; } Particle;
      kernel void touch(global Particle *p) {}
   ]],
   "Particle"
)
local PARTICLES = {
   { position = { 1, 2, 3 }, id = 7, inner = { tag = 9, m = { { 1, 2 }, { 3, 4 } } } },
   { position = { 4, 5, 6 }, id = -8, inner = { tag = 10, m = { { 5, 6 }, { 7, 8 } } } },
}

local function refused(path, options, ...)
   expect.error(function()
      kiln.load(path, options)
   end, path, ...)
end

local batch_bytes = elements.batch_bytes

function suite.tearDown()
   elements.batch_bytes = batch_bytes
end

function suite.test_loads_what_numpy_saves()
   for _, batch in ipairs { batch_bytes, 50 } do
      elements.batch_bytes = batch
      local count = 0
      for name, asked, type, shape in cases:gmatch "(%d+) (%S+) (%S+) (%S+)" do
         local buffer <close> =
            kiln.load(box:path(name .. ".npy"), { type = asked ~= "-" and asked or nil })
         equals({ buffer.type.name, table.concat(buffer.shape, "x") }, { type, shape }, name)
         luaunit.assertTrue(buffer:bytes() == box:read(name .. ".bin"), name)
         count = count + 1
      end
      equals(count, 429)
   end
end

function suite.test_numpy_loads_what_kiln_saves()
   local image = kiln.image("rgba8", 2, 1)
   image:write { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }
   for i, memory in ipairs {
      kiln.buffer("short", { 1, 2, 3, 4, 5, -6 }, 3, 2),
      kiln.buffer("ulong", { -1 }),
      kiln.buffer("half", { 0.5, 2 }, 1, 1, 2),
      kiln.buffer("float3", { { 1, 2, 3 }, { 4, 5, 6 } }),
      kiln.buffer("double", 0),
      image,
      kiln.buffer(Particle, PARTICLES),
   } do
      memory:save(box:path("out" .. i .. ".npy"))
   end
   equals(
      python [[
for i in range(1, 7):
    a = np.load(f'out{i}.npy')
    print(a.dtype, a.tolist())
a = np.load('out7.npy')
print(a['position'].tolist(), a['id'], a['inner']['tag'], a['inner']['m'][1].tolist())
]],
      [=[
int16 [[1, 2, 3], [4, 5, -6]]
uint64 [18446744073709551615]
float16 [[[0.5]], [[2.0]]]
float32 [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
float64 []
uint8 [[[1, 2, 3, 4], [5, 6, 7, 8]]]
[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]] [ 7 -8] [ 9 10] [[5.0, 6.0], [7.0, 8.0]]
]=]
   )
end

function suite.test_fields_are_matched_by_name()
   equals(kiln.load(box:path "packed.npy", { type = Particle }):read(), PARTICLES)
   equals(kiln.load(box:path "aligned.npy", { type = Particle }):read(), PARTICLES)
   equals(kiln.load(box:path "odd.npy", { type = Particle }):read(), PARTICLES)
   refused(box:path "packed.npy", nil, "id, position[0]", "kiln.type")
   refused(box:path "lacking.npy", { type = Particle }, "Particle has id")
   refused(box:path "fractions.npy", { type = Particle }, "the array has no fields")
end

function suite.test_structs_round_trip_in_every_format()
   for _, name in ipairs { "p.npy", "p.raw", "p.csv" } do
      kiln.buffer(Particle, PARTICLES):save(box:path(name))
      equals(kiln.load(box:path(name), { type = Particle }):read(), PARTICLES)
   end
   local shuffled = "id,inner.tag,inner.m[0][0],inner.m[0][1],inner.m[1][0],inner.m[1][1],"
      .. "position[0],position[1],position[2]\n7,9,1,2,3,4,1,2,3\n"
   equals(kiln.load(box:write("p.csv", shuffled), { type = Particle }):read(), { PARTICLES[1] })
end

function suite.test_shape_option()
   equals(kiln.load(box:path "fractions.npy", { shape = { 4 } }).shape, { 4 })
   refused(box:path "fractions.npy", { shape = { 5 } }, "4 elements", "shape of 5")
end

function suite.test_refuses_what_a_buffer_cannot_hold()
   refused(box:path "objects.npy", nil, "Python objects", "astype")
   refused(box:path "text.npy", nil, "text")
   refused(box:path "dates.npy", nil, "dates")
   refused(box:path "archive.npy", nil, 'kind = "npz"')
   refused(box:path "fractions.npy", { type = "int" }, "element 2 is 2.5", "not a whole number")
   refused(box:path "fractions.npy", { type = "float" }, "element 3 is 1e+300", "load it as double")
   refused(box:path "fractions.npy", { type = "float4" }, "ends in 4", "(2, 2)")
   refused(box:path "negative.npy", { type = "ulong" }, "is -1")
end

local function with_header(fields)
   return box:write("bad.npy", "\x93NUMPY\2\0" .. string.pack("<s4", fields))
end

function suite.test_refuses_wrong_lengths()
   local whole = box:read "fractions.npy"
   for length = 0, #whole - 1 do
      refused(box:write("bad.npy", whole:sub(1, length)), nil, "truncated")
   end
   refused(box:write("bad.npy", whole .. whole), nil, "one array to a file")
   local fields = "{'descr': %s, 'fortran_order': False, 'shape': %s}"
   refused(with_header(fields:format("'<f4'", "(4294967296, 4294967296)")), nil, "truncated")
   refused(with_header(fields:format("'<f4'", "(-1,)")), nil, "damaged")
   refused(with_header(fields:format("'<f4'", "(99999999999999999999,)")), nil, "damaged")
   refused(
      with_header(fields:format("[('a', '<f4', (99999999, 99999999))]", "()")),
      nil,
      "too large"
   )
   refused(with_header(("["):rep(100000)), nil, "damaged")
   refused(box:write("bad.npy", "\x93NUMPY\2\0\xFF\xFF\xFF\xFF"), nil, "limit of 1 MiB")
   refused(box:write("bad.npy", "\x93NUMPY\4\0\0\0"), nil, "version 4")
end

function suite.test_damaged_headers_load_or_are_refused_by_name()
   math.randomseed(3)
   local symbols, refusals = "()[]{}',:0129<>|fiucVbT -", 0
   for round = 1, 1500 do
      local content = box:read(round % 2 == 0 and "packed.npy" or "fractions.npy")
      for _ = 1, math.random(2) do
         local at, pick = math.random(7, content:find "}" or 60), math.random(#symbols)
         content = content:sub(1, at - 1) .. symbols:sub(pick, pick) .. content:sub(at + 1)
      end
      local options = { type = round % 2 == 0 and Particle or nil }
      local loaded, message = pcall(kiln.load, box:write("bad.npy", content), options)
      if not loaded then
         expect.contains(message, "kiln.load: " .. box:path "bad.npy")
         refusals = refusals + 1
      end
   end
   luaunit.assertTrue(refusals > 1000)
end

return suite
