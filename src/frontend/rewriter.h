// Copies a preprocessed program while its parts are replaced, and lists what the new text can
// report. The text calls functions that kernels/checks/ defines.
#pragma once

#include "frontend/analysis.h"

#include <stdio.h>

enum {
    MAX_UNIT = 16 // The most bytes that share a word of shadow memory.
};

typedef enum SiteKind {
    SITE_READ,
    SITE_WRITE,
    SITE_ATOMIC,
    SITE_BARRIER,
    SITE_ASSERTION,
    // The events of a trace.
    SITE_STEP,
    SITE_TURN,
    SITE_CALL,
    SITE_ENTER,
    SITE_RETURN, // In the caller.
    SITE_DECLARE,
    SITE_VALUE,
    SITE_LOAD,
    SITE_STORE,
    SITE_WATCH,
    SITE_PROBE,
    SITE_REFERENCE, // It has no event.
    // Of a line profile, which also has steps and calls.
    SITE_BLOCK, // Its node is the statement or the operator that decides whether it runs.
    SITE_OPERATION,
} SiteKind;

// How an expression can be added to the preprocessed text, so that it is evaluated at a site.
typedef struct Splice {
    enum {
        SPLICE_NONE,
        SPLICE_BEFORE,  // As a statement.
        SPLICE_BLOCK,   // The same, in braces with the text.
        SPLICE_OPERAND, // With a comma before the text.
        SPLICE_AFTER,   // The text is a call.
        SPLICE_AFTER_VOID,
    } kind;
    unsigned begin, end;
} Splice;

// A place in the program that can report. Sites and objects are numbered from 1.
typedef struct ReportSite {
    struct ReportSite *next;
    SiteKind kind;
    const Node *node;
    const char *name; // Of an image or a built-in, or the text that WATCH or ASSERT was given.
    CXType type;      // Of an image.
    bool is_used;     // Of an atomic function: its result is.
    long long unit;   // Of a write to global memory: its offset and size are multiples of this.
    ValueType value;  // This and what follows are for a trace.
    Space space;
    bool is_partial;
    Splice splice;
    long long size;       // Of an access. This and what follows are for a line profile.
    unsigned counter;     // From 1.
    unsigned outer_block; // Of a block.
    bool is_latch;        // Of a block: a loop passes it before each further turn.
    bool is_volatile;
    const Node *literal; // Makes an operation `double`.
} ReportSite;

// A variable or a kernel's parameter that pointers may refer to.
typedef struct ReportObject {
    struct ReportObject *next;
    const Node *node;
    bool is_argument; // The memory that a kernel's parameter refers to, not the parameter.
} ReportObject;

struct Rewriter;

// Writes the replacement of a node, or returns false to have its children visited.
typedef bool Replacer(struct Rewriter *rewriter, Node *node);

typedef struct Rewriter {
    Tree *tree;
    Analysis analysis;
    bool is_thorough;        // Also checks for races, uninitialised reads and divergent barriers.
    const char *only_kernel; // If not NULL, it is either traced or counted.
    bool is_traced, is_counted;
    unsigned nesting; // Of recorded expressions.
    Replacer *replace;
    FILE *output;
    unsigned copied; // The offset up to which the text has been copied or skipped.
    unsigned temporary_count, site_count, object_count, counter_count;
    ReportSite *sites; // The latest first.
    ReportObject *objects;
    unsigned table_size; // The most objects that one kernel registers: see kernels/checks/ranges.h.
    unsigned registered; // By the current kernel, so far.
    long long local_unit; // As `ReportSite.unit`, of all writes to local memory.
    const Node *function; // That is being written.
    bool is_in_kernel;    // Not so in the copy of a kernel that other kernels call.
} Rewriter;

void rewriter_print(Rewriter *rewriter, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Copies the text up to `offset`, and prints there.
void rewriter_insert(Rewriter *rewriter, unsigned offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Copies the text up to the node, and moves past it: what is printed next replaces it.
void rewriter_remove(Rewriter *rewriter, const Node *node);

// Makes the replacements in a node that lies ahead in the text.
void rewriter_visit(Rewriter *rewriter, Node *node);
void rewriter_visit_children(Rewriter *rewriter, Node *node);

// Prints a node with its replacements, wherever it stands in the text.
void rewriter_emit(Rewriter *rewriter, Node *node);
// The same, except that the node itself stays.
void rewriter_emit_children(Rewriter *rewriter, Node *node);

// A new name for a variable.
const char *rewriter_temporary(Rewriter *rewriter);

// Prints a declaration that evaluates the node now. Returns an expression for its value.
const char *rewriter_hoist(Rewriter *rewriter, Node *node);

unsigned rewriter_add_site(Rewriter *rewriter, ReportSite site);
unsigned rewriter_object(Rewriter *rewriter, Node *variable);
unsigned rewriter_add_argument(Rewriter *rewriter, const Node *parameter);

// Whether a function gets the work-item's state and its pointers' ranges as further parameters.
bool rewriter_passes_state(const Rewriter *rewriter, const Node *definition);
