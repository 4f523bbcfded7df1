// Mesh files, through assimp. A damaged file can crash assimp, so only a worker may call this.
#pragma once

#include "formats/mesh_files.h"
#include "os/error.h"

// Also limits this process's memory and time, in proportion to the files that it reads.
bool mesh_convert(MeshRequest *request, Error *error);
