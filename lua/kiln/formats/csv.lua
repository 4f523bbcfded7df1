-- Tables of numbers as text. Each line is a row of the buffer.
local check = require "kiln.util.check"
local columns = require "kiln.formats.csv_columns"
local elements = require "kiln.formats.elements"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local region = require "kiln.cl.region"
local sheet = require "kiln.formats.csv_sheet"
local staged_transfer = require "kiln.formats.staged_transfer"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local csv = {}

csv.LOAD_OPTIONS = {
   type = "string|type",
   separator = "string",
   decimal = "string",
   skip = "number",
   rows = "number",
   columns = "table",
   missing = "number",
   skip_empty = "boolean",
}
local SAVE_OPTIONS = { separator = "string", decimal = "string", header = "table" }
csv.SAVE_OPTIONS = { csv = SAVE_OPTIONS, tsv = SAVE_OPTIONS }

local FORMATTED_CELLS = 1 << 16
local USUAL_SEPARATOR, ANY_SEPARATOR = "^[,;|:\t ]$", '^[^%w\r\n"]+$'

---@class kiln.CsvLayout: kiln.CsvCursor
---@field columns ({ scalar: string, offset: integer, is_complex: boolean? }|"empty"|"ignored")[]
---@field row_size integer
---@field decimal string?
---@field missing string?  The number for cells without one, as C spells it.

---@class kiln.CsvFinding
---@field code string
---@field cell string
---@field line integer
---@field column integer  From 1.
---@field row integer  From 0, among those of one call.

---@param who string
---@param options table
---@param separators string  A pattern for those that are allowed.
local function check_marks(who, options, separators)
   if options.separator and not options.separator:find(separators) then
      check.refuse(who, "option 'separator'", '",", ";", "|", ":", "\\t" or " "', options.separator)
   elseif options.decimal and not options.decimal:find "^[.,]$" then
      check.refuse(who, "option 'decimal'", '"." or ","', options.decimal)
   end
end

