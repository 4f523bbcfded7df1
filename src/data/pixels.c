// Samples change their type in bulk, and then a shuffle of bytes puts them in their lanes.
#include "data/pixels.h"

#include "data/numbers.h"
#include "os/parallel.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_LANES = 4,
    MAX_PIXEL = MAX_LANES * sizeof(double),
    BLOCK = NUMBERS_BLOCK / MAX_LANES,
    BAND_PIXELS = 1 << 18, // For one thread.
    VECTOR = 16,
    ABSENT = 0xFF
};

typedef uint8_t Vector __attribute__((vector_size(VECTOR)));

// For each byte of as many pixels as fit a vector, or else of one: its source, or its value.
typedef struct Shuffle {
    size_t from_size, to_size, pixels;
    uint8_t sources[MAX_PIXEL], constants[MAX_PIXEL];
} Shuffle;

typedef struct Plan {
    const PixelLayout *in, *out;
    size_t lanes; // Of the source, with padding.
    bool needs_grey, needs_doubles, needs_shuffle;
    Shuffle shuffle;
    const uint8_t *from;
    uint8_t *to;
    size_t width, height, band_rows;
    int orientation;
} Plan;

static size_t find_lane(const char *channels, char channel) {
    const char *found = channel == 'x' ? NULL : strchr(channels, channel);
    if (!found && (channel == 'l' || (channels[0] == 'l' && strchr("rgb", channel))))
        return 0;
    return found ? (size_t)(found - channels) : ABSENT;
}

static Shuffle plan_shuffle(const PixelLayout *in, size_t lanes, const PixelLayout *out) {
    size_t size = scalar_size(out->scalar);
    Shuffle shuffle = {.from_size = lanes * size, .to_size = out->size};
    shuffle.pixels = VECTOR / MAX(shuffle.from_size, shuffle.to_size);
    memset(shuffle.sources, ABSENT, sizeof shuffle.sources);
    for (size_t pixel = 0; pixel < MAX(shuffle.pixels, 1); pixel++)
        for (size_t i = 0; out->channels[i]; i++) {
            size_t lane = find_lane(in->channels, out->channels[i]);
            size_t at = pixel * out->size + i * size;
            for (size_t byte = 0; lane != ABSENT && byte < size; byte++)
                shuffle.sources[at + byte] = (uint8_t)((pixel * lanes + lane) * size + byte);
            if (lane == ABSENT && out->channels[i] == 'a')
                scalar_store_real(out->scalar, out->full, shuffle.constants + at);
        }
    return shuffle;
}

VECTORIZED static void shuffle_pixels(const Shuffle *shuffle, const uint8_t *from, uint8_t *to,
                                      size_t count) {
    size_t from_size = shuffle->from_size, to_size = shuffle->to_size;
    size_t done = 0;
#ifndef __clang__ // It has no shuffle by a variable.
    size_t step = shuffle->pixels;
    Vector sources, constants, bytes;
    memcpy(&sources, shuffle->sources, VECTOR);
    memcpy(&constants, shuffle->constants, VECTOR);
    for (; step && (count - done) * MIN(from_size, to_size) >= VECTOR; done += step) {
        memcpy(&bytes, from + done * from_size, VECTOR);
        bytes = (__builtin_shuffle(bytes, sources) & (Vector)(sources != ABSENT)) | constants;
        memcpy(to + done * to_size, &bytes, VECTOR);
    }
#endif
    for (; done < count; done++)
        for (size_t i = 0; i < to_size; i++)
            to[done * to_size + i] = shuffle->sources[i] == ABSENT
                                         ? shuffle->constants[i]
                                         : from[done * from_size + shuffle->sources[i]];
}

// Puts it in the first lane.
static void mix_grey(const Plan *plan, double *samples, size_t count) {
    size_t lanes[3];
    for (int i = 0; i < 3; i++)
        lanes[i] = find_lane(plan->in->channels, "rgb"[i]);
    for (double *pixel = samples; count > 0; count--, pixel += plan->lanes) {
        double red = pixel[lanes[0]], green = pixel[lanes[1]], blue = pixel[lanes[2]];
        pixel[0] = red == green && red == blue ? red : 0.299 * red + 0.587 * green + 0.114 * blue;
    }
}

