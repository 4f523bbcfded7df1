// What stb leaves out of PNG: checksums, and writing 16 bits.
#include "base/picture_kinds.h"

#include <endian.h>
#include <stb_image_write.h>
#include <string.h>

enum {
    SIGNATURE_SIZE = 8,
    CHUNK_FRAME_SIZE = 12, // Length, name and checksum.
    HEADER_SIZE = 13,
    MAX_DEFLATE_RATIO = 1032,
    FILTER_UP = 2,
};

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    static uint32_t table[256];
    for (uint32_t byte = 1; !table[255]; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? 0xEDB88320 ^ crc >> 1 : crc >> 1;
        table[byte] = crc;
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ bytes[i]) & 255] ^ crc >> 8;
    return ~crc;
}

// 0 for a combination that PNG does not have.
static size_t bits_per_pixel(size_t depth, unsigned color_type) {
    static const size_t CHANNELS[] = {1, 0, 3, 1, 2, 0, 4};
    if (color_type > 6 || depth > 16 || (depth & (depth - 1)))
        return 0;
    return depth < 8 && CHANNELS[color_type] > 1 ? 0 : depth * CHANNELS[color_type];
}

bool png_inspect(Bytes file, PictureInfo *info, Error *error) {
    size_t pixel_bits = 0, compressed = 0;
    for (file.at += SIGNATURE_SIZE;;) {
        if (bytes_left(file) < CHUNK_FRAME_SIZE ||
            big_endian(file.at, 4) > bytes_left(file) - CHUNK_FRAME_SIZE)
            return picture_is_truncated(error);
        size_t size = big_endian(file.at, 4);
        const uint8_t *name = file.at + 4, *content = file.at + 8;
        file.at += size + CHUNK_FRAME_SIZE;
        bool shapes_pixels = name[0] < 'a' || memcmp(name, "tRNS", 4) == 0;
        if (shapes_pixels && checksum(name, size + 4) != big_endian(content + size, 4))
            return picture_is_damaged(error, "a checksum is wrong");

        if (!pixel_bits) {
            if (memcmp(name, "IHDR", 4) == 0 && size == HEADER_SIZE)
                pixel_bits = bits_per_pixel(content[8], content[9]);
            if (!pixel_bits)
                return picture_is_damaged(error, "its header is not valid");
            info->width = big_endian(content, 4);
            info->height = big_endian(content + 4, 4);
            info->sample_size = content[8] == 16 ? 2 : 1;
            if (!picture_check_size(info, error))
                return false;
        } else if (memcmp(name, "IDAT", 4) == 0) {
            compressed += size;
        } else if (memcmp(name, "IEND", 4) == 0) {
            return compressed * MAX_DEFLATE_RATIO >= info->width * info->height * pixel_bits / 8 ||
                   picture_is_truncated(error);
        }
    }
}

typedef struct Relabeling {
    PictureSink *sink;
    void *data;
    int width;
} Relabeling;

static void store_big_endian(uint8_t *at, uint32_t value) {
    memcpy(at, &(uint32_t){htobe32(value)}, sizeof value);
}

// stb_image_write hands over the whole file in one call.
static void relabel_as_16_bits(void *data, void *bytes, int size) {
    const Relabeling *relabeling = data;
    uint8_t *name = (uint8_t *)bytes + SIGNATURE_SIZE + 4, *header = name + 4;
    store_big_endian(header, (uint32_t)relabeling->width);
    header[8] = 16;
    store_big_endian(header + HEADER_SIZE, checksum(name, 4 + HEADER_SIZE));
    relabeling->sink(relabeling->data, bytes, size);
}

bool picture_encode_png16(void *pixels, int width, int height, int channels, PictureSink *sink,
                          void *data, Error *error) {
    uint16_t *samples = pixels;
    for (size_t i = 0; i < (size_t)width * (size_t)height * (size_t)channels; i++)
        samples[i] = htobe16(samples[i]);
    // The Up filter is blind to the size of a pixel, so twice as many 8-bit pixels encode the same.
    stbi_write_force_png_filter = FILTER_UP;
    bool encoded = picture_encode_png(pixels, 2 * width, height, channels, relabel_as_16_bits,
                                      &(Relabeling){sink, data, width}, error);
    stbi_write_force_png_filter = -1;
    return encoded;
}
