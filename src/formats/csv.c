#include "formats/csv.h"

#include <string.h>
#include <strings.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char NO_BREAK_SPACE[] = "\xC2\xA0", NARROW_SPACE[] = "\xE2\x80\xAF";
static const char MINUS_SIGN[] = "\xE2\x88\x92", APOSTROPHE[] = "\xE2\x80\x99";

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool take(CsvCell *rest, const char *prefix) {
    size_t length = strlen(prefix);
    if (rest->length < length || memcmp(rest->text, prefix, length) != 0)
        return false;
    *rest = (CsvCell){rest->text + length, rest->length - length};
    return true;
}

static void end_line(CsvReader *reader) {
    if (reader->at < reader->end && *reader->at++ == '\r' && reader->at < reader->end &&
        *reader->at == '\n')
        reader->at++;
    reader->line++;
}

static bool ends_cell(const CsvReader *reader, const char *at) {
    return at == reader->end || *at == reader->separator || is_line_end(*at) ||
           (reader->separator == ' ' && *at == '\t');
}

static const char *skip_padding(const CsvReader *reader, const char *at) {
    while (at < reader->end && is_blank(*at) && !(*at == '\t' && reader->separator == '\t'))
        at++;
    return at;
}

// Of the lines that start with a mark, "#N/A" and "% done,5" are rows.
static bool is_comment(const char *line, const char *end) {
    if (*line != '#' && *line != '%' && *line != '/')
        return false;
    CsvCell rest = {line, (size_t)(end - line)};
    if (take(&rest, "# "))
        return true;
    bool is_marked = take(&rest, "#") || take(&rest, "%") || take(&rest, "//");
    // A row's label is followed by a separator.
    size_t length = strcspn(line, "\r\n");
    if (is_marked && take(&rest, " ") && strcspn(line, ",;|\t\r\n") == length)
        return true;
    bool is_prose = rest.length == 0 || is_line_end(*rest.text);
    for (; is_marked && line < end && !is_line_end(*line); line++) {
        is_marked = !is_digit(*line);
        is_prose = is_prose || (*line >= 'a' && *line <= 'z');
    }
    return is_marked && is_prose;
}

bool csv_start_record(CsvReader *reader) {
    while (reader->at < reader->end) {
        const char *first = skip_padding(reader, reader->at);
        if (first < reader->end && !is_line_end(*first) && !is_comment(reader->at, reader->end))
            return true;
        while (reader->at < reader->end && !is_line_end(*reader->at))
            reader->at++;
        end_line(reader);
    }
    return false;
}

// False, with nothing read, unless quotes enclose the whole cell.
static bool read_quoted(CsvReader *reader, CsvCell *cell) {
    if (reader->at == reader->end || *reader->at != '"')
        return false;
    size_t lines = 0;
    const char *at = reader->at + 1;
    for (; at < reader->end; at++) {
        if (*at == '"' && (at + 1 == reader->end || at[1] != '"'))
            break;
        lines += *at == '\r' || (*at == '\n' && at[-1] != '\r');
        at += *at == '"';
    }
    if (at == reader->end)
        return false;
    const char *after = reader->separator == ' ' ? at + 1 : skip_padding(reader, at + 1);
    if (!ends_cell(reader, after))
        return false;
    *cell = (CsvCell){reader->at + 1, (size_t)(at - reader->at - 1)};
    reader->at = after;
    reader->line += lines;
    return true;
}

static void trim(CsvCell *cell) {
    while (take(cell, " ") || take(cell, NO_BREAK_SPACE))
        continue;
    while (cell->length > 0) {
        const char *end = cell->text + cell->length;
        if (is_blank(end[-1]))
            cell->length--;
        else if (cell->length >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            cell->length -= 2;
        else
            break;
    }
}

// Returns whether the record has more cells.
static inline bool end_cell(CsvReader *reader) {
    reader->at = skip_padding(reader, reader->at);
    if (reader->at == reader->end || is_line_end(*reader->at)) {
        end_line(reader);
        return false;
    }
    reader->at += reader->separator != ' ';
    return true;
}

bool csv_read_cell(CsvReader *reader, CsvCell *cell) {
    reader->at = skip_padding(reader, reader->at);
    if (!read_quoted(reader, cell)) {
        const char *start = reader->at;
        bool is_bracketed = reader->separator == ' ' && start < reader->end && *start == '(';
        if (!is_bracketed)
            reader->at += strcspn(start, (char[]){'\r', '\n', reader->separator,
                                                  reader->separator == ' ' ? '\t' : '\0', '\0'});
        // NumPy pads the parts of a complex number within its brackets.
        while (!ends_cell(reader, reader->at) ||
               (is_bracketed && reader->at < reader->end && *reader->at == ' '))
            is_bracketed = *reader->at++ != ')' && is_bracketed;
        *cell = (CsvCell){start, (size_t)(reader->at - start)};
    }
    trim(cell);
    return end_cell(reader);
}

bool csv_read_number(CsvReader *reader, char decimal_mark, Decimal *number, bool *has_more) {
    char mark = decimal_mark == reader->separator ? '\0' : decimal_mark;
    const char *after = decimal_scan(skip_padding(reader, reader->at), reader->end, mark, number);
    if (!after || !ends_cell(reader, after))
        return false;
    reader->at = after;
    *has_more = end_cell(reader);
    return true;
}

// Searches again only once the reader has passed what was found.
static const char *find_next(const CsvReader *reader, char wanted, const char **found) {
    if (!*found || *found < reader->at)
        *found = strchrnul(reader->at, wanted);
    return *found;
}

size_t csv_skip_records(CsvReader *reader, size_t most, CsvReader *last) {
    const char *feed = NULL, *carriage_return = NULL, *quote = NULL;
    size_t count = 0;
    for (; count < most && csv_start_record(reader); count++) {
        *last = *reader;
        find_next(reader, '\n', &feed);
        const char *end = find_next(reader, '\r', &carriage_return) < feed ? carriage_return : feed;
        if (find_next(reader, '"', &quote) >= end) {
            reader->at = end;
            end_line(reader);
        } else {
            for (CsvCell cell; csv_read_cell(reader, &cell);)
                continue;
        }
    }
    return count;
}

static bool is_one_of(CsvCell cell, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == cell.length && strncasecmp(words[i], cell.text, cell.length) == 0)
            return true;
    return false;
}

