/* A chessboard's inner corners are saddles of the grey values, about which the picture is symmetric. */
#include "stereo/calibrate/target.h"

enum {
    RING = 32,
    RING_RADIUS = 4,
    MOST_CORNERS = 4000,
    MOST_SEEDS = 60,
    FIRST_SIDE = 1000,
    LEAST_SIDE = 120
};

typedef struct {
    gv_pixel at, edges[2]; /* unit vectors */
    double strength;
} corner;

/* Moves the point to where the picture within `radius` is most like itself turned by half a turn. */
static bool centre_on_symmetry(const gv_picture *picture, gv_pixel *at, double radius) {
    const gv_pixel start = *at;
    int reach = (int)radius;
    for (int round = 0; round < 20; round++) {
        double xx = 0, xy = 0, yy = 0, by_x = 0, by_y = 0;
        for (int j = 0; j <= reach; j++) {
            for (int i = j ? -reach : 1; i <= reach; i++) {
                double weight = 1 - (i * i + j * j) / (radius * radius), gap = 0, gx = 0, gy = 0;
                for (int side = -1; side <= 1 && weight > 0; side += 2) {
                    double x = at->x + side * i, y = at->y + side * j;
                    gap += side * gv_picture_at(picture, x, y);
                    gx += side * (gv_picture_at(picture, x + 0.5, y) - gv_picture_at(picture, x - 0.5, y));
                    gy += side * (gv_picture_at(picture, x, y + 0.5) - gv_picture_at(picture, x, y - 0.5));
                }
                if (isnan(gx + gy))
                    continue;
                xx += weight * gx * gx, xy += weight * gx * gy, yy += weight * gy * gy;
                by_x += weight * gx * gap, by_y += weight * gy * gap;
            }
        }
        double determinant = xx * yy - xy * xy;
        gv_pixel step = {(xy * by_y - yy * by_x) / determinant, (xy * by_x - xx * by_y) / determinant};
        *at = (gv_pixel){at->x + step.x, at->y + step.y};
        if (!(gv_pixel_length(gv_pixel_from(start, *at)) < radius / 2))
            return false;
        if (gv_pixel_length(step) < 1e-3)
            break;
    }
    return true;
}

/* Whether a circle around it crosses two straight edges, whose directions it notes. */
static bool is_crossing(const gv_picture *picture, corner *found) {
    double ring[RING], mean = 0, even = 0, odd = 0;
    for (int k = 0; k < RING; k++) {
        double angle = 2 * M_PI * k / RING;
        ring[k] = gv_picture_at(picture, found->at.x + RING_RADIUS * cos(angle),
                                found->at.y + RING_RADIUS * sin(angle));
        mean += ring[k] / RING;
    }
    int edges = 0;
    for (int k = 0; k < RING / 2; k++) {
        double here = (ring[k] + ring[k + RING / 2]) / 2 - mean;
        double next = (ring[k + 1] + ring[(k + 1 + RING / 2) % RING]) / 2 - mean;
        even += fabs(here);
        odd += fabs(ring[k] - ring[k + RING / 2]) / 2;
        double angle = 2 * M_PI * (k + here / (here - next)) / RING;
        if ((here < 0) != (next < 0) && edges++ < 2)
            found->edges[edges - 1] = (gv_pixel){cos(angle), sin(angle)};
    }
    return edges == 2 && odd < 0.3 * even;
}

static int stronger_first(const void *a, const void *b) {
    double first = ((const corner *)a)->strength, second = ((const corner *)b)->strength;
    return (first < second) - (first > second);
}

static GArray *find_corners(const gv_picture *picture) {
    g_auto(gv_picture) smooth = gv_picture_blurred(picture, 1.5);
    int width = smooth.width;
    g_autofree float *saddle = g_new0(float, (size_t)width *smooth.height);
    float strongest = 0;
    for (int at = width + 1; at < width * (smooth.height - 1) - 1; at++) {
        const float *p = smooth.values + at;
        float twist = (p[width + 1] + p[-width - 1] - p[width - 1] - p[1 - width]) / 4;
        saddle[at] = twist * twist - (p[1] + p[-1] - 2 * p[0]) * (p[width] + p[-width] - 2 * p[0]);
        if (at % width > 0 && at % width < width - 1)
            strongest = MAX(strongest, saddle[at]);
    }
    GArray *corners = g_array_new(false, false, sizeof(corner));
    for (int y = RING_RADIUS; y < smooth.height - RING_RADIUS; y++) {
        for (int x = RING_RADIUS; x < width - RING_RADIUS; x++) {
            const float *p = saddle + y * width + x;
            bool peak = *p > 0.005F * strongest;
            for (int k = 0; k < 25 && peak; k++) {
                float other = p[(k / 5 - 2) * width + k % 5 - 2];
                peak = k < 12 ? *p > other : *p >= other;
            }
            corner found = {{x, y}, .strength = *p};
            if (peak && centre_on_symmetry(&smooth, &found.at, RING_RADIUS) && is_crossing(&smooth, &found))
                g_array_append_val(corners, found);
        }
    }
    g_array_sort(corners, stronger_first);
    return g_array_set_size(corners, MIN(corners->len, MOST_CORNERS));
}

