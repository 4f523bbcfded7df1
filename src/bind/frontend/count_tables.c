#include "bind/frontend/count_tables.h"

#include "bind/bind.h"
#include "bind/frontend/value_types.h"
#include "frontend/counters.h"

static void complete_block(lua_State *L, const ReportSite *site) {
    const Node *cause = site->node;
    bind_set_integer(L, "branch", cause->id);
    if (site->outer_block)
        bind_set_integer(L, "block", site->outer_block);
    if (site->is_latch)
        bind_set_integer(L, "after", cause->site);
    bind_set_boolean(L, "is_loop", node_is_loop(cause));
}

static void complete_access(lua_State *L, const ReportSite *site) {
    unsigned line, column;
    node_original_end(site->node, &line, &column);
    bind_set_integer(L, "end_line", line);
    bind_set_integer(L, "end_column", column);
    bind_set_string(L, "space", site->type.kind ? "image" : space_name(site->space));
    bind_set_integer(L, "size", site->size);
    const Node *variable = site->node->form == FORM_CALL ? NULL : node_root(site->node);
    if (variable && variable->object)
        bind_set_integer(L, "variable", variable->object);
    bind_set_boolean(L, "is_volatile", site->is_volatile);
}

void count_tables_complete_site(lua_State *L, int types, const Tree *tree, const ReportSite *site) {
    bind_set_integer(L, "frame", node_function(site->node)->last->block);
    if (site->counter)
        bind_set_integer(L, "counter", site->counter);
    if (site->kind == SITE_BLOCK) {
        complete_block(L, site);
        return;
    }
    bind_set_integer(L, "block", counters_enclosing(site->node));
    if (site->kind <= SITE_ATOMIC)
        complete_access(L, site);
    if (site->kind == SITE_CALL)
        bind_set_integer(L, "callee", site->node->declaration->last->block);
    if (site->kind == SITE_OPERATION && site->value.type.kind != CXType_Void)
        bind_set_integer(L, "type", value_types_add(L, types, site->value));
    if (site->literal) {
        lua_newtable(L);
        bind_set_integer(L, "line", site->literal->line);
        bind_set_integer(L, "column", site->literal->column);
        bind_set_string(L, "text", tree_text(tree, site->literal->begin, site->literal->end));
        lua_setfield(L, -2, "literal");
    }
}
