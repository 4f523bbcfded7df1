#include "frontend/functions.h"

#include "frontend/barriers.h"
#include "frontend/counters.h"
#include "frontend/operations.h"
#include "frontend/pointers.h"
#include "frontend/steps.h"
#include "frontend/traces.h"
#include "frontend/variables.h"

#include <string.h>
#include <sys/param.h>

static bool has_range(const Node *node) {
    return node->kind == CXCursor_ParmDecl &&
           (node_is_pointer(node) || node->type.kind == CXType_OCLSampler);
}

// A trace or a line profile says which image was accessed.
static bool is_traced_image(const Rewriter *rewriter, const Node *node) {
    return node->kind == CXCursor_ParmDecl && rewriter->only_kernel && type_is_image(node->type);
}

// A kernel gets the sizes from the host: see src/opencl/kernel.h.
static void rewrite_head(Rewriter *rewriter, const Node *function) {
    const Tree *tree = rewriter->tree;
    unsigned close = tree_closing(tree, function->name_at), index = 0;
    const char *added = "";
    for (const Node *node = function->first; node; node = node->next) {
        index += node->kind == CXCursor_ParmDecl;
        if (has_range(node) && rewriter->is_in_kernel)
            added = job_format("%sulong kiln_size_%u, ", added, index);
        else if (has_range(node) || (is_traced_image(rewriter, node) && !rewriter->is_in_kernel))
            added = job_format("%s, kiln_range %s", added, pointers_range_name(node));
    }
    if (rewriter->is_in_kernel && function->declaration->contains & CONTAINS_NUMBER)
        added = job_format("%sulong8 kiln_numbers, ", added);
    unsigned open = function->name_at + (unsigned)strcspn(tree->text + function->name_at, "(");
    rewriter_insert(rewriter, index ? close : open + 1, "%s", index ? ", " : "");
    rewriter->copied = close;
    rewriter_print(rewriter,
                   rewriter->is_in_kernel ? "%s__global uint *kiln_log, ulong kiln_launch"
                                          : "__private kiln_state *kiln%s",
                   added);
}

static void print_registration(Rewriter *rewriter, Space space, const char *address,
                               const char *range) {
    if (!rewriter->analysis.has_untraced[space])
        return;
    rewriter_print(rewriter, "kiln_register(kiln, %u, %d, (ulong)%s, %s); ", rewriter->registered++,
                   space, address, range);
    rewriter->table_size = MAX(rewriter->table_size, rewriter->registered);
}

static void print_kernel_start(Rewriter *rewriter, Node *kernel) {
    const char *local_bytes = job_format("%lld", pointers_place_locals(kernel)), *ranges = "";
    unsigned index = 0;
    rewriter->registered = 0;
    for (Node *node = kernel->first; node; node = node->next) {
        index += node->kind == CXCursor_ParmDecl;
        if (!has_range(node) && !is_traced_image(rewriter, node))
            continue;
        const char *range = job_format("kiln_object(%u, %s)", rewriter_add_argument(rewriter, node),
                                       has_range(node) ? job_format("kiln_size_%u", index) : "0");
        if (rewriter->is_thorough && node_is_pointer(node) &&
            node_pointee_space(node) == SPACE_LOCAL) {
            range = job_format("kiln_in_local(kiln, %s, %s)", range, local_bytes);
            local_bytes = job_format("%s + kiln_pad(kiln_size_%u)", local_bytes, index);
        } else if (rewriter->is_thorough && node_is_pointer(node)) {
            range = job_format("kiln_in_global(kiln, %s, %u)", range, index);
        }
        ranges = job_format("%skiln_range %s = %s; ", ranges, pointers_range_name(node), range);
    }
    rewriter_print(rewriter, "KILN_BEGIN(%s, %d) %s", local_bytes, kernel->last_barrier > 0,
                   ranges);
    if (kernel->contains & CONTAINS_NUMBER)
        rewriter_print(rewriter, "kiln->numbers = kiln_numbers; ");
    for (const Node *node = kernel->first; node; node = node->next)
        if (has_range(node) && node_is_pointer(node)) {
            print_registration(rewriter, node_pointee_space(node), node->name,
                               pointers_range_name(node));
            traces_address(rewriter, pointers_range_name(node), node->name);
        }
}

