// Pastes two words together after expanding them: with REAL as float, JOIN(REAL, 4) is float4.
#pragma once

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
