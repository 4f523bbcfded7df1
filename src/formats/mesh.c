#include "formats/mesh.h"

#include "formats/package.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS(X)                                                                               \
    X(aiGetErrorString)                                                                            \
    X(aiGetMaterialString)                                                                         \
    X(aiImportFileEx)

#define ENTRY(name) {#name, &assimp.name},

static struct {
    bool is_loaded;
    FUNCTIONS(LIBRARY_MEMBER)
} assimp;

typedef struct aiMesh Part;

typedef enum Array {
    POSITIONS,
    INDICES,
    NORMALS,
    UV,
    COLORS,
    ARRAY_COUNT
} Array;

enum {
    BATCH = 1024 // Vertices or faces for one write.
};

static const char *const NAMES[] = {"positions", "indices", "normals", "uv", "colors"};

static bool part_has(const Part *part, Array array) {
    // Many STL files have zeros for normals.
    for (unsigned i = 0; array == NORMALS && part->mNormals && i < part->mNumVertices; i++)
        if (part->mNormals[i].x != 0 || part->mNormals[i].y != 0 || part->mNormals[i].z != 0)
            return true;
    return array == POSITIONS || (array == UV && part->mTextureCoords[0]) ||
           (array == COLORS && part->mColors[0]) ||
           (array == INDICES && part->mPrimitiveTypes & aiPrimitiveType_TRIANGLE);
}

// Parts without uv or colours get defaults, but there is no default normal.
static bool scene_has(const struct aiScene *scene, Array array) {
    unsigned count = 0;
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        count += part_has(scene->mMeshes[i], array);
    return array == NORMALS ? count == scene->mNumMeshes : count > 0;
}

static void write_vertices(FILE *file, const Part *part, Array array) {
    const struct aiVector3D *vectors = array == POSITIONS ? part->mVertices
                                       : array == NORMALS ? part->mNormals
                                       : array == UV      ? part->mTextureCoords[0]
                                                          : NULL;
    float batch[BATCH * 4];
    size_t lanes = array == UV ? 2 : 4;
    for (unsigned i = 0; i < part->mNumVertices; i++) {
        struct aiColor4D value = {0, 0, 0, 0};
        if (vectors)
            value = (struct aiColor4D){vectors[i].x, vectors[i].y, vectors[i].z,
                                       array == POSITIONS ? 1 : 0};
        else if (array == COLORS)
            value = part->mColors[0] ? part->mColors[0][i] : (struct aiColor4D){1, 1, 1, 1};
        memcpy(batch + i % BATCH * lanes, (float[]){value.r, value.g, value.b, value.a},
               4 * sizeof(float));
        if (i % BATCH == BATCH - 1 || i + 1 == part->mNumVertices)
            fwrite(batch, lanes * sizeof(float), i % BATCH + 1, file);
    }
}

static bool write_indices(FILE *file, const Part *part, uint32_t first, Error *error) {
    uint32_t batch[BATCH * 3];
    size_t count = 0;
    for (unsigned i = 0; i < part->mNumFaces; i++) {
        if (part->mFaces[i].mNumIndices != 3)
            continue;
        for (int corner = 0; corner < 3; corner++) {
            unsigned index = part->mFaces[i].mIndices[corner];
            if (index >= part->mNumVertices)
                return error_set(error,
                                 "the file is damaged (a face has vertex %u, but there are %u); "
                                 "export it again",
                                 index, part->mNumVertices);
            batch[count++] = first + index;
        }
        if (count == sizeof batch / sizeof *batch) {
            fwrite(batch, sizeof batch, 1, file);
            count = 0;
        }
    }
    fwrite(batch, sizeof *batch, count, file);
    return true;
}

static FILE *create(const MeshRequest *request, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", request->folder, name);
    static char buffer[1 << 18];
    FILE *file = fopen(path, "we");
    if (file)
        setvbuf(file, buffer, _IOFBF, sizeof buffer);
    return file;
}

