/* libgpuvision: gpuvisiond's stages on images in memory, with no daemon.
 *
 * Every call returns when its work is done. The library never prints, ends the process or handles a signal.
 * Objects share nothing, and each may be used from any thread; calls on one object take turns.
 *
 * `settings` is a JSON object as in the daemon's configuration file, or NULL for the defaults. A call that
 * fails returns NULL or false, and fills in `error` unless that is NULL. */
#ifndef GPUVISION_H
#define GPUVISION_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    char code[16]; /* as the daemon's: "invalid", "limit", "unavailable", "state", "memory", "device", ... */
    char message[496];
} gpuvision_error;

typedef enum {
    GPUVISION_UINT8,
    GPUVISION_INT8,
    GPUVISION_UINT16,
    GPUVISION_INT16,
    GPUVISION_UINT32,
    GPUVISION_INT32,
    GPUVISION_UINT64,
    GPUVISION_INT64,
    GPUVISION_FLOAT16,
    GPUVISION_FLOAT32,
    GPUVISION_FLOAT64
} gpuvision_type;

/* An array in C order, which owns nothing. An image is [height, width], or [height, width, 3] for RGB. */
typedef struct {
    const void *data;
    gpuvision_type type;
    int rank;
    size_t shape[4];
    size_t pitch; /* bytes from one row to the next; 0 where rows follow each other */
    bool on_gpu;  /* `data` is read after the work already queued on CUDA's legacy default stream */
} gpuvision_array;

const char *gpuvision_version(void);

/* Results. A result owns its arrays, and may outlive what made it. */
typedef struct gpuvision_result gpuvision_result;

void gpuvision_result_free(gpuvision_result *result);

/* An array of the topic "field", "gauges", "matches", "sobel" or "nearest"; NULL if there is none. */
const gpuvision_array *gpuvision_result_array(const gpuvision_result *result, const char *topic,
                                              const char *name);

/* A member of a topic's header, such as "grid.step" or "points_ok"; NaN if there is no such number. */
double gpuvision_result_number(const gpuvision_result *result, const char *topic, const char *name);

/* A JSON object with each topic's header, whose "arrays" lists the names, types, shapes and units. It lives
 * as long as the result. */
const char *gpuvision_result_json(const gpuvision_result *result);

/* Pipelines. The `pipeline` setting defaults to correlation, strain and, if any are listed, gauges. */
typedef struct gpuvision_pipeline gpuvision_pipeline;

enum { GPUVISION_RESULTS_ON_DEVICE = 1 /* with a GPU, results lie in its memory */ };

gpuvision_pipeline *gpuvision_pipeline_new(const char *settings, unsigned flags, gpuvision_error *error);
void gpuvision_pipeline_free(gpuvision_pipeline *pipeline);

/* The index of its GPU, or -1 on the CPU. */
int gpuvision_pipeline_gpu(const gpuvision_pipeline *pipeline);

/* Begins a test, and fixes the size and type of its images. `mask` is NULL, or an image in host memory whose
 * non-zero pixels are specimen, in place of the correlation.mask file. After a failure there is no reference.
 */
bool gpuvision_pipeline_reference(gpuvision_pipeline *pipeline, const gpuvision_array *image,
                                  const gpuvision_array *mask, gpuvision_error *error);

/* Runs the stages on the test's next image. A pipeline of `sobel` alone needs no reference. */
gpuvision_result *gpuvision_pipeline_process(gpuvision_pipeline *pipeline, const gpuvision_array *image,
                                             gpuvision_error *error);

/* The same two for a pipeline with stereo.calibration. The images are camera 0's and camera 1's, of one size
 * and type, and the mask is camera 0's. */
bool gpuvision_pipeline_reference_pair(gpuvision_pipeline *pipeline, const gpuvision_array *first,
                                       const gpuvision_array *second, const gpuvision_array *mask,
                                       gpuvision_error *error);
gpuvision_result *gpuvision_pipeline_process_pair(gpuvision_pipeline *pipeline, const gpuvision_array *first,
                                                  const gpuvision_array *second, gpuvision_error *error);

/* The exact k nearest train vectors of each query vector, as "index" and "distance". The sets are of rank 2,
 * in host memory, with no pitch. `metric` is "sad", "ssd" or "hamming". */
gpuvision_result *gpuvision_nearest(const gpuvision_array *query, const gpuvision_array *train,
                                    const char *metric, int k, const char *settings, gpuvision_error *error);

/* Zeroed memory of the back end that the settings choose: a GPU's, or else ordinary pages. */
typedef struct gpuvision_memory gpuvision_memory;

gpuvision_memory *gpuvision_memory_new(const char *settings, size_t bytes, gpuvision_error *error);
void gpuvision_memory_free(gpuvision_memory *memory);
void *gpuvision_memory_data(const gpuvision_memory *memory); /* aligned to 256 bytes */
int gpuvision_memory_gpu(const gpuvision_memory *memory);    /* its index, or -1 */

/* Copies rows between any two places that this GPU, or for -1 the CPU, can reach, after the work on the
 * legacy default stream. With no rows it only waits for that work. */
bool gpuvision_copy(int gpu, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
                    size_t rows, gpuvision_error *error);

#ifdef __cplusplus
}
#endif

#endif
