// The cells of delimited text, and numbers as people write them.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct CsvReader {
    const char *at, *end; // The only zero byte is at `end`.
    size_t line;          // Of `at`.
    char separator;       // A space stands for any run of spaces and tabs, and '\n' for none.
} CsvReader;

typedef struct CsvCell {
    const char *text; // Trimmed and without its outer quotes. Inner quotes are still doubled.
    size_t length;
} CsvCell;

bool csv_is_comment(const char *line, const char *end);

// Returns whether the record has more cells.
bool csv_read_cell(CsvReader *reader, CsvCell *cell);

// Returns how many records it has moved past. It moves `last` to the start of the last one.
size_t csv_skip_records(CsvReader *reader, size_t most, CsvReader *last);

// Whether the cell is empty, or one of the words that programs write for no value.
bool csv_is_missing(CsvCell cell);

enum {
    CSV_NUMBER_CAPACITY = 400 // The largest double takes 309 digits without an exponent.
};

// Spells the cell as C does, given its decimal mark, '.' or ','; false if it is then no number.
// The other mark, apostrophes and spaces may group the digits in threes. True and False are 1 and
// 0.
bool csv_spell_number(CsvCell cell, char decimal_mark, char spelling[CSV_NUMBER_CAPACITY]);

// Finds the real and imaginary parts of (1+2j), 1+2j or 2j. They may yet be no numbers.
bool csv_split_complex(CsvCell cell, CsvCell parts[2]);
