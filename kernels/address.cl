// Where a buffer lies, so that `kiln check` can turn addresses into names.
kernel void address(global const void *memory, global ulong *found) {
    *found = (ulong)memory;
}
