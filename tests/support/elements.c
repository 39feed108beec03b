#include "support/elements.h"

#include <stdint.h>
#include <string.h>

// clang-format off
#define EACH_TYPE(CASE) \
    CASE(GV_U8, uint8_t) CASE(GV_I8, int8_t) CASE(GV_U16, uint16_t) CASE(GV_I16, int16_t) \
    CASE(GV_U32, uint32_t) CASE(GV_I32, int32_t) CASE(GV_U64, uint64_t) CASE(GV_I64, int64_t) \
    CASE(GV_F32, float) CASE(GV_F64, double)
// clang-format on

#define GET(name, type)                                                                                      \
    case name: {                                                                                             \
        type element;                                                                                        \
        memcpy(&element, (const char *)data + index * sizeof element, sizeof element);                       \
        return (double)element;                                                                              \
    }

#define SET(name, type)                                                                                      \
    case name:                                                                                               \
        memcpy((char *)data + index * sizeof(type), &(type){(type)value}, sizeof(type));                     \
        return;

double gv_test_element(const void *data, gv_dtype dtype, size_t index) {
    switch (dtype) {
        EACH_TYPE(GET)
    default:
        g_assert_not_reached();
    }
}

void gv_test_set_element(void *data, gv_dtype dtype, size_t index, double value) {
    switch (dtype) {
        EACH_TYPE(SET)
    default:
        g_assert_not_reached();
    }
}
