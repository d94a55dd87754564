// The diffusion coefficient that removes speckle, with neighbours from tables and a column-major image.
kernel void speckle(global float *coefficients, global const float *image, global const int *before,
                    global const int *after, int n, long count, float noise) {
    int i = get_group_id(0) * 256 + get_local_id(0);
    int row = i % n, column = i / n;
    if (i < count) {
        float centre = image[i];
        float north = image[before[row] + n * column] - centre, south = image[after[row] + n * column] - centre;
        float west = image[row + n * before[column]] - centre, east = image[row + n * after[column]] - centre;
        float gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
        float laplacian = (north + south + west + east) / centre;
        float spread = (0.5 * gradient - laplacian * laplacian / 16.0) / ((1 + 0.25 * laplacian) * (1 + 0.25 * laplacian));
        float c = 1.0 / (1.0 + (spread - noise) / (noise * (1 + noise)));
        if (c < 0)
            c = 0;
        else if (c > 1)
            c = 1;
        coefficients[i] = c;
    }
}
