// A 3 by 3 convolution of each channel by itself, with channels innermost, and then a bounded rectifier.
kernel void depthwise(global float *out, global const float *in, global const float *weights, int side, int channels) {
    int c = get_global_id(0), x = get_global_id(1), y = get_global_id(2);
    float sum = 0;
    for (int v = max(y - 1, 0); v < min(y + 2, side); v++)
        for (int u = max(x - 1, 0); u < min(x + 2, side); u++)
            sum += in[(v * side + u) * channels + c] * weights[((v - y + 1) * 3 + u - x + 1) * channels + c];
    out[(y * side + x) * channels + c] = clamp(sum, 0.0f, 6.0f);
}
