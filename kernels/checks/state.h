// What a work-item of a checked kernel carries. src/frontend/ writes the calls to the functions in
// this folder, and lua/kiln/compiler/frontend/prelude.lua puts them before the program.

#if __OPENCL_C_VERSION__ < 120 // Which has no storage classes.
#define static
#endif

#define KILN_INLINE static inline __attribute__((always_inline))

// A copy of a long function at each access runs faster, but takes up to ten times as long to
// compile. For a large program, and on a CPU, compiling is most of a check.
#if KILN_IS_THOROUGH && (KILN_SITE_BITS > 5 || !defined KILN_IS_GPU)
#define KILN_LONG static __attribute__((noinline))
#else
#define KILN_LONG KILN_INLINE
#endif

// Where a pointer points. Pass only its fields to a function that is not inlined: in a kernel with
// barriers, PoCL 7 may garble a struct argument.
typedef struct {
    long offset; // In bytes, from the start of its object.
    ulong size;  // Of the object.
    uint object; // The front end's number for it; 0 for none.
#if KILN_IS_THOROUGH
    uint space, shift;         // A word of shadow memory stands for `1 << shift` bytes.
    bool has_shadow, has_mask; // On rusticl a pointer that is cleared with its struct is not null.
    __global ulong *shadow;    // Of a global or local object.
    __private uchar *mask;     // Of a private variable: which bytes have been written.
#endif
} kiln_range;

// Identifies a work-item in a report.
typedef struct {
    ulong x, y, z;
    ulong group; // The work-group size and the number of dimensions, in 16 bits each.
    uint rank;   // Grows with the global ID.
} kiln_identity;

typedef struct {
    __global uint *log;
    ulong launch;
    uint code, count; // Of the first fault, and how often it has happened.
    long offset;
    ulong size;
    uint turns;          // Of loops since then.
    kiln_range returned; // Of the pointer that a function has just returned.
#ifdef kiln_number
    ulong8 numbers;
#endif
#if KILN_TABLE_SIZE
    struct {
        uint space;
        ulong address;
        kiln_range range;
    } table[KILN_TABLE_SIZE];
#endif
#if KILN_IS_THOROUGH
    kiln_identity identity;
    ulong item; // The group's number, above `local_bits` bits of the local ID.
    uint local_bits, item_bits, local_id, group_size;
    uint epochs[2];    // The barriers passed that order global and local memory.
    uint local_shadow; // Its first word; 0 for none.
    volatile __local uint *votes;
    uint counted[2]; // Of `votes`, by earlier votes.
    uint present;    // The work-items that have wanted to go the way that the group went,
    uint scope;      // and the statement at whose end the others would be back.
    bool is_absent, is_stopped;
#endif
#ifdef KILN_COUNTERS
#ifdef KILN_IS_GPU // Where a work-item would take minutes to reach the limit.
    uint counts[KILN_COUNTERS];
#else
    ulong counts[KILN_COUNTERS];
#endif
    __global uint *next; // Event.
    uint room;           // For events, in words.
    uint lane, slot, row;
#endif
#ifdef KILN_HAS_SITE
    ulong clock;               // The events so far.
    ulong slot;                // In the box.
    ulong occurrences, passes; // Of the gathered site, and of the probe.
    ulong turns_left, used;
    uint rank, barriers;
    uint pending; // The site of a store that has not reached the copy of its variable.
    bool is_in_box, is_recorded, is_stopped;
#endif
} kiln_state;

#define KILN_STATE __private kiln_state *kiln

// The kinds of fault.
#define KILN_OUTSIDE 0
#define KILN_MISUSE 1 // Of a pointer's alignment, or of a sampler.
#define KILN_ROW 2
#define KILN_RACE 3
#define KILN_UNINITIALIZED 4
#define KILN_DIVERGENCE 5
