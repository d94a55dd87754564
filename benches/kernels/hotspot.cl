// Several steps of heat flow on a chip, in a local tile whose valid part shrinks with each step.
#define SIDE 16
#define WITHIN(v, low, high) ((v) >= (low) && (v) <= (high))

kernel void hotspot(global float *out, global const float *heat, global const float *power, int n, int steps) {
    local float now[SIDE][SIDE], next[SIDE][SIDE], source[SIDE][SIDE];
    int tx = get_local_id(0), ty = get_local_id(1), kept = SIDE - 2 * steps;
    int left = kept * get_group_id(0) - steps, top = kept * get_group_id(1) - steps;
    int x = left + tx, y = top + ty;
    bool exists = WITHIN(x, 0, n - 1) && WITHIN(y, 0, n - 1), done = false;
    if (exists) {
        now[ty][tx] = heat[y * n + x];
        source[ty][tx] = power[y * n + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    int west = max(tx - 1, max(-left, 0)), east = min(tx + 1, min(n - 1 - left, SIDE - 1));
    int north = max(ty - 1, max(-top, 0)), south = min(ty + 1, min(n - 1 - top, SIDE - 1));
    for (int i = 0; i < steps; i++) {
        done = exists && WITHIN(tx, i + 1, SIDE - i - 2) && WITHIN(ty, i + 1, SIDE - i - 2);
        if (done) {
            float t = now[ty][tx];
            next[ty][tx] = t + 0.1f * (source[ty][tx] + 0.9f * (now[south][tx] + now[north][tx] - 2 * t) +
                                       0.8f * (now[ty][east] + now[ty][west] - 2 * t) + 0.01f * (80 - t));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == steps - 1)
            break;
        if (done)
            now[ty][tx] = next[ty][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (done)
        out[y * n + x] = next[ty][tx];
}
