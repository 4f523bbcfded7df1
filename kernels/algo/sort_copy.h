// Brings the keys and the values back from scratch memory, in less time than two copy commands.
#pragma once
#include "digits.h"

kernel void copy_keys(global const void *keys, ulong count, global void *moved_keys,
                      global const void *values, global void *moved_values) {
    size_t i = get_global_id(0);
    if (i >= count)
        return;
    KEYS(moved_keys)[i] = KEYS(keys)[i];
#ifdef VALUE
    VALUES(moved_values)[i] = VALUES(values)[i];
#endif
}
