-- Seeded files that are large enough for threads and vector loops, against NumPy and OpenCV.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}
local equals = luaunit.assertEquals

local PRELUDE = ([[
import cv2, numpy as np
rng = np.random.default_rng(%d)
names = dict(i1='char', u1='uchar', i2='short', u2='ushort', i4='int', u4='uint', i8='long',
             u8='ulong', f2='half', f4='float', f8='double')
]]):format(tonumber(os.getenv "KILN_TEST_SEED") or 1)

local function python(box, code)
   local result = box:run({ "/usr/bin/python3", "-W", "ignore", "-" }, PRELUDE .. code)
   equals(result.status, 0, result.stderr)
   return result.stdout
end

-- Each line names a file and a type. The buffer's bytes are in FILE.TYPE, or the line has an error.
local function check_loads(code)
   local box, count = Sandbox.new(), 0
   for name, type, message in python(box, code):gmatch "(%S+) (%S+) ?([^\n]*)\n" do
      local function load()
         return kiln.load(box:path(name), { type = type })
      end
      if message ~= "" then
         expect.error(load, message)
      else
         luaunit.assertTrue(load():bytes() == box:read(name .. "." .. type), name .. " as " .. type)
      end
      count = count + 1
   end
   luaunit.assertTrue(count > 0)
end

function suite.test_every_pair_of_types_converts_or_names_the_element()
   check_loads [=[
edges = [sign * 2**bits + step for bits in (0, 7, 8, 15, 16, 31, 32, 53, 63, 64)
         for step in (-1, 0, 1) for sign in (1, -1)]
def fits(value, code):
    if code[0] == 'f':
        return not np.isfinite(float(value)) or np.isfinite(np.array(float(value)).astype(code))
    return np.isfinite(float(value)) and value == int(value) \
        and np.iinfo(code).min <= value <= np.iinfo(code).max
for held in names:
    values = edges + [0.5, 65519.0, 65520.0, 1e39, 3e-8, np.inf, -np.inf]
    values = [np.array(float(v) if held[0] == 'f' else int(v), held).item() for v in values if fits(v, held)]
    for wanted, type in names.items():
        good = np.array([v for v in values if fits(v, wanted)], held)
        a = rng.choice(good, (1111, 2)).astype(rng.choice(['<', '>']) + held)
        name = held + wanted
        np.save(name, a)
        a.astype(wanted).tofile(f'{name}.npy.{type}2')
        print(name + '.npy', type + '2')
        bad = [v for v in values if not fits(v, wanted)]
        for i in rng.permutation(len(bad))[:4]:
            b, at = a.copy(), rng.integers(len(a))
            b[at, 1] = bad[i]
            np.save(f'{name}-{i}', b)
            print(f'{name}-{i}.npy', type + '2', f'element {at}')
halves = np.arange(65536, dtype='u2').view('f2')
halves = halves[~np.isnan(halves)]
finite = halves[:0x7C00].astype('f8')
ties = (finite[1:] + finite[:-1]) / 2
for name, a, wanted in ('halves', halves, 'f4'), \
        ('ties', np.r_[ties, -np.nextafter(ties, 0), np.nextafter(ties, 1e9)], 'f2'):
    np.save(name, a)
    a.astype(wanted).tofile(f'{name}.npy.{names[wanted]}')
    print(name + '.npy', names[wanted])
]=]
end

function suite.test_decimals_are_rounded_once()
   check_loads [=[
import ctypes
strtof = ctypes.CDLL(None).strtof
strtof.restype = ctypes.c_float
numbers = rng.normal(size=12000) * 10.0 ** rng.integers(-36, 36, 12000)
floats = numbers.astype('f4')
ties = (floats.astype('f8') + np.nextafter(floats, np.float32(np.inf))) / 2
cells = ['%.*g' % (int(rng.integers(1, 22)), x) for x in np.r_[numbers, ties]]
cells += ['%.*f' % (int(rng.integers(0, 25)), x) for x in rng.normal(size=5996) / 1000]
cells += ['9007199254740993', '16777217', '-0.0', '1e-46']
open('a.csv', 'w').write(''.join(c + ',,\n'[i % 3] for i, c in enumerate(cells)))
np.array([float(c) for c in cells]).tofile('a.csv.double')
np.array([strtof(c.encode(), None) for c in cells], 'f4').tofile('a.csv.float')
whole = rng.integers(-2**63, 2**63, (9000, 2)) >> rng.integers(0, 64, (9000, 2))
np.savetxt('b.csv', whole, '%d', '\t')
whole.tofile('b.csv.long')
print('a.csv double\na.csv float\nb.csv long')
]=]
end

function suite.test_a_long_table_skips_lines_and_names_its_first_mistake()
   check_loads [=[
for case, end in enumerate(['\n', '\r\n', '\r']):
    rows = rng.integers(-999, 999, (20000, 2), 'i4')
    lines = ['%d;%d' % tuple(row) for row in rows]
    for i in rng.integers(1, len(lines), 9):
        lines[i] = '"%d";%d' % tuple(rows[i])
    for extra in ['', ' ', '# 1;2', '// note', '% note'] * 3:
        lines.insert(rng.integers(1, len(lines)), extra)
    open(f'{case}.csv', 'w', newline='').write(end.join(lines))
    rows.tofile(f'{case}.csv.int')
    print(f'{case}.csv int')
    first = rng.integers(1, 19000)
    lines[first] = lines[-9] = '1;x'
    open(f'bad{case}.csv', 'w', newline='').write(end.join(lines))
    print(f'bad{case}.csv int :{first + 1}: column B')
]=]
end

