kernel void max_pool(global float *out, global const float *in, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), c = get_global_id(2);
    global const float *corner = in + (c * 2 * h + 2 * y) * 2 * w + 2 * x;
    out[(c * h + y) * w + x] = fmax(fmax(corner[0], corner[1]), fmax(corner[2 * w], corner[2 * w + 1]));
}
