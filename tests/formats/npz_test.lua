-- .npz files against NumPy itself.
local Sandbox = require "support.sandbox"
local SketchRunner = require "support.sketch_runner"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}
local box = Sandbox.new()
local equals = luaunit.assertEquals

local made = box:run(
   { "/usr/bin/python3", "-" },
   [[
import numpy as np, zipfile
big = np.random.default_rng(1).integers(0, 9, (700, 1100)).astype('>i4')
open('big.bin', 'wb').write(big.astype('<i4').tobytes())
arrays = {'big': big, 'turned': np.asfortranarray(big), 'none': np.zeros(0), 'höhe': np.eye(2, 3)}
np.savez('stored.npz', **arrays)
np.savez_compressed('deflated.npz', **arrays)
np.savez('mixed.npz', np.eye(2, 3), label='text')
np.savez('small.npz', np.arange(50))
np.savez_compressed('small_deflated.npz', np.arange(50))
zipfile.ZIP64_LIMIT = 100
np.savez_compressed('zip64.npz', **arrays)
]]
)
equals(made.status, 0, made.stderr)

function suite.test_loads_what_numpy_saves()
   expect.contains(box:read "zip64.npz", "PK\6\6")
   for _, name in ipairs { "stored.npz", "deflated.npz", "zip64.npz" } do
      local arrays = kiln.load(box:path(name))
      equals({ arrays.big.shape, #arrays.none }, { { 1100, 700 }, 0 })
      luaunit.assertTrue(arrays.big:bytes() == box:read "big.bin", name)
      luaunit.assertTrue(arrays.turned:bytes() == box:read "big.bin", name)
      equals(arrays["höhe"]:read(), { 1, 0, 0, 0, 1, 0 })
   end
end

function suite.test_arrays_can_be_chosen_and_converted()
   local path = box:path "mixed.npz"
   local arrays = kiln.load(path, { arrays = { arr_0 = { type = "float3" } } })
   equals({ arrays.arr_0:read(), arrays.label }, { { { 1, 0, 0 }, { 0, 1, 0 } } })
   luaunit.assertErrorMsgContains("mixed.npz: array 'label': ", kiln.load, path)
   luaunit.assertErrorMsgContains("mean 'arr_0'", kiln.load, path, { arrays = { arr0 = {} } })
   luaunit.assertErrorMsgContains("options by name", kiln.load, path, { arrays = { "arr_0" } })
end

function suite.test_a_bare_kernel_gets_the_array_with_its_parameters_name()
   local code = "kernel void f(constant float *arr_0, /* @file %s */ global float *out) {}"
   local runner = SketchRunner.new "k.cl"
   equals(runner:load(code:format(box:path "mixed.npz")):kept("arr_0"):read(), { 1, 0, 0, 0, 1, 0 })
end

function suite.test_damage_is_refused_or_changes_nothing()
   for _, name in ipairs { "small.npz", "small_deflated.npz" } do
      local whole, right = box:read(name), kiln.load(box:path(name)).arr_0:bytes()
      for at = 1, #whole do
         local path = box:write("bad.npz", whole:sub(1, at - 1))
         luaunit.assertErrorMsgContains(path .. ": the file is truncated", kiln.load, path)
         box:write("bad.npz", whole:sub(1, at - 1) .. "\x7F" .. whole:sub(at + 1))
         local loaded, result = pcall(kiln.load, path)
         if loaded then
            equals(select(2, next(result)):bytes(), right)
         else
            expect.contains(result, path)
         end
      end
   end
end

return suite
