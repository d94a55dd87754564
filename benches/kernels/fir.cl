// A filter of complex samples that keeps every fourth result.
kernel void fir(global float2 *out, global const float2 *samples, constant float2 *taps, int count) {
    float2 sum = 0;
    for (int k = 0; k < count; k++) {
        float2 s = samples[4 * get_global_id(0) + k], t = taps[k];
        sum += (float2)(s.x * t.x - s.y * t.y, s.x * t.y + s.y * t.x);
    }
    out[get_global_id(0)] = sum;
}
