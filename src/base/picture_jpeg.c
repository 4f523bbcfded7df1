// Checks a JPEG file's tables, and that its scans hold every block. Section numbers are T.81's.
#include "base/picture_kinds.h"

#include <string.h>

enum {
    BASELINE_FRAME = 0xC0,
    PROGRESSIVE_FRAME = 0xC2,
    HUFFMAN_TABLES = 0xC4,
    LAST_FRAME = 0xCF,
    FIRST_RESTART = 0xD0,
    LAST_RESTART = 0xD7,
    END_OF_IMAGE = 0xD9,
    SCAN = 0xDA,
    QUANTIZATION_TABLES = 0xDB,
    RESTART_INTERVAL = 0xDD,
    EXIF = 0xE1,
};

enum {
    MAX_COMPONENTS = 4,
    MAX_TABLES = 4,
    MAX_CODE_BITS = 16,
    MAX_SYMBOLS = 255, // stb_image gives index 255 a meaning of its own.
    MAX_SCANS = 256,   // Each is a pass over the picture, however few bytes it takes.
    ORIENTATION_TAG = 0x112,
};

typedef struct Huffman {
    const uint8_t *counts; // Of the codes of each length. The symbols follow.
} Huffman;

typedef struct Component {
    unsigned id, across, down, quantization;
    Huffman dc, ac;
    bool has_pixels;
} Component;

typedef struct Jpeg {
    Bytes file;
    PictureInfo *info;
    Error *error;
    bool is_progressive, has_quantization[MAX_TABLES];
    Huffman tables[2][MAX_TABLES];
    Component components[MAX_COMPONENTS];
    unsigned component_count, max_across, max_down, restart_interval, scan_count;
    uint64_t bits; // The next `bit_count` bits of a scan, from the top down.
    int bit_count; // Negative once more were taken than the scan has.
} Jpeg;

static bool is_restart(int marker) {
    return marker >= FIRST_RESTART && marker <= LAST_RESTART;
}

// Moves past the next marker; -1 at the end of the file.
static int next_marker(Bytes *file) {
    for (; bytes_left(*file) >= 2; file->at++)
        if (file->at[0] == 0xFF && file->at[1] != 0 && file->at[1] != 0xFF) {
            file->at += 2;
            return file->at[-1];
        }
    return -1;
}

static void fill_bits(Jpeg *jpeg) {
    Bytes *file = &jpeg->file;
    while (jpeg->bit_count <= 56 && bytes_left(*file) >= 2 &&
           (file->at[0] != 0xFF || file->at[1] == 0)) {
        jpeg->bits |= (uint64_t)file->at[0] << (56 - jpeg->bit_count);
        jpeg->bit_count += 8;
        file->at += file->at[0] == 0xFF ? 2 : 1;
    }
}

// Takes a code and the bits of its value (F.2.2); -1 if there is no such code or the scan is over.
static int take_symbol(Jpeg *jpeg, Huffman table) {
    if (jpeg->bit_count < 2 * MAX_CODE_BITS)
        fill_bits(jpeg);
    const uint8_t *symbols = table.counts + MAX_CODE_BITS;
    uint64_t first = 0;
    for (int length = 1; length <= MAX_CODE_BITS; length++) {
        uint64_t index = (jpeg->bits >> (64 - length)) - first, count = table.counts[length - 1];
        if (index < count) {
            int taken = length + (symbols[index] & 15);
            jpeg->bits <<= taken;
            jpeg->bit_count -= taken;
            return jpeg->bit_count < 0 ? -1 : symbols[index];
        }
        symbols += count;
        first = (first + count) << 1;
    }
    return -1;
}

static bool skip_block(Jpeg *jpeg, const Component *component) {
    if (take_symbol(jpeg, component->dc) < 0)
        return false;
    for (int index = 1; index < 64 && !jpeg->is_progressive;) {
        int symbol = take_symbol(jpeg, component->ac);
        if (symbol < 0)
            return false;
        if ((symbol & 15) == 0 && symbol != 0xF0)
            break;
        index += (symbol >> 4) + 1;
    }
    return true;
}

static size_t divide_up(size_t size, size_t divisor) {
    return (size + divisor - 1) / divisor;
}

