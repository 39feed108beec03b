/* The enums of the settings that are choices, where no lower layer has one, and the means to tie words to any
 * enum so that the compiler checks them. */
#pragma once

typedef enum { GV_BACKEND_AUTO, GV_BACKEND_CUDA, GV_BACKEND_CPU } gv_backend_choice;

typedef enum {
    GV_RING_AUTO,
    GV_RING_MAPPED,
    GV_RING_WRITE_COMBINED,
    GV_RING_PINNED,
    GV_RING_MANAGED,
    GV_RING_HOST,
    GV_RING_DRIVER
} gv_ring_mode;

typedef enum { GV_SHARE_OFF, GV_SHARE_OPEN, GV_SHARE_ENCRYPTED } gv_share;
typedef enum { GV_SOURCE_SIMULATOR, GV_SOURCE_CAMERA, GV_SOURCE_FILES, GV_SOURCE_STREAM } gv_source_type;
typedef enum { GV_FAILURE_CONTINUE, GV_FAILURE_SKIP, GV_FAILURE_STOP } gv_failure_policy;
typedef enum { GV_CORRELATE_LUMINANCE, GV_CORRELATE_CHANNELS } gv_colour_use;
typedef enum { GV_AXES_SPECIMEN, GV_AXES_CAMERA } gv_axes_frame;
typedef enum { GV_VECTORS_IN_ROWS, GV_VECTORS_IN_COLUMNS } gv_vector_axis;

/* Defines the list `name` for a row's `choices`, from pairs of a value and its word. A value that is left
 * out, given twice or not of this enum fails the build. GV_FLAG_CHOICES is for an enum of bits. */
#define GV_ENUM_CHOICES(name, type, ...) GV_DEFINE_CHOICES(name, type, GV_WORD_AT_VALUE, __VA_ARGS__)
#define GV_FLAG_CHOICES(name, type, ...) GV_DEFINE_CHOICES(name, type, GV_WORD_AT_BIT, __VA_ARGS__)

#define GV_DEFINE_CHOICES(name, type, WORD, ...)                                                             \
    [[maybe_unused]] static void name##_has_every_value(type value) {                                        \
        switch (value) { GV_EACH_PAIR(GV_CASE_OF, __VA_ARGS__) break; }                                      \
    }                                                                                                        \
    static const char *const name[1 GV_EACH_PAIR(GV_PLUS_ONE, __VA_ARGS__)] = {                              \
        GV_EACH_PAIR(WORD, __VA_ARGS__)}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GV_WORD_AT_VALUE(value, word) [value] = word,
#define GV_WORD_AT_BIT(value, word) [__builtin_ctz(value)] = word,
#define GV_CASE_OF(value, word) case value:
#define GV_PLUS_ONE(value, word) +1
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each rescan takes one more pair, so there may be sixteen. */
#define GV_EACH_PAIR(MACRO, ...) GV_RESCAN_4(GV_RESCAN_4(GV_RESCAN_4(GV_PAIR(MACRO, __VA_ARGS__))))
#define GV_PAIR(MACRO, a, b, ...) MACRO(a, b) __VA_OPT__(GV_NEXT_PAIR GV_PARENTHESES(MACRO, __VA_ARGS__))
#define GV_NEXT_PAIR() GV_PAIR
#define GV_PARENTHESES ()
#define GV_RESCAN_4(...) GV_RESCAN(GV_RESCAN(GV_RESCAN(GV_RESCAN(__VA_ARGS__))))
#define GV_RESCAN(...) __VA_ARGS__
