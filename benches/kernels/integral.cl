// The running sums down each column of a picture of bytes.
kernel void integral(global uint *sums, global const uchar *picture, int width, int height) {
    int x = get_global_id(0);
    uint sum = 0;
    if (x < width)
        for (int y = 0; y < height; y++)
            sums[y * width + x] = sum += picture[y * width + x];
}
