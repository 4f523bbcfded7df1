// What Lua needs to know about the sites of a line profile: see `kiln.CountedSite`.
#pragma once

#include "frontend/rewriter.h"

#include <lua.h>

// Adds to the site's table on top of the stack. `types` is as for `value_types_add`.
void count_tables_complete_site(lua_State *L, int types, const Tree *tree, const ReportSite *site);
