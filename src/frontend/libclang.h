// libclang, loaded at run time: any version from 14 has these functions.
#pragma once

#include <clang-c/Index.h>

#define LIBCLANG_FUNCTIONS(X)                                                                      \
    X(Cursor_Evaluate)                                                                             \
    X(Cursor_getOffsetOfField)                                                                     \
    X(Cursor_getVarDeclInitializer)                                                                \
    X(Cursor_isNull)                                                                               \
    X(EvalResult_dispose)                                                                          \
    X(EvalResult_getAsLongLong)                                                                    \
    X(EvalResult_getKind)                                                                          \
    X(File_isEqual)                                                                                \
    X(Type_getAlignOf)                                                                             \
    X(Type_getSizeOf)                                                                              \
    X(Type_getValueType)                                                                           \
    X(Type_visitFields)                                                                            \
    X(createIndex)                                                                                 \
    X(disposeDiagnostic)                                                                           \
    X(disposeSourceRangeList)                                                                      \
    X(disposeString)                                                                               \
    X(disposeTokens)                                                                               \
    X(disposeTranslationUnit)                                                                      \
    X(getAddressSpace)                                                                             \
    X(getCString)                                                                                  \
    X(getCanonicalType)                                                                            \
    X(getCursorDefinition)                                                                         \
    X(getCursorExtent)                                                                             \
    X(getCursorLocation)                                                                           \
    X(getCursorReferenced)                                                                         \
    X(getCursorSpelling)                                                                           \
    X(getCursorType)                                                                               \
    X(getDiagnostic)                                                                               \
    X(getDiagnosticLocation)                                                                       \
    X(getDiagnosticSeverity)                                                                       \
    X(getDiagnosticSpelling)                                                                       \
    X(getElementType)                                                                              \
    X(getEnumConstantDeclValue)                                                                    \
    X(getEnumDeclIntegerType)                                                                      \
    X(getFile)                                                                                     \
    X(getFileLocation)                                                                             \
    X(getLocationForOffset)                                                                        \
    X(getNumDiagnostics)                                                                           \
    X(getNumElements)                                                                              \
    X(getPointeeType)                                                                              \
    X(getRange)                                                                                    \
    X(getRangeEnd)                                                                                 \
    X(getRangeStart)                                                                               \
    X(getSkippedRanges)                                                                            \
    X(getTokenExtent)                                                                              \
    X(getTokenKind)                                                                                \
    X(getTranslationUnitCursor)                                                                    \
    X(getTypeDeclaration)                                                                          \
    X(getTypeSpelling)                                                                             \
    X(isConstQualifiedType)                                                                        \
    X(isExpression)                                                                                \
    X(isPreprocessing)                                                                             \
    X(isVolatileQualifiedType)                                                                     \
    X(parseTranslationUnit2)                                                                       \
    X(tokenize)                                                                                    \
    X(visitChildren)

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define LIBCLANG_MEMBER(name) __typeof__(clang_##name) *name;

typedef struct Libclang {
    LIBCLANG_FUNCTIONS(LIBCLANG_MEMBER)
    CXIndex index;
} Libclang;

extern Libclang clang;

// Only the first call that succeeds does anything. Fails the job otherwise.
void libclang_load(const char *path);

// Copies the string into the job's memory, and disposes of it.
const char *libclang_string(CXString string);
