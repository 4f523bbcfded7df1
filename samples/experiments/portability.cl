// Each input is an angle, a power, and two positive numbers.
kernel void evaluate(global const float4 *inputs, global float4 *standard, global float4 *native,
                     float4 traps, global int4 *answers) {
    int i = get_global_id(0);
    float4 v = inputs[i];
    standard[i] = (float4)(sin(v.x), exp(v.y), v.z / v.w, sqrt(v.z));
    native[i] =
        (float4)(native_sin(v.x), native_exp(v.y), native_divide(v.z, v.w), native_sqrt(v.z));

    // `traps` comes from the script, so that the compiler cannot work these out itself.
    if (i == 0) {
        float a = traps.x, c = traps.y; // a * a + c is 2^-24, or 0 if the product is rounded first.
        float sum = a * a + c, half_of_least = traps.z * 0.5f;
        *answers =
            (int4)(sum != 0, fma(-a, a, -c) != 0, as_int(half_of_least) != 0, isnan(traps.w) != 0);
    }
}
