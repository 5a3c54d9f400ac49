// What a kernel tells its caller: its parameters and the group size it requires.
#pragma once

#include "isa/code_object.h"
#include "isa/finalizer/storage.h"
#include "isa/hsail/module.h"

namespace heddle::finalizer {

void read_signature(const hsail::Module& module, const hsail::Function& source, Storage& storage,
                    Kernel& kernel);

}  // namespace heddle::finalizer
