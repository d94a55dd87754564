// A whole Fourier transform of 256 points for each group, in four passes of radix 4 through local memory.
float2 turn(float2 v, float angle) {
    float c, s = sincos(angle, &c);
    return (float2)(v.x * c - v.y * s, v.x * s + v.y * c);
}

kernel void fft_local(global float2 *out, global const float2 *in) {
    local float2 shared[256];
    int t = get_local_id(0), base = 256 * get_group_id(0);
    float2 v[4];
    for (int i = 0; i < 4; i++)
        v[i] = in[base + t + 64 * i];
    for (int span = 1; span < 256; span *= 4) {
        int k = t & (span - 1), to = 4 * (t - k) + k;
        for (int i = 1; i < 4; i++)
            v[i] = turn(v[i], -M_PI_2_F * i * k / span);
        float2 a = v[0] + v[2], b = v[0] - v[2], c = v[1] + v[3], d = (v[1] - v[3]).yx * (float2)(1, -1);
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[to] = a + c, shared[to + span] = b + d, shared[to + 2 * span] = a - c, shared[to + 3 * span] = b - d;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 4; i++)
            v[i] = shared[t + 64 * i];
    }
    for (int i = 0; i < 4; i++)
        out[base + t + 64 * i] = v[i];
}
