// The loops over a CSV file's cells. Lua decides what the file's layout is, and formats the error
// messages.
#include "bind/data/repack.h"
#include "data/decimal.h"
#include "formats/csv_sample.h"
#include "formats/csv_table.h"

#include <string.h>

// The arguments of the functions that read.
enum {
    TEXT = 1,
    LAYOUT
};

static char mark_field(lua_State *L, int table, const char *name) {
    const char *mark = bind_string_field(L, table, name);
    luaL_argcheck(L, mark && strlen(mark) == 1, table, "a mark must be one character");
    return mark[0];
}

static CsvReader check_reader(lua_State *L) {
    size_t size, position = bind_size_field(L, LAYOUT, "position");
    const char *text = luaL_checklstring(L, TEXT, &size);
    luaL_argcheck(L, position <= size, LAYOUT, "past the end");
    return (CsvReader){text + position, text + size, bind_size_field(L, LAYOUT, "line"),
                       mark_field(L, LAYOUT, "separator")};
}

static int sample(lua_State *L) {
    enum {
        METATABLE = 3
    };
    CsvSample sample = {.reader = check_reader(L)};
    const char *text = lua_tostring(L, TEXT);
    lua_newtable(L);
    for (CsvRecord record; csv_sample_next(&sample, &record);) {
        lua_createtable(L, 0, 6);
        bind_set_integer(L, "position", record.start.at - text);
        bind_set_integer(L, "line", (lua_Integer)record.start.line);
        bind_set_integer(L, "width", (lua_Integer)record.width);
        bind_set_integer(L, "numbers", (lua_Integer)record.numbers);
        bind_set_integer(L, "texts", (lua_Integer)record.texts);
        bind_set_boolean(L, "is_complex", record.is_complex);
        lua_pushvalue(L, METATABLE);
        lua_setmetatable(L, -2);
        lua_rawseti(L, -2, (lua_Integer)sample.records);
    }
    return 1;
}

static int survey(lua_State *L) {
    CsvSample sample = {.reader = check_reader(L)};
    lua_Integer filled = 0, clean = 0, split = 0;
    bool is_even = true;
    size_t width = 0;
    for (CsvRecord record; csv_sample_next(&sample, &record); width = record.width) {
        filled += record.numbers + record.texts > 0;
        clean += record.numbers > 0 && record.texts == 0 && !record.has_spaced_digits;
        split += record.numbers > 0 && record.width > 1;
        is_even = is_even && (!width || record.width == width);
    }
    lua_newtable(L);
    bind_set_integer(L, "filled", filled);
    bind_set_integer(L, "clean", clean);
    bind_set_integer(L, "split", split);
    bind_set_integer(L, "stop", sample.reader.at - lua_tostring(L, TEXT));
    if (is_even)
        bind_set_integer(L, "even", (lua_Integer)sample.records);
    return 1;
}

static int read_cells(lua_State *L) {
    enum {
        RECORD = 3
    };
    CsvReader reader = check_reader(L);
    size_t width = bind_size_field(L, RECORD, "width");
    for (size_t column = 1; column <= width; column++) {
        CsvCell cell;
        csv_read_cell(&reader, &cell);
        lua_pushlstring(L, cell.text, cell.length);
        lua_rawseti(L, RECORD, (lua_Integer)column);
    }
    return 0;
}

static int spaces_to_tabs(lua_State *L) {
    size_t size;
    const char *text = luaL_checklstring(L, TEXT, &size);
    luaL_Buffer buffer;
    char *copy = memcpy(luaL_buffinitsize(L, &buffer, size), text, size);
    for (char *at = copy; (at = memchr(at, ' ', (size_t)(copy + size - at)));)
        *at++ = '\t';
    luaL_pushresultsize(&buffer, size);
    return 1;
}

static int classify(lua_State *L) {
    static const char *const NAMES[] = {"number", "complex", "missing", "text"};
    CsvCell cell;
    cell.text = luaL_checklstring(L, 1, &cell.length);
    lua_pushstring(L, NAMES[csv_classify(cell)]);
    return 1;
}

