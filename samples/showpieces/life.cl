// Conway's Game of Life, with fading trails:  kiln live life.cl
// Draw with the left button and erase with the right.
// There is no script. Kiln runs each kernel once a frame for every pixel, gives pointers of the
// same name the same memory, and makes a control of each annotated parameter.
// Try another rule in `evolve`: with births at 6 neighbours too, some patterns copy themselves.
#include <kiln/colormap.h>
#include <kiln/random.h>

// A cell is one float: 1 while it lives, then fading towards 0. The board has a cell for each
// square of `zoom` pixels, and its opposite edges are joined.
int2 board_size(int2 size, int zoom) {
    return (size + zoom - 1) / zoom;
}

float cell_at(global const float *cells, int x, int y, int2 board) {
    x = x < 0 ? board.x - 1 : x < board.x ? x : 0;
    y = y < 0 ? board.y - 1 : y < board.y ? y : 0;
    return cells[y * board.x + x];
}

bool by_chance(float chance, int seed, int index) {
    Random rng = random_stream(seed, index);
    return random_float(&rng) < chance;
}

// A kernel named init runs before the first frame, and after a reset.
kernel void init(global float *cells, int2 size,
                 float soup) { // @param 0.12 0..1 -- the share of cells that start alive
    int index = get_global_id(1) * size.x + get_global_id(0);
    cells[index] = by_chance(soup, 0, index);
}

// Writes to `next`, since other work-items are still reading `cells`.
kernel void evolve(global const float *cells, global float *next, int2 size, float time, float dt,
                   int frame, float4 mouse,
                   int zoom,     // @param 8 1..24 -- pixels across a cell
                   float speed,  // @param 20 1..60 -- generations a second, at most one a frame
                   float trails, // @param 0.94 0..0.99
                   int rain) {   // @toggle on -- a splash of new cells now and then
    int x = get_global_id(0), y = get_global_id(1);
    int2 board = board_size(size, zoom);
    if (x >= board.x || y >= board.y)
        return;
    int index = y * board.x + x, generation = time * speed;
    float cell = cells[index];

    if (generation != (int)floor((time - dt) * speed)) {
        bool is_alive = cell == 1;
        int neighbours = -is_alive;
        for (int down = -1; down <= 1; down++)
            for (int across = -1; across <= 1; across++)
                neighbours += cell_at(cells, x + across, y + down, board) == 1;
        cell = neighbours == 3 || (neighbours == 2 && is_alive) ? 1 : cell * trails;
        cell = cell < 0.001f ? 0 : cell;

        if (rain && by_chance(0.00005f, generation + 1, y / 6 * board.x + x / 6))
            cell = by_chance(0.5f, frame, index);
    }

    // mouse.z and mouse.w are the buttons.
    float from_mouse = distance((float2)(x, y) + 0.5f, mouse.xy / zoom);
    if (mouse.z && from_mouse < 3 && by_chance(0.4f, frame, index))
        cell = 1;
    next[index] = mouse.w && from_mouse < 8 ? 0 : cell;
}

constant uint EMBERS[] = {0x070818, 0x171650, 0x3d1d85, 0x8a2399, 0xdd3a7c, 0xff8a4c};

// Colours each cell once, by the average around it, so that trails glow like a haze.
kernel void glow(global const float *next, global float *cells, global float4 *haze, int2 size,
                 int zoom) {
    int x = get_global_id(0), y = get_global_id(1);
    int2 board = board_size(size, zoom);
    if (x >= board.x || y >= board.y)
        return;
    float sum = 0;
    for (int down = -1; down <= 1; down++)
        for (int across = -1; across <= 1; across++)
            sum += cell_at(next, x + across, y + down, board) / ((1 << abs(across)) << abs(down));
    haze[y * board.x + x] = (float4)(colormap_stops(EMBERS, 6, sum / 4), 1);
    cells[y * board.x + x] = next[y * board.x + x];
}

// Blends the haze of the four nearest cells, and puts a bright bead on each living one.
kernel void paint(global const float *cells, global const float4 *haze, global float4 *out,
                  int2 size, int zoom) {
    int x = get_global_id(0), y = get_global_id(1);
    int2 board = board_size(size, zoom);
    float2 at = ((float2)(x, y) + 0.5f) / zoom;

    int left = at.x - 0.5f, right = min(left + 1, board.x - 1);
    int top = at.y - 0.5f, bottom = min(top + 1, board.y - 1);
    float across = at.x - 0.5f - left, down = at.y - 0.5f - top;
    float4 color =
        mix(mix(haze[top * board.x + left], haze[top * board.x + right], across),
            mix(haze[bottom * board.x + left], haze[bottom * board.x + right], across), down);

    if (cells[(int)at.y * board.x + (int)at.x] == 1) {
        float2 from_centre = at - floor(at) - 0.5f;
        float cover = clamp((0.42f - length(from_centre)) * zoom + 0.5f, 0.0f, 1.0f);
        color = mix(color, (float4)(1, 0.95f, 0.76f, 1), cover);
    }
    out[y * size.x + x] = color;
}
