#include "formats/csv_table.h"

#include "data/decimal.h"
#include "formats/csv_scan.h"
#include "os/parallel.h"

#include <string.h>
#include <sys/param.h>

enum {
    MAX_PARTS = 32,
    MIN_PART_CELLS = 8192
};

static CsvRole role_of(const CsvTable *table, size_t column) {
    return column < table->width ? table->columns[column].role : CSV_ROLE_EMPTY;
}

__attribute__((flatten)) CsvFinding csv_find_decimal_mark(CsvReader reader, const CsvTable *table) {
    size_t size = (size_t)(reader.end - reader.at);
    char sign_of_comma = reader.separator == ',' ? '"' : ',';
    if (!memchr(reader.at, '.', size) && !memchr(reader.at, sign_of_comma, size))
        return (CsvFinding){0};
    CsvFinding doubt = {0};
    while (csv_start_record(&reader)) {
        CsvFinding here = {.line = reader.line};
        for (bool has_more = true; has_more; here.column++) {
            CsvReader ahead = reader;
            Decimal number;
            if (csv_read_number(&ahead, '.', &number, &has_more) &&
                (number.is_integer || (doubt.code && number.could_be_grouped))) {
                reader = ahead;
                continue;
            }
            has_more = csv_read_cell(&reader, &here.cell);
            if (role_of(table, here.column) != CSV_ROLE_NUMBER)
                continue;
            bool has_comma = memchr(here.cell.text, ',', here.cell.length);
            if (!has_comma && !memchr(here.cell.text, '.', here.cell.length))
                continue;
            char spelling[CSV_NUMBER_CAPACITY];
            bool fits_point = csv_spell_number(here.cell, '.', spelling);
            bool fits_comma = csv_spell_number(here.cell, ',', spelling);
            here.code = fits_point && fits_comma ? "either" : fits_point ? "point" : "comma";
            if (fits_point != fits_comma)
                return here;
            // 1,234 is the more doubtful, as most programs write 1.234 for a fraction.
            if (fits_point &&
                (!doubt.code || (has_comma && !memchr(doubt.cell.text, ',', doubt.cell.length))))
                doubt = here;
        }
    }
    return doubt;
}

// Returns what is wrong with the cell, if anything.
__attribute__((noinline)) static const char *parse_cell(CsvCell cell, const CsvColumn *column,
                                                        char decimal_mark, const char *missing,
                                                        unsigned char *row) {
    char spelling[CSV_NUMBER_CAPACITY];
    const char *number = spelling;
    CsvCell parts[2];
    if (column->is_complex && csv_split_complex(cell, parts)) {
        CsvColumn part = {.scalar = column->scalar, .offset = column->offset};
        const char *code = parse_cell(parts[0], &part, decimal_mark, NULL, row);
        part.offset += scalar_size(part.scalar);
        return code ? code : parse_cell(parts[1], &part, decimal_mark, NULL, row);
    }
    if (!csv_spell_number(cell, decimal_mark, spelling)) {
        if (!csv_is_missing(cell))
            return "text";
        if (!missing)
            return "missing";
        number = missing;
    }
    Conversion outcome = decimal_parse(column->scalar, number, row + column->offset);
    return outcome == CONVERTED ? NULL : conversion_name(outcome);
}

// False, with nothing read, unless the cell is a plain number that fits.
static inline bool parse_plain(CsvReader *reader, const CsvColumn *column, char decimal_mark,
                               unsigned char *row, bool *has_more) {
    CsvReader ahead = *reader;
    Decimal number;
    bool goes_on;
    if (!csv_read_number(&ahead, decimal_mark, &number, &goes_on) ||
        !decimal_store(column->scalar, &number, row + column->offset))
        return false;
    *reader = ahead;
    *has_more = goes_on;
    return true;
}

static CsvFinding parse_row(CsvReader *reader, const CsvTable *table, unsigned char *row) {
    size_t line = reader->line;
    bool has_more = true;
    for (size_t i = 0; has_more || i < table->width; i++) {
        CsvRole role = role_of(table, i);
        if (has_more && role == CSV_ROLE_NUMBER &&
            parse_plain(reader, &table->columns[i], table->decimal_mark, row, &has_more))
            continue;
        bool is_past_end = !has_more;
        CsvFinding here = {.cell = {"", 0}, .line = line, .column = i};
        has_more = has_more && csv_read_cell(reader, &here.cell);
        if (role == CSV_ROLE_NUMBER && is_past_end)
            here.code = "short";
        else if (role == CSV_ROLE_NUMBER)
            here.code =
                parse_cell(here.cell, &table->columns[i], table->decimal_mark, table->missing, row);
        else if (role == CSV_ROLE_EMPTY && here.cell.length > 0)
            here.code = "extra";
        if (here.code)
            return here;
    }
    return (CsvFinding){0};
}

// The rows for one thread.
typedef struct Part {
    const CsvTable *table;
    CsvReader reader;
    unsigned char *rows;
    size_t first, count;
    CsvFinding finding;
} Part;

// Flattened, so that the reader stays in registers.
__attribute__((flatten)) static void parse_part(void *parts, size_t index) {
    Part *part = (Part *)parts + index;
    const CsvTable table = *part->table;
    CsvReader reader = part->reader;
    unsigned char *row = part->rows + part->first * table.row_size;
    memset(row, 0, part->count * table.row_size);
    for (size_t i = 0; i < part->count && csv_start_record(&reader); i++, row += table.row_size) {
        CsvFinding finding = parse_row(&reader, &table, row);
        if (finding.code) {
            part->finding = finding;
            part->finding.row = part->first + i;
            return;
        }
    }
    part->reader = reader;
}

CsvFinding csv_parse_rows(CsvReader *reader, const CsvTable *table, unsigned char *rows,
                          size_t count) {
    Part parts[MAX_PARTS];
    size_t total = MIN(MIN(count * table->width / MIN_PART_CELLS + 1, MAX_PARTS), parallel_cores());
    for (size_t i = 0; i < total; i++) {
        size_t first = count * i / total;
        parts[i] = (Part){table, *reader, rows, first, .count = count * (i + 1) / total - first};
        if (i + 1 < total)
            csv_skip_records(reader, parts[i].count, &(CsvReader){0});
    }
    parallel_for(total, parse_part, parts);
    *reader = parts[total - 1].reader;
    for (size_t i = 0; i < total; i++)
        if (parts[i].finding.code)
            return parts[i].finding;
    return (CsvFinding){0};
}
