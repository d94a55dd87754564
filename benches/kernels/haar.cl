// All levels of a Haar wavelet transform of each group's part of a signal.
kernel void haar(global float *out, global const float *signal, local float *sums) {
    size_t t = get_local_id(0), size = 2 * get_local_size(0), base = get_group_id(0) * size;
    sums[2 * t] = signal[base + 2 * t];
    sums[2 * t + 1] = signal[base + 2 * t + 1];
    for (size_t active = size / 2; active > 0; active >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float a = 0, b = 0;
        if (t < active)
            a = sums[2 * t], b = sums[2 * t + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < active) {
            sums[t] = (a + b) * M_SQRT1_2_F;
            out[base + active + t] = (a - b) * M_SQRT1_2_F;
        }
    }
    if (t == 0)
        out[base] = sums[0];
}
