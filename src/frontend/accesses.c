#include "frontend/accesses.h"

#include "frontend/products.h"
#include "frontend/traces.h"

#include <string.h>
#include <sys/param.h>

static unsigned add_site(Rewriter *rewriter, const Access *access) {
    static const SiteKind KINDS[] = {[ACCESS_READ] = SITE_READ,
                                     [ACCESS_WRITE] = SITE_WRITE,
                                     [ACCESS_ATOMIC_UPDATE] = SITE_ATOMIC,
                                     [ACCESS_ATOMIC_STORE] = SITE_ATOMIC,
                                     [ACCESS_SYNCHRONIZING] = SITE_ATOMIC};
    bool is_read = access->node->form != FORM_CALL && access->kind == ACCESS_SYNCHRONIZING;
    ReportSite site = {.kind = is_read ? SITE_READ : KINDS[access->kind], .node = access->node};
    const Node *user = node_user(access->node);
    bool is_statement = user->kind == CXCursor_CompoundStmt ||
                        (user->kind >= CXCursor_FirstStmt && user->kind != CXCursor_ReturnStmt &&
                         user->first != access->node && user->kind != CXCursor_DoStmt);
    site.is_used = site.kind == SITE_ATOMIC && !is_statement;
    Space space = access->space;
    if (site.kind != SITE_READ && (space == SPACE_GLOBAL || space == SPACE_GENERIC))
        site.unit = access->lvalue.unit;
    if (site.kind != SITE_READ && (space == SPACE_LOCAL || space == SPACE_GENERIC))
        rewriter->local_unit = MIN(rewriter->local_unit, access->lvalue.unit);
    return rewriter_add_site(rewriter, site);
}

const char *accesses_hash(const Rewriter *rewriter, const char *variable, CXType type) {
    Scalars scalars = rewriter->is_thorough ? type_scalars(type) : (Scalars){0};
    const char *hash = "0";
    for (unsigned i = 0; i < scalars.count; i++)
        hash = job_format("kiln_hash(%s, (__private uchar *)&%s + %lld, %lld)", hash, variable,
                          scalars.items[i].offset, scalars.items[i].size);
    return hash;
}

// Notes part of an access in the shadow memory. If `must_be_written`, some of it must have been.
static void print_note(Rewriter *rewriter, const Access *access, unsigned site, const char *offset,
                       const char *size, bool must_be_written) {
    static const char *const KINDS[] = {"KILN_READ", "KILN_WRITE", "KILN_ATOMIC", "KILN_ATOMIC",
                                        "KILN_SYNCHRONIZING"};
    rewriter_print(rewriter, "kiln_note(kiln, %u, kiln_move(%s, %s), %s, %s, %s, %d); ", site,
                   access->lvalue.range, offset, size, KINDS[access->kind],
                   access->hash ? access->hash : "kiln->item", must_be_written);
}

// Programs copy partly written vectors and structs all the time, so only storing one is a fault.
static void print_notes(Rewriter *rewriter, const Access *access, unsigned site, const char *size) {
    const Lowered *lvalue = &access->lvalue;
    bool is_read = access->kind != ACCESS_WRITE && access->kind != ACCESS_ATOMIC_STORE;
    if (access->copied) {
        rewriter_print(rewriter, "kiln_note_copy(kiln, %s, %s); ", lvalue->range,
                       is_read ? "0" : size);
    } else if (lvalue->vector) {
        const char *lane = job_format("sizeof(%s.x)", lvalue->vector);
        for (unsigned i = 0; i < lvalue->lane_count; i++)
            print_note(rewriter, access, site, job_format("%d * %s", lvalue->lanes[i], lane), lane,
                       is_read);
    } else if (access->is_stored) {
        Scalars scalars = type_scalars(access->type);
        for (unsigned i = 0; i < scalars.count; i++)
            print_note(rewriter, access, site, job_format("%lld", scalars.items[i].offset),
                       job_format("%lld", scalars.items[i].size), true);
    } else {
        print_note(rewriter, access, site, "0", size,
                   is_read && access->type.kind != CXType_Record);
    }
}

