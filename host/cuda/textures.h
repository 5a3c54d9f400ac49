#pragma once

#include "host/cuda/runtime.h"

namespace heddle::cuda {

// A program may change a texture reference after it has bound it, so each launch looks again.
void update_texture_references(cudaStream_t stream);
void reset_textures();

}  // namespace heddle::cuda
