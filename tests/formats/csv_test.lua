-- CSV as spreadsheets and programs save it.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}
local box = Sandbox.new()
local equals = luaunit.assertEquals

local function reads(content, options, shape, values)
   local buffer = kiln.load(box:write("t.csv", content), options)
   equals({ buffer.shape, buffer:read() }, { shape, values }, content)
end

local function refused(content, options, ...)
   local path = box:write("t.csv", content)
   expect.error(function()
      kiln.load(path, options)
   end, path, ...)
end

local function utf16(order, content)
   return (
      content:gsub(utf8.charpattern, function(character)
         local code = utf8.codepoint(character)
         if code < 0x10000 then
            return string.pack(order .. "H", code)
         end
         return string.pack(order .. "HH", 0xD7C0 + (code >> 10), 0xDC00 + (code & 1023))
      end)
   )
end

function suite.test_every_dialect_gives_the_same_table()
   for _, content in ipairs {
      "1.5,-2,3000\n4,0.25,6\n",
      "1.5,-2,3000\r\n4,0.25,6",
      "1.5,-2,3000\r4,0.25,6\r",
      "\u{FEFF}1.5,-2,3000\n4,0.25,6\n",
      "1,5;-2;3000\n4;0,25;6\n",
      "1,5;-2;3.000\n4;0,25;6\n",
      "1.5;-2;3'000\n4;0.25;6\n",
      "1,5\t\u{2212}2\t3\u{A0}000\n4\t0,25\t6\n",
      "1,5;-2;3\xA0000\n4;0,25;6\n",
      "1.5|-2|3000\n4|0.25|6\n",
      "# a b c\n  1.5  -2 \t3e3\n# 7 8 9\n  +4  .25  6. \n",
      "1,5 -2 3000\n4 0,25 6\n",
      " 1.5 , -2 ,\t3.0E+03\n4, 0.25, 6\u{A0}\n",
      '"1.5","-2","3,000"\n"4", "0.25" ,"6"\n',
      '"1,5",-2,3000\n4,"0,25",6\n',
      '"a, ""b""","two\nlines",c\n1.5,-2,3000\n4,0.25,6\n',
      "Results; run 3\nYear,2024,\n\na,b,c\nm,s,kg\n1.5,-2,3000\n\n4,0.25,6\n\n",
      "% Run 3\n%\n1.5 -2 3000\n4 0.25 6\n//end\n#\n",
      ",a,b,c\n0,1.5,-2,3000\n1,4,0.25,6\n",
      ",0,1,2\n0,1.5,-2,3000\n1,4,0.25,6\n",
      "n,x,y\n,m,s\n1.5,-2,3000\n4,0.25,6\n",
      ",place,speed\nt,x,v\n1.5,-2,3000\n4,0.25,6\n",
      "#,x,y\n1.5,-2,3000\n4,0.25,6\n",
      ",Results,\n1.5,-2,3000,\n4,0.25,6,\n",
      "1,5;-2;3 000\n4;0,25;6\n",
      "Messung, Mai;;\n;;\nGr\xF6\xDFe;b;c\n1,5;-2;3000\n4;0,25;6\n",
      ",,,,\n,a,b,c,\n,1.5,-2,3000,\n,4,0.25,6,\n",
      "sep=;\r\n1,5;-2;3000\r\n4;0,25;6\r\n",
      utf16("<", "\u{FEFF}a\tb\tc\r\n1,5\t\u{2212}2\t3000\r\n4\t0,25\t6\r\n"),
      utf16(">", "\u{FEFF}1.5,-2,3000\n4,0.25,6\n"),
   } do
      reads(content, nil, { 3, 2 }, { 1.5, -2, 3000, 4, 0.25, 6 })
   end
end

