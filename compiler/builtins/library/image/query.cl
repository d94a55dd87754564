// The sizes and formats of images.
// Built for each pointer width.
#include "image.h"

#define QUERY(Result, name, type, value) \
    QUERY_WITH(read_only, Result, name, type, value) \
    QUERY_WITH(write_only, Result, name, type, value) \
    QUERY_WITH(read_write, Result, name, type, value)
#define QUERY_WITH(access, Result, name, type, value) \
    BUILTIN Result get_image_##name(access type handle) { \
        image_handle image = __cruller_image(handle); \
        return value; \
    }

#define LINES(type) \
    DECLARE_HANDLES(type) \
    QUERY(int, channel_order, type, __cruller_image_order(image)) \
    QUERY(int, channel_data_type, type, __cruller_image_data_type(image)) \
    QUERY(int, width, type, __cruller_image_width(image))
#define ROWS(type) LINES(type) QUERY(int, height, type, __cruller_image_height(image))
#define PLANES(type) ROWS(type) QUERY(int2, dim, type, size_of(image).xy)
#define LAYERS(type) QUERY(size_t, array_size, type, __cruller_image_depth(image))

LINES(image1d_t)
LINES(image1d_buffer_t)
LINES(image1d_array_t)
LAYERS(image1d_array_t)
PLANES(image2d_t)
PLANES(image2d_depth_t)
PLANES(image2d_array_t)
LAYERS(image2d_array_t)
PLANES(image2d_array_depth_t)
LAYERS(image2d_array_depth_t)
ROWS(image3d_t)
QUERY(int, depth, image3d_t, __cruller_image_depth(image))
QUERY(int4, dim, image3d_t, (int4)(size_of(image), 0))
