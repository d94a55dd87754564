// The software sampler's reads.
#include "format.h"
#include "srgb.h"

#define ADDRESSING(sampler) ((sampler) & 0xe)

typedef struct {
    Format format;
    Grid grid;
    Kind kind;
} Source;

HELPER Source source_of(image_handle image, Kind kind) {
    Format format = format_of(image);
    return (Source){format, grid_of(image, format), kind};
}

HELPER uint4 load_words(Source source, int index) {
    global void *pixels = source.grid.pixels;
    switch (source.format.size_shift) {
    case 0: return (uint4)(((global uchar *)pixels)[index], 0, 0, 0);
    case 1: return (uint4)(((global ushort *)pixels)[index], 0, 0, 0);
    case 2: return (uint4)(((global uint *)pixels)[index], 0, 0, 0);
    case 3: return (uint4)(((global Words2 *)pixels)[index], 0, 0);
    default: return ((global Words4 *)pixels)[index];
    }
}

// A pixel's channels in the order of memory. The border is a pixel of zeros.
HELPER int4 load_channels(Source source, int3 at, bool inside) {
    Format format = source.format;
    uint4 words = load_words(source, index_of(source.grid, at)) & (inside ? UINT_MAX : 0);
    words = format.channel_shift == 2 ? words : format.channel_shift == 1 ? words.xxyy : words.xxxx;
    uint4 sign = format.mask - greatest(format);
    return as_int4(((words >> format.offset & format.mask) ^ sign) - sign);
}

HELPER bool is_srgb(Format format) { return order_in(format.order, ORDER(sRGBA) | ORDER(sBGRA)); }

// The channels as floats, still to be multiplied by `unit`, so that a filter scales its result and not each pixel.
HELPER float4 load_floats(Source source, int3 at, bool inside) {
    Format format = source.format;
    int4 c = load_channels(source, at, inside);
    if (holds_words(format)) return as_float4(c);
    if (format.type == CLK_HALF_FLOAT)
        return __builtin_convertvector(as_half4(__builtin_convertvector(c, short4)), float4);
    if (is_srgb(format)) return (float4)(LINEAR_OF_SRGB[c.x], LINEAR_OF_SRGB[c.y], LINEAR_OF_SRGB[c.z], c.w);
    if (format.is_signed) c = __builtin_elementwise_max(c, -as_int4(greatest(format)));
    return __builtin_convertvector(c, float4);
}

// For each width of channel, the greatest value times this rounds to exactly 1.
HELPER float4 unit(Format format) {
    if (format.type == CLK_HALF_FLOAT) return 1;
    float4 inverse = 1 / __builtin_convertvector(greatest(format), float4);
    return is_srgb(format) ? (float4)(1, 1, 1, inverse.w) : inverse;
}

// From the order of memory to red, green, blue and alpha.
HELPER uint4 arrange(Source source, uint4 c) {
    uint one = source.kind == FLOATS ? as_uint(1.0f) : 1;
    switch (source.format.order) {
    case CLK_R:
    case CLK_DEPTH: return (uint4)(c.x, 0, 0, one);
    case CLK_A: return (uint4)(0, 0, 0, c.x);
    case CLK_RG: return (uint4)(c.xy, 0, one);
    case CLK_RA: return (uint4)(c.x, 0, 0, c.y);
    case CLK_RGB: return (uint4)(c.xyz, one);
    case CLK_BGRA:
    case CLK_sBGRA: return c.zyxw;
    case CLK_ARGB: return c.yzwx;
    case CLK_ABGR: return c.wzyx;
    case CLK_INTENSITY: return c.xxxx;
    case CLK_LUMINANCE: return (uint4)(c.xxx, one);
    default: return c;
    }
}

BUILTIN uint4 __image_arrange(image_handle image, Kind kind, uint4 channels) {
    return arrange((Source){.format.order = __cruller_image_order(image), .kind = kind}, channels);
}

// Even a product with 1 changes the bits of a signalling NaN.
HELPER uint4 finish(Source source, float4 channels) {
    return arrange(source, as_uint4(holds_words(source.format) ? channels : channels * unit(source.format)));
}

// A coordinate that is safe to load from, and whether it stands for a pixel and not for the border.
typedef struct {
    int at;
    bool inside;
} Place;

HELPER int clamped(int at, int size) { return __builtin_elementwise_min(__builtin_elementwise_max(at, 0), size - 1); }