// Walks a scan that gives its components their first values, in units as A.2 orders them.
static bool skip_blocks(Jpeg *jpeg, Component *const *scanned, unsigned count) {
    size_t across = count == 1 ? scanned[0]->across : 1, down = count == 1 ? scanned[0]->down : 1;
    size_t units = divide_up(jpeg->info->width * across, (size_t)8 * jpeg->max_across) *
                   divide_up(jpeg->info->height * down, (size_t)8 * jpeg->max_down);
    for (size_t unit = 0; unit < units; unit++) {
        if (unit == 0 || (jpeg->restart_interval && unit % jpeg->restart_interval == 0)) {
            if (unit > 0 && !is_restart(next_marker(&jpeg->file)))
                return false;
            jpeg->bits = 0;
            jpeg->bit_count = 0;
        }
        for (unsigned i = 0; i < count; i++)
            for (unsigned left = count == 1 ? 1 : scanned[i]->across * scanned[i]->down; left--;)
                if (!skip_block(jpeg, scanned[i]))
                    return false;
    }
    return true;
}

static Component *find_component(Jpeg *jpeg, unsigned id) {
    for (unsigned i = 0; i < jpeg->component_count; i++)
        if (jpeg->components[i].id == id)
            return &jpeg->components[i];
    return NULL;
}

static bool read_scan(Jpeg *jpeg, Bytes segment) {
    unsigned count = bytes_left(segment) ? segment.at[0] : 0;
    if (count < 1 || count > jpeg->component_count || bytes_left(segment) != 4 + 2 * count ||
        ++jpeg->scan_count > MAX_SCANS)
        return picture_is_damaged(jpeg->error, "a scan is not valid");
    bool is_ac = jpeg->is_progressive && segment.end[-3] > 0;
    bool is_first = !is_ac && segment.end[-1] >> 4 == 0;
    Component *scanned[MAX_COMPONENTS];
    for (unsigned i = 0; i < count; i++) {
        Component *component = scanned[i] = find_component(jpeg, segment.at[1 + 2 * i]);
        unsigned dc = segment.at[2 + 2 * i] >> 4, ac = segment.at[2 + 2 * i] & 15;
        if (!component || dc >= MAX_TABLES || ac >= MAX_TABLES ||
            !(is_first || component->has_pixels))
            return picture_is_damaged(jpeg->error, "a scan is not valid");
        component->dc = jpeg->tables[0][dc];
        component->ac = jpeg->tables[1][ac];
        component->has_pixels = true;
        if ((is_first && !component->dc.counts) ||
            ((is_ac || !jpeg->is_progressive) && !component->ac.counts) ||
            !jpeg->has_quantization[component->quantization])
            return picture_is_damaged(jpeg->error, "a table is missing");
    }
    if (!is_first || skip_blocks(jpeg, scanned, count))
        return true;
    return bytes_left(jpeg->file) < 2 ? picture_is_truncated(jpeg->error)
                                      : picture_is_damaged(jpeg->error, "pixels are missing");
}

static bool read_frame(Jpeg *jpeg, int marker, Bytes segment) {
    unsigned count = bytes_left(segment) >= 6 ? segment.at[5] : 0;
    if (jpeg->component_count || count < 1 || count > MAX_COMPONENTS ||
        bytes_left(segment) != 6 + 3 * count)
        return picture_is_damaged(jpeg->error, "its header is not valid");
    if (marker > PROGRESSIVE_FRAME || segment.at[0] != 8)
        return error_set(jpeg->error, "lossless, arithmetic-coded and 12-bit JPEG cannot be read; "
                                      "export it as PNG or ordinary JPEG");
    jpeg->is_progressive = marker == PROGRESSIVE_FRAME;
    jpeg->info->height = big_endian(segment.at + 1, 2);
    jpeg->info->width = big_endian(segment.at + 3, 2);
    for (const uint8_t *at = segment.at + 6; at < segment.end; at += 3) {
        Component part = {
            .id = at[0], .across = at[1] >> 4, .down = at[1] & 15, .quantization = at[2]};
        if (!part.across || !part.down || part.quantization >= MAX_TABLES)
            return picture_is_damaged(jpeg->error, "its header is not valid");
        jpeg->max_across = part.across > jpeg->max_across ? part.across : jpeg->max_across;
        jpeg->max_down = part.down > jpeg->max_down ? part.down : jpeg->max_down;
        jpeg->components[jpeg->component_count++] = part;
    }
    return picture_check_size(jpeg->info, jpeg->error);
}

