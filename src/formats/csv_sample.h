// What the first records of a CSV file hold, from which Lua tells where its table is.
#pragma once

#include "formats/csv.h"

enum {
    CSV_MAX_COLUMNS = 1 << 20
};

typedef enum CsvClass {
    CSV_NUMBER, // With either decimal mark.
    CSV_COMPLEX,
    CSV_MISSING,
    CSV_TEXT,
} CsvClass;

CsvClass csv_classify(CsvCell cell);

typedef struct CsvRecord {
    CsvReader start;
    size_t width; // It is cut off after CSV_MAX_COLUMNS + 1 cells.
    size_t numbers, texts;
    bool is_complex;        // One of the numbers is.
    bool has_spaced_digits; // As in 1 234.
} CsvRecord;

typedef struct CsvSample {
    CsvReader reader;
    size_t records, bytes, rows; // So far. Start with 0.
} CsvSample;

// False once the sample is complete.
bool csv_sample_next(CsvSample *sample, CsvRecord *record);
