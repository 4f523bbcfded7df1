#include "frontend/builtins.h"

#include "frontend/accesses.h"
#include "frontend/traces.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ARGUMENTS = 8
};

typedef struct Call {
    Rewriter *rewriter;
    Node *node;
    unsigned count;
    Node *arguments[MAX_ARGUMENTS];
    Lowered values[MAX_ARGUMENTS];
    TracedValue read, written; // For a trace, if they have a place.
} Call;

// Prints the checks of a call whose arguments are lowered. Returns the condition for making it.
typedef const char *Checker(Call *call);

static Access access_through(const Call *call, unsigned index, AccessKind kind) {
    // Before the conversion to the parameter's type, which may hide the address space.
    const Node *pointer = node_strip(call->arguments[index]);
    pointer = node_is_pointer(pointer) || node_is_array(pointer) ? pointer : call->arguments[index];
    return (Access){.kind = kind,
                    .node = call->node,
                    .type = node_pointee(pointer),
                    .space = node_pointee_space(pointer),
                    .lvalue = pointers_dereference(call->rewriter, pointer, call->values[index])};
}

static const char *check_access(Call *call, Access access) {
    const char *size = access.size ? access.size : job_format("sizeof(%s)", access.lvalue.text);
    TracedValue traced = {.node = call->node,
                          .place = access.lvalue.range,
                          .bytes = size,
                          .address = access.address ? access.address
                                                    : job_format("&%s", access.lvalue.text),
                          .space = access.space};
    if (access.kind != ACCESS_WRITE)
        call->read = traced;
    if (access.kind != ACCESS_READ && !strstr(call->node->name, "_load")) {
        traced.type = access.type;
        traced.size = access.copied ? "0" : size; // It has not arrived yet.
        call->written = traced;
    }
    return accesses_check(call->rewriter, access);
}

// vload and vstore, in all their forms.
static const char *check_vector(Call *call) {
    const char *name = call->node->name;
    bool is_store = name[1] == 's';
    long lanes = strtol(name + strcspn(name, "0123456789"), NULL, 10);
    lanes = lanes ? lanes : 1;
    long stride = lanes == 3 && strstr(name, "a_half") ? 4 : lanes;
    Access access = access_through(call, call->count - 1, is_store ? ACCESS_WRITE : ACCESS_READ);
    const char *scalar = job_format("sizeof(%s)", access.lvalue.text);
    access.size = job_format("%ld * %s", lanes, scalar);
    access.lvalue.range = job_format("kiln_move(%s, (ulong)%s * %ld * %s)", access.lvalue.range,
                                     call->values[call->count - 2].text, stride, scalar);
    if (is_store && call->rewriter->is_thorough) {
        const char *value = rewriter_temporary(call->rewriter);
        rewriter_print(call->rewriter, "__auto_type %s = %s; ", value, call->values[0].text);
        access.hash = accesses_hash(call->rewriter, value, node_strip(call->arguments[0])->type);
    }
    access.lanes = lanes;
    access.address = job_format("(&%s + %s * %ld)", access.lvalue.text,
                                call->values[call->count - 2].text, stride);
    const char *is_valid = check_access(call, access);
    if (is_store && lanes != 3 && !strstr(name, "half")) { // The vector has the stored bytes.
        call->written.value = call->values[0].text;
        call->written.type = call->arguments[0]->type;
    }
    return is_valid;
}

static const char *check_atomic(Call *call) {
    const char *name = call->node->name;
    AccessKind kind = ACCESS_ATOMIC_UPDATE;
    if (strstr(name, "cmpxchg") || strstr(name, "compare_exchange") || strstr(name, "_load"))
        kind = ACCESS_SYNCHRONIZING;
    else if (strstr(name, "_init") || strstr(name, "_store") || strstr(name, "_clear") ||
             strstr(name, "xchg") || strstr(name, "_exchange"))
        kind = ACCESS_ATOMIC_STORE;
    const char *is_valid = check_access(call, access_through(call, 0, kind));
    if (!strstr(name, "compare_exchange"))
        return is_valid;
    return job_format("%s && %s", is_valid,
                      check_access(call, access_through(call, 1, ACCESS_WRITE)));
}

// sincos and the like.
static const char *check_result(Call *call) {
    return check_access(call, access_through(call, call->count - 1, ACCESS_WRITE));
}

