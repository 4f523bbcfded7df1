#include "frontend/pointers.h"

#include "frontend/counters.h"
#include "frontend/traces.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_MASKED_BYTES = 16384, // A mask doubles a variable's share of the stack.
    MAX_REPEATED = 200, // Characters of a range. A long sum would otherwise grow quadratically.
};

static const char UNCHECKED[] = "kiln_unchecked()", NO_OBJECT[] = "kiln_no_object()";

const char *pointers_range_name(const Node *variable) {
    return job_format("kiln_range_%u", variable->id);
}

static bool is_local_variable(const Node *node) {
    return node->kind == CXCursor_VarDecl && type_space(node->type) == SPACE_LOCAL;
}

long long pointers_place_locals(const Node *kernel) {
    long long bytes = 0;
    for (const Node *statement = kernel->last->first; statement; statement = statement->next)
        for (Node *node = statement->first; node; node = node->next) {
            node->local_offset = bytes;
            if (is_local_variable(node))
                bytes += roundup(clang.Type_getSizeOf(node->type), MAX_UNIT);
        }
    return bytes;
}

bool pointers_has_mask(const Rewriter *rewriter, const Node *variable) {
    if (!rewriter->is_thorough || variable->kind != CXCursor_VarDecl ||
        variable->parent->kind != CXCursor_DeclStmt ||
        variable->parent->parent->kind != CXCursor_CompoundStmt)
        return false;
    // A write through an untraced pointer would not reach the mask.
    const bool *has_untraced = rewriter->analysis.has_untraced;
    bool may_escape = (has_untraced[SPACE_PRIVATE] || has_untraced[SPACE_GENERIC]) &&
                      (variable->is_address_taken || type_is_array(variable->type) ||
                       variable->type.kind == CXType_Record);
    long long size = clang.Type_getSizeOf(variable->type);
    return !may_escape && !variable->is_in_assembly && !node_initializer(variable) &&
           type_space(variable->type) == SPACE_PRIVATE && !node_is_pointer(variable) &&
           !type_is_opaque(variable->type) && size > 0 && size <= MAX_MASKED_BYTES;
}

const char *pointers_range_of(Rewriter *rewriter, Node *variable) {
    const char *size = node_is_pointer(variable) ? job_format("sizeof(&*%s)", variable->name)
                                                 : job_format("sizeof(%s)", variable->name);
    const char *range =
        job_format("kiln_object(%u, %s)", rewriter_object(rewriter, variable), size);
    if (pointers_has_mask(rewriter, variable))
        return job_format("kiln_with_mask(%s, kiln_mask_%u)", range, variable->id);
    if (rewriter->is_thorough && is_local_variable(variable))
        return job_format("kiln_in_local(kiln, %s, %lld)", range, variable->local_offset);
    return range;
}

static bool is_inside(const Node *array, const Node *index) {
    long long value;
    return !(index->contains & CONTAINS_VARIABLE) && node_evaluate(index, &value) && value >= 0 &&
           value < clang.getNumElements(array->type);
}

bool pointers_needs_check(const Rewriter *rewriter, const Node *lvalue) {
    const Node *node = node_strip(lvalue);
    switch (node->form) {
    case FORM_DEREFERENCE:
        return true;
    case FORM_MEMBER:
    case FORM_SWIZZLE:
        return node_is_pointer(node->first) || pointers_needs_check(rewriter, node->first);
    case FORM_SUBSCRIPT: {
        const Node *base = analysis_subscripted(node), *array = node_strip(base);
        return node_is_pointer(array) || base != node->first || !is_inside(array, node->last) ||
               pointers_needs_check(rewriter, array);
    }
    case FORM_REFERENCE:
        return (rewriter->is_thorough || rewriter->is_counted) && node->declaration &&
               (is_local_variable(node->declaration) ||
                pointers_has_mask(rewriter, node->declaration));
    default:
        return false;
    }
}

static const char *keep_range(Rewriter *rewriter, const char *range) {
    const char *name = rewriter_temporary(rewriter);
    rewriter_print(rewriter, "kiln_range %s = %s; ", name, range);
    return name;
}

static const char *keep_value(Rewriter *rewriter, const char *value) {
    const char *name = rewriter_temporary(rewriter);
    rewriter_print(rewriter, "__auto_type %s = ((void)0, %s); ", name, value);
    return name;
}

