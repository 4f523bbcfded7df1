// Writing PNG. libpng uses one core, so this filters strips of rows and has zlib deflate them side
// by side. Each ends on a byte, and together they make one stream.
#include "formats/picture_kinds.h"

#include "data/numbers.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    NONE,
    SUB,
    UP,
    AVERAGE,
    PAETH,
    FILTERS
};

enum {
    MATCHING_LEVEL = 2,
    MEMORY_LEVEL = 8,
    MIN_SAMPLE = 4096, // Bytes.
    SAMPLED_PART = 32,
    MAX_PIXEL = 8,
    FLUSH_BYTES = 16,
    MAX_CHUNK = 4 << 20 // libpng warns of chunks of 8 MB.
};

static inline uint8_t distance(uint8_t a, uint8_t b) {
    return a > b ? a - b : b - a;
}

static inline uint8_t predict(int filter, uint8_t left, uint8_t up, uint8_t corner) {
    if (filter != PAETH)
        return filter == NONE ? 0 : filter == SUB ? left : filter == UP ? up : (left + up) / 2;
    uint8_t to_left = distance(up, corner), to_up = distance(left, corner);
    uint8_t to_corner = (up < corner) == (left < corner) ? UINT8_MAX : distance(to_left, to_up);
    return ((to_left <= to_up) & (to_left <= to_corner)) ? left : to_up <= to_corner ? up : corner;
}

// Picks the filter that leaves the least. Both rows have a black pixel before them.
VECTORIZED static void filter_row(const uint8_t *row, const uint8_t *above, size_t size,
                                  size_t pixel, uint8_t *restrict to) {
    const uint8_t *left = row - pixel, *corner = above - pixel;
    uint32_t least = UINT32_MAX; // If a sum wraps, the file is only larger.
    int best = NONE;
#pragma GCC unroll FILTERS
    for (int filter = NONE; filter < FILTERS; filter++) {
        uint32_t sum = 0;
        for (size_t i = 0; i < size; i++) {
            uint8_t rest = row[i] - predict(filter, left[i], above[i], corner[i]);
            sum += (uint32_t)abs((uint8_t)(rest ^ 128) - 128);
        }
        best = sum < least ? filter : best;
        least = MIN(sum, least);
    }
    *to++ = (uint8_t)best;
#pragma GCC unroll FILTERS
    for (int filter = NONE; filter < FILTERS; filter++)
        for (size_t i = 0; filter == best && i < size; i++)
            to[i] = row[i] - predict(filter, left[i], above[i], corner[i]);
}

// `rows` has room for two, each after MAX_PIXEL zeros.
static void filter_strip(const Strip *strip, uint8_t *rows, uint8_t *to) {
    size_t size = picture_row_size(strip->info), sample = (size_t)strip->info->sample_size;
    uint8_t *row = rows + MAX_PIXEL, *above = row + size + MAX_PIXEL;
    for (ptrdiff_t y = strip->is_first ? 0 : -1; y < (ptrdiff_t)strip->rows; y++) {
        numbers_copy(sample, BYTE_ORDER == LITTLE_ENDIAN, strip->pixels + y * (ptrdiff_t)size,
                     sample, row, sample, size / sample);
        if (y >= 0)
            filter_row(row, above, size, sample * (size_t)strip->info->channels,
                       to + (size_t)y * (size + 1));
        uint8_t *spare = above;
        above = row;
        row = spare;
    }
}

// Returns the size of the result.
static size_t deflate_with(z_stream *zip, int strategy, uint8_t *from, size_t size, Strip *strip) {
    deflateReset(zip);
    zip->next_out = strip->bytes;
    zip->avail_out = (uInt)(deflateBound(zip, size) + FLUSH_BYTES);
    deflateParams(zip, MATCHING_LEVEL, strategy);
    zip->next_in = from;
    zip->avail_in = (uInt)size;
    deflate(zip, strip->is_last ? Z_FINISH : Z_SYNC_FLUSH);
    return (size_t)(zip->next_out - strip->bytes);
}

