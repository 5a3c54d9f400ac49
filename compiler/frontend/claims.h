// What a device says it can do. The compiler's macros and the answers of clGetDeviceInfo both come
// from here.
#pragma once

#include <string>
#include <vector>

#include "isa/target.h"

namespace heddle {

struct OpenclClaims {
  std::vector<std::string> extensions;
  // IEEE 754 binary32, with subnormals, fused multiply-add, and exact division and square root.
  bool floats = false;
  bool doubles = false;  // The same for binary64.
  bool images = false;
};

inline OpenclClaims opencl_claims(const Target& target) {
  OpenclClaims claims{.extensions = {"cl_khr_byte_addressable_store"},
                      .floats = target.floating,
                      .doubles = target.doubles != Doubles::none,
                      .images = target.floating};
  std::vector<std::string>& names = claims.extensions;
  if (claims.floats) names.emplace_back("cl_khr_fp16");
  if (claims.doubles) names.emplace_back("cl_khr_fp64");
  if (claims.images) names.emplace_back("cl_khr_3d_image_writes");
  if (target.atomics) {
    names.insert(names.end(),
                 {"cl_khr_global_int32_base_atomics", "cl_khr_global_int32_extended_atomics",
                  "cl_khr_local_int32_base_atomics", "cl_khr_local_int32_extended_atomics",
                  "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"});
  }
  names.insert(names.end(),
               {"cl_khr_subgroups", "cl_khr_subgroup_ballot", "cl_khr_subgroup_non_uniform_vote",
                "cl_khr_subgroup_shuffle", "cl_khr_subgroup_shuffle_relative"});
  return claims;
}

}  // namespace heddle
