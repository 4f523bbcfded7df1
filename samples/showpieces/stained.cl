// Stained glass, without a line of code:  kiln live stained.cl
// Every pass comes from Kiln's library. Open the inspector: drag a wire, add a kernel, bypass a
// node, and watch these lines change.

// @use lib/noise.cl as clouds dst=clouds scale=4 octaves=3 @size 480x270
// @use lib/noise.cl as wind dst=wind scale=2 octaves=1 is_colored=on @size 1/4
// @use lib/warp.cl src=clouds map=wind dst=marble amount=0.3
// @use lib/levels.cl src=marble dst=contrast black=0.3 white=0.72
// @use lib/colorize.cl src=contrast dst=glass map=inferno
// @use lib/kaleidoscope.cl src=glass dst=pattern mirrors=8
// @use lib/bloom.cl src=pattern dst=lit strength=0.5 radius=8
// @use lib/vignette.cl src=lit dst=out
