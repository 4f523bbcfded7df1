// The front end, for the worker in lua/kiln/compiler/frontend/worker.lua.
#include "bind/bind.h"
#include "bind/frontend/count_tables.h"
#include "bind/frontend/trace_tables.h"
#include "frontend/comments.h"
#include "frontend/dependence.h"
#include "frontend/instrument.h"
#include "frontend/pointers.h"

enum {
    REQUEST = 1,
    MAX_ARGUMENTS = 32,
};

static void set_text(lua_State *L, const char *name, const char *text) {
    bind_set_string(L, name, text && text[0] ? text : NULL);
}

static void append(lua_State *L) {
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

static void push_node(lua_State *L, const Node *node) {
    lua_newtable(L);
    bind_set_integer(L, "line", node->line);
    bind_set_integer(L, "column", node->column);
}

static void push_parameter(lua_State *L, const Tree *tree, const Node *parameter) {
    push_node(L, parameter);
    set_text(L, "name", parameter->name);
    Node written = {0};
    if (comments_find_name(tree, parameter, &written.line, &written.column) &&
        (written.line != parameter->line || written.column != parameter->column)) {
        push_node(L, &written);
        lua_setfield(L, -2, "in_macro");
    }
}

// Such a call cannot change a result.
static bool is_printed_query(const Node *call) {
    const Node *user = node_user(call);
    while (user->form == FORM_CAST)
        user = node_user(user);
    return analysis_calls(call, "get_*") && analysis_calls(user, "printf");
}

// Adds to the table on top of the stack.
static void add_calls(lua_State *L, const Node *outer) {
    for (const Node *node = outer; node && node != outer->next; node = node->following)
        if ((node->form == FORM_CALL && !is_printed_query(node)) ||
            node->kind == CXCursor_GCCAsmStmt)
            bind_set_boolean(L, node->form == FORM_CALL ? node->name : "asm", true);
}

static void push_function(lua_State *L, const Tree *tree, const Node *function) {
    push_node(L, function);
    set_text(L, "name", function->name);
    bind_set_boolean(L, "is_kernel", analysis_is_kernel(tree, function));
    bind_set_boolean(L, "has_local_variables", pointers_place_locals(function) > 0);
    bind_set_integer(L, "first", function->begin + 1);
    bind_set_integer(L, "last", function->end);
    push_node(L, function->last);
    lua_setfield(L, -2, "body");
    lua_newtable(L);
    for (const Node *node = function->first; node; node = node->next)
        if (node->kind == CXCursor_ParmDecl) {
            push_parameter(L, tree, node);
            append(L);
        }
    lua_setfield(L, -2, "parameters");
    lua_newtable(L);
    add_calls(L, function);
    lua_setfield(L, -2, "calls");
}

static void add_comment(unsigned begin, unsigned end, void *data) {
    lua_State *L = data;
    lua_newtable(L);
    bind_set_integer(L, "first", begin + 1);
    bind_set_integer(L, "last", end);
    append(L);
}

static void set_outline(lua_State *L, const Tree *tree) {
    bind_set_boolean(L, "has_warnings", tree->has_warnings);
    lua_newtable(L);
    comments_visit(tree, add_comment, L);
    lua_setfield(L, -2, "comments");
    lua_newtable(L);
    for (const Node *node = tree->root.first; node; node = node->next)
        if (node_is_definition(node)) {
            push_function(L, tree, node);
            append(L);
        }
    lua_setfield(L, -2, "functions");
    lua_newtable(L);
    for (const Node *node = tree->root.first; node; node = node->next)
        if (!node_is_definition(node))
            add_calls(L, node);
    lua_setfield(L, -2, "outer_calls");
}

static void locate_rewritten(lua_State *L, const Tree *tree) {
    lua_Integer count = 0;
    lua_getfield(L, -1, "functions");
    for (const Node *node = tree->root.first; node; node = node->next)
        if (node_is_definition(node)) {
            lua_rawgeti(L, -1, ++count);
            bind_set_integer(L, "text_first", node->rewritten.begin + 1);
            bind_set_integer(L, "text_last", node->rewritten.end);
            bind_set_integer(L, "first_site", node->rewritten.first_site);
            bind_set_integer(L, "last_site", node->rewritten.last_site);
            lua_pop(L, 1);
        }
    lua_pop(L, 1);
}

static void push_site(lua_State *L, const ReportSite *site) {
    static const char *const KINDS[] = {"read",    "write",     "atomic", "barrier",  "assertion",
                                        "step",    "turn",      "call",   "enter",    "return",
                                        "declare", "value",     "load",   "store",    "watch",
                                        "probe",   "reference", "block",  "operation"};
    push_node(L, site->node);
    set_text(L, "kind", KINDS[site->kind]);
    set_text(L, "name", site->name);
    set_text(L, "owner", node_function(site->node)->name);
    if (site->type.kind)
        set_text(L, "image", libclang_string(clang.getTypeSpelling(site->type)));
    if (site->unit)
        bind_set_integer(L, "unit", site->unit);
    if (site->is_used)
        bind_set_boolean(L, "is_used", true);
}

static void push_object(lua_State *L, const ReportObject *object) {
    const Node *node = object->node;
    lua_newtable(L);
    set_text(L, "name", clang.isExpression(node->kind) ? NULL : node->name);
    if (object->is_argument) {
        bind_set_boolean(L, "is_parameter", true);
        return;
    }
    Space space = type_space(node->type);
    set_text(L, "space", space_name(space == SPACE_GENERIC ? SPACE_PRIVATE : space));
    CXType type = clang.getCursorType(node->cursor);
    lua_newtable(L);
    while (type_is_array(clang.getCanonicalType(type))) {
        type = type_is_array(type) ? type : clang.getCanonicalType(type);
        lua_pushinteger(L, clang.getNumElements(type));
        append(L);
        type = clang.getElementType(type);
    }
    lua_setfield(L, -2, "shape");
    set_text(L, "type", libclang_string(clang.getTypeSpelling(type)));
    bind_set_integer(L, "element_size", clang.Type_getSizeOf(type));
}

static void set_dependences(lua_State *L, const Tree *tree) {
    lua_newtable(L);
    for (const Node *node = tree->root.first; node; node = node->next) {
        bool is_kernel = node_is_definition(node) && analysis_is_kernel(tree, node);
        Dependence dependence = is_kernel ? dependence_find(tree, node) : (Dependence){0};
        if (dependence.is_known) {
            lua_newtable(L);
            bind_set_boolean(L, "has_loop", dependence.has_loop);
            bind_set_boolean(L, "needs_group", dependence.needs_group);
            bind_set_integer(L, "parameters", (lua_Integer)dependence.parameters);
            lua_setfield(L, -2, node->name);
        }
    }
    lua_setfield(L, -2, "dependences");
}

static void set_lists(lua_State *L, const Rewriter *rewriter) {
    int result = lua_gettop(L), types = result + 1;
    lua_newtable(L);
    lua_newtable(L);
    lua_newtable(L);
    lua_Integer number = rewriter->site_count;
    for (const ReportSite *site = rewriter->sites; site; site = site->next) {
        push_site(L, site);
        if (rewriter->is_traced)
            trace_tables_complete_site(L, types, rewriter->tree, site);
        else if (rewriter->is_counted)
            count_tables_complete_site(L, types, rewriter->tree, site);
        lua_rawseti(L, -2, number--);
    }
    lua_setfield(L, result, "sites");
    lua_newtable(L);
    number = rewriter->object_count;
    for (const ReportObject *object = rewriter->objects; object; object = object->next) {
        push_object(L, object);
        if (rewriter->only_kernel)
            trace_tables_complete_object(L, types, object);
        lua_rawseti(L, -2, number--);
    }
    lua_setfield(L, result, "objects");
    lua_settop(L, types);
    lua_setfield(L, result, "types");
}

static void set_rewritten(lua_State *L, Tree *tree) {
    Rewriter rewriter;
    Instrumentation wanted = {.is_thorough = bind_boolean_field(L, REQUEST, "is_thorough"),
                              .only_kernel = bind_string_field(L, REQUEST, "only_kernel"),
                              .is_counted = bind_boolean_field(L, REQUEST, "is_counted")};
    const char *text = instrument_program(&rewriter, tree, wanted);
    set_lists(L, &rewriter);
    locate_rewritten(L, tree);
    bind_set_integer(L, "number_count", rewriter.analysis.number_count);
    const bool *has_untraced = rewriter.analysis.has_untraced;
    bind_set_boolean(L, "has_untraced_global",
                     has_untraced[SPACE_GLOBAL] || has_untraced[SPACE_GENERIC]);
    bind_set_boolean(L, "has_untraced_local",
                     has_untraced[SPACE_LOCAL] || has_untraced[SPACE_GENERIC]);
    bind_set_boolean(L, "may_write_const",
                     rewriter.analysis.drops_const || has_untraced[SPACE_GLOBAL] ||
                         has_untraced[SPACE_GENERIC]);
    bind_set_integer(L, "table_size", rewriter.table_size);
    bind_set_integer(L, "local_unit", rewriter.local_unit);
    if (!wanted.only_kernel)
        set_dependences(L, tree);
    bind_set_string(L, "text", text);
}

static void run_load(void *data) {
    libclang_load(lua_tostring((lua_State *)data, 1));
}

static int load(lua_State *L) {
    luaL_checkstring(L, 1);
    JobFailure failure;
    if (job_run(run_load, L, &failure))
        return 0;
    lua_pushstring(L, failure.message);
    return 1;
}

static void run_rewrite(void *data) {
    lua_State *L = data;
    const char *arguments[MAX_ARGUMENTS];
    TreeRequest request = {.original = bind_string_field(L, REQUEST, "original"),
                           .preprocessed = bind_string_field(L, REQUEST, "preprocessed"),
                           .arguments = arguments};
    luaL_argcheck(L, clang.index && request.original && request.preprocessed, REQUEST,
                  "incomplete");
    luaL_argcheck(L, lua_getfield(L, REQUEST, "arguments") == LUA_TTABLE, REQUEST, "no arguments");
    for (; request.argument_count < MAX_ARGUMENTS &&
           lua_rawgeti(L, -1, request.argument_count + 1) == LUA_TSTRING;
         lua_pop(L, 1))
        arguments[request.argument_count++] = lua_tostring(L, -1);
    lua_settop(L, REQUEST + 1);
    Tree *tree = tree_parse(&request);
    set_outline(L, tree);
    set_rewritten(L, tree);
}

// A program that cannot be rewritten may still have an outline.
static int rewrite(lua_State *L) {
    luaL_checktype(L, REQUEST, LUA_TTABLE);
    lua_settop(L, REQUEST);
    lua_newtable(L);
    JobFailure failure;
    if (!job_run(run_rewrite, L, &failure)) {
        lua_settop(L, REQUEST + 1);
        bind_set_string(L, "failure", failure.message);
        bind_set_integer(L, "line", failure.line);
    }
    return 1;
}

int open_frontend(lua_State *L) {
    static const luaL_Reg functions[] = {{"load", load}, {"rewrite", rewrite}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
