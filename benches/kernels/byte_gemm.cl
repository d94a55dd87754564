// A product of matrices of signed bytes, the second of them transposed.
kernel void byte_gemm(global int *c, global const char4 *a, global const char4 *b, int n, int depth) {
    int column = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int k = 0; k < depth / 4; k++) {
        int4 products = convert_int4(a[row * depth / 4 + k]) * convert_int4(b[column * depth / 4 + k]);
        sum += products.x + products.y + products.z + products.w;
    }
    c[row * n + column] = sum;
}
