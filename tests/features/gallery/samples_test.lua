-- Finding the samples, and the files that each needs.
local luaunit = require "luaunit"
local native = require "kiln.native"
local samples = require "kiln.features.gallery.samples"
local text = require "kiln.util.text"

local equal = luaunit.assertEquals
local suite = {}

function suite.test_a_sample_gathers_what_its_files_name()
   local found = {}
   for _, sample in
      ipairs(samples.list {
         ["a.lua"] = [[-- One:  kiln live samples/a.lua
            require "lib.b" kiln.program("a.cl", { include = { "headers" } }) kiln.load './in.png']],
         ["lib/b.lua"] = [[kiln.program "../shared.cl"]],
         ["a.cl"] = "#include <deep.h>\n// Unlike bare.cl, this needs a script.",
         ["headers/deep.h"] = '#include "deep.h"',
         ["headers/unused.h"] = "",
         ["shared.cl"] = "",
         ["in.png"] = '"bare.cl"',
         ["bare.cl"] = "// Two. More words.\nread_only image2d_t in // @image in.png",
         ["big/main.lua"] = '-- Three: why?  kiln run main.lua\nkiln.program "k.cl"',
         ["big/k.cl"] = "",
      })
   do
      local files = table.concat(text.sorted_keys(sample.files), " ")
      found[#found + 1] = { sample.name, sample.summary, sample.main, files, sample.has_window }
   end
   equal(found, {
      { "a", "One", "a.lua", "a.cl a.lua headers/deep.h in.png lib/b.lua shared.cl", true },
      { "bare", "Two", "bare.cl", "bare.cl in.png", true },
      { "big", "Three: why?", "main.lua", "k.cl main.lua", false },
   })
end

function suite.test_every_source_outside_the_library_belongs_to_a_sample()
   local contents = {}
   for _, sample in ipairs(samples.list()) do
      luaunit.assertStrMatches(sample.summary, "%u.+", nil, nil, sample.name)
      luaunit.assertNotStrContains(sample.description, "`")
      for _, content in pairs(sample.files) do
         contents[content] = true
      end
   end
   local listing <close> =
      assert(io.popen "find samples -name lib -prune -o -regex '.*[.]\\(lua\\|cl\\|h\\)' -print")
   for path in listing:lines() do
      local file <close> = assert(io.open(path, "rb"))
      luaunit.assertTrue(contents[file:read "a"], path)
   end
   equal(samples.find("samples/Heat.lua").main, "heat.lua")
end

function suite.test_each_sample_has_a_card_and_a_test()
   local listed, thumbnails = 0, samples.embedded_folder "samples/thumbnails"
   local script <close> = assert(io.open "scripts/pictures")
   local recipes = script:read "a"
   for _, group in ipairs(samples.groups()) do
      listed = listed + #group.samples
      for _, sample in ipairs(group.samples) do
         local name = sample.name
         luaunit.assertTrue(utf8.len(sample.summary) <= 48, name .. ": the summary is too long")
         local test <close> = io.open(("tests/samples/%s_test.lua"):format(name))
         luaunit.assertNotNil(test, name .. " has no test in tests/samples")
         if sample.has_window or sample.group ~= "" then
            local advice = name .. " needs a line in scripts/pictures, and a run of it"
            luaunit.assertTrue(recipes:find("[" .. name .. "]=", 1, true) ~= nil, advice)
            local info = native.picture.inspect(assert(samples.thumbnail(name), advice))
            equal({ info.width, info.height }, { 384, 216 }, name)
            thumbnails[name .. ".jpg"] = nil
         end
      end
   end
   equal(listed, #samples.list(), "a sample is in a folder that has no group")
   equal(text.sorted_keys(thumbnails), {}, "these thumbnails have no sample")
end

return suite
