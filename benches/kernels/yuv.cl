kernel void yuv(global uchar *rgb, global const uchar *luma, global const uchar *chroma, int w) {
    int x = get_global_id(0), y = get_global_id(1), pair = y / 2 * w + (x & ~1), at = 3 * (y * w + x);
    int c = 298 * (luma[y * w + x] - 16) + 128, d = chroma[pair] - 128, e = chroma[pair + 1] - 128;
    rgb[at] = clamp((c + 409 * e) >> 8, 0, 255);
    rgb[at + 1] = clamp((c - 100 * d - 208 * e) >> 8, 0, 255);
    rgb[at + 2] = clamp((c + 516 * d) >> 8, 0, 255);
}
