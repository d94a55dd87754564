// The cheapest way down a wall to each foot, some rows at a time in local memory. Each group keeps only its middle.
kernel void cheapest_path(global int *out, global const int *wall, local int *before, int width, int rows) {
    int t = get_local_id(0), size = get_local_size(0), x = get_group_id(0) * (size - 2 * rows) + t - rows;
    int column = clamp(x, 0, width - 1), cost = wall[column];
    for (int row = 1; row <= rows; row++) {
        before[t] = cost;
        barrier(CLK_LOCAL_MEM_FENCE);
        cost = wall[row * width + column] + min(cost, min(before[max(t - 1, 0)], before[min(t + 1, size - 1)]));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t >= rows && t < size - rows && x < width)
        out[x] = cost;
}
