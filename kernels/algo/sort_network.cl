// Batcher's bitonic sort, for keys without values on a CPU. It compares more than a radix sort
// would count, but LANES keys at a time. `sorted` holds the keys as `ORDERED` gives them, padded to
// whole blocks. Every comparison puts the lesser key first, so the rest of a power of two need not
// exist.
//
//   LANES   16 or 8: the keys in 64 bytes; see also digits.h
#include "digits.h"
#include "simd.h"

#define TILE 8               // Vectors that are held in registers.
#define BLOCK (TILE * LANES) // Vectors that hold a tile in each lane.
#define MOST_COLUMN 512      // Vectors that stay in the first-level cache.
#define EACH_IN_TILE(i) UNROLL for (uint i = 0; i < TILE; i++)

typedef JOIN(KEY, LANES) Keys;
UNALIGNED(Keys, Run);

INLINE void order(Keys *low, Keys *high) {
    Keys a = *low, b = *high;
    *low = a < b ? a : b, *high = a < b ? b : a;
}

// Orders the vectors that lie `most` apart, then half as far, and so on. A mirrored merge begins
// instead by pairing each run's first vector with its last, whose lanes the caller has reversed.
INLINE void merge_vectors(Keys *tile, uint most, bool is_mirrored) {
    UNROLL for (uint gap = TILE / 2; gap > 0; gap /= 2) {
        EACH_IN_TILE(i) {
            if (gap <= most && !(i & gap))
                order(tile + i, tile + (i ^ (is_mirrored && gap == most ? 2 * gap - 1 : gap)));
        }
    }
}

// The same within each vector. Interleaving two vectors moves the lanes that were furthest apart
// into different vectors, and doing it once more than there are gaps puts them back.
INLINE void merge_lanes(Keys *tile) {
    UNROLL for (uint gap = LANES; gap > 0; gap /= 2) {
        UNROLL for (uint i = 0; i < TILE; i += 2) {
            Keys a = tile[i], b = tile[i + 1];
            INTERLEAVE(tile[i], tile[i + 1], a, b);
            if (gap > 1)
                order(tile + i, tile + i + 1);
        }
    }
}

// How a merge begins. A run of columns is LANES separate runs, one in each lane.
typedef enum {
    CONTINUED,
    MIRRORED,
    MIRRORED_COLUMNS
} Start;

INLINE void merge_strided(global Keys *run, ulong count, ulong gap, ulong first, ulong end,
                          Start start, bool is_whole) {
    for (ulong k = first; k < end; k++) {
        Keys tile[TILE];
        ulong places[TILE];
        EACH_IN_TILE(i) {
            bool is_backwards = start != CONTINUED && i >= TILE / 2;
            places[i] = i * gap + (is_backwards ? gap - 1 - k : k);
            tile[i] = is_whole || places[i] < count ? run[places[i]] : (Keys)ALL_ONES;
            tile[i] = is_backwards && start == MIRRORED ? REVERSED(tile[i]) : tile[i];
        }
        merge_vectors(tile, TILE / 2, start != CONTINUED);
        EACH_IN_TILE(i) {
            if (is_whole || places[i] < count)
                run[places[i]] = tile[i];
        }
    }
}

// The first three steps of merging a run of TILE * `gap` vectors, of which `count` exist, for
// those that lie from `first` to `end` in each eighth.
WHOLE_VECTORS static void merge_eighths(global Keys *run, ulong count, ulong gap, ulong first,
                                        ulong end, Start start) {
    if (start == MIRRORED_COLUMNS)
        merge_strided(run, count, gap, first, end, MIRRORED_COLUMNS, true);
    else if (start == MIRRORED && count >= TILE * gap)
        merge_strided(run, count, gap, first, end, MIRRORED, true);
    else if (start == MIRRORED)
        merge_strided(run, count, gap, first, end, MIRRORED, false);
    else if (count >= TILE * gap)
        merge_strided(run, count, gap, first, end, CONTINUED, true);
    else if (count > gap)
        merge_strided(run, count, gap, first, end, CONTINUED, false);
}

// Merges a run of `size` vectors. It finishes each part before the next, while that is cached.
WHOLE_VECTORS static void merge_run(global Keys *run, ulong count, ulong size, Start start) {
    merge_eighths(run, count, size / TILE, 0, size / TILE, start);
    ulong least = size / TILE; // The size of the parts that are left for a tile to finish.
    while (least > TILE)
        least /= TILE;
    for (ulong at = 0; at < min(size, count); at += TILE) {
        if ((at & (least * TILE - 1)) == 0) {
            for (ulong part = size / TILE; part > TILE; part /= TILE)
                if ((at & (part - 1)) == 0)
                    merge_eighths(run + at, count - at, part / TILE, 0, part / TILE, CONTINUED);
        }
        Keys tile[TILE];
        EACH_IN_TILE(i) tile[i] = run[at + i];
        merge_vectors(tile, least / 2, false);
        if (start != MIRRORED_COLUMNS)
            merge_lanes(tile);
        EACH_IN_TILE(i) run[at + i] = tile[i];
    }
}

// Of `count` vectors, `size` from `at` on have just been sorted. Merges the runs that they end.
INLINE void merge_ended(global Keys *all, ulong count, ulong at, ulong size, Start start) {
    for (ulong run = size; run <= at && (at & run || at + size == count); run *= 2) {
        ulong first = at & -(2 * run);
        if (at & run)
            merge_run(all + first, count - first, 2 * run, start);
    }
}

