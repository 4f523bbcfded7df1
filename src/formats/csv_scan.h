// A reader's small steps, in a header so that loops over millions of cells inline them.
#pragma once

#include "data/decimal_scan.h"
#include "formats/csv.h"

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

// Of a line's first byte: it is neither blank nor a comment's mark.
static inline bool must_start_record(char c) {
    return ((unsigned char)c >= '+') & (c != '/');
}

static inline void end_line(CsvReader *reader) {
    if (reader->at < reader->end && *reader->at++ == '\r' && reader->at < reader->end &&
        *reader->at == '\n')
        reader->at++;
    reader->line++;
}

static inline bool ends_cell(const CsvReader *reader, const char *at) {
    return at == reader->end || *at == reader->separator || is_line_end(*at) ||
           (reader->separator == ' ' && *at == '\t');
}

static inline const char *skip_padding(const CsvReader *reader, const char *at) {
    while (at < reader->end && is_blank(*at) && !(*at == '\t' && reader->separator == '\t'))
        at++;
    return at;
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

// Moves past blank lines and comments. False at the end of the text.
static inline bool csv_start_record(CsvReader *reader) {
    while (reader->at < reader->end) {
        if (must_start_record(*reader->at))
            return true;
        const char *first = skip_padding(reader, reader->at);
        if (first < reader->end && !is_line_end(*first) && !csv_is_comment(reader->at, reader->end))
            return true;
        while (reader->at < reader->end && !is_line_end(*reader->at))
            reader->at++;
        end_line(reader);
    }
    return false;
}

// As csv_read_cell, for a cell that is only a number with that decimal mark. Otherwise it returns
// false, with nothing read.
static inline bool csv_read_number(CsvReader *reader, char decimal_mark, Decimal *number,
                                   bool *has_more) {
    char mark = (char)(decimal_mark == reader->separator ? '\0' : decimal_mark);
    const char *after = decimal_scan(skip_padding(reader, reader->at), reader->end, mark, number);
    if (!after || !ends_cell(reader, after))
        return false;
    reader->at = after;
    *has_more = end_cell(reader);
    return true;
}
