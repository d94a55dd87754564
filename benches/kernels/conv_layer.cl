// A 3 x 3 convolution layer as a tensor compiler writes it: one flat index, taken apart by division.
kernel void conv_layer(global float *out, global const float *in, global const float *weights, int side, int channels) {
    int id = get_global_id(0), x = id % side, y = id / side % side, filter = id / (side * side);
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int ky = 0; ky < 3; ky++)
            for (int kx = 0; kx < 3; kx++) {
                int ix = x + kx - 1, iy = y + ky - 1;
                if (ix >= 0 && ix < side && iy >= 0 && iy < side)
                    sum += in[(c * side + iy) * side + ix] * weights[((filter * channels + c) * 3 + ky) * 3 + kx];
            }
    out[id] = fmax(sum, 0.0f);
}
