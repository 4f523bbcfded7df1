-- Decides which of a CSV file's columns are read, and where its rows of numbers start.
local check = require "kiln.core.check"
local errors = require "kiln.core.errors"
local sheet = require "kiln.core.formats.csv_sheet"
local text = require "kiln.core.text"

local columns = {}

---@class kiln.CsvSelection
---@field rows kiln.CsvRecord[]  The first ones.
---@field heading kiln.CsvRecord?  The header, or else the title just above the rows.
---@field chosen integer[]  Columns from 1, in the order of the buffer.
---@field width integer
---@field is_explicit boolean  Other columns may hold anything.

---@param record kiln.CsvRecord
---@return table<string, integer|false> # False for a name that occurs twice.
local function index_names(record)
   local indices = {}
   for column, cell in ipairs(record) do
      local name = sheet.name(cell)
      indices[name] = indices[name] == nil and column
   end
   return indices
end

---@param indices table<string, integer|false>
---@param name string
---@return integer|false? # As above. Case matters only where it tells two columns apart.
local function find_name(indices, name)
   local found = indices[name]
   for other, column in pairs(found == nil and indices or {}) do
      if other:lower() == name:lower() then
         found = found == nil and column
      end
   end
   return found
end

---The first record that has every name.
---@param records kiln.CsvRecord[]
---@param wanted (string|integer)[]
---@return kiln.CsvRecord?
local function find_header(records, wanted)
   for _, record in ipairs(records) do
      local indices, has_all = index_names(record), true
      for _, name in ipairs(wanted) do
         has_all = has_all and (type(name) ~= "string" or find_name(indices, name) ~= nil)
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
   local indices, chosen, seen = header and index_names(header) or {}, {}, {}
   for i, name in ipairs(wanted) do
      local column = type(name) ~= "string" and check.whole(who, "a column's index", name, 0) + 1
         or find_name(indices, name --[[@as string]])
      if column == false then
         errors.raise("%s: two columns are named '%s'; give the index of one, from 0", who, name)
      elseif not column then
         indices[""] = nil
         errors.raise(
            "%s: no column is named '%s'; %s",
            who,
            name,
            text.suggest(name, text.sorted_keys(indices))
         )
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

---Spreadsheets write empty columns beside a table that does not start or end at the sheet's edge.
---@param rows kiln.CsvRecord[]
---@param heading kiln.CsvRecord?
---@return integer[]
local function filled_columns(rows, heading)
   local is_header = heading and #heading == #rows[1] and heading.words > 1
   local chosen = {}
   for column = 1, #rows[1] do
      local is_filled = is_header and heading and heading[column] ~= ""
      for _, row in ipairs(rows) do
         if is_filled then
            break
         end
         is_filled = (row[column] or "") ~= ""
      end
      chosen[#chosen + 1] = is_filled and column or nil
   end
   return chosen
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

---@param who string
---@param records kiln.CsvRecord[]
local function refuse_no_numbers(who, records)
   local last = records[#records] or errors.raise("%s: the file has no rows; export it again", who)
   errors.raise(
      "%s:%d: found no numbers up to here, only text such as %s; "
         .. "save plain numbers, or give separator, or skip = the number of lines above them",
      who,
      last.line,
      sheet.show(last[last_filled(last)])
   )
end

---Columns are about to be taken in order, which must not put one into another field than it names.
---@param who string
---@param heading kiln.CsvRecord
---@param field_names string[]
local function check_order(who, heading, field_names)
   local indices, missing, is_misplaced = index_names(heading), nil, false
   for position, name in ipairs(field_names) do
      local column = find_name(indices, name)
      missing = missing or column == nil and name
      is_misplaced = is_misplaced or (column or position) ~= position
   end
   if missing and is_misplaced then
      local message =
         "%s:%d: the header names some of the struct's fields but not '%s'; rename that column, or give `columns`"
      errors.raise(message, who, heading.line, missing)
   end
end

---@param who string
---@param records kiln.CsvRecord[]  A sample, from after the lines that are skipped.
---@param skipped kiln.CsvRecord[]  A sample from the top, in which a header may also be.
---@param wanted (string|integer)[]?  The option `columns`.
---@param field_names string[]?  Columns to take if there is a header with all of them.
---@return kiln.CsvSelection
function columns.select(who, records, skipped, wanted, field_names)
   if wanted and #wanted == 0 then
      check.refuse(who, "option 'columns'", "a sequence of names or indices", wanted)
   end
   local names, header = wanted or field_names or {}, nil
   for _, name in ipairs(names) do
      if type(name) == "string" then
         header = find_header(records, names) or find_header(skipped, names)
         header = header or wanted and select(2, sheet.find_rows(who, records)) or nil
         break
      end
   end
   local chosen = (wanted or header) and resolve(who, names, header) or nil
   local below = header and after_line(records, header.line) or records
   local rows, heading = sheet.find_rows(who, below, chosen)
   if #rows == 0 then
      refuse_no_numbers(who, records)
   end
   if field_names and heading and not header and not wanted then
      check_order(who, heading, field_names)
   end
   heading = header or heading

   local width = math.max(#rows[1], header and #header or 0)
   for _, column in ipairs(chosen or {}) do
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
   return {
      rows = rows,
      heading = heading,
      chosen = chosen or filled_columns(rows, heading),
      width = width,
      is_explicit = chosen ~= nil,
   }
end

local SUMMARIES = { "total", "totals", "grand total", "sum", "summe", "gesamt", "mean", "average" }

---The label of a row of totals would go unseen in a column that is not read.
---@param who string
---@param last kiln.CsvRecord
---@param count integer  Of rows.
function columns.check_last_row(who, last, count)
   for _, cell in ipairs(last) do
      for _, word in ipairs(#cell < 20 and SUMMARIES or {}) do
         if cell:lower():gsub(":$", "") == word then
            errors.raise(
               "%s:%d: the row labelled %s seems to sum up the others; "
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
---@param expects_pairs boolean  The type leaves no doubt about a row such as 1,5.
function columns.check_commas(who, selection, expects_pairs)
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
   local is_suspect, example = is_adjacent, nil
   for _, row in ipairs(selection.rows) do
      local whole, fraction = row[1]:match "^[-+]?[%d.]*%d$", (row[2] or "0"):match "^%d+$"
      local is_grouped = whole
         and (not whole:find "%." or whole:find "^[-+]?[1-9]%d?%d?%.%d%d%d[%d.]*$")
      if #row > 2 or not (is_grouped and (fraction or row[2]:find "^%d+[eE][-+]?%d+$")) then
         return
      end
      is_suspect = is_suspect or #row == 1 or row[2]:find "^0%d" ~= nil
      example = example or #row == 2 and row
   end
   if example then
      local doubt = ('%s:%d: %s could be two numbers or one; give separator = "," or decimal = ","'):format(
         who,
         example.line,
         sheet.show(table.concat(example, ","))
      )
      if is_suspect then
         errors.raise("%s", doubt)
      end
      errors.warn("warning: " .. doubt .. " (read as two)")
   end
end

return columns