function suite.test_shapes_and_types()
   reads("Run 3\nvalue\n1.125\n2\n", nil, { 2 }, { 1.125, 2 })
   reads("1,2,3\n", nil, { 3, 1 }, { 1, 2, 3 })
   reads("1,2,3\n4,5,6\n", { type = "float3" }, { 2 }, { { 1, 2, 3 }, { 4, 5, 6 } })
   reads("1,2,3,4\n", { type = "char2" }, { 2, 1 }, { { 1, 2 }, { 3, 4 } })
   reads("9007199254740993.0\n-1e3\n", { type = "long" }, { 2 }, { 9007199254740993, -1000 })
   reads("18446744073709551615\n", { type = "ulong" }, { 1 }, { -1 })
   reads("Inf\n-infinity\n", nil, { 2 }, { math.huge, -math.huge })
   -- Just above the midpoint of two floats, and on it as a double.
   reads("1.00000005960464477539062500001\n", nil, { 1 }, { 1 + 2 ^ -23 })
   refused("1,2,3\n", { type = "float2" }, "3 columns", "float2 takes 2")
end

function suite.test_columns_by_name_and_index()
   local content = 'Cities\nname,2020,"é ""x"""\n"Rome, IT",1,2.5\nOslo,3,4\n'
   reads(content, { columns = { 'é "x"', "2020" } }, { 2, 2 }, { 2.5, 1, 4, 3 })
   reads(content, { columns = { "2020" }, skip = 2 }, { 2 }, { 1, 3 })
   reads(content, { columns = { 2 } }, { 2 }, { 2.5, 4 })
   reads("a;\xE9\nx y;1,5\n", { columns = { "é" } }, { 1 }, { 1.5 })
   reads(utf16("<", "\u{FEFF}a\t\u{1F525}\n1\t2\n"), { columns = { "\u{1F525}" } }, { 1 }, { 2 })
   refused("width,height\n1,2\n", { columns = { "hieght" } }, "did you mean 'height'")
   refused("x (mm),y\n1,2\n", { columns = { "x (m)" } }, "did you mean 'x (mm)'")
   refused("a,a\n1,2\n", { columns = { "a" } }, "two columns are named 'a'")
   refused("a,b\n1,2\n", { columns = { 0, 2 } }, "no column 2", "2 cells")
   refused("a,b\n1,2\n", { columns = { 0, "a" } }, "twice")
   refused("name,x\nRome,1\n", nil, ":2: column A: 'Rome'", "columns =")
end

function suite.test_footers()
   local content = "name,x\na,1\nb,2\nTotal,3\n\n"
   refused(content, { columns = { "X" } }, ":4: the row labelled 'Total'", "rows = 2")
   reads(content, { columns = { "X" }, rows = 2 }, { 2 }, { 1, 2 })
   reads(content, { columns = { "X" }, rows = 9 }, { 3 }, { 1, 2, 3 })
   reads("1;2\n3;4\nSource: a survey\n", { rows = 2 }, { 2, 2 }, { 1, 2, 3, 4 })
end

function suite.test_a_first_value_is_not_taken_for_a_heading()
   refused("value\nabout 1.5\n2\n", nil, ":2: column A: 'about 1.5'")
   refused("value\n\u{FF11}.\u{FF15}\n2\n", nil, ":2: column A")
   reads('value\n""\n2\n\n""\n', { missing = -1 }, { 3 }, { -1, 2, -1 })
end

function suite.test_missing_values()
   refused("1,2,3\n4,,6\n", nil, ":2: column B: the cell is empty", "missing = 0")
   refused("NA\n1\n", nil, ":1: column A: 'NA'")
   reads("1,2,\n#N/A,,6\n", { missing = -1 }, { 3, 2 }, { 1, 2, -1, -1, -1, 6 })
   luaunit.assertIsNaN(kiln.load(box:write("t.csv", "1,,3\n4,5,6"), { missing = 0 / 0 }):get(1))
   refused("1,,3\n4,5,6", { missing = 0.5, type = "int" }, "missing = 0.5 is not a whole number")
   reads("a,b\n,\n1,2\n,\n", { missing = -1 }, { 2, 3 }, { -1, -1, 1, 2, -1, -1 })
   refused("a,b\n1,2\n,\n3,4\n", nil, ":3: column A: the cell is empty", "skip_empty")
   refused("1,,3\n4,,6\n", nil, ":1: column B: the cell is empty")
   reads(",,,\n,1,,3\n,,,\n,4,,6\n,,,\n\n", { skip_empty = true }, { 2, 2 }, { 1, 3, 4, 6 })
