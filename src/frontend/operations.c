#include "frontend/operations.h"

#include "frontend/builtins.h"
#include "frontend/steps.h"

static enum CXTypeKind scalar_kind(CXType type) {
    return type_is_vector(type) ? clang.getCanonicalType(clang.getElementType(type)).kind
                                : type.kind;
}

static CXType choose_wider(CXType a, CXType b) {
    if (type_is_floating(a) != type_is_floating(b))
        return type_is_floating(a) ? a : b;
    bool is_number = type_is_vector(b) || type_is_floating(b);
    return is_number && clang.Type_getSizeOf(b) > clang.Type_getSizeOf(a) ? b : a;
}

// The type in which it computes, which for `dot` or `<` is not that of its result.
static CXType find_type(const Node *node) {
    CXType type = node->type;
    for (const Node *child = node->first; child; child = child->next)
        type = choose_wider(type, child->type);
    return type;
}

// False if the expression is `double` for another reason than its literals.
static bool find_literal(const Node *node, const Node **literal) {
    if (node->kind == CXCursor_FloatingLiteral) {
        *literal = *literal ? *literal : node;
        return true;
    }
    bool passes_on = node->form == FORM_GROUP || node->form == FORM_UNARY ||
                     node->form == FORM_BINARY || node->form == FORM_COMPOUND ||
                     node->form == FORM_CONDITIONAL ||
                     (node->form == FORM_CALL && !node->declaration);
    for (const Node *child = node->first; child && passes_on; child = child->next)
        passes_on = scalar_kind(child->type) != CXType_Double || find_literal(child, literal);
    return passes_on;
}

static const char *name_operation(const Node *node) {
    switch (node->form) {
    case FORM_BINARY:
        return node->name[0] == ',' ? NULL : node->name;
    case FORM_UNARY:
        return job_format("unary %s", node->name);
    case FORM_STEP:
    case FORM_COMPOUND:
        return node->name;
    case FORM_CONDITIONAL:
        return "?";
    case FORM_CALL:
        return node->declaration || builtins_reads_memory(node) ? NULL : node->name;
    case FORM_GROUP:
    case FORM_CAST:
        return node->last && type_is_floating(find_type(node)) && node->type.kind != CXType_Void &&
                       scalar_kind(node->type) != scalar_kind(node->last->type)
                   ? "convert"
                   : NULL;
    default:
        return NULL;
    }
}

static void add_operation(Rewriter *rewriter, const Node *node, const char *name) {
    ReportSite site = {
        .kind = SITE_OPERATION, .node = node, .name = name, .value.type = find_type(node)};
    // An operand is converted to `double` for the sake of another.
    bool is_widened = node->form == FORM_GROUP && scalar_kind(node->type) == CXType_Double;
    if (scalar_kind(site.value.type) != CXType_Double ||
        !find_literal(is_widened ? node->parent : node, &site.literal))
        site.literal = NULL;
    rewriter_add_site(rewriter, site);
}

void operations_list(Rewriter *rewriter, const Node *node) {
    bool is_head = node_is_loop(node->parent) && clang.isExpression(node->kind);
    if (is_head || (steps_is_statement(node) && steps_is_step(node)))
        rewriter_add_site(rewriter,
                          (ReportSite){.kind = SITE_STEP, .node = steps_without_pragma(node)});
    if (node->kind == CXCursor_UnaryExpr ||
        (clang.isExpression(node->kind) && analysis_is_constant(node)))
        return;
    const char *name = name_operation(node);
    if (name)
        add_operation(rewriter, node, name);
    for (const Node *child = node->first; child; child = child->next)
        operations_list(rewriter, child);
}
