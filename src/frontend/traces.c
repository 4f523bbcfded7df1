#include "frontend/traces.h"

unsigned traces_event(Rewriter *rewriter, ReportSite site) {
    if (!rewriter->is_traced)
        return 0;
    unsigned number = rewriter_add_site(rewriter, site);
    rewriter_print(rewriter, "KILN_EVENT(%u); ", number);
    return number;
}

static ReportSite describe(const TracedValue *traced) {
    const Node *typed = traced->typed ? traced->typed : traced->node;
    ReportSite site = {.kind = traced->kind,
                       .node = traced->node,
                       .name = traced->name,
                       .space = traced->space,
                       .is_partial = traced->is_partial};
    site.value = traced->type.kind ? (ValueType){.type = traced->type}
                                   : node_value_type(typed, traced->target != NULL);
    return site;
}

static const char *find_place(const Rewriter *rewriter, const TracedValue *traced) {
    bool may_be_lost = traced->address && rewriter->analysis.has_untraced[traced->space] &&
                       (traced->space == SPACE_PRIVATE || traced->space == SPACE_GENERIC);
    return may_be_lost
               ? job_format("kiln_locate(kiln, %s, (ulong)%s)", traced->place, traced->address)
           : traced->place ? traced->place
                           : "kiln_no_object()";
}

void traces_value(Rewriter *rewriter, TracedValue traced) {
    static const char *const SPACES[] = {"", "__global", "__local", "__constant", "__private", ""};
    if (!rewriter->is_traced)
        return;
    ReportSite site = describe(&traced);
    unsigned number = rewriter_add_site(rewriter, site);
    if (clang.isExpression(traced.node->kind) || !traced.node->site)
        traced.node->site = number;
    const char *value = traced.value, *place = find_place(rewriter, &traced);
    if (!value) {
        rewriter_print(rewriter, "KILN_BYTES(%u, %s, %s, %s, %s, %s); ", number,
                       SPACES[traced.space], traced.address, traced.size, place,
                       traced.bytes ? traced.bytes : traced.size);
        return;
    }
    if (site.value.is_pointer)
        value = traced.target ? job_format("kiln_pointer((ulong)%s, %s)", value, traced.target)
                              : job_format("(ulong)%s", value);
    else if (site.value.type.kind == CXType_Record) // The host could not read another layout.
        rewriter_print(rewriter, "if (sizeof(%s) == %lld) ", value,
                       clang.Type_getSizeOf(site.value.type));
    if (traced.place)
        rewriter_print(rewriter, "KILN_ACCESS(%u, %s, %s, %s); ", number, value, place,
                       traced.bytes ? traced.bytes : job_format("sizeof(%s)", value));
    else
        rewriter_print(rewriter, "KILN_VALUE(%u, %s); ", number, value);
}

void traces_address(Rewriter *rewriter, const char *range, const char *address) {
    if (rewriter->is_traced)
        rewriter_print(rewriter, "kiln_note_address(kiln, %s, (ulong)%s); ", range, address);
}
