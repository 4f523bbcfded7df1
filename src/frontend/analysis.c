#include "frontend/analysis.h"

#include <ctype.h>
#include <string.h>

enum {
    THROUGH_CALLS = CONTAINS_MEMORY | CONTAINS_BARRIER | CONTAINS_UNINITIALIZED | CONTAINS_NUMBER,
    IS_VISITED = 1 << 29,
    IS_FINISHED = 1 << 30,
    MAX_DEPTH = 4000,      // Of nested nodes, through calls.
    MAX_PARAMETERS = 1000, // The text of a call is built in quadratic time.
    MAX_FIELDS = 1 << 15,  // libclang visits all of them for the offset of one.
};

bool analysis_is_kernel(const Tree *tree, const Node *function) {
    for (const Node *child = function->first; child; child = child->next) {
        const char *word = tree->text + child->begin;
        if (child->kind == CXCursor_UnexposedAttr &&
            (strncmp(word, "kernel", strlen("kernel")) == 0 ||
             strncmp(word, "__kernel", strlen("__kernel")) == 0))
            return true;
    }
    return false;
}

bool analysis_calls(const Node *call, const char *name) {
    size_t length = strcspn(name, "*");
    return call->form == FORM_CALL && !call->declaration &&
           strncmp(call->name, name, length) == 0 && (name[length] || !call->name[length]);
}

bool analysis_is_barrier(const Node *call) {
    return analysis_calls(call, "barrier") || analysis_calls(call, "work_group_*") ||
           analysis_calls(call, "async_work_group_*") || analysis_calls(call, "wait_group_events");
}

bool analysis_is_marker(const Node *node) {
    return node->form == FORM_BINARY && (analysis_calls(node->first, "kiln_watch_marker") ||
                                         analysis_calls(node->first, "kiln_probe_marker") ||
                                         analysis_calls(node->first, "kiln_condition_marker"));
}

const char *analysis_marked_text(const Tree *tree, const Node *marker) {
    const Node *text = (marker->form == FORM_CALL ? marker : marker->first)->last;
    return tree_text(tree, text->begin, text->end);
}

bool analysis_is_constant(const Node *node) {
    return !(node->contains & (CONTAINS_VARIABLE | CONTAINS_MEMORY | CONTAINS_EFFECT)) &&
           (!(node->contains & CONTAINS_NAME) || node_evaluate(node, &(long long){0}));
}

bool analysis_is_traced_variable(const Node *node) {
    const Node *variable = node->form == FORM_REFERENCE ? node->declaration : node;
    return variable &&
           (variable->kind == CXCursor_VarDecl || variable->kind == CXCursor_ParmDecl) &&
           node_is_pointer(variable) && !variable->is_address_taken && node_function(variable) &&
           (variable->kind == CXCursor_ParmDecl || type_space(variable->type) == SPACE_PRIVATE);
}

bool analysis_is_untraced(const Node *node) {
    if (!node_is_pointer(node) || node_is_null(node))
        return false;
    switch (node->form) {
    case FORM_GROUP:
    case FORM_CAST:
        return !node_is_pointer(node->last) && !node_is_array(node->last);
    case FORM_REFERENCE:
        return !analysis_is_traced_variable(node);
    case FORM_STEP:
    case FORM_ASSIGN:
    case FORM_COMPOUND:
        return !analysis_is_traced_variable(node_strip(node->first));
    case FORM_CALL:
        return !node->declaration;
    case FORM_ADDRESS:
    case FORM_BINARY:
    case FORM_CONDITIONAL:
        return false;
    default:
        return true;
    }
}

Node *analysis_subscripted(const Node *subscript) {
    return node_is_pointer(subscript->last) ? subscript->last : subscript->first;
}

// Such a variable would hide one of the new text's without an error from the driver.
static bool is_reserved(const char *name) {
    size_t length = strlen("kiln_t");
    return strcmp(name, "kiln") == 0 ||
           (strncmp(name, "kiln_t", length) == 0 && isdigit((unsigned char)name[length]));
}

static void refuse_oversized(const Node *node) {
    unsigned parameters = 0;
    for (const Node *child = node->first; child; child = child->next)
        parameters += child->kind == CXCursor_ParmDecl;
    if (parameters > MAX_PARAMETERS)
        job_fail(node->line, "%s() has more than %d parameters", node->name, MAX_PARAMETERS);
    bool is_record = node->kind == CXCursor_StructDecl || node->kind == CXCursor_UnionDecl;
    if (is_record && type_has_more_fields(node->type, MAX_FIELDS))
        job_fail(node->line, "a struct has more than %d members, at all depths", MAX_FIELDS);
}

