-- The editor's text model and highlighter, without any UI.
local Document = require "kiln.features.editor.text.document"
local Highlighter = require "kiln.features.editor.text.highlighter"
local Number = require "kiln.features.editor.text.number"
local Search = require "kiln.features.editor.text.search"
local brackets = require "kiln.features.editor.text.brackets"
local characters = require "kiln.features.editor.text.characters"
local edits = require "kiln.features.editor.text.edits"
local files = require "kiln.util.files"
local languages = require "kiln.features.editor.text.languages"
local line_endings = require "kiln.features.editor.text.line_endings"
local luaunit = require "luaunit"
local motions = require "kiln.features.editor.text.motions"
local random = require "support.random"

local equal = luaunit.assertEquals
local suite = {}

local PIECES =
   { "\n", "\n", "\r\n", "\r", " ", "   ", "\t", "é", "€", "😀", "\xE9", "\x80", "\xF0\x9F" }
for piece in ([==[a x1 1.5f /* */ // " ' \ { } ( ) -- [[ ]] [=[ ]=] end do #if]==]):gmatch "%S+" do
   PIECES[#PIECES + 1] = piece
end

local function random_text(count)
   return table.concat(random.list(math.random(0, count), function()
      return random.pick(PIECES)
   end))
end

local function code_of(text, path)
   local document, language = Document.new(text), languages.of(path or "a.cl")
   local highlighter = Highlighter.new(document, language)
   highlighter:catch_up(math.huge)
   return {
      document = document,
      language = language,
      highlighter = highlighter,
      indent = language.indent,
   }
end

local function select_anything(document)
   for _, extends in ipairs { false, random.chance(0.5) or nil } do
      document:move_to(math.random(#document.lines), math.random(12), extends)
   end
end

local function edit_anything(code)
   local document, search = code.document, Search.new()
   search.text, search.replacement = random.pick { "a", " ", "é" }, random.pick { "", "aa" }
   local choice = random.pick {
      { select_anything, document },
      { select_anything, document },
      { brackets.type, code, random.pick(PIECES) },
      { brackets.type, code, random_text(8) },
      { brackets.backspace, code },
      { edits.erase, code, random.pick { "left", "right", "ctrl+left", "ctrl+right" } },
      {
         edits[random.pick { "newline", "indent", "outdent", "toggle_comment", "duplicate_lines" }],
         code,
      },
      { edits.move_lines, code, random.pick { 1, -1 } },
      { search[random.pick { "replace", "replace_all" }], search, document },
      { document.undo, document, random.chance(0.4) },
      { document.assign, document, line_endings.split(random_text(30)) },
   }
   choice[1](table.unpack(choice, 2))
end

function suite.test_any_edits_and_then_undo_give_back_the_bytes()
   for seed = 1, 300 do
      random.seed(seed)
      local original = random_text(60)
      local code = code_of(original, random.pick { "a.cl", "a.lua" })
      local document, texts = code.document, { [0] = original }
      for _ = 1, 40 do
         edit_anything(code)
         equal(texts[document.version] or document:text(), document:text(), "seed " .. seed)
         texts[document.version] = document:text()
         equal(
            { document:clamp(document.line, document.column) },
            { document.line, document.column }
         )
         equal(#document.endings, #document.lines)
      end
      local edited, steps = document:text(), 0
      while document:undo() do
         steps = steps + 1
      end
      equal({ document:text(), document.version }, { original, 0 }, "seed " .. seed)
      for _ = 1, steps do
         document:undo(true)
      end
      equal(document:text(), edited, "seed " .. seed)
   end
end

function suite.test_typing_whole_files_gives_the_same_text_with_closing_brackets_as_without()
   local sources = {
      ["a.lua"] = 'f(a, {\nb = [[\n(x]], [ [=[)]=] ] = t["]"],\n}, function()\nif a then -- (\nend\nend)',
      ["a.cl"] = "f(/* ( */) {\nx = g(a, // b)\n'(', c[\n1]); { /**/}\n}",
   }
   for _, path in ipairs(require("kiln.native").system.embedded_paths()) do
      sources[path] = path:find "^samples/[^/]*$" and files.embedded(files.EMBEDDED .. path) or nil
   end
   for path, source in pairs(sources) do
      local texts = {}
      for i, module in ipairs { edits, brackets } do
         local code = code_of("", path)
         for character in source:gsub("\n +", "\n"):gmatch(utf8.charpattern) do
            (character == "\n" and edits.newline or module.type)(code, character)
            code.highlighter:catch_up(math.huge)
         end
         texts[i] = code.document:text()
      end
      equal(texts[2], texts[1], path)
   end
end

function suite.test_inserting_agrees_with_a_plain_string()
   random.seed(1)
   local document, plain = Document.new "", ""
   local function offset(line, column)
      return #table.concat(document.lines, "\n", 1, line - 1) + (line > 1 and 1 or 0) + column
   end
   for _ = 1, 2000 do
      select_anything(document)
      local text, a, b, c, d = random_text(6):gsub("\r", ""), document:range()
      equal(document:selected(), plain:sub(offset(a, b), offset(c, d) - 1))
      plain = plain:sub(1, offset(a, b) - 1) .. text .. plain:sub(offset(c, d))
      document:insert(text)
      equal(document:text(), plain)
   end
end

function suite.test_colours_after_edits_are_those_of_a_fresh_start()
   for seed = 1, 100 do
      random.seed(seed)
      local path = random.pick { "a.cl", "a.lua" }
      local code = code_of(random_text(120), path)
      for _ = 1, 15 do
         edit_anything(code)
         code.highlighter:catch_up(math.random(20))
      end
      code.highlighter:catch_up(math.huge)
      local fresh = Highlighter.new(code.document, code.language)
      for line = 1, #code.document.lines do -- Every line is read, with none of catch_up's short cuts.
         equal(code.highlighter:tokens(line), fresh:tokens(line), "seed " .. seed)
         fresh.states[line + 1] = fresh:tokens(line).state
      end
   end
end

function suite.test_cells_and_columns_agree_with_what_is_drawn()
   random.seed(2)
   for _, padding in ipairs { 0, 0, 0, characters.LONG - 20 } do
      for _ = 1, 40 do
         local code = code_of(("x"):rep(padding) .. random_text(40):gsub("[\r\n]", ""))
         local document, starts = code.document, {}
         document:move_to(1, padding + 1)
         repeat
            local column, cell = document.column, document:cell_at(1, document.column)
            equal(document:column_at(1, cell), column)
            starts[cell] = true
            document:move_to(motions.right(document, 0))
         until document.column == column
         for _, run in ipairs(code.highlighter:runs(1, padding, padding + 200)) do
            luaunit.assertTrue(run.cell < padding or starts[run.cell])
            luaunit.assertNotNil(utf8.len(run.text))
         end
      end
   end
   equal({ characters.cell_at("a\té€b", 8), characters.column_at("a\tb", 3) }, { 6, 3 })
   equal({ characters.cell_at("日\u{200B}b", 7), characters.column_at("日本b", 4) }, { 3, 7 })
end

local function kinds_of(text, path)
   local code, found = code_of(text, path), {}
   for line = 1, #code.document.lines do
      for _, run in ipairs(code.highlighter:runs(line, 0, 200)) do
         local is_plain = run.kind == "plain" or run.kind == "symbol"
         found[#found + 1] = not is_plain and run.kind .. ":" .. run.text or nil
      end
   end
   return table.concat(found, " ")
end

function suite.test_each_language_has_its_colours()
   equal(
      kinds_of '#include <a.h>\nkernel void f(float4 x) { /* a\nb */ sin(1e-3f, "\\"/*", M_PI_F); // c',
      "directive:#include string:<a.h> keyword:kernel type:void call:f type:float4 comment:/* a comment:b */ "
         .. 'builtin:sin number:1e-3f string:"\\"/*" constant:M_PI_F comment:// c'
   )
   equal(
      kinds_of("local s = [=[ ]]\n]=] --[[ x\n]] print(nil, t[#t], a..1) -- y", "a.lua"),
      "keyword:local string:[=[ ]] string:]=] comment:--[[ x comment:]]"
         .. " builtin:print constant:nil number:1 comment:-- y"
   )
   equal(
      kinds_of("uniform vec3 kernel = gl_Position", "a.frag"),
      "keyword:uniform type:vec3 constant:gl_Position"
   )
end

function suite.test_annotations_are_coloured_in_the_comments_of_kernels()
   for tag in ("param color toggle choice file count size repeat group use"):gmatch "%a+" do
      equal(kinds_of("// @" .. tag), "comment://  annotation:@" .. tag)
   end
   equal(
      kinds_of "// @use lib/blur.cl radius=4 -- soft\n/* @size 1/2 */ a",
      "comment://  annotation:@use argument: lib/blur.cl radius=4 comment: -- soft "
         .. "comment:/*  annotation:@size argument: 1/2  comment:*/"
   )
   for _, comment in ipairs { "// me@file.org", "// @sizes", "// @ half" } do
      equal(kinds_of(comment), "comment:" .. comment)
   end
   equal(kinds_of '"@param"', 'string:"@param"')
   equal(kinds_of("-- @use", "a.lua"), "comment:-- @use")
end

function suite.test_a_comment_at_the_top_recolours_only_what_is_asked_for()
   local code = code_of(("int x;\n"):rep(20000))
   code.document:insert "/*"
   code.highlighter:catch_up(50)
   equal({ code.highlighter.known, (code.highlighter:token_at(50, 1)) }, { 50, "comment" })
   luaunit.assertFalse(code.highlighter:catch_up(20000, 100))
   luaunit.assertTrue(code.highlighter:catch_up(20000))
   equal(code.highlighter:token_at(20000, 1), "comment")
end

function suite.test_brackets_match_past_comments_and_strings()
   local highlighter = code_of('f(a, ")" /* (\n) */, (b)\n) (').highlighter
   equal({ highlighter:matching_bracket(1, 2, 1000) }, { 3, 1 })
   equal({ highlighter:matching_bracket(3, 1, 1000) }, { 1, 2 })
   equal(
      { highlighter:matching_bracket(3, 3, 1000), (highlighter:matching_bracket(1, 7, 1000)) },
      {}
   )
end

function suite.test_search_goes_round_a_long_file_and_sees_edits()
   local document, search =
      Document.new(("a\n"):rep(256) .. "Needle" .. ("\nb"):rep(600)), Search.new()
   search.text = "needle"
   equal({ search:go(document, -1), document.line }, { true, 257 })
   document:insert("NEEDLE", 800, 1, 800, 1)
   for _, line in ipairs { 257, 800 } do
      equal({ search:go(document, 1), document.line }, { true, line })
   end
end

function suite.test_encodings_go_there_and_back()
   local text = require "kiln.util.text"
   equal({ text.decode "\xFF\xFEa\0\x3D\xD8\x00\xDE" }, { "a😀", "utf-16le" })
   equal({ text.decode "\xFE\xFF\0\xE9" }, { "é", "utf-16be" })
   equal({ text.decode "\xEF\xBB\xBF\xE9" }, { "\xE9", "utf-8-bom" })
   luaunit.assertNil((text.decode "a\0b"))
   luaunit.assertNil((text.decode "\xFF\xFEa\0b"))
   luaunit.assertNil((text.decode "\xFF\xFE\x3D\xD8a\0"))
   equal({ text.decode "\xFF\xFE" }, { "", "utf-16le" })
   luaunit.assertNil(text.encode("\xE9", "utf-16le"))
   random.seed(3)
   for _ = 1, 500 do
      local bytes = random.pick { "", "\xFF\xFE", "\xFE\xFF" } .. random.bytes(2 * math.random(20))
      local content, name = text.decode(bytes)
      local joined = content and line_endings.join(line_endings.split(content))
      equal(joined and text.encode(joined, name) or bytes, bytes)
   end
end

function suite.test_a_dragged_number_keeps_its_form()
   for _, case in ipairs {
      { "x = 0.25f;", 3, "x = 0.28f;" },
      { "x = 0.25f;", 0.1, "x = 0.251f;" },
      { "x = -0.5;", 7, "x = 0.2;" },
      { "x = y-1;", -3, "x = y- -2;" },
      { "x = 2u;", -5, "x = 0u;" },
      { "x = 9;", 1.2, "x = 10;" },
      { "x = .5e-3f;", 6, "x = 1.1e-3f;" },
      { "x = 1.f;", 1, "x = 2.f;" },
   } do
      local code = code_of(case[1])
      local number = assert(Number.at(code, 1, (case[1]:find "%d")))
      number:set(40)
      number:set(case[2])
      equal(code.document:text(), case[3])
      code.document:undo()
      equal(code.document:text(), case[1])
   end
   for _, text in ipairs { "0x10", "010", "x1", "// 1", "1234567890123456" } do
      luaunit.assertNil(Number.at(code_of(text), 1, (text:find "1")), text)
   end
end

return suite
