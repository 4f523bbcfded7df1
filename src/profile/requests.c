#include "profile/requests.h"

#include <string.h>
#include <sys/param.h>

enum {
    SECTOR = 32,
    LINE = 128,
    BANKS = 32,
    BANK_BYTES = 4,
    MAX_SIZE = 256,  // Of a larger struct, only this much is looked at.
    MAX_VECTOR = 16, // The most that a lane takes from the banks at once.
};

static void cast_vote(Vote *vote, int64_t value) {
    vote->value = vote->lead ? vote->value : value;
    vote->lead += vote->value == value ? 1 : -1;
    vote->count++;
}

// By insertion, since lanes are few and mostly in order.
static void sort(uint64_t *sorted, const uint64_t *addresses, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        unsigned at = i;
        for (; at > 0 && sorted[at - 1] > addresses[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = addresses[i];
    }
}

static void touch_sector(RequestTotals *totals, SectorCache *cache, uint64_t key, uint32_t bytes) {
    __auto_type entry = &cache->entries[key * 0x9E3779B97F4A7C15U >> (64 - CACHE_BITS)];
    if (entry->key != key || entry->group != cache->group) {
        entry->key = key;
        entry->group = cache->group;
        entry->bytes = 0;
        totals->new_sectors++;
    }
    totals->new_bytes += (unsigned)__builtin_popcount(bytes & ~entry->bytes);
    entry->bytes |= bytes;
}

static void add_sectors(RequestTotals *totals, const Request *request, const uint64_t *sorted,
                        SectorCache *cache) {
    uint64_t size = MIN(request->size, MAX_SIZE), sectors = 0, sector = 0, reached = 0;
    uint32_t bytes = 0;
    for (unsigned i = 0; i < request->count; i++) {
        uint64_t end = sorted[i] + size;
        for (uint64_t at = MAX(sorted[i], reached); at < end; at = reached) {
            if (!sectors || at / SECTOR != sector) {
                if (sectors)
                    touch_sector(totals, cache, sector << 1 | request->is_write, bytes);
                totals->lines += !sectors || at / LINE != sector * SECTOR / LINE;
                sector = at / SECTOR;
                sectors++;
                bytes = 0;
            }
            reached = MIN(end, (sector + 1) * SECTOR);
            bytes |= (uint32_t)(((1ULL << (reached - at)) - 1) << at % SECTOR);
        }
    }
    touch_sector(totals, cache, sector << 1 | request->is_write, bytes);
    totals->sectors += sectors;
    totals->useful_bytes += MIN(request->count * size, sectors * SECTOR);
}

// Lanes that want the same word get it at once, unless they update it atomically.
static unsigned count_ways(const Request *request, unsigned first, unsigned count,
                           unsigned *words) {
    uint64_t sorted[MAX_LANES], reached = 0, size = MIN(request->size, MAX_VECTOR);
    unsigned load[BANKS] = {0}, ways = 0;
    sort(sorted, request->addresses + first, count);
    for (unsigned i = 0; i < count; i++) {
        uint64_t word = MAX(sorted[i] / BANK_BYTES, request->is_atomic ? 0 : reached);
        for (reached = (sorted[i] + size - 1) / BANK_BYTES + 1; word < reached; word++) {
            load[word % BANKS]++;
            ways = MAX(ways, load[word % BANKS]);
            ++*words;
        }
    }
    return ways;
}

// The banks serve 128 bytes at a time, so wide accesses go by half or quarter warps.
static void add_banks(RequestTotals *totals, const Request *request) {
    unsigned part = LINE / MIN(MAX(request->size, BANK_BYTES), MAX_VECTOR);
    unsigned ways = 0, parts = 0, words = 0;
    for (unsigned first = 0, end = 0; first < request->count; first = end, parts++) {
        while (end < request->count && request->lanes[end] / part == request->lanes[first] / part)
            end++;
        ways += count_ways(request, first, end - first, &words);
    }
    unsigned passes = (words + BANKS - 1) / BANKS * ((request->size + MAX_VECTOR - 1) / MAX_VECTOR);
    totals->ways += (double)ways / parts;
    totals->cycles += (double)ways / parts * passes;
}

void requests_add(RequestTotals *totals, const Request *request, SectorCache *cache) {
    const uint64_t *addresses = request->addresses;
    uint64_t sorted[MAX_LANES];
    if (!request->count)
        return;
    sort(sorted, addresses, request->count);
    unsigned repeats = 1;
    for (unsigned i = 1, run = 1; i < request->count; i++) {
        run = sorted[i] == sorted[i - 1] ? run + 1 : 1;
        repeats = MAX(repeats, run);
        if (request->lanes[i] == request->lanes[i - 1] + 1)
            cast_vote(&totals->stride, (int64_t)(addresses[i] - addresses[i - 1]));
    }
    totals->lowest = totals->repeats ? MIN(totals->lowest, sorted[0]) : sorted[0];
    totals->highest = MAX(totals->highest, sorted[request->count - 1]);
    totals->repeats += repeats;
    cast_vote(&totals->sector, (int64_t)(addresses[0] / SECTOR));
    if (request->is_local)
        add_banks(totals, request);
    else
        add_sectors(totals, request, sorted, cache);
}
