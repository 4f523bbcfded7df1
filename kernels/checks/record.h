// Records one work-item's events. Only those of a window are kept. Of the earlier ones the log has
// each site's last value and each variable's bytes, which is possible because OpenCL C has no
// recursion. So a replay can record any window, in bounded memory.

#if KILN_HAS_RECORD
KILN_OUTLINE void kiln_place(KILN_STATE, uint number, ulong size, ulong address) {
    if (!kiln->is_recorded)
        return;
    __global ulong *object = KILN_OBJECT(number);
    object[KILN_ADDRESS] = address;
    object[KILN_EXTENT] = size;
    object[KILN_PLACED_AT] = kiln->clock + 1;
}

KILN_INLINE void kiln_note_address(KILN_STATE, kiln_range range, ulong address) {
    kiln_place(kiln, range.object, range.size, address);
}

// Gives the object and the offset. Variables may take turns at one address, so the latest wins.
KILN_OUTLINE ulong2 kiln_find_place(KILN_STATE, ulong2 place, ulong address) {
    uint count = !place.x & kiln->is_recorded ? KILN_OBJECT_COUNT : 0;
    ulong latest = 0;
    for (uint number = 1; number <= count; number++) {
        __global ulong *object = KILN_OBJECT(number);
        ulong offset = address - object[KILN_ADDRESS];
        bool is_inside = object[KILN_PLACED_AT] > latest & offset < object[KILN_EXTENT];
        latest = is_inside ? object[KILN_PLACED_AT] : latest;
        place.x = is_inside ? number : place.x;
        place.y = is_inside ? offset : place.y;
    }
    return place;
}

KILN_INLINE kiln_range kiln_locate(KILN_STATE, kiln_range range, ulong address) {
    ulong2 place = kiln_find_place(kiln, (ulong2)(range.object, range.offset), address);
    range.object = place.x;
    range.offset = place.y;
    return range;
}

KILN_INLINE void kiln_copy_local_memory(KILN_STATE) {
    for (uint number = 1; number <= KILN_OBJECT_COUNT; number++) {
        __global ulong *object = KILN_OBJECT(number);
        for (ulong i = 0; object[KILN_LOCAL_COPY] && i < object[KILN_EXTENT]; i++)
            *KILN_AT(object[KILN_LOCAL_COPY] + i) = ((__local uchar *)object[KILN_ADDRESS])[i];
    }
}

// A value is written after its event, so the next event copies it into its variable.
KILN_INLINE void kiln_update_variable(KILN_STATE) {
    __global ulong *site = KILN_SITE(kiln->pending), *event = site + KILN_LAST_EVENT;
    __global ulong *object = KILN_OBJECT((uint)event[1]);
    ulong size = event[0] >> 32, offset = event[2], capacity = object[KILN_CAPACITY];
    __global uchar *to = KILN_AT(object[KILN_VARIABLE]), *from = KILN_AT(site[KILN_LAST_VALUE]);
    kiln->pending = 0;
    if (site[KILN_FLAGS] & KILN_DECLARES)
        for (ulong i = 0; i < capacity; i++)
            to[capacity + i] = 0;
    if (offset + size > capacity)
        return;
    if ((offset | size) % 4 == 0)
        for (ulong i = 0; i < size; i += 4)
            *(__global uint *)(to + offset + i) = *(__global uint *)(from + i);
    else
        for (ulong i = 0; i < size; i++)
            to[offset + i] = from[i];
    for (ulong i = 0; object[KILN_HAS_MASK] && i < size; i++)
        to[capacity + offset + i] = 1;
}

KILN_INLINE void kiln_stop_early(KILN_STATE) {
    if (KILN_WORDS[KILN_MAY_STOP]) {
        kiln->is_stopped = true;
        kiln->is_recorded = false;
    }
}

KILN_INLINE void kiln_search(KILN_STATE, ulong clock) {
    __global ulong *log = KILN_WORDS;
    if (clock < log[KILN_SEARCH_FROM] || clock >= log[KILN_SEARCH_TO])
        return;
    if (++log[KILN_MATCHES] == log[KILN_SEARCH_NTH] || !log[KILN_SEARCH_NTH])
        log[KILN_FOUND] = clock + 1;
    if (log[KILN_MATCHES] == log[KILN_SEARCH_NTH])
        kiln_stop_early(kiln);
}

KILN_INLINE void kiln_put_event(__global ulong *event, uint site, uint size, uint object,
                                long offset, ulong bytes, ulong value) {
    event[0] = (ulong)size << 32 | site;
    event[1] = value << 32 | object;
    event[2] = offset;
    event[3] = bytes;
}