VECTORIZED static void convert_samples(const Plan *plan, const uint8_t *from, uint8_t *to,
                                       size_t pixels) {
    double samples[NUMBERS_BLOCK], from_full = plan->in->full, to_full = plan->out->full;
    size_t count = pixels * plan->lanes;
    numbers_convert(plan->in->scalar, from, SCALAR_DOUBLE, samples, count);
    for (size_t i = 0; from_full != 1 && i < count; i++)
        samples[i] /= from_full;
    if (plan->needs_grey)
        mix_grey(plan, samples, pixels);
    for (size_t i = 0; scalar_is_integer(plan->out->scalar) && i < count; i++) {
        double value = samples[i] > 0 ? samples[i] : 0;
        samples[i] = nearbyint((value < 1 ? value : 1) * to_full);
    }
    numbers_convert(SCALAR_DOUBLE, samples, plan->out->scalar, to, count);
}

// At most BLOCK pixels, unless no sample changes.
static void convert_run(const Plan *plan, const uint8_t *from, uint8_t *to, size_t count) {
    uint8_t converted[BLOCK * MAX_PIXEL];
    if (plan->needs_doubles)
        convert_samples(plan, from, plan->needs_shuffle ? converted : to, count);
    if (plan->needs_shuffle)
        shuffle_pixels(&plan->shuffle, plan->needs_doubles ? converted : from, to, count);
    else if (!plan->needs_doubles)
        memcpy(to, from, count * plan->out->size);
}

static void convert_row(const Plan *plan, size_t row) {
    int orientation = plan->orientation;
    size_t width = plan->width, height = plan->height, size = plan->out->size;
    bool transposes = orientation >= 5;
    bool flips_x = orientation == 2 || orientation == 3 || orientation >= 7;
    bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    size_t y = flips_y ? height - 1 - row : row;
    size_t step = transposes || flips_x || plan->needs_doubles ? BLOCK : width;
    const uint8_t *from = plan->from + row * (width * plan->in->size + plan->in->row_padding);
    for (size_t first = 0; first < width; first += step, from += step * plan->in->size) {
        size_t count = MIN(step, width - first);
        if (!transposes && !flips_x) {
            convert_run(plan, from, plan->to + (y * width + first) * size, count);
            continue;
        }
        uint8_t run[BLOCK * MAX_PIXEL];
        convert_run(plan, from, run, count);
        for (size_t i = 0; i < count; i++) {
            size_t x = flips_x ? width - 1 - first - i : first + i;
            memcpy(plan->to + (transposes ? x * height + y : y * width + x) * size, run + i * size,
                   size);
        }
    }
}

static void convert_band(void *data, size_t band) {
    const Plan *plan = data;
    size_t first = band * plan->band_rows;
    for (size_t row = first; row < MIN(first + plan->band_rows, plan->height); row++)
        convert_row(plan, row);
}

bool pixels_are_alike(const PixelLayout *a, const PixelLayout *b) {
    return a->scalar == b->scalar && a->full == b->full && a->size == b->size &&
           strcmp(a->channels, b->channels) == 0;
}

void pixels_convert(const void *from, const PixelLayout *in, void *to, const PixelLayout *out,
                    size_t width, size_t height, int orientation) {
    Plan plan = {in,
                 out,
                 .lanes = in->size / scalar_size(in->scalar),
                 .from = from,
                 .to = to,
                 .width = width,
                 .height = height,
                 .orientation = orientation};
    plan.band_rows = BAND_PIXELS / width + 1;
    plan.needs_grey = strchr(out->channels, 'l') && in->channels[0] != 'l';
    plan.needs_doubles = plan.needs_grey || in->scalar != out->scalar || in->full != out->full;
    plan.shuffle = plan_shuffle(in, plan.lanes, out);
    plan.needs_shuffle = plan.shuffle.from_size != out->size;
    for (size_t i = 0; i < out->size; i++)
        plan.needs_shuffle |= plan.shuffle.sources[i] != i;
    parallel_for((height + plan.band_rows - 1) / plan.band_rows, convert_band, &plan);
}