// Ranges and masks are declared at the top, where no jump can pass them.
static void rewrite_body(Rewriter *rewriter, Node *function) {
    Node *body = function->last;
    rewriter_insert(rewriter, tree_block_start(rewriter->tree, body), " ");
    if (rewriter->is_in_kernel)
        print_kernel_start(rewriter, function);
    for (const Node *node = body; node != function->next; node = node->following) {
        if (node->kind == CXCursor_VarDecl && analysis_is_traced_variable(node))
            rewriter_print(rewriter, "kiln_range %s = kiln_no_object(); ",
                           pointers_range_name(node));
        else if (pointers_has_mask(rewriter, node))
            rewriter_print(rewriter, "uchar kiln_mask_%u[%lld] = {0}; ", node->id,
                           clang.Type_getSizeOf(node->type));
    }
    if (rewriter->is_thorough)
        barriers_prepare(rewriter, function);
    variables_enter(rewriter, function);
    counters_start_block(rewriter, body, function);
    rewriter_visit_children(rewriter, body);
    rewriter_insert(rewriter, body->end - 1, " ");
    steps_end_function(rewriter, function);
    rewriter_print(rewriter, "%s", rewriter->is_in_kernel ? "kiln_end: KILN_END " : "");
    if (rewriter->is_traced)
        variables_list_references(rewriter, function);
    if (rewriter->is_counted)
        operations_list(rewriter, body);
}

static void rewrite_once(Rewriter *rewriter, Node *function, bool is_kernel) {
    rewriter->function = function;
    rewriter->is_in_kernel = is_kernel;
    rewrite_head(rewriter, function);
    if (node_is_definition(function))
        rewrite_body(rewriter, function);
    rewriter_insert(rewriter, function->end, "%s", "");
}

void functions_rewrite(Rewriter *rewriter, Node *function) {
    const Node *definition = function->declaration;
    // Programs include large libraries, whose checks would take the driver minutes to compile.
    if (!function->is_reachable) {
        rewriter_remove(rewriter, function->last);
        rewriter_print(rewriter, ";");
    }
    if (!definition || !definition->is_reachable || !rewriter_passes_state(rewriter, definition))
        return;
    bool is_kernel = analysis_is_kernel(rewriter->tree, definition);
    bool is_only_called =
        is_kernel && rewriter->only_kernel && strcmp(definition->name, rewriter->only_kernel) != 0;
    if (is_only_called && function == definition) {
        rewriter_remove(rewriter, function->last);
        rewriter_print(rewriter, ";");
    } else if (is_only_called) {
        rewriter_insert(rewriter, function->end, "%s", "");
    } else {
        rewrite_once(rewriter, function, is_kernel);
    }
    if (!is_kernel || (rewriter->only_kernel ? !is_only_called : !definition->is_called))
        return;
    // Its callers pass ranges, not sizes, so they get a copy that is an ordinary function.
    if (pointers_place_locals(definition) > 0)
        job_fail(definition->line, "%s() has local variables and is called by another kernel",
                 definition->name);
    rewriter_print(rewriter, "%s\nstatic void kiln_body_", function == definition ? "" : ";");
    rewriter->copied = function->name_at;
    rewrite_once(rewriter, function, false);
}

static void rewrite_variable(Rewriter *rewriter, Node *variable) {
    Node *value = node_initializer(variable);
    Space space = type_space(variable->type);
    // The others need a constant.
    if (!value || space != SPACE_PRIVATE || variable->type.kind == CXType_OCLSampler)
        return;
    if (!analysis_is_traced_variable(variable)) {
        rewriter_visit(rewriter, value);
        return;
    }
    rewriter_remove(rewriter, value);
    rewriter_print(rewriter, "({ ");
    const char *pointer = pointers_lower_into(
        rewriter, variable,
        value->kind == CXCursor_InitListExpr && value->first ? value->first : value);
    if (node_is_null(value))
        pointer = job_format("(__typeof__(%s))0", variable->name);
    rewriter_print(rewriter, "%s; })", pointer);
}

