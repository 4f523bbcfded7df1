// The chirp of Bluestein's method, exp(pi i j^2 / length), for j from 1 - length to length - 1.
// Negative j wrap round to the end of the padding.
#include "butterfly.h"

kernel void make_chirp(global Complex *chirp, uint length, uint padded, REAL unit) {
    size_t i = get_global_id(0);
    if (i >= padded)
        return;
    ulong j = min(i, padded - i);
    Complex w = root(j * j % (2 * length), 2 * length, unit);
    chirp[i] = j < length ? (Complex)(w.x, -w.y) : (Complex)(0);
}
