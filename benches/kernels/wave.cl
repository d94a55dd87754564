// A step of the wave equation, of eighth order in space. Each work-item sweeps a column with its depths in registers.
#define REACH 4

kernel void wave(global float *out, global const float *in, constant float *weights, int n, int depth) {
    int pitch = n + 2 * REACH, plane = pitch * pitch;
    global const float *at = in + (get_global_id(1) + REACH) * pitch + get_global_id(0) + REACH;
    float column[2 * REACH + 1];
    for (int i = 1; i <= 2 * REACH; i++)
        column[i] = at[(i - 1) * plane];
    at += REACH * plane;
    for (int z = 0; z < depth; z++, at += plane) {
        for (int i = 0; i < 2 * REACH; i++)
            column[i] = column[i + 1];
        column[2 * REACH] = at[REACH * plane];
        float sum = weights[0] * column[REACH];
        for (int i = 1; i <= REACH; i++)
            sum += weights[i] * (column[REACH - i] + column[REACH + i] + at[-i] + at[i] + at[-i * pitch] + at[i * pitch]);
        out[(z * n + get_global_id(1)) * n + get_global_id(0)] = sum;
    }
}
