// Motion estimation: the shift with the least sum of absolute differences, for each block of 8 by 8 bytes.
kernel void block_match(global int *shifts, global const uchar *frame, global const uchar *previous, int pitch) {
    int x = 8 * get_global_id(0) + 4, y = 8 * get_global_id(1) + 4, best = 0;
    uint least = UINT_MAX;
    for (int dy = -4; dy < 4; dy++)
        for (int dx = -4; dx < 4; dx++) {
            ushort8 sums = 0;
            for (int row = 0; row < 8; row++)
                sums += convert_ushort8(abs_diff(vload8(0, frame + (y + row) * pitch + x),
                                                 vload8(0, previous + (y + dy + row) * pitch + x + dx)));
            ushort4 four = sums.lo + sums.hi;
            uint sum = four.x + four.y + four.z + four.w;
            if (sum < least)
                least = sum, best = 16 * dy + dx;
        }
    shifts[get_global_id(1) * get_global_size(0) + get_global_id(0)] = best;
}
