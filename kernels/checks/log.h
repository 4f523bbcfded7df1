// The log of faults, whose layout lua/kiln/features/sanitizer/log.lua defines. It has an entry for
// each launch, site and kind of fault, which counts them. A work-item adds a record only if it is
// the lowest so far, so that the host can name the same one in every run. A log that is never
// emptied merges the launches, or they would fill it.

KILN_INLINE kiln_identity kiln_identify(void) {
    kiln_identity identity = {get_global_id(0), get_global_id(1), get_global_id(2)};
    identity.group = get_local_size(0) | (ulong)get_local_size(1) << 16 |
                     (ulong)get_local_size(2) << 32 | (ulong)get_work_dim() << 48;
    identity.rank =
        (uint)((identity.z * get_global_size(1) + identity.y) * get_global_size(0) + identity.x);
    return identity;
}

static void kiln_report(volatile __global uint *log, ulong launch, kiln_identity identity,
                        uint site, uint object, uint kind, uint count, long offset, ulong size,
                        ulong other) {
#ifdef KILN_MERGES_LAUNCHES
    ulong keyed = 0;
#else
    ulong keyed = launch;
#endif
    uint key =
        (uint)(((keyed * 0x9E3779B97F4A7C15UL) ^ (site * 8 + kind)) * 0xD6E8FEB86659FD93UL >> 32) |
        1;
    for (uint tries = 0; tries < 8; tries++) {
        uint number = (key / 2 + tries) % KILN_MAX_ENTRIES;
        volatile __global uint *entry = log + KILN_ENTRIES + 4 * number;
        uint owner = entry[0] ? entry[0] : atomic_cmpxchg(entry, 0, key);
        if (owner && owner != key)
            continue;
        if (entry[1] < KILN_MAX_COUNT)
            atomic_add(entry + 1, count < KILN_MAX_COUNT ? count : KILN_MAX_COUNT);
        uint height = ~identity.rank | !~identity.rank;
        if (entry[2] >= height || atomic_max(entry + 2, height) >= height)
            return;
        uint position = atomic_inc(log + KILN_RECORD_COUNT);
        if (position >= KILN_MAX_RECORDS)
            return;
        __global ulong *record =
            (__global ulong *)(log + KILN_RECORDS) + KILN_RECORD_SIZE * position;
        record[0] = launch;
        record[1] = (ulong)site << 32 | object << 16 | kind;
        record[2] = (ulong)number << 32 | identity.rank;
        record[3] = identity.x;
        record[4] = identity.y;
        record[5] = identity.z;
        record[6] = identity.group;
        record[7] = offset;
        record[8] = size;
        record[9] = other;
        return;
    }
}
