// Interpolates the two colours that each pixel of a Bayer sensor lacks.
#define RAW(dx, dy) raw[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)]

kernel void demosaic(global ushort4 *out, global const ushort *raw, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    uint own = RAW(0, 0), across = (RAW(-1, 0) + RAW(1, 0)) / 2, down = (RAW(0, -1) + RAW(0, 1)) / 2;
    uint4 colour;
    if ((x + y) & 1) {
        colour = (uint4)(across, own, down, 0);
    } else {
        colour = (uint4)(own, (across + down) / 2, (RAW(-1, -1) + RAW(1, -1) + RAW(-1, 1) + RAW(1, 1)) / 4, 0);
    }
    out[y * width + x] = convert_ushort4(y & 1 ? colour.zyxw : colour);
}