// The bytes in `count` of what `pointer`, whose expression is `node`, points to.
static const char *bytes_of(const Node *node, const char *pointer, const char *count) {
    return node_pointee(node).kind == CXType_Void
               ? job_format("(ulong)%s", count)
               : job_format("(ulong)%s * sizeof(*%s)", count, pointer);
}

static const char *moved(const char *range, const char *sign, const char *bytes) {
    return job_format("kiln_move(%s, %s%s)", range, sign, bytes);
}

static Lowered lower_untraced(Rewriter *rewriter, Node *node) {
    const char *value = rewriter_hoist(rewriter, node);
    Space space = node_pointee_space(node);
    if (space == SPACE_PRIVATE || space == SPACE_GENERIC || !analysis_is_untraced(node))
        return (Lowered){.text = value, .range = UNCHECKED};
    const char *found = job_format("kiln_find(kiln, %d, (ulong)%s)", space, value);
    return (Lowered){.text = value, .range = keep_range(rewriter, found)};
}

static Lowered lower_sum(Rewriter *rewriter, Node *node) {
    Node *pointer = node_is_pointer(node->first) ? node->first : node->last;
    const char *count = pointer == node->last ? rewriter_hoist(rewriter, node->first) : NULL;
    Lowered base = pointers_lower(rewriter, pointer);
    count = count ? count : rewriter_hoist(rewriter, node->last);
    const char *sign = node->form == FORM_SUBSCRIPT ? "+" : node->name;
    if (strlen(base.range) > MAX_REPEATED) {
        base.text = keep_value(rewriter, base.text);
        base.range = keep_range(rewriter, base.range);
    }
    return (Lowered){.text = job_format("(%s %s %s)", base.text, sign, count),
                     .range = moved(base.range, sign, bytes_of(pointer, base.text, count))};
}

static void print_branch(Rewriter *rewriter, Node *branch, const char *range) {
    if (node_is_null(branch)) {
        rewriter_emit(rewriter, branch);
        return;
    }
    rewriter_print(rewriter, "({ ");
    counters_start_block(rewriter, branch, branch->parent);
    Lowered value = pointers_lower(rewriter, branch);
    rewriter_print(rewriter, "%s = %s; %s; })", range, value.range, value.text);
}

static Lowered lower_conditional(Rewriter *rewriter, Node *node) {
    if (node->contains & CONTAINS_ADDRESSED_LITERAL) // It would end with its branch's block.
        return lower_untraced(rewriter, node);
    Lowered result = {.range = keep_range(rewriter, NO_OBJECT),
                      .text = rewriter_temporary(rewriter)};
    rewriter_print(rewriter, "__auto_type %s = (", result.text);
    rewriter_emit(rewriter, node->first);
    rewriter_print(rewriter, ") ? ");
    print_branch(rewriter, node->first->next, result.range);
    rewriter_print(rewriter, " : ");
    print_branch(rewriter, node->last, result.range);
    rewriter_print(rewriter, "; ");
    return result;
}

const char *pointers_lower_into(Rewriter *rewriter, const Node *variable, Node *value) {
    if (value->contains & CONTAINS_ADDRESSED_LITERAL)
        job_fail(value->line, "it keeps a pointer to a compound literal");
    Lowered pointer = pointers_lower(rewriter, value);
    rewriter_print(rewriter, "%s = %s; ", pointers_range_name(variable), pointer.range);
    return pointer.text;
}

// An assignment, ++ or -- of a traced variable.
static Lowered lower_update(Rewriter *rewriter, Node *node) {
    Node *variable = node_strip(node->first)->declaration;
    const char *name = variable->name, *range = pointers_range_name(variable), *before = NULL;
    const char *update = tree_text(rewriter->tree, node->begin, node->end);
    if (node->form == FORM_ASSIGN) {
        update = job_format("%s = %s", name, pointers_lower_into(rewriter, variable, node->last));
    } else {
        const char *count = node->form == FORM_STEP ? "1" : rewriter_hoist(rewriter, node->last);
        if (node->form == FORM_COMPOUND)
            update = job_format("%s %s %s", name, node->name, count);
        else if (node->begin == node->first->begin)
            before = keep_range(rewriter, range);
        rewriter_print(rewriter, "%s = %s; ", range,
                       moved(range, node->name[0] == '-' ? "-" : "", bytes_of(node, name, count)));
    }
    const char *value = keep_value(rewriter, update);
    if (rewriter->is_traced)
        traces_value(rewriter, (TracedValue){.kind = SITE_STORE,
                                             .node = node,
                                             .typed = variable,
                                             .value = name,
                                             .target = range,
                                             .place = pointers_range_of(rewriter, variable)});
    return (Lowered){.text = value, .range = before ? before : keep_range(rewriter, range)};
}