end

function suite.test_ambiguity_is_never_silent()
   refused("1,234;5,678\n", nil, ":1: '1,234' could be 1.234 or 1234", 'decimal = ","')
   refused("1;2\n1.234;5\n", nil, ":2: '1.234' could be")
   refused('"1,234",5\n', nil, "'1,234' could be")
   refused("value\n1,5\n2,5\n", nil, ":2: '1,5' could be two numbers or one")
   refused("1,5\n2\n", nil, "two numbers or one")
   refused("x,y\n1,5,2,5\n", nil, ":2: the row has 4 cells under a header of 2")
   reads("1,234;5,678\n", { decimal = "." }, { 2, 1 }, { 1234, 5678 })
   reads("value\n1,5\n2\n", { decimal = "," }, { 2 }, { 1.5, 2 })
   reads("1,5\n2,5\n", { separator = "," }, { 2, 2 }, { 1, 5, 2, 5 })
   reads("x,y\n1,5\n", nil, { 2, 1 }, { 1, 5 })
   local late = kiln.load(box:write("t.csv", ("1,125;2\n"):rep(3000) .. "0,5;1\n"))
   equals(late:get(0), 1.125)

   reads("1,2\n3,4\n", nil, { 2, 2 }, { 1, 2, 3, 4 })
   reads("1.125\t2\n", nil, { 2, 1 }, { 1.125, 2 })
   refused("0,5488135039273248\n", nil, "two numbers or one")
end

function suite.test_a_space_parts_columns_where_it_can()
   reads("1 120\n2 250\n10 999\n", nil, { 2, 3 }, { 1, 120, 2, 250, 10, 999 })
   reads("step heat\n1 293.25\n", nil, { 2, 1 }, { 1, 293.25 })
   reads("1,5 200,5\n", nil, { 2, 1 }, { 1.5, 200.5 })
   reads("1 120\t5\n", nil, { 3, 1 }, { 1, 120, 5 })
   reads("1 120\n", { separator = ";" }, { 1 }, { 1120 })
   reads("1 & 120\n", { separator = " & " }, { 2, 1 }, { 1, 120 })
end

function suite.test_a_header_of_numbers_is_never_taken_for_a_row()
   for _, content in ipairs { "0,1\n7,8\n", "0\n1.5\n", "2020;2021\n0,5;1,5\n0,5;1,5\n" } do
      refused(content, nil, ":1:", "skip = 1", "skip = 0")
   end
   reads("0,1\n7,8\n", { skip = 1, separator = "," }, { 2, 1 }, { 7, 8 })
   reads("0,1\n7,8\n", { skip = 0 }, { 2, 2 }, { 0, 1, 7, 8 })
   reads("0 1 2\n3 4 5\n", nil, { 3, 2 }, { 0, 1, 2, 3, 4, 5 })
end

function suite.test_booleans_and_complex_numbers()
   reads("true,false\nTrue,FALSE\n", nil, { 2, 1 }, { 1, 0 })
   reads(" (1+2j)  (  3.5+  -4e+00j)\n", nil, { 2, 1 }, { { 1, 2 }, { 3.5, -4 } })
   reads("z\n2j\n1\n", nil, { 2 }, { { 0, 2 }, { 1, 0 } })
   refused("(1+2j)\n", { type = "float" }, "complex", '"float2"')
end

