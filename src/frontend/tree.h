// The syntax tree of a preprocessed program, with what libclang's cursors leave out: operators,
// swizzles, and each node's place in the text before preprocessing.
#pragma once

#include "frontend/job.h"
#include "frontend/libclang.h"

// The expressions that rewriting tells apart.
typedef enum Form {
    FORM_OTHER,
    FORM_GROUP, // Parentheses, or an implicit conversion.
    FORM_CAST,
    FORM_REINTERPRET, // as_float and the like.
    FORM_REFERENCE,
    FORM_SUBSCRIPT,
    FORM_DEREFERENCE,
    FORM_ADDRESS,
    FORM_MEMBER,
    FORM_SWIZZLE,
    FORM_UNARY,
    FORM_STEP, // ++ or --
    FORM_BINARY,
    FORM_ASSIGN,
    FORM_COMPOUND, // Such as +=
    FORM_CONDITIONAL,
    FORM_CALL,
} Form;

// clang's numbers.
typedef enum Space {
    SPACE_GLOBAL = 1,
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_PRIVATE,
    SPACE_GENERIC,
} Space;

typedef struct Node {
    CXCursor cursor, original; // In the preprocessed text, and in the original.
    enum CXCursorKind kind;
    Form form;
    CXType type; // Canonical.
    unsigned id;
    unsigned begin, end;   // Offsets in the preprocessed text.
    unsigned name_at;      // Of a declaration's name.
    unsigned line, column; // In the original text: of its start, or a declaration's name.
    const char *name; // Of a declaration, a reference or a callee; an operator; a swizzle's lanes.
    struct Node *parent, *first, *last, *next;
    struct Node *declaration; // That a reference names; for a function, its definition.
    struct Node *following;   // In the whole tree's preorder.
    unsigned repetitions;     // Of its first child, which libclang lists and the tree does not.

    // From analysis.c.
    unsigned contains;
    unsigned last_barrier; // The offset of the last one inside it.
    bool is_address_taken, is_in_assembly, is_called, is_reachable, skips_barrier, varies;

    unsigned object;        // The rewriter's number for a variable, once it has one.
    unsigned site;          // In a trace: of its value, a loop's turn, or a function's start.
                            // In a line profile: the last one of a loop.
    unsigned step;          // In a trace: the site at which a debugger stops before it.
    unsigned block;         // In a line profile: the site of its block, if not that of its parent.
    long long local_offset; // Of a `local` variable, among its kernel's.
    struct {
        unsigned begin, end, first_site, last_site;
    } rewritten; // Of a function's definition: its part of the new text, and of the sites.
} Node;

typedef struct TreeRequest {
    const char *original, *preprocessed;
    const char *const *arguments; // For libclang.
    int argument_count;
} TreeRequest;

typedef struct Tree {
    const char *text; // Preprocessed.
    Node root;
    bool has_warnings;
    JobFailure error; // The first one. clang leaves a statement with an error out of the tree.
    CXTranslationUnit original;
    CXFile original_file;
    unsigned original_size;
} Tree;

// The result is valid until the next call.
Tree *tree_parse(const TreeRequest *request);

unsigned tree_offset(CXSourceLocation location);

const char *tree_text(const Tree *tree, unsigned begin, unsigned end);

// The offset of the parenthesis that closes the first one at or after `from`.
unsigned tree_closing(const Tree *tree, unsigned from);

// The type of a cast, in its parentheses.
const char *tree_cast(const Tree *tree, const Node *cast);

// Where statements may begin in a block: after its brace, and the pragmas that must come first.
unsigned tree_block_start(const Tree *tree, const Node *block);

// With its semicolon, which a node's own extent may lack.
unsigned tree_statement_end(const Tree *tree, const Node *statement);

// Just after `do`, or the parenthesis that closes the head of another loop.
unsigned tree_body_start(const Tree *tree, const Node *loop);

// Of an `if`, a `switch` or a loop; NULL for `for (;;)`.
Node *tree_condition(const Tree *tree, const Node *statement);

// Without parentheses and implicit conversions.
Node *node_strip(const Node *node);

// The nearest ancestor that is not a FORM_GROUP.
Node *node_user(const Node *node);

// The variable that an lvalue is, or is a part of; NULL if the way there passes a pointer.
Node *node_root(const Node *lvalue);

// Just after a node in the original text.
void node_original_end(const Node *node, unsigned *line, unsigned *column);

Node *node_function(const Node *node);
Node *node_initializer(const Node *variable);
bool node_is_definition(const Node *node);
bool node_is_loop(const Node *node);
Node *node_loop_body(const Node *loop);
bool node_evaluate(const Node *node, long long *value);