const char *pointers_sampler_range(const Rewriter *rewriter, const Node *sampler) {
    const Node *node = node_strip(sampler), *variable = node->declaration;
    if (node->type.kind != CXType_OCLSampler)
        return job_format("kiln_sampler(%s)", tree_text(rewriter->tree, node->begin, node->end));
    if (node->form != FORM_REFERENCE || !variable)
        return NO_OBJECT;
    if (variable->kind == CXCursor_ParmDecl)
        return pointers_range_name(variable);
    const Node *value = node_initializer(variable);
    return value && value->end <= node->begin ? pointers_sampler_range(rewriter, value) : NO_OBJECT;
}

const char *pointers_image_range(const Node *image) {
    const Node *parameter = node_strip(image)->declaration;
    return parameter && parameter->kind == CXCursor_ParmDecl ? pointers_range_name(parameter)
                                                             : NO_OBJECT;
}

static const char *trace_call(Rewriter *rewriter, const Node *call, const char *text) {
    bool is_void = call->type.kind == CXType_Void;
    traces_event(rewriter, (ReportSite){.kind = SITE_CALL, .node = call});
    if (is_void)
        rewriter_print(rewriter, "%s; ", text);
    text = is_void ? "(void)0" : keep_value(rewriter, text);
    Splice splice = {is_void ? SPLICE_AFTER_VOID : SPLICE_AFTER, call->begin, call->end};
    traces_event(rewriter, (ReportSite){.kind = SITE_RETURN, .node = call, .splice = splice});
    return text;
}

const char *pointers_lower_call(Rewriter *rewriter, Node *call) {
    const char *arguments = "", *ranges = "";
    for (Node *argument = call->first->next; argument; argument = argument->next) {
        Lowered value = node_is_pointer(argument)
                            ? pointers_lower(rewriter, argument)
                            : (Lowered){.text = rewriter_hoist(rewriter, argument)};
        if (argument->type.kind == CXType_OCLSampler)
            value.range = pointers_sampler_range(rewriter, argument);
        else if (type_is_image(argument->type) && rewriter->only_kernel)
            value.range = pointers_image_range(argument);
        arguments = job_format("%s%s, ", arguments, value.text);
        ranges = value.range ? job_format("%s, %s", ranges, value.range) : ranges;
    }
    const char *prefix = analysis_is_kernel(rewriter->tree, call->declaration) ? "kiln_body_" : "";
    const char *text = job_format("%s%s(%skiln%s)", prefix, call->name, arguments, ranges);
    counters_note_call(rewriter, call);
    return rewriter->is_traced ? trace_call(rewriter, call, text) : text;
}

static Lowered lower_pointer(Rewriter *rewriter, Node *pointer) {
    if (node_is_null(pointer))
        return (Lowered){.text = rewriter_hoist(rewriter, pointer), .range = NO_OBJECT};
    if (node_is_array(pointer)) {
        Lowered array = pointers_lower_lvalue(rewriter, pointer);
        return (Lowered){.text = job_format("(&%s[0])", array.text), .range = array.range};
    }
    if (analysis_is_untraced(pointer))
        return lower_untraced(rewriter, pointer);
    Lowered result;
    switch (pointer->form) {
    case FORM_GROUP:
        return pointers_lower(rewriter, pointer->first);
    case FORM_CAST:
        result = pointers_lower(rewriter, pointer->last);
        result.text = job_format("(%s%s)", tree_cast(rewriter->tree, pointer), result.text);
        return result;
    case FORM_REFERENCE: // Copied, because a later operand may change the variable.
        result = (Lowered){.text = keep_value(rewriter, pointer->name)};
        result.range = keep_range(rewriter, pointers_range_name(pointer->declaration));
        return result;
    case FORM_ADDRESS:
        result = pointers_lower_lvalue(rewriter, pointer->first);
        return (Lowered){.text = job_format("(&%s)", result.text), .range = result.range};
    case FORM_CONDITIONAL:
        return lower_conditional(rewriter, pointer);
    case FORM_CALL:
        result = (Lowered){.text = keep_value(rewriter, pointers_lower_call(rewriter, pointer))};
        result.range = keep_range(rewriter, "kiln->returned");
        return result;
    case FORM_BINARY:
        if (pointer->name[0] != ',')
            return lower_sum(rewriter, pointer);
        if (!analysis_is_marker(pointer))
            rewriter_emit(rewriter, pointer->first);
        rewriter_print(rewriter, "; ");
        return pointers_lower(rewriter, pointer->last);
    default:
        return lower_update(rewriter, pointer);
    }
}

