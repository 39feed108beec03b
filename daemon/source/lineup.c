#include "source/lineup.h"

#include "base/log.h"
#include "base/test_time.h"
#include "formats/image_file.h"
#include "source/folder.h"
#include "source/image_names.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    char *path, *name, *stem, *pattern;
    gv_image_role role;
    bool is_aid;
    gv_image_facts facts; /* of width 0 if the file cannot be read, which is reported in its turn */
    int kin;              /* the images that have its pattern, itself included */
    bool unwanted;
} image;

typedef struct {
    const char *folder;
    GPtrArray *images;
    const image *reference; /* NULL until it is known */
} survey;

/* Loops with the variable `each`. */
#define EACH_IMAGE(self)                                                                                     \
    for (image **at = (image **)(self)->images->pdata, *each = nullptr;                                      \
         (self)->images->len && at < (image **)(self)->images->pdata + (self)->images->len && (each = *at);  \
         at++)

static image *image_new(const char *path) {
    image *self = g_new(image, 1);
    *self =
        (image){.path = g_strdup(path), .name = g_filename_display_basename(path), .stem = gv_stem_of(path)};
    self->pattern = gv_stem_pattern(self->stem);
    self->is_aid = gv_stem_is_aid(self->stem);
    self->role = gv_stem_role(self->stem);
    gv_image_file *file = gv_image_file_open(path, nullptr);
    if (!file || !gv_image_file_describe(file, 0, &self->facts, nullptr))
        self->facts = (gv_image_facts){.taken_ns = GV_UNTIMED};
    gv_image_file_free(file);
    return self;
}

static void image_free(void *data) {
    image *self = data;
    g_free(self->path);
    g_free(self->name);
    g_free(self->stem);
    g_free(self->pattern);
    g_free(self);
}

static image *image_at(const survey *self, guint index) {
    return self->images->pdata[index];
}

static void count_kin(const survey *self) {
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_IMAGE(self) {
        each->kin = 0;
        if (!g_hash_table_contains(firsts, each->pattern))
            g_hash_table_insert(firsts, each->pattern, each);
        ((image *)g_hash_table_lookup(firsts, each->pattern))->kin++;
    }
    EACH_IMAGE(self) {
        each->kin = ((image *)g_hash_table_lookup(firsts, each->pattern))->kin;
    }
}

/* The first image of the longest numbered series, or NULL if there is none. */
static const image *main_series(const survey *self) {
    const image *first = nullptr;
    EACH_IMAGE(self) {
        if (each->kin > (first ? first->kin : 1) && strchr(each->pattern, '#'))
            first = each;
    }
    return first;
}

