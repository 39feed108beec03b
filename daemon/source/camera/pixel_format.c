#include "source/camera/pixel_format.h"

#include <arv.h>
#include <string.h>

typedef struct {
    const char *name;
    uint32_t code;
    int bits;
    gv_packing packing;
    gv_colour colour;
} pixel_format;

#define BAYER(tile, ending, code, bits, packing)                                                             \
    {"Bayer" #tile ending, ARV_PIXEL_FORMAT_BAYER_##tile##_##code, bits, packing, GV_COLOUR_BAYER_##tile}
#define BAYERS(...)                                                                                          \
    BAYER(RG, __VA_ARGS__), BAYER(GR, __VA_ARGS__), BAYER(GB, __VA_ARGS__), BAYER(BG, __VA_ARGS__)

static const pixel_format formats[] = {
    {"Mono8", ARV_PIXEL_FORMAT_MONO_8, 8, GV_PACKING_PLAIN, GV_COLOUR_MONO},
    {"Mono10", ARV_PIXEL_FORMAT_MONO_10, 10, GV_PACKING_PLAIN, GV_COLOUR_MONO},
    {"Mono12", ARV_PIXEL_FORMAT_MONO_12, 12, GV_PACKING_PLAIN, GV_COLOUR_MONO},
    {"Mono14", ARV_PIXEL_FORMAT_MONO_14, 14, GV_PACKING_PLAIN, GV_COLOUR_MONO},
    {"Mono16", ARV_PIXEL_FORMAT_MONO_16, 16, GV_PACKING_PLAIN, GV_COLOUR_MONO},
    /* Aravis has no names for these two codes of the Pixel Format Naming Convention. */
    {"Mono10p", 0x010a0046, 10, GV_PACKING_LSB, GV_COLOUR_MONO},
    {"Mono12p", 0x010c0047, 12, GV_PACKING_LSB, GV_COLOUR_MONO},
    {"Mono10Packed", ARV_PIXEL_FORMAT_MONO_10_PACKED, 10, GV_PACKING_GIGE, GV_COLOUR_MONO},
    {"Mono12Packed", ARV_PIXEL_FORMAT_MONO_12_PACKED, 12, GV_PACKING_GIGE, GV_COLOUR_MONO},
    {"RGB8", ARV_PIXEL_FORMAT_RGB_8_PACKED, 8, GV_PACKING_PLAIN, GV_COLOUR_RGB},
    {"BGR8", ARV_PIXEL_FORMAT_BGR_8_PACKED, 8, GV_PACKING_PLAIN, GV_COLOUR_BGR},
    {"RGB8Packed", ARV_PIXEL_FORMAT_RGB_8_PACKED, 8, GV_PACKING_PLAIN, GV_COLOUR_RGB},
    {"BGR8Packed", ARV_PIXEL_FORMAT_BGR_8_PACKED, 8, GV_PACKING_PLAIN, GV_COLOUR_BGR},
    BAYERS("8", 8, 8, GV_PACKING_PLAIN),
    BAYERS("10", 10, 10, GV_PACKING_PLAIN),
    BAYERS("12", 12, 12, GV_PACKING_PLAIN),
    BAYERS("16", 16, 16, GV_PACKING_PLAIN),
    BAYERS("10p", 10P, 10, GV_PACKING_LSB),
    BAYERS("12p", 12P, 12, GV_PACKING_LSB),
    BAYERS("10Packed", 10_PACKED, 10, GV_PACKING_GIGE),
    BAYERS("12Packed", 12_PACKED, 12, GV_PACKING_GIGE),
};

bool gv_pixel_format_check(const char *name, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            return true;
    return gv_fail(
        error, GV_ERROR_INVALID,
        "the pixel format %s is not supported; use Mono8, Mono10, Mono12, Mono14, Mono16, Mono10p, "
        "Mono12p, Mono10Packed, Mono12Packed, RGB8, BGR8 or a Bayer format",
        name);
}

static size_t row_bits(uint32_t code, int width) {
    return (size_t)width * ARV_PIXEL_FORMAT_BIT_PER_PIXEL(code);
}

size_t gv_pixel_format_row_bytes(uint32_t code, int width) {
    return (row_bits(code, width) + 7) / 8;
}

bool gv_pixel_format_layout(uint32_t code, int width, int height, size_t padding, gv_image_layout *layout) {
    for (const pixel_format *format = formats; format < formats + G_N_ELEMENTS(formats); format++) {
        if (format->code != code)
            continue;
        /* Without line padding, a packed row that ends inside a byte shares it with the next. */
        bool runs_on = padding == 0 && row_bits(code, width) % 8 != 0;
        *layout = (gv_image_layout){.width = width,
                                    .height = height,
                                    .dtype = format->bits > 8 ? GV_U16 : GV_U8,
                                    .bits = format->bits % 8 ? format->bits : 0,
                                    .packing = format->packing,
                                    .colour = format->colour,
                                    .stride = runs_on ? 0 : gv_pixel_format_row_bytes(code, width) + padding};
        return true;
    }
    return false;
}
