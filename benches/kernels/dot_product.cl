kernel void dot_product(global float *sums, global const float *a, global const float *b, local float *part, uint n) {
    size_t me = get_local_id(0);
    float sum = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
    part[me] = sum;
    for (size_t step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me % (2 * step) == 0) part[me] += part[me + step];
    }
    if (me == 0) sums[get_group_id(0)] = part[0];
}
