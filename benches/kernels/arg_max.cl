// The place of the greatest value in each row, with a group for a row.
kernel void arg_max(global int *places, global const float *values, local float *best, local int *where, int length) {
    int t = get_local_id(0), size = get_local_size(0);
    best[t] = -INFINITY;
    for (int i = t; i < length; i += size) {
        float value = values[get_group_id(0) * length + i];
        if (value > best[t])
            best[t] = value, where[t] = i;
    }
    for (int reach = size / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < reach && best[t + reach] > best[t])
            best[t] = best[t + reach], where[t] = where[t + reach];
    }
    if (t == 0)
        places[get_group_id(0)] = where[0];
}