function suite.test_pixels_change_their_type_and_channels()
   check_loads [=[
for name, channels, code in ('a.png', 1, 'u1'), ('b.png', 4, 'u1'), ('c.png', 1, 'u2'), \
        ('d.png', 3, 'u2'), ('e.bmp', 3, 'u1'), ('f.bmp', 4, 'u1'):
    shape = rng.integers(500, 600, 2)
    rgba = rng.integers(0, np.iinfo(code).max + 1, (*shape, 4), code)
    rgba[..., 1:3] = rgba[..., :1] if channels == 1 else rgba[..., 1:3]
    rgba[..., 3] = rgba[..., 3] if channels == 4 else np.iinfo(code).max
    cv2.imwrite(name, rgba[..., [2, 1, 0, 3][:channels]])
    unit = rgba / np.iinfo(code).max
    grey = unit[..., :1] if channels == 1 else \
        0.299 * unit[..., :1] + 0.587 * unit[..., 1:2] + 0.114 * unit[..., 2:3]
    for wanted, lanes in ('u1', 1), ('u1', 2), ('u1', 4), ('u2', 3), ('i1', 4), ('f2', 2), ('f4', 4):
        a = grey if lanes == 1 else unit[..., :2] if lanes == 2 else unit * [1, 1, 1, lanes == 4]
        type = names[wanted] + str(lanes).strip('1')
        (a if wanted[0] == 'f' else np.rint(a * np.iinfo(wanted).max)).astype(wanted).tofile(f'{name}.{type}')
        print(name, type)
cv2.imwrite('no_alpha.bmp', rgba * np.uint8([1, 1, 1, 0]))
(rgba[..., [2, 1, 0, 3]] | np.uint8([0, 0, 0, 255])).tofile('no_alpha.bmp.uchar4')
print('no_alpha.bmp uchar4')
]=]
end

function suite.test_strips_make_the_picture_that_opencv_would()
   local box = Sandbox.new()
   local cases = python(
      box,
      [=[
for channels, code in (1, 'u1'), (3, 'u1'), (4, 'u1'), (1, 'u2'), (4, 'u2'):
    height, width = rng.integers(520, 700, 2)
    a = cv2.resize(rng.random((30, 30, channels)), (width, height)).reshape(height, width, -1)
    a[: height // 3] = np.tile(a[:1, :50], (1, 14, 1))[:, :width]  # For matches, and for runs.
    a[-height // 3 :] += rng.normal(0, 0.02, a[-height // 3 :].shape)
    np.save(f'{channels}{code}', (a.clip(0, 1) * np.iinfo(code).max).astype(code).squeeze())
    print(f'{channels}{code}', names[code] + str(channels).strip('1'))
]=]
   )
   for name, type in cases:gmatch "(%S+) (%S+)" do
      local pixels = kiln.load(box:path(name .. ".npy"), { type = type })
      pixels:save(box:path(name .. ".png"))
      pixels:save(box:path(name .. ".jpg"), { quality = 80 })
      pixels:save(box:path(name .. ".jpeg"))
   end
   python(
      box,
      [=[
for name in '1u1', '3u1', '4u1', '1u2', '4u2':
    a = np.load(name + '.npy')
    a = a[..., [2, 1, 0, 3][: a.shape[2]]] if a.ndim == 3 else a
    assert np.array_equal(cv2.imread(name + '.png', -1), a), name
    assert len(open(name + '.png', 'rb').read()) <= len(cv2.imencode('.png', a)[1]), name
    if a.dtype == 'u1':
        expected = cv2.imdecode(cv2.imencode('.jpg', a, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], -1)
        assert np.array_equal(cv2.imread(name + '.jpg', -1), expected), name
        colours = a[..., :3] if a.ndim == 3 else a
        assert abs(cv2.imread(name + '.jpeg', -1) - colours.astype(int)).mean() < 3, name
]=]
   )
   equals(kiln.load(box:path "4u1.jpeg").shape, kiln.load(box:path "4u1.png").shape)
   expect.error(function()
      kiln.buffer("uchar", 1, 70000):save(box:path "tall.jpg")
   end, "65500 x 65500")
end

function suite.test_libpng_reads_wide_noise_without_a_warning()
   local box = Sandbox.new()
   python(box, "np.save('a', rng.integers(0, 256, (250, 9000, 4), 'u1'))")
   kiln.load(box:path "a.npy", { type = "uchar4" }):save(box:path "a.png")
   local code = "assert (cv2.imread('a.png', -1)[..., [2, 1, 0, 3]] == np.load('a.npy')).all()"
   local result = box:run({ "/usr/bin/python3", "-" }, PRELUDE .. code)
   equals({ result.status, result.stderr }, { 0, "" })
end

return suite