// For a line profile: completes the latest site, which is that of the access, and prints its event.
static void count_access(Rewriter *rewriter, const Access *access) {
    const Lowered *lvalue = &access->lvalue;
    ReportSite *site = rewriter->sites;
    site->space = access->space;
    site->size = clang.Type_getSizeOf(access->type) * (access->lanes ? access->lanes : 1);
    site->name = access->node->form == FORM_CALL ? access->node->name : NULL;
    site->is_volatile = access->kind == ACCESS_SYNCHRONIZING;
    long long first = 0;
    if (lvalue->vector) {
        long long lane = clang.Type_getSizeOf(clang.getElementType(lvalue->vector_type));
        first = lvalue->lanes[0] * lane;
        for (unsigned i = 1; i < lvalue->lane_count; i++)
            first = MIN(first, lvalue->lanes[i] * lane);
        site->size = lvalue->lane_count * lane;
    }
    if (access->copied) {
        site->counter = ++rewriter->counter_count;
        rewriter_print(rewriter, "kiln_count_copy(kiln, %u, %s); ", site->counter - 1,
                       access->copied);
    } else if (access->space != SPACE_PRIVATE) {
        const char *whole = lvalue->vector ? lvalue->vector : lvalue->text;
        rewriter_print(rewriter, "kiln_touch(kiln, %u, %s, %s, %lld); ", rewriter->site_count,
                       lvalue->range,
                       access->address          ? job_format("(ulong)%s", access->address)
                       : lvalue->has_no_address ? "0"
                                                : job_format("(ulong)&%s", whole),
                       first);
    }
}

const char *accesses_check(Rewriter *rewriter, Access access) {
    unsigned site = add_site(rewriter, &access);
    const char *range = rewriter_temporary(rewriter), *is_valid = rewriter_temporary(rewriter);
    const char *whole = access.lvalue.vector ? access.lvalue.vector : access.lvalue.text;
    const char *size = access.size ? access.size : job_format("sizeof(%s)", whole);
    rewriter_print(rewriter, "kiln_range %s = %s; bool %s = kiln_is_inside(kiln, %u, %s, %s)",
                   range, access.lvalue.range, is_valid, site, range, size);
    access.lvalue.range = range;
    if (access.lvalue.alignment)
        rewriter_print(rewriter, " && kiln_is_aligned(kiln, %u, %s, %s)", site, range,
                       access.lvalue.alignment);
    rewriter_print(rewriter, "; ");
    if (rewriter->is_counted)
        count_access(rewriter, &access);
    if (rewriter->is_thorough) {
        rewriter_print(rewriter, "if (%s) { ", is_valid);
        for (const RowIndex *row = access.lvalue.rows; row; row = row->next)
            rewriter_print(rewriter, "kiln_check_row(kiln, %u, %s, %s, %lld); ", site, range,
                           row->index, row->length);
        print_notes(rewriter, &access, site, size);
        rewriter_print(rewriter, "} ");
    }
    return is_valid;
}

static bool is_stored_in_global(const Node *value) {
    const Node *user = node_user(value);
    return user->form == FORM_ASSIGN && type_space(user->first->type) == SPACE_GLOBAL &&
           user->type.kind == value->type.kind;
}

static const char *check_load(Rewriter *rewriter, const Node *node, Lowered lvalue) {
    bool is_volatile = clang.isVolatileQualifiedType(node->type);
    const char *is_valid =
        accesses_check(rewriter, (Access){.kind = is_volatile ? ACCESS_SYNCHRONIZING : ACCESS_READ,
                                          .node = node,
                                          .type = node->type,
                                          .space = type_space(node->type),
                                          .lvalue = lvalue,
                                          .is_stored = is_stored_in_global(node)});
    if (node->type.kind == CXType_Record)
        return job_format("KILN_LOAD_STRUCT(%s, %s)", is_valid, lvalue.text);
    if (type_space(node->type) != SPACE_GLOBAL || lvalue.has_no_address)
        return job_format("KILN_LOAD(%s, %s)", is_valid, lvalue.text);
    const char *whole = lvalue.vector ? lvalue.vector : lvalue.text;
    return job_format("KILN_LOAD_GLOBAL(%s, %s, %s)", is_valid, whole, lvalue.text + strlen(whole));
}

static TracedValue describe_place(const Node *node, Lowered lvalue) {
    const char *whole = lvalue.vector ? lvalue.vector : lvalue.text;
    return (TracedValue){
        .typed = node,
        .place = lvalue.range,
        .bytes = job_format("sizeof(%s)", whole),
        .address = lvalue.has_no_address || node_root(node) ? NULL : job_format("&%s", whole),
        .space = type_space(node->type)};
}

static const char *load(Rewriter *rewriter, Node *node, Lowered lvalue) {
    bool needs_check = pointers_needs_check(rewriter, node);
    const char *value = needs_check ? check_load(rewriter, node, lvalue) : lvalue.text;
    // A counter's old value is of no interest.
    if (!rewriter->is_traced || (node->form == FORM_REFERENCE && !type_is_floating(node->type) &&
                                 type_space(node->type) == SPACE_PRIVATE))
        return value;
    TracedValue traced = describe_place(node, lvalue);
    traced.kind = SITE_LOAD;
    traced.node = node;
    traced.value = rewriter_temporary(rewriter);
    rewriter_print(rewriter, "__auto_type %s = ((void)0, %s); ", traced.value, value);
    traces_value(rewriter, traced);
    return traced.value;
}

