heddle_library(heddle_emulator USES heddle_isa)
# The loops over lanes are to become vector instructions, and no product may fuse with a sum.
target_compile_options(heddle_emulator PRIVATE
  $<$<NOT:$<CONFIG:Debug,None,Fuzz>>:-O3> -ffp-contract=off -fno-math-errno -fno-trapping-math
  -fno-semantic-interposition)
file(GLOB watches CONFIGURE_DEPENDS mistakes/*.cpp)
target_sources(heddle_emulator PRIVATE ${watches})
