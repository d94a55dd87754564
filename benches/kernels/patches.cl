// Lays the patches of a padded convolution out as the columns of a matrix.
kernel void patches(global float *columns, global const float *image, int side, int size, int stride, int padding,
                    int out_side, int count) {
    int id = get_global_id(0);
    if (id >= count)
        return;
    int x = id % out_side, y = id / out_side % out_side, channel = id / out_side / out_side;
    global float *to = columns + (channel * size * size * out_side + y) * out_side + x;
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++, to += out_side * out_side) {
            int v = y * stride - padding + i, u = x * stride - padding + j;
            *to = v >= 0 && u >= 0 && v < side && u < side ? image[(channel * side + v) * side + u] : 0;
        }
}