---Where the number in a column, counted from 0, goes in a row.
---@param element kiln.ElementLayout
---@param index integer
---@return { scalar: string, offset: integer }
local function place(element, index)
   local slot = element[index % #element + 1]
   return { scalar = slot.scalar, offset = index // #element * element.size + slot.offset }
end

---@param type kiln.Type
---@param element kiln.ElementLayout
---@return string[]?
local function field_names(type, element)
   local names = type.fields and {}
   for i, slot in ipairs(names and element or {}) do
      names[i] = slot.label
   end
   return names
end

---@param who string
---@param content string
---@param layout kiln.CsvLayout
---@return string
local function find_decimal_mark(who, content, layout)
   local found = native.csv.find_decimal_mark(content, layout)
   local mark = found and found.cell:match "[.,]"
   if not found or found.code ~= "either" then
      return found and found.code == "comma" and "," or "."
   elseif mark == "." and layout.separator ~= ";" then
      return "." -- Only semicolons suggest a locale in which 1.234 means 1234.
   end
   return errors.raise(
      '%s:%d: %s could be %s or %s; give decimal = "%s" or decimal = "%s"',
      who,
      found.line,
      sheet.show(found.cell),
      (found.cell:gsub(",", ".")),
      (found.cell:gsub("[.,]", "")),
      mark,
      mark == "." and "," or "."
   )
end

---@param found kiln.CsvFinding
---@param layout kiln.CsvLayout
---@param row integer  From 0.
---@return string
local function explain(found, layout, row)
   local cell, target = sheet.show(found.cell), layout.columns[found.column]
   local bounds = row > 0 and ("rows = %d if the table ends above"):format(row)
      or ("skip = %d if the numbers start below"):format(found.line)
   if found.code == "short" then
      return "the row ends before this column, unlike the first; complete it, or give " .. bounds
   elseif found.code == "extra" then
      local remedy = "give separator, or skip if that row is a title, or " .. bounds
      return ("%s is outside the columns of the first row; %s"):format(cell, remedy)
   elseif found.code == "missing" then
      return (found.cell == "" and "the cell is empty" or cell .. " marks a missing value")
         .. "; give a number for such cells as in missing = 0, "
         .. "or skip_empty = true to leave out empty rows and columns, or "
         .. bounds
   elseif found.code ~= "text" then
      local is_missing = native.csv.classify(found.cell) == "missing"
      return ('%s %s %s; give another type, such as "double"'):format(
         is_missing and "missing = " .. layout.missing or cell,
         found.code == "not_whole" and "is not a whole number, so it does not fit in"
            or "does not fit in",
         target.scalar
      )
   elseif native.csv.classify(found.cell) == "number" then
      return ("%s is not a number with the decimal mark '%s'; use one mark throughout"):format(
         cell,
         layout.decimal
      )
   end
   return ("%s is not a plain number; correct it, or give columns = { ... }, separator, or %s"):format(
      cell,
      bounds
   )
end

---@param column integer  From 1.
---@return string # As a spreadsheet labels it.
local function column_letters(column)
   local last = string.char(("A"):byte() + (column - 1) % 26)
   return column > 26 and column_letters((column - 1) // 26) .. last or last
end

---@param input kiln.Input
---@param options table
---@return string content  With a separator that C can read.
---@return kiln.CsvCursor start
---@return boolean is_given  The separator was not guessed.
local function open(input, options)
   local content, given = sheet.read(input), options.separator
   given = given and (given:match "^ *(.-[^ ]) *$" or " ")
   if given and not given:find(USUAL_SEPARATOR) then
      content, given = content:gsub(given:gsub("%p", "%%%0"), "\t"), "\t"
   end
   if options.skip_empty then
      content = content:gsub('%f[^\r\n\0][,;|\t "]+%f[\r\n\0]', "")
   end
   local start, declared =
      sheet.start(content, check.whole(input.who, "option 'skip'", options.skip or 0, 0))
   local separator = given or declared or sheet.find_separator(content, start, options.decimal)
   if separator == " " and sheet.has_single_spaces(content) then
      content, separator = native.csv.spaces_to_tabs(content), "\t"
   end
   local cursor = { position = start.position, line = start.line, separator = separator }
   return content, cursor, (given or declared) ~= nil
end

---@param input kiln.Input
---@param options table
---@return string content
---@return kiln.CsvLayout
---@return kiln.Type
local function find_layout(input, options)
   local who = input.who
   local type = types.check(who, options.type or "float")
   local content, start, is_given = open(input, options)
   local element = elements.layout(who, type)
   local selection = columns.select(who, content, start, options, field_names(type, element))
   if start.separator == "," then
      local is_unambiguous = is_given or options.decimal or options.columns or #element > 1
      local expects_pairs = is_unambiguous or not element[1].scalar:find "^[hfd]"
      columns.check_commas(who, selection, expects_pairs, (options.skip or 0) > 0)
   end

   local first, parts = selection.rows[1], 1
   for _, row in ipairs(selection.rows) do
      parts = row.is_complex and 2 or parts
   end
   if parts == 2 and not options.type then
      type = types.vector("float", 2)
      element = elements.layout(who, type)
   end
   local count = #selection.chosen * parts
   if parts == 2 and type.lanes ~= 2 then
      errors.raise('%s: the numbers are complex; load them as "float2" or "double2"', who)
   elseif count % #element ~= 0 then
      errors.raise(
         "%s:%d: the table has %s, but each %s takes %d; give another type, or pick some with columns = { ... }",
         who,
         first.line,
         text.count(count, "column"),
         type.name,
         #element
      )
   end
   local layout =
      { position = first.position, line = first.line, separator = start.separator, columns = {} }
   layout.row_size = count // #element * type.size
   layout.missing = options.missing and text.exact_number(options.missing)
   for column = 1, selection.width do
      layout.columns[column] = column <= selection.ignored and "ignored" or "empty"
   end
   for i, column in ipairs(selection.chosen) do
      layout.columns[column] = place(element, (i - 1) * parts)
      layout.columns[column].is_complex = parts == 2
   end
   layout.decimal = options.decimal or find_decimal_mark(who, content, layout)
   return content, layout, type
end

---@param who string
---@param content string
---@param layout kiln.CsvLayout
---@param most any  The option `rows`.
---@return integer
local function count_rows(who, content, layout, most)
   local count, last = native.csv.count_rows(content, layout)
   if most then
      return math.min(count, check.whole(who, "option 'rows'", most, 0))
   elseif count > 1 then
      columns.check_last_row(who, sheet.sample(content, last, layout.separator)[1] or {}, count)
   end
   return count
end

---@param input kiln.Input
---@param options table
---@return kiln.Memory
function csv.load(input, options)
   local who = input.who
   check_marks(who, options, ANY_SEPARATOR)
   local content, layout, type = find_layout(input, options)
   local width, height = layout.row_size // type.size, count_rows(who, content, layout, options.rows)
   local state =
      staged_transfer.describe(input, type, width == 1 and { height } or { width, height })
   return staged_transfer.load(who, state, width, function(array, first, count)
      local found = native.csv.parse(content, layout, array, count // width)
      if found then
         local problem = explain(found, layout, first // width + found.row)
         errors.raise(
            "%s:%d: column %s: %s",
            who,
            found.line,
            column_letters(found.column),
            problem
         )
      end
   end)
end

---An apostrophe keeps a spreadsheet from running a name as a formula, or reading it as a value.
---@param name string
---@return string
local function quote(name)
   local is_value = name ~= "" and native.csv.classify(name) ~= "text"
   if is_value or name:find "^%s*[-+=@'#$(.,%d]" or name:find "^%p+$" then
      name = "'" .. name
   end
   return name:find '[%s,;|:"]' and '"' .. name:gsub('"', '""') .. '"' or name
end

---@param who string
---@param names table
---@param layout kiln.CsvLayout
---@return string
local function header_line(who, names, layout)
   if #names ~= #layout.columns then
      errors.raise(
         "%s: the header has %s, but a row has %s",
         who,
         text.count(#names, "name"),
         text.count(#layout.columns, "number")
      )
   end
   local cells = {}
   for i = 1, #names do
      check.kind(who, ("header[%d]"):format(i), names[i], "string")
      cells[i] = quote(names[i])
   end
   return table.concat(cells, layout.separator) .. "\n"
end

---Spells numbers so that they can be read in only one way.
---@param lines string
---@param layout kiln.CsvLayout
---@param starts_file boolean
---@return string
local function disambiguate(lines, layout, starts_file)
   if layout.decimal == "," or layout.separator == ";" then -- 1,125 could be 1125.
      lines = lines:gsub("%" .. layout.decimal .. "%d%d%d%f[^%de]", "%00")
   end
   if layout.decimal == "," and #layout.columns == 1 then -- 1,5 could be two numbers.
      lines = lines:gsub("[^\n,]*,[^\n]*", '"%0"')
   end
   local is_like_header = starts_file
      and (lines:find "^0\n" or lines:find("^0" .. layout.separator .. "1%f[^%d]"))
   return is_like_header and "+" .. lines or lines
end

---@param output kiln.OutputFile
---@param source kiln.Memory
---@param options table
function csv.save(output, source, options)
   local who, shape = output.who, source.shape
   check_marks(who, options, USUAL_SEPARATOR)
   local decimal = options.decimal or "."
   local separator = options.separator
      or output.kind == "tsv" and "\t"
      or decimal == "," and ";"
      or ","
   local element, width = elements.layout(who, source.type), #shape == 1 and 1 or shape[1]
   if separator == decimal then
      errors.raise(
         '%s: a comma cannot be both separator and decimal mark; give separator = ";"',
         who
      )
   elseif #shape == 3 then
      errors.raise(
         "%s: a table has rows and columns, but this is %s; save a .npy file",
         who,
         text.shape(shape)
      )
   elseif region.unchecked_volume { width, #element } > sheet.MAX_COLUMNS then
      errors.raise(
         "%s: a row exceeds the limit of %d columns; save a .npy file",
         who,
         sheet.MAX_COLUMNS
      )
   end
   local layout =
      { separator = separator, decimal = decimal, row_size = width * element.size, columns = {} }
   for i = 1, width * #element do
      layout.columns[i] = place(element, i - 1)
   end

   local names = options.header or width == 1 and field_names(source.type, element)
   if names then
      errors.check(who, native.file.append(output.file, header_line(who, names, layout)))
   end
   staged_transfer.save(who, source, width, function(array, done, count)
      local rows, batch = count // width, math.max(FORMATTED_CELLS // #layout.columns, 1)
      for first = 0, rows - 1, batch do
         local lines = native.csv.format(array, layout, first, math.min(batch, rows - first))
         lines = disambiguate(lines, layout, not names and done + first == 0)
         errors.check(who, native.file.append(output.file, lines))
      end
   end)
end

return csv