// The whole group must make the call, so a bad copy is given no elements.
static const char *check_copy(Call *call) {
    const char *count = call->values[2].text, *checks[2];
    for (unsigned side = 0; side < 2; side++) {
        Access access = access_through(call, side, side ? ACCESS_READ : ACCESS_WRITE);
        bool is_strided = call->count == 5 && access.space == SPACE_GLOBAL;
        access.size = job_format("kiln_span(%s, %s, sizeof(%s))", count,
                                 is_strided ? call->values[3].text : "1", access.lvalue.text);
        access.copied = count;
        checks[side] = check_access(call, access);
    }
    if (call->rewriter->is_thorough) // For the notes in shadow memory.
        rewriter_print(call->rewriter, "barrier(CLK_GLOBAL_MEM_FENCE); ");
    call->values[2].text = job_format("(%s && %s ? %s : 0)", checks[0], checks[1], count);
    return NULL;
}

static const char *check_image(Call *call) {
    CXType type = call->arguments[0]->type;
    const char *spelling = libclang_string(clang.getTypeSpelling(type));
    const char *image = call->values[0].text, *name = call->node->name;
    bool is_write = name[0] == 'w', is_sampled = call->arguments[1]->type.kind == CXType_OCLSampler;
    if (call->count != 2U + is_write + is_sampled) // A mipmap level or a sample.
        return NULL;
    const char *sizes[3] = {job_format("get_image_width(%s)", image), "1", "1"};
    unsigned axes = 1;
    if (!strstr(spelling, "image1d"))
        sizes[axes++] = job_format("get_image_height(%s)", image);
    if (strstr(spelling, "image3d"))
        sizes[axes++] = job_format("get_image_depth(%s)", image);
    unsigned sampled_axes = axes; // A sampler clamps the layer.
    if (strstr(spelling, "array"))
        sizes[axes++] = job_format("get_image_array_size(%s)", image);

    const Node *position = call->arguments[1 + is_sampled];
    CXType scalar =
        type_is_vector(position->type) ? clang.getElementType(position->type) : position->type;
    const char *at = rewriter_temporary(call->rewriter), *coordinates[3] = {"0", "0", "0"};
    rewriter_print(call->rewriter, "%s%s %s = %s; ", scalar.kind == CXType_Float ? "float" : "int",
                   axes == 1   ? ""
                   : axes == 2 ? "2"
                               : "4",
                   at, call->values[1 + is_sampled].text);
    for (unsigned axis = 0; axis < (is_sampled ? sampled_axes : axes); axis++)
        coordinates[axis] = axes == 1 ? at : job_format("%s.s%u", at, axis);
    unsigned site =
        rewriter_add_site(call->rewriter, (ReportSite){.kind = is_write ? SITE_WRITE : SITE_READ,
                                                       .node = call->node,
                                                       .name = node_strip(call->arguments[0])->name,
                                                       .type = type});
    if (call->rewriter->is_counted)
        rewriter_print(call->rewriter, "kiln_touch(kiln, %u, %s, 0, 0); ", site,
                       pointers_image_range(call->arguments[0]));
    const char *place = job_format("%s, %s, %s, %s, %s, %s", coordinates[0], coordinates[1],
                                   coordinates[2], sizes[0], sizes[1], sizes[2]);
    const char *sampler =
        is_sampled
            ? job_format("%s.size", pointers_sampler_range(call->rewriter, call->arguments[1]))
            : "0";
    bool is_buffer = strstr(spelling, "buffer");
    *(is_write ? &call->written : &call->read) = (TracedValue){
        .node = call->node,
        .typed = is_write ? call->arguments[2] : NULL,
        .value = is_write ? call->values[2].text : NULL,
        .place = is_buffer
                     ? job_format("kiln_move(%s, %s)", pointers_image_range(call->arguments[0]), at)
                     : job_format("kiln_pixel(%s, %s, %s)",
                                  pointers_image_range(call->arguments[0]), sampler, place),
        .bytes = "1",
        .space = SPACE_GLOBAL};
    if (!is_sampled)
        return job_format("%s(kiln_has_pixel(kiln, %u, %s))",
                          is_buffer ? "KILN_CHECK_BUFFER_IMAGE" : "", site, place);
    return job_format("kiln_can_sample(kiln, %u, %s, %d, %d, %s)", site, sampler,
                      scalar.kind != CXType_Float, name[strlen(name) - 1] == 'i', place);
}

