// Dusk over a lake, from the direction of each pixel alone.
in vec3 v_position;
uniform vec3 eye;
uniform float time;
out vec4 result;

// A skyline's height: a few sines that do not keep in step.
float ridge(float x) {
    return 0.5 + 0.3 * sin(x + 1.2 * sin(2.0 * x)) + 0.1 * sin(5.0 * x + 2.0) + 0.03 * sin(17.0 * x);
}

// 1 or 0, with an edge about a pixel wide.
float below(float value, float edge) {
    return clamp(0.5 + 800.0 * (edge - value), 0.0, 1.0);
}

void main() {
    vec3 ray = normalize(v_position - eye);
    float bearing = atan(ray.x, -ray.z), height = abs(ray.y);
    if (ray.y < 0.0) // The lake mirrors the sky, through ripples.
        height += 0.03 * height * sin(9.0 / (height + 0.02) + 2.0 * sin(25.0 * bearing) + time);
    float from_sun = length(vec2(bearing + 0.33, height - 0.042));
    vec3 color = mix(vec3(1.0, 0.66, 0.38), vec3(0.86, 0.56, 0.56), smoothstep(0.0, 0.22, height));
    color = mix(color, vec3(0.3, 0.36, 0.6), smoothstep(0.08, 0.62, height));
    color += vec3(0.3, 0.26, 0.12) / (1.0 + 90.0 * from_sun * from_sun);
    color += below(from_sun, 0.016);
    color = mix(color, vec3(0.66, 0.41, 0.44), below(height, 0.05 * ridge(5.0 * bearing + 2.5)));
    color = mix(color, vec3(0.24, 0.15, 0.26), below(height, 0.02 * ridge(9.0 * bearing)));
    result = vec4(ray.y < 0.0 ? color * (vec3(0.78, 0.76, 0.85) - 2.0 * height) : color, 1);
}
