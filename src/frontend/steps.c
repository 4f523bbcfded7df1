#include "frontend/steps.h"

#include "frontend/traces.h"
#include "frontend/variables.h"

bool steps_is_label(const Node *node) {
    return node->kind == CXCursor_LabelStmt || node->kind == CXCursor_CaseStmt ||
           node->kind == CXCursor_DefaultStmt;
}

static bool is_loop_body(const Node *node) {
    return node_is_loop(node->parent) && node_loop_body(node->parent) == node;
}

bool steps_is_statement(const Node *node) {
    const Node *parent = node->parent;
    bool is_branch = parent->kind == CXCursor_IfStmt || parent->kind == CXCursor_SwitchStmt;
    return parent->kind == CXCursor_CompoundStmt || (is_branch && node != parent->first) ||
           is_loop_body(node) || (steps_is_label(parent) && node == parent->last);
}

bool steps_is_step(const Node *statement) {
    if (statement->kind != CXCursor_DeclStmt)
        return statement->kind != CXCursor_CompoundStmt && statement->kind != CXCursor_NullStmt &&
               !steps_is_label(statement);
    for (const Node *node = statement->first; node; node = node->next)
        if (variables_is_recorded(node) && node_initializer(node))
            return true;
    return false;
}

const Node *steps_without_pragma(const Node *statement) {
    while (statement->kind == CXCursor_UnexposedStmt && statement->last)
        statement = statement->last;
    return statement;
}

static void rewrite_statement(Rewriter *rewriter, Node *node, Replacer *inner) {
    bool is_alone = node->parent->kind != CXCursor_CompoundStmt;
    bool has_braces = is_loop_body(node) || (is_alone && steps_is_step(node));
    unsigned end = tree_statement_end(rewriter->tree, node);
    rewriter_insert(rewriter, node->begin, "%s", has_braces ? "{ " : "");
    if (is_loop_body(node)) {
        Node *loop = node->parent;
        loop->site = rewriter_add_site(rewriter, (ReportSite){.kind = SITE_TURN, .node = loop});
        // With a barrier, a work-item cannot leave the loop by itself.
        rewriter_print(rewriter, "KILN_EVENT(%u); %s", loop->site,
                       loop->last_barrier ? "" : "if (kiln_must_stop(kiln)) break; ");
    }
    const Node *shown = steps_without_pragma(node);
    if (steps_is_step(node))
        node->step = traces_event(
            rewriter,
            (ReportSite){.kind = SITE_STEP,
                         .node = shown,
                         .splice = {is_alone ? SPLICE_BLOCK : SPLICE_BEFORE, node->begin, end}});
    rewriter_print(rewriter, "%s", shown == node ? "" : "\n");
    if (!inner(rewriter, node))
        rewriter_visit_children(rewriter, node);
    if (has_braces)
        rewriter_insert(rewriter, end, " }");
}

bool steps_replace(Rewriter *rewriter, Node *node, Replacer *inner) {
    if (steps_is_statement(node)) {
        rewrite_statement(rewriter, node, inner);
        return true;
    }
    if (!node_is_loop(node->parent) || !clang.isExpression(node->kind))
        return inner(rewriter, node);
    rewriter_insert(rewriter, node->begin, "({ ");
    node->step =
        traces_event(rewriter, (ReportSite){.kind = SITE_STEP,
                                            .node = node,
                                            .splice = {SPLICE_OPERAND, node->begin, node->end}});
    rewriter_print(rewriter, "}), (");
    if (!inner(rewriter, node))
        rewriter_visit_children(rewriter, node);
    rewriter_insert(rewriter, node->end, ")");
    return true;
}

void steps_end_function(Rewriter *rewriter, const Node *function) {
    unsigned brace = function->last->end - 1;
    traces_event(rewriter, (ReportSite){.kind = SITE_STEP,
                                        .node = function->last,
                                        .splice = {SPLICE_BEFORE, brace, brace}});
}
