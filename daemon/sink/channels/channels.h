/* The sink that gives each frame the values of the external channels at its time, on the `channels` topic.
 * A frame waits, off the threads, for the samples that follow it. The engine owns the sink. Any thread. */
#pragma once

#include "engine/engine.h"
#include "lab/load_feed.h"

typedef struct gv_channels gv_channels;

extern const gv_sink_ops gv_channels_ops;

/* Adds the sink to an engine that is not open yet. With `listen`, it takes samples on load.endpoint once
 * channels are declared. */
gv_channels *gv_channels_attach(gv_engine *engine, bool listen, GError **error);

/* Before the engine opens: has a machine's file, which must outlive the engine, give its channel's values. */
void gv_channels_follow(gv_channels *channels, gv_load_feed *feed);

/* Adds the topic's arrays, which borrow the values. */
void gv_channels_add_arrays(size_t count, size_t gauges, const double *values, const double *stress,
                            const float *strain, gv_array_list *arrays);

/* Adds the names and shapes of the topic's arrays; none if no channel is declared. */
void gv_channels_describe(const gv_overview *overview, gv_array_list *arrays);

/* Takes one sample or a list of them: all, or none. */
bool gv_channels_feed(gv_channels *channels, const cJSON *samples, GError **error);

/* Shows every sample to one further party, or to none for NULL. An observer may raise events. */
typedef void gv_sample_observer(void *data, int channel, int64_t time_ns, double value);
void gv_channels_observe(gv_channels *channels, gv_sample_observer *observer, void *data);
