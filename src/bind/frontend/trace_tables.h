// What a trace adds to sites and objects: see `kiln.TracedSite` and `kiln.TracedObject`. Each sets
// fields of the table on top of the stack. `types` is as for `value_types_add`.
#pragma once

#include "frontend/rewriter.h"

#include <lua.h>

void trace_tables_complete_site(lua_State *L, int types, const Tree *tree, const ReportSite *site);
void trace_tables_complete_object(lua_State *L, int types, const ReportObject *object);
