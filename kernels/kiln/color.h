// Colour spaces. `rgb` is sRGB from 0 to 1, which kiln.show displays and @color gives. `linear`
// is proportional to light, and is the space in which to add and blend it.
#ifndef KILN_COLOR_H
#define KILN_COLOR_H

static inline float3 color_from_hex(uint hex) {
    return (float3)((float)(hex >> 16 & 255), (float)(hex >> 8 & 255), (float)(hex & 255)) / 255;
}

static inline float3 color_to_linear(float3 rgb) {
    return rgb > 0.04045f ? pow((rgb + 0.055f) / 1.055f, (float3)(2.4f)) : rgb / 12.92f;
}

static inline float3 color_from_linear(float3 linear) {
    return linear > 0.0031308f ? 1.055f * pow(linear, (float3)(1 / 2.4f)) - 0.055f
                               : 12.92f * linear;
}

static inline float color_luminance(float3 linear) {
    return 0.2126f * linear.x + 0.7152f * linear.y + 0.0722f * linear.z;
}

// Light of any brightness to an sRGB colour, by Krzysztof Narkowicz's fit of the ACES film curve.
static inline float3 color_tonemap(float3 linear) {
    float3 x = clamp(linear, 0.0f, 16.0f);
    return color_from_linear(
        fmin(x * (2.51f * x + 0.03f) / (x * (2.43f * x + 0.59f) + 0.14f), 1.0f));
}

// Hue is in turns, and wraps round: 0 is red, 1/3 green and 2/3 blue.
static inline float3 color_from_hsv(float3 hsv) {
    float3 turns = hsv.x - (float3)(0, 1.0f / 3, 2.0f / 3);
    float3 pure = clamp(2 - 6 * fabs(turns - rint(turns)), 0.0f, 1.0f);
    return hsv.z * (1 - hsv.y * (1 - pure));
}

static inline float3 color_to_hsv(float3 rgb) {
    float value = fmax(rgb.x, fmax(rgb.y, rgb.z));
    float chroma = value - fmin(rgb.x, fmin(rgb.y, rgb.z));
    if (chroma <= 0 || value <= 0)
        return (float3)(0, 0, value);
    float sixths = value == rgb.x   ? (rgb.y - rgb.z) / chroma
                   : value == rgb.y ? (rgb.z - rgb.x) / chroma + 2
                                    : (rgb.x - rgb.y) / chroma + 4;
    return (float3)((sixths < 0 ? sixths + 6 : sixths) / 6, chroma / value, value);
}

// Björn Ottosson's Oklab: lightness and two axes of colour, in which equal steps look equal.
static inline float3 color_to_oklab(float3 rgb) {
    float3 light = color_to_linear(rgb);
    float3 cones = cbrt(light.x * (float3)(0.4122214708f, 0.2119034982f, 0.0883024619f) +
                        light.y * (float3)(0.5363325363f, 0.6806995451f, 0.2817188376f) +
                        light.z * (float3)(0.0514459929f, 0.1073969566f, 0.6299787005f));
    return cones.x * (float3)(0.2104542553f, 1.9779984951f, 0.0259040371f) +
           cones.y * (float3)(0.7936177850f, -2.4285922050f, 0.7827717662f) +
           cones.z * (float3)(-0.0040720468f, 0.4505937099f, -0.8086757660f);
}

static inline float3 color_from_oklab(float3 lab) {
    float3 cones = lab.x + lab.y * (float3)(0.3963377774f, -0.1055613458f, -0.0894841775f) +
                   lab.z * (float3)(0.2158037573f, -0.0638541728f, -1.2914855480f);
    cones = cones * cones * cones;
    return color_from_linear(cones.x * (float3)(4.0767416621f, -1.2684380046f, -0.0041960863f) +
                             cones.y * (float3)(-3.3077115913f, 2.6097574011f, -0.7034186147f) +
                             cones.z * (float3)(0.2309699292f, -0.3413193965f, 1.7076147010f));
}

#endif
