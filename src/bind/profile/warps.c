// The warps of a line profile's sample, for lua/kiln/features/line_profile/.
#include "profile/warps.h"
#include "bind/opencl/opencl.h"

#include <string.h>

enum {
    PLAN = 1,
    LOG
};

static const char *const MEMORIES[] = {"none", "global", "local", NULL};

// It stays on the stack, to be collected.
static void *push_zeros(lua_State *L, size_t size) {
    return memset(lua_newuserdatauv(L, size, 0), 0, size);
}

// Pushes the list, and returns its length.
static size_t push_list(lua_State *L, const char *name, size_t limit) {
    luaL_argcheck(L, lua_getfield(L, PLAN, name) == LUA_TTABLE && lua_rawlen(L, -1) < limit, PLAN,
                  name);
    return lua_rawlen(L, -1);
}

static int push_item(lua_State *L, int list, size_t number) {
    luaL_argcheck(L, lua_rawgeti(L, list, (lua_Integer)number) == LUA_TTABLE, PLAN, "bad item");
    return lua_gettop(L);
}

static void read_sites(lua_State *L, Warps *warps) {
    warps->site_count = push_list(L, "sites", 1 << SITE_BITS);
    int list = lua_gettop(L);
    warps->sites = push_zeros(L, (warps->site_count + 1) * sizeof(WarpSite));
    size_t accesses = 0;
    for (size_t number = 1; number <= warps->site_count; number++, lua_pop(L, 1)) {
        int item = push_item(L, list, number);
        warps->sites[number] =
            (WarpSite){.order = (uint32_t)bind_integer_field(L, item, "order"),
                       .memory = (MemoryKind)bind_choice_field(L, item, "memory", "none", MEMORIES),
                       .size = (unsigned)bind_integer_field(L, item, "size"),
                       .is_write = bind_boolean_field(L, item, "is_write"),
                       .is_atomic = bind_boolean_field(L, item, "is_atomic")};
        accesses += warps->sites[number].memory != MEMORY_NONE;
    }
    Request *examples = push_zeros(L, accesses * sizeof(Request));
    for (size_t number = 1; number <= warps->site_count; number++)
        warps->sites[number].example = warps->sites[number].memory ? examples++ : NULL;
}

static void read_objects(lua_State *L, Warps *warps) {
    size_t count = push_list(L, "objects", 1 << OBJECT_BITS);
    for (size_t number = 1; number <= count; number++, lua_pop(L, 1)) {
        int item = push_item(L, -1, number);
        warps->objects[number] =
            (WarpObject){(MemoryKind)bind_choice_field(L, item, "memory", "none", MEMORIES),
                         (uint32_t)bind_integer_field(L, item, "offset")};
    }
}

static bool add_groups(lua_State *L, Warps *warps) {
    size_t count = push_list(L, "groups", SIZE_MAX),
           items = (uint16_t)bind_size_field(L, PLAN, "items");
    bool is_whole = true;
    for (size_t number = 1; number <= count; number++, lua_pop(L, 1)) {
        int item = push_item(L, -1, number);
        size_t first = (uint32_t)bind_size_field(L, item, "first");
        size_t capacity = (uint32_t)bind_size_field(L, item, "capacity");
        const void *words = host_check_span(L, LOG, 4 * first, 4 * items * capacity);
        luaL_argcheck(L, (uintptr_t)words % 4 == 0, LOG, "not aligned");
        is_whole &= warps_add_group(warps, words, items, capacity);
    }
    return is_whole;
}

static void set_example(lua_State *L, const Warps *warps, const Request *example) {
    uint64_t object = example->addresses[0] >> OFFSET_BITS & ((1U << OBJECT_BITS) - 1);
    bind_set_integer(L, "object", (lua_Integer)object);
    lua_newtable(L);
    for (unsigned i = 0; i < example->count; i++)
        if (example->addresses[i] >> OFFSET_BITS == object) {
            uint64_t offset =
                example->addresses[i] - (object << OFFSET_BITS) - warps->objects[object].offset;
            lua_pushinteger(L, (lua_Integer)offset);
            lua_rawseti(L, -2, example->lanes[i] + 1);
        }
    lua_setfield(L, -2, "example");
}

static void set_totals(lua_State *L, const RequestTotals *totals) {
    bind_set_number(L, "sectors", (double)totals->sectors);
    bind_set_number(L, "lines", (double)totals->lines);
    bind_set_number(L, "useful_bytes", (double)totals->useful_bytes);
    bind_set_number(L, "new_sectors", (double)totals->new_sectors);
    bind_set_number(L, "new_bytes", (double)totals->new_bytes);
    bind_set_number(L, "repeats", (double)totals->repeats);
    bind_set_number(L, "ways", totals->ways);
    bind_set_number(L, "cycles", totals->cycles);
    bind_set_number(L, "span", (double)(totals->highest - totals->lowest));
    bind_set_number(L, "same_sector", (double)totals->sector.lead);
    if (2 * totals->stride.lead > totals->stride.count)
        bind_set_integer(L, "stride", totals->stride.value);
}

static int replay(lua_State *L) {
    luaL_checktype(L, PLAN, LUA_TTABLE);
    lua_settop(L, LOG);
    Warps *warps = push_zeros(L, sizeof *warps);
    size_t width = bind_size_field(L, PLAN, "width");
    luaL_argcheck(L, width >= 1 && width <= MAX_LANES, PLAN, "width");
    warps->width = (unsigned)width;
    read_sites(L, warps);
    read_objects(L, warps);
    bool is_whole = add_groups(L, warps);
    lua_newtable(L);
    for (size_t number = 1; number <= warps->site_count; number++) {
        const WarpSite *site = &warps->sites[number];
        if (!site->steps)
            continue;
        lua_newtable(L);
        bind_set_number(L, "steps", (double)site->steps);
        bind_set_number(L, "lanes", (double)site->lanes);
        if (site->example) {
            set_example(L, warps, site->example);
            set_totals(L, &site->totals);
        }
        lua_rawseti(L, -2, (lua_Integer)number);
    }
    lua_pushboolean(L, is_whole);
    return 2;
}

int open_warps(lua_State *L) {
    static const luaL_Reg functions[] = {{"replay", replay}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
