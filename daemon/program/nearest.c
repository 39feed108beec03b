/* gpuvisiond nearest: the neighbour search over two .npy files. */
#include "schema/nearest.h"
#include "formats/npy.h"
#include "program/program.h"

#include <errno.h>

typedef struct {
    gv_nearest_params params;
    const char *query, *train, *out;
} request;

static bool read_request(request *wanted, char **operands, const char *metric, const char *k,
                         GError **error) {
    if (g_strv_length(operands) != 2)
        return gv_fail(error, GV_ERROR_INVALID, "nearest takes two files, QUERY.npy and TRAIN.npy");
    if (!metric || !k || !wanted->out)
        return gv_fail(error, GV_ERROR_INVALID, "nearest needs %s",
                       !metric ? "--metric sad, ssd or hamming"
                       : !k    ? "--k K"
                               : "--out DIR");
    if (!gv_metric_parse(metric, "--metric", &wanted->params.metric, error))
        return false;
    gint64 count = 0;
    if (!g_ascii_string_to_signed(k, 10, 1, GV_NEAREST_MAX_K, &count, nullptr))
        return gv_fail(error, GV_ERROR_INVALID, "--k: must be a whole number from 1 to %d, not \"%s\"",
                       GV_NEAREST_MAX_K, k);
    wanted->params.k = (int)count;
    wanted->query = operands[0];
    wanted->train = operands[1];
    return true;
}

/* The vectors live in the returned bytes. */
static GBytes *read_vectors(const char *path, const gv_settings *settings, gv_vectors *vectors,
                            GError **error) {
    gv_array array;
    g_autoptr(GBytes) content = gv_npy_read(path, &array, error);
    return content && gv_vectors_of(&array, path, settings, vectors, error) ? g_steal_pointer(&content)
                                                                            : nullptr;
}

static bool make_folder(const char *folder, GError **error) {
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return gv_fail(error, GV_ERROR_IO, "cannot make the folder %s: %s", folder, g_strerror(errno));
    return true;
}

static bool write_results(const gv_array_list *arrays, const char *folder, GError **error) {
    for (int i = 0; i < arrays->count; i++) {
        g_autofree char *path = g_strdup_printf("%s/%s.npy", folder, arrays->items[i].name);
        if (!gv_npy_write(path, &arrays->items[i], error))
            return false;
    }
    return true;
}

static bool search(const request *wanted, const gv_settings *settings, gv_backend_maker *make_backend,
                   GError **error) {
    gv_vectors query, train;
    g_autoptr(GBytes) query_bytes = read_vectors(wanted->query, settings, &query, error);
    g_autoptr(GBytes) train_bytes =
        query_bytes ? read_vectors(wanted->train, settings, &train, error) : nullptr;
    gv_backend *backend = train_bytes ? make_backend(settings, error) : nullptr;
    if (!backend)
        return false;
    gv_nearest *nearest = gv_nearest_new(backend, &wanted->params, &query, &train, error);
    bool done = nearest && make_folder(wanted->out, error) && gv_nearest_run(nearest, error) &&
                write_results(gv_nearest_result(nearest), wanted->out, error);
    gv_nearest_free(nearest);
    gv_backend_free(backend);
    return done;
}

int gv_nearest_main(int argc, char **argv, gv_backend_maker *make_backend) {
    g_autofree char *metric = nullptr, *k = nullptr, *out = nullptr;
    const GOptionEntry entries[] = {
        {"metric", 0, 0, G_OPTION_ARG_STRING, &metric, "The distance", "sad|ssd|hamming"},
        {"k", 0, 0, G_OPTION_ARG_STRING, &k, "How many neighbours each query gets, from 1 to 256", "K"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "The folder for index.npy and distance.npy", "DIR"},
        {0}};
    g_auto(gv_arguments) arguments = {};
    g_autoptr(GError) error = nullptr;
    if (!gv_arguments_parse(&arguments, argc, argv,
                            "nearest QUERY.npy TRAIN.npy --metric METRIC --k K --out DIR",
                            "Finds the exact K nearest train vectors of each query vector.", entries, &error))
        return gv_program_fail(error);
    request wanted = {.out = out};
    if (!read_request(&wanted, arguments.operands, metric, k, &error))
        return gv_program_fail(error);
    g_autoptr(gv_settings) settings = gv_arguments_settings(&arguments, nullptr, &error);
    if (!settings)
        return gv_program_fail(error);
    wanted.params.matrix = gv_settings_bool(settings, "nearest.matrix");
    return search(&wanted, settings, make_backend, &error) ? GV_EXIT_DONE : gv_program_fail(error);
}
