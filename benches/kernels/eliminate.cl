// One step of Gaussian elimination, with rows along the first dimension.
kernel void eliminate(global float *out, global const float *matrix, int n, int pivot) {
    int row = get_global_id(0) + pivot + 1, column = get_global_id(1) + pivot;
    if (row < n && column < n) {
        float factor = matrix[row * n + pivot] / matrix[pivot * n + pivot];
        out[row * n + column] = matrix[row * n + column] - factor * matrix[pivot * n + column];
    }
}
