kernel void heat3d(global float *out, global const float *in, uint nx, uint ny, uint nz) {
    uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), plane = nx * ny;
    if (x == 0 || y == 0 || z == 0 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
    uint i = z * plane + y * nx + x;
    out[i] = 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - plane] + in[i + plane]);
}
