// What a kernel tells its caller: its parameters and the group size it requires.
#pragma once

#include "compiler/finalizer/storage.h"
#include "compiler/hsail/module.h"
#include "isa/code_object.h"

namespace heddle::finalizer {

std::string kernel_name(const hsail::Function& source);

void read_signature(const hsail::Module& module, const hsail::Function& source, Storage& storage,
                    uint32_t lanes, Kernel& kernel);

// Loads a word that hidden_argument() knows by this name, and adds it to the kernel's parameters.
Operand load_hidden_parameter(Builder& b, Kernel& kernel, const std::string& name);

}  // namespace heddle::finalizer
