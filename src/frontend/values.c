#include "frontend/values.h"

#include "frontend/accesses.h"
#include "frontend/builtins.h"
#include "frontend/products.h"
#include "frontend/traces.h"

// Each recorded operand adds three brackets, of which compilers take 256.
enum {
    MAX_NESTING = 30
};

// The host works out the values of other variables, but cannot know that these were chosen.
static bool is_chosen(const Rewriter *rewriter, const Node *node) {
    const Node *user = node_user(node);
    bool is_branch =
        user->kind == CXCursor_IfStmt || user->kind == CXCursor_SwitchStmt || node_is_loop(user);
    const Node *condition = is_branch ? tree_condition(rewriter->tree, user) : NULL;
    return user->form == FORM_CONDITIONAL || (condition && node_strip(condition) == node);
}

static bool is_computed(const Rewriter *rewriter, const Node *node) {
    switch (node->form) {
    case FORM_BINARY:
        return node->name[0] != ',';
    case FORM_UNARY:
    case FORM_CAST:
    case FORM_REINTERPRET:
    case FORM_CONDITIONAL:
        return true;
    case FORM_CALL:
        return !analysis_calls(node, "printf") && !builtins_reads_memory(node);
    case FORM_REFERENCE:
        return is_chosen(rewriter, node) && !accesses_is_load(rewriter, node);
    case FORM_MEMBER:
    case FORM_SWIZZLE:
    case FORM_SUBSCRIPT:
        return accesses_is_loaded(node) && !accesses_is_load(rewriter, node);
    case FORM_OTHER:
        return node->kind == CXCursor_CompoundLiteralExpr && type_is_vector(node->type) &&
               accesses_is_loaded(node);
    default:
        return false;
    }
}

static bool is_recorded(const Rewriter *rewriter, const Node *node) {
    if (!clang.isExpression(node->kind) || node->type.kind == CXType_Void ||
        node->type.kind == CXType_Pointer || type_is_array(node->type) ||
        type_is_opaque(node->type) || rewriter->nesting == MAX_NESTING)
        return false;
    if (analysis_is_constant(node))
        return node->parent->kind == CXCursor_ReturnStmt;
    return is_computed(rewriter, node) ||
           (node->form == FORM_REFERENCE && node_user(node)->kind == CXCursor_ReturnStmt &&
            !accesses_is_load(rewriter, node));
}

bool values_replace(Rewriter *rewriter, Node *node, Replacer *inner) {
    if (!is_recorded(rewriter, node))
        return inner(rewriter, node);
    const char *name = rewriter_temporary(rewriter);
    rewriter->nesting++;
    if (products_may_fuse(node)) {
        rewriter_remove(rewriter, node);
        rewriter_print(rewriter, "({ ");
        const char *left = products_hoist(rewriter, node->first);
        const char *right = products_hoist(rewriter, node->last);
        rewriter_print(rewriter, "__auto_type %s = %s %s %s; ", name, left, node->name, right);
    } else {
        rewriter_insert(rewriter, node->begin, "({ __auto_type %s = ((void)0, ", name);
        if (!inner(rewriter, node))
            rewriter_visit_children(rewriter, node);
        rewriter_insert(rewriter, node->end, "); ");
    }
    rewriter->nesting--;
    traces_value(rewriter, (TracedValue){.kind = SITE_VALUE, .node = node, .value = name});
    rewriter_print(rewriter, "%s; })", name);
    return true;
}