static void refuse_unsupported(const Node *node) {
    if (node->kind == CXCursor_BlockExpr || node->type.kind == CXType_Pipe)
        job_fail(node->line, "it uses %s", node->kind == CXCursor_BlockExpr ? "a block" : "a pipe");
    if (node->kind == CXCursor_GenericSelectionExpr)
        job_fail(node->line, "it uses _Generic, which drivers resolve differently");
    bool is_variable = node->kind == CXCursor_VarDecl || node->kind == CXCursor_ParmDecl;
    if (is_variable && is_reserved(node->name))
        job_fail(node->line, "the checks need the name '%s'", node->name);
    // The checked and the plain build would each have their own.
    if (node->kind == CXCursor_VarDecl && type_space(node->type) == SPACE_GLOBAL &&
        !clang.isConstQualifiedType(node->type))
        job_fail(node->line, "it has the program-scope variable '%s'", node->name);
}

static bool may_write_through_argument(const Node *call) {
    for (const Node *argument = call->first->next; argument; argument = argument->next)
        if (argument->type.kind == CXType_Record ||
            (node_is_pointer(argument) && node_pointee_space(argument) != SPACE_CONSTANT))
            return true;
    return false;
}

static void summarize(Node *node, unsigned depth);

static unsigned summarize_call(Node *call, unsigned depth) {
    unsigned contains = may_write_through_argument(call) ? CONTAINS_EFFECT : 0;
    Node *callee = call->declaration;
    if (!callee)
        return contains | (analysis_is_barrier(call) ? CONTAINS_BARRIER : 0);
    if ((callee->contains & (IS_VISITED | IS_FINISHED)) == IS_VISITED)
        job_fail(call->line, "%s() is recursive", call->name);
    callee->is_called = true;
    summarize(callee, depth + 1);
    return contains | (callee->contains & THROUGH_CALLS);
}

static bool is_addressed_literal(const Node *node) {
    if (node->kind != CXCursor_CompoundLiteralExpr)
        return false;
    for (const Node *user = node_user(node);; node = user, user = node_user(user)) {
        bool is_part = user->form == FORM_MEMBER ||
                       (user->form == FORM_SUBSCRIPT && type_is_array(node->type));
        if (!is_part)
            return user->form == FORM_ADDRESS || type_is_array(node->type);
    }
}

static unsigned own_contents(Node *node, unsigned depth) {
    bool is_memory = node_is_pointer(node) || node->form == FORM_SUBSCRIPT ||
                     type_is_image(node->type) || node->type.kind == CXType_OCLSampler;
    unsigned contains = is_memory ? CONTAINS_MEMORY : 0;
    if (node->form == FORM_CALL)
        contains |= summarize_call(node, depth) | CONTAINS_VARIABLE;
    if (analysis_calls(node, "kiln_number"))
        contains |= CONTAINS_NUMBER;
    if (node->form == FORM_STEP || node->form == FORM_ASSIGN || node->form == FORM_COMPOUND)
        contains |= CONTAINS_EFFECT;
    if (node->form == FORM_REFERENCE && node->declaration &&
        (node_is_pointer(node) || !clang.isConstQualifiedType(node->type)))
        contains |= CONTAINS_VARIABLE;
    if (node->form == FORM_REFERENCE && node->declaration &&
        node->declaration->parent->parent) // Not the root.
        contains |= CONTAINS_NAME;
    if (node->kind == CXCursor_VarDecl && !node_initializer(node))
        contains |= CONTAINS_UNINITIALIZED;
    if (is_addressed_literal(node))
        contains |= CONTAINS_ADDRESSED_LITERAL;
    if (node->kind == CXCursor_BreakStmt || node->kind == CXCursor_ContinueStmt)
        contains |= CONTAINS_JUMP;
    return contains | (node->kind == CXCursor_GotoStmt ? CONTAINS_GOTO : 0);
}

static void summarize(Node *node, unsigned depth) {
    if (node->contains & IS_VISITED)
        return;
    if (depth > MAX_DEPTH)
        job_fail(node->line, "its calls nest too deeply");
    node->contains = IS_VISITED;
    unsigned contains = own_contents(node, depth);
    node->last_barrier = contains & CONTAINS_BARRIER ? node->begin : 0;
    for (Node *child = node->first; child; child = child->next) {
        summarize(child, depth + 1);
        contains |= child->contains;
        node->last_barrier = child->last_barrier ? child->last_barrier : node->last_barrier;
    }
    node->contains = contains | IS_VISITED | IS_FINISHED;
}

