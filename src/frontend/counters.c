#include "frontend/counters.h"

unsigned counters_enclosing(const Node *node) {
    while (node && !node->block)
        node = node->parent;
    return node ? node->block : 0;
}

unsigned counters_print_block(Rewriter *rewriter, const Node *cause, bool is_latch) {
    ReportSite site = {.kind = SITE_BLOCK,
                       .node = cause,
                       .outer_block = counters_enclosing(cause),
                       .counter = ++rewriter->counter_count,
                       .is_latch = is_latch};
    unsigned number = rewriter_add_site(rewriter, site);
    rewriter_print(rewriter, "kiln_block(kiln, %u, %u)", number, site.counter - 1);
    return number;
}

void counters_start_block(Rewriter *rewriter, Node *node, const Node *cause) {
    if (!rewriter->is_counted)
        return;
    node->block = counters_print_block(rewriter, cause, false);
    rewriter_print(rewriter, "; ");
}

void counters_note_call(Rewriter *rewriter, const Node *call) {
    if (rewriter->is_counted)
        rewriter_print(rewriter, "kiln_mark(kiln, %u); ",
                       rewriter_add_site(rewriter, (ReportSite){.kind = SITE_CALL, .node = call}));
}
