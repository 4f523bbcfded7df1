#include "frontend/products.h"

#include "frontend/traces.h"

#include <string.h>

static bool is_product(const Node *node) {
    return node->form == FORM_BINARY && strcmp(node->name, "*") == 0;
}

// The operand that a node passes on, perhaps negated or cast.
static Node *inner_value(const Node *node) {
    if (node->form == FORM_UNARY || node->form == FORM_CAST ||
        (node->form == FORM_BINARY && node->name[0] == ','))
        return node->last;
    long long condition;
    if (node->form != FORM_CONDITIONAL || node->first->contains & CONTAINS_VARIABLE ||
        !node_evaluate(node->first, &condition))
        return NULL;
    Node *chosen = condition ? node->first->next : node->last;
    return node_strip(chosen)->type.kind == node->type.kind ? chosen : NULL;
}

static bool ends_in_product(const Node *value) {
    const Node *node = node_strip(value);
    while (inner_value(node) && !analysis_is_marker(node))
        node = node_strip(inner_value(node));
    return is_product(node);
}

bool products_may_fuse(const Node *node) {
    return node->form == FORM_BINARY && !node->name[1] && strchr("+-", node->name[0]) &&
           type_is_floating(node->type) &&
           (ends_in_product(node->first) || ends_in_product(node->last));
}

const char *products_hoist(Rewriter *rewriter, Node *value) {
    Node *node = node_strip(value);
    if (!ends_in_product(node))
        return rewriter_hoist(rewriter, value);
    const char *text;
    if (is_product(node)) {
        const char *left = rewriter_hoist(rewriter, node->first);
        text = job_format("(%s * %s)", left, rewriter_hoist(rewriter, node->last));
    } else {
        if (node->form == FORM_BINARY) {
            rewriter_emit(rewriter, node->first);
            rewriter_print(rewriter, "; ");
        }
        const char *prefix = node->form == FORM_CAST    ? tree_cast(rewriter->tree, node)
                             : node->form == FORM_UNARY ? node->name
                                                        : "";
        text = job_format("(%s%s)", prefix, products_hoist(rewriter, inner_value(node)));
    }
    if (!analysis_is_constant(node))
        traces_value(rewriter, (TracedValue){.kind = SITE_VALUE, .node = node, .value = text});
    return text;
}
