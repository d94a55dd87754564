// The software sampler, for targets that have none in hardware. Its entry points are unknown to programs.
#pragma once

#include "library.h"

// The layout of `cruller_program::cpu::Image`.
typedef struct {
    ulong pixels, row_pitch, slice_pitch;
    uint width, height, depth, order, data_type;
} Image;

// The start of `cruller_program::nvidia::Image`.
typedef struct {
    Image software;
    ulong is_texture;
} TexturedImage;

// Which axes an image has. Here the layer is always the third coordinate.
typedef enum { LINE = 1, PLANE = 2, VOLUME = 3, LAYERED = 4 } Shape;
#define AXES(shape) ((shape) & VOLUME)

// A pixel is four floats or four integers, as bits. Programs say which by the function that they call.
typedef enum { FLOATS, INTEGERS } Kind;

BUILTIN uint4 __image_load(image_handle image, Shape shape, Kind kind, uint sampler, int3 at);
BUILTIN uint4 __image_sample(image_handle image, Shape shape, Kind kind, uint sampler, float3 at);
BUILTIN uint4 __image_arrange(image_handle image, Kind kind, uint4 channels);
BUILTIN void __image_store(image_handle image, Shape shape, Kind kind, int3 at, uint4 pixel);

HELPER int3 size_of(image_handle image) {
    return (int3)(__cruller_image_width(image), __cruller_image_height(image), __cruller_image_depth(image));
}

HELPER const global Image *described(image_handle image) { return image; }
