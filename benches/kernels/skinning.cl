// Moves each vertex by a blend of four bones' matrices.
kernel void skinning(global float4 *out, global const float4 *vertices, global const uchar4 *bones,
                     global const float4 *weights, global const float4 *rows) {
    size_t i = get_global_id(0);
    float4 v = (float4)(vertices[i].xyz, 1), w = weights[i], moved = 0;
    uchar bone[4] = {bones[i].x, bones[i].y, bones[i].z, bones[i].w};
    float weight[4] = {w.x, w.y, w.z, w.w};
    for (int k = 0; k < 4; k++) {
        global const float4 *m = rows + 3 * (bone[k] & 63);
        moved += weight[k] * (float4)(dot(m[0], v), dot(m[1], v), dot(m[2], v), 1);
    }
    out[i] = moved;
}