static void store(Rewriter *rewriter, Node *node, Lowered lvalue, const char *value) {
    const Node *target = node_strip(node->first);
    const char *is_valid = "true";
    if (pointers_needs_check(rewriter, target))
        is_valid = accesses_check(rewriter,
                                  (Access){.kind = ACCESS_WRITE,
                                           .node = target,
                                           .type = target->type,
                                           .space = type_space(target->type),
                                           .lvalue = lvalue,
                                           .hash = accesses_hash(rewriter, value, target->type)});
    rewriter_print(rewriter, "if (%s) { %s = %s; ", is_valid, lvalue.text, value);
    TracedValue traced = describe_place(target, lvalue);
    traced.kind = SITE_STORE;
    traced.node = node;
    traced.value = lvalue.vector ? lvalue.vector : value;
    traced.type = lvalue.vector_type;
    traced.is_partial = lvalue.vector != NULL;
    traces_value(rewriter, traced);
    rewriter_print(rewriter, "} ");
}

// The operator works on a private copy. The order is clang's: the right side first, except where
// a struct is assigned.
static void replace_store(Rewriter *rewriter, Node *node) {
    Node *target = node_strip(node->first);
    bool is_record = target->type.kind == CXType_Record;
    bool is_ordered =
        (node->first->contains | node->last->contains) & (CONTAINS_EFFECT | CONTAINS_BARRIER) ||
        (rewriter->is_traced && node->form == FORM_COMPOUND);
    const char *right = NULL, *copy = rewriter_temporary(rewriter), *result = copy;
    if (node->form != FORM_STEP && is_ordered && !is_record)
        right = (node->form == FORM_ASSIGN ? rewriter_hoist : products_hoist)(rewriter, node->last);
    Lowered lvalue = pointers_lower_lvalue(rewriter, target);
    if (node->form == FORM_ASSIGN) {
        rewriter_print(rewriter, "KILN_TYPE(%s) %s = (", lvalue.text, copy);
    } else {
        const char *old = load(rewriter, target, lvalue);
        rewriter_print(rewriter, "KILN_TYPE(%s) %s = %s; ", lvalue.text, copy, old);
    }
    if (node->form == FORM_STEP) {
        bool is_prefix = node->begin < node->first->begin;
        result = rewriter_temporary(rewriter);
        rewriter_print(rewriter, "__auto_type %s = (%s%s", result, is_prefix ? node->name : copy,
                       is_prefix ? copy : node->name);
    } else if (node->form == FORM_COMPOUND) {
        rewriter_print(rewriter, "%s %s (", copy, node->name);
    }
    if (right)
        rewriter_print(rewriter, "%s", right);
    else if (node->form != FORM_STEP)
        rewriter_emit(rewriter, node->last);
    rewriter_print(rewriter, "); ");
    store(rewriter, node, lvalue, copy);
    rewriter_print(rewriter, "%s; ", result);
}

// A trace also has the accesses to variables.
static bool is_replaced(const Rewriter *rewriter, const Node *lvalue) {
    if (node_is_array(lvalue) || type_is_opaque(lvalue->type) || lvalue->type.kind == CXType_Void)
        return false;
    const Node *variable = rewriter->is_traced ? node_root(lvalue) : NULL;
    return pointers_needs_check(rewriter, lvalue) || (variable && node_function(variable));
}

bool accesses_is_loaded(const Node *lvalue) {
    const Node *user = node_user(lvalue);
    bool is_owner = (user->form == FORM_MEMBER || user->form == FORM_SWIZZLE ||
                     (user->form == FORM_SUBSCRIPT && type_is_vector(lvalue->type))) &&
                    !node_is_pointer(lvalue);
    return !is_owner && user->form != FORM_ADDRESS &&
           !(user->form == FORM_CAST && user->type.kind == CXType_Void);
}

bool accesses_is_load(const Rewriter *rewriter, const Node *node) {
    bool is_private_variable = node->form == FORM_REFERENCE &&
                               (node_is_pointer(node) || type_space(node->type) != SPACE_LOCAL);
    return node->form != FORM_GROUP && !(is_private_variable && rewriter->is_traced) &&
           is_replaced(rewriter, node) && accesses_is_loaded(node);
}

bool accesses_replace(Rewriter *rewriter, Node *node) {
    bool is_store =
        node->form == FORM_ASSIGN || node->form == FORM_COMPOUND || node->form == FORM_STEP;
    if (is_store ? !is_replaced(rewriter, node->first) : !accesses_is_load(rewriter, node))
        return false;
    rewriter_remove(rewriter, node);
    rewriter_print(rewriter, "({ ");
    if (is_store)
        replace_store(rewriter, node);
    else
        rewriter_print(rewriter, "%s; ",
                       load(rewriter, node, pointers_lower_lvalue(rewriter, node)));
    rewriter_print(rewriter, "})");
    return true;
}
