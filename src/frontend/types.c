#include "frontend/types.h"

bool type_is_array(CXType type) {
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray;
}

bool type_is_vector(CXType type) {
    return type.kind == CXType_ExtVector || type.kind == CXType_Vector;
}

bool type_is_image(CXType type) {
    return type.kind >= CXType_OCLImage1dRO && type.kind <= CXType_OCLImage3dRW;
}

bool type_is_floating(CXType type) {
    enum CXTypeKind kind =
        clang.getCanonicalType(type_is_vector(type) ? clang.getElementType(type) : type).kind;
    return kind == CXType_Half || kind == CXType_Float || kind == CXType_Double;
}

bool type_is_opaque(CXType type) {
    return type.kind >= CXType_Pipe && type.kind <= CXType_OCLReserveID;
}

Space type_space(CXType type) {
    unsigned space = clang.getAddressSpace(type);
    return space ? (Space)space : SPACE_PRIVATE;
}

const char *space_name(Space space) {
    static const char *const NAMES[] = {NULL, "global", "local", "constant", "private", "generic"};
    return space <= SPACE_GENERIC ? NAMES[space] : NULL;
}

static enum CXVisitorResult count_field(CXCursor field, CXClientData data) {
    int *remaining = data;
    CXType type = clang.getCanonicalType(clang.getCursorType(field));
    if (--*remaining >= 0 && type.kind == CXType_Record)
        clang.Type_visitFields(type, count_field, remaining);
    return *remaining < 0 ? CXVisit_Break : CXVisit_Continue;
}

bool type_has_more_fields(CXType type, int limit) {
    clang.Type_visitFields(type, count_field, &limit);
    return limit < 0;
}

bool node_is_array(const Node *node) {
    if (!type_is_array(node->type))
        return false;
    if (node->kind == CXCursor_ParenExpr)
        return node_is_array(node->first);
    if (node->form == FORM_REFERENCE)
        return !node->declaration || node->declaration->kind != CXCursor_ParmDecl;
    return node->kind == CXCursor_VarDecl || node->kind == CXCursor_StringLiteral ||
           node->kind == CXCursor_CompoundLiteralExpr || node->kind == CXCursor_InitListExpr ||
           node->form == FORM_SUBSCRIPT || node->form == FORM_DEREFERENCE ||
           node->form == FORM_MEMBER;
}

CXType node_pointee(const Node *node) {
    return clang.getCanonicalType(node->type.kind == CXType_Pointer
                                      ? clang.getPointeeType(node->type)
                                      : clang.getElementType(node->type));
}

// libclang leaves the address space out of an array's element type.
Space node_pointee_space(const Node *node) {
    return type_space(type_is_array(node->type) ? node->type : node_pointee(node));
}

long long node_pointee_alignment(const Node *node) {
    CXType written = clang.getCursorType(node->cursor);
    return clang.Type_getAlignOf(written.kind == CXType_Pointer ? clang.getPointeeType(written)
                                                                : node_pointee(node));
}

bool node_is_pointer(const Node *node) {
    if (node->type.kind != CXType_Pointer)
        return type_is_array(node->type) && !node_is_array(node);
    enum CXTypeKind kind = node_pointee(node).kind;
    return kind != CXType_FunctionProto && kind != CXType_FunctionNoProto;
}

ValueType node_value_type(const Node *node, bool has_range) {
    return node_is_pointer(node)
               ? (ValueType){node_pointee(node), true, node_pointee_space(node), has_range}
               : (ValueType){.type = node->type};
}

bool node_is_null(const Node *node) {
    while (node->kind == CXCursor_ParenExpr || node->kind == CXCursor_CStyleCastExpr ||
           node->form == FORM_GROUP)
        node = node->last;
    long long value;
    return node->kind == CXCursor_IntegerLiteral && node_evaluate(node, &value) && value == 0;
}

typedef struct Gathering {
    Scalars *scalars;
    long long offset;
} Gathering;

static void gather(Scalars *scalars, CXType type, long long offset);

static enum CXVisitorResult gather_field(CXCursor field, CXClientData data) {
    const Gathering *gathering = data;
    gather(gathering->scalars, clang.getCanonicalType(clang.getCursorType(field)),
           gathering->offset + clang.Cursor_getOffsetOfField(field) / 8);
    return gathering->scalars->count < MAX_SCALARS ? CXVisit_Continue : CXVisit_Break;
}

static void gather(Scalars *scalars, CXType type, long long offset) {
    if (type.kind == CXType_Record) {
        if (clang.getTypeDeclaration(type).kind != CXCursor_UnionDecl)
            clang.Type_visitFields(type, gather_field, &(Gathering){scalars, offset});
    } else if (type_is_array(type) || type_is_vector(type)) {
        CXType element = clang.getCanonicalType(clang.getElementType(type));
        long long count = clang.getNumElements(type), size = clang.Type_getSizeOf(element);
        // Stops at an element that adds nothing, such as a union, as the others are like it.
        unsigned before = scalars->count;
        for (long long i = 0;
             i < count && scalars->count < MAX_SCALARS && (!i || scalars->count > before); i++)
            gather(scalars, element, offset + i * size);
    } else if (scalars->count < MAX_SCALARS) {
        scalars->items[scalars->count].offset = offset;
        scalars->items[scalars->count++].size = clang.Type_getSizeOf(type);
    }
}

Scalars type_scalars(CXType type) {
    Scalars scalars = {0};
    gather(&scalars, type, 0);
    return scalars;
}
