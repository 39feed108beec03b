/* Draws a speckle pattern twice, the second time shifted and stretched, and measures the motion.
 *
 *     cc correlate.c $(pkg-config --cflags --libs gpuvision) -lm -o correlate
 */
#include <gpuvision.h>
#include <math.h>
#include <stdio.h>

enum { WIDTH = 320, HEIGHT = 240, WAVES = 60 };

/* What was at x in the reference is at x + shift + strain * x. */
static void draw(float image[HEIGHT][WIDTH], double shift, double strain) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            double from = (x - shift) / (1 + strain), grey = 128;
            for (int wave = 1; wave <= WAVES; wave++) {
                double pace = 0.15 + 0.7 * wave / (double)WAVES, heading = 2.4 * wave;
                grey += 7 * sin(pace * (from * cos(heading) + y * sin(heading)) + wave * wave);
            }
            image[y][x] = (float)grey;
        }
    }
}

static void print_middle(const gpuvision_result *result) {
    const gpuvision_array *u = gpuvision_result_array(result, "field", "u");
    const gpuvision_array *exx = gpuvision_result_array(result, "field", "exx");
    size_t column = u->shape[1] / 2, point = u->shape[0] / 2 * u->shape[1] + column;
    double x = gpuvision_result_number(result, "field", "grid.x0") +
               (double)column * gpuvision_result_number(result, "field", "grid.step");
    printf("%.0f points measured; at x = %.0f, u = %.3f px and exx = %.5f\n",
           gpuvision_result_number(result, "field", "points_ok"), x, ((const float *)u->data)[point],
           ((const float *)exx->data)[point]);
}

int main(void) {
    static float before[HEIGHT][WIDTH], after[HEIGHT][WIDTH];
    draw(before, 0, 0);
    draw(after, 1.5, 0.004);
    gpuvision_array reference = {
        .data = before, .type = GPUVISION_FLOAT32, .rank = 2, .shape = {HEIGHT, WIDTH}};
    gpuvision_array image = reference;
    image.data = after;

    gpuvision_error error;
    gpuvision_result *result = NULL;
    gpuvision_pipeline *pipeline = gpuvision_pipeline_new("{\"strain.measure\": \"engineering\"}", 0, &error);
    if (pipeline && gpuvision_pipeline_reference(pipeline, &reference, NULL, &error))
        result = gpuvision_pipeline_process(pipeline, &image, &error);
    gpuvision_pipeline_free(pipeline);
    if (!result) {
        (void)fprintf(stderr, "%s: %s\n", error.code, error.message);
        return 1;
    }
    print_middle(result);
    gpuvision_result_free(result);
    return 0;
}