// After a label, clang does not mark where variables' lifetimes end. With those marks, NVIDIA's
// compiler may put the arguments of a call that is not inlined over a live array.
static void keep_arrays(Rewriter *rewriter, const Node *statement) {
    bool has_array = false;
    for (const Node *node = statement->first; node; node = node->next)
        has_array |= node->kind == CXCursor_VarDecl && type_space(node->type) == SPACE_PRIVATE &&
                     (type_is_array(node->type) || node->type.kind == CXType_Record);
    if (has_array && statement->parent->kind == CXCursor_CompoundStmt &&
        (rewriter->is_thorough || rewriter->only_kernel))
        rewriter_insert(rewriter, statement->begin, "%s: __attribute__((unused)); ",
                        rewriter_temporary(rewriter));
}

static void rewrite_declarations(Rewriter *rewriter, Node *statement) {
    keep_arrays(rewriter, statement);
    for (const Node *node = statement->first; node; node = node->next)
        if (pointers_has_mask(rewriter, node))
            rewriter_insert(rewriter, statement->begin,
                            "kiln_clear(kiln_mask_%u, sizeof kiln_mask_%u); ", node->id, node->id);
    for (Node *node = statement->first; node; node = node->next) {
        if (node->kind == CXCursor_FunctionDecl && node->declaration)
            job_fail(node->line, "it declares %s() inside a function", node->name);
        if (node->kind == CXCursor_VarDecl) {
            rewrite_variable(rewriter, node);
            variables_declare(rewriter, node);
        }
    }
    rewriter_insert(rewriter, statement->end, "%s", "");
    for (Node *node = statement->first; node; node = node->next) {
        if (pointers_has_mask(rewriter, node))
            rewriter_print(rewriter, "_Static_assert(sizeof %s == sizeof kiln_mask_%u, \"size\");",
                           node->name, node->id);
        if (node->kind == CXCursor_VarDecl && type_space(node->type) == SPACE_LOCAL)
            print_registration(rewriter, SPACE_LOCAL, job_format("&%s", node->name),
                               pointers_range_of(rewriter, node));
    }
}

static bool rewrite_return(Rewriter *rewriter, Node *statement) {
    Node *value = statement->first;
    if (!rewriter->is_in_kernel && !(value && node_is_pointer(value)))
        return false;
    rewriter_insert(rewriter, statement->begin, "{ ");
    if (rewriter->is_in_kernel) {
        if (value)
            rewriter_emit(rewriter, value);
        rewriter_print(rewriter, "; goto kiln_end; }");
    } else {
        Lowered pointer = pointers_lower(rewriter, value);
        rewriter_print(rewriter, "kiln->returned = %s; return %s; }", pointer.range, pointer.text);
    }
    rewriter->copied = tree_statement_end(rewriter->tree, statement);
    return true;
}

static void replace_call(Rewriter *rewriter, Node *call) {
    const char *text = pointers_lower_call(rewriter, call);
    // Work-items that wanted to return early are back once the function has returned.
    const char *rejoin = job_format("kiln_rejoin(kiln, %u)", call->declaration->id);
    if (!rewriter->is_thorough || !call->declaration->last_barrier)
        rewriter_print(rewriter, "%s; ", text);
    else if (call->type.kind == CXType_Void)
        rewriter_print(rewriter, "%s; (void)%s; ", text, rejoin);
    else
        rewriter_print(rewriter, "__auto_type kiln_result = %s; %s; kiln_result; ", text, rejoin);
}

bool functions_replace(Rewriter *rewriter, Node *node) {
    if (node->kind == CXCursor_ReturnStmt)
        return rewrite_return(rewriter, node);
    if (node->kind == CXCursor_DeclStmt) {
        rewrite_declarations(rewriter, node);
        return true;
    }
    bool is_call = node->form == FORM_CALL && node->declaration &&
                   rewriter_passes_state(rewriter, node->declaration);
    bool is_update =
        (node->form == FORM_ASSIGN || node->form == FORM_COMPOUND || node->form == FORM_STEP) &&
        analysis_is_traced_variable(node_strip(node->first));
    if (!is_call && !is_update)
        return false;
    rewriter_remove(rewriter, node);
    rewriter_print(rewriter, "({ ");
    if (is_call)
        replace_call(rewriter, node);
    else
        rewriter_print(rewriter, "%s; ", pointers_lower(rewriter, node).text);
    rewriter_print(rewriter, "})");
    return true;
}
