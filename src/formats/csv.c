#include "formats/csv_scan.h"

#include <string.h>
#include <strings.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char NO_BREAK_SPACE[] = "\xC2\xA0", NARROW_SPACE[] = "\xE2\x80\xAF";
static const char MINUS_SIGN[] = "\xE2\x88\x92", APOSTROPHE[] = "\xE2\x80\x99";

static bool take(CsvCell *rest, const char *prefix) {
    size_t length = strlen(prefix);
    if (rest->length < length || memcmp(rest->text, prefix, length) != 0)
        return false;
    *rest = (CsvCell){rest->text + length, rest->length - length};
    return true;
}

// Of the lines that start with a mark, "#N/A" and "% done,5" are rows.
bool csv_is_comment(const char *line, const char *end) {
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

enum {
    BLOCK = 1024
};

// How many lines end in the next BLOCK bytes, if a record follows each and no quote hides one.
// Otherwise 0. The loop is vectorised.
static size_t count_plain_lines(const char *at) {
    uint16_t lines = 0;
    unsigned char is_odd = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        bool is_feed = at[i] == '\n';
        lines += is_feed;
        is_odd |= (at[i] == '"') | ((at[i] == '\r') & (at[i + 1] != '\n')) |
                  (is_feed & !must_start_record(at[i + 1]));
    }
    return is_odd ? 0 : lines;
}

size_t csv_skip_records(CsvReader *reader, size_t most, CsvReader *last) {
    size_t count = 0;
    for (const char *tried = reader->at; count < most && csv_start_record(reader);) {
        if (reader->at >= tried && reader->end - reader->at > BLOCK) {
            size_t lines = count_plain_lines(reader->at);
            if (lines > 0 && lines < most - count) {
                reader->at = (const char *)memrchr(reader->at, '\n', BLOCK) + 1;
                reader->line += lines;
                count += lines;
                continue;
            }
            tried = reader->at + BLOCK;
        }
        *last = *reader;
        count++;
        const char *stop = reader->at + strcspn(reader->at, "\r\n\"");
        if (*stop == '"') {
            for (CsvCell cell; csv_read_cell(reader, &cell);)
                continue;
        } else {
            reader->at = stop;
            end_line(reader);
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