Lowered pointers_lower(Rewriter *rewriter, Node *pointer) {
    Lowered result = lower_pointer(rewriter, pointer);
    TracedValue traced = {
        .kind = SITE_VALUE, .node = pointer, .value = result.text, .target = result.range};
    if (analysis_is_marker(pointer)) {
        traced.kind = SITE_WATCH;
        traced.name = analysis_marked_text(rewriter->tree, pointer);
    }
    if (pointer->form == FORM_BINARY || pointer->form == FORM_ADDRESS ||
        pointer->form == FORM_CALL || pointer->form == FORM_CONDITIONAL)
        traces_value(rewriter, traced);
    return result;
}

static long long unit_for(long long alignment) {
    return alignment > 0 ? MIN(alignment, MAX_UNIT) : 1;
}

static long long unit_of(CXType type) {
    return unit_for(clang.Type_getAlignOf(type));
}

Lowered pointers_dereference(const Rewriter *rewriter, const Node *node, Lowered pointer) {
    Lowered lvalue = {.text = job_format("(*%s)", pointer.text),
                      .range = pointer.range,
                      .unit = unit_for(node_pointee_alignment(node))};
    // Where the compiler places an array is not the program's doing, so there the offset counts.
    const char *position =
        node_pointee_space(node) == SPACE_GLOBAL
            ? job_format("(ulong)%s", pointer.text)
            : job_format("%s.object ? %s.offset : 0", pointer.range, pointer.range);
    if (rewriter->analysis.has_aligning_cast && lvalue.unit > 1)
        lvalue.alignment = job_format("%s, __alignof__(%s)", position, lvalue.text);
    return lvalue;
}

// Keeps the subscript as it is, so that the compiler still knows the array and its packing.
static Lowered lower_element(Rewriter *rewriter, Node *node, Node *array) {
    bool is_reversed = analysis_subscripted(node) == node->last;
    const char *index = is_reversed ? rewriter_hoist(rewriter, node->first) : NULL;
    Lowered element = pointers_lower_lvalue(rewriter, array);
    index = index ? index : rewriter_hoist(rewriter, node->last);
    element.text = job_format("%s[%s]", element.text, index);
    element.unit = MIN(element.unit, unit_of(node->type));
    element.has_no_address |= type_is_vector(array->type);
    const char *bytes = job_format("(ulong)%s * sizeof(%s)", index, element.text);
    long long length = clang.getNumElements(array->type);
    if (element.vector) { // Beyond its lanes, a swizzle counts as an object of its own.
        const char *own = job_format("kiln_object(%u, %lld)", rewriter_object(rewriter, array),
                                     clang.Type_getSizeOf(array->type));
        element.range = job_format("((ulong)%s < %lld ? %s : %s)", index, length, element.range,
                                   moved(own, "", bytes));
        return element;
    }
    element.range = moved(element.range, "", bytes);
    if (array->form != FORM_REFERENCE && length > 1) { // A length of 1 often stands for any.
        RowIndex *row = job_allocate(sizeof *row);
        *row = (RowIndex){element.rows, index, length};
        element.rows = row;
    }
    return element;
}

static Lowered lower_owner(Rewriter *rewriter, Node *owner) {
    return node_is_pointer(owner)
               ? pointers_dereference(rewriter, owner, pointers_lower(rewriter, owner))
               : pointers_lower_lvalue(rewriter, owner);
}

