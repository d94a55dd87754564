kernel void sobel(global uchar *out, global const uchar *in, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return;
    global const uchar *up = in + (y - 1) * w + x, *mid = up + w, *down = mid + w;
    int gx = up[1] + 2 * mid[1] + down[1] - up[-1] - 2 * mid[-1] - down[-1];
    int gy = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
    out[y * w + x] = min(abs(gx) + abs(gy), 255u);
}
