#define R 2
#define SIDE (16 + 2 * R)
kernel void blur_tiled(global float *out, global const float *in, int w, int h) {
    local float tile[SIDE][SIDE];
    int lx = get_local_id(0), ly = get_local_id(1), left = get_group_id(0) * 16 - R, top = get_group_id(1) * 16 - R;
    for (int y = ly; y < SIDE; y += 16)
        for (int x = lx; x < SIDE; x += 16) tile[y][x] = in[clamp(top + y, 0, h - 1) * w + clamp(left + x, 0, w - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int y = 0; y <= 2 * R; y++)
        for (int x = 0; x <= 2 * R; x++) sum += tile[ly + y][lx + x];
    if (get_global_id(0) < w && get_global_id(1) < h) out[get_global_id(1) * w + get_global_id(0)] = sum / 25;
}
