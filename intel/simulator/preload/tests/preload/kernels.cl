// Each kernel turns ITEMS inputs into as many outputs, in groups of GROUP.

kernel void collatz(global uint *out, global const uint *in) {
    uint n = in[get_global_id(0)] % 1000 + 1, steps = 0;
    for (; n != 1; steps++) {
        if (steps == 100)
            break;
        n = n & 1 ? 3 * n + 1 : n / 2;
    }
    out[get_global_id(0)] = steps;
}

kernel void wide(global uint *out, global const uint *in) {
    uint x = in[get_global_id(0)];
    ulong product = (ulong)x * 0x9e3779b97f4a7c15ul;
    out[get_global_id(0)] = (uint)(product >> 29) ^ mul_hi(x, 0xdeadbeefu) ^ x / (x % 97 + 1) ^ clz(x);
}

kernel void roots(global uint *out, global const uint *in) {
    float x = in[get_global_id(0)] % 4096;
    out[get_global_id(0)] = convert_uint_rte(sqrt(x * x) + exp2(floor(log2(x + 1.5f))));
}

kernel void prefix_sums(global uint *out, global const uint *in) {
    local uint sums[GROUP];
    uint i = get_local_id(0);
    sums[i] = in[get_global_id(0)];
    for (uint step = 1; step < GROUP; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint other = i >= step ? sums[i - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[i] += other;
    }
    out[get_global_id(0)] = sums[i];
}

kernel void count_bytes(global uint *out, global const uchar *in) {
    atomic_inc(&out[in[get_global_id(0)]]);
}

kernel void private_table(global uint *out, global const uint *in) {
    uint table[64], x = in[get_global_id(0)];
    for (uint i = 0; i < 64; i++)
        table[(i + x) % 64] = in[i];
    out[get_global_id(0)] = table[x >> 26];
}

// The inputs are also an image of bytes, GROUP texels wide.
kernel void blend_texels(global uint *out, global const uint *in, read_only image2d_t image) {
    const sampler_t blend = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    float2 between = (float2)(get_local_id(0) + 1.0f, get_group_id(0) + 0.5f);
    out[get_global_id(0)] = convert_uint_rte(read_imagef(image, blend, between).y * 510);
}
