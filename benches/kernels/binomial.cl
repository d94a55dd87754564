// One group prices one option, by folding its tree of prices a level at a time.
kernel void binomial(global float *prices, global const float *spots, local float *value, int steps) {
    int me = get_local_id(0);
    value[me] = fmax(spots[get_group_id(0)] * exp(0.02f * (2 * me - steps)) - 20, 0.0f);
    for (int level = steps; level > 0; level--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float folded = me < level ? 0.502f * value[me + 1] + 0.497f * value[me] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        value[me] = folded;
    }
    if (me == 0) prices[get_group_id(0)] = value[0];
}
