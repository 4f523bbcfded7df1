// For a temporary build, in which some literals come from the host, so that they can change without
// the compiler. lua/kiln/compiler/literals.lua writes the calls. This goes before state.h.

#define kiln_number(lane) (kiln->numbers.s##lane)
