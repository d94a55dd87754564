// Red, green and blue bytes to hue, saturation and value.
kernel void to_hsv(global float4 *out, global const uchar4 *pixels) {
    float4 c = convert_float4(pixels[get_global_id(0)]) / 255;
    float most = fmax(c.x, fmax(c.y, c.z)), range = most - fmin(c.x, fmin(c.y, c.z)), hue = 0;
    if (range > 0) {
        if (most == c.x)
            hue = (c.y - c.z) / range + (c.y < c.z ? 6 : 0);
        else if (most == c.y)
            hue = (c.z - c.x) / range + 2;
        else
            hue = (c.x - c.y) / range + 4;
    }
    out[get_global_id(0)] = (float4)(hue / 6, most > 0 ? range / most : 0, most, c.w);
}