static Checker *find_checker(const Node *node) {
    static const struct {
        const char *name;
        Checker *check;
    } CHECKERS[] = {
        {"vload*", check_vector},
        {"vstore*", check_vector},
        {"atomic_work_item_fence", NULL},
        {"atomic_*", check_atomic},
        {"atom_*", check_atomic},
        {"async_work_group_copy", check_copy},
        {"async_work_group_strided_copy", check_copy},
        {"read_image*", check_image},
        {"write_image*", check_image},
        {"fract", check_result},
        {"frexp", check_result},
        {"lgamma_r", check_result},
        {"modf", check_result},
        {"remquo", check_result},
        {"sincos", check_result},
    };
    for (size_t i = 0; node->form == FORM_CALL && i < sizeof CHECKERS / sizeof *CHECKERS; i++)
        if (analysis_calls(node, CHECKERS[i].name))
            return CHECKERS[i].check;
    return NULL;
}

static bool takes_memory(const Call *call, Checker *check) {
    const Node *first = call->arguments[0], *last = call->arguments[call->count - 1];
    return check == check_image                           ? type_is_image(first->type)
           : check == check_atomic || check == check_copy ? node_is_pointer(first)
                                                          : node_is_pointer(last);
}

void builtins_note_unknown(Rewriter *rewriter) {
    for (const Node *call = rewriter->tree->root.following; call; call = call->following) {
        if (call->form != FORM_CALL || call->declaration || find_checker(call))
            continue;
        for (const Node *argument = call->first->next; argument; argument = argument->next) {
            if (!node_is_pointer(argument) || type_is_opaque(node_pointee(argument)))
                continue;
            Space space = node_pointee_space(argument);
            if (space != SPACE_GLOBAL && space != SPACE_CONSTANT)
                rewriter->analysis.has_untraced[space] = true;
        }
    }
}

bool builtins_reads_memory(const Node *call) {
    return find_checker(call) && find_checker(call) != check_result;
}

// The call's own value is recorded last, so that it is the one that its node stands for.
static void trace_call(Call *call, const char *condition, const char *text) {
    Rewriter *rewriter = call->rewriter;
    Node *node = call->node;
    const char *is_valid = rewriter_temporary(rewriter), *result = rewriter_temporary(rewriter);
    bool is_void = node->type.kind == CXType_Void;
    rewriter_print(rewriter, "bool %s = %s; ", is_valid, condition ? condition : "true");
    if (is_void)
        rewriter_print(rewriter, "if (%s) %s; ", is_valid, text);
    else if (condition)
        rewriter_print(rewriter, "__auto_type %s = KILN_LOAD(%s, %s); ", result, is_valid, text);
    else
        rewriter_print(rewriter, "__auto_type %s = %s; ", result, text);
    if (call->written.place) {
        call->written.kind = SITE_STORE;
        call->written.name = node->name;
        rewriter_print(rewriter, "if (%s) { ", is_valid);
        traces_value(rewriter, call->written);
        rewriter_print(rewriter, "} ");
    }
    if (call->read.place && !is_void && !type_is_opaque(node->type)) {
        call->read.kind = SITE_LOAD;
        call->read.value = result;
        traces_value(rewriter, call->read);
    }
    rewriter_print(rewriter, "%s; })", is_void ? "" : result);
}

bool builtins_replace(Rewriter *rewriter, Node *node) {
    Checker *check = find_checker(node);
    Call call = {.rewriter = rewriter, .node = node};
    for (Node *argument = check ? node->first->next : NULL; argument; argument = argument->next) {
        if (call.count == MAX_ARGUMENTS)
            return false;
        call.arguments[call.count++] = argument;
    }
    // The program may have declared a function of that name, and left it to the linker.
    if (!call.count || !takes_memory(&call, check))
        return false;
    rewriter_remove(rewriter, node);
    rewriter_print(rewriter, "({ ");
    for (unsigned i = 0; i < call.count; i++)
        call.values[i] = node_is_pointer(call.arguments[i])
                             ? pointers_lower(rewriter, call.arguments[i])
                             : (Lowered){.text = rewriter_hoist(rewriter, call.arguments[i])};
    const char *condition = check(&call), *text = job_format("%s(", node->name);
    for (unsigned i = 0; i < call.count; i++)
        text = job_format("%s%s%s", text, call.values[i].text, i + 1 < call.count ? ", " : ")");
    if (rewriter->is_traced)
        trace_call(&call, condition, text);
    else if (!condition)
        rewriter_print(rewriter, "%s; })", text);
    else if (node->type.kind == CXType_Void)
        rewriter_print(rewriter, "if (%s) %s; })", condition, text);
    else
        rewriter_print(rewriter, "KILN_LOAD(%s, %s); })", condition, text);
    return true;
}
