// A blur that keeps edges, on pixels of four bytes.
kernel void bilateral(global uchar4 *out, global const uchar4 *in, int width, int height, int radius, float range) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (any(at >= (int2)(width, height)))
        return;
    float4 centre = convert_float4(in[at.y * width + at.x]), sum = 0;
    float total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int2 p = clamp(at + (int2)(dx, dy), (int2)0, (int2)(width - 1, height - 1));
            float4 colour = convert_float4(in[mad24(p.y, width, p.x)]), change = colour - centre;
            float weight = native_exp(-(dx * dx + dy * dy) / 8.0f - dot(change.xyz, change.xyz) * range);
            sum += weight * colour, total += weight;
        }
    out[at.y * width + at.x] = convert_uchar4_sat_rte(sum / total);
}