static void note_use(const Node *reference) {
    const Node *user = node_user(reference);
    reference->declaration->is_in_assembly |= user->kind == CXCursor_GCCAsmStmt;
    while (user->form == FORM_MEMBER && !node_is_pointer(user->first))
        user = node_user(user);
    reference->declaration->is_address_taken |=
        user->kind == CXCursor_GCCAsmStmt || user->form == FORM_ADDRESS;
}

static bool is_aligning_cast(const Node *node) {
    if ((node->form != FORM_CAST && node->form != FORM_GROUP) || !node_is_pointer(node) ||
        !node_is_pointer(node->last))
        return node->form == FORM_CAST && analysis_is_untraced(node);
    return node_pointee_alignment(node) > node_pointee_alignment(node->last);
}

static bool is_cast_from_const(const Node *node) {
    return (node->form == FORM_CAST || node->form == FORM_GROUP) && node_is_pointer(node) &&
           node_is_pointer(node->last) && clang.isConstQualifiedType(node_pointee(node->last)) &&
           !clang.isConstQualifiedType(node_pointee(node));
}

// clang itself refuses a variable in the other places that need a constant.
static void refuse_misplaced_number(const Node *node) {
    if (node->kind == CXCursor_ConstAttr && node->parent->contains & CONTAINS_NUMBER)
        job_fail(node->line, "a `const` function cannot read a number from memory");
    const Node *flags = node->type.kind == CXType_OCLSampler ? node->last : NULL;
    if (flags && clang.isExpression(flags->kind) && flags->type.kind != CXType_OCLSampler &&
        node->form != FORM_CALL && !node_evaluate(flags, &(long long){0}))
        job_fail(node->line, "a sampler needs constant flags");
}

// Such a pragma also applies after the function.
static bool enables_extension(const Tree *tree, const Node *function) {
    return strstr(tree_text(tree, function->begin, function->end), "OPENCL EXTENSION");
}

static void mark_reachable(Tree *tree, const char *kernel) {
    size_t count = 0;
    for (const Node *node = tree->root.first; node; node = node->next)
        count++;
    Node **waiting = job_allocate(count * sizeof(void *)), **end = waiting;
    for (Node *node = tree->root.first; node; node = node->next) {
        bool is_start = analysis_is_kernel(tree, node) && (!kernel || !strcmp(node->name, kernel));
        node->is_reachable = !node_is_definition(node) || is_start || enables_extension(tree, node);
        if (node->is_reachable)
            *end++ = node;
    }
    for (; waiting != end; waiting++)
        for (const Node *node = *waiting; node != (*waiting)->next; node = node->following) {
            Node *callee = node->form == FORM_CALL ? node->declaration : NULL;
            if (callee && !callee->is_reachable && callee->parent == &tree->root) {
                callee->is_reachable = true;
                *end++ = callee;
            }
        }
}

Analysis analysis_run(Tree *tree, const char *kernel) {
    mark_reachable(tree, kernel);
    for (const Node *node = tree->root.following; node; node = node->following) {
        refuse_unsupported(node);
        refuse_oversized(node);
        if (node->form == FORM_REFERENCE && node->declaration)
            note_use(node);
    }
    for (Node *node = tree->root.first; node; node = node->next)
        summarize(node, 0);
    Analysis analysis = {0};
    for (const Node *node = tree->root.following; node; node = node->following) {
        if (!clang.isExpression(node->kind))
            continue;
        analysis.number_count += analysis_calls(node, "kiln_number");
        analysis.has_aligning_cast |= is_aligning_cast(node);
        analysis.drops_const |= is_cast_from_const(node);
        if (analysis_is_untraced(node))
            analysis.has_untraced[node_pointee_space(node)] = true;
    }
    if (analysis.number_count > 0)
        for (const Node *node = tree->root.following; node; node = node->following)
            refuse_misplaced_number(node);
    // A checked expression is a block, at whose end its literals are gone.
    if (analysis.has_untraced[SPACE_PRIVATE] || analysis.has_untraced[SPACE_GENERIC])
        for (const Node *node = tree->root.following; node; node = node->following)
            if (is_addressed_literal(node) && node_function(node))
                job_fail(node->line, "it may keep a pointer to a compound literal");
    return analysis;
}