function suite.test_a_column_never_goes_into_another_field_than_it_names()
   local source = "typedef struct { int x, y; } Point; kernel void k(global Point *p) {}"
   local options = { type = kiln.type(kiln.compile(source), "Point") }
   for _, header in ipairs { "y (m),x (m)", "Y [m],X [m]", "# y,x", "%y,x", "y,x\nm,m" } do
      reads(header .. "\n1,2\n", options, { 1 }, { { x = 2, y = 1 } })
   end
   reads("pos_x,b\n1,2\n", options, { 1 }, { { x = 1, y = 2 } })
   refused("pos_y,pos_x\n1,2\n", options, ":1: column 'pos_y' would go into field 'x'")
   refused("b,x/m\n1,2\n", options, "'x/m' would go into field 'y'")
   refused("posY,posX\n1,2\n", options, "'posY' would go into field 'x'")
   for _, content in ipairs { "# y (m) x (m)\n1 2\n", "# y x\n1,2\n", "# columns: y x\n1 2\n" } do
      refused(content, options, ":1: the line names the fields in another order than x, y")
      reads(content:gsub("[xy]", { x = "y", y = "x" }), options, { 1 }, { { x = 1, y = 2 } })
   end
end

function suite.test_numbers_over_an_index_missing_rows_and_footers()
   reads(",0.5,0.25\n0,1,2\n1,3,4\n", nil, { 2, 2 }, { 1, 2, 3, 4 })
   reads(",u,u\n,7,8\n0,1,2\n1,3,4\n", nil, { 2, 2 }, { 1, 2, 3, 4 })
   reads("a,b\n<NA>,<NA>\n3,4\n", { missing = 9 }, { 2, 2 }, { 9, 9, 3, 4 })
   reads("% run 12\n1 2\n3 4\n% 2 rows\n", nil, { 2, 2 }, { 1, 2, 3, 4 })
end

function suite.test_errors_name_line_value_and_fix()
   refused(
      '"a\r\nb",c,d\r\n\r\n1,2,3\r\n4,5x,6\r\n',
      nil,
      ":5: column B: '5x' is not a plain number"
   )
   refused("1,2x,3\n4,5,6\n", nil, ":1: column B: '2x'", "skip = 1")
   for _, value in ipairs { "12%", "1O", "#DIV/0!", "€5", "1.2.3", "2024-01-02", "0x10", "1e" } do
      refused(value .. "\n1\n", nil, ":1: column A: '" .. value)
   end
   refused("1,2,3\n4,5\n", nil, ":2: column C: the row ends")
   refused("1,2,3\n4,5,6,7\n", nil, ":2: column D: '7' is outside")
   refused("1,5;2\n2.5;3\n", nil, ":2: column A: '2.5'", "decimal mark ','")
   refused("1\n2.5\n", { type = "int" }, ":2:", "'2.5' is not a whole number")
   refused("300\n", { type = "uchar" }, "'300' does not fit in uchar")
   refused("-1\n", { type = "ulong" }, "does not fit")
   refused("1e39\n", nil, "does not fit in float", '"double"')
   refused('1,2,3\n4,5,"6\n', nil, ":2: column C")
   refused("", nil, "no rows")
   refused("a,b\n", nil, "no numbers")
   refused("PK\3\4", nil, "export it as CSV")
   refused("123\0\0", nil, "NUL byte")
   refused(utf16("<", "1.5,-2\n"), nil, "UTF-16 with a byte order mark; save it as UTF-8")
   refused(utf16("<", "\u{FEFF}1.5,-2\n"):sub(1, -2), nil, "truncated")
   refused((","):rep(1 << 20) .. "1", { separator = "," }, "limit of 1048576 columns")
   refused("1\n", { separator = "ab" }, "option 'separator'")
   refused("1\n", { seperator = "," }, "did you mean 'separator'")
end

