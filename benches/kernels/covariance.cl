// The upper triangle of a covariance matrix, mirrored. Each work-item has a row.
kernel void covariance(global float *out, global const float *data, int columns, int rows) {
    int a = get_global_id(0);
    if (a >= columns)
        return;
    for (int b = a; b < columns; b++) {
        out[a * columns + b] = 0;
        for (int i = 0; i < rows; i++)
            out[a * columns + b] += data[i * columns + a] * data[i * columns + b];
        out[b * columns + a] = out[a * columns + b];
    }
}
