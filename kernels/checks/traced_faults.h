// In a traced kernel a failed check is an event, whose value is the size and the kind of the fault.

#define KILN_OUTLINE static __attribute__((noinline))

// Every event passes here. It returns where the event's value, of `size` bytes, is to be written. A
// call, unlike a branch, lets the compiler fuse the same products and sums as in the plain kernel.
KILN_OUTLINE __global uchar *kiln_access(KILN_STATE, uint site, uint size, uint object, long offset,
                                         ulong bytes);

KILN_INLINE bool kiln_is_active(KILN_STATE) {
    return !kiln->is_stopped;
}

KILN_INLINE void kiln_fault(KILN_STATE, uint site, uint object, uint kind, long offset,
                            ulong size) {
    if (KILN_HAS_RECORD) {
        *(__global ulong2 *)kiln_access(kiln, site, sizeof(ulong2), object, offset, 0) =
            (ulong2)(size, kind);
    } else if (!kiln->code) {
        kiln->offset = offset;
        kiln->size = size;
    }
    kiln->code = kiln->code ? kiln->code : site << 14 | object << 1 | kind;
}
