#include "frontend/markers.h"

#include "frontend/accesses.h"
#include "frontend/traces.h"

// An array is recorded whole, and a pointer with its range.
static void print_probe(Rewriter *rewriter, Node *marker) {
    Node *value = marker->last, *array = node_strip(value);
    TracedValue traced = {.kind = SITE_PROBE, .node = marker, .typed = value};
    if (node_is_array(array) && array->type.kind == CXType_ConstantArray) {
        Access access = {.node = array,
                         .type = array->type,
                         .space = type_space(array->type),
                         .lvalue = pointers_lower_lvalue(rewriter, array)};
        traced.typed = array;
        traced.space = access.space;
        traced.address = access.lvalue.text;
        traced.size = job_format("(%s ? sizeof(%s) : 0)", accesses_check(rewriter, access),
                                 access.lvalue.text);
    } else if (node_is_pointer(value)) {
        Lowered pointer = pointers_lower(rewriter, value);
        traced.value = pointer.text;
        traced.target = pointer.range;
    } else if (value->type.kind == CXType_Void || type_is_opaque(value->type)) {
        job_fail(0, "it has no value that can be shown");
    } else {
        traced.value = rewriter_hoist(rewriter, value);
    }
    traces_value(rewriter, traced);
}

static void refuse_effects(const Node *node) {
    if (node->form == FORM_ASSIGN || node->form == FORM_COMPOUND || node->form == FORM_STEP)
        job_fail(0, "a record cannot be changed, so '%s' is not allowed", node->name);
    if (node->contains & CONTAINS_BARRIER)
        job_fail(0, "one work-item cannot call a barrier or a work-group function");
    for (const Node *child = node->first; child; child = child->next)
        refuse_effects(child);
}

static void replace_probe(Rewriter *rewriter, Node *marker) {
    refuse_effects(marker->last);
    rewriter_print(rewriter, "({ KILN_BEGIN_PROBE ");
    if (analysis_calls(marker->first, "kiln_probe_marker")) {
        print_probe(rewriter, marker);
    } else {
        rewriter_print(rewriter, "if (");
        rewriter_emit(rewriter, marker->last);
        rewriter_print(rewriter, ") kiln_note_hit(kiln); ");
    }
    rewriter_print(rewriter, "KILN_END_PROBE })");
}

static void replace_watch(Rewriter *rewriter, Node *marker) {
    if (node_is_pointer(marker)) {
        rewriter_print(rewriter, "({ ");
        rewriter_print(rewriter, "%s; })", pointers_lower(rewriter, marker).text);
    } else if (!rewriter->is_traced || marker->type.kind == CXType_Void ||
               type_is_opaque(marker->type)) {
        rewriter_print(rewriter, "(void)0, ");
        rewriter_emit(rewriter, marker->last);
    } else {
        rewriter_print(rewriter, "({ ");
        const char *value = rewriter_hoist(rewriter, marker->last);
        traces_value(rewriter, (TracedValue){.kind = SITE_WATCH,
                                             .node = marker,
                                             .name = analysis_marked_text(rewriter->tree, marker),
                                             .value = value});
        rewriter_print(rewriter, "%s; })", value);
    }
}

bool markers_replace(Rewriter *rewriter, Node *node) {
    bool is_assertion = analysis_calls(node, "kiln_assertion_marker");
    if (!is_assertion && !analysis_is_marker(node))
        return false;
    rewriter_remove(rewriter, node);
    if (is_assertion) {
        ReportSite site = {.kind = SITE_ASSERTION,
                           .node = node,
                           .name = analysis_marked_text(rewriter->tree, node)};
        rewriter_print(rewriter, "kiln_fail(kiln, %u)", rewriter_add_site(rewriter, site));
    } else if (analysis_calls(node->first, "kiln_watch_marker")) {
        replace_watch(rewriter, node);
    } else {
        replace_probe(rewriter, node);
    }
    return true;
}
