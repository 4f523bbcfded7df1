-- Finds the table in a CSV file: its separator, and where the titles end.
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local text = require "kiln.util.text"

local sheet = {}

sheet.MAX_COLUMNS = 1 << 20

local MAX_BYTES, MAX_COLUMNS = 1 << 30, sheet.MAX_COLUMNS
local SAMPLE_BYTES = 256 << 10

---@class kiln.CsvCursor
---@field position integer  In bytes, from 0.
---@field line integer
---@field separator string

---@class kiln.CsvRecord
---@field [integer] string
---@field position integer
---@field line integer
---@field width integer
---@field columns integer[]?  The only ones that the following fields count.
---@field numbers integer  How many cells are numbers.
---@field texts integer  How many are neither numbers nor missing.
---@field is_complex boolean  One of the numbers is.

---The file as UTF-8, or in the code page that it came in.
---@param input kiln.Input
---@return string
function sheet.read(input)
   local who = input.who
   if input.size > MAX_BYTES then
      errors.raise(
         "%s: it has %s, over the limit of 1 GiB for text; use a .npy file",
         who,
         text.bytes(input.size)
      )
   end
   local bytes = errors.check(who, native.file.read(input.file, 0, input.size))
   return (errors.check(who, text.decode(bytes)))
end

---A cell as a message quotes it.
---@param cell string
---@return string
function sheet.show(cell)
   local shown = text.to_utf8(cell:sub(1, 200)):gsub("%c", " ")
   local cut = utf8.offset(shown, 41)
   return "'" .. (cut and cut <= #shown and shown:sub(1, cut - 1) .. "..." or shown) .. "'"
end

---A heading as a script would spell it.
---@param cell string
---@return string
function sheet.name(cell)
   return (text.to_utf8(cell):gsub('""', '"'):gsub("^'", ""))
end

---Values such as 12%, 1O or #DIV/0! are not words: they must not pass for a title.
---@param cell string
---@return boolean
local function is_word(cell)
   cell = cell:gsub("\xEF\xBC[\x8B-\x99]", "0") -- Full-width digits and signs.
   if cell:find "^[-+$(]*[.,]?%d%S*$" or cell:find "^#[%u/%d]+[!?]$" then
      return false
   end
   return cell:find "^'" ~= nil
      or cell:gsub("\xE2\x82\xAC", ""):gsub("\xC2[\xA0-\xA5]", ""):find "[%a\x80-\xFF]" ~= nil
end

---@param record kiln.CsvRecord
---@return boolean # Whether a cell could be a heading.
local function has_word(record)
   local columns = record.columns
   for i = 1, record.texts > 0 and #(columns or record) or 0 do
      local cell = record[columns and columns[i] or i] or ""
      if native.csv.classify(cell) == "text" and is_word(cell) then
         return true
      end
   end
   return false
end

---@param record kiln.CsvRecord
---@param columns integer[]
local function count_only(record, columns)
   record.columns, record.numbers, record.texts, record.is_complex = columns, 0, 0, false
   for _, column in ipairs(columns) do
      local class = native.csv.classify(record[column] or "")
      if class == "number" or class == "complex" then
         record.numbers, record.is_complex =
            record.numbers + 1, record.is_complex or class == "complex"
      elseif class == "text" then
         record.texts = record.texts + 1
      end
   end
end

---@param start { position: integer, line: integer }
---@param separator string
---@return kiln.CsvCursor
local function cursor_at(start, separator)
   return { position = start.position, line = start.line, separator = separator }
end

---The first records. Few are ever looked into, so each reads its cells when one is first wanted.
---@param content string
---@param start { position: integer, line: integer }
---@param separator string
---@return kiln.CsvRecord[]
function sheet.sample(content, start, separator)
   return native.csv.sample(content, cursor_at(start, separator), {
      __len = function(record)
         return record.width
      end,
      __index = function(record, key)
         if math.type(key) then
            native.csv.read_cells(content, cursor_at(record, separator), setmetatable(record, nil))
            return record[key]
         end
      end,
   })
end

---Moves past Excel's "sep=;" line and the first `skip` lines.
---@param content string
---@param skip integer
---@return { position: integer, line: integer } start
---@return string? separator
function sheet.start(content, skip)
   local position, line = 1, 1
   local separator = content:match('^"?sep=([,;|\t])"?[,;\t]*[\r\n]', position)
   while line <= math.max(skip, separator and 1 or 0) and position <= #content do
      position, line = content:match("^[^\r\n]*\r?\n?()", position), line + 1
   end
   return { position = position - 1, line = line }, separator
end

---@param sample string
---@param separator string
---@return boolean
local function lacks(sample, separator)
   return not (sample:find(separator, 1, true) or separator == " " and sample:find("\t", 1, true))
end

---The separator that makes the most rows of numbers. Commas and spaces also occur inside numbers,
---so the others win a tie.
---@param content string
---@param start { position: integer, line: integer }
---@param decimal string?
---@return string
function sheet.find_separator(content, start, decimal)
   local best, most_clean, most_split, unsplit = nil, -1, -1, nil
   for _, separator in ipairs { "\t", ";", "|", ",", " " } do
      -- All separators that the sample lacks give the same, so it is read once for them.
      local survey = unsplit and lacks(unsplit.text, separator) and unsplit
      if not survey then
         survey = native.csv.survey(content, cursor_at(start, separator))
         survey.text = content:sub(start.position + 1, survey.stop)
         unsplit = lacks(survey.text, separator) and survey or unsplit
      end
      -- Samples differ in length, so they are compared by their shares.
      local filled = math.max(survey.filled, 1)
      local clean, split = survey.clean / filled, survey.split / filled
      local is_last_resort = separator == " " or separator == decimal
      local may_tie = not is_last_resort or most_clean + most_split == 0
      if clean > most_clean or clean == most_clean and split > most_split and may_tie then
         best, most_clean, most_split = separator, clean, split
      end
   end
   -- A single column has no separator.
   return most_split > 0 and best --[[@as string]] or "\n"
end

---Whether only single spaces, with empty cells between some, make the rows equally long.
---@param content string
---@return boolean
function sheet.has_single_spaces(content)
   local head, start =
      content:sub(1, SAMPLE_BYTES):match "^.*[\r\n]" or content, sheet.start(content, 0)
   local single = native.csv.survey(native.csv.spaces_to_tabs(head), cursor_at(start, "\t")).even
   return single ~= nil and single ~= native.csv.survey(head, cursor_at(start, " ")).even
end

---The lines above a row that have a cell for each of its own, skipped ones and comments included.
---@param content string
---@param row kiln.CsvRecord
---@param separator string
---@return kiln.CsvRecord[]
function sheet.headers(content, row, separator)
   local top, headers = sheet.start(content, 0), {}
   local above =
      content:sub(top.position + 1, row.position):gsub("%f[^\r\n\0][#%%/]+ ?([^%s,;|])", "%1")
   for _, record in ipairs(sheet.sample(above, { position = 0, line = top.line }, separator)) do
      local fits = (#record == #row or #record == #row - 1 and row[#row] == "")
      headers[#headers + 1] = fits and record or nil
   end
   return headers
end

---A line such as "about 1.5" right under a header is a malformed value, not a title.
---@param record kiln.CsvRecord
---@param above kiln.CsvRecord?
---@return boolean
local function is_heading(record, above)
   local is_under_header = above and above.line == record.line - 1 and #above == 1 and #record == 1
   local has_number = is_under_header and (" " .. record[1] .. " "):find "[%s~<>][-+]?%d[%d.,]*%s"
   local is_comment = record[1]:find "^%%" or record[1]:find "^//" or record[1]:find "^#%u?%l"
   return is_comment ~= nil or record.numbers == 0 and has_word(record) and not has_number
end

---Splits the sample into the table's first rows and the heading above them. Only a line without
---numbers is taken for a heading, so that a row with a typo is reported, not skipped.
---@param who string
---@param records kiln.CsvRecord[]
---@param columns integer[]?
---@return kiln.CsvRecord[] rows
---@return kiln.CsvRecord? heading
function sheet.find_rows(who, records, columns)
   local first_clean, first_numeric
   for i, record in ipairs(records) do
      if record.width > MAX_COLUMNS then
         errors.raise(
            "%s:%d: the row exceeds the limit of %d columns; use a .npy file",
            who,
            record.line,
            MAX_COLUMNS
         )
      elseif columns and (not first_clean or record.is_complex) then
         count_only(record, columns)
      end
      first_numeric = first_numeric or record.numbers > 0 and i
      first_clean = first_clean or record.numbers > 0 and record.texts == 0 and i
   end
   local first = first_clean or first_numeric or #records + 1
   while first > 1 and not is_heading(records[first - 1], records[first - 2]) do
      first = first - 1
   end
   if first > #records then
      local last = records[#records]
         or errors.raise("%s: the file has no rows; export it again", who)
      errors.raise(
         "%s:%d: found no numbers up to here, only text such as %s; "
            .. "save plain numbers, or give separator, or skip = the number of lines above them",
         who,
         last.line,
         sheet.show(table.concat(last, " "))
      )
   end
   return table.move(records, first, #records, 1, {}), records[first - 1]
end

return sheet
