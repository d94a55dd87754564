// read_image and write_image for the type imageT_t, on the hardware's sampler or on ours.
// Built for each T of: 1d 1d_buffer 1d_array 2d 2d_array 2d_depth 2d_array_depth 3d
#include "image.h"

// clang-format off
//                                shape            width   as x, y, z or layer   depth  sampled
#define FACTS_1d(F)             F(LINE,             ,      (at, 0, 0),           0,     1, )
#define FACTS_1d_buffer(F)      F(LINE,             ,      (at, 0, 0),           0,     0, )
#define FACTS_1d_array(F)       F(LINE | LAYERED,  2,      (at.x, 0, at.y),      0,     1, )
#define FACTS_2d(F)             F(PLANE,           2,      (at, 0),              0,     1, )
#define FACTS_2d_array(F)       F(PLANE | LAYERED, 4,      (at.xyz),             0,     1, )
#define FACTS_2d_depth(F)       F(PLANE,           2,      (at, 0),              1,     1, )
#define FACTS_2d_array_depth(F) F(PLANE | LAYERED, 4,      (at.xyz),             1,     1, )
#define FACTS_3d(F)             F(VOLUME,          4,      (at.xyz),             0,     1, )
// clang-format on

#define IMAGE JOIN3(image, T, _t)
#define SHAPE (JOIN(FACTS_, T)(COLUMN_0))
#define COORDINATES(element) VECTOR(element, JOIN(FACTS_, T)(COLUMN_1))
#define SPREAD(element) (element##3) JOIN(FACTS_, T)(COLUMN_2)
#define IS_DEPTH JOIN(FACTS_, T)(COLUMN_3)
#define IS_SAMPLED JOIN(FACTS_, T)(COLUMN_4)

DECLARE_HANDLES(IMAGE)

// The hardware takes the layer straight after the last coordinate.
#define FOR_HARDWARE(at) at.x, SHAPE == (LINE | LAYERED) ? at.z : at.y, SHAPE == (LINE | LAYERED) ? 0 : at.z

HELPER bool is_texture(image_handle image) {
    if (SHAPE != PLANE || !__cruller_has_textures()) return false;
    return __cruller_only_textures() || ((const global TexturedImage *)image)->is_texture;
}

HELPER uint4 load_read_write(image_handle image, Kind kind, int3 at) {
    if (__cruller_has_sampler()) return __cruller_image_load(image, FOR_HARDWARE(at));
    return __image_load(image, SHAPE, kind, CLK_ADDRESS_NONE, at);
}

HELPER uint4 sample(image_handle image, Kind kind, uint sampler, float3 at) {
    if (__cruller_has_sampler()) return __cruller_image_sample(image, sampler, FOR_HARDWARE(at));
    if (is_texture(image)) return __image_arrange(image, kind, __cruller_image_sample(image, sampler, at.x, at.y, 0));
    return __image_sample(image, SHAPE, kind, sampler, at);
}

HELPER uint4 sample(image_handle image, Kind kind, uint sampler, int3 at) {
    if (!__cruller_has_sampler() && !is_texture(image)) return __image_load(image, SHAPE, kind, sampler, at);
    float3 centre = (float3)(0.5f, AXES(SHAPE) >= PLANE ? 0.5f : 0, SHAPE == VOLUME ? 0.5f : 0);
    return sample(image, kind, sampler, __builtin_convertvector(at, float3) + centre);
}

HELPER uint4 load_read_only(image_handle image, Kind kind, int3 at) {
    if (is_texture(image)) return sample(image, kind, CLK_ADDRESS_NONE | CLK_FILTER_NEAREST, at);
    return load_read_write(image, kind, at);
}

HELPER void store(image_handle image, Kind kind, int3 at, uint4 pixel) {
    if (__cruller_has_sampler())
        __cruller_image_store(image, FOR_HARDWARE(at), pixel);
    else
        __image_store(image, SHAPE, kind, at, pixel);
}

// F(suffix, Pixel, kind, from bits, to bits)
#if IS_DEPTH
#define FOR_PIXELS(F) F(f, float, FLOATS, as_float(bits.x), as_uint4((float4)pixel))
#else
#define FOR_PIXELS(F) \
    F(f, float4, FLOATS, as_float4(bits), as_uint4(pixel)) \
    F(h, half4, FLOATS, __builtin_convertvector(as_float4(bits), half4), \
      as_uint4(__builtin_convertvector(pixel, float4))) \
    F(i, int4, INTEGERS, as_int4(bits), as_uint4(pixel)) \
    F(ui, uint4, INTEGERS, bits, pixel)
#endif

#define LOAD(access, suffix, Pixel, kind, from_bits) \
    BUILTIN Pixel read_image##suffix(access IMAGE image, COORDINATES(int) at) { \
        uint4 bits = load_##access(__cruller_image(image), kind, SPREAD(int)); \
        return from_bits; \
    }
#define SAMPLE(element, suffix, Pixel, kind, from_bits) \
    BUILTIN Pixel read_image##suffix(read_only IMAGE image, sampler_t sampler, COORDINATES(element) at) { \
        uint4 bits = sample(__cruller_image(image), kind, __cruller_sampler_bits(sampler), SPREAD(element)); \
        return from_bits; \
    }
#define STORE(access, suffix, Pixel, kind, to_bits) \
    BUILTIN void write_image##suffix(access IMAGE image, COORDINATES(int) at, Pixel pixel) { \
        store(__cruller_image(image), kind, SPREAD(int), to_bits); \
    }

#define UNSAMPLED(suffix, Pixel, kind, from_bits, to_bits) \
    LOAD(read_only, suffix, Pixel, kind, from_bits) \
    LOAD(read_write, suffix, Pixel, kind, from_bits) \
    STORE(write_only, suffix, Pixel, kind, to_bits) \
    STORE(read_write, suffix, Pixel, kind, to_bits)
FOR_PIXELS(UNSAMPLED)

#if IS_SAMPLED
#define SAMPLED(suffix, Pixel, kind, from_bits, to_bits) \
    SAMPLE(int, suffix, Pixel, kind, from_bits) SAMPLE(float, suffix, Pixel, kind, from_bits)
FOR_PIXELS(SAMPLED)
#endif