static void pass_over_unwanted(survey *self, const char *why) {
    enum { MOST_NAMED = 3 };
    g_autoptr(GString) names = g_string_new(nullptr);
    GPtrArray *kept = g_ptr_array_new_with_free_func(image_free);
    int count = 0;
    EACH_IMAGE(self) {
        if (!each->unwanted || each == self->reference)
            g_ptr_array_add(kept, each);
        else if (count++ < MOST_NAMED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", each->name);
        if (each->unwanted && each != self->reference)
            image_free(each);
    }
    g_free(g_ptr_array_free(self->images, false));
    self->images = kept;
    count_kin(self);
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %d more", count - MOST_NAMED);
    if (count > 0)
        gv_log(LOG_WARNING, "folder", "%s: passed over %s: %s", self->folder, names->str, why);
}

bool gv_lineup_names(const char *text, const char *path) {
    struct stat named, file;
    if (strchr(text, '/'))
        return stat(text, &named) == 0 && stat(path, &file) == 0 && named.st_dev == file.st_dev &&
               named.st_ino == file.st_ino;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *stem = gv_stem_of(path);
    return strcmp(text, name) == 0 || strcmp(text, stem) == 0;
}

static bool find_named_reference(survey *self, const char *text, GError **error) {
    EACH_IMAGE(self) {
        if (!gv_lineup_names(text, each->path))
            continue;
        if (self->reference)
            return gv_fail(error, GV_ERROR_INVALID, "source.reference: %s may be %s or %s", text,
                           self->reference->name, each->name);
        self->reference = each;
    }
    return true;
}

/* Unless the frames themselves have such a word in their names. */
static void pass_over_aids(survey *self) {
    bool has_series = main_series(self);
    guint others = 0;
    EACH_IMAGE(self) {
        others += !each->is_aid;
    }
    EACH_IMAGE(self) {
        bool like_reference = self->reference && strcmp(each->pattern, self->reference->pattern) == 0;
        bool lone = each->kin == 1 && (others > 0 || (!has_series && !strchr(each->pattern, '#')));
        each->unwanted = each->is_aid && !like_reference && (others >= 2 || lone);
    }
    pass_over_unwanted(self, GV_AID_REASON);
}

static bool keep_one_camera(survey *self, GError **error) {
    g_autoptr(GPtrArray) stems = g_ptr_array_new();
    EACH_IMAGE(self) {
        g_ptr_array_add(stems, each->stem);
    }
    gv_cameras cameras;
    if (!gv_stems_show_cameras(stems, &cameras))
        return true;
    g_autofree char *wanted = self->reference ? gv_stem_camera(self->reference->stem, cameras.kind) : nullptr;
    if (!wanted)
        return gv_fail(error, GV_ERROR_INVALID,
                       "%s holds the images of two cameras, such as %s and %s; set stereo.calibration to "
                       "analyze both, or source.reference to the "
                       "first image of the camera to use",
                       self->folder, cameras.examples[0], cameras.examples[1]);
    EACH_IMAGE(self) {
        g_autofree char *label = gv_stem_camera(each->stem, cameras.kind);
        each->unwanted = label && strcmp(label, wanted) != 0;
    }
    pass_over_unwanted(self, "not from the reference's camera");
    return true;
}

static bool fail_reference(const survey *self, const image *one, const image *other, GError **error) {
    return gv_fail(error, GV_ERROR_INVALID, "%s: the reference may be %s or %s; name it in source.reference",
                   self->folder, one->name, other->name);
}

/* The first image with this role, unless all have it, as in a series called reference_steel_1, _2, _3. */
static const image *with_role(const survey *self, gv_image_role role, const image **second) {
    const image *first = nullptr;
    guint count = 0;
    EACH_IMAGE(self) {
        if (each->role == role && count++ < 2)
            *(first ? second : &first) = each;
    }
    return count < self->images->len ? first : nullptr;
}

static bool find_reference_by_role(survey *self, GError **error) {
    const image *second = nullptr, *first = with_role(self, GV_ROLE_REFERENCE, &second);
    bool plain = first || !main_series(self);
    if (!first) {
        second = nullptr;
        first = with_role(self, GV_ROLE_START, &second);
    }
    if (!first || first == image_at(self, 0)) {
        self->reference = first;
        return true;
    }
    if (second || !plain)
        return fail_reference(self, first, second ? second : image_at(self, 0), error);
    self->reference = first;
    gv_log(LOG_INFO, "folder", "%s: %s is named as the reference, so it comes first", self->folder,
           first->name);
    return true;
}

/* A camera that points down may change its mind about which way is up. */
static bool same_size(const image *a, const image *b) {
    return (a->facts.width == b->facts.width && a->facts.height == b->facts.height) ||
           (a->facts.orientation != b->facts.orientation && a->facts.width == b->facts.height &&
            a->facts.height == b->facts.width);
}

/* An image whose size at least one other has: of a numbered series if there is one. NULL if there is none. */
static bool find_usual_size(const survey *self, const image **usual, GError **error) {
    const image *series = main_series(self);
    g_autoptr(GPtrArray) sizes = g_ptr_array_new();
    EACH_IMAGE(self) {
        if (each->facts.width == 0 || (series && each->kin < 2))
            continue;
        guint size = 0;
        while (size < sizes->len && !same_size(each, sizes->pdata[size]))
            size++;
        if (size == sizes->len)
            g_ptr_array_add(sizes, each);
        else if (!*usual)
            *usual = sizes->pdata[size];
        else if (!same_size(each, *usual) && strcmp(each->pattern, (*usual)->pattern) != 0)
            return gv_fail(
                error, GV_ERROR_INVALID,
                "%s holds two sets of images: %s is %d x %d and %s is %d x %d; set source.reference "
                "to the first image of the test",
                self->folder, (*usual)->name, (*usual)->facts.width, (*usual)->facts.height, each->name,
                each->facts.width, each->facts.height);
    }
    return true;
}

/* One that is named like the frames stays, so that it is reported as a frame that is lost. */
static bool pass_over_other_sizes(survey *self, GError **error) {
    const image *usual = self->reference, *series = main_series(self);
    if (!usual && !find_usual_size(self, &usual, error))
        return false;
    if (!usual || usual->facts.width == 0)
        return true;
    g_autoptr(GHashTable) patterns = g_hash_table_new(g_str_hash, g_str_equal);
    guint fitting = 0;
    EACH_IMAGE(self) {
        if (same_size(each, usual)) {
            g_hash_table_add(patterns, each->pattern);
            fitting++;
        }
    }
    if (fitting < 2 && series && series->facts.width > 0)
        return gv_fail(error, GV_ERROR_INVALID, "%s: the reference %s is %d x %d, but %s is %d x %d",
                       self->folder, usual->name, usual->facts.width, usual->facts.height, series->name,
                       series->facts.width, series->facts.height);
    EACH_IMAGE(self) {
        each->unwanted = fitting >= 2 && each->facts.width > 0 && !same_size(each, usual) &&
                         !g_hash_table_contains(patterns, each->pattern);
    }
    g_autofree char *why =
        g_strdup_printf("not of the frames' size, %d x %d", usual->facts.width, usual->facts.height);
    pass_over_unwanted(self, why);
    return true;
}

/* Cameras count up to 9999 and begin again, which their clocks give away. */
static void unwrap_counter(const survey *self) {
    guint count = self->images->len, wrap = 0;
    for (guint i = 1; i < count && !wrap; i++)
        if (image_at(self, i)->facts.taken_ns < image_at(self, i - 1)->facts.taken_ns)
            wrap = i;
    if (!wrap)
        return;
    const image *first = image_at(self, 0), *earliest = image_at(self, wrap);
    if (first->kin != (int)count || earliest->facts.taken_ns == GV_UNTIMED ||
        image_at(self, count - 1)->facts.taken_ns > first->facts.taken_ns ||
        !g_regex_match_simple("(?<!\\d)0\\d{3,4}$", first->stem, 0, 0) ||
        !g_regex_match_simple("9\\d{3}$", earliest->stem, 0, 0))
        return;
    g_autofree void **before = (void **)g_memdup2((void *)self->images->pdata, count * sizeof *before);
    for (guint i = 0; i < count; i++)
        self->images->pdata[i] = before[(wrap + i) % count];
    gv_log(LOG_INFO, "folder", "%s: the camera's count began again at %s, so %s comes first", self->folder,
           first->name, earliest->name);
}

static bool counts_from_zero(const image *first) {
    return !strpbrk(first->stem, "123456789") ||
           g_regex_match_simple("(?<![\\d.,])0+\\D*$", first->stem, 0, 0);
}

static bool take_first_as_reference(survey *self, GError **error) {
    const image *first = image_at(self, 0), *series = main_series(self);
    self->reference = first;
    /* The first of a series may lack its number: shot, shot (2), shot (3). */
    if (!series || first->kin > 1 || g_str_has_prefix(series->stem, first->stem))
        return true;
    if (counts_from_zero(series))
        return fail_reference(self, first, series, error);
    gv_log(LOG_WARNING, "folder",
           "%s: %s is the reference only because its name comes first; see source.reference", self->folder,
           first->name);
    return true;
}

static void warn_of_strangers(const survey *self) {
    const image *series = main_series(self), *stranger = nullptr, *turned = nullptr;
    int count = 0;
    EACH_IMAGE(self) {
        if (series && each != self->reference && strcmp(each->pattern, series->pattern) != 0 && count++ == 0)
            stranger = each;
        if (!turned && self->reference && each->facts.width > 0 && self->reference->facts.width > 0 &&
            each->facts.orientation != self->reference->facts.orientation)
            turned = each;
    }
    if (stranger)
        gv_log(LOG_WARNING, "folder",
               "%s: frames that are not named like %s are analysed too: %d, from %s on", self->folder,
               series->name, count, stranger->name);
    if (turned)
        gv_log(LOG_WARNING, "folder", "%s: %s has another orientation tag than the reference, %s",
               self->folder, turned->name, self->reference->name);
}

/* Two images show no zigzag, and may as well be two moments. */
static void warn_of_lone_pair(const survey *self) {
    if (self->images->len != 2)
        return;
    g_autofree char *both = g_strconcat(image_at(self, 0)->stem, "/", image_at(self, 1)->stem, nullptr);
    if (g_regex_match_simple("^(.*0\\d{3})_0/\\1_1$|^(.*)left(.*)/\\2right\\3$", both, G_REGEX_CASELESS, 0))
        gv_log(LOG_WARNING, "folder",
               "%s: %s and %s are named like two cameras' views, but are analysed as two moments",
               self->folder, image_at(self, 0)->name, image_at(self, 1)->name);
}

static bool arrange(survey *self, gv_lineup *lineup, GError **error) {
    if (*lineup->reference && !find_named_reference(self, lineup->reference, error))
        return false;
    lineup->reference_found = self->reference != nullptr;
    bool chooses = !lineup->follows && !*lineup->reference;
    pass_over_aids(self);
    if (self->images->len == 0)
        return true;
    if (!keep_one_camera(self, error) || (chooses && !find_reference_by_role(self, error)) ||
        !pass_over_other_sizes(self, error))
        return false;
    unwrap_counter(self);
    if (chooses && !self->reference && !take_first_as_reference(self, error))
        return false;
    warn_of_strangers(self);
    warn_of_lone_pair(self);
    return true;
}

bool gv_lineup_folder(gv_lineup *lineup, const char *folder, GPtrArray *paths, GError **error) {
    if (gv_natural_sort(paths))
        gv_log(LOG_INFO, "folder", "%s: the numbers in the names are read as decimals, 0.25 before 0.5",
               folder);
    survey self = {folder, g_ptr_array_new_with_free_func(image_free), nullptr};
    for (guint i = 0; i < paths->len; i++)
        g_ptr_array_add(self.images, image_new(paths->pdata[i]));
    count_kin(&self);
    bool arranged = arrange(&self, lineup, error);
    g_ptr_array_set_size(paths, 0);
    EACH_IMAGE(&self) {
        if (each == self.reference && each->kin > 1 && each->role != GV_ROLE_REFERENCE)
            lineup->reference_place = (int)paths->len;
        g_ptr_array_insert(paths, each == self.reference ? 0 : -1, g_strdup(each->path));
    }
    g_ptr_array_unref(self.images);
    return arranged;
}

void gv_lineup_review(const GPtrArray *paths) {
    g_autoptr(GPtrArray) stems = gv_stems_of(paths);
    const char *doubt = nullptr, *stem = nullptr;
    for (guint i = 1; i < stems->len && !doubt; i++) {
        stem = stems->pdata[i];
        gv_image_role role = gv_stem_role(stem);
        if (role == GV_ROLE_REFERENCE && gv_stem_role(stems->pdata[0]) != role)
            doubt = "is named as the reference, but is not the first";
        else if (gv_stem_is_aid(stem) && !gv_stem_is_aid(stems->pdata[0]))
            doubt = "is named as no frame";
        else if (i > 1 && gv_same_series(paths->pdata[i - 1], paths->pdata[i]) &&
                 strcmp(stems->pdata[i - 1], stem) < 0 &&
                 gv_natural_compare(paths->pdata[i - 1], paths->pdata[i]) > 0)
            doubt = "follows a higher number";
    }
    gv_cameras cameras;
    if (gv_stems_show_cameras(stems, &cameras)) {
        stem = cameras.examples[1];
        doubt = "seems to be a second camera's";
    }
    if (doubt)
        gv_log(LOG_WARNING, "folder",
               "%s %s; files that are listed are analysed as listed, and a folder is put in order", stem,
               doubt);
}
