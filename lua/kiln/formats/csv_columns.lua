-- Decides which of a CSV file's columns are read, and where its rows of numbers start.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local sheet = require "kiln.formats.csv_sheet"
local text = require "kiln.util.text"

local columns = {}

---@class kiln.CsvSelection
---@field rows kiln.CsvRecord[]  The first ones.
---@field heading kiln.CsvRecord?  The header, or else the title just above the rows.
---@field chosen integer[]  Columns from 1, in the order of the buffer.
---@field width integer
---@field ignored integer  Unchosen columns up to this one may hold anything; the rest must be empty.

---@param name string
---@return string # Without its case or a comment mark.
local function loose_name(name)
   return (name:lower():gsub("^[#%%/ ]+", ""))
end

---@param record kiln.CsvRecord
---@return fun(name: string): integer|false? # Finds a column; false if two have that name.
local function column_finder(record)
   local exact, loose, unitless = {}, {}, {}
   for column, cell in ipairs(record) do
      local name = sheet.name(cell)
      local lower = loose_name(name)
      local short = lower:gsub(" ?%([^()]*%)$", ""):gsub(" %[[^[]*%]$", "")
      exact[name], loose[lower] = exact[name] == nil and column, loose[lower] == nil and column
      unitless[short] = unitless[short] == nil and column
   end
   return function(name)
      return exact[name] or loose[loose_name(name)] or unitless[loose_name(name)]
   end
end

---The first record that has every name.
---@param records kiln.CsvRecord[]
---@param wanted (string|integer)[]
---@return kiln.CsvRecord?
local function find_header(records, wanted)
   for _, record in ipairs(records) do
      local find, has_all = column_finder(record), true
      for _, name in ipairs(wanted) do
         has_all = has_all and (type(name) ~= "string" or find(name) ~= nil)
      end
      if has_all then
         return record
      end
   end
end

