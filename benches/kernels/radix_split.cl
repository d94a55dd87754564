// Sorts each group's keys by four bits, one split at a time.
uint ones_before(uint own, local uint *sums) {
    uint size = get_local_size(0), at = get_local_id(0) + size;
    sums[at - size] = 0;
    sums[at] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = 1; distance < size; distance *= 2) {
        uint earlier = sums[at - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[at] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return sums[at - 1];
}

kernel void radix_split(global uint *out, global const uint *in, local uint *sums, local uint *keys, uint low_bit) {
    uint t = get_local_id(0), size = get_local_size(0), key = in[get_global_id(0)];
    for (uint bit = low_bit; bit < low_bit + 4; bit++) {
        uint one = key >> bit & 1, before = ones_before(one, sums), zeros = size - sums[2 * size - 1];
        keys[one ? zeros + before : t - before] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = keys[t];
    }
    out[get_global_id(0)] = key;
}
