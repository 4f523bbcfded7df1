#include "frontend/variables.h"

#include "frontend/pointers.h"
#include "frontend/traces.h"

#include <string.h>

bool variables_is_recorded(const Node *node) {
    if ((node->kind != CXCursor_VarDecl && node->kind != CXCursor_ParmDecl) || !node->name[0] ||
        !node_function(node))
        return false;
    CXType element = node->type;
    while (type_is_array(element))
        element = clang.getCanonicalType(clang.getElementType(element));
    Space space = node->kind == CXCursor_ParmDecl ? SPACE_PRIVATE : type_space(node->type);
    return !type_is_opaque(element) && (space == SPACE_PRIVATE || space == SPACE_LOCAL);
}

static void print_value(Rewriter *rewriter, Node *at, Node *variable) {
    TracedValue traced = {.kind = SITE_STORE,
                          .node = at,
                          .typed = variable,
                          .value = variable->name,
                          .place = pointers_range_of(rewriter, variable)};
    if (analysis_is_traced_variable(variable)) {
        traced.target = pointers_range_name(variable);
    } else if (node_is_array(variable)) {
        traced.value = NULL;
        traced.address = variable->name;
        traced.space = SPACE_PRIVATE;
        traced.size = job_format("(sizeof %s == %lld ? sizeof %s : 0)", variable->name,
                                 clang.Type_getSizeOf(variable->type), variable->name);
    }
    traces_value(rewriter, traced);
}

static void print_start(Rewriter *rewriter, Node *variable) {
    const bool *has_untraced = rewriter->analysis.has_untraced;
    bool is_local = variable->kind == CXCursor_VarDecl && type_space(variable->type) == SPACE_LOCAL;
    bool may_escape = variable->is_address_taken || node_is_array(variable) ||
                      variable->type.kind == CXType_Record;
    const char *range = pointers_range_of(rewriter, variable);
    if (is_local || (may_escape && (has_untraced[SPACE_PRIVATE] || has_untraced[SPACE_GENERIC])))
        traces_address(rewriter, range, job_format("&%s", variable->name));
    if (variable->kind == CXCursor_ParmDecl || node_initializer(variable))
        print_value(rewriter, variable, variable);
    else if (!is_local)
        rewriter_print(
            rewriter, "KILN_BYTES(%u, __private, 0, 0, %s, 0); ",
            rewriter_add_site(rewriter, (ReportSite){.kind = SITE_DECLARE, .node = variable}),
            range);
}

void variables_enter(Rewriter *rewriter, Node *function) {
    if (!rewriter->is_traced)
        return;
    function->site = traces_event(rewriter, (ReportSite){.kind = SITE_ENTER, .node = function});
    for (Node *node = function->first; node; node = node->next)
        if (variables_is_recorded(node))
            print_start(rewriter, node);
}

// The comma or the semicolon after a declarator, whose extent may lack its attributes.
static unsigned find_separator(const Tree *tree, unsigned at) {
    for (at += (unsigned)strcspn(tree->text + at, ",;("); tree->text[at] == '(';
         at += (unsigned)strcspn(tree->text + at, ",;("))
        at = tree_closing(tree, at);
    return at;
}

void variables_declare(Rewriter *rewriter, Node *variable) {
    if (!rewriter->is_traced || !variables_is_recorded(variable))
        return;
    const Node *statement = variable->parent;
    if (!variable->next && statement->parent->kind == CXCursor_CompoundStmt) {
        rewriter_insert(rewriter, statement->end, " ");
        print_start(rewriter, variable);
        return;
    }
    // No statement can stand here, but a further declarator can.
    const char *unused = rewriter_temporary(rewriter);
    rewriter_insert(rewriter, find_separator(rewriter->tree, variable->end), ", *%s = ({ ", unused);
    print_start(rewriter, variable);
    rewriter_print(rewriter, "(__typeof__(%s))0; })", unused);
}

static bool names_variable(const Node *node) {
    return node->form == FORM_REFERENCE && node->declaration &&
           variables_is_recorded(node->declaration);
}

void variables_follow_assembly(Rewriter *rewriter, Node *statement) {
    rewriter_insert(rewriter, tree_statement_end(rewriter->tree, statement), " ");
    for (Node *operand = statement->first; operand; operand = operand->next) {
        Node *variable = node_root(operand);
        if (variable && variables_is_recorded(variable) &&
            type_space(variable->type) == SPACE_PRIVATE)
            print_value(rewriter, operand, variable);
    }
}

void variables_list_references(Rewriter *rewriter, const Node *function) {
    for (Node *node = function->last; node != function->next; node = node->following)
        if (names_variable(node) && !node->site) {
            rewriter_object(rewriter, node->declaration);
            node->site =
                rewriter_add_site(rewriter, (ReportSite){.kind = SITE_REFERENCE, .node = node});
        }
}
