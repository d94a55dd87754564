kernel void lennard_jones(global float4 *force, global const float4 *atoms, global const int *neighbours, int count,
                          float cutoff) {
    int i = get_global_id(0), n = get_global_size(0);
    float4 me = atoms[i], sum = 0;
    for (int j = 0; j < count; j++) {
        float4 d = me - atoms[neighbours[j * n + i]];
        float r2 = d.x * d.x + d.y * d.y + d.z * d.z + 0.1f;
        if (r2 < cutoff) {
            float inverse = 1 / r2, sixth = inverse * inverse * inverse;
            sum += d * (inverse * sixth * (1.5f * sixth - 2));
        }
    }
    force[i] = sum;
}