// In a photograph, looking for matches other than runs takes longer and gives a larger file.
static int choose_strategy(z_stream *zip, uint8_t *bytes, size_t size, Strip *strip) {
    size_t sample = MIN(size, MAX(size / SAMPLED_PART, MIN_SAMPLE));
    bytes += (size - sample) / 2;
    size_t with_runs = deflate_with(zip, Z_RLE, bytes, sample, strip);
    size_t with_matches = deflate_with(zip, Z_DEFAULT_STRATEGY, bytes, sample, strip);
    return with_matches < with_runs * 3 / 4 ? Z_DEFAULT_STRATEGY : Z_RLE;
}

static bool encode_strip(Strip *strip, Error *error) {
    size_t row_size = picture_row_size(strip->info), size = strip->rows * (row_size + 1);
    z_stream zip = {0};
    if (deflateInit2(&zip, MATCHING_LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_RLE) != Z_OK)
        return error_set(error, "zlib could not start");
    uint8_t *filtered = allocate(size + 2 * (MAX_PIXEL + row_size), error);
    strip->bytes = filtered ? allocate(deflateBound(&zip, size) + FLUSH_BYTES, error) : NULL;
    if (strip->bytes) {
        filter_strip(strip, filtered + size, filtered);
        int strategy = choose_strategy(&zip, filtered, size, strip);
        strip->size = deflate_with(&zip, strategy, filtered, size, strip);
        strip->checksum = (uint32_t)adler32_z(1, filtered, size);
    }
    free(filtered);
    deflateEnd(&zip);
    return strip->bytes;
}

// Chunks with one name, which hold a known number of bytes between them.
typedef struct Chunks {
    FILE *file;
    const char *name;
    size_t left, room; // In all of them; in the open one.
    uLong crc;
} Chunks;

static void add_to_chunks(Chunks *chunks, const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    do {
        if (chunks->room == 0) {
            chunks->room = MIN(chunks->left, MAX_CHUNK);
            fwrite(&(uint32_t){htobe32(chunks->room)}, 4, 1, chunks->file);
            fputs(chunks->name, chunks->file);
            chunks->crc = crc32_z(0, (const uint8_t *)chunks->name, 4);
        }
        size_t part = MIN(size, chunks->room);
        fwrite(next, 1, part, chunks->file);
        chunks->crc = crc32_z(chunks->crc, next, part);
        next += part, size -= part, chunks->left -= part, chunks->room -= part;
        if (chunks->room == 0)
            fwrite(&(uint32_t){htobe32(chunks->crc)}, 4, 1, chunks->file);
    } while (size > 0);
}

static void write_pixels(FILE *file, const Strips *strips) {
    static const uint8_t ZLIB_HEADER[] = {0x78, 0x01};
    Chunks chunks = {file, "IDAT", .left = sizeof ZLIB_HEADER + sizeof(uint32_t)};
    for (size_t i = 0; i < strips->count; i++)
        chunks.left += strips->list[i].size;
    add_to_chunks(&chunks, ZLIB_HEADER, sizeof ZLIB_HEADER);
    uLong checksum = 1;
    for (const Strip *strip = strips->list; strip < strips->list + strips->count; strip++) {
        add_to_chunks(&chunks, strip->bytes, strip->size);
        size_t filtered = strip->rows * (picture_row_size(strip->info) + 1);
        checksum = adler32_combine(checksum, strip->checksum, (z_off_t)filtered);
    }
    add_to_chunks(&chunks, &(uint32_t){htobe32(checksum)}, sizeof(uint32_t));
}

bool picture_write_png(FILE *file, const PictureInfo *info, const uint8_t *pixels, Error *error) {
    static const uint8_t COLOR_TYPES[] = {0, 4, 2, 6};
    Strips strips;
    if (!picture_encode_strips(&strips, (Strip){info, .pixels = pixels}, 1, encode_strip, error))
        return false;
    uint8_t header[13] = {[8] = 8 * info->sample_size, COLOR_TYPES[info->channels - 1]};
    memcpy(header, (uint32_t[]){htobe32(info->width), htobe32(info->height)}, 8);
    fputs("\x89PNG\r\n\x1A\n", file);
    add_to_chunks(&(Chunks){file, "IHDR", .left = sizeof header}, header, sizeof header);
    write_pixels(file, &strips);
    add_to_chunks(&(Chunks){file, .name = "IEND"}, "", 0);
    picture_free_strips(&strips);
    return true;
}