function suite.test_saved_text()
   local buffer = kiln.buffer("float", { 0.1, 2, -1e20, 0 / 0 }, 2, 2)
   buffer:save(box:path "t.csv")
   equals(box:read "t.csv", "0.1,2.0\n-1e+20,nan\n")
   buffer:save(box:path "t.tsv")
   equals(box:read "t.tsv", "0.1\t2.0\n-1e+20\tnan\n")
   buffer:save(box:path "t.csv", { decimal = ",", header = { "=1+1", 'a;"b"' } })
   equals(box:read "t.csv", '\'=1+1;"a;""b"""\n0,1;2,0\n-1e+20;nan\n')
   equals(kiln.load(box:path "t.csv", { columns = { 'a;"b"', "=1+1" } }):get(0), 2)
   buffer:save(box:path "t.csv", { header = { "2020", "inf" } })
   equals(kiln.load(box:path "t.csv").shape, { 2, 2 })
   expect.error(function()
      buffer:save(box:path "t.csv", { header = { "a" } })
   end, "1 name", "2 numbers")
   expect.error(function()
      kiln.buffer("int", 2, 2, 2):save(box:path "t.csv")
   end, "2 x 2 x 2", ".npy")
end

function suite.test_saved_numbers_load_again_with_no_options()
   for _, values in ipairs { { 0, 1, 7, 8 }, { 1, 120, 2, 250 }, { 1.125, 2.375, 100.625, 3.125 } } do
      for _, shape in ipairs { { 4 }, { 2, 2 }, { 4, 1 } } do
         for _, options in ipairs { {}, { decimal = "," }, { separator = " " }, { separator = ";" } } do
            local type = math.type(values[1]) == "integer" and "int" or "float"
            kiln.buffer(type, values, table.unpack(shape)):save(box:path "t.csv", options)
            reads(box:read "t.csv", nil, shape, values)
         end
      end
   end
end

function suite.test_random_bits_round_trip()
   math.randomseed(7)
   for _, type in ipairs {
      "char",
      "ushort",
      "int3",
      "long",
      "ulong2",
      "half",
      "float",
      "float4",
      "double",
   } do
      for _, options in ipairs { {}, { decimal = "," }, { separator = " " }, { separator = "\t" } } do
         local width, bytes = math.random(2, 5), {}
         for i = 1, width * 40 * kiln.buffer(type, 1).type.size do
            bytes[i] = string.char(math.random(0, 255))
         end
         local buffer = kiln.buffer(type, table.concat(bytes), width, 40)
         buffer:save(box:path "t.csv", options)
         local loaded = kiln.load(box:path "t.csv", { type = type })
         equals(loaded.shape, buffer.shape)
         local values = loaded:read()
         for i, value in ipairs(buffer:read()) do
            for lane, number in ipairs(math.type(value) and { value } or value) do
               local again = math.type(value) and values[i] or values[i][lane]
               equals(("%q"):format(again), ("%q"):format(number))
            end
         end
      end
   end
end

function suite.test_random_text_loads_or_is_refused_by_name()
   math.randomseed(11)
   local pieces = {
      "1",
      "23",
      "456",
      ",",
      ",",
      ";",
      ".",
      "\n",
      "\n",
      "\r",
      '"',
      " ",
      "\t",
      "e",
      "-",
      "x",
      "# ",
      "0",
      "(",
      "j)",
      "%",
      "\xA0",
   }
   local choices = {
      {},
      { missing = 0 },
      { columns = { "x" } },
      { columns = { 1 }, skip = 1 },
      { type = "int2" },
      { skip_empty = true },
   }
   local loads = 0
   for _ = 1, 3000 do
      local parts = {}
      for i = 1, math.random(14) do
         parts[i] = pieces[math.random(#pieces)]
      end
      local path = box:write("t.csv", table.concat(parts))
      local loaded, message = pcall(kiln.load, path, choices[math.random(#choices)])
      luaunit.assertTrue(
         loaded or message:find("kiln.load: " .. path, 1, true) ~= nil,
         not loaded and message or ""
      )
      loads = loads + (loaded and 1 or 0)
   end
   luaunit.assertTrue(loads > 100)
end

return suite
