#include "frontend/instrument.h"

#include "frontend/accesses.h"
#include "frontend/barriers.h"
#include "frontend/blocks.h"
#include "frontend/builtins.h"
#include "frontend/functions.h"
#include "frontend/loops.h"
#include "frontend/markers.h"
#include "frontend/steps.h"
#include "frontend/values.h"
#include "frontend/variables.h"

#include <stdlib.h>

static bool replace_access(Rewriter *rewriter, Node *node) {
    return markers_replace(rewriter, node) ||
           (rewriter->is_thorough && barriers_replace(rewriter, node)) ||
           loops_replace(rewriter, node) || functions_replace(rewriter, node) ||
           builtins_replace(rewriter, node) || accesses_replace(rewriter, node);
}

static bool replace(Rewriter *rewriter, Node *node) {
    // sizeof evaluates nothing, assembly needs its lvalues, and a type may hold an expression.
    if (node->kind == CXCursor_UnaryExpr || node->kind == CXCursor_GCCAsmStmt)
        return true;
    if (node->kind == CXCursor_CStyleCastExpr || node->kind == CXCursor_CompoundLiteralExpr ||
        node->kind == CXCursor_CaseStmt) {
        rewriter_visit(rewriter, node->last);
        return true;
    }
    bool is_barrier = rewriter->is_thorough && analysis_is_barrier(node);
    if (is_barrier) {
        ReportSite site = {.kind = SITE_BARRIER, .node = node, .name = node->name};
        rewriter_insert(rewriter, node->begin, "(kiln_arrive(kiln, %u), ",
                        rewriter_add_site(rewriter, site));
    }
    bool is_replaced = replace_access(rewriter, node);
    if (is_barrier && !is_replaced)
        rewriter_visit_children(rewriter, node);
    if (is_barrier)
        rewriter_insert(rewriter, node->end, ")");
    return is_replaced || is_barrier;
}

static bool replace_traced_expression(Rewriter *rewriter, Node *node) {
    if (node->kind == CXCursor_GCCAsmStmt) {
        variables_follow_assembly(rewriter, node);
        return true;
    }
    if (!analysis_is_barrier(node) || node->type.kind != CXType_Void)
        return values_replace(rewriter, node, replace);
    rewriter_insert(rewriter, node->begin, "({ ");
    if (!replace(rewriter, node))
        rewriter_visit_children(rewriter, node);
    rewriter_insert(rewriter, node->end, "; KILN_BARRIER(%u); })",
                    rewriter_add_site(rewriter, (ReportSite){.kind = SITE_BARRIER, .node = node}));
    return true;
}

static bool replace_traced(Rewriter *rewriter, Node *node) {
    return steps_replace(rewriter, node, replace_traced_expression);
}

static bool replace_counted(Rewriter *rewriter, Node *node) {
    return blocks_replace(rewriter, node, replace);
}

static unsigned copy_and_tell(Rewriter *rewriter, unsigned offset) {
    rewriter_insert(rewriter, offset, "%s", "");
    return (unsigned)ftell(rewriter->output);
}

static void rewrite_definition(Rewriter *rewriter, Node *function) {
    function->rewritten.first_site = rewriter->site_count + 1;
    function->rewritten.begin = copy_and_tell(rewriter, function->begin);
    functions_rewrite(rewriter, function);
    function->rewritten.end = copy_and_tell(rewriter, function->end);
    function->rewritten.last_site = rewriter->site_count;
}

const char *instrument_program(Rewriter *rewriter, Tree *tree, Instrumentation wanted) {
    if (tree->error.message)
        job_fail(tree->error.line, "clang cannot parse it (%s)", tree->error.message);
    // Static, so that the next job can free them if this one fails.
    static FILE *output;
    static char *text;
    static size_t size;
    if (output)
        fclose(output);
    free(text);
    text = NULL;
    output = open_memstream(&text, &size);
    if (!output)
        job_fail(0, "there is not enough memory");
    *rewriter = (Rewriter){.tree = tree,
                           .analysis = analysis_run(tree, wanted.only_kernel),
                           .is_thorough = wanted.is_thorough,
                           .only_kernel = wanted.only_kernel,
                           .is_traced = wanted.only_kernel && !wanted.is_counted,
                           .is_counted = wanted.is_counted,
                           .replace = wanted.is_counted    ? replace_counted
                                      : wanted.only_kernel ? replace_traced
                                                           : replace,
                           .output = output,
                           .local_unit = MAX_UNIT};
    builtins_note_unknown(rewriter);
    for (Node *node = tree->root.first; node; node = node->next)
        if (node_is_definition(node))
            rewrite_definition(rewriter, node);
        else if (node->kind == CXCursor_FunctionDecl)
            functions_rewrite(rewriter, node);
    if (fputs(tree->text + rewriter->copied, output) == EOF || fflush(output) != 0 ||
        ferror(output))
        job_fail(0, "there is not enough memory");
    return text;
}
