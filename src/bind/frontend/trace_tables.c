#include "bind/frontend/trace_tables.h"

#include "bind/bind.h"
#include "bind/frontend/value_types.h"
#include "frontend/variables.h"

#include <string.h>

static void set_number(lua_State *L, const char *name, unsigned number) {
    if (number)
        bind_set_integer(L, name, number);
}

static void set_flag(lua_State *L, const char *name, bool is_set) {
    if (is_set)
        bind_set_boolean(L, name, true);
}

static void set_extent(lua_State *L, const ReportSite *site) {
    const Node *node = site->node;
    unsigned line = node->line, column = node->column + (unsigned)strlen(node->name);
    if (clang.isExpression(node->kind) || site->kind == SITE_STEP || site->kind == SITE_TURN)
        node_original_end(node, &line, &column);
    else if (site->kind == SITE_ENTER)
        node_original_end(node->last, &line, &column);
    bind_set_integer(L, "end_line", line);
    bind_set_integer(L, "end_column", column);
    if (site->kind == SITE_STEP && node->kind == CXCursor_CompoundStmt) { // Its closing brace.
        bind_set_integer(L, "line", line);
        bind_set_integer(L, "column", column - 1);
    }
}

static void set_surroundings(lua_State *L, const ReportSite *site) {
    unsigned loop = 0, step = 0;
    const Node *node = site->node;
    for (; node->kind != CXCursor_FunctionDecl; node = node->parent) {
        step = step ? step : node->step;
        if (!loop && node_is_loop(node->parent) && node_loop_body(node->parent) == node)
            loop = node->parent->site;
    }
    set_number(L, "frame", node->site);
    set_number(L, "loop", loop);
    set_number(L, "step", step);
}

static bool is_condition(const Tree *tree, const Node *node) {
    const Node *user = node_user(node);
    const Node *condition =
        user->kind == CXCursor_IfStmt || node_is_loop(user) ? tree_condition(tree, user) : NULL;
    return condition && node_strip(condition) == node_strip(node);
}

static unsigned position_of(const Node *node) {
    unsigned position = 1;
    for (const Node *other = node->parent->first; other != node; other = other->next)
        position += other->kind == CXCursor_ParmDecl;
    return position;
}

// The site whose value is computed from this one's.
static void set_user(lua_State *L, const ReportSite *site) {
    const Node *node = site->node;
    while (clang.isExpression(node->parent->kind) && !node->parent->site)
        node = node->parent;
    const Node *user = node->parent;
    set_flag(L, "is_result", user->kind == CXCursor_ReturnStmt);
    if (!clang.isExpression(user->kind) && user->kind != CXCursor_VarDecl)
        return;
    set_number(L, "user", user->site);
    bool is_update =
        user->form == FORM_ASSIGN || user->form == FORM_COMPOUND || user->form == FORM_STEP;
    set_flag(L, "is_target", is_update && node == user->first && site->kind == SITE_REFERENCE);
}

// A call without a value has no site for its arguments to belong to.
static void set_arguments(lua_State *L, const Node *call) {
    lua_newtable(L);
    lua_Integer position = 0;
    for (const Node *argument = call->first->next; argument; argument = argument->next) {
        lua_pushinteger(L, node_strip(argument)->site);
        lua_rawseti(L, -2, ++position);
    }
    lua_setfield(L, -2, "arguments");
}

void trace_tables_complete_site(lua_State *L, int types, const Tree *tree, const ReportSite *site) {
    static const char *const SPLICES[] = {NULL,      "before", "block",
                                          "operand", "after",  "after_void"};
    const Node *node = site->node;
    set_extent(L, site);
    set_surroundings(L, site);
    set_flag(L, "is_partial", site->is_partial);
    bind_set_string(L, "space", space_name(site->space));
    if (site->value.type.kind)
        bind_set_integer(L, "type", value_types_add(L, types, site->value));
    if (site->splice.kind == SPLICE_OPERAND) // A loop's #pragma has its step.
        set_number(L, "head_of",
                   node->parent->step ? node->parent->step : node->parent->parent->step);
    if (site->splice.kind) {
        bind_set_string(L, "splice", SPLICES[site->splice.kind]);
        bind_set_integer(L, "first", site->splice.begin + 1);
        bind_set_integer(L, "last", site->splice.end);
    }
    if (node->kind == CXCursor_VarDecl || node->kind == CXCursor_ParmDecl)
        set_number(L, "object", node->object);
    if (!clang.isExpression(node->kind))
        return;
    set_number(L, "value", node->site);
    set_flag(L, "is_condition", is_condition(tree, node));
    if (site->kind == SITE_REFERENCE)
        set_number(L, "object", node->declaration->object);
    if (site->kind == SITE_CALL || site->kind == SITE_RETURN)
        set_number(L, "callee", node->declaration->site);
    if (site->kind == SITE_CALL)
        set_arguments(L, node);
    if (site->kind >= SITE_VALUE)
        set_user(L, site);
}

void trace_tables_complete_object(lua_State *L, int types, const ReportObject *object) {
    const Node *node = object->node;
    if (node->kind == CXCursor_ParmDecl)
        bind_set_integer(L, "position", position_of(node));
    if (object->is_argument && node->type.kind != CXType_OCLSampler)
        bind_set_string(L, "space",
                        node_is_pointer(node) ? space_name(node_pointee_space(node)) : "global");
    if (clang.isExpression(node->kind) || (object->is_argument && !node_is_pointer(node)))
        return;
    ValueType type = object->is_argument ? (ValueType){.type = node_pointee(node)}
                                         : node_value_type(node, analysis_is_traced_variable(node));
    bind_set_integer(L, "value_type", value_types_add(L, types, type));
    if (object->is_argument || !variables_is_recorded(node))
        return;
    bool is_parameter = node->kind == CXCursor_ParmDecl;
    bind_set_string(L, "space", space_name(is_parameter ? SPACE_PRIVATE : type_space(node->type)));
    set_number(L, "frame", node_function(node)->site);
    set_flag(L, "starts_unset", !is_parameter && !node_initializer(node));
    bind_set_integer(L, "first", node->end + 1);
    bind_set_integer(L, "last", is_parameter ? node->parent->end : node->parent->parent->end);
}