static Lowered lower_member(Rewriter *rewriter, Node *node) {
    Node *owner = node->first;
    while (owner->form == FORM_MEMBER && !owner->name[0]) // An anonymous struct or union.
        owner = owner->first;
    Lowered member = lower_owner(rewriter, owner);
    member.range =
        moved(member.range, "",
              job_format("__builtin_offsetof(__typeof__(%s), %s)", member.text, node->name));
    member.text = job_format("%s.%s", member.text, node->name);
    long long offset = clang.Cursor_getOffsetOfField(clang.getCursorReferenced(node->cursor)) / 8;
    member.unit = MIN(member.unit, unit_of(node->type));
    member.unit = offset > 0 ? MIN(member.unit, offset & -offset) : member.unit;
    member.has_no_address |= member.unit < unit_of(node->type); // It is packed.
    return member;
}

// Which of `count` lanes the swizzle `name` has at `position`.
static unsigned lane_at(const char *name, unsigned position, unsigned count) {
    static const char NUMBERS[] = "0123456789abcdef", AXES[] = "xyzwrgba";
    if (strcmp(name, "lo") == 0 || strcmp(name, "hi") == 0)
        return position + (name[0] == 'h' ? (count + 1) / 2 : 0);
    if (strcmp(name, "even") == 0 || strcmp(name, "odd") == 0)
        return 2 * position + (name[0] == 'o');
    if (tolower((unsigned char)name[0]) == 's')
        return (unsigned)strcspn(NUMBERS,
                                 (char[]){(char)tolower((unsigned char)name[position + 1]), 0});
    return (unsigned)strcspn(AXES, (char[]){name[position], 0}) % 4;
}

static Lowered lower_swizzle(Rewriter *rewriter, Node *node) {
    Lowered whole = lower_owner(rewriter, node->first), part = whole;
    CXType type = node_is_pointer(node->first) ? node_pointee(node->first) : node->first->type;
    unsigned count = (unsigned)clang.getNumElements(type);
    part.text = job_format("%s.%s", whole.text, node->name);
    part.vector = whole.vector ? whole.vector : whole.text;
    part.vector_type = whole.vector ? whole.vector_type : type;
    part.lane_count = type_is_vector(node->type) ? (unsigned)clang.getNumElements(node->type) : 1;
    for (unsigned i = 0; i < part.lane_count; i++) {
        unsigned lane = MIN(lane_at(node->name, i, count), count - 1);
        part.lanes[i] = whole.vector ? whole.lanes[lane] : (unsigned char)lane;
    }
    part.unit = MIN(whole.unit, unit_of(clang.getElementType(type)));
    return part;
}

Lowered pointers_lower_lvalue(Rewriter *rewriter, Node *lvalue) {
    Node *node = node_strip(lvalue);
    Lowered whole = {.text = node->name, .range = UNCHECKED, .unit = unit_of(node->type)};
    switch (node->form) {
    case FORM_REFERENCE:
        if (node->declaration &&
            (node->type.kind != CXType_IncompleteArray || node_is_pointer(node)))
            whole.range = pointers_range_of(rewriter, node->declaration);
        return whole;
    case FORM_DEREFERENCE:
        return lower_owner(rewriter, node->first);
    case FORM_MEMBER:
        return lower_member(rewriter, node);
    case FORM_SWIZZLE:
        return lower_swizzle(rewriter, node);
    case FORM_SUBSCRIPT: {
        Node *base = analysis_subscripted(node);
        return node_is_pointer(node_strip(base))
                   ? pointers_dereference(rewriter, base, lower_sum(rewriter, node))
                   : lower_element(rewriter, node, node_strip(base));
    }
    default:
        break;
    }
    // A literal, or the value of a call: an object without a name.
    whole.text = rewriter_temporary(rewriter);
    if (node->kind == CXCursor_CompoundLiteralExpr &&
        rewriter->tree->text[node->last->begin] == '{') {
        // Not through its address, with which NVIDIA loses a part of its value.
        rewriter_print(rewriter, "__typeof__%s %s = ", tree_cast(rewriter->tree, node), whole.text);
        rewriter_emit(rewriter, node->last);
        rewriter_print(rewriter, "; ");
    } else {
        bool is_array = node_is_array(node);
        rewriter_print(rewriter, "__auto_type %s = %s", whole.text, is_array ? "&(" : "((void)0, ");
        rewriter_emit(rewriter, node);
        rewriter_print(rewriter, "); ");
        whole.text = is_array ? job_format("(*%s)", whole.text) : whole.text;
    }
    whole.range =
        job_format("kiln_object(%u, sizeof(%s))", rewriter_object(rewriter, node), whole.text);
    return whole;
}
