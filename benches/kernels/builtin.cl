// Times CALL, an expression in a and b of type T, between 0.1 and 0.95, and in the scrambled integers u, v and w.
kernel void NAME(global float *out, global const float *in, read_only image2d_t image, global int *counts, int steps) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    const sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    int i = get_global_id(0);
    T a = in[i], b = 1 - a, sum = 0, second;
    uint u = i * 0x9e3779b9u, v = ~u >> 3;
    ulong w = i * 0x9e3779b97f4a7c15ul;
    for (int step = 0; step < steps; step++) {
        sum += CALL;
        a += 0x1p-11f, b -= 0x1p-12f, u += 0x85ebca6bu, v += 0xc2b2ae35u, w += 0xbf58476d1ce4e5b9ul;
    }
    out[i] = sum;
}
