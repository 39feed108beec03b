/* The shared correlation items as CPU kernels. */
#include "cpu/cpu.h"
#include "cpu/dic/group.h"

#include "compute/dic/kernel/items.h"

#define POINT_KERNEL(name, arguments) GV_CPU_FOR_EACH(name, arguments, gv_##name##_item, 1024)
#define LANE_KERNEL(name, arguments, grain) GV_CPU_FOR_EACH(name, arguments, gv_##name##_item, grain)

#define TALLY_KERNEL(name, arguments)                                                                        \
    static void name##_span(const arguments *track, int span) {                                              \
        uint8_t counts[GV_TALLY_FLAGS] = {};                                                                 \
        for (int i = span * GV_TALLY_SPAN; i < gv_min((span + 1) * GV_TALLY_SPAN, track->count); i++)        \
            for (unsigned flags = gv_##name##_item(track, i); flags != 0; flags &= flags - 1)                \
                counts[__builtin_ctz(flags)]++;                                                              \
        memcpy(track->tallies + (size_t)span * GV_TALLY_FLAGS, counts, sizeof counts);                       \
    }                                                                                                        \
    GV_CPU_FOR_EACH(name##_spans, arguments, name##_span, 8)                                                 \
    static void name(gv_queue *queue, const arguments *track, int count) {                                   \
        name##_spans(queue, track, gv_div_up(count, GV_TALLY_SPAN));                                         \
    }

GV_DIC_POINT_KERNELS(POINT_KERNEL)
GV_DIC_TALLY_KERNELS(TALLY_KERNEL)
GV_DIC_LANE_KERNELS(LANE_KERNEL)

void GV_ISA_NAME(gv_cpu_prefilter)(gv_queue *queue, const gv_prefilter_args *args);

#define DECLARATION(name, arguments, grain)                                                                  \
    void GV_ISA_NAME(gv_cpu_##name)(gv_queue *, const arguments *, int);
GV_DIC_ROBUST_KERNELS(DECLARATION)

#define ENTRY(name, ...) name,
#define ROBUST_ENTRY(name, ...) GV_ISA_NAME(gv_cpu_##name),
const gv_dic_kernels GV_ISA_NAME(gv_cpu_dic_kernels) = {
    GV_ISA_NAME(gv_cpu_prefilter), GV_DIC_POINT_KERNELS(ENTRY) GV_DIC_TALLY_KERNELS(ENTRY)
                                       GV_DIC_LANE_KERNELS(ENTRY) GV_DIC_ROBUST_KERNELS(ROBUST_ENTRY)};
