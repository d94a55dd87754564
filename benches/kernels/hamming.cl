// The nearest of some 256-bit descriptors to each query.
kernel void hamming(global uint2 *matches, global const ulong4 *queries, global const ulong4 *known, uint count) {
    ulong4 query = queries[get_global_id(0)];
    uint2 best = (uint2)(UINT_MAX, 0);
    for (uint i = 0; i < count; i++) {
        ulong4 bits = popcount(query ^ known[i]);
        uint distance = bits.x + bits.y + bits.z + bits.w;
        if (distance < best.x)
            best = (uint2)(distance, i);
    }
    matches[get_global_id(0)] = best;
}
