// Sums, dot products and extremes. The order of the numbers does not matter to these, so each
// work-item reads whole vectors and keeps one partial result for each lane; the host folds the
// lanes at the end. Which numbers meet depends only on the length and the device, so a float sum
// repeats to the bit.
//
// On a CPU a group is one work-item that streams through a run of wide vectors. On a GPU
// neighbouring work-items read neighbouring vectors, and then meet in local memory.
//
//   KILN_GROUP        work-items in a group: a power of two
//   KILN_EXPRESSION   gives the numbers, in place of buffers; see expression.h
//
// reduction.h has the other macros.
#ifdef KILN_EXPRESSION
#include "expression.h"
#else
#define KILN_PARAMETERS , global const void *x, global const void *y
#endif
#include "reduction.h"

// The partial results of a launch lie in slots that are wide enough for any value or extra.
#define KILN_SLOT(type, partials, index)                                                           \
    (*(global type *)((global KilnLongs *)(partials) + (index)))

// Merges what the work-items of a group hold, as a tree, and stores it in the group's slots.
void kiln_store_for_group(KilnValue value, KilnExtra extra, local KilnValue *values,
                          local KilnExtra *extras, global void *partials) {
    uint id = get_local_id(0);
#if KILN_GROUP > 1
    for (uint holders = KILN_GROUP / 2; holders > 0; holders /= 2) {
        if (id >= holders && id < 2 * holders) {
            values[id] = value;
            extras[id] = extra;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < holders)
            kiln_merge(&value, &extra, values[id + holders], extras[id + holders]);
    }
#endif
    if (id == 0) {
        KILN_SLOT(KilnValue, partials, 2 * get_group_id(0)) = value;
        KILN_SLOT(KilnExtra, partials, 2 * get_group_id(0) + 1) = extra;
    }
}

#ifdef KILN_EXPRESSION
#define KILN_PER_VECTOR (sizeof(KilnLanes) / sizeof(KILN_ELEMENT))
#define KILN_BATCH (KILN_GROUP > 1 ? 1 : KILN_RUN / KILN_WIDTH)

typedef union {
    KILN_ELEMENT elements[KILN_BATCH * KILN_PER_VECTOR];
    KilnLanes vectors[KILN_BATCH];
} KilnBatch;
#else
// The numbers after the last whole vector, filled out with neutral ones.
KilnLanes kiln_load_rest(global const KILN_SCALAR *numbers, ulong count) {
    KILN_SCALAR rest[KILN_WIDTH];
    ulong first = count - count % KILN_WIDTH;
    for (uint lane = 0; lane < KILN_WIDTH; lane++)
        rest[lane] = first + lane < count ? numbers[first + lane] : KILN_NEUTRAL;
    return KILN_VECTOR(vload)(0, rest);
}
#endif

// Each work-item takes up to `iterations` vectors of the `count` numbers.
kernel __attribute__((reqd_work_group_size(KILN_GROUP, 1, 1))) void
reduce_numbers(global void *partials, ulong count, uint iterations KILN_PARAMETERS) {
    local KilnValue values[KILN_GROUP];
    local KilnExtra extras[KILN_GROUP];
    ulong vectors = count / KILN_WIDTH, id = get_global_id(0);
    ulong first = KILN_GROUP > 1 ? id : id * iterations;
    ulong stride = KILN_GROUP > 1 ? get_global_size(0) : 1;
    if (first + (iterations - 1) * stride >= vectors)
        iterations = first < vectors ? (vectors - first - 1) / stride + 1 : 0;

    KilnRunning running, rest;
    KilnNote note, rest_note;
    kiln_begin(&running, &note);
    kiln_begin(&rest, &rest_note);
#ifdef KILN_EXPRESSION
    KilnBatch batch;
#if KILN_GROUP > 1
#pragma unroll 4
#endif
    for (uint done = 0; done < iterations; done += KILN_BATCH) {
        uint size = KILN_BATCH == 1 ? 1 : min(iterations - done, (uint)KILN_BATCH);
        kiln_evaluate_run(batch.elements, (first + done * stride) * KILN_PER_VECTOR,
                          size * KILN_PER_VECTOR KILN_ARGUMENTS);
        for (uint k = 0; k < size; k++)
            kiln_add(&running, &note, batch.vectors[k], 0, done + k);
    }
    if (id == 0) {
        KilnBatch last;
        last.vectors[0] = KILN_NEUTRAL;
        kiln_evaluate_run(last.elements, vectors * KILN_PER_VECTOR,
                          count % KILN_WIDTH * KILN_PER_VECTOR / KILN_WIDTH KILN_ARGUMENTS);
        kiln_add(&rest, &rest_note, last.vectors[0], 0, 0);
    }
#else
#pragma unroll 4
    for (uint iteration = 0; iteration < iterations; iteration++) {
        ulong at = first + iteration * stride;
        kiln_add(&running, &note, ((global const KilnLanes *)x)[at],
                 ((global const KilnLanes *)y)[at], iteration);
    }
    if (id == 0)
        kiln_add(&rest, &rest_note, kiln_load_rest(x, count), kiln_load_rest(y, count), 0);
#endif

    KilnValue value, rest_value;
    KilnExtra extra, rest_extra;
    kiln_total(&value, &extra, running, note, iterations > 0 ? first : vectors, stride);
    kiln_total(&rest_value, &rest_extra, rest, rest_note, vectors, 0);
    kiln_merge(&value, &extra, rest_value, rest_extra);
    kiln_store_for_group(value, extra, values, extras, partials);
}

// One group reduces what the others left, into the first slots.
kernel __attribute__((reqd_work_group_size(KILN_GROUP, 1, 1))) void
reduce_partials(global void *partials, uint count) {
    local KilnValue values[KILN_GROUP];
    local KilnExtra extras[KILN_GROUP];
    KilnRunning running;
    KilnNote note;
    KilnValue value;
    KilnExtra extra;
    kiln_begin(&running, &note);
    kiln_total(&value, &extra, running, note, LONG_MAX / KILN_WIDTH - 1, 0);
    for (uint at = get_local_id(0); at < count; at += KILN_GROUP)
        kiln_merge(&value, &extra, KILN_SLOT(KilnValue, partials, 2 * at),
                   KILN_SLOT(KilnExtra, partials, 2 * at + 1));
    kiln_store_for_group(value, extra, values, extras, partials);
}
