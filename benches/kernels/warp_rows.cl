// A sparse matrix times a vector, with 32 work-items for each row and four rows in a group.
kernel void warp_rows(global float *out, global const float *values, global const int *columns,
                      global const int *starts, global const float *vector, int rows) {
    volatile local float partial[128];
    int t = get_local_id(0), lane = t & 31, row = get_group_id(0) * 4 + t / 32;
    float sum = 0;
    if (row < rows)
        for (int j = starts[row] + lane; j < starts[row + 1]; j += 32)
            sum += values[j] * vector[columns[j]];
    partial[t] = sum;
    for (int reach = 16; reach; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach)
            partial[t] += partial[t + reach];
    }
    if (lane == 0 && row < rows)
        out[row] = partial[t];
}
