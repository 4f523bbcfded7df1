#include "frontend/blocks.h"

#include "frontend/counters.h"
#include "frontend/steps.h"

#include <string.h>
#include <sys/param.h>

// Whether a jump may leave a statement, or enter it.
static bool is_open(const Node *node, bool is_in_loop, bool is_in_switch) {
    switch (node->kind) {
    case CXCursor_ReturnStmt:
    case CXCursor_GotoStmt:
    case CXCursor_LabelStmt:
        return true;
    case CXCursor_BreakStmt:
        return !is_in_loop && !is_in_switch;
    case CXCursor_ContinueStmt:
        return !is_in_loop;
    default:
        break;
    }
    bool is_found = steps_is_label(node) && !is_in_switch;
    for (const Node *child = node->first; child && !is_found; child = child->next)
        is_found = is_open(child, is_in_loop || node_is_loop(node),
                           is_in_switch || node->kind == CXCursor_SwitchStmt);
    return is_found;
}

// The statements of a compound share a block as far as they run equally often.
static void continue_after(Rewriter *rewriter, const Node *statement) {
    Node *next = statement->next;
    if (statement->parent->kind != CXCursor_CompoundStmt || !next || steps_is_label(next))
        return;
    while (steps_is_label(statement))
        statement = statement->last;
    next->block = statement->block;
    if (is_open(statement, false, false)) {
        rewriter_insert(rewriter,
                        MAX(tree_statement_end(rewriter->tree, statement), rewriter->copied), " ");
        counters_start_block(rewriter, next, statement);
    }
}

static const Node *find_cause(const Node *statement) {
    const Node *cause = statement->parent;
    if (cause->kind == CXCursor_CaseStmt || cause->kind == CXCursor_DefaultStmt)
        while (cause->kind != CXCursor_SwitchStmt)
            cause = cause->parent;
    return cause;
}

static void visit(Rewriter *rewriter, Node *node, Replacer *inner) {
    if (!inner(rewriter, node))
        rewriter_visit_children(rewriter, node);
    if (node_is_loop(node))
        node->site = rewriter->site_count;
}

static void rewrite_statement(Rewriter *rewriter, Node *node, Replacer *inner) {
    const Node *parent = node->parent;
    bool starts_block = parent->kind != CXCursor_CompoundStmt && !steps_is_label(node) &&
                        parent->kind != CXCursor_SwitchStmt;
    if (starts_block) {
        rewriter_insert(rewriter, node->begin, "{ ");
        if (node_is_loop(parent) && !tree_condition(rewriter->tree, parent)) {
            counters_print_block(rewriter, parent, true);
            rewriter_print(rewriter, "; ");
        }
        counters_start_block(rewriter, node, find_cause(node));
        rewriter_print(rewriter, "\n"); // The statement may begin with a #pragma.
    }
    visit(rewriter, node, inner);
    if (starts_block)
        rewriter_insert(rewriter, MAX(tree_statement_end(rewriter->tree, node), rewriter->copied),
                        " }");
    continue_after(rewriter, node);
}

// The condition or the increment of a loop.
static bool is_latch(const Tree *tree, const Node *node) {
    const Node *loop = node->parent;
    if (!node_is_loop(loop) || !clang.isExpression(node->kind))
        return false;
    return node == tree_condition(tree, loop) ||
           !memchr(tree->text + node->end, ';', tree_body_start(tree, loop) - node->end);
}

// On vectors, these operators evaluate all their operands.
static bool is_conditional_operand(const Node *node) {
    const Node *user = node->parent, *value = node_strip(node);
    bool may_skip = user->form == FORM_CONDITIONAL ||
                    (user->form == FORM_BINARY &&
                     (strcmp(user->name, "&&") == 0 || strcmp(user->name, "||") == 0));
    if (!may_skip || node == user->first || type_is_vector(user->first->type))
        return false;
    bool is_free = value->form == FORM_REFERENCE && type_space(value->type) != SPACE_LOCAL;
    return !is_free && !node_is_null(node) && !analysis_is_constant(node);
}

bool blocks_replace(Rewriter *rewriter, Node *node, Replacer *inner) {
    if (steps_is_statement(node)) {
        rewrite_statement(rewriter, node, inner);
        return true;
    }
    bool is_head = is_latch(rewriter->tree, node);
    bool starts_block = is_head || is_conditional_operand(node);
    if (starts_block) {
        rewriter_insert(rewriter, node->begin, "(");
        node->block = counters_print_block(rewriter, node->parent, is_head);
        rewriter_print(rewriter, ", (");
    }
    visit(rewriter, node, inner);
    if (starts_block)
        rewriter_insert(rewriter, node->end, "))");
    return true;
}