---@param who string
---@param wanted (string|integer)[]
---@param header kiln.CsvRecord?
---@return integer[]
local function resolve(who, wanted, header)
   local find, chosen, seen = column_finder(header or {}), {}, {}
   for i, name in ipairs(wanted) do
      local column = type(name) ~= "string" and check.whole(who, "a column's index", name, 0) + 1
         or find(name --[[@as string]])
      if column == false then
         errors.raise("%s: two columns are named '%s'; give the index of one, from 0", who, name)
      elseif not column then
         local names = {}
         for _, cell in ipairs(header or {}) do
            names[#names + 1] = cell ~= "" and sheet.name(cell) or nil
         end
         errors.raise("%s: no column is named '%s'; %s", who, name, text.suggest(name, names))
      elseif seen[column] then
         errors.raise("%s: option 'columns' has column %s twice", who, name)
      else
         chosen[i], seen[column] = column, true
      end
   end
   return chosen
end

---@param record kiln.CsvRecord
---@return integer
local function last_filled(record)
   local column = #record
   while record[column] == "" do
      column = column - 1
   end
   return column
end

---Without a header, an empty column is one of missing values, unless it only ends each line.
---@param rows kiln.CsvRecord[]
---@param headers kiln.CsvRecord[]
---@param options table
---@return integer[] chosen
---@return kiln.CsvRecord? header  It names every filled column, but for row labels on the left.
local function default_columns(rows, headers, options)
   local width, is_filled, header, labels = #rows[1], {}, nil, 0
   local first_empty = 1
   for _, row in ipairs(rows) do
      for column = first_empty, row.width do
         is_filled[column] = is_filled[column] or row.numbers == row.width or row[column] ~= ""
      end
      while is_filled[first_empty] do
         first_empty = first_empty + 1
      end
   end
   for _, candidate in ipairs(headers) do
      local first, is_whole = nil, true
      for column, cell in ipairs(candidate) do
         first = first or cell ~= "" and column
         is_whole = is_whole and not (first and cell == "" and is_filled[column])
      end
      if first and is_whole and (not header or first <= labels) then
         header, labels = candidate, first - 1
      end
   end
   local chosen = {}
   for column = labels + 1, width do
      local is_kept = header and (header[column] or "") ~= ""
         or not header and not options.skip_empty and (column < width or options.missing)
      chosen[#chosen + 1] = (is_kept or is_filled[column]) and column or nil
   end
   return chosen, header
end

---Whether the first row is a header of numbers, as it leaves the corner over pandas' index empty.
---@param rows kiln.CsvRecord[]
---@return boolean
local function is_over_index(rows)
   for i = 2, #rows do
      if rows[i][1] ~= tostring(i - 2) then
         return false
      end
   end
   return rows[1][1] == "" and #rows[1] > 1 and #rows > 1
end

---Whether the first row may be a header of numbers: pandas' 0, 1, 2 for unnamed columns, unless the
---next row counts on, or rising whole numbers, such as years, over fractions.
---@param rows kiln.CsvRecord[]
---@return boolean
local function may_be_header(rows)
   local first, second = rows[1], rows[2] or {}
   local previous, is_default, has_whole, continues_count = -1, true, false, #first > 1
   for column = first[1] == "" and 2 or 1, #first do
      local number = first[column]:find "^%d+$" and tonumber(first[column])
      if not number or number <= previous then
         return false
      end
      previous, is_default = number, is_default and first[column] == tostring(previous + 1)
      continues_count = continues_count
         and tonumber(second[column]) == number + #first
         and first[1] ~= ""
      for i = 2, #rows do
         has_whole = has_whole or (rows[i][column] or ""):find "^%-?%d+$" ~= nil
      end
   end
   local is_over_fractions = #rows > 2 and #first > 1 and not has_whole
   return previous >= 0 and #rows > 1 and (is_default and not continues_count or is_over_fractions)
end

---@param records kiln.CsvRecord[]
---@param line integer
---@return kiln.CsvRecord[]
local function after_line(records, line)
   local rest = {}
   for _, record in ipairs(records) do
      rest[#rest + 1] = record.line > line and record or nil
   end
   return rest
end

---@param name string
---@return string # In lower case, with a space between the words of camelCase.
local function split_words(name)
   return (name:gsub("(%l)(%u)", "%1 %2"):lower())
end

---A title or comment that names every field, but in another order, is a header that has other separators.
---@param who string
---@param above string  The lines above the rows.
---@param field_names string[]
local function check_order_in_titles(who, above, field_names)
   for line, title in ipairs(text.lines(above)) do
      local words = " " .. split_words(title):gsub("%b()", ""):gsub("%W", " ") .. " "
      local previous, has_all, is_ordered = 0, true, true
      for _, name in ipairs(field_names) do
         local at = words:find(" " .. split_words(name):gsub("%W", " ") .. " ", 1, true) or 0
         previous, has_all, is_ordered = at, has_all and at > 0, is_ordered and at > previous
      end
      if has_all and not is_ordered then
         local message = "%s:%d: the line names the fields in another order than %s; "
            .. "make it a header with one name for each column, or give `columns`"
         errors.raise(message, who, line, table.concat(field_names, ", "))
      end
   end
end

---Columns are about to be taken in order, which must not put one into another field than it names.
---@param who string
---@param header kiln.CsvRecord
---@param chosen integer[]
---@param field_names string[]
local function check_order(who, header, chosen, field_names)
   local positions = {}
   for position, name in ipairs(field_names) do
      positions[name:lower()] = position
   end
   for i, column in ipairs(chosen) do
      local name, own = loose_name(header[column] or ""), (i - 1) % #field_names + 1
      local named = positions[name]
      for word in split_words(header[column] or ""):gmatch "%w+" do
         named = positions[word] == own and own or named or positions[word]
      end
      if named and named ~= own then
         local message =
            "%s:%d: column %s would go into field '%s'; name the columns as the fields, or give `columns`"
         errors.raise(message, who, header.line, sheet.show(header[column]), field_names[own])
      end
   end
end

---@param who string
---@param content string
---@param start kiln.CsvCursor  After the lines that are skipped.
---@param options table
---@param field_names string[]?  Columns to take if there is a header with all of them.
---@return kiln.CsvSelection
function columns.select(who, content, start, options, field_names)
   local wanted, records = options.columns, sheet.sample(content, start, start.separator)
   if wanted and #wanted == 0 then
      check.refuse(who, "option 'columns'", "a sequence of names or indices", wanted)
   end
   local rows, heading = sheet.find_rows(who, records)
   local headers = sheet.headers(content, rows[1], start.separator)
   local names, header = wanted or field_names or {}, nil
   for _, name in ipairs(names) do
      if type(name) == "string" then
         header = find_header(records, names) or find_header(headers, names)
         header = header or wanted and (heading or headers[1])
         break
      end
   end
   local is_explicit = wanted or header
   if not (header or options.skip) and is_over_index(rows) then
      headers, records = { table.remove(rows, 1) }, rows
   elseif not (header or headers[1] or options.skip) and may_be_header(rows) then
      local message =
         "%s:%d: the line could be a header of numbers or a row; give skip = %d for a header, or skip = 0"
      errors.raise(message, who, rows[1].line, rows[1].line)
   end
   local chosen
   if is_explicit then
      chosen = resolve(who, names, header)
   else
      chosen, header = default_columns(rows, headers, options)
      for _, candidate in ipairs(field_names and headers or {}) do
         check_order(who, candidate, chosen, field_names --[[@as string[] ]])
      end
      if field_names then
         check_order_in_titles(who, content:sub(1, rows[1].position), field_names)
      end
   end
   local has_labels = header and not is_explicit and header[1] == ""
   if is_explicit or has_labels then
      rows, heading = sheet.find_rows(who, after_line(records, header and header.line or 0), chosen)
   end

   local width = math.max(#rows[1], header and #header or 0)
   for _, column in ipairs(chosen) do
      if column < 1 or column > width then
         errors.raise(
            "%s:%d: there is no column %d: the row has %s, indexed from 0",
            who,
            rows[1].line,
            column - 1,
            text.count(width, "cell")
         )
      end
   end
   local ignored = is_explicit and width or has_labels and chosen[1] or 0
   return {
      rows = rows,
      heading = header or heading,
      chosen = chosen,
      width = width,
      ignored = ignored,
   }
end

local SUMMARIES = { "total", "totals", "grand total", "sum", "summe", "gesamt", "mean", "average" }

---The label of a row of totals would go unseen in a column that is not read.
---@param who string
---@param last kiln.CsvRecord
---@param count integer  Of rows.
function columns.check_last_row(who, last, count)
   for _, cell in ipairs(last.texts ~= 0 and last or {}) do
      for _, word in ipairs(#cell < 20 and SUMMARIES or {}) do
         if cell:lower():gsub(":$", "") == word then
            errors.raise(
               "%s:%d: the row labelled %s seems to be a total; "
                  .. "give rows = %d to leave it out, or %d to keep it",
               who,
               last.line,
               sheet.show(cell),
               count - 1,
               count
            )
         end
      end
   end
end

---Refuses commas that may as well be decimal marks as separators.
---@param who string
---@param selection kiln.CsvSelection
---@param expects_pairs boolean  The options imply that a row such as 1,5 is two numbers.
---@param skips boolean  A skipped line could be the header of one column.
function columns.check_commas(who, selection, expects_pairs, skips)
   local first, heading = selection.rows[1], selection.heading
   local is_adjacent = heading and heading.line == first.line - 1
   if heading and is_adjacent and #heading > 1 and #heading < last_filled(first) then
      errors.raise(
         "%s:%d: the row has %d cells under a header of %d; put numbers that hold commas in quotes, "
            .. "or if line %d is a title, give skip = %d",
         who,
         first.line,
         last_filled(first),
         #heading,
         heading.line,
         heading.line
      )
   elseif expects_pairs or heading and #heading > 1 then
      return
   end
   local is_suspect, example = is_adjacent or skips, nil
   for _, row in ipairs(selection.rows) do
      local joined = table.concat(row, ",")
      if
         #row > 2
         or native.csv.classify(joined) == "text"
         or joined:find "^%-?0%d"
         or joined:find ",.*%."
      then
         return
      end
      -- No program writes a whole number as 05, and few have one of 14 digits.
      is_suspect = is_suspect or #row == 1 or row[2]:find "^0%d" ~= nil or #row[2] > 13
      example = example or #row == 2 and row
   end
   if example and is_suspect then
      local message = '%s:%d: %s could be two numbers or one; give separator = "," or decimal = ","'
      errors.raise(message, who, example.line, sheet.show(table.concat(example, ",")))
   end
end

return columns
