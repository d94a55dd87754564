// Points of a Sobol sequence: the direction numbers for the bits of each index, combined.
kernel void sobol(global float *out, global const uint *directions) {
    uint dimension = get_global_id(1), point = 0;
    for (uint bits = get_global_id(0), k = 0; bits; bits >>= 1, k++)
        if (bits & 1)
            point ^= directions[32 * dimension + k];
    out[dimension * get_global_size(0) + get_global_id(0)] = point * 0x1p-32f;
}