// Sorts each lane of `size` vectors of the keys on its own, which moves nothing between lanes.
// Returns a lane that is not 0 if any key `IS_TIED`.
INLINE Keys sort_columns(global const KEY *keys, long count, KEY flip, global Keys *columns,
                         ulong size) {
    Keys ties = 0;
    for (long at = 0; at < size; at += TILE) {
        global const KEY *from = keys + at * LANES;
        if ((at + TILE) * LANES > count) {
            global KEY *padded = (global KEY *)(columns + at);
            for (long i = 0; i < TILE * LANES; i++)
                padded[i] = at * LANES + i < count ? from[i] : last_key(flip);
            from = padded;
        }
        Keys tile[TILE];
        EACH_IN_TILE(i) {
            Keys bits = ((global const Run *)from)[i].all;
            ties |= IS_TIED(bits) ? (Keys)1 : (Keys)0;
            tile[i] = ORDERED(bits, flip);
        }
        UNROLL for (uint run = 1; run < TILE; run *= 2) merge_vectors(tile, run, true);
        EACH_IN_TILE(i) columns[at + i] = tile[i];
        merge_ended(columns, size, at, TILE, MIRRORED_COLUMNS);
    }
    return ties;
}

INLINE ulong count_vectors(ulong count) {
    return ((count - 1) / (BLOCK * LANES) + 1) * BLOCK;
}

// Takes a power of two of vectors at a time: sorts its columns, turns them into runs, and merges.
INLINE Keys sort_run(global const KEY *keys, ulong count, KEY flip, global Keys *sorted,
                     global Keys *columns) {
    Keys ties = 0;
    for (ulong at = 0, size = MOST_COLUMN, vectors = count_vectors(count); at < vectors;
         at += size) {
        while (at + size > vectors)
            size /= 2;
        ties |= sort_columns(keys + at * LANES, count - at * LANES, flip, columns, size);
        for (ulong i = 0; i < size / LANES; i++) {
            Keys square[LANES];
            UNROLL for (uint k = 0; k < LANES; k++) square[k] = columns[i * LANES + k];
            TRANSPOSE(Keys, square)
            UNROLL for (uint k = 0; k < LANES; k++) sorted[at + k * (size / LANES) + i] = square[k];
        }
        for (ulong run = at; run < at + size; run += size / LANES)
            merge_ended(sorted, vectors, run, size / LANES, MIRRORED);
    }
    return ties;
}

// Each work-item has `chunk` vectors. The first launch sorts them, and later ones finish a merge.
// The first works in the chunk's part of `spare`, and leaves the chunk's tied keys there.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
sort_chunks(global void *keys, ulong count, KEY flip, global void *sorted, ulong chunk,
            int is_first, int is_last, global void *spare, global ulong *tie_counts) {
    ulong first = get_global_id(0) * chunk * LANES;
    global KEY *own = KEYS(keys) + first, *run = KEYS(sorted) + first;
    count = min(count - first, chunk * LANES);
    if (is_first) {
        Keys ties =
            sort_run(own, count, flip, (global Keys *)run, (global Keys *)(KEYS(spare) + first));
#ifdef INFINITE
        ulong found = 0;
        for (ulong i = 0, end = any(ties != 0) ? count : 0; i < end; i++) {
            KEYS(spare)[first + found] = own[i];
            found += IS_TIED(own[i]);
        }
        tie_counts[get_global_id(0)] = found;
#endif
    } else {
        merge_run((global Keys *)run, count_vectors(count), chunk, CONTINUED);
    }
    if (is_last) {
        for (ulong i = 0; i < count / LANES; i++)
            ((global Run *)own)[i].all = UNORDERED(((global Keys *)run)[i], flip);
        for (ulong i = count - count % LANES; i < count; i++)
            own[i] = UNORDERED(run[i], flip);
    }
}

// `merge_eighths` for runs that are longer than a chunk. A work-item has `share` of each eighth.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
merge_chunks(global void *sorted, ulong count, ulong gap, ulong share, int is_mirrored) {
    ulong first = get_global_id(0) * share % gap, start = (get_global_id(0) * share - first) * TILE;
    merge_eighths((global Keys *)sorted + start, count_vectors(count) - start, gap, first,
                  first + share, is_mirrored ? MIRRORED : CONTINUED);
}

#ifdef INFINITE
static ulong find_first(global const KEY *sorted, ulong count, KEY wanted) {
    ulong low = 0;
    while (low < count) {
        ulong middle = (low + count) / 2;
        if (sorted[middle] < wanted)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

// Gives the zeros and the NaNs their own bits again, in the order that they had.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
restore_ties(global void *keys, ulong count, KEY flip, global const void *sorted, ulong chunk,
             global const void *tied, global const ulong *tie_counts) {
    ulong zero = find_first(sorted, count, SIGN ^ flip), nan = find_first(sorted, count, ALL_ONES);
    for (ulong first = 0; first < count; first += chunk * LANES, tie_counts++) {
        for (ulong i = 0; i < *tie_counts; i++) {
            KEY key = KEYS(tied)[first + i];
            KEYS(keys)[key << 1 ? nan++ : zero++] = key;
        }
    }
}
#endif
