// A pattern in whole numbers, so that every device must give the very same bytes.
kernel void paint(global uchar4 *picture) {
    uint x = get_global_id(0), y = get_global_id(1);
    picture[y * get_global_size(0) + x] = (uchar4)(x, y, x ^ y, 255);
}
