// The electric potential on a plane, from atoms with their charges in w.
kernel void potential(global float *grid, constant float4 *atoms, int count, float spacing) {
    float x = spacing * get_global_id(0), y = spacing * get_global_id(1), sum = 0;
    for (int i = 0; i < count; i++) {
        float dx = x - atoms[i].x, dy = y - atoms[i].y;
        sum += atoms[i].w * rsqrt(dx * dx + dy * dy + atoms[i].z * atoms[i].z);
    }
    grid[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
