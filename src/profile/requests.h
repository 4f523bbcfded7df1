// What one access of a warp asks of a GPU's memory: sectors, cache lines and banks.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_LANES = 128,
    OFFSET_BITS = 40, // Of an address. The number of its object is above them.
    CACHE_BITS = 16,
};

// Finds the value that most of a sequence has, if any: Boyer and Moore's majority vote.
typedef struct Vote {
    int64_t value;
    uint64_t lead, count;
} Vote;

typedef struct Request {
    unsigned count; // Of active lanes.
    unsigned size;  // Bytes for each.
    bool is_local, is_write, is_atomic;
    uint8_t lanes[MAX_LANES];
    uint64_t addresses[MAX_LANES];
} Request;

// Sums over the requests of one site.
typedef struct RequestTotals {
    uint64_t sectors, lines;
    uint64_t useful_bytes;           // Asked for, but no more than the sectors hold.
    uint64_t new_sectors, new_bytes; // That the work-group had not touched before.
    uint64_t repeats;                // The most lanes with one address.
    double ways, cycles;             // Of bank conflicts, and of the banks.
    uint64_t lowest, highest;        // Addresses.
    Vote stride, sector;
} RequestTotals;

// The sectors that the current work-group has touched, as a direct-mapped cache.
typedef struct SectorCache {
    uint32_t group; // From 1.
    struct {
        uint64_t key;
        uint32_t group, bytes;
    } entries[1 << CACHE_BITS];
} SectorCache;

void requests_add(RequestTotals *totals, const Request *request, SectorCache *cache);