// Leaves the columns' memory on the stack.
static CsvTable check_table(lua_State *L) {
    CsvTable table = {.row_size = bind_size_field(L, LAYOUT, "row_size")};
    lua_getfield(L, LAYOUT, "columns");
    luaL_checktype(L, -1, LUA_TTABLE);
    int list = lua_gettop(L), entry = list + 2;
    table.width = lua_rawlen(L, list);
    CsvColumn *columns = lua_newuserdatauv(L, table.width * sizeof *columns, 0);
    for (size_t i = 0; i < table.width; i++, lua_pop(L, 1)) {
        if (lua_rawgeti(L, list, (lua_Integer)i + 1) == LUA_TTABLE) {
            Scalar scalar = repack_scalar_field(L, entry, "scalar");
            bool is_complex = bind_boolean_field(L, entry, "is_complex");
            size_t room = table.row_size - is_complex * scalar_size(scalar);
            columns[i] =
                (CsvColumn){CSV_ROLE_NUMBER, scalar,
                            repack_offset_field(L, entry, "offset", scalar, room), is_complex};
        } else {
            bool is_empty = strcmp(luaL_checkstring(L, entry), "empty") == 0;
            columns[i] = (CsvColumn){.role = is_empty ? CSV_ROLE_EMPTY : CSV_ROLE_IGNORED};
        }
    }
    table.columns = columns;
    return table;
}

static int push_finding(lua_State *L, const CsvFinding *finding) {
    lua_newtable(L);
    bind_set_string(L, "code", finding->code);
    lua_pushlstring(L, finding->cell.text, finding->cell.length);
    lua_setfield(L, -2, "cell");
    bind_set_integer(L, "line", (lua_Integer)finding->line);
    bind_set_integer(L, "column", (lua_Integer)finding->column + 1);
    bind_set_integer(L, "row", (lua_Integer)finding->row);
    return 1;
}

static int find_decimal_mark(lua_State *L) {
    CsvReader reader = check_reader(L);
    CsvTable table = check_table(L);
    CsvFinding finding = csv_find_decimal_mark(reader, &table);
    return finding.code ? push_finding(L, &finding) : 0;
}

static int count_rows(lua_State *L) {
    CsvReader reader = check_reader(L), last = reader;
    lua_pushinteger(L, (lua_Integer)csv_skip_records(&reader, SIZE_MAX, &last));
    lua_newtable(L);
    bind_set_integer(L, "position", last.at - lua_tostring(L, TEXT));
    bind_set_integer(L, "line", (lua_Integer)last.line);
    return 2;
}

static int parse(lua_State *L) {
    size_t count = bind_check_size(L, 4);
    CsvReader reader = check_reader(L);
    CsvTable table = check_table(L);
    table.decimal_mark = mark_field(L, LAYOUT, "decimal");
    table.missing = bind_string_field(L, LAYOUT, "missing");
    unsigned char *rows = repack_check_elements(L, 3, count, table.row_size);
    CsvFinding finding = csv_parse_rows(&reader, &table, rows, count);
    if (finding.code)
        return push_finding(L, &finding);
    lua_pushinteger(L, reader.at - lua_tostring(L, TEXT));
    lua_setfield(L, LAYOUT, "position");
    lua_pushinteger(L, (lua_Integer)reader.line);
    lua_setfield(L, LAYOUT, "line");
    return 0;
}

static int format(lua_State *L) {
    size_t first = bind_check_size(L, 3), count = bind_check_size(L, 4);
    CsvTable table = check_table(L);
    char separator = mark_field(L, LAYOUT, "separator"), mark = mark_field(L, LAYOUT, "decimal");
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (size_t row = first; row < first + count; row++) {
        char *to = luaL_prepbuffsize(&text, table.width * (DECIMAL_CAPACITY + 1));
        const unsigned char *from = repack_check_elements(L, 1, row + 1, table.row_size);
        size_t length = 0;
        for (size_t i = 0; i < table.width; i++) {
            const CsvColumn *column = &table.columns[i];
            length += decimal_format(column->scalar, from + row * table.row_size + column->offset,
                                     mark, to + length);
            to[length++] = (char)(i + 1 < table.width ? separator : '\n');
        }
        luaL_addsize(&text, length);
    }
    luaL_pushresult(&text);
    return 1;
}

int open_csv(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"sample", sample},         {"survey", survey},
        {"read_cells", read_cells}, {"spaces_to_tabs", spaces_to_tabs},
        {"classify", classify},     {"find_decimal_mark", find_decimal_mark},
        {"count_rows", count_rows}, {"parse", parse},
        {"format", format},         {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
