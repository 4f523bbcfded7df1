// Reading all of a CSV file's rows, once Lua has found what its columns are.
#pragma once

#include "data/types.h"
#include "formats/csv.h"

typedef enum CsvRole {
    CSV_ROLE_IGNORED,
    CSV_ROLE_EMPTY,
    CSV_ROLE_NUMBER,
} CsvRole;

typedef struct CsvColumn {
    CsvRole role;
    Scalar scalar;
    size_t offset;   // In a row.
    bool is_complex; // The imaginary part follows the real one.
} CsvColumn;

typedef struct CsvTable {
    const CsvColumn *columns;
    size_t width, row_size;
    char decimal_mark;
    const char *missing; // The number for cells without one, or NULL.
} CsvTable;

// lua/meta/native_formats.lua has the codes. NULL means that nothing was found.
typedef struct CsvFinding {
    const char *code;
    CsvCell cell;
    size_t line, column, row;
} CsvFinding;

// `table` needs no decimal mark yet.
CsvFinding csv_find_decimal_mark(CsvReader reader, const CsvTable *table);

// Reads `count` rows, and finds the first mistake.
CsvFinding csv_parse_rows(CsvReader *reader, const CsvTable *table, unsigned char *rows,
                          size_t count);
