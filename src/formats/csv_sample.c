#include "formats/csv_sample.h"

#include "formats/csv_scan.h"

enum {
    SAMPLE_RECORDS = 1000,
    SAMPLE_BYTES = 256 << 10,
    MIN_SAMPLE_ROWS = 2
};

static bool is_number(CsvCell cell) {
    char spelling[CSV_NUMBER_CAPACITY];
    return csv_spell_number(cell, '.', spelling) || csv_spell_number(cell, ',', spelling);
}

CsvClass csv_classify(CsvCell cell) {
    CsvCell parts[2];
    if (is_number(cell))
        return CSV_NUMBER;
    if (csv_split_complex(cell, parts) && is_number(parts[0]) && is_number(parts[1]))
        return CSV_COMPLEX;
    return csv_is_missing(cell) ? CSV_MISSING : CSV_TEXT;
}

__attribute__((noinline)) static void count_cell(CsvRecord *record, CsvCell cell) {
    CsvClass class = csv_classify(cell);
    record->numbers += class == CSV_NUMBER || class == CSV_COMPLEX;
    record->texts += class == CSV_TEXT;
    record->is_complex |= class == CSV_COMPLEX;
    for (size_t i = 2; class != CSV_TEXT && i < cell.length; i++)
        record->has_spaced_digits |=
            cell.text[i - 1] == ' ' && is_digit(cell.text[i - 2]) && is_digit(cell.text[i]);
}

__attribute__((flatten)) bool csv_sample_next(CsvSample *sample, CsvRecord *record) {
    CsvReader *reader = &sample->reader;
    if (sample->records == SAMPLE_RECORDS ||
        (sample->bytes >= SAMPLE_BYTES && sample->rows >= MIN_SAMPLE_ROWS) ||
        !csv_start_record(reader))
        return false;
    *record = (CsvRecord){.start = *reader};
    for (bool has_more = true; has_more && record->width <= CSV_MAX_COLUMNS; record->width++) {
        CsvCell cell;
        if (csv_read_number(reader, '.', &(Decimal){0}, &has_more)) {
            record->numbers++;
        } else {
            has_more = csv_read_cell(reader, &cell);
            count_cell(record, cell);
        }
    }
    size_t size = (size_t)(reader->at - record->start.at);
    sample->records++;
    sample->bytes += size;
    sample->rows += record->numbers > 0 || size > SAMPLE_BYTES;
    return true;
}
