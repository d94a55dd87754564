kernel void layer_norm(global float *out, global const float *in, global const float *gain, int width) {
    int row = get_global_id(0) * width;
    float mean = 0, spread = 0;
    for (int i = 0; i < width; i++) mean += in[row + i];
    mean /= width;
    for (int i = 0; i < width; i++) spread += (in[row + i] - mean) * (in[row + i] - mean);
    float scale = rsqrt(spread / width + 1e-5f);
    for (int i = 0; i < width; i++) out[row + i] = (in[row + i] - mean) * scale * gain[i];
}