static bool read_huffman_tables(Jpeg *jpeg, Bytes segment) {
    while (bytes_left(segment) > MAX_CODE_BITS) {
        unsigned class = segment.at[0] >> 4, index = segment.at[0] & 15;
        size_t symbols = 0;
        for (int length = 1; length <= MAX_CODE_BITS; length++)
            symbols += segment.at[length];
        size_t size = 1 + MAX_CODE_BITS + symbols;
        if (class > 1 || index >= MAX_TABLES || symbols > MAX_SYMBOLS || size > bytes_left(segment))
            break;
        jpeg->tables[class][index].counts = segment.at + 1;
        segment.at += size;
    }
    return bytes_left(segment) == 0 || picture_is_damaged(jpeg->error, "a table is not valid");
}

static bool read_quantization_tables(Jpeg *jpeg, Bytes segment) {
    while (bytes_left(segment) > 0) {
        size_t size = segment.at[0] >> 4 ? 129 : 65, index = segment.at[0] & 15;
        if (index >= MAX_TABLES || size > bytes_left(segment))
            return picture_is_damaged(jpeg->error, "a table is not valid");
        jpeg->has_quantization[index] = true;
        segment.at += size;
    }
    return true;
}

// 0 past the end.
static size_t tiff_number(Bytes tiff, size_t offset, size_t size) {
    size_t value = 0;
    for (size_t i = 0; i < size && offset + size <= bytes_left(tiff); i++)
        value = value << 8 | tiff.at[offset + (tiff.at[0] == 'M' ? i : size - 1 - i)];
    return value;
}

// Cameras store rows as the sensor read them, and note here which way up they were held.
static void read_orientation(Jpeg *jpeg, Bytes segment) {
    if (bytes_left(segment) < 6 || memcmp(segment.at, "Exif\0", 6) != 0)
        return;
    Bytes tiff = {segment.at + 6, segment.end};
    size_t directory = tiff_number(tiff, 4, 4);
    for (size_t i = 0; i < tiff_number(tiff, directory, 2); i++) {
        size_t entry = directory + 2 + 12 * i, value = tiff_number(tiff, entry + 8, 2);
        if (tiff_number(tiff, entry, 2) == ORIENTATION_TAG && value >= 1 && value <= 8)
            jpeg->info->orientation = (int)value;
    }
}

static bool read_segment(Jpeg *jpeg, int marker, Bytes segment) {
    if (marker == HUFFMAN_TABLES)
        return read_huffman_tables(jpeg, segment);
    if (marker == QUANTIZATION_TABLES)
        return read_quantization_tables(jpeg, segment);
    if (marker >= BASELINE_FRAME && marker <= LAST_FRAME)
        return read_frame(jpeg, marker, segment);
    if (marker == SCAN)
        return read_scan(jpeg, segment);
    if (marker == RESTART_INTERVAL && bytes_left(segment) == 2)
        jpeg->restart_interval = big_endian(segment.at, 2);
    if (marker == EXIF)
        read_orientation(jpeg, segment);
    return true;
}

bool jpeg_inspect(Bytes file, PictureInfo *info, Error *error) {
    Jpeg jpeg = {.file = {file.at + 2, file.end}, .info = info, .error = error};
    for (int marker; (marker = next_marker(&jpeg.file)) != END_OF_IMAGE;) {
        if (is_restart(marker))
            continue;
        if (bytes_left(jpeg.file) < 2 || big_endian(jpeg.file.at, 2) > bytes_left(jpeg.file))
            return picture_is_truncated(error);
        Bytes segment = {jpeg.file.at + 2, jpeg.file.at + big_endian(jpeg.file.at, 2)};
        if (segment.end < segment.at)
            return picture_is_damaged(error, "a segment has no length");
        jpeg.file.at = segment.end;
        if (!read_segment(&jpeg, marker, segment))
            return false;
    }
    bool is_complete = jpeg.component_count > 0;
    for (unsigned i = 0; i < jpeg.component_count; i++)
        is_complete = is_complete && jpeg.components[i].has_pixels;
    return is_complete || picture_is_damaged(error, "pixels are missing");
}
