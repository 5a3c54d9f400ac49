heddle_library(heddle_gpu USES heddle_core heddle_dispatch heddle_uncore)
heddle_add_subfolders()

# A unit's code runs once, straight through; optimising it would only slow the build.
foreach(units gpu dispatch core policies memory uncore)
  target_compile_options(heddle_${units} PRIVATE -O0)
endforeach()
