#include "frontend/tree.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_DEPTH = 2000, // Of nested nodes. The passes are recursive.
    MAX_OPERATOR = 3,
};

static const char FILE_NAME[] = "program.cl";

typedef struct Reader {
    Tree *tree;
    CXFile file;
    Node *parent, *latest;
    Node **declarations; // By the offset of their names.
    unsigned depth, count;
    bool has_failed;
} Reader;

unsigned tree_offset(CXSourceLocation location) {
    unsigned offset;
    clang.getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

const char *tree_text(const Tree *tree, unsigned begin, unsigned end) {
    return job_format("%.*s", end > begin ? (int)(end - begin) : 0, tree->text + begin);
}

static unsigned skip_spaces(const Tree *tree, unsigned at) {
    while (isspace((unsigned char)tree->text[at]))
        at++;
    return at;
}

static unsigned skip_spaces_back(const Tree *tree, unsigned at) {
    while (at > 0 && isspace((unsigned char)tree->text[at - 1]))
        at--;
    return at;
}

static bool is_word(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

unsigned tree_closing(const Tree *tree, unsigned from) {
    int depth = 0;
    char quote = 0;
    for (const char *at = tree->text + from; *at; at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote)
            quote = (char)(*at == quote ? 0 : quote);
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else if (*at == '(')
            depth++;
        else if (*at == ')' && depth > 0 && --depth == 0)
            return (unsigned)(at - tree->text);
    }
    job_fail(0, "a parenthesis is not closed");
}

const char *tree_cast(const Tree *tree, const Node *cast) {
    return tree_text(tree, cast->begin, tree_closing(tree, cast->begin) + 1);
}

unsigned tree_block_start(const Tree *tree, const Node *block) {
    unsigned at = block->begin + (tree->text[block->begin] == '{' ? 1 : 2); // Or `<%`.
    unsigned limit = block->first ? block->first->begin : block->end;
    for (unsigned next; (next = skip_spaces(tree, at)) < limit && tree->text[next] == '#';)
        at = next + (unsigned)strcspn(tree->text + next, "\n") + 1;
    return at;
}

unsigned tree_statement_end(const Tree *tree, const Node *statement) {
    switch (statement->kind) {
    case CXCursor_IfStmt:
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_LabelStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_UnexposedStmt:
        return tree_statement_end(tree, statement->last);
    case CXCursor_CompoundStmt:
    case CXCursor_DeclStmt:
    case CXCursor_NullStmt:
        return statement->end;
    default:
        return skip_spaces(tree, statement->end) + 1;
    }
}

unsigned tree_body_start(const Tree *tree, const Node *loop) {
    return loop->kind == CXCursor_DoStmt ? loop->begin + (unsigned)strlen("do")
                                         : tree_closing(tree, loop->begin) + 1;
}

Node *tree_condition(const Tree *tree, const Node *statement) {
    if (statement->kind != CXCursor_ForStmt)
        return statement->kind == CXCursor_DoStmt ? statement->last : statement->first;
    // Missing parts are not among the children: the condition is the one between two semicolons.
    for (Node *part = statement->first; part != statement->last; part = part->next) {
        unsigned before = skip_spaces_back(tree, part->begin) - 1;
        if (tree->text[before] == ';' && tree->text[skip_spaces(tree, part->end)] == ';')
            return part;
    }
    return NULL;
}

Node *node_strip(const Node *node) {
    while (node->form == FORM_GROUP)
        node = node->first;
    return (Node *)node;
}

Node *node_user(const Node *node) {
    do
        node = node->parent;
    while (node->form == FORM_GROUP);
    return (Node *)node;
}

Node *node_root(const Node *lvalue) {
    const Node *node = node_strip(lvalue);
    while (node->form == FORM_MEMBER || node->form == FORM_SWIZZLE ||
           node->form == FORM_SUBSCRIPT) {
        node = node_strip(node->first);
        bool is_parameter = node->declaration && node->declaration->kind == CXCursor_ParmDecl;
        bool is_array =
            node->type.kind == CXType_ConstantArray || node->type.kind == CXType_IncompleteArray;
        if (node->type.kind == CXType_Pointer || (is_array && is_parameter))
            return NULL;
    }
    return node->form == FORM_REFERENCE ? node->declaration : NULL;
}

void node_original_end(const Node *node, unsigned *line, unsigned *column) {
    clang.getFileLocation(clang.getRangeEnd(clang.getCursorExtent(node->original)), NULL, line,
                          column, NULL);
}

Node *node_function(const Node *node) {
    while (node && node->kind != CXCursor_FunctionDecl)
        node = node->parent;
    return (Node *)node;
}

Node *node_initializer(const Node *variable) {
    if (clang.Cursor_isNull(clang.Cursor_getVarDeclInitializer(variable->cursor)))
        return NULL;
    return variable->last;
}

bool node_is_definition(const Node *node) {
    return node->kind == CXCursor_FunctionDecl && node->declaration == node;
}

bool node_is_loop(const Node *node) {
    return node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt ||
           node->kind == CXCursor_DoStmt;
}

Node *node_loop_body(const Node *loop) {
    return loop->kind == CXCursor_DoStmt ? loop->first : loop->last;
}

bool node_evaluate(const Node *node, long long *value) {
    CXEvalResult result = clang.Cursor_Evaluate(node->cursor);
    bool is_integer = result && clang.EvalResult_getKind(result) == CXEval_Int;
    if (is_integer)
        *value = clang.EvalResult_getAsLongLong(result);
    if (result)
        clang.EvalResult_dispose(result);
    return is_integer;
}

// The operator in the text between two offsets. There is none inside a macro of the driver's.
static const char *read_operator(const Tree *tree, unsigned from, unsigned to) {
    from = skip_spaces(tree, from);
    unsigned end = from;
    while (end < to && ispunct((unsigned char)tree->text[end]) && tree->text[end] != '_')
        end++;
    bool is_operator = end > from && end - from <= MAX_OPERATOR && skip_spaces(tree, end) >= to;
    return is_operator ? tree_text(tree, from, end) : "";
}

static Form classify_unary(const Tree *tree, Node *node) {
    const Node *operand = node->first;
    node->name = node->begin < operand->begin ? read_operator(tree, node->begin, operand->begin)
                                              : read_operator(tree, operand->end, node->end);
    if (strlen(node->name) == 2)
        return FORM_STEP;
    return node->name[0] == '*'   ? FORM_DEREFERENCE
           : node->name[0] == '&' ? FORM_ADDRESS
           : node->name[0]        ? FORM_UNARY
                                  : FORM_OTHER;
}

static Form classify_unexposed(const Tree *tree, Node *node) {
    const Node *operand = node->first;
    if (!operand || operand->next || operand->begin != node->begin)
        return FORM_OTHER;
    // The built-ins `as_type` are macros, whose parentheses have the extent of the whole.
    if (operand->kind == CXCursor_ParenExpr && strncmp(tree->text + node->begin, "as_", 3) == 0)
        return FORM_REINTERPRET;
    if (operand->end == node->end)
        return FORM_GROUP;
    unsigned lanes = node->end;
    while (is_word(tree->text[lanes - 1]))
        lanes--;
    node->name = tree_text(tree, lanes, node->end);
    return FORM_SWIZZLE;
}

static Form classify(const Tree *tree, Node *node) {
    bool has_parenthesis = tree->text[node->begin] == '(';
    switch (node->kind) {
    case CXCursor_ParenExpr:
        return has_parenthesis ? FORM_GROUP : FORM_OTHER;
    case CXCursor_CStyleCastExpr:
        return has_parenthesis ? FORM_CAST : FORM_OTHER;
    case CXCursor_UnexposedExpr:
        return classify_unexposed(tree, node);
    case CXCursor_DeclRefExpr:
        return FORM_REFERENCE;
    case CXCursor_ArraySubscriptExpr:
        return FORM_SUBSCRIPT;
    case CXCursor_MemberRefExpr:
        return node->first ? FORM_MEMBER : FORM_OTHER;
    case CXCursor_UnaryOperator:
        return classify_unary(tree, node);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        node->name = read_operator(tree, node->first->end, node->last->begin);
        return node->kind == CXCursor_CompoundAssignOperator ? FORM_COMPOUND
               : strcmp(node->name, "=") == 0                ? FORM_ASSIGN
               : node->name[0]                               ? FORM_BINARY
                                                             : FORM_OTHER;
    case CXCursor_ConditionalOperator:
        return FORM_CONDITIONAL;
    case CXCursor_CallExpr:
        return FORM_CALL;
    default:
        return FORM_OTHER;
    }
}

// Macros of the driver's are still in the text. An expression that ends in one, within the argument
// of another, is said to end where that macro begins.
static void extend_over_macro(const Tree *tree, Node *node) {
    if (!clang.isExpression(node->kind) || !is_word(tree->text[node->end]))
        return;
    while (is_word(tree->text[node->end]))
        node->end++;
    if (tree->text[skip_spaces(tree, node->end)] == '(')
        node->end = tree_closing(tree, node->end) + 1;
}

// clang leaves the last parenthesis of `(float4)(x)` out of that cast, and of whatever ends with
// it.
static void extend_over_splat(const Tree *tree, Node *node) {
    if (node->kind != CXCursor_CStyleCastExpr || tree->text[node->begin] != '(')
        return;
    unsigned open = skip_spaces(tree, tree_closing(tree, node->begin) + 1);
    if (tree->text[open] != '(' || open >= node->last->begin)
        return;
    unsigned end = tree_closing(tree, open) + 1;
    for (; node->parent && node->end < end; node = node->parent)
        node->end = end;
}

// clang gives no place to the name of a built-in such as `to_global`, so its call, and whatever
// begins with that, is said to begin at the first argument.
static void extend_over_callee(const Tree *tree, Node *node) {
    unsigned first_begin = node->first ? node->first->begin : 0;
    for (Node *child = node->first; child; child = child->next)
        extend_over_callee(tree, child);
    if (node->kind == CXCursor_CallExpr && node->first && !node->first->end && node->first->next) {
        unsigned open = skip_spaces_back(tree, node->first->next->begin);
        unsigned end = skip_spaces_back(tree, open - (open > 0));
        for (node->begin = end; node->begin > 0 && is_word(tree->text[node->begin - 1]);)
            node->begin--;
        for (Node *callee = node->first; callee; callee = callee->first) {
            callee->begin = node->begin;
            callee->end = end;
        }
    } else if (node->first && node->begin == first_begin) {
        node->begin = node->first->begin;
    }
}

static bool is_in_program(const Reader *reader, CXCursor cursor) {
    CXFile file;
    clang.getFileLocation(clang.getCursorLocation(cursor), &file, NULL, NULL, NULL);
    return file && clang.File_isEqual(file, reader->file);
}

static bool is_skipped(const Reader *reader, CXCursor cursor) {
    return reader->depth == 0 &&
           (clang.isPreprocessing(cursor.kind) || !is_in_program(reader, cursor));
}

static bool is_declaration(enum CXCursorKind kind) {
    return kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl || kind == CXCursor_FunctionDecl;
}

// libclang lists the first operand of `a ?: b` three times, which is exponential where they nest.
static bool is_repetition(const Node *parent, unsigned begin, unsigned end) {
    return parent->kind == CXCursor_UnexposedExpr && parent->first &&
           parent->first->begin == begin && parent->first->end == end && begin == parent->begin &&
           end < parent->end;
}

static enum CXChildVisitResult add_node(CXCursor cursor, CXCursor unused, CXClientData data) {
    (void)unused;
    Reader *reader = data;
    if (is_skipped(reader, cursor))
        return CXChildVisit_Continue;
    Node *node = job_allocate(sizeof *node), *parent = reader->parent;
    CXSourceRange extent = clang.getCursorExtent(cursor);
    *node = (Node){.cursor = cursor,
                   .kind = cursor.kind,
                   .type = clang.getCanonicalType(clang.getCursorType(cursor)),
                   .id = ++reader->count,
                   .begin = tree_offset(clang.getRangeStart(extent)),
                   .end = tree_offset(clang.getRangeEnd(extent)),
                   .name = "",
                   .parent = parent};
    if (is_repetition(parent, node->begin, node->end)) {
        parent->repetitions++;
        return CXChildVisit_Continue;
    }
    *(parent->last ? &parent->last->next : &parent->first) = node;
    parent->last = reader->latest = reader->latest->following = node;
    if (is_declaration(node->kind)) {
        node->name_at = tree_offset(clang.getCursorLocation(cursor));
        reader->declarations[node->name_at] = node;
    }
    reader->parent = node;
    reader->has_failed = ++reader->depth > MAX_DEPTH;
    if (!reader->has_failed)
        clang.visitChildren(cursor, add_node, reader);
    reader->depth--;
    reader->parent = parent;
    return reader->has_failed ? CXChildVisit_Break : CXChildVisit_Continue;
}

static void complete(const Reader *reader, Node *node) {
    if (is_declaration(node->kind) || node->kind == CXCursor_DeclRefExpr ||
        node->kind == CXCursor_MemberRefExpr || node->kind == CXCursor_CallExpr) {
        node->name = libclang_string(clang.getCursorSpelling(node->cursor));
        CXCursor declared = clang.getCursorDefinition(clang.getCursorReferenced(node->cursor));
        if (is_declaration(declared.kind) && is_in_program(reader, declared))
            node->declaration =
                reader->declarations[tree_offset(clang.getCursorLocation(declared))];
    }
    node->form = classify(reader->tree, node);
}

// Both texts have the same tokens after preprocessing, and so the same tree.
static enum CXChildVisitResult locate_node(CXCursor cursor, CXCursor unused, CXClientData data) {
    (void)unused;
    Reader *reader = data;
    if (is_skipped(reader, cursor))
        return CXChildVisit_Continue;
    Node *parent = reader->parent;
    if (reader->latest != parent && parent->repetitions > 0) {
        parent->repetitions--;
        return CXChildVisit_Continue;
    }
    Node *node = reader->latest = reader->latest->following;
    reader->has_failed = !node || node->kind != cursor.kind;
    if (reader->has_failed)
        return CXChildVisit_Break;
    node->original = cursor;
    CXSourceRange extent = clang.getCursorExtent(cursor);
    clang.getFileLocation(is_declaration(node->kind) ? clang.getCursorLocation(cursor)
                                                     : clang.getRangeStart(extent),
                          NULL, &node->line, &node->column, NULL);
    reader->depth++;
    reader->parent = node;
    clang.visitChildren(cursor, locate_node, reader);
    reader->parent = parent;
    reader->depth--;
    return reader->has_failed ? CXChildVisit_Break : CXChildVisit_Continue;
}

static void parse(Tree *tree, CXTranslationUnit *unit, const TreeRequest *request,
                  const char *text) {
    if (*unit)
        clang.disposeTranslationUnit(*unit);
    *unit = NULL;
    bool is_original = text == request->original;
    struct CXUnsavedFile file = {FILE_NAME, text, strlen(text)};
    if (clang.parseTranslationUnit2(clang.index, FILE_NAME, request->arguments,
                                    request->argument_count, &file, 1,
                                    is_original ? CXTranslationUnit_DetailedPreprocessingRecord : 0,
                                    unit) != CXError_Success)
        job_fail(0, "libclang failed");
    unsigned count = clang.getNumDiagnostics(*unit);
    for (unsigned i = 0; i < count; i++) {
        CXDiagnostic diagnostic = clang.getDiagnostic(*unit, i);
        bool is_error = clang.getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
        const char *message = libclang_string(clang.getDiagnosticSpelling(diagnostic));
        unsigned line;
        clang.getFileLocation(clang.getDiagnosticLocation(diagnostic), NULL, &line, NULL, NULL);
        clang.disposeDiagnostic(diagnostic);
        if (is_error && !tree->error.message)
            tree->error = (JobFailure){message, is_original ? line : 0};
    }
    tree->has_warnings |= is_original && count > 0;
}

// clang puts a program-scope sampler's initializer in place of its name, but NVIDIA takes flags in
// a call for another sampler. The argument's children keep the initializer's extent.
static void restore_samplers(const Tree *tree, const Node *call) {
    for (const Node *before = call->first; before->next; before = before->next) {
        Node *argument = before->next;
        if (argument->type.kind != CXType_OCLSampler || argument->begin >= before->end)
            continue;
        argument->begin = argument->end = skip_spaces(tree, skip_spaces(tree, before->end) + 1);
        if (tree->text[argument->begin] == '(')
            argument->end = tree_closing(tree, argument->begin) + 1;
        while (is_word(tree->text[argument->end]))
            argument->end++;
    }
}

Tree *tree_parse(const TreeRequest *request) {
    static CXTranslationUnit original, preprocessed;
    Tree *tree = job_allocate(sizeof *tree);
    tree->text = request->preprocessed;
    parse(tree, &original, request, request->original);
    tree->original = original;
    tree->original_file = clang.getFile(original, FILE_NAME);
    tree->original_size = (unsigned)strlen(request->original);
    parse(tree, &preprocessed, request, request->preprocessed);

    Reader reader = {.tree = tree,
                     .file = clang.getFile(preprocessed, FILE_NAME),
                     .parent = &tree->root,
                     .latest = &tree->root,
                     .declarations = job_allocate((strlen(tree->text) + 1) * sizeof(void *))};
    clang.visitChildren(clang.getTranslationUnitCursor(preprocessed), add_node, &reader);
    if (reader.has_failed)
        job_fail(0, "its expressions or statements nest more than %d deep", MAX_DEPTH);
    extend_over_callee(tree, &tree->root);
    for (Node *node = tree->root.following; node; node = node->following)
        extend_over_macro(tree, node);
    for (Node *node = tree->root.following; node; node = node->following)
        extend_over_splat(tree, node);
    for (Node *node = tree->root.following; node; node = node->following)
        complete(&reader, node);
    for (const Node *node = tree->root.following; node; node = node->following)
        if (node->form == FORM_CALL)
            restore_samplers(tree, node);

    reader = (Reader){.file = tree->original_file, .parent = &tree->root, .latest = &tree->root};
    clang.visitChildren(clang.getTranslationUnitCursor(original), locate_node, &reader);
    if (reader.has_failed || reader.latest->following)
        job_fail(0, "clang and libclang preprocess it differently");
    return tree;
}
