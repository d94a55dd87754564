kernel void floyd(global uint *out, global const uint *distance, uint n, uint k) {
    uint x = get_global_id(0), y = get_global_id(1), direct = distance[y * n + x];
    uint around = distance[y * n + k] + distance[k * n + x];
    if (around < direct) out[y * n + x] = around;
}
