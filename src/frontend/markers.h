// WATCH, ASSERT and a debugger's expressions. Each is written as the call of a marker, which
// lua/kiln/compiler/frontend/input.lua declares.
#pragma once

#include "frontend/rewriter.h"

bool markers_replace(Rewriter *rewriter, Node *node);
