// One pass of a radix sort for CPUs, where each work-item has a span of the keys to itself.
// `count_digits` fills a table with a row for each digit and a column for each span. Its exclusive
// scan, row after row, tells `move_keys` where each span's keys with each digit begin.
#include "digits.h"
#include "simd.h"
#include "sort_copy.h"

// Keys go in batches: all loads, then all counters, then all stores. A processor then never has to
// hold a load back until it knows where an earlier store goes.
#define BATCH 8
#define EACH_IN_BATCH(k) _Pragma("unroll") for (uint k = 0; k < BATCH; k++)

// Keys leave for more places at once than a processor can follow, so ask for each one's next cache
// line.
#define PREPARE_AFTER(pointer) PREFETCH((global char *)(pointer) + 64, 1)

// Where the span begins that lies `ahead` of this work-item's own.
ulong span_start(ulong count, uint ahead) {
    ulong span = (count - 1) / get_global_size(0) + 1;
    return min((get_global_id(0) + ahead) * span, count);
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void count_digits(global const void *keys,
                                                                        ulong count, KEY flip,
                                                                        uint shift, uint mask,
                                                                        global INDEX *table) {
    ulong at = span_start(count, 0), end = span_start(count, 1);
    uint counts[RADIX];
    for (uint digit = 0; digit < RADIX; digit++)
        counts[digit] = 0;
    for (; at + BATCH <= end; at += BATCH) {
        uint digits[BATCH];
        EACH_IN_BATCH(k) digits[k] = DIGIT(KEYS(keys)[at + k]);
        EACH_IN_BATCH(k) counts[digits[k]]++;
    }
    for (; at < end; at++)
        counts[DIGIT(KEYS(keys)[at])]++;
    for (uint digit = 0; digit < RADIX; digit++)
        table[digit * get_global_size(0) + get_global_id(0)] = counts[digit];
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
move_keys(global const void *keys, ulong count, KEY flip, uint shift, uint mask,
          global const INDEX *table, global void *moved_keys, global const void *values,
          global void *moved_values) {
    ulong at = span_start(count, 0), end = span_start(count, 1);
    INDEX places[RADIX];
    for (uint digit = 0; digit < RADIX; digit++)
        places[digit] = table[digit * get_global_size(0) + get_global_id(0)];
    for (; at + BATCH <= end; at += BATCH) {
        KEY batch[BATCH];
        INDEX targets[BATCH];
        EACH_IN_BATCH(k) batch[k] = KEYS(keys)[at + k];
        EACH_IN_BATCH(k) targets[k] = places[DIGIT(batch[k])]++;
        EACH_IN_BATCH(k) KEYS(moved_keys)[targets[k]] = batch[k];
        EACH_IN_BATCH(k) PREPARE_AFTER(KEYS(moved_keys) + targets[k]);
#ifdef VALUE
        EACH_IN_BATCH(k) VALUES(moved_values)[targets[k]] = VALUES(values)[at + k];
        EACH_IN_BATCH(k) PREPARE_AFTER(VALUES(moved_values) + targets[k]);
#endif
    }
    for (; at < end; at++) {
        KEY key = KEYS(keys)[at];
        INDEX place = places[DIGIT(key)]++;
        KEYS(moved_keys)[place] = key;
#ifdef VALUE
        VALUES(moved_values)[place] = VALUES(values)[at];
#endif
    }
}