/* To the nearest corner along an edge, either way. */
static gv_pixel step_along(const GArray *places, gv_pixel from, gv_pixel edge) {
    gv_pixel best = {};
    double least = INFINITY;
    for (guint k = 0; k < places->len; k++) {
        gv_pixel step = gv_pixel_from(from, g_array_index(places, gv_pixel, k));
        double length = gv_pixel_length(step);
        if (length > RING_RADIUS && length < least && fabs(gv_pixel_cross(step, edge)) < 0.2 * length)
            best = step, least = length;
    }
    return best;
}

/* A new array, by rows, of the marks that fill the board whose first corner is `origin` and whose i runs
 * along (di, dj); NULL if any is missing. */
static GArray *board_at(const GArray *marks, const gv_mark *origin, int di, int dj, int columns, int rows) {
    g_autoptr(GArray) board = g_array_set_size(g_array_new(false, true, sizeof(gv_mark)), columns * rows);
    int filled = 0;
    for (guint k = 0; k < marks->len; k++) {
        const gv_mark *mark = &g_array_index(marks, gv_mark, k);
        int a = mark->i - origin->i, b = mark->j - origin->j, i = a * di + b * dj, j = b * di - a * dj;
        if (i >= 0 && i < columns && j >= 0 && j < rows) {
            g_array_index(board, gv_mark, j * columns + i) = (gv_mark){mark->at, i, j, mark->source};
            filled++;
        }
    }
    return filled == columns * rows ? g_steal_pointer(&board) : nullptr;
}

static gv_pixel diagonal_of(const GArray *board) {
    return gv_pixel_from(g_array_index(board, gv_mark, 0).at,
                         g_array_index(board, gv_mark, board->len - 1).at);
}

/* NULL unless the board fits the lattice in just one place. If it fits in more, it is `larger` than was said.
 */
static GArray *cut_board(const GArray *marks, int columns, int rows, gv_pixel diagonal, bool *larger) {
    static const int turns[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    g_autoptr(GArray) best = nullptr;
    int fits = 0;
    double most = -INFINITY;
    for (guint k = 0; k < 4 * marks->len; k++) {
        g_autoptr(GArray) board = board_at(marks, &g_array_index(marks, gv_mark, k / 4), turns[k % 4][0],
                                           turns[k % 4][1], columns, rows);
        if (!board)
            continue;
        fits++;
        double likeness = gv_pixel_dot(diagonal_of(board), diagonal) / gv_pixel_length(diagonal_of(board));
        if (likeness > most) {
            GArray *before = best;
            best = board, board = before, most = likeness;
        }
    }
    *larger = fits > (columns == rows ? 4 : 2);
    return *larger ? nullptr : g_steal_pointer(&best);
}

static GArray *find_board(const gv_picture *picture, int columns, int rows, gv_pixel diagonal, bool *larger) {
    g_autoptr(GArray) corners = find_corners(picture);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(gv_pixel));
    for (guint k = 0; k < corners->len; k++)
        g_array_append_vals(places, &g_array_index(corners, corner, k).at, 1);
    for (int seed = 0; seed < MIN((int)corners->len, MOST_SEEDS) && !*larger; seed++) {
        const corner *from = &g_array_index(corners, corner, seed);
        gv_pixel a = step_along(places, from->at, from->edges[0]),
                 b = step_along(places, from->at, from->edges[1]);
        bool swap = gv_pixel_cross(a, b) < 0;
        g_autoptr(GArray) marks = gv_grow_lattice(places, seed, swap ? b : a, swap ? a : b);
        GArray *board =
            (int)marks->len >= columns * rows ? cut_board(marks, columns, rows, diagonal, larger) : nullptr;
        if (board)
            return board;
    }
    return nullptr;
}

/* From a picture that was shrunk by `side` to the whole one. Windows stay well within the four squares. */
static bool refine(const gv_picture *picture, GArray *board, int columns, int side) {
    g_auto(gv_picture) smooth = gv_picture_blurred(picture, 1);
    gv_mark *marks = &g_array_index(board, gv_mark, 0);
    for (guint k = 0; k < board->len; k++)
        marks[k].at = (gv_pixel){(marks[k].at.x + 0.5) * side - 0.5, (marks[k].at.y + 0.5) * side - 0.5};
    for (gv_mark *mark = marks; mark < marks + board->len; mark++) {
        double pitch = MIN(gv_pixel_length(gv_pixel_from(mark->at, mark[mark->i ? -1 : 1].at)),
                           gv_pixel_length(gv_pixel_from(mark->at, mark[mark->j ? -columns : columns].at)));
        if (!centre_on_symmetry(&smooth, &mark->at, CLAMP(0.3 * pitch, RING_RADIUS, 30)))
            return false;
    }
    return true;
}

GArray *gv_find_chessboard(const gv_picture *picture, int columns, int rows, const GArray *like) {
    gv_pixel diagonal = like ? diagonal_of(like) : (gv_pixel){1, 1};
    /* The usual size first, then coarser for blur, and then finer for a small board. */
    int usual = MAX(MAX(picture->width, picture->height) / FIRST_SIDE, 1);
    const int sides[] = {usual, 2 * usual, 4 * usual, usual / 2};
    bool larger = false;
    for (size_t k = 0; k < G_N_ELEMENTS(sides) && !larger; k++) {
        if (sides[k] == 0 || MIN(picture->width, picture->height) < LEAST_SIDE * sides[k])
            continue;
        g_auto(gv_picture) small = gv_picture_shrunk(picture, sides[k]);
        g_autoptr(GArray) board = find_board(&small, columns, rows, diagonal, &larger);
        if (board && refine(picture, board, columns, sides[k]))
            return g_steal_pointer(&board);
    }
    return nullptr;
}
