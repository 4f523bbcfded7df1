// The files that assimp may read: regular ones, relative to the mesh.
#pragma once

#include <assimp/cfileio.h>
#include <limits.h>
#include <stdbool.h>

typedef struct MeshRequest {
    const char *path;
    const char *kind; // "obj", "ply", "stl", "gltf" or "glb".
    bool is_smooth;   // Makes smooth normals where there are none, or only STL's for each facet.
    // Gets a raw file for each array that the mesh has: positions, indices, normals, uv and colors;
    // and `texture`, if the mesh holds a picture file.
    const char *folder;
    void (*note_file)(void *data, const char *path); // Each that the mesh refers to.
    void *data;
    char texture[PATH_MAX]; // Set to the picture's path, if it is another file.
} MeshRequest;

typedef struct MeshFiles {
    struct aiFileIO io;
    const MeshRequest *request;
    char alias[32]; // What assimp is told that the mesh is called, so that it picks its kind.
    size_t bytes;   // Of the largest file so far.
    size_t base;    // This process's address space at the start.
} MeshFiles;

void mesh_files_init(MeshFiles *files, const MeshRequest *request);

// The path for a name in the mesh, which is a URI in glTF and often a Windows path elsewhere.
void mesh_files_locate(const MeshRequest *request, const char *name, char path[PATH_MAX]);
