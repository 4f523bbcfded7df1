-- Reads the README and the pages under docs/.
local manual = {}

local function read_page(path)
   local page, block, number = { path = path, blocks = {} }, nil, 0
   local all, prose = {}, {}
   for line in io.lines(path) do
      number = number + 1
      local language, marks = line:match "^%s*```(%w*)(.*)"
      if block and language then
         block.code, block = table.concat(block.lines, "\n") .. "\n", nil
      elseif block then
         block.lines[#block.lines + 1] = line
      elseif language then
         block = { language = language, lines = {}, marks = {}, place = path .. ":" .. number }
         for mark in marks:gmatch "%S+" do
            block.marks[mark] = true
         end
         page.blocks[#page.blocks + 1] = block
      else
         prose[#prose + 1] = line
      end
      all[number] = line
   end
   assert(not block, path .. " ends inside a block of code")
   page.text, page.prose = table.concat(all, "\n"), table.concat(prose, "\n")
   return page
end

-- Each has `path`, `text`, `prose` (the text outside blocks) and `blocks`. A block has `language`,
-- `marks` (the set of words after that), `place`, `lines` and `code`.
function manual.pages()
   local pages = {}
   local paths <close> = assert(io.popen "find README.md docs -name '*.md' | sort")
   for path in paths:lines() do
      pages[#pages + 1] = read_page(path)
      pages[path] = pages[#pages]
   end
   assert(#pages > 1, "the manual has no pages")
   return pages
end

-- The words after `kiln` in each command of a line of shell, as far as they are literal.
function manual.commands(line)
   local commands = {}
   line = (" " .. line):gsub("%s#%s.*", ""):gsub("build/kiln", "kiln")
   for rest in line:gmatch "[%s'(]kiln%s+([%l-][^|;&<>']*)" do
      local words = {}
      for word in rest:gmatch "%S+" do
         words[#words + 1] = word
      end
      commands[#commands + 1] = not rest:find "[$`{]" and words or nil
   end
   return commands
end

return manual
