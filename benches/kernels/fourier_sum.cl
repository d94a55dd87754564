// A direct Fourier sum over scattered samples, as in magnetic resonance imaging. Each work-item has four points.
struct sample {
    float x, y, z, weight;
};

kernel void fourier_sum(global float2 *out, global const float *points, constant struct sample *samples, int count) {
    float x[4], y[4], z[4];
    float2 sum[4];
    for (int p = 0; p < 4; p++) {
        int i = 4 * get_global_id(0) + p;
        x[p] = points[3 * i], y[p] = points[3 * i + 1], z[p] = points[3 * i + 2];
        sum[p] = 0;
    }
    for (int s = 0; s < count; s++)
        for (int p = 0; p < 4; p++) {
            float phase = 2 * M_PI_F * (samples[s].x * x[p] + samples[s].y * y[p] + samples[s].z * z[p]);
            sum[p] += samples[s].weight * (float2)(cos(phase), sin(phase));
        }
    for (int p = 0; p < 4; p++)
        out[4 * get_global_id(0) + p] = sum[p];
}
