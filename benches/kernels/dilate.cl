// The greatest byte under a mask around each pixel.
kernel void dilate(global uchar *out, global const uchar *in, constant int *mask, int size, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) {
        uchar most = 0;
        for (int row = 0; row < size; row++)
            for (int column = 0; column < size; column++) {
                int u = x + column - size / 2, v = y + row - size / 2;
                if (u >= 0 && u < width && v >= 0 && v < height && mask[row * size + column])
                    most = max(most, in[v * width + u]);
            }
        out[y * width + x] = most;
    }
}