static bool finish(const MeshRequest *request, FILE *file, Error *error) {
    bool is_written = file && !ferror(file);
    if (file && fclose(file) == 0 && is_written)
        return true;
    return error_set(error, "cannot write in %s: %s; set TMPDIR to another folder", request->folder,
                     strerror(errno));
}

static bool write_array(const MeshRequest *request, const struct aiScene *scene, Array array,
                        Error *error) {
    FILE *file = create(request, NAMES[array]);
    bool is_valid = true;
    uint32_t first = 0;
    for (unsigned i = 0; file && is_valid && i < scene->mNumMeshes; i++) {
        const Part *part = scene->mMeshes[i];
        if (part->mNumVertices > INT32_MAX - first)
            is_valid = error_set(error, "it has more than 2^31 vertices; simplify it");
        else if (array == INDICES)
            is_valid = write_indices(file, part, first, error);
        else
            write_vertices(file, part, array);
        first += part->mNumVertices;
    }
    return finish(request, file, error) && is_valid;
}

// There is none if the parts differ in theirs.
static bool find_texture(const struct aiScene *scene, struct aiString *name) {
    name->length = 0;
    for (unsigned i = 0; i < scene->mNumMeshes; i++) {
        struct aiString own;
        if (assimp.aiGetMaterialString(scene->mMaterials[scene->mMeshes[i]->mMaterialIndex],
                                       AI_MATKEY_TEXTURE_DIFFUSE(0), &own) != aiReturn_SUCCESS)
            continue;
        if (name->length && strcmp(own.data, name->data) != 0)
            return false;
        *name = own;
    }
    return name->length > 0;
}

static bool write_texture(MeshRequest *request, const struct aiScene *scene, Error *error) {
    struct aiString name;
    if (!scene_has(scene, UV) || !find_texture(scene, &name))
        return true;
    size_t index = name.data[0] == '*' ? strtoul(name.data + 1, NULL, 10) : SIZE_MAX;
    if (index >= scene->mNumTextures) {
        mesh_files_locate(request, name.data, request->texture);
        return true;
    }
    FILE *file = create(request, "texture");
    if (file) // For a picture file, the width is its size.
        fwrite(scene->mTextures[index]->pcData, 1, scene->mTextures[index]->mWidth, file);
    return finish(request, file, error);
}

static unsigned steps_for(const MeshRequest *request) {
    const char *kind = request->kind;
    unsigned steps = aiProcess_Triangulate | aiProcess_FlipUVs;
    if (request->is_smooth)
        steps |= aiProcess_GenSmoothNormals | (kind[0] == 's' ? aiProcess_DropNormals : 0);
    if (kind[0] == 'g')
        return steps | aiProcess_PreTransformVertices;
    // For OBJ and STL, assimp gives each face vertices of its own.
    return strcmp(kind, "ply") == 0 ? steps : steps | aiProcess_JoinIdenticalVertices;
}

bool mesh_convert(MeshRequest *request, Error *error) {
    if (!package_load(KILN_ASSIMP, (LibraryFunction[]){FUNCTIONS(ENTRY){0}}, &assimp.is_loaded,
                      "assimp (libassimp-dev on Debian and Ubuntu)", error))
        return false;
    MeshFiles files;
    mesh_files_init(&files, request);
    // The worker's end frees the scene, and much faster than assimp does.
    static const struct aiScene *scene;
    scene = assimp.aiImportFileEx(files.alias, steps_for(request), &files.io);
    if (!scene && strstr(assimp.aiGetErrorString(), "bad_alloc"))
        return error_set(error, "it needs more memory than the limit for a file of its size; "
                                "export it again, or simplify it");
    if (!scene)
        return error_set(error, "assimp cannot read it (%.300s); export it again",
                         assimp.aiGetErrorString());
    if (scene->mNumMeshes == 0)
        return error_set(error, "it has no vertices; export it again");
    for (Array array = 0; array < ARRAY_COUNT; array++)
        if (scene_has(scene, array) && !write_array(request, scene, array, error))
            return false;
    return write_texture(request, scene, error);
}
