// What a traced kernel does at each site. It runs only the work-items of a box, and its build may
// leave out the sites that it does not need. features/debugger/trace/log.lua defines the log's
// layout.

#define KILN_WORDS ((__global ulong *)kiln->log)
#define KILN_AT(offset) ((__global uchar *)kiln->log + (offset))
#define KILN_SITE(site) (KILN_WORDS + KILN_SITES + (site)*KILN_SITE_WORDS)
#define KILN_OBJECT(object) (KILN_WORDS + KILN_OBJECTS + (object)*KILN_OBJECT_WORDS)

KILN_OUTLINE __global uchar *kiln_event(KILN_STATE, uint site, uint size) {
    return kiln_access(kiln, site, size, 0, 0, 0);
}

#define KILN_PUT(at, value) *(__global KILN_TYPE(value) *)at = value

#define KILN_EVENT(site)                                                                           \
    if (KILN_HAS_SITE(site))                                                                       \
    kiln_event(kiln, site, 0)

#define KILN_VALUE(site, value)                                                                    \
    if (KILN_HAS_SITE(site))                                                                       \
    KILN_PUT(kiln_event(kiln, site, sizeof(value)), value)

#define KILN_ACCESS(site, value, place, bytes)                                                     \
    if (KILN_HAS_SITE(site)) {                                                                     \
        kiln_range kiln_place = place;                                                             \
        __global uchar *kiln_to =                                                                  \
            kiln_access(kiln, site, sizeof(value), kiln_place.object, kiln_place.offset, bytes);   \
        if (!KILN_FINDS_WRITERS)                                                                   \
            KILN_PUT(kiln_to, value);                                                              \
    }

#define KILN_BYTES(site, space, address, size, place, bytes)                                       \
    if (KILN_HAS_SITE(site)) {                                                                     \
        kiln_range kiln_place = place;                                                             \
        __global uchar *kiln_to =                                                                  \
            kiln_access(kiln, site, size, kiln_place.object, kiln_place.offset, bytes);            \
        for (uint kiln_byte = 0; !KILN_FINDS_WRITERS && kiln_byte < size; kiln_byte++)             \
            kiln_to[kiln_byte] = ((space const uchar *)(address))[kiln_byte];                      \
    }

// The second barrier keeps the others from changing local memory while the event copies it.
#define KILN_BARRIER(site)                                                                         \
    kiln->barriers++;                                                                              \
    KILN_EVENT(site);                                                                              \
    kiln_pass_barrier(kiln);                                                                       \
    if (KILN_COPIES_LOCAL)                                                                         \
    barrier(CLK_LOCAL_MEM_FENCE)

KILN_INLINE ulong2 kiln_pointer(ulong address, kiln_range range) {
    return (ulong2)(range.object ? range.offset : address, range.object);
}

KILN_INLINE int kiln_clamp_pixel(float coordinate, uint size, uint sampler) {
    int at = kiln_pixel_at(coordinate, size, sampler);
    return at < 0 ? 0 : at < size ? at : size - 1;
}

// An image's offsets count pixels.
KILN_INLINE kiln_range kiln_pixel(kiln_range image, uint sampler, float x, float y, float z,
                                  uint width, uint height, uint depth) {
    ulong row =
        (ulong)kiln_clamp_pixel(z, depth, sampler) * height + kiln_clamp_pixel(y, height, sampler);
    return kiln_move(image, row * width + kiln_clamp_pixel(x, width, sampler));
}

// Whether an access overlaps the bytes that the host asks about.
KILN_INLINE bool kiln_is_on_target(KILN_STATE, uint object, long offset, ulong bytes) {
    long first = (long)KILN_OBJECT(object)[KILN_BIAS] + offset;
    return KILN_OBJECT(object)[KILN_IS_TARGET] && first < (long)KILN_WORDS[KILN_TARGET_SIZE] &&
           first + (long)bytes > 0;
}

// Whether the work-item, or with barriers its work-group, has a part in the box along one axis.
KILN_INLINE bool kiln_meets_box(__global ulong *log, uint axis) {
    ulong first = get_global_id(axis) - (KILN_RUNS_GROUPS ? get_local_id(axis) : 0);
    ulong count = KILN_RUNS_GROUPS ? get_local_size(axis) : 1;
    return first + count > log[KILN_BOX_FIRST + axis] &
           first < log[KILN_BOX_FIRST + axis] + log[KILN_BOX_SIZE + axis];
}

KILN_INLINE void kiln_start(KILN_STATE) {
    __global ulong *first = KILN_WORDS + KILN_BOX_FIRST, *size = KILN_WORDS + KILN_BOX_SIZE;
    ulong x = get_global_id(0) - first[0], y = get_global_id(1) - first[1];
    ulong z = get_global_id(2) - first[2];
    kiln->is_in_box = x < size[0] & y < size[1] & z < size[2];
    kiln->slot = (z * size[1] + y) * size[0] + x;
    kiln->rank = ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) +
                  get_global_id(1) - get_global_offset(1)) *
                     get_global_size(0) +
                 get_global_id(0) - get_global_offset(0);
    kiln->is_recorded = kiln->is_in_box && KILN_WORDS[KILN_IS_RECORDING];
    kiln->turns_left = KILN_WORDS[KILN_MAX_LOOP_TURNS];
}

#define KILN_BEGIN(local_bytes, has_barrier)                                                       \
    if (!(kiln_meets_box((__global ulong *)kiln_log, 0) &                                          \
          kiln_meets_box((__global ulong *)kiln_log, 1) &                                          \
          kiln_meets_box((__global ulong *)kiln_log, 2)))                                          \
        return;                                                                                    \
    kiln_state kiln_own = {kiln_log, kiln_launch};                                                 \
    KILN_STATE = &kiln_own;                                                                        \
    kiln_start(kiln);

#define KILN_END kiln_finish(kiln);

// A stopped work-item leaves its loops, and touches no memory on its way out.
KILN_INLINE bool kiln_must_stop(KILN_STATE) {
    if (!--kiln->turns_left) {
        kiln->turns_left = 1;
        kiln->is_stopped = true;
        kiln->is_recorded = false;
    }
    return kiln->is_stopped;
}