// CLK_ADDRESS_NONE clamps too, so that no coordinate faults. A repeating coordinate is at most one pixel outside.
HELPER Place place_of(int at, int size, uint sampler) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) at += at < 0 ? size : at >= size ? -size : 0;
    return (Place){clamped(at, size), (ADDRESSING(sampler) != CLK_ADDRESS_CLAMP) | ((uint)at < (uint)size)};
}

BUILTIN uint4 __image_load(image_handle image, Shape shape, Kind kind, uint sampler, int3 at) {
    Source source = source_of(image, kind);
    int3 size = size_of(image);
    Place x = place_of(at.x, size.x, sampler), y = {0, true}, z = {0, true};
    if (AXES(shape) >= PLANE) y = place_of(at.y, size.y, sampler);
    if (shape == VOLUME) z = place_of(at.z, size.z, sampler);
    if (shape & LAYERED) z.at = clamped(at.z, size.z);

    at = (int3)(x.at, y.at, z.at);
    bool inside = x.inside & y.inside & z.inside;
    if (kind == INTEGERS) return arrange(source, as_uint4(load_channels(source, at, inside)));
    return finish(source, load_floats(source, at, inside));
}

// Keeps a coordinate within reach of int. A NaN becomes -1.
HELPER float tamed(float at, int size) {
    at = at > -1 ? at : -1;
    return at < size ? at : size;
}

// A coordinate in pixels, folded into the image if the sampler repeats.
HELPER float in_pixels(float at, int size, uint sampler) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) at -= __builtin_elementwise_floor(at);
    if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        at = __builtin_elementwise_abs(at - 2 * __builtin_elementwise_roundeven(0.5f * at));
    return at * (sampler & CLK_NORMALIZED_COORDS_TRUE ? size : 1);
}

HELPER int nearest(float at, int size, uint sampler) {
    return __builtin_elementwise_floor(tamed(in_pixels(at, size, sampler), size));
}

// The two pixels around a coordinate, and the weight of the second.
typedef struct {
    Place first, second;
    float weight;
} Span;

HELPER Span span_of(float at, int size, uint sampler) {
    float centred = tamed(in_pixels(at, size, sampler) - 0.5f, size), first = __builtin_elementwise_floor(centred);
    return (Span){place_of(first, size, sampler), place_of((int)first + 1, size, sampler), centred - first};
}

HELPER float4 blend(float4 first, float4 second, float weight) {
#pragma clang fp contract(on)
    return (second - first) * weight + first;
}

HELPER float4 filter_line(Source source, Span x, Place y, Place z) {
    bool inside = y.inside & z.inside;
    return blend(load_floats(source, (int3)(x.first.at, y.at, z.at), inside & x.first.inside),
                 load_floats(source, (int3)(x.second.at, y.at, z.at), inside & x.second.inside), x.weight);
}

HELPER float4 filter_plane(Source source, Span x, Span y, Place z) {
    return blend(filter_line(source, x, y.first, z), filter_line(source, x, y.second, z), y.weight);
}

HELPER uint4 filter(image_handle image, Shape shape, uint sampler, float3 at, int layer) {
    Source source = source_of(image, FLOATS);
    int3 size = size_of(image);
    Span x = span_of(at.x, size.x, sampler), y = span_of(at.y, size.y, sampler), z = span_of(at.z, size.z, sampler);
    Place slice = {shape & LAYERED ? clamped(layer, size.z) : 0, true};
    if (AXES(shape) == LINE) return finish(source, filter_line(source, x, (Place){0, true}, slice));
    if (AXES(shape) == PLANE) return finish(source, filter_plane(source, x, y, slice));
    return finish(source, blend(filter_plane(source, x, y, z.first), filter_plane(source, x, y, z.second), z.weight));
}

BUILTIN uint4 __image_sample(image_handle image, Shape shape, Kind kind, uint sampler, float3 at) {
    int3 size = size_of(image);
    int layer = __builtin_elementwise_roundeven(tamed(at.z, size.z));
    if (kind == FLOATS && sampler & CLK_FILTER_LINEAR) return filter(image, shape, sampler, at, layer);
    int z = shape & LAYERED ? layer : nearest(at.z, size.z, sampler);
    return __image_load(image, shape, kind, sampler,
                        (int3)(nearest(at.x, size.x, sampler), nearest(at.y, size.y, sampler), z));
}
