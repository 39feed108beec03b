/* The table of stages. A row gives a stage its number, its word in the `pipeline` setting, its topic and its
 * flag among the costs of a change. Its operations are gv_NAME_stage, in a file of pipeline/stages/.
 *
 *     MAKES(ID, name, topic, its word in `rebuilt`)   makes a result, when `pipeline` lists it
 *     EXTENDS(ID, name, the maker's ID)               adds to that result, in the order of the rows
 *     OPTION(ID, name)                                a word of `pipeline` that some stage heeds */
#pragma once

#define GV_STAGES(MAKES, EXTENDS, OPTION)                                                                    \
    MAKES(SOBEL, sobel, "sobel", "sobel")                                                                    \
    MAKES(FIELD, correlation, "field", "field")                                                              \
    OPTION(STRAIN, strain)                                                                                   \
    MAKES(GAUGES, gauges, "gauges", "gauges")                                                                \
    MAKES(MATCHES, match, "matches", "match")                                                                \
    EXTENDS(AXES, axes, FIELD)                                                                               \
    EXTENDS(FIELD_SCALE, field_scale, FIELD)                                                                 \
    EXTENDS(DERIVE, derive, FIELD)                                                                           \
    EXTENDS(PROBES, probes, FIELD)                                                                           \
    EXTENDS(GAUGE_SCALE, gauge_scale, GAUGES)                                                                \
    EXTENDS(FATIGUE, fatigue, GAUGES)

#define GV_SKIP_ROW(...)
#define GV_MAKERS(ROW) GV_STAGES(ROW, GV_SKIP_ROW, GV_SKIP_ROW)
#define GV_EXTENDERS(ROW) GV_STAGES(GV_SKIP_ROW, ROW, GV_SKIP_ROW)
#define GV_PIPELINE_WORDS(ROW) GV_STAGES(ROW, GV_SKIP_ROW, ROW)

/* The makers come first, so a maker's number is also that of its result. */
#define GV_STAGE_ID(ID, ...) GV_STAGE_##ID,
typedef enum { GV_MAKERS(GV_STAGE_ID) GV_EXTENDERS(GV_STAGE_ID) GV_STAGE_COUNT } gv_stage_id;

#define GV_RESULT_ID(ID, ...) GV_RESULT_OF_##ID,
enum { GV_MAKERS(GV_RESULT_ID) GV_RESULT_COUNT };

/* The bits of gv_settings_choices(settings, "pipeline"). */
#define GV_WORD_INDEX(ID, ...) GV_WORD_OF_##ID,
#define GV_LISTS_FLAG(ID, ...) GV_LISTS_##ID = 1 << GV_WORD_OF_##ID,
enum { GV_PIPELINE_WORDS(GV_WORD_INDEX) };
enum { GV_PIPELINE_WORDS(GV_LISTS_FLAG) };

/* A set of stages has bit i for stage i. */
typedef unsigned gv_stage_set;
constexpr gv_stage_set GV_ALL_STAGES = (1U << GV_STAGE_COUNT) - 1;

#define GV_EACH_STAGE(id, set)                                                                               \
    for (gv_stage_id id = 0; (id) < GV_STAGE_COUNT; (id)++)                                                  \
        if ((set) & (1U << (id)))
