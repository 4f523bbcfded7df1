// For the default checks. A work-item keeps its first fault in private memory and reports it at its
// end, because an atomic function beside each access would make the kernel much slower.

KILN_INLINE bool kiln_is_active(KILN_STATE) {
    return true;
}

KILN_INLINE void kiln_fault(KILN_STATE, uint site, uint object, uint kind, long offset,
                            ulong size) {
    uint code = site << 14 | object << 1 | kind;
    if (!kiln->code) {
        kiln->code = code;
        kiln->offset = offset;
        kiln->size = size;
    }
    kiln->count += kiln->code == code;
}

#define KILN_BEGIN(local_bytes, has_barrier)                                                       \
    kiln_state kiln_own = {kiln_log, kiln_launch};                                                 \
    KILN_STATE = &kiln_own;

// Mesa warns if a work-item asks for its ID inside a branch. Other compilers move that there
// anyway.
#define KILN_END                                                                                   \
    ;                                                                                              \
    kiln_identity kiln_me = kiln_identify();                                                       \
    if (kiln->code)                                                                                \
        kiln_report(kiln_log, kiln_launch, kiln_me, kiln->code >> 14, kiln->code >> 1 & 0x1FFF,    \
                    kiln->code & 1, kiln->count, kiln->offset, kiln->size, 0);
