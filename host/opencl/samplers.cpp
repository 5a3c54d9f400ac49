#include "host/opencl/samplers.h"

#include "compiler/frontend/claims.h"
#include "host/service/client.h"

namespace heddle::icd {
namespace {

Ref<ClSampler> create_sampler(const Ref<ClContext>& context, cl_bool normalised,
                              cl_addressing_mode addressing, cl_filter_mode filter) {
  require(opencl_claims(core().facts().target).images, CL_INVALID_OPERATION);
  require(normalised <= CL_TRUE && addressing >= CL_ADDRESS_NONE &&
              addressing <= CL_ADDRESS_MIRRORED_REPEAT &&
              (filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR),
          CL_INVALID_VALUE);
  const auto sampler = std::make_shared<ClSampler>();
  sampler->context = context;
  sampler->normalised = normalised;
  sampler->addressing = addressing;
  sampler->filter = filter;
  return sampler;
}

Info sampler_info(const Ref<ClSampler>& sampler, cl_sampler_info name) {
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return Info::of<cl_uint>(sampler->references());
    case CL_SAMPLER_CONTEXT:
      return Info::of<cl_context>(sampler->context->handle());
    case CL_SAMPLER_NORMALIZED_COORDS:
      return Info::of<cl_bool>(sampler->normalised);
    case CL_SAMPLER_ADDRESSING_MODE:
      return Info::of<cl_addressing_mode>(sampler->addressing);
    case CL_SAMPLER_FILTER_MODE:
      return Info::of<cl_filter_mode>(sampler->filter);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

}  // namespace

void add_samplers(cl_icd_dispatch& table) {
  table.clCreateSampler = entry<create_sampler>;
  table.clRetainSampler = entry<retain<ClSampler>>;
  table.clReleaseSampler = entry<release<ClSampler>>;
  table.clGetSamplerInfo = entry<sampler_info>;
}

}  // namespace heddle::icd
