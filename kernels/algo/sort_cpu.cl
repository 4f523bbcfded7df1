// One pass of a radix sort for CPUs, where each work-item has a span of the keys to itself.
// `count_digits` fills a table with a row for each digit and a column for each span. Its exclusive
// scan, row after row, tells `move_keys` where each span's keys with each digit begin.
#include "digits.h"

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
count_digits(global const void *keys, ulong count, uint span, KEY flip, uint shift, uint mask,
             global INDEX *table) {
    ulong first = get_global_id(0) * span, end = min(first + span, count);
    uint counts[RADIX];
    for (uint digit = 0; digit < RADIX; digit++)
        counts[digit] = 0;
    for (ulong at = first; at < end; at++)
        counts[DIGIT(KEYS(keys)[at])]++;
    for (uint digit = 0; digit < RADIX; digit++)
        table[digit * get_global_size(0) + get_global_id(0)] = counts[digit];
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
move_keys(global const void *keys, ulong count, uint span, KEY flip, uint shift, uint mask,
          global const INDEX *table, global void *moved_keys, global const void *values,
          global void *moved_values) {
    ulong first = get_global_id(0) * span, end = min(first + span, count);
    INDEX places[RADIX];
    for (uint digit = 0; digit < RADIX; digit++)
        places[digit] = table[digit * get_global_size(0) + get_global_id(0)];
    for (ulong at = first; at < end; at++) {
        KEY key = KEYS(keys)[at];
        INDEX place = places[DIGIT(key)]++;
        KEYS(moved_keys)[place] = key;
#ifdef VALUE
        VALUES(moved_values)[place] = VALUES(values)[at];
#endif
    }
}
