kernel void median(global float *out, global const float *in, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), n = 0;
    if (x >= w || y >= h) return;
    float window[9];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) window[n++] = in[min(max(y + dy, 0), h - 1) * w + min(max(x + dx, 0), w - 1)];
    for (int i = 1; i < 9; i++) {
        float value = window[i];
        int j = i - 1;
        for (; j >= 0 && window[j] > value; j--) window[j + 1] = window[j];
        window[j + 1] = value;
    }
    out[y * w + x] = window[4];
}
