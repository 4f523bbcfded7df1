#include "frontend/rewriter.h"

#include <stdarg.h>

// A fault's code has 32 bits for both: see kernels/checks/ranges.h.
enum {
    MAX_SITES = (1 << 18) - 1,
    MAX_OBJECTS = (1 << 13) - 1,
};

void rewriter_print(Rewriter *rewriter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(rewriter->output, format, arguments);
    va_end(arguments);
}

static void copy_up_to(Rewriter *rewriter, unsigned offset) {
    if (offset < rewriter->copied)
        job_fail(0, "the rewriter met overlapping expressions");
    fwrite(rewriter->tree->text + rewriter->copied, 1, offset - rewriter->copied, rewriter->output);
    rewriter->copied = offset;
}

void rewriter_insert(Rewriter *rewriter, unsigned offset, const char *format, ...) {
    copy_up_to(rewriter, offset);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(rewriter->output, format, arguments);
    va_end(arguments);
}

void rewriter_remove(Rewriter *rewriter, const Node *node) {
    copy_up_to(rewriter, node->begin);
    rewriter->copied = node->end;
}

void rewriter_visit(Rewriter *rewriter, Node *node) {
    if (!rewriter->replace(rewriter, node))
        rewriter_visit_children(rewriter, node);
}

void rewriter_visit_children(Rewriter *rewriter, Node *node) {
    for (Node *child = node->first; child; child = child->next)
        rewriter_visit(rewriter, child);
}

static void emit(Rewriter *rewriter, Node *node, void (*visit)(Rewriter *, Node *)) {
    unsigned copied = rewriter->copied;
    rewriter->copied = node->begin;
    visit(rewriter, node);
    copy_up_to(rewriter, node->end);
    rewriter->copied = copied;
}

void rewriter_emit(Rewriter *rewriter, Node *node) {
    emit(rewriter, node, rewriter_visit);
}

void rewriter_emit_children(Rewriter *rewriter, Node *node) {
    emit(rewriter, node, rewriter_visit_children);
}

const char *rewriter_temporary(Rewriter *rewriter) {
    return job_format("kiln_t%u", ++rewriter->temporary_count);
}

const char *rewriter_hoist(Rewriter *rewriter, Node *node) {
    // A constant may convert in ways that a variable cannot, as 0 does to a pointer or an event.
    bool is_constant =
        rewriter->only_kernel
            ? analysis_is_constant(node)
            : !(node->contains & (CONTAINS_VARIABLE | CONTAINS_MEMORY | CONTAINS_EFFECT));
    if (is_constant || node_is_null(node) ||
        (type_is_opaque(node->type) && node->type.kind != CXType_OCLEvent))
        return job_format("(%s)", tree_text(rewriter->tree, node->begin, node->end));
    const char *name = rewriter_temporary(rewriter);
    rewriter_print(rewriter, "__auto_type %s = ((void)0, ", name); // The comma drops qualifiers.
    rewriter_emit(rewriter, node);
    rewriter_print(rewriter, "); ");
    return name;
}

unsigned rewriter_add_site(Rewriter *rewriter, ReportSite site) {
    if (rewriter->site_count == MAX_SITES)
        job_fail(0, "it has more than %d %s", MAX_SITES,
                 rewriter->only_kernel ? "expressions" : "memory accesses");
    site.next = rewriter->sites;
    rewriter->sites = job_allocate(sizeof site);
    *rewriter->sites = site;
    return ++rewriter->site_count;
}

static unsigned add_object(Rewriter *rewriter, const Node *node, bool is_argument) {
    if (rewriter->object_count == MAX_OBJECTS)
        job_fail(0, "it has more than %d %s", MAX_OBJECTS,
                 rewriter->is_traced ? "variables" : "arrays and pointer parameters");
    ReportObject *object = job_allocate(sizeof *object);
    *object = (ReportObject){rewriter->objects, node, is_argument};
    rewriter->objects = object;
    return ++rewriter->object_count;
}

unsigned rewriter_object(Rewriter *rewriter, Node *variable) {
    if (!variable->object)
        variable->object = add_object(rewriter, variable, false);
    return variable->object;
}

unsigned rewriter_add_argument(Rewriter *rewriter, const Node *parameter) {
    return add_object(rewriter, parameter, true);
}

bool rewriter_passes_state(const Rewriter *rewriter, const Node *definition) {
    unsigned thorough = rewriter->is_thorough ? CONTAINS_BARRIER | CONTAINS_UNINITIALIZED : 0;
    return definition->contains & (CONTAINS_MEMORY | CONTAINS_NUMBER | thorough) ||
           rewriter->only_kernel || analysis_is_kernel(rewriter->tree, definition);
}