// A size is a multiple of its type's alignment.
KILN_INLINE ulong kiln_align(ulong at, uint size) {
    ulong alignment = size ? min(size & -size, 128U) : 1;
    return (at + alignment - 1) / alignment * alignment;
}

// For a compiler that inlines every call, and would take minutes over `kiln_record`. There is only
// the first window, from which the host works out the rest.
KILN_INLINE __global uchar *kiln_append(KILN_STATE, uint site, uint size, uint object, long offset,
                                        ulong bytes) {
    ulong at = kiln_align(kiln->used, size), index = kiln->clock;
    kiln->is_recorded &= index < KILN_WINDOW & at + size <= KILN_VALUE_BYTES;
    kiln->clock += kiln->is_recorded;
    kiln->used = kiln->is_recorded ? at + size : kiln->used;
    kiln_put_event(KILN_WORDS + (kiln->is_recorded ? KILN_EVENTS + 4 * index : KILN_SINK / 8), site,
                   size, object, offset, bytes, at);
    return KILN_AT(kiln->is_recorded ? KILN_VALUES + at : KILN_SINK);
}

KILN_INLINE __global uchar *kiln_record(KILN_STATE, uint number, uint size, uint object,
                                        long offset, ulong bytes) {
    __global ulong *log = KILN_WORDS, *site = KILN_SITE(number);
    ulong flags = site[KILN_FLAGS], count = ++site[KILN_COUNT];
    if (kiln->pending)
        kiln_update_variable(kiln);
    if (count > log[KILN_MAX_COUNT])
        return KILN_AT(KILN_SINK);
    if (flags & KILN_IS_TURN)
        offset = ++site[KILN_TURNS];
    else if (site[KILN_TURNS]) // The step before a loop has the number of that loop's site there.
        KILN_SITE(site[KILN_TURNS])[KILN_TURNS] = 0;
    ulong clock = kiln->clock++;
    log[KILN_CLOCK] = kiln->clock;
    if (clock + 1 == log[KILN_COPY_LOCAL_AT])
        kiln_copy_local_memory(kiln);
    if (flags & KILN_STORES && KILN_OBJECT(object)[KILN_IS_OUTPUT])
        kiln_put_event(log + KILN_OUTPUTS + log[KILN_OUTPUT_COUNT]++ % KILN_MAX_OUTPUTS * 4, number,
                       size, object, offset, bytes, 0);
    if (flags & KILN_IS_SOUGHT ||
        (flags & KILN_STORES && kiln_is_on_target(kiln, object, offset, bytes)))
        kiln_search(kiln, clock);
    if (clock >= log[KILN_STOP_AT])
        kiln_stop_early(kiln);

    if (clock < log[KILN_START]) {
        site[KILN_COUNT_BEFORE] = count;
        site[KILN_LAST_CLOCK] = clock;
        kiln_put_event(site + KILN_LAST_EVENT, number, size, object, offset, bytes,
                       site[KILN_LAST_VALUE]);
        if (flags & (KILN_STORES | KILN_DECLARES) && KILN_OBJECT(object)[KILN_CAPACITY])
            kiln->pending = number;
        return KILN_AT(site[KILN_LAST_VALUE]);
    }
    ulong at = kiln_align(log[KILN_USED], size), index = clock - log[KILN_START];
    if (index != log[KILN_EVENT_COUNT] || index >= log[KILN_MAX_EVENTS] ||
        at + size > KILN_VALUE_BYTES)
        return KILN_AT(KILN_SINK);
    log[KILN_EVENT_COUNT] = index + 1;
    log[KILN_USED] = at + size;
    kiln_put_event(log + KILN_EVENTS + 4 * index, number, size, object, offset, bytes, at);
    return KILN_AT(KILN_VALUES + at);
}

KILN_INLINE void kiln_pass_barrier(KILN_STATE) {
    if (KILN_ONLY_APPENDS && kiln->is_recorded && kiln->clock == KILN_WORDS[KILN_COPY_LOCAL_AT])
        kiln_copy_local_memory(kiln);
}

KILN_INLINE void kiln_finish(KILN_STATE) {
    if (kiln->is_recorded)
        KILN_WORDS[KILN_HAS_FINISHED] = 1;
    if (KILN_ONLY_APPENDS && kiln->clock) {
        KILN_WORDS[KILN_CLOCK] = KILN_WORDS[KILN_EVENT_COUNT] = kiln->clock;
        KILN_WORDS[KILN_USED] = kiln->used;
    }
}
#else
#define kiln_note_address(kiln, range, address)
#define kiln_locate(kiln, range, address) range
#define kiln_record(kiln, site, size, object, offset, bytes) KILN_AT(KILN_SINK)
#define kiln_append kiln_record
#define kiln_pass_barrier(kiln)
#define kiln_finish(kiln) (void)0
#endif