bool csv_is_missing(CsvCell cell) {
    static const char *const WORDS[] = {"", "na", "n/a", "#n/a", "<na>", "null", "none"};
    return is_one_of(cell, WORDS, COUNT(WORDS));
}

static size_t copy_digits(CsvCell *rest, char **to) {
    size_t count = 0;
    for (; count < rest->length && is_digit(rest->text[count]); count++)
        *(*to)++ = rest->text[count];
    *rest = (CsvCell){rest->text + count, rest->length - count};
    return count;
}

// Follows the first group of digits.
static bool copy_groups(CsvCell *rest, char decimal_mark, char **to) {
    // "\xA0" is the no-break space of Windows code pages.
    const char *const marks[] = {decimal_mark == '.' ? "," : ".",
                                 NO_BREAK_SPACE,
                                 NARROW_SPACE,
                                 "\xA0",
                                 " ",
                                 "'",
                                 APOSTROPHE};
    for (size_t i = 0; i < COUNT(marks) && rest->length > 0; i++)
        if (take(rest, marks[i])) {
            do {
                if (copy_digits(rest, to) != 3)
                    return false;
            } while (take(rest, marks[i]));
            // No one groups the digits before an exponent.
            return rest->length == 0 || rest->text[0] == decimal_mark;
        }
    return true;
}

bool csv_spell_number(CsvCell cell, char decimal_mark, char spelling[CSV_NUMBER_CAPACITY]) {
    static const char *const SPECIAL[] = {"nan", "inf", "infinity"};
    if (cell.length >= CSV_NUMBER_CAPACITY)
        return false;
    CsvCell word = cell;
    bool is_true = take(&word, "True") || take(&word, "TRUE");
    if ((is_true || take(&word, "False") || take(&word, "FALSE")) && word.length == 0)
        cell = (CsvCell){is_true ? "1" : "0", 1};
    char *to = spelling;
    if (take(&cell, "-") || take(&cell, MINUS_SIGN))
        *to++ = '-';
    else
        take(&cell, "+");
    const char *first = cell.text;
    size_t digits = copy_digits(&cell, &to);
    if (digits == 0 && is_one_of(cell, SPECIAL, COUNT(SPECIAL))) {
        memcpy(to, cell.text, cell.length);
        to[cell.length] = '\0';
        return true;
    }
    bool may_group = digits >= 1 && digits <= 3 && *first != '0';
    if (may_group && cell.length > 0 && cell.text[0] != decimal_mark &&
        !copy_groups(&cell, decimal_mark, &to))
        return false;
    if (take(&cell, decimal_mark == '.' ? "." : ",")) {
        *to++ = '.';
        size_t decimals = copy_digits(&cell, &to);
        if (decimal_mark == ',' && (digits == 0 || decimals == 0))
            return false; // That comma is a separator with a space beside it.
        digits += decimals;
    }
    if (take(&cell, "e") || take(&cell, "E")) {
        *to++ = 'e';
        if (take(&cell, "-") || take(&cell, MINUS_SIGN))
            *to++ = '-';
        else
            take(&cell, "+");
        if (copy_digits(&cell, &to) == 0)
            return false;
    }
    *to = '\0';
    return digits > 0 && cell.length == 0;
}

static bool take_last(CsvCell *rest, char last) {
    bool is_there = rest->length > 0 && rest->text[rest->length - 1] == last;
    rest->length -= is_there;
    trim(rest);
    return is_there;
}

bool csv_split_complex(CsvCell cell, CsvCell parts[2]) {
    if ((take(&cell, "(") && !take_last(&cell, ')')) || !take_last(&cell, 'j') || !cell.length)
        return false;
    size_t sign = cell.length - 1;
    while (sign > 0 && (!strchr("+-", cell.text[sign]) || strchr("eE", cell.text[sign - 1])))
        sign--;
    parts[0] = sign > 0 ? (CsvCell){cell.text, sign} : (CsvCell){"0", 1};
    parts[1] = (CsvCell){cell.text + sign, cell.length - sign};
    trim(&parts[0]);
    take_last(&parts[0], '+');
    take(&parts[1], "+");
    trim(&parts[1]);
    return true;
}
